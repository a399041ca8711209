"""A model's tables for readers."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from twinfer import formatting as fmt
from twinfer.estimates import Estimate, Measure
from twinfer.present.model.answer import pooled_over
from twinfer.present.model.view import ModelView
from twinfer.present.section import Table
from twinfer.present.tables import column, p_cell, side_by_side, table
from twinfer.present.terms import coefficient_meanings, step_of
from twinfer.regression.facts import Effect

TEST_TYPES = {
    1: "after those before it",
    2: "after all others except its own interactions",
    3: "after all others, under sum-to-zero coding",
}
_UNADJUSTED = "Limits and p are not adjusted for multiple comparisons."


def _dashes(estimates: Iterable[Estimate]) -> str:
    missing = any(math.isnan(found.estimate) for found in estimates)
    return "A dash marks a value that these data cannot give; the checks say why." * missing


def estimates(model: ModelView) -> Iterator[Table]:
    """The manuscript's table, and apart from it whatever the focus is only adjusted for."""
    if not (focus := model.focus) or not (own := model.shown(focus)):
        yield _estimates(model, "estimates", model.effects)
        return
    yield _estimates(model, "estimates", own)
    if others := [effect for effect in model.effects if effect.column != focus]:
        yield _estimates(model, "covariates", others)


def _estimates(model: ModelView, name: str, effects: list[Effect]) -> Table:
    """Crude beside adjusted, beside the posterior."""
    columns_of = list(dict.fromkeys(effect.column for effect in effects if effect.column))
    found = [each for effect in effects for each in model.estimates(effect)]
    crude = [replace(each, p_value=math.nan) for each in found if each.method == "Crude"]
    columns = side_by_side(
        [*(each for each in found if each.method != "Crude"), *crude], "Comparison"
    )
    # The crude column comes first, and the rows keep the order of the adjusted one.
    order = sorted(columns, key=lambda name: (name != "Comparison", not name.startswith("Crude")))
    if "events" in model.results["means"] or columns_of == [model.focus]:
        counts = {model.estimates(e)[0].term: " vs ".join(model.tallies(e)) for e in effects}
        if any(counts.values()):
            order.insert(1, fmt.capital(model.tallied(model.results["means"])))
            columns[order[1]] = list(counts.values())
    joint = any(effect.simultaneous for effect in effects)
    partnered = any(map(model.design.partners, columns_of))
    overall = [c for c in columns_of if not model.shown(c)[0].within]
    averaged = [(f"the effect of {model.view.label(c)}", pooled_over(model, c)) for c in overall]
    notes = [
        f"Adjusted estimates are from one model with {model.labels(model.predictors, most=12)}, "
        "and crude ones from the same observations with the predictor alone"
        f"{', or with those that it interacts with' * partnered}." * bool(crude),
        f"All are stratified by {model.labels(model.formula.strata)}." * bool(model.formula.strata),
        f"Confidence limits and p are {model.adjustment}-adjusted"
        f"{', and credible limits are not' * model.settings.sampled}." * joint,
        "Estimates are Firth's, with penalised profile limits." * bool(model.separation),
        *(f"Unless a row says where, {label} is{pooled}." for label, pooled in averaged if pooled),
        "CI: confidence interval.",
        "CrI: credible interval." * model.settings.sampled,
    ]
    by = model.labels(columns_of or model.predictors, most=4)
    title = f"{model.effect_of} by {by}" if by else model.outcome
    return replace(table(name, title, {key: columns[key] for key in order}, notes), folded=False)


def columns_of_tests(tests: Sequence[Mapping[Any, Any]]) -> dict[str, Iterable[str]]:
    """From rows of F tests, or of χ² tests where they have no `df_residual`."""
    below = [row.get("df_residual", math.nan) for row in tests]
    made = (df for df, row in zip(below, tests, strict=True) if not math.isnan(row["p_value"]))
    names = {"χ²" if math.isnan(df) else "F" for df in made} or {"F"}
    columns: dict[str, Iterable[str]] = {
        " or ".join(sorted(names)): [fmt.number(row["statistic"]) for row in tests],
        "df": [fmt.count(row["df"]) for row in tests],
    }
    if "F" in names:
        columns["Denominator df"] = [fmt.number(df, 1 if df % 1 else 10) for df in below]
    return columns | {"p": [p_cell(Estimate.of(row)) for row in tests]}


def term_tests(model: ModelView) -> Table:
    rows = model.results.rows("anova", type=model.anova_type).to_dict("records")
    terms = [fmt.capital(model.term_label(term)) for term in model.formula.terms]
    if len(terms) > 1 and "statistic" in model.fit:
        terms.append("Whole model")
        rows.append({**model.fit, "df_residual": model.fit.get("df_test", math.nan)})
    lacking = any(row["df"] and math.isnan(row["p_value"]) for row in rows)
    notes = [
        f"Each term is tested {TEST_TYPES[model.anova_type]} (type {model.anova_type}).",
        "A dash marks a test for which there are too few clusters."
        * (lacking and bool(model.settings.cluster)),
    ]
    title = "Wald tests" if "df_residual" in model.results["anova"] else "Likelihood-ratio tests"
    return table("anova", title, {"Term": terms, **columns_of_tests(rows)}, notes)


