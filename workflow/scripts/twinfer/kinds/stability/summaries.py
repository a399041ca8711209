"""Tables of what was selected and estimated in one scheme's resamples.

References
----------
Heinze, Wallisch and Dunkler (2018), Biometrical Journal 60, 431-449.
"""

from typing import Any

import numpy as np

from twinfer.kinds.stability.model import Model
from twinfer.kinds.stability.procedure import Repeats

MOST_MODELS = 20
NO_TERMS = "(no terms)"

Columns = dict[str, Any]


def _share(count: np.ndarray, total: np.ndarray | float) -> np.ndarray:
    """A ratio that is NaN where there is nothing to divide by."""
    return count / np.where(total == 0, np.nan, total)


def terms(model: Model, repeats: Repeats) -> Columns:
    fitted = repeats.selected.shape[1]
    frequency = _share(repeats.selected.sum(axis=1), fitted)
    return {
        "term": model.term_names,
        "frequency": frequency,
        "mcse": np.sqrt(_share(frequency * (1 - frequency), fitted)),
        "frequency_with_outliers": _share(repeats.selected_with_outliers.sum(axis=1), fitted),
    }


def pairs(model: Model, repeats: Repeats) -> Columns:
    names, selected = model.term_names, repeats.selected.astype(np.float32)
    together, fitted = (selected @ selected.T).astype(float), selected.shape[1]
    first, second = np.triu_indices(len(names), 1)
    both, one, other = together[first, second], together[first, first], together[second, second]
    spread = np.sqrt(one * (fitted - one) * other * (fitted - other))
    return {
        "first": names[first],
        "second": names[second],
        "both": _share(both, fitted),
        "first_only": _share(one - both, fitted),
        "second_only": _share(other - both, fitted),
        "neither": _share(fitted - one - other + both, fitted),
        "phi": _share(fitted * both - one * other, spread),
    }


def model_name(model: Model, selected: np.ndarray) -> str:
    return " + ".join(model.term_names[selected]) or NO_TERMS


def distinct_models(selected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first resample that chose each model, and how many did, most frequent first."""
    packed = np.packbits(selected, axis=0)
    order = np.lexsort(packed)
    starts = np.flatnonzero(np.diff(packed[:, order].astype(int), prepend=-1).any(axis=0))
    times = np.diff(starts, append=len(order))
    ranked = np.argsort(-times, kind="stable")
    return order[starts[ranked]], times[ranked]


def models(model: Model, repeats: Repeats) -> Columns:
    examples, times = distinct_models(repeats.selected)
    names = [model_name(model, repeats.selected[:, at]) for at in examples[:MOST_MODELS]]
    return {"model": np.array(names, dtype=object), "frequency": times[:MOST_MODELS] / times.sum()}


def coefficients(model: Model, repeats: Repeats, full: Columns, confidence: float) -> Columns:
    """Bagged coefficients, with unselected ones as 0, against the full model's on the data."""
    design = model.design
    included = np.ones(repeats.coefficients.shape, dtype=bool)
    for selected, span in zip(repeats.selected, design.columns.values(), strict=True):
        included[span.start : span.stop] = selected
    bagged = [
        _bagged(*pair, confidence) for pair in zip(repeats.coefficients, included, strict=True)
    ]
    used, frequency, mean, sd, median, lower, upper = np.array(bagged).T
    distance = np.hypot(mean - full["estimate"], sd * np.sqrt(_share(used - 1, used)))
    return {
        "term": np.array(design.names, dtype=object),
        "estimate": mean,
        "std_error": sd,
        "median": median,
        "lower": lower,
        "upper": upper,
        "full_estimate": full["estimate"],
        "full_std_error": full["std_error"],
        "rmsd_ratio": distance / full["std_error"],
        "conditional_bias": _share(mean, full["estimate"] * frequency) - 1,
        "resamples": used.astype(int),
    }


def _bagged(values: np.ndarray, included: np.ndarray, confidence: float) -> list[float]:
    known = values[exists := ~np.isnan(values)]
    if len(known) < 2:
        return [len(known), *[np.nan] * 6]
    quantiles = np.quantile(known, np.array([1, 1 - confidence, 1 + confidence]) / 2)
    return [len(known), included[exists].mean(), known.mean(), known.std(ddof=1), *quantiles]


def outliers(repeats: Repeats, lines: np.ndarray, studentized: np.ndarray) -> Columns:
    """Every line of the file that some resample dropped, the most often dropped first."""
    rows = np.flatnonzero(np.isin(lines, lines[repeats.dropped > 0]))
    found, first, line = np.unique(lines[rows], return_index=True, return_inverse=True)
    drawn, dropped = (np.bincount(line, times[rows]) for times in (repeats.drawn, repeats.dropped))
    columns = {
        "line": found,
        "residual": studentized[rows[first]],
        "drawn": drawn.astype(int),
        "dropped": dropped.astype(int),
        "frequency": dropped / drawn,
    }
    order = np.argsort(-columns["frequency"], kind="stable")
    return {name: values[order] for name, values in columns.items()}


def resamples(repeats: Repeats, requested: int) -> Columns:
    return {
        "fitted": [fitted := repeats.selected.shape[1]],
        "failed": requested - fitted,
        "lost_level": repeats.lost_level.sum(),
        "separated": repeats.separated.sum(),
        "models": len(distinct_models(repeats.selected)[1]),
    }
