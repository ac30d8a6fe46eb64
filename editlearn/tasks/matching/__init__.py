"""Match or not: the probability that two items are the same, and joins by it."""
