"""Choosing the simplest model that the data cannot tell from a better one."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from twinfer.kinds.mixture.settings import Settings

# Besides these single populations, a model is named by its number of normal components.
SKEWED, SHORT_TAILED, LONG_TAILED = "skewed", "short_tailed", "long_tailed"
UNSAMPLED = (SHORT_TAILED, LONG_TAILED)
# A lead in elpd counts if it passes both. Under 4, its standard error is itself unreliable.
CLEAR_ELPD = 4
CLEAR_ERRORS = 1.5
CLEAR_BIC = 2
# The gain in elpd that a shape needs over a mixture. A flat top is so like two peaks that, given
# the usual benefit of the doubt, it would hide real ones.
_OVER_MIXTURE = {SHORT_TAILED: 1, LONG_TAILED: -CLEAR_ELPD}


def components_of(model: str) -> int:
    return int(model) if model.isdigit() else 1


def eligible(model: str, settings: Settings) -> bool:
    """Other shapes are always compared, but chosen only where one population may be."""
    return model.isdigit() or (1 in settings.components and len(settings.components) > 1)


def choose_by_bic(table: pd.DataFrame, settings: Settings) -> str | None:
    """`table` lists the models simplest first."""
    rows = table[[eligible(model, settings) for model in table["model"]]].set_index("model")
    bic = rows["bic"].drop(list(UNSAMPLED), errors="ignore")
    chosen = next(iter(bic.index[bic <= bic.min() + CLEAR_BIC]), None)
    return chosen and _or_shape(chosen, (rows["log_likelihood"] - rows["parameters"]).to_dict())


def _or_shape(chosen: str, elpd: Mapping) -> str:
    """A short- or long-tailed population takes the place of a single one only if clearly better."""
    for shape in UNSAMPLED:
        needed = CLEAR_ELPD if components_of(chosen) == 1 else _OVER_MIXTURE[shape]
        if elpd.get(shape, -np.inf) - elpd[chosen] > needed:
            return shape
    return chosen


def total(pointwise: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """A sum over the rows, and its standard error."""
    n = counts.sum()
    squares = np.square(pointwise - pointwise @ counts / n) @ counts
    return float(pointwise @ counts), float(np.sqrt(squares * n / (n - 1)))


def is_clear(lead: float, error: float) -> bool:
    return lead > max(CLEAR_ELPD, CLEAR_ERRORS * error)


def choose_by_loo(elpd: Mapping[str, np.ndarray], counts: np.ndarray) -> str:
    """The first model that no other clearly beats.

    Against the best alone, one outlier could swell the standard error and hide a clear lead.
    """
    sampled = {model: own for model, own in elpd.items() if model not in UNSAMPLED}
    chosen = next(
        model
        for model, own in sampled.items()
        if not any(is_clear(*total(other - own, counts)) for other in sampled.values())
    )
    return _or_shape(chosen, {model: own @ counts for model, own in elpd.items()})


def verdict_tables(comparison: pd.DataFrame, chosen: str) -> dict[str, pd.DataFrame]:
    shape = "normal" if chosen.isdigit() else chosen
    return {
        "fit": pd.DataFrame({"components": [components_of(chosen)], "shape": [shape]}),
        "comparison": comparison.assign(chosen=comparison["model"] == chosen),
    }
