"""Dunnett, margins, subgroups, standardised risks, splines and trends, in every model."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import twinfer
from twinfer import kinds
from twinfer.config.problems import ConfigError
from twinfer.errors import UserError
from twinfer.formula.splines import natural_basis
from twinfer.stats.shrinkage import shrunk
from views import view_of

pytestmark = pytest.mark.filterwarnings("error")
# expected.R there holds the calls.
R = Path(__file__).with_name("comparisons_r")
TABLE = pd.read_csv(R / "table.csv")
EXPECTED = json.loads((R / "expected.json").read_text())
OUTCOMES = {"linear": "y", "logistic": "event", "count": "count"}
DECLARED = {"columns": {"arm": {"levels": list("abcd")}}}


def fit(kind, right="arm + base", frame=TABLE, **settings):
    given = {"formula": f"{OUTCOMES[kind]} ~ {right}", "bayes": False, "dataset": DECLARED}
    given |= {"family": "poisson"} if kind == "count" else {}
    return twinfer.analyse(frame, f"{kind}_model", **given | settings)


def assert_close(found, expected, tolerance=1e-6):
    np.testing.assert_allclose(np.array(found, float), expected, tolerance, tolerance / 100)


@pytest.mark.parametrize("kind", ["linear", "logistic"])
def test_dunnett_agrees_with_mvtnorm(kind):
    results = fit(kind, contrasts="control")
    columns = ["estimate", "lower", "p_value"]
    assert list(results["contrasts"]["contrast"]) == ["b - a", "c - a", "d - a"]
    assert_close(results["contrasts"][columns], EXPECTED["dunnett"][kind], 5e-4)
    leading = results.rows("estimates", model="adjusted")[:3]
    assert_close(leading[columns], results["contrasts"][columns].to_numpy())


@pytest.mark.parametrize("kind", OUTCOMES)
def test_subgroups_agree_with_r_and_cost_the_main_analysis_no_rows(kind):
    results = fit(kind, subgroups="sex", contrasts="control")
    found = results["subgroups"][["estimate", "std_error", "p_interaction"]]
    assert_close(found, EXPECTED["subgroups"][kind], 1e-4)
    pd.testing.assert_frame_equal(results["coefficients"], fit(kind)["coefficients"])
    sizes = TABLE.groupby(["sex", "arm"]).size()
    assert list(results["subgroup_totals"]["n"]) == list(sizes)


def test_equivalence_agrees_with_emmeans():
    found = fit("linear", equivalence=0.8, contrasts="control")["margins"]
    assert_close(found["p_value"], EXPECTED["margins"])


def test_a_spline_agrees_with_r():
    results = fit("linear", "arm + ns(age, df = 4)")
    assert_close(results["coefficients"][["estimate", "std_error"]], EXPECTED["spline"])
    assert_close(results["means"]["estimate"], EXPECTED["spline_means"])
    assert_close(natural_basis(np.array([0.0, 33, 100]), [20, 40, 55, 80]), EXPECTED["beyond"])
    tests = (own["non_linearity"] for own in (results, fit("logistic", "arm * ns(age, 2)")))
    assert_close([own["p_value"].item() for own in tests], EXPECTED["non_linearity"], 1e-5)


def test_a_trend_is_the_linear_contrast_of_emmeans():
    row = fit("linear", trend="arm").row("trends", factor="arm")
    assert_close(row[["statistic", "p_value"]], EXPECTED["trend"])


def test_one_factor_alone_has_welch_kruskal_wallis_and_dunn():
    results = fit("linear", "arm", contrasts="control")
    assert_close(results["tests"]["p_value"], EXPECTED["one_factor"])
    assert_close(results["dunn"][["statistic", "p_adjusted"]], EXPECTED["dunn"])
    assert "tests" not in fit("linear").tables


def section(kind, right="arm + base", frame=TABLE, **settings):
    given = {"formula": f"{OUTCOMES[kind]} ~ {right}", "bayes": False} | settings
    levels = {"arm": pd.Categorical(frame["arm"])}
    view = view_of(frame.assign(**levels), f"{kind}_model", **given)
    return kinds.load(f"{kind}_model", "wording").write(view)


def test_standardised_risks_agree_with_the_delta_method_in_r():
    results = fit("logistic", "arm * base + age", contrasts="control")
    found = results["effects"]
    ratio = found["measure"] == "risk_ratio"
    found.loc[ratio, "estimate"] = np.log(found["estimate"][ratio])
    assert_close(found[["estimate", "std_error"]], EXPECTED["standardised"], 1e-5)


def test_the_posterior_of_risks_is_that_of_all_the_rows_though_few_are_used():
    results = fit("logistic", bayes=True, measure="risk_difference", margin=0.05, better="higher")
    draws = {term: own.ravel() for term, own in results.draws["default"].items()}
    control = draws["Intercept"] + np.outer(TABLE["base"], draws["base"])
    gap = (special.expit(control + draws["arm[c]"]) - special.expit(control)).mean(axis=0)
    row = results.row("posterior_risk_effects", contrast="c - a", measure="risk_difference")
    expected = [gap.mean(), *np.quantile(gap, [0.025, 0.975])]
    assert list(row[["estimate", "lower", "upper"]]) == pytest.approx(
        expected, abs=0.05 * gap.std()
    )
    chance = results.row("posterior_margins", contrast="c - a")["probability"]
    assert chance == pytest.approx(np.mean(gap > -0.05), abs=0.01)


def test_a_margin_is_the_same_ratio_in_any_base_of_logarithms():
    given = {"frame": TABLE.assign(y=np.exp(TABLE["y"])), "margin": 1.25, "better": "higher"}
    natural, binary = (
        fit("linear", formula=f"{log}(y) ~ arm", bayes=True, **given) for log in ("log", "log2")
    )
    assert_close(binary["margins"]["p_value"], natural["margins"]["p_value"])
    chances = binary["posterior_margins"]["probability"]
    assert list(chances) == pytest.approx(list(1 - natural["margins"]["p_value"]), abs=0.02)


def test_dunnett_and_the_margins_keep_their_error_rates():
    """The fit gives the limits' multiples of the error, and least squares each trial's t."""
    frame, rng = TABLE[:40], np.random.default_rng(1)
    given = {"frame": frame, "contrasts": "control", "better": "higher"}
    results = fit("linear", margin=1, equivalence=1, **given)
    matrix = np.c_[np.ones(40), pd.get_dummies(frame["arm"]).iloc[:, 1:], frame["base"]]
    noise, inverse = rng.normal(size=(40, 40_000)), np.linalg.pinv(matrix)
    sigma = np.linalg.norm(noise - matrix @ inverse @ noise, axis=0) / 35**0.5
    t = (inverse @ noise)[1:4] / np.outer(np.linalg.norm(inverse, axis=1)[1:4], sigma)

    def reach(table, end):
        return ((table["estimate"] - table[end]) / table["std_error"]).to_numpy()[:, None]

    assert np.mean((abs(t) > reach(results["contrasts"], "lower")).any(axis=0)) == pytest.approx(
        0.05, abs=0.004
    )
    # With every arm truly at the margin, a claim is made when a lower limit passes the truth.
    for test, rate in (("non_inferiority", 0.025), ("equivalence", 0.05)):
        table = results.rows("margins", test=test)
        assert np.mean(t > reach(table, "lower")) == pytest.approx(rate, abs=0.003)
        any_claim = (t > reach(table, "simultaneous_lower")).any(axis=0)
        assert np.mean(any_claim) == pytest.approx(rate, abs=0.003)


@pytest.mark.parametrize("contrasts", ["pairwise", "control"])
def test_a_margin_at_a_simultaneous_limit_has_the_stated_p(contrasts):
    limit = fit("linear", contrasts=contrasts)["contrasts"]["upper"][0]
    row = fit("linear", contrasts=contrasts, margin=limit, better="lower")["margins"].iloc[0]
    assert row["p_adjusted"] == pytest.approx(0.025)


def test_shrunken_estimates_agree_with_importance_sampling():
    y, covariance = np.array([-0.9, 0.1, 0.4]), np.diag([0.3, 0.2, 0.1]) + 0.02
    rng, size = np.random.default_rng(1), 400_000
    truths = rng.uniform(-4, 4, (size, 1)) + 0.5 * rng.normal(size=(size, 1)) * rng.normal(
        size=(size, 3)
    )
    weights = stats.multivariate_normal(y, covariance).pdf(truths)
    limits = np.quantile(truths, [0.025, 0.975], 0, weights=weights, method="inverted_cdf")
    expected = np.c_[np.average(truths, 0, weights), limits.T]
    assert shrunk(y, covariance, 0.5, 0.95) == pytest.approx(expected, abs=0.02)


def test_one_subgroups_small_p_is_never_read_as_an_effect():
    frame = TABLE[TABLE["arm"].isin(["a", "d"])]
    found = fit("linear", frame=frame, subgroups="sex", dataset={})["subgroups"]
    assert found["p_value"].min() < 0.05 < found["p_interaction"].min()
    written = section("linear", frame=frame, subgroups="sex")
    assert "did not show that the difference varied with sex (interaction p" in written.answer
    assert "males" not in " ".join([written.answer, *written.paragraphs])
    [shown] = [table for table in written.tables if table.name == "subgroups"]
    assert [name for name in shown.header if name.endswith(" p")] == ["Interaction p"]
    assert f"Sex is missing for {frame['sex'].isna().sum()} of" in shown.note


def test_a_subgroup_with_no_events_or_one_arm_leaves_the_others():
    frame = TABLE[TABLE["arm"] < "c"].assign(site=lambda d: np.resize(list("xyz"), len(d)))
    frame = frame[(frame["site"] != "z") | (frame["arm"] == "a")]
    frame.loc[(frame["site"] == "y") & (frame["arm"] == "b"), "event"] = 0
    found = fit("logistic", frame=frame, subgroups="site", dataset={})["subgroups"]
    assert list(found["upper"].notna()) == [True, True, False]
    assert "varied with site" in section("logistic", frame=frame, subgroups="site").answer


def test_codes_form_subgroups_though_the_formula_reads_them_as_numbers():
    frame = TABLE.assign(old=1.0 * (TABLE["age"] > 50))
    adjusted, plain = (
        fit("linear", right, frame, subgroups="old") for right in ("arm + old", "arm")
    )
    pd.testing.assert_frame_equal(adjusted["subgroups"], plain["subgroups"])


def test_a_logistic_models_first_table_gives_events_by_level():
    counts = TABLE.groupby("arm")["event"].agg(lambda own: f"{own.sum()}/{len(own)}")
    assert section("logistic").tables[0].rows[0][1] == f"{counts['b']} vs {counts['a']}"
    written = section("logistic", measure="risk_ratio", contrasts="control")
    assert [row[1] for row in written.tables[0].rows[:4]] == list(counts)
    assert "the risk ratio of event was" in written.answer
    assert "Dunnett-adjusted" in written.answer


@pytest.mark.parametrize(
    ("kind", "right", "settings", "message"),
    [
        ("linear", "base + arm", {"equivalence": 1}, "focus: arm"),
        ("linear", "arm", {"margin": 1, "better": "lower", "dataset": {}}, "is the reference"),
        ("linear", "arm", {"trend": "arm", "dataset": {}}, "order of the levels"),
        ("linear", "arm + base", {"trend": "base"}, "three or more levels"),
        ("linear", "arm", {"subgroups": "age"}, r"cut\(age"),
        ("linear", "arm", {"subgroups": "Arm"}, "the outcome or the focus"),
        ("linear", "ns(age)", {}, "degrees of freedom"),
        ("linear", "log(ns(age, 3))", {}, "out of place"),
        ("linear", "ns(event, 3)", {}, "share a value"),
        ("logistic", "base", {"measure": "risk_ratio"}, "is a number"),
        ("logistic", "arm", {"measure": "risk_difference", "equivalence": 10}, "0.1"),
        ("count", "arm", {"equivalence": 0.2}, "this is a ratio"),
    ],
)
def test_refusals(kind, right, settings, message):
    with pytest.raises((UserError, ConfigError), match=message):
        fit(kind, right, **settings)


def test_risks_are_averaged_over_a_random_intercept():
    rng, site = np.random.default_rng(1), np.repeat(np.arange(40), 6)
    events = rng.random(240) < special.expit(rng.normal(-1, 2, 40)[site])
    frame = TABLE.assign(site=[f"s{at}" for at in site], event=1 * events)
    results = fit("logistic", "arm + (1 | site)", frame)
    centre = results.row("coefficients", term="Intercept")["estimate"]
    spread = results["variances"]["estimate"][0]
    expected = stats.norm(centre, spread).expect(special.expit)
    assert results.row("risks", group="a")["estimate"] == pytest.approx(expected, rel=1e-3)


def test_a_margin_on_few_events_fails_a_check():
    def passed(frame):
        checks = section("logistic", frame=frame, measure="risk_difference", equivalence=0.1).checks
        return next(check.passed for check in checks if check.name == "Events behind the margin")

    assert passed(TABLE[TABLE["arm"] < "c"]) and not passed(TABLE)


def two_arms_at_sites(events):
    """Twenty in each arm at each site, in wards of four."""
    cells = [(site, arm) for site in "xyz" for arm in "ab"]
    rows = [(*cell, int(at < n)) for cell, n in zip(cells, events, strict=True) for at in range(20)]
    frame = pd.DataFrame(rows, columns=["site", "arm", "event"])
    return frame.assign(ward=np.random.default_rng(1).permutation(120) // 4)


def test_a_subgroup_with_no_events_has_no_estimate_and_no_degree_of_freedom():
    frame = two_arms_at_sites([0, 0, 4, 12, 9, 6])
    found = fit("logistic", "arm", frame, subgroups="site", dataset={})["subgroups"]
    assert found.loc[0, ["estimate", "lower"]].isna().all()
    assert_close(found["estimate"][1:], np.log([12 * 16 / (8 * 4), 6 * 11 / (14 * 9)]))
    # The likelihood ratio at the other two sites.
    others = frame[frame["site"] != "x"]
    additive, saturated = (
        fit("logistic", right, others, dataset={})["fit"]["deviance"][0]
        for right in ("arm + site", "arm * site")
    )
    assert_close(found["p_interaction"], [stats.chi2.sf(additive - saturated, 1)] * 3)


@pytest.mark.parametrize(("right", "given"), [("arm", {"cluster": "ward"}), ("arm + (1|ward)", {})])
def test_an_arm_with_no_events_costs_other_subgroups_no_limits(right, given):
    frame = two_arms_at_sites([3, 0, 4, 12, 9, 6])
    found = fit("logistic", right, frame, subgroups="site", dataset={}, **given)["subgroups"]
    assert list(found["lower"].notna()) == [False, True, True]
    assert found["p_interaction"].isna().all()
    rest = frame[(frame["site"] != "x") | (frame["arm"] == "a")]
    alone = fit("logistic", right.replace("arm", "arm * site"), rest, dataset={}, **given)
    own = alone.row("contrasts_within", factor="arm", cell="y")
    assert_close(found.loc[1, ["estimate", "lower"]], list(own[["estimate", "lower"]]), 1e-4)


def test_a_level_with_no_events_is_named_where_it_is_refused():
    with pytest.raises(UserError, match='All with site "x" had the same outcome'):
        fit("logistic", "arm + site", two_arms_at_sites([0, 0, 4, 9, 9, 6]), cluster="ward")


def test_a_subgroups_risk_difference_stays_possible():
    frame = two_arms_at_sites([1, 19, 4, 12, 9, 6])
    results = fit("logistic", "arm", frame, subgroups="site", measure="risk_difference")
    assert_close(results["subgroup_effects"].loc[0, ["estimate", "upper"]], [0.9, 1])


def test_subgroups_of_a_spline_test_the_whole_curve():
    frame = TABLE.dropna(subset="sex")
    found = fit("linear", "ns(age, 4)", frame, subgroups="sex")["subgroups"]
    whole = fit("linear", "ns(age, 4) * sex", frame).row("anova", type=2, term="ns(age, 4):sex")
    assert whole["df"] == 4
    assert_close(found["p_interaction"][0], whole["p_value"])


@pytest.mark.parametrize("events", [(6, 0), (6, 0, 9)])
def test_firths_contrasts_and_margins_come_from_its_profile(events):
    """With one factor, the penalty adds half an event and half a non-event to each arm."""
    arms = np.repeat(list("abc"[: len(events)]), 150)
    frame = pd.DataFrame({"arm": arms, "event": np.ravel([np.arange(150) < n for n in events])})
    results = fit("logistic", "arm", frame, margin=1.5, better="lower")

    def statistic(log_ratio):
        def loss(odds):
            return (np.array([6.5, 0.5]) * np.logaddexp(0, -odds)).sum() + (
                np.array([144.5, 150.5]) * np.logaddexp(0, odds)
            ).sum()

        held = optimize.minimize_scalar(lambda first: loss(first + np.array([0, log_ratio])))
        return np.sqrt(2 * (held.fun - loss(np.log([6.5 / 144.5, 0.5 / 150.5]))))

    joint = stats.studentized_range(len(events), np.inf)
    answer = results.row("estimates", effect="arm: b - a")
    margin = results.row("margins", contrast="b - a")
    assert_close(answer["p_value"], joint.sf(statistic(0) * 2**0.5), 1e-4)
    assert_close(statistic(answer["upper"]), joint.ppf(0.95) / 2**0.5, 1e-4)
    assert_close(margin["simultaneous_upper"], answer["upper"])
    assert_close(statistic(margin["upper"]), stats.norm.ppf(0.975), 1e-4)
    assert_close(margin["p_value"], stats.norm.sf(statistic(np.log(1.5))), 1e-4)


def test_the_answers_agree_if_the_focus_does():
    frame = two_arms_at_sites([0, 0, 4, 12, 9, 6])
    written = fit("logistic", "arm + site", frame, focus="arm", bayes=True).section
    assert "The Bayesian and classical answers were nearly the same" in written.paragraphs[0]


@pytest.mark.parametrize(
    ("heading", "counted", "odds"),
    [
        ("case", "the share of cases was 18 of 60", "odds of being a case"),
        ("cured", "the share cured was 18 of 60", "odds of being cured"),
        ("Died", "death occurred in 18 of 60", "odds of death"),
    ],
)
def test_a_heading_that_names_no_event_still_makes_a_sentence(heading, counted, odds):
    frame = two_arms_at_sites([3, 0, 4, 12, 9, 6]).rename(columns={"event": heading})
    answer = fit("logistic", frame=frame, formula=f"{heading} ~ arm").answer
    assert counted in answer
    assert odds in answer


def test_a_models_methods_give_only_the_priors_that_were_set():
    frame = two_arms_at_sites([3, 2, 4, 12, 9, 6])
    priors = {"default": {}, "narrow": {"sd": "half_normal(1)"}}
    written = fit("logistic", "arm + (1|ward)", frame, priors=priors, bayes=True).section
    assert "default priors" not in written.methods
    assert "“narrow” priors were half-normal (scale 1) for each random SD" in written.methods
    assert any("half Student t with 3 degrees" in each for each in written.conventions)
