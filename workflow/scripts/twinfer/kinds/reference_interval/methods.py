"""One sample's limits by each method, and the intervals that have a formula."""

from dataclasses import dataclass, field

import numpy as np
from scipy import special

from twinfer.kinds.reference_interval import box_cox, ranks
from twinfer.kinds.reference_interval.refusals import FEWEST_VALUES
from twinfer.kinds.reference_interval.robust import Biweight
from twinfer.kinds.reference_interval.settings import METHODS, Settings
from twinfer.kinds.reference_interval.tally import Tally
from twinfer.resampling.intervals import Bounds
from twinfer.stats.order_statistics import at_position, fewest_for_interval


@dataclass
class Limits:
    """A method's answer, with an entry for each limit."""

    estimates: np.ndarray
    bounds: dict[str, list[Bounds]] = field(default_factory=dict)
    """By interval."""
    fit: box_cox.Fit | None = None


def estimate(ordered: np.ndarray, settings: Settings) -> dict[str, Limits | str]:
    """Each method's limits, or the reason why it has none."""
    tally, shares = Tally.of(ordered), np.array(list(settings.shares.values()))
    found: dict[str, Limits | str] = {}
    for method in (method for method in METHODS if method in settings.methods):
        if method == "nonparametric":
            found[method] = _nonparametric(ordered, shares, settings)
        elif np.isinf(ordered[0]):
            found[method] = "Some values are below a detection limit, so only ranks can be used."
        elif tally.n < FEWEST_VALUES or len(tally.values) < 2:
            found[method] = f"A limit needs at least {FEWEST_VALUES} values, not all the same."
        else:
            compute = {"parametric": _parametric, "box_cox": _box_cox, "robust": _robust}[method]
            found[method] = compute(tally, shares, settings.confidence)
    return found


def _nonparametric(ordered: np.ndarray, shares: np.ndarray, settings: Settings) -> Limits | str:
    n = len(ordered)
    if n < (needed := settings.fewest_for_limit):
        return f"A limit needs at least {needed:,} values."
    bounds = [Bounds(*ranks.rank_bounds(ordered, share, settings)) for share in shares]
    if n < (needed := fewest_for_interval(settings.tail, settings.confidence)):
        bounds = [Bounds(note=f"A rank interval needs at least {needed:,} values.")] * len(shares)
    return Limits(at_position(ordered, shares * (n + 1)), {"rank": bounds})


def _parametric(tally: Tally, shares: np.ndarray, confidence: float) -> Limits:
    n, z = tally.n, special.ndtri(shares)[:, None]
    mean = tally.sizes @ tally.values / n
    sd = np.sqrt(tally.sizes @ (tally.values - mean) ** 2 / (n - 1))
    levels = np.array([1 - confidence, 1 + confidence]) / 2
    in_sds = {
        "normal": z + special.ndtri(levels) * np.sqrt(1 / n + z**2 / (2 * n)),
        "exact": special.nctdtrit(n - 1, z * np.sqrt(n), levels) / np.sqrt(n),
    }
    bounds = {name: [Bounds(*ends) for ends in mean + sds * sd] for name, sds in in_sds.items()}
    return Limits(mean + z[:, 0] * sd, bounds)


def _box_cox(tally: Tally, shares: np.ndarray, confidence: float) -> Limits | str:
    if tally.values[0] <= 0:
        return "The transformation needs every value to be above 0."
    if len(tally.values) < 3 or tally.n < 4:
        return "The transformation needs at least 4 values, 3 of them different."
    fit, z = box_cox.Fit(tally), special.ndtri(shares)
    bounds = [Bounds(*ends) for ends in fit.profile_bounds(z, confidence)]
    return Limits(fit.limits(z), {"profile": bounds}, fit)


def _robust(tally: Tally, shares: np.ndarray, confidence: float) -> Limits | str:
    estimates = Biweight(tally, shares, rough=False)(tally.counts)[:, 0]
    if np.isnan(estimates).any():
        return "Over half of the values are the same, so their median deviation is 0."
    return Limits(estimates)
