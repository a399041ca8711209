from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from twinfer import analyse
from twinfer.kinds.reference_interval import box_cox, ranks, tally
from twinfer.kinds.reference_interval.group import Group
from twinfer.kinds.reference_interval.methods import estimate
from twinfer.kinds.reference_interval.outliers import Screen
from twinfer.kinds.reference_interval.resample import estimator
from twinfer.kinds.reference_interval.robust import Biweight
from twinfer.kinds.reference_interval.settings import METHODS, Settings
from twinfer.kinds.reference_interval.tally import Tally
from twinfer.stats.order_statistics import bounding_ranks

FERRITIN = pd.read_csv(Path(__file__).parents[2] / "data/raw/ferritin.csv")
MEN = FERRITIN.query("sex == 'male'")["ferritin"].to_numpy(float)
SETTINGS = Settings(kind="reference_interval", data="-", outcome="y", resamples=100)
CELLS = ["estimate", "lower", "upper"]


def run(y, groups=None, resamples=200, **settings):
    frame = pd.DataFrame({"y": y, "g": groups})
    settings |= {} if groups is None else {"partition_by": "g"}
    return analyse(frame, "reference_interval", outcome="y", resamples=resamples, **settings)


def cells(results, method, interval):
    rows = results.rows("limits", group="all", method=method, interval=interval)
    return rows[CELLS].to_numpy()


def scores(n):
    return special.ndtri((np.arange(n) + 0.5) / n)


@pytest.fixture(scope="module")
def men():
    return run(MEN, resamples=20_000)


def test_limits_are_those_of_r(men):
    # quantile(x, type = 6), with ranks from qbinom
    np.testing.assert_allclose(
        cells(men, "nonparametric", "rank"), [[39.325, 22, 58], [383.025, 340, 481]]
    )
    # mean(x) + z * sd(x), with the normal approximation and with qt(ncp = z * sqrt(n))
    upper = [310.6135884, 291.2168991, 330.0102777]
    np.testing.assert_allclose(cells(men, "parametric", "normal")[1], upper)
    np.testing.assert_allclose(cells(men, "parametric", "exact")[1, 1:], [292.7034998, 331.9066039])
    # car::powerTransform; benchmarks/peers/reference_limits.R
    np.testing.assert_allclose(cells(men, "box_cox", "bca")[:, 0], [41.63786, 361.14644], rtol=1e-5)
    np.testing.assert_allclose(cells(men, "robust", "bca")[:, 0], [-48.30944, 296.38437], rtol=1e-5)


# boot.ci(boot(x, all_limits, R = 20000), conf = 0.9), for the upper limit
@pytest.mark.parametrize(
    ("method", "percentile", "bca"),
    [
        ("parametric", [276.6, 342.1], [281.2, 347.9]),
        ("box_cox", [313.7, 414.1], [316.7, 418.6]),
        ("robust", [265.8, 324.9], [269.8, 330.0]),
    ],
)
def test_bootstrap_intervals_are_those_of_boot(men, method, percentile, bca):
    np.testing.assert_allclose(cells(men, method, "percentile")[1, 1:], percentile, rtol=0.006)
    np.testing.assert_allclose(cells(men, method, "bca")[1, 1:], bca, rtol=0.006)


def test_nonparametric_bca_counts_ties_half_and_so_treats_both_tails_alike(men):
    # A tenth of the resamples equal the limit. boot.ci counts them all as above it, and gives
    # 359 to 439.15 for x, but 360.9 to 481 for -x. Counted half, as in SciPy, they put the far
    # bound at the 98.6% point, and 1.9% of the resamples are at the maximum, 481.
    percentile = cells(men, "nonparametric", "percentile")[1, 1:]
    np.testing.assert_allclose(percentile, [344.3, 439.15], rtol=0.03)
    mirrored = run(-MEN, resamples=20_000, methods="nonparametric")
    np.testing.assert_allclose(cells(men, "nonparametric", "bca")[1, 1:], [359, 481], atol=1)
    np.testing.assert_allclose(cells(mirrored, "nonparametric", "bca")[0, 1:], [-481, -359], atol=1)


def test_profile_bounds_are_where_the_likelihood_falls_to_the_cut_off(men):
    def fall(limit):
        def cost(point):
            power, sd = point[0], np.exp(point[1])
            mean = special.boxcox(limit / 100, power) - special.ndtri(0.975) * sd
            densities = stats.norm.logpdf(special.boxcox(MEN / 100, power), mean, sd)
            return -densities.sum() - power * np.log(MEN / 100).sum()

        return optimize.minimize(cost, [0.1, -0.5]).fun

    best = optimize.minimize_scalar(fall, bounds=(300, 400)).fun
    cut_off = 150 / 2 * np.log1p(stats.t.ppf(0.95, 147) ** 2 / 147)
    for bound in cells(men, "box_cox", "profile")[1, 1:]:
        assert fall(bound) - best == pytest.approx(cut_off, rel=0.01)


