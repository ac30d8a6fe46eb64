"""Noisy items and a list of right ones: a channel whose source is hidden, learned by EM."""
