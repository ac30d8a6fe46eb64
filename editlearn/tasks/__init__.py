"""Private: what people do with a distance besides classifying; held-out evaluation."""
