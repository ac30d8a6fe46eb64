"""Private: the engine for sequences, and chain codes."""
