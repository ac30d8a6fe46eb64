"""The costs, or the local scores, that the options give."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any, cast

import editlearn as el

from .._errors import InputError
from ..core._costs import UNIT, EditCosts
from ..core._prices import replaced
from ..strings._encoding import encode
from ..strings.local._scores import BLASTN, BLASTP, usual_scores
from ._options import Pricing, Reading

NO_EDIT_COSTS = "A table of numbers has no edit costs. Leave out the options for them."


def names_dna(costs: str | None) -> bool:
    """Tell whether the value of ``--costs`` is the name dna, and no file."""
    return costs is not None and costs.lower() == "dna" and not Path(costs).is_file()


def given_costs(pricing: Pricing, reading: Reading) -> EditCosts | None:
    """Return the costs that the options describe, if any."""
    given = pricing.keywords()
    path = given.pop("costs", None)
    if path is None:
        if stray := given.keys() - {"gap_open"}:
            raise InputError(f"--{min(stray)} goes with --costs, as in --costs BLOSUM62 --gap 4.")
        return replaced(UNIT, **given) if given else None
    if names_dna(path):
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


def local_scores(pricing: Pricing, items: Any) -> dict[str, Any]:
    """Return the arguments of `LocalAlignment`: blastp's for proteins, and otherwise blastn's."""
    given = pricing.keywords()
    if "conversion" in given:
        raise InputError("--align local takes scores as they are. Leave out --conversion.")
    if not isinstance(items[0], str | list):
        raise InputError("--align local is for sequences. Leave it out.")
    if (matrix := given.pop("costs", None)) is None:
        return usual_scores(encode(items[:200], "X[{}]")) | given
    return (BLASTN if matrix.lower() == "dna" else BLASTP | {"matrix": matrix}) | given
