"""What figures and wording are given, made from a DataFrame with no study on disk."""

import twinfer
from twinfer import kinds
from twinfer.config.dataset import DatasetSettings
from twinfer.names import fold
from twinfer.present.view import View
from twinfer.tables.frames import from_frame
from twinfer.tables.select import analysis_data


def view_of(frame, kind, labels=None, **given):
    settings = kinds.settings_class(kind)(kind=kind, data="table", **given)
    table = from_frame(frame, DatasetSettings(path="table"))
    data = analysis_data(table, settings)
    labels = {fold(column): label for column, label in (labels or {}).items()}
    return View("test", settings, twinfer.analyse(frame, kind, **given), lambda: data, labels)
