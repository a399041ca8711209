"""The groups and effects of a formula's random terms, and designs that cannot estimate them.

Light enough for `twinfer check`.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from twinfer.config.mixed import Repeated
from twinfer.data import Data
from twinfer.errors import UserError, quoted
from twinfer.formatting import count
from twinfer.formula.design import Design
from twinfer.formula.terms import INTERCEPT, Formula, Random
from twinfer.stats.codes import as_factor, codes_of, nested

RESIDUAL = "Residual"
FEWEST_GROUPS = 3
MOST_VARIANCES = 40
MOST_VISITS = 15


def spread_name(group: str, effect: str, other: str = "") -> str:
    """`sd[id]`, `sd[id: time]` or `cor[id: Intercept, time]`; `sigma`, or `sigma[2]` at a visit."""
    if other:
        return f"cor[{group}: {effect}, {other}]"
    if group == RESIDUAL:
        return f"sigma[{effect}]" if effect else "sigma"
    return f"sd[{group}]" if effect == INTERCEPT else f"sd[{group}: {effect}]"


@dataclass(frozen=True)
class Grouping:
    """One random term in a table."""

    name: str
    codes: np.ndarray
    size: int
    effects: list[str]
    values: np.ndarray
    """A column for each effect."""

    @classmethod
    def of(cls, term: Random, formula: Formula, frame: pd.DataFrame) -> "Grouping":
        own = Formula(formula.response, term.terms, term.intercept)
        factors = [name for name in own.predictors if frame[name].dtype != float]
        levels = {name: list(frame[name].cat.categories) for name in factors}
        design = Design(own, levels, {})
        codes = codes_of(frame, term.groups)
        return cls(term.name, codes, int(codes.max()) + 1, design.names, design.matrix(frame))

    def share_of(self, other: "Grouping") -> float:
        """How much of the variance of smaller groups is in the spread of these groups' means."""
        if other.size <= self.size:
            return float(other is self)
        sizes, others = np.bincount(self.codes), np.bincount(other.codes)
        cells, both = np.unique(other.codes * self.size + self.codes, return_counts=True)
        n, within = len(self.codes), np.sum(both**2 / sizes[cells % self.size])
        return (within - others @ others / n) / (n - sizes @ sizes / n)


def check_random(data: Data, formula: Formula, outcome: np.ndarray) -> None:
    groupings = [Grouping.of(term, formula, data.frame) for term in formula.random]
    variances = sum(len(own.effects) * (len(own.effects) + 1) // 2 for own in groupings)
    if variances > MOST_VARIANCES:
        raise UserError(
            f"The random terms have {variances:,} variances and correlations, and the limit is "
            f"{MOST_VARIANCES}. Let fewer effects vary. For a factor, write (1 | id/factor) in "
            "place of (factor | id).",
            "formula",
        )
    for own in groupings:
        alike = [o for o in groupings if o.size == own.size and nested(o.codes, own.codes)]
        if fault := _fault(own, np.hstack([other.values for other in alike]), outcome):
            raise UserError(fault, "formula")


def _fault(own: Grouping, values: np.ndarray, outcome: np.ndarray) -> str:
    """`values` has the effects of every term with the same groups."""
    name, (rows, effects) = f'"{own.name}"', values.shape
    if own.size < FEWEST_GROUPS:
        return (
            f"{name} has {count(own.size, 'level')} in the rows analysed, and a variance between "
            f"groups needs at least {FEWEST_GROUPS}. Remove its random term. If what you compare "
            "differs within its levels, add it as an ordinary term."
        )
    if own.size == rows:
        return (
            f"Each level of {name} has one row, so its variation cannot be told from the residual "
            "variation. Remove its random term, or give the table a row for each measurement."
        )
    if not np.isfinite(values).all():
        return f"An effect that varies by {name} has no finite value in some rows. Change it."
    if np.linalg.matrix_rank(values / np.abs(values).max(axis=0).clip(1e-300)) < effects:
        return (
            f"The effects that vary by {name} repeat one another, or another random term has the "
            "same groups. Give each effect once, as in (1 | id) + (0 + time | id)."
        )
    if rows <= own.size * effects:
        return (
            f"The {own.size:,} levels of {name} have {effects} random effects each, and only "
            f"{rows:,} rows between them, which leaves no residual variation. Keep the intercept "
            f"alone: (1 | {own.name})."
        )
    varying = [not nested(own.codes, column) for column in own.values.T]
    if effects > 1 and not any(varying) and np.ptp(own.values, axis=0).any():
        return (
            f"{quoted(own.effects[-1:])} never changes within a level of {name}, so its effect "
            f"cannot vary between them. Keep the intercept alone: (1 | {own.name})."
        )
    if nested(own.codes, outcome):
        return (
            f"The outcome never changes within a level of {name}, so its rows are one observation "
            "repeated. Keep one row for each, and remove the random term."
        )
    return ""


def check_visits(data: Data, repeated: Repeated) -> None:
    frame, key = data.frame, "repeated.visit"
    factor, subjects = as_factor(frame[repeated.visit]), codes_of(frame, [repeated.subject])
    visits, names = factor.codes, factor.categories
    instead = f"replace `repeated` with the random term (1 | {repeated.subject}) in the formula"
    losses = data.missing_by_level.get(repeated.visit, {})
    if empty := [visit for visit, (lost, before) in losses.items() if lost == before]:
        raise UserError(
            f"Nobody has complete data at {repeated.visit} {quoted(empty)}, so nothing can be "
            "estimated there. Leave it out with `where`, or check its column.",
            key,
        )
    if not 2 <= len(names) <= MOST_VISITS:
        raise UserError(
            f'"{repeated.visit}" has {count(len(names), "value")} in the rows analysed, and '
            f"`repeated` takes 2 to {MOST_VISITS} visits. Name the column of planned visits, or "
            f"{instead}.",
            key,
        )
    cells = pd.Series(subjects * len(names) + visits)
    if (again := cells.duplicated()).any():
        later = int(again.argmax())
        raise UserError(
            f"{data.place(later)} has the same {repeated.subject} and {repeated.visit} as "
            f"{data.place(int((cells == cells[later]).argmax()))}. `repeated` takes one row for "
            "each subject at each visit. Correct the row, or take the mean with "
            f"`average: {{by: [{repeated.subject}, {repeated.visit}]}}` in the dataset.",
            "repeated",
        )
    seen = np.zeros((subjects.max() + 1, len(names)))
    seen[subjects, visits] = 1
    together = seen.T @ seen
    first, second = np.unravel_index(together.argmin(), together.shape)
    if (fewest := int(together.min())) < FEWEST_GROUPS:
        where = f"at both {names[first]} and" if first != second else "at"
        raise UserError(
            f"The number of subjects seen {where} {names[second]} of {repeated.visit} is {fewest}, "
            f"too few for a covariance. Leave a visit out with `where`, or {instead}.",
            key,
        )


@dataclass(frozen=True)
class Varying:
    """What a mixed model's wording needs beyond its tables."""

    sizes: dict[str, int]
    """The number of levels of each grouping, or of subjects."""
    singular: list[str]
    """The groupings with an SD estimated as 0, or with perfectly correlated effects."""
    visits: list[str]
