"""Classifying reads of DNA or RNA by references that are longer than they are."""
