"""Private: Selkow's distance and its stochastic model."""
