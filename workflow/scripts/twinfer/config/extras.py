"""Figures and tables of the user's own making, for the report."""

from pathlib import PureWindowsPath
from typing import Self

from pydantic import model_validator

from twinfer.config.base import Block, Name
from twinfer.errors import UserError
from twinfer.formatting import listing

_ENDINGS = {"figures": (".png", ".jpg", ".jpeg", ".tif", ".tiff"), "tables": (".csv",)}


class ExtraSettings(Block):
    """A section of the report that shows files of your own, such as those that your rules make."""

    title: Name
    """The section's heading."""
    text: str = ""
    """A paragraph to open it."""
    figures: dict[Name, Name] = {}
    """Each PNG, JPEG or TIFF file's path in the study, with its caption."""
    tables: dict[Name, Name] = {}
    """Each CSV file's path in the study, with its title. Its cells are shown as they are."""

    @property
    def paths(self) -> list[str]:
        return [*self.tables, *self.figures]

    @model_validator(mode="after")
    def _check_paths(self) -> Self:
        for key, endings in _ENDINGS.items():
            for given in getattr(self, key):
                path = PureWindowsPath(given)
                if path.anchor or ".." in path.parts or "\\" in given:
                    advice = "Give its path from the study's folder, such as `results/own/a.png`."
                    raise UserError(f"{given} is not a path inside the study. {advice}", key)
                if path.suffix.lower() not in endings:
                    raise UserError(f"{given} should be saved as {listing(endings, 'or')}.", key)
        return self
