"""The section of the report on a time to an event."""

import math
from collections.abc import Iterator
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.estimates import Estimate
from twinfer.kinds.survival import checks, tables
from twinfer.kinds.survival.phrases import Course, Hazards, durations, median_text
from twinfer.kinds.survival.settings import Settings
from twinfer.present.compose import compose
from twinfer.present.levels import named
from twinfer.present.model.checks import events_check, separation_check
from twinfer.present.model.section import model_section
from twinfer.present.model.tables import term_tests
from twinfer.present.section import Section
from twinfer.present.sentences import interval_name, p_of, quote
from twinfer.present.view import View

_MOST_GROUPS_QUOTED = 4
_MOST_TIMES_QUOTED = 2
_CURVES = (
    "Confidence intervals of survival curves and cumulative incidences are pointwise, on the "
    "log–log scale, and give those of medians; median follow-up is by reverse Kaplan–Meier."
)
_KAPLAN_MEIER = (
    "Kaplan EL, Meier P (1958). Nonparametric estimation from incomplete observations. Journal of "
    "the American Statistical Association 53, 457–481."
)
_AALEN_JOHANSEN = (
    "Aalen OO, Johansen S (1978). An empirical transition matrix for non-homogeneous Markov chains "
    "based on censored observations. Scandinavian Journal of Statistics 5, 141–150."
)
_COX = (
    "Cox DR (1972). Regression models and life-tables. Journal of the Royal Statistical Society B "
    "34, 187–220."
)
_GRAMBSCH = (
    "Grambsch PM, Therneau TM (1994). Proportional hazards tests and diagnostics based on weighted "
    "residuals. Biometrika 81, 515–526."
)


def write(view: View[Settings]) -> Section:
    course = Course(view)
    events = view.results["follow_up"]["events"].iloc[-1]
    source = _AALEN_JOHANSEN if course.competes else _KAPLAN_MEIER
    sentences = [f"{fmt.capital(clause)}." for clause in _curves(course) if clause]
    if not course.formula.terms:
        times, among = fmt.count(events, "time"), f"in {fmt.count(events)}"
        return compose(
            view,
            question=f"How soon does {course.event} occur?",
            finding=f"{course.event} occurred {times if course.split else among}",
            further=sentences,
            methods=_methods(course),
            conventions=[_CURVES],
            tables=tables.of_curves(course),
            checks=checks.of_curves(course),
            references=[source],
        )
    model = Hazards(view)
    drifting = [t for t in checks.drifting(model) if model.predictors[0] in t.columns]
    if not (model.focus in model.design.levels and 1 < len(course.groups) <= _MOST_GROUPS_QUOTED):
        sentences.insert(0, f"The analysis rests on {fmt.count(events, 'event')}.")
    section = model_section(
        model,
        tests=term_tests(model),
        further=[*(_not_proportional(model, drifting[0].name) if drifting else ()), *sentences],
        methods=[
            "Crude ratios were stratified too." * bool(course.strata and model.predictors[1:]),
            *_methods(course),
        ],
        conventions=[
            _CURVES,
            "Cox models (Cox 1972) used Efron's method for ties, with Wald confidence intervals; "
            "proportional hazards were tested by score tests against Kaplan–Meier time (Grambsch "
            "and Therneau 1994).",
            "Their posteriors used the partial likelihood."
            * (view.settings.sampled and not view.settings.cluster),
        ],
        tables=[tables.proportionality(model)],
        checks=[
            checks.proportional(model),
            separation_check(model) if model.separation else None,
            events_check(model, events, "events"),
            *checks.of_curves(course),
        ],
        references=[source, _COX, _GRAMBSCH],
    )
    first, *rest = section.tables
    return replace(section, tables=[first, *tables.of_curves(course), *rest])


def _each(course: Course, texts: dict[str, str]) -> str:
    """The reference comes last, as it does in a comparison."""
    order = [*course.groups[1:], course.groups[0]]
    return fmt.listing([texts[group] + course.group(group) for group in order])


def _quoted(course: Course, found: list[Estimate]) -> str:
    known = {e.term: quote(e, beside=found) for e in found if not math.isnan(e.estimate)}
    return _each(course, dict.fromkeys(course.groups, "beyond the follow-up") | known)


