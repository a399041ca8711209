"""Method comparison, precision, diagnostic accuracy and dose–response, against R and the truth."""

from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import twinfer
from extents import faults
from studies import ROOT
from twinfer import kinds
from twinfer.draft import create_study
from twinfer.errors import UserError
from twinfer.kinds.method_comparison import diagnostics, lines
from twinfer.kinds.method_comparison.phrases import Comparison
from twinfer.plotting.layout import lay_out
from twinfer.plotting.style import house_style
from views import view_of

EXPECTED = pd.read_csv(Path(__file__).with_name("laboratory_r") / "expected.csv")
GRADES = {"negative": 0, "trace": 1, "1+": 2, "2+": 3}
PAIR = {"reference": "x", "candidate": "y"}
DAILY = {"outcome": "y", "nested": "x"}
CURVE = {"dose": "x", "outcome": "y"}
DOSES = np.repeat([0, 1, 3, 10, 30, 100, 300, 1000.0], 3)


def sheet(name):
    return pd.read_csv(ROOT / f"examples/laboratory/data/raw/{name}.csv")


def xy(x, y, **others):
    return pd.DataFrame({"x": x, "y": y, **others})


def classical(frame, kind, **settings):
    return twinfer.analyse(frame, kind, bayes=False, **settings)


def write(view):
    return kinds.load(view.settings.kind, "wording").write(view)


def failed(view):
    return {check.name for check in write(view).checks if check.passed is False}


@cache
def example(name):
    pairs, wells = sheet("comparison"), sheet("viability").melt(["Line", "Dose"], value_name="y")
    grades = xy(*(pairs[column].map(GRADES) for column in pairs.columns[3:]))
    curves = {"dose": "Dose", "outcome": "y", "group": "Line"}
    methods = {"error_ratio": 2, "allowable": "5%", **PAIR}
    markers = {"truth": "Infarction", "tests": ["New assay", "Old assay"]}
    controls = sheet("replicates").melt(["Control", "Day"])
    profile = {"outcome": "value", "nested": "Day", "by": "Control", "claim": "2%"}
    unbalanced = sheet("panel").drop(range(0, 80, 7))
    frame, kind, settings = {
        "methods": (xy(pairs["Current"], pairs["New"]), "method_comparison", methods),
        "ratings": (grades, "method_comparison", PAIR),
        "markers": (sheet("troponin"), "diagnostic_accuracy", markers),
        "curves": (wells, "dose_response", curves),
        "fixed": (wells, "dose_response", curves | {"fixed": {"top": 100}}),
        "profile": (controls, "precision", profile),
    }.get(name, (unbalanced, "precision", {"outcome": name, "nested": ["Day", "Run"]}))
    labels = {column: f"plasma concentration by the {column} method" for column in frame}
    return view_of(frame, kind, labels, **settings)


@pytest.mark.parametrize("name", EXPECTED["analysis"].unique())
def test_numbers_are_rs(name):
    results = example(name).results
    for row in EXPECTED[EXPECTED["analysis"] == name].itertuples():
        keys = dict(pair.split("=") for pair in row.keys.split(";"))
        # mcr counts slopes of −1 and rounds ranks its own way, and drc stops early.
        loose = "passing" in row.keys or name in ("curves", "fixed")
        expected = pytest.approx(row.value, rel=2e-3 if loose else 1e-5, abs=1e-9)
        assert results.row(row.table, **keys)[row.column] == expected, row


@pytest.mark.parametrize("width", [85, 170])
@pytest.mark.parametrize("name", ["methods", "ratings", "markers", "curves", "profile", "Urea"])
def test_figures_fit(name, width):
    view = example(name)
    with house_style(width):
        for chart in kinds.load(view.settings.kind, "figures").draw(view):
            if chart.role == "main" or width == 85:
                lay_out(chart.figure)
                assert not faults(chart.figure), chart.name


