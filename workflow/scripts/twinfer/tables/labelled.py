"""SPSS, Stata and SAS files, with their labels."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from twinfer.config.dataset import ColumnSettings, DatasetSettings
from twinfer.errors import UserError, quoted
from twinfer.tables.columns import column_settings
from twinfer.tables.frames import frame_cells
from twinfer.tables.numbers import to_float
from twinfer.tables.table import RawTable

_FORMATS: dict[str, tuple[str, Callable]] = {
    ".sav": ("an SPSS", pyreadstat.read_sav),
    ".zsav": ("an SPSS", pyreadstat.read_sav),
    ".por": ("an SPSS portable", pyreadstat.read_por),
    ".dta": ("a Stata", pyreadstat.read_dta),
    ".sas7bdat": ("a SAS", pyreadstat.read_sas7bdat),
    ".xpt": ("a SAS transport", pyreadstat.read_xport),
}


LABELLED_SUFFIXES = frozenset(_FORMATS)


def read_labelled(root: Path, settings: DatasetSettings) -> RawTable:
    path = root / settings.path
    name, read = _FORMATS[path.suffix.lower()]
    options: dict[str, Any] = {"encoding": settings.encoding} if settings.encoding else {}
    try:
        frame, about = read(path, **options)
        value_labels = about.variable_value_labels
        if settings.catalogue:
            formats = pyreadstat.read_sas7bcat(root / settings.catalogue, **options)[1].value_labels
            named = about.variable_to_label.items()
            value_labels = {column: formats[each] for column, each in named if each in formats}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, TypeError) as error:
        raise UserError(
            f"{settings.path} cannot be read as {name} file ({error}). Save it again, or check "
            "its `encoding`.",
            "path",
        ) from None
    single = [column for column, kind in about.readstat_variable_types.items() if kind == "float"]
    frame = frame.astype(dict.fromkeys(single, "float32"))
    reading = [f"Read as {name} file. Values that it marks as missing are missing."]
    reading += _apply_labels(frame, value_labels, settings)
    labels = {column: label for column, label in about.column_names_to_labels.items() if label}
    return replace(frame_cells(frame, settings.path), reading=reading, labels=labels)


def _apply_labels(
    frame: pd.DataFrame, value_labels: dict[str, dict], settings: DatasetSettings
) -> list[str]:
    """Make a factor of each column whose every value has a label, and say which those are."""
    declared = column_settings(list(frame.columns), settings)
    replaced, partial = [], []
    for column, labels in value_labels.items():
        if column not in frame or _wants_codes(declared[column], labels):
            continue
        missing = declared[column].missing or []
        codes = frame[column].mask(frame[column].isin(["", *missing, *map(to_float, missing)]))
        used = sorted(codes.dropna().unique())
        if not any(code in labels for code in used):
            continue
        if all(code in labels for code in used):
            times = Counter(labels[code] for code in used)
            levels = [
                labels[code] if times[labels[code]] == 1 else f"{labels[code]} ({number})"
                for number, code in enumerate(used, 1)
            ]
            frame[column] = pd.Categorical(codes, used).rename_categories(levels)
            replaced.append(column)
        else:
            partial.append(column)
    sentences = [
        (replaced, f"Labels stand for the codes of {quoted(replaced)}, in the codes' order."),
        (partial, f"Only some values have labels in {quoted(partial)}, so the codes are kept."),
    ]
    return [sentence for columns, sentence in sentences if columns]


def _wants_codes(own: ColumnSettings, labels: dict) -> bool:
    if own.codes and not set(own.codes) & set(labels.values()):
        return any(level in labels or to_float(level) in labels for level in own.levels)
    return own.type == "number"
