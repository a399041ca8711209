import json
import re
from dataclasses import asdict, replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import twinfer
from twinfer.errors import UserError
from twinfer.formatting import smallest_p
from twinfer.formula.design import evaluate
from twinfer.formula.terms import parse_formula
from twinfer.kinds.linear_model import figures, wording
from twinfer.kinds.linear_model.facts import Residuals
from twinfer.kinds.linear_model.original_unit import in_original_unit
from twinfer.plotting.style import house_style
from twinfer.stats.tails import f_log10_p
from views import view_of

pytestmark = pytest.mark.filterwarnings("error")
# expected.R there holds the calls to lm, anova, car, sandwich and emmeans.
R = Path(__file__).with_name("linear_model_r")
TABLE = pd.read_csv(R / "table.csv")
CASES = json.loads((R / "expected.json").read_text())


def fit(formula, frame=TABLE, **settings):
    return twinfer.analyse(frame, "linear_model", formula=formula, **{"bayes": False} | settings)


def view(formula, frame=TABLE, **given):
    found = view_of(frame, "linear_model", formula=formula, **{"bayes": False} | given)
    return replace(found, units={"y": "mm"})


def failed(section):
    return {check.name: check.text for check in section.checks if check.passed is False}


def assert_close(found, expected, tolerance=1e-7):
    expected = np.array(expected, dtype=float)
    np.testing.assert_allclose(np.array(found, float), expected, tolerance, tolerance / 10)


@pytest.mark.parametrize("r", CASES, ids=lambda r: f"{r['formula']} {r['covariance']}")
def test_agrees_with_r(r):
    results = fit(r["formula"], covariance=r["covariance"])
    coefficients, influence = results["coefficients"], results["influence"]
    names = coefficients["term"].str.replace(r"[][]", "", regex=True)
    assert names.replace("Intercept", "(Intercept)").tolist() == r["names"]
    assert_close(coefficients[["estimate", "std_error"]], r["coefficients"])
    assert_close(results["fit"][["r_squared", "adj_r_squared", "sigma"]].iloc[0], r["fit"])
    for kind in (1, 2, 3):
        if expected := r[f"type_{kind}"]:
            found = results.rows("anova", type=kind)[["df", "statistic"]][:-1]
            # anova() has no row for a term that is wholly aliased.
            assert_close(found.dropna() if kind == 1 else found, expected)
    assert results.rows("anova", type=3).empty == (r["type_3"] is None)
    assert_close(results.rows("means", factor=r["factor"])[["estimate", "std_error"]], r["means"])
    for table, expected in (("contrasts", r["contrasts"]), ("contrasts_within", r["within"])):
        if expected:
            found = results.rows(table, factor=r["factor"])[["estimate", "lower", "p_value"]]
            assert_close(found, expected, 1e-4)
    largest = influence["cooks_distance"].max(), influence["studentized"].abs().max()
    assert_close(largest, r["influence"])


def test_slopes_collinearity_and_curvature_agree_with_r():
    # emtrends(lm(y ~ x*a), "a", var = "x")
    slopes = fit("y ~ x*a")["slopes"]
    assert_close(slopes["lower"], [0.085140868880, -0.088316758267, 0.129666475280])
    # car::vif(lm(y ~ a + gappy + x + log(z)))
    gvif = fit("y ~ a + gappy + x + log(z)")["collinearity"]["gvif"]
    assert_close(gvif, [1.1785788150, 1.1750798828, 1.0200296914, 1.0252523390])
    # m <- lm(y ~ x + a); anova(m, lm(y ~ x + a + I(fitted(m)^2)))
    assert_close(fit("y ~ x + a").fact(Residuals).curvature_p, 0.38907794492)


def test_effect_size_limits_invert_the_noncentral_f():
    row = fit("y ~ x").row("anova", type=2, term="x")
    limits = row[["partial_eta_sq_lower", "partial_eta_sq_upper"]].to_numpy(float)
    below = stats.ncf.cdf(row["statistic"], 1, 118, 120 * limits / (1 - limits))
    assert_close(below, [0.975, 0.025], 1e-6)


def test_columns_that_differ_only_in_case_stay_apart():
    found = fit("y ~ x + X", TABLE.assign(X=TABLE["z"]))["coefficients"]["estimate"]
    assert_close(found, fit("y ~ x + z")["coefficients"]["estimate"])


@pytest.mark.parametrize("formula", ["y ~ a + X + A:x", "y ~ X + I(x^2) + a + A", "y ~ a*x + A*Z"])
def test_one_column_may_be_spelt_two_ways(formula):
    mixed, plain = view(formula), view(formula.lower().replace("i(", "I("))
    for table in ("coefficients", "anova", "means"):
        pd.testing.assert_frame_equal(
            *(v.results[table].select_dtypes("number") for v in (mixed, plain))
        )
    assert wording.write(mixed).answer.lower() == wording.write(plain).answer.lower()


