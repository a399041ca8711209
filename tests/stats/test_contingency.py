import itertools
import math

import numpy as np
import pytest
from scipy import optimize, stats
from statsmodels.stats import proportion

from twinfer.kinds.independence import fisher as fisher_module
from twinfer.kinds.independence.binning import cut
from twinfer.kinds.independence.contingency import associate, cramers_v
from twinfer.kinds.independence.fisher import fisher
from twinfer.kinds.independence.stratified import general_association
from twinfer.stats.multiplicity import benjamini_hochberg
from twinfer.stats.odds_ratio import conditional_odds_ratio, fisher_p
from twinfer.stats.proportions import risk_difference, risk_ratio, wilson
from twinfer.stats.tails import chi_square_log10_p

SEED = np.random.SeedSequence(1)
FOUR_BY_THREE = np.array([[3, 1, 0], [1, 4, 2], [0, 2, 5], [2, 0, 1]])


@pytest.mark.parametrize(
    ("statistic", "df", "expected"),
    # pchisq(statistic, df, lower = FALSE, log = TRUE) / log(10)
    [(3450, 3, -747.4870058463), (1e6, 1, -217150.3390119987), (8000, 2900, -470.6727825914)],
)
def test_tails_beyond_floating_point_match_r(statistic, df, expected):
    assert chi_square_log10_p(statistic, df) == pytest.approx(expected, abs=1e-8)


def test_a_missing_p_is_not_counted_as_a_test():
    # p.adjust(c(0.01, NA, 0.04, 0.03, 0.5), "BH")
    adjusted = 10 ** benjamini_hochberg(np.log10([0.01, np.nan, 0.04, 0.03, 0.5]))
    assert adjusted == pytest.approx([0.04, np.nan, 0.16 / 3, 0.16 / 3, 0.5], nan_ok=True)


def test_fisher_is_exact_on_small_tables_either_way_up():
    for counts in (FOUR_BY_THREE, FOUR_BY_THREE.T):
        log10_p, method = fisher(counts, SEED)
        assert method == "exact"
        assert 10**log10_p == pytest.approx(0.03854002035117)  # fisher.test


def test_fisher_matches_a_sum_over_every_table():
    rng = np.random.default_rng(2)
    for _ in range(30):
        counts = rng.poisson(1.5, (4, 2)) + np.tile(np.eye(2, dtype=int), (2, 1))
        rows, first = counts.sum(axis=1), counts[:, 0].sum()
        ways = {
            column: math.prod(map(math.comb, rows, column))
            for column in itertools.product(*(range(total + 1) for total in rows))
            if sum(column) == first
        }
        as_rare = sum(count for count in ways.values() if count <= ways[tuple(counts[:, 0])])
        assert 10 ** fisher(counts, SEED)[0] == pytest.approx(as_rare / sum(ways.values()))


def test_simulation_is_seeded_and_agrees_with_the_exact_p(monkeypatch):
    monkeypatch.setattr(fisher_module, "_MOST_LISTED", 0)
    found = fisher(FOUR_BY_THREE, SEED)
    assert found[1] == "simulated"
    assert found == fisher(FOUR_BY_THREE, SEED)
    assert 10 ** found[0] == pytest.approx(0.03854, abs=0.0025)


@pytest.mark.parametrize("rare", [[[1, 0], [0, 1], [0, 1], [0, 3]], [[0, 2], [3, 0]]])
def test_simulation_is_right_for_rows_of_every_size(rare, monkeypatch):
    counts = np.array([*rare, [30, 22], [35, 41], [44, 36]])
    exact = fisher(counts, SEED)
    monkeypatch.setattr(fisher_module, "_MOST_LISTED", 0)
    simulated = fisher(counts, SEED)
    assert (exact[1], simulated[1]) == ("exact", "simulated")
    assert 10 ** simulated[0] == pytest.approx(10 ** exact[0], abs=0.004)


def test_an_exact_p_too_small_for_a_float_keeps_its_exponent():
    found = fisher(np.array([[200, 0], [0, 100_000]]), SEED)
    assert found[0] == pytest.approx(-math.log10(math.comb(100_200, 200)))


@pytest.mark.parametrize(
    "counts", [[[14, 6], [7, 13]], [[5, 0], [1, 4]], [[0, 9], [3, 2]], [[900, 2100], [1500, 1200]]]
)
def test_odds_ratio_matches_scipy(counts):
    reference = stats.contingency.odds_ratio(counts)
    expected = [reference.statistic, *reference.confidence_interval(0.99)]
    assert conditional_odds_ratio(np.array(counts), 0.99) == pytest.approx(expected)


def test_risk_difference_matches_newcombes_examples():
    events, n = np.array([[48, 3, 0], [56, 9, 0]]), np.array([[80, 10, 20], [70, 10, 10]])
    _, lower, upper = risk_difference(events, n, 0.95)
    assert lower == pytest.approx([0.0524, 0.1705, -0.1611], abs=1e-4)
    assert upper == pytest.approx([0.3339, 0.8090, 0.2775], abs=1e-4)


