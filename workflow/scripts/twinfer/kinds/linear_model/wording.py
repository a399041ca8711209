"""A linear model's section of the report."""

from collections.abc import Iterator

import numpy as np

from twinfer import formatting as fmt
from twinfer.kinds.linear_model.assumptions import checks
from twinfer.kinds.linear_model.reading import Effect, Reading
from twinfer.kinds.linear_model.report_tables import tables
from twinfer.kinds.linear_model.settings import Settings
from twinfer.present import posterior as bayes
from twinfer.present.section import Section
from twinfer.present.terms import p_text, reference_levels
from twinfer.present.view import View

_MOST_INTERACTIONS = 4
_ANOVA_TYPES = {
    1: "type 1 (sequential) sums of squares, each term after those before it",
    2: "type 2 sums of squares, each term after all others except its own interactions",
    3: "type 3 sums of squares under sum-to-zero coding, each term after all others",
}
_STATSMODELS = (
    "Seabold S, Perktold J (2010). Statsmodels: econometric and statistical modeling with Python. "
    "Proceedings of the 9th Python in Science Conference, 92–96."
)
_MARGINAL_MEANS = (
    "Searle SR, Speed FM, Milliken GA (1980). Population marginal means in the linear model: an "
    "alternative to least squares means. The American Statistician 34, 216–221."
)
_HC3 = (
    "MacKinnon JG, White H (1985). Some heteroskedasticity-consistent covariance matrix estimators "
    "with improved finite sample properties. Journal of Econometrics 29, 305–325."
)


def write(view: View[Settings]) -> Section:
    model = Reading(view)
    predictors, effects = model.predictors, model.facts["effects"]
    lead = effects[0] if effects and effects[0].get("column") in (*predictors[:1], None) else None
    paragraphs = [
        _posterior(model, lead) if lead else "",
        *(f"{_sentence(model, e)} {_posterior(model, e)}" for e in effects if e is not lead),
        " ".join(_overall(model)),
        _agreement(model),
    ]
    return Section(
        question=f"How does {model.subject} vary with {model.labels(predictors)}?"
        if predictors
        else f"What is the {model.quantity}?",
        answer=_sentence(model, lead) if lead else _no_estimate(model),
        methods=" ".join(_methods(model)),
        paragraphs=[paragraph.strip() for paragraph in paragraphs if paragraph],
        tables=list(tables(model)),
        checks=list(checks(model)),
        references=[
            _STATSMODELS,
            *[_MARGINAL_MEANS] * bool(model.design.levels),
            *[_HC3] * model.robust,
            *bayes.REFERENCES * view.settings.sampled,
        ],
    )


def _sentence(model: Reading, effect: Effect) -> str:
    if effect["form"] == "mean":
        return fmt.capital(f"{model.finding(effect)}.")
    text = fmt.capital(_context(model, effect) + model.finding(effect))
    if effect.get("pairs", 1) > 1:
        text += f", the clearest of {fmt.count(effect['pairs'])} pairwise differences"
    if effect["lower"] < 0 < effect["upper"]:
        text += "; the data leave the direction open"
    alpha = 1 - model.settings.confidence
    terms = filter(model.is_interaction, model.interactions(effect["column"]))
    clear = [term for term in terms if model.tests.p_value[term.name] < alpha]
    if clear and not effect.get("within"):
        partners = {name: None for t in clear for v in t.variables for name in v.columns}
        if others := [name for name in partners if name != effect["column"]]:
            text += f"; its size depended on {model.labels(others)}"
            text += (
                f" (interaction {p_text(model.tests.loc[clear[0].name])})"
                if len(clear) == 1
                else ""
            )
    return f"{text}."


def _context(model: Reading, effect: Effect) -> str:
    """What the other predictors were doing."""
    column = effect["column"]
    own = {column, *model.variable(column).columns, *effect.get("within", "").split(":")}
    parents = model.facts["parents"]
    others = [n for n in model.formula.predictors if n not in {*own, *parents.get(column, ())}]
    partners = {n for t in model.interactions(column) for v in t.variables for n in v.columns}
    partners |= {name for name in parents if column in parents[name]}
    averaged = [name for name in others if name in partners and name in model.design.levels]
    at_mean = [name for name in others if name in partners and name not in model.design.levels]
    adjusted = [name for name in others if name not in partners]
    groups = {"averaged over": averaged, "at the mean of": at_mean, "adjusted for": adjusted}
    parts = [f"{words} {model.labels(names)}" for words, names in groups.items() if names]
    return f"{fmt.listing(parts)}, " if parts else ""