def test_each_spelling_names_its_own_term():
    assert fit("y ~ X + I(x^2)")["coefficients"]["term"].tolist() == ["Intercept", "X", "I(x^2)"]
    with pytest.raises(UserError, match="both sides"):
        fit("y ~ x + Y")


def test_a_p_too_small_for_a_float_keeps_its_exponent():
    # pf(c(1600, 1e9, 50), c(1, 3, 400), c(1e6, 100, 1e5), lower = FALSE, log = TRUE) / log(10)
    found = [f_log10_p(*test)[0] for test in [(1600, 1, 1e6), (1e9, 3, 100), (50, 400, 1e5)]]
    assert_close(found, [-348.8579770684, -372.9508877497, -3551.2338806858])
    frame = pd.DataFrame(
        {"g": [*"abc"] * 201, "y": np.tile([0, 0.1, 90], 201) + np.arange(603) % 2}
    )
    model = view("y ~ g", frame)
    with smallest_p(0):
        assert re.search(r"p = \d.\d × 10⁻¹\S{3}\)", wording.write(model).answer)
    for name in ("coefficients", "anova", "fit", "contrasts"):
        table = model.results[name].dropna(subset="p_value")
        assert table["log10_p_value"].min() < -1000
        assert_close(10 ** table["log10_p_value"], table["p_value"])


def test_a_line_of_counts_is_named_once_among_the_influential():
    results = fit("y ~ x + a", TABLE.assign(times=12), dataset={"count": "times"})
    assert results["influence"]["line"].is_unique and len(results["influence"]) >= 10


def test_large_offsets_cost_no_digits():
    frame = TABLE.assign(x=(100 * TABLE["x"]).round(), y=(100 * TABLE["y"]).round())
    shifted = frame.assign(x=1000 * frame["x"] + 1.75e12, y=frame["y"] + 1e14)
    before, after = (fit("y ~ x*a", table) for table in (frame, shifted))
    for kind in (1, 2):
        tests = [results.rows("anova", type=kind)["statistic"] for results in (before, after)]
        assert_close(*tests, 1e-6)
    assert_close(after["contrasts"]["std_error"], before["contrasts"]["std_error"], 1e-6)


def test_an_exact_polynomial_gives_its_coefficients_and_no_tests():
    x = np.arange(21.0)
    frame = pd.DataFrame({"x": x, "y": sum(x**power for power in range(6))})
    shown = view("y ~ x + I(x^2) + I(x^3) + I(x^4) + I(x^5)", frame)
    assert_close(shown.results["coefficients"]["estimate"], [1] * 6, 1e-8)
    assert shown.results["coefficients"]["p_value"].isna().all()
    assert "fits every row exactly" in failed(wording.write(shown))["Residuals"]


def exact_least_squares(matrix, y):
    """The coefficients and standard errors, by Gauss-Jordan elimination on fractions."""
    x, y = (np.vectorize(Fraction)(np.array(a, dtype=float)) for a in (matrix, y))
    size = x.shape[1]
    work = np.c_[x.T @ x, x.T @ y, np.eye(size, dtype=int).astype(object)]
    for at in range(size):
        work[at] /= work[at, at]
        others = np.arange(size) != at
        work[others] -= np.outer(work[others, at], work[at])
    residuals = y - x @ work[:, size]
    variances = residuals @ residuals / (len(y) - size) * work[:, size + 1 :].diagonal()
    return work[:, size].astype(float), np.sqrt(variances.astype(float))


@pytest.mark.parametrize(
    ("x", "degree", "noise", "digits"),
    [
        (np.arange(21.0), 5, 1, 12),
        (np.arange(21.0), 5, 1e7, 11),
        (1990.0 + np.arange(30), 3, 1, 8),
        (-9 + np.arange(48) / 8, 8, 1e-2, 8),
        (1.7e12 + 6e4 * np.arange(25), 1, 1, 12),
    ],
    ids=["quintic", "noisy quintic", "years", "high degree", "timestamps"],
)
def test_ill_conditioned_polynomials_keep_their_digits(x, degree, noise, digits):
    y = np.sin(np.arange(len(x)) / 5) * 100 + noise * np.random.default_rng(0).normal(size=len(x))
    formula = "y ~ " + " + ".join(f"I(x^{power})" for power in range(1, degree + 1))
    found = fit(formula, pd.DataFrame({"x": x, "y": y}))["coefficients"]
    expected = exact_least_squares(np.vander(x, degree + 1, increasing=True), y)
    np.testing.assert_allclose(found[["estimate", "std_error"]].T, expected, 10.0**-digits)


