"""The outcomes' leading estimates, as their table, figure and sentences share them."""

from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass, replace
from functools import partial

import pandas as pd

from twinfer import formatting as fmt
from twinfer.config.outcomes import OutcomesSettings
from twinfer.data import Data
from twinfer.outcomes.facts import Members
from twinfer.outcomes.leads import leading
from twinfer.present.lead import Lead
from twinfer.present.view import View
from twinfer.results import Gaps, Losses, Repeats, Results, as_facts


@dataclass(frozen=True)
class Row:
    outcome: str
    label: str
    lead: Lead
    n: int
    p_adjusted: float


class Listing:
    def __init__(
        self,
        view: View[OutcomesSettings],
        members: Mapping[str, Results],
        load: Callable[[str], Data],
    ) -> None:
        self.settings, self.panel = view.settings, view.results.fact(Members).panel
        self.alpha = round(1 - view.settings.confidence, 12)
        found = view.results["outcomes"]
        self.found, self.failed = found[found["note"].isna()], found[found["note"].notna()]
        self.size, self.tested = self.found["outcome"].nunique(), found["p_value"].notna().any()
        self.limited = bool(found["lower"].notna().any() or found["upper"].notna().any())
        self.clear = self.found[self.found["p_adjusted"] < self.alpha]
        self.views = {
            outcome: _member_view(view, outcome, results, partial(load, outcome))
            for outcome, results in members.items()
        }
        self.rows = [row for outcome in members for row in self._rows(outcome)]
        self.several = len(self.found) > self.size
        """Whether an outcome has more than one leading estimate."""
        self.view = replace(view, results=view.results | _rows_used(view.results, members))

    def _rows(self, outcome: str) -> list[Row]:
        view, saved = self.views[outcome], self.found["outcome"] == outcome
        pairs = zip(leading(view), self.found["p_adjusted"][saved], strict=True)
        return [Row(outcome, view.label(outcome), lead, lead.n or view.n, p) for lead, p in pairs]

    @property
    def about(self) -> str:
        phrases = {row.lead.about for row in self.rows}
        return phrases.pop() if len(phrases) == 1 else "between the groups"

    @property
    def threshold(self) -> str:
        """`after Holm's adjustment`."""
        return {
            "holm": "after Holm's adjustment",
            "fdr": f"at a false discovery rate of {fmt.level_percent(self.alpha)}",
        }.get(self.settings.multiplicity or "", "with no adjustment for their number")

    @property
    def title(self) -> str:
        if self.tested:
            return f"Differences {self.about} in {fmt.count(self.size, 'outcome')}"
        return f"{self.rows[0].lead.shown.measure.name} for each outcome"


def _member_view(view: View, outcome: str, results: Results, load: Callable[[], Data]) -> View:
    own = view.settings.for_outcome(outcome)
    if "posterior" not in results.tables:
        own = own.model_copy(update={"bayes": False})
    return replace(view, settings=own, results=results, load_data=load)


def _rows_used(results: Results, members: Mapping[str, Results]) -> Results:
    """As for a kind that takes its columns one at a time, so that the same sentences serve."""
    rows, shared = results["rows"], results.fact(Members)
    by_step = {step: own.set_index("outcome")["rows"] for step, own in rows.groupby("step")}
    read, filtered = by_step["read"].iloc[0], by_step["filtered"].iloc[0]
    analysed, gaps = read - filtered - shared.lost, by_step["missing"] - shared.lost
    counts = {"read": read, "filtered": filtered, "missing": shared.lost, "analysed": analysed}
    losses, sizes = [own.fact(Losses) for own in members.values()], by_step["analysed"]
    people = [
        lost.people or 0
        for lost, (outcome, own) in zip(losses, members.items(), strict=True)
        if lost.repeats.eligible
        or 0 < (lost.people or 0) < sizes[outcome] + sum(own.excluded.values())
    ]
    repeats = max((lost.repeats for lost in losses), key=astuple, default=Repeats())
    lost = replace(shared.losses, people=max(people, default=None), repeats=repeats)
    facts = as_facts(lost, Gaps(gaps.to_dict()))
    return Results({"rows": pd.DataFrame(counts.items(), columns=["step", "rows"])}, facts)
