"""`cluster` and `impute` in every model, against R, closed forms and simulation."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import twinfer
from twinfer import kinds
from twinfer.config.dataset import DatasetSettings
from twinfer.config.problems import ConfigError
from twinfer.errors import UserError
from twinfer.regression.fitting import fit_model
from twinfer.regression.missing.sets import impute
from twinfer.tables.frames import from_frame
from twinfer.tables.select import analysis_data
from views import view_of

pytestmark = pytest.mark.filterwarnings("error")
# expected.R there holds the calls.
R = Path(__file__).with_name("pooled_r")
TABLE = pd.read_csv(R / "table.csv")
EXPECTED = json.loads((R / "expected.json").read_text())
MODELS = {
    "linear": ("linear_model", "y ~ a + b + x", {}),
    "logistic": ("logistic_model", "event ~ a + b + x", {}),
    "poisson": ("count_model", "count ~ a + b + x", {"exposure": "time", "family": "poisson"}),
    "negative_binomial": ("count_model", "count ~ a + b + x", {"exposure": "time"}),
    "ordinal": ("ordinal_model", "grade ~ a + b + x", {}),
    "mixed": ("linear_model", "y ~ a + b + x + (1 | site)", {}),
    "cox": ("survival", "Surv(days, event) ~ a + b + x", {}),
}


def fit(formula, frame=TABLE, kind="linear_model", **settings):
    return twinfer.analyse(frame, kind, formula=formula, **{"bayes": False} | settings)


def section(formula, frame=TABLE, kind="linear_model", **settings):
    view = view_of(frame, kind, formula=formula, **{"bayes": False} | settings)
    return kinds.load(kind, "wording").write(view)


def prepared(formula, frame, kind="linear_model", **given):
    settings = kinds.settings_class(kind)(kind=kind, data="table", formula=formula, **given)
    data = analysis_data(from_frame(frame, DatasetSettings(path="table")), settings)
    return data, settings, kinds.load(kind, "classical").family_of


def imputed(formula, frame, seed=0, **given):
    data, settings, family_of = prepared(formula, frame, **given)
    return impute(data.whole, settings, family_of, np.random.SeedSequence(seed))


def pooled(whole, settings, family_of):
    return fit_model(family_of, next(whole.completed()), settings).fit


def assert_close(found, expected, tolerance=1e-5):
    np.testing.assert_allclose(np.array(found, float), expected, tolerance)


def assert_posterior_follows(results, tolerance):
    classical = results["coefficients"].set_index("term")
    posterior = results["posterior"].set_index("term").loc[classical.index]
    for end in ("lower", "upper"):
        assert (abs(posterior[end] - classical[end]) < tolerance * classical["std_error"]).all()


@pytest.mark.parametrize("name", MODELS)
def test_clustered_errors_match_r_and_the_posterior_follows_them(name):
    kind, formula, settings = MODELS[name]
    results = fit(formula, kind=kind, cluster="site", bayes=True, **settings)
    found = results["coefficients"]
    assert_close(found["std_error"], EXPECTED["clustered"][name], 1e-4)
    quantile = stats.t.ppf(0.975, np.inf if name == "cox" else 11)
    assert_close(found["upper"] - found["estimate"], quantile * found["std_error"])
    assert_posterior_follows(results, 0.45)


def test_every_table_follows_the_clusters():
    results = fit("y ~ a + b + x", cluster="site", focus="a", equivalence=2, subgroups="b")
    for name in ("estimates", "means", "contrasts", "margins", "subgroups"):
        assert set(results[name]["df"]) == {11}, name
    test = results.row("anova", type=2, term="a")
    assert_close(test[["statistic", "df_residual"]], [EXPECTED["f"] * 10 / 11, 10])
    assert results["fit"].loc[0, "df_test"] == 8
    assert "tests" not in fit("y ~ a", cluster="site").tables


def test_clusters_of_one_row_give_hc3():
    frame = TABLE.assign(row=np.arange(len(TABLE)))
    clustered, robust = (
        fit("y ~ a * x", frame, **s) for s in ({"cluster": "row"}, {"covariance": "hc3"})
    )
    assert_close(clustered["coefficients"]["std_error"], robust["coefficients"]["std_error"])


def test_repeating_every_row_adds_no_certainty():
    once, thrice = (
        fit("event ~ b + x", pd.concat([TABLE] * times), "logistic_model", cluster="site")
        for times in (1, 3)
    )
    for name in ("estimates", "effects"):
        assert_close(thrice[name]["upper"], once[name]["upper"])


def test_a_term_for_each_cluster_leaves_the_other_effects_their_limits():
    results = fit("y ~ b + site", cluster="site", bayes=True)
    errors = results["coefficients"].set_index("term")["std_error"]
    whole = results.row("coefficients", term="b[b2]")["estimate"]
    moves = []
    for site in set(TABLE["site"]):
        others = TABLE[TABLE["site"] != site]
        columns = np.c_[others["b"] == "b2", pd.get_dummies(others["site"])].astype(float)
        moves.append(np.linalg.lstsq(columns, others["y"])[0][0] - whole)
    assert_close(errors.pop("b[b2]"), np.linalg.norm(moves))
    assert errors.isna().all()
    assert results.row("posterior", term="site[s2]")["sd"] > 3 * TABLE["y"].std()


def test_a_prior_meets_the_clustered_likelihood():
    priors = {"own": {"coefficients": "normal(0, 0.1)", "intercept": "flat"}}
    results = fit("y ~ b", cluster="site", bayes=True, priors=priors)
    estimate, error = results.row("coefficients", term="b[b2]")[["estimate", "std_error"]]
    grid = np.linspace(-1, 1, 4001)
    weights = stats.t.pdf(grid, 11, estimate, error) * stats.norm.pdf(grid, 0, 0.1)
    found = results.row("posterior", term="b[b2]")
    assert abs(found["estimate"] - np.average(grid, weights=weights)) < 4 * found["mcse"]


@pytest.mark.parametrize(("kind", "outcome"), [("linear", "y_gaps"), ("logistic", "event")])
def test_pooling_of_the_same_sets_matches_mice(kind, outcome):
    data, *rest = prepared(f"{outcome} ~ a + b_gaps + x_gaps", TABLE, f"{kind}_model", impute=6)
    donors = {name: np.array(own) for name, own in EXPECTED["donors"].items() if name in data.frame}
    found = pooled(replace(data.whole, donors=donors), *rest)
    for column in ("estimate", "std_error", "df"):
        assert_close(found.coefficients()[column], EXPECTED[kind][column], 1e-4)
    if kind == "linear":
        assert_close(found.test(np.eye(5)[1:3])["statistic"], EXPECTED["d1"])


@pytest.mark.parametrize("name", MODELS)
def test_every_model_pools_and_so_does_its_posterior(name):
    kind, formula, settings = MODELS[name]
    frame = TABLE.assign(x=TABLE["x_gaps"], b=TABLE["b_gaps"])
    results = fit(formula, frame, kind, impute=8, bayes=True, **settings)
    assert results.row("rows", step="analysed")["rows"] == len(frame)
    assert 0.02 < results.row("missing_information", term="x")["missing_information"] < 0.8
    alone = fit(formula, frame, kind, **settings).rows("estimates", model="adjusted")
    assert_close(results["complete_cases"]["upper"], alone["upper"], 1e-3)
    assert results["posterior"]["ess_bulk"].min() >= 10_000
    assert_posterior_follows(results, 0.8)


def test_a_spline_means_the_same_in_every_set():
    assert_posterior_follows(fit("y_gaps ~ ns(x_gaps, 3)", impute=10, bayes=True), 0.5)


def test_imputing_nothing_changes_nothing():
    pd.testing.assert_frame_equal(fit("y ~ x", impute=5)["anova"], fit("y ~ x")["anova"])


def test_an_outcome_imputed_from_groups_alone_gives_the_complete_cases_answer():
    _, *rest = prepared("y_gaps ~ b", TABLE, impute=300)
    found = pooled(imputed("y_gaps ~ b", TABLE, impute=300), *rest).coefficients()
    alone = fit("y_gaps ~ b")["coefficients"].set_index("term")
    assert (abs(found["estimate"] - alone["estimate"]) < 0.1 * alone["std_error"]).all()
    assert_close(found["std_error"], alone["std_error"], 0.05)


def test_imputation_removes_the_bias_of_complete_cases_and_keeps_an_interaction():
    rng = np.random.default_rng(0)
    arm, x = rng.random(4000) < 0.5, rng.normal(size=4000)
    y = x + arm * x + rng.normal(size=4000)
    frame = pd.DataFrame({"y": y, "arm": arm, "x": np.where(rng.normal(y) > 1.3, np.nan, x)})
    found, alone = (fit("y ~ arm * x", frame, **s)["coefficients"] for s in ({"impute": 5}, {}))
    assert alone["estimate"][0] < -0.15
    np.testing.assert_allclose(found["estimate"], [0, 0, 1, 1], atol=0.1)


def test_a_subjects_rows_predict_each_other_and_share_a_trait():
    rng, people = np.random.default_rng(0), np.arange(200).repeat(3)
    y = rng.normal(size=200)[people] + 0.3 * rng.normal(size=600)
    frame = pd.DataFrame({"id": people, "visit": list("pqr") * 200, "y": y})
    frame["age"] = rng.normal(60, 9, 200)[people]
    frame.loc[(people < 20) | (np.arange(600) % 7 == 0), "age"] = np.nan
    frame["y"] = frame["y"].mask(lost := (frame["visit"] == "r") & (people % 3 == 0))
    for formula in ("y ~ visit + age", "y ~ age"):
        for data in imputed(formula, frame, cluster="id", impute=5).completed():
            assert (data.frame.groupby(people)["age"].nunique() == 1).all()
            assert np.corrcoef(data.frame["y"].to_numpy()[lost], y[lost])[0, 1] > 0.75


def test_a_factor_of_several_levels_is_imputed_from_what_tells_each_apart():
    rng = np.random.default_rng(0)
    level = rng.integers(3, size=600)
    u, v = np.eye(3)[level, 1:].T + 0.1 * rng.normal(size=(2, 600))
    names = np.array(["p", "q", "r"])[level]
    frame = pd.DataFrame({"y": u, "v": v, "g": pd.Series(names).mask(np.arange(600) < 150)})
    for data in imputed("y ~ g + v", frame, impute=5).completed():
        assert (data.frame["g"] == names).mean() > 0.98


def test_the_tipping_point_is_where_the_interval_reaches_the_margin():
    settings = {"impute": 10, "margin": 1.5, "better": "higher"}
    dataset = {"columns": {"b": {"levels": ["b1", "b2"]}}}
    results = fit("y_gaps ~ b", dataset=dataset, **settings)
    point, curve = results["tipping_points"].iloc[0], results["tipping"]
    share = TABLE["y_gaps"][TABLE["b"] == "b2"].isna().mean()
    assert point["clear"] and point["group"] == "b2" and point["shift"] < 0
    assert_close(curve["estimate"], curve["estimate"][0] + share * curve["shift"])
    assert_close(np.interp(-point["shift"], -curve["shift"], curve["lower"]), -1.5)


def test_a_binary_tipping_point_is_on_the_leading_measure():
    frame = TABLE.assign(event=TABLE["event"].where(TABLE["y_gaps"].notna()))
    results = fit("event ~ b", frame, "logistic_model", impute=10, measure="risk_difference")
    lead = results.row("effects", measure="risk_difference")
    assert_close(
        results["tipping"].loc[0, ["estimate", "lower"]], lead[["estimate", "lower"]].astype(float)
    )
    assert results["means"]["n"].sum() == frame["event"].count()
    risks = frame.groupby("b")["event"].mean()
    assert_close(results["complete_case_effects"]["estimate"], risks["b2"] - risks["b1"])


def test_subgroups_with_gaps_of_their_own_are_pooled_over_the_rows_that_have_them():
    results = fit("y_gaps ~ x_gaps", impute=5, subgroups="b_gaps", cluster="site")
    assert (results["subgroups"]["df"] < 11).all()
    assert results["subgroups"]["p_interaction"].notna().all()


def test_a_complete_case_estimate_says_when_it_is_firths():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"arm": ["a", "b"] * 40, "x": rng.normal(size=80)})
    frame["y"] = 1 * (rng.random(80) < 0.3)
    frame.loc[(frame["arm"] == "b") & (frame["y"] == 1), "x"] = np.nan
    found = section("y ~ arm + x", frame, "logistic_model", impute=5, focus="arm")
    assert "with complete data, Firth's odds ratio" in found.answer


def test_five_sets_are_enough_where_almost_nothing_is_missing():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["x", "y"])
    frame.loc[:1, "x"] = np.nan
    checks = {check.name: check.passed for check in section("y ~ x", frame, impute=5).checks}
    assert checks["Missing information"]


def test_the_report_counts_what_was_imputed():
    written = section("y_gaps ~ b + x_gaps", impute=10, focus="b", cluster="site")
    complete = len(TABLE.dropna(subset=["y_gaps", "x_gaps"]))
    assert "y_gaps in 25 and x_gaps in 30 of the 130 observations" in written.answer
    assert f"In the {complete} observations with complete data" in written.answer
    assert "(12 clusters), and effects are averages over the population" in written.answer
    assert "profile" not in " ".join(written.conventions)
    missing = next(table for table in written.tables if table.name == "missing_values")
    lost = TABLE["y_gaps"].isna().groupby(TABLE["b"]).sum()
    assert [cell.split()[0] for cell in missing.rows[0][1:]] == ["25", *map(str, lost)]


def test_intervals_cover_with_eight_clusters():
    rng, site, covered = np.random.default_rng(0), np.arange(8).repeat(10), []
    frame = pd.DataFrame({"site": site, "arm": np.where(site % 2, "b", "a"), "y": site})
    data, settings, family_of = prepared("y ~ arm", frame, cluster="site")
    for _ in range(400):
        own = replace(
            data, frame=data.frame.assign(y=rng.normal(size=8)[site] + rng.normal(size=80))
        )
        covered.append(fit_model(family_of, own, settings).fit.overall()["p_value"] > 0.05)
    assert 0.93 < np.mean(covered) < 0.99


@pytest.mark.parametrize(
    ("formula", "columns", "settings", "message"),
    [
        ("y ~ x", {}, {"cluster": "b"}, '"b" has 2 values'),
        ("y ~ a", {"site": TABLE["a"]}, {"cluster": "site"}, "at least two clusters"),
        ("y ~ x + (1 | site)", {}, {"cluster": "grade"}, "not independent"),
        ("y ~ x", {}, {"cluster": "site", "covariance": "hc3"}, "Remove `covariance`"),
        (
            "y ~ x",
            {},
            {"cluster": "site", "priors": {"p": {"sigma": "half_normal(1)"}}},
            "only coef",
        ),
        ("y ~ x", {"x": np.nan}, {"impute": 5}, '"x" has no value'),
        ("y_gaps ~ x", {"z": np.nan}, {"impute": {"using": "z"}}, '"z" has no value'),
        ("y ~ x", {"x": TABLE["x"][:3]}, {"impute": 5}, '"x" has 3 values'),
        ("y ~ x", {"x": TABLE["x"][:60], "y": TABLE["y"][60:]}, {"impute": 5}, "No row has"),
        ("y ~ a", {"y": TABLE["y"][TABLE["a"] != "a3"]}, {"impute": 5}, r'about "a\[a3\]"'),
        ("y_gaps ~ x", {}, {"impute": 2}, "5"),
        (
            "event ~ a",
            {"event": TABLE["event"] * (TABLE["a"] != "a3")},
            {"cluster": "site", "kind": "logistic_model"},
            "no finite",
        ),
    ],
)
def test_refusals(formula, columns, settings, message):
    with pytest.raises((UserError, ConfigError), match=message):
        fit(formula, TABLE.assign(**columns), **settings)


def test_repeated_rows_are_offered_a_cluster():
    with pytest.raises(UserError, match="Add `cluster: site`"):
        fit("y ~ x", dataset={"id": "site"})


@pytest.mark.parametrize("measure", ["risk_difference", "risk_ratio"])
def test_complete_cases_stand_beside_an_imputed_standardised_effect(measure):
    frame = TABLE.assign(x=TABLE["x"].mask(TABLE.index % 5 == 0))
    given = {"kind": "logistic_model", "focus": "a", "measure": measure}
    found = fit("event ~ a + x", frame, impute=5, **given)["complete_case_effects"]["estimate"]
    alone = fit("event ~ a + x", frame, **given).rows("effects", measure=measure)["estimate"]
    np.testing.assert_allclose(np.exp(found) if measure == "risk_ratio" else found, alone, 1e-6)


def test_the_overall_means_beside_imputed_subgroups_are_those_observed():
    frame = TABLE.assign(y=TABLE["y"].mask(TABLE.index % 3 == 0))
    means = fit("y ~ a + x", frame, impute=5, subgroups=["b"]).rows("means", factor="a")
    observed = frame.groupby("a")["y"].mean()[means["level"]]
    np.testing.assert_allclose(means["total"] / means["n"], observed)
