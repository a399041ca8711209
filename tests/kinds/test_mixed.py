"""Mixed models against lmerTest, mmrm and glmer, against quadrature, and by simulation."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from scipy import integrate, optimize, special, stats

import twinfer
from extents import tick_labels
from twinfer import kinds
from twinfer.config.mixed import Repeated
from twinfer.draft import create_study
from twinfer.errors import UserError
from twinfer.formula.design import build_design
from twinfer.plotting.layout import lay_out
from twinfer.plotting.style import house_style
from twinfer.regression.basis import Basis
from twinfer.regression.families.count import Count
from twinfer.regression.families.mixed import interpolation, posterior, random_effects, visits
from twinfer.regression.families.mixed.intercept import Quadrature
from twinfer.regression.families.mixed.normal import Mixed
from views import view_of

FOLDER = Path(__file__).parent / "mixed_r"
TABLE = pd.read_csv(FOLDER / "table.csv")
R = json.loads((FOLDER / "expected.json").read_text())
VISITS = {"formula": "y ~ arm * visit + base", "repeated": {"visit": "visit", "subject": "id"}}
PAIR = ["estimate", "std_error", "df", "lower", "p_value"]


def analyse(formula, table=TABLE, kind="linear_model", **given):
    return twinfer.analyse(table, kind, formula=formula, **{"bayes": False} | given)


def close(found, expected, tolerance=2e-4):
    np.testing.assert_allclose(np.array(found, float), expected, rtol=tolerance, atol=tolerance)


def basis_of(formula, table):
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude=float), "category"))
    return Basis(build_design(formula, table), table)


def section(formula, table=TABLE, kind="linear_model", **given):
    view = view_of(table, kind, formula=formula, **{"bayes": False} | given)
    return kinds.load(kind, "wording").write(view)


@pytest.mark.parametrize("formula", R["linear"])
def test_agrees_with_lmertest(formula):
    found, expected = analyse(formula), R["linear"][formula]
    close(found["coefficients"][["estimate", "std_error", "df"]], expected["coefficients"])
    close(np.sort(found["variances"]["estimate"]), expected["sds"])
    close(found["correlations"]["estimate"], expected["correlations"])
    close(found["fit"]["reml_criterion"], expected["criterion"], 1e-6)
    close(found.rows("contrasts", factor="arm")[PAIR], expected["pairs"], 1e-3)
    # lmerTest's type 2 tests a factor at 0 of a covariate that it interacts with. car's does not.
    for kind in (1, 3) if "arm * time" in formula else (1, 2, 3):
        tests = found.rows("anova", type=kind)[["statistic", "df_residual"]]
        close(tests, expected["tests"][kind - 1], 1e-3)


def test_agrees_with_mmrm():
    found, expected = analyse(**VISITS), R["repeated"]
    close(found["coefficients"][["estimate", "std_error", "df"]], expected["coefficients"])
    close(found["variances"]["estimate"], expected["sds"])
    close(found.rows("contrasts_within", factor="arm")[PAIR], expected["pairs"], 1e-3)
    observed = TABLE.groupby(["arm", "visit"]).size()
    assert found["course"].set_index(["group", "value"])["n"].to_dict() == observed.to_dict()


@pytest.mark.parametrize(
    ("name", "kind", "formula", "given"),
    [
        ("logistic", "logistic_model", "event ~ arm + time + (1 | id)", {}),
        (
            "poisson",
            "count_model",
            "count ~ arm + (1|id)",
            {"family": "poisson", "exposure": "time"},
        ),
    ],
)
def test_agrees_with_glmer(name, kind, formula, given):
    found, expected = analyse(formula, kind=kind, **given), R["general"][name]
    close(found["coefficients"][["estimate", "std_error"]], expected["coefficients"])
    close(found["variances"]["estimate"], expected["sd"])
    close(found.row("coefficients", term="arm[a2]")["df"], TABLE["id"].nunique() - 3, 0.01)


def test_negative_binomial_likelihood_is_the_integral():
    table = TABLE[TABLE["id"] <= 5]
    basis, y = basis_of("y ~ time", table), table["count"].to_numpy(float)
    point, sd, alpha = np.array([3.0, 1.0]), 0.9, 0.4

    def group(own):
        def density(u):
            mean = np.exp(basis.predict(point)[own] + sd * u)
            return stats.nbinom.pmf(y[own], 1 / alpha, 1 / (1 + alpha * mean)).prod(
                -1
            ) * stats.norm.pdf(u[:, 0])

        grid = np.linspace(-8, 8, 2001)
        return np.log(integrate.trapezoid(density(grid[:, None]), grid))

    codes = pd.factorize(table["id"])[0]
    exact = sum(group(codes == code) for code in set(codes))
    close(Quadrature(Count(y), basis, codes)(np.r_[point, sd, alpha][None]), exact, 1e-8)


def test_balanced_designs_give_the_paired_t_test_and_the_exact_intraclass_limits():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(15, 2)) + 2 * rng.normal(size=(15, 1)) + [0, 1]
    table = pd.DataFrame(
        {"id": np.repeat(range(15), 2), "when": ["a", "b"] * 15, "y": values.ravel()}
    )
    paired = stats.ttest_rel(values[:, 1], values[:, 0])
    visits = analyse("y ~ when", table, repeated={"visit": "when", "subject": "id"})
    for found in (visits, mixed := analyse("y ~ when + (1 | id)", table)):
        close(
            found["contrasts"][["lower", "df", "p_value"]],
            [[paired.confidence_interval().low, 14, paired.pvalue]],
        )
    ratio = 4 * values.mean(axis=1).var() / np.diff(values).var()
    exact = ratio / stats.f.ppf([0.5, 0.975, 0.025], 14, 14)
    close(mixed["intraclass"][["estimate", "lower", "upper"]], [(exact - 1) / (exact + 1)], 1e-3)


def test_limits_of_nested_sds_and_their_shares_cover():
    """Most of the error in a site's mean comes from its patients, and not from their rows."""
    rng, ids = np.random.default_rng(0), np.repeat(range(24), 2)
    table, sds = pd.DataFrame({"site": ids // 3, "id": ids, "y": 0.0}), np.array([2.5, 3, 1])
    basis, truth = basis_of("y ~ 1 + (1 | site/id)", table), np.r_[sds, sds[:2] ** 2 / (sds @ sds)]
    missed = []
    for _ in range(60):
        y = sds @ [rng.normal(size=8)[ids // 3], rng.normal(size=24)[ids], rng.normal(size=48)]
        found = Mixed(y, basis.design.formula.random).fit(basis, 0.6).tables()
        found = pd.concat([found["variances"], found["intraclass"]])
        missed.append([found["lower"] > truth, found["upper"] < truth])
    np.testing.assert_allclose(np.mean(missed, axis=0), 0.2, atol=0.15)


@pytest.mark.parametrize("random", ["(1 + time | id)", "(1 | id) + (1 | rater)", "(1 | site/id)"])
def test_units_origins_order_and_the_way_of_summing_change_nothing(random, monkeypatch):
    first = analyse(f"y ~ arm + time + {random}")["contrasts"][PAIR]
    moved = TABLE.assign(y=1e6 + TABLE["y"] / 1e3, time=2000 + TABLE["time"] * 7)
    monkeypatch.setattr(random_effects, "MOST_SUMS", 0)
    second = analyse(f"y ~ arm + time + {random}", moved.sample(frac=1, random_state=1))
    close(second["contrasts"][PAIR] * [1e3, 1e3, 1, 1e3, 1], first)


@pytest.mark.parametrize("most_sums", [0, 1e7])
def test_any_patterns_of_visits_give_the_forms_and_slopes_of_the_whole_matrix(
    most_sums, monkeypatch
):
    monkeypatch.setattr(visits, "MOST_SUMS", most_sums)
    rng = np.random.default_rng(0)
    who, visit = np.nonzero((rng.random((40, 6)) < 0.6) | np.eye(6, dtype=bool)[np.arange(40) % 6])
    columns = np.c_[np.eye(6)[visit], who % 2, rng.normal(size=(len(who), 2))]
    covariance, point = visits.Unstructured(columns, who, visit), rng.normal(0, 0.3, 21)

    def whole(point):
        [root] = covariance.parts(point[None])[1][0]
        matrix = (root @ root.T)[np.ix_(visit, visit)] * np.equal.outer(who, who)
        return np.linalg.slogdet(matrix)[1], columns.T @ np.linalg.solve(matrix, columns)

    def deviance(point):
        log, form = whole(point)
        return log + np.linalg.slogdet(form[:-1, :-1])[1] + 1 / np.linalg.inv(form)[-1, -1]

    [found] = covariance.summaries(covariance.parts(point[None])[1])
    close(found, np.append(*whole(point)), 1e-9)
    close(covariance.slopes(point[None])[0], optimize.approx_fprime(point, deviance, 1e-7), 1e-3)


@pytest.mark.parametrize(
    ("kind", "formula", "slope"),
    [
        ("linear_model", "y ~ time + (time | id)", 0.4),
        ("linear_model", "y ~ time + (time || id)", 0),
        ("logistic_model", "event ~ time + (1 | id)", 0),
    ],
)
def test_a_polynomial_stands_for_the_likelihood_of_many_groups(kind, formula, slope, monkeypatch):
    rng, ids, errors = np.random.default_rng(1), np.repeat(range(300), 4), []
    time, (level, rise) = rng.uniform(0, 3, 1200), rng.normal(size=(2, 300))[:, ids]
    y = level + slope * rise * time + rng.normal(size=1200)
    table = pd.DataFrame({"id": ids, "time": time, "y": y, "event": 1 * (y > 0)})

    def spied(exact, smooth, log_density, modes, most_terms):
        quick = interpolation.interpolated(exact, smooth, log_density, modes, most_terms)
        assert quick is not exact
        points = stats.multivariate_t(modes[0].centre, modes[0].covariance, 4).rvs(1000, rng)
        wanted, found = (log_density(points, own(points)) for own in (exact, quick))
        errors.extend(np.exp(found - wanted.max()) - np.exp(wanted - wanted.max()))
        return quick

    monkeypatch.setattr(posterior, "interpolated", spied)
    analyse(formula, table, kind, bayes=True)
    assert np.abs(errors).max() < 0.03


def test_intervals_cover_with_eight_clusters():
    rng, covered = np.random.default_rng(2), []
    site = np.repeat(range(8), [3, 12, 5, 9, 20, 4, 7, 10])
    basis = basis_of(
        "y ~ arm + (1 | site)", pd.DataFrame({"site": site, "arm": site % 2, "y": 1.0})
    )
    for _ in range(200):
        y = 0.7 * rng.normal(size=8)[site] + rng.normal(size=len(site))
        fit = Mixed(y, basis.design.formula.random).fit(basis, 0.95, brief=True)
        covered += [fit.test(np.eye(2)[1:])["p_value"] > 0.05]
    assert 0.91 < np.mean(covered) < 0.985


def test_intervals_cover_with_dropout_at_random():
    """In one arm, those who did badly leave. That biases the difference among completers."""
    rng, covered, completers = np.random.default_rng(3), [], []
    for _ in range(100):
        y, arm = rng.normal(size=(200, 3)) + 1.5 * rng.normal(size=(200, 1)), np.arange(200) % 2
        stays = rng.random((200, 2)) > special.expit(0.7 * y[:, :2] * arm[:, None] - 1.7)
        subject, visit = np.nonzero(np.cumprod(np.c_[np.ones(200), stays], axis=1))
        y, arm = y[subject, visit], arm[subject]
        table = pd.DataFrame({"id": subject, "visit": visit, "arm": arm, "y": y})
        family = Mixed(y, repeated=Repeated(visit="visit", subject="id"))
        fit = family.fit(basis_of("y ~ 0 + visit + visit:arm", table), 0.95, brief=True)
        covered += [fit.test(np.eye(6)[5:])["p_value"] > 0.05]
        last = (y[(visit == 2) & (arm == own)] for own in (0, 1))
        completers += [stats.ttest_ind(*last).pvalue > 0.05]
    assert np.mean(covered) > 0.89 > 0.8 > np.mean(completers)


def agree(results, log_density, values):
    """The posterior's means and SDs, against those of weighted points."""
    weights = special.softmax(log_density)
    assert weights @ weights < 1 / 1000 or len(weights) < 10_000
    for term, own in values.items():
        row, mean = results.row("posterior", term=term), weights @ own
        sd = np.sqrt(weights @ (own - mean) ** 2)
        assert abs(row["estimate"] - mean) < 0.05 * sd, term
        assert abs(row["sd"] / sd - 1) < 0.05, term


@pytest.mark.parametrize("prior", ["normal(5, 2)", "student_t(4, 5, 2)"])
def test_posterior_of_a_random_intercept_is_the_quadrature(prior):
    table = TABLE[TABLE["id"] <= 8]
    priors = {"intercept": prior, "sigma": "half_normal(3)", "sd": "half_normal(4)"}
    found = analyse("y ~ 1 + (1 | id)", table, bayes=True, priors={"given": priors})
    axes = np.linspace(-3, 22, 80), np.linspace(0.6, 7, 60), np.arange(0.1, 16, 0.2)
    mean, sigma, sd = (own.ravel() for own in np.meshgrid(*axes))
    total = (stats.norm if "normal" in prior else stats.t(4)).logpdf((mean - 5) / 2)
    total -= (sigma / 3) ** 2 / 2 + (sd / 4) ** 2 / 2
    for _, y in table.groupby("id")["y"]:
        total += stats.norm.logpdf(y.mean(), mean, np.sqrt(sd**2 + sigma**2 / len(y)))
        total -= (len(y) - 1) * np.log(sigma) + len(y) * y.var(ddof=0) / sigma**2 / 2
    agree(found, total, {"Intercept": mean, "sigma": sigma, "sd[id]": sd})


@pytest.mark.parametrize("repeated", [False, True])
def test_posterior_of_a_covariance_is_that_of_weighted_draws_from_its_prior(repeated):
    """Three visits, or three random effects, whose correlations are uniform over all matrices."""
    rng, size = np.random.default_rng(5), 3 if repeated else 4
    y = rng.normal(size=(5, size)) + rng.normal(0, 0.5, (5, 1))
    x = np.arange(size) - 1.0
    y += 0 if repeated else rng.normal(size=(5, 2)) @ [x, x**2]
    table = pd.DataFrame({"id": np.repeat(range(5), size), "x": np.tile(x, 5), "y": y.ravel()})
    priors = {"intercept": "normal(0, 1)", "sigma": "gamma(9, 8)"}
    sds, r = rng.gamma(9, 1 / 8, (4, 150_000)), rng.uniform(-1, 1, (3, 150_000))
    matrices = np.tile(np.eye(3), (150_000, 1, 1))
    matrices[:, *np.triu_indices(3, 1)] = matrices[:, *np.tril_indices(3, -1)] = r.T
    valid = np.linalg.det(matrices) > 0
    sds, r = sds[:, valid], r[:, valid]
    matrices = matrices[valid] * sds[:3].T[:, None] * sds[:3].T[:, :, None]
    if repeated:
        given = {"formula": "y ~ 1", "repeated": {"visit": "x", "subject": "id"}}
        values = {"sigma[-1]": sds[0], "sigma[1]": sds[2]}
    else:
        given, priors["sd"] = {"formula": "y ~ 1 + (x + I(x^2) | id)"}, priors["sigma"]
        effects = np.vander(x, 3, increasing=True)
        matrices = effects @ matrices @ effects.T + np.eye(4) * sds[3, :, None, None] ** 2
        values = {"sd[id]": sds[0], "sigma": sds[3], "cor[id: x, I(x^2)]": r[2]}
    inverses = np.linalg.inv(matrices)
    precision, pull = 1 + 5 * inverses.sum(axis=(1, 2)), inverses.sum(axis=1) @ y.sum(axis=0)
    deviance = 5 * np.linalg.slogdet(matrices)[1] + (inverses * (y.T @ y)).sum(axis=(1, 2))
    found = analyse(table=table, bayes=True, priors={"given": priors}, **given)
    agree(found, (pull**2 / precision - np.log(precision) - deviance) / 2, values)


def test_posterior_of_a_logistic_model_is_the_quadrature():
    table, priors = TABLE[TABLE["id"] <= 20], {"intercept": "normal(0, 2)", "sd": "half_normal(2)"}
    found = analyse(
        "event ~ 1 + (1 | id)", table, "logistic_model", bayes=True, priors={"given": priors}
    )
    mean, sd = (own.ravel() for own in np.meshgrid(np.linspace(-5, 5, 60), np.arange(0.05, 9, 0.1)))
    total, u = -(mean**2 + sd**2) / 8, np.linspace(-6, 6, 121)
    risks = special.expit(mean[:, None] + sd[:, None] * u)
    for _, y in table.groupby("id")["event"]:
        total += np.log(risks ** y.sum() * (1 - risks) ** (1 - y).sum() @ stats.norm.pdf(u))
    agree(found, total, {"Intercept": mean, "sd[id]": sd})


@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_posterior_of_a_count_model_is_the_quadrature(family):
    rng, ids, time = np.random.default_rng(2), np.repeat(range(8), 4), np.tile([1.0, 2.0], 16)
    y = rng.poisson(time * np.exp(rng.normal(0.5, 0.7, 8))[ids] * rng.gamma(4, 1 / 4, 32))
    priors, alphas = {"intercept": "normal(0, 1)", "sd": "half_normal(1)"}, np.array([1e-7])
    if family != "poisson":
        priors["dispersion"], alphas = "half_normal(0.5)", np.arange(0.02, 1.7, 0.04)
    table = pd.DataFrame({"id": ids, "time": time, "y": y})
    given = {"family": family, "exposure": "time", "bayes": True, "priors": {"given": priors}}
    found = analyse("y ~ 1 + (1 | id)", table, "count_model", **given)
    means, sds, logs = np.linspace(-2, 3, 50), np.arange(0.03, 3, 0.06), np.arange(-6, 7, 0.02)
    densities = stats.norm.pdf(logs, means[:, None, None], sds[:, None])
    mean, sd, alpha = np.meshgrid(means, sds, alphas, indexing="ij")
    total = -(mean**2 + sd**2 + (alpha / 0.5) ** 2) / 2
    for _, own in table.groupby("id"):
        counts, times = own[["y", "time"]].to_numpy().T[..., None, None]
        chances = stats.nbinom.pmf(
            counts, 1 / alphas, 1 / (1 + alphas * times * np.exp(logs)[:, None])
        )
        total += np.log(densities @ chances.prod(axis=0) + 1e-300)
    values = {"Intercept": mean, "sd[id]": sd} | ({"dispersion": alpha} if alphas[1:].size else {})
    agree(found, total.ravel(), {term: own.ravel() for term, own in values.items()})


def test_a_visit_that_one_arm_lacks_is_named_and_its_margins_do_not_contradict():
    def answer(*arms):
        table = TABLE[TABLE["arm"].isin(arms)].query("arm != 'a1' or visit != 'v4'")
        levels = {"columns": {"arm": {"levels": list(arms)}}}
        return analyse(table=table, margin=9, better="lower", dataset=levels, **VISITS).answer

    assert "There is no estimate at v4." in (two := answer("a1", "a2"))
    assert "No contrast averaged over visit has an interval" in two
    assert "non-inferiority of a3 to a1 was shown at v1, v2 and v3." in answer("a1", "a2", "a3")


@pytest.mark.parametrize(("column", "words"), [("y", "mixed model allows"), ("base", "`impute")])
def test_missing_outcomes_are_not_said_to_be_lost_to_a_mixed_model(column, words):
    table = TABLE.assign(**{column: TABLE[column].mask(TABLE.index % 3 == 0)})
    checks = {own.name: own.text for own in section(table=table, **VISITS).checks}
    assert words in checks["Missing values"]


EVENTS = {"formula": "event ~ arm + (1 | id)", "kind": "logistic_model"}
SLOPE = "y ~ time + (1 + time | id)"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"formula": SLOPE, "table": TABLE.drop_duplicates("id")}, "one row|no two rows"),
        ({"formula": SLOPE, "table": TABLE[TABLE["visit"] < "v3"]}, "no residual variation"),
        ({"formula": SLOPE, "table": TABLE[TABLE["id"] < 3]}, "at least 3"),
        ({"formula": "y ~ base + (base | id)"}, "never changes within"),
        ({"formula": "base ~ arm + (1 | id)"}, "outcome never changes"),
        ({"formula": "y ~ time + (1 | id) + (time | id)"}, "repeat one another"),
        ({"formula": "y ~ site + (1 | site) + (1 | id)"}, "fit each level"),
        ({"formula": "y ~ time + (visit * rater | id)"}, "limit is 40"),
        ({"formula": "y ~ time + (1 | site)"}, r"\+ \(1 \| id\)"),
        ({"formula": "y ~ time"}, r"repeated: \{visit: COLUMN, subject: id\}"),
        ({"formula": SLOPE, "covariance": "hc3"}, "independent rows"),
        ({"formula": "y ~ time", "priors": {"p": {"sd": "half_normal(1)"}}}, "no random term"),
        ({"formula": "event ~ time + (time | id)", "kind": "logistic_model"}, "one random"),
        (
            {**EVENTS, "table": TABLE.assign(event=TABLE["event"] * (TABLE["arm"] != "a3"))},
            "same outcome",
        ),
        (
            {**EVENTS, "table": TABLE.assign(event=TABLE["id"] % 2 ^ (TABLE.index == 1))},
            "too large",
        ),
        ({"formula": "count ~ time + (1 | id)", "kind": "ordinal_model"}, "take random terms"),
        ({**VISITS, "formula": SLOPE}, "any covariance"),
        ({**VISITS, "table": pd.concat([TABLE, TABLE[:1]])}, "same id and visit"),
        ({**VISITS, "table": TABLE.assign(y=TABLE["y"].mask(TABLE["visit"] == "v4"))}, "Nobody"),
        ({**VISITS, "table": TABLE[(TABLE["visit"] != "v4") | (TABLE["id"] < 3)]}, "too few"),
        ({"formula": "y ~ arm", "repeated": {"visit": "time", "subject": "id"}}, "2 to 15"),
    ],
)
def test_designs_that_cannot_be_estimated_are_refused(given, words):
    with pytest.raises(UserError, match=words):
        analyse(**given)


