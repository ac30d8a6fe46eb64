"""Exact search that skips most pairs."""
