"""What `describe` and `independence` say and draw."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from twinfer import UserError, kinds
from twinfer.plotting.style import house_style
from views import view_of

TITANIC = pd.read_csv(Path(__file__).parents[2] / "data/raw/titanic.csv")


def section_of(frame, kind, **given):
    return kinds.load(kind, "wording").write(view_of(frame, kind, **given))


def counted(*counts):
    return pd.DataFrame({"x": list("aabb"), "y": ["no", "yes"] * 2}).iloc[
        np.repeat(range(4), counts)
    ]


def first_table(frame, **given):
    table = section_of(frame, "describe", **given).tables[0]
    return [" | ".join(row).strip() for row in [table.header, *table.rows]]


def test_the_first_table_reads_as_in_a_paper():
    frame = TITANIC.assign(child=np.where(TITANIC["Age"] < 18, "yes", "no"))
    assert first_table(frame, columns=["Age", "Fare", "Sex", "child"], group="Survived") == [
        "Characteristic | Overall (n = 891) | Survived 0 (n = 549) | Survived 1 (n = 342) | SMD",
        "Age, mean (SD) | 29.7 (14.5) | 30.6 (14.2) | 28.3 (15.0) | −0.16",
        "Missing | 177 | 125 | 52 |",
        "Fare, median (Q1 to Q3) | 14 (8 to 31) | 11 (8 to 26) | 26 (12 to 57) | 0.50",
        "Sex, n (%) |  |  |  | −1.29",
        "female | 314 (35.2%) | 81 (14.8%) | 233 (68.1%) |",
        "male | 577 (64.8%) | 468 (85.2%) | 109 (31.9%) |",
        "Child, n (%) | 113 (12.7%) | 52 (9.5%) | 61 (17.8%) | 0.25",
    ]


def test_a_summary_is_chosen_for_all_columns_or_by_column():
    columns = {"columns": ["Fare", "Age"]}
    assert first_table(TITANIC, **columns, summary="mean")[1] == "Fare, mean (SD) | 32 (50)"
    assert first_table(TITANIC, **columns, summary={"age": "full"})[3:6] == [
        "Mean (SD) | 29.7 (14.5)",
        "Median (Q1 to Q3) | 28.0 (20.1 to 38.0)",
        "Range | 0.42 to 80",
    ]
    with pytest.raises(UserError, match='Did you mean "Age"'):
        first_table(TITANIC, **columns, summary={"Aeg": "median"})


def test_a_column_of_many_rare_levels_is_shortened_and_does_not_lead():
    frame = TITANIC[["Survived", "Age"]].assign(site=[f"s{row % 60}" for row in range(891)])
    section = section_of(frame, "describe", group="Survived")
    assert "The mean Age was" in section.answer
    assert section.tables[0].rows[-1][0].strip() == "50 others"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"labels": {"Survived": "survival"}}, "rate of survival was 136 of 216 (63.0%)"),
        (
            {"labels": {"Survived": "survival"}, "event": "0"},
            "share with survival 0 was 372 of 491",
        ),
        ({}, "the share with Survived 1 was 136 of 216 (63.0%) for Pclass 1 and"),
    ],
)
def test_codes_are_named_with_their_column(settings, words):
    section = section_of(TITANIC, "independence", outcome="Survived", features="Pclass", **settings)
    assert words in section.answer


def test_the_answer_is_the_adjusted_one_where_strata_are_given():
    settings = {"outcome": "Survived", "features": "Embarked", "adjust_for": ["Sex", "Pclass"]}
    answer = section_of(TITANIC, "independence", **settings).answer
    assert "associated with Survived after adjustment for Sex and Pclass (p = 0.008)" in answer
    assert "reversed" not in answer


def kidney_stones():
    """Simpson's paradox: `b` does better for each size, and worse overall."""
    cells = pd.MultiIndex.from_product(
        [["small", "large"], ["a", "b"], ["yes", "no"]], names=["size", "x", "y"]
    )
    counts = [936, 144, 324, 24, 220, 100, 768, 284]
    return cells.repeat(counts).to_frame(index=False)


