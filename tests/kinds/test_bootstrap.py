import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from twinfer import analyse
from twinfer.kinds.bootstrap import moments, quantiles
from twinfer.kinds.bootstrap.facts import Resampling

RAW = Path(__file__).parents[2] / "data/raw"
FERRITIN = pd.read_csv(RAW / "ferritin.csv").rename(columns={"ferritin": "y"})
MEN = FERRITIN[FERRITIN["sex"] == "male"]
PENGUINS = pd.read_csv(RAW / "penguins.csv").rename(columns={"bill_length_mm": "y"})
STATISTICS = [
    *({"statistic": name} for name in ("mean", "median", "sd", "cv")),
    {"statistic": "quantile", "p": 0.8},
    {"statistic": "correlation", "second": "x"},
]


def intervals(frame, **settings):
    results = analyse(pd.DataFrame(frame), "bootstrap", outcome="y", **settings)
    return results["intervals"].set_index("interval")


def normal_pairs(n):
    x, noise = np.random.default_rng(n).normal(size=(2, n))
    return pd.DataFrame({"x": x, "y": 20 + 0.6 * x + 0.8 * noise})


# boot.ci(boot(d, statistic, R = 50000, strata = ...)): the estimate, its standard error, and the
# normal, basic, percentile, BCa and (given var(d) / n) studentized limits.
@pytest.mark.parametrize(
    ("frame", "settings", "estimate", "error", "limits"),
    [
        (MEN, {}, 144.98, 6.8745,
         [131.5, 158.45, 131.17, 158.04, 131.92, 158.79, 132.64, 159.68, 132.5, 160.12]),
        (MEN, {"statistic": "sd"}, 84.508, 7.3515,
         [70.688, 99.505, 70.788, 99.603, 69.414, 98.229, 71.975, 101.28]),
        (MEN, {"statistic": "cv", "scheme": "balanced"}, 0.5829, 0.036659,
         [0.51568, 0.65939, 0.5174, 0.66088, 0.50492, 0.64839, 0.51849, 0.66225]),
        (PENGUINS, {"statistic": "correlation", "second": "flipper_length_mm", "strata": "species"},
         0.65618, 0.026608, [0.60402, 0.70832, 0.60822, 0.71195, 0.60041, 0.70414]),
        (FERRITIN, {"group": "sex"}, 93.305, 7.5654,
         [78.432, 108.09, 78.219, 107.86, 78.747, 108.39, 79.278, 108.98]),
        (PENGUINS, {"statistic": "quantile", "p": 0.25}, 39.225, 0.39597,
         [38.387, 39.939, 38.25, 39.85, 38.6, 40.2]),
    ],
)  # fmt: skip
def test_intervals_are_those_of_boot(frame, settings, estimate, error, limits):
    found = intervals(frame, resamples=50_000, **settings)
    np.testing.assert_allclose(found["estimate"], estimate, rtol=2e-5)
    np.testing.assert_allclose(found["std_error"], error, rtol=0.02)
    ends = found[["lower", "upper"]].to_numpy().ravel()[: len(limits)]
    np.testing.assert_allclose(ends, limits, atol=0.08 * error)


def test_bca_of_a_correlation_is_scipys():
    frame = np.exp(normal_pairs(40) - [0, 20])
    theirs = stats.bootstrap(
        (frame["x"], frame["y"]),
        lambda x, y, axis: stats.pearsonr(x, y, axis=axis).statistic,
        paired=True,
        n_resamples=40_000,
        rng=1,
    )
    ours = intervals(frame, statistic="correlation", second="x", resamples=40_000).loc["bca"]
    np.testing.assert_allclose([ours.lower, ours.upper], theirs.confidence_interval, atol=0.02)


def test_the_parametric_scheme_gives_the_normal_theory_intervals():
    y = normal_pairs(15)["y"]
    options = {"scheme": "parametric", "resamples": 100_000}
    mean = intervals({"y": y}, **options).loc["studentized"]
    expected = stats.ttest_1samp(y, 0).confidence_interval()
    np.testing.assert_allclose([mean.lower, mean.upper], expected, atol=0.01)
    sd = intervals({"y": y}, statistic="sd", **options).loc["bca"]
    expected = y.std() * np.sqrt(14 / stats.chi2.ppf([0.975, 0.025], 14))
    np.testing.assert_allclose([sd.lower, sd.upper], expected, rtol=0.02)


def test_the_balanced_scheme_leaves_a_mean_unbiased():
    assert intervals(MEN, scheme="balanced", resamples=500)["bias"].abs().max() < 1e-9


def test_smoothing_keeps_the_variance_and_breaks_ties():
    y = np.random.default_rng(1).normal(50, 2, 100).round()
    error = intervals({"y": y}, scheme="smoothed")["std_error"].iloc[0]
    assert error == pytest.approx(y.std() / 10, rel=0.03)
    options = {"statistic": "median", "scheme": "smoothed", "resamples": 500}
    results = analyse(pd.DataFrame({"y": y}), "bootstrap", outcome="y", **options)
    assert len(set(results.arrays["replicates"])) == 500


