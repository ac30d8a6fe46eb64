"""Private: costs to and from tables and Biopython."""