@pytest.mark.parametrize("screened", [False, True])
def test_a_reversal_is_named_and_the_adjusted_odds_ratio_leads(screened):
    frame = kidney_stones()
    if screened:
        frame["noise"] = np.arange(len(frame)) % 2
    answer = section_of(frame, "independence", outcome="y", adjust_for="size", bayes=False).answer
    assert "odds ratio of y “yes” was 1.45" in answer  # mantelhaen.test
    assert "Adjustment reversed the direction" in answer


def test_a_small_panel_is_tested_whole_and_warned_about():
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(10, 40))).add_prefix("m")
    section = section_of(frame.assign(y=list("ab") * 5), "independence", outcome="y", bayes=False)
    assert "none of 40 features" in section.answer
    assert [(check.name, check.passed) for check in section.checks] == [("Few rows", False)]


def test_rows_and_columns_that_were_not_tested_are_in_the_answer():
    frame = counted(20, 30, 30, 20).assign(same=1)
    frame = pd.concat([frame, frame[:60].assign(x=None)])
    view = view_of(frame, "independence", outcome="y", bayes=False)
    answer = kinds.load("independence", "wording").write(view).answer
    assert view.n == 100
    assert "the other columns, 1 could not be tested" in answer
    assert "100 of 160" in answer


def test_groups_that_a_column_divides_wholly_do_not_differ_most_in_another():
    frame = TITANIC[["Sex", "Age", "Fare"]].assign(
        title=TITANIC["Sex"].map({"male": "Mr", "female": "Ms"})
    )
    answer = section_of(frame, "describe", group="Sex").answer
    assert "no value in common for title" in answer
    assert "Of the 2 characteristics that could be compared" in answer
    assert "177 of 891" in answer


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ((5, 5, 5, 5), "not clearly associated"),
        ((4, 0, 1, 4), "p = 0.048"),  # Fisher's, not Pearson's 0.016
        ((2000, 0, 0, 2000), "p < 0.001"),
    ],
)
def test_the_answer_quotes_the_right_p(counts, words):
    assert words in section_of(counted(*counts), "independence", outcome="y").answer


def test_priors_that_disagree_fail_a_check():
    priors = {"flat": {"rate": "flat"}, "firm": {"rate": "dirichlet(50)"}}
    (check,) = section_of(counted(14, 6, 7, 13), "independence", outcome="y", priors=priors).checks
    assert not check.passed
    assert "depend on the priors" in check.text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("kind", "settings", "names"),
    [
        ("describe", {}, ["distributions"]),
        ("describe", {"group": "$x_$"}, ["distributions", "differences"]),
        ("describe", {"columns": ["blank", "same"]}, ["completeness"]),
        ("independence", {"outcome": "$x_$"}, ["ranking", "residuals"]),
        (
            "independence",
            {"outcome": "flag", "adjust_for": "$x_$"},
            ["evidence", "adjusted_rates", "ranking", "rates", "residuals"],
        ),
    ],
)
def test_awkward_tables_are_drawn(kind, settings, names):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "$x_$": rng.choice(["$a_$", "<b>", "_c", None], 200),
            "flag": rng.integers(2, size=200),
            "tiny": rng.normal(size=200) * 1e-30,
            "level": rng.choice(["$p_$", "=1+1"], 200),
            "blank": np.nan,
            "same": 0.1,
        }
    )
    with house_style():
        charts = list(kinds.load(kind, "figures").draw(view_of(frame, kind, **settings)))
        for chart in charts:
            chart.figure.draw_without_rendering()
    assert [chart.name for chart in charts] == names
    assert [chart.name for chart in charts if chart.role == "main"] == names[:1]


