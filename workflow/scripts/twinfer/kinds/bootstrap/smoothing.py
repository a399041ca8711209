"""The smoothed and parametric schemes, which draw values that are not in the sample."""

from collections.abc import Iterator

import numpy as np
from scipy import optimize, special

from twinfer.kinds.bootstrap.sample import Sample
from twinfer.resampling.engine import batch_sizes, default_batch, generator


class Model:
    """A row drawn from its stratum, shrunk toward the stratum's mean, plus normal noise.

    Each stratum keeps its mean and covariance (Silverman and Young 1987). The parametric scheme
    is the limit in which the row is shrunk all the way.
    """

    def __init__(self, sample: Sample, *, parametric: bool) -> None:
        self._sample, self._parametric = sample, parametric
        centres, roots = zip(*map(self._fit, sample.by_stratum(sample.values)), strict=True)
        self._centres = np.hstack(centres)
        # Of shape (columns, columns, rows): the square root of each row's noise covariance.
        self._roots = np.stack(roots, axis=-1).take(sample.units.stratum, axis=-1)

    def _fit(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        n = values.shape[1]
        mean = values.mean(axis=1, keepdims=True)
        bandwidth = 0.0 if self._parametric else _bandwidth(values)
        noise = 1.0 if self._parametric else bandwidth / np.hypot(1, bandwidth)
        triangle = np.asarray(np.linalg.qr((values - mean).T, mode="r"))
        root = noise * triangle.T / np.sqrt(n - self._parametric)
        return mean + np.sqrt(1 - noise**2) * (values - mean), root

    def batches(self, resamples: int, seed: np.random.SeedSequence) -> Iterator[np.ndarray]:
        """New values, of shape (columns, resamples, rows), with rows in the sample's strata."""
        rng, picker = generator(seed, "noise"), generator(seed, "rows")
        columns, n = self._centres.shape
        sizes, stratum = self._sample.stratum_sizes, self._sample.units.stratum
        first, size = (sizes.cumsum() - sizes)[stratum], sizes.astype(float)[stratum]
        for count in batch_sizes(resamples, default_batch(n)):
            values = self._centres[:, None]
            if not self._parametric:
                picks = first + (picker.random((count, n)) * size).astype(np.intp)
                values = self._centres.take(picks, axis=1)
            noise = rng.standard_normal((count, columns, n))
            for column in range(columns):
                values = values + self._roots[:, column, None] * noise[:, column]
            yield values

    def quantile(self, rows: np.ndarray, p: float) -> float:
        """The quantile of the population that these rows' resamples come from."""
        centres, spreads = self._centres[0, rows], np.abs(self._roots[0, 0, rows])
        width = np.ptp(centres) + 10 * spreads.max()
        spreads = np.maximum(spreads, 1e-12 * width)
        return optimize.brentq(
            lambda value: special.ndtr((value - centres) / spreads).mean() - p,
            centres.min() - width,
            centres.max() + width,
            xtol=1e-12 * width,
        )


def _bandwidth(values: np.ndarray) -> float:
    """Silverman's rule of thumb, in SDs. R's `bw.nrd0` for one column."""
    columns, n = values.shape
    if columns == 2:
        return n ** (-1 / 6)
    sd, iqr = values.std(ddof=1), np.ptp(np.quantile(values, [0.25, 0.75]))
    return 0.9 * (min(1.0, iqr / 1.34 / sd) if iqr else 1.0) * n**-0.2
