from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import twinfer
from twinfer.config.problems import ConfigError
from twinfer.errors import UserError
from twinfer.kinds.describe.differences import share_differences
from twinfer.stats.summaries import summarise

TITANIC = pd.read_csv(Path(__file__).parents[2] / "data/raw/titanic.csv")


def describe(frame, **settings):
    return twinfer.analyse(frame, "describe", **settings)


def test_summaries_match_r():
    # a <- d$Age[d$Pclass == 2]; mean(a, na.rm = TRUE); sd(...); quantile(...)
    row = describe(TITANIC, group="Pclass").row("summary", column="Age", group="2")
    found = row[["n", "missing", "mean", "sd", "median", "q1", "q3", "min", "max"]].tolist()
    assert found == pytest.approx([173, 11, 29.8776300578, 14.00107681248, 29, 23, 36, 0.67, 70])


def test_shares_are_of_the_values_present():
    row = describe(TITANIC, columns="Embarked").row("summary", level="C")
    assert row[["group", "n", "missing", "share"]].tolist() == ["all", 168, 2, 168 / 889]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        # By pair of classes: diff(m) / sqrt(mean(v)), and sqrt(d %*% MASS::ginv(S) %*% d) with S
        # the mean multinomial covariance, as the tableone package defines them.
        ("Age", [-0.579960771642, -0.955833778427, -0.3569818662894]),
        ("Sex", [0.04481366707097, 0.29815065584756, 0.25256844184519]),
        ("Embarked", [0.7583465207349, 0.7777696726005, 0.528390453594]),
    ],
)
def test_standardised_differences_match_r(column, expected):
    results = describe(TITANIC, columns=column, group="Pclass")
    assert results["differences"]["estimate"].tolist() == pytest.approx(expected)
    assert results.row("balance", column=column)["mean"] == pytest.approx(np.abs(expected).mean())


def test_closed_form_distance_equals_the_matrix_form():
    rng = np.random.default_rng(1)
    for _ in range(50):
        counts = rng.poisson(2, (2, 6)) + np.eye(6, dtype=int)[0]
        p, q = (counts / counts.sum(axis=1, keepdims=True))[:, 1:]
        covariance = (np.diag(p + q) - np.outer(p, p) - np.outer(q, q)) / 2
        expected = np.sqrt((q - p) @ np.linalg.pinv(covariance) @ (q - p))
        assert share_differences(counts)[0] == pytest.approx(expected)


def test_groups_with_nothing_in_common_have_no_standardised_difference():
    frame = pd.DataFrame({"g": list("aabb"), "x": [2, 2, 3, 3], "f": list("pqrr"), "c": 0.1})
    estimates = describe(frame, group="g")["differences"].set_index("column")["estimate"]
    assert estimates[["x", "f"]].isna().all()
    assert estimates["c"] == 0


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_summaries_follow_the_unit(unit):
    values = np.random.default_rng(2).normal(size=21)
    expected = [values.mean(), values.std(ddof=1), *np.quantile(values, [0.5, 0.25, 0.75])]
    assert np.array(summarise(values * unit)[1:6]) / unit == pytest.approx(expected)


def test_rows_with_no_group_count_overall_and_a_level_named_all_stays_apart():
    frame = pd.DataFrame({"g": ["all", "all", "b", None], "x": [1.0, 3.0, 5.0, 11.0]})
    summary = describe(frame, group="g")["summary"]
    assert summary["group"].tolist() == ["all", "all (level)", "b"]
    assert summary["mean"].tolist() == [5, 2, 5]


def test_columns_that_cannot_be_summarised_say_why():
    n = 40
    frame = pd.DataFrame(
        {
            "row": range(n),
            "name": [f"person {index}" for index in range(n)],
            "day": (np.datetime64("2020-01-01") + np.arange(n) // 2).astype(str),
            "blank": np.nan,
            "assay": ["<5", *map(str, range(6, 5 + n))],
            "smoker": [0, 1] * (n // 2),
        }
    )
    results = describe(frame)
    columns = results["columns"].set_index("column")
    assert columns["type"].to_dict() == {
        "row": "identifier",
        "name": "text",
        "day": "date",
        "blank": "empty",
        "smoker": "binary",
        "assay": "unreadable",
    }
    assert columns.loc["day", "note"] == "it holds dates"
    assert results.row("summary", column="blank")[["n", "missing"]].tolist() == [0, n]
    assert len(describe(frame, columns="name")["summary"]) == n


def test_counts_give_the_same_table_as_rows():
    rows = TITANIC[["Sex", "Pclass", "Age"]]
    counted = rows.value_counts(dropna=False).reset_index(name="n")
    pd.testing.assert_frame_equal(
        describe(counted, group="Sex", dataset={"count": "n"})["summary"],
        describe(rows, group="Sex")["summary"],
    )


def test_mistakes_are_refused():
    with pytest.raises(UserError, match="891 different values"):
        describe(TITANIC, group="PassengerId")
    with pytest.raises(UserError, match="No column"):
        describe(TITANIC[["PassengerId"]])
    with pytest.raises(ConfigError, match="listed twice"):
        describe(TITANIC, columns=["Age", "age"])


def test_a_column_that_divides_one_pair_of_groups_is_not_ranked_by_the_other_pairs():
    frame = pd.DataFrame({"arm": np.repeat([*"abc"], 8), "x": np.arange(24.0) % 7})
    frame = frame.assign(y=frame["x"] ** 2, dose=["high"] * 8 + ["low"] * 15 + ["high"])
    answer = describe(frame, group="arm").answer
    assert "no value in common for dose" in answer
    assert "differed most in dose" not in answer
