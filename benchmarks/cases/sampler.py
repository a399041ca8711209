"""Effective draws per CPU second for two groups, beside compiled CmdStan."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import stan
from harness import Comparison, cpu_seconds
from twinfer.data import Data
from twinfer.kinds.two_groups import posterior
from twinfer.kinds.two_groups.settings import Settings
from twinfer.results import Results

PRIORS = {"weak": {"mean": "normal(0, 10000)", "sd": "half_cauchy(5)"}}
NAMES = {
    "mean[a]": "mu.1",
    "mean[b]": "mu.2",
    "sd[a]": "sigma.1",
    "sd[b]": "sigma.2",
    "difference": "difference",
}


def compare() -> Iterator[Comparison]:
    yield _two_groups(50, floor=3, goal=6)
    yield _two_groups(10_000)


def _two_groups(n: int, floor: float | None = None, goal: float | None = None) -> Comparison:
    """Our time includes finding the mode, fitting the proposal, diagnostics and the summary."""
    rng, half = np.random.default_rng(), n // 2
    reference, other = rng.normal(11, 8, half), rng.normal(13, 12, half)
    arm = pd.Categorical(np.repeat(["a", "b"], half))
    data = Data(pd.DataFrame({"y": np.append(reference, other), "arm": arm}), "table", n)
    settings = Settings(kind="two_groups", data="table", outcome="y", group="arm", priors=PRIORS)
    seed = np.random.SeedSequence()
    seconds, results = cpu_seconds(
        lambda: posterior.sample(lambda: data, settings, seed, Results()), 5
    )
    values = {"n_reference": half, "n_other": half, "reference": reference, "other": other}
    fit = stan.sample("two_groups.stan", values)
    stan.require_agreement(results["posterior"], fit, NAMES)
    ours = seconds / results["posterior"]["ess_bulk"].min()
    work = f"Effective draws, two groups, {n:,} rows"
    return Comparison(work, "CmdStan, compiled", ours, fit.seconds_per_draw, floor, goal)
