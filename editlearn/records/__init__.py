"""The engine for items with several fields."""
