import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from twinfer.errors import UserError
from twinfer.resampling import count_draws
from twinfer.resampling.engine import Units, count_batches, generator

SCHEMES = ["ordinary", "balanced", "subsample"]
DESIGN = pd.DataFrame({"site": list("abcabcaabbaacc"), "person": list("pqrpstuvqwxxyz")})


def draw(units, resamples, scheme="ordinary", batch=None):
    seed = np.random.SeedSequence(1)
    return np.vstack(list(count_batches(units, resamples, seed, scheme, batch=batch)))


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("design", [(), ("site",), (None, "person"), ("site", "person")])
def test_resamples_do_not_depend_on_the_batch(scheme, design):
    units = Units.of(DESIGN, *design)
    whole = draw(units, 203, scheme)
    assert whole.shape == (203, len(DESIGN))
    for batch in (1, 7, 100):
        np.testing.assert_array_equal(draw(units, 203, scheme, batch), whole)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_each_stratum_keeps_its_size(scheme):
    counts = draw(Units.of(DESIGN, "site"), 200, scheme)
    for rows in DESIGN.groupby("site").indices.values():
        size = len(rows) // 2 if scheme == "subsample" else len(rows)
        assert (counts[:, rows].sum(axis=1) == size).all()


def test_clusters_are_drawn_whole():
    counts = draw(Units.of(DESIGN, cluster="person"), 200)
    people = DESIGN.groupby("person").indices.values()
    assert all((counts[:, rows] == counts[:, rows[:1]]).all() for rows in people)
    assert (sum(counts[:, rows[0]] for rows in people) == len(people)).all()


@pytest.mark.parametrize("scheme", ["ordinary", "balanced"])
@pytest.mark.parametrize("n", [5, 3000])
def test_counts_are_multinomial(scheme, n):
    counts = draw(Units.rows(n), 20_000 if n == 5 else 500, scheme)
    assert (counts.sum(axis=1) == n).all()
    shares = np.bincount(counts.astype(int).ravel())[:5] / counts.size
    np.testing.assert_allclose(shares, stats.binom.pmf(range(5), n, 1 / n), atol=0.004)


def rng():
    return generator(np.random.SeedSequence(1))


def test_every_resample_of_a_few_rows_has_its_multinomial_chance():
    found, times = np.unique(draw(Units.rows(5), 100_000), axis=0, return_counts=True)
    assert len(found) == math.comb(9, 4)
    expected = 100_000 * stats.multinomial.pmf(found, 5, [0.2] * 5)
    assert stats.chisquare(times, expected).pvalue > 0.001


def test_rare_counts_of_many_rows_have_their_binomial_chance():
    n = 100_001
    counts = draw(Units.rows(n), 200)
    assert (counts.sum(axis=1) == n).all()
    chances = np.r_[stats.binom.pmf(range(9), n, 1 / n), stats.binom.sf(8, n, 1 / n)]
    times = np.bincount(counts.clip(0, 9).ravel())
    assert stats.chisquare(times, counts.size * chances).pvalue > 0.001


@pytest.mark.parametrize(("size", "chosen"), [(2, 1), (10, 5), (11, 5), (14, 3)])
def test_every_subset_is_equally_likely(size, chosen):
    marks = count_draws.without_replacement(50_000, size, chosen, rng())
    assert (marks.sum(axis=1) == chosen).all()
    times = np.unique(marks @ 2 ** np.arange(size), return_counts=True)[1]
    assert len(times) == math.comb(size, chosen)
    assert stats.chisquare(times).pvalue > 0.001


def test_balanced_resamples_share_out_each_row_hypergeometrically():
    strata, size, resamples = 500, 100, 3
    dealt = count_draws.balanced(strata, size, resamples, rng())
    counts = np.vstack(list(dealt)).reshape(resamples, -1, size)
    assert (counts.sum(axis=2) == size).all()
    chances = stats.hypergeom.pmf(range(4), size * resamples, resamples, size)
    for hand in counts:
        assert stats.chisquare(np.bincount(hand.ravel()), hand.size * chances).pvalue > 0.001


def test_balanced_draws_every_row_equally_often():
    assert (draw(Units.of(DESIGN, "site"), 333, "balanced").sum(axis=0) == 333).all()


def test_subsamples_are_uniform_and_without_replacement():
    counts = draw(Units.rows(5), 20_000, "subsample")
    subsets, frequency = np.unique(counts, axis=0, return_counts=True)
    assert len(subsets) == 10
    assert subsets.max() == 1
    assert stats.chisquare(frequency).pvalue > 0.001


@pytest.mark.parametrize(
    ("design", "message"),
    [
        (("person",), 'Stratum "r" of "person" has only one row'),
        (("person", "site"), 'Cluster "b" of "site" has rows in more than one stratum'),
        ((None, "study"), 'only one cluster of "study"'),
    ],
)
def test_designs_that_cannot_be_resampled_are_refused(design, message):
    with pytest.raises(UserError, match=message):
        Units.of(DESIGN.assign(study="one"), *design)
