"""A flow in words."""

import re

from twinfer import formatting as fmt
from twinfer.kinds.flow.phrases import Flow
from twinfer.kinds.flow.settings import EVERYONE, UNGROUPED, Settings, Step
from twinfer.present.levels import named
from twinfer.present.rows import meeting
from twinfer.present.section import Check, Section, Table
from twinfer.present.tables import table
from twinfer.present.view import View

# A label is something that people did, something that they were, or else a name.
_DID = re.compile(
    r"(?i)(received|completed|had|started|began|attended|consented|agreed|returned|reached|"
    r"finished|gave|took|met|provided|survived|responded|underwent|entered|did|died|withdrew|"
    r"discontinued|declined|stopped|dropped|left|were|remained)\b"
)
_WERE = re.compile(
    r"(?i)(not |never |\w+ly )?(\w+ed|seen|given|lost|(in)?eligible|alive|still)\b"
    r"(?! (population|set|sample|cohort))"
)


def write(view: View[Settings]) -> Section:
    flow = Flow(view)
    first, *later = flow.steps
    conditions = [*view.population, view.settings.where]
    whom = f"{fmt.count(flow.at(first).n)} {view.subjects} {meeting(view, *conditions)}".strip()
    who = "that" if view.subjects == "observations" else "who"
    remaining = [
        f"{fmt.count(flow.at(step).n)} {_said(flow, at, step)}" for at, step in enumerate(later, 1)
    ]
    remaining = remaining or ["none is counted at a later step"]
    details = []
    for at, step in enumerate(flow.steps):
        details.append(_left(flow, step))
        details += [
            f"Of those who {_verb(step.label, 2)}, {fmt.count(flow.at(aside).n)} "
            f"{_said(flow, at, aside)}."
            for aside in flow.asides(step)
        ]
    several = flow.layout.in_several
    return Section(
        question=f"How many {view.subjects} reached each step of the study?",
        answer=f"Of {whom} {who} {_said(flow, 0, first)}, {fmt.listing(remaining)}.",
        methods=f"The {view.subjects} who remained were counted at each step of the study.",
        paragraphs=[" ".join(filter(None, details))] * any(details),
        tables=[_table(flow)],
        checks=[
            Check(
                "One group each",
                False,
                f"{fmt.count(several)} {view.subjects} have rows in more than one group and are "
                "counted in each, so the groups add up to more than the total. In a crossover "
                "trial, group by the sequence.",
            )
        ]
        * bool(several),
    )


def _verb(label: str, n: int) -> str:
    """`were randomised`, `completed the study`, `were counted as “ITT population”`."""
    were, lowered = "was" if n == 1 else "were", label[0].lower() + label[1:]
    if _DID.match(label):
        return lowered
    return f"{were} {lowered}" if _WERE.match(label) else f"{were} counted as “{label}”"


def _said(flow: Flow, index: int, step: Step) -> str:
    """What follows its count. Groups are named where the diagram divides, and keep that order."""
    column = flow.view.settings.group or ""
    sizes = [fmt.count(flow.at(step, group).n) for group in flow.groups]
    if index == flow.layout.trunk - 1:
        names = [
            "those with no group" if group == UNGROUPED else named(flow.view, column, group)
            for group in flow.groups
        ]
        sizes = [f"{n} for {name}" for n, name in zip(sizes, names, strict=True)]
    divided = sizes and index >= flow.layout.trunk - 1
    return _verb(step.label, flow.at(step).n) + f" ({fmt.listing(sizes)})" * bool(divided)


def _left(flow: Flow, step: Step) -> str:
    if not (step.reasons and (n := flow.at(step).excluded)):
        return ""
    each = [f"{reason} ({fmt.count(size)})" for reason, size in flow.reasons(step).items()]
    who = f"{fmt.count(n)} who {_verb(step.excluded, n)}"
    if sum(own.excluded == step.excluded and flow.at(own).excluded > 0 for own in flow.steps) > 1:
        who += f" before the step “{step.label}”"
    return f"For the {who}, the reasons were: {'; '.join(each)}."


def _table(flow: Flow) -> Table:
    groups, rows = [EVERYONE, *flow.groups], []
    for index, step in enumerate(flow.steps):
        shown = groups if index >= flow.layout.trunk else groups[:1]
        if index and flow.at(step).excluded:
            rows.append((step.excluded, {g: flow.at(step, g).excluded for g in shown}))
            rows += [
                (f"– {reason}", {g: flow.reasons(step, g).get(reason, 0) for g in shown})
                for reason in flow.reasons(step)
            ]
        shown = groups if index >= flow.layout.trunk - 1 else shown
        rows.append((step.label, {g: flow.at(step, g).n for g in shown}))
        rows += [(f"– {a.label}", {g: flow.at(a, g).n for g in shown}) for a in flow.asides(step)]
    columns = {"Step": [fmt.capital(label) for label, _ in rows]}
    for group in groups:
        heading = "All" if group == EVERYONE else flow.group_name(group)
        columns[heading] = [fmt.count(own[group]) if group in own else "" for _, own in rows]
    notes = [
        f"{fmt.capital(step.label)}: those {meeting(flow.view, step.where)}."
        for step in flow.view.settings.steps
        if step.where
    ]
    return table("flow", flow.title, columns, notes)
