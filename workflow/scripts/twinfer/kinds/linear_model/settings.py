"""The settings of `linear_model`."""

import math
from collections.abc import Collection, Sequence
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from twinfer.config.analysis import AnalysisSettings, Use
from twinfer.config.margins import Claim
from twinfer.config.mixed import MixedSettings, NormalMixedPriors, Repeated
from twinfer.errors import UserError

LOG_BASES = {"log": math.e, "log2": 2.0, "log10": 10.0}


class Settings(MixedSettings[NormalMixedPriors]):
    """Regression, ANOVA or ANCOVA of a numeric outcome."""

    display_only: ClassVar[frozenset[str]] = AnalysisSettings.display_only | {"sums_of_squares"}
    random_slopes = True

    repeated: Repeated | None = None
    """An unstructured covariance between visits (MMRM): `{visit: month, subject: id}`."""
    covariance: Literal["classical", "hc3"] = "classical"
    """`hc3` makes every interval and test robust to unequal variances."""
    sums_of_squares: Annotated[int, Field(ge=1, le=3)] = 2
    """The type of ANOVA that the report leads with. All three are saved."""

    @property
    def mixed(self) -> bool:
        return bool(self.random or self.repeated)

    @model_validator(mode="after")
    def _check_repeated(self) -> Self:
        if self.mixed and self.covariance == "hc3":
            raise UserError("HC3 is for independent rows. Remove `covariance`.", "covariance")
        if not self.repeated:
            return self
        if self.random:
            raise UserError(
                "`repeated` allows for any covariance within a subject. Remove it, or the random "
                "terms.",
                "repeated",
            )
        formula, repeated = self.parsed, self.repeated
        [visit], [subject] = self.spelt([repeated.visit]), self.spelt([repeated.subject])
        if subject in (visit, *formula.predictors, *formula.response.columns):
            raise UserError(
                f'"{subject}" is also the visit, or in the formula. Name the column of subjects '
                "here alone.",
                "repeated.subject",
            )
        # The one predictor whose effect may differ by visit is what such a model is about.
        partners = {name for term in formula.reading(visit) for name in term.columns} - {visit}
        if not self.focus and len(partners) == 1:
            object.__setattr__(self, "focus", partners.pop())
        return self

    def answered(self, predictors: Sequence[str], factors: Collection[str]) -> str:
        first = next(iter(predictors), "")
        compared = self.repeated and first in set(factors) - {*self.spelt([self.repeated.visit])}
        return super().answered(predictors, factors) or first * bool(compared)

    def uses(self, columns: Sequence[str]) -> list[Use]:
        uses = super().uses(columns)
        if not self.repeated:
            return uses
        visit, subject = self.repeated.visit, self.repeated.subject
        computed = any(u.role == "number" and u.column in self.spelt([visit]) for u in uses)
        visits = [
            Use("repeated.visit", name, "number" if computed else "factor")
            for name in dict.fromkeys([visit, *self.spelt([visit])])
        ]
        return [*visits, *uses, Use("repeated.subject", subject, "factor", random=True)]

    @property
    def log_base(self) -> float | None:
        return LOG_BASES.get(self.parsed.response.transform or "")

    @property
    def on_ratio_scale(self) -> bool:
        return bool(self.log_base)

    @property
    def model_claims(self) -> list[Claim]:
        unit = math.log(self.log_base or math.e)
        return [Claim(test, low / unit, high / unit) for test, low, high in self.claims]
