"""Private: the objectives and solvers that the vector learners share."""
