from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import twinfer
from twinfer.config.problems import ConfigError
from twinfer.errors import UserError
from twinfer.kinds.independence.posterior import MAX_DRAWN_RATES

TITANIC = pd.read_csv(Path(__file__).parents[2] / "data/raw/titanic.csv")
TRIAL = pd.DataFrame({"arm": list("aabb"), "cured": ["no", "yes"] * 2, "n": [14, 6, 7, 13]})


def screen(frame=TITANIC, outcome="Survived", bayes=False, **settings):
    return twinfer.analyse(frame, "independence", outcome=outcome, bayes=bayes, **settings)


def counted(frame=TRIAL, **settings):
    return screen(frame, "cured", dataset={"count": "n"}, **settings)


@pytest.fixture(scope="module")
def everything():
    return screen(bayes=True, dataset={"columns": {"Ticket": {"type": "factor"}}})


def test_a_two_by_two_table_matches_r():
    # chisq.test without and with the correction, the G test by pchisq, and fisher.test
    results = counted()
    found = results.row("tests", feature="arm")[["p_value", "p_yates", "p_g", "p_exact"]].tolist()
    assert found == pytest.approx([0.02666640835, 0.05746688583, 0.02506637144, 0.05616092643])
    effects = results["effects"].set_index("measure")
    odds = effects.loc["odds_ratio", ["estimate", "lower", "upper"]].tolist()
    assert odds == pytest.approx([4.1634, 0.96945, 20.1825], rel=1e-3)  # R's own tolerance
    assert effects["estimate"][1:].tolist() == pytest.approx([13 / 6, 0.35])


def test_event_turns_the_effects_round():
    results = counted(event="No", bayes=True)
    assert results.row("effects", measure="risk_ratio").estimate == pytest.approx(7 / 14)
    assert results.row("tests", feature="arm").correlation < 0
    assert results.row("posterior", term="rate[arm=a]").estimate == pytest.approx(14.5 / 21)


def test_the_screen_ranks_by_v_and_sets_identifiers_aside(everything):
    ranked = ["Sex", "Pclass", "Fare", "SibSp", "Embarked", "Parch", "Age"]
    assert everything["tests"]["feature"].tolist() == ranked
    assert everything["set_aside"]["feature"].tolist() == ["PassengerId", "Ticket", "Cabin"]


def test_cells_match_r(everything):
    # chisq.test()$stdres and prop.test(233, 314, correct = FALSE)
    cell = everything.row("cells", feature="Sex", level="female", outcome="1")
    found = cell[["observed", "expected", "residual", "lower", "upper"]].tolist()
    assert found == pytest.approx([233, 120.525252525, 16.2188339307, 0.69092531479, 0.78730052951])


def test_numbers_are_cut_at_quartiles_of_the_values_present(everything):
    # table(cut(Age, quantile(Age), include.lowest = TRUE)); cor(Age, Survived)
    assert everything.rows("cells", feature="Age", outcome="1")["n"].tolist() == [
        179,
        183,
        175,
        177,
    ]
    test = everything.row("tests", feature="Age")
    assert [test.n, test.missing, test.correlation] == pytest.approx([714, 177, -0.07722109457218])


def test_false_discovery_control_uses_fishers_p_only_for_sparse_tables(everything):
    tests = everything["tests"].set_index("feature")
    assert tests.loc["Parch", "p_exact"] == pytest.approx(2.221444693289e-05)  # fisher.test
    assert tests.loc["Parch", "p_adjusted"] == pytest.approx(2.221444693289e-05 * 7 / 6)
    assert tests.loc["Sex", "p_adjusted"] == pytest.approx(3.71174777011e-59 * 7, rel=1e-9, abs=0)


def test_an_outcome_with_three_levels():
    # mantelhaen.test(table(Embarked, Pclass, Sex)); lm(Fare ~ factor(Pclass))
    results = screen(outcome="Pclass", features=["Embarked", "Fare"], adjust_for="Sex", bayes=True)
    test = results.row("tests", feature="Embarked")
    assert [test.statistic_conditional, test.df_conditional] == pytest.approx([125.0780850522, 4])
    assert results.row("tests", feature="Fare").correlation == pytest.approx(0.5942173195035)
    drawn = sum(results.draws["default"][f"rate[Embarked=Q][{level}]"] for level in "123")
    assert drawn == pytest.approx(1)


def test_adjustment_matches_r():
    # mantelhaen.test(correct = FALSE)
    port = screen(features="Embarked", adjust_for=["Sex", "Pclass"])["tests"].iloc[0]
    assert [port.p_conditional, port.p_adjusted] == pytest.approx([0.00847227207009569] * 2)
    odds = screen(features="Sex", adjust_for="Pclass").row("effects", measure="common_odds_ratio")
    expected = [0.07268181186265, 0.0506758942255, 0.1042437603988]
    assert [odds.estimate, odds.lower, odds.upper] == pytest.approx(expected)


