"""The sampler against known distributions, and its diagnostics against R."""

from dataclasses import astuple

import numpy as np
import pytest
from scipy import signal, special, stats

from twinfer.bayes.convergence import diagnose
from twinfer.bayes.estimates import summarise_draws
from twinfer.bayes.modes import Mode, find_modes
from twinfer.bayes.prior_spec import parse_prior
from twinfer.bayes.priors import log_prior
from twinfer.bayes.sampler import Target, sample_posterior
from twinfer.errors import UserError
from twinfer.kinds.mixture.loo import psis_loo

INDEX = np.arange(1200)
# In R: qnorm(((i * i * 7919 + i * 104729) %% 10007 + 0.5) / 10007), for i in 0:1199.
SCORES = special.ndtri(((INDEX * INDEX * 7919 + INDEX * 104729) % 10007 + 0.5) / 10007)


def sampled(log_density, starts=None, *, modes=None, seed=1, **options):
    def terms(points, _):
        return {"first": points[:, 0], "last": points[:, -1]}

    target = Target(log_density, modes or find_modes(log_density, starts), terms, **options)
    return sample_posterior(target, np.random.SeedSequence(seed))


def assert_follows(posterior, cdf, term="first"):
    assert posterior.converged
    assert posterior.ess >= 10_000
    assert posterior.r_hat <= 1.01
    # Kolmogorov's distance, whose 0.1% point is 0.0195 at 10,000 independent draws.
    assert stats.kstest(posterior.draws[term].ravel(), cdf).statistic < 0.02


@pytest.mark.parametrize(
    ("persistence", "expected"),
    [
        # rhat, ess_bulk, ess_tail and mcse_mean in R's posterior package.
        (0, [1.01122345046, 1184.25351328, 1065.38403106, 0.0221570514453]),
        (0.8, [1.05376384683, 104.692454973, 282.501143882, 0.1245031927]),
    ],
)
def test_diagnostics_match_r_on_skewed_tied_chains(persistence, expected):
    chains = signal.lfilter([1], [1, -persistence], SCORES).reshape(4, 300)
    chains[3] = 1.2 * chains[3] + 0.3
    assert astuple(diagnose(np.exp(chains / 2).round(1))) == pytest.approx(expected, rel=1e-6)


def test_stuck_or_infinite_chains_never_pass():
    assert diagnose(np.ones((4, 100))).r_hat == np.inf
    assert diagnose(np.repeat([[1.0], [2], [3], [4]], 100, axis=1)).r_hat > 2
    assert diagnose(np.append(SCORES[1:], np.inf).reshape(4, 300)).ess_bulk == 0


def test_psis_loo_matches_r():
    y = np.array([-1, 0.2, 0.9, 3, 7])
    found = psis_loo(stats.norm.logpdf(y, SCORES[:, None] / 2, np.exp(SCORES[::-1, None] / 5)))
    # loo(ll, r_eff = rep(1, 5))
    elpd = [-1.85989316736, -1.14920734669, -1.96420524732, -16.9360080691, -85.6118031873]
    assert found.elpd == pytest.approx(elpd, rel=1e-6)
    assert found.pareto_k == pytest.approx([0.684076, 0.959862, 0.974843, 2.569396, 8.568444], 1e-5)


def test_a_skewed_posterior():
    posterior = sampled(lambda x: (x - np.exp(x)).sum(axis=1), np.ones((1, 6)))
    assert_follows(posterior, stats.gumbel_l.cdf)


def test_a_curved_posterior():
    posterior = sampled(lambda x: -(x[:, 0] ** 2 + (x[:, 1] - x[:, 0] ** 2) ** 2) / 2, [[1, 0]])
    assert_follows(posterior, stats.norm.cdf)


def test_distant_modes_with_heavy_tails_get_their_shares():
    parts = [stats.t(3, -40, 0.1), stats.t(3, 25, 3)]

    def log_density(x):
        return np.log(0.15 * parts[0].pdf(x[:, 0]) + 0.85 * parts[1].pdf(x[:, 0]))

    posterior = sampled(log_density, [[-41.0], [0], [30]])
    assert_follows(posterior, lambda x: 0.15 * parts[0].cdf(x) + 0.85 * parts[1].cdf(x))


