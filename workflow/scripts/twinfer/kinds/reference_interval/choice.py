"""Which method the report leads with."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from twinfer.kinds.reference_interval.methods import Limits
from twinfer.kinds.reference_interval.settings import SMALLEST_SAMPLE, Settings
from twinfer.stats import normality
from twinfer.stats.order_statistics import fewest_for_interval


@dataclass(frozen=True)
class Shape:
    skewness: float = np.nan
    misfit: float = np.nan
    """Anderson and Darling's statistic."""
    transformed_misfit: float = np.nan
    power: float = np.nan


@dataclass(frozen=True)
class Choice:
    reason: str
    method: str = ""
    interval: str = ""
    """Empty where none would cover as it should."""


def shape_of(ordered: np.ndarray, limits: dict[str, Limits]) -> Shape:
    if not np.isfinite(ordered[0]) or ordered[0] == ordered[-1]:
        return Shape()
    spread = normality.unrounded(ordered)
    plain = normality.skewness(ordered), normality.anderson_darling(spread)
    if "box_cox" not in limits or not (fit := limits["box_cox"].fit):
        return Shape(*plain)
    return Shape(*plain, normality.anderson_darling(fit.scale.forward(spread, fit.bend)), fit.power)


def choose(
    ordered: np.ndarray, limits: dict[str, Limits], shape: Shape, settings: Settings
) -> Choice:
    """A model's own interval never leads: a small sample can hide tails that it would miss."""
    n = len(ordered)
    if "nonparametric" in limits and n >= fewest_for_interval(settings.tail, settings.confidence):
        interval = "tail" if settings.outliers == "remove" else "rank"
        return Choice("enough_for_ranks", "nonparametric", interval)
    usable = {
        name for name, own in limits.items() if n >= SMALLEST_SAMPLE and _possible(own, ordered)
    }
    interval = "tail" if n >= settings.fewest_for_tail else ""
    normal = "parametric" in usable and shape.misfit < normality.CRITICAL_VALUE
    if normal and not ("box_cox" in limits and _skew_could_matter(ordered, shape)):
        return Choice("normal", "parametric", interval)
    if "box_cox" in usable and shape.transformed_misfit < normality.CRITICAL_VALUE:
        return Choice("normal_after_transforming", "box_cox", interval)
    if "nonparametric" in limits:
        return Choice("ranks_only", "nonparametric", interval)
    if "robust" in usable and abs(shape.skewness) < special.ndtri(0.975) * np.sqrt(6 / n):
        return Choice("symmetric", "robust", interval)
    return Choice("skewed", "box_cox", interval) if "box_cox" in usable else Choice("none")


def _possible(limits: Limits, ordered: np.ndarray) -> bool:
    """A quantity that is never negative gets no limit, nor bound, below zero."""
    bounded = all(ends.lower >= 0 for bounds in limits.bounds.values() for ends in bounds)
    positive = bounded and (limits.estimates > 0).all()
    return bool(np.isfinite(limits.estimates).all() and (ordered[0] < 0 or positive))


def _skew_could_matter(ordered: np.ndarray, shape: Shape) -> bool:
    """A small sample often passes for normal when it is not.

    So the power is estimated unless the skewness is within one standard error of 0, and
    logarithms would move a limit by under a third of its own.
    """
    n = len(ordered)
    return abs(shape.skewness) > np.sqrt(6 / n) or ordered.std() / ordered.mean() > 0.4 / np.sqrt(n)
