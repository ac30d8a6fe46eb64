"""What the user, or a model, says about how to read a file."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from ..._errors import InputError, InputTypeError, brief, check_choice
from ...core._reading import reading_of
from ...runtime._advice import option
from ._formats import FORMATS
from ._roles import HEADERS, base_of, numbered

_CHOICES = {
    "format": FORMATS,
    "decimal": (".", ","),
    "ink": ("auto", "dark", "light"),
    "outlines": ("largest", "all"),
    "shapes": ("directions", "record"),
    "unicode_form": ("NFC", "NFKC", "NFD", "NFKD", "none"),
}
# What a reading leaves unsaid if it was stored before version 3 of the model format.
FORMER_DEFAULTS = {
    "drop_gaps": False,
    "u_as_t": False,
    "unicode_form": "none",
    "plain_spaces": False,
    "outlines": "largest",
    "shapes": "directions",
}


@dataclass(frozen=True, kw_only=True)
class Hints:
    """The keywords of `read_dataset`, and what is known from a file that was read before."""

    format: str | None = None
    labels: str | os.PathLike[str] | None = None
    label_pattern: str | re.Pattern[str] | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    features: Sequence[str] | None = None
    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    tokens: bool = False
    keep_case: bool = False
    ignore_case: bool = False
    unicode_form: Any = None
    plain_spaces: bool | None = None
    drop_gaps: bool | None = None
    u_as_t: bool | None = None
    ignore_sizes: bool = False
    attributes: bool = False
    text: bool = False
    huge: bool = False
    ink: Any = None
    outlines: Any = None
    shapes: Any = None
    taxonomy: bool = False
    # From `Schema.known`, and so names in model files. These columns apply where a file has them.
    known_columns: Mapping[str, str] = field(default_factory=dict)
    known_bases: str = ""  # T or U, in models that take those for two letters
    keep_blank: bool = False  # lines of a list, as empty items, so that two lists stay in step
    shared: bool = False  # with another file, so that this one need have no columns

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) is not None:
                check_choice(option(name).removesuffix("="), value, choices)
        try:
            "a".encode("utf-8" if self.encoding is None else self.encoding)
        except (LookupError, TypeError, ValueError):
            message = f"{brief(self.encoding)} is no encoding. Give one such as cp1251."
            raise InputError(message) from None
        if isinstance(self.columns, Mapping):
            object.__setattr__(self, "columns", numbered(self.columns))
        for columns in (self.columns, self.known_columns):
            if not isinstance(columns, Mapping) or not _are_text(columns.values()):
                raise InputTypeError(
                    f"columns must map roles to headers, as {{'item': 'read'}} does, not be "
                    f"{brief(columns)}."
                )
            for role in columns:
                check_choice("A column's role", base_of(role), HEADERS)
        is_list = isinstance(self.features, list | tuple) and _are_text(self.features)
        if self.features is not None and not (is_list and self.features):
            raise InputTypeError(f"features must be a list of headers, not {brief(self.features)}.")
        for one, other in (("labels", "label_pattern"), ("keep_case", "ignore_case")):
            if getattr(self, one) and getattr(self, other):
                raise InputError(f"Give either {option(one)} or {option(other)}, not both.")

    @property
    def gives_records(self) -> bool:
        """Whether a glyph is read as a record. Its largest outline alone is only ever a code."""
        return self.shapes != "directions" and self.outlines != "largest"

    @property
    def xml(self) -> dict[str, bool]:
        """The keywords of `Tree.from_xml`."""
        return {"attributes": self.attributes, "text": self.text, "huge": self.huge}


def hints_like(model: Any, name: str) -> dict[str, Any]:
    """Return the hints by which a file is read as a model's training file was."""
    hints = reading_of(model).hints
    if unknown := hints.keys() - {hint.name for hint in fields(Hints)}:
        raise InputError(
            f"{name} reads its items with {brief(min(unknown))}, which is no option of "
            "read_dataset. Upgrade editlearn, or save the model again without it."
        )
    names = getattr(model, "feature_names_in_", None)  # of a DataFrame, in Python
    return ({} if names is None else {"features": list(names)}) | hints


def _are_text(values: Any) -> bool:
    return all(isinstance(value, str) for value in values)
