"""What does not combine: every refusal of a kind of item, an option, prices or a use together.

`docs/combinations.md` is the table that follows from these, and a test keeps the two alike.
"""

from __future__ import annotations

from typing import Any, Literal

from ._errors import InputError, InputTypeError, check_choice
from .core._costs import UNIT, EditCosts, without_gap_open
from .core._engine import Engine
from .core._options import PARTIAL, Options
from .core._prices import context_in
from .runtime._advice import advice

Kind = Literal["sequence", "record", "tree", "graph"]

METHODS: dict[Kind, tuple[str | None, ...]] = {
    "sequence": (None, "global", *PARTIAL, "local"),
    "record": (None, "global"),
    "tree": (None, "general", "selkow", "unordered"),
    "graph": (None, "bipartite", "exact"),
}


def check_options(kind: Kind, options: Options, costs: EditCosts | None = UNIT) -> None:
    """Refuse items, options and costs that do not go together. None stands for local scores."""
    has_costs = costs is not None
    method, strand, edge_costs, time_limit = options
    if strand not in ("forward", None):
        check_choice("strand", strand, ("forward", "both"))
        if kind != "sequence":
            raise InputError(
                f"{advice('strand', '--strand')} is for DNA and RNA, and these items are {kind}s; "
                "leave it out."
            )
    if time_limit is not None and method != "exact":
        raise InputError("time_limit is for graphs with method='exact'; leave it out.")
    if edge_costs is not None and kind != "graph":
        raise InputError(f"edge_costs is for graphs, and these items are {kind}s; leave it out.")
    if not has_costs and kind != "sequence":
        raise InputTypeError(f"Local alignment is for sequences, and these items are {kind}s.")
    if method is not None:  # spare the commonest call the checks
        _check_method(kind, method)
    if has_costs == (method == "local"):
        prices = "Edit costs" if has_costs else "Local scores"
        way_out = "Use the metric LocalAlignment." if has_costs else "Leave out method."
        raise InputError(
            f"{prices} do not serve for "
            + advice(f"method={method!r}. {way_out}", f"--align {method}. Give that option to fit.")
        )
    if costs is not None and kind in ("tree", "graph"):
        without_gap_open(costs, f"{kind}s")
    if costs is not None and method == "contains" and context_in(costs).changes is not None:
        flag = advice("method='contains'", "--align contains")
        raise InputError(
            f"Costs that change by context do not go with {flag}. Use a matrix, rules and swaps."
        )


def _check_method(kind: Kind, method: str) -> None:
    try:
        check_choice(f"For {kind}s, method", method, METHODS[kind])
    except InputError as error:
        flag = "--align" if method in METHODS["sequence"] else "--tree-method"
        flags = f"These items are {kind}s, so leave out {flag} {method}."
        raise InputError(advice(str(error), flags)) from None


def check_learning(need: str, engine: Engine) -> None:
    """Refuse what a learner needs, if these items under these options lack it."""
    match need:
        case "sums" if not engine.has_sums and engine.partial_side:
            others = advice("StochasticEditDistance or GESL", "--method em or gesl")
            refusal = f"For {advice('the method', '--align')} contains, learn costs with {others}."
        case "sums" if not engine.has_sums:
            refusal = (
                "There is no stochastic model of graphs or of unordered trees. Learn their costs "
                f"with {advice('GESL', '--method gesl')}."
            )
        case "probabilities" if not engine.is_normalised:
            refusal = (
                "Only whole sequences on one strand, and trees with method='selkow', have "
                "probabilities that sum to 1. Compare other items with paired or pairwise."
            )
        case "gap_open" if not engine.has_gap_open:
            refusal = "gap_open is for sequences; leave it out for other items."
        case "context" if not engine.has_context:
            refusal = "ContextEditDistance is for sequences. For other items, use EditNCA."
        case "true_metric" if not engine.is_reversible:
            refusal = "A metric compares whole items on one strand. Use true_metric=False."
        case _:
            return
    raise InputError(refusal)


def check_use(use: str, measure: Any) -> None:
    """Refuse a use of a `Measure` that makes no sense."""
    match use:
        case "median" if measure.is_local or measure.method in PARTIAL:
            refusal = f"A median is compared with whole items. Leave out method={measure.method!r}."
        case "median" if measure.strand == "both":
            refusal = "A median is of items on one strand. Leave out strand='both'."
        case "weights" if measure.normalize:
            refusal = "How common a reference is adds to no normalised distance. Drop one."
        case "identity" if not measure.counts_edits:
            refusal = "An identity counts edits. With other costs, give a distance."
        case _:
            return
    raise InputError(refusal)
