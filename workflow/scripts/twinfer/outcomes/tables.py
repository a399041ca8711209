"""Tables of many outcomes, for readers."""

from collections.abc import Iterator
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.estimates import Estimate
from twinfer.outcomes.listing import Listing, Row
from twinfer.present.section import Table
from twinfer.present.tables import column, p_cell, series_name, table


def outcomes(listing: Listing) -> Table:
    rows, notes = listing.rows, []
    if listing.tested:
        columns = _keys(listing, rows)
        words = len(columns)
        groups = dict.fromkeys(level for row in rows for level in row.lead.groups)
        for level in groups:
            heading = fmt.capital(level) + " " * (fmt.capital(level) in ("Outcome", "p"))
            columns[heading] = [row.lead.groups.get(level, fmt.ABSENT) for row in rows]
        if groups:
            summaries = dict.fromkeys(row.lead.summary for row in rows if row.lead.summary)
            notes.append(f"For each group, {fmt.listing(list(summaries), 'or')}.")
        else:
            columns["n"] = [fmt.count(row.n) for row in rows]
        columns |= _estimates([row.lead.shown for row in rows], p=True)
        if len(names := dict.fromkeys(row.lead.shown.measure.name for row in rows)) > 1:
            kinds = [name if " " in name else f"{name} of means" for name in names]
            notes.append(f"Each estimate is a {fmt.listing(kinds, 'or a')}.")
        if listing.settings.multiplicity != "none":
            columns["Adjusted p"] = [fmt.p_value(row.p_adjusted) for row in rows]
            how = {"holm": "Holm's", "fdr": "Benjamini and Hochberg's"}
            notes.append(
                f"Adjusted p is by {how[str(listing.settings.multiplicity)]} method, over "
                f"{fmt.count(listing.found['p_value'].count(), 'test')}; intervals are not "
                "adjusted for the number of outcomes."
            )
    else:
        columns, words = _untested(listing)
    notes += dict.fromkeys(row.lead.note for row in rows)
    if listing.panel:
        which = "with the smallest p" if listing.tested else "that come first"
        notes.append(f"These are the {len(listing.views)} {which}; outcomes.csv has all.")
    return table("outcomes", listing.title, columns, notes, words=words)


def _keys(listing: Listing, rows: list[Row]) -> dict[str, list[str]]:
    def name(row: Row) -> str:
        unit = listing.view.unit(row.outcome)
        return fmt.capital(f"{row.label}, {unit}" if unit else row.label)

    terms = [fmt.capital(row.lead.shown.term) for row in rows]
    heading = "Comparison" if listing.tested else "For"
    # A slope's step may differ between outcomes, and its size means nothing without it.
    wanted = any(terms) and (listing.several or not listing.about.startswith("between"))
    return {"Outcome": [name(row) for row in rows]} | ({heading: terms} if wanted else {})


def _estimates(found: list[Estimate], *, p: bool = False) -> dict[str, list[str]]:
    """An outcome's unit is beside its name."""
    bare = [replace(each, measure=replace(each.measure, unit="")) for each in found]
    columns = column(bare, p=p)
    if len({each.measure for each in found}) > 1 == len({each.measure for each in bare}):
        heading = next(iter(columns))
        columns[heading] = [next(iter(column([each]).values()))[0] for each in bare]
    return columns


def _untested(listing: Listing) -> tuple[dict[str, list[str]], int]:
    """Estimates that share a term share a row, as a group's two reference limits do."""
    firsts = {(row.outcome, row.lead.shown.term): row for row in listing.rows}
    columns = _keys(listing, list(firsts.values()))
    words = len(columns)
    columns["n"] = [fmt.count(row.n) for row in firsts.values()]
    cells: dict[str, dict[tuple[str, str], str]] = {}
    for row in listing.rows:
        shown = row.lead.shown
        measure = replace(shown.measure, name=shown.method or shown.measure.name)
        [(heading, [text])] = _estimates([replace(shown, measure=measure, method="")]).items()
        heading = heading if listing.limited else heading.rpartition(" (")[0]
        heading = heading.replace(" CI)", " CrI)") if row.lead.credible else heading
        cells.setdefault(heading, {})[row.outcome, shown.term] = row.lead.text or text
    return columns | {
        h: [own.get(k, fmt.ABSENT) for k in firsts] for h, own in cells.items()
    }, words


def margins(listing: Listing) -> Iterator[Table]:
    for name, title in (("non_inferiority", "Non-inferiority"), ("equivalence", "Equivalence")):
        pairs = [(r, v) for r in listing.rows for v in r.lead.verdicts if v.claim.test == name]
        if pairs:
            verdicts = [verdict for _, verdict in pairs]
            keys = _keys(listing, [row for row, _ in pairs])
            columns = keys | _estimates([verdict.test for verdict in verdicts])
            columns["Margin"] = [verdict.bounds for verdict in verdicts]
            columns["p"] = [p_cell(verdict.test) for verdict in verdicts]
            columns["Shown"] = ["Yes" if verdict.shown else "No" for verdict in verdicts]
            note = "These tests are not adjusted, as suits a claim that needs all of them."
            yield table(name, f"{title} for each outcome", columns, [note], words=len(keys))


def posteriors(listing: Listing) -> Table | None:
    if not (rows := [row for row in listing.rows if row.lead.posteriors]):
        return None
    keys = _keys(listing, rows)
    columns = keys | _estimates([row.lead.shown for row in rows])
    for name in map(series_name, rows[0].lead.posteriors):
        own = [next(e for e in row.lead.posteriors if series_name(e) == name) for row in rows]
        columns |= _estimates(own)
    note = "Each outcome was modelled by itself, so these are not adjusted for their number."
    return table("posterior", "Classical and Bayesian estimates", columns, [note], words=len(keys))


def not_analysed(listing: Listing) -> Table:
    columns = {
        "Outcome": [fmt.capital(listing.view.label(name)) for name in listing.failed["outcome"]],
        "Reason": [" ".join(note.split()) for note in listing.failed["note"]],
    }
    return table("not_analysed", "Outcomes that could not be analysed", columns, words=2)
