"""`--align local`: the scores that the options give, or else those that suit the letters."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from .._errors import InputError
from ..strings._encoding import encode
from ..strings.local._scores import BLASTN, BLASTP, usual_scores
from ._options import Pricing


def local_scores(pricing: Pricing, items: Any) -> dict[str, Any]:
    """Return the arguments of `LocalAlignment`: blastp's for proteins, and otherwise blastn's."""
    given = {name: value for name, value in asdict(pricing).items() if value is not None}
    if "conversion" in given:
        raise InputError("--align local takes scores as they are. Leave out --conversion.")
    if not isinstance(items[0], str | list):
        raise InputError("--align local is for sequences. Leave it out.")
    if (matrix := given.pop("costs", None)) is None:
        return usual_scores(encode(items[:200], "X[{}]")) | given
    return (BLASTN if matrix.lower() == "dna" else BLASTP | {"matrix": matrix}) | given
