"""Choosing a cut-off from the data, and what it would achieve in new data. Higher is positive."""

import math

import numpy as np

from twinfer.stats.roc import Scores


def youden(cases: np.ndarray, controls: np.ndarray) -> int:
    """From the counts at each value: the first one that is positive under the best cut-off.

    Of equally good ones, the most sensitive.
    """
    gains = np.cumsum(controls * cases.sum() - cases * controls.sum())
    return int(gains[:-1].argmax()) + 1


def roundest(below: float, at: float) -> float:
    """The shortest number above `below` and up to `at`, as any of them divides the data alike."""
    for digits in range(-math.ceil(math.log10(max(abs(below), abs(at)))), 330):
        for found in (round((below + at) / 2, digits), round(at, digits)):
            if below < found <= at:
                return found + 0.0
    return at


def resamples_for(n: int) -> int:
    """The choice flatters a large sample so little that few will do."""
    return int(np.clip(5e6 // n, 20, 2000))


def optimism(found: Scores, rng: np.random.Generator) -> np.ndarray:
    """How much the choice flatters sensitivity and specificity, after Efron's .632 estimator.

    Each resample's cut-off is tried on the resample and on the rows that it left out. Trying it on
    the whole sample, as Harrell does, leaves a third of the bias.
    """
    size = len(found.values)
    places = [np.repeat(np.arange(size), own.astype(int)) for own in (found.events, found.others)]
    right, tried = np.zeros((2, 2)), np.zeros((2, 2))
    for _ in range(resamples_for(sum(map(len, places)))):
        drawn = [np.bincount(rng.integers(n, size=n), minlength=n) for n in map(len, places)]
        counts = [np.bincount(own, n, size) for own, n in zip(places, drawn, strict=True)]
        seen = np.flatnonzero(counts[0] + counts[1])
        at = youden(counts[0][seen], counts[1][seen]) if len(seen) > 1 else 0
        positive = found.values >= found.values[seen[[max(at - 1, 0), at]]].mean()
        for index, correct in enumerate((positive[places[0]], ~positive[places[1]])):
            weights = np.array([drawn[index], drawn[index] == 0])
            right[index] += weights @ correct
            tried[index] += weights.sum(axis=1)
    return 0.632 * np.subtract(*(right / tried).T)
