"""Choosing the simplest model that the data cannot tell from a better one."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from twinfer.kinds.mixture.settings import Settings

# Besides these single populations, a model is named by its number of normal components.
SKEWED, FLAT, LONG_TAILED = "skewed", "flat", "long_tailed"
UNSAMPLED = (FLAT, LONG_TAILED)
# A lead in elpd counts if it passes both. Under 4, its standard error is itself unreliable.
CLEAR_ELPD = 4
CLEAR_ERRORS = 1.5
CLEAR_BIC = 2
# A flat top is so like two peaks that, given the same benefit of the doubt, it would hide real
# ones. It must predict within this of a mixture, which is the customary 2 in AIC.
CLOSE_ELPD = 1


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
    """A flat or long-tailed population must beat another single one, and keep up with several."""
    needed = elpd[chosen] + (CLEAR_ELPD if components_of(chosen) == 1 else -CLOSE_ELPD)
    return next((shape for shape in UNSAMPLED if elpd.get(shape, -np.inf) > needed), chosen)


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
