"""Private: the compiled recurrences of sequences."""
