"""Whom the rows belong to, and whether an analysis allows for that."""

import numpy as np
import pyarrow.compute as pc

from twinfer.config.analysis import AnalysisSettings
from twinfer.errors import UserError, suggestion
from twinfer.formatting import count, listing
from twinfer.names import fold
from twinfer.results import Repeats
from twinfer.tables.cells import encoded, is_text, to_codes, with_values
from twinfer.tables.headings import id_columns
from twinfer.tables.identifiers import identifier, in_rising_order
from twinfer.tables.match import find_column
from twinfer.tables.table import Column, TypedTable

# What `stack` calls the column that numbers the rows that it was given.
NUMBERINGS = ("row", "row_number")


def numbering(taken: list[str]) -> str:
    """Which of those it takes, beside these columns."""
    usual, other = NUMBERINGS
    return other if find_column(usual, taken) else usual


def id_column(table: TypedTable) -> Column | None:
    """The dataset's `id`, or else the column that most plainly names subjects."""
    ranks = id_columns(table.names, table.id)
    if table.id is not None:
        if not ranks and fold(table.id) != "none":
            raise UserError(
                f'The dataset\'s `id` is "{table.id}", but {table.source.path} has no such column. '
                f"{suggestion(table.id, table.names)}",
                "data",
            )
        return table.columns[ranks[0][0]] if ranks else None
    for rank in ranks:
        columns = [table.columns[name] for name in rank]
        found = [c for c in columns if (it := identifier(table, c, named=True)) and it.of_people]
        if len(found) > 1:
            # Two people may share a name, and mice a number.
            found.sort(key=lambda column: -len(encoded(column.cells).dictionary))
        if found:
            return found[0]
    return None


def count_people(table: TypedTable, kept: np.ndarray, settings: AnalysisSettings) -> int | None:
    """How many people the kept rows belong to. Refuses rows that are wrongly taken for people."""
    repeated = getattr(settings, "repeated", None)
    subject = (
        table.columns.get(find_column(repeated.subject, table.names) or "") if repeated else None
    )
    if (column := id_column(table) or subject) is None:
        return None
    if column.problem and 2 * column.cells.null_count >= len(column.cells):
        # Typed once above each person's rows, perhaps.
        raise UserError(column.problem.message, "data")
    if table.counts is None and column.type == "number" and in_rising_order(column.cells):
        return int(np.count_nonzero(kept))
    rows = np.flatnonzero(kept if table.counts is None else kept & (table.counts > 0))
    unnamed = len(rows)
    people = _codes(column, any_case=True)[rows]
    rows, people = rows[people >= 0], people[people >= 0]
    unnamed -= len(rows)
    # Beside counts, a column called `id` may only number the lines.
    counted = table.counts is not None and table.id is not None
    sizes = np.bincount(people, table.counts[rows] if counted else None)  # type: ignore[index]
    if sizes.max(initial=0) > 1 and not _allowed_for(table, rows, people, settings):
        lines = table.source.lines[rows[people == sizes.argmax()]]
        raise UserError(_refusal(table, column.name, sizes[sizes > 0], lines, settings), "data")
    if table.counts is not None and not counted:
        return None
    for outer in _nested_in(table, column, settings):
        people = np.unique(people * len(outer.cells) + _codes(outer)[rows], return_inverse=True)[1]
        sizes = np.bincount(people)
    return int(np.count_nonzero(sizes)) + unnamed


def _nested_in(table: TypedTable, column: Column, settings: AnalysisSettings) -> list[Column]:
    """`(1 | site/patient)` says that patients may be numbered afresh at each site."""
    terms = getattr(settings, "random", ())
    groups = [[find_column(name, table.names) or name for name in own.groups] for own in terms]
    first = min((names for names in groups if column.name in names), key=len, default=[])
    outer = [name for name in first if name != column.name]
    return [table.columns[name] for name in outer] if outer in groups else []


def person_codes(table: TypedTable, kept: np.ndarray) -> np.ndarray | None:
    """Whom each kept row belongs to. A row that names nobody is a person of its own."""
    if table.counts is not None or (column := id_column(table)) is None:
        return None
    codes = _codes(column, any_case=True)[kept]
    return np.where(codes < 0, -1 - np.arange(len(codes)), codes)