@pytest.mark.parametrize("removing", [False, True])
@pytest.mark.parametrize("sample", [MEN, np.r_[9.6 + 0.3 * scores(60), 96]], ids=["skewed", "typo"])
def test_each_resample_gets_the_limits_that_it_would_as_a_sample(sample, removing):
    own = Tally.of(np.sort(sample))
    counts = np.random.default_rng(1).multinomial(own.n, own.sizes / own.n, 40).astype(float)
    kept = Screen(own).remover(own.values)(counts) if removing else counts
    batched = {
        method: estimator(method, own, np.array([0.025, 0.975]), box_cox.Fit(own))(kept)
        for method in METHODS
    }
    for index, row in enumerate(counts):
        values = np.repeat(own.values, row.astype(int))
        screen = Screen(Tally.of(values))
        values = values[~screen.outside(values, screen.fences())] if removing else values
        for method, limits in estimate(values, SETTINGS).items():
            np.testing.assert_allclose(batched[method][:, index], limits.estimates, rtol=3e-3)


@pytest.mark.parametrize(
    "sample",
    [np.exp(scores(200)), stats.cauchy.ppf(special.ndtr(scores(90))), np.r_[scores(40), 1e7]],
    ids=["skewed", "heavy", "typo"],
)
def test_nodes_give_a_batch_the_robust_limits_that_its_values_give_each_resample(sample):
    own = Tally.of(sample)
    counts = np.random.default_rng(1).multinomial(own.n, own.sizes / own.n, 50)
    limits = Biweight(own, np.array([0.025, 0.975]), rough=False)
    singly = np.hstack([limits(row[None]) for row in counts])
    np.testing.assert_allclose(limits(counts), singly, rtol=1e-9)


@pytest.mark.parametrize("outliers", ["flag", "remove"])
def test_pooling_changes_no_interval(outliers, monkeypatch):
    y = np.random.default_rng(1).lognormal(3, 0.5, 1500)
    pooled = run(y, resamples=4000, outliers=outliers)["limits"]
    monkeypatch.setattr(tally, "POOLED_ABOVE", 10_000)
    exact = run(y, resamples=4000, outliers=outliers)["limits"]
    moved = (pooled[CELLS] - exact[CELLS]).abs().max(axis=1) / (exact["upper"] - exact["lower"])
    assert moved.max() < 0.12


@pytest.mark.parametrize("n", [119, 120, 2467, 1_000_000])
def test_ranks_are_binomial_quantiles(n):
    expected = stats.binom.ppf([0.05, 0.95], n, 0.025) + np.array([0, 1])
    np.testing.assert_array_equal(bounding_ranks(n, 0.025, 0.9), expected)


@pytest.mark.parametrize(("n", "known"), [(38, 0), (39, 1), (118, 1), (119, 3)])
def test_ranks_need_enough_values(n, known):
    results = run(np.arange(1.0, n + 1), methods="nonparametric")
    assert np.isfinite(cells(results, "nonparametric", "rank")[0]).sum() == known
    if not known:
        assert "at least 39 values" in results["limits"]["note"].iloc[0]


def test_a_one_sided_limit_has_the_whole_tail_beyond_it():
    one, two = run(MEN, limits="upper"), run(MEN, coverage=0.9)
    assert set(one["limits"]["limit"]) == {"upper"}
    expected = two.rows("limits", limit="upper")["estimate"]
    np.testing.assert_allclose(one["limits"]["estimate"], expected)


@pytest.mark.parametrize(
    ("y", "method", "interval"),
    [
        (np.exp(scores(120)), "nonparametric", "rank"),
        (9.6 + 0.3 * scores(40), "parametric", "tail"),
        (scores(40), "parametric", "tail"),
        (np.exp(0.2 * scores(40)), "box_cox", "tail"),
        (np.r_[10 + scores(30), 30 + scores(30)], "nonparametric", "tail"),
        (np.r_[50 + scores(15), 60 + scores(15)], "robust", "tail"),
        (np.r_[np.zeros(10), np.exp(scores(20))], "", ""),
        (9.6 + scores(12), "", ""),
    ],
)
def test_the_method_that_leads_suits_size_and_shape(y, method, interval):
    group = run(y).row("groups", group="all")
    assert (group.method, group.interval) == (method, interval)


