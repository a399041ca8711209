"""Which rows an analysis used, and why it left the others out."""

from twinfer import formatting as fmt
from twinfer.config.analysis import Range
from twinfer.present.view import View


def rows_sentence(view: View) -> str:
    rows = view.results["rows"].set_index("step")["rows"]
    if rows["analysed"] == rows["read"]:
        return f"All {fmt.count(rows['read'], 'row')} were analysed."
    reasons = []
    if rows["filtered"]:
        reasons.append(
            f"{fmt.count(rows['filtered'])} not meeting the condition ({_selection(view)})"
        )
    if missing := rows["missing"] - sum(view.results.excluded.values()):
        gaps = {column: n for column, n in view.results.facts["missing_by_column"].items() if n}
        where = ", ".join(f"{view.label(column)}: {fmt.count(n)}" for column, n in gaps.items())
        overlap = "; some lack several" if sum(gaps.values()) > missing else ""
        reasons.append(f"{fmt.count(missing)} with a missing value ({where}{overlap})")
    reasons += [f"{fmt.count(n)} {why}" for why, n in view.results.excluded.items() if n]
    return (
        f"Of {fmt.count(rows['read'], 'row')}, {fmt.count(rows['analysed'])} were analysed, "
        f"leaving out {fmt.listing(reasons)}."
    )


def _selection(view: View) -> str:
    chosen = {use.column: list(use.levels) for use in view.settings.uses([]) if use.levels}
    conditions = [*view.settings.where.items(), *chosen.items()]
    return "; ".join(
        f"{view.label(column)} {_condition(kept, view.unit(column))}" for column, kept in conditions
    )


def _condition(kept: Range | list[str], unit: str) -> str:
    if not isinstance(kept, Range):
        return f"is {fmt.listing(kept, 'or')}"
    low, high = (None if end is None else fmt.exact(end) for end in (kept.min, kept.max))
    span = f"{low} to {high}" if low and high else f"at least {low}" if low else f"at most {high}"
    return fmt.with_unit(span, unit)
