"""Private: the format in which models are saved."""
