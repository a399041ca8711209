"""The tables that come from each group's curve, with no model."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import linalg

from twinfer.kinds.survival.curves import Curve, log_log_limits, median
from twinfer.kinds.survival.settings import Settings
from twinfer.regression.families.cox.fit import Cox
from twinfer.regression.families.cox.risk_sets import Risks
from twinfer.regression.fitted import subset, wald
from twinfer.stats.tails import chi_square_test

_MOST_STEPS = 2000


class Groups:
    def __init__(
        self, family: Cox, groups: pd.Categorical, clusters: np.ndarray | None, settings: Settings
    ) -> None:
        self.family, self.competing, self.groups = family, family.competing, groups
        self.clusters, self.confidence = clusters, settings.confidence
        self.rows = {level: groups.codes == at for at, level in enumerate(groups.categories)}
        times, *positions = family.ranks
        columns = [*positions, family.outcome, self.competing, clusters]
        self.curves = {
            level: Curve(times, *(subset(column, rows) for column in columns))
            for level, rows in self.rows.items()
        }
        self.measure = "incidence" if self.competing.any() else "survival"
        self.horizon = settings.horizon or _horizon([family.stop[at] for at in self.rows.values()])
        first = 0 if family.start is None else family.start.min()
        self.at = sorted(set(settings.at or _round_times(first, self.horizon)))

    def tables(self) -> dict[str, pd.DataFrame]:
        read = [self._read(self.measure, time) for time in self.at]
        means, differences = self._read("restricted_mean", self.horizon)
        readings = pd.concat(own for own, _ in read)
        start, stop = self.family.start, self.family.stop
        entered = {time: True if start is None else start < time for time in self.at}
        at_risk = [
            np.count_nonzero(self.rows[group] & entered[time] & (stop >= time))
            for group, time in readings[["group", "time"]].to_numpy()
        ]
        readings = readings.assign(at_risk=at_risk).sort_index(kind="stable")
        readings[["lower", "upper"]] = log_log_limits(
            readings["estimate"].to_numpy(), readings["std_error"].to_numpy(), self.confidence
        ).T
        tables = {
            self.measure: readings,
            "restricted_means": means,
            "differences": pd.concat([*(own for _, own in read), differences]),
            **self._steps(),
            "tests": self._log_rank(),
        }
        return {name: table.reset_index(drop=True) for name, table in tables.items()}

    def _read(self, measure: str, time: float) -> tuple[pd.DataFrame, pd.DataFrame]:
        """For each group, and for each less the first. Past its follow-up a curve is unknown."""
        curves, is_area = self.curves.values(), measure == "restricted_mean"
        totals, moves = zip(
            *(c.total((time - c.times).clip(0) if is_area else c.times <= time) for c in curves),
            strict=True,
        )
        values = np.array(totals)
        values = values if self.competing.any() else ((time if is_area else 1) - values).clip(0)
        values[[time > c.times[-1] and c.survival[-1] > 0 for c in curves]] = np.nan
        if self.clusters is None:
            influence = linalg.block_diag(*moves)
        else:
            influence = np.array([np.pad(m, (0, self.clusters.max() + 1 - len(m))) for m in moves])
        first, *others = self.curves
        errors = np.linalg.norm(influence, axis=1)
        with np.errstate(all="ignore"):
            own = wald(values, errors, math.inf, self.confidence).iloc[:, :4]
        own.loc[errors == 0, ["lower", "upper"]] = np.nan
        errors = np.linalg.norm(influence[1:] - influence[0], axis=1)
        errors[errors == 0] = np.nan
        gaps = wald(values[1:] - values[0], errors, math.inf, self.confidence)
        keys = {"measure": measure, "contrast": [f"{level} - {first}" for level in others]}
        return (
            pd.DataFrame({"group": list(self.curves), "time": time, **own}),
            pd.DataFrame({**keys, "group": others, "time": time, **gaps.drop(columns="df")}),
        )

    def _steps(self) -> dict[str, pd.DataFrame]:
        steps, medians = [], []
        for group, curve in self.curves.items():
            heights = curve.incidence if self.competing.any() else curve.survival
            lower, upper = log_log_limits(heights, curve.errors(), self.confidence)
            columns = {"estimate": heights, "lower": lower, "upper": upper}
            halves = {name: median(curve.times, own) for name, own in columns.items()}
            medians.append({"group": group, **halves})
            columns |= {key: getattr(curve, key) for key in ("at_risk", "events", "censored")}
            kept = np.unique(np.linspace(0, len(heights) - 1, _MOST_STEPS).round().astype(int))
            shown = {name: own[kept] for name, own in columns.items()}
            steps.append(pd.DataFrame({"group": group, "time": curve.times[kept], **shown}))
        tables = {"curves": pd.concat(steps)}
        return tables if self.competing.any() else tables | {"medians": pd.DataFrame(medians)}

    def _log_rank(self) -> pd.DataFrame:
        """Within strata. With clusters, the score test with a robust variance."""
        family, codes, size = self.family, self.groups.codes.astype(int), len(self.curves)
        if self.clusters is None:
            ties = family.sets.ties
            counts = family.sets.merged(codes).sums(np.eye(size))[np.cumsum(ties) - ties]
            total = counts.sum(axis=1)
            shares, weights = counts / total[:, None], ties * (total - ties) / (total - 1).clip(1)
            excess = np.bincount(codes, family.outcome) - ties @ shares
            variance = np.diag(weights @ shares) - (shares.T * weights) @ shares
        else:
            scores = Risks(np.eye(size)[codes], family.sets, np.zeros(size)).scores()
            sums = np.array([np.bincount(self.clusters, column) for column in scores.T])
            excess, variance = sums.sum(axis=1), sums @ sums.T
        inverse, rank = linalg.pinvh(variance[1:, 1:], atol=1e-9, return_rank=True)
        test = chi_square_test(np.array([excess[1:] @ inverse @ excess[1:]]), np.array([rank]))
        return pd.DataFrame({"test": "log_rank", **test})[: size - 1]


def follow_up(family: Cox, groups: pd.Categorical) -> pd.DataFrame:
    """The median is that of the time from entry to censoring: the reverse Kaplan–Meier."""
    lengths = family.stop if family.start is None else family.stop - family.start
    reverse = replace(family, stop=lengths, start=None)
    found, each = [], [(level, groups == level) for level in groups.categories]
    for group, rows in each + [("all", groups.codes >= 0)] * (len(each) > 1):
        own = subset(reverse, rows)
        counts = (np.count_nonzero(at & rows) for at in (rows, family.outcome, family.competing))
        followed = median(own.ranks[0], np.cumprod(1 - own.hazards(~(own.outcome | own.competing))))
        found.append([group, *counts, lengths @ rows, followed])
    columns = ["group", "n", "events", "competing", "time_at_risk", "median"]
    return pd.DataFrame(found, columns=columns)


def _horizon(stops: list[np.ndarray]) -> float:
    """A time that a tenth of each group reached: the study's end, or else cut to two digits."""
    last = max(map(np.max, stops))
    time = min(np.quantile(own, 0.9, method="lower") for own in stops) or last
    unit = 10.0 ** (math.floor(math.log10(time)) - 1)
    rounded = float(f"{math.floor(time / unit + 1e-9) * unit:.2g}")
    return float(time if time == last and not time % 1 else min(rounded, time))


def _round_times(first: float, horizon: float) -> list[float]:
    """The horizon, and up to five times between the first entry and it."""
    span = horizon - first if horizon > first else horizon
    unit = 10.0 ** math.floor(math.log10(span / 5))
    step = next(unit * size for size in (1, 2, 5, 10, 20) if span <= 5 * unit * size)
    between = range(int(first / step) + 1, round(horizon / step))
    return [*(float(f"{step * at:.6g}") for at in between), horizon]