@pytest.mark.parametrize("n", [2_000, 60_000], ids=["on the rows", "reduced"])
def test_many_rows_give_the_direct_solution(n):
    rng = np.random.default_rng(3)
    codes, x = rng.integers(100, size=n), np.sort(rng.normal(size=n))
    frame = pd.DataFrame({"g": [f"g{code}" for code in codes], "x": x})
    frame["y"] = x + rng.normal(size=len(x)) * (1 + np.abs(x))
    matrix = np.c_[np.ones(len(x)), x, np.eye(100)[codes, 1:]]
    solver = np.linalg.solve(matrix.T @ matrix, matrix.T)
    estimates = solver @ frame["y"]
    scaled = (frame["y"] - matrix @ estimates) / (1 - np.einsum("ij,ji->i", matrix, solver))
    found = fit("y ~ x + g", frame, covariance="hc3")["coefficients"]
    assert_close(found[["estimate", "std_error"]].T, [estimates, np.sqrt(solver**2 @ scaled**2)])


def test_hc3_leaves_out_only_what_depends_on_a_row_of_leverage_one():
    frame = pd.concat([TABLE, TABLE[:1].assign(a="solo")], ignore_index=True)
    shown = view("y ~ a + x", frame, covariance="hc3")
    errors = shown.results["coefficients"].set_index("term")["std_error"]
    assert np.isnan(errors["a[solo]"])
    without = fit("y ~ a + x", covariance="hc3")["coefficients"]["std_error"]
    assert_close(errors.drop("a[solo]"), without)
    assert "leverage 1" in failed(wording.write(shown))["Robust standard errors"]


@pytest.mark.parametrize(
    ("formula", "frame", "message"),
    [
        ("y ~ x", TABLE[:2], "nothing to estimate the error"),
        ("y ~ x", TABLE.assign(y=0.1), "no variation"),
        ("y ~ 0 + x", TABLE.assign(x=0), "0 in every row"),
    ],
    ids=["saturated", "constant", "zero"],
)
def test_refusals(formula, frame, message):
    with pytest.raises(UserError, match=message):
        fit(formula, frame)


@pytest.mark.parametrize(
    "left", ["log(y)", "log10(y + 1)", "sqrt(y)", "I(1/y)", "I(100 - 2*y/3)", "I(-y^0.5)"]
)
def test_means_return_to_the_original_unit(left):
    response = parse_formula(f"{left} ~ x").response
    transformed = evaluate(response, pd.DataFrame({"y": [5.0, 4, 7]}))
    assert_close(in_original_unit(response, transformed[None]), [[5, 4, 7]])


def test_the_answer_gives_direction_estimate_unit_and_interval():
    frame = pd.DataFrame({"arm": [*"aaabbb"], "y": [5, 7, 9, 1, 2, 3]})
    # t.test(y ~ arm, var.equal = TRUE)
    assert wording.write(view("y ~ arm", frame)).answer == (
        "Among 6 observations, mean y was lower for arm “b” than for arm “a”: "
        "difference −5.0 mm (95% CI −8.6 to −1.4; p = 0.018)."
    )
    assert "ratio 0.27 (95% CI" in wording.write(view("log(y) ~ arm", frame)).answer
    assert re.search(
        "adjustment for a, .* at higher x: .* per unit",
        wording.write(view("y ~ a + x", focus="X")).answer,
    )


def test_a_share_of_variation_lies_within_its_printed_limits():
    frame = pd.DataFrame({"g": np.repeat([*"abcdefghijkl"], 3)})
    frame["y"] = np.random.default_rng(0).normal(size=36) + frame["g"].isin([*"abc"])
    rows = fit("y ~ g", frame).rows("anova", term="g")
    size = rows["partial_eta_sq_corrected"]
    assert size.between(rows["partial_eta_sq_lower"], rows["partial_eta_sq_upper"]).all()


def test_a_coefficient_under_an_interaction_is_not_called_a_main_effect():
    (table,) = (t for t in wording.write(view("y ~ a*c")).tables if t.name == "coefficients")
    meanings = {row[0]: row[1] for row in table.rows}
    assert meanings["c: c2 vs c1"] == "Difference in mean y for c2 vs c1, when a is a1"


def test_empty_cells_are_named_and_type_3_gives_way():
    section = wording.write(view("y ~ a*gappy", sums_of_squares=3))
    assert re.search("a a1 with gappy b2.*leads with type 2", "".join(failed(section).values()))
    assert section.tables[1].title.endswith("type 2")


@pytest.mark.parametrize(
    ("name", "formula", "outcome"),
    [
        ("Effect of unequal variances", "y ~ c", "(y - 12) * (1 + 4 * (c == 'c2'))"),
        ("Linearity", "y ~ x", "y + x**2"),
        ("Residuals far from normal", "y ~ a", "z**2"),
        ("Influential rows", "y ~ x", "y + 20 * (x == x.max())"),
        ("Collinearity", "y ~ x + I(twice_x + z/9)", "y"),
    ],
)
def test_each_check_catches_its_fault(name, formula, outcome):
    frame = TABLE.assign(y=TABLE.eval(outcome, engine="python"))
    assert name in failed(wording.write(view(formula, frame)))


