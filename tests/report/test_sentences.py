"""What the answers and methods say of awkward, simulated tables."""

import numpy as np
import pandas as pd
import pytest

import twinfer
from twinfer import formatting as fmt
from twinfer.kinds.linear_model import wording as linear
from twinfer.kinds.logistic_model import wording as logistic
from twinfer.present.rows import rows_sentence
from twinfer.report.methods import sentences
from views import view_of


@pytest.fixture
def trial():
    rng, n = np.random.default_rng(1), 240
    treated = np.arange(n) % 2
    return pd.DataFrame(
        {
            "arm": pd.Categorical.from_codes(treated, ["placebo", "active"]),
            "treated": treated,
            "sex": rng.choice(["female", "male"], n),
            "site": rng.choice(["North", "South", "West"], n),
            "y": rng.normal(treated),
            "event": (rng.random(n) < 0.5 - 0.2 * treated) * 1,
        }
    )


def linear_section(frame, formula, **given):
    return linear.write(view_of(frame, "linear_model", formula=formula, bayes=False, **given))


def logistic_section(frame, formula, **given):
    return logistic.write(view_of(frame, "logistic_model", formula=formula, bayes=False, **given))


def test_one_of_a_unit_is_singular():
    found = [fmt.with_unit(text, "points") for text in ("1", "−1", "1.0", "2")]
    assert found == ["1 point", "−1 point", "1.0 points", "2 points"]


def test_an_indicator_compares_two_groups(trial):
    section = linear_section(trial, "y ~ treated + sex")
    assert "higher for treated 1 than for treated 0" in section.answer
    assert section.tables[0].rows[0][0] == "Treated: 1 vs 0"


def test_covariates_stay_out_of_the_focus_table_and_methods(trial):
    section = linear_section(trial, "y ~ arm + site", focus="arm")
    first, second, *_ = section.tables
    assert [row[0] for row in first.rows] == ["Arm: active vs placebo"]
    assert first.rows[0][1] == "120 vs 120"
    assert "site" in first.note
    assert (second.name, len(second.rows)) == ("covariates", 2)
    assert "Tukey" not in " ".join([section.methods, *section.conventions])
    assert "Tukey" in linear_section(trial, "y ~ arm + site", focus="site").methods


def test_a_reversal_by_adjustment_is_said(trial):
    trial["z"] = 2 * trial["treated"] + np.random.default_rng(2).normal(size=len(trial))
    assert "crude" not in linear_section(trial, "y ~ arm + z").answer
    trial["y"] -= 2 * trial["z"]
    assert "in the opposite direction" in linear_section(trial, "y ~ arm + z").answer


def test_an_arm_without_events_leaves_no_interaction_to_test(trial):
    trial["event"] *= 1 - trial["treated"]
    for section in (
        logistic_section(trial, "event ~ arm * sex"),
        logistic_section(trial, "event ~ arm", subgroups=["sex"]),
    ):
        assert "could not be tested" in section.answer
        assert "p > 0.99" not in section.answer


def test_no_events_in_a_small_group_show_no_lower_risk():
    # Fisher's p is 0.19.
    frame = pd.DataFrame({"site": ["North"] * 100 + ["South"] * 7, "event": [1] * 30 + [0] * 77})
    answer = logistic_section(frame, "event ~ site", measure="risk_difference").answer
    assert "not clearly higher or lower" in answer
    assert "no confidence limits" in answer


def test_no_events_in_a_small_group_pass_no_margin():
    # Newcombe's upper limit is 7 points; the delta method's would be 1.
    arm = pd.Categorical(["control"] * 100 + ["new"] * 20, ["control", "new"])
    frame = pd.DataFrame({"arm": arm, "event": [1] * 10 + [0] * 110})
    margin = {"measure": "risk_difference", "margin": 0.05, "better": "lower"}
    answer = logistic_section(frame, "event ~ arm", **margin).answer
    assert "no margin could be tested" in answer
    assert "was shown" not in answer


@pytest.mark.parametrize("measure", ["risk_ratio", "risk_difference"])
def test_subgroups_are_on_the_measure_that_leads(trial, measure):
    given = {"measure": measure, "subgroups": ["sex"]}
    results = twinfer.analyse(trial, "logistic_model", formula="event ~ arm", bayes=False, **given)
    for sex, own in trial.groupby("sex"):
        risk, n = own.groupby("treated")["event"].agg(["mean", "size"]).to_numpy().T
        values, variances = risk, risk * (1 - risk) / n
        if measure == "risk_ratio":
            values, variances = np.log(risk), variances / risk**2
        row = results.row("subgroup_effects", level=sex)
        assert row["estimate"] == pytest.approx(values[1] - values[0])
        assert row["std_error"] == pytest.approx(np.sqrt(variances.sum()))
    tables = {table.name: table for table in logistic_section(trial, "event ~ arm", **given).tables}
    assert tables["subgroups"].title.startswith(measure.replace("_", " ").capitalize())


def test_methods_count_the_eligible_and_keep_losses_by_arm_with_them(trial):
    given = {"formula": "y ~ arm", "where": {"site": ["West"]}, "bayes": False}
    west = trial.index[trial["site"] == "West"]
    opening = f"Of 240 observations, only the {len(west)} with site West were"
    assert rows_sentence(view_of(trial, "linear_model", **given)) == f"{opening} analysed."
    trial.loc[west[:3], "y"] = np.nan
    [said] = sentences(rows_sentence(view_of(trial, "linear_model", **given)))
    assert said.startswith(f"{opening} eligible, and {len(west) - 3} were analysed")
    assert "for placebo" in said


@pytest.mark.parametrize("levels", [("0-39g/day", "40-79"), ("12+ yrs", "<5y"), ("None", "One")])
def test_bands_and_counts_are_named_with_their_column(trial, levels):
    frame = trial.assign(intake=np.resize(levels, len(trial)))
    answer = twinfer.analyse(frame, "two_groups", outcome="y", group="intake", bayes=False).answer
    assert all(f"for intake {level}" in answer.replace("“", "") for level in levels)


def test_rows_that_leave_a_condition_open_are_not_said_to_meet_it(trial):
    trial["crp"] = np.resize([1, 9, 9, np.nan, 9], len(trial))
    view = view_of(trial, "linear_model", formula="y ~ arm", where="crp > 5", bayes=False)
    assert linear.write(view).answer.startswith("Among the 144 observations with crp above 5 whose")
    assert rows_sentence(view).startswith(
        "Of 240 observations, 144 with crp above 5 were analysed, leaving out 48 not eligible and "
        "48 with no value of crp."
    )


def test_the_time_between_two_dates_is_in_days():
    frame = pd.DataFrame({"in": "2024-01-01", "out": [f"2024-01-1{n}" for n in range(5)]})
    dataset = {"derive": {"stay": "days(`in`, out)"}}
    said = twinfer.analyse(frame, "describe", columns=["stay"], dataset=dataset).answer
    assert "11.00 days" in said
