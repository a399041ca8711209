"""The settings of `survival`."""

import re
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from twinfer.config.analysis import Use
from twinfer.config.base import Name, OneOrMore
from twinfer.config.formula import AnyFormulaText
from twinfer.config.model import ModelPriors, ModelSettings
from twinfer.errors import UserError
from twinfer.names import fold

Time = Annotated[float, Field(gt=0)]
_NAMED_AFTER = re.compile(r"(?<![\w.`])((?:[\w.]*[._])?)outcome((?:[._][\w.]*)?)(?=[ ,/][^~]*~)")


class Settings(ModelSettings[ModelPriors]):
    """Estimate survival curves, and give each predictor's hazard ratio."""

    outcome_role = "factor"

    formula: AnyFormulaText
    """`Surv(time, status) ~ arm + age + strata(site)`, with `Surv(start, stop, status)` for delayed
    entry, and `~ 1` for one curve."""
    event: OneOrMore[Name] | None = None
    """The status that is the event, or several. Not needed for 0/1, no/yes or false/true."""
    censored: OneOrMore[Name] | None = None
    """The status of those last seen without any event, or several, or `none`. Needed where there
    is a third status, which is then a competing event."""
    at: Annotated[OneOrMore[Time], Field(max_length=50)] | None = None
    """Times at which to give survival, or the cumulative incidence. The default is round ones."""
    horizon: Time | None = None
    """Where restricted means end. The default is a round time that every group was followed to."""

    @model_validator(mode="after")
    def _check_outcome(self) -> Self:
        formula = self.parsed
        if not formula.times:
            raise UserError(
                "The outcome is a time with the status in which it ended. Write "
                f"Surv({formula.response.name}, status) before ~, with your column of the status.",
                "formula",
            )
        if not formula.intercept:
            raise UserError(
                "The baseline hazard stands for the intercept, so remove the 0 or -1.", "formula"
            )
        if self.impute and not formula.terms:
            raise UserError("Only predictors are imputed, and there is none. Remove it.", "impute")
        outcome = set(map(fold, formula.response.columns))
        for name in (*formula.predictors, *formula.strata):
            if fold(name) in outcome - {fold(n) for t in formula.times[:-1] for n in t.columns}:
                raise UserError(f'"{name}" is on both sides of ~. Remove it there.', "formula")
        if both := set(map(fold, self.event or ())) & set(map(fold, self.censored or ())):
            raise UserError(f'"{min(both)}" is also the `event`. Keep it in one.', "censored")
        for name, priors in self.priors.items():
            if priors.intercept:
                key = f"priors.{name}.intercept"
                raise UserError("A Cox model has no intercept. Remove this prior.", key)
        return self

    def for_outcome(self, column: str) -> Self:
        """In `Surv(outcome_days, outcome)`, each status has a time that is named after it."""
        own = super().for_outcome(column)
        formula = _NAMED_AFTER.sub(lambda name: f"`{name[1]}{column}{name[2]}`", own.formula)
        return own.model_copy(update={"formula": formula})

    def shared_uses(self, columns: Sequence[str]) -> list[Use]:
        uses = super().shared_uses(columns)
        return [use for use in uses if not _NAMED_AFTER.match(f"{use.column},~")]

    def columns_read(self, columns: Sequence[str], dataset_id: str | None) -> list[str]:
        read = super().columns_read(columns, dataset_id)
        for found in self.matching(columns, dataset_id).values():
            for column in found:
                read += self.for_outcome(column).columns_read(columns, dataset_id)
        return list(dict.fromkeys(read))

    @property
    def sampled(self) -> bool:
        return self.bayes and bool(self.parsed.terms)
