"""Costs of trees under which a text that is nearly right earns credit."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np

from .._errors import InputTypeError, brief
from ..core._costs import EditCosts, check_costs
from ..distances import paired_distances, pairwise_distances
from ..runtime._arrays import Array
from ..runtime._limits import check_memory
from ..trees._script import TreeScript
from ..trees._tree import Tree
from ..trees.formats._xml import ATTRIBUTE, TEXT

Parts = tuple[Hashable, Sequence[Hashable]]  # what two labels must share, and what is compared

_MATRIX_BYTES = 2**29


def text_costs(trees: Iterable[Tree], costs: EditCosts | None = None) -> EditCosts:
    """Return costs of trees in which one text becomes another for their own string distance.

    That distance is divided by the cost of deleting the one or inserting the other, whichever is
    more: under unit costs, by the longer length. It holds between the texts of XML and HTML, the
    values of attributes of one name, and the strings of JSON. It is at most 1, which is what
    any other edit costs.

    Parameters
    ----------
    trees : collection of Tree
        All the trees that are to be compared, with up to about 8,000 distinct texts.
    costs : EditCosts, optional
        The costs of characters, such as a learner's `costs_`. By default, unit costs.

    Returns
    -------
    EditCosts

    Examples
    --------
    >>> from editlearn import Tree, distance
    >>> a, b = Tree.from_xml("<p>gray</p>"), Tree.from_xml("<p>grey</p>")
    >>> distance(a, b), distance(a, b, text_costs([a, b]))
    (1.0, 0.25)
    """
    trees = [*trees] if isinstance(trees, Iterable) else [trees]
    for tree in trees:
        if not isinstance(tree, Tree):
            raise InputTypeError(f"text_costs takes a list of Trees, and {brief(tree)} is none.")
    return near_misses(_texts(label for tree in trees for label in tree.labels), costs)


def changed_text_costs(a: Tree, b: Tree, costs: EditCosts | None) -> EditCosts:
    """Return the `text_costs` of only those texts that one tree has more often than the other."""
    surplus = Counter(a.labels)
    surplus.subtract(b.labels)
    texts = _texts(label for label, count in surplus.items() if count)
    return near_misses(texts, costs, "Leave out --exact and --method, and any number will do.")


def priced_by_texts(script: TreeScript, costs: EditCosts | None) -> TreeScript:
    """Return a script with each text that it changes priced as `text_costs` would."""
    changed = [step for step in script.edits if step.kind == "substitute"]
    texts = _texts(label for step in changed for label in (step.source, step.target))
    steps = [step for step in changed if step.source in texts and step.target in texts]
    if not steps:
        return script
    old, new = [texts[step.source][1] for step in steps], [texts[step.target][1] for step in steps]
    none = [""] * len(steps)
    whole = np.maximum(paired_distances(old, none, costs), paired_distances(none, new, costs))
    ratios = _ratios(paired_distances(old, new, costs), whole)
    return script.repriced(dict(zip(steps, ratios.tolist(), strict=True)))


def _ratios(distances: Array, whole: Array) -> Array:
    return np.divide(distances, whole, out=np.sign(distances), where=distances < whole)


def near_misses(
    labels: Mapping[Hashable, Parts],
    costs: EditCosts | None = None,
    way_out: str = "Compare smaller parts.",
) -> EditCosts:
    """Price the substitutions within each kind of label by a normalised string distance."""
    what = f"The table of costs between {len(labels):,} distinct texts"
    check_memory(8.0 * len(labels) ** 2, what, way_out, _MATRIX_BYTES, shell=way_out)
    costs, matrix = check_costs(costs), np.ones((len(labels) + 1,) * 2)
    kinds = defaultdict(list)
    for code, (kind, text) in enumerate(labels.values(), 1):
        kinds[kind].append((code, text))
    for members in kinds.values():
        codes, texts = zip(*members, strict=True)
        # Against the empty text, which comes last, are the costs of deleting and of inserting.
        d = pairwise_distances([*texts, texts[0][:0]], costs=costs)
        whole, d = np.maximum(d[:-1, -1:], d[-1:, :-1]), d[:-1, :-1]
        matrix[np.ix_(codes, codes)] = _ratios(d, whole)
    np.fill_diagonal(matrix, 0.0)
    return EditCosts(labels, matrix, unknown=1.0)


def _texts(labels: Iterable[Hashable]) -> dict[Hashable, Parts]:
    found: dict[Hashable, Parts] = {}
    for label in dict.fromkeys(labels):
        if isinstance(label, str) and (text := TEXT.fullmatch(label)):
            found[label] = None, text[1]
        elif isinstance(label, str) and (attribute := ATTRIBUTE.fullmatch(label)):
            found[label] = attribute[1], attribute[2]
    return found