def _curves(course: Course) -> Iterator[str]:
    total, test = course.results["follow_up"].iloc[-1], course.log_rank()
    if course.competes:
        rivals = fmt.count(total["competing"], "competing event")
        yield f"follow-up also ended in {rivals} ({course.rivals})"
    if len(course.groups) <= _MOST_GROUPS_QUOTED and _quotable(course):
        first, *others = _readings(course)
        lead = "without adjustment, " * bool(course.formula.predictors[1:])
        lead = lead if course.column else "overall, " * bool(course.formula.terms)
        yield from (lead + first + f"; {test}" * bool(test), *others)
    elif test:
        yield f"the curves{f' of {course.time_to}' * course.recurs}{course.by} gave a {test}"
    if not (math.isnan(total["median"]) or course.split):
        yield f"median follow-up was {fmt.with_unit(durations(total['median'])[0], course.unit)}"


def _quotable(course: Course) -> bool:
    """Someone with several periods may move between the curves, or have several events."""
    return not (course.split or checks.thin_groups(course))


def _readings(course: Course) -> Iterator[str]:
    """The medians, and the curves at the last times asked for, or where there is no median."""
    medians = course.medians()
    if reached := any(not math.isnan(found.estimate) for found in medians):
        texts = {e.term: median_text(e, course.unit, f"{interval_name(e)} ") for e in medians}
        yield f"{course.median} was {_each(course, texts)}"
    elif medians:
        yield f"{course.median} was not reached{' in any group' * bool(course.column)}"
    asked = sorted(set(course.view.settings.at or ()))[-_MOST_TIMES_QUOTED:]
    for time in asked or [course.horizon] * (not reached):
        what = f"{'the ' * (course.height != 'survival')}{course.height}"
        yield f"{what} at {course.time(time)} was {_quoted(course, course.heights(time))}"


def _not_proportional(model: Hazards, term: str) -> Iterator[str]:
    course, test = model.course, model.results.row("proportionality", term=term)
    yield (
        f"Hazards were not proportional for {model.labels(model.predictors[:1])} "
        f"({p_of(Estimate.of(test))}), so a hazard ratio is "
        "only an average over the follow-up."
    )
    gaps = [gap for gap in course.differences() if not math.isnan(gap.estimate)]
    if course.column and gaps and _quotable(course):
        reference = named(course.view, course.column, course.groups[0])
        each = fmt.listing([f"{quote(gap)}{course.group(gap.term)}" for gap in gaps], most=4)
        crude = ", and without adjustment" * bool(model.predictors[1:] or course.strata)
        yield (
            f"Compared with {reference}{crude}, the {course.mean} up to "
            f"{course.time(course.horizon)} differed by {each}."
        )


def _methods(course: Course) -> Iterator[str]:
    view, statuses, times = course.view, course.statuses, course.formula.times
    if course.recurs:
        counted = "The model counted every event (Andersen–Gill). " * bool(course.formula.terms)
        yield f"{counted}Curves and their tests were of the {course.time_to}."
    elif course.split:
        yield "Follow-up was divided into periods, each at risk from its own start."
    elif times[1:]:
        yield "Time at risk began at entry, to allow for its delay (left truncation)."
    if course.competes:
        yield (
            f"{fmt.capital(course.rivals)} competed with {course.event}, whose cumulative "
            "incidence was estimated by the Aalen–Johansen method (Aalen and Johansen 1978)."
        )
    else:
        yield "Curves were estimated by the Kaplan–Meier method (Kaplan and Meier 1958)."
    if test := course.log_rank().partition(" p ")[0]:
        yield f"The curves{course.by} were compared by the {test} test."
    if view.settings.cluster:
        yield (
            f"The limits{' and test' * bool(test)} of the curves allowed for clustering by "
            f"{view.label(view.settings.cluster_column)}, by the infinitesimal jackknife."
        )
    if statuses.censored and (view.settings.event or view.settings.censored):
        status = view.label(course.formula.status or "")
        values = fmt.listing([f"“{level}”" for level in statuses.censored], "or")
        yield f"Times were censored where {status} was {values}."
    chosen = ", which at least a tenth of each group reached" * (not view.settings.horizon)
    yield f"Restricted means ran to {course.time(course.horizon)}{chosen}."
