"""Whether values look normal, once allowance is made for their rounding."""

import numpy as np
from scipy import special

from twinfer.stats.order_statistics import recording_step

# Stephens's 5% point, for a normal distribution whose mean and SD are estimated.
CRITICAL_VALUE = 0.752


def unrounded(ordered: np.ndarray) -> np.ndarray:
    """Spread each run of ties evenly over its rounding step, or ties alone would fail a test."""
    _, first, run, ties = np.unique(
        ordered, return_index=True, return_inverse=True, return_counts=True
    )
    within = (np.arange(len(ordered)) - first[run] + 0.5) / ties[run] - 0.5
    # Values above zero stay so.
    step = np.minimum(recording_step(ordered), ordered if ordered[0] > 0 else np.inf)
    return ordered + within * step


def anderson_darling(ordered: np.ndarray) -> float:
    """A² with Stephens's correction. Importing SciPy's would double a small analysis's time."""
    n = len(ordered)
    z = (ordered - ordered.mean()) / ordered.std(ddof=1)
    logs = special.log_ndtr(z) + special.log_ndtr(-z[::-1])
    return float((-n - np.arange(1, 2 * n, 2) @ logs / n) * (1 + 0.75 / n + 2.25 / n**2))


def skewness(values: np.ndarray) -> float:
    """0 for a constant, where SciPy's warns and gives NaN."""
    centred = values - values.mean()
    z = centred / (centred.std() or 1.0)
    return float((z * z * z).mean())
