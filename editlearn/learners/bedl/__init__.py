"""Private: edit costs that are distances between learned points."""
