"""One figure for many outcomes: a forest plot, or for a large panel a volcano plot."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from twinfer import formatting as fmt
from twinfer.estimates import Measure
from twinfer.outcomes.listing import Listing, Row
from twinfer.plotting.canvas import Sheet, label_axes, legend, note, panels, sheet, write
from twinfer.plotting.chart import Chart
from twinfer.plotting.intervals import draw_intervals
from twinfer.plotting.lettering import extent
from twinfer.plotting.scatter import draw_guide
from twinfer.plotting.style import BAYESIAN, MUTED
from twinfer.plotting.text import plain, small
from twinfer.present.forest import forest_row, mark_margins
from twinfer.present.sentences import in_unit

_MOST_ROWS = 40
_MOST_PANELS = 24
_MOST_NAMED = 8
# Outcomes whose SDs differ by more than this are taken to be in different units.
_ALIKE = 4
_STANDARDISED = Measure("standardised difference")
_IN_SDS = "A standardised difference is in units of the outcome's SD within groups."


def draw(listing: Listing) -> Chart:
    sizes = dict.fromkeys(map(fmt.count, listing.found["n"].agg(["min", "max"])))
    figure = Sheet(listing.title, f"n = {' to '.join(sizes)}")
    rows, name = listing.rows, "outcomes"
    if listing.tested and (listing.panel or len(rows) > _MOST_ROWS):
        name = "volcano"
        _volcano(figure.add_subplot(), listing)
    elif groups := _by_measure(listing):
        for index, own in enumerate(groups):
            _forest(figure.add_subplot(len(groups), 1, index + 1), listing, own)
    else:
        outcomes = list(listing.views)[:_MOST_PANELS]
        terms = [row.lead.shown.term for row in rows]
        # Each panel names its own rows.
        made = panels(figure, len(outcomes), most=2 if any(terms) else 3, rows=terms)
        for axes, outcome in zip(made, outcomes, strict=True):
            _own_scale(axes, [row for row in rows if row.outcome == outcome])
        if len(outcomes) < listing.size:
            note(axes, f"The first {len(outcomes)} of {listing.size:,} outcomes are shown.")
    level = fmt.level_percent(listing.settings.confidence)
    kinds = "credible" if rows[0].lead.credible else "confidence"
    kinds += " and credible" * any(row.lead.posteriors for row in rows)
    bars = f"Bars are {level} {kinds} intervals"
    bars += ", not adjusted for the number of outcomes." if listing.tested else "."
    return Chart(name, figure, bars * (name == "outcomes" and listing.limited), "main")


def _unlike(listing: Listing) -> bool:
    """Whether the differences would be unreadable on one axis."""
    own = listing.found.dropna(subset="sd")
    if own.empty:
        return False
    low, high = own["sd"].quantile([0.05, 0.95])
    return high > _ALIKE * low or len(set(map(listing.view.unit, own["outcome"]))) > 1


def _by_measure(listing: Listing) -> list[list[Row]]:
    """Rows that can share an axis, or none if the outcomes each need their own."""
    standardise, groups = _unlike(listing), dict[Measure, list[Row]]()
    for row in listing.rows:
        lead = row.lead
        if standardise and lead.sd > 0 and lead.shown.measure.scale == "linear":
            shown, *posteriors = (
                replace(each.times(1 / lead.sd), measure=_STANDARDISED)
                for each in (lead.shown, *lead.posteriors)
            )
            lead = replace(lead, shown=shown, posteriors=posteriors, verdicts=())
        elif lead.shown.measure.scale == "linear" and not (listing.tested or lead.unitless):
            return []
        groups.setdefault(lead.shown.measure, []).append(replace(row, lead=lead))
    return list(groups.values()) if len(listing.rows) <= _MOST_ROWS else []


def _forest(axes: Axes, listing: Listing, rows: list[Row]) -> None:
    first, intervals = rows[0].lead, []
    named = listing.several and any(row.lead.shown.term for row in rows)
    adjusted = listing.tested and listing.settings.multiplicity != "none"
    for row in rows:
        names = (row.label, row.lead.shown.term) if named else ("", row.label)
        cells = [fmt.p_value(row.p_adjusted)] * bool(adjusted)
        intervals += [forest_row(e, *names, *cells) for e in (row.lead.shown, *row.lead.posteriors)]
    measure = in_unit(first.shown).measure
    mark_margins(axes, [verdict.claim for verdict in first.verdicts], first.shown.measure)
    draw_intervals(
        axes,
        intervals,
        null=measure.null,
        log=measure.scale == "ratio",
        header="Estimate" + f" ({fmt.level_percent(first.shown.level)} interval)" * listing.limited,
        columns=["Adjusted p"] * bool(adjusted),
    )
    label_axes(axes, _axis(listing, measure))
    if measure == _STANDARDISED:
        note(axes, _IN_SDS)


def _axis(listing: Listing, measure: Measure) -> str:
    """`Risk difference, active vs placebo (percentage points)`."""
    terms = {row.lead.shown.term for row in listing.rows}
    text = ", ".join(filter(None, [measure.name, terms.pop() if len(terms) == 1 else ""]))
    return fmt.heading(text, measure.unit)


def _own_scale(axes: Axes, rows: list[Row]) -> None:
    intervals = [
        forest_row(found, "", row.lead.shown.term)
        for row in rows
        for found in (row.lead.shown, *row.lead.posteriors)
    ]
    measure = in_unit(rows[0].lead.shown).measure
    axes.tick_params(labelleft=True)
    draw_intervals(axes, intervals, null=measure.null, log=measure.scale == "ratio", values=False)
    label_axes(axes, title=fmt.heading(rows[0].label, measure.unit))


def _volcano(axes: Axes, listing: Listing) -> None:
    names = listing.found["measure"]
    commonest = names.mode()[0]
    lead = next((r.lead for r in listing.rows if r.lead.shown.measure.name == commonest), None)
    lead = lead or listing.rows[0].lead
    found = listing.found[names == lead.shown.measure.name].dropna(subset="p_value")
    measure, x = in_unit(lead.shown).measure, found["estimate"].to_numpy()
    if measure.scale == "ratio":
        x = lead.base**x if lead.base else x
        axes.set_xscale("log")
    elif lead.shown.measure.scale == "share":
        x = 100 * x
    elif _unlike(listing):
        measure, x = _STANDARDISED, x / found["sd"].to_numpy()
        note(axes, _IN_SDS)
    y = -np.log10(found["p_value"].to_numpy().clip(1e-300))
    clear = (found["p_adjusted"] < listing.alpha).to_numpy()
    placed = np.isfinite(x) & ((x > 0) | (measure.scale != "ratio"))
    size = 3.5 if len(x) < 500 else 2.2
    for own, ink, symbol, name in (
        (~clear, MUTED, "o", "Others"),
        (clear, BAYESIAN, "D", f"Differed {listing.threshold}"),
    ):
        at = own & placed
        [points] = axes.plot(x[at], y[at], symbol, color=ink, ms=size, mew=0, alpha=0.75)
        legend(sheet(axes), {f"{name} ({own.sum():,})": points})
    draw_guide(axes, x=measure.null)
    label_axes(axes, _axis(listing, measure), "−log₁₀ p")
    axes.margins(x=0.08, y=0.08)
    axes.set_ylim(0, None)
    note(axes, f"Each point is one {'comparison' if listing.several else 'outcome'}.")
    if hidden := len(listing.found) - placed.sum():
        note(axes, f"Not drawn: {hidden:,} with another measure, or no finite estimate and p.")
    best = [at for at in np.argsort(-y, kind="stable") if clear[at] and placed[at]][:_MOST_NAMED]
    labels = [listing.view.label(name) for name in found["outcome"].iloc[best]]
    named = dict(zip(best, labels, strict=True))
    sheet(axes).finishing.append(lambda: _name_points(axes, np.c_[x, y], named))


def _name_points(axes: Axes, points: np.ndarray, named: dict[int, str]) -> None:
    """Beside each point, on whichever side has room. A name with none is left out."""
    taken, size = list[Bbox](), 0.9 * small()
    on_page = axes.transData.transform(points)
    for (x, y), label in zip(points[list(named)], named.values(), strict=True):
        for side, align in ((1, "left"), (-1, "right")):
            text = write(axes, x, y, plain(label), right=4 * side, ha=align, size=size)
            box = extent(text)
            inside = axes.bbox.padded(0, small()).count_contains(box.corners()) == 4
            if inside and not box.count_overlaps(taken) and not box.count_contains(on_page):
                taken.append(box)
                break
            text.remove()
