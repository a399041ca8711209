"""Names and results as both the figure and the text give them."""

import pandas as pd

from twinfer import formatting as fmt
from twinfer.kinds.bootstrap.settings import Settings
from twinfer.present.levels import named
from twinfer.present.view import View

INTERVALS = {
    "normal": "normal",
    "basic": "basic",
    "percentile": "percentile",
    "bca": "BCa",
    "studentized": "studentized",
}
_STATISTICS = {"sd": "standard deviation", "cv": "coefficient of variation"}


def quantity(view: View[Settings]) -> str:
    """`median body mass`."""
    settings, outcome = view.settings, view.label(view.settings.outcome)
    if settings.second:
        return f"correlation between {outcome} and {view.label(settings.second)}"
    if settings.p:
        return f"{_ordinal(fmt.exact(100 * settings.p))} percentile of {outcome}"
    if settings.statistic in _STATISTICS:
        return f"{_STATISTICS[settings.statistic]} of {outcome}"
    return f"{settings.statistic} {outcome}"


def _ordinal(number: str) -> str:
    suffix = {"1": "st", "2": "nd", "3": "rd"}.get(number[-1], "th")
    return number + ("th" if number in ("11", "12", "13") else suffix)


def unit(view: View[Settings]) -> str:
    unitless = view.settings.statistic in ("cv", "correlation")
    return "" if unitless else view.unit(view.settings.outcome)


def groups(view: View[Settings]) -> list[str]:
    """The reference, then the other."""
    column = str(view.settings.group)
    return [named(view, column, level) for level in view.results["groups"]["level"]]


def contrast(view: View[Settings]) -> str:
    reference, other = groups(view)
    return f"{other} minus {reference}"


def leading(view: View[Settings]) -> pd.Series:
    return view.results.row("intervals", interval=view.results.facts["leading"])


def result(view: View[Settings]) -> str:
    row, level = leading(view), view.settings.confidence
    return fmt.estimate(row.estimate, row.lower, row.upper, unit=unit(view), level=level)
