"""Marginal means, cell means and slopes, and Tukey's or Dunnett's contrasts between means."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import prod

import numpy as np
import pandas as pd

from twinfer.regression.facts import SIMULTANEOUS, CellSet
from twinfer.regression.fitted import Fitted
from twinfer.regression.grid import Grid
from twinfer.stats.largest_t import LargestT, dunnett, tukey

MAX_CONTRASTS = 5000
_MAX_ADDITIVE_CELLS = 60
_INTERVAL = ["estimate", "std_error", "lower", "upper"]
_TEST = [*_INTERVAL, "statistic", "df", "p_value", "log10_p_value"]
_PAIR = ["level", "reference", *_TEST, "standardised"]
COLUMNS = {
    "means": ["factor", "level", "n", *_INTERVAL, "df"],
    "contrasts": ["factor", "contrast", *_PAIR],
    "cells": ["factors", "cell", "n", *_INTERVAL, "df"],
    "contrasts_within": ["factor", "within", "cell", "contrast", *_PAIR],
    "slopes": ["covariate", "within", "cell", *_TEST],
}


@dataclass
class Comparisons:
    """Everything that the model says about its factors."""

    control: bool
    """Whether levels are compared with their reference alone."""
    parts: dict[str, list[pd.DataFrame]] = field(default_factory=lambda: {t: [] for t in COLUMNS})
    differences: list[np.ndarray] = field(default_factory=list)
    """The rows of the design for the table `contrasts`."""
    cell_sets: list[CellSet] = field(default_factory=list)
    too_many: list[str] = field(default_factory=list)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            name: pd.concat(self.parts[name] or [pd.DataFrame(columns=own)], ignore_index=True)[own]
            for name, own in COLUMNS.items()
        }


def compare(grid: Grid, fit: Fitted, *, control: bool) -> Comparisons:
    found, design = Comparisons(control), grid.design
    for factor in design.levels:
        cells = grid.cells([factor]).sort_values(factor)
        # Level 1 of a nested factor is not the same thing under each parent.
        if cells[factor].is_unique:
            rows, counts = grid.rows(cells), grid.sizes(cells, fit.observed)
            keys = {"factor": factor, "level": _names(cells[[factor]]), "n": counts}
            found.parts["means"].append(fit.estimates(rows).assign(**keys))
            _add_contrasts(found, factor, cells[[factor]], rows, fit)
    for factors, interact in _cell_sets(grid):
        cells = grid.cells(factors)
        rows, counts = grid.rows(cells), grid.sizes(cells, fit.observed)
        keys = {"factors": ":".join(cells), "cell": _names(cells), "n": counts}
        found.parts["cells"].append(fit.estimates(rows).assign(**keys))
        levels = cells.astype(str).to_numpy().tolist()
        found.cell_sets.append(CellSet(list(cells), levels, interact))
        for factor in factors if interact else ():
            if not any(factor in grid.parents[other] for other in cells):
                _add_contrasts(found, factor, cells, rows, fit)
    for variable in filter(design.has_slope, design.formula.variables):
        terms = (term for term in design.formula.terms if variable in term.members)
        for factors in _largest(design.factors(term) for term in terms):
            cells = grid.cells(factors)
            keys = {"covariate": variable.name, "within": ":".join(cells), "cell": _names(cells)}
            table = fit.estimates(grid.rows(cells, slope=variable))
            found.parts["slopes"].append(table.assign(**keys))
    return found


def _names(cells: pd.DataFrame) -> list[str]:
    return [":".join(levels) for levels in cells.to_numpy(object)]


def _largest(sets: Iterable[Sequence[str]]) -> list[Sequence[str]]:
    distinct = {frozenset(factors): factors for factors in sets if factors}
    return [found for key, found in distinct.items() if not any(key < other for other in distinct)]


def _cell_sets(grid: Grid) -> list[tuple[Sequence[str], bool]]:
    """The highest interactions of factors; failing that, all the factors of a small design."""
    design = grid.design
    sets = _largest(grid.with_parents(design.factors(term)) for term in design.formula.terms)
    if interacting := [(factors, True) for factors in sets if len(factors) > 1]:
        return interacting
    small = prod(map(len, design.levels.values())) <= _MAX_ADDITIVE_CELLS
    return [(list(design.levels), False)] if small and len(design.levels) > 1 else []


def _add_contrasts(
    found: Comparisons, factor: str, cells: pd.DataFrame, means: np.ndarray, fit: Fitted
) -> None:
    """Pairs of the factor's levels, within each combination of the cells' other factors."""
    others = cells.drop(columns=factor)
    group = np.zeros(len(cells), dtype=int)
    if not others.empty:
        group = others.groupby(list(others)).ngroup().to_numpy()
    paired = np.tril(group[:, None] == group, -1)
    if found.control:
        paired &= ~paired.any(axis=1)
    later, earlier = np.nonzero(paired)
    if len(later) > MAX_CONTRASTS:
        found.too_many += [factor] * (factor not in found.too_many)
    if not 0 < len(later) <= MAX_CONTRASTS:
        return
    order = np.argsort(group[later], kind="stable")
    later, earlier = later[order], earlier[order]
    differences = means[later] - means[earlier]
    table = fit.estimates(differences)
    numbers = table.to_numpy(copy=True)
    for own in np.flatnonzero(np.bincount(group[later]) > 1):
        at = (group[later] == own) & table["estimate"].notna().to_numpy()
        size = len(np.union1d(later[at], earlier[at]))
        largest = largest_of(fit, differences[at], size, control=found.control)
        numbers[at] = adjusted(table[at], largest, fit.confidence).to_numpy()
    levels = cells[factor].astype(str).to_numpy()
    keys = {"factor": factor, "within": ":".join(others), "cell": np.array(_names(others))[later]}
    keys |= {"level": levels[later], "reference": levels[earlier]}
    keys["contrast"] = levels[later] + " - " + levels[earlier]
    standardised = {"standardised": numbers[:, 0] / (fit.sigma or np.nan)}
    table = pd.DataFrame(keys | dict(zip(table, numbers.T, strict=True)) | standardised)
    found.parts["contrasts" if others.empty else "contrasts_within"].append(table)
    found.differences += [differences] * others.empty


def largest_of(fit: Fitted, rows: np.ndarray, means: int, *, control: bool) -> LargestT | None:
    """What allows for all these contrasts among so many means. One alone needs nothing."""
    if not control:
        return tukey(means) if means > 2 else None
    rows = rows[fit.estimates(rows)["statistic"].notna()]
    return dunnett(fit.correlation(rows)) if len(rows) > 1 else None


def adjusted(table: pd.DataFrame, largest: LargestT | None, confidence: float) -> pd.DataFrame:
    """With limits and p that hold for all the rows at once. Each keeps its own `df`."""
    if largest is None:
        return table
    estimate, error, lower, upper, statistic, p_value = (
        table[name].to_numpy(float, copy=True) for name in (*_INTERVAL, "statistic", "p_value")
    )
    freedom = np.nan_to_num(table["df"].to_numpy(float), nan=np.inf)
    for df in np.unique(freedom[~np.isnan(statistic)]).tolist():
        at = (freedom == df) & ~np.isnan(statistic)
        reach = error[at] * largest.quantile(confidence, df)
        lower[at], upper[at] = estimate[at] - reach, estimate[at] + reach
        p_value[at] = largest.tail(np.abs(statistic[at]), df)
    # Where p leaves the range of a float, it is Bonferroni's.
    far = table.get("log10_p_value", np.nan) + np.log10(largest.count)
    log10 = np.where(p_value < 1e-290, far, np.log10(p_value.clip(1e-290)))
    return table.assign(lower=lower, upper=upper, p_value=p_value, log10_p_value=log10)


def with_simultaneous(
    table: pd.DataFrame, largest: LargestT | None, confidence: float
) -> pd.DataFrame:
    """The same beside each row's own limits and p."""
    joint = adjusted(table, largest, confidence)
    return table.assign(**{name: joint[own] for own, name in SIMULTANEOUS.items()})
