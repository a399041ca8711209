"""Marginal means, cell means and slopes, and Tukey's contrasts between means."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import prod

import numpy as np
import pandas as pd

from twinfer.formula.terms import Variable
from twinfer.regression.facts import CellSet
from twinfer.regression.fitted import Fitted
from twinfer.regression.grid import Grid
from twinfer.stats import studentized_range

MAX_CONTRASTS = 5000
_MAX_ADDITIVE_CELLS = 60
_NORMAL_DF = 1e8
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

    parts: dict[str, list[pd.DataFrame]] = field(default_factory=lambda: {t: [] for t in COLUMNS})
    differences: list[np.ndarray] = field(default_factory=list)
    """The rows of the design for the table `contrasts`."""
    cell_sets: list[CellSet] = field(default_factory=list)
    too_many: list[str] = field(default_factory=list)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            name: pd.concat(parts, ignore_index=True)[COLUMNS[name]]
            if parts
            else pd.DataFrame(columns=COLUMNS[name])
            for name, parts in self.parts.items()
        }


def compare(grid: Grid, fit: Fitted) -> Comparisons:
    found, design = Comparisons(), grid.design
    for factor in design.levels:
        cells = grid.cells([factor]).sort_values(factor)
        # Level 1 of a nested factor is not the same thing under each parent.
        if cells[factor].is_unique:
            rows = grid.rows(cells)
            keys = {"factor": factor, "level": _names(cells[[factor]]), "n": grid.observed(cells)}
            found.parts["means"].append(fit.estimates(rows).assign(**keys))
            _add_contrasts(found, factor, cells[[factor]], rows, fit)
    for factors, interact in _cell_sets(grid):
        cells = grid.cells(factors)
        rows, counts = grid.rows(cells), grid.observed(cells)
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
            found.parts["slopes"].append(_slopes(variable, grid.cells(factors), grid, fit))
    return found


def _names(cells: pd.DataFrame) -> list[str]:
    return [":".join(levels) for levels in cells.astype(str).to_numpy()]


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


def _slopes(variable: Variable, cells: pd.DataFrame, grid: Grid, fit: Fitted) -> pd.DataFrame:
    table = fit.estimates(grid.rows(cells, slope=variable))
    return table.assign(covariate=variable.name, within=":".join(cells), cell=_names(cells))


def _add_contrasts(
    found: Comparisons, factor: str, cells: pd.DataFrame, means: np.ndarray, fit: Fitted
) -> None:
    """Every pair of the factor's levels, within each combination of the cells' other factors."""
    others = cells.drop(columns=factor)
    group = np.zeros(len(cells), dtype=int)
    if not others.empty:
        group = others.groupby(list(others)).ngroup().to_numpy()
    later, earlier = np.nonzero(np.tril(group[:, None] == group, -1))
    if len(later) > MAX_CONTRASTS:
        found.too_many += [factor] * (factor not in found.too_many)
    if not 0 < len(later) <= MAX_CONTRASTS:
        return
    order = np.argsort(group[later], kind="stable")
    later, earlier = later[order], earlier[order]
    differences = means[later] - means[earlier]
    table = fit.estimates(differences)
    exist = table["estimate"].notna().to_numpy()
    compared = np.bincount(group[np.union1d(later[exist], earlier[exist])], minlength=len(cells))
    levels = cells[factor].astype(str).to_numpy()
    table = tukey(table, compared[group[later]], fit).assign(
        factor=factor,
        contrast=levels[later] + " - " + levels[earlier],
        level=levels[later],
        reference=levels[earlier],
        standardised=table["estimate"] / (fit.sigma or np.nan),
        within=":".join(others),
        cell=np.array(_names(others))[later],
    )
    found.parts["contrasts" if others.empty else "contrasts_within"].append(table)
    found.differences += [differences] * others.empty


def tukey(table: pd.DataFrame, sizes: np.ndarray, fit: Fitted) -> pd.DataFrame:
    """Adjust each row's limits and p for the number of means in its family."""
    df = min(fit.df, _NORMAL_DF)
    lower, upper, p_value = table[["lower", "upper", "p_value"]].to_numpy(copy=True).T
    estimate, error, statistic = table[["estimate", "std_error", "statistic"]].to_numpy().T
    for size in np.unique(sizes[sizes > 2]).tolist():
        at = (sizes == size) & ~np.isnan(statistic)
        reach = error[at] * studentized_range.quantile(fit.confidence, size, df) / np.sqrt(2)
        lower[at], upper[at] = estimate[at] - reach, estimate[at] + reach
        p_value[at] = studentized_range.upper_tail(np.sqrt(2) * np.abs(statistic[at]), size, df)
    # Where p leaves the range of a float, Tukey's is Bonferroni's.
    far = table["log10_p_value"] + np.log10((sizes * (sizes - 1) / 2).clip(1))
    log10 = np.where(p_value < 1e-290, far, np.log10(p_value.clip(1e-290)))
    return table.assign(lower=lower, upper=upper, p_value=p_value, log10_p_value=log10)
