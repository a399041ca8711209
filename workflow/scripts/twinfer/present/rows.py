"""Whom an analysis is about: which rows it used, and why it left the others out."""

import re
from collections import defaultdict

from twinfer import formatting as fmt
from twinfer.config.model import ModelSettings
from twinfer.config.where import Where, where_columns, where_tree
from twinfer.formula.expression import parse_expression
from twinfer.formula.words import condition_words, definition_words
from twinfer.names import fold
from twinfer.present.levels import named
from twinfer.present.section import Check
from twinfer.present.view import View
from twinfer.results import Gaps, Losses

# Losses beyond this share can decide a result, whatever the method.
_MANY_MISSING = 0.2
_MANY_SUBSTITUTED = 0.15
_MOST_NAMED = 12
_ROWS = "observations"


def _counts(view: View) -> dict[str, int]:
    rows = view.results["rows"]
    return dict(zip(rows["step"], rows["rows"].tolist(), strict=True))


def among(view: View, counted: str = "") -> str:
    """`the 52 of 100 patients with diabetes whose data were complete`.

    `counted` replaces the number and its noun, as in `14 pairs`.
    """
    rows = _counts(view)
    used, eligible = rows["analysed"], rows["analysed"] + rows["missing"]
    chosen = meeting(view, *view.population, view.settings.where)
    some = fmt.count(used) + f" of {fmt.count(eligible)}" * (used < eligible and _decided(view))
    if not counted and _repeated(view):
        losses, noun = view.results.fact(Losses), view.subjects.replace(_ROWS, "subjects")
        seen = f"{some} {_ROWS}"
        if losses.repeats.divided and (visits := meeting(view, view.settings.where)):
            chosen, seen = meeting(view, *view.population), f"{seen} {visits}"
        return f"{fmt.count(losses.people or 0)} {noun} {chosen}".strip() + f" ({seen})"
    whom = f"{row_noun(view)} {chosen}".strip()
    if used == eligible:
        return f"{counted} {chosen}".strip() if counted else f"{fmt.count(used)} {whom}"
    whom = f"{some} {whom}"
    if counted:
        return f"{counted} ({whom})"
    excluded = any(view.results.excluded.values()) or view.settings.imputed
    return f"the {whom} {'that could be analysed' if excluded else 'whose data were complete'}"


def _chosen_levels(view: View) -> Where:
    return {use.column: list(use.levels) for use in view.settings.uses([]) if use.levels}


def _decided(view: View) -> bool:
    """Whether the rows lost to missing values are known to meet the analysis's conditions."""
    columns = *where_columns(view.settings.where), *_chosen_levels(view)
    return {*map(fold, columns)}.isdisjoint(map(fold, view.results.fact(Losses).by_column))


def _repeated(view: View) -> bool:
    rows = view.n + sum(view.results.excluded.values()) * view.settings.takes_first_rows
    losses = view.results.fact(Losses)
    return (losses.people or rows) < rows or losses.repeats.eligible


def row_noun(view: View) -> str:
    """What the rows are. Where people have several each, they are not people."""
    return _ROWS if _repeated(view) else view.subjects


def rows_sentence(view: View) -> str:
    """For the methods: how the columns were made, and which rows were analysed."""
    return (_how_made(view) + _rows_analysed(view) * (not view.settings.conditions)).strip()


def _rows_analysed(view: View) -> str:
    rows = _counts(view)
    whom = _ROWS if view.results.fact(Losses).repeats.read else row_noun(view)
    if population := meeting(view, *view.population):
        # It is patients who are randomised, and not their observations.
        whom += f" of {view.subjects}" * (whom != view.subjects) + f" {population}"
    partial = _partial(view, rows["analysed"])
    if rows["analysed"] == rows["read"]:
        return partial or f"All {fmt.count(rows['read'])} {whom} were analysed."
    reasons, analysed = [], f"{fmt.count(rows['analysed'])} were analysed"
    conditions = meeting(view, view.settings.where, _chosen_levels(view))
    if not _decided(view):
        analysed = f"{fmt.count(rows['analysed'])} {conditions} were analysed"
        reasons = [f"{fmt.count(rows['filtered'])} not eligible"] * bool(rows["filtered"])
    elif rows["filtered"]:
        only = f"only the {fmt.count(rows['read'] - rows['filtered'])} {conditions} were"
        analysed = f"{only} eligible, and {analysed}" if rows["missing"] else f"{only} analysed"
    if missing := rows["missing"] - sum(view.results.excluded.values()):
        reasons.append(f"{fmt.count(missing)} with {_gaps(view, missing)}")
    reasons += [f"{fmt.count(n)} {why}" for why, n in view.results.excluded.items() if n]
    analysed += f", leaving out {fmt.listing(reasons)}" * bool(reasons)
    return f"Of {fmt.count(rows['read'])} {whom}, {analysed}.{_by_arm(view)} {partial}".rstrip()


