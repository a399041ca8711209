"""Effective draws per CPU second for two components, and how the cost grows with the rows."""

import tempfile
import tracemalloc
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import stan
import twinfer
from harness import Comparison, cpu_seconds, fresh_rng, run_r
from twinfer.bayes.sampler import Posterior, sample_posterior
from twinfer.kinds.mixture.em import local_maxima
from twinfer.kinds.mixture.model import MixtureModel
from twinfer.kinds.mixture.nodes import condense
from twinfer.kinds.mixture.settings import Priors
from twinfer.kinds.mixture.ties import distinct_values
from twinfer.results import Results

PRIORS = {
    "mean": ["normal(-1, 10)", "normal(1, 10)"],
    "precision": "gamma(0.5, 0.5)",
    "weight": "dirichlet(1)",
}
TERMS = ("mean[1]", "mean[2]", "sd[1]", "sd[2]", "weight[1]")
STAN_NAMES = ("mu.1", "mu.2", "sigma.1", "sigma.2", "weight")
JAGS_NAMES = ("mu[1]", "mu[2]", "sigma[1]", "sigma[2]", "w[1]")
MOST_INPUTS = 4


def compare() -> Iterator[Comparison]:
    yield from _beside_peers()
    for components in (2, 3, 4):
        yield from _growth(components)


def _beside_peers() -> Iterator[Comparison]:
    """The peers only sample. The whole analysis adds BIC, the skewed rival, LOO and membership."""
    y, seconds, results, refused = _answerable_input()
    fits = {
        "CmdStan, compiled": stan.sample("mixture.stan", {"n": len(y), "y": y}),
        "JAGS": _jags(y),
    }
    for fit, names in zip(fits.values(), (STAN_NAMES, JAGS_NAMES), strict=True):
        _require_agreement(results, fit, dict(zip(TERMS, names, strict=True)))
    peer = min(fits, key=lambda name: fits[name].seconds_per_draw)
    name, theirs = f"{peer} (the faster)", fits[peer].seconds_per_draw
    work = "Effective draws, two-component mixture, 200 rows"
    if refused:
        work += f" (input {refused + 1}: the priors were too vague for the earlier ones)"
    sampling, posterior = cpu_seconds(lambda: _posterior(y), 5)
    yield Comparison(work, name, sampling / posterior.ess, theirs, floor=100, goal=250)
    whole = seconds / results["posterior"]["ess_bulk"].min()
    yield Comparison(f"{work}, timing our whole analysis", name, whole, theirs)


def _answerable_input() -> tuple[np.ndarray, float, Results, int]:
    """With our time and results, and how many inputs were refused first.

    On about one input in a hundred a component may well be empty, and its SD then has no mean.
    """
    rng, settings = fresh_rng(), {"outcome": "y", "components": 2, "priors": {"given": PRIORS}}
    for refused in range(MOST_INPUTS):
        y = np.append(rng.normal(-2.07, 1.18, 80), rng.normal(1.5, 1.13, 120))
        work = partial(twinfer.analyse, pd.DataFrame({"y": y}), "mixture", **settings)
        try:
            return y, *cpu_seconds(work), refused
        except twinfer.UserError as error:
            if "too vague" not in str(error):
                raise
    raise AssertionError(f"The priors were refused on {MOST_INPUTS} inputs in a row.")


def _require_agreement(results: Results, fit: stan.Fit, names: dict[str, str]) -> None:
    """Within our 95% limits, because one visit to an empty component can rule a peer's moments."""
    table, theirs = results["posterior"].set_index("term"), {}
    for term, name in names.items():
        limits = table.loc[term, ["lower", "upper"]]
        ours = results.draws["given"][term].clip(*limits)
        table.loc[term, ["estimate", "sd"]] = ours.mean(), ours.std()
        theirs[name] = fit.draws[name].clip(*limits)
    stan.require_agreement(table.reset_index(), replace(fit, draws=theirs), names)


def _posterior(y: np.ndarray) -> Posterior:
    """From the values to diagnosed draws, with the search for modes and all warm-up."""
    rng, nodes = np.random.default_rng(1), condense(distinct_values(y))
    model = MixtureModel(nodes, 2, Priors(**PRIORS), local_maxima(nodes, 2, rng))
    return sample_posterior(model.target(5_000_000, rng), np.random.SeedSequence(1))


def _jags(y: np.ndarray) -> stan.Fit:
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder) / "y.txt", y)
        found = run_r("mixture.R", path)
    return stan.Fit({name: np.array(x) for name, x in found["draws"].items()}, found["seconds"])


def _growth(components: int) -> Iterator[Comparison]:
    """Beside time in proportion to the rows. The peak is what the analysis allocates."""
    rng, allowed = fresh_rng(), None
    for n in (200, 20_000, 1_000_000):
        frame = pd.DataFrame({"y": rng.normal(5.0 * (np.arange(n) % components))})

        def work(frame: pd.DataFrame = frame) -> Results:
            return twinfer.analyse(frame, "mixture", outcome="y", components=components)

        seconds, results = cpu_seconds(work, 1)
        means = results["posterior"].head(components)
        if (abs(means["estimate"] - 5 * np.arange(components)) > 5 * means["sd"]).any():
            raise AssertionError(f"The means were not recovered:\n{means}")
        tracemalloc.start()
        work()
        peak_mb = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        allowed = allowed or seconds / n
        name = f"Mixture of {components} components, {n:,} rows"
        peer = "the time of 200 rows, in proportion"
        yield Comparison(name, peer, seconds, allowed * n, 1 if n > 200 else None, None, peak_mb)
