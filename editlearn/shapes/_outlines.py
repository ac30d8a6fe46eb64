"""Every outline of a glyph."""

from __future__ import annotations

import numpy as np
from contourpy import contour_generator
from scipy import ndimage

from ..runtime._arrays import Array

_SPECK = 0.25  # of the square of a stroke's width; a dot of the same pen has 0.8
_FINE = 96  # pixels, towards which a small glyph is enlarged
_TOP = np.array([1.0, 0.3])  # a tilt, so that neither a flat top nor two dots side by side tie


def find_outlines(shades: Array) -> tuple[list[Array], float]:
    """Follow patches clockwise and holes the other way, each from its top, the highest first.

    Return the paths, and their unit in pixels.
    """
    [box] = ndimage.find_objects((shades > 0.05).astype(np.uint8))
    shades = np.pad(shades[box], 2)
    if (zoom := min(_FINE // max(shades.shape), 4)) > 1:  # a cubic finds the curves between pixels
        shades = np.pad(ndimage.zoom(shades, zoom, order=3), 1)
    lines = contour_generator(z=shades, line_type="Separate").lines(0.5 - 1e-9)
    paths = [np.asarray(line)[:, ::-1] for line in lines]
    areas = np.array([_area(path) for path in paths])
    largest = np.abs(areas).argmax()
    if areas[largest] < 0:
        paths, areas = [path[::-1] for path in paths], -areas
    lengths = np.array([np.hypot(*np.diff(path, axis=0).T).sum() for path in paths])
    sure = np.abs(areas) >= areas[largest] / 20
    width = 2 * areas[sure].sum() / lengths[sure].sum()
    paths = [
        path for path, area in zip(paths, areas, strict=True) if abs(area) >= _SPECK * width**2
    ]
    paths = [_from_top(path) for path in paths]
    return sorted(paths, key=lambda path: path[0] @ _TOP), 1 / max(zoom, 1)


def _area(path: Array) -> float:
    """Return the area within a closed path, which is negative if it runs anticlockwise."""
    rows, columns = path.T
    return (columns[:-1] @ rows[1:] - rows[:-1] @ columns[1:]) / 2


def _from_top(path: Array) -> Array:
    start = np.argmin(path @ _TOP)
    return np.r_[path[start:-1], path[: start + 1]]
