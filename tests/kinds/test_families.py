"""Count, ordinal and binomial models on the shared engine, against R, quadrature and simulation."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

import twinfer
from twinfer import kinds
from twinfer.errors import UserError
from views import view_of

pytestmark = pytest.mark.filterwarnings("error")
# expected.R there holds the calls.
R = Path(__file__).with_name("models_r")
TABLE = pd.read_csv(R / "table.csv")
EXPECTED = json.loads((R / "expected.json").read_text())
COUNTS = {"formula": "count ~ a * b + x", "exposure": "time"}


def fit(kind, frame=TABLE, **settings):
    return twinfer.analyse(frame, f"{kind}_model", **{"bayes": False} | settings)


def section(kind, frame=TABLE, **settings):
    view = view_of(frame, f"{kind}_model", **{"bayes": False} | settings)
    return kinds.load(f"{kind}_model", "wording").write(view)


def outcome_of(name, kind, frame, **settings):
    return next(c.passed for c in section(kind, frame, **settings).checks if c.name == name)


def assert_close(found, expected, tolerance=1e-5):
    np.testing.assert_allclose(np.array(found, float), expected, tolerance, tolerance)


@pytest.mark.parametrize(
    ("name", "kind", "settings"),
    [
        ("poisson", "count", COUNTS | {"family": "poisson"}),
        ("negative_binomial", "count", COUNTS),
        ("binomial", "logistic", {"formula": "event ~ a * b + x"}),
    ],
)
def test_a_glm_agrees_with_r(name, kind, settings):
    results, r = fit(kind, **settings), EXPECTED[name]
    found, expected = results["coefficients"], np.array(r["coefficients"])
    assert_close(found[["estimate", "std_error"]], expected[:, :2])
    # R interpolates its limits.
    assert_close(found[["lower", "upper"]], expected[:, 2:], 2e-3)
    assert_close(results["anova"]["statistic"], r["tests"])
    assert_close(
        results.rows("contrasts", factor="a")[["estimate", "lower", "p_value"]], r["pairs"], 1e-4
    )
    assert_close(results["fit"]["aic"], r["aic"])
    assert_close(results["fit"].get("dispersion", 0), r["dispersion"])


def test_a_crude_estimate_is_that_of_the_predictor_alone():
    row = fit("logistic", formula="event ~ a + x").row(
        "estimates", effect="x: per 1", model="crude"
    )
    assert_close(row[["estimate", "lower", "upper"]], EXPECTED["crude"], 1e-3)


def test_proportional_odds_agree_with_r_and_statsmodels():
    results, r = fit("ordinal", formula="grade ~ a + b + x"), EXPECTED["ordinal"]
    found = results["coefficients"]
    assert found["term"].tolist()[2:4] == ["threshold[3|4]", "a[a2]"]
    assert_close(found[["estimate", "std_error"]], r["coefficients"])
    assert_close(found[["lower", "upper"]][3:], r["limits"], 2e-3)
    assert_close(results["anova"]["statistic"], r["tests"])
    assert_close(
        results.rows("contrasts", factor="a")[["estimate", "lower", "p_value"]], r["pairs"], 1e-4
    )
    assert_close(results["fit"]["aic"], r["aic"])
    peer = OrderedModel(TABLE["grade"], TABLE[["x"]], distr="logit").fit(method="bfgs", disp=0)
    assert_close(fit("ordinal", formula="grade ~ x")["fit"]["deviance"], -2 * peer.llf)


def test_under_separation_firths_estimates_agree_with_logistf_and_lead():
    results = fit("logistic", formula="event ~ rare + a + x")
    assert_close(
        results["firth"][["estimate", "lower", "upper", "p_value"]], EXPECTED["firth"], 1e-3
    )
    assert np.isnan(results.row("coefficients", term="rare[r2]")["estimate"])
    lead = results.row("estimates", effect="rare: r2 - r1", model="adjusted")
    assert_close(lead[["estimate", "lower", "upper", "p_value"]], EXPECTED["firth"][1], 1e-3)
    assert "Firth" in section("logistic", formula="event ~ rare + a + x").answer


def test_a_level_with_no_events_gets_firths_closed_form():
    frame = pd.DataFrame({"g": [*"aaaabbb"], "y": [3, 1, 4, 2, 0, 0, 0]})
    results = fit("count", frame, formula="y ~ g", family="poisson")
    assert results["coefficients"]["estimate"].isna().tolist() == [False, True]
    assert_close(results["coefficients"]["estimate"][0], np.log(10 / 4))
    assert_close(results["firth"]["estimate"], np.log([10.5 / 4, 0.5 / 3 / (10.5 / 4)]), 1e-4)


@pytest.mark.parametrize(
    ("kind", "outcome", "top"), [("ordinal", "grade", 4), ("count", "count", 0)]
)
def test_separation_gives_a_sound_estimate_in_every_family(kind, outcome, top):
    frame = TABLE.assign(**{outcome: TABLE[outcome].mask(TABLE["rare"] == "r2", top)})
    results = fit(kind, frame, formula=f"{outcome} ~ rare + x", bayes=True)
    assert np.isnan(results.row("coefficients", term="rare[r2]")["estimate"])
    firth = results.row("firth", term="rare[r2]")
    assert -10 < firth["lower"] < firth["estimate"] < firth["upper"] < 10
    without = fit(kind, frame[frame["rare"] == "r1"], formula=f"{outcome} ~ x")
    slopes = (r.row("coefficients", term="x")[["estimate", "lower"]] for r in (results, without))
    assert_close(next(slopes), next(slopes).astype(float), 1e-4)


def test_levels_seen_once_keep_their_thresholds_apart_under_separation():
    frame = pd.DataFrame({"y": [1, 2, 3, 4, 5, 6, 7, 8], "g": [*"aaaabbbb"]})
    firth = fit("ordinal", frame, formula="y ~ g")["firth"]
    assert (np.diff(firth["estimate"][:7]) > 0.2).all()
    assert 0 < firth["lower"][7] < firth["upper"][7] < 12


def test_counts_no_more_varied_than_poissons_get_its_fit():
    frame = TABLE.assign(count=np.random.default_rng(0).binomial(6, 0.5, len(TABLE)))
    plain, free = (
        fit("count", frame, formula="count ~ a + x", family=family, bayes=True)
        for family in ("poisson", "negative_binomial")
    )
    pd.testing.assert_frame_equal(plain["coefficients"], free["coefficients"])
    assert free.row("posterior", term="dispersion")["upper"] < 0.05


def moments(log_density, grid):
    weights = special.softmax(log_density)
    means = grid @ weights
    return means, np.sqrt((grid - means[:, None]) ** 2 @ weights)


def assert_moments(results, means, sds):
    table = results["posterior"]
    assert (np.abs(table["estimate"] - means) < 4.5 * table["mcse"]).all()
    assert table["sd"].to_numpy() == pytest.approx(sds, rel=0.04)


@pytest.mark.parametrize("n", [25, 6000])
@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_a_count_posterior_agrees_with_quadrature(n, family):
    """With many rows, each with its own exposure, the likelihood is estimated."""
    rng = np.random.default_rng(3)
    time = rng.uniform(1, 2, n)
    y = rng.poisson(2 * time * rng.gamma(2, 0.5, n))
    priors = {"intercept": "normal(0, 1)"}
    reach = 6 / np.sqrt(n)
    logs = np.array([-20.0])
    if family != "poisson":
        priors["dispersion"] = "half_normal(1)"
        logs = np.linspace(-9, 2, 120) if n < 100 else np.linspace(-0.95, -0.45, 31)
    rates = np.log(y.sum() / time.sum()) + np.linspace(-reach, reach, 41)
    rate, alpha = (axis.ravel() for axis in np.meshgrid(rates, np.exp(logs)))
    means = np.exp(rate)[:, None] * time
    heights = stats.nbinom.logpmf(y, 1 / alpha[:, None], 1 / (1 + alpha[:, None] * means)).sum(1)
    heights += -(rate**2) / 2 - alpha**2 / 2 + np.log(alpha)
    frame = pd.DataFrame({"y": y, "time": time})
    given = {"exposure": "time", "family": family, "priors": {"given": priors}}
    results = fit("count", frame, formula="y ~ 1", bayes=True, **given)
    assert_moments(results, *moments(heights, np.array([rate, alpha][: len(priors)])))


def test_an_ordinal_posterior_agrees_with_quadrature():
    counts = np.array([[6, 3, 2], [2, 1, 8]])
    frame = pd.DataFrame({"g": [*"aaabbb"], "y": [1, 2, 3] * 2, "n": counts.ravel()})
    axes = np.linspace(-4, 4, 70), np.linspace(-3.03, 5, 70), np.linspace(-2, 5, 50)
    grid = np.reshape(np.meshgrid(*axes), (3, -1))
    low, high, slope = grid = grid[:, grid[0] < grid[1]]
    heights = -(low**2 + high**2) / 8 - slope**2 / 2
    for row, shift in zip(counts, (0, slope), strict=True):
        below = special.expit([low - shift, high - shift])
        heights += row @ np.log(np.diff(below, axis=0, prepend=0, append=1))
    priors = {"given": {"intercept": "normal(0, 2)", "coefficients": {"g[b]": "normal(0, 1)"}}}
    results = fit(
        "ordinal", frame, formula="y ~ g", dataset={"count": "n"}, priors=priors, bayes=True
    )
    assert_moments(results, *moments(heights, grid))


def test_the_unit_of_exposure_moves_only_the_intercept():
    years, seconds = (
        fit("count", TABLE.assign(time=TABLE["time"] * unit), **COUNTS, bayes=True)
        for unit in (1, 3e7)
    )
    assert_close(seconds["coefficients"]["lower"][1:], years["coefficients"]["lower"][1:])
    gaps = (seconds["posterior"]["estimate"] - years["posterior"]["estimate"])[1:]
    assert (gaps.abs() < 0.06 * years["posterior"]["sd"][1:]).all()


def test_brants_test_holds_its_level_and_finds_crossing_odds():
    rng, x = np.random.default_rng(4), np.tile([0.0, 1], 150)

    def p(spread):
        grade = np.digitize(x + rng.logistic(size=300) * (1 + spread * x), [-0.5, 0.5, 1.5])
        frame = pd.DataFrame({"x": x, "z": rng.normal(size=300), "grade": grade})
        return fit("ordinal", frame, formula="grade ~ x + z")["proportionality"]["p_value"][0]

    assert stats.kstest([p(0) for _ in range(40)], "uniform").pvalue > 0.01
    assert p(2) < 0.001


def test_each_check_of_counts_catches_its_fault():
    rng, frame = np.random.default_rng(5), pd.DataFrame({"g": [*"ab"] * 200})
    sound, wide = (
        frame.assign(y=rng.poisson(4, 400)),
        frame.assign(y=rng.negative_binomial(2, 0.3, 400)),
    )
    zeros = sound.assign(y=sound["y"] * 3 * (rng.random(400) < 0.6))
    assert outcome_of("Dispersion", "count", sound, formula="y ~ g", family="poisson")
    assert outcome_of("Dispersion", "count", wide, formula="y ~ g", family="poisson") is False
    assert outcome_of("Dispersion", "count", wide, formula="y ~ g")
    assert outcome_of("Zeros", "count", wide, formula="y ~ g")
    assert outcome_of("Zeros", "count", zeros, formula="y ~ g", family="poisson") is False
    assert outcome_of("Proportional odds", "ordinal", TABLE[:15], formula="grade ~ a + x") is None


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("count", {"formula": "x ~ a"}, "whole number.*linear_model"),
        ("count", {"formula": "event ~ a"}, "logistic_model"),
        ("count", {"formula": "a ~ x"}, "ordinal_model"),
        ("count", {"formula": "count ~ a", "exposure": "event"}, "must be above 0"),
        ("count", {"formula": "count ~ a * b", "where": {"x": {"min": 8.6}}}, "family: poisson"),
        ("ordinal", {"formula": "event ~ a"}, "logistic_model"),
        ("ordinal", {"formula": "x ~ a"}, "linear_model"),
        ("ordinal", {"formula": "a ~ x"}, "order is not guessed"),
        ("logistic", {"formula": "grade ~ x"}, "count_model.*ordinal_model"),
        ("linear", {"formula": "b ~ x"}, "logistic_model"),
    ],
)
def test_an_unsuited_outcome_is_refused_naming_the_kind_that_suits(kind, settings, message):
    with pytest.raises(UserError, match=message):
        fit(kind, **settings)


@pytest.mark.parametrize(
    ("kind", "y"),
    [("linear", "sqrt(count)"), ("logistic", "event"), ("count", "count"), ("ordinal", "grade")],
)
def test_every_model_answers_what_was_asked(kind, y):
    focused = section(kind, formula=f"{y} ~ x + a + b", focus="b")
    assert "after adjustment for x and a" in focused.answer.lower()
    assert "increase in x" not in focused.answer and "a2" not in focused.answer
    assert "on b, adjusted for x and a" in focused.methods and "~" not in focused.methods
    headings = [own.split()[0] for own in focused.tables[0].header if "Events" not in own]
    assert [own for own in headings if own != "n"][:3] == ["Comparison", "Crude", "Adjusted"]
    every = section(kind, formula=f"{y} ~ x + a + b").answer
    assert all(words in every for words in ("higher x", "a2 vs a1", "a3 vs a1", "b2 vs b1"))
    crossed = section(kind, formula=f"{y} ~ a * b", focus="b").answer
    assert (
        all(f"in {level}" in crossed for level in ("a1", "a2", "a3")) and "interaction" in crossed
    )
    assert "interaction" not in section(kind, formula=f"{y} ~ a / b").answer


def test_a_level_with_no_events_says_nothing_of_the_dispersion():
    counts = np.random.default_rng(0).poisson(4, 60)
    frame = pd.DataFrame({"y": np.r_[counts, np.zeros(60)], "arm": [*"a" * 60, *"b" * 60]})
    given = {"formula": "y ~ arm", "family": "poisson", "bayes": False}
    results = twinfer.analyse(frame, "count_model", **given)
    assert results["fit"]["variance_ratio"][0] == pytest.approx(counts.var(ddof=1) / counts.mean())
