"""References of a byte a base, and the stretches of them with which reads are aligned."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..._errors import InputTypeError, Place, brief
from ...core._costs import EditCosts
from ...core._encoded import Encoded, offsets_of
from ...core._options import STRETCHES
from ...core._scorer import MappingScorer
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...runtime._threads import TILE_SECONDS, run
from ...search._kmers import Kmers
from ...search._shortlist import best_of_strands, score_lists
from ...strings._encoding import is_sequence, symbols_of
from ...strings._engine import StringEngine
from ...strings._nucleotides import BITS, LETTERS
from . import _windows

PIECE = 4096  # longer references are cut into pieces that overlap by half, which bounds all work
BEYOND = "-"  # what a read meets past the end of a reference
_CELL_SECONDS, _READ_SECONDS = 1e-9, 2e-4  # a vector of cells, and all that does not grow
_CODES = bytes(BITS.get(chr(byte), 0) for byte in range(256))
_SPELLING = bytes.maketrans(bytes(range(1, 16)), LETTERS.encode())
_INFIX = StringEngine(STRETCHES["infix"])


class Alignments(NamedTuple):
    """For each read, a row about its shortlisted references, and how many of its bases count."""

    references: Array  # -1 pads
    costs: Array
    shared: Array  # k-mers, over k, as one edit spoils so many
    lengths: Array
    covered: Array  # the share of the first reference that the read spans

    @classmethod
    def join(cls, parts: Iterable[Alignments]) -> Alignments:
        """Lay some reads' rows end to end."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Placed(NamedTuple):
    """Reads, the references that are shortlisted for each, and a window of each of those."""

    reads: Encoded
    references: Array
    shared: Array
    windows: Encoded
    covered: Array

    def scorer(self, costs: EditCosts) -> MappingScorer:
        """Return the cost of a read within a window."""
        return _INFIX.distances(self.reads, self.windows, costs)

    def aligned(self, costs: EditCosts) -> Alignments:
        """Align each read with its windows."""
        is_base = [0, *(symbol in set("ACGT") for symbol in self.reads.symbols)]
        found = np.where(self.references < 0, np.inf, score_lists(self.scorer(costs)))
        lengths = self.reads.totals(np.array(is_base))
        return Alignments(self.references, found, self.shared, lengths, self.covered)


def encode_bases(items: list[Any], name: str, quiet: bool = False) -> Encoded:
    """Encode nucleotides by their bits. Gap signs are left out, and other letters read as N."""
    codes, sizes, stray = bytearray(), np.empty(len(items), np.int64), None
    for index, item in enumerate(items):
        if (text := as_text(item, place := Place(name, index))) is None:
            fault = f" is {brief(item)}, but the model takes DNA or RNA."
            raise InputTypeError(place, fault)
        bits = text.encode("ascii", "replace").translate(_CODES, b"-.")
        if 0 in bits:
            stray = stray or (index, next(a for a in text if a not in {*BITS, "-", "."}))
            bits = bits.replace(b"\0", bytes([BITS["N"]]))
        codes += bits
        sizes[index] = len(bits)
    if stray and not quiet:
        where = f"{brief(items[stray[0]], 30)} has {stray[1]!r}, which is no nucleotide"
        warnings.warn(f"{where}. All such letters are read as N.", stacklevel=5)
    return Encoded(name, tuple(LETTERS), np.frombuffer(codes, np.uint8), offsets_of(sizes))


def respelt(items: list[Any]) -> list[str]:
    """Return some items as `encode_bases` reads them."""
    bases = encode_bases(items, "X[{}]", quiet=True)
    text = bases.codes.tobytes().translate(_SPELLING).decode()
    return [text[bases.span(k)] for k in range(len(bases))]


def as_text(item: Any, place: Place) -> str | None:
    """Return a sequence of single letters as text, and anything else as None."""
    if type(item) is str:
        return item
    symbols: Any = symbols_of(item, place) if is_sequence(item) else [None]
    are_letters = all(isinstance(symbol, str) and len(symbol) == 1 for symbol in symbols)
    return "".join(symbols) if are_letters else None


