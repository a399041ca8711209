import numpy as np
import pandas as pd
import pytest
from scipy import linalg, special, stats

import twinfer
from twinfer.errors import UserError
from twinfer.regression.families.gaussian.density import StudentPriors

pytestmark = pytest.mark.filterwarnings("error")
FLAT = {"intercept": "flat", "coefficients": "flat", "sigma": "flat"}


def sample(frame, formula, priors=None):
    sets = {"given": priors} if priors else {}
    return twinfer.analyse(frame, "linear_model", formula=formula, priors=sets)


def line(n=12):
    rng = np.random.default_rng(1)
    x = rng.normal(10, 2, n)
    return pd.DataFrame({"x": x, "y": 3 + 2 * x + rng.normal(size=n)})


def assert_moments(results, means, sds):
    table = results["posterior"]
    assert (np.abs(table["estimate"] - means) < 4.5 * table["mcse"]).all()
    assert table["sd"].to_numpy() == pytest.approx(sds, rel=0.06)


def mixed(log_weights, means, squares):
    """The mean and SD of a mixture, from its parts' first and second moments."""
    weights = special.softmax(log_weights)
    return weights @ means, np.sqrt(weights @ squares - (weights @ means) ** 2)


def test_flat_priors_give_the_closed_form():
    results = sample(line(), "y ~ x", FLAT)
    fit, df = results["coefficients"], 12 - 2 - 1
    sum_sq = 10 * results["fit"]["sigma"][0] ** 2
    sigma = np.sqrt(sum_sq / 2) * special.gamma((df - 1) / 2) / special.gamma(df / 2)
    sds = [*fit["std_error"] * np.sqrt(10 / (df - 2)), np.sqrt(sum_sq / (df - 2) - sigma**2)]
    assert_moments(results, [*fit["estimate"], sigma], sds)


@pytest.mark.parametrize(("centre", "width"), [(0, 10), (0, 0.1), (-5, 1), (-4, 1)])
def test_normal_priors_on_the_printed_terms_even_in_conflict(centre, width):
    frame = line()
    x, y = np.c_[np.ones(12), frame["x"]], frame["y"].to_numpy()
    heights, means, squares = [], [], []
    for sigma in np.geomspace(0.1, 2000, 500):
        spread = sigma**2 * np.eye(12) + width**2 * x @ x.T
        evidence = stats.multivariate_normal.logpdf(y, x.sum(axis=1) * centre, spread)
        heights.append(evidence + stats.halfcauchy.logpdf(sigma, scale=2) + np.log(sigma))
        covariance = np.linalg.inv(x.T @ x / sigma**2 + np.eye(2) / width**2)
        means.append([*covariance @ (x.T @ y / sigma**2 + centre / width**2), sigma])
        squares.append(np.square(means[-1]) + np.append(np.diag(covariance), 0))
    prior = f"normal({centre}, {width})"
    priors = {"intercept": prior, "coefficients": prior, "sigma": "half_cauchy(2)"}
    assert_moments(sample(frame, "y ~ x", priors), *mixed(heights, means, squares))


def orthogonal_truth(slopes, df, scale):
    """With orthogonal columns the coefficients are independent given σ, so quadrature is exact."""
    n, k = 32, len(slopes)
    columns = linalg.hadamard(n)[:, 1:].astype(float)
    frame = pd.DataFrame(columns[:, :k]).add_prefix("x")
    formula = "y ~ 0 + " + " + ".join(frame)
    frame["y"] = columns[:, :k] @ slopes + columns[:, -1]
    beta, sigma = np.linspace(-8, 10, 9001), np.geomspace(0.4, 20, 120)
    heights = -n * np.log(sigma) - n / 2 / sigma**2 - (sigma / 5) ** 2 / 2 + np.log(sigma)
    means, squares = [], []
    for slope in slopes:
        joint = stats.t.pdf(beta / scale, df) * np.exp(
            -n / 2 * ((beta - slope) / sigma[:, None]) ** 2
        )
        heights += np.log(joint.sum(axis=1))
        means.append(joint @ beta / joint.sum(axis=1))
        squares.append(joint @ beta**2 / joint.sum(axis=1))
    priors = {"coefficients": f"student_t({df}, 0, {scale})", "sigma": "half_normal(5)"}
    moments = mixed(heights, np.c_[*means, sigma], np.c_[*squares, sigma**2])
    return (frame, formula, priors), moments


