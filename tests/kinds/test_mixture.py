"""Mixtures against mclust, JAGS and known populations."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from twinfer import UserError, analyse
from twinfer.kinds.mixture import figures, posterior, skewed, wording
from twinfer.kinds.mixture.derivatives import derivatives
from twinfer.kinds.mixture.facts import Assignment, Emptiness, Values
from twinfer.kinds.mixture.likelihood import Mixtures, log_likelihood, pointwise
from twinfer.kinds.mixture.nodes import condense
from twinfer.kinds.mixture.settings import Settings
from twinfer.kinds.mixture.shapes import _generalised_t, best_shape
from twinfer.kinds.mixture.ties import distinct_values
from twinfer.plotting.style import house_style
from twinfer.present.view import View


def ideal(n, mean=0, sd=1):
    """A sample with no noise: in R, qnorm((1:n - 0.5) / n, mean, sd)."""
    return mean + sd * special.ndtri((np.arange(n) + 0.5) / n)


OVERLAPPING = np.append(ideal(45), ideal(75, 3.5, 1.4))
APART = np.append(ideal(80), ideal(120, 5, 1.2))


def fit(y, **settings):
    return analyse(pd.DataFrame({"y": y}), "mixture", outcome="y", **settings)


def viewed(y, **settings):
    config = Settings(kind="mixture", data="table", outcome="y", **settings)
    return View("mixture", config, fit(y, **settings), load_data=None)


def failed(view):
    return {check.name: check.text for check in wording.write(view).checks if check.passed is False}


def estimates(results, name):
    table = results["posterior"]
    return list(table.loc[table["term"].str.startswith(name), "estimate"])


def test_maximum_likelihood_matches_mclust():
    results = fit(OVERLAPPING, components=[1, 2], bayes=False)
    # Mclust(y, G, "V", control = emControl(tol = 1e-14)), whose BIC has the other sign.
    table = results["bic"].set_index("model").loc[["1", "2"]]
    assert list(table["log_likelihood"]) == pytest.approx([-259.712229, -252.895703], abs=1e-4)
    assert list(table["bic"]) == pytest.approx([528.999442, 529.728865], abs=1e-3)
    expected = [0.000075, 3.495832, 0.985358, 1.393318, 0.374263, 0.625737]
    found = results.rows("maximum_likelihood", components=2)["estimate"]
    assert list(found) == pytest.approx(expected, abs=1e-3)


def test_derivatives_are_those_of_the_likelihood():
    nodes = condense(distinct_values(OVERLAPPING.round(1)))
    point, steps = np.array([-1, 0.2, 1, -0.5, -3.2, -0.8, -1, 0.4]), 1e-5 * np.eye(8)

    def height(points):
        return pointwise(Mixtures.from_points(points), nodes) @ nodes.counts

    [gradient], [hessian] = derivatives(nodes, point[None])
    assert gradient == pytest.approx((height(point + steps) - height(point - steps)) / 2e-5, 1e-5)
    rise = derivatives(nodes, point + steps)[0] - derivatives(nodes, point - steps)[0]
    assert hessian == pytest.approx(rise / 2e-5, rel=1e-5, abs=1e-5)


def test_wald_errors_of_separate_populations_are_the_textbook_ones():
    results = fit(np.append(ideal(100), ideal(300, 50, 2)), components=2, bayes=False)
    expected = [0.1, 2 / 300**0.5, 200**-0.5, 2 / 600**0.5, *[(0.25 * 0.75 / 400) ** 0.5] * 2]
    assert list(results["maximum_likelihood"]["std_error"]) == pytest.approx(expected, rel=0.01)


def test_the_posterior_and_membership_match_jags():
    priors = {"mean": "normal(0, 10)", "precision": "gamma(2, 2)", "weight": "dirichlet(3)"}
    results = fit(OVERLAPPING, components=2, priors={"given": priors})
    # 300,000 draws of JAGS 4.3.2, with a latent label for each row and sorted means.
    means = [0.1736, 3.5810, 1.1221, 1.3721, 0.4143, 0.5857]
    sds = np.array([0.3830, 0.3488, 0.2347, 0.2138, 0.1005, 0.1005])
    assert np.abs((results["posterior"]["estimate"] - means) / sds).max() < 0.06
    assert list(results["posterior"]["sd"]) == pytest.approx(sds, rel=0.06)
    row = results["membership"].iloc[49]
    assert (row["value"], row["component"]) == (OVERLAPPING[49], 1)
    assert row["probability_2"] == pytest.approx(0.3815, abs=0.02)


def test_loo_of_one_normal_matches_exact_leave_one_out():
    y = ideal(150, 20, 3)
    rests = np.array([np.delete(y, index) for index in range(len(y))])
    scales = rests.std(axis=1, ddof=1) * np.sqrt(1 + 1 / 149)
    exact = stats.t.logpdf(y, 148, rests.mean(axis=1), scales).sum()
    assert fit(y, components=1).row("comparison", model="1")["elpd_loo"] == pytest.approx(
        exact, abs=0.15
    )


def test_the_cut_point_is_where_the_components_cross():
    cut = fit(np.append(ideal(300), ideal(900, 5)), components=2)["cut_points"].iloc[0]
    assert cut["estimate"] == pytest.approx(2.5 - np.log(3) / 5, abs=0.02)
    assert cut["lower"] < cut["estimate"] - 0.1 < cut["estimate"] + 0.1 < cut["upper"]


@pytest.mark.parametrize(
    ("origin", "unit"), [(0, 1), (1e9, 1e3), (0, -1e-12), (0, 1e-200), (0, 1e200)]
)
def test_the_default_analysis_ignores_origin_and_unit(origin, unit):
    results = fit(origin + unit * APART, components=[1, 2, 3])
    assert results["fit"]["components"].item() == 2
    means = (np.array(estimates(results, "mean")) - origin) / unit
    assert sorted(means) == pytest.approx([0, 5], abs=0.03)
    assert results["posterior"]["sd"][0] / abs(unit) == pytest.approx(0.12, abs=0.02)


def test_a_small_population_and_six_populations_are_found():
    small = fit(np.append(ideal(380), ideal(20, 6)), components=[1, 2])
    assert estimates(small, "weight") == pytest.approx([0.95, 0.05], abs=0.01)
    six = fit(np.concatenate([ideal(60, 7 * k, 1 + k / 10) for k in range(6)]), components=6)
    assert estimates(six, "mean") == pytest.approx(7 * np.arange(6), abs=0.1)


@pytest.mark.parametrize(
    "y",
    [np.exp(ideal(400, 0, 0.7)), 9 - np.exp(ideal(400, 0, 0.7)), np.abs(ideal(201, 1e-4))],
    ids=["lognormal", "left", "half-normal"],
)
def test_one_skewed_population_stays_one(y):
    view = viewed(y, components=[1, 2, 3])
    assert list(view.results["fit"].iloc[0]) == [1, "skewed"]
    assert ("scale: log" in failed(view)["Other shapes"]) == (stats.skew(y) > 0)


@pytest.mark.parametrize("bayes", [True, False])
@pytest.mark.parametrize(
    ("population", "shape"),
    [
        (stats.randint(18, 81), "short_tailed"),
        (stats.truncnorm(-2, 0.6), "short_tailed"),
        (stats.trapezoid(0.2, 0.8), "short_tailed"),
        (stats.t(2), "long_tailed"),
        (stats.laplace(), "long_tailed"),
        (stats.expon(), "skewed"),
    ],
    ids=["ages", "cut off", "trapezoid", "t", "Laplace", "exponential"],
)
def test_one_flat_or_long_tailed_population_stays_one(population, shape, bayes):
    y = population.ppf(special.ndtr(ideal(600)))
    view = viewed(y, components=[1, 2], bayes=bayes)
    assert list(view.results["fit"].iloc[0]) == [1, shape]
    assert view.results.fact(Values).median[0] == pytest.approx(np.median(y))
    assert "population, with median" in wording.write(view).answer


def test_two_overlapping_peaks_are_not_taken_for_a_flat_top():
    answer = wording.write(viewed(np.append(ideal(150), ideal(150, 3.2)), components=[1, 2])).answer
    assert "best described as 2 normal populations" in answer


@pytest.mark.parametrize(
    "population", [stats.beta(1.5, 3), stats.truncnorm(-1, 2), stats.t(3), stats.gennorm(1.2)]
)
def test_a_shape_is_a_density_as_likely_as_the_true_one(population):
    y = population.ppf(special.ndtr(ideal(300)))
    nodes = condense(distinct_values(y))
    shape, x = best_shape(nodes), np.linspace(-300, 300, 600_001)
    assert np.trapezoid(shape.density(x), x) == pytest.approx(1, abs=0.002)
    found = shape.pointwise(nodes) @ nodes.counts - 300 * np.log(nodes.unit)
    assert found == pytest.approx(population.logpdf(y).sum(), abs=2)


def test_a_shape_is_as_likely_as_a_global_search_makes_it():
    nodes = condense(distinct_values(np.r_[ideal(60, 0, 0.3), ideal(140, 3, 0.6)]))
    bounds = [(-3, 3), (-3, 3), (-3, 3), (0, 3), (-0.8, 5)]
    searched = optimize.differential_evolution(
        lambda at: -_generalised_t(nodes.values, at) @ nodes.counts, bounds, seed=1, tol=1e-4
    )
    assert best_shape(nodes).pointwise(nodes) @ nodes.counts > -searched.fun - 0.1


def test_the_log_scale_finds_the_lognormal_and_keeps_likelihoods_comparable():
    y = np.exp(ideal(400, 2, 0.7))
    results = fit(y, scale="log", components=[1, 2])
    assert list(results["fit"].iloc[0]) == [1, "normal"]
    exact = stats.lognorm.logpdf(y, np.log(y).std(), scale=np.exp(2)).sum()
    assert results.row("bic", model="1")["log_likelihood"] == pytest.approx(exact, abs=1e-3)


def test_the_skewed_density_integrates_to_one():
    x = np.linspace(-3, 400, 400_001)
    draws = {"bend": [0.5, 0.5], "power": [0.7, 0.01], "mean": [-1, 0], "sd": [1.5, 1]}
    densities = np.exp(skewed.log_densities({k: np.array(v) for k, v in draws.items()}, x))
    assert np.trapezoid(densities, x) == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize(
    ("y", "settings"),
    [
        (ideal(2000, 5, 0.7).round(), {}),
        (ideal(100_000, 140, 2.5).round(), {}),
        (np.append(ideal(700, 130, 15).round(), ideal(700, 130, 15).round(-1)), {}),
        (np.exp(ideal(1000, 1.4, 0.6)).round(), {"scale": "log"}),
    ],
    ids=["coarse", "many", "round numbers", "log"],
)
def test_rounding_makes_no_population(y, settings):
    assert list(fit(y, components=[1, 2], **settings)["fit"].iloc[0]) == [1, "normal"]


def test_no_component_collapses_onto_a_rounded_value():
    assert min(estimates(fit(ideal(300, 5, 1.3).round(), components=3), "sd")) > 0.5


def test_a_pile_is_set_aside_and_reported():
    view = viewed(np.append(ideal(200, 10, 2), [7.0] * 50), components=[1, 2])
    assert estimates(view.results, "") == pytest.approx([10, 2, 1], abs=0.03)
    assert view.n == 200
    assert "50 at 7" in failed(view)["Piled values"]
    assert view.results["membership"]["component"].isna().sum() == 50


def heaped(y, step, share=0.4):
    return np.where(np.arange(len(y)) % 10 < 10 * share, (y / step).round() * step, y)


@pytest.mark.parametrize(
    ("y", "means"),
    [
        (heaped(ideal(1000, 3300, 400), 100).round(), [3300]),
        (heaped(ideal(300, 10, 2), 1), [10]),
        (heaped(heaped(ideal(20_000, 80, 11), 10, 0.3), 5, 0.6).round(), [80]),
        (np.append(ideal(200, 50, 10), ideal(50, 100, 0.3)).round(), [50, 100]),
        (np.append(ideal(400, 50, 10), ideal(100, 60, 0.3)).round(), [50, 60]),
        (np.append(ideal(500, 10, 0.45), ideal(500, 20, 0.45)).round(), [10, 20]),
    ],
    ids=["hundreds", "whole numbers", "fives and tens", "narrow", "narrow within", "both narrow"],
)
def test_rounded_rows_are_never_left_out(y, means):
    results = fit(y, components=[1, 2])
    assert results.row("rows", step="analysed")["rows"] == len(y)
    assert estimates(results, "mean") == pytest.approx(means, rel=0.01)
    assert min(estimates(results, "sd")) > 0.35


def test_a_detection_limit_is_a_pile():
    distinct = distinct_values(np.maximum(ideal(500, 10, 3), 7).round(1))
    assert list(distinct.values[distinct.piled]) == [7]


def test_mass_on_an_empty_component_is_sampled():
    priors = {"mean": "normal(0, 100)", "sd": "half_normal(10)", "weight": "dirichlet(1)"}
    y = np.append(ideal(15), ideal(15, 5))
    view = viewed(y, components=2, priors={"wide": priors})
    assert view.results.fact(Assignment).nearly_empty > 0.05
    assert "priors alone" in failed(view)["Distinct populations"]


def test_a_rarely_empty_component_widens_the_posterior_as_in_jags():
    priors = {"mean": "normal(0, 5)", "sd": "half_normal(3)", "weight": "dirichlet(1)"}
    table = fit(OVERLAPPING, components=2, priors={"given": priors})["posterior"]
    # 500,000 steps of JAGS 4.3.2, with a latent label for each row and sorted means.
    means = [0.202, 3.403, 1.192, 1.533, 0.388, 0.612]
    assert list(table["estimate"]) == pytest.approx(means, abs=0.025)
    assert list(table["sd"]) == pytest.approx([0.687, 0.546, 0.434, 0.351, 0.172, 0.172], rel=0.1)


def test_moments_count_an_empty_component_too_rare_for_the_chains():
    rng = np.random.default_rng(55)
    y = np.append(rng.normal(-2.07, 1.18, 80), rng.normal(1.5, 1.13, 120))
    means = ["normal(-1, 10)", "normal(1, 10)"]
    priors = {"mean": means, "precision": "gamma(0.5, 0.5)", "weight": "dirichlet(1)"}
    view = viewed(y, components=2, priors={"given": priors})
    table = view.results["posterior"].set_index("term").loc[["mean[1]", "mean[2]", "weight[1]"]]
    # 8 million steps of random-walk Metropolis, with umbrella sampling of the smaller weight.
    # Without the empty component, the means' SDs are 0.82 and 0.47.
    assert view.results.fact(Emptiness).chances["given"] == pytest.approx(0.0030, rel=0.15)
    assert list(table["estimate"]) == pytest.approx([-1.416, 1.474, 0.487], abs=0.04)
    assert list(table["sd"]) == pytest.approx([0.918, 0.611, 0.207], rel=0.06)
    assert "probability of 0.3%" in wording.write(view).tables[0].note


def test_vague_priors_are_refused_only_where_a_component_may_be_empty():
    priors = {"vague": {"mean": "normal(0, 100)", "precision": "gamma(0.01, 0.01)"}}
    means = estimates(fit(APART, components=2, priors=priors), "mean")
    assert means == pytest.approx([0, 5], abs=0.03)
    with pytest.raises(UserError, match="too vague for 2 components"):
        fit(np.append(ideal(15), ideal(15, 4)), components=2, priors=priors)


@pytest.mark.parametrize("far", [[1e6], [9, 14]])
def test_a_few_outliers_are_not_called_a_population(far):
    answer = wording.write(viewed(np.append(ideal(300), far), components=[1, 2, 3])).answer
    assert "one long-tailed population" in answer or "outliers rather than" in answer


def test_a_choice_that_misses_the_full_standard_gives_way(monkeypatch):
    in_full = posterior._Fitter.in_full

    def stuck_with_two(self, model, prior):
        found = in_full(self, model, prior)
        return replace(found, goal=replace(found.goal, ess=10**9)) if model == "2" else found

    monkeypatch.setattr(posterior._Fitter, "in_full", stuck_with_two)
    view = viewed(APART, components=[1, 2])
    assert not view.results.row("comparison", model="2")["resolved"]
    assert "BIC strongly favours" in failed(view)["Candidates"]


def test_condensed_rows_keep_the_likelihood():
    rng = np.random.default_rng(1)
    y = np.concatenate(
        [rng.normal(0, 1, 70_000), rng.normal(3, 2, 29_000), rng.normal(15, 0.3, 1000)]
    )
    nodes = condense(distinct_values(y))
    means, sds, weights = np.array([[0, 3, 15], [1, 2, 0.3], [0.7, 0.29, 0.01]])[:, :, None]
    exact = np.log((weights * stats.norm.pdf(y, means, sds)).sum(axis=0)).sum()
    fits = Mixtures((means - nodes.origin) / nodes.unit, np.log(sds / nodes.unit), np.log(weights))
    assert len(nodes.values) < 260
    assert log_likelihood(fits, nodes)[0] - len(y) * np.log(nodes.unit) == pytest.approx(
        exact, abs=0.05
    )


def test_an_unresolved_model_fails_only_if_it_is_the_one_asked_for(monkeypatch):
    monkeypatch.setattr(posterior, "_COMPARISON_BUDGET", 15_000)
    view = viewed(APART, components=[2, 6])
    row = view.results.row("comparison", model="6")
    assert not row["resolved"]
    assert np.isnan(row["elpd_loo"])
    assert "unresolved" in wording.write(view).tables[1].rows[-1]
    monkeypatch.setattr(posterior, "_REPORT_BUDGET", 15_000)
    with pytest.raises(UserError, match="unresolved"):
        fit(APART, components=6)


@pytest.mark.parametrize(
    ("y", "settings", "message"),
    [
        (APART, {"priors": {"p": {"mean": "flat"}}}, "no flat prior"),
        (APART, {"priors": {"p": {"weight": "flat"}}}, r"dirichlet\(1\)"),
        (APART, {"priors": {"p": {"sd": "gamma(1, 1)", "precision": "gamma(1, 1)"}}}, "Keep one"),
        (APART, {"priors": {"p": {"mean": ["normal(0, 1)"] * 2}}}, "components: 2"),
        (APART, {"scale": "log"}, "above 0"),
        (APART[:12], {"components": 3}, "at least 15 rows"),
        (np.append(APART, 1.2e10), {}, "too far to fit them together"),
        (np.ones(30), {}, "1 different value"),
    ],
)
def test_refusals(y, settings, message):
    with pytest.raises(ValueError, match=message):
        fit(y, **settings)


@pytest.mark.parametrize(
    ("y", "settings", "opening"),
    [
        (np.exp(APART), {"scale": "log", "bayes": False}, "as 2 lognormal populations"),
        (ideal(6), {}, "as one normal population"),
        (np.exp(ideal(200)), {"bayes": False}, "as one skewed population"),
    ],
)
def test_other_outcomes_are_worded_and_drawn(y, settings, opening):
    view = viewed(y, **settings)
    section = wording.write(view)
    assert opening in section.answer
    assert "nan" not in repr(section).split()
    with house_style():
        charts = list(figures.draw(view))
        charts[0].figure.savefig(io.BytesIO(), format="svg")
    assert [chart.role for chart in charts].count("main") == 1


def test_a_far_value_hides_no_regular_maximum():
    y = np.round(np.append(np.random.default_rng(13).lognormal(2.3, 0.22, 143), 20.5), 1)
    heights = fit(y, components=[2, 3], bayes=False)["bic"].set_index("model")["log_likelihood"]
    assert heights["3"] >= heights["2"]


def test_logarithms_are_not_suggested_for_a_tail_to_the_left():
    y = np.append(170 + 9 * np.expm1(0.25 * ideal(199)) / 0.25, 57)
    assert y.mean() > np.median(y)
    assert not fit(y, bayes=False).fact(Values).suits_logs
