"""Private: costs with rules and context."""
