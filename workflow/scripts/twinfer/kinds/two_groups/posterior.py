"""A normal model with a mean and an SD for each group, or for the paired differences."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.linalg import block_diag

from twinfer.bayes.modes import Mode
from twinfer.bayes.prior_spec import Prior
from twinfer.bayes.priors import default_sd_prior
from twinfer.bayes.sampler import Target
from twinfer.bayes.summary import Model, as_ratios, sample_models
from twinfer.data import LoadData
from twinfer.kinds.two_groups.binary import posterior as binary
from twinfer.kinds.two_groups.claims import probabilities
from twinfer.kinds.two_groups.facts import Events
from twinfer.kinds.two_groups.normal_sample import NormalSample
from twinfer.kinds.two_groups.refusals import require_usable_priors
from twinfer.kinds.two_groups.samples import Samples, is_constant, split
from twinfer.kinds.two_groups.settings import Priors, Settings
from twinfer.results import Results

_Summary = tuple[int, float, float]


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    """With `scale: log`, `difference` is the ratio, and means and SDs are of the logarithms."""
    if classical.has(Events):
        return binary.sample(settings, seed, classical)
    samples = split(load(), settings)
    require_usable_priors(samples, settings)
    summaries = [_summarise(values, samples) for values in samples.independent]
    parts = settings.under_priors(lambda priors: _parts(samples, summaries, priors))
    models = {name: _model(own, samples, settings.on_ratio_scale) for name, own in parts.items()}
    results = sample_models(models, seed, settings.confidence)
    for name, own in parts.items():
        if own[0].mean_prior.family == "student_t":
            _integrate_means(results, name, own, samples)
    table = probabilities(results.draws, "difference", settings)
    ratios = ["difference"] if settings.on_ratio_scale else []
    return as_ratios(results, ratios) | Results({"probabilities": table})


def _summarise(values: np.ndarray, samples: Samples) -> _Summary:
    """A constant group is taken to vary by rounding error, at the finest step in the data."""
    sd = values.std(ddof=1)
    if is_constant(values):
        steps = np.diff(np.unique(np.append(samples.reference, samples.other)))
        sd = steps[steps > 1e-9 * steps.max()].min() / math.sqrt(12)
    return len(values), float(values.mean()), float(sd)


def _parts(samples: Samples, summaries: list[_Summary], priors: Priors) -> list[NormalSample]:
    _, means, sds = zip(*summaries, strict=True)
    centre = 0.0 if samples.paired else sum(means) / 2
    mean_prior = priors.mean or Prior("normal", (centre, 100 * max(*sds, abs(means[0] - centre))))
    sd_prior = priors.sd or default_sd_prior(max(sds))
    return [NormalSample(*summary, mean_prior, sd_prior) for summary in summaries]


def _model(parts: list[NormalSample], samples: Samples, log: bool) -> Model:
    mean_prior, sd_prior = parts[0].mean_prior, parts[0].sd_prior
    of = " of the logarithms" if log else ""
    if samples.paired:
        used = {f"the mean difference{of}": mean_prior, "the SD of the differences": sd_prior}
    else:
        used = {f"each group's mean{of}": mean_prior, f"each group's SD{of}": sd_prior}
    return Model(_target(parts, samples), used)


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
