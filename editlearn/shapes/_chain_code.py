"""Glyph images as Freeman chain codes."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..core._errors import InputError, check_choice
from ..runtime._arrays import Array

# Direction d as a step in (row, column): anticlockwise from east, with rows running down.
_STEPS = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))


def chain_code(
    image: ArrayLike,
    *,
    threshold: float | None = None,
    ink: Literal["auto", "light", "dark"] = "auto",
) -> str:
    """Describe the outline of a glyph as a string of directions.

    The outer contour of the largest 8-connected patch of ink is followed clockwise, from the
    leftmost pixel of its top row and back to it. Each step is a digit: 0 east, 1 north-east,
    2 north, and so on to 7 south-east.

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

    Returns
    -------
    str
        The steps; empty if the patch is a single pixel.

    Examples
    --------
    >>> chain_code([[0, 0, 0, 0], [0, 9, 9, 0], [0, 9, 9, 0], [0, 0, 0, 0]])
    '0642'
    """
    check_choice("ink", ink, ("auto", "light", "dark"))
    try:
        pixels = pixels_of(image) if hasattr(image, "getbands") else np.asarray(image)
    except ValueError:
        raise InputError("The rows of the image differ in length; pad them to one.") from None
    patches, count = ndimage.label(_find_ink(pixels, threshold, ink), np.ones((3, 3)))
    if count == 0:
        raise InputError("The image is blank. Check the image, the threshold and the ink.")
    if count > 1 and _border(patches).all():  # a frame, or what a card lies on
        patches[patches == patches[0, 0]] = 0
    largest = 1 + np.argmax(np.bincount(patches.ravel())[1:])
    return _trace(np.pad(patches == largest, 1))


def pixels_of(image: Any) -> Array:
    """Return a Pillow image as it is shown: upright, in grey levels, and with its alpha."""
    from PIL import ImageOps

    image = ImageOps.exif_transpose(image)
    if image.has_transparency_data:
        return np.asarray(image.convert("RGBA").convert("LA"))
    is_deep = image.mode.startswith(("I", "F"))  # which converting would clip
    return np.asarray(image if is_deep else image.convert("L"))


def _find_ink(image: Array, threshold: float | None, ink: str) -> Array:
    shaped = image.ndim == 2 or (image.ndim == 3 and image.shape[2] <= 4)
    if not shaped or not image.size or image.dtype.kind not in "biuf":
        raise InputError(
            "An image must be numbers of shape (height, width) or (height, width, channels), not "
            f"{image.dtype} of shape {image.shape}. Reshape a flattened image first."
        )
    if not np.isfinite(image).all():
        place = tuple(np.argwhere(~np.isfinite(image))[0].tolist())
        raise InputError(f"The pixel at {place} is {image[place]}; give every pixel a number.")
    if image.dtype == bool and image.ndim == 2:
        return ~image if ink == "dark" else image

    pixels = np.atleast_3d(image).astype(float)
    if pixels.shape[2] in (1, 3):
        grey = pixels.mean(axis=2)
    else:
        grey, alpha = pixels[..., :-1].mean(axis=2), pixels[..., -1]
        if np.ptp(alpha):
            return _find_opaque_ink(grey, alpha, threshold, ink)
    if threshold is None and not np.ptp(grey):
        return (grey > 0) & (ink == "light") | (grey == 0) & (ink == "dark")
    light = grey >= ((grey.min() + grey.max()) / 2 if threshold is None else threshold)
    dark_ink = _border(light).mean() > 0.5 if ink == "auto" else ink == "dark"
    return ~light if dark_ink else light


def _find_opaque_ink(grey: Array, alpha: Array, threshold: float | None, ink: str) -> Array:
    """Return the opaque pixels; or if they are a card, the ink on it."""
    opaque, solid = alpha >= alpha.max() / 2, alpha >= 0.95 * alpha.max()
    shades = grey[solid]  # a soft edge may be blended with any colour
    light = grey >= ((shades.min() + shades.max()) / 2 if threshold is None else threshold)
    rim = light[solid & ~ndimage.binary_erosion(solid)].mean()
    # A card has two shades, nearly fills its box as a disc does, and is plain along its rim.
    box = opaque.any(axis=0).sum() * opaque.any(axis=1).sum()
    is_plain = not 0.1 < rim < 0.9 or ink != "auto" or _border(opaque).mean() > 0.5
    if (
        np.ptp(shades) <= 0.1 * max(shades.max(), alpha.max())
        or opaque.sum() < 0.7 * box
        or not is_plain
    ):
        return opaque
    dark_ink = rim > 0.5 if ink == "auto" else ink == "dark"
    return (solid & ~light) if dark_ink else (solid & light)


def _border(pixels: Array) -> Array:
    return np.concatenate([pixels[0], pixels[-1], pixels[1:-1, 0], pixels[1:-1, -1]])


def _trace(patch: Array) -> str:
    """Follow the contour of a patch that does not touch the border."""
    start = row, column = tuple(np.argwhere(patch)[0].tolist())
    steps: list[int] = []
    direction = 7
    while True:
        # Begin with a neighbour that is known to be background, and turn clockwise.
        turns = [(direction + 1 + direction % 2 - turn) % 8 for turn in range(8)]
        moves = [d for d in turns if patch[row + _STEPS[d][0], column + _STEPS[d][1]]]
        # A thin contour can pass through its start, so stop only when the first step recurs.
        if not moves or (steps and (row, column) == start and moves[0] == steps[0]):
            return "".join(map(str, steps))
        direction = moves[0]
        steps.append(direction)
        row, column = row + _STEPS[direction][0], column + _STEPS[direction][1]