@pytest.mark.parametrize(
    ("name", "term", "table", "keys"),
    [
        ("methods", "slope", "regression", {"method": "weighted_deming", "term": "slope"}),
        ("ratings", "kappa", "agreement", {"term": "kappa"}),
        ("Glucose", "total[all]", "components", {"source": "total"}),
        ("markers", "ppv[Old assay]", "accuracy", {"test": "Old assay", "measure": "ppv"}),
        ("curves", "ec50[parental]", "parameters", {"group": "parental", "term": "ec50"}),
    ],
)
def test_under_weak_priors_the_posterior_is_near_the_classical_answer(name, term, table, keys):
    results, ends = example(name).results, ["estimate", "lower", "upper"]
    found, expected = results.row("posterior", term=term)[ends], results.row(table, **keys)[ends]
    assert (abs(found - expected) < 0.25 * (expected["upper"] - expected["lower"])).all()


def shifted_median(x, y):
    """As Passing and Bablok define it, for whole numbers."""
    steps = np.array([(b[0] - a[0], b[1] - a[1]) for a, b in combinations(np.c_[x, y], 2)])
    dx, dy = steps[steps.sum(axis=1) != 0].T
    angles = np.sort(np.where(dx == 0, np.pi / 2, np.arctan(dy / np.where(dx, dx, 1))))
    middle = (len(angles) - 1) / 2 + (angles < -np.pi / 4).sum()
    slope = np.tan(np.interp(middle, np.arange(len(angles)), angles))
    return np.median(y - slope * x), slope


def test_each_resample_has_the_line_that_the_definition_gives():
    rng = np.random.default_rng(1)
    x = rng.integers(10, 40, 45).astype(float)
    y = (1.1 * x + rng.normal(0, 4, 45)).round()
    counts = rng.multinomial(45, np.full(45, 1 / 45), 20)
    expected = [shifted_median(x.repeat(own), y.repeat(own)) for own in counts]
    found = lines.resampled_passing_bablok(x / 10, y / 10, counts) * [10, 1]
    np.testing.assert_allclose(found, expected, atol=1e-8)


@pytest.mark.parametrize("decimals", [0, 6])
def test_counting_slopes_gives_what_listing_them_does(decimals, monkeypatch):
    rng = np.random.default_rng(2)
    x, y = (rng.normal(140, 6, 900) + rng.normal(0, 1, (2, 900))).round(decimals)
    listed = lines.passing_bablok(x, y, 0.95)
    monkeypatch.setattr(lines, "MOST_RESAMPLED", 10)
    np.testing.assert_allclose(lines.passing_bablok(x, y, 0.95)[:, 1], listed[:, 1], atol=1e-5)


def test_limits_of_bias_and_agreement_cover_and_the_suited_line_leads():
    rng, covered, suited = np.random.default_rng(3), [], []
    for _ in range(100):
        true = rng.lognormal(1, 0.8, 50)
        x, y = true * [[1], [1.1]] * rng.normal(1, 0.03, (2, 50))
        found = classical(xy(x, y), "method_comparison", decision_levels=3, resamples=200, **PAIR)
        limit = found.row("agreement", scale="percent", term="upper_limit")
        bias = found["bias"].query("method != 'deming'")
        upper = 100 * (0.1 / 1.05 + 1.96 * 0.03 * 2**0.5)
        covered.append([*bias.eval("lower < 0.3 < upper"), limit["lower"] < upper < limit["upper"]])
        suited.append(found.facts["Scatter"]["method"] == "weighted_deming")
    assert np.mean(covered, axis=0).min() > 0.88
    assert np.mean(suited) > 0.85


def test_limits_of_bias_cover_with_twelve_pairs():
    rng, covered = np.random.default_rng(21), []
    for _ in range(200):
        x, y = rng.uniform(50, 150, 12) + rng.normal([[0], [3]], 3, (2, 12))
        found = classical(xy(x, y), "method_comparison", decision_levels=100, resamples=300, **PAIR)
        bias = found.row("bias", method="deming")
        covered.append(bias["lower"] < 3 < bias["upper"])
    assert np.mean(covered) > 0.93


