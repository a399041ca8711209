"""For a quantity, a normal model with a mean and an SD for each group, or for the pairs."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from twinfer.bayes.modes import Mode
from twinfer.bayes.prior_spec import Prior
from twinfer.bayes.priors import default_sd_prior
from twinfer.bayes.sampler import Target
from twinfer.bayes.summary import Model, as_ratios, sample_models
from twinfer.data import LoadData
from twinfer.kinds.two_groups.binary.posterior import risks_model
from twinfer.kinds.two_groups.facts import Events
from twinfer.kinds.two_groups.normal_sample import NormalSample
from twinfer.kinds.two_groups.refusals import require_usable_priors
from twinfer.kinds.two_groups.samples import Samples, is_constant, split
from twinfer.kinds.two_groups.settings import Priors, Settings
from twinfer.results import Results

_EVENTS = {"non_inferiority": "non_inferior", "equivalence": "equivalent"}


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    """With `scale: log`, `difference` is the ratio, and means and SDs are of the logarithms."""
    if classical.has(Events):
        models = settings.under_priors(partial(risks_model, classical, bool(settings.pair_by)))
        results = sample_models(models, seed, settings.confidence)
        leading: str = settings.measure or "risk_difference"
        ratios = ["risk_ratio", "odds_ratio"]
    else:
        results = _sample_means(split(load(), settings), settings, seed)
        leading, ratios = "difference", ["difference"] * settings.on_ratio_scale
    events = {"greater": (0.0, math.inf)}
    events |= {_EVENTS[claim.test]: (claim.low, claim.high) for claim in settings.claims}
    rows = [
        (name, event, np.mean((low < draws[leading]) & (draws[leading] < high)))
        for name, draws in results.draws.items()
        for event, (low, high) in events.items()
    ]
    chances = pd.DataFrame(rows, columns=["prior", "event", "probability"])
    return as_ratios(results, ratios) | Results({"probabilities": chances})


def _sample_means(samples: Samples, settings: Settings, seed: np.random.SeedSequence) -> Results:
    require_usable_priors(samples, settings)
    parts = settings.under_priors(partial(_parts, samples))
    of = " of the logarithms" * settings.on_ratio_scale
    on = f"each group's mean{of}", f"each group's SD{of}"
    if samples.paired:
        on = f"the mean difference{of}", "the SD of the differences"
    models = {
        name: Model(_target(own, samples), {on[0]: own[0].mean_prior, on[1]: own[0].sd_prior})
        for name, own in parts.items()
    }
    results = sample_models(models, seed, settings.confidence)
    for name, own in parts.items():
        if own[0].mean_prior.family == "student_t":
            _integrate_means(results, name, own, samples)
    return results


def _parts(samples: Samples, priors: Priors) -> list[NormalSample]:
    groups = samples.independent
    means, sds = [float(own.mean()) for own in groups], [_sd(own, samples) for own in groups]
    centre = 0.0 if samples.paired else sum(means) / 2
    mean_prior = priors.mean or Prior("normal", (centre, 100 * max(*sds, abs(means[0] - centre))))
    sd_prior = priors.sd or default_sd_prior(max(sds))
    summaries = zip(map(len, groups), means, sds, strict=True)
    return [NormalSample(*summary, mean_prior, sd_prior) for summary in summaries]


def _sd(values: np.ndarray, samples: Samples) -> float:
    """A constant group is taken to vary by rounding error, at the finest step in the data."""
    if not is_constant(values):
        return float(values.std(ddof=1))
    steps = np.diff(np.unique(np.concatenate(samples.groups)))
    return float(steps[steps > 1e-9 * steps.max()].min() / math.sqrt(12))


def _target(parts: list[NormalSample], samples: Samples) -> Target:
    """The groups are independent, so densities multiply and every pair of modes is a mode."""

    def pieces(points: np.ndarray) -> Iterator[tuple[NormalSample, np.ndarray]]:
        return zip(parts, np.hsplit(points, len(parts)), strict=True)

    def log_density(points: np.ndarray) -> np.ndarray:
        return np.sum([part.log_density(own) for part, own in pieces(points)], axis=0)

    def terms(points: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        means, sds = zip(*(part.draw(own, rng) for part, own in pieces(points)), strict=True)
        if samples.paired:
            return {"difference": means[0], "sd": sds[0]}
        names = [f"{term}[{level}]" for term in ("mean", "sd") for level in samples.levels]
        return dict(zip(names, means + sds, strict=True)) | {"difference": means[1] - means[0]}

    modes = [
        Mode(np.hstack([m.centre for m in each]), block_diag(*(m.covariance for m in each)))
        for each in product(*(part.modes() for part in parts))
    ]
    return Target(log_density, modes, terms)


def _integrate_means(
    results: Results, name: str, parts: list[NormalSample], samples: Samples
) -> None:
    """A mean escapes a narrow Student t prior too seldom for draws to measure its SD."""
    first, *second = (part.mean_moments() for part in parts)
    moments = {"difference": first}
    if second:
        [(mean, variance)] = second
        terms = [f"mean[{level}]" for level in samples.levels]
        moments = {terms[0]: first, terms[1]: (mean, variance)}
        moments["difference"] = mean - first[0], variance + first[1]
    table = results["posterior"]
    for term, (mean, variance) in moments.items():
        row = (table["prior"] == name) & (table["term"] == term)
        table.loc[row, ["estimate", "sd"]] = mean, math.sqrt(variance)