def test_a_singular_fit_is_said_in_words():
    found = section("noise ~ arm + time + (1 | id)")
    assert "The fit was singular: the SD between levels of id was estimated as 0." in found.answer
    assert "Singular fit" in [check.name for check in found.checks if check.passed is False]
    assert "singular" not in section(SLOPE).answer


def test_the_answer_says_whom_an_effect_is_for():
    odds = section("event ~ arm + (1 | id)", kind="logistic_model")
    assert "subject-specific" in odds.answer
    assert "population" in section("count ~ arm + (1 | id)", kind="count_model").answer


def test_subgroups_and_margins_use_the_mixed_model():
    table = TABLE[TABLE["arm"] != "a3"].assign(half=lambda t: np.where(t["id"] % 2, "odd", "even"))
    table["arm"] = pd.Categorical(table["arm"])
    given = {"focus": "arm", "subgroups": ["half"], "margin": 1, "better": "higher"}
    found = analyse("y ~ arm + time + (1 | id)", table, **given)
    wider = analyse("y ~ arm * half + time + (1 | id)", table)
    close(found["subgroups"][PAIR], wider.rows("contrasts_within", factor="arm")[PAIR])
    close(
        found["subgroups"]["p_interaction"], wider.row("anova", type=3, term="arm:half")["p_value"]
    )
    close(found["margins"]["df"], found["contrasts"]["df"])


