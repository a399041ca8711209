"""The candidate mixtures, each with normal priors on its parameters and a prior weight."""

import itertools
from dataclasses import dataclass
from typing import Self

import numpy as np

from twinfer.kinds.reference_interval.routine import model

# The family, then the mean and SD of the ill people's log distance, log scatter and power.
_DISEASES = {
    "none": (model.ABSENT, (0, 1), (0, 1), (0, 1)),
    "shifted": (model.SHIFTED, (0.95, 0.5), (-0.5, 0.4), (0.15, 0.3)),
    "normal": (model.APART, (1.2, 0.4), (-1.1, 0.4), (1, 0.01)),
    "skewed": (model.APART, (1.25, 0.4), (-1.0, 0.4), (0.2, 0.4)),
}
_LOG_WEIGHTS = {"none": 1.0, "shifted": 0.7, "normal": 0.0, "skewed": -1.0}
_LOG_ODDS, _LOG_ODDS_UNASKED = (-1.5, 1.2), (-3.5, 0.7)
# Mean, SD and weight of the healthy power: lognormal, normal, between, and beyond either.
_POWERS = [(0, 0.03, 0.35), (1, 0.1, 0.15), (0.4, 0.35, 0.42), (-0.5, 1.2, 0.08)]
# The SD of the log of the ill people's true density over their family's: it is right, or rough.
_RIPPLES = (0.02, 0.25)
# Shares of ill people below and above the healthy, from which the search starts.
_STARTS = [
    (0.05, 0.05),
    (0.25, 0.25),
    (0.1, 0.45),
    (0.45, 0.1),
    (0, 0.1),
    (0, 0.5),
    (0.1, 0),
    (0.5, 0),
]


@dataclass(frozen=True)
class Candidates:
    """Every field has a row for each."""

    points: np.ndarray
    families: np.ndarray
    means: np.ndarray
    sds: np.ndarray
    log_weights: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(field[rows] for field in vars(self).values()))


def to_explore(edges: np.ndarray, shares: np.ndarray, limits: str) -> Candidates:
    """Each shape of disease from several starts, with a vague prior on the healthy power."""
    starts = [
        ("none", 0.0, 0.0),
        *((name, *ill) for name in list(_DISEASES)[1:] for ill in _STARTS),
    ]
    rows = []
    for name, low, high in starts:
        sides = [_DISEASES[name if share else "none"] for share in (low, high)]
        prior = np.empty((model.PARAMETERS, 2))
        prior[: model.SIZE + 1] = (0, 3), (-1.5, 2), (0.2, 0.8), (-0.1, 0.35)
        for side, unasked in enumerate((limits == "upper", limits == "lower")):
            odds = _LOG_ODDS_UNASKED if unasked else _LOG_ODDS
            prior[model.ODDS[side] : model.SHAPE[side] + 1] = odds, *sides[side][1:]
        prior[model.STRAYS], prior[model.RIPPLES] = (-7, 1.5), (0, 0.1)
        point, healthy = prior[:, 0].copy(), 1 - low - high
        logs = np.log(np.interp(low + healthy * np.array([0.25, 0.5, 0.75]), shares, edges))
        point[[model.MEDIAN, model.SPREAD]] = logs[1], np.log(max(np.ptp(logs), 1e-6) / 1.35)
        point[model.SIZE] = np.log(healthy)
        point[model.ODDS] = np.log(np.array([low, high]) / healthy + 0.01)
        rows.append((point, [side[0] for side in sides], *prior.T, _LOG_WEIGHTS[name]))
    return Candidates(*map(np.array, zip(*rows, strict=True)))


def refined(found: Candidates) -> Candidates:
    """Each under every prior on the healthy power and on the roughness of disease."""
    variants = np.array([(sd, *power) for sd, power in itertools.product(_RIPPLES, _POWERS)])
    ripple, mean, sd, weight = np.tile(variants, (len(found.points), 1)).T
    each = found[np.arange(len(found.points)).repeat(len(variants))]
    each.means[:, model.POWER], each.sds[:, model.POWER] = mean, sd
    each.sds[:, model.RIPPLES] = ripple[:, None]
    each.log_weights[:] += np.log(weight)
    return each