def _no_estimate(model: Reading) -> str:
    column = model.predictors[0]
    term = next(t for t in model.formula.terms if model.variable(column) in t.members)
    test = model.f_test(term)
    tested = f"; the test of {model.term_label(term)} gave {test}" if test else ""
    if column in model.facts["too_many_contrasts"]:
        label = fmt.capital(model.view.label(column))
        return f"{label} has too many levels to compare in pairs{tested}."
    return (
        f"These data and this formula give no single estimate of how {model.quantity} varies with "
        f"{model.view.label(column)} alone{tested}."
    )


def _posterior(model: Reading, effect: Effect) -> str:
    """A pair picked as the clearest of several needs limits that allow for the picking."""
    if not model.settings.sampled:
        return ""
    rows, kind = model.results.rows("posterior_effects", effect=effect["name"]), "CrI"
    picked = effect.get("pairs", 1) > 1
    if picked and not effect["within"]:
        rows, kind = model.posterior_contrasts(), "simultaneous CrI"
        rows = rows[(rows["factor"] == effect["factor"]) & (rows["contrast"] == effect["contrast"])]
    sentences = []
    for _, row in rows.iterrows():
        text = (
            f"{fmt.capital(bayes.under(row['prior']))}, the posterior {model.measure(effect)} was "
        )
        text += model.estimate(effect, row, kind)
        if effect["form"] != "mean" and not picked:
            above = effect["estimate"] >= 0
            chance = row["probability_positive"] if above else 1 - row["probability_positive"]
            side = f"{'above' if above else 'below'} {1 if model.log_base else 0}"
            text += f", and the probability that it is {side} was {fmt.probability(chance)}"
        sentences.append(f"{text}.")
    return " ".join(sentences)


def _overall(model: Reading) -> Iterator[str]:
    fit, terms = model.fit, model.formula.terms
    factors = (t for t in terms if len(t.variables) == 1 and model.design.contrasted[t])
    several = [term for term in factors if model.tests.df[term.name] > 1]
    for term in several[:_MOST_INTERACTIONS]:
        if test := model.f_test(term):
            yield f"The test of all levels of {model.term_label(term)} together gave {test}."
    for term in [term for term in terms if len(term.variables) > 1][:_MOST_INTERACTIONS]:
        if test := model.f_test(term):
            kind = "interaction" if model.is_interaction(term) else "term"
            yield f"The test of the {kind} {model.term_label(term)} gave {test}."
    spread = f"residual SD was {fmt.with_unit(fmt.number(fit['sigma']), model.unit)}"
    if not terms:
        yield f"The {spread}."
        return
    about = "variance" if model.formula.intercept else "sum of squares about zero"
    yield (
        f"The model accounted for {fmt.percent(fit['r_squared'], 1)} of the {about} in "
        f"{model.outcome} (adjusted R² {fmt.number(fit['adj_r_squared'], 0.01)}), and the {spread}."
    )


def _agreement(model: Reading) -> str:
    if not model.settings.sampled:
        return ""
    classical = {row["term"]: row for _, row in model.results["coefficients"].iterrows()}
    text = bayes.classical_agreement(model.results, classical, model.coefficients, null=0)
    text = text.replace("The Bayesian", "For the coefficients, the Bayesian", 1)
    if model.robust:
        text += " The Bayesian model assumes one variance for all rows, and HC3 does not."
    return text


def _methods(model: Reading) -> Iterator[str]:
    levels = model.design.levels
    yield f"The linear model {model.settings.formula} was fitted by ordinary least squares."
    if levels:
        yield f"Factors were treatment-coded. {reference_levels(model.design, model.view)}"
    if model.formula.terms:
        yield f"Terms were tested by F tests with {_ANOVA_TYPES[model.anova_type]}."
    if model.robust:
        yield "All standard errors and tests used the HC3 heteroskedasticity-consistent covariance."
    if len(model.results["means"]):
        held = ", with covariates at their means" if model.facts["covariate_means"] else ""
        yield f"Marginal means weight the levels of other factors equally{held}."
    if np.any([len(found) > 2 for found in levels.values()]):
        yield "Pairwise contrasts were adjusted by Tukey's method within each factor."
    if model.log_base:
        yield "Effects on the log scale were converted to ratios of geometric means."
    yield f"Tests are two-sided, and confidence intervals (CI) are at {model.level}."
    if model.settings.sampled:
        yield "The same model, with normal errors of one variance, was fitted by Bayesian methods."
        yield bayes.methods(model.results)
        if model.log_base:
            yield "Posterior ratios were converted from posterior means on the log scale."
