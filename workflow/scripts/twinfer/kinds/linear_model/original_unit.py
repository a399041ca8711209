"""Means of a transformed outcome, taken back to the unit in which it was measured."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from twinfer.formula.design import evaluate
from twinfer.formula.syntax import Node
from twinfer.formula.terms import Variable
from twinfer.kinds.linear_model.settings import LOG_BASES


@np.errstate(all="ignore")
def in_original_unit(response: Variable, intervals: ArrayLike) -> np.ndarray | None:
    """Rows of estimate, lower and upper; None unless the transform reads one column, once.

    Limits that straddle a break in the transform, as 0 is for 1/y, are NaN.
    """
    once = not response.column and _columns_read(response.node) == 1
    values = _undo(response.node, np.array(intervals, dtype=float)) if once else None
    if values is None:
        return None
    estimate, limits = values[:, 0], np.sort(values[:, 1:], axis=1)
    limits[~((limits[:, 0] <= estimate) & (estimate <= limits[:, 1]))] = np.nan
    return np.column_stack([estimate, limits])


def _columns_read(node: Node) -> int:
    return sum(part.kind == "column" for part in node.walk())


def _undo(node: Node, values: np.ndarray) -> np.ndarray | None:
    if node.kind == "column":
        return values
    if node.operators:
        return _undo_last_operator(node, values)
    if node.text in LOG_BASES:
        values = LOG_BASES[node.text] ** values
    elif node.text == "sqrt":
        values = values.clip(0) ** 2
    return _undo(node.operands[0], -values if node.text == "-" else values)


def _undo_last_operator(node: Node, values: np.ndarray) -> np.ndarray | None:
    left = Node("chain", "", node.operands[:-1], node.operators[:-1])
    right, operator = node.operands[-1], node.operators[-1]
    column_first = bool(_columns_read(left))
    number = evaluate(Variable(right if column_first else left), pd.DataFrame())
    inverses = {
        "+": values - number,
        "*": values / number,
        "-": values + number if column_first else number - values,
        "/": values * number if column_first else number / values,
    }
    # An even power has lost the sign.
    if column_first and number % 2:
        inverses["^"] = np.where(values > 0, values ** (1 / number), np.nan)
    inner = left if column_first else right
    return _undo(inner, inverses[operator]) if operator in inverses else None
