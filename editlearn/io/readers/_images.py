"""Images of glyphs, as chain codes."""

from __future__ import annotations

import io
import warnings
from typing import Any

from ...core._errors import InputError, TooLargeError, brief

MAX_PIXELS = 2**26
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM")


def read_glyph(data: bytes, name: str, ink: Any) -> str:
    """Return the outline of the glyph in an image file."""
    from ...shapes._chain_code import chain_code

    pixels = _pixels(data, name)
    try:
        return chain_code(pixels, ink=ink or "auto")
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _pixels(data: bytes, name: str) -> Any:
    from PIL import Image

    from ...shapes._chain_code import pixels_of

    too_large = TooLargeError(f"{name} has over {MAX_PIXELS:,} pixels. Scale it down.")
    try:
        # Pillow warns of odd metadata, and of a size that we refuse anyway.
        with warnings.catch_warnings(action="ignore"):
            image: Any = Image.open(io.BytesIO(data), formats=_FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            if getattr(image, "n_frames", 1) > 1 and image.format != "MPO":
                raise InputError(f"{name} holds several images. Give each glyph its own file.")
            return pixels_of(image)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except Exception as error:  # each of Pillow's decoders has errors of its own
        cause = "" if isinstance(error, Image.UnidentifiedImageError) else f" ({brief(error)})"
        raise InputError(f"{name} is damaged, or no image{cause}. Save it as PNG.") from None
