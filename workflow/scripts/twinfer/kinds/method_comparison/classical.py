"""Three regressions, the bias that each gives at the decision levels, and limits of agreement."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from twinfer.data import Data
from twinfer.kinds.method_comparison import diagnostics, lines, ratings
from twinfer.kinds.method_comparison.facts import MOST_RESAMPLED, SUBSET, SUBSETS
from twinfer.kinds.method_comparison.refusals import are_ratings
from twinfer.kinds.method_comparison.settings import Settings
from twinfer.resampling.engine import Units, count_batches, default_batch
from twinfer.results import Results, as_facts
from twinfer.stats.student import critical_value

Row = dict[str, object]

_DEMINGS = {"deming": lines.deming, "weighted_deming": lines.weighted_deming}
_BIAS = ("level", "estimate", "lower", "upper", "percent", "percent_lower", "percent_upper")
_BATCH = 2000
_REACH = 1.96


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    if are_ratings(data.frame):
        return ratings.analyse(data, settings)
    x, y = (data.frame[name].to_numpy() for name in (settings.reference, settings.candidate))
    n, rng, confidence = len(x), np.random.default_rng(seed), settings.confidence
    scales, subsets = diagnostics.on_scales(y - x, x, y), [np.arange(n)]
    if n > MOST_RESAMPLED:
        subsets = [rng.choice(n, SUBSET, replace=False) for _ in range(SUBSETS)]
    m, moves = len(subsets[0]), partial(_moves, x, y, subsets, settings.error_ratio)

    fits = {"passing_bablok": lines.passing_bablok(x, y, confidence)}
    left_out = np.tile(~np.eye(m, dtype=bool), (len(subsets), 1))
    for method in list(_DEMINGS)[: len(scales)]:
        line = _DEMINGS[method](x, y, settings.error_ratio, np.ones(n))
        error = math.sqrt(m - 1) * moves(method, left_out).std(axis=0)
        reach = critical_value(confidence, n - 2) * error
        fits[method] = np.array([line, line - reach, line + reach, error])

    found = diagnostics.scatter(x, y, fits["passing_bablok"][0], settings)
    levels, grid = np.array(settings.decision_levels or _quartiles(x)), np.linspace(*found.span, 60)
    # Plain percentiles cover about 90% with 20 pairs, so they are expanded (Hesterberg 2015).
    tail = special.ndtr(-critical_value(confidence, n - 2) * math.sqrt(n / (n - 2)))
    regression, bias, arrays = [], list[Row](), {}
    for method, fit in fits.items():
        batches = count_batches(Units.rows(m), settings.resamples, seed, batch=_BATCH)
        others = fit[0] + np.concatenate([moves(method, counts) for counts in batches])
        columns = dict(zip(("estimate", "lower", "upper", "std_error"), fit, strict=False))
        if method not in _DEMINGS:
            # Its own limits fall short where the results are skewed, or their scatter grows.
            lower, upper = np.quantile(others, [tail, 1 - tail], axis=0)
            columns["widened_lower"] = np.fmin(fit[1], lower)
            columns["widened_upper"] = np.fmax(fit[2], upper)
        regression += [
            {"method": method, "term": term} | {name: own[at] for name, own in columns.items()}
            for at, term in enumerate(("intercept", "slope"))
        ]
        at = partial(_heights, fit[0], others, tail)
        bias += _bias(method, levels, at(levels) - levels, settings)
        arrays[method] = np.array([grid, *at(grid)])
    tables = {"regression": regression, "bias": bias, "agreement": _agreement(scales, confidence)}
    frames = {name: pd.DataFrame(rows) for name, rows in tables.items()}
    frames["outliers"] = pd.DataFrame({"line": data.frame.index[found.outliers]})
    return Results(frames, as_facts(found), arrays)


def _moves(
    x: np.ndarray,
    y: np.ndarray,
    subsets: list[np.ndarray],
    ratio: float,
    method: str,
    counts: np.ndarray,
) -> np.ndarray:
    """How far each row of counts moves a subset's line, rescaled to the size of the sample."""
    found = []
    for rows, part in zip(subsets, np.array_split(counts, len(subsets)), strict=True):
        own = np.r_[np.ones((1, len(rows)), np.int32), part]
        if method in _DEMINGS:
            batches = np.array_split(own, 1 + len(own) // default_batch(len(rows)))
            fit = np.vstack([_DEMINGS[method](x[rows], y[rows], ratio, 1.0 * b) for b in batches])
        else:
            fit = lines.resampled_passing_bablok(x[rows], y[rows], own)
        found.append((fit[1:] - fit[0]) * math.sqrt(len(rows) / len(x)))
    return np.concatenate(found)


def _quartiles(x: np.ndarray) -> list[float]:
    quartiles = np.quantile(x, [0.25, 0.5, 0.75])
    spread = np.ptp(quartiles) or np.ptp(x)
    return np.unique(quartiles.round(-math.floor(math.log10(spread / 2))) + 0.0).tolist()


def _heights(line: np.ndarray, others: np.ndarray, tail: float, at: np.ndarray) -> np.ndarray:
    """The line at these values of x, and percentile limits from the resampled `others`."""
    powers = np.array([np.ones(len(at)), at])
    return np.array([line @ powers, *np.quantile(others @ powers, [tail, 1 - tail], axis=0)])


def _bias(method: str, levels: np.ndarray, spans: np.ndarray, settings: Settings) -> Iterator[Row]:
    spans = np.where(abs(spans) < 1e-10 * abs(levels), 0, spans)
    for level, span in zip(levels, spans.T, strict=True):
        percents = 100 * span / (level if level > 0 else np.nan)
        row = {"method": method} | dict(zip(_BIAS, [level, *span, *percents], strict=True))
        if settings.allowable:
            most = settings.allowed(level)
            row |= {"allowable": most, "verdict": _verdict(span[1], span[2], most)}
        yield row


def _verdict(lower: float, upper: float, most: float) -> str:
    edge = most * (1 + 1e-9)
    # Ties can leave an interval with no width, which shows nothing.
    if upper - lower <= 1e-9 * most:
        return "inconclusive"
    if lower > edge or upper < -edge:
        return "beyond"
    return "within" if -edge <= lower and upper <= edge else "inconclusive"


def _agreement(scales: dict[str, np.ndarray], confidence: float) -> Iterator[Row]:
    """A limit is a normal quantile, so its exact interval is from the non-central t."""
    tails = np.array([1 - confidence, 1 + confidence]) / 2
    for scale, values in scales.items():
        n, root, mean, sd = len(values), math.sqrt(len(values)), values.mean(), values.std(ddof=1)
        for term, z in {"bias": 0, "lower_limit": -_REACH, "upper_limit": _REACH}.items():
            lower, upper = mean + sd / root * special.nctdtrit(n - 1, z * root, tails)
            numbers = {"estimate": mean + z * sd, "lower": lower, "upper": upper, "sd": sd}
            yield {"scale": scale, "term": term} | numbers
