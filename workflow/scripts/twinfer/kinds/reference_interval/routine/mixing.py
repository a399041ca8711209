"""Whether values that are said to be from healthy people look like routine results."""

import numpy as np
from scipy import special

from twinfer.kinds.reference_interval.routine.histogram import Histogram
from twinfer.kinds.reference_interval.routine.inference import infer
from twinfer.kinds.reference_interval.settings import Settings

FEWEST_VALUES = 100
_FEWEST_BINS = 8
_UNMIXED = 0.01
_WIDER = 0.2


def looks_mixed(
    ordered: np.ndarray, floor: float, settings: Settings, seed: np.random.SeedSequence
) -> bool | None:
    """None if it cannot be told. `ordered` holds −∞ for each value below `floor`.

    A large sample departs from any one shape. So the rest must also push a limit out, by a good
    part of the main population's width.
    """
    if len(ordered) < FEWEST_VALUES:
        return None
    histogram = Histogram.of(np.maximum(ordered, floor), np.isinf(ordered))
    if len(histogram.counts) < _FEWEST_BINS:
        return None
    posterior = infer(histogram, "both", np.random.default_rng(seed))
    shares = np.array([0.025, 0.975])
    fitted = posterior.values(special.ndtri(shares))
    seen = np.maximum(ordered[(shares * len(ordered)).astype(int)], floor)
    excess = (seen - fitted) * [-1, 1] / np.diff(fitted)
    asked = [side in settings.shares for side in ("lower", "upper")]
    return bool(posterior.unmixed < _UNMIXED and np.median(excess[:, asked].sum(axis=1)) > _WIDER)
