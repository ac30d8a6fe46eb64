"""Private: trees, their formats and their engines."""
