"""The analysis that each kind offers for a table, if a statistician would run it.

A kind adds a function here. What it offers is tried on the data before it is drafted, and a
setting that is None is left out.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from twinfer.draft import vocabulary as words
from twinfer.draft.roles import Roles, is_cut_from
from twinfer.formatting import exact
from twinfer.formula.binary_outcome import positive_level

Offer = dict[str, Any] | None
Offering = Callable[[Roles], Offer]
_ROWS_PER_PARAMETER = 10


@dataclass(frozen=True)
class Suggestion:
    name: str
    kind: str
    question: str
    settings: Offering


SUGGESTIONS: list[Suggestion] = []


def _offers(name: str, kind: str, question: str) -> Callable[[Offering], Offering]:
    def register(settings: Offering) -> Offering:
        SUGGESTIONS.append(Suggestion(name, kind, question, settings))
        return settings

    return register


@_offers("comparison", "two_groups", "do two groups differ? (t test, Mann-Whitney)")
def _two_groups(r: Roles) -> Offer:
    if not (r.measurement and r.group) or r.baseline:
        return None
    settings: dict[str, Any] = {"outcome": r.measurement, "group": r.group}
    if r.within and r.frame[r.group].dtype == float:
        settings["levels"] = [exact(r.frame[r.group].min()), exact(r.frame[r.group].max())]
    elif r.levels(r.group) != 2:
        return None
    return settings | {"pair_by": r.within}


@_offers("risks", "two_groups", "do two groups' risks differ? (risk difference and ratio)")
def _risks(r: Roles) -> Offer:
    if not (r.binary and r.assigned and r.levels(r.group) == 2):
        return None
    return {"outcome": r.binary, "event": r.event, "group": r.group, "pair_by": r.within}


@_offers("regression", "linear_model", "what does a measurement depend on? (regression, ANOVA)")
def _linear_model(r: Roles) -> Offer:
    if not r.measurement:
        return None
    predictors = _predictors(r, r.measurement, r.frame[r.measurement].count())
    if predictors == [r.group] and (r.levels(r.group) == 2 or r.frame[r.group].dtype == float):
        return None
    if not r.group and len(r.numbers) == 2 and _may_be_two_samples(r):
        return None
    if len(predictors) == 2 and _is_factorial(r, predictors):
        return _model(r.measurement, predictors, "*")
    model = _model(r.measurement, predictors + [r.within] * bool(r.within))
    return model and model | _against_control(r)


@_offers("odds", "logistic_model", "what are the odds of an event?")
def _logistic_model(r: Roles) -> Offer:
    if not r.binary or (fewer := r.frame[r.binary].value_counts().min()) < _ROWS_PER_PARAMETER:
        return None
    model = _model(r.binary, _predictors(r, r.binary, fewer))
    return model and model | {"event": r.event} | _against_control(r)


@_offers("rates", "count_model", "what does a count of events depend on? (negative binomial)")
def _count_model(r: Roles) -> Offer:
    model = r.tally and _model(r.tally, _predictors(r, r.tally, r.frame[r.tally].count()))
    return model | {"exposure": r.exposure} if model else None


@_offers("grades", "ordinal_model", "what does a grade depend on? (proportional odds)")
def _ordinal_model(r: Roles) -> Offer:
    if not r.grade:
        return None
    return _model(r.grade, _predictors(r, r.grade, r.frame[r.grade].count() / 2))


@_offers("time_to_event", "survival", "how long until an event? (Kaplan-Meier, Cox)")
def _survival(r: Roles) -> Offer:
    if not r.survival:
        return None
    (time, end), rest = r.survival, [name for name in r.frame if name not in r.survival]
    usual = r.those(words.is_adjusted_for, (n for n in rest if n in (*r.numbers, *r.factors)))
    small = (n for n in r.factors if n in rest and r.levels(n) < 5)
    groups = (n for n in small if not words.is_censoring(r.headings[n]))
    own = replace(r, group=r.group or next(groups, None), covariates=usual)
    predictors = _predictors(own, time, r.frame[end].count() / 3)
    starts = [name for name in rest if name.lower() in ("start", "tstart", "entry")]
    delayed = starts[:1] if time.lower() in ("stop", "tstop", "exit") else []
    if delayed and "where" in r.rows:
        # One period of each person's would leave out the time that it took to reach it.
        return None
    times, terms = (", ".join(map(_name, [*delayed, time, end])), map(_name, predictors))
    settings = {"formula": f"Surv({times}) ~ {' + '.join(terms) or 1}"}
    settings |= _statuses(r.frame[time], r.frame[end], r.headings[end])
    return settings | ({"focus": own.group} if own.group and predictors[1:] else {})


def _statuses(times: pd.Series, status: pd.Series, heading: str) -> dict[str, str]:
    """Where neither words nor R's customs say who was censored, it is those followed longest."""
    levels = list(times.rank(ascending=False).groupby(status).mean().sort_values().index)
    if status.dtype == float or (positive_level(levels) and not words.is_censored(heading)):
        return {}
    likely = [level for level in levels if words.is_without_event(level)]
    if words.marks_the_censored(heading):
        likely += filter(words.is_event, levels)
    elif not words.is_censored(heading):
        likely += ["0"] * ("0" in levels) + ["1"] * (sorted(levels) == ["1", "2"])
    censored = (likely or levels)[0]
    return {"event": status[status != censored].mode()[0], "censored": censored}


