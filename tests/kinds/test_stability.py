"""Stability's tables, conclusions and refusals. `test_stability_loop.py` proves its fits."""

import numpy as np
import pandas as pd
import pytest

import twinfer
from studies import ROOT
from twinfer.errors import UserError
from twinfer.kinds.stability import figures, newton, wording
from twinfer.kinds.stability.facts import OnData
from twinfer.kinds.stability.settings import Settings
from twinfer.plotting.style import house_style
from twinfer.present.view import View
from twinfer.resampling import totals

pytestmark = pytest.mark.filterwarnings("error")

HORMONES = pd.read_csv(ROOT / "data/raw/hormones.csv")
FULL = "testosterone ~ SHBG + albumin + age + smoking * alcohol + FSH + LH"


def run(frame, formula, resamples=1000, **settings):
    return twinfer.analyse(frame, "stability", formula=formula, resamples=resamples, **settings)


def view_of(frame, formula, **settings):
    checked = Settings(kind="stability", data="d", formula=formula, resamples=1000, **settings)
    return View("a", checked, run(frame, formula, **settings), None)


def normal_table(n, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(n, 4)), columns=list("yabc"))


def test_the_procedure_on_the_data_agrees_with_r():
    # m <- lm(f, h[abs(rstudent(lm(f, h))) <= 3, ]); car::Anova(m); step(m); step(m, k = log(297))
    results = run(HORMONES, FULL, 100, outliers={"threshold": 3}, selection="backward_aic")
    assert results.fact(OnData).outlier_lines == [92, 180, 219]
    row = results.row("outliers", scheme="bootstrap", line=219)
    assert row["residual"] == pytest.approx(4.56884929)
    p = results.rows("original", rows="kept").set_index("term")["p_value"]
    expected = {"smoking": 0.3310459, "alcohol": 0.6903253, "smoking:alcohol": 0.400041}
    assert p[list(expected)].to_dict() == pytest.approx(expected, rel=1e-5)
    for term, values in {
        "Intercept": [17.261392, 3.830348],
        "FSH": [-0.8704782, 0.2671584],
    }.items():
        row = results.row("coefficients", scheme="bootstrap", term=term)
        assert list(row[["full_estimate", "full_std_error"]]) == pytest.approx(values)
    assert results.fact(OnData).model == "SHBG + age + FSH + LH"
    by_bic = run(HORMONES, FULL, 100, outliers={"threshold": 3}, selection="backward_bic")
    assert by_bic.fact(OnData).model == "SHBG + age + FSH"


def test_the_tables_agree_with_each_other():
    results = run(normal_table(60), "y ~ a * b + c", selection="backward_aic")
    for scheme in ("bootstrap", "subsample"):
        frequency = results.rows("terms", scheme=scheme).set_index("term")["frequency"]
        pairs, models = (results.rows(name, scheme=scheme) for name in ("pairs", "models"))
        assert list(pairs["both"] + pairs["first_only"]) == pytest.approx(
            list(frequency[pairs["first"]])
        )
        assert list(pairs.loc[:, "both":"neither"].sum(axis=1)) == pytest.approx([1] * 6)
        assert not pairs.query("second == 'a:b' and first != 'c'")["second_only"].any()
        with_c = ["c" in model.split(" + ") for model in models["model"]]
        assert models["frequency"][with_c].sum() == pytest.approx(frequency["c"])
        row = results.row("coefficients", scheme=scheme, term="c")
        bias = row["estimate"] / (row["full_estimate"] * frequency["c"]) - 1
        assert row["conditional_bias"] == pytest.approx(bias)


def test_a_term_that_is_always_selected_has_its_textbook_spread():
    frame = normal_table(1000).eval("y = y + a")
    for row in run(frame, "y ~ a", 2000).rows("coefficients", term="a").itertuples():
        assert row.rmsd_ratio == pytest.approx(1, abs=0.08)
        assert row.conditional_bias == pytest.approx(0, abs=0.005)
        assert row.upper - row.lower == pytest.approx(3.92 * row.full_std_error, rel=0.1)


def test_noise_is_selected_as_often_as_the_report_says():
    runs = [run(normal_table(200, seed), "y ~ a + b + c", 100)["terms"] for seed in range(100)]
    shares = pd.concat(runs).groupby("scheme")["frequency"].mean()
    assert shares["bootstrap"] == pytest.approx(0.17, abs=0.03)
    assert shares["subsample"] == pytest.approx(0.05, abs=0.02)


def test_noise_with_many_levels_is_not_passed_off_as_stable():
    frame = normal_table(400).assign(site=[f"s{row % 30}" for row in range(400)])
    view = view_of(frame, "y ~ site + a")
    assert view.results.row("terms", scheme="bootstrap", term="site")["frequency"] > 0.5
    assert "The bootstrap overstates site" in wording.write(view).answer


