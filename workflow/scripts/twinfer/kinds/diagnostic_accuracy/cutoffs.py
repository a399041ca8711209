"""Choosing a cut-off from the data, and what it would achieve in new data. Higher is positive."""

import math

import numpy as np

from twinfer.resampling.engine import Units, count_batches


def youden(ordered: np.ndarray, ill: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The values on either side of the best cut-off, for each row of `counts` of sorted values.

    Of equally good ones, the most sensitive. Every row counts as many cases as `ill` has.
    """
    gains = (counts * np.where(ill, ill.sum() - len(ill), ill.sum())).cumsum(axis=1)
    seen = counts.cumsum(axis=1, dtype=np.int32)
    divides = (np.diff(ordered, append=np.inf) > 0) & (seen > 0) & (seen < len(ill))
    below = np.where(divides, gains, -np.inf).argmax(axis=1, keepdims=True)
    above = (seen > np.take_along_axis(seen, below, axis=1)).argmax(axis=1)
    return ordered[[below[:, 0], above]]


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


def optimism(ordered: np.ndarray, ill: np.ndarray, seed: np.random.SeedSequence) -> np.ndarray:
    """How much the choice flatters sensitivity and specificity, after Efron's .632 estimator.

    Each resample's cut-off is tried on the resample and on the rows that it left out. Trying it on
    the whole sample, as Harrell does, leaves a third of the bias.
    """
    right, tried = np.zeros((2, 2, len(ill)), np.int32)
    for counts in count_batches(Units(ill.astype(np.intp)), resamples_for(len(ill)), seed):
        correct = (ordered >= youden(ordered, ill, counts).mean(axis=0)[:, None]) == ill
        weights = np.array([counts, counts == 0])
        right += (weights * correct).sum(axis=1, dtype=np.int32)
        tried += weights.sum(axis=1, dtype=np.int32)
    classes = np.c_[ill, ~ill].astype(float)
    return 0.632 * np.subtract(*(right @ classes / (tried @ classes)))
