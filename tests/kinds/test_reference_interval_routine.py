import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from twinfer import UserError, analyse
from twinfer.kinds.reference_interval import figures, wording
from twinfer.kinds.reference_interval.routine import model
from twinfer.kinds.reference_interval.routine.histogram import Histogram
from twinfer.plotting.style import house_style
from views import view_of

Z = special.ndtri([0.025, 0.975])
TRUTH = 100 + 10 * Z


def scores(n=20_000, seed=1, ill=0.25):
    """A quarter are moved up by a skewed amount that starts at nothing."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=n) + (rng.random(n) < ill) * rng.gamma(3, 1.2, n)


Y = 100 + 10 * scores()


def view(y, population="routine", columns=None, **settings):
    frame = pd.DataFrame({"y": y} | (columns or {}))
    return view_of(frame, "reference_interval", outcome="y", population=population, **settings)


def limits(found, group="all"):
    return found.results.rows("limits", group=group, method="indirect")["estimate"].to_numpy()


def failed(found):
    return [check.name for check in wording.write(found).checks if check.passed is False]


def test_a_shifted_population_matches_numerical_integration():
    point = np.zeros((1, model.PARAMETERS))
    point[0, [model.SPREAD, model.POWER]] = np.log(0.1), 1
    point[0, model.STRAYS] = -50
    point[0, [model.DISTANCE[1], model.SCATTER[1]]] = np.log([3, 0.5])
    z = np.linspace(-3, 12, 31)
    shares, _ = model.Mixture(1 + z / 10).shares(point, np.array([[model.ABSENT, model.SHIFTED]]))
    shifts = stats.lognorm(0.5, scale=3).ppf((np.arange(5000) + 0.5) / 5000)
    expected = special.ndtr(z) + special.ndtr(z[:, None] - shifts).mean(axis=1)
    assert shares[0].cumsum()[:-1] == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize("family", [model.SHIFTED, model.APART])
def test_derivatives_match_differences(family):
    point = np.random.default_rng(0).normal(0, 0.2, (1, model.PARAMETERS))
    point[0, model.SPREAD], point[0, model.DISTANCE] = -1.5, 1
    mixture, families = model.Mixture(np.geomspace(0.3, 4, 30)), np.full((1, 2), family)
    shares, slopes = mixture.shares(point, families)
    nudged = point + 1e-6 * np.eye(model.PARAMETERS)
    moved, _ = mixture.shares(nudged, families.repeat(model.PARAMETERS, axis=0))
    assert slopes[0] == pytest.approx((moved - shares) / 1e-6, abs=1e-3)


def test_intervals_cover_and_limits_are_close_under_skewed_disease():
    errors, covered = [], []
    for seed in range(25):
        y = np.exp(3 + 0.3 * scores(5000, seed, ill=0.05 + 0.012 * seed)).round()
        rows = view(y).results["limits"][["estimate", "lower", "upper"]]
        estimate, lower, upper = (np.log(rows.to_numpy().T) - 3) / 0.3
        errors += list(np.abs(estimate - Z))
        covered += list((lower < Z) & (upper > Z))
    assert np.mean(errors) < 0.1
    assert np.mean(covered) >= 0.8


def test_ill_people_on_both_sides_are_told_from_the_healthy():
    rng = np.random.default_rng(0)
    y = np.abs(rng.normal(rng.choice([20, 6, 34], 10_000, p=[0.8, 0.1, 0.1]), 5)).round(1)
    found = view(y)
    assert limits(found) == pytest.approx(20 + 5 * Z, abs=1.5)
    assert found.results["groups"]["healthy_share"][0] == pytest.approx(0.8, abs=0.06)
    assert found.results["histogram"][["count", "healthy", "ill"]].sum().tolist() == pytest.approx(
        [10_000, 8000, 2000], abs=600
    )
    assert not failed(found)
    direct = view(y, "healthy", resamples=100)
    assert "One healthy population" in failed(direct)
    assert "assumes that all were healthy, but" in wording.write(direct).answer


@pytest.mark.parametrize(
    "recorded",
    [
        (Y / 5).round() * 5,
        np.where(np.arange(len(Y)) % 3, Y.round(1), Y.round()),
        np.where(np.arange(len(Y)) % 3, Y.round(), Y.round(-1)),
        np.where(np.arange(len(Y)) % 30, Y.round(), 0),
        np.minimum(Y.round(), 150),
    ],
    ids=["coarse", "two analysers", "favoured digits", "zeros", "capped"],
)
def test_the_way_results_were_recorded_does_not_move_the_limits(recorded):
    assert limits(view(recorded)) == pytest.approx(TRUTH, abs=2)


def test_units_and_signs_do_not_matter():
    assert limits(view(Y * 1e-9)) == pytest.approx(limits(view(Y)) * 1e-9, rel=1e-3)
    assert limits(view(100 - Y)) == pytest.approx(10 * Z, abs=1.5)


def test_one_limit_has_all_the_rest_beyond_it():
    assert limits(view(Y, limits="upper", coverage=0.99)) == pytest.approx([123.3], abs=1.5)


def test_no_limit_is_extrapolated_below_detection():
    cells = np.r_[np.where(Y < 90, "<90", Y.round(1).astype(str)), ["<500"]]
    found = view(cells)
    assert limits(found) == pytest.approx([np.nan, TRUTH[1]], abs=1.5, nan_ok=True)
    assert "was <90 to 1" in wording.write(found).answer


def test_a_histogram_has_few_bins_and_every_result():
    y = 100 + 10 * scores(300_000)
    histogram = Histogram.of(y.round(1), np.zeros(len(y), bool))
    assert len(histogram.counts) <= 60
    assert histogram.counts.tolist() == np.bincount(np.searchsorted(histogram.edges, y)).tolist()


def test_only_each_persons_first_result_counts():
    y = Y[:3000].round(1)
    ill = np.flatnonzero(y > 125).repeat(8)
    ids = [f"P{number}" for number in np.r_[np.arange(3000), ill]]
    found = view(np.r_[y, y[ill] + 1], columns={"patient_id": ids})
    assert limits(found).tolist() == limits(view(y)).tolist()
    assert found.n == 3000
    assert f"(3,000 of {len(ids):,} observations)" in wording.write(found).answer


@pytest.mark.parametrize(("gap", "advice"), [(0, "combine"), (10, "separate")])
def test_partitions_are_advised_where_limits_differ(gap, advice):
    second = np.arange(len(Y)) % 2
    found = view(Y + gap * second, columns={"g": np.where(second, "b", "a")}, partition_by="g")
    [pair] = found.results["partition"].itertuples()
    assert (pair.advice, pair.lower_difference) == (advice, pytest.approx(gap / 10, abs=0.2))
    assert limits(found, "b") == pytest.approx(TRUTH + gap, abs=2)


@pytest.mark.parametrize(
    ("existing", "verdict"),
    [
        ({"lower": 80, "upper": 120}, "verified"),
        ({"lower": 0, "upper": 120}, "verified"),
        ({"lower": 80, "upper": 130}, "rejected"),
        ({"upper": 112}, "rejected"),
        ({"lower": 0}, "undetermined"),
    ],
)
def test_verification_compares_limits_and_does_not_count_the_ill(existing, verdict):
    found = view(Y, verify=existing)
    assert found.results["verification"]["verdict"].tolist() == [verdict]
    assert failed(found) == ["Verification"] * (verdict != "verified")


@pytest.mark.parametrize(
    ("y", "reason"),
    [
        (Y[:150], "too_few"),
        ((Y / 40).round(), "coarse"),
        (np.where(Y < 140, "<140", Y.astype(str)), "undetected"),
        (100 + 10 * scores(ill=0) + 60 * (np.arange(len(Y)) % 2), "ambiguous"),
        (np.random.default_rng(0).uniform(1, 9, 20_000), "misfit"),
    ],
)
def test_no_limits_are_given_where_no_healthy_part_can_be_seen(y, reason):
    found = view(y)
    assert found.results["groups"]["reason"].tolist() == [reason]
    assert found.results["limits"][["estimate", "lower", "upper"]].isna().all(axis=None)
    assert "no 95% reference interval of y can be set" in wording.write(found).answer
    assert failed(found) == ["Healthy part"]
    with house_style():
        assert [chart.role for chart in figures.draw(found)] == ["main"]


def test_a_small_level_loses_only_its_own_limits():
    level = np.where(np.arange(len(Y)) < 50, "rare", np.where(np.arange(len(Y)) % 2, "a", "b"))
    found = view(Y + 10 * (level == "b"), columns={"g": level}, partition_by="g")
    assert np.isnan(limits(found, "rare")).all()
    assert "because under 200 results" in wording.write(found).answer
    with house_style():
        [chart] = figures.draw(found)
    healthy, *_ = chart.figure.axes[1].lines
    assert np.nansum(healthy.get_ydata()) == pytest.approx(7500, rel=0.08)


def test_many_analytes_each_get_limits():
    frame = pd.DataFrame({"a": Y, "b": 2 * Y})
    found = analyse(frame, "reference_interval", outcomes=["a", "b"], population="routine")
    assert found["outcomes"]["estimate"].tolist() == pytest.approx([*TRUTH, *2 * TRUTH], rel=0.015)


@pytest.mark.parametrize(
    "settings",
    [
        {"outliers": "remove"},
        {"methods": ["robust"]},
        {"verify": {"upper": 120, "second_set": True}},
        {"verify": {"lower": 80}, "limits": "upper"},
    ],
)
def test_settings_that_would_do_nothing_are_refused(settings):
    frame = pd.DataFrame({"y": Y})
    with pytest.raises(UserError, match=next(iter(settings))):
        analyse(frame, "reference_interval", outcome="y", population="routine", **settings)


@pytest.mark.parametrize("n", [150, 4000])
def test_clean_skewed_samples_do_not_look_mixed(n):
    rng = np.random.default_rng(n)
    for y in (rng.lognormal(3, 0.6, n), 10 + rng.lognormal(0, 1, n), rng.gamma(1.5, 9, n)):
        found = view(y.round(2), "healthy", resamples=100)
        assert "One healthy population" not in failed(found)
        assert wording.write(found).answer.endswith("This assumes that all were healthy.")


def test_many_groups_are_drawn_with_credible_intervals():
    found = view(Y, columns={"g": np.resize(list("abcde"), len(Y))}, partition_by="g")
    with house_style():
        _, groups = figures.draw(found)
    assert "90% credible intervals" in " ".join(groups.figure.notes)


def test_a_mixture_is_seen_whichever_methods_are_asked_for():
    rng = np.random.default_rng(5)
    y = np.exp(3 + 0.3 * (rng.normal(size=500) + (rng.random(500) < 0.15) * rng.gamma(2, 2, 500)))
    for methods in ("nonparametric", "box_cox"):
        found = view(y.round(2), "healthy", resamples=100, methods=methods)
        assert "One healthy population" in failed(found)