class References:
    """An index of references, in which reads are placed on either strand."""

    def __init__(self, whole: Encoded) -> None:
        counts = np.maximum(-(-whole.sizes // (PIECE // 2)) - 1, 1)
        self.whole = self._pieces = whole
        self._owners = np.repeat(np.arange(len(whole)), counts)
        if len(self._owners) > len(whole):
            firsts = (np.arange(counts.sum()) - offsets_of(counts)[self._owners]) * (PIECE // 2)
            sizes = np.minimum(whole.sizes[self._owners] - firsts, PIECE)
            starts = whole.offsets[self._owners] + firsts
            codes = [whole.codes[a : a + n] for a, n in zip(starts, sizes, strict=True)]
            self._pieces = replace(whole, codes=np.concatenate(codes), offsets=offsets_of(sizes))
        self._kmers = Kmers(self._pieces)

    def align(
        self,
        reads: Encoded,
        shortlist: int,
        costs: EditCosts,
        n_jobs: int | None,
        held: _tiling.Keys | None = None,
    ) -> Iterator[Alignments]:
        """Align reads, a tile at a time, but with no reference whose key in `held` is theirs."""

        def work(tile: slice) -> Alignments:
            rows = np.arange(tile.start, tile.stop)
            keys = held and (held[0][rows], held[1])
            return self.place(reads.take(rows), shortlist, keys).aligned(costs)

        seconds = _READ_SECONDS + _CELL_SECONDS * np.minimum(reads.sizes, PIECE) ** 2.0
        tiles = _tiling.cut(seconds, TILE_SECONDS, max(2**13 // shortlist, 1))
        return run(work, tiles, [seconds[tile].sum() for tile in tiles], n_jobs, "Aligning")

    def place(self, reads: Encoded, shortlist: int, held: _tiling.Keys | None = None) -> Placed:
        """Shortlist references for each read, and cut it to what the first of them spans."""
        pieces, keys = self._pieces, held and (held[0], held[1][self._owners])
        found = [self._kmers.best(s, shortlist, keys) for s in (reads, _other_strands(reads))]
        shared, listed, strands = best_of_strands(found)
        references, listed = np.where(listed < 0, -1, self._owners[listed]), np.maximum(listed, 0)
        shared = np.where(references < 0, 0.0, np.ceil(shared) / self._kmers.k)
        stored = pieces.codes, pieces.offsets
        starts = _windows.offsets_in(reads.codes, reads.offsets, *stored, listed, strands)

        firsts = np.clip(-starts[:, 0], 0, reads.sizes)
        sizes = np.clip(pieces.sizes[listed[:, 0]] - starts[:, 0], firsts, reads.sizes) - firsts
        rows, margins = np.arange(len(reads)), 32 + sizes // 16
        kept = _stretches(reads, rows, 0 * rows, firsts, sizes)
        starts += (firsts - margins)[:, None]
        widths = np.repeat(sizes + 2 * margins, listed.shape[1])
        windows = _stretches(pieces, listed.ravel(), strands.ravel(), starts.ravel(), widths)
        covered = sizes / np.maximum(self.whole.sizes[references[:, 0]], 1)
        return Placed(_as_present(kept), references, shared, windows, covered)


def _other_strands(reads: Encoded) -> Encoded:
    rows = np.arange(len(reads))
    return _stretches(reads, rows, np.ones_like(rows), np.zeros_like(rows), reads.sizes)


def _stretches(
    whole: Encoded, items: Array, strands: Array, firsts: Array, sizes: Array
) -> Encoded:
    offsets = offsets_of(sizes)
    codes = _windows.cut(whole.codes, whole.offsets, items, strands, firsts, offsets[1:])
    return Encoded(whole.name, (*LETTERS, BEYOND), codes, offsets)


def _as_present(items: Encoded) -> Encoded:
    """Keep only the symbols that occur, since lanes lay out a row for each."""
    present = np.bincount(items.codes, minlength=1) > 0
    symbols = tuple(items.spell(np.flatnonzero(present)))
    return replace(items, symbols=symbols, codes=np.cumsum(present, dtype=np.int32)[items.codes])
