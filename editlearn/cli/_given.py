"""The costs that the options give."""

from __future__ import annotations

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, cast

import editlearn as el

from .._errors import InputError
from ..core._costs import UNIT, EditCosts
from ..core._prices import replaced
from ._options import Pricing, Reading

NO_EDIT_COSTS = "A table of numbers has no edit costs. Leave out the options for them."


def given_costs(pricing: Pricing, reading: Reading) -> EditCosts | None:
    """Return the costs that the options describe, if any."""
    given = {name: value for name, value in asdict(pricing).items() if value is not None}
    path = given.pop("costs", None)
    if path is None:
        if stray := given.keys() - {"gap_open"}:
            raise InputError(f"--{min(stray)} goes with --costs, as in --costs BLOSUM62 --gap 4.")
        return replaced(UNIT, **given) if given else None
    if path.lower() == "dna" and not Path(path).is_file():
        if "conversion" in given:
            raise InputError("--conversion is for a substitution matrix, and not for --costs dna.")
        return replaced(el.dna_costs(gap=given.pop("gap", 1.0)), **given)
    if "gap" in given:
        return el.io.from_substitution_matrix(path, **given)
    if "conversion" in given or (path != "-" and not Path(path).exists()):
        raise InputError(
            ("" if "conversion" in given else f"There is no file {path}. ")
            + "For a substitution matrix such as BLOSUM62, add its gap penalty with --gap."
        )
    read = partial(el.io.read_costs, encoding=reading.encoding)
    try:
        costs = read(path)
    except InputError:  # these options are for the data, unless the costs need them
        if path == "-" or not (reading.sheet or reading.decimal):
            raise
        costs = read(path, sheet=reading.sheet, decimal=cast(Any, reading.decimal))
    return replaced(costs, **given) if given else costs


def refuse_with_model(pricing: Pricing, tree_method: str | None) -> None:
    """Refuse the options that a model settles."""
    if pricing != Pricing() or tree_method:
        raise InputError("A model has its own costs and method. Give --model or those options.")
