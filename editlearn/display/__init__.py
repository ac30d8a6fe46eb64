"""Private: costs and scripts as text and as HTML."""
