"""What `impute` adds to a model's section: the gaps, and the complete cases beside them."""

import math
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from twinfer import formatting as fmt
from twinfer.estimates import Estimate
from twinfer.present.levels import named
from twinfer.present.model.part import Part
from twinfer.present.model.tipping import tipping_sentences
from twinfer.present.model.view import ModelView
from twinfer.present.rows import row_noun
from twinfer.present.section import Check, Table
from twinfer.present.sentences import quote
from twinfer.present.tables import side_by_side, table
from twinfer.regression.facts import Effect, Imputations, Tipping

_MOST_NAMED = 4
# White, Royston and Wood (2011) ask for a Monte Carlo error of a tenth of the standard error.
_LARGEST_MC_ERROR = 0.1
_MOST_MISSING_INFORMATION = 0.6
_REFERENCES = (
    "Barnard J, Rubin DB (1999). Small-sample degrees of freedom with multiple imputation. "
    "Biometrika 86, 948–955.",
    "van Buuren S (2007). Multiple imputation of discrete and continuous data by fully "
    "conditional specification. Statistical Methods in Medical Research 16, 219–242.",
)


def imputation_part(model: ModelView) -> Part:
    if not model.imputed:
        return Part(methods=["No value needed imputing."] * bool(model.settings.impute))
    found, view = model.results.fact(Imputations), model.view
    of = f"of the {fmt.count(view.n)} {row_noun(view)}"
    each = [f"{view.label(name)} in {fmt.count(n)}" for name, n in found.by_column.items()]
    gaps = f"{fmt.listing(each)} {of}"
    if len(each) > _MOST_NAMED:
        gaps = f"{len(each)} variables in {fmt.count(view.n - found.complete)} {of}"
    counted = model.focus in model.design.levels and model.counted and found.observed < view.n
    answer = [
        f"{'Counts are of observed values, but e' if counted else 'E'}stimates include multiply "
        f"imputed values of {gaps}.",
        _complete_cases(model, found),
        *tipping_sentences(model.leading),
    ]
    return Part(
        answer=answer,
        paragraphs=[_described(model, found)],
        methods=list(_methods(model, found, f"{fmt.listing(each)} {of}")),
        conventions=[
            "Multiple imputation assumed that values were missing at random. It used chained "
            f"equations (van Buuren 2007) with {found.rounds} rounds of predictive mean matching, "
            "weighted in each set by a Bayesian bootstrap. Estimates were pooled by Rubin's rules, "
            "with Barnard and Rubin's (1999) degrees of freedom; limits and tests were Wald's, and "
            "terms were tested by the pooled F (D1)."
        ],
        tables=[*_beside(model), _gaps(model, found), _patterns(model, found), _information(model)],
        checks=[_check(model, found)],
        references=_REFERENCES,
    )


def _methods(model: ModelView, found: Imputations, gaps: str) -> Iterator[str]:
    settings, formula = model.settings, model.formula
    own = "the event, the cumulative hazard" if formula.times else "the outcome"
    own += ", those of the competing events" * ("incidence" in model.results.tables)
    sources = [
        *[own] * bool(found.by_column.keys() - set(formula.response.columns)),
        "the model's terms",
        *(model.view.label(name) for name in settings.imputation.using or ()),
        *["the interactions with the subgroups"] * bool(settings.subgroups),
    ]
    if found.visit:
        sources.append(f"each subject's values at other levels of {model.view.label(found.visit)}")
    elif found.grouped:
        sources.append("other values of the same subject or cluster")
    yield f"Missing values of {gaps} were imputed {found.sets} times, from {fmt.listing(sources)}."
    rows = model.results.rows("missing_values").query("group != 'all'")
    outcome = rows[rows["column"].isin(formula.response.columns[:1])]
    totals = outcome.groupby("group", sort=False)[["missing", "n"]].sum()
    each = [
        f"{fmt.count(row.missing)} of {fmt.count(row.n)} for {named(model.view, found.arm, level)}"
        for level, row in totals.iterrows()
    ]
    if totals["missing"].any():
        yield f"The outcome was missing in {fmt.listing(each)}."
    if model.results.has(Tipping):
        yield "To find a tipping point, one group's imputed outcomes were shifted step by step."


def _described(model: ModelView, found: Imputations) -> str:
    """Which rows the kind's own figures and checks are of."""
    rows = f"all {fmt.count(found.observed)} {row_noun(model.view)}"
    if found.counted_by:
        rows = f"the{rows[3:]} with a value of {model.labels(found.counted_by)}"
    others = [name for name in found.by_column if name not in found.counted_by]
    filled = f", with {model.labels(others, most=_MOST_NAMED)} as in the first imputed set"
    return f"Counts, measures of fit and checks are of {rows}{filled * bool(others)}."


