"""The numbers that answer a model's question: for each predictor, crude and adjusted."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from twinfer.config.comparisons import ComparisonSettings
from twinfer.formula.design import Design
from twinfer.regression.basis import Basis
from twinfer.regression.facts import Effect
from twinfer.regression.fitted import Family, Fitted
from twinfer.regression.grid import Grid
from twinfer.regression.likelihood.fit import firth_of
from twinfer.regression.means import adjusted, largest_of

_MOST_CONDITIONS = 12
# With more levels, the factor in focus is compared with its reference alone.
_MOST_PAIRED_LEVELS = 4

_Row = tuple[Effect, np.ndarray]


def find_effects(
    grid: Grid,
    fit: Fitted,
    family: Family,
    steps: dict[str, float],
    predictors: list[str],
    focus: str,
    settings: ComparisonSettings,
) -> tuple[list[Effect], np.ndarray, pd.DataFrame]:
    """Those that can be estimated, their rows of the design, and the table `estimates`.

    The limits of a factor in `focus` allow for all its contrasts, which the answer is about.
    """
    pairs = settings.contrasts == "pairwise"
    found = [] if predictors else [(Effect("mean"), grid.rows(grid.cells([]))[0])]
    firsts = {grid.design.variable(column): column for column in reversed(predictors)}
    for column in predictors:
        # A slope that reads several columns is given once.
        variable = grid.design.variable(column)
        if firsts[variable] == column or not grid.design.has_slope(variable):
            found += _rows(grid, column, steps, column == focus, pairs)
    found = [(e, row) for e, row in found if row.any() and fit.basis.estimable(row[None])[0]]
    effects = [effect for effect, _ in found]
    rows = np.reshape([row for _, row in found], (-1, grid.design.width))
    tables = [effect_table(fit, effects, rows, "adjusted", focus, settings)]
    for columns, same in _crude_models(grid.design, effects).items():
        design = _restricted(grid.design, columns)
        crude = family.fit(Basis(design, grid.frame), fit.confidence, brief=True)
        own = Grid(design, grid.frame, aliased=not crude.basis.kept.all())
        alone = [row for c in same for row in _rows(own, c, steps, c == focus, pairs)]
        if alone := [(effect, row) for effect, row in alone if effect in effects]:
            shared, matrix = [e for e, _ in alone], np.array([row for _, row in alone])
            tables.append(effect_table(crude, shared, matrix, "crude", focus, settings))
    return effects, rows, pd.concat(tables, ignore_index=True)


def effect_table(
    fit: Fitted,
    effects: list[Effect],
    rows: np.ndarray,
    model: str,
    focus: str,
    settings: ComparisonSettings,
    given: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Contrasts that are judged together, or against a margin, are Wald's unless Firth's.

    `given` has them on another scale than the model's, and `rows` then has their gradients.
    """
    table, sets = fit.leading(rows) if given is None else given, dict[tuple, list[int]]()
    firth = firth_of(fit) if given is None else None
    for at, effect in enumerate(effects):
        if effect.simultaneous or (settings.model_claims and effect.column == focus):
            sets.setdefault(tuple(effect.within.items()), []).append(at)
    for own in sets.values():
        size = len(fit.basis.design.levels[focus])
        largest = largest_of(fit, rows[own], size, control=settings.contrasts == "control")
        alone = fit.estimates(rows[own]) if given is None and not firth else table.loc[own]
        joint = adjusted(alone, largest, fit.confidence)
        if firth and largest:
            firth.profile_limits(rows[own], joint)
        table.loc[own] = joint.to_numpy()
    return pd.DataFrame({"effect": [effect.name for effect in effects], "model": model, **table})


def _crude_models(design: Design, effects: list[Effect]) -> dict[frozenset[str], list[str]]:
    """For each predictor, the columns of its own terms, unless those are all that there are."""
    models: dict[frozenset[str], list[str]] = {}
    for column in dict.fromkeys(effect.column for effect in effects if effect.column):
        columns = frozenset(c for term in design.formula.reading(column) for c in term.columns)
        if design.formula.intercept and len(columns) < len(design.formula.predictors):
            models.setdefault(columns, []).append(column)
    return models


def _restricted(design: Design, columns: frozenset[str]) -> Design:
    terms = tuple(term for term in design.formula.terms if columns.issuperset(term.columns))
    levels = {name: found for name, found in design.levels.items() if name in columns}
    return replace(design, formula=replace(design.formula, terms=terms), levels=levels)


