"""Data on which two groups cannot be compared."""

import numpy as np

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formatting import count
from twinfer.kinds.two_groups.binary import counts
from twinfer.kinds.two_groups.samples import Samples, is_binary, is_constant, split
from twinfer.kinds.two_groups.settings import Priors, Settings
from twinfer.refusals import require_positive, require_two_groups


def check(data: Data, settings: Settings) -> None:
    require_two_groups(data, settings.group)
    _require_stated_reference(data, settings)
    if is_binary(data, settings):
        counts.check(data, settings)
        return
    _refuse_settings_of_risks(settings)
    if settings.on_ratio_scale:
        require_positive(data, settings.outcome)
    samples = split(data, settings)
    _require_ordinary_magnitude(samples, settings)
    _require_spread(samples, settings)
    require_usable_priors(samples, settings)


def _refuse_settings_of_risks(settings: Settings) -> None:
    keys = [f"priors.{name}.rate" for name, priors in settings.priors.items() if priors.rate]
    if keys := ["measure"] * bool(settings.measure) + keys:
        raise UserError(
            f'This setting is for an outcome of two levels, and "{settings.outcome}" holds '
            "numbers. If they are codes, name the one to count, as in `event: 1`.",
            keys[0],
        )


def _require_stated_reference(data: Data, settings: Settings) -> None:
    stated = settings.levels is not None or settings.group in data.declared
    if settings.needs_stated_reference and not stated:
        first, second = data.frame[settings.group].cat.categories
        raise UserError(
            "The verdict depends on which group is the reference, and the config does not say.\n"
            f"Add `levels: [{first}, {second}]` or `levels: [{second}, {first}]`, with the "
            "reference (the control or standard) first.",
            "levels",
        )


def _require_ordinary_magnitude(samples: Samples, settings: Settings) -> None:
    """Variances must fit in a float."""
    for values in samples.groups:
        if (largest := np.abs(values).max(initial=0)) and not 1e-100 < largest < 1e100:
            raise UserError(
                f'The values of "{settings.outcome}" reach {largest:.3g} in size, and must reach '
                "between 1e-100 and 1e+100. Change its unit, or set `scale: log`.",
                "outcome",
            )


def _require_spread(samples: Samples, settings: Settings) -> None:
    if samples.paired and (pairs := len(samples.differences)) < 2:
        raise UserError(
            f'Column "{settings.pair_by}" gives {count(pairs, "complete pair")}, and '
            "at least 2 are needed. Check that it has the same value in both rows of a pair.",
            "pair_by",
        )
    for level, values in zip(samples.levels, samples.groups, strict=True):
        if len(values) < 2:
            message = f'Group "{level}" has one value, so its spread is unknown. It needs 2.'
            raise UserError(message, "group")
    # Differences that vary by rounding error alone would give an absurdly small p.
    size = max(settings.on_ratio_scale, *(np.abs(v).max() for v in samples.groups))
    if all(np.ptp(v) <= 8 * np.finfo(float).eps * size for v in samples.independent):
        found = "differs equally in every pair" if samples.paired else "is constant in both groups"
        raise UserError(
            f'"{settings.outcome}" {found}, so no test or interval exists. '
            "Check that this is the column you meant.",
            "outcome",
        )


def require_usable_priors(samples: Samples, settings: Settings) -> None:
    subjects = [f'group "{level}"' for level in samples.levels]
    if samples.paired:
        subjects = ["the sample of paired differences"]
    for name, priors in settings.priors.items() if settings.sampled else ():
        for subject, values in zip(subjects, samples.independent, strict=True):
            _require_finite_moments(priors, subject, values, f"priors.{name}")


def _require_finite_moments(priors: Priors, subject: str, values: np.ndarray, key: str) -> None:
    """Far out, σ's posterior falls as its prior times σ⁻ⁿ, and times σ if the mean's is flat."""
    if priors.sd is None:
        return
    if is_constant(values):
        raise UserError(
            f"All values in {subject} are equal, so under `sd: {priors.sd}` the posterior of its "
            "SD collapses to zero. Leave `sd` out, to use the default, or set `bayes: false`.",
            key,
        )
    flat_mean = priors.mean is not None and not priors.mean.proper
    power = len(values) + priors.sd.tail_power - (flat_mean or not priors.sd.proper)
    if power <= 3:
        chosen = f"`mean: flat` and `sd: {priors.sd}`" if flat_mean else f"`sd: {priors.sd}`"
        raise UserError(
            f"With {chosen}, at least {int(len(values) + 4 - power)} values are needed for a "
            f"posterior with a finite mean and SD, but {subject} has "
            f"{count(len(values), 'value')}. Leave `sd` out, to use the default, or give it a "
            "prior with a light tail, such as half_normal.",
            key,
        )
