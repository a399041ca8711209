"""Estimates as a forest plot."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes

from twinfer import formatting as fmt
from twinfer.config.margins import Claim
from twinfer.estimates import Estimate, Measure
from twinfer.plotting.canvas import label_axes, legend, new_plot, note, sheet
from twinfer.plotting.chart import Chart, first_shown
from twinfer.plotting.intervals import Interval, draw_intervals
from twinfer.plotting.style import INK, colour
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
    grouped: Mapping[str, tuple[str, str]] | None = None,
    counts: tuple[Sequence[str], Mapping[str, Sequence[str]]] | None = None,
    credible: bool = False,
) -> Chart:
    """A row for each term, and a colour for each method or set of priors. All share one measure.

    `grouped` gives a term a heading and its label under that, such as a column and its level.
    `counts` holds the headings of further columns, such as each arm's events, and their cells.
    `credible` says that of intervals that name no set of priors.
    """
    terms = list(dict.fromkeys(found.term for found in estimates))
    shown = [found for found in estimates if found.term in terms[:_MOST_ROWS]]
    measure = in_unit(shown[0]).measure
    names, (columns, cells) = grouped or {}, counts or ((), {})
    rows = [forest_row(e, *names.get(e.term, ("", e.term)), *cells.get(e.term, ())) for e in shown]
    figure, axes = new_plot(title, subtitle)
    log, compared = measure.scale == "ratio", len(shown) > len(terms[:_MOST_ROWS])
    level = fmt.level_percent(shown[0].level)
    what = fmt.capital(measure.name) if len(measure.name) <= 15 else "Estimate"
    header = f"{what} ({level} {'CI' if all(e.prior is None for e in shown) else 'interval'})"
    draw_intervals(
        axes, rows, null=measure.null, log=log, key=compared, header=header, columns=columns
    )
    label_axes(axes, fmt.heading(axis or measure.name, measure.unit))
    kinds = dict.fromkeys("credible" if e.prior or credible else "confidence" for e in shown)
    note(axes, f"Points are estimates, and bars are {level} {' and '.join(kinds)} intervals.")
    return Chart(name, figure, caption + first_shown(_MOST_ROWS, len(terms)))


def forest_row(found: Estimate, heading: str, label: str, *cells: str) -> Interval:
    series = fmt.capital(series_name(found) or "Classical")
    return Interval(fmt.capital(label), *in_unit(found).span, series, fmt.capital(heading), cells)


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


def mark_margins(axes: Axes, claims: list[Claim], measure: Measure) -> None:
    """Add the claims' bounds to the horizontal axis, the key and the caption."""
    for claim in claims:
        bounds, text = finite_bounds(claim, measure), bounds_text(claim, measure)
        if claim.test == "equivalence":
            band = axes.axvspan(bounds[0], bounds[1], color=colour(2), alpha=0.15, lw=0, zorder=0)
            legend(sheet(axes), {"Equivalence": band})
            note(axes, f"Equivalence is from {text}.")
        else:
            line = axes.axvline(bounds[0], color=INK, linestyle="--", linewidth=1, zorder=1)
            legend(sheet(axes), {"Non-inferiority margin": line})
            note(axes, f"The margin is {text}.")
