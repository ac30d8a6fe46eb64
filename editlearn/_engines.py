"""The one place that picks an engine for a kind of object."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import Any

from ._combinations import METHODS, Kind, check_options
from ._errors import InputError, InputTypeError, Place, brief, check_number
from .core._costs import check_costs
from .core._encoded import Encoded
from .core._engine import Engine
from .core._items import as_list, is_missing
from .core._opaque import refuse_measurements
from .core._options import DEFAULTS, STRETCHES, Options
from .core._record import Record, is_record
from .graphs._encoding import Graphs, is_graph, refuse_unlabelled_edges
from .graphs._engine import GraphEngine
from .records._encoding import Records
from .records._engine import RecordEngine
from .strings._contains import ContainsEngine
from .strings._encoding import is_sequence
from .strings._engine import StringEngine
from .strings._strands import StrandEngine
from .trees._engine import GeneralEngine, SelkowEngine, UnorderedEngine
from .trees._forest import Forest
from .trees._tree import Tree

_SEQUENCES = {
    method: ContainsEngine() if method == "contains" else StringEngine(STRETCHES.get(method or ""))
    for method in METHODS["sequence"]
}
_TREES = {
    None: GeneralEngine(),
    "general": GeneralEngine(),
    "selkow": SelkowEngine(),
    "unordered": UnorderedEngine(),
}
_ENCODED: dict[type, Kind] = {Forest: "tree", Graphs: "graph", Records: "record"}
_TIME_LIMIT = 60.0


def engine_for(collections: dict[str, list[Any]], options: Options = DEFAULTS) -> Engine:
    """Pick the engine for some collections, keyed by how errors name their items."""
    kind = kind_of(collections, options)
    check_options(kind, options)
    return pick_engine(kind, options)


def pick_engine(kind: Kind, options: Options, skips_missing: bool = False) -> Engine:
    """Return the engine for options that are known to suit this kind."""
    method, strand, edge_costs, time_limit = options
    if kind == "sequence":
        return StrandEngine(_SEQUENCES[method]) if strand == "both" else _SEQUENCES[method]
    if kind == "tree":
        return _TREES[method]
    if kind == "record":
        return RecordEngine(skips_missing)
    if method == "exact":
        seconds = _TIME_LIMIT if time_limit is None else time_limit
        time_limit = check_number("time_limit", seconds, zero=False, infinite=True)
    return GraphEngine(None if edge_costs is None else check_costs(edge_costs), time_limit)


def encode(
    collections: dict[str, list[Any]], options: Options = DEFAULTS
) -> tuple[Engine, list[Encoded]]:
    """Pick the engine for some collections, and encode each."""
    engine = engine_for(collections, options)
    refuse_misfits(collections)
    return engine, [engine.encode(items, name) for name, items in collections.items()]


def refuse_misfits(collections: dict[str, Any], priced: Container[Any] = ()) -> None:
    """Refuse items of one kind whose distances would mean nothing, unless costs price them."""
    lists = {
        name: items
        for name, items in collections.items()
        if type(items) is list and items and (len(items) > 1 or type(items[0]) is not str)
    }
    if not lists:  # as for one pair of texts, whose call must stay cheap
        return
    refuse_measurements(lists.values(), priced)
    for name, items in lists.items():
        if is_graph(items[0]):
            refuse_unlabelled_edges(items, name)


def encode_two(
    X: Any,
    Y: Any,
    options: Options = DEFAULTS,
    names: tuple[str, str] = ("X", "Y"),
    *,
    paired: bool = False,
) -> tuple[Engine, Encoded, Encoded]:
    """Check and encode the two collections of a comparison; unless `paired`, `Y` may be None."""
    engine, encoded = encode(named_lists(X, Y, names, paired=paired), options)
    return engine, encoded[0], encoded[-1]


def named_lists(
    X: Any,
    Y: Any,
    names: tuple[str, str],
    *,
    paired: bool,
    read: Callable[[Any, str], list[Any]] = as_list,
) -> dict[str, list[Any]]:
    """Return the sides of a comparison by how errors name their items; one if they are the same."""
    lists = [read(X, names[0])]
    if (Y is not None and Y is not X) or paired:
        lists.append(read(Y, names[1]))
    if paired and len(lists[0]) != len(lists[1]):
        raise InputError(
            f"{names[0]} has {len(lists[0])} items and {names[1]} has {len(lists[1])}, "
            "but they are compared row by row. Give as many of each."
        )
    return {name + "[{}]": items for name, items in zip(names, lists, strict=False)}


def kind_of(collections: dict[str, Any], options: Options) -> Kind:
    """Return the kind of all the items. If there are none, it is one that takes the options."""
    firsts: dict[Kind, tuple[str, int]] = {}
    for name, items in collections.items():
        if type(items) is not list:  # and so encoded already
            kinds = (kind for cls, kind in _ENCODED.items() if isinstance(items, cls))
            firsts.setdefault(next(kinds, "sequence"), (name, 0))
            continue
        are_alike = len(items) > 1 and set(map(type, items)) in ({str}, {Record})
        for index, item in enumerate(items[:1] if are_alike else items):
            kind = _kind(item)
            if kind is None:
                raise _not_an_item(item, Place(name, index))
            if kind not in firsts:
                firsts[kind] = name, index
    if len(firsts) > 1:
        (one, first), (other, second), *_ = firsts.items()
        raise InputTypeError(
            Place(*first),
            f" is a {one} but ",
            Place(*second),
            f" is a {other}. Compare items of one kind.",
        )
    if firsts:
        return next(iter(firsts))
    if options.edge_costs is not None:
        return "graph"
    return next((kind for kind in METHODS if options.method in METHODS[kind]), "graph")


def _kind(item: object) -> Kind | None:
    if is_sequence(item):
        return "sequence"
    if is_record(item):
        return "record"
    return "tree" if isinstance(item, Tree) else "graph" if is_graph(item) else None


def _not_an_item(item: object, place: Place) -> InputError:
    if is_missing(item):
        return InputError(
            place, f" is missing ({item!r}). Leave it out, or use '' for an empty sequence."
        )
    return InputTypeError(
        place,
        f" is {brief(item)}, of type {type(item).__name__}. Items must be text, lists or tuples "
        "of tokens, Records, Trees or networkx graphs. Read codes such as 007 as text.",
    )
