"""Private: the ``editlearn`` command."""
