"""Tables for readers."""

import math
from collections.abc import Iterable, Mapping, Sequence

from twinfer import formatting as fmt
from twinfer.estimates import Estimate, Measure
from twinfer.present.section import Table
from twinfer.present.sentences import in_unit, interval_name

_MOST_OPEN_ROWS = 25
_MOST_ROWS = 200


def table(
    name: str,
    title: str,
    columns: Mapping[str, Iterable[str]],
    notes: Iterable[str] = (),
    *,
    words: int = 1,
    folded: bool = False,
) -> Table:
    """From columns of text by heading, of which the first `words` are not numbers.

    A long table folds away, and a very long one is cut.
    """
    rows, notes = [list(row) for row in zip(*columns.values(), strict=True)], list(notes)
    if len(rows) > _MOST_ROWS:
        notes.append(f"The first {_MOST_ROWS} of {len(rows):,} rows; the CSV file has all.")
    note, folded = " ".join(filter(None, notes)), folded or len(rows) > _MOST_OPEN_ROWS
    return Table(fmt.capital(title), list(columns), rows[:_MOST_ROWS], note, words, folded, name)


def series_name(found: Estimate) -> str:
    """What heads its column, or names it in a legend: `Crude`, `Bayesian, weak priors`."""
    if found.prior is None:
        return found.method
    return "Bayesian" if found.prior == "default" else f"Bayesian, {found.prior} priors"


def measure_label(measure: Measure) -> str:
    """`difference, ms`."""
    return f"{measure.name}, {measure.unit}" if measure.unit else measure.name


def cells(estimates: Sequence[Estimate]) -> list[str]:
    """`1.9 (−3.7 to 7.4)` for each, rounded alike where they are of one measure."""
    shown = [in_unit(found) for found in estimates]
    texts = {}
    for measure in (measures := {found.measure for found in shown}):
        spans = [found.span for found in shown if found.measure == measure]
        texts[measure] = iter(fmt.estimates(spans, **measure.rounding))
    # Where measures differ, the heading cannot give the unit.
    return [
        fmt.with_unit(value, found.measure.unit * (len(measures) > 1)) + bracket + limits
        for found in shown
        for value, bracket, limits in [next(texts[found.measure]).partition(" (")]
    ]


def p_cell(found: Estimate, absent: str = fmt.ABSENT) -> str:
    known = not math.isnan(found.p_value)
    return fmt.p_value(found.p_value, log10=found.log10_p_value) if known else absent


def column(estimates: Sequence[Estimate], *, p: bool = True) -> dict[str, list[str]]:
    """The column of these estimates under its heading, and that of their p if any has one."""
    measures = {in_unit(found).measure for found in estimates}
    measure = measure_label(*measures) if len(measures) == 1 else "estimate"
    series = {series_name(found) for found in estimates}
    lead = series.pop() if len(series) == 1 else ""
    intervals = " or ".join(dict.fromkeys(map(interval_name, estimates)))
    name = f"{lead}{':' if ',' in lead else ''} {measure}".strip()
    columns = {f"{fmt.capital(name)} ({intervals})": cells(estimates)}
    if p and not all(math.isnan(found.p_value) for found in estimates):
        # "Adjusted p" would read as adjusted for multiplicity.
        columns[f"{lead} p".removeprefix("Adjusted").strip()] = [p_cell(e, "") for e in estimates]
    return columns


def side_by_side(estimates: Iterable[Estimate], first: str, *, p: bool = True) -> dict[str, list]:
    """Columns for `table`: the terms under `first`, then one for each method or set of priors."""
    series: dict[str, dict[str, Estimate]] = {}
    for found in estimates:
        series.setdefault(series_name(found), {})[found.term] = found
    terms = list(dict.fromkeys(term for own in series.values() for term in own))
    columns = {first: [fmt.capital(term) for term in terms]}
    for own in series.values():
        for heading, texts in column(list(own.values()), p=p).items():
            by_term = dict(zip(own, texts, strict=True))
            columns[heading] = [by_term.get(term, fmt.ABSENT) for term in terms]
    return columns
