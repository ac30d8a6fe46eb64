"""Private: images as strings."""
