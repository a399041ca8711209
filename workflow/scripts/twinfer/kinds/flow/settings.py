"""What a flow diagram can be asked."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from twinfer.config.analysis import AnalysisSettings, Use
from twinfer.config.base import Block, Name
from twinfer.config.manuscript import ManuscriptSettings
from twinfer.config.where import Where
from twinfer.errors import UserError, suggestion
from twinfer.names import fold

EVERYONE = "all"
UNGROUPED = "not recorded"


class Step(Block):
    """One box of the diagram."""

    label: Name
    """What those in it are or did, such as `randomised`."""
    where: Where = {}
    """Who remains, of those in the step before. A missing value does not meet it."""
    excluded: Name = "excluded"
    """What to call the others, such as `lost to follow-up`."""
    reasons: Name | None = None
    """A column that says why each of the others left."""
    aside: bool = False
    """`true` counts those who meet `where` inside the box before, and excludes nobody."""


class Settings(AnalysisSettings):
    """Count who remains at each step of a study, and draw its CONSORT or STROBE diagram."""

    may_share = frozenset({"group", "steps.reasons"})

    steps: Annotated[list[Step], Field(min_length=1, max_length=20)]
    """The steps in order, each as `{label: analysed, where: "!is.na(score)"}`."""
    group: Name | None = None
    """The column of arms, which the diagram divides into."""
    divide_after: Name | None = None
    """The label of the last step before it divides. The default is the first at which everyone
    has a group."""
    manuscript: ManuscriptSettings = Field(default_factory=lambda: ManuscriptSettings(tables=[]))
    """Its tables and figures in `report.docx`. The default is the diagram alone."""

    def uses(self, columns: Sequence[str]) -> list[Use]:
        named = [("group", self.group), *(("steps.reasons", step.reasons) for step in self.steps)]
        return [Use(key, name, "factor", keep_missing=True) for key, name in named if name]

    @property
    def boxes(self) -> list[Step]:
        return [step for step in self.steps if not step.aside]

    @property
    def conditions(self) -> list[Where]:
        return [step.where for step in self.steps]

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        labels = [step.label for step in self.steps]
        if len(set(map(fold, labels))) < len(labels):
            raise UserError("Two steps have the same label. Give each its own.", "steps")
        if self.steps[0].reasons or self.steps[0].aside:
            message = "The first step has no `reasons` and is no `aside`. Start with everyone."
            raise UserError(message, "steps")
        if self.divide_after and not self.group:
            raise UserError("The diagram divides by `group`. Add that.", "divide_after")
        labels = [step.label for step in self.boxes]
        if self.divide_after and self.divide_after not in labels:
            advice = suggestion(self.divide_after, labels)
            raise UserError(f'No step is labelled "{self.divide_after}". {advice}', "divide_after")
        return self
