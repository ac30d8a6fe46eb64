"""From the flags of `fit` and `evaluate` to estimators."""

from __future__ import annotations

from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

from sklearn.base import is_classifier

import editlearn as el

from .._errors import InputError, brief
from ..core._costs import EditCosts
from ..io.readers._schema import Dataset
from ._given import NO_EDIT_COSTS, given_costs, local_scores
from ._methods import ALIGNING, LOCAL, METHODS, WHOLE, Examples, Method
from ._options import Learning, Pricing


@dataclass
class Settings:
    """The flags that were given, and what they mean for estimators."""

    pricing: Pricing
    aligning: dict[str, Any]
    learning: dict[str, Any]
    costs: EditCosts | None = None
    gap_open: float | None = None  # that is to be learned
    examples: Examples = "items"
    scores: dict[str, Any] | None = None  # that local alignment starts from

    @classmethod
    def of(cls, learning: Learning) -> Settings:
        """Read the options."""
        pricing = learning.pricing
        self = cls(pricing, learning.aligning.keywords(), learning.keywords())
        if self.is_local:
            return self
        if pricing == Pricing(gap_open=pricing.gap_open):
            return replace(self, gap_open=pricing.gap_open)
        return replace(self, costs=given_costs(pricing, learning.reading))

    @property
    def is_local(self) -> bool:
        """Whether every method is to align locally."""
        return self.aligning.get("method") == "local"

    def suited_to(self, data: Dataset, regression: bool) -> Settings:
        """Return the settings for some examples, whose schema gives the defaults."""
        examples: Any = data.schema.kind if data.schema.kind in ("graphs", "vectors") else "items"
        return replace(
            self,
            examples="pairs" if data.pairs else "regression" if regression else examples,
            scores=local_scores(self.pricing, data.items) if self.is_local else None,
            learning=self.learning | {"taxonomy": data.schema.has_lineages},
        )

    def offered(self) -> dict[str, Method]:
        """Return the methods for these examples, by name."""
        suitable = (method for method in METHODS if self.examples in method.examples)
        return {m.name: m for m in suitable if ("--align local" in m.flags) == self.is_local}

    def takes_context(self, item: Any) -> bool:
        """Tell whether costs with rules and context suit pairs of items like this one."""
        is_plain = self._comparing() <= WHOLE and self.gap_open is None
        return self.examples == "pairs" and isinstance(item, str | list) and is_plain

    def check(self, names: list[str]) -> None:
        """Refuse methods that do not suit the examples, and flags that would have no effect."""
        offered = self.offered()
        if self.examples == "vectors" and (
            self.costs or self.aligning or self.gap_open is not None
        ):
            raise InputError(NO_EDIT_COSTS)
        scope = self.examples + (" with --align local" if self.is_local else "")
        if not offered:
            raise InputError(f"There is no method for {scope}. Leave out --align.")
        if stray := [name for name in names if name not in offered]:
            raise InputError(
                f"For {scope}, --method is one of {', '.join(offered)}; not {brief(stray[0])}."
            )
        if "given" in names and self.costs is None:
            raise InputError("--method given learns nothing, and needs --costs.")
        needs = [(flag, [name]) for flag in sorted(self._comparing()) for name in names]
        for flag, users in needs + [(flag, names) for flag in self._tuning()]:
            if not any(flag in offered[name].flags for name in users):
                others = ", ".join(name for name in offered if flag in offered[name].flags)
                raise InputError(
                    f"For {scope}, {flag} has no effect on {' or '.join(users)}. Leave it out"
                    + (f", or use a --method that takes it: {others}." if others else ".")
                )

    def build(self, name: str) -> Any:
        """Return an unfitted model: for pairs a metric, and otherwise one that predicts."""
        model = self.offered()[name].build(self)
        if self.examples in ("pairs", "regression"):
            return model
        model = model if is_classifier(model) else el.NeighborsClassifier(model)
        if self.examples != "vectors" or name == "chi2-lmnn":  # histograms must stay histograms
            return model
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        return make_pipeline(StandardScaler(), model)  # as columns come in units of their own

    def make(self, estimator: str, **parameters: Any) -> Any:
        """Return a public estimator, with those of the settings that it takes."""
        model = attrgetter(estimator)(el)(**parameters)
        settings = self.learning | self.aligning
        taken = settings.keys() & model.get_params(deep=False).keys()
        return model.set_params(**{key: settings[key] for key in taken})

    def _comparing(self) -> set[str]:
        """Return the flags that say how items are compared."""
        flags = {f"--{'align' if k == 'method' else k} {v}" for k, v in self.aligning.items()}
        return {flag if flag in ALIGNING | LOCAL else "--tree-method" for flag in flags}

    def _tuning(self) -> list[str]:
        """Return the other flags that were given."""
        given = {
            "--costs": self.costs is not None,
            "--gap-open": self.gap_open is not None,
            "--effort": self.learning["effort"] != 1,
            "--full-precision": not self.learning["rounded"],
        }
        return [flag for flag in given if given[flag]]
