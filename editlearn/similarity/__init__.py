"""Similarities to landmarks as features, and the linear programme that picks among them."""
