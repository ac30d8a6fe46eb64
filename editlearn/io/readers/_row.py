"""Hints beside a schema, as the commands that compare still pass them."""

from dataclasses import dataclass, field

from ._hints import Hints
from ._schema import Schema


@dataclass(frozen=True, kw_only=True)
class _HintsWithSchema(Hints):
    """Hints, and the schema that they are for."""

    source: Schema = field(default_factory=Schema)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.source.hints = self


Options = _HintsWithSchema
Source = Schema
