"""The smoothed and parametric schemes, which draw values that are not in the sample."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import optimize, special

from twinfer.kinds.bootstrap.sample import Sample
from twinfer.resampling.engine import batch_sizes, default_batch, generator

_GRID = 33


class Model:
    """A row drawn from its stratum, shrunk toward the stratum's mean, plus normal noise.

    Each stratum keeps its mean and covariance (Silverman and Young 1987). The parametric scheme
    is the limit in which the row is shrunk all the way.
    """

    def __init__(self, sample: Sample, scheme: str) -> None:
        self._sample, self._parametric = sample, scheme == "parametric"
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

    def population(self, seed: np.random.SeedSequence) -> np.ndarray:
        """One set of new values that, in a large sample, can stand for the model."""
        rng, strata = generator(seed, "population"), self._sample.by_stratum(self._centres)
        noise = np.hstack([_matched_noise(centres, rng) for centres in strata])
        return self._centres + np.einsum("ijn,jn->in", self._roots, noise)

    def quantile(self, rows: np.ndarray, p: float) -> float:
        """The quantile of the population that these rows' resamples come from."""
        share_below, middle, reach = self._distribution(rows)
        ends = middle - reach, middle + reach
        return optimize.brentq(lambda value: share_below(value) - p, *ends, xtol=1e-12 * reach)

    def near_quantiles(self, rows: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Many that lie close together, by interpolation."""
        low, high = (self.quantile(rows, p) for p in (shares.min(), shares.max()))
        grid = np.linspace(low, high, _GRID)
        return np.interp(shares, [*map(self._distribution(rows)[0], grid)], grid)

    def _distribution(self, rows: np.ndarray) -> tuple[Callable[[float], float], float, float]:
        """The share below a value, and the middle and half-width of a range that holds it all."""
        centres, spreads = self._centres[0, rows], np.abs(self._roots[0, 0, rows])
        reach = np.ptp(centres) + 10 * spreads.max()
        spreads = np.maximum(spreads, 1e-12 * reach)
        return lambda value: special.ndtr((value - centres) / spreads).mean(), centres[0], reach


def _matched_noise(centres: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shuffled normal scores, with exactly mean 0, variance 1 and no correlation with anything."""
    columns, n = centres.shape
    scores = [rng.permutation(special.ndtri((np.arange(n) + 0.5) / n)) for _ in range(columns)]
    return n**0.5 * np.linalg.qr(np.vstack([np.ones(n), centres, *scores]).T).Q.T[-columns:]


def _bandwidth(values: np.ndarray) -> float:
    """Silverman's rule of thumb, in SDs. R's `bw.nrd0` for one column."""
    columns, n = values.shape
    if columns == 2:
        return n ** (-1 / 6)
    sd, iqr = values.std(ddof=1), np.ptp(np.quantile(values, [0.25, 0.75]))
    return 0.9 * (min(1.0, iqr / 1.34 / sd) if iqr else 1.0) * n**-0.2
