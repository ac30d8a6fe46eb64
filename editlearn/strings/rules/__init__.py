"""Private: rules of several symbols, swaps, and costs by context."""
