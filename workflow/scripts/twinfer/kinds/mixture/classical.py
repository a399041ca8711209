"""Maximum likelihood for each number of components, compared by BIC."""

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from twinfer.bayes.modes import Mode, climb
from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.kinds.mixture import skewed
from twinfer.kinds.mixture.choice import SKEWED, choose_by_bic, components_of, verdict_tables
from twinfer.kinds.mixture.curves import histogram, mixture_curves, skewed_curves
from twinfer.kinds.mixture.derivatives import derivatives
from twinfer.kinds.mixture.em import local_maxima
from twinfer.kinds.mixture.likelihood import Mixtures, pointwise
from twinfer.kinds.mixture.membership import assign
from twinfer.kinds.mixture.nodes import Nodes, condense
from twinfer.kinds.mixture.refusals import candidates, distinct_outcome
from twinfer.kinds.mixture.settings import Settings
from twinfer.kinds.mixture.ties import Distinct
from twinfer.results import Results
from twinfer.stats.seeds import named_stream

# A component on one or two rows can make the likelihood as large as it likes.
_FEWEST_ROWS = 2.9
_COLLAPSED_ROWS = 2.1
_ESTIMATES = ["components", "term", "estimate", "std_error", "lower", "upper"]


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    distinct = distinct_outcome(data, settings)
    nodes = condense(distinct)
    starts = {
        size: local_maxima(nodes, size, np.random.default_rng(named_stream(seed, str(size))))
        for size in candidates(distinct, settings)
    }
    maxima = {size: _maximum(nodes, points) for size, points in starts.items()}
    one_skewed = skewed.SkewedModel(nodes)
    rival = one_skewed.most_likely()
    heights = {
        str(size): _height(nodes, mode.centre[None])[0] if mode else math.nan
        for size, mode in maxima.items()
    } | {SKEWED: one_skewed.pointwise(rival)[0] @ nodes.counts}
    # These turn a node's log density into that of the value as measured, on either scale.
    log_jacobians = -math.log(nodes.unit) - settings.log * (
        nodes.origin + nodes.unit * nodes.values
    )
    estimates = [
        row
        for mode in filter(None, maxima.values())
        for row in _estimates(mode, nodes, settings.confidence)
    ]
    results = Results(
        tables={
            "bic": _bic(heights, log_jacobians @ nodes.counts, nodes.n),
            "maximum_likelihood": pd.DataFrame(estimates, columns=_ESTIMATES),
        },
        facts=_facts(distinct, nodes, settings),
        arrays={f"starts {size}": points for size, points in starts.items()}
        | {
            "nodes": np.array([nodes.values, nodes.counts, nodes.widths]),
            "log_jacobians": log_jacobians,
        }
        | histogram(distinct),
        excluded={"piled on one value": piled} if (piled := len(data.frame) - nodes.n) else {},
    )
    if settings.sampled:
        return results
    chosen = choose_by_bic(results["bic"], settings)
    if chosen is None or not (mode := maxima[components_of(chosen)]):
        raise UserError(
            "The likelihood has no maximum at which every component holds at least 3 rows. Ask "
            "for fewer components, or remove `bayes: false`.",
            "components",
        )
    fit = Mixtures.from_points(mode.centre[None])
    curves = skewed_curves(rival, nodes, 0) if chosen == SKEWED else mixture_curves(fit, nodes, 0)
    verdict = Results(verdict_tables(results["bic"], chosen), arrays=curves)
    return results | verdict | assign(fit, nodes, data, settings, results.facts["piles"])


def _height(nodes: Nodes, points: np.ndarray) -> np.ndarray:
    return pointwise(Mixtures.from_points(points), nodes) @ nodes.counts


def _fewest_rows(nodes: Nodes, points: np.ndarray) -> np.ndarray:
    return nodes.n * np.exp(Mixtures.from_points(points).log_weights.min(axis=0))