def _partial(view: View, analysed: int) -> str:
    gaps = view.results.fact(Gaps).by_column if view.results.has(Gaps) else {}
    used = {view.label(column): analysed - n for column, n in gaps.items() if n}
    each = fmt.listing([f"{label} in {fmt.count(n)}" for label, n in used.items()])
    if len(used) > 2 and len(set(used.values())) == 1 and len(used) == len(gaps):
        each = f"{fmt.count(min(used.values()))} for each"
    elif len(used) > _MOST_NAMED:
        each = f"at least {fmt.count(min(used.values()))}"
    return (
        f"Each variable was analysed in those of the {fmt.count(analysed)} {row_noun(view)} that "
        f"had a value of it ({each})."
    ) * bool(used)


def missing_check(view: View) -> Check | None:
    rows = _counts(view)
    lost, eligible = rows["missing"], rows["analysed"] + rows["missing"]
    missing = lost - sum(view.results.excluded.values())
    if missing <= _MANY_MISSING * eligible:
        return None
    text = (
        f"{fmt.count(missing)} of {fmt.count(eligible)} {row_noun(view)} "
        f"({fmt.percent(missing / eligible)}) were left out for {_gaps(view, missing)}."
        f"{_by_arm(view)} {_consequence(view)}"
    )
    return Check("Missing values", False, text)


def _consequence(view: View) -> str:
    text = "If they differ from the rest, the answer does not hold for them and may be biased."
    settings, losses = view.settings, view.results.fact(Losses)
    gaps = set(losses.by_column)
    if not isinstance(settings, ModelSettings) or settings.impute:
        return text
    mixed = settings.parsed.random or getattr(settings, "repeated", None)
    if mixed and gaps <= set(settings.parsed.response.columns):
        return (
            "The mixed model allows for that if the predictors and the outcomes observed explain "
            "which are missing. If not, the answer may be biased, which no check can show."
        )
    # Which arm someone was in is to be looked up, and never guessed.
    arms = {name for name in losses.by_level if fold(name) == fold(settings.arm)}
    fillable = gaps <= set(settings.model_copy(update={"impute": 50}).imputed) - arms
    return text + " `impute: 50` would keep them." * fillable


def _by_arm(view: View) -> str:
    """The losses in each of the groups that the analysis compares."""
    arm = getattr(view.settings, "group", None) or getattr(view.settings, "arm", "")
    for factor, levels in view.results.fact(Losses).by_level.items():
        if fold(factor) == fold(arm) and any(lost for lost, _ in levels.values()):
            each = [
                f"{fmt.count(lost)} of {fmt.count(before)} for {named(view, factor, level)}"
                for level, (lost, before) in levels.items()
            ]
            return f" The numbers lost to missing values were {fmt.listing(each)}."
    return ""


def _gaps(view: View, missing: int) -> str:
    gaps = view.results.fact(Losses).by_column
    if len(gaps) == 1:
        return f"no value of {view.label(*gaps)}"
    each = [f"{view.label(column)} in {fmt.count(n)}" for column, n in gaps.items()]
    overlap = "; some lacked several" * (sum(gaps.values()) > missing)
    return f"a missing value ({fmt.listing(each)}{overlap})"


def meeting(view: View, *wheres: Where) -> str:
    """`with diabetes`, `with species Gentoo and age 20 to 60 years`."""
    tree = where_tree(*wheres)
    return condition_words(tree, view.label, view.unit) if tree else ""


def _how_made(view: View) -> str:
    columns = defaultdict(list)
    for column, note in view.notes:
        columns[note].append(view.label(column))
    sentences = []
    for note, labels in columns.items():
        if note.startswith("= "):
            note = f"{{}} was {definition_words(parse_expression(note[2:]), view.label, view.unit)}"
            # Bands often take the label of the column that was cut.
            note = note.replace(f"formed by cutting {fmt.listing(labels)} at", "cut at")
        else:
            note = re.sub("`(.+?)`", lambda column: view.label(column[1]), note)
        note = note.replace("{} was", "{} were each", 1) if len(labels) > 1 else note
        sentences.append(fmt.capital(note.replace("{}", fmt.listing(labels), 1)) + ". ")
    if counts := _substituted(view):
        sentences.append(f"This affected {_each(view, counts)}. ")
    return "".join(sentences)


def _substituted(view: View) -> dict[str, int]:
    """By column, the rows analysed that rest on the rule for limits."""
    ruled = any(note.startswith("Values of") for _, note in view.notes)
    return {column: n for column, n in view.data.substituted.items() if n} if ruled else {}


def _each(view: View, counts: dict[str, int]) -> str:
    each = [f"{view.label(column)} in {fmt.count(n)}" for column, n in counts.items()]
    return f"{fmt.listing(each)} of {fmt.count(len(view.data.frame))} {row_noun(view)}"


def limit_check(view: View) -> Check | None:
    counts = _substituted(view)
    many = {name: n for name, n in counts.items() if n > _MANY_SUBSTITUTED * len(view.data.frame)}
    text = (
        "Values beyond a limit of measurement, which a rule replaced, affected {}. With so many, "
        "means, spreads and intervals depend on that rule. See whether another rule agrees."
    )
    return Check("Detection limits", False, text.replace("{}", _each(view, many))) if many else None
