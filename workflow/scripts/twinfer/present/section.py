"""One analysis's part of the report, in a form that the page and the Word document both render.

Every string is plain text. Renderers escape it, so it may hold users' names as they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Table:
    """A table for readers, with its numbers already formatted."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    text_columns: int = 1
    """How many leading columns hold words; the rest are aligned as numbers."""
    folded: bool = False
    """Detail that most readers skip."""
    name: str = ""
    """What a setting calls it: the result table that it shows, such as `coefficients`."""


@dataclass(frozen=True)
class Check:
    """An assumption or a diagnostic. One that failed is shown open, and in the overview."""

    name: str
    passed: bool | None
    """None where the check could not be made, which is neither a pass nor a warning."""
    text: str
    """What was found and, on failure, what it means for the answer and what to do."""

    def __post_init__(self) -> None:
        # A comparison of arrays gives NumPy's True, which `is True` would miss.
        if self.passed is not None:
            object.__setattr__(self, "passed", bool(self.passed))


@dataclass(frozen=True)
class Section:
    question: str
    answer: str
    """Whom it is about, and the estimates that answer the question."""
    methods: str
    """A paragraph on what is particular to this analysis."""
    paragraphs: Sequence[str] = field(default_factory=list)
    tables: Sequence[Table] = field(default_factory=list)
    """The first is the one for the manuscript."""
    checks: Sequence[Check] = field(default_factory=list)
    references: Sequence[str] = field(default_factory=list)
    conventions: Sequence[str] = field(default_factory=list)
    """Sentences of the methods that other analyses may share, and that a paper gives once."""
