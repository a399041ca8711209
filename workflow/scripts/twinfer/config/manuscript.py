"""Which of an analysis's tables and figures go in the manuscript."""

from typing import Annotated

from pydantic import BeforeValidator

from twinfer.config.base import Block, Name

_Names = Annotated[
    list[Name],
    BeforeValidator(
        lambda given: [] if given == "none" else [given] if isinstance(given, str) else given
    ),
]


class ManuscriptSettings(Block):
    """What `report.docx` shows of an analysis. The rest is in `supplement.docx`."""

    tables: _Names | None = None
    """Tables in place of the first, or `none`. The page's "Settings and files" lists the names."""
    figures: _Names | None = None
    """Figures in place of the main one, by the names of their files, or `none`."""
