"""A model's whole section, around the few parts that are its kind's own."""

from collections.abc import Iterable, Iterator

from twinfer import formatting as fmt
from twinfer.formula.terms import Term
from twinfer.present.compose import compose
from twinfer.present.model import tables as shared
from twinfer.present.model.answer import answer, bayesian
from twinfer.present.model.checks import separation_check, shared_checks
from twinfer.present.model.clusters import bayesian_model, clusters_part
from twinfer.present.model.imputation import imputation_part
from twinfer.present.model.margins import margins_part
from twinfer.present.model.part import Part
from twinfer.present.model.shapes import splines_part, trends_part
from twinfer.present.model.subgroups import subgroups_part
from twinfer.present.model.view import ModelView
from twinfer.present.references import STATSMODELS
from twinfer.present.section import Check, Section, Table

_MARGINAL_MEANS = (
    "Searle SR, Speed FM, Milliken GA (1980). Population marginal means in the linear model: an "
    "alternative to least squares means. The American Statistician 34, 216–221."
)
_DUNNETT = (
    "Dunnett CW (1955). A multiple comparison procedure for comparing several treatments with a "
    "control. Journal of the American Statistical Association 50, 1096–1121."
)
_FIRTH = "Firth D (1993). Bias reduction of maximum likelihood estimates. Biometrika 80, 27–38."


def model_section(
    model: ModelView,
    *,
    tests: Table | None = None,
    further: Iterable[str] = (),
    methods: Iterable[str] = (),
    conventions: Iterable[str] = (),
    paragraphs: Iterable[str] = (),
    tables: Iterable[Table | None] = (),
    checks: Iterable[Check | None] = (),
    references: Iterable[str] = (STATSMODELS,),
    part: Part | None = None,
) -> Section:
    """A kind that gives no table of `tests` has profile limits, unless they are Wald's."""
    finding, *clauses = answer(model)
    parts = [part or Part(), margins_part(model.leading), trends_part(model), splines_part(model)]
    parts += [subgroups_part(model), clusters_part(model), imputation_part(model)]
    added = Part.joined(parts)
    conventions, checks = list(conventions), list(checks)
    if tests is None and not model.by_wald:
        checks.insert(0, separation_check(model))
        conventions.append(
            "In models fitted by maximum likelihood, ratios have profile-likelihood confidence "
            "intervals and likelihood-ratio tests, except that pairwise contrasts, margins and "
            "subgroups have Wald's unless the likelihood was penalised."
        )
    if has_means := bool(model.fitted) and len(model.results["means"]) > 0:
        conventions.append(
            "Marginal means (Searle et al. 1980) weight the levels of other factors equally, "
            "with covariates at their means."
        )
    several = any(len(levels) > 2 for levels in model.design.levels.values())
    dunnett = several and model.settings.contrasts == "control"
    tukey = not dunnett and any(effect.simultaneous for effect in model.effects)
    if model.settings.sampled:
        ratio = "A Bayesian ratio is the exponential of its logarithm's posterior mean."
        conventions += [*model.default_priors, ratio * bool(model.base)]
    subject = model.labels([model.focus] if model.focus else model.predictors, most=5)
    question = f"How does {model.modelled} vary with {subject}?"
    leads = model.quoted is not model
    return compose(
        model.view,
        question=question if subject else f"What is the level of {model.outcome}?",
        finding=finding,
        further=[*(f"{fmt.capital(clause)}." for clause in clauses), *added.answer, *further],
        methods=[
            *_methods(model),
            *methods,
            "Levels were compared with their reference by Dunnett's (1955) method." * dunnett,
            "Pairwise contrasts were adjusted by Tukey's method." * tukey,
            *added.methods,
            bayesian_model(model) * model.settings.sampled,
        ],
        conventions=[*conventions, *added.conventions],
        paragraphs=[bayesian(model), *added.paragraphs, *paragraphs],
        tables=[
            *added.tables[:leads],
            *shared.estimates(model),
            *added.tables[leads:],
            (tests or shared.term_tests(model)) if model.formula.terms else None,
            *shared.details(model),
            *tables,
        ],
        checks=[*added.checks, *checks, *shared_checks(model)],
        references=[
            *references,
            _MARGINAL_MEANS * has_means,
            _FIRTH * bool(model.separation),
            _DUNNETT * dunnett,
            *added.references,
        ],
        posterior=model.coefficients,
        leading=model.answered,
        null=0,
    )


def _methods(model: ModelView) -> Iterator[str]:
    formula = model.formula

    def words(term: Term) -> str:
        label, joins = model.term_label(term), term.variables[1:] and formula.is_interaction(term)
        return f"the interaction of {label.replace(' × ', ' with ')}" if joins else label

    others = set(model.adjusted_for(model.focus)) if model.focus else set()
    adjusted = [term for term in formula.terms if others.issuperset(term.columns)]
    on = fmt.listing([words(term) for term in formula.terms if term not in adjusted])
    yield (
        f"{fmt.capital(model.modelled)} was analysed by {model.regression}"
        + (f" on {on}" if on else " with no predictor")
        + f", adjusted for {fmt.listing([*map(words, adjusted)])}" * bool(adjusted)
        + ", with no intercept" * (not formula.intercept)
        + "."
    )
    for factor, parents in model.structure.parents.items():
        if parents:
            yield (
                f"{fmt.capital(model.view.label(factor))} was nested in {model.labels(parents)}, "
                "with its levels taken as fixed"
                + " and every observation as independent"
                * ("variances" not in model.results.tables and not model.settings.cluster)
                + "."
            )
    ended = dict.fromkeys(effect.column for effect in model.effects if effect.ends)
    if curved := [column for column in ended if not model.design.variable(column).spline]:
        yield f"The curve for {model.labels(curved)} was summarised between two values of it."
    if many := model.structure.too_many_contrasts:
        yield f"The levels of {model.labels(many)} were too many to compare in pairs."
    if model.separation:
        yield (
            "Because of separation, the likelihood was penalised by half the log determinant of "
            "the information (Firth 1993); tests of whole terms were not penalised."
        )