@pytest.mark.parametrize("population", [stats.lognorm(0.8), stats.t(4, 100)], ids=["skew", "heavy"])
def test_what_leads_is_positive_and_covers(population):
    hits, truth = [], population.ppf([0.025, 0.975])
    for y in population.rvs((100, 40), random_state=1):
        group = Group(np.sort(y), SETTINGS, np.random.SeedSequence(1))
        lower, upper = np.transpose([(r["lower"], r["upper"]) for r in group.limits if r["leads"]])
        assert lower[0] > 0
        hits.append((lower <= truth) & (truth <= upper))
    assert 0.87 < np.mean(hits) < 0.97


def test_the_outer_bound_is_exact_for_an_exponential_tail():
    samples = np.sort(np.random.default_rng(1).exponential(size=(1500, 30))) - 1
    outer = [ranks.tail_bounds(y, 0.975, SETTINGS)[1] for y in samples]
    assert np.mean(np.array(outer) < np.log(40) - 1) == pytest.approx(0.05, abs=0.015)


def test_a_box_cox_bound_beyond_its_scale_is_empty_and_not_zero():
    rows = run(2.2 + scores(20), methods="box_cox").rows("limits", interval="profile")
    assert np.isnan(rows["lower"].iloc[0])
    assert "end of the transformed scale" in rows["note"].iloc[0]


def test_a_long_tail_seldom_looks_like_an_error():
    samples = 10 + np.random.default_rng(1).lognormal(0, 1, (60, 120))
    flagged = [run(y, methods="nonparametric")["outliers"] for y in samples]
    assert np.mean([found["gross"].any() for found in flagged]) > 0.5
    assert np.mean([found["suspect"].any() for found in flagged]) < 0.1


@pytest.mark.parametrize("errors", [[0.96], [96, 101], [12, 12.5, 13, 14, 15, 16]])
def test_errors_and_ill_people_are_suspect(errors):
    flagged = run(np.r_[9.6 + 0.3 * scores(120), errors], methods="nonparametric")["outliers"]
    assert list(flagged["value"][flagged["suspect"]]) == errors


@pytest.mark.parametrize("n", [120, 2500])
def test_bca_of_rounded_values_has_width(n):
    for seed in range(8):
        results = run(np.random.default_rng(seed).normal(50, 2, n).round(), resamples=500)
        bca = results.rows("limits", interval="bca")
        assert (bca["lower"] < bca["upper"]).all()


def test_robust_limits_have_intervals_though_many_resamples_are_mostly_one_value():
    y = np.repeat([40.0, 41, 42, 43, 44], [2, 9, 19, 8, 2])
    estimate, lower, upper = cells(run(y, resamples=2000), "robust", "bca").T
    assert (lower < estimate).all()
    assert (estimate < upper).all()
    assert (upper - lower < 1.5).all()


def test_a_gross_error_is_flagged_with_its_line_and_can_be_removed():
    clean = 9.6 + 0.3 * scores(40)
    y = np.r_[clean[:7], 96, clean[7:]]
    flagged = run(y)
    assert flagged["outliers"][["line", "value", "gross", "dixon_reed"]].to_numpy().tolist() == [
        [8, 96, True, True]
    ]
    assert cells(flagged, "parametric", "percentile")[1, 0] > 30
    removed = cells(run(y, outliers="remove"), "parametric", "percentile")
    np.testing.assert_allclose(removed[:, 0], cells(run(clean), "parametric", "normal")[:, 0])
    assert removed.max() < 11


def below(limit, values):
    return [f"<{limit}" if value < limit else str(value) for value in values]


def test_values_below_a_detection_limit_count_by_rank():
    few, many = run(below(26, MEN)), run(below(60, MEN))
    expected = [[39.325, np.nan, 58], [383.025, 340, 481]]
    np.testing.assert_allclose(cells(few, "nonparametric", "rank"), expected)
    np.testing.assert_allclose(cells(many, "nonparametric", "rank"), [[np.nan] * 3, expected[1]])
    assert few["limits"].query("method != 'nonparametric'")["estimate"].isna().all()


def test_a_value_under_another_rows_detection_limit_has_no_known_rank():
    limits = cells(run(["<60", *map(str, MEN)]), "nonparametric", "rank")
    assert np.isnan(limits[0, 0])
    assert np.isfinite(limits[1]).all()


