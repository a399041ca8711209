"""Designs from which some component cannot be estimated."""

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError, suggestion
from twinfer.kinds.precision.settings import EVERY, TOTAL, WITHIN, Settings
from twinfer.names import fold
from twinfer.refusals import refuse_many_levels, require_variation

_MOST_SAMPLES = 40


def samples(data: Data, settings: Settings) -> dict[str, pd.DataFrame]:
    """From the lowest mean up."""
    found = data.groups(settings.by).items()
    return dict(sorted(found, key=lambda sample: sample[1][settings.outcome].mean()))


def cells(frame: pd.DataFrame, settings: Settings) -> list[np.ndarray]:
    """Each row's cell at each depth, from the whole sample down. Run 1 differs from day to day."""
    found = [np.zeros(len(frame), int)]
    for name in settings.nested or ():
        codes = frame[name].cat.codes.to_numpy(int)
        found.append(np.unique(found[-1] * (codes.max() + 1) + codes, return_inverse=True)[1])
    return found


def replicated(found: list[np.ndarray]) -> bool:
    """Whether any of the finest cells has several results."""
    return bool(found[-1].max() + 1 < len(found[-1]))


def check(data: Data, settings: Settings) -> None:
    levels = list(data.frame[settings.by].cat.categories) if settings.by else []
    if settings.by:
        advice = "Name the column of samples or control levels."
        refuse_many_levels(data.frame[settings.by], _MOST_SAMPLES, "by", advice)
    known = [*levels, settings.outcome, EVERY, *(f"{settings.outcome}, {own}" for own in levels)]
    for name in settings.claim:
        if fold(name) not in map(fold, known):
            advice = suggestion(name, [*levels, WITHIN, TOTAL])
            raise UserError(f'"{name}" is neither a component nor a sample. {advice}', "claim")
    for name in {WITHIN, TOTAL}.intersection(settings.nested or ()):
        raise UserError(f'"{name}" is also a row of the results. Rename that column.', "nested")
    require_variation(data.frame[settings.outcome], "outcome")
    for group, frame in data.groups(settings.by).items():
        _check_sample(frame, group, settings)


def _check_sample(frame: pd.DataFrame, group: str, settings: Settings) -> None:
    where = f'For {settings.by} "{group}", ' if settings.by else "Here "
    if len(frame) < 3:
        raise UserError(f"{where}there are fewer than 3 results. Add replicates.", "data")
    found, nested = cells(frame, settings), settings.nested or []
    for depth, name in enumerate(nested):
        if found[depth + 1].max() == found[depth].max():
            within = f' in each "{nested[depth - 1]}"' * bool(depth)
            raise UserError(
                f'{where}"{name}" has only one value{within}, so its variance cannot be estimated. '
                "Remove it from `nested`, or list the widest column first.",
                "nested",
            )
    if settings.claim_for(group).total and not nested:
        raise UserError(
            "Without `nested` the rows are one run, which cannot verify a claim of total "
            "imprecision. Name the column of days in `nested`, or give the claim as "
            "`{repeatability: ...}`.",
            "claim",
        )
    if settings.claim_for(group).repeatability and not replicated(found):
        raise UserError(
            f'{where}each "{nested[-1]}" has one result, so there are no replicates to verify '
            "repeatability by. If they stand in columns, `stack` them in the dataset; otherwise "
            "claim only the total.",
            "claim",
        )
