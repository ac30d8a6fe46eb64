"""Private: local alignment as a metric, and the learning of its scores."""
