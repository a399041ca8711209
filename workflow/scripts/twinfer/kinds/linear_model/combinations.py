"""The posterior of contrasts and of the report's effects: weighted sums of the coefficients."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd

from twinfer.bayes.estimates import summarise_draws
from twinfer.bayes.heavy_tails import Moments
from twinfer.results import Results

_SUMMARY = ["estimate", "sd", "lower", "upper", "probability_positive"]


def combine(
    sampled: Results,
    classical: Results,
    names: list[str],
    exact: Mapping[str, Moments],
    confidence: float,
) -> Results:
    """The classical step's weights apply to `names`. `exact` moments replace those of the draws."""
    factors, labels, estimates = (
        classical["contrasts"][column].to_numpy() for column in ("factor", "contrast", "estimate")
    )
    factors, labels = factors[~pd.isna(estimates)], labels[~pd.isna(estimates)]
    effects, contrasts = [], []
    for prior, terms in sampled.draws.items():
        draws = [terms[name] for name in names]
        sums = _sums(classical.arrays["effects"], draws)
        for effect, values in zip(classical.facts["effects"], sums, strict=True):
            effects.append([prior, effect["name"], *_summary(values, confidence)])
        for factor in dict.fromkeys(factors):
            own = factors == factor
            family = _family(_sums(classical.arrays["contrasts"][own], draws), confidence)
            labelled = zip(labels[own], family, strict=True)
            contrasts += [[prior, factor, contrast, *row] for contrast, row in labelled]
    columns = ["prior", "factor", "contrast", *_SUMMARY, "simultaneous_lower", "simultaneous_upper"]
    tables = {
        "effects": pd.DataFrame(effects, columns=["prior", "effect", *_SUMMARY]),
        "contrasts": pd.DataFrame(contrasts, columns=columns),
    }
    for (name, table), (prior, moments) in product(tables.items(), exact.items()):
        table.loc[table["prior"] == prior, ["estimate", "sd"]] = moments.of(classical.arrays[name])
    return Results({f"posterior_{name}": table for name, table in tables.items()})


def _sums(weights: np.ndarray, draws: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    for row in weights:
        yield sum(
            (row[at] * draws[at] for at in np.flatnonzero(row).tolist()), np.zeros_like(draws[0])
        )


def _summary(values: np.ndarray, confidence: float) -> list[float]:
    return [*summarise_draws(values, confidence).values(), float(np.mean(values > 0))]


def _family(contrasts: Iterator[np.ndarray], confidence: float) -> list[list[float]]:
    """Each summary, then limits that hold for all the contrasts at once, as Tukey's do."""
    rows, farthest = [], np.zeros(1)
    for values in contrasts:
        rows.append(_summary(values, confidence))
        mean, sd, *_ = rows[-1]
        farthest = np.maximum(farthest, np.abs(values - mean) / (sd or 1))
    if len(rows) == 1:
        return [rows[0] + rows[0][2:4]]
    reach = float(np.quantile(farthest, confidence))
    return [[mean, sd, *rest, mean - reach * sd, mean + reach * sd] for mean, sd, *rest in rows]