def test_a_p_too_small_for_a_float_keeps_its_exponent():
    frame = normal_table(400).eval("y = y + 100 * a")
    linear = twinfer.analyse(frame, "linear_model", formula="y ~ a + b", bayes=False)
    found = run(frame, "y ~ a + b", 100)["original"]["log10_p_value"].tolist()
    assert found == pytest.approx(linear["coefficients"]["log10_p_value"][1:].tolist())
    assert found[0] < -700


def test_the_hormones_are_rivals():
    view = view_of(HORMONES, FULL, outliers={"threshold": 3}, selection="backward_bic")
    [rivals] = view.results.fact(OnData).rivals
    assert rivals.terms == ["FSH", "LH"]
    assert rivals.correlation == pytest.approx(HORMONES["FSH"].corr(HORMONES["LH"]))
    answer = wording.write(view).answer
    assert (
        "SHBG was selected as a predictor of testosterone in 100% of bootstrap resamples, age in"
        in answer
    )
    assert "FSH and LH are correlated and can stand in for each other" in answer
    with house_style():
        assert [c.name for c in figures.draw(view)] == ["frequencies", "rivals", "coefficients"]


@pytest.mark.parametrize(
    ("changes", "rivals"),
    [
        ("b = a + b / 100\ny = y + a", [["a", "b"]]),
        ("b = a + b / 9\nc = a + c / 9\ny = y + a", [["a", "b", "c"]]),
        ("b = a + b / 100", []),
        ("b = a + b\ny = y + a", []),
    ],
    ids=["near copies", "three copies", "copies of noise", "a clear winner"],
)
def test_rivals_need_a_joint_effect_and_no_clear_winner(changes, rivals):
    results = run(normal_table(200, seed=1).eval(changes), "y ~ a + b + c")
    assert [group.terms for group in results.fact(OnData).rivals] == rivals


def test_lost_levels_are_counted_and_strata_prevent_them():
    frame = normal_table(40).assign(g=["rare"] * 2 + ["one", "other"] * 19)
    view = view_of(frame, "y ~ a + g")
    lost = view.results["resamples"].set_index("scheme")["lost_level"] / 1000
    assert lost["bootstrap"] == pytest.approx((38 / 40) ** 40, abs=0.04)
    assert lost["subsample"] == pytest.approx(20 * 19 / (40 * 39), abs=0.05)
    assert [c.name for c in wording.write(view).checks if not c.passed] == ["Levels lost"]
    assert not run(frame, "y ~ a + g", strata="g")["resamples"]["lost_level"].any()


def test_copies_of_a_row_add_no_precision_when_drawn_as_a_cluster():
    once = normal_table(100).eval("y = y + a").assign(id=np.arange(100))
    alone, copied = run(once, "y ~ a"), run(pd.concat([once] * 4), "y ~ a", cluster="id")
    spreads = [list(r.rows("coefficients", term="a")["std_error"]) for r in (alone, copied)]
    assert spreads[1] == pytest.approx(spreads[0], rel=0.1)


def test_a_scheme_that_cannot_be_fitted_has_no_frequencies():
    view = view_of(normal_table(8), "y ~ a + b + c")
    assert view.results.row("resamples", scheme="subsample")["failed"] == 1000
    assert view.results.rows("terms", scheme="subsample")["frequency"].isna().all()
    assert "1,000 of the half-subsamples could not" in wording.write(view).checks[0].text


def test_units_origins_and_blocks_of_rows_change_no_selection(monkeypatch):
    frame, settings = normal_table(600).eval("y = y + a / 10"), {"outliers": {"threshold": 2.5}}
    plain = run(frame, "y ~ a * b + c", 200, **settings)
    monkeypatch.setattr(totals, "_TILE_ROWS", 250)
    monkeypatch.setattr(totals, "_TILE_CELLS", 1000)
    moved = frame.eval("a = 1.7e12 + 1e6 * a\nb = b * 1e-30\ny = 1e9 + y")
    pd.testing.assert_frame_equal(
        run(moved, "y ~ a * b + c", 200, **settings)["terms"], plain["terms"]
    )


@pytest.mark.parametrize(
    ("formula", "settings", "words"),
    [
        ("y ~ 1", {}, "no term to select"),
        ("y ~ a + I(2 * a)", {}, "could not tell them apart"),
        ("I(a + b) ~ a + b", {}, "predict .* exactly"),
        ("y ~ a", {"event": "1"}, "family: binomial"),
        ("y ~ a", {"family": "binomial"}, "has two values"),
        ("log(y) ~ a", {"family": "binomial"}, "bare column"),
    ],
)
def test_refusals(formula, settings, words):
    with pytest.raises(UserError, match=words):
        run(normal_table(30), formula, **settings)


