"""The value of a formula's variable, or of an expression, with gaps spreading as they do in R."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise

import numpy as np

from twinfer.errors import UserError
from twinfer.formula.expression import cut_points, members
from twinfer.formula.syntax import Node
from twinfer.formula.values import Value, with_shared_levels


def _power(base: np.ndarray, exponent: np.ndarray) -> np.ndarray:
    return np.square(base) if not exponent.ndim and exponent == 2 else np.power(base, exponent)


def _round(values: np.ndarray, digits: np.ndarray | float = 0.0) -> np.ndarray:
    """R's rule: the nearer of the two neighbours as stored, and at a tie the even one."""
    scale = 10.0 ** np.clip(np.round(digits), -300, 300)
    down, up = np.floor(values * scale), np.ceil(values * scale)
    below, above = values - down / scale, up / scale - values
    rounded = np.where((below < above) | ((below == above) & (down % 2 == 0)), down, up) / scale
    return np.where(np.abs(values * scale) > 1e15, values, rounded)


_ARITHMETIC: dict[str, Callable[..., np.ndarray]] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": _power},
    **{"log": np.log, "log2": np.log2, "log10": np.log10, "sqrt": np.sqrt, "I": np.positive},
    **{"exp": np.exp, "abs": np.abs, "floor": np.floor, "ceiling": np.ceil, "round": _round},
    **{"%%": np.mod, "%/%": np.floor_divide},
}
_PARTIAL = ("/", "^", "log", "log2", "log10", "sqrt", "%%", "%/%")
_COMPARISONS: dict[str, np.ufunc] = {
    **{"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal},
    **{"==": np.equal, "!=": np.not_equal},
}
_LOGIC = {"&": np.minimum, "|": np.maximum}
_CONSTANTS = {"TRUE": 1.0, "FALSE": 0.0, "NA": np.nan}


def evaluate_numbers(node: Node, column: Callable[[str], np.ndarray]) -> np.ndarray:
    """Where all columns are floats. A value that does not exist is NaN or infinite."""
    return evaluate(node, lambda name: Value("number", column(name))).floats


def evaluate(node: Node, column: Callable[[str], Value]) -> Value:
    def value(node: Node) -> Value:
        if node.kind == "column":
            return replace(column(node.text), name=f'column "{node.text}"')
        if node.kind == "group":
            return value(node.operands[0])
        return replace(computed(node), name=str(node) if len(node.operands) < 9 else "the result")

    def computed(node: Node) -> Value:
        match node.kind:
            case "number":
                return Value("number", np.array(float(node.text)))
            case "constant":
                return Value("condition", np.array(_CONSTANTS[node.text]))
            case "text":
                return Value("text", np.array(0.0), [node.text])
        first, rest = value(node.operands[0]), node.operands[1:]
        if node.kind == "sign":
            if node.text == "!":
                return _from([first], "condition", 1 - first.truths())
            return _from([first], "number", first.numbers() * (-1 if node.text == "-" else 1))
        if node.operators == ("%in%",):
            return _among(first, [value(member) for member in members(rest[0])])
        if node.kind == "chain":
            for operator, operand in zip(node.operators, rest, strict=True):
                first = _operate(operator, first, value(operand))
            return first
        if node.text == "cut":
            return _cut(first, cut_points(node))
        arguments = [first, *(value(each) for each in rest if each.kind != "named")]
        return _call(node.text, arguments, "na.rm = TRUE" in map(str, rest))

    with np.errstate(all="ignore"):
        return value(node)


def _from(operands: Sequence[Value], kind: str, floats: np.ndarray, **more: object) -> Value:
    masks = [each.undefined for each in operands if each.undefined is not None]
    undefined = reduce(np.logical_or, masks) if masks else None
    return Value(kind, np.asarray(floats, float), undefined=undefined, **more)  # type: ignore[arg-type]


def _calculate(name: str, operands: Sequence[Value]) -> Value:
    numbers = [each.numbers() for each in operands]
    result = _from(operands, "number", _ARITHMETIC[name](*numbers))
    if name not in _PARTIAL or np.isfinite(result.floats).all():
        return result
    new = ~np.isfinite(result.floats) & ~reduce(np.logical_or, map(np.isnan, numbers))
    return replace(result, undefined=new if result.undefined is None else new | result.undefined)


def _dated(operands: Sequence[Value]) -> bool:
    return any(each.kind == "date" for each in operands)


def _operate(operator: str, left: Value, right: Value) -> Value:
    pair = left, right
    if operator in ("&", "|"):
        one, other = left.truths(), right.truths()
        settling, result = float(operator == "|"), _LOGIC[operator](one, other)
        settled = np.isnan(result) & ((one == settling) | (other == settling))
        return _from(pair, "condition", np.where(settled, settling, result))
    if operator in _COMPARISONS:
        one, other = _comparable(left, right, operator in ("==", "!="))
        known = ~(np.isnan(one) | np.isnan(other))
        return _from(pair, "condition", np.where(known, _COMPARISONS[operator](one, other), np.nan))
    if operator == "-" and _dated(pair) and right.kind in ("date", "text"):
        return _from(pair, "number", left.days() - right.days())
    if operator in ("+", "-") and left.kind == "date":
        return _from(pair, "date", _ARITHMETIC[operator](left.floats, right.numbers()))
    return _calculate(operator, pair)


def _comparable(left: Value, right: Value, equality: bool) -> Sequence[np.ndarray]:
    if _dated([left, right]):
        return left.days(), right.days()
    if left.fixed and not right.fixed:
        return _comparable(right, left, equality)[::-1]
    if left.kind == "condition" and right.kind == "text":
        left = left.text()
    if left.kind == "text" and not right.absent:
        by_order = left.ordered and right.kind == "text"
        if right.fixed and (equality or by_order):
            return left.floats, np.array(float(left.position(right)))
        if right.kind == "text" and (equality or (by_order and left.levels == right.levels)):
            return with_shared_levels([left, right])[0]
        if right.kind == "text" and right.fixed:
            raise UserError(
                left.doubt
                or f"The values of {left.name} have no order. Give its `levels` in order, under "
                "the dataset's `columns`."
            )
    return left.numbers(), right.numbers()


def _among(value: Value, wanted: list[Value]) -> Value:
    """As in R, a gap is simply not among them, unless NA is."""
    if value.kind == "text":
        found = np.isin(value.floats, [value.position(each) for each in wanted if not each.absent])
    else:
        pairs = [_comparable(value, each, True) for each in wanted if not each.absent]
        found = np.isin(value.floats, [target for _, target in pairs])
    gaps = np.isnan(value.floats) & any(each.absent for each in wanted)
    return Value("condition", np.asarray(found | gaps, float))


def _cut(value: Value, points: list[float]) -> Value:
    numbers, ends = value.numbers(), [f"{point:.15g}" for point in points]
    levels = [f"<{ends[0]}", *(f"{low} to <{high}" for low, high in pairwise(ends)), f"{ends[-1]}+"]
    bands = np.where(np.isnan(numbers), np.nan, np.searchsorted(points, numbers, "right"))
    return _from([value], "text", bands, levels=levels, ordered=True)


def _call(name: str, arguments: list[Value], skipping_gaps: bool) -> Value:
    match name:
        case "is.na":
            return Value("condition", np.isnan(arguments[0].floats).astype(float))
        case "days":
            start, end = (each.days() for each in arguments)
            return _from(arguments, "number", end - start)
        case "ifelse":
            return _choose(*arguments)
        case "pmin" | "pmax":
            picks = (np.fmin, np.fmax) if skipping_gaps else (np.minimum, np.maximum)
            dated = _dated(arguments)
            floats = (each.days() if dated else each.numbers() for each in arguments)
            picked = reduce(picks[name == "pmax"], floats)
            return _from(arguments, "date" if dated else "number", picked)
    return _calculate(name, arguments)


def _choose(test: Value, yes: Value, no: Value) -> Value:
    truths, branches = test.truths(), [yes, no]
    levels: list[str] = []
    kinds = {each.kind for each in branches if not each.absent}
    kind = next((each for each in ("date", "text", "number") if each in kinds), "condition")
    if kind == "text":
        floats, levels = with_shared_levels([each for each in branches if not each.absent])
        floats.insert(0 if yes.absent else 2, np.array(np.nan))
    else:
        floats = [each.days() if kind == "date" else each.floats for each in branches]
    chosen = np.where(np.isnan(truths), np.nan, np.where(truths == 1, *floats[:2]))
    # What goes wrong in the branch not taken is of no account.
    taken = [
        replace(each, undefined=each.undefined & (truths == truth))
        for each, truth in zip(branches, (1, 0), strict=True)
        if each.undefined is not None
    ]
    ordered = any(each.ordered and list(each.levels) == levels for each in branches)
    return _from([test, *taken], kind, chosen, levels=levels, ordered=ordered)
