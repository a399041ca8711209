"""From what a table holds to the datasets and analyses of its study."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from twinfer.draft import laboratory, shapes
from twinfer.draft import vocabulary as words
from twinfer.draft.declarations import Declaration, in_sentence, of_quantity
from twinfer.draft.roles import Roles, assign, treatment
from twinfer.draft.survey import Survey
from twinfer.formatting import exact, listing
from twinfer.names import fold
from twinfer.tables.headings import words_of
from twinfer.tables.people import numbering

MOST_DESCRIBED = 60
_MOST_CONDITIONS = 8
_SUBJECTS = {word: f"{word}s" for word in ("patient", "participant", "subject", "donor", "rat")}
_SUBJECTS |= {"pt": "patients", "study": "participants", "mouse": "mice", "child": "children"}


@dataclass
class Outline:
    name: str
    """The dataset that is the file's table."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What to say of it, besides how the file is read."""
    declared: dict[str, Declaration] = field(default_factory=dict)
    offered: dict[str, str] = field(default_factory=dict)
    """Settings that only the user can confirm."""
    datasets: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Those made from it."""
    summary: dict[str, Any] = field(default_factory=dict)
    roles: Roles | None = None
    notes: list[str] = field(default_factory=list)
    """Guesses that the user should check."""


def outline(name: str, found: Survey) -> Outline:
    """Settle what a row is, since every analysis depends on that."""
    plan = Outline(name, declared=dict(found.declared), summary={"data": name})
    if found.id:
        plan.settings["id"] = found.id
        if noun := _SUBJECTS.get(words_of(found.id).partition(" ")[0]):
            plan.settings["subjects"] = noun
    if found.people is not None and _numbered_within_groups(found, found.people):
        plan.settings["id"] = "none"
        plan.notes.append(f'"{found.id}" seems to start again in each group, so rows are subjects.')
        found = replace(found, id=None, people=None)
    long, stack = laboratory.replicates_stacked(found)
    if found.people is not None:
        _repeated_rows(plan, found, found.people)
    elif experiment := laboratory.experiment(long):
        _describe(plan, found, found.frame, {"data": name})
        if stack:
            plan.datasets[f"{name}_long"] = {"from": name, "stack": stack}
        plan.roles = Roles(
            long.frame, {"data": name + "_long" * bool(stack)}, experiment=experiment
        )
    elif counts := shapes.cross_table(found):
        _counts_in_columns(plan, found, counts)
    elif groups := shapes.side_by_side(found):
        _groups_in_columns(plan, found, groups)
    else:
        _row_for_each(plan, found)
    return plan


def _numbered_within_groups(found: Survey, people: pd.Series) -> bool:
    """No mouse has two genotypes."""
    factors = found.frame.select_dtypes("category")
    inborn = [name for name in factors if words.is_inborn(found.headings[name])]
    if not inborn or factors[inborn].groupby(people).nunique().median().max() < 2:
        return False
    groups = [name for name in factors if name in inborn or name == treatment(found, factors)]
    return not pd.concat([people, factors[groups]], axis=1).duplicated().any()


def _describe(plan: Outline, found: Survey, frame: pd.DataFrame, rows: dict[str, Any]) -> None:
    frame = frame.dropna(axis=1, how="all")
    factors = frame.select_dtypes("category")
    group = treatment(found, (name for name in factors if 1 < frame[name].nunique() <= 8))
    # A list may not hold two names that differ only in case.
    columns = list({fold(name): name for name in frame if name != group}.values())
    plan.summary = dict(rows)
    if group and columns:
        plan.summary["group"] = group
    if len(frame.columns):
        plan.summary["columns"] = columns[:MOST_DESCRIBED] or [group]


def _row_for_each(plan: Outline, found: Survey) -> None:
    frame, rows = found.frame, {"data": plan.name}
    if counted := shapes.count_column(found):
        name, sure = counted
        (plan.settings if sure else plan.offered)["count"] = name
        if sure:
            del plan.declared[name]
            counts = pd.to_numeric(frame[name]).astype(int)
            frame = frame.drop(columns=name).loc[frame.index.repeat(counts)].reset_index(drop=True)
            plan.notes.append(
                f'Each row is taken for as many observations as "{name}" says. If it is a '
                "measurement, remove `count`."
            )
    _describe(plan, found, frame, rows)
    headings = [found.headings[name] for name in frame.select_dtypes(float)]
    if plan.offered or (frame.shape[1] <= 10 and any(map(words.is_summary, headings))):
        plan.notes.append("No analysis is offered, since a row may stand for several observations.")
        return
    plan.roles = assign(found, frame, rows)
    if plan.roles.survival:
        time, end = plan.roles.survival
        plan.notes.append(
            f'"{time}" and "{end}" look like times to an event, some of them cut short. A '
            "comparison of means or of shares would mislead: use `kind: survival`, with "
            f"Surv({time}, {end}) as the outcome, and say in `event` which status is the event."
        )
    elif visits := shapes.visits(found):
        _visits_in_columns(plan, found, visits, plan.roles)


def _stacked(plan: Outline, found: Survey, stack: shapes.Stacking) -> Roles:
    """Add the dataset that has a row for each value."""
    name, first = f"{plan.name}_long", next(iter(stack.levels))
    same = all(column == level for column, level in stack.levels.items())
    columns = list(stack.levels) if same else stack.levels
    settings: dict[str, Any] = {
        "from": plan.name,
        "stack": {"columns": columns, "as": stack.factor, "value": stack.value},
    }
    row = numbering([*found.frame, *found.left_out])
    within = (found.id or row) if stack.paired else None
    if within != found.id or not within:
        settings["id"] = within or "none"
    own = plan.declared[first]
    # The heading's own spelling of the words that the columns share.
    parts = re.split("[ _]", found.headings[first])
    label = in_sentence(" ".join(p for p in parts if words_of(p) in stack.value.split("_")))
    named = {
        "label": label * (label != stack.value),
        "unit": own.active and own.settings.get("unit"),
    }
    if named := {key: text for key, text in named.items() if text}:
        settings["columns"] = {stack.value: named}
    plan.datasets[name] = settings
    frame = found.frame[list(stack.levels)].apply(pd.to_numeric).rename(columns=stack.levels)
    frame = frame.melt(var_name=stack.factor, value_name=stack.value)
    frame[stack.factor] = pd.Categorical(frame[stack.factor], list(stack.levels.values()))
    return Roles(frame, {"data": name}, stack.factor, True, within, measurement=stack.value)


def _groups_in_columns(plan: Outline, found: Survey, stack: shapes.Stacking) -> None:
    plan.declared |= {name: of_quantity(found.headings[name]) for name in stack.levels}
    plan.roles = _stacked(plan, found, stack)
    names = listing([f'"{name}"' for name in stack.levels])
    if stack.paired:
        plan.summary["columns"] = list(stack.levels)
        plan.notes.append(f"{names} are stacked as conditions that each subject went through.")
    else:
        plan.summary = plan.roles.rows | {"group": stack.factor, "columns": [stack.value]}
        plan.notes.append(
            f"{names} are stacked as separate groups. If a row's values belong together, write "
            "`id: row`, and compare them with `pair_by: row`."
        )


def _counts_in_columns(plan: Outline, found: Survey, stack: shapes.Stacking) -> None:
    long = _stacked(plan, found, stack)
    plan.datasets[long.rows["data"]]["count"] = stack.value
    group = found.frame.columns[0]
    frame = long.frame.assign(**{group: pd.concat([found.frame[group]] * 2, ignore_index=True)})
    frame = frame.loc[frame.index.repeat(frame[stack.value].astype(int))]
    event = [*stack.levels][-1]
    plan.roles = Roles(frame, long.rows, group, True, binary=stack.factor, event=event)
    plan.summary = long.rows | {"group": group, "columns": [stack.factor]}
    plan.notes.append(f'"{event}" and the column beside it are taken for counts of subjects.')


def _visits_in_columns(plan: Outline, found: Survey, stack: shapes.Stacking, wide: Roles) -> None:
    long = _stacked(plan, found, stack)
    first, *later = stack.levels
    plan.notes.append(
        f'"{first}" to "{later[-1]}" are taken for one measurement over time, and stacked in the '
        f'dataset "{long.rows["data"]}".'
    )
    if not wide.assigned:
        plan.roles = long
        return
    # A trial compares its arms at follow-up, allowing for nothing that followed the treatment.
    full = [name for name in later if wide.frame[name].count() >= 0.8 * len(wide.frame)]
    outcome = full[-1] if full else later[0]
    baseline = first if stack.has_baseline else None
    covariates = [first] if baseline else [n for n in wide.covariates if n not in stack.levels]
    plan.roles = replace(
        wide, measurement=outcome, tally=None, covariates=covariates, baseline=baseline
    )


def _repeated_rows(plan: Outline, found: Survey, people: pd.Series) -> None:
    frame = found.frame
    varies = frame.groupby(people).nunique().max() > 1
    steady, varying = list(frame.columns[~varies]), list(frame.columns[varies])
    occasions = [name for name in varying if _once_each(frame[name], people, found.headings[name])]
    repeats = f'Values of "{found.id}" repeat, and are taken for subjects with several rows.'
    if not occasions:
        _subjects_means(plan, found, people, steady)
        plan.notes.append(
            f'{repeats} The dataset "{plan.summary["data"]}" has their means. If every row is '
            f'independent, write `id: none` and analyse "{plan.name}".'
        )
        return
    plan.notes.append(
        f"{repeats} If the numbering only starts again in each group, write `id: none`."
    )
    given = treatment(found, (name for name in occasions if frame[name].dtype != float))
    occasion = given or max(occasions, key=lambda name: words.is_visit(found.headings[name]))
    sizes = frame[occasion].value_counts(sort=False).sort_index()
    attended = sizes.index[sizes >= people.nunique() / 2]
    rest = frame.drop(columns=occasions)

    def at(level: Any) -> tuple[pd.DataFrame, dict[str, Any]]:
        where = {occasion: [level if isinstance(level, str) else exact(level)]}
        return rest[frame[occasion] == level], {"data": plan.name, "where": where}

    _describe(plan, found, *at(attended[0]))
    plan.roles = assign(found, *at(attended[-1]))
    between = plan.roles.survival or (plan.roles.assigned and plan.roles.group in steady)
    if len(attended) < 0.8 * len(sizes) and not between:
        plan.roles = None
    elif given or not between:
        changing = assign(found, rest.drop(columns=steady), {"data": plan.name})
        periods = [name for name in occasions if name != occasion and frame[name].dtype != float]
        plan.roles = Roles(
            frame[frame[occasion].isin(attended)],
            changing.rows,
            occasion,
            True,
            found.id,
            measurement=changing.measurement,
            covariates=periods[:1] if given else [],
        )


def _once_each(values: pd.Series, people: pd.Series, heading: str) -> bool:
    """Whether the column holds the visits or conditions that most subjects have one row at."""
    few = values.dtype != float and values.nunique() <= _MOST_CONDITIONS
    if not (words.is_visit(heading) or (few and not words.is_replicate(heading))):
        return False
    pairs = pd.DataFrame({"person": people, "value": values}).dropna()
    shared = (values.value_counts() >= people.nunique() / 2).sum() > 1
    return bool(shared and not pairs.duplicated().any())


def _subjects_means(plan: Outline, found: Survey, people: pd.Series, steady: list[str]) -> None:
    frame, name = found.frame, f"{plan.name}_means"
    known = {"where": f"!is.na(`{found.id}`)"} if people.hasnans else {}
    plan.datasets[name] = {"from": plan.name, **known, "average": {"by": [found.id]}}
    kept = [each for each in frame if each in steady or frame[each].dtype == float]
    by_person = frame[kept].groupby(people)
    means = by_person.first().assign(**by_person.mean(numeric_only=True))
    _describe(plan, found, means, {"data": name})
    # A mean over rows that differ by design, as in dose or time, answers no question.
    designed = frame.columns.difference(steady).map(found.headings)
    if not any(words.is_visit(each) or words.is_group(each) for each in designed):
        roles = assign(found, means, {"data": name})
        plan.roles = roles if roles.assigned else None
