"""The data of a logistic model, as counted rows on an orthonormal basis."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formula.basis import Centred
from twinfer.formula.binary_outcome import evident_event, named_event, outcome_column
from twinfer.formula.design import Design, build_design
from twinfer.formula.terms import parse_formula
from twinfer.kinds.logistic_model.settings import Settings
from twinfer.stats.logistic import Likelihood
from twinfer.stats.patterns import row_patterns

_SAMPLED_ROWS = 20_000


@dataclass(frozen=True)
class Model:
    design: Design
    event: str
    patterns: pd.DataFrame
    """The data's rows, each once if many repeat. The likelihood's are in the same order."""
    signs: np.ndarray
    """1 where the event occurred, and −1 elsewhere."""
    likelihood: Likelihood
    kept: np.ndarray
    """The positions of the coefficients that are not aliased."""
    functionals: np.ndarray
    """From a point of the likelihood to those coefficients."""
    coordinates: np.ndarray
    """Every column of the design on the basis, centred if there is an intercept."""
    sizes: np.ndarray
    """The columns' lengths before centring, which set their rounding error."""

    @property
    def names(self) -> list[str]:
        names = self.design.names
        return [names[column] for column in self.kept]


def find_event(data: Data, settings: Settings) -> str:
    outcome = data.frame[outcome_column(parse_formula(settings.formula))]
    if settings.event is not None:
        return named_event(outcome, settings.event)
    if (event := evident_event(outcome)) is None:
        first, second = outcome.cat.categories
        raise UserError(
            f'"{outcome.name}" has the values "{first}" and "{second}", and the config does not '
            f"say whose odds to model. Add `event: {first}` or `event: {second}`.",
            "event",
        )
    return event


def build_model(data: Data, settings: Settings) -> Model:
    design = build_design(settings.formula, data.frame, data.source)
    formula, outcome = design.formula, outcome_column(design.formula)
    event = find_event(data, settings)
    used = data.frame[list(dict.fromkeys([*formula.predictors, outcome]))]
    patterns, counts = _distinct_rows(used) if _may_repeat(used) else (used, np.ones(len(used)))
    signs = np.where(patterns[outcome] == event, 1.0, -1.0)
    centred = Centred.of(design.matrix(patterns), intercept=formula.intercept)
    basis = centred.basis(np.arange(design.width))
    if not len(basis.kept):
        raise UserError("Every term is zero in every row. Add an intercept or a term.", "formula")
    # Held column by column, so that a narrow model's loops run along the rows.
    rows = (basis.weights.T @ centred.matrix.T).T
    rows *= signs[:, None]
    return Model(
        design,
        event,
        patterns,
        signs,
        Likelihood(rows, counts),
        basis.kept,
        centred.uncentred(basis.weights)[basis.kept],
        basis.coordinates.T @ centred.factor,
        centred.sizes,
    )


def _may_repeat(frame: pd.DataFrame) -> bool:
    """False if a sample of many rows shows too few repeats to repay the search for them all."""
    if len(frame) < 5 * _SAMPLED_ROWS:
        return True
    sample = frame.iloc[np.random.default_rng(0).choice(len(frame), _SAMPLED_ROWS, replace=False)]
    repeats = _SAMPLED_ROWS - len(_distinct_rows(sample)[1])
    # A pair of equal rows is seen only if both are drawn.
    return repeats * (len(frame) / _SAMPLED_ROWS) ** 2 > len(frame) / 10


def _distinct_rows(frame: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """In order of first appearance, with how often each occurs."""
    pattern, first = row_patterns(frame)
    return frame.iloc[first], np.bincount(pattern).astype(float)
