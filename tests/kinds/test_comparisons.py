"""Dunnett, margins, subgroups, standardised risks, splines and trends, in every model."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import twinfer
from twinfer.formula.splines import natural_basis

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
