"""Private: classifiers."""
