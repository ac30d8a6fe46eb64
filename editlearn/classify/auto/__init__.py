"""Private: `EditClassifier`, its views of items, its rules, and the choice among them."""