@pytest.mark.parametrize(("events", "n"), [((16, 36), (80, 40)), ((900, 3), (901, 7))])
def test_pearsons_statistic_is_critical_at_the_risk_ratios_limits(events, n):
    events, n = np.array(events), np.array(n)
    for (ratio,) in risk_ratio(events[:, None], n[:, None], 0.95)[1:]:
        scale = np.array([1, ratio])
        best = optimize.minimize_scalar(
            lambda risk, scale=scale: -stats.binom.logpmf(events, n, risk * scale).sum(),
            bounds=(0, 1 / scale.max()),
            options={"xatol": 1e-13},
        )
        risks = best.x * scale
        statistic = ((events - n * risks) ** 2 / (n * risks * (1 - risks))).sum()
        assert statistic == pytest.approx(3.841459, rel=1e-4)


def test_general_association_matches_the_textbook_form_in_sparse_strata():
    rng = np.random.default_rng(3)
    singular = 0
    for _ in range(60):
        tables = rng.poisson(0.25, (5, 4, 3))
        tables[0] = np.eye(4, 3) * [1, 1, 0]
        excess, covariance = np.zeros(12), np.zeros((12, 12))
        for table in tables[tables.sum(axis=(1, 2)) > 1]:
            n, r, c = table.sum(), table.sum(axis=1), table.sum(axis=0)
            excess += (table - np.outer(r, c) / n).ravel()
            margins = np.diag(n * r) - np.outer(r, r), np.diag(n * c) - np.outer(c, c)
            covariance += np.kron(*margins) / (n**2 * (n - 1))
        found = general_association(tables.sum(axis=0), tables.sum(axis=2), tables.sum(axis=1))
        assert found.df == np.linalg.matrix_rank(covariance, tol=1e-9)
        assert found.statistic == pytest.approx(excess @ np.linalg.pinv(covariance, 1e-10) @ excess)
        singular += found.df < 6
    assert singular > 10


@pytest.mark.parametrize(
    ("chances", "n"),
    [
        ([[0.855, 0.045], [0.06, 0.04]], 2000),
        ([[0.855, 0.045], [0.06, 0.04]], 100),
        ([[0.9025, 0.0475], [0.03, 0.02]], 100),
    ],
)
def test_the_interval_for_v_covers_the_truth_when_a_level_is_rare(chances, n):
    # The noncentral chi-square alone covers about 80% of the first, and fewer of the others.
    chances = np.array(chances)
    truth = np.linalg.det(chances) / math.sqrt(chances.sum(0).prod() * chances.sum(1).prod())
    tables = np.random.default_rng(4).multinomial(n, chances.ravel(), 800).reshape(-1, 2, 2)
    tables = tables[tables.any(axis=1).all(axis=1) & tables.any(axis=2).all(axis=1)]
    _, lower, upper = np.transpose([cramers_v(t, associate(t), 0.95, SEED) for t in tables])
    assert np.mean((lower <= truth) & (truth <= upper)) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize(
    ("values", "labels", "sizes"),
    [
        ([3, 1.5, 3, -2], ["-2", "1.5", "3"], [1, 1, 2]),
        (range(1, 11), ["≤3", ">3 to 5", ">5 to 7", ">7"], [3, 2, 2, 3]),
        (range(1, 21), ["≤5", ">5 to 10", ">10 to 15", ">15"], [5, 5, 5, 5]),
        ([0] * 80 + [*range(1, 21)], ["≤0", ">0"], [80, 20]),
        ([*range(20)] + [99] * 80, ["≤19", ">19"], [20, 80]),
        ([*range(10)] + [50] * 80 + [*range(90, 100)], ["≤9", ">9 to 50", ">50"], [10, 80, 10]),
    ],
)
def test_cuts_keep_equal_values_together(values, labels, sizes):
    codes, found, _ = cut(np.array(values, dtype=float), 4)
    assert (found, np.bincount(codes).tolist()) == (labels, sizes)


@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (1e9, 1e-3), (0, 1e-30)])
def test_printed_cuts_divide_the_rows_as_the_quantiles_do(origin, unit):
    values = origin + unit * np.random.default_rng(5).normal(size=203)
    codes, _, texts = cut(values, 5)
    for cuts in ([*map(float, texts)], np.quantile(values, [0.2, 0.4, 0.6, 0.8])):
        assert (np.searchsorted(cuts, values) == codes).all()


def test_two_by_two_numerics_are_those_of_scipy_and_statsmodels():
    rng = np.random.default_rng(3)
    for size in [2, 5, 30, 1000, 200_000] * 8:
        counts = rng.poisson(size, (2, 2)) + np.array([[1, 0], [1, 0]])
        assert fisher_p(counts) == pytest.approx(stats.fisher_exact(counts).pvalue, rel=1e-7)
        events, n = counts[:, 1], counts.sum(axis=1)
        expected = proportion.proportion_confint(events, n, 0.1, "wilson")
        np.testing.assert_allclose(wilson(events, n, 0.9), expected, atol=1e-12)
        arms = events[1], n[1], events[0], n[0]
        expected = proportion.confint_proportions_2indep(*arms, method="newcomb", alpha=0.1)
        np.testing.assert_allclose(risk_difference(events, n, 0.9)[1:], expected, atol=1e-12)
