"""Private: tables and scripts as text and as HTML."""