@_offers("associations", "independence", "what goes with an outcome? (chi-square, Fisher)")
def _independence(r: Roles) -> Offer:
    outcome = r.category
    features = [r.group] if r.assigned else [name for name in r.factors if name != outcome]
    if not outcome or not features or outcome in features:
        return None
    return {"outcome": outcome, "features": features[:20], "event": r.event}


@_offers("robustness", "stability", "would these predictors survive another sample?")
def _stability(r: Roles) -> Offer:
    if r.assigned or not r.measurement:
        return None
    predictors = _predictors(r, r.measurement, r.frame[r.measurement].count(), most=10)
    return _model(r.measurement, predictors) if len(predictors) > 4 else None


@_offers("median", "bootstrap", "how sure is this statistic?")
def _bootstrap(r: Roles) -> Offer:
    if not r.measurement or r.assigned or (values := r.frame[r.measurement]).nunique() < 15:
        return None
    alone = not (r.group or r.covariates)
    return {"outcome": r.measurement, "statistic": "median"} if alone or values.skew() > 1 else None


@_offers("reference_limits", "reference_interval", "what is the normal range, if all are healthy?")
def _reference_interval(r: Roles) -> Offer:
    analytes = r.those(words.is_analyte, r.numbers)
    if r.assigned or r.binary or r.survival or not analytes or r.frame[analytes[0]].count() < 120:
        return None
    sex = next(iter(r.those(words.is_sex, r.factors)), None)
    return {"outcome": analytes[0], "partition_by": sex}


@_offers("routine_limits", "reference_interval", "what is the normal range, if some are ill?")
def _routine_interval(r: Roles) -> Offer:
    offer = _reference_interval(r)
    return offer | {"population": "routine"} if offer and len(r.frame) >= 1000 else None


@_offers("populations", "mixture", "are there several populations?")
def _mixture(r: Roles) -> Offer:
    if not r.measurement or r.group or r.covariates or r.frame[r.measurement].nunique() < 50:
        return None
    return {"outcome": r.measurement}


def _experiment(name: str, kind: str, question: str) -> None:
    SUGGESTIONS.append(Suggestion(name, kind, question, lambda r: r.experiment.get(kind)))


_experiment("methods", "method_comparison", "do two methods agree? (Passing-Bablok, Bland-Altman)")
_experiment("precision", "precision", "how closely do replicates agree? (CLSI EP05, EP15)")
_experiment("curve", "dose_response", "which dose gives half the response? (EC50)")


@_offers("accuracy", "diagnostic_accuracy", "how well do tests detect a condition? (ROC)")
def _diagnostic_accuracy(r: Roles) -> Offer:
    tests = [name for name in r.numbers if not words.is_background(r.headings[name])]
    if r.assigned or not (r.binary and tests):
        return None
    if not (r.those(words.is_diagnosis, [r.binary]) or r.those(words.is_method, tests) == tests):
        return None
    return {"truth": r.binary, "event": r.event, "tests": tests[:6]}


