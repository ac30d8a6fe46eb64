"""Private: the one item that stands for many."""