def test_subsets_of_a_large_sample_give_the_limits_that_all_of_it_does(monkeypatch):
    rng = np.random.default_rng(14)
    frame = xy(*(rng.lognormal(1, 0.6, 1200) * rng.normal(1, 0.03, (2, 1200))))
    widths = []
    for most in (2000, 1000):
        monkeypatch.setattr("twinfer.kinds.method_comparison.classical.MOST_RESAMPLED", most)
        found = classical(frame, "method_comparison", resamples=800, **PAIR)
        widths.append(pd.concat([found["regression"], found["bias"]]).eval("upper - lower"))
    np.testing.assert_allclose(*widths, rtol=0.25)


def test_straight_lines_over_a_wide_range_seldom_fail_the_cusum_test():
    rng, p = np.random.default_rng(15), []
    for _ in range(400):
        x, y = rng.lognormal(2, 1.5, 200) * rng.normal(1, 0.04, (2, 200))
        intercept, slope = lines.passing_bablok(x, y, 0.95)[0]
        p.append(diagnostics.cusum(np.sign(y - intercept - slope * x), x + slope * y))
    assert 0.02 < np.mean(np.array(p) < 0.05) < 0.085


def test_a_bend_an_outlier_and_a_bias_beyond_its_limit_are_told():
    rng, x = np.random.default_rng(4), np.linspace(1, 10, 120)
    y = x + rng.normal(0, 0.1, 120)
    bent = view_of(xy(x, y + 0.04 * x**2), "method_comparison", bayes=False, allowable=0.3, **PAIR)
    assert "Linearity" in failed(bent)
    assert "exceeded the allowable 0.3" in write(bent).answer
    slip = view_of(xy(x, np.r_[y[:-1], 1.0]), "method_comparison", bayes=False, **PAIR)
    assert "Outliers" in failed(slip)
    assert list(slip.results["outliers"]["line"]) == [slip.data.frame.index[-1]]
    assert "Passing–Bablok regression" in write(slip).answer


@pytest.mark.parametrize("floor", [0, 0.2])
def test_outliers_are_judged_by_the_scatter_at_their_concentration(floor):
    rng, settings, false, found = np.random.default_rng(11), example("methods").settings, [], []
    for _ in range(40):
        true = rng.lognormal(2, 1.5, 80)
        x, y = true + np.hypot(0.04 * true, floor) * rng.normal(size=(2, 80))
        slipped = np.where(true == np.sort(true)[50], 1.6 * y, y)
        for counts, own in ((false, y), (found, slipped)):
            line = lines.passing_bablok(x, own, 0.95)[0]
            counts.append(bool(diagnostics.scatter(x, own, line, settings).outliers))
    assert sum(false) <= 3
    assert sum(found) >= 38


def test_whole_numbers_over_a_narrow_range_are_compared_in_their_unit_and_look_straight():
    rng, settings, found = np.random.default_rng(12), example("methods").settings, []
    for _ in range(60):
        x, y = (rng.normal(140, 4, 80) + rng.normal(0, 0.5, (2, 80))).round()
        found.append(diagnostics.scatter(x, y, lines.passing_bablok(x, y, 0.95)[0], settings))
    assert {own.scale for own in found} == {"difference"}
    assert sum(own.linearity_p < 0.01 for own in found) <= 2


def test_ratios_are_quoted_though_another_curve_is_flat():
    x, ec50 = np.tile(DOSES, 4), np.repeat([10, 30, 60, 1e9], 24)
    y = 100 / (1 + x / ec50) + np.random.default_rng(13).normal(0, 3, 96)
    found = classical(xy(x, y, g=np.repeat([*"abcd"], 24)), "dose_response", group="g", **CURVE)
    assert "the EC50 ratio was" in found.answer


def test_an_interval_that_ties_leave_without_width_gives_no_verdict():
    x = np.repeat(np.arange(134.0, 146), 10)
    found = classical(
        xy(x, x + np.tile([0] * 8 + [1, 1], 12)), "method_comparison", allowable=0.1, **PAIR
    )
    assert set(found.rows("bias", method="passing_bablok")["verdict"]) == {"inconclusive"}


