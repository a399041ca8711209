"""The computing steps of one analysis, in memory. The pipeline and the Python API share them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from twinfer import kinds
from twinfer.config.analysis import AnalysisSettings
from twinfer.data import Data, LoadData
from twinfer.results import Losses, Results, as_facts
from twinfer.stats.seeds import named_stream


def check(data: Data, settings: AnalysisSettings) -> None:
    """Refuse data that the kind cannot use, without fitting anything."""
    if kinds.has(settings.kind, "refusals"):
        kinds.load(settings.kind, "refusals").check(
            data.whole.filled() if data.whole else data, settings
        )


def classical(data: Data, settings: AnalysisSettings, seed: int, name: str) -> Results:
    check(data, settings)
    stream = named_stream(np.random.SeedSequence(seed), name, "classical")
    results: Results = kinds.load(settings.kind, "classical").analyse(data, settings, stream)
    excluded, analysed = sum(results.excluded.values()), len((data.whole or data).frame)
    rows = pd.DataFrame(
        {
            "step": ["read", "filtered", "missing", "analysed"],
            "rows": [data.read, data.filtered, data.missing + excluded, analysed - excluded],
        }
    )
    losses = Losses(
        data.missing_by_column, data.missing_by_level, data.people, data.substituted, data.repeats
    )
    return replace(
        results,
        tables=results.tables | {"rows": rows},
        facts=results.facts | as_facts(losses),
    )


def posterior(
    load: LoadData, settings: AnalysisSettings, seed: int, name: str, fitted: Results
) -> Results:
    stream = named_stream(np.random.SeedSequence(seed), name, "posterior")
    return kinds.load(settings.kind, "posterior").sample(load, settings, stream, fitted)
