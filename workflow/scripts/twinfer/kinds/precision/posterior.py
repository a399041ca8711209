"""The posterior of the SDs, given the mean squares. For a balanced design that is all the data."""

import numpy as np

from twinfer.bayes.modes import find_modes
from twinfer.bayes.prior_spec import Prior
from twinfer.bayes.priors import default_sd_prior, log_scale_prior
from twinfer.bayes.sampler import Target
from twinfer.bayes.summary import Parts, sample_models
from twinfer.data import LoadData
from twinfer.kinds.precision.settings import TOTAL, WITHIN, Priors, Settings
from twinfer.results import Results


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    totals = classical.rows("components", source=TOTAL).set_index("group")["estimate"]
    # Replicates that never differ have no proper posterior.
    finest = classical["anova"].groupby("group", sort=False).last().query("mean_square > 0")

    def model(own: Priors) -> Parts:
        targets, used = {}, dict[str, Prior | str]()
        for name, source in zip(finest.index, finest["source"], strict=True):
            total, depth = totals[name], len(classical.arrays[name]) - 1
            if priors := [own.sd or Prior("half_normal", (2 * total,))] * depth:
                used["each nested SD"] = own.sd or "half-normal (scale twice the sample's total SD)"
            given = own.repeatability if source == WITHIN else None
            on = "the repeatability SD" if source == WITHIN else "the residual SD"
            used[on] = given or "nearly flat on the log scale"
            targets[name] = _target(classical, name, [*priors, given or default_sd_prior(total)])
        return Parts(targets, used)

    return sample_models(settings.under_priors(model), seed, settings.confidence)


def _target(classical: Results, group: str, priors: list[Prior]) -> Target:
    anova, expected = classical.rows("anova", group=group), classical.arrays[group]
    df, squares = anova["df"].to_numpy(), anova["mean_square"].to_numpy()

    def log_density(logs: np.ndarray) -> np.ndarray:
        means = np.exp(2 * logs) @ expected.T
        prior = sum(map(log_scale_prior, priors, logs.T))
        return prior - (np.log(means) + squares / means) @ df / 2

    def terms(logs: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        sds = dict(zip(anova["source"], np.exp(logs.T), strict=True))
        if WITHIN not in sds:
            sds.popitem()  # It includes the repeatability.
        sds[TOTAL] = np.linalg.norm(np.exp(logs), axis=1)
        return {f"{source}[{group}]": sd for source, sd in sds.items()}

    start = np.log(np.maximum(squares, squares[-1]) / np.diag(expected)) / 2
    return Target(log_density, find_modes(log_density, start), terms)
