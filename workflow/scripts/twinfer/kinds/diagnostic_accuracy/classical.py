"""Each test's ROC curve and its accuracy at a cut-off, and the tests compared in pairs."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.formula.binary_outcome import positive_level
from twinfer.kinds.diagnostic_accuracy import cutoffs
from twinfer.kinds.diagnostic_accuracy.facts import Design, Rule
from twinfer.kinds.diagnostic_accuracy.measures import from_ratios, measures
from twinfer.kinds.diagnostic_accuracy.refusals import event_of, values_of
from twinfer.kinds.diagnostic_accuracy.settings import Settings
from twinfer.results import Results, as_facts
from twinfer.stats import paired_proportions
from twinfer.stats.multiplicity import with_holm
from twinfer.stats.proportions import risk_ratio, wilson
from twinfer.stats.roc import Scores, area_under_curve, placements, roc_curve
from twinfer.stats.seeds import named_stream
from twinfer.stats.student import two_sided_p, wald

Row = dict[str, Any]


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    event, confidence = event_of(data, settings), settings.confidence
    ill = (data.frame[settings.truth] == event).to_numpy()
    sizes = np.array([ill.sum(), (~ill).sum()])
    areas, accuracy, counts, curves, rules, placed, correct = [], [], [], {}, {}, {}, {}
    for test in settings.tests:
        values, levels, binary = values_of(data, test)
        # `positive: lower` does not turn around a result that is itself called positive.
        sign = -1 if settings.of("positive", test) == "lower" and not positive_level(levels) else 1
        order = np.argsort(scores := sign * values)
        found = Scores.of(scores[order], 1.0 * ill[order], 1.0 * ~ill[order])
        at, shares = np.empty(len(ill), np.intp), placements(found)
        at[order] = np.searchsorted(found.values, scores[order])
        placed[test] = shares[0][at[ill]], shares[1][at[~ill]]
        area, lower, upper = area_under_curve(found, confidence)
        numbers = {"estimate": area, "std_error": _error(*placed[test])}
        areas.append({"test": test, **numbers, "lower": lower, "upper": upper})
        curves[test] = roc_curve(found)
        curves[test]["threshold"] *= sign

        cutoff = found.values[-1] * sign if binary else settings.of("cutoff", test)
        optimism = np.full(2, np.nan)
        if chosen := isinstance(cutoff, str):
            ranked = scores[order], ill[order]
            below, edge = cutoffs.youden(*ranked, np.ones((1, len(ill)), int))[:, 0].tolist()
            # A rounder number might lie below the detection limit, where it could not be applied.
            undetected = below == found.values[0] and data.substituted.get(test)
            cutoff = sign * (edge if levels or undetected else cutoffs.roundest(below, edge))
            optimism = cutoffs.optimism(*ranked, named_stream(seed, test))
        rules[test] = Rule(binary, chosen, levels[int(cutoff)] if levels else "")
        correct[test] = (scores >= sign * cutoff) == ill
        right = np.array([correct[test][ill].sum(), correct[test][~ill].sum()])
        counts.append([test, *right, *(sizes - right)])
        keys = {"test": test, "cutoff": np.nan if levels else cutoff + 0.0}
        accuracy += [keys | row for row in _accuracy(right, sizes, optimism, settings)]
    names = ["test", "true_positive", "true_negative", "false_negative", "false_positive"]
    tables = {
        "auc": pd.DataFrame(areas),
        "accuracy": pd.DataFrame(accuracy),
        "counts": pd.DataFrame(counts, columns=names),
        "roc": pd.concat(curves, names=["test"]).reset_index(level=0).reset_index(drop=True),
    }
    if len(placed) > 1:
        tables["comparisons"] = with_holm(_areas_compared(placed, confidence))
    if len(fixed := {test: own for test, own in correct.items() if not rules[test].chosen}) > 1:
        tables["differences"] = with_holm(_shares_compared(fixed, ill, confidence))
    design = Design(event, int(sizes[0]), int(sizes[1]), rules, cutoffs.resamples_for(len(ill)))
    return Results(tables, as_facts(design))


def _error(cases: np.ndarray, controls: np.ndarray) -> float:
    """DeLong's, from each row's placement among the other class."""
    return float(np.sqrt(sum(own.var(ddof=1) / len(own) for own in (cases, controls))))


def _accuracy(
    right: np.ndarray, sizes: np.ndarray, optimism: np.ndarray, settings: Settings
) -> Iterator[Row]:
    """`right` and `sizes` are for those with the condition, and then those without."""
    wrong, level = sizes - right, settings.confidence
    prevalence = settings.prevalence or sizes[0] / sizes.sum()
    shares = np.transpose(wilson(right, sizes, level))
    results = np.array([[wrong[1], right[1]], [right[0], wrong[0]]])
    rises, falls = np.transpose(risk_ratio(results, np.c_[sizes, sizes][::-1], level)[1:])
    limits = {"sensitivity": shares[0], "specificity": shares[1]}
    limits |= from_ratios(rises, falls, prevalence)
    if not settings.prevalence:
        called = np.maximum(right + wrong[::-1], 1)
        limits["ppv"], limits["npv"] = np.transpose(wilson(right, called, level))
    both = np.c_[right / sizes, (right / sizes - optimism).clip(0, 1)]
    for measure, (estimate, fair) in measures(both[0], both[1], prevalence).items():
        lower, upper = (np.nan, np.nan) if np.isnan(estimate) else sorted(limits[measure])
        numbers = {"estimate": estimate, "lower": lower, "upper": upper, "corrected": fair}
        yield {"measure": measure} | numbers


def _areas_compared(placed: dict[str, Any], confidence: float) -> Iterator[Row]:
    for first, second in combinations(placed, 2):
        cases, controls = map(np.subtract, placed[first], placed[second])
        estimate, error = cases.mean(), _error(cases, controls) or np.nan
        row = {"first": first, "second": second} | wald(estimate, error, confidence)
        yield row | {"statistic": estimate / error, "p_value": two_sided_p(estimate / error)}


def _shares_compared(correct: dict[str, Any], ill: np.ndarray, level: float) -> Iterator[Row]:
    for first, second in combinations(correct, 2):
        for measure, rows in {"sensitivity": ill, "specificity": ~ill}.items():
            cells = np.bincount((2 * correct[second] + correct[first])[rows], minlength=4)
            estimate, lower, upper = paired_proportions.risk_difference(cells.reshape(2, 2), level)
            p = paired_proportions.mcnemar_p(cells.reshape(2, 2))
            numbers = {"estimate": estimate, "lower": lower, "upper": upper, "p_value": p}
            yield {"first": first, "second": second, "measure": measure} | numbers