def test_a_poor_first_guess_is_mended():
    guess = Mode(np.full(3, 6.0), 0.1 * np.eye(3))
    assert_follows(sampled(lambda x: -(x * x).sum(axis=1) / 2, modes=[guess]), stats.norm.cdf)


def test_a_hundred_dimensions():
    guess = Mode(np.zeros(100), np.eye(100))
    posterior = sampled(lambda x: -(x * x).sum(axis=1) / 2, modes=[guess])
    assert_follows(posterior, stats.norm.cdf, "last")


def test_the_budget_is_kept_and_a_miss_is_admitted():
    evaluated = []

    def ring(x):
        evaluated.append(len(x))
        return -np.square(np.linalg.norm(x, axis=1) - 1) * 1e6

    posterior = sampled(ring, modes=[Mode(np.eye(4)[0], np.eye(4))], budget=40_000)
    assert not posterior.converged
    assert sum(evaluated) < 44_000


def test_the_seed_alone_sets_the_draws():
    runs = [sampled(lambda x: -(x[:, 0] ** 4), [[1.0]], seed=seed) for seed in (1, 1, 2)]
    first, again, other = (run.draws["first"] for run in runs)
    assert np.array_equal(first, again)
    assert not np.array_equal(first[:, :50], other[:, :50])


@pytest.mark.parametrize(
    ("text", "distribution"),
    [
        ("normal(-1, 2.5)", stats.norm(-1, 2.5)),
        ("student_t(3, 1, 2)", stats.t(3, 1, 2)),
        ("half_normal(2)", stats.halfnorm(0, 2)),
        ("half_cauchy(5)", stats.halfcauchy(0, 5)),
        ("gamma(0.5, 4)", stats.gamma(0.5, scale=0.25)),
    ],
)
def test_priors_keep_their_text_and_density_in_any_unit(text, distribution):
    prior, x = parse_prior(text), np.array([0.1, 1, 7])
    assert str(prior) == text
    for found in log_prior(prior, x), log_prior(prior.in_units(40), x / 40):
        assert np.diff(found) == pytest.approx(np.diff(distribution.logpdf(x)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("normal(0", "put the prior in quotes"),
        ("nromal(0, 1)", 'Did you mean "normal"'),
        ("normal(1)", r"Write normal\(mean, sd\)"),
        ("normal(0, -1)", "sd must be above zero"),
        ("normal(0, nan)", "sd must be between"),
        ("normal(0, 1/3)", "plain number"),
        ("gamma(1, 1)", "does not cover"),
        ("2 * x", "not a prior"),
    ],
)
def test_a_mistaken_prior_says_what_to_write(text, message):
    with pytest.raises(UserError, match=message):
        parse_prior(text, ["flat", "normal"])


@pytest.mark.parametrize("offset", [0, 1e9, -1e13])
def test_rank_diagnostics_see_only_the_order_even_when_draws_differ_in_their_last_bits(offset):
    chains = np.random.default_rng(3).normal(size=(8, 500)) + offset
    ranks = np.unique(chains, return_inverse=True)[1].astype(float)
    found, expected = diagnose(chains), diagnose(ranks)
    assert (found.ess_bulk, found.ess_tail) == (expected.ess_bulk, expected.ess_tail)


@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.9999])
def test_summaries_match_numpy_and_leave_the_draws_in_order(confidence):
    draws = np.random.default_rng(4).lognormal(size=(4, 251)) + 1e6
    before = draws.copy()
    limits = np.quantile(draws, [(1 - confidence) / 2, (1 + confidence) / 2])
    found = summarise_draws(draws, confidence)
    assert list(found.values()) == pytest.approx([draws.mean(), draws.std(ddof=1), *limits], 1e-12)
    np.testing.assert_array_equal(draws, before)
