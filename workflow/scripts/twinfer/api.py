"""One analysis of a DataFrame, with no files and no Snakemake."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic import ValidationError

from twinfer import compute
from twinfer.config.dataset import DatasetSettings
from twinfer.config.outcomes import has_outcomes
from twinfer.config.problems import ConfigError, Problem, explain
from twinfer.config.study import validate_analysis
from twinfer.outcomes.fit import Family
from twinfer.prepare.steps import prepared
from twinfer.present.section import Section
from twinfer.results import Results
from twinfer.tables.frames import from_frame
from twinfer.tables.select import analysis_data

if TYPE_CHECKING:
    from twinfer.notebook import Drawing, Presentation


@dataclass(frozen=True, repr=False)
class Analysis(Results):
    """Results that also word, draw and show themselves, when first asked to."""

    origin: dict[str, Any] = field(default_factory=dict, compare=False)
    """What its presentation is made from."""
    held: pd.DataFrame | None = field(default=None, compare=False)
    """While this view of the frame lives, pandas copies that before any change to it."""

    @property
    def answer(self) -> str:
        return self.section.answer

    @property
    def section(self) -> Section:
        return self._presentation.section

    @property
    def figures(self) -> "dict[str, Drawing]":
        """By the names of a study's files, with the main figure first."""
        return self._presentation.figures

    @cached_property
    def _presentation(self) -> "Presentation":
        # Imported here, because matplotlib takes longer to load than most analyses to run.
        from twinfer.notebook import Presentation

        return Presentation(self, **self.origin)

    def _repr_html_(self) -> str:
        return self._presentation.html

    def __repr__(self) -> str:
        return f"{self.answer}\n\nTables: {', '.join(self.tables)}."

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """A pickle holds the results alone, and not the table that they came from."""
        return Results, tuple(getattr(self, part.name) for part in fields(Results))


def analyse(
    frame: pd.DataFrame,
    kind: str,
    *,
    dataset: Mapping[str, Any] | None = None,
    seed: int = 1,
    name: str = "analysis",
    **settings: Any,
) -> Analysis:
    """Run an analysis whose settings are those of the config, given as keywords.

    `dataset` holds a dataset's settings, such as `columns`, `stack` and `derive`; `join` takes a
    DataFrame as its `with`. With a study's `seed` and the analysis's `name`, the numbers are those
    that the pipeline gives. A notebook shows the result as the report would.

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
    frame = frame.copy(deep=False)
    table = prepared(from_frame(frame, declared.for_reading()), declared, other)
    family = None
    if has_outcomes(analysis):
        family = Family(table, analysis, seed, name)
        results = family.classical()
        if analysis.sampled:
            fitted = family.members
            results |= family.posterior(fitted)
            family.members = fitted | {at: fitted[at] | own for at, own in family.members.items()}
    else:
        data = analysis_data(table, analysis)
        results = compute.classical(data, analysis, seed, name)
        if analysis.sampled:
            results |= compute.posterior(lambda: data, analysis, seed, name, results)
    datasets = {"table": declared, "joined": DatasetSettings(path="the joined table")}
    origin = {"name": name, "settings": analysis, "seed": seed, "datasets": datasets}
    return Analysis(**vars(results), origin=origin | {"table": table, "family": family}, held=frame)
