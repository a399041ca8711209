"""The one way in which a kind fits its family, so that each has `cluster` and `impute`."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Generic, TypeVar

import numpy as np

from twinfer.config.model import ModelSettings
from twinfer.data import Data
from twinfer.errors import UserError, quoted
from twinfer.regression.analysis import basis_of
from twinfer.regression.basis import Basis
from twinfer.regression.clusters import Clustered, Jackknife
from twinfer.regression.facts import Imputations
from twinfer.regression.fitted import Family, Fitted
from twinfer.regression.likelihood.separation import require_finite
from twinfer.regression.missing.pooling import Imputed
from twinfer.regression.missing.sets import counted_by, impute
from twinfer.results import Results

Own = TypeVar("Own", bound=Family)
Settings = TypeVar("Settings", bound=ModelSettings)
Seed = np.random.SeedSequence
Analyse = Callable[[Data, Settings, Seed], Results]

_DONORS = "donors_"


@dataclass(frozen=True)
class Fits(Generic[Own]):
    family: Own
    own: Any
    """That family's own fit to the data's rows, for diagnostics and measures of fit."""
    fit: Fitted
    """The fit from which every limit and test comes."""
    refit: Family
    """What fits other designs in the same way."""


def fit_model(
    family_of: Callable[[Data, Settings], Own], data: Data, settings: Settings
) -> Fits[Own]:
    family = family_of(data, settings)
    own = family.fit(basis_of(data, settings), settings.confidence)
    if not (settings.cluster or data.whole):
        return Fits(family, own, own, family)
    require_finite(own, family, "impute" if data.whole else "cluster")

    def allowing(family: Family) -> Any:
        return Clustered(family, settings.cluster_column) if settings.cluster else family

    if not data.whole:
        return Fits(family, own, Jackknife(allowing(family), own), allowing(family))
    imputed = Imputed.of(data.whole, lambda data: allowing(family_of(data, settings)))
    basis = Basis(own.basis.design, next(data.whole.completed()).frame)
    if lost := [name for name in basis.names if name not in own.basis.names]:
        raise UserError(
            f"No row with an observed outcome says anything about {quoted(lost, most=4)}, so "
            "there is nothing to impute it from. Leave those rows out with `where`, merge levels, "
            "or remove the term.",
            "impute",
        )
    pooled = imputed.fit(basis, settings.confidence)
    pooled.described = own
    return Fits(family, own, pooled, imputed)


def model_step(
    family_of: Callable[[Data, Settings], Family],
) -> Callable[[Analyse[Settings]], Analyse[Settings]]:
    """For a kind's `analyse`, which then never sees a gap."""

    def decorate(analyse: Analyse[Settings]) -> Analyse[Settings]:
        @wraps(analyse)
        def step(data: Data, settings: Settings, seed: Seed) -> Results:
            donors = {}
            if data.whole:
                whole = impute(data.whole, settings, lambda data: family_of(data, settings), seed)
                data = _observed(whole, settings)
                donors = {f"{_DONORS}{at}": own for at, own in enumerate(whole.donors.values())}
            results = analyse(data, settings, seed)
            # The kind's own test of the whole model took its rows for independent and complete.
            if (overall := results.tables.pop("overall", None)) is not None:
                results.tables["fit"] = results["fit"].assign(**overall.to_dict("series"))
            if _compares_within_people(data, settings):
                results.tables["estimates"] = results["estimates"].query("model != 'crude'")
            return results | Results(arrays=donors)

        return step

    return decorate


def _compares_within_people(data: Data, settings: ModelSettings) -> bool:
    """By a term for each, without which a crude model would take their rows for independent."""
    allowed = settings.cluster or settings.parsed.times or any(u.random for u in settings.uses([]))
    return (data.people or math.inf) < len(data.frame) and not allowed


def _observed(whole: Data, settings: ModelSettings) -> Data:
    """The rows to count and describe, with any other gaps filled as in the first set."""
    seen = whole.frame[counted_by(whole, settings)].notna().all(axis=1)
    return next(whole.completed()).rows(seen.to_numpy())


def imputed_again(whole: Data, settings: ModelSettings, classical: Results) -> Data:
    """For a later step: the data that the kind's `analyse` was given."""
    names = enumerate(classical.fact(Imputations).by_column)
    donors = {name: classical.arrays[f"{_DONORS}{at}"] for at, name in names}
    return _observed(replace(whole, donors=donors), settings)
