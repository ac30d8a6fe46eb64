"""Private: the edit distance of networkx graphs."""
