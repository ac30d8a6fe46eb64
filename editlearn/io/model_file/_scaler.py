"""The first step of a loaded pipeline for a table, which alone sees the order of its columns."""

from __future__ import annotations

from typing import Any, Self

from sklearn.preprocessing import StandardScaler

from ...core._reading import check_reading, reading_of


class TableScaler(StandardScaler):
    """A `StandardScaler` that refuses a data set whose columns were read in another order."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        check_reading(self, X, reset=True)
        return super().fit(X, y, sample_weight)

    def transform(self, X: Any, copy: bool | None = None) -> Any:
        check_reading(self, X)
        return super().transform(X, copy)


def guard_columns(model: Any) -> None:
    """Have a pipeline that starts by scaling check its columns, if it knows their names."""
    first = model.steps[0][1] if hasattr(model, "steps") else None
    if type(first) is StandardScaler and "features" in reading_of(first).stored:
        first.__class__ = TableScaler
