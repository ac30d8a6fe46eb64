"""Private: the estimators that learn edit costs."""
