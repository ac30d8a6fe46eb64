"""Private: the sum over all alignments, and its expected counts."""
