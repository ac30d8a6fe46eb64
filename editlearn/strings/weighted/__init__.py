"""Private: the distance under a cost for each edit, for one pair and in lanes."""
