"""Three regressions, the bias that each gives at the decision levels, and limits of agreement."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from twinfer.data import Data
from twinfer.kinds.method_comparison import diagnostics, lines, ratings
from twinfer.kinds.method_comparison.facts import MOST_RESAMPLED
from twinfer.kinds.method_comparison.refusals import are_ratings
from twinfer.kinds.method_comparison.settings import Settings
from twinfer.results import Results, as_facts
from twinfer.stats.student import critical_value

_DEMINGS = {"deming": lines.deming, "weighted_deming": lines.weighted_deming}
_BATCH = 250
_REACH = 1.96


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    if are_ratings(data.frame):
        return ratings.analyse(data, settings)
    x, y = (data.frame[name].to_numpy() for name in (settings.reference, settings.candidate))
    n, rng, ratio = len(x), np.random.default_rng(seed), settings.error_ratio
    scales = diagnostics.on_scales(y - x, x, y)
    some = rng.choice(n, MOST_RESAMPLED, replace=False) if n > MOST_RESAMPLED else np.arange(n)
    m, shrink = len(some), math.sqrt(len(some) / n)

    fits = {"passing_bablok": lines.passing_bablok(x, y, settings.confidence)}
    refits: dict[str, Callable[[np.ndarray], np.ndarray]] = {}
    for method in list(_DEMINGS)[: len(scales)]:
        refits[method] = partial(_in_batches, partial(_DEMINGS[method], x[some], y[some], ratio))
        line = _DEMINGS[method](x, y, ratio, np.ones(n))
        error = shrink * math.sqrt(m - 1) * refits[method](1 - np.eye(m)).std(axis=0)
        reach = critical_value(settings.confidence, n - 2) * error
        fits[method] = np.array([line, line - reach, line + reach, error])
    refits["passing_bablok"] = partial(lines.resampled_passing_bablok, x[some], y[some])

    resampled: dict[str, list[np.ndarray]] = {method: [] for method in fits}
    for done in range(0, settings.resamples, 8 * _BATCH):
        drawn = rng.integers(m, size=(min(8 * _BATCH, settings.resamples - done), m))
        counts = np.array([np.bincount(row, minlength=m) for row in drawn])
        for method, refit in refits.items():
            resampled[method].append(refit(counts))
    found = diagnostics.scatter(x, y, fits["passing_bablok"][0], settings)
    levels, grid = np.array(settings.decision_levels or _quartiles(x)), np.linspace(*found.span, 60)
    bias, arrays = [], {}
    for method, fit in fits.items():
        others = np.concatenate(resampled[method])
        if m < n:
            others = fit[0] + shrink * (others - np.median(others, axis=0))
        at = partial(_heights, fit[0], others, settings.confidence)
        bias.append(_bias(method, levels, at(levels) - levels, settings))
        arrays[method] = np.array([grid, *at(grid)])
    names = ("estimate", "lower", "upper", "std_error")
    regression = [
        {"method": method, "term": term} | dict(zip(names, numbers, strict=False))
        for method, fit in fits.items()
        for term, numbers in zip(("intercept", "slope"), fit.T, strict=True)
    ]
    tables = {
        "regression": pd.DataFrame(regression),
        "bias": pd.concat(bias, ignore_index=True),
        "agreement": pd.DataFrame(_agreement(scales, settings.confidence)),
    }
    return Results(tables, as_facts(found), arrays)


def _in_batches(fit: Callable[[np.ndarray], np.ndarray], counts: np.ndarray) -> np.ndarray:
    """Few enough at a time to stay in the processor's cache."""
    step = 1 + _BATCH**2 // counts.shape[1]
    return np.concatenate([fit(counts[at : at + step]) for at in range(0, len(counts), step)])


def _quartiles(x: np.ndarray) -> list[float]:
    quartiles = np.quantile(x, [0.25, 0.5, 0.75])
    spread = np.ptp(quartiles) or np.ptp(x)
    return np.unique(quartiles.round(-math.floor(math.log10(spread / 2))) + 0.0).tolist()


def _heights(line: np.ndarray, others: np.ndarray, confidence: float, at: np.ndarray) -> np.ndarray:
    """The line at these values of x, and percentile limits from the resampled `others`."""
    powers, tails = np.array([np.ones(len(at)), at]), [(1 - confidence) / 2, (1 + confidence) / 2]
    return np.array([line @ powers, *np.quantile(others @ powers, tails, axis=0)])


def _bias(method: str, levels: np.ndarray, bias: np.ndarray, settings: Settings) -> pd.DataFrame:
    bias = np.where(abs(bias) < 1e-10 * abs(levels), 0, bias)
    estimate, lower, upper = bias
    table = pd.DataFrame(
        {"method": method, "level": levels, "estimate": estimate, "lower": lower, "upper": upper}
    )
    percents = 100 * bias / np.where(levels > 0, levels, np.nan)
    table[["percent", "percent_lower", "percent_upper"]] = percents.T
    if settings.allowable:
        most = np.array([max(size.at(level) for size in settings.allowable) for level in levels])
        edge = most * (1 + 1e-9)
        cases = np.array([(-edge <= lower) & (upper <= edge), (lower > edge) | (upper < -edge)])
        table["allowable"] = most
        # Ties can leave an interval with no width, which shows nothing.
        wide = upper - lower > 1e-9 * most
        table["verdict"] = np.select([*cases & wide], ["within", "beyond"], "inconclusive")
    return table


def _agreement(scales: dict[str, np.ndarray], confidence: float) -> Iterator[dict[str, object]]:
    """A limit is a normal quantile, so its exact interval is from the non-central t."""
    tails = np.array([1 - confidence, 1 + confidence]) / 2
    for scale, values in scales.items():
        n, mean, sd = len(values), values.mean(), values.std(ddof=1)
        for term, z in {"bias": 0, "lower_limit": -_REACH, "upper_limit": _REACH}.items():
            lower, upper = mean + sd / math.sqrt(n) * stats.nct.ppf(tails, n - 1, z * math.sqrt(n))
            numbers = {"estimate": mean + z * sd, "lower": lower, "upper": upper, "sd": sd}
            yield {"scale": scale, "term": term} | numbers