def test_a_slope_that_rounding_holds_at_1_is_flagged():
    rng = np.random.default_rng(22)
    x, y = (rng.lognormal(1, 1, 80) * rng.normal([[1], [1.1]], 0.05, (2, 80))).round()
    view = view_of(xy(x, y), "method_comparison", bayes=False, **PAIR)
    assert view.results.row("regression", method="passing_bablok", term="slope")["estimate"] == 1
    assert "Ties" in failed(view)


def test_a_chosen_cutoff_is_not_below_the_detection_limit():
    frame = xy([0] * 5 + [1] * 5, ["<5"] * 5 + ["6", "7", "9", "12", "20"])
    found = classical(frame, "diagnostic_accuracy", dataset={"below_limit": "half"}, **TESTED)
    assert set(found["accuracy"]["cutoff"]) == {6}


def test_true_claims_are_seldom_rejected_and_the_total_is_covered():
    rng, day = np.random.default_rng(5), np.tile(np.repeat(range(5), 5), 40)
    rejected, covered = [], []
    for _ in range(8):
        y = 100 + 3 * rng.normal(size=200).repeat(5) + 4 * rng.normal(size=1000)
        frame = pd.DataFrame({"y": y, "day": day, "level": np.repeat(range(40), 25)})
        claim = {"repeatability": 4, "total": 5}
        found = classical(frame, "precision", outcome="y", nested="day", by="level", claim=claim)
        rejected.append((found["claims"]["verdict"] == "exceeded").sum())
        covered += list(found.rows("components", source="total").eval("lower < 5 < upper"))
    assert sum(rejected) <= 3
    assert 0.91 < np.mean(covered) < 0.99


def test_one_result_a_day_gives_the_total_alone():
    y = np.random.default_rng(16).normal(50, 2, 20)
    view = view_of(xy(range(20), y), "precision", claim="5%", **DAILY)
    total = view.results.row("components", source="total")
    limits = y.std(ddof=1) * np.sqrt(19 / stats.chi2.ppf([0.975, 0.025], 19))
    assert list(total[["estimate", "lower", "upper"]]) == pytest.approx([y.std(ddof=1), *limits])
    assert view.results["components"]["estimate"].count() == 1
    assert list(view.results["posterior"]["term"]) == ["total[all]"]
    assert "repeatability cannot be told from between-x variation" in write(view).answer


def test_a_level_that_rounding_leaves_constant_spoils_no_other_and_a_step_is_no_outlier():
    low, high = np.full(25, 0.7), np.r_[5.2, np.full(24, 5.1)]
    frame = xy(np.tile(range(5), 10), np.r_[low, high], level=np.repeat(["low", "high"], 25))
    view = view_of(frame, "precision", by="level", claim="2%", **DAILY)
    assert list(view.results.rows("components", source="total")["estimate"]) == pytest.approx(
        [0, 0.02]
    )
    assert failed(view) == {"Rounding"}
    assert "0.700 (low level) and 5.104 (high level)" in write(view).answer
    assert "against the total claim of 2% for low level and high level" in write(view).methods
    assert "Outliers" in failed(view_of(xy(1, np.r_[5.9, high]), "precision", outcome="y"))


def test_a_claimed_sd_is_verified_as_an_sd_and_a_numbered_sample_is_named():
    frame = xy(np.arange(24) % 4, NOISE[0], level=np.repeat([1, 2], 12))
    section = classical(frame, "precision", by="level", claim=6, **DAILY).section
    assert "(level 1)" in section.answer
    claims = section.tables[1]
    assert [float(row[claims.header.index("Claimed SD")]) for row in claims.rows] == [6, 6]