def test_a_poisson_model_is_checked_against_the_negative_binomial():
    def passed(counts):
        found = section(
            "count ~ arm + (1 | id)", TABLE.assign(count=counts), "count_model", family="poisson"
        )
        return next(check.passed for check in found.checks if check.name == "Dispersion")

    assert not passed(TABLE["count"])
    assert passed(np.random.default_rng(1).poisson(TABLE["base"]))


def test_patients_numbered_afresh_at_each_site_are_counted_apart():
    table = TABLE.assign(id=TABLE.groupby("site")["id"].rank(method="dense").astype(int))
    assert section("y ~ arm + (1 | site/id)", table).answer.startswith("Among 48 subjects")


def test_an_mmrm_leads_with_each_visit_and_its_margin():
    table = TABLE[TABLE["arm"] != "a3"].astype({"arm": "category"})
    given = {"formula": "y ~ arm * visit + base * visit", "repeated": VISITS["repeated"]}
    rows = analyse(table=table, **given).rows("contrasts_within", factor="arm")
    margin = -np.sort(rows["lower"])[:2].mean()
    found = section(table=table, margin=margin, better="higher", **given)
    failed = rows["cell"][rows["lower"] < -margin].item()
    assert f"and not shown at {failed}." in found.answer
    seen = table[table["visit"] == "v1"]["arm"].value_counts()
    assert found.tables[0].rows[0][:3] == ["v1", "a2 vs a1", f"{seen['a2']} vs {seen['a1']}"]


