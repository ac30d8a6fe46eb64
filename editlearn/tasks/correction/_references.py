"""The list of right forms, and what it and the queries say of how to compare them."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._errors import InputError, InputTypeError, Place
from ..._measure import Measure
from ...core._encoded import Encoded
from ...core._items import as_columns, as_list
from ...core._options import Strand
from ...learners._supervision import Matches
from ...runtime._advice import advice
from ...runtime._arrays import Array, numbered
from ...search._index import Index, check_weights
from ...strings._encoding import encode, symbols_of
from ...strings._nucleotides import PARTNERS, are_nucleotides, other_strand
from ._channel import Edits

_FAR = 1.5  # a ratio of lengths, beyond which one side lies within the other
_MOST_SYMBOLS = 500  # that get probabilities of their own
_SHARED = 0.5  # of the queries' symbols, which the references must have too
_TRIED, _TURNED = 200, 0.1  # queries, and the share of the nearer half that shows both strands
_ROUNDS = 10  # of EM on known pairs


class References:
    """The distinct references, encoded once."""

    def __init__(self, references: Any, *, are_barcodes: bool = False) -> None:
        given = as_list(references, "references")
        if not given:
            raise InputError("There are no references. Give the list of right forms.")
        # Short barcodes look like words, such as "cat" and "tag", until their reads are seen.
        self.are_bases = are_barcodes or (are_nucleotides(given) and _are_spelt_in_bases(given))
        given, places = self.like(given, "references"), dict[Any, int]()
        self._places = numbered(given, places)
        self.items, self.count = [*places], len(given)
        self.rows = np.unique(self._places, return_index=True)[1]  # of the first of each
        self.encoded = encode(self.items, "references[{}]")
        if are_barcodes:
            self._check_barcodes()

    def like(self, collection: Any, name: str) -> list[Any]:
        """Return items as text or tuples, and nucleotides as DNA in capitals."""
        items = as_list(collection, name)
        if not {*map(type, items)} <= {str}:
            if not Measure().engine({name + "[{}]": items}).has_context:
                raise InputTypeError(
                    f"{name} must be text or sequences of tokens, to be corrected."
                )
            spelt = (symbols_of(item, Place(name + "[{}]", k)) for k, item in enumerate(items))
            items = [item if isinstance(item, str) else tuple(item) for item in spelt]
        if self.are_bases:
            return [i.upper().replace("U", "T") if isinstance(i, str) else i for i in items]
        return items

    def base(self, counts: Any) -> Array:
        """Return the share of each distinct reference before any query is seen."""
        if counts is None:
            return np.full(len(self.items), 1 / len(self.items))
        totals = np.bincount(self._places, check_weights(counts, self.count, "counts"))
        return totals / totals.sum()

    def spread(self, weights: Array) -> Array:
        """Return the weights of the distinct references as shares of all that were given."""
        return np.bincount(self.rows, weights / weights.sum(), self.count)

    def _check_barcodes(self) -> None:
        """Refuse references that no read could tell apart, or from nothing."""
        for row, place in enumerate(self._places.tolist()):
            where = Place("references[{}]", row)
            if row != self.rows[place] or not self.items[place]:
                raise InputError(
                    where,
                    " is empty or repeats an earlier barcode, so no read can show it. Remove it.",
                )
            if not _are_spelt_in_bases([self.items[place]]):
                raise InputError(where, " is sought in reads, so it must be spelt in bases alone.")


def _are_spelt_in_bases(texts: list[Any]) -> bool:
    return all(isinstance(text, str) for text in texts) and {*"".join(texts)} <= PARTNERS.keys()


def method_for(queries: list[Any], known: References, asked: str | None) -> str:
    """Return how the references lie in the queries, unless that cannot be learned."""
    length, sizes = np.median([*map(len, queries)]), known.encoded.sizes
    are_reads = are_nucleotides(queries)
    if asked == "contains" and not are_reads:
        raise InputError("Only nucleotides are sought within queries. Compare text as whole items.")
    if not asked and are_reads and known.are_bases and _FAR * length < np.median(sizes):
        raise InputError(
            "The queries are far shorter than the references, and errors are learned only from "
            "whole items or from barcodes. To place reads in genes, "
            + advice('use nearest with method="infix".', "leave out --learn.")
        )
    return asked or ("contains" if are_reads and length > _FAR * sizes.max() else "global")


def strand_for(queries: list[Any], known: References, n_jobs: int | None) -> Strand:
    """Return "both" if some queries fit only when turned, and the list has one strand of each."""
    if not known.are_bases or not _are_spelt_in_bases(queries):
        return "forward"
    index, tried = Index(known.encoded, n_jobs=n_jobs), queries[:_TRIED]
    forward, reverse = (index.nearest(side)[0] for side in (tried, [*map(other_strand, tried)]))
    are_near = np.minimum(forward, reverse) <= np.median(np.minimum(forward, reverse))
    turned, tied = (np.mean(test(reverse, forward)[are_near]) for test in (np.less, np.equal))
    return "both" if turned > _TURNED > tied else "forward"


def known_edits(queries: Encoded, known: References, pairs: Any, unit: Measure) -> Edits:
    """Return the edits that some pairs show, over the alphabet of all that was given."""
    engine, references = unit.engine({"": queries}), known.encoded
    if pairs is None:
        is_shared = np.array([0, *(symbol in references.symbols for symbol in queries.symbols)])
        if is_shared[queries.codes].mean() < _SHARED:
            raise InputError(
                "The queries and the references have few symbols in common, so no match can be "
                "guessed. Errors between two alphabets are learned from some known pairs: "
                + advice("give them as pairs=.", "fit on those, and match with that --model.")
            )
        return Edits.none(Matches(engine, queries, references, None).alphabet(_MOST_SYMBOLS))
    sides = [known.like(side, "pairs") for side in as_columns(pairs, 2, "pairs")]
    observed, right = unit.encode(sides[0], sides[1], paired=True)
    collections = (queries, references), (observed, right)
    alphabets = (Matches(engine, *both, None).alphabet(_MOST_SYMBOLS) for both in collections)
    edits = none = Edits.none([*dict.fromkeys(s for alphabet in alphabets for s in alphabet)])
    own = np.arange(len(observed))[:, None]
    for _ in range(_ROUNDS):
        channel = edits.channel()
        sums = engine.sums(observed, right, channel.costs(), channel.end_cost)
        edits = none.plus(sums, own, np.ones(own.shape), unit.n_jobs)
    return edits