def test_the_verification_limit_is_chi_squares():
    frame = sheet("replicates").melt(["Control", "Day"]).query("Control == 'low'")
    claim = {"repeatability": 0.5}
    row = classical(frame, "precision", outcome="value", nested="Day", claim=claim).row("claims")
    assert row["verification_limit"] == pytest.approx(0.5 * (stats.chi2.ppf(0.95, 20) / 20) ** 0.5)
    assert row["verdict"] == "exceeded"


def test_correcting_a_chosen_cutoff_removes_its_flattery(monkeypatch):
    monkeypatch.setattr("twinfer.kinds.diagnostic_accuracy.cutoffs.resamples_for", lambda n: 30)
    rng, ill, excess = np.random.default_rng(6), np.repeat([0, 1], 25), []
    for _ in range(5):
        frame = pd.DataFrame(rng.normal(ill, 1, (20, 50)).T).add_prefix("m")
        found = classical(frame.assign(ill=ill), "diagnostic_accuracy", truth="ill", tests=[*frame])
        for _, own in found["accuracy"].groupby("test"):
            true = stats.norm.cdf([1 - own["cutoff"].iloc[0], own["cutoff"].iloc[0]]).sum()
            excess.append(own[["estimate", "corrected"]].head(2).sum() - true)
    observed, corrected = np.mean(excess, axis=0)
    assert observed > 0.08
    assert abs(corrected) < 0.04


def test_the_direction_is_the_users_and_the_cutoff_is_positive():
    frame = xy([0, 0, 0, 0, 1, 1, 1, 1], [9, 8, 7, 4, 5, 3, 2, 1.0])
    given = {"truth": "x", "tests": "y", "cutoff": 5, "bayes": False}
    wrong = view_of(frame, "diagnostic_accuracy", **given)
    assert wrong.results.row("auc")["estimate"] == 1 / 16
    assert "Direction" in failed(wrong)
    found = twinfer.analyse(frame, "diagnostic_accuracy", positive="lower", prevalence=0.2, **given)
    assert list(found["accuracy"]["estimate"]) == pytest.approx([1, 0.75, 0.5, 1, 4, 0])


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_perfect_test_that_is_turned_around_has_an_area_of_0_and_no_limits():
    found = classical(xy([0, 0, 0, 1, 1, 1], [9, 8, 7, 3, 2, 1.0]), "diagnostic_accuracy", **TESTED)
    np.testing.assert_equal(found["auc"][["estimate", "lower"]].to_numpy(), [[0, np.nan]])


def test_tests_that_are_positive_or_negative_are_compared_by_mcnemar():
    first, second = (np.repeat(["reactive", "non-reactive"], [n, 40 - n]) for n in (18, 12))
    frame = xy(first, second, ill=np.repeat(["yes", "no"], 20))
    view = view_of(frame, "diagnostic_accuracy", truth="ill", tests=["x", "y"])
    row = view.results.row("differences", measure="sensitivity")
    assert (row["estimate"], row["p_value"]) == pytest.approx((0.3, 2 / 2**6))
    assert "x had a sensitivity of 90.0%" in write(view).answer


@pytest.mark.parametrize(("ec50", "least", "most"), [(30, 38, 40), (2500, 0, 3), (0.2, 0, 2)])
def test_an_ec50_is_given_only_where_the_doses_bracket_it(ec50, least, most):
    x = np.tile(DOSES, 40)
    y = 100 / (1 + x / ec50) + np.random.default_rng(7).normal(0, 5, len(x))
    found = classical(xy(x, y, g=np.repeat(range(40), 24)), "dose_response", group="g", **CURVE)
    given = found.rows("parameters", term="ec50").dropna()
    assert least <= len(given) <= most
    assert given.eval(f"widened_lower < {ec50} < widened_upper").sum() >= 0.9 * least


