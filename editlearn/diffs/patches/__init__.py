"""Patches of documents, which leave the rest of the text as it was."""
