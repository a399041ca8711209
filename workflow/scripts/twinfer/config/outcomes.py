"""Several outcomes in one analysis, for any kind that has one outcome."""

import fnmatch
import re
from collections.abc import Sequence
from typing import Any, Literal, Self, TypeGuard

from pydantic import model_validator

from twinfer.config.analysis import AnalysisSettings, Use, refuse_repeats
from twinfer.config.base import Name, OneOrMore
from twinfer.errors import UserError, suggestion
from twinfer.names import fold
from twinfer.tables.censoring import statuses_beside
from twinfer.tables.headings import heading_of, id_columns
from twinfer.tables.match import find_column

EACH = "outcome"
"""What stands for each outcome, in `outcome` or on the left of a formula."""
_WORD = re.compile(rf"(?<![\w.`]){EACH}(?![\w.`])(?=[^~]*~)")


class OutcomesSettings(AnalysisSettings):
    """A kind's `Settings` inherit these first. Its `outcomes.py` gives its leading estimates."""

    outcomes: OneOrMore[Name] | None = None
    """Columns to analyse alike, or patterns such as `"IL*"`. They replace `outcome`, or that word
    on the left of a formula."""
    multiplicity: Literal["holm", "fdr", "none"] | None = None
    """How p is adjusted over the `outcomes`: by Holm, the default, or the false discovery rate."""

    @model_validator(mode="before")
    @classmethod
    def _stand_in(cls, raw: Any) -> Any:
        if not isinstance(raw, dict) or raw.get("outcomes") is None:
            return raw
        if raw.get("outcome", EACH) != EACH:
            raise UserError("`outcomes` replaces this. Add the column to that list.", "outcome")
        stand_in = {"outcome": EACH} if "outcome" in cls.model_fields else {}
        return {"multiplicity": "holm"} | raw | stand_in

    @model_validator(mode="after")
    def _check_outcomes(self) -> Self:
        if self.multiplicity and not self.outcomes:
            message = "This adjusts for several outcomes. List them in `outcomes`, or remove it."
            raise UserError(message, "multiplicity")
        if self.outcomes and not _WORD.search(getattr(self, "formula", f"{EACH} ~")):
            raise UserError(
                "With `outcomes`, the word outcome on the left stands for each of them, as in "
                "`outcome ~ arm + age` or `log(outcome) ~ arm`.",
                "formula",
            )
        refuse_repeats(Use("outcomes", name) for name in self.outcomes or ())
        return self

    def for_outcome(self, column: str) -> Self:
        """The settings of an analysis of this outcome alone."""
        own = {"outcome": column}
        if formula := getattr(self, "formula", None):
            own = {"formula": _WORD.sub(lambda _: f"`{column}`", formula)}
        return self.model_copy(update={"outcomes": None, "multiplicity": None, **own})

    def shared_uses(self, columns: Sequence[str]) -> list[Use]:
        """What every outcome's analysis reads besides the outcome."""
        return [use for use in self.uses(columns) if use.column != EACH]

    def matching(self, columns: Sequence[str], dataset_id: str | None) -> dict[str, list[str]]:
        """The columns that each entry names. A pattern passes over those with another role."""
        others = {fold(use.column) for use in self.shared_uses(columns) if not use.optional}
        ids = (name for rank in id_columns(columns, dataset_id) for name in rank)
        others |= {fold(name) for name in ids if dataset_id or heading_of(name) != "any_subject"}
        names = dict.fromkeys(columns)
        free = {name: folded for name in columns if (folded := fold(name)) not in others}

        def match(entry: str) -> list[str]:
            if found := find_column(entry, names):
                return [found]
            pattern = re.compile(fnmatch.translate(fold(entry)))
            return [name for name, folded in free.items() if pattern.match(folded)]

        return {entry: match(entry) for entry in self.outcomes or []}

    def outcome_columns(self, columns: Sequence[str], dataset_id: str | None) -> list[str]:
        """In the order given. A slip in a name is refused, for it would shrink the family."""
        matches = self.matching(columns, dataset_id)
        roles = {fold(use.column): use.key for use in self.shared_uses([])}
        for entry, found in matches.items():
            if not found:
                message = f'No column matches "{entry}". {suggestion(entry, columns)}'
                raise UserError(message, "outcomes")
            if role := roles.get(fold(entry)):
                raise UserError(f'"{entry}" is already in `{role}`. Remove it here.', "outcomes")
        return list(dict.fromkeys(name for found in matches.values() for name in found))

    def columns_read(self, columns: Sequence[str], dataset_id: str | None) -> list[str]:
        matches = self.matching(columns, dataset_id).values() if self.outcomes else ()
        listed = [name for found in matches for name in found]
        listed += [name for own in listed for name in statuses_beside(own, columns)]
        return list(dict.fromkeys([*listed, *super().columns_read(columns, dataset_id)]))


def has_outcomes(settings: AnalysisSettings | None) -> TypeGuard[OutcomesSettings]:
    return isinstance(settings, OutcomesSettings) and bool(settings.outcomes)
