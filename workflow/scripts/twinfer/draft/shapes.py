"""Tables that are not one row for each observation: counts, and columns that stand side by side."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd

from twinfer.draft import vocabulary as words
from twinfer.draft.declarations import of_quantity
from twinfer.draft.survey import Survey
from twinfer.prepare.linked import go_together
from twinfer.tables.headings import words_of

_MOST_GROUPS = 12
_MOST_COUNTED = 2_000_000
_HOURS = {"min": 1 / 60, "h": 1, "d": 24, "w": 168, "m": 730, "y": 8766}
_SPAN = "min(?:ute)?s?|h(?:ours?|rs?)?|d(?:ays?)?|w(?:eeks?|ks?)?|m(?:onths?|o)?|y(?:ears?|rs?)"
_OCCASION = "visit|time ?point|time|wave|session|v|t"
_EARLY = "pre|before|baseline|base|bl|initial|start|vorher|avant"
_LATE = "post|after|follow ?up|fu|final|end|nachher|apres"
# The words of `pH30` are not a p at 30 hours.
_WHEN = re.compile(
    rf"(?<![a-z])(?!(?<=\bp )h)(?:(?P<early>{_EARLY})|"
    rf"(?P<late>{_LATE})(?: ?(?P<nth>\d+)(?![\da-z]))?|"
    rf"(?P<unit>{_SPAN}|{_OCCASION}) ?(?P<n>\d+(?:p\d+)?)|"
    rf"(?P<n_first>\d+(?:p\d+)?) ?(?P<unit_last>{_SPAN}))(?![a-z\d])"
    r"|^(?P<glued>pre|post)(?=[a-z]{2})|(?<=[a-z]{2})(?P<glued_last>pre|post)$"
)


@dataclass(frozen=True)
class Stacking:
    """Columns that hold one measurement, each with the name of its level."""

    levels: dict[str, str]
    factor: str
    value: str
    paired: bool
    """A row's values are one subject's."""
    has_baseline: bool = False


def count_column(found: Survey) -> tuple[str, bool] | None:
    """The column that may say how many people a row stands for, and whether it surely does."""
    frame = found.frame
    for name in frame:
        frequency = words.is_frequency(found.headings[name])
        if frequency or words.is_count(found.headings[name]):
            counts, rest = pd.to_numeric(frame[name], errors="coerce"), frame.drop(columns=name)
            if rest.empty or not ((counts >= 0) & (counts % 1 == 0)).all():
                continue
            cells = not rest.duplicated().any() and found.id is None
            if cells and (frequency or rest.select_dtypes(float).empty):
                return name, 0 < counts.sum() <= _MOST_COUNTED
            # A full grid of numbers may be classes, or the places where something was counted.
            grid = cells and rest.shape[1] > 1 and math.prod(rest.nunique().tolist()) == len(rest)
            if frequency or grid:
                return name, False
    return None


def cross_table(found: Survey) -> Stacking | None:
    """A row for each group, with the numbers who had an outcome and who had not."""
    frame = found.frame
    if frame.shape[1] != 3 or not 2 <= len(frame) <= _MOST_GROUPS or found.id:
        return None
    groups, counts = frame.iloc[:, 0], frame.iloc[:, 1:].apply(pd.to_numeric, errors="coerce")
    whole = ((counts >= 0) & (counts % 1 == 0)).all(axis=None)
    if groups.dtype == float or not (groups.is_unique and whole):
        return None
    for event, other in permutations(counts):
        yes, no = words_of(event), words_of(other)
        opposed = re.fullmatch(f"(no|not|non|un|without) ?{re.escape(yes)}", no)
        paired = opposed or (words.is_event(yes) and words.is_non_event(no))
        if paired and counts.sum().sum() <= _MOST_COUNTED:
            levels = {other: other, event: event}
            return Stacking(levels, _unused("outcome", found), _unused("n", found), paired=False)
    return None


def side_by_side(found: Survey) -> Stacking | None:
    """A column for each group, as in a sheet made for a bar chart."""
    frame = found.frame.drop(columns=[name for name in found.frame if _numbers_rows(found, name)])
    if found.people is not None or not 2 <= frame.shape[1] <= _MOST_GROUPS:
        return None
    numbers = frame.apply(pd.to_numeric, errors="coerce")
    labels = {name: _label(found, name) for name in frame}
    control = [name for name in frame if words.is_control(labels[name])]
    others = [name for name in frame if name not in control and not words.is_arm(labels[name])]
    measured = any(words.is_body_measure(labels[name]) for name in others)
    if measured or not numbers.count().equals(frame.count()):
        return None
    if others:
        present = numbers.notna()
        ragged = present.equals(present.cummin()) and present.sum().nunique() > 1 and not found.id
        coded = any(frame[name].dtype != float for name in frame)
        if any(words.is_background(labels[name]) for name in others) or (coded and not ragged):
            return None
        if not control and not (ragged and _alike(numbers)):
            return None
    distinct = len(set(labels.values())) == len(labels)
    levels = {name: labels[name] if distinct else name for name in (*control, *frame)}
    paired = found.id is not None or go_together(*numbers.to_numpy(float).T[:2])
    return Stacking(levels, _unused("group", found), _unused("value", found), paired)


def _numbers_rows(found: Survey, name: str) -> bool:
    """As `Replicate` does, in a sheet too short for that to have been evident."""
    values = found.frame[name]
    numbers = pd.to_numeric(values, errors="coerce")
    counting = (numbers == np.arange(1, len(values) + 1)).all()
    return name == found.frame.columns[0] and values.is_unique and (counting or not numbers.count())


def _alike(numbers: pd.DataFrame) -> bool:
    """Whether columns could be on one scale."""
    sizes = numbers.abs().median()
    return bool(numbers.min().max() <= numbers.max().min() or sizes.max() <= 2 * sizes.min())


def visits(found: Survey) -> Stacking | None:
    """One measurement made before and after, or at each visit. Of several, the likeliest."""
    if found.people is not None:
        return None
    series: dict[str, list[tuple[float, str, str]]] = defaultdict(list)
    for name in found.frame.select_dtypes(float):
        heading = words_of(re.sub(r"(?<=\d)\.(?=\d)", "p", _label(found, name)))
        # In `follow-up week 4`, the last says when.
        if matches := list(_WHEN.finditer(heading)):
            stem = " ".join(re.sub(r"\bat\b", "", _WHEN.sub("", heading)).split())
            series[stem].append((_time(matches[-1]), name, _pointed(matches[-1][0])))
    for stem, columns in sorted(series.items(), key=lambda item: _promise(*item), reverse=True):
        times, names, levels = zip(*sorted(columns), strict=True)
        # T3 and T4 are hormones, and V1 to V9 a program's names for any columns.
        vague = not stem and all(
            re.fullmatch(r"[a-z] ?[\d.]+|start|end", level) for level in levels
        )
        if vague and levels[0] not in ("t0", "d0"):
            continue
        sizes = found.frame[list(names)].abs().mean()
        if len(set(times)) == len(times) > 1 and sizes.max() <= 20 * sizes.min():
            value = _unused(stem.replace(" ", "_") or "value", found)
            levels_by_name = dict(zip(names, levels, strict=True))
            early = times[0] <= 0 or bool(re.fullmatch(f"(?:{_OCCASION}) ?1", levels[0]))
            return Stacking(levels_by_name, _unused("visit", found), value, True, early)
    return None


def _pointed(text: str) -> str:
    """Restore the decimal point that was kept from splitting a heading's words."""
    return re.sub(r"(?<=\d)p(?=\d)", ".", text)


def _promise(stem: str, columns: list[tuple[float, str, str]]) -> tuple[int, bool]:
    return len(columns), words.is_measure(stem) or words.is_outcome(stem)


def _time(when: re.Match[str]) -> float:
    if number := when["n"] or when["n_first"]:
        unit = when["unit"] or when["unit_last"]
        timed = re.fullmatch(_SPAN, unit)
        return float(_pointed(number)) * (
            _HOURS["min" if unit[:3] == "min" else unit[0]] if timed else 1
        )
    if when["early"] or when[0] == "pre":
        return -np.inf
    return 1e9 + (int(when["nth"] or 1) if when[0].startswith("f") else 0)


def _label(found: Survey, name: str) -> str:
    """The heading without its unit."""
    declared = of_quantity(found.headings[name])
    return declared.settings["label"] if declared.active else found.headings[name]


def _unused(name: str, found: Survey) -> str:
    taken = {each.casefold() for each in (*found.frame, *found.left_out)}
    while name in taken:
        name += "_all"
    return name
