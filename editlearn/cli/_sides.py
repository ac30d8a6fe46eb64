"""Which rows `evaluate` learns from, and which it tests on."""

from __future__ import annotations

from dataclasses import replace
from operator import ne
from pathlib import Path
from typing import Any

import numpy as np

from .._errors import InputError, brief
from ..fitting._splits import are_alone, as_groups, shared_strata
from ..io.readers._schema import Dataset
from ..runtime._arrays import Array
from ..tasks._evaluation import Classification, Retrieval, Task
from ..tasks._test_rows import copies_of, hold_out
from ._examples import bases_for, is_regression, read_examples, settings_for, with_helpful_parts
from ._options import Learning
from ._settings import Settings
from ._terminal import tell

_TEST_SIZE = 0.25
_UNGROUPED = "To ignore the groups, add --column group=''."


def load_task(
    path: Path, test_path: Path | None, test_size: float | None, learning: Learning
) -> tuple[Task, Dataset, Settings]:
    """Return a task, all its rows and their settings; test on a file, by a column, or at random."""
    settings, data = Settings.of(learning), read_examples(path, learning)
    if test_size is not None and (test_path or data.split):
        named = "--test" if test_path else f"The split column of {path}"
        raise InputError(f"{named} names the test rows. Leave out --test-size.")
    strand = settings.aligning.get("strand")
    both_strands = strand == "both" or (strand is None and data.schema.kind == "dna")
    if test_path is not None:
        held = np.zeros(len(data), bool)
    elif data.split is not None:
        held = np.array(data.split) == "test"
        if held.all() or not held.any():
            side = "train" if held.all() else "test"
            raise InputError(f"No row of {path} has the split {side!r}. Mark some, or use --test.")
    else:
        held = _at_random(data, both_strands, test_size or _TEST_SIZE, learning.seed)
    train = np.flatnonzero(~held)
    data = with_helpful_parts(data, path, train, learning)
    settings = settings_for(data, train, settings)
    if test_path is not None:
        data = _joined(data, read_examples(test_path, learning, like=data))
        held = np.arange(len(data)) >= len(train)

    if (bases := bases_for(data, train, settings)) is not None:
        given, data = data.items, replace(data, items=bases.conform(data.items))
        if turned := sum(map(ne, given, data.items)):
            tell(f"Read {turned:,} items on their other strand. For none, add --strand forward.")
    return _task(data, held, both_strands), data, settings


def _at_random(data: Dataset, both_strands: bool, share: float, seed: int) -> Array:
    """Mark a share of each class as test rows, in whole groups or else with all their copies."""
    classes: Any = np.zeros(len(data)) if is_regression(data) or not data.labels else data.labels
    classes = np.unique(classes, return_inverse=True)[1]
    if (groups := as_groups(data.groups, len(data))) is None:
        return hold_out(copies_of(data.items, both_strands), classes, share, seed)
    if (alone := are_alone(classes, groups)).mean() > 0.5:
        raise InputError(
            f"Most classes of {data.schema.name} lie within one group, such as "
            f"{brief((data.groups or [])[alone.argmax()])}, so nothing shows "
            f"that they hold for another. Give each class several groups. {_UNGROUPED}"
        )
    return hold_out(groups, shared_strata(classes, groups), share, seed)


def _joined(data: Dataset, extra: Dataset) -> Dataset:
    """Return the training rows followed by the test rows."""
    only_one = f"Only one of {data.schema.name} and {extra.schema.name}"
    if bool(extra.pairs) != bool(data.pairs):
        raise InputError(f"{only_one} holds pairs; give two of a kind.")
    if bool(extra.features) != bool(data.features):
        raise InputError(f"{only_one} is a table of numbers.")
    parts, items = (data, extra), [*data.items, *extra.items]
    groups: Any = [
        *(data.groups or range(len(data))),
        *(extra.groups or range(len(data), len(items))),
    ]
    if bool(extra.groups) != bool(data.groups):
        tell(f"{only_one} names groups, so one may be on both sides. Name them in both files.")
    return replace(
        data,
        items=np.array(items) if data.features else items,
        ids=data.ids + extra.ids,
        labels=[label for part in parts for label in part.labels or [1] * len(part)],
        pairs=data.pairs and [pair for part in parts for pair in part.pairs or []],
        groups=groups,
    )


def _task(data: Dataset, held: Array, both_strands: bool) -> Task:
    """Part the held-out rows into those that are new, and those that repeat training rows."""
    train, labels = np.flatnonzero(~held), data.labels or [1] * len(data)
    rows = copies = copies_of(data.items, both_strands)
    if data.pairs:  # a known item beside a new reference is a new pair
        rows = copies * len(data) + copies_of([target for _, target in data.pairs], both_strands)
    is_new = held & ~np.isin(rows, rows[train])
    if not is_new.any():
        raise InputError("Every test row is a copy of a training row. Test on new rows.")
    if (groups := as_groups(data.groups, len(data))) is not None:
        is_new &= ~np.isin(groups, groups[train])
    if not is_new.any():
        raise InputError(
            "Every test row is of a group that was trained on, so a model could pass by knowing "
            f"the groups. Test on others. {_UNGROUPED}"
        )
    is_asked = np.array(labels) > 0 if data.pairs else held
    test, repeats = (np.flatnonzero(side & is_asked) for side in (is_new, held & ~is_new))
    kin: dict[str, Any] = {"repeats": repeats, "copies": copies, "groups": groups}
    if not data.pairs:
        return Classification(train, test, data.items, labels, **kin)
    if not len(test):
        raise InputError("The test rows hold no similar pair, so there is nothing to look up.")
    return Retrieval(train, test, data.pairs, labels, np.flatnonzero(is_new), **kin)
