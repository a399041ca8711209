"""Estimates as a forest plot."""

from collections.abc import Callable, Mapping, Sequence

from matplotlib.axes import Axes

from twinfer import formatting as fmt
from twinfer.config.margins import Claim
from twinfer.estimates import Estimate, Measure
from twinfer.plotting.canvas import label_axes, new_plot, note
from twinfer.plotting.chart import Chart, first_shown
from twinfer.plotting.intervals import Interval, draw_intervals, draw_margins
from twinfer.present.margins import bounds_text, finite_bounds
from twinfer.present.sentences import in_unit
from twinfer.present.tables import series_name

_MOST_ROWS = 40


def forest(
    name: str,
    title: str,
    subtitle: str,
    estimates: Sequence[Estimate],
    caption: str = "",
    *,
    axis: str = "",
    mark: Callable[[Axes], str] | None = None,
    grouped: Mapping[str, tuple[str, str]] | None = None,
    counts: tuple[Sequence[str], Mapping[str, Sequence[str]]] | None = None,
    credible: bool = False,
) -> Chart:
    """A row for each term, and a colour for each method or set of priors. All share one measure.

    `mark` draws more, such as a margin, and returns its part of the caption. `grouped` gives a
    term a heading and its label under that, such as a column and its level. `counts` holds the
    headings of further columns, such as each arm's events, and each term's cells in them.
    `credible` says that of intervals that name no set of priors.
    """
    terms = list(dict.fromkeys(found.term for found in estimates))
    shown = [in_unit(found) for found in estimates if found.term in terms[:_MOST_ROWS]]
    measure = shown[0].measure
    intervals, (columns, cells) = [], counts or ((), {})
    for e in shown:
        heading, label = map(fmt.capital, (grouped or {}).get(e.term, ("", e.term)))
        series = series_name(e) or "Classical"
        intervals.append(Interval(label, *e.span, series, heading, cells.get(e.term, ())))
    figure, axes = new_plot(title, subtitle)
    marked = mark(axes) if mark else ""
    log, compared = measure.scale == "ratio", len(shown) > len(terms[:_MOST_ROWS])
    level = fmt.level_percent(shown[0].level)
    what = fmt.capital(measure.name) if len(measure.name) <= 15 else "Estimate"
    header = f"{what} ({level} {'CI' if all(e.prior is None for e in shown) else 'interval'})"
    draw_intervals(
        axes, intervals, null=measure.null, log=log, key=compared, header=header, columns=columns
    )
    axis = axis or measure.name
    label_axes(axes, fmt.heading(axis, measure.unit))
    kinds = dict.fromkeys("credible" if e.prior or credible else "confidence" for e in shown)
    note(axes, f"Points are estimates, and bars are {level} {' and '.join(kinds)} intervals.")
    caption = " ".join(part.strip() for part in (caption, marked) if part)
    return Chart(name, figure, caption + first_shown(_MOST_ROWS, len(terms)))


def bare_forest(
    name: str,
    title: str,
    subtitle: str,
    rows: Sequence[Interval],
    axis: str,
    caption: str,
    null: float = 0,
) -> Chart:
    """For what are not estimates of one measure, and have no numbers printed beside them."""
    figure, axes = new_plot(title, subtitle)
    draw_intervals(axes, rows, null=null, values=False)
    label_axes(axes, axis)
    return Chart(name, figure, caption)


def mark_margins(axes: Axes, claims: list[Claim], measure: Measure) -> str:
    """Draw the claims' bounds on the horizontal axis, and return their part of the caption."""
    caption = []
    for claim in claims:
        bounds, text = finite_bounds(claim, measure), bounds_text(claim, measure)
        if claim.test == "equivalence":
            draw_margins(axes, equivalence=bounds)
            caption.append(f"Equivalence is from {text}.")
        else:
            draw_margins(axes, bounds[0])
            caption.append(f"The margin is {text}.")
    return " ".join(caption)