def test_a_steep_curve_is_bracketed_by_its_doses_or_has_limits_that_hold():
    x = np.tile(DOSES, 40)
    y = 100 / (1 + (x / 27) ** 20) + np.random.default_rng(17).normal(0, 5, len(x))
    found = classical(xy(x, y, g=np.repeat(range(40), 24)), "dose_response", group="g", **CURVE)
    steep, given = found.rows("fit", status="steep"), found.rows("parameters", term="ec50").dropna()
    assert len(steep) + len(given) == 40
    assert steep.eval("bracket_lower < 27 < bracket_upper").all()
    assert given.eval("widened_lower < 27 < widened_upper").mean() > 0.94
    assert found.rows("parameters", term="slope")["lower"].count() <= 2
    assert "any steeper one fits" in str(found.section.tables[0])
    assert ["Between 10 and 30"] in [row[2:3] for row in found.section.tables[0].rows]


def test_a_limit_towards_a_plateau_that_is_barely_reached_is_the_profiles():
    y = 100 / (1 + (DOSES / 60) ** 0.6) + np.random.default_rng(22).normal(0, 7, 24)
    found = classical(xy(DOSES, y), "dose_response", **CURVE)
    row = found.row("parameters", term="ec50")
    upper, wald = row["widened_upper"], stats.t.ppf(0.975, 20) * row["std_error"] / row["estimate"]
    assert row["upper"] == pytest.approx(row["estimate"] * np.exp(wald))
    assert f" to {upper:.1f})" in found.answer
    held = optimize.least_squares(
        lambda at: at[0] + at[1] / (1 + (DOSES / upper) ** at[2]) - y, [0, 100, 0.6]
    )
    t = np.sqrt(2 * held.cost / found.row("fit")["residual_sd"] ** 2 - 20)
    assert t == pytest.approx(stats.t.ppf(0.975, 20), rel=0.015)


def test_passing_bablok_is_reported_with_limits_that_hold_on_skewed_results():
    rng, own, shown = np.random.default_rng(23), 0, 0
    for _ in range(100):
        x, y = np.exp(rng.uniform(0, 4.6, 40)) + rng.normal(0, 0.5, (2, 40))
        view = view_of(xy(x, y), "method_comparison", bayes=False, resamples=400, **PAIR)
        row = view.results.row("regression", method="passing_bablok", term="intercept")
        own += row["lower"] < 0 < row["upper"]
        shown += not Comparison(view).regression("passing_bablok")[1].direction
    assert own < 92 <= shown


def test_a_bell_shaped_response_is_not_called_flat():
    y = np.repeat([0, 0, 0, 90, 0, 0, 0, 0], 3) + np.random.default_rng(20).normal(0, 2, 24)
    view = view_of(xy(DOSES, y), "dose_response", bayes=False, **CURVE)
    assert "do not follow a log-logistic curve" in write(view).answer
    assert "Lack of fit" in failed(view)


def test_the_doses_need_not_reach_a_plateau_that_is_fixed():
    x = DOSES[9:]
    y = 100 * x / (x + 25) + np.random.default_rng(18).normal(0, 1, len(x))
    assert not failed(view_of(xy(x, y), "dose_response", bayes=False, fixed={"bottom": 0}, **CURVE))


def test_without_replicates_no_test_of_lack_of_fit_is_claimed():
    y = 100 / (1 + DOSES[::3] / 30) + np.random.default_rng(19).normal(0, 1, 8)
    section = classical(xy(DOSES[::3], y), "dose_response", **CURVE).section
    assert "Lack of fit" not in " ".join([*section.conventions, *section.tables[0].header])


def test_an_undetermined_ec50_has_no_posterior_and_is_no_error():
    y = 100 / (1 + DOSES / 3000) + np.random.default_rng(8).normal(0, 1, 24)
    view = view_of(xy(DOSES, y), "dose_response", fixed={"bottom": 0}, **CURVE)
    assert "undetermined (not reached by the highest dose, 1,000)" in write(view).answer


def test_a_curve_is_the_same_in_any_unit_and_either_way_up():
    y = 100 / (1 + DOSES / 30) + np.random.default_rng(9).normal(0, 3, 24)
    plain, scaled = (
        classical(frame, "dose_response", **CURVE)["parameters"]["estimate"].to_numpy()
        for frame in (xy(DOSES, y), xy(DOSES * 1e-9, 1e9 - 1e4 * y))
    )
    np.testing.assert_allclose(scaled[2:], plain[2:] * [1e-9, -1], rtol=1e-6)


