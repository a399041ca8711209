"""The section of a model with random terms, or with visits repeated."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.estimates import Estimate, Measure
from twinfer.formula.terms import Random
from twinfer.present.model.part import Part
from twinfer.present.model.section import model_section
from twinfer.present.model.tables import TEST_TYPES, term_tests
from twinfer.present.model.view import ModelView
from twinfer.present.section import Check, Section, Table
from twinfer.present.sentences import quote
from twinfer.present.tables import column, table
from twinfer.present.terms import group_label, short_step, spread_label
from twinfer.regression.families.mixed.grouping import RESIDUAL, Varying

AT_ZERO = "Fitted values are for a random intercept of 0, and not the population's average."
_FEW_GROUPS = 5
_INTRACLASS = Measure("intraclass correlation", null=None)
_QUADRATURE = (
    "Pinheiro JC, Bates DM (1995). Approximations to the log-likelihood function in the nonlinear "
    "mixed-effects model. Journal of Computational and Graphical Statistics 4, 12–35."
)


def mixed_section(
    model: ModelView,
    *,
    further: Iterable[str] = (),
    methods: Iterable[str] = (),
    conventions: Iterable[str] = (
        "Logistic and count models with a random intercept were fitted by maximum likelihood, with "
        "adaptive Gauss–Hermite quadrature on 25 nodes (Pinheiro and Bates 1995). Their limits and "
        "tests are Wald's, with between–within degrees of freedom.",
    ),
    paragraphs: Iterable[str] = (),
    checks: Iterable[Check | None] = (),
    references: Iterable[str] = (_QUADRATURE,),
    part: Part | None = None,
) -> Section:
    varying, spread = model.results.fact(Varying), _spread(model)
    model.regression = (
        "a mixed model for repeated measures (MMRM)"
        if varying.visits
        else f"mixed-effects {model.regression}"
    )
    singular = [f"The fit was singular: {_singular(model, name)}." for name in varying.singular]
    typical = "" if RESIDUAL in set(model.results["variances"]["group"]) else AT_ZERO
    section = model_section(
        model,
        tests=term_tests(model),
        further=[*further, *[typical, spread] * (not model.predictors), *singular],
        methods=[
            _random_terms(model, varying),
            f"Each term was tested by Wald's F, {TEST_TYPES[model.anova_type]} (type "
            f"{model.anova_type})." * bool(model.formula.terms),
            *methods,
        ],
        conventions=[*conventions, *_priors(model)],
        paragraphs=[spread * bool(model.predictors), *paragraphs],
        tables=[_variances(model), _correlations(model)],
        checks=[*_checks(model, varying), *checks],
        references=references,
        part=part,
    )
    noted = [
        replace(own, note=f"{own.note} {typical}".strip())
        if own.name in ("means", "cells")
        else own
        for own in section.tables
    ]
    return replace(section, tables=noted)


def _priors(model: ModelView) -> Iterator[str]:
    if model.settings.sampled and not model.settings.cluster:
        yield (
            "The default prior for the SD of a random effect, made uncorrelated in the design with "
            "unit SD, was half Student t with 3 degrees of freedom, scaled by the outcome's SD or, "
            "for log odds and rates, by 2.5." * bool(model.settings.random)
        )
        correlated = len(model.results.tables.get("correlations", ())) > 0
        yield "Correlation matrices had a uniform prior, LKJ(1)." * correlated


def member(model: ModelView, column: str) -> str:
    """`mouse`, for one of its levels; but `subject` where its name is no word, as `PID` is not."""
    label = model.view.label(column)
    return label.lower() if re.fullmatch("[A-Za-z][a-z]{2,}( [a-z]{3,})*", label) else "subject"


def _random_terms(model: ModelView, varying: Varying) -> str:
    def words(own: Random) -> str:
        slopes = [model.term_label(term) for term in own.terms]
        effects = ["intercept"] * own.intercept + [f"effect of {name}" for name in slopes]
        return (
            f"a random {fmt.listing(effects)}{', correlated,' * (len(effects) > 1)} for "
            f"{group_label(own.name, model.view)} ({fmt.count(varying.sizes[own.name], 'level')})"
        )

    if varying.visits:
        [subject], visit = varying.sizes, model.settings.repeated.visit
        return (
            f"The covariance between the {len(varying.visits)} levels of {model.view.label(visit)} "
            f"within each {member(model, subject)} was unstructured."
        )
    return f"The model had {fmt.listing([words(own) for own in model.settings.random])}."


def sds(model: ModelView) -> list[Estimate]:
    view, unit = model.view, "" if model.base else model.measure.unit
    slopes = model.structure.steps
    per = {v.name: short_step(v, view, 1) for v in model.formula.variables if v.name in slopes}
    found = []
    for row in model.results.records("variances"):
        own = Measure("SD", null=None, unit=unit and f"{unit} {per.get(row['term'], '')}".strip())
        label = spread_label(row["group"], row["term"], view)
        found.append(Estimate.of(row, label, measure=own, level=view.settings.confidence))
    return found


def _spread(model: ModelView) -> str:
    rows, view = model.results["variances"], model.view
    shown = [fmt.with_unit(fmt.number(e.estimate), e.measure.unit) for e in sds(model)]
    if model.results.fact(Varying).visits:
        low, high = (shown[at] for at in (rows["estimate"].argmin(), rows["estimate"].argmax()))
        ends = model.results["correlations"]["estimate"].agg(["min", "max"])
        between = " to ".join(dict.fromkeys(fmt.number(end, 0.1) for end in ends))
        text = f"the residual SD was {low} to {high}, and the visits' correlation {between}"
    else:
        each = [f"the {e.term} was {size}" for e, size in zip(sds(model), shown, strict=True)]
        text = fmt.listing(each)
    scale = f"on the scale of the {model.predictor.removeprefix('mean ')}, " * bool(model.base)
    text = fmt.capital(f"{scale}{text}.")
    if "intraclass" not in model.results.tables:
        return text
    shares = view.estimates("intraclass", _INTRACLASS, lambda r: group_label(r["group"], view))
    each = [f"{quote(e)} for {e.term}" for e in shares]
    left = "unexplained " * bool(model.predictors)
    how = " on the latent scale" * bool(model.base and RESIDUAL not in set(rows["group"]))
    how += " in an average observation" * any(own.terms for own in model.settings.random)
    return (
        f"{text} The intraclass correlation, which is the share of the {left}variance that lay "
        f"between levels{how}, was {fmt.listing(each)}."
    )


def _singular(model: ModelView, group: str) -> str:
    rows, name = model.results.rows("variances", group=group), group_label(group, model.view)
    if not (zero := rows["term"][rows["estimate"] == 0].tolist()):
        return f"the random effects of {name} were estimated to be perfectly correlated"
    labels = [f"the {spread_label(group, term, model.view)}" for term in zero]
    return f"{fmt.listing(labels)} {'were' if zero[1:] else 'was'} estimated as 0"


def _checks(model: ModelView, varying: Varying) -> Iterator[Check]:
    if varying.visits:
        return
    text = "No SD was estimated as 0, and no correlation as ±1."
    if varying.singular:
        text = (
            f"{fmt.capital(fmt.listing([_singular(model, name) for name in varying.singular]))}. "
            "The data hold too little information to show that variation, which does not mean "
            "that there is none, and the classical limits may be too narrow. The posterior allows "
            "for it. A random slope may be removed; keep an intercept that the design calls for."
        )
    yield Check("Singular fit", not varying.singular, text)
    name, size = min(varying.sizes.items(), key=lambda pair: pair[1])
    if size < _FEW_GROUPS:
        text = (
            f"The variance between levels of {group_label(name, model.view)} rests on {size} of "
            "them. It is poorly known, and so is any comparison between them, whatever the "
            "number of rows. Its posterior depends on the prior."
        )
        yield Check("Number of groups", None, text)


def _variances(model: ModelView) -> Table:
    found = sds(model)
    columns = {"Source": [fmt.capital(each.term) for each in found], **column(found)}
    notes = [
        "Limits are approximate: they take mean squares to be chi-square, on Satterthwaite's df.",
        "An SD estimated as 0 has none." * any(math.isnan(each.lower) for each in found),
        "A random intercept is at 0 of the predictors that have random effects."
        * any(own.terms and own.intercept for own in model.settings.random),
    ]
    return table("variances", "Standard deviations", columns, notes)


def _correlations(model: ModelView) -> Table | None:
    if (rows := model.results.tables.get("correlations")) is None:
        return None
    columns = {
        "Group": (fmt.capital(group_label(group, model.view)) for group in rows["group"]),
        "Between": rows["term"] + " and " + rows["other"] if len(rows) else [],
        "Correlation": (fmt.number(value, 0.1) for value in rows["estimate"]),
    }
    return table("correlations", "Correlations", columns, words=2, folded=True)