def _pairs(model: ModelView, effects: list[Effect], source: str) -> list[tuple[Estimate, Estimate]]:
    """Each effect from the imputed sets, and from the complete cases."""
    if source not in model.results.tables:
        return []
    firth = model.results[source].get("firth", pd.Series()).any()
    method = "Firth's complete-case" if firth else "Complete-case"
    rows = model.view.estimates(source, model.measure, "effect", method)
    alone, pairs = {found.term: found for found in rows}, []
    for effect in effects:
        pooled = replace(model.estimates(effect)[0], method="Imputed")
        scale = model.effect_scale if effect.column else model.fitted_scale
        pairs.append((pooled, replace(scale(alone[effect.name]), term=pooled.term)))
    return pairs


def _complete_cases(model: ModelView, found: Imputations) -> str:
    lead = model.leading
    effects = lead.shown(lead.focus) if lead.focus else []
    pairs = _pairs(lead, effects, "complete_cases" if lead is model else "complete_case_effects")
    if len(pairs) != 1 or math.isnan((alone := pairs[0][1]).estimate):
        return ""
    whom = f"{fmt.count(found.complete)} {row_noun(model.view)}"
    name = "Firth's" if "Firth" in alone.method else "the"
    return f"In the {whom} with complete data, {name} {alone.measure.name} was {quote(alone)}."


def _beside(model: ModelView) -> Iterator[Table]:
    if pairs := _pairs(model, model.effects, "complete_cases"):
        complete = fmt.count(model.results.fact(Imputations).complete)
        notes = [
            f"Imputed: all {fmt.count(model.view.n)} {row_noun(model.view)}. Complete cases: the "
            f"{complete} with no missing value."
        ]
        columns = side_by_side([each for pair in pairs for each in pair], "Comparison")
        yield table("complete_cases", "Imputed and complete-case estimates", columns, notes)


def _cell(model: ModelView, found: Imputations, column: str, visit: str) -> str:
    at = f" at {model.view.label(found.visit)} {visit}" if visit else ""
    return model.view.label(column) + at


def _by_group(rows: pd.DataFrame, counts: str, sizes: pd.Series) -> dict[str, list[str]]:
    """A column of counts and shares for each group."""
    return {
        fmt.capital(group): [
            f"{fmt.count(n)} ({fmt.percent(n / of)})" if of else fmt.ABSENT
            for n, of in zip(own[counts], sizes[own.index], strict=True)
        ]
        for group, own in rows.groupby("group", sort=False)
    }


def _gaps(model: ModelView, found: Imputations) -> Table:
    rows = model.results["missing_values"]
    keys = rows.loc[rows["group"] == "all", ["column", "visit"]].to_numpy()
    columns = {"Variable": [fmt.capital(_cell(model, found, *key)) for key in keys]}
    by = f" by {model.view.label(found.arm)}" * (rows["group"].nunique() > 1)
    columns |= _by_group(rows, "missing", rows["n"])
    return table("missing_values", f"Missing values{by}", columns, ["Values are n (%) missing."])


def _patterns(model: ModelView, found: Imputations) -> Table:
    rows = model.results["missing_patterns"]
    sizes, shown = rows.groupby("group")["n"].transform("sum"), len(found.patterns)
    names = [
        fmt.capital(fmt.listing([_cell(model, found, *key) for key in own]) or "nothing")
        for own in found.patterns
    ]
    columns = {"Missing": names} | _by_group(rows.groupby("group").head(shown), "n", sizes)
    every = int((rows["group"] == "all").sum())
    notes = [
        f"Values are numbers (%) of {'subjects' if found.visit else row_noun(model.view)}.",
        f"These are the commonest {shown} of {fmt.count(every)} patterns." * (every > shown),
    ]
    return table("missing_patterns", "Patterns of missing values", columns, notes, folded=True)


def _information(model: ModelView) -> Table:
    rows = model.results["missing_information"].dropna()
    columns = {
        "Term": [fmt.capital(model.coefficients[term]) for term in rows["term"]],
        "Missing information": map(fmt.percent, rows["missing_information"]),
        "df": (fmt.number(df, 10) for df in rows["df"]),
        "Monte Carlo error": (fmt.number(error, digits=2) for error in rows["mc_error"]),
    }
    notes = ["The Monte Carlo error is the SD of a coefficient over other runs of the imputation."]
    return table("missing_information", "Missing information", columns, notes, folded=True)


def _check(model: ModelView, found: Imputations) -> Check:
    name, rows = "Missing information", model.results["missing_information"].dropna()
    wanted = [c.name for c in model.design.coefficients if c.term and c.name in model.answered]
    if (rows := rows[rows["term"].isin(wanted or ["Intercept"])]).empty:
        return Check(name, None, "No coefficient has a standard error.")
    worst = rows.loc[rows["missing_information"].idxmax()]
    text = (
        f"Of the information on {model.in_words[worst['term']]}, "
        f"{fmt.percent(worst['missing_information'])} is missing. No check can show that values "
        "are missing at random."
    )
    if (needed := worst["variance_share"] / _LARGEST_MC_ERROR**2) > found.sets:
        sets = 10 * math.ceil(needed / 10)
        text += f" Other imputations would give visibly different estimates. Ask for {sets} sets."
    elif worst["missing_information"] > _MOST_MISSING_INFORMATION:
        text += " That estimate rests more on this assumption than on data."
    else:
        return Check(name, True, text)
    return Check(name, False, text)
