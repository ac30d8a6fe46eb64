"""Private: short scripts of documents, with moves, keys and free order."""
