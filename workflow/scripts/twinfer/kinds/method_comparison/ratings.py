"""Agreement between two categorical ratings."""

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.formula.binary_outcome import positive_level
from twinfer.kinds.method_comparison.facts import Ratings
from twinfer.kinds.method_comparison.refusals import levels_of
from twinfer.kinds.method_comparison.settings import Settings
from twinfer.names import fold, natural_order
from twinfer.results import Results, as_facts
from twinfer.stats.proportions import wilson
from twinfer.stats.student import wald


def analyse(data: Data, settings: Settings) -> Results:
    found = _tabulate(data, settings)
    counts, rows = np.array(found.counts), []
    for term, (agreed, n) in shares(counts, found).items():
        if n:
            lower, upper = map(float, wilson(agreed, n, settings.confidence))
            row = {"estimate": agreed / n, "lower": lower, "upper": upper, "agreed": agreed, "n": n}
            rows.append({"term": term} | row)
    for term, weights in kappa_weights(found).items():
        row = wald(*_kappa_with_error(counts, weights), settings.confidence)
        row["lower"], row["upper"] = np.clip([row["lower"], row["upper"]], -1, 1)
        rows.append({"term": term} | row)
    pairs = pd.MultiIndex.from_product([found.levels] * 2, names=["reference", "candidate"])
    tables = {"agreement": pd.DataFrame({"scale": "category"} | row for row in rows)}
    tables["counts"] = pairs.to_frame(index=False).assign(n=counts.ravel())
    return Results(tables, as_facts(found))


def shares(cells: np.ndarray, found: Ratings) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """How many agree, and of how many. The tables are in the last two axes."""
    terms = {"overall": (np.trace(cells, axis1=-2, axis2=-1), cells.sum(axis=(-2, -1)))}
    if found.positive is not None:
        for term, at in {"positive": found.positive, "negative": 1 - found.positive}.items():
            terms[term] = cells[..., at, at], cells[..., at, :].sum(axis=-1)
    return terms


def kappa_weights(found: Ratings) -> dict[str, np.ndarray]:
    """The credit for each pair of ratings. That of an ordered scale falls linearly."""
    steps = abs(np.subtract.outer(*[np.arange(len(found.levels))] * 2))
    weighted = {"weighted_kappa": 1 - steps / steps.max()} if found.ordered else {}
    return {"kappa": 1.0 * (steps == 0)} | weighted


def kappa(cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For many tables at once, as the posterior needs."""
    p = cells / cells.sum(axis=(-2, -1), keepdims=True)
    chance = (p.sum(axis=-1) @ weights * p.sum(axis=-2)).sum(axis=-1)
    return ((p * weights).sum(axis=(-2, -1)) - chance) / (1 - chance)


def _kappa_with_error(counts: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Fleiss, Cohen and Everitt's, which perfect agreement lacks. statsmodels is slow to import."""
    p, found = counts / counts.sum(), float(kappa(counts, weights))
    rows, columns = weights @ p.sum(axis=0), p.sum(axis=1) @ weights
    influence = (weights - (1 - found) * (rows[:, None] + columns)) / (1 - p.sum(axis=1) @ rows)
    variance = (p * (influence - (p * influence).sum()) ** 2).sum() / counts.sum()
    return found, np.sqrt(variance) if variance > 1e-14 else np.nan


def _tabulate(data: Data, settings: Settings) -> Ratings:
    columns = [data.frame[name] for name in (settings.reference, settings.candidate)]
    # The order is that of the fuller list, since one rater may never use a category.
    listed = sorted(map(levels_of, columns), key=len, reverse=True)
    levels = list({fold(level): level for level in listed[0] + listed[1]}.values())
    numbered = all(level.isdigit() for level in levels)
    if numbered and not data.declared:
        levels.sort(key=natural_order)
    names, size = [fold(level) for level in levels], len(levels)
    first, second = (
        np.array([names.index(fold(level)) for level in levels_of(column)])[
            column.astype("category").cat.codes
        ]
        for column in columns
    )
    counts = np.bincount(first * size + second, minlength=size**2).reshape(size, size)
    ordered = size > 2 and (numbered or (bool(data.declared) and size == len(listed[0])))
    positive = levels.index(level) if (level := positive_level(levels)) else None
    return Ratings(levels, counts.tolist(), ordered, positive)
