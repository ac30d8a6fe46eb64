"""Images of glyphs."""

from __future__ import annotations

import io
from typing import Any

from ..._errors import InputError, TooLargeError, parse_errors
from ._file import InputFile, Row

MAX_PIXELS = 2**26
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM")


def read_glyph(file: InputFile) -> list[Row]:
    """Return the outlines of the glyph in an image file."""
    from PIL import Image

    from ...shapes._chain_code import chain_code, glyph_record
    from ...shapes._ink import pixels_of

    name, hints, data = file.name, file.hints, file.data()
    with parse_errors(f"{name} is damaged, or no image", "Save it as PNG."):
        try:
            image: Any = Image.open(io.BytesIO(data), formats=_FORMATS)
        except Image.UnidentifiedImageError:
            raise ValueError("unknown format") from None
        except Image.DecompressionBombError:
            image = None
        if image is None or image.width * image.height > MAX_PIXELS:
            raise TooLargeError(f"{name} has over {MAX_PIXELS:,} pixels. Scale it down.")
        if getattr(image, "n_frames", 1) > 1 and image.format != "MPO":
            raise InputError(f"{name} holds several images. Give each glyph its own file.")
        pixels = pixels_of(image)
    ink: Any = hints.ink or "auto"
    try:
        if hints.gives_records:
            return [Row(glyph_record(pixels, ink=ink))]
        return [Row(chain_code(pixels, ink=ink, outlines=hints.outlines or "all"))]
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
