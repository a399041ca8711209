"""Whether the hazards are proportional, and whether the curves rest on enough."""

from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.formula.terms import Term
from twinfer.kinds.survival.phrases import Course, Hazards
from twinfer.present.section import Check

_CLEAR_P = 0.05
# χ² for each event, where a ratio between two equal arms drifts by a tenth. In a large sample the
# test detects less than that, which does not matter.
_MATERIAL_DRIFT = 2e-4
_FEWEST_EVENTS = 10
_FEWEST_AT_RISK = 5


def is_testable(model: Hazards) -> bool:
    enough = model.fit["events"] >= _FEWEST_EVENTS and not model.separation
    return enough and bool(model.results["proportionality"]["p_value"].notna().any())


def drifting(model: Hazards) -> list[Term]:
    """The terms that fail. The focus is judged alone, and the others by Bonferroni."""
    terms, own = model.formula.terms, model.formula.reading(model.predictors[0])
    tests = model.results["proportionality"].itertuples()
    return [
        term
        for term, test in zip(terms, tests, strict=False)
        if test.p_value < _CLEAR_P / (len(own) if term in own else len(terms))
        and test.statistic > _MATERIAL_DRIFT * model.fit["events"]
        and is_testable(model)
    ]


def proportional(model: Hazards) -> Check:
    name, tests = "Proportional hazards", model.results["proportionality"].set_index("term")
    if not is_testable(model):
        return Check(name, None, "There are too few events, in all or in a group, to judge this.")
    p, failed = tests["p_value"].map(fmt.p_equals), drifting(model)
    if not failed:
        text = "No hazard ratio changed both clearly and materially with time"
        return Check(name, True, f"{text}: {p.iloc[-1]} for the whole model.")
    each = fmt.listing([f"{model.term_label(term)} ({p[term.name]})" for term in failed], most=6)
    if not set(failed) & set(model.formula.reading(model.predictors[0])):
        advice = "What is only adjusted for can go in strata(), a number once it is cut into bands."
    elif model.course.column:
        advice = "Report the curves and restricted means with it."
    else:
        advice = "Cut the predictor into bands to compare curves and restricted means."
    text = f"Hazards are not proportional for {each}, so such a ratio is an average over time."
    return Check(name, False, f"{text} {advice}")


def of_curves(course: Course) -> Iterator[Check]:
    results, settings = course.results, course.view.settings
    tables = [results[course.table]] * bool(settings.at) + [results["restricted_means"]]
    unknown = {time for own in tables for time in own["time"][own["estimate"].isna()]}
    if unknown:
        last = results["curves"].groupby("group", sort=False)["time"].max()
        times = fmt.listing([course.time(time) for time in sorted(unknown)], most=4)
        text = (
            f"Follow-up ends at {course.time(float(f'{last.min():.5g}'))}"
            f"{course.group(last.idxmin())}, so an estimate at {times} is missing. Choose earlier "
            "times in `at` and `horizon`, in the unit of the time."
        )
        yield Check("Follow-up", False, text)
    for group in thin_groups(course)[:1]:
        text = (
            f"An event{course.group(group)} came while under {_FEWEST_AT_RISK} had entered, and "
            "moves the whole of the curve after it, so the answer does not quote the curves. Start "
            "later, with a derived entry such as pmax(start, 70) and a `where` for those still at "
            "risk then. Hazard ratios are not affected."
        )
        yield Check("Delayed entry", False, text)


def thin_groups(course: Course) -> list[str]:
    """Those with an event before enough had entered."""
    curves = course.results["curves"].groupby("group", sort=False)
    early = {str(group): steps.iloc[: steps["at_risk"].argmax()] for group, steps in curves}
    return [g for g, own in early.items() if own["events"][own["at_risk"] < _FEWEST_AT_RISK].any()]
