"""Reading a file past its doubts, so that the draft still fits its columns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from twinfer.config.dataset import DatasetSettings
from twinfer.draft.declarations import are_units
from twinfer.draft.survey import Survey, survey
from twinfer.errors import UserError
from twinfer.tables.encoding import guessed_encoding
from twinfer.tables.grid import Rearranged
from twinfer.tables.read import read_table
from twinfer.tables.stacked import SecondHeader
from twinfer.tables.table import Doubt

_MOST_DOUBTS = 8


@dataclass
class Reading:
    """What came of trying a file."""

    settings: dict[str, Any]
    """Those that the draft adopts."""
    guesses: dict[str, Any] = field(default_factory=dict)
    """Those that only the user can settle."""
    remarks: dict[str, str] = field(default_factory=dict)
    """By setting."""
    found: Survey | None = None
    settled: list[UserError] = field(default_factory=list)
    """Doubts that `settings` answers."""
    unsettled: list[UserError] = field(default_factory=list)


def read_by_guessing(folder: Path, files: dict[str, str]) -> Reading:
    reading = Reading(dict(files))
    units: dict[str, str] = {}
    labels: dict[str, str] = {}
    for _ in range(_MOST_DOUBTS):
        try:
            settings = DatasetSettings.model_validate(reading.settings | reading.guesses)
            table = read_table(folder, settings)
            reading.found = survey(table, units, labels)
            if reading.found.frame.empty:
                why = [f'"{name}": {why}' for name, why in [*reading.found.left_out.items()][:5]]
                reading.unsettled.append(UserError("\n".join(["No column is a variable.", *why])))
            if table.source.row_word == "line" and (
                text := guessed_encoding(folder / settings.path)
            ):
                reading.settings["encoding"] = text[0]
                reading.remarks["encoding"] = f"the text reads: {text[1]}"
            break
        except Doubt as doubt:
            if isinstance(doubt, SecondHeader):
                if doubt.sure:
                    labels = doubt.texts
                elif are_units(doubt.texts.values()):
                    units = doubt.texts
                else:
                    reading.unsettled.append(doubt)
                    break
            _answer(reading, doubt)
        except UserError as error:
            reading.unsettled.append(error)
            break
    return reading


def _answer(reading: Reading, doubt: Doubt) -> None:
    if isinstance(doubt, Rearranged):
        reading.settings |= doubt.settings
    elif isinstance(doubt.guess, list):
        reading.settings["skip"] = sorted([*reading.settings.get("skip", []), *doubt.guess])
    else:
        reading.guesses[doubt.key] = doubt.guess
    (reading.unsettled if doubt.key in reading.guesses else reading.settled).append(doubt)