@_offers("over_time", "linear_model", "how does a measurement change over visits? (mixed model)")
def _mixed_model(r: Roles) -> Offer:
    """The other offers for a trial with several visits take only its last."""
    if not (r.measurement and r.group and r.subject):
        return None
    outcome, group, subject = map(_name, (r.measurement, r.group, r.subject))
    if r.within and r.levels(r.group) > 2:
        slope = f" + {group}" * (r.frame[r.group].dtype == float)
        return {"formula": f"{outcome} ~ {group} + (1{slope} | {subject})"}
    visit, rows = "", dict[str, Any]()
    if isinstance(last := r.rows.get("where"), dict):
        visit, rows = next(iter(last)), {"where": None}
    for name, made in r.made.items():
        if r.measurement in (stack := made.get("stack", {})).get("columns", ()):
            visit, outcome, rows = stack["as"], _name(stack["value"]), {"data": name}
    if not (visit and r.assigned) or r.within:
        return None
    repeated = {"visit": visit, "subject": r.subject}
    return rows | {"formula": f"{outcome} ~ {group} * {_name(visit)}", "repeated": repeated}


@_offers("flow", "flow", "who was left out, and from which arm? (CONSORT diagram)")
def _flow(r: Roles) -> Offer:
    outcome = r.measurement or r.binary or r.tally or r.grade
    if not (r.assigned and r.covariates and outcome and r.frame[outcome].hasnans) or r.within:
        return None
    steps = [{"label": "enrolled"}, {"label": "analysed", "where": f"!is.na(`{outcome}`)"}]
    return {"group": r.group, "steps": steps}


def _against_control(r: Roles) -> dict[str, str]:
    """Several treatments and one control, which the draft has made the reference."""
    levels = r.frame[r.group].unique().dropna() if r.assigned else []
    controls = [level for level in levels if words.is_control(level)]
    first = len(levels) > 2 and controls == list(r.frame[r.group].cat.categories[:1])
    return {"contrasts": "control"} if first else {}


def _is_factorial(r: Roles, factors: list[str]) -> bool:
    """Two factors set by design, with replicates of each combination."""
    if factors[1] not in r.designed or r.those(words.is_block, factors):
        return False
    return bool(r.frame.groupby(factors, observed=False).size().min() > 1)


def _may_be_two_samples(r: Roles) -> bool:
    """Two columns on one scale that hardly go together are more likely groups than x and y."""
    first, second = (r.frame[name] for name in r.numbers)
    named = any(words.is_background(r.headings[name]) or name in "xy" for name in r.numbers)
    sizes = r.frame[r.numbers].abs().mean()
    return not named and sizes.max() < 5 * sizes.min() and not abs(first.corr(second)) > 0.7


def _predictors(r: Roles, outcome: str, information: float, most: int = 4) -> list[str]:
    """The group, and as many covariates as the rows, or the rarer outcome's rows, can bear."""
    chosen = [r.group] if r.group else []
    for name in _distinct(r, outcome):
        trial = [*chosen, name]
        parameters = sum(1 if r.frame[n].dtype == float else r.levels(n) - 1 for n in trial)
        needed = not chosen or name == r.baseline
        needed |= name in r.designed and 2 * parameters <= information
        room = len(chosen) < most and _ROWS_PER_PARAMETER * parameters <= information
        if needed or r.within or room:
            chosen = trial
    return chosen


def _distinct(r: Roles, outcome: str) -> Iterator[str]:
    """The covariates that lose few rows, and say again neither the outcome nor one another."""
    seen, present = [outcome, *filter(None, [r.group])], r.frame[outcome].notna()
    for name in r.covariates[:20]:
        values = r.frame[name]
        if name in seen or values[present].count() < 0.9 * present.sum():
            continue
        if name == r.baseline or not any(_restates(r, name, other) for other in seen):
            seen.append(name)
            yield name


def _restates(r: Roles, name: str, other: str) -> bool:
    pair = r.frame[[name, other]].dropna().head(5000)
    if name in r.numbers and other in r.numbers:
        lone = len(r.numbers) == 2
        return not lone and not abs(pair.corr("spearman").iloc[0, 1]) < 0.97
    if other in r.numbers and is_cut_from(pair[name], pair[other]):
        return True
    return any(
        pair[one].dtype != float and pair.groupby(one)[two].nunique().max() <= 1
        for one, two in ((name, other), (other, name))
    )


def _name(column: str) -> str:
    return column if re.fullmatch(r"[^\W\d_][\w.]*", column) else f"`{column}`"


def _model(outcome: str, predictors: list[Any], joint: str = "+") -> Offer:
    first, *rest = map(_name, (outcome, *predictors))
    return {"formula": f"{first} ~ {f' {joint} '.join(rest)}"} if rest else None
