"""How figures look: the study's `figures`, and an analysis's own `figure`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from twinfer.config.base import Block, Name, OneOrMore
from twinfer.errors import UserError


class AxisSettings(Block):
    """An axis of the main figure."""

    min: float | None = None
    """Where the axis starts."""
    max: float | None = None
    """Where the axis ends."""
    scale: Literal["linear", "log"] | None = None
    """The default follows the analysis. It changes no estimate."""
    label: Name | None = None
    """The text beside the axis, in place of the column's label and unit."""

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise UserError(f"min ({self.min:g}) is not below max ({self.max:g}). Swap them.")
        if self.scale == "log" and any(e is not None and e <= 0 for e in (self.min, self.max)):
            raise UserError("A log scale cannot reach 0. Give `min` and `max` above 0.")
        return self


class FigureSettings(Block):
    """How figures are drawn and saved."""

    formats: OneOrMore[Literal["svg", "pdf", "png", "tiff"]] = ["svg", "png"]
    """The files written for each figure. A diagnostic figure gets one, PNG if that is listed."""
    dpi: Annotated[int, Field(ge=50, le=1200)] = 300
    """The resolution of PNG and TIFF files."""
    width: Annotated[float, Field(ge=80, le=400)] = 170
    """The width in millimetres. A journal's single column is about 85."""
    font_size: Annotated[float, Field(ge=5, le=20)] = 9
    """The size of text in points."""
    title: bool = False
    """`true` prints a figure's title on it, as for a slide. The caption always has it."""
    statistics: bool = False
    """`true` prints n and the result on the figure. The caption always has them."""
    error_bars: Literal["ci", "sd", "sem", "iqr"] = "ci"
    """In a plot of groups: the mean with its CI, SD or SEM, or the median with its quartiles."""
    brackets: bool | Literal["stars"] = False
    """In a plot of groups, `true` joins those compared and gives p; `stars` gives asterisks."""
    colour: Name | None = None
    """A column by which to colour the points. It changes neither the rows nor the results."""
    x: AxisSettings | None = None
    """The main figure's horizontal axis, such as `{min: 0.1, max: 10, scale: log}`."""
    y: AxisSettings | None = None
    """The main figure's vertical axis."""

    @property
    def given(self) -> dict[str, Any]:
        """The settings that the user wrote, even where one repeats its default."""
        return self.model_dump(mode="json", exclude_unset=True)

    def within(self, study: "FigureSettings") -> "FigureSettings":
        """An analysis's settings, with the study's for those that it leaves out."""
        merged = study.given | self.given
        merged["formats"] = sorted(set(merged.get("formats", self.formats)))
        return FigureSettings.model_validate(merged)
