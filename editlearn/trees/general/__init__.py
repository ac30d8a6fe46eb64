"""Private: the general tree edit distance, and the sum over its mappings."""
