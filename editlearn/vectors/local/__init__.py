"""Private: learners of metrics that vary over the space."""
