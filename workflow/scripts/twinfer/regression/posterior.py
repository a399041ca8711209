"""Sampling any model under each set of priors, and the posterior of its contrasts and effects."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from twinfer.bayes.estimates import summarise_draws
from twinfer.bayes.facts import Reweighted
from twinfer.bayes.heavy_tails import Moments
from twinfer.bayes.summary import Model, sample_models
from twinfer.config.model import ModelSettings
from twinfer.errors import UserError
from twinfer.formula.design import Design
from twinfer.regression.facts import Structure
from twinfer.regression.margins import claim_probabilities
from twinfer.regression.priors import require_known_terms
from twinfer.results import Results, as_facts
from twinfer.stats.seeds import named_stream

_SUMMARY = ["estimate", "sd", "lower", "upper", "probability_positive"]
_LARGEST_ERROR = 0.03
# Draws whose mean is off by this many SDs have missed 1% of the posterior, which moves the limits.
_LARGEST_SHIFT = 0.1

Draws = dict[str, np.ndarray]


@dataclass(frozen=True)
class Sampled:
    """A model under one set of priors."""

    model: Model
    terms: list[str]
    exact: Callable[[Draws, np.random.Generator], Moments | None] | None = None
    """Those terms' moments by importance sampling, or None if the draws' own can be trusted."""


def sample_sets(
    sets: Mapping[str, Sampled],
    settings: ModelSettings,
    seed: np.random.SeedSequence,
    classical: Results,
    sampled: Results | None = None,
) -> Results:
    """`sampled` has the draws, if they are already made."""
    confidence = settings.confidence
    names = Design.rebuilt(settings.formula, classical.facts).names
    require_known_terms(names, settings)
    models = {name: own.model for name, own in sets.items()}
    sampled = sampled or sample_models(models, seed, confidence)
    exist = classical["contrasts"]["estimate"].notna().to_numpy()
    keys = {
        "effects": pd.DataFrame({"effect": [e.name for e in classical.fact(Structure).effects]}),
        "contrasts": classical["contrasts"][["factor", "contrast"]][exist].reset_index(drop=True),
    }
    rows = {
        "effects": classical.arrays["effects"],
        "contrasts": classical.arrays["contrasts"][exist],
    }
    parts: dict[str, list[pd.DataFrame]] = {table: [] for table in keys}
    for prior, own in sets.items():
        draws = sampled.draws[prior]
        rng = np.random.default_rng(named_stream(seed, prior, "excursions"))
        if moments := own.exact and own.exact(draws, rng):
            _correct(sampled, prior, own.terms, moments)
        for table, key in keys.items():
            weights = pd.DataFrame(rows[table], columns=names).reindex(
                columns=own.terms, fill_value=0
            )
            sums = _sums(weights.to_numpy(float), [draws[term] for term in own.terms])
            summary = _summary(sums, confidence, key.get("factor"))
            if moments:
                summary[["estimate", "sd"]] = moments.of(weights.to_numpy(float))
            parts[table].append(
                pd.concat([key.assign(prior=prior)[["prior", *key]], summary], axis=1)
            )
            if table == "contrasts" and settings.model_claims:
                at = (key["factor"] == classical.fact(Structure).focus).to_numpy()
                sums = _sums(weights.to_numpy(float)[at], [draws[term] for term in own.terms])
                claimed = dict(zip(key["contrast"][at], sums, strict=True))
                chances = claim_probabilities(prior, claimed, settings.model_claims)
                parts.setdefault("margins", []).append(chances)
    tables = {f"posterior_{name}": pd.concat(own, ignore_index=True) for name, own in parts.items()}
    return sampled | Results(tables)


def _sums(weights: np.ndarray, draws: list[np.ndarray]) -> Iterator[np.ndarray]:
    for row in weights:
        terms = (row[at] * draws[at] for at in np.flatnonzero(row).tolist())
        yield sum(terms, np.zeros_like(draws[0]))


def _summary(
    sums: Iterator[np.ndarray], confidence: float, factors: pd.Series | None
) -> pd.DataFrame:
    """With `factors`, also limits that hold for all of one's contrasts at once, as Tukey's do."""
    rows, farthest = [], dict[str, np.ndarray]()
    for at, values in enumerate(sums):
        mean, sd, *limits = summarise_draws(values, confidence).values()
        rows.append([mean, sd, *limits, np.mean(values > 0)])
        if factors is not None:
            scores = np.abs(values - mean) / (sd or 1)
            farthest[factors[at]] = np.maximum(farthest.get(factors[at], 0), scores)
    table = pd.DataFrame(rows, columns=_SUMMARY, dtype=float)
    if factors is None:
        return table
    reach = table["sd"] * factors.map(
        {f: np.quantile(z, confidence) for f, z in farthest.items()}
    ).astype(float)
    several = factors.duplicated(keep=False)
    return table.assign(
        simultaneous_lower=table["lower"].mask(several, table["estimate"] - reach),
        simultaneous_upper=table["upper"].mask(several, table["estimate"] + reach),
    )


def _correct(sampled: Results, name: str, terms: list[str], moments: Moments) -> None:
    """Replace these terms' means and SDs under one set of priors, or refuse the posterior."""
    table = sampled["posterior"]
    own = (table["prior"] == name) & table["term"].isin(terms)
    means, sds = moments.of(np.eye(len(terms))).T
    allowed = (_LARGEST_SHIFT + 2 * moments.error) * sds
    if not (
        moments.error < _LARGEST_ERROR and (abs(table["estimate"][own] - means) < allowed).all()
    ):
        raise UserError(
            f'The posterior under the priors "{name}" is unresolved, so it is not reported. Its '
            "student_t priors are far narrower than the data suggest, which splits it into more "
            "modes than can be sampled. Check that they are in the units of the terms, and widen "
            "them or use normal priors.",
            f"priors.{name}",
        )
    table.loc[own, ["estimate", "sd", "mcse"]] = np.c_[means, sds, moments.error * sds]
    sampled.facts.update(as_facts(Reweighted()))
