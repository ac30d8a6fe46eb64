"""The parts of `EditClassifier`: views of items, decision rules, and the choice among them."""
