"""A binary outcome in `two_groups`, against R, closed forms and enumeration."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

import twinfer
from twinfer import UserError
from twinfer.kinds.two_groups import figures, wording
from twinfer.plotting.style import house_style
from twinfer.stats import paired_proportions, proportions
from views import view_of

R = list(pd.read_csv(Path(__file__).parent / "risks_r/expected.csv").itertuples())
ARMS = {"outcome": "y", "group": "arm", "levels": ["old", "new"]}


def arms(a, n, b, m):
    y = ["yes"] * a + ["no"] * (n - a) + ["yes"] * b + ["no"] * (m - b)
    return pd.DataFrame({"arm": ["old"] * n + ["new"] * m, "y": y})


def pairs(both, old, new, neither):
    kinds = [(1, 1)] * both + [(1, 0)] * old + [(0, 1)] * new + [(0, 0)] * neither
    rows = [
        (pair, arm, ["no", "yes"][had])
        for pair, kind in enumerate(kinds)
        for arm, had in zip(["old", "new"], kind, strict=True)
    ]
    return pd.DataFrame(rows, columns=["pair", "arm", "y"])


def compare(frame, **settings):
    return twinfer.analyse(frame, "two_groups", **ARMS | {"bayes": False} | settings)


def span(results, table, **keys):
    return results.row(table, **keys)[["estimate", "lower", "upper"]].tolist()


@pytest.mark.parametrize("r", R)
def test_risks_tests_and_the_odds_ratio_are_rs(r):
    results = compare(arms(r.a, r.n, r.b, r.m), measure="odds_ratio", margin=3, better="lower")
    assert span(results, "risks", group="new") == pytest.approx([r.b / r.m, r.lower, r.upper])
    odds = [r.odds_ratio, r.odds_lower, r.odds_upper]
    assert span(results, "effects", measure="odds_ratio") == pytest.approx(odds, rel=3e-3)
    p = results["tests"].set_index("test")["p_value"]
    assert [p["chi_square"], p["fisher"]] == pytest.approx([r.chi_square, r.fisher])
    if r.below_3 < 0.5:
        assert p["non_inferiority"] == pytest.approx(r.below_3, rel=1e-5, abs=1e-9)


@pytest.mark.parametrize("r", R)
def test_mcnemar_and_its_odds_ratio_are_rs(r):
    results = compare(pairs(4, r.a, r.b, 7), pair_by="pair")
    assert results.row("tests", test="mcnemar").p_value == pytest.approx(r.mcnemar)
    lower = results.row("effects", measure="odds_ratio").lower
    assert lower / (1 + lower) == pytest.approx(r.discordant_lower)


def test_intervals_for_pairs_cover_as_often_as_they_say():
    chances = np.array([[0.5, 0.2], [0.1, 0.2]])
    drawn = np.random.default_rng(1).multinomial(60, chances.ravel(), 1500).reshape(-1, 2, 2)
    for name, truth in (("risk_difference", 0.1), ("risk_ratio", 0.4 / 0.3)):
        _, lower, upper = np.transpose([getattr(paired_proportions, name)(t, 0.95) for t in drawn])
        assert np.mean((lower < truth) & (truth < upper)) == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize(
    ("measure", "margin", "other"), [("risk_difference", 0.1, 0.3), ("risk_ratio", 1.5, 0.3)]
)
def test_a_margin_is_wrongly_cleared_as_often_as_stated(measure, margin, other):
    """Summed exactly over every result of a trial whose new treatment is just at the margin."""
    n = 150
    events = np.indices((70, 90)).reshape(2, -1)
    chances = stats.binom.pmf(events, n, [[0.2], [other]]).prod(axis=0)
    with np.errstate(all="ignore"):
        upper = getattr(proportions, measure)(events, np.full_like(events, n), 0.95)[2]
    assert chances[upper < margin].sum() == pytest.approx(0.025, abs=0.004)
    for at in np.argsort(np.abs(upper - margin))[:4]:
        frame = arms(events[0, at], n, events[1, at], n)
        found = compare(frame, measure=measure, margin=margin, better="lower")
        shown = found.row("tests", test="non_inferiority").p_value < 0.025
        assert shown == (upper[at] < margin)


def test_equivalence_is_shown_just_when_its_interval_lies_within_the_bounds():
    frame = arms(30, 100, 36, 100)
    test = compare(frame, equivalence=0.3).row("tests", test="equivalence")
    at_limit = compare(frame, equivalence=test.upper).row("tests", test="equivalence")
    assert at_limit.p_value == pytest.approx(0.05)


def test_the_number_needed_to_treat_inverts_the_difference():
    results = compare(arms(52, 307, 27, 295))
    difference = np.array(span(results, "effects", measure="risk_difference"))
    needed = span(results, "effects", measure="number_needed_to_treat")
    assert needed == pytest.approx(-1 / difference)
    unclear = compare(arms(10, 50, 8, 50)).row("effects", measure="number_needed_to_treat")
    assert (unclear.estimate, unclear.upper) == pytest.approx((25, np.inf))


def test_the_posterior_is_the_conjugate_one():
    results = compare(arms(9, 40, 4, 45), bayes=True, margin=0.05, better="lower")
    old, new = stats.beta(9.5, 31.5), stats.beta(4.5, 41.5)
    for event, shift, side in (("greater", 0, new.sf), ("non_inferior", 0.05, new.cdf)):
        exact = integrate.quad(lambda p, s=shift, f=side: old.pdf(p) * f(p + s), 0, 1)[0]
        found = results.row("probabilities", event=event).probability
        assert found == pytest.approx(exact, abs=0.006)
    log_odds = special.digamma([4.5, 31.5, 41.5, 9.5]) @ [1, 1, -1, -1]
    found = results.row("posterior", term="odds_ratio").estimate
    assert found == pytest.approx(np.exp(log_odds), rel=0.02)


@pytest.mark.parametrize("measure", ["risk_difference", "risk_ratio", "odds_ratio"])
@pytest.mark.parametrize(
    "frame", [arms(0, 9, 0, 9), arms(0, 9, 4, 9), arms(9, 9, 9, 9), pairs(0, 0, 0, 5)]
)
@pytest.mark.filterwarnings("error")
def test_no_events_or_all_events_give_a_whole_section(frame, measure):
    pairing = {"pair_by": "pair"} if "pair" in frame else {}
    view = view_of(frame, "two_groups", measure=measure, **ARMS, **pairing)
    section = wording.write(view)
    assert f"occurred in {view.results['risks']['events'][1]} of" in section.answer
    assert "nan" not in f"{section.answer} {section.paragraphs} {section.tables}"
    with house_style():
        assert next(figures.draw(view)).role == "main"


def test_the_answer_gives_counts_before_the_effect():
    view = view_of(arms(52, 307, 27, 295), "two_groups", {"y": "relapse"}, **ARMS)
    assert wording.write(view).answer == (
        "Among 602 observations, relapse occurred in 27 of 295 (9.2%) for new and 52 of 307 "
        "(16.9%) for old. The risk was lower for new than for old: risk difference −7.8 "
        "percentage points (95% CI −13.2 to −2.4; p = 0.005)."
    )


def test_numbers_stay_a_quantity_until_an_event_is_named():
    frame = arms(5, 20, 9, 20).assign(y=lambda f: (f["y"] == "yes").astype(int))
    assert "groups" in compare(frame).tables
    assert compare(frame, event=1)["risks"]["events"].tolist() == [5, 9]
    assert compare(frame, event=0)["risks"]["events"].tolist() == [15, 11]


@pytest.mark.parametrize(
    ("y", "settings", "message"),
    [
        (["well", "ill"], {}, "which level to count"),
        (["well", "ill", "dead", "ill"], {}, "have two levels"),
        (["dead"], {"event": "died"}, 'never "died"'),
        (["no", "yes"], {"margin": 10, "better": "lower"}, "give 0.1"),
        (["no", "yes"], {"scale": "log"}, "risk_ratio"),
        (["no", "yes"], {"priors": {"a": {"mean": "flat"}}}, "no mean or SD"),
        ([0, 1], {"measure": "risk_ratio"}, "event: 1"),
    ],
)
def test_settings_that_do_not_suit_the_outcome_are_refused(y, settings, message):
    with pytest.raises(UserError, match=message):
        compare(arms(0, 8, 0, 8).assign(y=y * (16 // len(y))), **settings)


def test_the_prior_of_one_risk_is_called_a_beta():
    found = twinfer.analyse(arms(5, 30, 9, 30), "two_groups", **ARMS)
    assert "beta (0.5, 0.5) for each group's risk" in found.section.methods


def test_an_odds_ratio_is_quoted_without_the_measures_that_case_control_sampling_distorts():
    frame = pd.DataFrame({"g": list("ab") * 30, "y": ["no", "yes", "yes", "yes", "no", "no"] * 10})
    settings = {"outcome": "y", "group": "g", "measure": "odds_ratio"}
    section = twinfer.analyse(frame, "two_groups", **settings).section
    pasted = " ".join([section.answer, *section.paragraphs, *section.tables[0].header]).lower()
    assert "odds ratio" in pasted
    assert not any(name in pasted for name in ("risk ratio", "risk difference", "needed to treat"))
