"""Linear models: effective draws beside compiled CmdStan, and a million rows beside R."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import stan
from harness import Comparison, cpu_seconds, fresh_rng, from_nothing, median_run, run_r, study
from twinfer.data import Data
from twinfer.kinds.linear_model import classical, posterior
from twinfer.kinds.linear_model.settings import Settings
from twinfer.regression.analysis import basis_of
from twinfer.regression.families.gaussian.fit import Gaussian

PRIORS = {"intercept": "normal(0, 10)", "coefficients": "normal(0, 10)", "sigma": "half_cauchy(5)"}
STAN_MODELS = {
    "linear.stan": "CmdStan, compiled, normal(x * beta + alpha, sigma)",
    "linear_glm.stan": "CmdStan, compiled, normal_id_glm",
}


def compare() -> Iterator[Comparison]:
    yield from effective_draws(60, 6, floor=3, goal=6)
    yield from effective_draws(10_000, 30, floor=100, goal=500)
    yield two_way_anova(1_000_000)


def effective_draws(n: int, coefficients: int, floor: float, goal: float) -> Iterator[Comparison]:
    """Our time includes compressing the rows, fitting the proposal, diagnostics and the summary."""
    rng, k = fresh_rng(), coefficients - 1
    x = rng.normal(size=(n, k))
    y = 1 + x @ rng.normal(size=k) + rng.normal(size=n)
    columns = [f"x{index + 1}" for index in range(k)]
    data = Data(pd.DataFrame(x, columns=columns).assign(y=y), "table", n)
    formula = f"y ~ {' + '.join(columns)}"
    settings = Settings(kind="linear_model", data="table", formula=formula, priors={"weak": PRIORS})
    seed = np.random.SeedSequence()
    fitted = classical.analyse(data, settings, seed)
    seconds, results = cpu_seconds(
        lambda: posterior.sample(lambda: data, settings, seed, fitted), 5
    )
    seconds += cpu_seconds(lambda: _compress(settings, data), 5)[0]
    table = results["posterior"]
    ess = table["ess_bulk"].min()
    ours = seconds / ess
    names = {name: f"beta.{name[1:]}" for name in columns} | {
        "Intercept": "alpha",
        "sigma": "sigma",
    }
    work = f"Effective draws, regression, {n:,} rows and {coefficients} coefficients"
    given = {"n": n, "k": k, "x": x, "y": y}
    for script, peer in STAN_MODELS.items():
        fit = stan.sample(script, given)
        stan.require_agreement(table, fit, names)
        yield Comparison(work, peer, ours, fit.seconds_per_draw, floor, goal)
    # Warm-up is spread over however many draws follow it, so the length of a run matters.
    matched = stan.sample(script, given, draws=round(stan.DRAWS * ess / fit.ess))
    yield Comparison(work, f"{peer}, run to about our ESS", ours, matched.seconds_per_draw)


def _compress(settings: Settings, data: Data) -> None:
    """The sufficient statistics, which are all that the posterior takes from the classical step."""
    family = Gaussian(data.frame["y"].to_numpy())
    family.fit(basis_of(data, settings), settings.confidence, brief=True)


def two_way_anova(n: int) -> Comparison:
    """The median wall time of whole processes, from a CSV file of 20 columns."""
    rng = fresh_rng()
    site, arm = rng.integers(5, size=n), rng.integers(3, size=n)
    table = pd.DataFrame(rng.normal(50, 10, (n, 17)).round(2)).add_prefix("x")
    table = table.assign(
        site=np.array([*"ABCDE"])[site],
        arm=np.array(["control", "high", "low"])[arm],
        y=rng.normal(0.01 * site + 0.02 * arm).round(4),
    )
    analysis = {"kind": "linear_model", "formula": "y ~ site * arm", "bayes": False}
    with study(table, {"model": analysis}) as folder:
        ours = median_run(partial(from_nothing, ["twinfer", "run", folder, "tables"], folder), 3)
        in_r = [run_r("anova.R", folder / "data/raw/table.csv") for _ in range(3)]
        theirs = sorted(in_r, key=lambda found: found["process_seconds"])[1]
        anova = pd.read_csv(folder / "results/model/anova.csv").query("type == 2")
        contrasts = pd.read_csv(folder / "results/model/contrasts.csv")
    np.testing.assert_allclose(anova["statistic"][:3], theirs["statistic"], rtol=1e-6)
    np.testing.assert_allclose(contrasts["lower"], theirs["lower"], atol=1e-6)
    work = f"From CSV to two-way ANOVA with contrasts, {n:,} rows by 20 columns"
    peer = "R: read.csv, lm, car, emmeans"
    return Comparison(work, peer, ours.seconds, theirs["process_seconds"], 2, 4, ours.peak_mb)