def repeats(table: TypedTable, eligible: np.ndarray, kept: np.ndarray) -> Repeats:
    if kept.all() or table.counts is not None or (column := id_column(table)) is None:
        return Repeats()
    if column.type == "number" and in_rising_order(column.cells):
        return Repeats()
    people = _codes(column, any_case=True) + 1
    read, passed = (np.bincount(people, rows)[1:] for rows in (None, eligible))
    found = read > 1, passed > 1, (passed > 0) & (passed < read)
    return Repeats(*(bool(each.any()) for each in found))


def _codes(column: Column, any_case: bool = False) -> np.ndarray:
    cells = encoded(column.cells)
    if any_case and column.problem and is_text(cells.dictionary):
        cells = with_values(cells, pc.utf8_lower(cells.dictionary))
    return to_codes(cells).astype(np.intp)


def _allowed_for(
    table: TypedTable, rows: np.ndarray, people: np.ndarray, settings: AnalysisSettings
) -> bool:
    """Whether each person lies within one pair or cluster, or has a level of their own."""
    for use in settings.uses(table.names):
        if use.groups_rows or (use.in_model and use.role != "number"):
            column = table.columns[find_column(use.column, table.names) or use.column]
            levels = _codes(column)[rows]
            if use.random:
                # A site's random effect does not allow for its patients' own rows being alike.
                if _settles(people, levels) and _settles(levels, people):
                    return True
            elif use.groups_rows:
                if _settles(people, levels):
                    return True
            elif _settles(people, levels) and _settles(levels, people):
                factor = "factor" in (use.role, column.type)
                if factor or identifier(table, column, named=True):
                    return True
    return False


def _settles(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether rows that agree in `first` always agree in `second`."""
    seen = np.zeros(first.max() + 2, np.intp)
    seen[first] = second
    return bool((seen[first] == second).all())


def _refusal(
    table: TypedTable, name: str, sizes: np.ndarray, lines: np.ndarray, settings: AnalysisSettings
) -> str:
    source = table.source
    places = listing([str(line) for line in dict.fromkeys(lines[:3])])
    found = (
        f"{count(int(sizes.sum()), 'row')} to be analysed have {count(len(sizes), 'value')} of "
        f'"{name}" between them: one is in {source.path}, {source.row_word}'
        f"{'s' * (len(set(lines)) > 1)} {places}."
    )
    remedies = "".join(f"\n- {remedy}" for remedy in _remedies(name, settings))
    if name in NUMBERINGS and len(set(lines)) == 1:
        return (
            f"`stack` made several rows of each {source.row_word} of {source.path}, and they look "
            "like one subject's, which this analysis would take for independent ones. If every "
            "value is of a different subject, give the dataset `id: none`. Otherwise give it "
            f"`id: {name}`, and do one of these:{remedies}"
        )
    if table.id is not None:
        return (
            f"{found} This analysis would take one subject's rows for independent ones, so its "
            f"count of subjects and any intervals would be wrong. Do one of these:{remedies}"
        )
    return (
        f"{found} If every row is independent all the same, give the dataset `id: none`. If "
        f"these are one subject's rows, give it `id: {name}`, and do one of these:{remedies}"
    )


def _remedies(name: str, settings: AnalysisSettings) -> list[str]:
    """Every way to analyse repeated rows. Those that need a setting show where it exists."""
    spelt = name if name.replace(".", "_").isidentifier() else f"`{name}`"
    by_setting = {
        "pair_by": f"Add `pair_by: {name}`, if each subject has one row in each group.",
        "repeated": f"Add `repeated: {{visit: COLUMN, subject: {name}}}`, if there are set visits.",
        "random": f"Add `+ (1 | {spelt})` to the formula, to give each subject its own intercept.",
        "cluster": f"Add `cluster: {name}`, for effects on the population's average.",
        "summary": "If the visits were stacked, describe the dataset that has a column for each.",
    }
    # A coefficient for each subject biases odds and hazard ratios.
    if settings.kind == "linear_model":
        by_setting["formula"] = f'Add "{name}" to the formula, to compare within subjects.'
    return [
        *(remedy for key, remedy in by_setting.items() if hasattr(settings, key)),
        "Keep one row for each subject with `where`, such as one visit.",
        f"Take each subject's mean, with `average: {{by: [{name}]}}` in the dataset. Add to `by` "
        "any factor that differs within subjects and is to be compared.",
    ]