def test_matched_pairs_give_mcnemars_test():
    pairs = [(1, 0)] * 12 + [(0, 1)] * 3 + [(1, 1)] * 20
    frame = pd.DataFrame({"pair": np.arange(70) // 2, "case": [1, 0] * 35, "x": np.ravel(pairs)})
    test = screen(frame, "case", adjust_for="pair")["tests"].iloc[0]
    assert [test.statistic_conditional, test.n_conditional] == pytest.approx([81 / 15, 30])


def test_strata_of_one_row_give_no_conditional_test():
    test = screen(features="Sex", adjust_for="PassengerId")["tests"].iloc[0]
    assert np.isnan(test.p_conditional)
    assert (test.n_conditional, test.adjusted_from) == (0, "p_value")


def test_a_p_too_small_for_a_float_keeps_its_exponent():
    test = counted(TRIAL.assign(n=[500_000, 0, 0, 500_000]))["tests"].iloc[0]
    # pchisq(1e6, 1, lower = FALSE, log = TRUE) / log(10)
    assert [test.log10_p_value, test.log10_p_adjusted] == pytest.approx([-217150.3390119987] * 2)


def test_counts_give_the_same_results_as_rows():
    rows = TITANIC[["Survived", "Sex", "Age", "Embarked"]]
    counts = rows.value_counts(dropna=False).reset_index(name="n")
    expected = screen(rows, bayes=True)
    for name, table in screen(counts, bayes=True, dataset={"count": "n"}).tables.items():
        pd.testing.assert_frame_equal(table, expected[name])


def test_useless_features_are_set_aside_even_when_named():
    frame = TITANIC.assign(ship="Titanic", body=TITANIC["Sex"].where(TITANIC["Survived"] == 0))
    results = screen(frame, features=["Sex", "ship", "body", "PassengerId"])
    assert results["set_aside"]["feature"].tolist() == ["ship", "body", "PassengerId"]
    assert results["tests"]["p_adjusted"].tolist() == results["tests"]["p_value"].tolist()


def test_the_posterior_is_the_conjugate_beta_and_its_draws_agree(everything):
    row = everything.row("posterior", term="rate[Sex=female]")
    # qbeta(c(0.025, 0.975), 233.5, 81.5)
    assert [row.lower, row.upper] == pytest.approx([0.691582321515, 0.7880558247897])
    draws = everything.draws["default"]["rate[Sex=female]"]
    assert [draws.mean(), draws.std()] == pytest.approx([row.estimate, row.sd], abs=0.001)
    difference = everything.row("posterior", term="difference[Sex]").estimate
    assert difference == pytest.approx(109.5 / 578 - 233.5 / 315, abs=0.0015)
    assert everything["posterior"]["ess_bulk"].min() > 10_000


def test_priors_add_their_concentration_to_each_count():
    priors = {"flat": {"rate": "flat"}, "firm": {"rate": "dirichlet(10)"}}
    rows = counted(bayes=True, priors=priors).rows("posterior", term="rate[arm=b]")
    assert rows["estimate"].tolist() == pytest.approx([23 / 40, 14 / 22])


def test_a_wide_screen_summarises_every_rate_but_draws_only_the_leading_ones():
    frame = pd.DataFrame(np.random.default_rng(1).integers(3, size=(400, 61))).add_prefix("x")
    results = screen(frame.assign(x0=frame["x60"] > 0), "x0", bayes=True)
    assert results["posterior"]["estimate"].count() == 180
    assert len(results.draws["default"]) <= MAX_DRAWN_RATES
    assert "rate[x60=0]" in results.draws["default"]


@pytest.mark.parametrize(
    ("typed", "levels"),
    [
        (["01", "1", "2"], ["01", "1", "2"]),
        (["1.1", "1.10", "2"], ["1.1", "1.10", "2"]),
        (["1", "1.0", "2.5"], ["1", "2.5"]),
    ],
)
def test_features_written_as_codes_are_neither_merged_nor_respelt(typed, levels):
    cells = screen(pd.DataFrame({"x": typed * 10, "y": ["a", "b"] * 15}), "y")["cells"]
    assert cells["level"].unique().tolist() == levels


def test_an_outcome_with_the_most_levels_has_draws():
    frame = pd.DataFrame({"y": np.arange(1000) % 50, "x": np.arange(1000) // 500})
    assert screen(frame, "y", bayes=True)["posterior"]["r_hat"].count() == 50


def test_a_large_sparse_table_is_tested_only_on_request():
    rows = np.arange(2100)
    frame = pd.DataFrame({"y": rows % 41, "x": rows % 2, "site": [f"c{n}" for n in rows % 25]})
    assert screen(frame, "y").row("set_aside", feature="site").reason.startswith("25 levels")
    assert screen(frame[:300], "y", features="site").row("tests", feature="site").p_exact > 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"outcome": "Fare"}, "248 different values"),
        ({"where": {"Survived": ["1"]}}, "in every row"),
        ({"features": "Sex", "where": {"Sex": ["male"]}}, "No feature can be tested"),
        ({"outcome": "Pclass", "event": "1"}, "one of two levels"),
        ({"features": ["Sex", "survived"]}, "already in `outcome`"),
        ({"features": "Sex", "adjust_for": "Sex"}, "already in `adjust_for`"),
    ],
)
def test_mistakes_are_refused(settings, message):
    with pytest.raises((UserError, ConfigError), match=message):
        screen(**settings)


@pytest.mark.parametrize(("cured", "borderline"), [(23, False), (24, True), (25, False)])
def test_an_answer_says_where_its_p_and_interval_disagree(cured, borderline):
    """With 24, Pearson's p is 0.044 and the exact limits are 0.93 and 6.78."""
    counts = {"arm": list("aabb"), "cured": ["yes", "no"] * 2, "n": [15, 25, cured, 40 - cured]}
    assert ("borderline" in counted(pd.DataFrame(counts)).section.answer) == borderline