def _rows(
    grid: Grid, column: str, steps: dict[str, float], in_focus: bool, pairs: bool
) -> Iterator[_Row]:
    """Averaged over whatever the predictor interacts with, and then at each level of that."""
    design, partners = grid.design, grid.design.partners(column)
    factors = [f for f in partners if f in design.levels and column not in grid.parents[f]]
    covariate = next((name for name in partners if name not in design.levels), None)
    values = [{covariate: end} for end in _ends(grid, covariate)] if covariate else [{}]
    conditions: list[tuple[list[str], dict[str, float]]] = [([], {})]
    if (factors or covariate) and len(grid.cells(factors)) * len(values) <= _MOST_CONDITIONS:
        conditions += [(factors, at) for at in values]
    several = in_focus and len(design.levels.get(column, ())) > 2
    for by, at in conditions:
        for effect, row in effects_of(grid, column, by, at, steps, pairs=pairs and in_focus):
            yield replace(effect, simultaneous=several), row


def effects_of(
    grid: Grid,
    column: str,
    by: list[str],
    at: dict[str, float],
    steps: dict[str, float],
    *,
    pairs: bool,
) -> Iterator[_Row]:
    """At each level of the factors `by`. Without `pairs`, levels meet only their reference."""
    if column in grid.design.levels:
        return _contrasts(grid, column, by, at, pairs)
    return _changes(grid, column, by, at, steps)


def _contrasts(
    grid: Grid, factor: str, by: list[str], at: dict[str, float], all_pairs: bool
) -> Iterator[_Row]:
    cells = grid.cells([*by, factor])
    rows = grid.rows(cells, {name: np.array([value]) for name, value in at.items()})
    groups: dict[tuple[str, ...], list[int]] = {}
    for position, key in enumerate(cells[by].to_numpy().tolist()):
        groups.setdefault(tuple(key), []).append(position)
    levels, codes = cells[factor].tolist(), cells[factor].array.codes
    for key, positions in groups.items():
        # Level 1 of a nested factor is not the same thing under each parent.
        if len(set(codes[positions])) < len(positions):
            continue
        positions.sort(key=codes.__getitem__)
        pairs = [(positions[0], later) for later in positions[1:]]
        if all_pairs and len(grid.design.levels[factor]) <= _MOST_PAIRED_LEVELS:
            pairs = list(combinations(positions, 2))
        within = dict(zip(by, key, strict=True)) | at
        for first, later in pairs:
            name = _name(f"{factor}: {levels[later]} - {levels[first]}", within)
            effect = Effect(name, factor, (levels[later], levels[first]), within=within)
            yield effect, rows[later] - rows[first]


def _changes(
    grid: Grid, column: str, by: list[str], at: dict[str, float], steps: dict[str, float]
) -> Iterator[_Row]:
    cells, variable = grid.cells(by), grid.design.variable(column)
    along = {name: np.array([value]) for name, value in at.items()}
    if grid.design.has_slope(variable):
        step = steps[variable.name]
        effect = Effect(f"{variable.name}: per {step:g}", column, step=step)
        if variable.column and step == 1:
            values = grid.frame[column].to_numpy()
            effect = replace(effect, indicator=bool(((values == 0) | (values == 1)).all()))
        changes = [(effect, step * grid.rows(cells, along, slope=variable))]
    else:
        changes = []
        for ends in _from_median(grid, column) if variable.spline else [_ends(grid, column)]:
            effect = Effect(f"{column}: {ends[1]:.12g} - {ends[0]:.12g}", column, ends=ends)
            first, later = (grid.rows(cells, along | {column: np.array([end])}) for end in ends)
            changes.append((effect, later - first))
    for position, key in enumerate(cells.to_numpy().tolist()):
        within = dict(zip(cells, key, strict=True)) | at
        for effect, rows in changes:
            yield replace(effect, name=_name(effect.name, within), within=within), rows[position]


def _name(name: str, within: dict[str, str | float]) -> str:
    cell = ":".join(v if isinstance(v, str) else f"{v:.12g}" for v in within.values())
    return f"{name} within {':'.join(within)} {cell}" if within else name


def _from_median(grid: Grid, column: str) -> list[tuple[float, float]]:
    """To the 10th and the 90th percentile, since a curve may fall and rise again."""
    median, *ends = np.quantile(grid.frame[column], [0.5, 0.1, 0.9], method="nearest").tolist()
    return [(median, end) for end in ends if end != median] or [_ends(grid, column)]


def _ends(grid: Grid, column: str) -> tuple[float, float]:
    """A covariate's quartiles, or if those are equal its extremes."""
    values = grid.frame[column].to_numpy()
    low, high = np.quantile(values, [0.25, 0.75], method="nearest").tolist()
    return (low, high) if low < high else (float(values.min()), float(values.max()))
