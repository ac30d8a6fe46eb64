"""Private: the engine for sequences."""
