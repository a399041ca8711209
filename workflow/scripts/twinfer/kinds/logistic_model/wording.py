"""A logistic model's section of the report."""

import math

import pandas as pd

from twinfer import formatting as fmt
from twinfer.formula.design import Coefficient
from twinfer.kinds.logistic_model import assumptions, tables
from twinfer.kinds.logistic_model.phrases import Reading, odds_ratio
from twinfer.kinds.logistic_model.settings import Settings
from twinfer.present import posterior as bayes
from twinfer.present.section import Section
from twinfer.present.terms import p_text, reference_levels, step_of, variable_label, versus
from twinfer.present.view import View

# More odds ratios than this read better in the table alone.
_MOST_LISTED = 6
_REFERENCES = (
    "Albert A, Anderson JA (1984). On the existence of maximum likelihood estimates in logistic "
    "regression models. Biometrika 71, 1–10.",
    "Venzon DJ, Moolgavkar SH (1988). A method for computing profile-likelihood-based confidence "
    "intervals. Applied Statistics 37, 87–94.",
    "DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or more "
    "correlated receiver operating characteristic curves. Biometrics 44, 837–845.",
)


def write(view: View[Settings]) -> Section:
    r, results = Reading(view), view.results
    lead = _lead(r)
    shown = [tables.odds_ratios(r)] if r.has_ratios else []
    shown += [tables.tests(r)] if r.terms else []
    shown += [tables.coefficients(r), tables.fit(r)]
    checks = list(assumptions.checks(r))
    if view.settings.sampled:
        labels = {term: fmt.capital(label) for term, label in r.coefficients.items()}
        shown.append(bayes.posterior_table(results, view.settings.confidence, labels))
        sensitivity = bayes.prior_sensitivity(results, _in_log_odds(r), null=0)
        checks += filter(None, [sensitivity, bayes.convergence_check(results)])
    predictors = fmt.listing([view.label(name) for name in r.design.formula.predictors], most=6)
    others = " ".join([*_other_ratios(r, lead), *_other_interactions(r, lead)])
    return Section(
        question=(
            f"How do the odds of {r.event} depend on {predictors}?"
            if predictors
            else f"What are the odds of {r.event}?"
        ),
        answer=_answer(r, lead),
        methods=_methods(r),
        paragraphs=[*filter(None, [others, _bayesian(r, lead), _performance(r)])],
        tables=shown,
        checks=checks,
        references=[*_REFERENCES, *(bayes.REFERENCES if view.settings.sampled else ())],
    )


def _in_log_odds(r: Reading) -> dict[str, str]:
    what = "the log odds ratio" if r.ratios else "the log odds"
    return {c.name: f"{what} for “{r.coefficients[c.name]}”" for c in r.ratios or r.estimable}


def _readable(r: Reading) -> list[Coefficient]:
    """Coefficients that mean something alone: in no higher interaction, and no part of a curve."""
    containing = r.design.formula.containing
    return [c for c in r.ratios if c.term and not (containing(c.term) or c.term.members & r.curved)]


def _lead(r: Reading) -> Coefficient | None:
    """A separated coefficient, or else the largest of the first term with the first variable."""
    readable, infinite = _readable(r), r.view.results.facts["infinite"]
    if infinite:
        return next(c for c in [*readable, *r.ratios, *r.estimable] if c.name in infinite)
    first = r.design.formula.variables[:1]
    about = [c for c in readable if c.term and first[0] in c.term.members]
    estimates = r.view.results["coefficients"].set_index("term")["estimate"]
    same_term = (c for c in about if c.term == about[0].term)
    return max(same_term, key=lambda c: abs(estimates[c.name]), default=None)


def _comparisons(r: Reading, coefficient: Coefficient) -> list[str]:
    """One for each thing compared: `per 10-year increase in age`, `for class 3 vs class 1`."""
    term = coefficient.term
    assert term
    contrasts = [
        versus(r.view, factor, level, r.design.levels[factor][0])
        for factor, level in coefficient.levels.items()
        if factor in r.design.contrasted[term]
    ]
    steps = r.view.results.facts["steps"]
    return contrasts + [step_of(v, r.view, steps[v.name]) for v in r.design.covariates(term)]