def test_dropout_that_the_usual_errors_miss_is_warned_of():
    y = np.cumsum(np.random.default_rng(1).normal(size=(200, 2)), axis=1)
    who, visit = np.nonzero(np.c_[np.ones(200), y[:, 0] < -0.3])
    table = pd.DataFrame({"id": who, "visit": np.array(["a", "b"])[visit], "y": y[who, visit]})
    found = section("y ~ visit", table, repeated=VISITS["repeated"])
    assert "Standard errors" in [check.name for check in found.checks if check.passed is False]
    assert "Standard errors" not in [check.name for check in section(**VISITS).checks]


def test_a_logistic_model_has_its_figures():
    view = view_of(TABLE, "logistic_model", formula="event ~ arm + (1 | id)", bayes=False)
    with house_style():
        assert "main" in [own.role for own in kinds.load("logistic_model", "figures").draw(view)]


def test_the_courses_name_nobody():
    names = TABLE.assign(id=[f"Smith{chr(97 + at % 26)}{chr(97 + at // 26)}" for at in TABLE["id"]])
    view = view_of(names, "linear_model", formula=SLOPE, bayes=False)
    with house_style():
        chart = next(kinds.load("linear_model", "figures").draw(view))
    assert len(chart.figure.axes[0].collections[0].get_segments()) == 48
    shown = [text.get_text() for text in chart.figure.findobj(Text)]
    assert "Smith" not in str(
        [shown, chart.caption, [t.to_csv() for t in view.results.tables.values()]]
    )


