"""The partial likelihood of a large table, at a cost that does not grow with its rows."""

import numpy as np

from twinfer.bayes.modes import LogDensity
from twinfer.regression.families.cox.risk_sets import PartialLikelihood, Risks
from twinfer.regression.likelihood.function import Part
from twinfer.regression.likelihood.losses import Exponential

# The SD of the log likelihood's error. No posterior mean moves by more than about this many SDs.
_LARGEST_ERROR = 0.02
_TRIALS = 32
_SAMPLES = (2_000, 20_000, 200_000)


def approximated(
    exact: PartialLikelihood, centre: np.ndarray, root: np.ndarray, rng: np.random.Generator
) -> LogDensity | None:
    """None unless it agrees at points across the posterior, whose covariance has this `root`.

    It has the exact value, gradient and information at the centre. Beyond those it follows a
    Poisson likelihood of the rows, each centred on its risk sets, from a sample that favours the
    rows that bend it most. Those of a rare level are all in the sample.
    """
    risks, events = Risks(exact.rows, exact.sets, centre), exact.counts.sum()
    expected, origin = risks.expected.clip(1e-300), np.zeros(len(centre))
    rows = (risks.weighted(risks.means) / expected[:, None] - risks.rows) @ root
    value, gradient, information = exact.expansion(centre)
    curvature, whiten = (rows.T * expected) @ rows, np.linalg.inv(root).T
    excess, far = root.T @ information @ root - curvature, (np.sqrt(len(centre)) + 8) ** 2
    bends = expected * np.linalg.norm(rows, axis=1) ** 3
    trials = centre + 1.2 * rng.standard_normal((_TRIALS, len(centre))) @ root.T
    wanted = exact.values(trials)

    def from_sample(size: int) -> LogDensity:
        chances = (size * bends / bends.sum()).clip(max=1)
        kept = rng.random(len(rows)) < chances
        sample = Part(rows[kept], expected[kept] / chances[kept], Exponential())
        height, slope, own = sample.expansion(origin)

        def density(points: np.ndarray) -> np.ndarray:
            scores = (points - centre) @ whiten
            rise = height + scores @ slope - sample.values(scores)
            rise += (scores @ (curvature - own) * scores).sum(axis=1) / 2
            # Far out, where the posterior has no mass, a quadratic must not make any.
            rest = (scores @ excess * scores).sum(1) / (np.square(scores).sum(1) / far).clip(1)
            fall = rest / 2 + events * np.log1p(rise.clip(0) / events)
            return value + (points - centre) @ gradient - fall

        return density

    densities = map(from_sample, _SAMPLES)
    return next((own for own in densities if (own(trials) - wanted).std() < _LARGEST_ERROR), None)