def _maximum(nodes: Nodes, starts: np.ndarray) -> Mode | None:
    """EM crawls where components overlap, so Newton's method finishes the best starts."""
    for summit in _summits(nodes, starts[_fewest_rows(nodes, starts) >= _FEWEST_ROWS][:10]):
        # Again with the components in order, since means may have crossed.
        if found := _summits(nodes, Mixtures.from_points(summit.centre[None]).points()):
            return found[0]
    return None


def _summits(nodes: Nodes, starts: np.ndarray) -> list[Mode]:
    """Highest first, without those at which a component holds too few rows."""

    def until_collapse(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gradients, hessians = derivatives(nodes, points)
        hessians[_fewest_rows(nodes, points) < _COLLAPSED_ROWS] = np.nan
        return gradients, hessians

    if not len(starts):
        return []
    centres, roots, heights = climb(partial(_height, nodes), starts, until_collapse)
    regular = _fewest_rows(nodes, centres) >= _FEWEST_ROWS
    order = np.argsort(-heights, kind="stable")
    return [Mode(centres[at], roots[at] @ roots[at].T) for at in order[regular[order]]]


def _bic(heights: dict[str, float], offset: float, n: int) -> pd.DataFrame:
    """Simplest first: one normal population, one skewed, and then the mixtures."""
    models = sorted(heights, key=lambda model: (components_of(model), model))
    sizes = np.array([skewed.PARAMETERS if m == SKEWED else 3 * int(m) - 1 for m in models])
    likelihoods = np.array([heights[model] for model in models]) + offset
    bic = sizes * math.log(n) - 2 * likelihoods
    columns = {"model": models, "parameters": sizes, "log_likelihood": likelihoods, "bic": bic}
    return pd.DataFrame(columns | {"bic_difference": bic - np.nanmin(bic)})


def _estimates(mode: Mode, nodes: Nodes, confidence: float) -> list[tuple]:
    """Wald limits, on the log scale for SDs and the logit scale for weights."""
    fit = Mixtures.from_points(mode.centre[None])
    size, weights = len(fit.means), np.exp(fit.log_weights[:, 0])
    errors = np.sqrt(np.diag(mode.covariance))
    errors[size] *= nodes.tail_factor if size == 1 else 1
    steps = ndtri((1 + confidence) / 2) * np.array([0, -1, 1])
    rows = []
    for index in range(size):
        mean = nodes.origin + nodes.unit * (mode.centre[index] + steps * errors[index])
        rows.append(("mean", index, mean, nodes.unit * errors[index]))
    for index in range(size):
        sd = nodes.unit * np.exp(mode.centre[size + index] + steps * errors[size + index])
        rows.append(("sd", index, sd, sd[0] * errors[size + index]))
    for index, weight in enumerate(weights if size > 1 else []):
        slope = weight * (np.eye(size)[index] - weights)[1:]
        error = math.sqrt(slope @ mode.covariance[2 * size :, 2 * size :] @ slope)
        logit = math.log(weight / (1 - weight)) + steps * error / (weight * (1 - weight))
        rows.append(("weight", index, expit(logit), error))
    return [(size, f"{name}[{i + 1}]", at[0], error, *at[1:]) for name, i, at, error in rows]


def _facts(distinct: Distinct, nodes: Nodes, settings: Settings) -> dict[str, Any]:
    def listed(which: np.ndarray) -> list[list[float]]:
        return np.column_stack([distinct.values[which], distinct.counts[which]]).tolist()

    counts = distinct.counts[~distinct.piled]
    return {
        "origin": nodes.origin,
        "unit": nodes.unit,
        "right_skewed": bool(nodes.values @ nodes.counts > 0),  # the origin is the median
        "piles": listed(distinct.piled),
        "spikes": listed(distinct.tall & ~distinct.piled),
        "tied_share": float(counts[counts > 1].sum() / counts.sum()),
        "all_positive": bool(settings.log or distinct.values[~distinct.piled][0] > 0),
    }
