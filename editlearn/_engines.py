"""The one place that picks an engine for a kind of object."""

from __future__ import annotations

from typing import Any

from .core._costs import check_costs
from .core._encoded import Encoded
from .core._engine import Engine
from .core._errors import InputError, InputTypeError, Place, brief, check_choice, check_number
from .core._items import as_list, is_missing
from .core._options import DEFAULTS, FreeEnds, Options
from .core._record import is_record
from .core._scorer import Scorer
from .graphs._encoding import is_graph
from .graphs._engine import GraphEngine
from .records._engine import RecordEngine
from .runtime._advice import advice
from .strings._encoding import is_sequence
from .strings._engine import StringEngine
from .strings._strands import StrandEngine
from .trees._engine import GeneralEngine, SelkowEngine, UnorderedEngine
from .trees._tree import Tree

STRETCHES = {
    "infix": FreeEnds(start=True, end=True),
    "prefix": FreeEnds(start=False, end=True),
    "suffix": FreeEnds(start=True, end=False),
}
_SEQUENCES = {m: StringEngine(STRETCHES.get(m or "")) for m in (None, "global", *STRETCHES)}
_TREES = {
    None: GeneralEngine(),
    "general": GeneralEngine(),
    "selkow": SelkowEngine(),
    "unordered": UnorderedEngine(),
}
_RECORDS = RecordEngine()
_GRAPH_METHODS = (None, "bipartite", "exact")
_TIME_LIMIT = 60.0


def engine_for(collections: dict[str, list[Any]], options: Options = DEFAULTS) -> Engine:
    """Pick the engine for some collections, keyed by how errors name their items."""
    method, strand, edge_costs, time_limit = options
    kind = _common_kind(collections) or _kind_for(options)
    if strand not in ("forward", None):
        check_choice("strand", strand, ("forward", "both"))
        if kind != "sequence":
            raise InputError(
                f"{advice('strand', '--strand')} is for DNA and RNA, and these items are {kind}s; "
                "leave it out."
            )
    if time_limit is not None and method != "exact":
        raise InputError("time_limit is for graphs with method='exact'; leave it out.")
    if kind == "graph":
        _check_method("graphs", method, _GRAPH_METHODS)
        if method == "exact":
            seconds = _TIME_LIMIT if time_limit is None else time_limit
            time_limit = check_number("time_limit", seconds, zero=False, infinite=True)
        return GraphEngine(None if edge_costs is None else check_costs(edge_costs), time_limit)
    if edge_costs is not None:
        raise InputError(f"edge_costs is for graphs, and these items are {kind}s; leave it out.")
    if kind == "record":
        _check_method("records", method, (None, "global"))
        return _RECORDS
    if kind == "tree":
        _check_method("trees", method, _TREES)
        return _TREES[method]
    if method is not None:  # spare the commonest call the check
        _check_method("sequences", method, _SEQUENCES)
    return StrandEngine(_SEQUENCES[method]) if strand == "both" else _SEQUENCES[method]


def _check_method(items: str, method: Any, choices: Any) -> None:
    if items == "sequences" and isinstance(method, str) and method == "local":
        raise InputError("Local alignment has scores, and no costs. Use the metric LocalAlignment.")
    try:
        check_choice(f"For {items}, method", method, choices)
    except InputError as error:
        flag = "--align" if method in _SEQUENCES else "--tree-method"
        flags = f"These items are {items}, so leave out {flag} {method}."
        raise InputError(advice(str(error), flags)) from None


def encode(
    collections: dict[str, list[Any]], options: Options = DEFAULTS
) -> tuple[Engine, list[Encoded]]:
    """Pick the engine for some collections, and encode each."""
    engine = engine_for(collections, options)
    return engine, [engine.encode(items, name) for name, items in collections.items()]


def encode_two(
    X: Any,
    Y: Any,
    options: Options = DEFAULTS,
    names: tuple[str, str] = ("X", "Y"),
    *,
    paired: bool = False,
) -> tuple[Engine, Encoded, Encoded]:
    """Check and encode the two collections of a comparison; unless `paired`, `Y` may be None."""
    collections = {names[0] + "[{}]": as_list(X, names[0])}
    if (Y is not None and Y is not X) or paired:
        collections[names[1] + "[{}]"] = as_list(Y, names[1])
    engine, encoded = encode(collections, options)
    sources, targets = encoded[0], encoded[-1]
    if paired and len(sources) != len(targets):
        raise InputError(
            f"{names[0]} has {len(sources)} items and {names[1]} has {len(targets)}, "
            "but they are compared row by row. Give as many of each."
        )
    return engine, sources, targets


def compare(
    costs: Any,
    normalize: bool,
    engine: Engine,
    sources: Encoded,
    targets: Encoded,
    dtype: Any = float,
) -> Scorer:
    """Return the distance that a verb's `costs` and `normalize` ask for."""
    check_choice("normalize", normalize, (False, True))
    scorer = engine.distances(sources, targets, costs := check_costs(costs), dtype)
    return engine.normalized(scorer, costs) if normalize else scorer


def _common_kind(collections: dict[str, list[Any]]) -> str | None:
    """Return the kind of all the items, or None if there are none."""
    firsts: dict[str, tuple[str, int]] = {}
    for name, items in collections.items():
        all_text = len(items) > 1 and set(map(type, items)) == {str}
        for index, item in enumerate(items[:1] if all_text else items):
            kind = _kind(item)
            if kind is None:
                raise _not_an_item(item, Place(name, index))
            if kind not in firsts:
                firsts[kind] = name, index
    if len(firsts) > 1:
        (one, first), (other, second), *_ = firsts.items()
        raise InputTypeError._about(
            Place(*first),
            f" is a {one} but ",
            Place(*second),
            f" is a {other}. Compare items of one kind.",
        )
    return next(iter(firsts), None)


def _kind_for(options: Options) -> str:
    """Return a kind that takes these options. With no items, any such will do."""
    if options.edge_costs is not None:
        return "graph"
    return (
        "sequence"
        if options.method in _SEQUENCES
        else "tree"
        if options.method in _TREES
        else "graph"
    )


def _kind(item: object) -> str | None:
    if is_sequence(item):
        return "sequence"
    if is_record(item):
        return "record"
    return "tree" if isinstance(item, Tree) else "graph" if is_graph(item) else None


def _not_an_item(item: object, place: Place) -> InputError:
    if is_missing(item):
        return InputError._about(
            place, f" is missing ({item!r}). Leave it out, or use '' for an empty sequence."
        )
    return InputTypeError._about(
        place,
        f" is {brief(item)}, of type {type(item).__name__}. Items must be text, lists or tuples "
        "of tokens, Records, Trees or networkx graphs. Read codes such as 007 as text.",
    )
