"""Many outcomes in one analysis, against single analyses, SciPy, statsmodels and simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import twinfer
from twinfer import UserError, kinds
from twinfer.config.model import ModelSettings
from twinfer.outcomes import fit
from twinfer.stats.multiplicity import adjusted

NUMBERS = ["estimate", "lower", "upper", "p_value"]


def markers(columns, rows=40):
    rng, arm = np.random.default_rng(1), np.arange(rows) % 2
    values = np.exp(rng.normal(size=(rows, columns)) + np.outer(arm, rng.random(columns) < 0.3))
    values[rng.random(values.shape) < 0.05] = np.nan
    frame = pd.DataFrame(values, columns=[f"IL {index}" for index in range(columns)])
    return frame.assign(arm=np.where(arm, "new", "control"), age=rng.normal(50, 9, rows))


def compare(frame, **settings):
    return twinfer.analyse(frame, "two_groups", **{"group": "arm", "bayes": False} | settings)


@pytest.mark.parametrize(("method", "theirs"), [("holm", "holm"), ("fdr", "fdr_bh")])
def test_adjustment_is_that_of_statsmodels_over_the_tests_made(method, theirs):
    p = np.random.default_rng(1).random(50).round(2) ** 4
    found = adjusted(np.append(np.nan, p), method)
    assert np.isnan(found[0])
    assert found[1:] == pytest.approx(multipletests(p, method=theirs)[1])


@pytest.mark.parametrize("correlation", [0, 0.6])
def test_holm_and_the_false_discovery_rate_hold_their_levels(correlation):
    """In 4,000 trials of eight outcomes, of which three have a large effect."""
    rng = np.random.default_rng(2)
    own, shared = rng.normal(size=(2, 20, 4000, 8)), rng.normal(size=(2, 20, 4000, 1))
    values = np.sqrt(1 - correlation) * own + np.sqrt(correlation) * shared
    values[1, ..., :3] += 2
    p = stats.ttest_ind(*values, equal_var=False).pvalue
    holm, fdr = (np.array([adjusted(own, way) for own in p]) < 0.05 for way in ("holm", "fdr"))
    assert 0.03 < holm[:, 3:].any(axis=1).mean() < 0.056
    assert 0.02 < np.mean(fdr[:, 3:].sum(axis=1) / fdr.sum(axis=1).clip(1)) < 0.036


def test_each_outcome_has_the_numbers_of_its_own_analysis():
    frame = markers(3).assign(ill=lambda f: np.where(f["IL 0"] > 1, "yes", "no"))
    results = compare(frame, outcomes=["il*", "ill"], multiplicity="none")
    assert results["outcomes"]["outcome"].tolist() == ["IL 0", "IL 1", "IL 2", "ill"]
    for name, table in (("IL 1", "tests"), ("ill", "effects")):
        alone = compare(frame, outcome=name)
        expected = alone[table].iloc[0][NUMBERS].tolist()
        assert results.row("outcomes", outcome=name)[NUMBERS].tolist() == expected
        assert results.rows(table, outcome=name).iloc[0][NUMBERS].tolist() == expected
        assert results.rows("rows", outcome=name)["rows"].tolist() == alone["rows"]["rows"].tolist()


def test_a_formula_takes_each_outcome_and_the_table_keeps_the_models_scale():
    frame, settings = markers(2), {"bayes": False}
    formula = "log(outcome) ~ arm + age"
    results = twinfer.analyse(frame, "linear_model", outcomes="*", formula=formula, **settings)
    alone = twinfer.analyse(frame, "linear_model", formula="log(`IL 1`) ~ arm + age", **settings)
    assert results["outcomes"]["outcome"].tolist() == ["IL 0", "IL 1"]
    found = results.row("outcomes", outcome="IL 1", contrast="new - control")
    assert found[NUMBERS].tolist() == pytest.approx(alone["coefficients"].iloc[1][NUMBERS].tolist())


@pytest.mark.parametrize(
    "design", [{}, {"scale": "log"}, {"pair_by": "pair"}, {"where": "age > 45", "confidence": 0.9}]
)
def test_a_panel_analysed_at_once_gives_what_one_at_a_time_does(design, monkeypatch):
    frame = markers(8).assign(pair=np.arange(40) // 2)
    frame = frame.assign(**{"IL 2": 1.0, "IL 3": frame["IL 3"] - 1, "IL 4": ["no", "yes"] * 20})
    frame.loc[frame["arm"] == "new", "IL 5"] = np.nan
    singly = compare(frame, outcomes="IL*", **design)
    monkeypatch.setattr(fit, "MOST_IN_FULL", 3)
    monkeypatch.setattr(fit, "BEST", 1)
    at_once = compare(frame, outcomes="IL*", **design)
    assert at_once["tests"]["outcome"].nunique() < singly["tests"]["outcome"].nunique()
    pd.testing.assert_frame_equal(at_once["outcomes"], singly["outcomes"], rtol=1e-9)
    rows = (each["rows"].set_index(["outcome", "step"]).sort_index() for each in (at_once, singly))
    pd.testing.assert_frame_equal(*rows)


def test_rows_that_a_condition_cannot_judge_are_not_said_to_meet_it():
    frame = markers(2).assign(age=[30.0] * 24 + [70] * 6 + [np.nan] * 10)
    answer = compare(frame, outcomes="IL*", where="age < 50").section.answer
    sizes = frame[:24].filter(like="IL").count()
    assert "the 24 " in answer
    assert "Among 34" not in answer
    assert f"each outcome was {sizes.min()}" in answer


def test_an_outcome_is_not_said_to_differ_by_every_feature_when_one_will_do():
    frame = markers(1).assign(twin=lambda f: f["arm"], other=list("aabb") * 10)
    settings = {"outcomes": "twin", "features": ["arm", "other"], "bayes": False}
    assert "by arm or other" in twinfer.analyse(frame, "independence", **settings).section.answer


def test_a_censored_time_in_a_panel_is_set_aside(monkeypatch):
    frame = markers(4).rename(columns={"IL 0": "time"}).assign(status=[0, 1, 1, 1] * 10)
    monkeypatch.setattr(fit, "MOST_IN_FULL", 3)
    found = compare(frame, outcomes=["time", "IL*"])["outcomes"]
    assert "time to an event" in found["note"][0]
    assert found["p_value"].count() == 3


def test_an_outcome_that_cannot_be_analysed_is_listed_and_not_counted():
    frame = markers(2).assign(flat=3.0)
    found = compare(frame, outcomes=["flat", "IL*"])["outcomes"]
    assert "constant" in found["note"][0]
    expected = compare(frame, outcomes="IL*")["outcomes"]["p_adjusted"]
    assert found["p_adjusted"][1:].tolist() == expected.tolist()


def test_adding_an_outcome_moves_no_others_random_numbers():
    few, more = (compare(markers(2), outcomes=names, bayes=True) for names in ("IL 1", "IL*"))
    for table in ("tests", "posterior"):
        own = more.rows(table, outcome="IL 1").reset_index(drop=True)
        pd.testing.assert_frame_equal(own, few[table], check_exact=True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"outcomes": ["IL 0", "IL-1"]}, 'No column matches "IL-1"'),
        ({"outcomes": ["IL 0", "arm"]}, "already in `group`"),
        ({"outcomes": ["IL 0", "il 0"]}, "listed twice"),
        ({"outcomes": "IL*", "outcome": "age"}, "replaces this"),
        ({"outcome": "age", "multiplicity": "fdr"}, "List them in `outcomes`"),
        ({"outcomes": "IL*", "levels": ["control", "old"]}, 'no value "old"'),
    ],
)
def test_mistakes_in_the_settings_stop_the_whole_analysis(settings, message):
    with pytest.raises(UserError, match=message):
        compare(markers(2), **settings)


def test_a_formula_must_say_where_the_outcome_goes():
    with pytest.raises(UserError, match="the word outcome on the left"):
        twinfer.analyse(markers(2), "linear_model", outcomes="IL*", formula="age ~ outcome")


@pytest.mark.parametrize("kind", kinds.names())
def test_a_kind_that_takes_outcomes_says_what_leads(kind):
    settings = kinds.settings_class(kind)
    says = kinds.has(kind, "outcomes") or issubclass(settings, ModelSettings)
    assert says == ("outcomes" in settings.model_fields)


def test_rows_that_every_outcome_lacks_are_warned_of_once():
    frame = markers(2, rows=60).fillna(1.5)
    frame.loc[:19, ["arm", "IL 0"]] = np.nan
    checks = compare(frame, outcomes="IL*").section.checks
    [text] = [check.text for check in checks if check.name == "Missing values"]
    assert text.startswith("20 of 60")


def test_the_methods_name_a_transformed_outcome_and_the_scope_of_the_adjustment():
    settings = {"outcomes": "IL*", "formula": "log(outcome) ~ arm", "bayes": False}
    methods = twinfer.analyse(markers(2), "linear_model", **settings).section.methods
    assert "The log of each outcome was analysed" in methods
    assert "Over the 2 tests within the analysis" in methods


def test_a_models_table_names_its_groups_and_marks_their_counts():
    frame = markers(2).fillna(1.5).assign(sex=["m", "f"] * 20)
    settings = {"outcomes": "IL*", "formula": "outcome ~ sex + age", "bayes": False}
    table = twinfer.analyse(frame, "linear_model", **settings).section.tables[0]
    assert table.header[1:3] == ["Males", "Females"]
    assert table.rows[0][1] == "n\xa0=\xa020"


@pytest.mark.parametrize("kind", ["two_groups", "logistic_model"])
@pytest.mark.parametrize(
    ("name", "levels", "words"),
    [
        ("relapse", ["relapsed", "relapse-free"], "relapse “relapse-free” occurred in"),
        ("died", ["no", "yes"], "death occurred in"),
        ("case", ["no", "yes"], "the share of cases was"),
    ],
)
def test_an_event_is_named_for_what_it_is(kind, name, levels, words):
    frame = markers(1).assign(**{name: [*levels, *levels[::-1]] * 10})
    own = (
        {"outcome": name, "group": "arm"} if kind == "two_groups" else {"formula": f"{name} ~ arm"}
    )
    assert words in twinfer.analyse(frame, kind, event=levels[1], bayes=False, **own).answer