def test_equal_medians_do_not_stand_for_a_difference():
    frame = pd.DataFrame({"arm": [*"ab"] * 20, "pain": [0, 6, 0, 4] + [0] * 34 + [2, 0]})
    assert "mean pain was 0.50 for arm “b” and 0.10 for arm “a”" in (
        section_of(frame, "describe", group="arm").answer
    )


def test_the_subjects_numbers_are_not_said_to_lack_a_summary():
    frame = pd.DataFrame({"patient": range(101, 121), "age": [30, 44, 51, 67] * 5})
    assert "could not be" not in section_of(frame, "describe").answer
    assert "could not be" in section_of(frame, "describe", columns=[*frame]).answer


def test_an_outcome_of_several_levels_leads_with_its_cross_table():
    # R: chisq.test(rbind(c(88, 25, 4), c(71, 30, 15))) gives p = 0.01332.
    cough = np.repeat(["absent", "mild", "severe"] * 2, [88, 25, 4, 71, 30, 15])
    frame = pd.DataFrame({"arm": np.repeat(["drug", "placebo"], [117, 116]), "cough": cough})
    table = section_of(frame, "independence", outcome="cough").tables[0]
    assert table.header == ["Arm", "Total", "Absent, n (%)", "Mild, n (%)", "Severe, n (%)"]
    assert table.rows[1] == ["Placebo", "116", "71 (61.2%)", "30 (25.9%)", "15 (12.9%)"]
    assert "p = 0.013" in table.note


@pytest.mark.parametrize(
    ("levels", "words"),
    [
        (["before", "after"], "was lower after than before"),
        (["baseline", "week 4"], "was lower at week 4 than at baseline"),
    ],
)
@pytest.mark.parametrize(("pair_by", "noun"), [("patient", "patients"), ("match", "pairs")])
def test_times_and_people_are_worded_as_such(levels, words, pair_by, noun):
    y = np.random.default_rng(1).normal([9, 5], 1, (12, 2)).ravel()
    frame = pd.DataFrame({pair_by: np.repeat(range(12), 2), "at": levels * 12, "y": y})
    view = view_of(frame, "two_groups", outcome="y", group="at", levels=levels, pair_by=pair_by)
    section = kinds.load("two_groups", "wording").write(replace(view, subjects="patients"))
    assert section.answer.startswith(f"Among 12 {noun}, mean y {words}:")
    assert "99.9% that the mean is lower" in section.paragraphs[-1]
    assert f"The mean was {section.tables[0].rows[1][2].split()[0]} " in section.answer


@pytest.mark.parametrize(("group", "given"), [("treatment", True), ("smoker", False)])
def test_only_a_treatment_has_a_number_needed_to_treat(group, given):
    ill = np.repeat(["yes", "no"] * 2, [30, 44, 29, 86])
    frame = pd.DataFrame({group: np.repeat(["yes", "no"], [74, 115]), "ill": ill})
    section = section_of(frame, "two_groups", outcome="ill", group=group)
    assert ("needed to treat" in section.paragraphs[0]) == given


def test_a_group_far_below_the_other_keeps_its_digits():
    y = np.exp(np.r_[np.linspace(-3.5, -2.5, 10), np.linspace(2, 4, 10)])
    frame = pd.DataFrame({"g": np.repeat(["control", "sepsis"], 10), "y": y})
    section = section_of(frame, "two_groups", outcome="y", group="g", scale="log", bayes=False)
    shown = [float(row[2].split()[0]) for row in section.tables[0].rows]
    assert shown == pytest.approx(np.exp([-3, 3]), rel=0.02)


@pytest.mark.parametrize(("kind", "own"), [("describe", {}), ("two_groups", {"outcome": "y"})])
def test_a_subgroups_table_says_whom_it_is_about(kind, own):
    frame = counted(9, 8, 7, 6).assign(age=range(50, 80))
    frame["x"] = ["a", "b"] * 15
    section = section_of(frame, kind, group="x", where="age >= 60", **own)
    assert "with age at least 60" in section.tables[0].title
