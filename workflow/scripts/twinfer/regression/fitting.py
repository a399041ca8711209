"""The one way in which a kind fits its family."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from twinfer.config.model import ModelSettings
from twinfer.data import Data
from twinfer.regression.analysis import basis_of
from twinfer.regression.fitted import Family, Fitted

Own = TypeVar("Own", bound=Family)
Settings = TypeVar("Settings", bound=ModelSettings)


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
    return Fits(family, own, own, family)
