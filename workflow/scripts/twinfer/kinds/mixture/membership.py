"""Which component each row belongs to, and where one component gives way to the next."""

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.kinds.mixture.curves import grid
from twinfer.kinds.mixture.facts import SURE, Assignment, Values
from twinfer.kinds.mixture.likelihood import Mixtures, features, shares
from twinfer.kinds.mixture.nodes import Nodes
from twinfer.kinds.mixture.settings import Settings
from twinfer.results import Results, as_facts

_MOST_EXACT = 1500
# A cut-point is reported only if the two components cross in at least this share of draws.
CROSSING_SHARE = 0.9


def assign(fits: Mixtures, nodes: Nodes, data: Data, settings: Settings, sample: Values) -> Results:
    """Average over the fits, which are posterior draws or the one maximum."""
    measured = data.frame[settings.outcome].to_numpy()
    values = np.log(measured) if settings.log else measured
    probabilities = _probabilities(fits, nodes, (values - nodes.origin) / nodes.unit)
    used = np.ones(len(values), dtype=bool)
    for value, _ in sample.piles:
        used &= ~np.isclose(values, value, rtol=1e-13, atol=0)
    probabilities[:, ~used] = np.nan
    likeliest = probabilities.argmax(axis=0)
    table = pd.DataFrame(
        {
            "line": data.frame.index,
            "value": measured,
            "component": pd.arrays.IntegerArray(likeliest + 1, ~used),
            **{f"probability_{index}": row for index, row in enumerate(probabilities, 1)},
        }
    )
    assignment = Assignment(
        rows=np.bincount(likeliest[used], minlength=len(probabilities)).tolist(),
        sure=int((probabilities.max(axis=0) >= SURE).sum()),
        nearly_empty=float((nodes.n * np.exp(fits.log_weights.min(axis=0)) < 1).mean()),
    )
    tables = {
        "membership": table if data.copies is None else table[~data.copies],
        "cut_points": _cut_points(fits, nodes, settings),
    }
    return Results(tables, as_facts(assignment), {"membership": _mean_shares(fits, grid(nodes))})


def _mean_shares(fits: Mixtures, values: np.ndarray) -> np.ndarray:
    blocks = np.array_split(values, 1 + len(values) // 32)
    return np.hstack([shares(fits.coefficients @ features(x)).mean(axis=1) for x in blocks])


def _probabilities(fits: Mixtures, nodes: Nodes, values: np.ndarray) -> np.ndarray:
    """Exact for few different values. For many, interpolated between points close to the nodes."""
    knots = np.unique(values)
    if len(knots) > _MOST_EXACT:
        positions = np.linspace(0, len(nodes.values) - 1, _MOST_EXACT)
        between = np.interp(positions, np.arange(len(nodes.values)), nodes.values)
        knots = np.union1d(between, knots[[0, -1]])
    # One search among the knots serves every component.
    places = np.interp(values, knots, np.arange(len(knots)))
    below, at_knots = places.astype(np.intp), _mean_shares(fits, knots)
    rises = np.diff(at_knots, append=0)
    return at_knots.take(below, axis=1) + (places - below) * rises.take(below, axis=1)


def _cut_points(fits: Mixtures, nodes: Nodes, settings: Settings) -> pd.DataFrame:
    """Where the odds of the upper of two neighbours rise through 1, in the unit measured."""
    levels = [0.5, (1 - settings.confidence) / 2, (1 + settings.confidence) / 2]
    rows = []
    for below, odds in enumerate(np.diff(fits.coefficients, axis=0), 1):
        constant, slope, curve = odds.T[:3]
        with np.errstate(all="ignore"):
            roots = -2 * constant / (slope + np.sqrt(slope * slope - 4 * curve * constant))
        roots = roots[(nodes.values[0] < roots) & (roots < nodes.values[-1])]
        share = len(roots) / len(odds)
        limits = np.quantile(roots, levels) if share >= CROSSING_SHARE else np.full(3, np.nan)
        limits[1:] = limits[1:] if settings.sampled else np.nan
        limits = nodes.in_unit(limits)
        rows.append((below, below + 1, *(np.exp(limits) if settings.log else limits), share))
    columns = ["below", "above", "estimate", "lower", "upper", "share_crossing"]
    return pd.DataFrame(rows, columns=columns)
