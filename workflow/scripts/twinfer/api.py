"""One analysis of a DataFrame, with no files and no Snakemake."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from pydantic import ValidationError

from twinfer import compute
from twinfer.config.dataset import DatasetSettings
from twinfer.config.outcomes import has_outcomes
from twinfer.config.problems import ConfigError, Problem, explain
from twinfer.config.study import validate_analysis
from twinfer.outcomes.fit import Family
from twinfer.prepare.steps import prepared
from twinfer.results import Results
from twinfer.tables.frames import from_frame
from twinfer.tables.select import analysis_data


def analyse(
    frame: pd.DataFrame,
    kind: str,
    *,
    dataset: Mapping[str, Any] | None = None,
    seed: int = 1,
    name: str = "analysis",
    **settings: Any,
) -> Results:
    """Run an analysis whose settings are those of the config, given as keywords.

    `dataset` holds a dataset's settings, such as `columns`, `stack` and `derive`; `join` takes a
    DataFrame as its `with`. With a study's `seed` and the analysis's `name`, the numbers are those
    that the pipeline gives.

    Examples
    --------
    >>> frame = pd.DataFrame({"arm": list("aaabbb"), "y": [1, 2, 3, 5, 7, 9]})
    >>> results = analyse(frame, "two_groups", outcome="y", group="arm", bayes=False)
    >>> float(results.row("tests", test="welch").estimate)
    5.0
    """
    problems: list[Problem] = []
    analysis = validate_analysis({"kind": kind, "data": "table", **settings}, "", 0.95, problems)
    given, other = {"path": "the table", **(dataset or {})}, None
    if isinstance(join := given.get("join"), Mapping) and isinstance(
        join.get("with"), pd.DataFrame
    ):
        other = from_frame(join["with"], DatasetSettings(path="the joined table"))
        given["join"] = {**join, "with": "joined"}
    elif join:
        problems.append(Problem("dataset.join.with", "Give the other table here, as a DataFrame."))
    try:
        declared = DatasetSettings.model_validate(given)
    except ValidationError as error:
        problems += explain(error, DatasetSettings, "dataset")
    if problems or analysis is None:
        raise ConfigError(problems, source="")
    table = prepared(from_frame(frame, declared.for_reading()), declared, other)
    if has_outcomes(analysis):
        family = Family(table, analysis, seed, name)
        results = family.classical()
        return results | family.posterior(family.members) if analysis.sampled else results
    data = analysis_data(table, analysis)
    results = compute.classical(data, analysis, seed, name)
    if analysis.sampled:
        results |= compute.posterior(lambda: data, analysis, seed, name, results)
    return results
