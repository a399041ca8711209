"""The histogram and the fitted densities that the figures show, on the scale analysed."""

import math

import numpy as np

from twinfer.kinds.mixture import skewed
from twinfer.kinds.mixture.choice import SKEWED
from twinfer.kinds.mixture.likelihood import Mixtures, features
from twinfer.kinds.mixture.nodes import Nodes
from twinfer.kinds.mixture.ties import Distinct
from twinfer.results import Results


def histogram(distinct: Distinct) -> dict[str, np.ndarray]:
    """For rounded values each bin spans a whole number of steps, so that none stands out."""
    values, counts = distinct.values[~distinct.piled], distinct.counts[~distinct.piled]
    span, step = values[-1] - values[0], np.diff(values).min()
    width = span / np.clip(4.5 * counts.sum() ** (1 / 3), 10, 90)
    width = step * max(1, np.round(width / step))
    edges = values[0] - step / 2 + width * np.arange(math.ceil((span + step) / width - 1e-6) + 1)
    return {"edges": edges, "heights": np.histogram(values, edges, weights=counts)[0]}


def grid(nodes: Nodes) -> np.ndarray:
    """Evenly over the range and a little beyond, and closer where the rows are."""
    low, high = nodes.values[[0, -1]]
    even = np.linspace(low - 0.04 * (high - low), high + 0.04 * (high - low), 200)
    ranks = np.linspace(0, len(nodes.values) - 1, 150)
    return np.union1d(even, np.interp(ranks, np.arange(len(nodes.values)), nodes.values))


def chosen_curves(
    chosen: str,
    fits: Mixtures,
    skew: dict[str, np.ndarray],
    classical: Results,
    nodes: Nodes,
    confidence: float,
) -> dict[str, np.ndarray]:
    """`fits` and `skew` hold the posterior draws of their models, or the one maximum."""
    parts = np.exp(fits.coefficients @ features(grid(nodes)))
    densities = parts.sum(axis=0) if chosen.isdigit() else classical.arrays["shape density"]
    if chosen == SKEWED:
        densities = np.exp(skewed.log_densities(skew, grid(nodes)))
    ranks = np.round((len(densities) - 1) * np.array([1 - confidence, 1 + confidence]) / 2)
    return {
        "grid": nodes.in_unit(grid(nodes)),
        "density": densities.mean(axis=0) / nodes.unit,
        "band": np.sort(densities, axis=0)[ranks.astype(int)] / nodes.unit,
        "parts": parts.mean(axis=1) / nodes.unit,
    }