@pytest.mark.parametrize("scheme", ["ordinary", "balanced", "smoothed", "parametric"])
@pytest.mark.parametrize("statistic", STATISTICS, ids=lambda options: options["statistic"])
def test_every_scheme_agrees_on_normal_groups_in_any_unit(statistic, scheme):
    frame = normal_pairs(400).assign(g=list("ab") * 200, s=list("ppqq") * 100)
    options = {"group": "g", "resamples": 500, **statistic}
    plain = intervals(frame, **options)
    found = intervals(frame, scheme=scheme, strata="s", **options)
    np.testing.assert_allclose(found["std_error"], plain["std_error"], rtol=0.35)
    assert ((found["lower"] < found["estimate"]) & (found["estimate"] < found["upper"])).all()
    tiny = intervals(frame.assign(y=frame["y"] * 1e-200), scheme=scheme, strata="s", **options)
    factor = 1 if statistic["statistic"] in ("cv", "correlation") else 1e200
    np.testing.assert_allclose(tiny["upper"] * factor, found["upper"], rtol=1e-6)


def test_a_difference_is_other_minus_reference():
    found = intervals(PENGUINS, statistic="median", group="species", levels=["Gentoo", "Adelie"])
    medians = PENGUINS.groupby("species")["y"].median()
    np.testing.assert_allclose(found["estimate"], medians["Adelie"] - medians["Gentoo"])


@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_copies_of_a_row_in_one_cluster_add_nothing(statistic):
    frame = normal_pairs(61).assign(person=range(61))
    single = intervals(frame, statistic=statistic)["std_error"]
    copies = intervals(pd.concat([frame] * 3), statistic=statistic, cluster="person")["std_error"]
    np.testing.assert_allclose(copies, single, rtol=0.04)


def test_clusters_across_groups_give_the_paired_interval():
    pairs = normal_pairs(40)
    long = pairs.assign(person=range(40)).melt("person", var_name="visit", value_name="value")
    paired = intervals(long.rename(columns={"value": "y"}), group="visit", cluster="person")
    changes = intervals({"y": pairs["y"] - pairs["x"]})
    np.testing.assert_allclose(paired[["lower", "upper"]], changes[["lower", "upper"]], atol=0.02)


@pytest.mark.parametrize("statistic", ["mean", "median"])
@pytest.mark.parametrize("levels", [["a", "b"], ["b", "a"]])
def test_resamples_that_lack_a_group_are_counted(statistic, levels):
    frame = normal_pairs(23).assign(g=["a"] * 3 + ["b"] * 20, person=[0, 1, 2, *range(20)])
    options = {"group": "g", "levels": levels, "cluster": "person", "statistic": statistic}
    failed = analyse(frame, "bootstrap", outcome="y", **options).fact(Resampling).failed
    assert failed / 10_000 == pytest.approx((17 / 20) ** 20, abs=0.006)


