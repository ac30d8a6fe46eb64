"""Private: unit costs, in bit vectors, and what their scripts cost under other costs."""
