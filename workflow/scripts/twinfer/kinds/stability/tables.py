"""The tables of a section on stability."""

from collections.abc import Iterable

from twinfer import formatting as fmt
from twinfer.kinds.stability.phrases import OUTCOMES, SCHEME_NAMES, Selections
from twinfer.present.section import Table
from twinfer.present.tables import table

_MOST_PAIRS = 10
_MOST_MODELS = 5


def tables(s: Selections) -> list[Table | None]:
    dropping = _effect_of_dropping(s) if s.own.outliers else None
    return [_terms(s), _coefficients(s), _pairs(s), _models(s), dropping]


def _percents(shares: Iterable[float]) -> list[str]:
    return [fmt.percent(share, 1) for share in shares]


def _terms(s: Selections) -> Table:
    order = s.ranked.index
    original, errors = s.on_data("original").loc[order], s.view.results["terms"]["mcse"]
    columns = {
        "Term": [fmt.capital(s.labels[term]) for term in order],
        "Selected on the data": ["yes" if held else "no" for held in original["selected"]],
        "Full-model p": [
            fmt.p_value(r.p_value, log10=r.log10_p_value) for r in original.itertuples()
        ],
        **{SCHEME_NAMES[name]: _percents(s.terms(name)["frequency"][order]) for name in s.schemes},
    }
    if s.view.settings.outliers:
        columns["Bootstrap, outliers kept"] = _percents(s.terms()["frequency_with_outliers"][order])
    notes = [
        f"Selection was by {s.rule}. The percentages are of resamples, with Monte Carlo standard "
        f"errors of up to {fmt.number(100 * errors.max(), 1.0)} points.",
        "A frequency is not an error rate, nor the probability that a term matters: at p < 0.05, "
        "a number that is pure noise is selected in about 17% of bootstrap resamples and 5% of "
        "half-subsamples. With half the data, those also find real effects less often.",
    ]
    if original["p_value"].isna().any():
        notes.append("A dash: without the outliers, the term adds nothing to the others.")
    return table(
        "terms", f"How often each predictor of {s.outcome} was selected", columns, notes, words=2
    )


def _coefficients(s: Selections) -> Table:
    rows = s.view.results.rows("coefficients", scheme="bootstrap")
    errors, level = rows["full_std_error"], fmt.level_percent(s.view.settings.confidence)
    full, mean, lower, upper = (
        map(fmt.number, rows[name], errors)
        for name in ("full_estimate", "estimate", "lower", "upper")
    )
    columns = {
        "Term": [fmt.capital(s.coefficients[term]) for term in rows["term"]],
        "Full model": full,
        "SE": [fmt.number(error, digits=2) for error in errors],
        "Bagged mean": mean,
        f"{level} range": map("{} to {}".format, lower, upper),
        "RMSD ratio": [fmt.number(ratio, 0.1) for ratio in rows["rmsd_ratio"]],
        "Bias": map(fmt.percent, rows["conditional_bias"]),
    }
    scale = "Log odds" if s.view.settings.family == "binomial" else "Coefficients"
    notes = [
        f"{scale} over bootstrap resamples, with unselected terms as 0. An RMSD ratio above 1 "
        "means that selection adds to the full model's uncertainty. Bias is how far the estimate, "
        "when selected, exceeds the full model's; it is erratic for terms near 0."
    ]
    if rows[["estimate", "rmsd_ratio", "conditional_bias"]].isna().any(axis=None):
        notes.append("A dash: never selected, or no estimate for an empty cell or separation.")
    return table("coefficients", "Bagged coefficients", columns, notes)


def _pairs(s: Selections) -> Table:
    rows = s.view.results.rows("pairs", scheme="bootstrap").dropna(subset=["phi"])
    rows = rows.sort_values("phi", key=abs, ascending=False, kind="stable").head(_MOST_PAIRS)
    columns = {
        key: [fmt.capital(s.labels[term]) for term in rows[key]] for key in ("first", "second")
    }
    columns |= {outcome.replace("_", " "): _percents(rows[outcome]) for outcome in OUTCOMES}
    columns = {fmt.capital(heading): cells for heading, cells in columns.items()}
    columns["φ"] = [fmt.number(phi, 0.1) for phi in rows["phi"]]
    note = (
        "The pairs whose selections are most closely tied, in bootstrap resamples. φ is the "
        "correlation of the two selections, and is negative where terms replace each other."
    )
    return table("pairs", "Pairs of terms", columns, [note], words=2, folded=True)


def _models(s: Selections) -> Table:
    rows = s.view.results["models"].groupby("scheme").head(_MOST_MODELS)
    columns = {
        "Scheme": rows["scheme"].map(SCHEME_NAMES),
        "Model": [fmt.capital(s.model(name)) for name in rows["model"]],
        "Share": _percents(rows["frequency"]),
    }
    return table("models", "Most frequent models", columns, words=2, folded=True)


def _effect_of_dropping(s: Selections) -> Table:
    kept, everything = s.on_data("full_model"), s.on_data("full_model", with_outliers=True)
    columns = {"Term": [fmt.capital(s.coefficients[term]) for term in kept.index]}
    for heading, rows in (("All rows (SE)", everything), ("Outliers dropped (SE)", kept)):
        columns[heading] = [
            f"{fmt.number(row.estimate, row.std_error)} ({fmt.number(row.std_error, digits=2)})"
            for row in rows.itertuples()
        ]
    note = "A dash: no estimate, for an empty cell or separation." * kept["estimate"].hasnans
    title = "The full model with and without outliers"
    return table("full_model", title, columns, [note], folded=True)
