"""A model's tables for readers."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from twinfer import formatting as fmt
from twinfer.estimates import Estimate, Measure
from twinfer.present.model.view import ModelView
from twinfer.present.section import Table
from twinfer.present.tables import column, p_cell, side_by_side, table
from twinfer.present.terms import coefficient_meanings, step_of
from twinfer.regression.facts import Effect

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
    notes = [
        f"Adjusted estimates are from one model with {model.labels(model.predictors, most=12)}, "
        "and crude ones from the same observations with the predictor alone"
        f"{', or with those that it interacts with' * partnered}." * bool(crude),
        f"Confidence limits and p are {model.adjustment}-adjusted"
        f"{', and credible limits are not' * model.settings.sampled}." * joint,
        "Estimates are Firth's, with penalised profile limits." * bool(model.separation),
        "CI: confidence interval.",
        "CrI: credible interval." * model.settings.sampled,
    ]
    title = (
        f"{model.effect_of} by {model.labels(columns_of or model.predictors, most=4)}"
        if model.predictors
        else model.outcome
    )
    return replace(table(name, title, {key: columns[key] for key in order}, notes), folded=False)


def likelihood_ratio_tests(model: ModelView) -> Table:
    tests = {
        fmt.capital(model.term_label(term)): model.tests[term.name] for term in model.formula.terms
    }
    tests |= (
        {"Whole model": Estimate.of({**model.fit, "estimate": math.nan})} if len(tests) > 1 else {}
    )
    columns = {
        "Term": tests,
        "χ²": (fmt.number(test.statistic) for test in tests.values()),
        "df": (fmt.count(test.df) for test in tests.values()),
        "p": map(p_cell, tests.values()),
    }
    notes = ["Each term is tested after all the others, apart from its own interactions (type 2)."]
    return table("anova", "Likelihood-ratio tests", columns, notes)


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
        found = view.estimates(source, model.measure, **chosen)
        sizes = {"n": map(fmt.count, results.rows(source, **chosen)["n"])}
        others = len(model.design.levels) > (len(keys) if chosen else 1)
        notes = [
            "Other factors' levels count equally." * others,
            f"Covariates are at their means: {fmt.listing(held, most=6)}." * bool(held),
            "Where n is 0, the value rests on the model alone."
            * (0 in results.rows(source, **chosen)["n"].tolist()),
            _dashes(found),
        ]
        return table(
            source, title, keys | sizes | model.fitted_columns(found), notes, words=len(keys)
        )

    factors = [fmt.capital(view.label(factor)) for factor in results["means"]["factor"]]
    if factors:
        keys = {"Factor": factors, "Level": list(results["means"]["level"])}
        yield means("means", f"Marginal {name} of {model.outcome}", keys)
    for cells in model.structure.cell_sets:
        headings = (fmt.capital(view.label(factor)) for factor in cells.factors)
        keys = dict(zip(headings, map(list, zip(*cells.levels, strict=True)), strict=True))
        title = f"Fitted {name} of {model.outcome} by {model.labels(cells.factors)}"
        yield replace(
            means("cells", title, keys, factors=":".join(cells.factors)),
            folded=not cells.interact or len(cells.levels) > 25,
        )


def _contrasts(model: ModelView) -> Iterator[Table]:
    view, results = model.view, model.results
    steps = {variable.name: step_of(variable, view) for variable in model.formula.variables}

    control = model.settings.contrasts == "control"
    heading = "Contrasts with the reference" if control else "Pairwise contrasts"

    def pair(row: dict[str, Any]) -> str:
        return fmt.capital(f"{view.label(row['factor'])}: {row['level']} vs {row['reference']}")

    def differences(source: str, label: Any) -> list[Estimate]:
        return [model.effect_scale(found) for found in view.estimates(source, model.measure, label)]

    # With two levels each, these would repeat the first table.
    if not results["contrasts"]["factor"].is_unique or any(e.within for e in model.effects):
        found = differences("contrasts", pair)
        notes = [
            f"Confidence limits and p are {model.adjustment}-adjusted within each factor.",
            _dashes(found),
        ]
        if model.settings.sampled:
            labels = dict(
                zip(
                    results["contrasts"][["factor", "contrast"]].itertuples(index=False),
                    found,
                    strict=True,
                )
            )
            for row in results["posterior_contrasts"].to_dict("records"):
                limits = {end: row[f"simultaneous_{end}"] for end in ("lower", "upper")}
                like = labels[row["factor"], row["contrast"]]
                found.append(
                    model.effect_scale(
                        Estimate.of(
                            row | limits, like.term, measure=model.measure, level=like.level
                        )
                    )
                )
            notes.append("Credible limits likewise hold for all of a factor's contrasts at once.")
        notes.append(
            "Each is averaged over any factor that it interacts with."
            * any(map(model.design.partners, model.design.levels))
        )
        if found:
            yield table("contrasts", heading, side_by_side(found, "Contrast"), notes)
    for source, title, label, note in (
        (
            "contrasts_within",
            heading,
            pair,
            f"Limits and p are {model.adjustment}-adjusted within each level, not across levels.",
        ),
        ("slopes", "Slopes", lambda row: fmt.capital(steps[row["covariate"]]), _UNADJUSTED),
    ):
        if found := differences(source, label):
            within = [fmt.capital(model.within(row)) for row in results[source].to_dict("records")]
            columns = {
                "Comparison": [each.term for each in found],
                "Level": within,
                **column(found),
            }
            title += " within each level of an interacting factor"
            yield table(source, title, columns, [note, _dashes(found)], words=2, folded=True)
