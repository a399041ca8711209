import numpy as np
import pytest
from scipy import stats

from twinfer.resampling.engine import generator, pooled_batches
from twinfer.resampling.pools import pool, pool_starts
from twinfer.stats.order_statistics import Ranked, at_position, recording_step, resampled_at

SEED = np.random.SeedSequence(1)


@pytest.mark.parametrize("p", [0.01, 0.25, 0.5, 0.975])
def test_quantiles_from_counts_are_those_of_the_sorted_resamples(p):
    rng = np.random.default_rng(1)
    values, counts = np.sort(rng.normal(size=30)), rng.poisson(1, (200, 30))
    expected = [np.quantile(np.repeat(values, row), p) for row in counts]
    np.testing.assert_allclose(Ranked(values, counts).quantile(p), expected)


@pytest.mark.parametrize("width", [1, 2, 5, 30])
def test_median_distances_from_counts_are_those_of_the_resamples(width):
    rng = np.random.default_rng(1)
    values, counts = np.sort(rng.lognormal(size=width).round(1)), rng.poisson(1, (300, width))
    counts = counts[counts.any(axis=1)]
    ranked = Ranked(values, counts)
    expected = [stats.median_abs_deviation(np.repeat(values, row)) for row in counts]
    np.testing.assert_allclose(ranked.median_distance(ranked.quantile(0.5)), expected)


def test_an_empty_resample_has_no_quantile():
    counts = np.array([[0, 0], [1, 1], [0, 0]])
    np.testing.assert_equal(Ranked(np.array([1.0, 3.0]), counts).quantile(0.5), [np.nan, 2, np.nan])


def test_a_rank_beside_an_infinite_value_is_infinite_only_if_it_uses_it():
    ordered = np.array([-np.inf, -np.inf, 5, 7])
    found = at_position(ordered, [1.5, 2.5, 2.9999999999999996, 3.5])
    np.testing.assert_equal(found, [-np.inf, -np.inf, 5, 6])


def test_resampled_order_statistics_have_their_binomial_distribution():
    n, rank = 50, 4
    drawn = resampled_at(np.arange(1.0, n + 1), np.array([rank]), 100_000, generator(SEED))[0]
    values = np.arange(1, 15)
    shares = (drawn[:, None] <= values).mean(axis=0)
    np.testing.assert_allclose(shares, stats.binom.sf(rank - 1, n, values / n), atol=0.005)


@pytest.mark.parametrize("sizes", [[1, 1, 1], [5, 1, 3], [500, 1, 30]])
def test_pools_are_drawn_as_their_rows_would_be(sizes):
    sizes = np.array(sizes)
    counts = np.vstack(list(pooled_batches([sizes, sizes], 20_000, SEED)))
    assert (counts.reshape(-1, 3).sum(axis=1) == sizes.sum()).all()
    variance = sizes * (1 - sizes / sizes.sum())
    np.testing.assert_allclose(counts.var(axis=0), np.tile(variance, 2), rtol=0.05)
    assert abs(np.corrcoef(counts[:, 0], counts[:, 3])[0, 1]) < 0.03


@pytest.mark.parametrize("shape", [np.asarray, np.exp, lambda z: 1.0 * (z > 3.2)])
def test_pooling_keeps_nearly_all_of_the_variance(shape):
    ordered = np.sort(shape(np.random.default_rng(1).normal(size=100_000)))
    means, sizes = pool(ordered, pool_starts(ordered))
    assert len(means) < 275
    assert np.repeat(means, sizes).var() == pytest.approx(ordered.var(), rel=1e-3)


def test_the_recording_step_ignores_floating_point_noise():
    assert recording_step(np.array([-np.inf, 0.3, 0.1 + 0.2, 0.5, 0.6])) == pytest.approx(0.1)
