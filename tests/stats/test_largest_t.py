import numpy as np
import pytest
from scipy import integrate, stats

from twinfer.stats.largest_t import dunnett, tukey


def equal(count, correlation):
    return correlation + (1 - correlation) * np.eye(count)


@pytest.mark.parametrize(("means", "df"), [(3, 1), (3, 57), (8, 4), (30, 2), (100, 900)])
def test_tukey_agrees_with_scipy(means, df):
    q = np.array([0.3, 3, 5, 7])
    expected = stats.studentized_range.sf(q, means, df)
    assert tukey(means).tail(q / 2**0.5, df) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("df", [1, 3, 200, 1e6])
def test_one_contrast_gives_the_t_distribution_far_into_the_tail(df):
    t = np.array([0, 0.01, 2, 7, 14, 32])
    for largest in (tukey(2), dunnett(np.eye(1))):
        assert largest.tail(t, df) == pytest.approx(2 * stats.t.sf(t, df), rel=1e-6, abs=0)


def test_the_far_tail_reaches_bonferronis_bound():
    bound = 10 * 2 * stats.t.sf(18, 5000)
    for largest in (tukey(5), dunnett(equal(10, 0.5))):
        assert largest.tail(18, 5000) == pytest.approx(bound, rel=1e-5, abs=0)


@pytest.mark.parametrize(("level", "means", "df"), [(0.95, 30, 100), (0.5, 3, 1), (0.9999, 4, 9)])
def test_quantile(level, means, df):
    reached = stats.studentized_range.sf(2**0.5 * tukey(means).quantile(level, df), means, df)
    assert reached == pytest.approx(1 - level, rel=1e-6)


@pytest.mark.parametrize(("count", "rho"), [(2, 0.5), (5, 0.9), (12, 0.5), (4, 0)])
@pytest.mark.parametrize("size", [0.5, 2.5, 5, 9])
def test_dunnett_agrees_with_the_integral_over_a_shared_control(count, rho, size):
    def any_beyond(shared):
        beyond = stats.norm.sf((size + np.array([-1, 1]) * rho**0.5 * shared) / (1 - rho) ** 0.5)
        return -stats.norm.pdf(shared) * np.expm1(count * np.log1p(-min(beyond.sum(), 1 - 1e-16)))

    expected = 2 * integrate.quad(any_beyond, 0, 15, epsabs=0, epsrel=1e-6)[0]
    assert dunnett(equal(count, rho)).tail(size, np.inf) == pytest.approx(expected, rel=1e-3, abs=0)