def _statement(r: Reading, coefficient: Coefficient, row: pd.Series) -> str:
    """A clause with direction, odds ratio and interval, from a classical or a posterior row."""
    ratio = odds_ratio(row, r.step(coefficient), r.view.settings.confidence)
    label, term = r.label(coefficient), coefficient.term
    if term is None or coefficient not in r.ratios:
        return f"the odds of {r.event} for “{label}” were {ratio}"
    first, *further = _comparisons(r, coefficient)
    if len(term.variables) == 2 and further:
        return f"the odds ratio of {r.event} {first} was multiplied by {ratio} {further[0]}"
    if len(term.variables) > 1 or coefficient not in _readable(r):
        return (
            f"the {'ratio of odds ratios' if further else 'odds ratio'} for “{label}” was {ratio}"
        )
    if coefficient.levels:
        [(factor, level)] = coefficient.levels.items()
        where, per = versus(r.view, factor, level, r.design.levels[factor][0], "than for"), ""
    else:
        variable = term.variables[0]
        name = r.view.label(variable.columns[0]) if variable.transform else r.terms[term.name]
        where, per = f"at higher {name}", f" {first}".removesuffix(f" in {name}")
    if row["lower"] <= 0 <= row["upper"]:
        odds = f"the data leave open whether the odds of {r.event} are higher or lower"
    else:
        odds = f"the odds of {r.event} were {'higher' if row['estimate'] > 0 else 'lower'}"
    return f"{odds} {where}: odds ratio {ratio}{per}"


def _adjusted(r: Reading, coefficient: Coefficient) -> str:
    assert coefficient.term
    others = [v for v in r.design.formula.variables if v not in coefficient.term.members]
    names = fmt.listing([variable_label(variable, r.view) for variable in others], most=4)
    return f"adjusted for {names}, " if others else ""


def _finding(r: Reading, lead: Coefficient) -> str:
    """With the likelihood-ratio p, which unlike Wald's always agrees with a profile interval."""
    assert lead.term
    results, confidence = r.view.results, r.view.settings.confidence
    row, test = (
        results.row("coefficients", term=lead.name),
        results.row("anova", term=lead.term.name),
    )
    if test["df"] <= 1:
        return _statement(r, lead, row) + (
            f", likelihood-ratio {p_text(test)}" if test["df"] else ""
        )
    # The largest of several comparisons proves little, so the term's own test comes first.
    name = ("the interaction " if len(lead.term.variables) > 1 else "") + r.terms[lead.term.name]
    measure = "a ratio of odds ratios" if len(_comparisons(r, lead)) > 1 else "an odds ratio"
    odds = f"the odds of {r.event} depended"
    if test["p_value"] >= 1 - confidence:
        odds = f"the data leave open whether the odds of {r.event} depend"
    return (
        f"{odds} on {name} (likelihood-ratio {p_text(test)}); the largest of its {test['df']} "
        f"comparisons, “{r.label(lead)}”, had {measure} of "
        f"{odds_ratio(row, r.step(lead), confidence)}"
    )


def _posterior(r: Reading, coefficient: Coefficient, prior: str) -> pd.Series:
    return r.view.results.row("posterior", prior=prior, term=coefficient.name)


def _answer(r: Reading, lead: Coefficient | None) -> str:
    view, infinite = r.view, r.view.results.facts["infinite"]
    if infinite:
        start = "The terms predict some outcomes perfectly (separation), so"
        if lead and view.settings.sampled:
            clause = _statement(r, lead, _posterior(r, lead, "default"))
            return (
                f"{start} only the posterior gives an estimate: under the default priors, {clause}."
            )
        return f"{start} there is no finite estimate of {fmt.listing(infinite, most=4)}."
    if lead:
        return fmt.capital(f"{_adjusted(r, lead)}{_finding(r, lead)}.")
    if r.fit["df"]:
        return (
            f"The model told rows with {r.event} from the others with an area under the ROC curve "
            f"of {r.area}, where chance is 0.5; {p_text(r.fit)} for all its terms together."
        )
    odds = odds_ratio(view.results["coefficients"].iloc[0], level=view.settings.confidence)
    share = f"{fmt.count(r.fit['events'])} of {fmt.count(r.fit['n'], 'row')}"
    return f"{share} had the event ({r.event}), which is odds of {odds}."


