"""Sampling any model under each set of priors, and the posterior of its contrasts and effects."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from twinfer.bayes.estimates import summarise_draws
from twinfer.bayes.facts import Reweighted
from twinfer.bayes.heavy_tails import Moments
from twinfer.bayes.sampler import Target
from twinfer.bayes.summary import Model, sample_models
from twinfer.config.model import ModelSettings
from twinfer.errors import UserError
from twinfer.formula.design import Design
from twinfer.regression.facts import Structure
from twinfer.regression.margins import claim_probabilities
from twinfer.regression.priors import described, require_known_terms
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

    target: Target
    terms: list[str]
    exact: Callable[[Draws, np.random.Generator], Moments | None] | None = None
    """Those terms' moments by importance sampling, or None if the draws' own can be trusted."""


def sample_sets(
    sets: Mapping[str, Sampled],
    settings: ModelSettings,
    seed: np.random.SeedSequence,
    classical: Results,
    sample: Callable[..., Results] = sample_models,
) -> Results:
    """Under each set of priors. `sample` makes the draws."""
    confidence = settings.confidence
    names = Design.rebuilt(settings.formula, classical.facts).names
    require_known_terms(names, settings)
    models = {
        name: Model(own.target, described(own.terms, settings, name)) for name, own in sets.items()
    }
    sampled = sample(models, seed, confidence)
    structure, pairs = classical.fact(Structure), classical["contrasts"]
    exist = pairs["estimate"].notna().to_numpy()
    wanted = {
        "effects": (pd.DataFrame({"effect": [e.name for e in structure.effects]}), slice(None)),
        "contrasts": (pairs.loc[exist, ["factor", "contrast"]].reset_index(drop=True), exist),
    }
    parts = defaultdict[str, list[pd.DataFrame]](list)
    for prior, own in sets.items():
        rng = np.random.default_rng(named_stream(seed, prior, "excursions"))
        if moments := own.exact and own.exact(sampled.draws[prior], rng):
            _correct(sampled, prior, own.terms, moments)
        draws = [sampled.draws[prior][term] for term in own.terms]
        for table, (keys, at) in wanted.items():
            rows = pd.DataFrame(classical.arrays[table][at], columns=names)
            weights = rows.reindex(columns=own.terms, fill_value=0).to_numpy(float)
            parts[table].append(summarised(prior, keys, _sums(weights, draws), confidence))
            if moments:
                parts[table][-1][["estimate", "sd"]] = moments.of(weights)
            if table == "contrasts" and (claims := settings.model_claims):
                at = (keys["factor"] == structure.focus).to_numpy()
                claimed = dict(zip(keys["contrast"][at], _sums(weights[at], draws), strict=True))
                parts["margins"].append(claim_probabilities(prior, claimed, claims))
    tables = {f"posterior_{name}": pd.concat(own, ignore_index=True) for name, own in parts.items()}
    return sampled | Results(tables)


def _sums(weights: np.ndarray, draws: list[np.ndarray]) -> Iterator[np.ndarray]:
    for row in weights:
        terms = (row[at] * draws[at] for at in np.flatnonzero(row).tolist())
        yield sum(terms, np.zeros_like(draws[0]))


def summarised(
    prior: str, keys: pd.DataFrame, sums: Iterable[np.ndarray], confidence: float
) -> pd.DataFrame:
    """A row for each key's draws. Those of one `factor` also get limits for all of them at once."""
    rows, farthest, factors = [], dict[str, np.ndarray](), keys.get("factor")
    for at, values in enumerate(sums):
        mean, sd, *limits = summarise_draws(values, confidence).values()
        rows.append([mean, sd, *limits, np.mean(values > 0)])
        if factors is not None:
            scores = np.abs(values - mean) / (sd or 1)
            farthest[factors[at]] = np.maximum(farthest.get(factors[at], 0), scores)
    columns = dict(zip(_SUMMARY, np.array(rows).reshape(-1, len(_SUMMARY)).T, strict=True))
    if factors is not None:
        widths = {factor: np.quantile(scores, confidence) for factor, scores in farthest.items()}
        reach = columns["sd"] * np.array([widths[factor] for factor in factors])
        several = factors.duplicated(keep=False).to_numpy()
        for end, side in ("lower", -1), ("upper", 1):
            joint = columns["estimate"] + side * reach
            columns[f"simultaneous_{end}"] = np.where(several, joint, columns[end])
    return pd.DataFrame({"prior": prior, **keys.to_dict("series"), **columns}, keys.index)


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