NOISE = np.random.default_rng(10).normal(50, 5, (2, 24))
TESTED = {"truth": "x", "tests": "y"}


@pytest.mark.parametrize(
    ("kind", "frame", "settings", "message"),
    [
        ("method_comparison", xy(*NOISE[:, :5]), PAIR, "needs 10"),
        ("method_comparison", xy(NOISE[0], -NOISE[0]), PAIR, "does not clearly rise"),
        ("method_comparison", xy(NOISE[0], 2 * NOISE[0]), PAIR, "copied or computed"),
        ("method_comparison", xy(["a", "b"] * 6, ["c", "d"] * 6), PAIR, "named alike"),
        ("precision", xy(range(24), NOISE[0]), DAILY | {"claim": {"repeatability": 1}}, "no repl"),
        ("precision", xy(1, NOISE[0]), DAILY, "only one value"),
        ("precision", xy(1, NOISE[0]), {"outcome": "y", "claim": {"totl": 1}}, 'mean "total"'),
        ("diagnostic_accuracy", xy(1, NOISE[0]), TESTED, "two classes"),
        ("diagnostic_accuracy", xy(["a", "b"] * 12, NOISE[0]), TESTED, "Say which"),
        ("diagnostic_accuracy", xy([0, 1] * 12, NOISE[0]), TESTED | {"cutoff": 0.5}, "one side"),
        ("dose_response", xy(DOSES, NOISE[0]), CURVE, "flat"),
        (
            "dose_response",
            xy(DOSES, 9 / (9 + DOSES)),
            CURVE | {"fixed": {"slope": 1}},
            "contradicts",
        ),
        ("precision", xy(1, NOISE[0]), {"outcome": "y", "claim": "20%"}, "one run"),
        ("dose_response", xy(DOSES - 9, NOISE[0]), CURVE, "logarithms"),
        ("dose_response", xy(DOSES, NOISE[0])[:9], CURVE, "needs 4 different doses"),
    ],
)
def test_refusals_name_the_cause(kind, frame, settings, message):
    with pytest.raises(UserError, match=message):
        classical(frame, kind, **settings)


def test_a_reference_interval_is_partitioned_by_several_columns():
    donors = sheet("donors")
    settings = {"outcome": "Urea", "partition_by": ["Sex", "band"], "methods": "nonparametric"}
    dataset = {"derive": {"band": "cut(Age, 50)"}}
    found = twinfer.analyse(
        donors, "reference_interval", dataset=dataset, resamples=100, **settings
    )
    own = donors.query("Sex == 'male' and Age >= 50")["Urea"]
    row = found.row("limits", group="male, 50+", limit="upper", interval="rank")
    assert row["estimate"] == pytest.approx(np.quantile(own, 0.975, method="weibull"))


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("comparison", "method_comparison"),
        ("replicates", "precision"),
        ("panel", "precision"),
        ("viability", "dose_response"),
        ("troponin", "diagnostic_accuracy"),
    ],
)
def test_a_draft_offers_the_experiment_that_the_sheet_holds(tmp_path, name, kind):
    create_study(tmp_path, ROOT / f"examples/laboratory/data/raw/{name}.csv")
    text = (tmp_path / "config/config.yaml").read_text(encoding="utf-8")
    assert f"kind: {kind}" in text
    assert name == "troponin" or "kind: linear_model" not in text


def test_replicates_of_each_sample_are_not_refused_as_a_subjects_rows():
    values = np.random.default_rng(1).normal(10, size=20)
    frame = pd.DataFrame({"sample_id": ["S1", "S2"] * 10, "y": values})
    results = twinfer.analyse(frame, "precision", outcome="y", by="sample_id", bayes=False)
    found = results.row("components", group="S1", source="repeatability")
    assert found["estimate"] == pytest.approx(values[::2].std(ddof=1))