@pytest.mark.parametrize(
    ("slopes", "df", "scale"),
    [([1, -2, 0.3], 3, 2.5), ([1.15], 4, 0.03), ([0.9, -1.1, 0.1], 3, 0.05), ([2, 0.6], 1, 0.02)],
)
def test_student_priors_even_with_several_modes(slopes, df, scale):
    problem, moments = orthogonal_truth(slopes, df, scale)
    assert_moments(sample(*problem), *moments)


def test_escapes_too_rare_for_the_chains_count_towards_the_sd():
    problem, (means, sds) = orthogonal_truth([0.2, -0.65, 0.7, -0.5, 0.55, 0.35], 3, 0.01)
    results = sample(*problem)
    assert results["posterior"]["sd"].to_numpy() == pytest.approx(sds, rel=0.04)
    assert (np.abs(results["posterior"]["estimate"] - means) < 0.05 * sds).all()
    assert results["posterior_effects"]["sd"].to_numpy() == pytest.approx(sds[:6], rel=0.04)


def test_chains_that_miss_a_mode_are_refused(monkeypatch):
    problem, _ = orthogonal_truth([1.15], 4, 0.03)
    monkeypatch.setattr(
        StudentPriors,
        "draw",
        lambda _, weights, points, rng: weights @ (0.03 * points[:, 1:].T - 6.4),
    )
    with pytest.raises(UserError, match="more modes"):
        sample(*problem)


def test_default_priors_leave_a_tight_collinear_fit_alone():
    rng = np.random.default_rng(2)
    time = 1.7e12 + 6e4 * np.arange(20)
    frame = pd.DataFrame({"time": time, "twin": time + rng.normal(0, 20, 20)})
    frame["y"] = 5 * (frame["twin"] - time) + rng.normal(0, 0.01, 20)
    results = sample(frame, "y ~ time + twin")
    fit, posterior = results["coefficients"], results["posterior"][:3]
    for column in ("estimate", "lower", "upper"):
        assert (np.abs(posterior[column] - fit[column]) < 0.15 * fit["std_error"]).all()


def test_default_priors_follow_a_change_of_unit():
    frame = line()
    before = sample(frame, "y ~ x")["posterior"]["estimate"].to_numpy()
    after = sample(frame * [1e-9, 1e6], "y ~ x")["posterior"]["estimate"].to_numpy()
    assert after == pytest.approx(before * [1e6, 1e15, 1e6], rel=1e-6)


def test_a_prior_by_name_moves_only_its_own_term():
    frame = pd.DataFrame(linalg.hadamard(16)[:, 1:4] * 1.0, columns=["u", "v", "noise"])
    frame["y"] = frame["u"] + 2 * frame["v"] + frame["noise"]
    table = sample(frame, "y ~ u + v", {"coefficients": {"U": "normal(0.5, 0.001)"}})["posterior"]
    assert table["estimate"][1:3].tolist() == pytest.approx([0.5, 2], abs=0.015)
    with pytest.raises(UserError, match='Did you mean "u"'):
        sample(frame, "y ~ u + v", {"coefficients": {"uu": "flat"}})


def test_simultaneous_limits_are_tukeys_in_a_balanced_design():
    frame = line(40).assign(g=[*"abcd"] * 10)
    results = sample(frame, "y ~ g")
    tukey, posterior = results["contrasts"], results["posterior_contrasts"]
    gaps = (posterior["simultaneous_lower"] - tukey["lower"]) / tukey["std_error"]
    assert gaps.abs().max() < 0.1


def test_aliased_terms_get_no_numbers():
    results = sample(line().eval("copy = 2 * x"), "y ~ x + copy")
    assert results["posterior"]["term"].tolist() == ["Intercept", "x", "sigma"]


def test_improper_posteriors_are_refused():
    assert sample(line(6), "y ~ x", FLAT)["posterior"]["r_hat"].max() <= 1.01
    with pytest.raises(UserError, match="improper"):
        sample(line(5), "y ~ x", FLAT)
    with pytest.raises(UserError, match="every row exactly"):
        sample(line().eval("y = 3 * x"), "y ~ x")
