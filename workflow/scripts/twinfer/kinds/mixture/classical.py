"""Maximum likelihood for each number of components, compared by BIC."""

import math
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from twinfer.bayes.modes import Mode, climb
from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.kinds.mixture import choice, skewed
from twinfer.kinds.mixture.curves import chosen_curves, grid, histogram
from twinfer.kinds.mixture.derivatives import derivatives
from twinfer.kinds.mixture.em import local_maxima
from twinfer.kinds.mixture.facts import Values
from twinfer.kinds.mixture.likelihood import Mixtures, pointwise
from twinfer.kinds.mixture.membership import assign
from twinfer.kinds.mixture.nodes import Nodes, condense
from twinfer.kinds.mixture.refusals import candidates, distinct_outcome
from twinfer.kinds.mixture.settings import Settings
from twinfer.kinds.mixture.shapes import best_shape
from twinfer.kinds.mixture.ties import Distinct
from twinfer.results import Results, as_facts
from twinfer.stats.order_statistics import at_position, bounding_ranks
from twinfer.stats.seeds import named_stream
from twinfer.stats.student import critical_value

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
    one_skewed, shape = skewed.SkewedModel(nodes), best_shape(nodes)
    skew = one_skewed.most_likely()
    tailed = choice.SHORT_TAILED if nodes.moment(4) < 3 else choice.LONG_TAILED
    # Each model's number of parameters and log likelihood.
    models = {
        str(size): (3 * size - 1, _height(nodes, mode.centre[None])[0] if mode else math.nan)
        for size, mode in maxima.items()
    } | {
        choice.SKEWED: (skewed.PARAMETERS, one_skewed.pointwise(skew)[0] @ nodes.counts),
        tailed: (shape.size, shape.pointwise(nodes) @ nodes.counts),
    }
    models = {model: models[model] for model in sorted(models, key=choice.components_of)}
    # These turn a node's log density into that of the value as measured, on either scale.
    logs = nodes.in_unit(nodes.values) if settings.log else 0 * nodes.values
    log_jacobians = -math.log(nodes.unit) - logs
    estimates = [
        row
        for mode in filter(None, maxima.values())
        for row in _estimates(mode, nodes, settings.confidence)
    ]
    values = _describe(distinct, nodes, settings)
    results = Results(
        tables={
            "bic": _bic(models, log_jacobians @ nodes.counts, nodes.n),
            "maximum_likelihood": pd.DataFrame(estimates, columns=_ESTIMATES),
        },
        facts=as_facts(values),
        arrays={f"starts {size}": points for size, points in starts.items()}
        | {
            "nodes": np.array([nodes.values, nodes.counts, nodes.widths]),
            "log_jacobians": log_jacobians,
            # Less its share of the parameters, a log density estimates elpd as AIC does.
            "shape elpd": shape.pointwise(nodes) - shape.size / nodes.n,
            "shape density": shape.density(grid(nodes))[None],
        }
        | histogram(distinct),
        excluded={"piled on one value": piled} if (piled := len(data.frame) - nodes.n) else {},
    )
    if settings.sampled:
        return results
    chosen = choice.choose_by_bic(results["bic"], settings)
    if chosen is None or not (mode := maxima[choice.components_of(chosen)]):
        raise UserError(
            "The likelihood has no maximum at which every component holds at least 3 rows. Ask "
            "for fewer components, or remove `bayes: false`.",
            "components",
        )
    fit = Mixtures.from_points(mode.centre[None])
    drawn = chosen_curves(chosen, fit, skew, results, nodes, settings.confidence)
    verdict = Results(choice.verdict_tables(results["bic"], chosen), arrays=drawn)
    return results | verdict | assign(fit, nodes, data, settings, values)


def _height(nodes: Nodes, points: np.ndarray) -> np.ndarray:
    return pointwise(Mixtures.from_points(points), nodes) @ nodes.counts


def _fewest_rows(nodes: Nodes, points: np.ndarray) -> np.ndarray:
    return nodes.n * np.exp(Mixtures.from_points(points).log_weights.min(axis=0))


def _maximum(nodes: Nodes, starts: np.ndarray) -> Mode | None:
    """EM crawls where components overlap, so Newton's method finishes the best starts.

    The rest get their turn if those all collapse, as onto an outlier.
    """
    for some in np.split(starts[_fewest_rows(nodes, starts) >= _FEWEST_ROWS], [10]):
        for summit in _summits(nodes, some):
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


def _bic(models: dict[str, tuple[int, float]], offset: float, n: int) -> pd.DataFrame:
    rows = [(model, size, height + offset) for model, (size, height) in models.items()]
    table = pd.DataFrame(rows, columns=["model", "parameters", "log_likelihood"])
    bic = table["parameters"] * math.log(n) - 2 * table["log_likelihood"]
    return table.assign(bic=bic, bic_difference=bic - bic.min())


def _estimates(mode: Mode, nodes: Nodes, confidence: float) -> list[tuple]:
    """Wald limits, on the log scale for SDs and the logit scale for weights."""
    fit = Mixtures.from_points(mode.centre[None])
    size, weights = len(fit.means), np.exp(fit.log_weights[:, 0])
    errors = np.sqrt(np.diag(mode.covariance))
    errors[size] *= nodes.tail_factor if size == 1 else 1
    steps = critical_value(confidence) * np.array([0, -1, 1])
    rows = []
    for index in range(size):
        mean = nodes.in_unit(mode.centre[index] + steps * errors[index])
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


def _describe(distinct: Distinct, nodes: Nodes, settings: Settings) -> Values:
    def listed(which: np.ndarray) -> list[tuple[float, int]]:
        return list(zip(distinct.values[which], distinct.counts[which], strict=True))

    counts = distinct.counts[~distinct.piled]
    ordered, n = np.repeat(distinct.values[~distinct.piled], counts), nodes.n
    first, median, third = at_position(ordered, 1 + (n - 1) * np.array([0.25, 0.5, 0.75]))
    ranks = bounding_ranks(n, 0.5, settings.confidence)
    lower, upper = at_position(ordered, ranks) if ranks[0] else (math.nan, math.nan)
    return Values(
        origin=nodes.origin,
        unit=nodes.unit,
        median=(median, lower, upper),
        quartiles=(first, third),
        suits_logs=not settings.log and ordered[0] > 0 and nodes.moment(3) > 0,
        many_ties=counts[counts > 1].sum() > 0.1 * n,
        piles=listed(distinct.piled),
        spikes=listed(distinct.tall & ~distinct.piled),
    )