def test_the_studentized_interval_allows_for_tiny_strata():
    frame = normal_pairs(400).assign(s=np.arange(400) // 2)
    found = intervals(frame, strata="s").loc["studentized"]
    error = np.sqrt(frame.groupby("s")["y"].var().mean() / 400)
    assert found.upper - found.lower == pytest.approx(2 * 1.96 * error, rel=0.05)


def leading(y, **settings):
    results = analyse(pd.DataFrame(y), "bootstrap", outcome="y", resamples=200, **settings)
    return results.row("intervals", leads=True)


@pytest.mark.parametrize(
    ("statistic", "n", "truth"),
    [("mean", 20, np.exp(0.5)), ("cv", 30, np.sqrt(np.e - 1)), ("median", 13, 1)],
)
def test_the_leading_interval_covers_very_skewed_values(statistic, n, truth):
    samples = np.random.default_rng(1).lognormal(0, 1, (150, n))
    leads = [leading({"y": y}, statistic=statistic) for y in samples]
    assert np.mean([lead.lower < truth < lead.upper for lead in leads]) >= 0.92


@pytest.mark.parametrize("p", [0.5, 0.9])
def test_the_rank_interval_of_tied_values_is_the_binomial_one(p):
    y = np.r_[np.arange(60.0), 0]
    lead = leading({"y": y}, statistic="quantile", p=p)
    expected = stats.quantile_test(y, p=p).confidence_interval()
    assert (lead.interval, lead.lower, lead.upper) == ("rank", *expected)


def test_copies_of_a_row_in_one_cluster_do_not_narrow_the_rank_interval():
    frame = normal_pairs(61).assign(person=range(61))
    single = leading(frame, statistic="median")
    copies = leading(pd.concat([frame] * 5), statistic="median", cluster="person")
    assert 1 <= (copies.upper - copies.lower) / (single.upper - single.lower) < 1.5


@pytest.mark.parametrize(
    ("n", "settings", "needs"),
    [
        (9, {}, "at least 10 values"),
        (5, {"statistic": "median"}, "at least 6 values"),
        (35, {"statistic": "quantile", "p": 0.9}, "at least 36 values"),
    ],
)
def test_no_interval_leads_where_none_would_hold(n, settings, needs):
    lead = leading(normal_pairs(n), **settings)
    assert (lead.interval, lead.note) == ("none", needs)
    assert np.isnan([lead.lower, lead.upper]).all()


@pytest.mark.parametrize("n", [15, 120, 3000])
def test_bca_of_rounded_values_has_width(n):
    for seed in range(10):
        y = np.random.default_rng(seed).normal(50, 2, n).round()
        bca = intervals({"y": y}, statistic="median", resamples=1000).loc["bca"]
        assert bca.lower < bca.upper


@pytest.mark.parametrize(
    ("statistic", "design"),
    [
        (2, {}),
        (5, {}),
        (0, {"scheme": "balanced"}),
        (2, {"scheme": "parametric"}),
        (5, {"scheme": "smoothed"}),
        (1, {"strata": "half"}),
        (1, {"cluster": "block", "scheme": "balanced"}),
        (1, {"scheme": "parametric", "strata": "half"}),
        (4, {"scheme": "smoothed"}),
    ],
)
def test_approximations_for_large_samples_change_no_interval(statistic, design, monkeypatch):
    frame = np.exp(normal_pairs(3000) / 2 - [0, 10]).sort_values("x")
    frame = frame.assign(g=list("ab") * 1500, half=frame["x"] > 1, block=np.arange(3000) // 2)
    options = {"group": "g", "resamples": 2500, **STATISTICS[statistic], **design}
    exact = intervals(frame, **options).loc[["percentile", "bca"]]
    for module in (moments, quantiles):
        monkeypatch.setattr(module, "APPROXIMATED_ABOVE", 100)
    results = analyse(frame, "bootstrap", outcome="y", **options)
    assert results.fact(Resampling).approximated
    found, error = results["intervals"].set_index("interval"), exact["std_error"].iloc[0]
    assert found["std_error"].iloc[0] == pytest.approx(error, rel=0.06)
    ends = ["lower", "upper"]
    np.testing.assert_allclose(found.loc[exact.index, ends], exact[ends], atol=0.3 * error)


def test_balanced_pools_leave_a_mean_unbiased():
    found = intervals(normal_pairs(12_000), scheme="balanced", resamples=200)
    assert found["bias"].abs().max() < 1e-12


def test_a_quantile_that_one_cluster_sways_is_really_resampled():
    frame = normal_pairs(12_000).sort_values("y").assign(person=np.arange(12_000).clip(500))
    options = {"statistic": "median", "cluster": "person", "resamples": 100}
    assert not analyse(frame, "bootstrap", outcome="y", **options).fact(Resampling).approximated


def test_pooling_holds_where_a_few_rows_dominate():
    frame = {"y": np.random.default_rng(0).lognormal(0, 2, 12_000)}
    pooled = intervals(frame, statistic="cv").loc["studentized", ["lower", "upper"]]
    # Without pooling, as the mean over four seeds.
    assert pooled.tolist() == pytest.approx([3.69, 27.6], rel=0.04)


@pytest.mark.parametrize("statistic", STATISTICS, ids=lambda options: options["statistic"])
def test_a_large_sample_needs_little_memory(statistic):
    frame = normal_pairs(100_000)
    tracemalloc.start()
    found = intervals(frame, resamples=2000, **statistic)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    bca = found.loc["bca"]
    assert bca.upper - bca.lower == pytest.approx(3.92 * bca.std_error, rel=0.15)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"statistic": "quantile"}, "needs `p`"),
        ({"p": 0.5}, "`p` belongs to a quantile"),
        ({"statistic": "correlation"}, "needs `second`"),
        ({"statistic": "correlation", "second": "Y"}, "already in `outcome`"),
        ({"statistic": "correlation", "second": "twice"}, "the same in every resample"),
        ({"statistic": "correlation", "second": "one"}, '"one" is "1" in every row'),
        ({"statistic": "quantile", "p": 0.99}, "needs at least 99"),
        ({"statistic": "cv"}, "cannot be negative"),
        ({"levels": ["a", "b"]}, "Add `group`"),
        ({"group": "g"}, r"(?s)has 3.*levels: \[a, b\]"),
        ({"cluster": "g", "scheme": "smoothed"}, "would undo the clusters"),
        ({"cluster": "one"}, "Found 1 cluster"),
        ({"where": {"y": {"max": 0}}}, "Found 2 usable rows"),
        ({"resamples": 10**7}, "resamples"),
    ],
)
def test_what_makes_no_sense_is_refused(settings, message):
    y = np.arange(-1.0, 11)
    with pytest.raises(ValueError, match=message):
        intervals({"y": y, "twice": 2 * y, "one": 1, "g": list("abc") * 4}, **settings)
