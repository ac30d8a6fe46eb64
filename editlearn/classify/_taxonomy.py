"""Classes that are lineages, such as "Bacteria;Firmicutes;Bacilli", and their taxa at each rank."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._errors import InputError, brief
from ..runtime._arrays import Array, numbered


class Ranks(NamedTuple):
    """The likeliest class of each item, and the probability of each of its ranks."""

    labels: Array
    probabilities: Array


class Taxonomy:
    """The number of each class's taxon at each rank. Plain classes have one rank.

    A lineage that ends early is a taxon of its own at the ranks below.
    """

    def __init__(self, classes: Array, are_lineages: bool) -> None:
        names = classes.tolist()
        if are_lineages and not isinstance(names[0], str):
            raise InputError(
                f"With taxonomy=True, labels are names joined by ';', and not {brief(names[0])}."
            )
        lineages = [tuple(name.split(";")) if are_lineages else (name,) for name in names]
        self.are_lineages = are_lineages
        self.classes, self.depths = classes, np.array([len(lineage) for lineage in lineages])
        self.taxa = np.empty((len(classes), self.depths.max()), np.intp)
        for rank, column in enumerate(self.taxa.T, 1):
            column[:] = numbered(lineage[:rank] for lineage in lineages)

    def ranks(self, winners: Array, probabilities: Array) -> Ranks:
        """Name the winning classes, and blank the ranks that they do not have."""
        has_rank = np.arange(self.taxa.shape[1]) < self.depths[winners, None]
        return Ranks(self.classes[winners], np.where(has_rank, probabilities, np.nan))

    def summed(self, of_classes: Array) -> Ranks:
        """Give each taxon of the likeliest class the probabilities of all the classes in it."""
        winners, count = of_classes.argmax(axis=1), len(self.classes)
        sums = np.empty((len(winners), self.taxa.shape[1]))
        for rank, taxa in enumerate(self.taxa.T):
            members = csr_array((np.ones(count), (np.arange(count), taxa)))
            sums[:, rank] = (of_classes @ members)[np.arange(len(winners)), taxa[winners]]
        return self.ranks(winners, np.minimum(sums, 1.0))