def _other_ratios(r: Reading, lead: Coefficient | None) -> list[str]:
    results, level = r.view.results, r.view.settings.confidence
    parts = [
        f"{odds_ratio(results.row('coefficients', term=c.name), r.step(c), level)} "
        f"{_comparisons(r, c)[0]}"
        for c in _readable(r)
        if c != lead and c.term and len(c.term.variables) == 1
        if c.name not in results.facts["infinite"]
    ]
    if len(parts) > _MOST_LISTED:
        return []
    noun = "odds ratios were" if len(parts) > 1 else "odds ratio was"
    return [f"The {'other ' * bool(lead)}{noun} {fmt.listing(parts)}."] if parts else []


def _other_interactions(r: Reading, lead: Coefficient | None) -> list[str]:
    tests = [
        f"{p_text(row)} for {r.terms[term.name]}"
        for term in r.design.formula.terms
        if len(term.variables) > 1 and not (lead and lead.term == term)
        if (row := r.view.results.row("anova", term=term.name))["df"]
    ]
    start = "Tests of interaction gave" if len(tests) > 1 else "The test of interaction gave"
    return [f"{start} {fmt.listing(tests, most=6)}."] if tests else []


def _bayesian(r: Reading, lead: Coefficient | None) -> str:
    results, settings = r.view.results, r.view.settings
    if not settings.sampled:
        return ""
    sentences = []
    if lead and lead in r.ratios:
        answers = [
            f"{odds_ratio(_posterior(r, lead, prior), r.step(lead), settings.confidence)} "
            f"{bayes.under(prior)}"
            for prior in bayes.prior_names(results)
        ]
        above = (results.draws[bayes.prior_names(results)[0]][lead.name] > 0).mean()
        first = " under the first" if len(answers) > 1 else ""
        sentences.append(
            f"The Bayesian {_measure(r, lead)} was {fmt.listing(answers)}; the "
            f"probability that it is {'above' if above > 0.5 else 'below'} 1 was "
            f"{fmt.probability(max(above, 1 - above))}{first}."
        )
    rows = {c.name: results.row("coefficients", term=c.name) for c in r.ratios or r.estimable}
    finite = {name: row for name, row in rows.items() if not math.isnan(row["estimate"])}
    sentences.append(bayes.classical_agreement(results, finite, _in_log_odds(r), null=0))
    return " ".join(filter(None, sentences))


def _measure(r: Reading, coefficient: Coefficient) -> str:
    if coefficient in _readable(r) and coefficient.term and len(coefficient.term.variables) == 1:
        return f"odds ratio {_comparisons(r, coefficient)[0]}"
    return f"estimate for “{r.label(coefficient)}”"


def _performance(r: Reading) -> str:
    if not r.fit["df"] or r.wholly_separated:
        return ""
    return (
        f"Of {fmt.count(r.fit['n'], 'row')}, {fmt.count(r.fit['events'])} had the event. In these "
        f"rows the area under the ROC curve (AUC) was {r.area} and the Brier score "
        f"{fmt.number(r.fit['brier'])}; expect somewhat worse in new data."
    )


def _methods(r: Reading) -> str:
    view = r.view
    coding = f" {reference_levels(r.design, view)}" if r.design.levels else ""
    text = (
        f"The odds of {r.event} were modelled by logistic regression ({view.settings.formula}, "
        f"with “{view.results.facts['event']}” as the event), fitted by maximum "
        f"likelihood.{coding} Odds ratios have "
        f"{fmt.level_percent(view.settings.confidence)} profile-likelihood confidence intervals "
        "(CI), and p-values in the text are from type 2 likelihood-ratio tests. The data were "
        "checked exactly for separation. The AUC's interval uses DeLong's variance on the logit "
        "scale, and calibration was assessed in groups of fitted probability."
    )
    if not view.settings.sampled:
        return text
    ratios = "A Bayesian odds ratio is the exponential of the posterior mean of its logarithm."
    return f"{text} {bayes.methods(view.results)} {ratios}"
