"""What a bootstrap can be asked."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

from pydantic import model_validator

from twinfer.config.analysis import Use
from twinfer.config.base import Name, Share, TwoLevels
from twinfer.config.outcomes import OutcomesSettings
from twinfer.config.resampling import Resamples, design_uses
from twinfer.errors import UserError

# In widths of the BCa interval.
WIDEST_STUDENTIZED = 10
# A value stands apart if it is so many times as far from the median as the next.
ISOLATED = 5


class Settings(OutcomesSettings):
    """Intervals for a statistic, or for its difference between two groups, by resampling."""

    rule: ClassVar[Literal["resample"]] = "resample"
    may_share = frozenset({"group", "strata"})

    outcome: Name
    """The column of numbers."""
    statistic: Literal["mean", "median", "sd", "cv", "quantile", "correlation"] = "mean"
    """What to estimate. `cv` is the SD over the mean, and `correlation` is Pearson's."""
    p: Share | None = None
    """Which quantile, such as 0.9 for the 90th percentile."""
    second: Name | None = None
    """The other column of a correlation."""
    group: Name | None = None
    """A column with two levels. The estimate is then a difference, other minus reference."""
    levels: TwoLevels | None = None
    """The two groups, as `[reference, other]`."""
    resamples: Resamples = 10_000
    """How many resamples to draw."""
    scheme: Literal["ordinary", "balanced", "smoothed", "parametric"] = "ordinary"
    """`balanced` uses all rows equally often, `smoothed` adds noise, `parametric` draws normals."""
    strata: Name | None = None
    """A column whose levels keep their sizes in every resample."""
    cluster: Name | None = None
    """A column, such as a patient's number, whose rows are drawn together."""

    def uses(self, columns: Sequence[str]) -> list[Use]:
        uses = [Use("outcome", self.outcome, "number")]
        if self.second:
            uses.append(Use("second", self.second, "number"))
        if self.group:
            levels = tuple(self.levels) if self.levels else None
            uses.append(Use("group", self.group, "factor", levels))
        return uses + design_uses(self.strata, self.cluster)

    @property
    def quantile(self) -> float | None:
        """The share below the statistic, if that is a quantile."""
        return 0.5 if self.statistic == "median" else self.p

    @property
    def unitless(self) -> bool:
        return self.statistic in ("cv", "correlation")

    @property
    def draws_new_values(self) -> bool:
        return self.scheme in ("smoothed", "parametric")

    @property
    def count_scheme(self) -> Literal["ordinary", "balanced"]:
        return "balanced" if self.scheme == "balanced" else "ordinary"

    @model_validator(mode="after")
    def _check_statistic(self) -> Self:
        for key, statistic, example in (
            ("p", "quantile", "p: 0.9"),
            ("second", "correlation", "second: COLUMN"),
        ):
            given = getattr(self, key) is not None
            if self.statistic == statistic and not given:
                raise UserError(f"A {statistic} needs `{key}`. Add `{example}`.", key)
            if self.statistic != statistic and given:
                raise UserError(
                    f"`{key}` belongs to a {statistic}, but the statistic is {self.statistic}. "
                    f"Remove it, or set `statistic: {statistic}`.",
                    key,
                )
        return self

    @model_validator(mode="after")
    def _check_design(self) -> Self:
        if self.levels and not self.group:
            raise UserError("`levels` chooses two levels of `group`. Add `group`.", "levels")
        if self.cluster and self.draws_new_values:
            raise UserError(
                f"The {self.scheme} scheme draws each row independently, which would undo the "
                "clusters. Use `scheme: ordinary` or `balanced`.",
                "scheme",
            )
        return self
