"""What a study of precision can be asked."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from twinfer.config.amounts import Amount
from twinfer.config.analysis import BayesianSettings, Use
from twinfer.config.base import Block, Name, OneOrMore
from twinfer.config.outcomes import OutcomesSettings
from twinfer.config.priors import ScalePrior
from twinfer.names import fold

EVERY = "all"
WITHIN, TOTAL = "repeatability", "total"


class Priors(Block):
    """Priors of the components of variance."""

    sd: ScalePrior | None = None
    """Each nested column's SD. The default is half-normal, scaled to twice the total SD."""
    repeatability: ScalePrior | None = None
    """The SD of replicates."""


class Claim(Block):
    """The maker's claim for one sample: each an SD, such as `0.04`, or a CV, such as `1.5%`."""

    repeatability: Amount | None = None
    """Between replicates."""
    total: Amount | None = None
    """Within the laboratory."""


def _by_name(raw: Any) -> Any:
    """`2%` is short for `{total: 2%}`, and that for `{all: {total: 2%}}`."""
    if not isinstance(raw, dict) or raw.keys() & {WITHIN, TOTAL}:
        raw = {EVERY: raw}
    return {
        name: own if isinstance(own, dict | Claim) else {TOTAL: own} for name, own in raw.items()
    }


_ANY_FORM: Any = Amount | Claim | dict[Name, Amount | Claim]


class Settings(OutcomesSettings, BayesianSettings[Priors]):
    """Split the scatter of replicate results into its sources, and judge it against a claim."""

    outcome: Name
    """The column of results, with a row for each replicate."""
    nested: Annotated[OneOrMore[Name], Field(max_length=4)] | None = None
    """The columns that group replicates, widest first: `[day, run]`."""
    by: Name | None = None
    """A column of samples or control levels, each analysed by itself."""
    claim: Annotated[
        dict[Name, Claim], BeforeValidator(_by_name, json_schema_input_type=_ANY_FORM)
    ] = {}
    """The claimed imprecision, as `{repeatability: 1.5%, total: 2%}`, or such a block for each
    level of `by` or each of the `outcomes`. A single value is the total."""

    def uses(self, columns: Sequence[str]) -> list[Use]:
        nested = [Use("nested", name, "factor", random=True) for name in self.nested or ()]
        by = [Use("by", self.by, "factor")] if self.by else []
        return [Use("outcome", self.outcome, "number"), *nested, *by]

    def claim_for(self, group: str) -> Claim:
        claims = {fold(name): own for name, own in self.claim.items()}
        names = (f"{self.outcome}, {group}", group, self.outcome, EVERY)
        return next((claims[fold(name)] for name in names if fold(name) in claims), Claim())

    def for_outcome(self, column: str) -> Self:
        """Without the claims for other outcomes, which would pass for misspelt levels."""
        others = set(map(fold, self.outcomes or ())) - {fold(column)}
        own = {
            key: claim
            for key, claim in self.claim.items()
            if fold(key.split(", ")[0]) not in others
        }
        return super().for_outcome(column).model_copy(update={"claim": own})
