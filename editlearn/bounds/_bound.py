"""What every bound returns, and the checks that they share."""

from __future__ import annotations

from dataclasses import dataclass
from types import UnionType
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._errors import InputError, InputTypeError, brief
from ..core._items import as_labels
from ..fitting._estimator import check_fraction
from ..fitting._metric import thawed
from ..runtime._arrays import Array
from ..similarity._path import class_signs
from ..vectors._checks import as_vectors


@dataclass(frozen=True)
class Bound:
    """With probability ``1 - delta``, the expected loss is at most `value`, if it `applies`.

    Attributes
    ----------
    empirical : float
        The mean loss on the sample.
    gap : float
        How much more the expected loss may be. It is never clipped.
    delta : float
    violations : tuple of str
        The theorem's assumptions that this model or data breaks. That the items were drawn
        independently, and the options fixed beforehand, cannot be checked.
    constants : dict of str to float
        The quantities from which the gap was computed.
    """

    empirical: float
    gap: float
    delta: float
    violations: tuple[str, ...]
    constants: dict[str, float]

    @property
    def value(self) -> float:
        """The bound: `empirical` plus `gap`."""
        return self.empirical + self.gap

    @property
    def vacuous(self) -> bool:
        """Whether it reaches 1, where a hinge loss says nothing about the error."""
        return not self.value < 1

    @property
    def applies(self) -> bool:
        """Whether there are no `violations`."""
        return not self.violations

    def __str__(self) -> str:
        claim = f"loss <= {self.empirical:.3g} + {self.gap:.4g} with probability {1 - self.delta:g}"
        broken = (f"\n  does not apply: {violation}" for violation in self.violations)
        return claim + (" (vacuous)" if self.vacuous else "") + "".join(broken)


def fitted(model: Any, kind: type | UnionType, wanted: str, delta: float) -> Any:
    """Check the arguments of every bound, and take a frozen model out of its wrapper."""
    if not isinstance(thawed(model), kind):
        raise InputTypeError(f"model must be {wanted}, not {brief(model)}.")
    check_fraction("delta", delta)
    check_is_fitted(model)
    return thawed(model)


def violations(assumptions: dict[str, Any]) -> tuple[str, ...]:
    """Return the complaints whose condition is true."""
    return tuple(complaint for complaint, is_broken in assumptions.items() if is_broken)


def scaled(model: Any, rows: Array) -> Array:
    """Return rows as SLLC or JSL sees them."""
    return (rows - model.mean_) * model.scaling_


def scaled_sample(model: Any, X: Any, y: Any) -> tuple[Array, Array]:
    """Return the `scaled` rows, and their signs in each class's problem."""
    model.decision_function(X)  # which refuses other features than the model's
    rows = scaled(model, as_vectors(X, "X"))
    classes, labels = as_labels(y, len(rows))
    if not np.array_equal(classes, model.classes_):
        raise InputError(
            f"y has the classes {brief(classes.tolist())}, but the model has "
            f"{brief(model.classes_.tolist())}. Pass its training data."
        )
    return rows, class_signs(labels)


def unit_ball_assumptions(model: Any, radius: float) -> dict[str, bool]:
    """List the ways in which rows may fail to lie in a unit ball that was fixed beforehand."""
    return {
        f"a row has the norm {radius:.3g}, over 1": radius > 1 + 1e-9,
        "the scaling was fitted to the data (normalize=True)": model.normalize,
    }
