"""A flow's counts, as its diagram and its text share them."""

from itertools import takewhile
from typing import Any

from twinfer import formatting as fmt
from twinfer.kinds.flow.facts import Layout
from twinfer.kinds.flow.settings import EVERYONE, UNGROUPED, Settings, Step
from twinfer.present.view import View


class Flow:
    def __init__(self, view: View[Settings]) -> None:
        self.view, self.steps, self.layout = view, view.settings.boxes, view.results.fact(Layout)
        self.counts = {(r.step, r.group): r for r in view.results["flow"].itertuples()}
        self.groups = [g for g in view.results["flow"]["group"].unique() if g != EVERYONE]
        self.title = f"Flow of {view.subjects} through the study"

    def at(self, step: Step, group: str = EVERYONE) -> Any:
        return self.counts[step.label, group]

    def asides(self, step: Step) -> list[Step]:
        steps = self.view.settings.steps
        return list(takewhile(lambda later: later.aside, steps[steps.index(step) + 1 :]))

    def reasons(self, step: Step, group: str = EVERYONE) -> dict[str, int]:
        """Why they left. If no column says, how many only for want of a value."""
        if not step.reasons:
            undecided = self.at(step, group).undecided
            return {"a value was missing": undecided} if undecided else {}
        rows = self.view.results.rows("exclusions", step=step.label, group=group)
        return dict(zip(rows["reason"], rows["n"], strict=True))

    def group_name(self, group: str) -> str:
        """`Placebo`, but `Dose: 10`."""
        plain = group[0].isalpha() and group.lower() not in ("yes", "no", UNGROUPED)
        label = self.view.label(self.view.settings.group or "")
        return fmt.capital(group if plain else f"{label}: {group}")
