"""What one setting of a model adds to its section."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from twinfer.present.section import Check, Table


@dataclass(frozen=True)
class Part:
    """Empty sentences drop out."""

    answer: Sequence[str] = ()
    paragraphs: Sequence[str] = ()
    methods: Sequence[str] = ()
    conventions: Sequence[str] = ()
    tables: Sequence[Table] = ()
    references: Sequence[str] = ()
    checks: Sequence[Check | None] = ()

    @classmethod
    def joined(cls, parts: Sequence["Part"]) -> "Part":
        return cls(*([item for p in parts for item in getattr(p, f.name)] for f in fields(cls)))
