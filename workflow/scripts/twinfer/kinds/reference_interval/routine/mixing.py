"""Whether values that are said to be from healthy people look like routine results."""

import numpy as np
from scipy import fft, optimize, special

from twinfer.kinds.reference_interval.routine.criteria import FEWEST_TO_SEE_MIXING
from twinfer.kinds.reference_interval.routine.histogram import Histogram
from twinfer.kinds.reference_interval.routine.inference import infer
from twinfer.kinds.reference_interval.settings import Settings

_FEWEST_BINS = 8
_CLEARLY_BETTER = 20
_WIDER = 0.2
# The ill bend a histogram smoothly, so their deviance lies in the residuals' slowest waves.
# One sound sample in 40 has so much there, and 49 in 50 of those that the mixture would flag.
_WAVES, _BENT = 10, 15


def looks_mixed(
    ordered: np.ndarray, floor: float, settings: Settings, seed: np.random.SeedSequence
) -> bool | None:
    """None if it cannot be told. `ordered` holds −∞ for each value below `floor`.

    A mixture must fit clearly better than one skewed population. As a large sample departs from
    any one shape, the ill must also widen the interval by a good part of the healthy one.
    """
    if len(ordered) < FEWEST_TO_SEE_MIXING:
        return None
    histogram = Histogram.of(np.maximum(ordered, floor), np.isinf(ordered))
    if len(histogram.counts) < _FEWEST_BINS:
        return None
    residuals = _skewed_residuals(histogram)
    if np.square(fft.dct(residuals, norm="ortho")[:_WAVES]).sum() < _BENT:
        return False
    posterior = infer(histogram, "both", np.random.default_rng(seed))
    shares = np.array([0.025, 0.975])
    fitted = posterior.values(special.ndtri(shares))
    seen = ordered[(shares * len(ordered)).astype(int)]
    excess = (np.maximum(seen, floor) - np.maximum(fitted, floor)) * [-1, 1] / np.diff(fitted)
    asked = [side in settings.shares for side in ("lower", "upper")]
    wider = np.median(excess[:, asked].sum(axis=1)) > _WIDER
    return bool(wider and residuals @ residuals - posterior.deviance > _CLEARLY_BETTER)


def _skewed_residuals(histogram: Histogram) -> np.ndarray:
    """Deviance residuals of the best lognormal population with any origin, skewed either way."""
    shares = histogram.counts / histogram.counts.sum()
    low, middle, high = np.interp([0.16, 0.5, 0.84], shares.cumsum()[:-1], histogram.edges)
    edges = 2 * (histogram.edges - middle) / (high - low or np.ptp(histogram.edges))

    def residuals(point: np.ndarray) -> np.ndarray:
        centre, spread, skew = point
        scores = np.log(np.maximum(1 + skew * (edges - centre) / np.exp(spread), 1e-12)) / skew
        expected = np.diff(special.ndtr(scores), prepend=0, append=1) + 1e-9
        return np.sign(shares - expected) * np.sqrt(np.abs(special.kl_div(shares, expected)))

    found = optimize.least_squares(residuals, [0, 0, 0.01], method="lm", ftol=1e-4, x_scale=1)
    return np.sqrt(2 * histogram.weight) * found.fun
