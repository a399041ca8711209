"""The logistic function."""

import numpy as np


def log_sigmoid(log_odds: np.ndarray) -> np.ndarray:
    """The log of the probability, exact in both tails. Much faster than SciPy's `log_expit`."""
    tail = np.abs(log_odds)
    np.log1p(np.exp(np.negative(tail, out=tail), out=tail), out=tail)
    return np.subtract(np.minimum(log_odds, 0), tail, out=tail)
