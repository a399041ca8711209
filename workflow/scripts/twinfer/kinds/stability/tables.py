"""The tables of a section on stability."""

from twinfer import formatting as fmt
from twinfer.kinds.stability.phrases import OUTCOMES, SCHEME_NAMES, Reading
from twinfer.present.section import Table
from twinfer.present.terms import p_cell

_MOST_ROWS = 10


def terms(r: Reading) -> Table:
    original, schemes = r.on_data("original"), [r.terms(scheme) for scheme in r.schemes]
    outliers = r.view.settings.outliers is not None
    rows = []
    for term in r.ranked.index:
        row = [fmt.capital(r.labels[term]), "yes" if original["selected"][term] else "no"]
        row.append(p_cell(original.loc[term]))
        row += [
            f"{fmt.percent(t['frequency'][term], 1)} ({100 * t['mcse'][term]:.1f})" for t in schemes
        ]
        rows.append(row + [fmt.percent(schemes[0]["frequency_with_outliers"][term], 1)] * outliers)
    header = ["Term", "Selected on the data", "Full-model p"]
    header += [SCHEME_NAMES[scheme] for scheme in r.schemes]
    header += ["Bootstrap, outliers kept"] * outliers
    note = "Monte Carlo standard errors, in percentage points, are in brackets."
    if original["p_value"].isna().any():
        note += f" {fmt.ABSENT}: without the outliers, the term adds nothing to the others."
    return Table("Selection frequencies", header, rows, note, text_columns=2)


def pairs(r: Reading) -> Table | None:
    """Those whose selections are most closely tied, in either direction."""
    table = r.view.results.rows("pairs", scheme="bootstrap").dropna(subset=["phi"])
    shown = table.sort_values("phi", key=abs, ascending=False, kind="stable").head(_MOST_ROWS)
    rows = [
        [
            *(fmt.capital(r.labels[row[key]]) for key in ("first", "second")),
            *(fmt.percent(row[outcome], 1) for outcome in OUTCOMES),
            fmt.number(row["phi"], 0.1),
        ]
        for _, row in shown.iterrows()
    ]
    header = ["First", "Second", "Both", "First only", "Second only", "Neither", "φ"]
    note = (
        "The pairs whose selections are most closely tied, in bootstrap resamples. φ is the "
        "correlation of the two selections, and is negative where terms replace each other."
    )
    return (
        Table("Pairs of terms", header, rows, note, text_columns=2, folded=True) if rows else None
    )


def models(r: Reading) -> Table:
    rows = [
        [SCHEME_NAMES[scheme], fmt.capital(r.model(row.model)), fmt.percent(row.frequency, 1)]
        for scheme in r.schemes
        for row in r.view.results.rows("models", scheme=scheme).head(5).itertuples()
    ]
    return Table("Most frequent models", ["Scheme", "Model", "Share"], rows, "", 2, folded=True)


def coefficients(r: Reading) -> Table:
    table = r.view.results.rows("coefficients", scheme="bootstrap")
    rows = [
        [
            r.coefficients[row.term],
            fmt.number(row.full_estimate, row.full_std_error),
            fmt.number(row.full_std_error, digits=2),
            fmt.number(row.estimate, row.full_std_error),
            " to ".join(fmt.number(end, row.full_std_error) for end in (row.lower, row.upper))
            if row.resamples > 1
            else fmt.ABSENT,
            fmt.number(row.rmsd_ratio, 0.1),
            fmt.percent(row.conditional_bias),
        ]
        for row in table.itertuples()
    ]
    level = fmt.level_percent(r.view.settings.confidence)
    header = ["Term", "Full model", "SE", "Bagged mean", f"{level} range", "RMSD ratio", "Bias"]
    scale = "Log odds" if r.view.settings.family == "binomial" else "Coefficients"
    note = (
        f"{scale} over bootstrap resamples, with unselected terms as 0. An RMSD ratio above 1 "
        "means that selection adds to the full model's uncertainty. Bias is how far the estimate, "
        "when selected, exceeds the full model's; it is erratic for terms near 0."
    )
    if table[["estimate", "rmsd_ratio", "conditional_bias"]].isna().any(axis=None):
        note += (
            f" {fmt.ABSENT}: the term was never selected, or has no estimate, because of an empty "
            "cell or separation."
        )
    return Table("Bagged coefficients", header, rows, note)


def effect_of_dropping(r: Reading) -> Table:
    kept, everything = r.on_data("full_model"), r.on_data("full_model", with_outliers=True)
    rows = [
        [
            r.coefficients[term],
            *(
                f"{fmt.number(t['estimate'][term], t['std_error'][term])} "
                f"({fmt.number(t['std_error'][term], digits=2)})"
                for t in (everything, kept)
            ),
        ]
        for term in kept.index
    ]
    header = ["Term", "All rows (SE)", "Outliers dropped (SE)"]
    note = f"{fmt.ABSENT}: no estimate, because of an empty cell or separation."
    note *= bool(kept["estimate"].isna().any())
    return Table("The full model with and without outliers", header, rows, note, folded=True)
