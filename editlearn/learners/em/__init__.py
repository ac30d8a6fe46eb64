"""Private: edit probabilities learned by EM."""
