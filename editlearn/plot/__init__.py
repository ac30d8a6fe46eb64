"""Pictures of costs, scripts and learning, drawn with matplotlib.

Each function draws on the axes that it is given, or else on a new figure, and returns the axes.
Labels are drawn as they are written: ``$a$`` is never read as a formula.
"""

from ._curves import goodness_curve, history, landmark_curve, learning_curve
from ._embedding import embedding
from ._items import alignment, tree_mapping
from ._matrix import costs
from ._shapes import contour

__all__ = [
    "alignment",
    "contour",
    "costs",
    "embedding",
    "goodness_curve",
    "history",
    "landmark_curve",
    "learning_curve",
    "tree_mapping",
]
