"""Names of `_formats` that the readers of documents still import from here."""

from ._formats import (
    FORMATS,
    SEQUENCE_FORMATS,
    format_of_bytes,
    format_of_name,
    format_of_text,
    is_html,
    is_markup,
)

__all__ = [
    "SEQUENCE_FORMATS",
    "format_of_bytes",
    "format_of_name",
    "format_of_text",
    "is_html",
    "is_markup",
]

BINARY_FORMATS = [name for name, format in FORMATS.items() if isinstance(format.start, bytes)]