def test_a_yes_or_no_outcome_is_pointed_to_the_binomial_family():
    frame = normal_table(30).assign(y=["yes", "no"] * 15)
    with pytest.raises(UserError, match="Add `family: binomial`"):
        run(frame, "y ~ a")


def test_terms_that_each_add_to_the_other_are_no_rivals():
    frame = normal_table(400, seed=7).eval("b = a + b")
    # Noise that grows with the predictors makes resamples lose either one.
    frame = frame.eval("y = 1.5 * a + b + y * (a * a + b * b) * 2")
    results = run(frame, "y ~ a + b")
    pair = results.row("pairs", scheme="bootstrap")
    assert min(pair["first_only"], pair["second_only"]) > 0.025 and pair["phi"] < -0.1
    assert results["original"]["selected"].all()
    assert not results.fact(OnData).rivals


def test_a_gross_response_is_an_outlier_like_any_other():
    frame = normal_table(60).eval("y = y + a")
    found, expected = (
        run(frame.assign(y=[gross, *frame["y"][1:]]), "y ~ a + b", outliers={})
        for gross in (987_654_321, 987)
    )
    assert not found["resamples"]["failed"].any()
    assert found["terms"]["frequency"].tolist() == pytest.approx(
        expected["terms"]["frequency"].tolist(), abs=0.01
    )
    kept = [results.rows("full_model", rows="kept")["estimate"] for results in (found, expected)]
    assert kept[0].tolist() == pytest.approx(kept[1].tolist())


def test_a_predictor_that_one_value_dwarfs_is_refused_by_its_line():
    frame = normal_table(60)
    with pytest.raises(UserError, match="row 1, is so far from the rest"):
        run(frame.assign(a=[987_654_321, *frame["a"][1:]]), "y ~ a + b")


def test_a_separated_refit_reaches_the_loss_of_a_fresh_one():
    rng = np.random.default_rng(3)
    table = pd.DataFrame(rng.normal(size=(120, 2)), columns=["a", "b"])
    table["g"] = ["rare"] * 3 + ["u", "v", "w"] * 39
    table["y"] = ((table["a"] > rng.logistic(size=120)) | (table["g"] == "rare")).astype(int)
    formula = "y ~ a + b + g"
    found = twinfer.analyse(table, "stability", formula=formula, family="binomial", resamples=100)
    fresh = twinfer.analyse(table, "logistic_model", formula=formula, bayes=False)
    np.testing.assert_allclose(found["original"]["p_value"], fresh["anova"]["p_value"], rtol=1e-5)


def test_the_order_of_terms_does_not_decide_ties_under_complete_separation():
    table = pd.DataFrame(np.random.default_rng(4).normal(size=(24, 4)), columns=list("abcd"))
    table["y"] = (table["a"] + table["b"] > 0).astype(int)
    settings = {"family": "binomial", "selection": "backward_aic", "resamples": 200}
    first, second = (
        twinfer.analyse(table, "stability", formula=formula, **settings)["terms"]
        .set_index(["scheme", "term"])["frequency"]
        .sort_index()
        for formula in ("y ~ a + b + c + d", "y ~ d + c + b + a")
    )
    np.testing.assert_allclose(first, second, atol=0.011)
    assert first["bootstrap"][["a", "b"]].min() > 0.9


def test_a_sparse_factor_costs_few_passes_over_the_rows(monkeypatch):
    rng, passes, expand = np.random.default_rng(5), [], newton._expand
    table = pd.DataFrame(rng.normal(size=(300, 5)), columns=list("abcde"))
    table["g"] = ["rare"] * 6 + ["u", "v", "w"] * 98
    table["y"] = ((table["a"] > rng.logistic(size=300)) | (table["g"] == "rare")).astype(int)
    monkeypatch.setattr(newton, "_expand", lambda *a: passes.append(len(a[1])) or expand(*a))
    settings = {"family": "binomial", "selection": "backward_aic", "resamples": 200}
    twinfer.analyse(table, "stability", formula="y ~ a + b + c + d + e + g", **settings)
    # Plain Newton steps take about twenty for each of a resample's refits.
    assert sum(passes) < 50 * 400


def test_a_term_that_is_never_selected_is_no_rival_of_a_significant_one():
    table = pd.DataFrame(np.random.default_rng(5).normal(size=(30, 4)), columns=list("abcd"))
    table = table.assign(b=table["a"] + table["b"] / 2, y=(table["a"] + table["c"] > 0) * 1)
    formula = "y ~ a + b + c + d"
    found = twinfer.analyse(table, "stability", formula=formula, family="binomial", resamples=200)
    assert found.row("pairs", scheme="bootstrap", first="a", second="b")["neither"] > 0.5
    assert not found.fact(OnData).rivals