def test_checks_seldom_fail_on_sound_data_in_small_cells():
    rng = np.random.default_rng(4)
    frame = pd.DataFrame({"g": [f"g{index % 20}" for index in range(60)]})
    views = (view("y ~ g", frame.assign(y=rng.normal(size=60))) for _ in range(25))
    assert sum(bool(failed(wording.write(shown))) for shown in views) <= 2


@pytest.mark.parametrize(
    ("formula", "main"),
    [
        ("log(y) ~ 1", "coefficients"),
        ("y ~ gappy*a", "interaction"),
        ("sqrt(y) ~ x + I(x^2) + twice_x", "fitted"),
        ("y ~ 0 + c + a/in_a", "means"),
    ],
)
def test_awkward_models_get_a_whole_section(formula, main):
    shown = view(formula, bayes=True)
    assert not re.search(r"\b(nan|inf|None)\b", json.dumps(asdict(wording.write(shown))))
    with house_style():
        assert [chart.name for chart in figures.draw(shown) if chart.role == "main"] == [main]


def crossover():
    rng = np.random.default_rng(3)
    person, arm, visit = (part.ravel() for part in np.indices((12, 2, 8)))
    y = rng.normal(0, 5, 12)[person] + arm + rng.normal(size=192)
    frame = pd.DataFrame({"y": y, "person": person, "arm": np.array([*"ab"])[arm], "visit": visit})
    return frame.astype({"person": "category", "visit": "category"})


def test_no_crude_estimate_takes_one_persons_rows_for_independent():
    given = {"formula": "y ~ arm + person", "bayes": False, "dataset": {"id": "person"}}
    results = twinfer.analyse(crossover(), "linear_model", **given)
    assert set(results["estimates"]["model"]) == {"adjusted"}


def test_too_many_comparisons_are_led_by_their_average():
    frame = crossover()
    given = {"formula": "y ~ arm * visit", "bayes": False, "dataset": {"id": "none"}}
    results = twinfer.analyse(frame, "linear_model", **given)
    difference = frame.groupby("arm")["y"].mean().diff().iloc[1]
    assert f"difference {difference:.1f} (95% CI" in results.answer
    assert "averaged over visit" in results.answer
    assert "the effect of arm is averaged over visit" in results.section.tables[0].note


def test_contrasts_with_a_control_need_a_factor_in_focus():
    frame = crossover().assign(x=np.arange(192.0))
    given = {"formula": "y ~ x + visit", "contrasts": "control", "dataset": {"id": "none"}}
    with pytest.raises(UserError, match="Add `focus: visit`"):
        twinfer.analyse(frame, "linear_model", bayes=False, **given)


def test_counts_beside_imputed_estimates_are_of_observed_outcomes():
    frame = crossover().assign(y=lambda own: own["y"].mask(own.index % 7 == 0))
    given = {"formula": "y ~ arm + visit", "impute": 5, "bayes": False, "dataset": {"id": "none"}}
    results = twinfer.analyse(frame, "linear_model", **given)
    seen = frame["y"].count()
    assert results["cells"]["n"].sum() == results.rows("means", factor="arm")["n"].sum() == seen


def test_many_outcomes_say_what_they_are_adjusted_for():
    frame = crossover().assign(z=lambda own: own["y"] ** 2)
    given = {"formula": "outcome ~ arm + visit", "outcomes": ["y", "z"], "dataset": {"id": "none"}}
    results = twinfer.analyse(frame, "linear_model", bayes=False, **given)
    assert "Estimates are adjusted for visit." in results.answer


def test_where_the_spread_grows_the_answer_also_gives_limits_that_allow_for_it():
    rng = np.random.default_rng(4)
    x = rng.lognormal(0, 0.7, 80)
    frame = pd.DataFrame({"x": x, "y": x + rng.normal(0, 0.5 * x), "even": x + rng.normal(size=80)})
    shown = view("y ~ x", frame)
    design = np.c_[np.ones(80), x]
    inverse = np.linalg.pinv(design)
    scaled = (frame["y"] - design @ inverse @ frame["y"]) / (1 - np.diag(design @ inverse))
    row = shown.results.row("estimates", model="hc3")
    assert row["std_error"] == pytest.approx(np.linalg.norm(inverse[1] * scaled))
    answer = wording.write(shown).answer
    assert f"Allowing for that, the difference was {row['estimate']:.2f} mm (95% CI" in answer
    assert f"{row['lower']:.2f} to {row['upper']:.2f}" in answer
    assert "Allowing for that" not in wording.write(view("even ~ x", frame)).answer
