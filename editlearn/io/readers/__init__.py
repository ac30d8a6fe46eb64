"""Private: data sets and documents, whatever their format."""
