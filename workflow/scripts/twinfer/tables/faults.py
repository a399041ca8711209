"""Single cells that stop an analysis, unless it leaves their rows out."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinfer.errors import quoted
from twinfer.formatting import count
from twinfer.tables.cells import (
    among,
    compact,
    decoded,
    flags,
    holds,
    is_text,
    matching,
    per_row,
    present,
    values_of,
)
from twinfer.tables.codes import code_problem, far_codes
from twinfer.tables.levels import spelling_problem
from twinfer.tables.numbers import (
    BELOW_LIMIT,
    LIMIT,
    PERCENTAGE,
    PLAIN,
    UNDETECTED,
    WRITTEN,
    as_text,
    in_ascii,
    to_floats,
)
from twinfer.tables.table import Column, Problem, Source

_SPREADSHEET_ERRORS = [
    *("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"),
    *("#GETTING_DATA", "#UNKNOWN!", "#FIELD!", "#CONNECT!", "#BUSY!", "#BLOCKED!", "#PYTHON!"),
]


def with_limits(source: Source, column: Column) -> Column:
    """With cells such as `<5` put back, for a method that their loss would bias."""
    if not column.limits:
        return column
    limits = np.full(len(column.cells), None)
    for text, rows in column.limits.items():
        limits[rows] = text
    texts = pc.coalesce(pa.array(limits, pa.string()), as_text(decoded(column.cells)))
    column = replace(column, cells=compact(texts), limits={})
    if column.problem and column.problem.cause != "detection_limit":
        return column
    return replace(column, problem=cell_problem(source, column, codes=[]))


def cell_problem(
    source: Source,
    column: Column,
    real: list[float] | None = None,
    codes: list[float] | None = None,
) -> Problem | None:
    """The gravest. `codes` for no answer are looked for, unless they are known or `real`."""
    values = values_of(column.cells)
    if problem := failed_cell(source, column):
        return problem
    if column.levels:
        fault = (
            f"is not among the column's `levels`, {quoted(column.levels)}. Correct the cell, or "
            "add it to `levels` or to the dataset's `missing`."
        )
        return source.bad_cell(column, present(values) & ~among(values, column.levels), fault)
    if column.type == "factor":
        return spelling_problem(source, column.name, column.cells)
    codes = far_codes(column.cells, real or []) if codes is None else codes
    if (problem := code_problem(source, column, codes)) or not is_text(values):
        return problem
    return stray_cell(source, column, np.isnan(to_floats(values)) & present(values))


def failed_cell(source: Source, column: Column) -> Problem | None:
    """The first cell in which a calculation went wrong."""
    values = values_of(column.cells)
    if pa.types.is_floating(values.type):
        failed, what = flags(pc.is_inf(values)), "not a finite number"
    elif is_text(values) and holds(values, "#"):
        failed, what = among(values, _SPREADSHEET_ERRORS), "a spreadsheet's error"
    else:
        return None
    if not failed.any():
        return None
    place, text = source.first(column.name, column.cells, failed)
    missing = f', or add `missing: ["{text}"]` to the dataset' if is_text(values) else ""
    return Problem(f'{place}: "{text}" is {what}. Correct the cell{missing}.')


def stray_cell(source: Source, column: Column, words: np.ndarray) -> Problem | None:
    """The first of the `words` among a column's numbers."""
    if not words.any():
        return None
    name, cells, values = column.name, column.cells, values_of(column.cells)
    others = words & ~matching(values, BELOW_LIMIT + PLAIN)
    place, text = source.first(name, cells, words)
    found = f'{place}: "{text}" is not a number'
    plain = in_ascii(pa.array([text]))
    if re.match(LIMIT, text) or matching(plain, UNDETECTED)[0]:
        remedy = (
            "Dropping values beyond a detection limit would bias the results, so state your "
            "protocol's rule: give the dataset or the column `below_limit: half` (or sqrt2, limit, "
            "zero) or `above_limit: limit`."
        )
        if not re.search(r"\d", text):
            remedy += " Give the column its `detection_limit` too."
    elif matching(plain, PERCENTAGE)[0]:
        found += ", but a percentage among plain numbers"
        remedy = (
            "If those are percentages too, from 0 to 100, give the column `type: number` to drop "
            "the sign. Otherwise write all its cells in one way."
        )
    elif matching(plain, rf"\({WRITTEN}\)|{WRITTEN}-")[0]:
        remedy = "If it is negative, write it with a minus sign in front."
    elif matching(plain, WRITTEN)[0]:
        found += ", as numbers are written in this column"
        remedy = "Correct the cell, or check `decimal`."
    else:
        remedy = (
            "Correct the cell, list it under the dataset's `missing`, or leave its "
            f"{source.row_word} out with `skip`."
        )
    if (rows := per_row(cells, words, False).sum()) > 1:
        other = source.first(name, cells, others)[1] if others.any() else text
        example = "" if other == text else f', such as "{other}"'
        found += f". Nor {'is' if rows == 2 else 'are'} {count(rows - 1, 'later cell')}{example}"
    return Problem(
        f"{found}. {remedy} If the values are categories, give the column `type: factor` under "
        "the dataset's `columns`.",
        "levels" if others.any() else "detection_limit",
    )
