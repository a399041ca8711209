"""Several estimates of like effects, drawn toward their common mean by a hierarchical model."""

import numpy as np
from scipy import optimize, special

_NODES = 160


def shrunk(
    estimates: np.ndarray, covariance: np.ndarray, scale: float, confidence: float
) -> np.ndarray:
    """Each true effect's posterior mean and equal-tailed limits, as rows.

    The estimates are normal about their true effects, and those about a mean with a flat prior.
    Their SD has a half-normal prior of this `scale`, and is integrated out on a grid of its log.

    References
    ----------
    Jones, Ohlssen, Neuenschwander, Racine and Branson (2011), Clinical Trials 8, 129-143.
    """
    y, covariance = estimates / scale, covariance / scale**2
    least = min(covariance.diagonal().min() ** 0.5, 1)
    sds = np.geomspace(1e-4 * least, 8 + np.ptp(y), _NODES)
    precisions = np.linalg.inv(covariance + sds[:, None, None] ** 2 * np.eye(len(y)))
    sums = precisions.sum(axis=2)
    totals = sums.sum(axis=1)
    residual = precisions - sums[:, :, None] * sums[:, None] / totals[:, None, None]
    logs = np.linalg.slogdet(precisions)[1] - np.log(totals) - residual @ y @ y - sds**2
    weights = special.softmax(logs / 2 + np.log(sds))
    means = y - residual @ y @ covariance
    spreads = np.sqrt(np.diagonal(covariance - covariance @ residual @ covariance, 0, 1, 2))

    def quantile(mean: np.ndarray, sd: np.ndarray, share: float) -> float:
        ends = (mean - 9 * sd).min(), (mean + 9 * sd).max()
        return optimize.brentq(lambda x: weights @ special.ndtr((x - mean) / sd) - share, *ends)

    shares = (1 - confidence) / 2, (1 + confidence) / 2
    limits = [[quantile(*own, s) for s in shares] for own in zip(means.T, spreads.T, strict=True)]
    return scale * np.c_[weights @ means, limits]
