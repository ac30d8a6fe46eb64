"""Glyph images as Freeman chain codes, or as records that hold those."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from .._errors import InputError, check_choice
from ..core._record import Record
from ..runtime._arrays import Array
from ._ink import border, find_ink, pixels_of
from ._outlines import find_outlines
from ._paths import STEPS, code_paths
from ._strokes import record_paths


def chain_code(
    image: ArrayLike,
    *,
    threshold: float | None = None,
    ink: Literal["auto", "light", "dark"] = "auto",
    outlines: Literal["largest", "all"] = "all",
) -> str:
    """Describe the outlines of a glyph as a string of directions.

    Each step is a digit: 0 east, 1 north-east, 2 north, and so on to 7 south-east. Between two
    outlines the pen is lifted, and its steps are the letters a to h instead.

    Parameters
    ----------
    image : array-like of shape (height, width) or (height, width, channels)
        Grey levels, or grey and alpha, RGB or RGBA; or a Pillow image of any mode. Colours are
        averaged. Transparent pixels are background, and the others are the glyph, unless they
        form a card that has a glyph on it.
    threshold : float, optional
        Pixels of this level or more are light. By default, halfway between the darkest pixel
        and the lightest.
    ink : {"auto", "light", "dark"}, default="auto"
        Which pixels are ink. "auto" takes True as ink in a boolean image; otherwise it takes
        the shade that covers most of the border as background. Name the ink for glyphs that are
        cropped tightly or framed: ink that covers the whole border, round other ink, is a frame.
    outlines : {"all", "largest"}, default="all"
        "all" follows every patch and hole from the top down, at a standard size. It ignores specks,
        and allows for grey and uneven paper unless a `threshold` is given. "largest" follows only
        the outer contour of the largest 8-connected patch of ink, clockwise from the leftmost pixel
        of its top row, a pixel at a time.

    Returns
    -------
    str
        The steps; with "largest", none if that patch is a single pixel.

    Examples
    --------
    >>> square = [[0, 0, 0, 0], [0, 9, 9, 0], [0, 9, 9, 0], [0, 0, 0, 0]]
    >>> chain_code(square, outlines="largest")
    '0642'
    """
    check_choice("outlines", outlines, ("largest", "all"))
    shades, patches = _patches(image, threshold, ink, level_paper=outlines == "all")
    if outlines == "all":
        return code_paths(find_outlines(shades)[0])
    areas = np.bincount(patches.ravel())[1:]
    return _trace(np.pad(patches == 1 + areas.argmax(), 1))


def glyph_record(
    image: ArrayLike,
    *,
    threshold: float | None = None,
    ink: Literal["auto", "light", "dark"] = "auto",
) -> Record:
    """Describe a glyph by the directions, places and size of its outlines, as `read_dataset` does.

    Parameters
    ----------
    image, threshold, ink
        As for `chain_code`.

    Returns
    -------
    Record
        The `stroke_record` of a pen that follows every outline. Its "directions" are the
        `chain_code`, and its size is in pixels.

    Examples
    --------
    >>> bar = np.pad(np.ones((100, 10), bool), 5)
    >>> glyph_record(bar)["log_size"]
    2.0
    """
    return record_paths(*find_outlines(_patches(image, threshold, ink, level_paper=True)[0]))


def _patches(
    image: ArrayLike, threshold: float | None, ink: Any, level_paper: bool
) -> tuple[Array, Array]:
    """Return how dark the ink is at each pixel, and the number of its patch."""
    check_choice("ink", ink, ("auto", "light", "dark"))
    try:
        pixels = pixels_of(image) if hasattr(image, "getbands") else np.asarray(image)
    except ValueError:
        raise InputError("The rows of the image differ in length; pad them to one.") from None
    shades = find_ink(pixels, threshold, ink, level_paper=level_paper)
    patches, count = ndimage.label(shades >= 0.5, np.ones((3, 3)))
    if count == 0:
        raise InputError("The image is blank. Check the image, the threshold and the ink.")
    if count > 1 and border(patches).all():  # a frame, or what a card lies on
        frame = patches == patches[0, 0]
        patches[frame] = shades[frame] = 0
    return shades, patches


def _trace(patch: Array) -> str:
    """Follow the contour of a patch that does not touch the border."""
    start = row, column = tuple(np.argwhere(patch)[0].tolist())
    steps: list[int] = []
    direction = 7
    while True:
        # Begin with a neighbour that is known to be background, and turn clockwise.
        turns = [(direction + 1 + direction % 2 - turn) % 8 for turn in range(8)]
        moves = [d for d in turns if patch[row + STEPS[d][0], column + STEPS[d][1]]]
        # A thin contour can pass through its start, so stop only when the first step recurs.
        if not moves or (steps and (row, column) == start and moves[0] == steps[0]):
            return "".join(map(str, steps))
        direction = moves[0]
        steps.append(direction)
        row, column = row + STEPS[direction][0], column + STEPS[direction][1]
