"""The posterior of each curve whose EC50 is determined, and of the ratios between them."""

import math

import numpy as np
import pandas as pd

from twinfer.bayes.modes import find_modes
from twinfer.bayes.prior_spec import Prior
from twinfer.bayes.priors import log_prior, log_scale_prior
from twinfer.bayes.sampler import Target, Terms
from twinfer.bayes.summary import Parts, as_ratios, sample_models
from twinfer.data import LoadData
from twinfer.kinds.dose_response.curve import Doses
from twinfer.kinds.dose_response.settings import TERMS, Priors, Settings
from twinfer.results import Results

_NAMES = ("the bottom", "the top", "log₁₀ EC50", "the slope's size")


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    data, fit = load(), classical["fit"]
    y, frames = data.frame[settings.outcome].to_numpy(), data.groups(settings.group)
    low, high = math.log10(fit["lowest_dose"].min()), math.log10(fit["highest_dose"].max())
    determined = fit[fit["status"] == "determined"]["group"]

    def log_ratios(drawn: Terms) -> Terms:
        reference, *others = frames
        return {
            f"ratio[{group}]": drawn[f"ec50[{group}]"] - drawn[f"ec50[{reference}]"]
            for group in others
            if {f"ec50[{group}]", f"ec50[{reference}]"} <= drawn.keys()
        }

    def model(own: Priors) -> Parts:
        priors = [
            own.bottom or Prior("normal", (float(f"{y.min():.3g}"), float(f"{np.ptp(y):.2g}"))),
            own.top or Prior("normal", (float(f"{y.max():.3g}"), float(f"{np.ptp(y):.2g}"))),
            own.log10_ec50 or Prior("normal", ((low + high) / 2, high - low)),
            own.slope or Prior("half_normal", (max(5, 10 / (high - low)),)),
        ]
        used = {_NAMES[at]: priors[at] for at in settings.free}
        used["the logarithm of the residual SD"] = Prior("flat")
        targets = {g: _target(g, frames[g], settings, classical, priors) for g in determined}
        return Parts(targets, used, log_ratios)

    results = sample_models(settings.under_priors(model), seed, settings.confidence)
    return as_ratios(results, [f"{term}[{g}]" for term in ("ec50", "ratio") for g in frames])


def _target(
    group: str, frame: pd.DataFrame, settings: Settings, classical: Results, priors: list[Prior]
) -> Target:
    free, n, sd = settings.free, len(frame), classical.row("fit", group=group)["residual_sd"]
    centre = classical.rows("parameters", group=group)["estimate"].to_numpy(copy=True)
    centre[2], sign = math.log(centre[2]), np.sign(centre[3])
    doses = Doses.of(frame[settings.dose].to_numpy(), frame[settings.outcome].to_numpy()).pooled()
    scatter = max(sd**2 * (n - len(free)) - doses.misfit(centre), 0)
    height = centre[1] - centre[0]

    def curves(points: np.ndarray) -> np.ndarray:
        """From steps away from the classical fit: the slope's is on its logarithm."""
        steps = np.zeros((len(points), 4))
        steps[:, free] = points
        steps[:, 3] = np.expm1(steps[:, 3])
        return centre + steps * [height, height, 1, centre[3]]

    def log_density(points: np.ndarray) -> np.ndarray:
        """The residual SD is integrated out."""
        bottom, top, middle, slope = (found := curves(points)).T
        parts = [
            log_prior(priors[0], bottom),
            log_prior(priors[1], top),
            log_prior(priors[2], middle / math.log(10)),
            log_scale_prior(priors[3], np.log(sign * slope)),
        ]
        density = sum(parts[at] for at in free) - n / 2 * np.log(scatter + doses.misfit(found))
        return np.where(top > bottom, density, -np.inf)

    def terms(points: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        return {f"{TERMS[at]}[{group}]": curves(points)[:, at] for at in free}

    return Target(log_density, find_modes(log_density, np.zeros(len(free))), terms)
