"""Which pixels of an image are ink."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import ndimage

from .._errors import InputError
from ..runtime._arrays import Array

_UNEVEN = 0.15  # of the contrast, by which the shades along the border may differ on even paper
_HARDLY_ANY = 0.002  # of the pixels


def pixels_of(image: Any) -> Array:
    """Return a Pillow image as it is shown: upright, in grey levels, and with its alpha."""
    from PIL import ImageOps

    image = ImageOps.exif_transpose(image)
    if not image.mode.startswith(("I", "F")):  # which converting would clip to 8 bits
        is_clear = image.has_transparency_data
        return np.asarray(image.convert("RGBA").convert("LA") if is_clear else image.convert("L"))
    grey = np.asarray(image)
    if not image.has_transparency_data:
        return grey
    return np.dstack([grey, np.where(grey == image.info["transparency"], 0, 2**16 - 1)])


def find_ink(image: Array, threshold: float | None, ink: str, *, level_paper: bool) -> Array:
    """Return how inky each pixel is, from 0 to 1. Those of 0.5 or more are ink."""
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
        return (~image if ink == "dark" else image).astype(float)

    pixels = np.atleast_3d(image).astype(float)
    if pixels.shape[2] in (1, 3):
        grey = pixels.mean(axis=2)
    else:
        grey, alpha = pixels[..., :-1].mean(axis=2), pixels[..., -1]
        if np.ptp(alpha):
            return _find_opaque_ink(grey, alpha, threshold, ink).astype(float)
    if threshold is None and not np.ptp(grey):
        return 1.0 * ((grey > 0) & (ink == "light") | (grey == 0) & (ink == "dark"))
    middle = (grey.min() + grey.max()) / 2 if threshold is None else threshold
    light = grey >= middle
    dark_ink = border(light).mean() > 0.5 if ink == "auto" else ink == "dark"
    if not level_paper or threshold is not None:
        return 1.0 * (light != dark_ink)
    if _is_uneven(grey):
        shades = _on_uneven_paper(grey, ink)
    else:
        shades = 0.5 + (middle - grey if dark_ink else grey - middle) / np.ptp(grey)
    return _past_specks(grey, shades, ink)


def _past_specks(grey: Array, shades: Array, ink: str) -> Array:
    """Look again without the ink if there is hardly any, as dust can be darker than pencil."""
    found = shades >= 0.5
    if not 0 < found.sum() < _HARDLY_ANY * found.size:
        return shades
    near = ndimage.maximum_filter(found, 5)
    paper = np.median(grey[ndimage.maximum_filter(near, 3) & ~near])
    rest = np.where(near, paper, grey)
    if np.ptp(rest) > np.abs(grey[found] - paper).max() / 4:
        again = find_ink(rest, None, ink, level_paper=True)
        if np.sum(again >= 0.5) > 10 * found.sum():
            return again
    return shades * (np.sum(shades > 0.1) > 1)  # a small dot has a soft edge, and dust has none


def _is_uneven(grey: Array) -> bool:
    """Tell whether many pixels are far from both extremes, and not just on the edge of a stroke."""
    low, high = (sweep(grey, 3) for sweep in (ndimage.minimum_filter, ndimage.maximum_filter))
    margin = _UNEVEN * np.ptp(grey)
    return bool(
        np.mean(border((low > grey.min() + margin) & (high < grey.max() - margin / 2))) > 0.1
    )


def _on_uneven_paper(grey: Array, ink: str) -> Array:
    """Measure each pixel against the paper round it, which is what a wide closing leaves."""
    smooth = ndimage.gaussian_filter(grey, 0.7)
    noise = np.median(np.abs(grey - smooth)) + np.ptp(grey) / 500
    if ink == "auto":  # ink strays further from a plane through the border than shadows do
        rows, columns = np.ogrid[: grey.shape[0], : grey.shape[1]]
        edge = [border(each) for each in np.broadcast_arrays(1, rows, columns)]
        a, b, c = np.linalg.lstsq(np.transpose(edge), border(smooth))[0]
        rest = smooth - (a + b * rows + c * columns)
        ink = "dark" if rest.min() + rest.max() < 2 * np.median(rest) else "light"
    if ink == "light" or smooth.min() < 0:
        smooth = (
            smooth.max() + np.ptp(smooth) / 4 - smooth if ink == "light" else smooth - smooth.min()
        )
    width = max(grey.shape) // 2 | 1
    paper = ndimage.grey_closing(np.pad(smooth, width, "edge"), width)[width:-width, width:-width]
    if np.max(paper - smooth) < 9 * noise:
        return np.zeros(grey.shape)
    darkness = 1 - smooth / np.maximum(paper, 1e-300)  # light multiplies ink and paper alike
    darkness -= np.median(border(darkness))
    return darkness / darkness.max()


def _find_opaque_ink(grey: Array, alpha: Array, threshold: float | None, ink: str) -> Array:
    """Return the opaque pixels; or if they are a card, the ink on it."""
    opaque, solid = alpha >= alpha.max() / 2, alpha >= 0.95 * alpha.max()
    shades = grey[solid]  # a soft edge may be blended with any colour
    light = grey >= ((shades.min() + shades.max()) / 2 if threshold is None else threshold)
    rim = light[solid & ~ndimage.binary_erosion(solid)].mean()
    # A card has two shades, nearly fills its box as a disc does, and is plain along its rim.
    box = opaque.any(axis=0).sum() * opaque.any(axis=1).sum()
    is_plain = not 0.1 < rim < 0.9 or ink != "auto" or border(opaque).mean() > 0.5
    if (
        np.ptp(shades) <= 0.1 * max(shades.max(), alpha.max())
        or opaque.sum() < 0.7 * box
        or not is_plain
    ):
        return opaque
    dark_ink = rim > 0.5 if ink == "auto" else ink == "dark"
    return (solid & ~light) if dark_ink else (solid & light)


def border(pixels: Array) -> Array:
    """Return the outermost pixels."""
    return np.concatenate([pixels[0], pixels[-1], pixels[1:-1, 0], pixels[1:-1, -1]])
