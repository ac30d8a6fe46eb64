"""Private: the value types, limits and machinery that every engine and learner shares."""
