"""Times to an event, against R, the likelihood written out, quadrature and simulation."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

import twinfer
from extents import faults
from twinfer import kinds
from twinfer.config.problems import ConfigError
from twinfer.draft import create_study
from twinfer.errors import UserError
from twinfer.plotting.layout import lay_out
from twinfer.plotting.style import house_style
from twinfer.regression.families.cox import fit as cox
from views import view_of

pytestmark = pytest.mark.filterwarnings("error")
# expected.R there holds the calls.
R = Path(__file__).with_name("survival_r")
TABLES = [own.drop(columns="table") for _, own in pd.read_csv(R / "tables.csv").groupby("table")]
EXPECTED = json.loads((R / "expected.json").read_text())
TABLE, SIMPLE = TABLES[3], "Surv(stop, status) ~ arm"
each_table = pytest.mark.parametrize(
    ("table", "expected"), [*zip(TABLES, EXPECTED, strict=True)], ids=range(len(TABLES))
)


def fit(frame=TABLE, formula=SIMPLE, **settings):
    return twinfer.analyse(frame, "survival", formula=formula, **{"bayes": False} | settings)


def section(frame=TABLE, formula=SIMPLE, **settings):
    view = view_of(frame, "survival", formula=formula, **{"bayes": False} | settings)
    return kinds.load("survival", "wording").write(view)


def formula_of(expected, status="status"):
    return f"Surv({'start, ' * expected['delayed']}stop, {status}) ~ arm + x + strata(site)"


def assert_close(found, expected, tolerance=1e-5):
    found, expected = np.array(found, float), np.array(expected, float)
    np.testing.assert_allclose(found, expected, tolerance, tolerance)


def simulated(n, seed=1, ratio=1.5, shape=1.0):
    rng = np.random.default_rng(seed)
    arm, x, limit = np.arange(n) % 2, rng.normal(size=n), rng.uniform(0, 3, n)
    time = (rng.exponential(size=n) / ratio**arm / np.exp(x / 3)) ** np.where(arm, shape, 1)
    columns = {"stop": np.minimum(time, limit), "status": 1 * (time < limit), "x": x}
    return pd.DataFrame({"arm": np.array(["a", "b"])[arm], **columns})


def written_out(frame, rows, beta):
    """The log partial likelihood without ties, and its information."""
    value, information, logs = 0, 0, rows @ beta
    for at in np.flatnonzero(frame["status"]):
        risk = (frame["stop"] >= frame["stop"].iloc[at]).to_numpy()
        value += logs[at] - special.logsumexp(logs[risk])
        weights = special.softmax(logs[risk])
        centred = rows[risk] - weights @ rows[risk]
        information += (centred.T * weights) @ centred
    return value, information


@each_table
def test_ties_strata_and_entry_agree_with_r(table, expected):
    results = fit(table, formula_of(expected), at=[3, 5], horizon=5)
    assert_close(results["coefficients"][["estimate", "std_error"]], expected["coefficients"])
    assert_close(results["anova"]["statistic"], expected["anova"])
    assert_close(results.rows("estimates", model="crude")["estimate"][:2], expected["crude"])
    assert_close(results["proportionality"]["statistic"], expected["proportionality"], 1e-4)
    if expected["log_rank"] is not None:
        assert_close(results["tests"]["statistic"], [expected["log_rank"]])
    numbers = ["estimate", "std_error", "lower", "upper"]
    assert_close(results["survival"][numbers], expected["survival"])
    assert_close(results["medians"][["estimate", "lower", "upper"]], expected["medians"])
    assert_close(results["restricted_means"][numbers[:2]], expected["means"])
    assert_close(results.row("follow_up", group="all")["median"], expected["follow_up"])


@each_table
def test_competing_events_agree_with_r(table, expected):
    results = fit(table, formula_of(expected, "cause"), event=1, censored=0, at=[3, 5])
    assert not {"survival", "medians"} & results.tables.keys()
    found, wanted = results["incidence"], np.array(expected["incidence"])
    assert_close(found["estimate"], wanted[:, 0])
    # With delayed entry R has the infinitesimal jackknife, where this is the delta method.
    assert_close(found["std_error"], wanted[:, 1], 0.03 if expected["delayed"] else 1e-5)
    steps = results["curves"].query("time <= 5").groupby("group").last()
    assert_close(steps[["lower", "upper"]], found.query("time == 5")[["lower", "upper"]])


def test_intervals_of_time_lost_cover_the_truth():
    """With both hazards 1, the incidence is (1 − exp(−2t)) / 2."""
    from twinfer.kinds.survival.curves import Curve

    rng, n, truth, covered = np.random.default_rng(1), 200, 0.5 - (1 - np.exp(-2)) / 4, []
    for _ in range(1000):
        time, limit, own = rng.exponential(0.5, n), rng.uniform(0, 3, n), rng.random(n) < 0.5
        times, ranks = np.unique(np.minimum(time, limit), return_inverse=True)
        curve = Curve(times, np.full(n, -1), ranks, own & (time < limit), ~own & (time < limit))
        area, [error] = curve.total((1 - times).clip(0))
        covered.append(abs(area - truth) < 1.96 * error)
    assert 0.93 < np.mean(covered) < 0.97


def test_cutting_follow_up_into_pieces_changes_nothing():
    early = TABLE.assign(
        stop=TABLE["stop"].clip(upper=4), status=TABLE.eval("status * (stop <= 4)")
    )
    pieces = pd.concat([early, TABLE.query("stop > 4").assign(start=4)])
    whole, cut = fit(at=5), fit(pieces, "Surv(start, stop, status) ~ arm", at=5)
    for name, column in (("coefficients", "upper"), ("survival", "upper"), ("tests", "statistic")):
        assert_close(cut[name][column], whole[name][column])


def test_times_that_differ_by_rounding_are_tied():
    noise = np.random.default_rng(1).normal(0, 1e-13, len(TABLE))
    found = fit(TABLE.assign(stop=TABLE["stop"] + noise))["coefficients"]["estimate"]
    assert_close(found, fit()["coefficients"]["estimate"], 1e-9)


def test_an_arm_without_events_gets_firths_estimate():
    frame = simulated(40).assign(status=lambda f: f["status"] * (f["arm"] == "a"))
    rows = np.c_[frame["arm"] == "b", frame["x"]]

    def loss(*beta):
        value, information = written_out(frame, rows, np.array(beta))
        return -value - np.linalg.slogdet(information)[1] / 2

    results = fit(frame, f"{SIMPLE} + x", bayes=True)
    best = optimize.minimize(lambda beta: loss(*beta), [0, 0])
    assert_close(results["firth"]["estimate"], best.x, 1e-4)
    for limit in results["firth"].loc[0, ["lower", "upper"]]:
        profiled = optimize.minimize_scalar(lambda slope, held=limit: loss(held, slope))
        assert 2 * (profiled.fun - best.fun) == pytest.approx(3.8415, abs=1e-3)
    alone = fit(frame.query("arm == 'a'"), "Surv(stop, status) ~ x")["coefficients"]["estimate"]
    assert_close(results["coefficients"]["estimate"], [np.nan, *alone], 1e-4)
    assert -10 < results.row("posterior", term="arm[b]")["estimate"] < -2
    assert "Firth" in section(frame).answer
    with pytest.raises(UserError, match="improper"):
        fit(frame, bayes=True, priors={"none": {"coefficients": "flat"}})


@pytest.mark.parametrize("prior", ["normal(0, 0.5)", "student_t(3, 0, 0.5)"])
def test_the_posterior_agrees_with_quadrature(prior):
    frame, grid = simulated(30), np.linspace(-3, 3, 121)
    rows = (frame[["arm"]] == "b").to_numpy(float)
    logs = np.array([written_out(frame, rows, beta[None])[0] for beta in grid])
    logs -= 2 * grid**2 if prior.startswith("normal") else 2 * np.log1p(4 * grid**2 / 3)
    weights = special.softmax(logs)
    mean = weights @ grid
    [found] = fit(frame, bayes=True, priors={"p": {"coefficients": prior}})[
        "posterior"
    ].itertuples()
    assert found.term == "arm[b]"
    assert_close([found.estimate, found.sd], [mean, np.sqrt(weights @ (grid - mean) ** 2)], 0.012)


def test_a_large_table_keeps_the_skewed_posterior_of_a_rare_level(monkeypatch):
    frame = simulated(6000).assign(arm=["b"] * 6 + ["a"] * 5994)
    made, make = [], cox.approximated
    monkeypatch.setattr(cox, "approximated", lambda *given: made.append(make(*given)) or made[0])
    quick = fit(frame, f"{SIMPLE} + x", bayes=True)["posterior"]
    monkeypatch.setattr(cox, "_MANY_ROWS", np.inf)
    exact = fit(frame, f"{SIMPLE} + x", bayes=True)["posterior"]
    assert len(made) == 1 and made[0]
    for column, allowed in (("estimate", 0.05), ("lower", 0.15), ("upper", 0.12)):
        assert (abs(quick[column] - exact[column]) < allowed * exact["sd"]).all()


@pytest.mark.parametrize(("time", "unit"), [("days / 365.25", " years"), ("days / 2", "")])
def test_a_time_keeps_a_unit_where_the_divisor_gives_one(time, unit):
    frame = pd.DataFrame({"days": 365.25 * np.arange(1, 10), "status": [1, 0, 1] * 3})
    found = section(frame, f"Surv({time}, status) ~ 1")
    assert re.search(rf"follow-up was [\d.,]+{unit}\.", found.answer)


def test_periods_of_follow_up_are_not_counted_as_people():
    frame = simulated(60).assign(id=np.arange(60) // 2, arm=["a"] * 30 + ["b"] * 30)
    frame["start"] = frame["stop"].shift().mask(frame.index % 2 == 0, 0)
    frame["stop"] += frame["start"]
    found = section(frame, "Surv(start, stop, status) ~ arm", cluster="id")
    assert " of 30 periods for " in found.answer
    assert "Events/periods" in found.tables[0].header


def test_subgroups_may_be_the_strata():
    found = fit(formula=f"{SIMPLE} + strata(site)", subgroups=["site"], contrasts="control")
    for site, own in TABLE.groupby("site"):
        assert_close(
            found.rows("subgroups", level=site)[["estimate", "std_error"]],
            fit(own)["coefficients"][["estimate", "std_error"]],
        )
    assert found["subgroups"]["p_interaction"].between(0, 1).all()


def test_restricted_means_join_the_answer_only_where_hazards_are_not_proportional():
    assert "restricted" not in section(simulated(400)).answer
    crossing = section(simulated(400, shape=2.5), horizon=2)
    assert "not proportional" in crossing.answer
    assert "restricted mean time free of the event up to time 2" in crossing.answer
    assert next(c for c in crossing.checks if c.name == "Proportional hazards").passed is False


def test_what_follow_up_does_not_reach_is_not_estimated():
    frame = simulated(100).assign(status=lambda f: f["status"] * (f["stop"] < 0.2))
    results, written = fit(frame, at=[1, 9], horizon=9), section(frame, at=[1, 9], horizon=9)
    assert results["survival"]["estimate"].isna().tolist() == [False, True] * 2
    assert results["restricted_means"]["estimate"].isna().all()
    assert "not reached in any group" in written.answer
    assert "Follow-up" in [check.name for check in written.checks if check.passed is False]


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({"status": TABLE["status"] + 1}, {}, "`event: 1` or `event: 2`"),
        ({"cnsr": TABLE["status"]}, {"formula": "Surv(stop, cnsr) ~ arm"}, "which is the event"),
        ({"status": TABLE["cause"]}, {"event": 1}, "`censored: 0`"),
        ({}, {"event": "dead"}, 'no "dead"'),
        ({"status": 0}, {}, "every time is censored"),
        ({"stop": TABLE["stop"] - 1.5}, {}, "cannot be negative"),
        ({"start": 3}, {"formula": "Surv(start, stop, status) ~ arm"}, "before exit"),
        ({}, {"formula": "Surv(status, stop) ~ arm"}, "The time comes first"),
        ({}, {"formula": f"{SIMPLE} + site + strata(site)"}, "within their stratum"),
        ({}, {"formula": "stop ~ arm"}, r"Surv\(stop, status\)"),
        ({}, {"formula": "Surv(stop, status == 1) ~ arm"}, "in `event`"),
        ({}, {"formula": f"{SIMPLE} + stop"}, "both sides"),
    ],
)
def test_refusals(changes, settings, message):
    with pytest.raises((UserError, ConfigError), match=message):
        fit(TABLE.assign(**changes), **settings)


def test_the_numbers_at_risk_follow_the_users_axis():
    view = view_of(TABLE, "survival", formula=SIMPLE, bayes=False)
    with house_style(width=85):
        figure = next(kinds.load("survival", "figures").draw(view)).figure
        curves, below = figure.axes
        curves.set_xlim(0, 8)
        lay_out(figure)
    counts = [text.get_text() for text in below.texts[3:]]
    assert max(curves.get_xticks()) == 8
    assert counts == [
        str((own["stop"] >= time).sum())
        for _, own in TABLE.groupby("arm")
        for time in curves.get_xticks()
    ]
    assert min(text.get_window_extent().x0 for text in below.texts) >= 0


@each_table
def test_clusters_agree_with_r(table, expected):
    results = fit(table, formula_of(expected), cluster="family", at=[3, 5])
    assert_close(results["coefficients"]["std_error"], expected["robust"])
    assert_close(results["tests"]["statistic"], [expected["robust_log_rank"]])
    assert_close(results["survival"]["std_error"], expected["robust_survival"])
    steps = results["curves"].query("time <= 5").groupby("group").last()
    assert_close(steps["lower"], results.rows("survival", time=5)["lower"])


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("bootstrap", {"outcome": "time", "statistic": "median"}),
        ("two_groups", {"outcome": "time", "group": "arm"}),
        ("linear_model", {"formula": "log(time) ~ arm"}),
    ],
)
def test_another_kind_refuses_a_censored_time(kind, settings):
    frame = simulated(60).rename(columns={"stop": "time"})
    with pytest.raises(UserError, match=r"`kind: survival`, with Surv\(time, status\)"):
        twinfer.analyse(frame, kind, **settings)


def test_a_time_that_is_complete_or_beside_another_status_is_an_outcome():
    frame = simulated(60).rename(columns={"stop": "time"})
    settings = {"formula": "time ~ arm", "bayes": False}
    married = frame.assign(status=frame["status"].map({0: "single", 1: "married"}))
    for own in (frame.assign(status=1), married):
        assert len(twinfer.analyse(own, "linear_model", **settings)["coefficients"]) == 2


def test_each_of_many_outcomes_may_have_its_own_time():
    first, second = simulated(80), simulated(80, seed=2)
    frame = first.assign(
        death=first["status"],
        death_days=first["stop"],
        relapse=second["status"],
        relapse_days=second["stop"],
    )
    found = fit(frame, "Surv(outcome_days, outcome) ~ arm", outcomes=["death", "relapse"])
    alone = [fit(own)["coefficients"]["estimate"][0] for own in (first, second)]
    assert_close(found["outcomes"]["estimate"], alone)


def test_two_arms_coded_as_numbers_are_compared_as_arms():
    frame = TABLE.assign(arm=1 * (TABLE["arm"] == "b"))
    answer = section(frame, subgroups=["site"]).answer
    assert "for arm 1 than for arm 0" in answer
    assert "interaction p" in answer


@pytest.mark.parametrize("width", [85, 170])
def test_figures_fit_with_long_names(width):
    frame = TABLE.assign(arm="Empagliflozin plus standard care, " + TABLE["arm"])
    labels = dict.fromkeys(["arm", "stop", "status"], "a fall in the glomerular filtration rate")
    view = view_of(frame, "survival", labels, formula=f"{SIMPLE} + x", bayes=False)
    with house_style(width=width):
        for chart in kinds.load("survival", "figures").draw(view):
            lay_out(chart.figure)
            assert faults(chart.figure) == []


@pytest.mark.parametrize(
    ("codes", "evident"),
    [({0: 0, 1: 1}, True), ({0: "alive", 1: "dead"}, True), ({0: 3, 1: 4}, False)],
)
def test_init_offers_it_and_says_where_the_event_is_a_guess(tmp_path, codes, evident):
    frame = simulated(90).rename(columns={"stop": "months"})
    frame.assign(status=frame["status"].map(codes)).to_csv(tmp_path / "trial.csv", index=False)
    create_study(tmp_path / "study", tmp_path / "trial.csv")
    text = (tmp_path / "study/config/config.yaml").read_text("utf-8")
    assert "Surv(months, status) ~ arm" in text
    assert ("event: 4  # a guess" in text) != evident
    assert "`event`" in text
    assert "two_groups" not in text


def test_an_arm_without_events_does_not_make_every_outcome_certain():
    frame = TABLE.assign(status=TABLE["status"] * (TABLE["arm"] == TABLE["arm"].iloc[0]))
    [check] = [own for own in section(frame).checks if own.name == "Separation"]
    assert "some or all outcomes" in check.text


def test_imputation_is_offered_only_for_what_it_can_fill():
    for column, offered in (("x", True), ("stop", False)):
        frame = TABLE.assign(**{column: TABLE[column].mask(TABLE.index % 3 == 0)})
        checks = {own.name: own.text for own in section(frame, f"{SIMPLE} + x").checks}
        assert ("`impute" in checks["Missing values"]) == offered


def test_words_on_crossing_hazards_suit_the_predictor():
    rng, x = np.random.default_rng(1), np.tile([0.0, 1.0], 150)
    frame = pd.DataFrame({"stop": rng.weibull(0.7 + 2 * x), "status": 1})
    frame = frame.assign(arm=np.where(x, "new", "old"), x=x + rng.normal(0, 0.1, 300))
    assert "Compared with new, the restricted mean" in section(frame).answer
    checks = {own.name: own.text for own in section(frame, "Surv(stop, status) ~ x").checks}
    assert "into bands to compare curves" in checks["Proportional hazards"]


def test_comparisons_with_the_reference_have_a_sentence_of_their_own():
    frame = TABLE.assign(arm=np.resize(["a1", "a2", "a3", "a4"], len(TABLE)))
    first, rest = section(frame).answer.split(" as a whole. Between the other levels, the hazard")
    assert first.count(" vs ") == first.count(" vs a1") == 3
    assert rest.count(" vs ") == 3


def test_curves_of_recurrent_events_are_of_the_first():
    rng = np.random.default_rng(3)
    stops = rng.exponential(size=(40, 3)).cumsum(axis=1)
    frame = pd.DataFrame({"id": np.arange(120) // 3, "stop": stops.ravel(), "status": 1})
    frame["start"] = frame.groupby("id")["stop"].shift(fill_value=0)
    frame["arm"] = np.where(frame["id"] < 20, "a", "b")
    results = fit(frame, "Surv(start, stop, status) ~ arm", cluster="id", at=1)
    assert_close(results["survival"]["estimate"], (stops[:, 0] > 1).reshape(2, 20).mean(axis=1))
    assert results["fit"]["events"][0] == results["follow_up"]["events"].iloc[-1] == 120
    assert "time to the first event" in results.section.methods
    assert "left truncation" not in results.section.methods


def test_imputation_allows_for_gaps_that_go_with_a_competing_event():
    rng, n = np.random.default_rng(0), 20_000
    x = rng.normal(size=n)
    times = rng.exponential(size=(3, n)) / [0.3 * np.exp(0.5 * x), np.exp(0.6 * x), np.ones(n)]
    status = np.array(["relapse", "death", "none"])[times.argmin(axis=0)]
    frame = pd.DataFrame({"stop": times.min(axis=0), "status": status, "x": x})
    lost = frame.assign(x=frame["x"].mask(rng.random(n) < np.where(status == "death", 0.8, 0.1)))
    given = {"formula": "Surv(stop, status) ~ x", "event": "relapse", "censored": "none"}
    whole, imputed = fit(frame, **given), fit(lost, impute=5, **given)
    assert_close(imputed["coefficients"]["estimate"], whole["coefficients"]["estimate"], 0.04)
