"""The Box–Cox transformation, fitted by maximum likelihood to a sample and to its resamples.

SciPy's takes neither counts nor a batch, and its power has no bound that suits every unit.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize

from twinfer.kinds.reference_interval.tally import Tally
from twinfer.resampling.totals import totals
from twinfer.stats.student import critical_value

# Far beyond the bend of any analyte: at 0.5 the scale already ends 2 SDs from the centre.
_MOST_BEND = 5.0
_NODES = 25


@dataclass(frozen=True)
class Scale:
    """Transforms standardised logarithms, so that no unit overflows or loses digits.

    The parameter is the bend: the power λ times the SD of the logarithms.
    """

    centre: float
    spread: float

    def logs(self, values: ArrayLike) -> np.ndarray:
        return np.log(np.asarray(values) / self.centre) / self.spread

    def forward(self, values: ArrayLike, bend: ArrayLike) -> np.ndarray:
        return _bent(self.logs(values), bend)

    def back(self, transformed: ArrayLike, bend: ArrayLike) -> np.ndarray:
        """Beyond the end of the scale, the value is 0 or ∞."""
        product = np.multiply(transformed, bend)
        with np.errstate(all="ignore"):
            logs = np.where(product == 0, transformed, np.log1p(np.maximum(product, -1)) / bend)
            return self.centre * np.exp(self.spread * logs)


def _bent(logs: np.ndarray, bend: ArrayLike) -> np.ndarray:
    # So small a bend is as good as none, and can be divided by.
    bend = np.where(np.abs(bend) < 1e-100, 1e-100, bend)
    bent = np.asarray(logs * bend)
    np.expm1(bent.clip(max=200, out=bent), out=bent)
    return np.divide(bent, bend, out=bent)


class Fit:
    """The transformation of one sample of positive values, three or more of them different."""

    def __init__(self, tally: Tally) -> None:
        self.n, self._shares = tally.n, tally.sizes / tally.n
        centre = tally.median
        logs = np.log(tally.values / centre)
        self.scale = Scale(centre, np.sqrt(self._shares @ (logs - self._shares @ logs) ** 2))
        self._logs = logs / self.scale.spread
        self._mean_log = self._shares @ self._logs
        best = optimize.minimize_scalar(
            self._cost, bounds=(-_MOST_BEND, _MOST_BEND), options={"xatol": 1e-7}
        )
        self.bend, self._least_cost = float(best.x), float(best.fun)

    @property
    def power(self) -> float:
        return float(self.bend / self.scale.spread)

    def moments(self, bend: float) -> tuple[float, float]:
        """The transformed values' mean and maximum-likelihood SD."""
        transformed = _bent(self._logs, bend)
        mean = self._shares @ transformed
        transformed -= mean
        return mean, np.sqrt(self._shares @ np.square(transformed, out=transformed))

    def _cost(self, bend: float) -> float:
        """Minus the profile log likelihood, per value."""
        return np.log(self.moments(bend)[1]) - bend * self._mean_log

    def limits(self, z: np.ndarray) -> np.ndarray:
        mean, sd = self.moments(self.bend)
        return self.scale.back(mean + z * sd * np.sqrt(self.n / (self.n - 1)), self.bend)

    def profile_bounds(self, z: np.ndarray, confidence: float) -> np.ndarray:
        """The lowest and highest of each limit in the likelihood region of mean, SD and power.

        So the power's uncertainty counts. The cut-off uses t, as in nonlinear regression.
        """
        df = self.n - 3
        allowed = np.log1p(critical_value(confidence, df) ** 2 / df) / 2

        def spare(bend: float) -> float:
            return allowed - (self._cost(bend) - self._least_cost)

        low, high = (
            end if spare(end) > 0 else optimize.brentq(spare, self.bend, end, rtol=1e-4)
            for end in (-_MOST_BEND, _MOST_BEND)
        )
        bends = low + (high - low) * (1 - np.cos(np.linspace(0, np.pi, 41)[1:-1])) / 2
        mean, sd = np.array([self.moments(bend) for bend in bends]).T
        left = allowed - (np.log(sd) - bends * self._mean_log - self._least_cost)
        # With the SD scaled by `ratio`, the mean may still move by `reach` SDs.
        ratio = np.exp(np.sqrt(allowed) * np.linspace(-1, 1.5 + allowed, 121))[:, None]
        with np.errstate(invalid="ignore"):
            reach = np.sqrt(ratio**2 * (1 + 2 * left - 2 * np.log(ratio)) - 1)
        centre = z[:, None, None] * ratio
        lowest, highest = (
            self.scale.back(mean + sd * (centre + d), bends) for d in (-reach, reach)
        )
        return np.c_[np.nanmin(lowest, axis=(1, 2)), np.nanmax(highest, axis=(1, 2))]


class Refits:
    """Refits the power in a batch of resamples with one matrix product.

    The likelihood is found at powers that crowd around the sample's own, and interpolated.
    """

    def __init__(self, fit: Fit, values: np.ndarray) -> None:
        self.scale, logs = fit.scale, fit.scale.logs(values)
        unit = 0.5 / np.sqrt(fit.n)
        low, high = np.arcsinh((np.array([-1.02, 1.02]) * _MOST_BEND - fit.bend) / unit)
        self._bends = fit.bend + unit * np.sinh(np.linspace(low, high, _NODES))
        transformed = _bent(logs, self._bends[:, None])
        self._powers = np.vstack([np.ones(len(logs)), logs, transformed, transformed**2])

    def __call__(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each resample's bend, and the mean and SD of its transformed values."""
        sums = totals(self._powers, counts)
        n, averages = sums[0], sums[1:]
        averages *= 1 / n
        means, squares = averages[1 : _NODES + 1], averages[_NODES + 1 :]
        variances = squares - means**2
        log_sds = np.log(np.where(variances > 1e-11 * squares, variances, np.inf)) / 2
        costs = log_sds - self._bends[:, None] * averages[0]
        near = costs.argmin(axis=0).clip(1, _NODES - 2) + np.array([[-1], [0], [1]])
        (a, b, c), picked = self._bends[near], (near, np.arange(len(n)))
        first, middle, last = costs[picked]
        rise, fall = (c - b) * (first - middle), (b - a) * (last - middle)
        bend = np.clip(b + ((c - b) * rise - (b - a) * fall) / (2 * (rise + fall)), a, c)
        lagrange = np.array(
            [
                (bend - q) * (bend - r) / ((p - q) * (p - r))
                for p, q, r in ((a, b, c), (b, c, a), (c, a, b))
            ]
        )
        mean, log_sd = ((lagrange * table[picked]).sum(axis=0) for table in (means, log_sds))
        return bend, mean, np.exp(log_sd) * np.sqrt(n / (n - 1))
