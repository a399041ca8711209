"""What a model's classical step records for its posterior, figures and wording."""

from dataclasses import dataclass, field
from typing import Literal

SIMULTANEOUS = {
    "lower": "simultaneous_lower",
    "upper": "simultaneous_upper",
    "p_value": "p_adjusted",
}
"""The columns that hold for all of a factor's contrasts at once, beside each one's own."""
VOID_P = 0.9999
"""Under separation, a larger p says only that the outcomes were predicted without the term too."""


@dataclass(frozen=True)
class Effect:
    """One number that says how the outcome goes with a predictor. With no column, it is a level."""

    name: str
    """Its key in the tables `estimates` and `posterior_effects`."""
    column: str = ""
    levels: tuple[str, str] | None = None
    """For a factor: a level and its reference."""
    step: float | None = None
    """For a slope: the rise in the variable that it is over."""
    ends: tuple[float, float] | None = None
    """For a curve: two values of the column, the first being the reference."""
    within: dict[str, str | float] = field(default_factory=dict)
    """The levels or values of the predictors that it interacts with, unless it averages them."""
    simultaneous: bool = False
    """Whether its limits and p allow for all its factor's contrasts."""
    indicator: bool = False
    """For a slope: whether its column holds only 0 and 1."""

    @property
    def pair(self) -> tuple[str, str] | None:
        """The two groups that it compares, if it does."""
        return ("1", "0") if self.indicator else self.levels


@dataclass(frozen=True)
class CellSet:
    """Factors whose combinations have fitted means, in the order of the table `cells`."""

    factors: list[str]
    levels: list[list[str]]
    interact: bool


@dataclass(frozen=True)
class Structure:
    focus: str
    """The predictor that the answer is about; empty if it covers them all."""
    effects: list[Effect]
    steps: dict[str, float]
    """By covariate, a round step of about its spread."""
    covariate_means: dict[str, float]
    parents: dict[str, list[str]]
    """By factor, those that it is nested in."""
    cell_sets: list[CellSet]
    too_many_contrasts: list[str]
    aliased: list[str]
    entangled: list[str]
    """Coefficients whose value depends on which aliased ones were left out."""
    curve: tuple[str, str | None] | None
    """The covariate that the array `curves` runs along, and the factor that has one per level."""


@dataclass(frozen=True)
class Subgroups:
    focus: str
    effects: dict[str, str]
    """By the `contrast` of the table `subgroups`, the name of the same effect overall."""
    missing: dict[str, int]
    """By column, how many of the rows analysed lack it."""
    penalised: list[str]
    """The columns whose model is Firth's."""


@dataclass(frozen=True)
class Separation:
    infinite: list[str]
    """The terms with no finite maximum-likelihood estimate."""


@dataclass(frozen=True)
class Clusters:
    count: int
    smallest: int
    largest: int
    jackknife: bool
    """Otherwise the covariance is Cox's robust one."""


@dataclass(frozen=True)
class Imputations:
    sets: int
    rounds: int
    by_column: dict[str, int]
    """The values imputed."""
    complete: int
    observed: int
    """The rows that the kind counts and describes: those that have each of `counted_by`."""
    counted_by: list[str]
    arm: str
    """The factor by which the gaps are counted, if any."""
    patterns: list[list[tuple[str, str]]]
    """The columns lacking, each with its visit, in the commonest of `missing_patterns`."""
    grouped: bool
    """Whether the rows of one subject or cluster predicted each other."""
    visit: str


Shift = Literal["difference", "ratio", "share", "levels"]


@dataclass(frozen=True)
class Tipping:
    scale: Shift
    """What the tables' `shift` is: for two levels, the share of outcomes changed to the other."""
    column: str
    levels: list[str]
