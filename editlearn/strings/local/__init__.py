"""Private: local alignment, whose scores are log-odds and not costs."""
