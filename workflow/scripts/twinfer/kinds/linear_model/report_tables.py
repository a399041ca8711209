"""A linear model's tables for readers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from twinfer import formatting as fmt
from twinfer.formula.terms import RESIDUALS
from twinfer.kinds.linear_model.original_unit import in_original_unit
from twinfer.kinds.linear_model.reading import Reading
from twinfer.present import posterior as bayes
from twinfer.present.section import Table
from twinfer.present.terms import coefficient_meanings, p_cell, step_of

_MOST_OPEN_ROWS = 25
_MOST_ROWS = 200
_NOT_ESTIMABLE = "A dash marks a value that these data cannot give; the checks say why."


def tables(model: Reading) -> Iterator[Table]:
    if model.formula.terms:
        yield _anova(model, model.anova_type)
    yield _coefficients(model)
    yield _meanings(model)
    yield from filter(None, [_means(model), _contrasts(model)])
    yield from _cells(model)
    yield from filter(None, [_contrasts_within(model), _slopes(model)])
    if len(model.formula.terms) > 1:
        others = [
            kind
            for kind in model.results["anova"]["type"].unique().tolist()
            if kind != model.anova_type
        ]
        yield from (_anova(model, kind) for kind in others)
    yield from filter(None, [_influence(model), _collinearity(model)])
    if model.settings.sampled:
        labels = {term: fmt.capital(label) for term, label in model.coefficients.items()}
        yield bayes.posterior_table(model.results, model.settings.confidence, labels)


def _table(
    title: str,
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    notes: Sequence[str],
    *,
    words: int = 1,
    folded: bool = False,
) -> Table:
    """Long tables fold away, and very long ones are cut."""
    if any(fmt.ABSENT in row for row in rows):
        notes = [*notes, _NOT_ESTIMABLE]
    if len(rows) > _MOST_ROWS:
        notes = [*notes, f"The first {_MOST_ROWS} of {len(rows):,} rows; the CSV file has all."]
    note, folded = " ".join(filter(None, notes)), folded or len(rows) > _MOST_OPEN_ROWS
    return Table(title, header, rows[:_MOST_ROWS], note, text_columns=words, folded=folded)


def _estimate(row: Any) -> str:
    return fmt.estimate(row["estimate"], row["lower"], row["upper"])


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.to_dict("records")


def _scale(model: Reading) -> str:
    return f"Values are in {model.unit}." if model.unit else f"Values are of {model.outcome}."


def _held(model: Reading) -> str:
    view = model.view
    values = [
        f"{view.label(name)} {fmt.with_unit(fmt.number(mean, digits=4), view.unit(name))}"
        for name, mean in model.facts["covariate_means"].items()
    ]
    return f"Covariates are at their means: {fmt.listing(values, most=6)}." if values else ""


def _add_posterior(
    model: Reading,
    table: pd.DataFrame,
    keys: pd.DataFrame,
    header: list[str],
    rows: list[list[str]],
) -> str:
    """Add a column under the first set of priors, and return its note."""
    prior = bayes.prior_names(model.results)[0]
    matched = keys.merge(table[table["prior"] == prior].drop_duplicates(list(keys)), how="left")
    header.append(f"Posterior mean ({model.level} CrI)")
    for row, posterior in zip(rows, _records(matched), strict=True):
        row.append(_estimate(posterior))
    return f"The posterior is {bayes.under(prior)}."


def _anova(model: Reading, kind: int) -> Table:
    labels = {term.name: fmt.capital(model.term_label(term)) for term in model.formula.terms}
    rows = []
    for row in _records(model.results.rows("anova", type=kind)):
        cells = [labels.get(row["term"], RESIDUALS), fmt.number(row["sum_sq"], digits=4)]
        limits = row["partial_eta_sq_lower"], row["partial_eta_sq_upper"]
        size = fmt.number(row["partial_eta_sq"], 0.01)
        if not np.isnan(limits[0]):
            size += f" ({fmt.number(limits[0], 0.01)} to {fmt.number(limits[1], 0.01)})"
        test = [fmt.number(row["statistic"]), p_cell(row), size]
        rows.append([*cells, fmt.count(row["df"]), *(test if row["term"] in labels else [""] * 3)])
    size = "Partial η²" if model.robust else f"Partial η² ({model.level} CI)"
    notes = [
        "Partial η² is the term's share of the variation that the other terms leave.",
        "F and p are HC3 Wald tests; η² has no interval, which would assume equal variances."
        if model.robust
        else "",
        "With no intercept, the first factor's test is of whether its coefficients are all zero."
        if bool(model.design.levels) and not model.formula.intercept
        else "",
    ]
    header = ["Term", "Sum of squares", "df", "F", "p", size]
    title = f"Analysis of variance, type {kind}"
    return _table(title, header, rows, notes, folded=kind != model.anova_type)


def _coefficients(model: Reading) -> Table:
    table = model.results["coefficients"]
    header = ["Term", f"Estimate ({model.level} CI)", "SE", "p"]
    rows = [
        [
            fmt.capital(model.coefficients[row["term"]]),
            _estimate(row),
            fmt.number(row["std_error"], digits=2),
            p_cell(row),
        ]
        for row in _records(table)
    ]
    notes = [
        "Slopes are per unit." if model.facts["steps"] else "",
        "Limits and p are not adjusted for multiple comparisons.",
    ]
    if model.settings.sampled:
        posterior = model.results["posterior"]
        notes.append(_add_posterior(model, posterior, table[["term"]], header, rows))
    return _table("Coefficients", header, rows, notes)


def _meanings(model: Reading) -> Table:
    meanings = coefficient_meanings(model.design, model.view, f"mean {model.outcome}")
    meanings |= dict.fromkeys(model.facts["aliased"], "Aliased: it cannot be estimated")
    meanings |= dict.fromkeys(
        model.facts["entangled"], "Includes part of an aliased term, so it cannot be read alone"
    )
    note = "Each difference or slope is with the other terms held fixed."
    notes, rows = [note] * (len(model.formula.predictors) > 1), list(meanings.items())
    return _table("What each coefficient compares", ["Term", "Meaning"], rows, notes, words=2)


def _table_of_means(
    model: Reading, title: str, header: list[str], keys: list[list[str]], table: pd.DataFrame
) -> Table:
    words, response = len(header), model.formula.response
    header = [*header, "n", f"Mean ({model.level} CI)"]
    rows = [
        [*key, fmt.count(row["n"]), _estimate(row)]
        for key, row in zip(keys, _records(table), strict=True)
    ]
    original = in_original_unit(response, table[["estimate", "lower", "upper"]].to_numpy(float))
    if original is not None:
        name = "Geometric mean" if model.log_base else "Back-transformed"
        unit = model.view.unit(response.columns[0])
        header.append(f"{name} ({unit})" if unit else name)
        for row, values in zip(rows, original, strict=True):
            row.append(fmt.estimate(*values))
    others = len(model.design.levels) > (1 if "level" in table else words)
    notes = [_scale(model), "Other factors' levels count equally." if others else "", _held(model)]
    return _table(title, header, rows, notes, words=words)


def _means(model: Reading) -> Table | None:
    table = model.results["means"]
    if table.empty:
        return None
    keys = [[fmt.capital(model.view.label(row["factor"])), row["level"]] for row in _records(table)]
    return _table_of_means(model, "Marginal means", ["Factor", "Level"], keys, table)


def _cells(model: Reading) -> Iterator[Table]:
    for cells, table in model.cell_sets():
        header = [fmt.capital(model.view.label(factor)) for factor in cells["factors"]]
        title = f"Fitted means by {model.labels(cells['factors'])}"
        yield _table_of_means(model, title, header, cells["levels"], table)


def _differences(
    model: Reading, table: pd.DataFrame, name: str
) -> tuple[list[str], list[list[str]]]:
    """The columns that every table of differences or slopes ends with."""
    header = [
        *[f"Ratio ({model.level} CI)"] * bool(model.log_base),
        f"{name} ({model.level} CI)",
        "p",
    ]
    rows = [
        ([fmt.estimate(*model.shown(row), ratio=True)] if model.log_base else [])
        + [_estimate(row), p_cell(row)]
        for row in _records(table)
    ]
    return header, rows


def _pair(model: Reading, row: dict[str, Any]) -> list[str]:
    return [fmt.capital(model.view.label(row["factor"])), f"{row['level']} − {row['reference']}"]


def _contrasts(model: Reading) -> Table | None:
    table = model.results["contrasts"]
    if table.empty:
        return None
    header, numbers = _differences(model, table, "Difference")
    rows = [_pair(model, row) + rest for row, rest in zip(_records(table), numbers, strict=True)]
    several = not table["factor"].is_unique
    notes = [
        _scale(model),
        "Confidence limits and p are Tukey-adjusted within each factor." if several else "",
    ]
    if model.settings.sampled:
        keys = table[["factor", "contrast"]]
        notes.append(
            "Credible limits likewise hold for all of a factor's contrasts at once."
            if several
            else ""
        )
        notes.append(_add_posterior(model, model.posterior_contrasts(), keys, header, rows))
    return _table("Pairwise contrasts", ["Factor", "Contrast", *header], rows, notes, words=2)


def _contrasts_within(model: Reading) -> Table | None:
    table = model.results["contrasts_within"]
    if table.empty:
        return None
    header, numbers = _differences(model, table, "Difference")
    rows = [
        [fmt.capital(model.within(row)), *_pair(model, row), *rest]
        for row, rest in zip(_records(table), numbers, strict=True)
    ]
    notes = [_scale(model), "Limits and p are Tukey-adjusted within each level, not across levels."]
    title = "Contrasts within each level of an interacting factor"
    return _table(title, ["Within", "Factor", "Contrast", *header], rows, notes, words=3)


def _slopes(model: Reading) -> Table | None:
    table = model.results["slopes"]
    if table.empty:
        return None
    steps = {v.name: step_of(v, model.view) for v in model.formula.variables}
    header, numbers = _differences(model, table, "Slope")
    rows = [
        [fmt.capital(model.within(row)), steps[row["covariate"]], *rest]
        for row, rest in zip(_records(table), numbers, strict=True)
    ]
    notes = [_scale(model), "Limits and p are not adjusted for multiple comparisons."]
    return _table("Slopes within each level", ["Within", "Change", *header], rows, notes, words=2)


def _influence(model: Reading) -> Table | None:
    table = model.results["influence"]
    if table.empty:
        return None
    sigma = model.fit["sigma"]
    rows = [
        [
            str(row["line"]),
            *(fmt.number(row[column], sigma) for column in ("observed", "fitted")),
            fmt.number(row["studentized"], 0.1),
            *(fmt.number(row[column], digits=2) for column in ("leverage", "cooks_distance")),
        ]
        for row in _records(table)
    ]
    header = ["Line", "Observed", "Fitted", "Studentized residual", "Leverage", "Cook's distance"]
    notes = ["Lines are those of the data file.", _scale(model)]
    return _table("The most influential rows", header, rows, notes, folded=True)


def _collinearity(model: Reading) -> Table | None:
    rows = [
        [
            fmt.capital(model.view.label(row["predictor"])),
            fmt.count(row["df"]),
            fmt.number(row["gvif"]),
            fmt.number(row["se_inflation"]),
        ]
        for row in _records(model.results["collinearity"])
    ]
    header = ["Predictor", "df", "Variance inflation (GVIF)", "Standard error inflation"]
    notes = ["Among the main effects. 1 means that a predictor is unrelated to the others."]
    return _table("Collinearity", header, rows, notes, folded=True) if rows else None
