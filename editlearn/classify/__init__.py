"""Private: classifiers and held-out evaluation."""
