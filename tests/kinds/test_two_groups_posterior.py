"""The posterior of two_groups against closed forms, quadrature and calibration."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from twinfer import UserError, analyse
from twinfer.bayes.draws import load_draws, save_draws
from twinfer.bayes.prior_spec import parse_prior
from twinfer.bayes.sampler import Goal, Target, sample_posterior
from twinfer.kinds.two_groups.normal_sample import NormalSample
from twinfer.present import posterior as wording

OLD = np.array([10.2, 9.4, 11.7, 8.9, 10.8, 12.6, 9.9, 10.45])
NEW = np.array([12.1, 15.3, 9.1, 13.85, 11.05, 16.9, 14.4, 12.9])
FLAT = {"mean": "flat", "sd": "flat"}


def fit(old, new, levels=("old", "new"), **settings):
    arms = np.repeat(levels, [len(old), len(new)])
    pairs = [*range(len(old)), *range(len(new))]
    frame = pd.DataFrame({"y": [*old, *new], "arm": arms, "pair": pairs})
    return analyse(frame, "two_groups", outcome="y", group="arm", levels=list(levels), **settings)


def distance(results, term, cdf, prior="given"):
    return stats.kstest(results.draws[prior][term].ravel(), cdf).statistic


@pytest.mark.parametrize("n", [5, 8])
def test_flat_priors_give_the_closed_form(n):
    results, squares = fit(OLD[:n], NEW, priors={"given": FLAT}), n * OLD[:n].var()
    mean = stats.t(n - 2, OLD[:n].mean(), np.sqrt(squares / n / (n - 2)))
    assert distance(results, "mean[old]", mean.cdf) < 0.02
    assert distance(results, "sd[old]", lambda sd: stats.chi2.sf(squares / sd**2, n - 2)) < 0.02


@pytest.mark.parametrize("n", [3, 4, 8])
def test_default_priors_give_the_t_interval_and_its_probabilities(n):
    claims = {"margin": 1, "better": "lower", "equivalence": [-1, 3]}
    results, d = fit(OLD[:n], NEW[:n], pair_by="pair", **claims), (NEW - OLD)[:n]
    t = stats.t(n - 1, d.mean(), stats.sem(d))
    assert distance(results, "difference", t.cdf, "default") < 0.02
    expected = [t.sf(0), t.cdf(1), t.cdf(3) - t.cdf(-1)]
    assert list(results["probabilities"]["probability"]) == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize(
    ("n", "mean", "sd", "mean_prior", "sd_prior"),
    [
        # Two modes in the SD: the data give way, or the prior does.
        (8, "normal(0, 1.6)", "half_cauchy(1)", stats.norm(0, 1.6), stats.halfcauchy(0, 1)),
        (4, "student_t(3, 0, 0.3)", "half_normal(9)", stats.t(3, 0, 0.3), stats.halfnorm(0, 9)),
        (3, "normal(-15, 0.5)", "gamma(2, 1)", stats.norm(-15, 0.5), stats.gamma(2)),
        (5, "student_t(1, 9, 1)", "student_t(2, 12, 0.5)", stats.t(1, 9, 1), stats.t(2, 12, 0.5)),
    ],
)
def test_priors_that_conflict_with_the_data_match_quadrature(n, mean, sd, mean_prior, sd_prior):
    results = fit(OLD[:n], NEW, priors={"given": {"mean": mean, "sd": sd}})
    means, sds = np.linspace(-20, 40, 2401)[:, None], np.geomspace(0.1, 100, 1200)
    squares = n * (OLD[:n].var() + (means - OLD[:n].mean()) ** 2)
    mass = (
        mean_prior.pdf(means) * sd_prior.pdf(sds) * sds ** (1 - n) * np.exp(-squares / 2 / sds**2)
    )
    for term, grid, axis in ("mean[old]", means[:, 0], 1), ("sd[old]", sds, 0):
        marginal = mass.sum(axis=axis) / mass.sum()
        cdf = marginal.cumsum() - marginal / 2
        assert distance(results, term, lambda x, at=grid, p=cdf: np.interp(x, at, p)) < 0.02


def test_simulation_based_calibration():
    rng, priors = np.random.default_rng(3), ["student_t(4, 1, 2)", "half_normal(3)"]
    ranks = []
    for seed in range(200):
        truth = 1 + 2 * rng.standard_t(4), abs(rng.normal(0, 3))
        y = rng.normal(*truth, 3)
        model = NormalSample(3, y.mean(), y.std(ddof=1), *map(parse_prior, priors))

        def terms(points, rng, model=model):
            return dict(zip(("mean", "sd"), model.draw(points, rng), strict=True))

        target = Target(model.log_density, model.modes(), terms)
        found = sample_posterior(target, np.random.SeedSequence(seed), Goal(500, 1.1, 16))
        ranks.append(
            [(x < value).mean() for x, value in zip(found.draws.values(), truth, strict=True)]
        )
    assert stats.kstest(ranks, "uniform").pvalue.min() > 0.01


def test_a_change_of_unit_changes_nothing_under_default_priors():
    plain, moved = fit(OLD[:3], NEW), fit(1e9 + 1e4 * OLD[:3], 1e9 + 1e4 * NEW)
    first, second = (r.row("posterior", term="difference") for r in (plain, moved))
    assert second["lower"] == pytest.approx(1e4 * first["lower"], abs=1e4 * 0.1 * first["sd"])


def test_the_log_scale_reports_the_ratio():
    logs, ratio = fit(np.log(OLD), np.log(NEW)), fit(OLD, NEW, scale="log", equivalence=1.25)
    columns = ["estimate", "lower", "upper"]
    expected = np.exp(list(logs.row("posterior", term="difference")[columns]))
    assert list(ratio.row("posterior", term="difference")[columns]) == pytest.approx(expected)
    draws = ratio.draws["default"]["difference"]
    inside = ((draws > 0.8) & (draws < 1.25)).mean()
    assert ratio.row("probabilities", event="equivalent")["probability"] == pytest.approx(inside)


@pytest.mark.parametrize(
    ("old", "priors", "message"),
    [
        (OLD[:4], FLAT, "at least 5 values"),
        (OLD[:4], {"sd": "flat"}, "at least 5 values"),
        (OLD[:2], {"mean": "flat", "sd": "half_cauchy(5)"}, "at least 3 values"),
        ([3, 3, 3], {"sd": "half_normal(5)"}, "collapses to zero"),
    ],
)
def test_a_posterior_without_finite_moments_is_refused(old, priors, message):
    with pytest.raises(UserError, match=message) as refusal:
        fit(old, NEW, priors={"given": priors})
    assert refusal.value.key == "priors.given"
    assert '"old"' in str(refusal.value)


@pytest.mark.parametrize("prior", ["normal(1e100, 1e-100)", "normal(1e30, 1)"])
def test_priors_beyond_floating_point_are_refused(prior):
    with pytest.raises(UserError, match="so far from the data"):
        fit(OLD, NEW, priors={"given": {"mean": prior, "sd": "half_normal(1)"}})


def test_a_constant_group_gives_the_other_groups_t_interval():
    results = fit([0] * 6, NEW)
    t = stats.t(7, NEW.mean(), stats.sem(NEW))
    assert distance(results, "difference", t.cdf, "default") < 0.02


def test_priors_are_said_to_disagree_only_when_they_do():
    named = {"difference": "the difference"}
    twins = wording.prior_sensitivity(fit(OLD, NEW, priors={"a": FLAT, "b": FLAT}), named)
    assert twins.passed
    assert "agreed within Monte Carlo error" in twins.text
    rivals = fit(OLD, NEW, priors={"a": FLAT, "b": {"mean": "normal(11, 0.2)"}})
    assert not wording.prior_sensitivity(rivals, named).passed
    alone = fit(OLD, NEW, priors={"a": FLAT})
    assert np.array_equal(alone.draws["a"]["difference"], rivals.draws["a"]["difference"])


def test_saved_draws_keep_any_name_and_open_in_arviz(tmp_path):
    results = fit(OLD, NEW, ("a/b", "薬 50%"), priors={"x/y": FLAT, "a": {}})
    draws = results.draws | {"z": {"chain": np.ones((2, 3)), ".": np.zeros((2, 3))}}
    first, second = tmp_path / "1.nc", tmp_path / "2.nc"
    save_draws(draws, first)
    save_draws(draws, second)
    assert first.read_bytes() == second.read_bytes()
    loaded = load_draws(first)
    assert [(name, [*terms]) for name, terms in loaded.items()] == [
        (name, [*terms]) for name, terms in draws.items()
    ]
    assert np.array_equal(loaded["x/y"]["sd[a/b]"], draws["x/y"]["sd[a/b]"])
    with warnings.catch_warnings(action="ignore"):
        import arviz

        opened = arviz.from_netcdf(first)
    row = results.row("posterior", prior="a", term="difference")
    assert float(arviz.ess(opened.posterior)["difference"]) == pytest.approx(row["ess_bulk"], 0.01)
    assert "mean[a%2Fb]" in opened["posterior_x%2Fy"]


@pytest.mark.parametrize(
    ("n", "gap", "scale", "df"),
    [(5, 2, 1e-4, 1), (30, 3.5, 0.003, 3), (30, 5, 1e-4, 3), (3000, 2, 1, 200)],
)
def test_rare_escapes_from_a_narrow_student_t_prior_count_in_the_sd(n, gap, scale, df):
    y = np.random.default_rng(n).normal(size=n)
    y = (y - y.mean()) / y.std(ddof=1) + gap / np.sqrt(n)
    frame = pd.DataFrame({"y": np.r_[y, y], "g": ["a"] * n + ["b"] * n})
    priors = {"p": {"mean": f"student_t({df}, 0, {scale})", "sd": "half_normal(3)"}}
    results = analyse(frame, "two_groups", outcome="y", group="g", priors=priors)

    # The joint density of mean and SD on a plain grid, stretched to resolve the prior's spike.
    stretch = np.linspace(-1, 1, 4001) * np.arcsinh(30 / scale)
    mean, sd = scale * np.sinh(stretch), np.exp(np.linspace(-3, 3, 600))[:, None]
    log_prior = stats.t.logpdf(mean / scale, df) + np.log(np.cosh(stretch)) - sd**2 / 18
    density = log_prior - (n - 1) * np.log(sd) - (n - 1 + n * (mean - y.mean()) ** 2) / sd**2 / 2
    weights = np.exp(density - density.max()).sum(axis=0)
    expected_sd = np.sqrt(np.cov(mean, aweights=weights, ddof=0))

    row = results.row("posterior", term="mean[a]")
    assert row["estimate"] == pytest.approx(
        np.average(mean, weights=weights), abs=expected_sd / 100
    )
    assert row["sd"] == pytest.approx(expected_sd, rel=0.01)
    assert results.row("posterior", term="difference")["sd"] == pytest.approx(row["sd"] * 2**0.5)
