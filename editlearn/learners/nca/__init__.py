"""Private: edit costs learned for nearest neighbours."""
