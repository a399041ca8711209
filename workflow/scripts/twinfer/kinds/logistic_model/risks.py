"""Risks standardised over the rows analysed, with their differences and ratios.

statsmodels' marginal effects have no ratio, and change a factor's columns without its interactions.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np
import pandas as pd
from scipy.special import expit, logit, roots_hermitenorm

from twinfer.kinds.logistic_model.settings import Settings
from twinfer.regression.facts import Effect
from twinfer.regression.fitted import Fitted
from twinfer.regression.margins import margin_table
from twinfer.regression.means import largest_of, with_simultaneous
from twinfer.results import Results

_MOST_LEVELS = 12
_SAMPLED_ROWS = 200
_ENDS = ["level", "reference"]


class Risks:
    """Each row, or each `within` a subgroup, is given each level of the focus in turn.

    Firth's penalty draws every risk toward one half, so it is used only where the focus needs it.
    """

    def __init__(self, fit: Fitted, focus: str, within: dict) -> None:
        frame, counts = fit.population
        for by, level in within.items():
            frame, counts = frame[own := (frame[by] == level).to_numpy()], counts[own]
        self.fit, self.focus, self.frame, self.weights = fit, focus, frame, counts / counts.sum()
        self.levels = pd.Index(fit.basis.design.levels[focus])
        if fit.penalised:
            means = [self.weights @ matrix for matrix in self.matrices(self.frame)]
            if fit.finite(fit.directions(np.diff(means, axis=0))).all():
                self.fit = fit.unpenalised
        self.coefficients = np.zeros(fit.basis.design.width)
        self.coefficients[fit.basis.kept] = fit.basis.functionals @ self.fit.point[: fit.basis.rank]
        self.values, self.slopes = self.average(self.matrices(self.frame), self.weights)

    def matrices(self, frame: pd.DataFrame) -> Iterator[np.ndarray]:
        """The design under each level. One matrix is reused."""
        design = self.fit.basis.design
        matrix, levels = design.matrix(frame), frame[self.focus].dtype
        for code in range(len(self.levels)):
            given = {self.focus: pd.Categorical.from_codes(np.full(len(frame), code), dtype=levels)}
            for term in design.formula.reading(self.focus):
                matrix[:, design.columns[term]] = design.block(term, frame.assign(**given))
            yield matrix

    def average(self, matrices: Iterable[np.ndarray], weights: np.ndarray) -> list[np.ndarray]:
        """The mean risk under each matrix, and its gradient in the coefficients."""
        found = []
        for matrix in matrices:
            predictor, mean, variance = matrix @ self.coefficients, 0.0, 0.0
            for shift, share in latent(self.fit.latent_sd):
                each = expit(predictor + shift)
                mean += share * (weights @ each)
                variance += share * each * (1 - each)
            found.append((mean, (weights * variance) @ matrix))
        return [np.array(part) for part in zip(*found, strict=True)]

    def delta(self, values: np.ndarray, gradients: np.ndarray) -> pd.DataFrame:
        """With the fit's own errors and degrees of freedom, whatever it allows for."""
        values = np.where(self.fit.basis.estimable(gradients), values, np.nan)
        return self.fit.along(self.fit.directions(gradients), values)

    def contrasts(self, measure: str, pairs: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
        """Of each level with its reference, a ratio as a logarithm; and the gradients."""
        later, earlier = map(self.levels.get_indexer, pairs.T)
        values, slopes = self.values, self.slopes
        if measure == "risk_ratio":
            values, slopes = np.log(values), slopes / values[:, None]
        gradients = slopes[later] - slopes[earlier]
        return self.delta(values[later] - values[earlier], gradients), gradients

    def unsound(self, pairs: np.ndarray) -> np.ndarray:
        """The delta method fails at a level where all had the same outcome."""
        if not self.fit.penalised:
            return np.zeros(len(pairs), bool)
        basis = self.fit.basis
        seen = basis.frame.groupby(self.focus)[basis.design.formula.response.column].nunique()
        return np.isin(pairs, seen.index[seen < 2]).sum(axis=1) > 0

    def for_posterior(self) -> dict[str, np.ndarray]:
        """Some rows, and what they miss of all the rows' log odds, and of its gradient."""
        chosen, weights = np.arange(len(self.weights)), self.weights
        if len(weights) > (most := _SAMPLED_ROWS // (4 if self.fit.latent_sd else 1)):
            weights = np.full(most, 1 / most)
            chosen = np.cumsum(self.weights).searchsorted((np.arange(most) + 0.5) / most)
        rows = np.array([own.copy() for own in self.matrices(self.frame.iloc[chosen])])
        odds, slopes = _log_odds(self.values, self.slopes)
        near, near_slopes = _log_odds(*self.average(rows, weights))
        gaps = np.c_[odds - near - (slopes - near_slopes) @ self.coefficients, slopes - near_slopes]
        return {"risk_rows": rows, "risk_weights": weights, "risk_gaps": gaps}


def _log_odds(risks: np.ndarray, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return logit(risks), slopes / (risks * (1 - risks))[:, None]


def latent(sd: float | np.ndarray, nodes: int = 25) -> Iterable[tuple[float | np.ndarray, float]]:
    """Values of a random intercept, and their weights."""
    scores, weights = roots_hermitenorm(nodes if np.any(sd) else 1)
    return zip(np.multiply.outer(scores, sd), weights / weights.sum(), strict=True)


def standardise(fit: Fitted, contrasts: pd.DataFrame, focus: str, settings: Settings) -> Results:
    """An unsound contrast has no limits, and the p of the odds ratio, which tests the same."""
    contrasts = contrasts[contrasts["factor"] == focus].reset_index(drop=True)
    size, pairs = len(fit.basis.design.levels.get(focus, ())), contrasts[_ENDS].to_numpy()
    if contrasts.empty or (size > _MOST_LEVELS and settings.measure == "odds_ratio"):
        return Results()
    risks, parts = Risks(fit, focus, {}), []
    odds = risks.delta(*_log_odds(risks.values, risks.slopes))[["estimate", "lower", "upper"]]
    tables = {"risks": pd.DataFrame({"group": risks.levels, **expit(odds)})}
    for measure in ("risk_difference", "risk_ratio"):
        table, gradients = risks.contrasts(measure, pairs)
        table.loc[unsound := risks.unsound(pairs), "std_error":] = np.nan
        table = contrasts[["contrast", *_ENDS]].assign(measure=measure, **table)
        largest = largest_of(risks.fit, gradients, size, control=settings.contrasts == "control")
        if settings.claims and measure == settings.measure:
            tables["margins"] = margin_table(table, largest, settings.claims, fit)
        parts.append(with_simultaneous(table, largest, fit.confidence))
        parts[-1].loc[unsound, "p_adjusted"] = contrasts["p_value"]
    tables["effects"] = as_reported(pd.concat(parts, ignore_index=True))
    return Results(tables, arrays=risks.for_posterior())


@np.errstate(divide="ignore", invalid="ignore")
def risk_effects(
    measure: str, fit: Fitted, effects: list[Effect]
) -> tuple[pd.DataFrame, np.ndarray]:
    """Each standardised over all the rows, or over its own subgroup's; and the gradients."""
    parts = []
    for within, own in groupby(effects, lambda effect: effect.within):
        risks, pairs = Risks(fit, effects[0].column, within), np.array([e.levels for e in own])
        parts.append(risks.contrasts(measure, pairs))
        # In a subgroup, Firth's estimate stands in, as the usual half an event would.
        parts[-1][0][risks.unsound(pairs) & (not within)] = np.nan
    tables, gradients = zip(*parts, strict=True)
    return pd.concat(tables, ignore_index=True), np.vstack(gradients)


def as_reported(table: pd.DataFrame) -> pd.DataFrame:
    """Ratios from their logarithms, and differences within what is possible."""
    ratios, found = (table["measure"] == "risk_ratio").to_numpy(), {}
    for name in (name for name in table if name.endswith(("estimate", "lower", "upper"))):
        values = table[name].to_numpy()
        found[name] = np.where(ratios, np.exp(values.clip(max=700)), values.clip(-1, 1))
    return table.assign(**found)
