"""The tables of a logistic model's section."""

import math

from twinfer import formatting as fmt
from twinfer.kinds.logistic_model.phrases import Reading, odds_ratio
from twinfer.present.posterior import prior_names
from twinfer.present.section import Table
from twinfer.present.terms import coefficient_meanings, p_cell


def _why_empty(r: Reading) -> str:
    facts = r.view.results.facts
    reasons = {"aliased": "aliased with other terms", "infinite": "infinite under separation"}
    found = [reason for fact, reason in reasons.items() if facts[fact]]
    return f" {fmt.ABSENT}: {' or '.join(found)}." if found else ""


def odds_ratios(r: Reading) -> Table:
    results, settings = r.view.results, r.view.settings
    priors = prior_names(results) if settings.sampled else []
    rows = []
    for coefficient in r.ratios:
        row, step = results.row("coefficients", term=coefficient.name), r.step(coefficient)
        bayesian = (results.row("posterior", prior=p, term=coefficient.name) for p in priors)
        cells = [odds_ratio(row, step), p_cell(row), *(odds_ratio(b, step) for b in bayesian)]
        rows.append([fmt.capital(r.label(coefficient)), *cells])
    level = fmt.level_percent(settings.confidence)
    header = ["Comparison", f"Odds ratio ({level} CI)", "Wald p"]
    header += [f"Bayesian, {prior} priors ({level} CrI)" for prior in priors]
    note = "CI: profile-likelihood confidence interval." + (
        " CrI: credible interval." if priors else ""
    )
    return Table(f"Odds ratios of {r.event}", header, rows, note + r.caveats + _why_empty(r))


def tests(r: Reading) -> Table:
    anova = r.view.results["anova"]
    named = [*((r.terms[row["term"]], row) for _, row in anova.iterrows()), ("Whole model", r.fit)]
    rows = [
        [fmt.capital(name), fmt.number(row["statistic"]), fmt.count(row["df"]), p_cell(row)]
        for name, row in named
    ]
    note = "Each term is tested after all the others, apart from its own interactions (type 2)."
    if not anova["df"].all():
        note += f" {fmt.ABSENT}: the term adds nothing to the others."
    return Table("Likelihood-ratio tests", ["Term", "χ²", "df", "p"], rows, note)


def coefficients(r: Reading) -> Table:
    meanings = coefficient_meanings(r.design, r.view, f"log odds of {r.event}")
    rows = [
        [
            row["term"],
            meanings[row["term"]],
            fmt.estimate(row["estimate"], row["lower"], row["upper"]),
            fmt.number(row["std_error"], digits=2),
            fmt.ABSENT if math.isnan(row["statistic"]) else fmt.number(row["statistic"], 0.1),
            p_cell(row),
        ]
        for _, row in r.view.results["coefficients"].iterrows()
    ]
    level = fmt.level_percent(r.view.settings.confidence)
    header = ["Term", "Meaning", f"Log odds ({level} CI)", "SE", "z", "Wald p"]
    return Table("Coefficients", header, rows, _why_empty(r).strip(), text_columns=2, folded=True)


def fit(r: Reading) -> Table:
    cells = {
        "Deviance": fmt.number(r.fit["deviance"], 1),
        "Null deviance": fmt.number(r.fit["null_deviance"], 1),
        "AIC": fmt.number(r.fit["aic"], 1),
        "Nagelkerke's R²": fmt.number(r.fit["nagelkerke_r_squared"], 0.01),
        "Brier score": fmt.number(r.fit["brier"]),
        "AUC": r.area,
    }
    note = ""
    if math.isnan(r.fit["auc_lower"]):
        note = "The AUC has no interval if it is 1, if all predictions tie, or with one event."
    return Table("Fit", ["Measure", "Value"], [*map(list, cells.items())], note, folded=True)
