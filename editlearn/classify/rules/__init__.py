"""Decision rules, and the views of items that they are built on."""

from __future__ import annotations

# The values of `EditClassifier(rule=)`, in the order in which they are tried, and where each class
# is within `classify`. Model files know a rule by this name too.
RULES = {
    "neighbors": ("rules._vote", "Vote"),
    "dense": ("rules._dense", "DenseRule"),
    "sparse": ("rules._sparse", "SparseRule"),
    "reads": ("reads._rule", "ReadRule"),
}
