"""Settings of `describe`."""

from collections.abc import Sequence
from typing import Literal

from twinfer.config.analysis import AnalysisSettings, Use, listed_or_rest
from twinfer.config.base import Name, OneOrMore
from twinfer.names import fold

EVERYONE = "all"

Style = Literal["auto", "mean", "median", "full"]


class Settings(AnalysisSettings):
    """The first table of a paper: each column summarised, overall and by group."""

    display_only = AnalysisSettings.display_only | {"summary"}

    columns: OneOrMore[Name] | None = None
    """The columns to describe, in order. The default is all of them."""
    group: Name | None = None
    """A column whose levels are described side by side."""
    summary: Style | dict[Name, Style] = "auto"
    """How the table gives numbers, for all or by column: `mean` with SD, `median` with quartiles,
    or `full` for both and the range. `auto` takes the median of a skewed column."""

    def uses(self, columns: Sequence[str]) -> list[Use]:
        # Rows with no group still count in the overall column.
        group = [Use("group", self.group, "factor", keep_missing=True)] if self.group else []
        listed = listed_or_rest("columns", self.columns, columns, group)
        return group + [use for use in listed if fold(use.column) != fold(self.group or "")]
