"""The pages that are made from the code. `make pages` writes those that are committed."""
