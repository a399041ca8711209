"""The settings of figures."""

from typing import Annotated, Literal

from pydantic import Field

from twinfer.config.base import Block, OneOrMore


class FigureSettings(Block):
    """How figures are saved."""

    formats: OneOrMore[Literal["svg", "pdf", "png"]] = ["svg", "png"]
    """The files written for each figure."""
    dpi: Annotated[int, Field(ge=50, le=1200)] = 300
    """The resolution of PNG files."""
    width: Annotated[float, Field(ge=80, le=400)] = 170
    """The width in millimetres. A journal's single column is about 85."""
    font_size: Annotated[float, Field(ge=5, le=20)] = 9
    """The size of text in points."""
