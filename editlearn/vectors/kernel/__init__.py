"""Private: learners in the feature space of a kernel."""