def test_unevenly_spaced_visits_stand_over_their_ticks():
    table = TABLE.assign(visit=TABLE["visit"].map({"v1": 1, "v2": 3, "v3": 6, "v4": 12}))
    view = view_of(
        table, "linear_model", formula="y ~ visit", repeated=VISITS["repeated"], bayes=False
    )
    with house_style(85):
        figure = next(kinds.load("linear_model", "figures").draw(view)).figure
        lay_out(figure)
    axes = figure.axes[0]
    assert [label.get_text() for label in tick_labels(axes.xaxis)] == ["1", "3", "6", "12"]
    close(axes.get_xticks(), axes.lines[0].get_xdata())
    close(np.diff(axes.get_xticks()) * 11 / 3, [2, 3, 6])


def test_a_draft_offers_an_mmrm_for_a_trial_with_visits(tmp_path):
    arms = TABLE["arm"].map({"a1": "placebo", "a2": "active", "a3": "active"})
    TABLE[["id", "visit"]].assign(treatment=arms, score=TABLE["y"]).to_csv(
        tmp_path / "t.csv", index=False
    )
    create_study(tmp_path / "study", tmp_path / "t.csv")
    text = (tmp_path / "study/config/config.yaml").read_text()
    assert "score ~ treatment * visit" in text
    assert "repeated: {visit: visit, subject: id}" in text
