"""Private: trees from and to text."""
