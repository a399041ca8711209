"""The posterior of the SDs, given the mean squares. For a balanced design that is all the data."""

import numpy as np

from twinfer.bayes.drawn import sample_parts, summarise_drawn
from twinfer.bayes.modes import find_modes
from twinfer.bayes.prior_spec import Prior
from twinfer.bayes.priors import default_sd_prior, log_scale_prior
from twinfer.bayes.sampler import Target
from twinfer.data import LoadData
from twinfer.kinds.precision.settings import TOTAL, Priors, Settings
from twinfer.results import Results
from twinfer.stats.seeds import named_stream


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    totals = classical.rows("components", source=TOTAL).set_index("group")["estimate"]
    used, draws = {}, {}
    for name, own in settings.prior_sets(Priors()).items():
        targets = {}
        for group, total in totals.items():
            priors = [own.sd or Prior("half_normal", (2 * total,))] * len(settings.nested or ())
            priors.append(own.repeatability or default_sd_prior(total))
            targets[str(group)] = _target(classical, str(group), priors)
        draws[name] = sample_parts(targets, named_stream(seed, name))
        nested = own.sd or "half-normal (scale twice the sample's total SD)"
        used[name] = {"each nested SD": nested} if settings.nested else {}
        used[name]["the repeatability SD"] = own.repeatability or "nearly flat on the log scale"
    return summarise_drawn(used, draws, settings.confidence)


def _target(classical: Results, group: str, priors: list[Prior]) -> Target:
    anova, expected = classical.rows("anova", group=group), classical.arrays[group]
    df, squares = anova["df"].to_numpy(), anova["mean_square"].to_numpy()

    def log_density(logs: np.ndarray) -> np.ndarray:
        means = np.exp(2 * logs) @ expected.T
        prior = sum(map(log_scale_prior, priors, logs.T))
        return prior - (np.log(means) + squares / means) @ df / 2

    def terms(logs: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        sds = dict(zip(anova["source"], np.exp(logs.T), strict=True))
        sds[TOTAL] = np.linalg.norm(np.exp(logs), axis=1)
        return {f"{source}[{group}]": sd for source, sd in sds.items()}

    start = np.log(np.maximum(squares, squares[-1]) / np.diag(expected)) / 2
    return Target(log_density, find_modes(log_density, start), terms)
