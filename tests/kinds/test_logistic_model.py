"""Logistic models against R, closed forms and quadrature."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from scipy import special, stats
from statsmodels.discrete.discrete_model import Logit

import twinfer
import views
from studies import ROOT
from twinfer.errors import UserError
from twinfer.kinds.logistic_model import figures, wording
from twinfer.plotting.style import house_style

pytestmark = pytest.mark.filterwarnings("error")

TITANIC = pd.read_csv(ROOT / "data/raw/titanic.csv").dropna(subset="Age")
TITANIC = TITANIC[["Survived", "Age", "Sex", "Pclass", "SibSp"]].astype(
    {"Pclass": "category", "SibSp": "category"}
)
SPLIT = pd.DataFrame({"x": np.arange(20.0) - 4, "y": np.arange(20) // 10})


def fit(frame, formula, **settings):
    return twinfer.analyse(frame, "logistic_model", formula=formula, **settings)


def view_of(frame, formula, **settings):
    return views.view_of(frame, "logistic_model", formula=formula, **settings)


def test_agrees_with_r():
    # m <- glm(Survived ~ Age + Sex * Pclass, binomial, d); confint(m); car::Anova(m)
    results = fit(TITANIC, "Survived ~ Age + Sex * Pclass", bayes=False)
    expected = {
        "Intercept": [4.9098536403, 0.68278194842, 6.43401189e-13, 3.70728, 6.45404],
        "Age": [-0.0419342004, 0.00818411569, 2.99355432e-07, -0.0583317, -0.0262058],
        "Sex[male]:Pclass[3]": [2.1926507986, 0.68526776337, 1.37571025e-03, 0.96991, 3.73413],
    }
    for term, values in expected.items():
        row = results.row("coefficients", term=term)
        assert list(row[["estimate", "std_error", "p_value"]]) == pytest.approx(values[:3], 1e-5)
        assert list(row[["lower", "upper"]]) == pytest.approx(values[3:], abs=values[1] / 500)
        assert row["odds_ratio"] == pytest.approx(np.exp(values[0]))
    anova = results["anova"]
    assert list(anova["statistic"]) == pytest.approx([28.848388, 179.881141, 102.673823, 33.856469])
    assert list(anova["df"]) == [1, 1, 2, 2]
    # The AUC and DeLong's variance are from outer() over all pairs of an event and a non-event.
    summary = results["fit"].iloc[0]
    assert list(summary[["deviance", "null_deviance", "aic", "brier"]]) == pytest.approx(
        [613.426656, 964.515965, 627.426656, 0.135957514]
    )
    assert list(summary[["auc", "auc_lower", "auc_upper"]]) == pytest.approx(
        [0.861332954, 0.829433199, 0.888071829]
    )
    curve = results["roc"]
    area = np.trapezoid(np.r_[0, curve["sensitivity"]], np.r_[0, 1 - curve["specificity"]])
    assert area == pytest.approx(0.861332954)
    groups = results["calibration"]
    assert groups["n"] @ groups["predicted"] == pytest.approx(groups["events"].sum())
    # predict(m, data.frame(Age = 30, Sex = "male", Pclass = "3"), se.fit = TRUE)
    row = results.row("predictions", group="male", value=30)
    expected = special.expit(-1.963934091 + np.array([0, -1.959964, 1.959964]) * 0.188321456)
    assert list(row[["estimate", "lower", "upper"]]) == pytest.approx(expected)


def test_a_table_of_counts_gives_the_closed_form_and_a_p_past_underflow():
    counts = [9000, 1000, 2000, 8000]
    frame = pd.DataFrame({"arm": list("aabb"), "y": ["No", "Yes"] * 2, "n": counts})
    results = fit(frame, "y ~ arm", dataset={"count": "n"}, bayes=False)
    row = results.row("coefficients", term="arm[b]")
    assert row["odds_ratio"] == pytest.approx(36)
    assert row["std_error"] == pytest.approx(np.sqrt(sum(1 / n for n in counts)))
    assert row["log10_p_value"] == pytest.approx(
        np.log10(np.e) * stats.norm.logsf(row["statistic"]) + np.log10(2)
    )


def test_event():
    frame = TITANIC.assign(fate=np.where(TITANIC["Survived"], "lived", "died"))
    with pytest.raises(UserError, match="Add `event: died` or `event: lived`"):
        fit(frame, "fate ~ Sex")
    with pytest.raises(UserError, match='Did you mean "died"'):
        fit(frame, "fate ~ Sex", event="dead")
    with pytest.raises(UserError, match="has two values"):
        fit(frame, "Pclass ~ Sex", event="1")
    died = fit(frame, "fate ~ Sex", event="Died", bayes=False)["coefficients"]
    reversed_levels = {"columns": {"Survived": {"levels": [1, 0]}}}
    lived = fit(frame, "Survived ~ Sex", dataset=reversed_levels, bayes=False)["coefficients"]
    assert list(died["lower"]) == pytest.approx(list(-lived["upper"]))


def test_aliased_terms_are_named_and_have_no_numbers():
    view = view_of(TITANIC.assign(months=12 * TITANIC["Age"]), "Survived ~ Age + months + Sex")
    results = view.results
    assert results.row("coefficients", term="months").drop("term").isna().all()
    assert list(results["anova"]["df"]) == [0, 0, 1]
    assert list(results["posterior"]["term"]) == ["Intercept", "Age", "Sex[male]"]
    assert any("months" in c.text and not c.passed for c in wording.write(view).checks)


def test_quasi_separation_blanks_only_the_infinite_estimate_and_leads_with_firths():
    # glm(Survived ~ Sex + SibSp, binomial, d): R prints SibSp5 as -24, with an SE of 51,787.
    own = {"own": {"coefficients": "normal(0, 1)"}}
    view = view_of(TITANIC, "Survived ~ Sex + SibSp", priors=own)
    results = view.results
    assert results.row("coefficients", term="SibSp[5]").drop("term").isna().all()
    row = results.row("coefficients", term="SibSp[4]")
    assert list(row[["estimate", "std_error"]]) == pytest.approx([-1.552170953, 0.716932865])
    assert list(results["anova"]["statistic"]) == pytest.approx([206.9872655, 17.3557342])
    assert list(results.draws) == ["default", "own"]
    answer = wording.write(view).answer
    assert "separation" in answer and "Firth" in answer and "for males vs females" not in answer


def test_a_plateau_flatter_than_rounding_error_counts_as_separation():
    frame = TITANIC.assign(odd=np.arange(len(TITANIC)) < 2)
    frame.loc[frame.index[:2], ["Age", "Survived"]] = [[100000, 0], [30, 1]]
    results = fit(frame, "Survived ~ Age + odd", bayes=False)
    assert results["coefficients"]["estimate"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize("prior", ["flat", "student_t(1, 0, 2.5)"])
def test_priors_without_moments_are_refused_under_separation(prior):
    with pytest.raises(UserError, match="separation") as refusal:
        fit(SPLIT, "y ~ x", priors={"wide": {"coefficients": prior}})
    assert refusal.value.key == "priors.wide.coefficients"


@pytest.mark.parametrize("rows", ["separated", "many"])
def test_posterior_agrees_with_quadrature(rows):
    """A proper intercept holds a flat slope here. With many rows the likelihood is estimated."""
    frame, spans = SPLIT, [(-12, 4), (-0.3, 3)]
    if rows == "many":
        rng = np.random.default_rng(0)
        x = rng.normal(2, 1, 5000)
        frame = pd.DataFrame({"x": x, "y": (x - 5 > rng.logistic(size=5000)).astype(int)})
        spans = [(-6.2, -3.8), (0.55, 1.45)]
    priors = {"given": {"intercept": "normal(0, 2)", "coefficients": "flat"}}
    results = fit(frame, "y ~ x", priors=priors)
    grid = np.array(np.meshgrid(*(np.linspace(*span, 50) for span in spans))).reshape(2, -1)
    signed = np.c_[np.ones(len(frame)), frame["x"]] * (2 * frame[["y"]].to_numpy() - 1)
    weights = special.softmax(special.log_expit(signed @ grid).sum(axis=0) - grid[0] ** 2 / 8)
    for term, values in zip(["Intercept", "x"], grid, strict=True):
        row, mean = results.row("posterior", prior="given", term=term), weights @ values
        assert row["estimate"] == pytest.approx(mean, abs=4 * row["mcse"])
        assert row["sd"] == pytest.approx(np.sqrt(weights @ (values - mean) ** 2), rel=0.03)


def test_the_unit_and_origin_of_a_predictor_change_nothing():
    few = TITANIC.head(40)
    years = fit(few, "Survived ~ Sex * Age")
    stamps = fit(few.assign(Age=1.7e12 + 3e7 * few["Age"]), "Survived ~ Sex * Age")
    assert list(stamps["anova"]["statistic"]) == pytest.approx(list(years["anova"]["statistic"]))
    for table, tolerance in (("coefficients", 1e-5), ("posterior", 0.15)):
        one, other = (r.row(table, term="Sex[male]:Age") for r in (years, stamps))
        for part in ("estimate", "lower", "upper"):
            margin = tolerance * (one["upper"] - one["lower"]) / 4
            assert 3e7 * other[part] == pytest.approx(one[part], abs=margin)


def test_the_default_prior_stays_weak_beside_a_wild_value():
    frame = TITANIC.copy()
    frame.loc[frame.index[0], "Age"] = 100000
    results = fit(frame, "Survived ~ Age + Sex + Pclass")
    ours, classical = (results.row(table, term="Age") for table in ("posterior", "coefficients"))
    assert ours["estimate"] == pytest.approx(classical["estimate"], abs=classical["std_error"] / 8)


@pytest.mark.parametrize(
    ("frame", "formula", "words", "main"),
    [
        (TITANIC, "Survived ~ Sex + Age", "were lower for males than for females", "odds_ratios"),
        (TITANIC, "Survived ~ Age * Sex", "in females and 0.81 (95% CI 0.68", "odds_ratios"),
        (TITANIC, "Survived ~ Pclass", "122 of 186 (65.6%) for Pclass 1", "odds_ratios"),
        (TITANIC, "Survived ~ 1", "probability of survival was 40.6%", "events"),
        (SPLIT, "y ~ x", "were higher at higher x", "odds_ratios"),
    ],
)
def test_the_answer_and_the_main_figure(frame, formula, words, main):
    view = view_of(frame, formula, bayes=False)
    assert words in wording.write(view).answer
    with house_style():
        assert [chart.name for chart in figures.draw(view) if chart.role == "main"] == [main]


def test_narrow_student_priors_give_the_moments_of_quadrature():
    events, beta = np.array([[42], [15], [33]]), np.linspace(-6, 6, 24001)
    heights = stats.t.logpdf(beta / 0.01, 3) + events * beta - 60 * np.logaddexp(0, beta)
    weights = special.softmax(heights, axis=1)
    sds = np.sqrt(weights @ beta**2 - (weights @ beta) ** 2)
    frame = pd.DataFrame({"g": np.repeat([*"abc"], 60), "y": (np.arange(60) < events).ravel()})
    view = view_of(frame, "y ~ 0 + g", priors={"narrow": {"coefficients": "student_t(3, 0, 0.01)"}})
    assert view.results["posterior"]["sd"].to_numpy() == pytest.approx(sds, rel=0.04)
    assert "importance sampling" in wording.write(view).methods


def test_one_column_may_be_spelt_two_ways():
    mixed, plain = (fit(TITANIC, f"Survived ~ Sex + {s}:Age", bayes=False) for s in ("sex", "Sex"))
    assert mixed["coefficients"]["estimate"].equals(plain["coefficients"]["estimate"])


def test_a_far_out_row_that_is_fitted_perfectly_adds_no_information():
    rng = np.random.default_rng(1)
    x = rng.normal(size=60)
    frame = pd.DataFrame({"x": [*x, 1e8], "y": np.append(x > rng.logistic(size=60), 1)})
    with_it, without = (
        twinfer.analyse(rows, "logistic_model", formula="y ~ x", bayes=False)["coefficients"]
        for rows in (frame, frame[:-1])
    )
    assert list(with_it["std_error"]) == pytest.approx(list(without["std_error"]), rel=1e-5)


@pytest.mark.parametrize("copies", [1, 2])
def test_many_rows_fit_alike_whether_or_not_repeats_are_sought(copies):
    rng = np.random.default_rng(2)
    x = rng.normal(size=120_000 // copies)
    frame = pd.DataFrame({"x": x, "y": (x > rng.logistic(size=len(x))).astype(int)})
    frame = frame.loc[frame.index.repeat(copies)]
    found = twinfer.analyse(frame, "logistic_model", formula="y ~ x", bayes=False)["coefficients"]
    expected = Logit(frame["y"].to_numpy(), np.c_[np.ones(len(frame)), frame["x"]]).fit(disp=0)
    assert list(found["estimate"]) == pytest.approx(expected.params, abs=1e-8)
    assert list(found["std_error"]) == pytest.approx(expected.bse, rel=1e-7)


@pytest.mark.parametrize("seed", [35, 54, 74, 108, 116])
def test_a_far_off_origin_leaves_separated_slopes_as_they_are_or_is_refused(seed):
    rng = np.random.default_rng(seed)
    n = rng.choice([25, 60, 300])
    frame = pd.DataFrame({"h": rng.choice([*"pqrs"], n), "x": rng.normal(0, 3, n).round()})
    frame["y"] = rng.choice([0, 1], n) * (frame["h"] != "s")

    def slopes(origin, formula="y ~ h / x"):
        found = fit(frame.assign(x=frame["x"] + origin), formula, bayes=False)["coefficients"]
        return found["estimate"].to_numpy()[4:]

    same = pytest.approx(slopes(0), abs=1e-4, nan_ok=True)
    assert slopes(1e5) == same
    for origin in (1e7, 1e8, 1e9):
        with pytest.raises(UserError, match="subtract a typical value"):
            slopes(origin)
        assert slopes(origin, f"y ~ h / I(x - {origin:.0f})") == same


def small_sites():
    """Simulated. Three of ten sites have no events, the reference among them."""
    rng = np.random.default_rng(4)
    site, arm = np.arange(400) % 10, np.arange(400) // 10 % 2
    event = (rng.random(400) < 0.2 - 0.08 * arm) & (site > 2)
    frame = pd.DataFrame({"y": event.astype(int), "arm": np.array([*"ab"])[arm], "site": site})
    return frame.astype({"site": "category"}).assign(x=rng.normal(size=400))


def test_sites_with_no_events_do_not_inflate_standardised_risks():
    frame = small_sites()
    results = fit(frame, "y ~ arm + site", measure="risk_difference", bayes=False)
    # In a balanced design, maximum likelihood reproduces each arm's own share.
    assert list(results["risks"]["estimate"]) == pytest.approx(list(frame.groupby("arm").y.mean()))
    # Those sites add nothing, so the others' difference and its error are diluted by their share.
    others = frame[frame["site"].astype(int) > 2]
    alone = fit(others, "y ~ arm + site", measure="risk_difference", bayes=False)
    found, expected = (
        own.row("effects", measure="risk_difference")[["estimate", "std_error"]]
        for own in (results, alone)
    )
    assert list(found) == pytest.approx(list(0.7 * expected))


def test_complete_cases_with_no_events_in_an_arm_get_no_risk_ratio():
    frame = small_sites()
    frame["x"] = frame["x"].mask((frame["arm"] == "b") & (frame["y"] == 1))
    results = fit(frame, "y ~ arm + x", measure="risk_ratio", impute=5, bayes=False)
    assert results["complete_case_effects"][["estimate", "lower", "p_value"]].isna().all(axis=None)
    assert "with complete data, the risk ratio was" not in results.answer


def test_a_reference_with_no_events_is_not_complete_separation():
    frame = small_sites().assign(y=lambda own: own["y"] * (own["arm"] == "b"))
    assert "ROC curve" in " ".join(fit(frame, "y ~ arm", bayes=False).section.paragraphs)
    assert "ROC curve" not in " ".join(fit(SPLIT, "y ~ x", bayes=False).section.paragraphs)


def test_a_clustered_subgroup_with_no_events_leaves_the_others_their_limits():
    frame = small_sites().assign(
        site=lambda own: own["site"].astype(int), ward=np.arange(400) // 20
    )
    frame["region"] = np.where(frame["site"] < 3, "east", np.where(frame["site"] < 7, "n", "s"))
    found = fit(frame, "y ~ arm", cluster="ward", subgroups="region", bayes=False)["subgroups"]
    north = fit(frame[frame["region"] == "n"], "y ~ arm", cluster="ward", bayes=False)
    assert list(found["std_error"].isna()) == [True, False, False]
    assert found["std_error"][1] == pytest.approx(north["contrasts"]["std_error"][0], rel=0.1)
    assert found["p_interaction"].notna().all()


@pytest.mark.parametrize(("column", "suggested"), [("arm", False), ("x", True)])
def test_imputation_is_not_suggested_for_the_arm(column, suggested):
    frame = small_sites()
    frame[column] = frame[column].mask(frame.index % 3 == 0)
    [check, *_] = fit(frame, "y ~ arm + x", bayes=False).section.checks
    assert (check.name, "impute" in check.text) == ("Missing values", suggested)


@pytest.mark.parametrize("rare", [0, 3])
def test_a_fit_that_starts_from_some_rows_is_that_of_them_all(rare):
    rng = np.random.default_rng(6)
    x = np.c_[rng.normal(size=70_000), np.arange(70_000) < 2 * rare][:, : 1 + bool(rare)]
    y = np.r_[[0, 1] * 3, x[6:, 0] > rng.logistic(size=69_994)]
    frame = pd.DataFrame(x, columns=[*"ab"][: x.shape[1]]).assign(y=y)
    found = fit(frame, f"y ~ {' + '.join(frame.columns[:-1])}", bayes=False)
    expected = Logit(y, np.c_[np.ones(len(y)), x]).fit(disp=0)
    assert list(found["coefficients"]["estimate"]) == pytest.approx(expected.params, abs=1e-9)
    null = y.sum() * np.log(y.mean()) + (len(y) - y.sum()) * np.log(1 - y.mean())
    assert found["fit"]["statistic"][0] == pytest.approx(2 * (expected.llf - null), rel=1e-9)


def test_imputed_risks_are_averaged_over_every_set():
    rng = np.random.default_rng(1)
    x, arm = rng.normal(size=300), np.arange(300) % 2
    frame = pd.DataFrame({"y": 1 * (2 * x > rng.logistic(size=300)), "arm": np.array([*"ab"])[arm]})
    frame["x"] = np.where(rng.random(300) < 0.5, np.nan, x)
    for seed in range(3):
        risks = fit(frame, "y ~ arm + x", impute=20, bayes=False, seed=seed)["risks"]["estimate"]
        # Within each set, the arms' standardised risks average to the share of events, or nearly.
        assert risks.mean() == pytest.approx(frame["y"].mean(), abs=0.004)


@pytest.mark.parametrize(("focus", "shown"), [("arm", False), (None, True)])
def test_the_forest_plot_has_the_rows_of_the_first_table(focus, shown):
    view = view_of(small_sites(), "y ~ arm + x", focus=focus, bayes=False)
    with house_style():
        chart = next(figures.draw(view))
    texts = [text.get_text().lower() for text in chart.figure.findobj(Text)]
    assert "b vs a" in texts
    assert any(text.startswith("per ") for text in texts) == shown


def test_default_priors_are_a_convention_that_models_share():
    first, second = (fit(small_sites(), formula).section for formula in ("y ~ arm", "y ~ x"))
    [shared] = {text for text in [*first.conventions, *second.conventions] if "priors were" in text}
    assert "SD 5 for a log ratio between two levels, and 2.5" in shared
    assert "priors were" not in first.methods
    given = fit(small_sites(), "y ~ arm", priors={"own": {"coefficients": "normal(0, 1)"}})
    assert "“own” priors were normal (mean 0, SD 1) for each coefficient" in given.section.methods


def test_a_coefficient_for_each_matched_pair_is_refused():
    # It would give the square of the conditional odds ratio, which is 20 / 10.
    exposed = np.array([[1, 0]] * 20 + [[0, 1]] * 10).ravel()
    frame = pd.DataFrame({"y": [1, 0] * 30, "x": exposed, "stratum": np.arange(60) // 2})
    given = {"columns": {"stratum": {"type": "factor"}}, "id": "none"}
    with pytest.raises(UserError, match="30 levels for 60 rows"):
        fit(frame, "y ~ x + stratum", dataset=given, bayes=False)


@pytest.mark.parametrize(("name", "tabled"), [("case", False), ("relapse", True)])
def test_risks_are_quoted_only_if_asked_for(name, tabled):
    frame = small_sites().rename(columns={"y": name})
    section = fit(frame, f"{name} ~ arm + x", focus="arm", bayes=False).section
    assert "risk" not in " ".join([section.answer, *section.paragraphs])
    assert any(table.name == "effects" for table in section.tables) == tabled
