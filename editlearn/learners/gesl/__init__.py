"""Private: edit costs learned by a convex problem over frozen scripts."""