@pytest.mark.parametrize(
    ("n", "shift", "stretch", "advice"),
    [(120, 0.5, 1, "separate"), (120, 0.3, 1, "combine"), (120, 0, 1.6, "separate"),
     (20, 0.5, 1, "uncertain"), (5000, 0.3, 1, "combine")],
)  # fmt: skip
def test_partitioning_follows_harris_and_boyd(n, shift, stretch, advice):
    a, b = 50 + scores(n), 50 + shift + stretch * scores(n)
    pair = run(np.r_[a, b], ["a"] * n + ["b"] * n, methods="parametric")["partition"].iloc[0]
    assert pair.advice == advice
    assert pair.statistic == pytest.approx(abs(stats.ttest_ind(a, b).statistic), abs=1e-9)
    assert (pair.critical, pair.sd_ratio) == pytest.approx((3 * np.sqrt(n / 120), stretch))


@pytest.mark.parametrize(
    ("n", "outside", "verdict"),
    [(20, 2, "verified"), (20, 3, "repeat"), (20, 4, "repeat"), (20, 5, "rejected"),
     (10, 0, "too_few"), (1000, 90, "rejected")],
)  # fmt: skip
def test_verification_follows_the_guideline(n, outside, verdict):
    y = np.r_[np.linspace(9, 10, n - outside), np.full(outside, 10.1)]
    found = run(y, verify={"lower": 9, "upper": 10})["verification"].iloc[0]
    assert (found.verdict, found.below, found.above) == (verdict, 0, outside)
    assert found.p_value == pytest.approx(stats.binom.sf(outside - 1, n, 0.05))


@pytest.mark.parametrize(("outside", "verdict"), [(31, "verified"), (32, "rejected")])
def test_a_large_sample_is_allowed_only_as_many_outside_as_verify_it(outside, verdict):
    y = np.r_[np.linspace(9, 10, 400 - outside), np.full(outside, 10.1)]
    found = run(y, verify={"lower": 9, "upper": 10})["verification"].iloc[0]
    assert (found.verdict, found.allowed) == (verdict, stats.binom.ppf(0.99, 400, 0.05))


def set_of_twenty(outside):
    return np.r_[np.full(outside, 10.1), np.linspace(9, 10, 20 - outside)]


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [(4, 2, "verified"), (3, 0, "verified"), (3, 3, "rejected"), (1, 9, "rejected")],
)
def test_a_second_set_of_twenty_is_judged_alone(first, second, verdict):
    existing = {"lower": 9, "upper": 10}
    both = run(np.r_[set_of_twenty(first), set_of_twenty(second)], verify=existing)
    alone = run(set_of_twenty(second), verify=existing | {"second_set": True})
    assert both["verification"]["verdict"][0] == alone["verification"]["verdict"][0] == verdict


@pytest.mark.parametrize(
    ("existing", "side"),
    [
        ({"lower": 9, "upper": 10.3}, ""),
        ({"lower": 0, "upper": 26}, "upper"),
        ({"lower": 2}, "lower"),
    ],
)
def test_an_existing_interval_far_beyond_the_values_is_too_wide(existing, side):
    assert run(9.6 + 0.3 * scores(20), verify=existing)["verification"]["too_wide"][0] == side


@pytest.mark.parametrize(
    ("lower", "verdict"), [(5, "rejected"), (2, "undetermined"), (0, "verified")]
)
def test_verification_uses_undetected_values_only_where_they_are_known(lower, verdict):
    results = run(below(5, range(20)), verify={"lower": lower, "upper": 30})
    assert results["verification"]["verdict"].iloc[0] == verdict


@pytest.mark.parametrize("factor", [1e-200, 1e-18, 1e15, 1e200])
def test_the_unit_changes_nothing(factor):
    plain, scaled = (run(MEN * f, outliers="remove")["limits"][CELLS] for f in (1, factor))
    np.testing.assert_allclose(scaled / factor, plain, rtol=1e-4)


def test_a_level_called_all_and_tiny_groups_keep_their_own_rows():
    groups = run(MEN, ["all"] * 147 + ["one", "two", "two"])["groups"]
    sizes = {"all": 150, "all (level)": 147, "one": 1, "two": 2}
    assert groups.set_index("group")["n"].to_dict() == sizes


@pytest.mark.parametrize(
    ("y", "settings", "message"),
    [
        ([1, 2], {}, "2 usable values"),
        ([3] * 50, {}, 'is "3" in every row'),
        (MEN, {"groups": range(150)}, "150 levels"),
        (MEN, {"verify": {"lower": 5, "upper": 1}}, "must be below"),
    ],
)
def test_what_has_no_interval_is_refused(y, settings, message):
    with pytest.raises(ValueError, match=message):
        run(y, **settings)