def details(model: ModelView) -> Iterator[Table]:
    if model.fitted:
        yield from _means(model)
    yield from _contrasts(model)
    yield _coefficients(model)
    overlap = model.results["collinearity"]
    columns = {
        "Predictor": (fmt.capital(model.view.label(name)) for name in overlap["predictor"]),
        "df": map(fmt.count, overlap["df"]),
        "Variance inflation (GVIF)": map(fmt.number, overlap["gvif"]),
        "Standard error inflation": map(fmt.number, overlap["se_inflation"]),
    }
    notes = ["Among the main effects. 1 means that a predictor is unrelated to the others."]
    yield table("collinearity", "Collinearity", columns, notes, folded=True)


def _coefficients(model: ModelView) -> Table:
    structure, view, measure = model.structure, model.view, Measure("coefficient")
    meanings = coefficient_meanings(model.design, view, model.predictor)
    meanings |= dict.fromkeys(structure.aliased, "Aliased: it cannot be estimated")
    meanings |= dict.fromkeys(structure.entangled, "Includes part of an aliased term")
    found = view.estimates("coefficients", measure)
    columns = {
        "Term": [fmt.capital(model.coefficients[each.term]) for each in found],
        "Meaning": [
            meanings.get(each.term, "Log odds of this level or a lower one") for each in found
        ],
        **column(found),
        "SE": [fmt.number(each.std_error, digits=2) for each in found],
    }
    if model.separation:
        columns |= column(view.estimates("firth", measure, method="Firth's"))
    notes = ["Slopes are per unit." * bool(structure.steps), _UNADJUSTED, _dashes(found)]
    return table("coefficients", "Coefficients", columns, notes, words=2, folded=True)


def _means(model: ModelView) -> Iterator[Table]:
    assert model.fitted
    view, results, name = model.view, model.results, model.fitted.name
    held = [
        f"{view.label(name)} {fmt.with_unit(fmt.number(mean, digits=4), view.unit(name))}"
        for name, mean in model.structure.covariate_means.items()
    ]

    def means(source: str, title: str, keys: dict[str, list[str]], **chosen: str) -> Table:
        found, n = view.estimates(source, model.measure, **chosen), results.rows(source, **chosen).n
        others = len(model.design.levels) > (len(keys) if chosen else 1)
        notes = [
            "Other factors' levels count equally." * others,
            f"Covariates are at their means: {fmt.listing(held, most=6)}." * bool(held),
            "Where n is 0, the value rests on the model alone." * (not n.all()),
            _dashes(found),
        ]
        columns = {**keys, "n": map(fmt.count, n), **model.fitted_columns(found)}
        return table(source, title, columns, notes, words=len(keys))

    factors = [fmt.capital(view.label(factor)) for factor in results["means"]["factor"]]
    if factors:
        keys = {"Factor": factors, "Level": list(results["means"]["level"])}
        yield means("means", f"Marginal {name} of {model.outcome}", keys)
    for cells in model.structure.cell_sets:
        headings = (fmt.capital(view.label(factor)) for factor in cells.factors)
        keys = dict(zip(headings, map(list, zip(*cells.levels, strict=True)), strict=True))
        title = f"Fitted {name} of {model.outcome} by {model.labels(cells.factors)}"
        folded = not cells.interact or len(cells.levels) > 25
        yield replace(means("cells", title, keys, factors=":".join(cells.factors)), folded=folded)


def _contrasts(model: ModelView) -> Iterator[Table]:
    view, results = model.view, model.results
    control = model.settings.contrasts == "control"
    heading = "Contrasts with the reference" if control else "Pairwise contrasts"
    pairs = {
        (row.factor, row.contrast): f"{view.label(row.factor)}: {row.level} vs {row.reference}"
        for source in ("contrasts", "contrasts_within")
        for row in results[source].itertuples()
    }
    steps = {variable.name: step_of(variable, view) for variable in model.formula.variables}

    def differences(rows: pd.DataFrame) -> list[Estimate]:
        found = []
        for row in rows.to_dict("records"):
            label = steps.get(row.get("covariate")) or pairs[row["factor"], row["contrast"]]
            own = Estimate.of(row, label, measure=model.measure, level=model.settings.confidence)
            found.append(model.effect_scale(own))
        return found

    found, sampled = differences(results["contrasts"]), model.settings.sampled
    # With two levels each, these would repeat the first table.
    if not results["contrasts"]["factor"].is_unique or any(e.within for e in model.effects):
        notes = [
            f"Confidence limits and p are {model.adjustment}-adjusted within each factor.",
            "Here they are Wald's, which are rough under separation." * bool(model.separation),
            _dashes(found),
            "Credible limits likewise hold for all of a factor's contrasts at once." * sampled,
            "Each is averaged over any factor that it interacts with."
            * any(map(model.design.partners, model.design.levels)),
        ]
        if sampled:
            own = results["posterior_contrasts"]
            joined = own.assign(lower=own["simultaneous_lower"], upper=own["simultaneous_upper"])
            found += differences(joined)
        yield table("contrasts", heading, side_by_side(found, "Contrast"), notes)
    joint = f"Limits and p are {model.adjustment}-adjusted within each level, not across levels."
    for source, title, note in (
        ("contrasts_within", heading, joint),
        ("slopes", "Slopes", _UNADJUSTED),
    ):
        if found := differences(results[source]):
            columns = {
                "Comparison": [fmt.capital(each.term) for each in found],
                "Level": [fmt.capital(model.within(r)) for r in results[source].to_dict("records")],
                **column(found),
            }
            title += " within each level of an interacting factor"
            yield table(source, title, columns, [note, _dashes(found)], words=2, folded=True)
