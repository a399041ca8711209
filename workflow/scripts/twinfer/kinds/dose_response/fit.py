"""One group's fitted curve, and whether its doses determine the EC50."""

from typing import Any

import numpy as np
from scipy import special

from twinfer.kinds.dose_response import curve
from twinfer.kinds.dose_response.settings import Settings
from twinfer.stats.student import critical_value
from twinfer.stats.trend import trend

# Wald's limit stands unless the profile t there is under this share of what it should be.
_NEAR_PROFILE = 0.85


class Fit:
    def __init__(self, doses: np.ndarray, y: np.ndarray, settings: Settings) -> None:
        self.doses, self.y, self.settings, free = doses, y, settings, settings.free
        self.lowest, self.highest = doses[doses > 0].min(), doses.max()
        found = self.found = curve.Doses.of(doses, y)
        self.rough, self.point = found.pooled(), curve.least_squares(found, settings)
        self.misfit, self.df = found.misfit(self.point), len(y) - len(free)
        # Made-up points that lie exactly on a curve would otherwise be quoted to 15 digits.
        self.variance = max((found.scatter + self.misfit) / self.df, 1e-10 * y.var())
        self.reach = critical_value(settings.confidence, self.df)
        slopes = np.sqrt(found.sizes)[:, None] * curve.gradient(self.point, found.logs)[:, free]
        lengths = np.linalg.norm(slopes, axis=0).clip(1e-150)
        _, values, axes = np.linalg.svd(slopes / lengths, full_matrices=False)
        root, self.covariance = axes / lengths / values.clip(1e-150)[:, None], np.zeros((4, 4))
        self.covariance[np.ix_(free, free)] = self.variance * root.T @ root
        self.errors = np.sqrt(np.diag(self.covariance))
        self.arms = self.reach * self.errors[2] * np.array([-1, 1])
        """From the log EC50 to its limits."""
        if 3 in free:
            self._allow_for_steps()
        explained, shape = len(y) * y.var() / self.variance - self.df, max(len(free) - 1, 1)
        self.p_response = special.fdtrc(shape, self.df, max(explained, 0) / shape)
        self.bracket = self._bracket()
        self.status = self._status()

    def _status(self) -> str:
        bottom, top, middle, slope = self.point
        if not self.p_response < 0.05 or top <= bottom:
            return "flat"
        if not np.log(self.lowest) <= middle <= np.log(self.highest):
            return "above" if middle > np.log(self.highest) else "below"
        rises = int(slope > 0)
        ends = (self.highest, rises), (self.doses.min(), 1 - rises)
        if any(self._could_lie_at(dose, plateau) for dose, plateau in ends):
            return "unplaced"
        widest = 2 * max(np.log(self.highest / self.lowest), 1)
        if np.ptp(self.arms) >= widest:
            return "steep" if self.bracket[0] > 0 else "unplaced"
        self.arms = np.array([*map(self._to_profile, self.arms)])
        return "determined" if np.ptp(self.arms) < widest else "unplaced"

    def _could_lie_at(self, dose: float, plateau: int) -> bool:
        """Noise can mimic a plateau that was never reached, and then Wald's limits mislead."""
        open_end = plateau in self.settings.free and dose > 0
        return open_end and self._profile_t(np.log(dose)) < special.stdtrit(self.df, 0.95)

    def _profile_t(self, middle: float) -> float:
        """How much worse the best curve with this log EC50 fits, as a t statistic."""
        held = curve.least_squares(self.rough, self.settings, middle)
        worse = self.rough.misfit(held) - self.rough.misfit(self.point)
        return np.sqrt(max(worse, 0) / self.variance)

    def _to_profile(self, arm: float) -> float:
        """Towards a plateau that is barely reached, Wald's limit misses one time in ten."""
        for enough in [_NEAR_PROFILE] + [0.99] * 12:
            if (share := self._profile_t(self.point[2] + arm) / self.reach) > enough:
                break
            arm /= max(share, 0.5)
        return arm

    def _allow_for_steps(self) -> None:
        """If a sheer step at a dose beside the EC50 fits about as well, Wald's limits stop short.

        The slope then has no bound, and the EC50 may lie at that dose. Its test is the stricter,
        since a steep curve is only given limits where noise has made it look gentle.
        """
        logs, means, sizes = self.rough.logs, self.rough.means, self.rough.sizes
        middle, slope = self.point[2:]
        strict = critical_value(1 - (1 - self.settings.confidence) / 5, self.df)
        for dose in np.r_[logs[logs < middle][-1:], logs[logs >= middle][:1]]:
            worse = -self.rough.misfit(self.point)
            for plateau, side in enumerate([slope * (logs - dose) < 0, slope * (logs - dose) > 0]):
                fitted = plateau in self.settings.free and side.any()
                height = np.average(means, weights=sizes * side) if fitted else self.point[plateau]
                worse += (sizes * side) @ (means - height) ** 2
            if worse < self.variance * strict**2:
                self.arms = np.sort([*self.arms, dose - middle])[[0, -1]]
            if worse < self.variance * self.reach**2:
                self.errors[3] = np.nan

    def _bracket(self) -> np.ndarray:
        """The doses clearly short of half the response and past it, if at most one is between."""
        bottom, top, _, slope = self.point
        past = np.sign(slope) * (self.rough.means - (bottom + top) / 2)
        doubt = self.reach * np.sqrt(self.variance / self.rough.sizes)
        last = np.flatnonzero(past < -doubt).max(initial=-3)
        first = np.flatnonzero(past > doubt).min(initial=len(past) + 2)
        close = 0 < first - last < 3
        return np.exp(self.rough.logs[[last, first]]) if close else np.full(2, np.nan)

    def summary(self) -> dict[str, Any]:
        """Its row of `fit`, with the test of lack of fit."""
        n, levels, scatter = len(self.y), len(self.found.logs), self.found.scatter
        lack, pure = levels - len(self.settings.free), n - levels
        statistic = self.misfit / lack / (scatter / pure) if lack and scatter else np.nan
        fitted = curve.response(self.point, curve.log_dose(self.doses))
        known = [self.point[at] for at in (0, 1) if at not in self.settings.free]
        return {
            "status": self.status,
            "n": n,
            "doses": levels,
            "lowest_dose": self.lowest,
            "highest_dose": self.highest,
            "residual_sd": np.sqrt(self.variance),
            "r_squared": 1 - self.variance * self.df / (n * self.y.var()),
            "covered": np.ptp(np.r_[fitted, known]) / (self.point[1] - self.point[0]),
            "statistic": statistic,
            "df": lack,
            "df_residual": pure,
            "p_value": special.fdtrc(lack, pure, statistic),
            "p_response": self.p_response,
            "p_spread": trend(fitted, abs(self.y - fitted))[1],
            "bracket_lower": self.bracket[0],
            "bracket_upper": self.bracket[1],
        }

    def drawn(self) -> np.ndarray:
        """Rows of doses, heights and their limits."""
        grid = np.r_[0, np.geomspace(self.lowest, self.highest, 120)]
        logs = curve.log_dose(grid)
        heights, slopes = curve.response(self.point, logs), curve.gradient(self.point, logs)
        band = self.reach * np.sqrt((slopes @ self.covariance * slopes).sum(axis=1).clip(0))
        if self.status != "determined":
            # A curve that the data do not define would mislead, so the means stand in for it.
            heights, band = np.interp(logs, self.rough.logs, self.rough.means), np.nan
        # Wald's band around a steep curve would bulge far past either plateau.
        plateaus = self.point[:2] + self.reach * self.errors[:2] * [-1, 1]
        return np.array([grid, heights, *np.clip([heights - band, heights + band], *plateaus)])
