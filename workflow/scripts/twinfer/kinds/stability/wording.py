"""The section of the report on a model's stability."""

from collections.abc import Iterator
from typing import Any

from twinfer import formatting as fmt
from twinfer.kinds.stability import tables
from twinfer.kinds.stability.phrases import SCHEME_NAMES, Reading
from twinfer.kinds.stability.settings import Settings
from twinfer.present.section import Check, Section
from twinfer.present.terms import p_text
from twinfer.present.view import View

# Past this share of resamples, what is left out of a summary could change it.
_TOO_MANY = 0.05
_REFERENCES = (
    "Heinze G, Wallisch C, Dunkler D (2018). Variable selection: a review and recommendations for "
    "the practicing statistician. Biometrical Journal 60, 431–449.",
    "Sauerbrei W, Schumacher M (1992). A bootstrap resampling procedure for model building: "
    "application to the Cox regression model. Statistics in Medicine 11, 2093–2109.",
    "De Bin R, Janitza S, Sauerbrei W, Boulesteix A-L (2016). Subsampling versus bootstrapping in "
    "resampling-based model selection for multivariable regression. Biometrics 72, 272–280.",
)


def write(view: View[Settings]) -> Section:
    r = Reading(view)
    paragraphs = [*(_rivalry(r, group) for group in r.facts["rivals"]), _selection(r), _schemes(r)]
    shown = [tables.terms(r), tables.coefficients(r), tables.pairs(r), tables.models(r)]
    if view.settings.outliers:
        paragraphs.append(_outliers(r))
        shown += [tables.effect_of_dropping(r)] if r.facts["outliers"]["rows"] else []
    troubles = list(_troubles(r))
    return Section(
        question=f"Which predictors of {r.outcome} would be selected again in similar data?",
        answer=_answer(r),
        methods=_methods(r),
        paragraphs=[*paragraphs, *(text for text in troubles if isinstance(text, str))],
        tables=[*filter(None, shown)],
        checks=[check for check in troubles if isinstance(check, Check)],
        references=_REFERENCES,
    )


def _shares(r: Reading, terms: list[str]) -> str:
    """`A was selected in 99% of bootstrap resamples, B in 60% and C in 55%`."""
    first, *rest = [(r.labels[term], fmt.percent(r.ranked[term])) for term in terms]
    parts = [f"{first[0]} was selected in {first[1]} of bootstrap resamples"]
    return fmt.listing(parts + [f"{label} in {share}" for label, share in rest], most=len(terms))


def _answer(r: Reading) -> str:
    usual = list(r.ranked.index[r.ranked >= 0.5])
    if usual:
        text, rest = f"As a predictor of {r.outcome}, {_shares(r, usual)}", r.ranked[len(usual) :]
        if not rest.empty:
            most = f"selected in more than {fmt.percent(rest.max())}"
            text += f"; no other term was {most if rest.max() else 'ever selected'}"
    else:
        text = f"No predictor of {r.outcome} was selected in half of the bootstrap resamples"
        if r.ranked.max():
            text += f"; the most frequent was {r.labels[r.ranked.index[0]]}, in "
            text += fmt.percent(r.ranked.max())
    return f"{text}.{_inflated(r, usual)}" + "".join(_rivals(r, g) for g in r.facts["rivals"])


def _rivals(r: Reading, group: dict[str, Any]) -> str:
    names, p_values = r.named(group["terms"]), r.on_data("original")["p_value"]
    if (p_values[group["terms"]] < r.view.settings.alpha).any():
        return (
            f" {fmt.capital(names)} are correlated and stand in for each other; at least one was "
            f"selected in {fmt.percent(group['any'])}."
        )
    return f" At least one of {names} is associated with it, but these data cannot say which."


def _inflated(r: Reading, usual: list[str]) -> str:
    """The bootstrap nearly always selects a factor of many levels, even if it is pure noise."""
    halves, selected = r.terms("subsample")["frequency"], r.on_data("original")["selected"]
    doubtful = [term for term in usual if halves[term] < 0.25 and not selected[term]]
    if not doubtful:
        return ""
    return (
        f" The bootstrap overstates {r.named(doubtful)}, selected in at most "
        f"{fmt.percent(halves[doubtful].max())} of half-subsamples and not on the data themselves."
    )


def _rivalry(r: Reading, group: dict[str, Any]) -> str:
    terms, tests = group["terms"], r.on_data("original")
    correlation = fmt.number(group["correlation"], digits=2 if group["correlation"] < 0.99 else 4)
    singly = [f"{p_text(tests.loc[term])} for {r.labels[term]}" for term in terms]
    text = (
        f"{fmt.capital(r.named(terms))} are rivals. They are correlated "
        f"({'up to ' * (len(terms) > 2)}|r| = {correlation}), so one can "
        f"stand in for another. In the full model, {fmt.listing(singly)}, and tested "
        f"together, {fmt.p_equals(group['p_value'])}. "
    )
    if len(terms) == 2:
        pair, (first, second) = r.pairs_among(terms).iloc[0], (r.labels[term] for term in terms)
        text += (
            f"Of the bootstrap resamples, {fmt.percent(pair['first_only'])} selected only {first}, "
            f"{fmt.percent(pair['second_only'])} only {second}, {fmt.percent(pair['both'])} both "
            f"and {fmt.percent(pair['neither'])} neither. "
        )
    else:
        text += f"At least one was selected in {fmt.percent(group['any'])} of bootstrap resamples. "
    return f"{text}Report them together: one's small p does not rule out another."


def _selection(r: Reading) -> str:
    results, original = r.view.results, r.on_data("original")
    chosen = list(original.index[original["selected"]])
    distinct = results.row("resamples", scheme="bootstrap")["models"]
    text = (
        f"On the data themselves, the procedure selected {r.named(chosen) or 'no term'}. That "
        f"model recurred in {fmt.percent(r.facts['chosen_frequency'])} of bootstrap resamples"
    )
    text += f", which gave {fmt.count(distinct)} different models." if distinct > 1 else "."
    top = results.rows("models", scheme="bootstrap").iloc[0]
    if top["frequency"] > r.facts["chosen_frequency"] and top["model"] != r.facts["chosen"]:
        text += f" The most frequent was {r.model(top['model'])} ({fmt.percent(top['frequency'])})."
    if firm := [term for term in chosen if r.ranked[term] >= 0.9]:
        text += f" Selection was stable (90% or more) for {r.named(firm)}."
    if shaky := [term for term in chosen if r.ranked[term] < 0.5]:
        text += f" Most resamples left out {r.named(shaky)}."
    return text


def _schemes(r: Reading) -> str:
    text = (
        "A selection frequency is not an error rate, nor the probability that a term matters. The "
        "bootstrap overstates selection: at p < 0.05, a number that is pure noise is selected in "
        "about 17% of bootstrap resamples and 5% of half-subsamples, and a factor of many levels "
        "in far more bootstrap resamples. Half-subsamples have half the data, so "
        "they find real but modest effects less often."
    )
    if r.view.settings.cluster:
        text += (
            " The p-values treat rows as independent; only the resampling respects the clusters."
        )
    return text


def _outliers(r: Reading) -> str:
    found, terms = r.facts["outliers"], r.terms()
    text = "On the data themselves, the rule dropped no row."
    if found["rows"]:
        lines = fmt.listing([str(line) for line in found["lines"]], most=8)
        after = r.on_data("original")["selected"]
        changed = list(after.index[after != r.on_data("original", with_outliers=True)["selected"]])
        effect = f"changed the decision on {r.named(changed)}" if changed else "changed no decision"
        text = (
            f"On the data themselves, the rule dropped {fmt.count(found['rows'], 'row')} "
            f"(line{'s' * (len(found['lines']) > 1)} {lines}), which {effect}."
        )
    changes = (terms["frequency"] - terms["frequency_with_outliers"]).abs()
    if changes.max() < 0.02:
        return f"{text} In the bootstrap, dropping moved no frequency by as much as 2 points."
    most = terms.loc[changes.idxmax()]
    return (
        f"{text} In the bootstrap, dropping mattered most for {r.labels[most.name]}, which was "
        f"selected in {fmt.percent(most['frequency'])} of resamples, against "
        f"{fmt.percent(most['frequency_with_outliers'])} with outliers kept."
    )


def _troubles(r: Reading) -> Iterator[Check | str]:
    """Trouble in too few resamples to matter is neither a pass nor a warning, but a remark."""
    table, requested = r.view.results["resamples"].set_index("scheme"), r.view.settings.resamples
    troubles = {
        "failed": (
            "Resamples fitted",
            "Every resample could be fitted.",
            "could not be fitted, for lack of rows or of variation in the outcome. They are left "
            "out of every share.",
            "Use fewer terms.",
        ),
        "lost_level": (
            "Levels lost",
            "No resample lost a level.",
            "lost a level, or all of a column's variation. They were fitted with the levels that "
            "remained, and are left out only of the coefficients that they cannot estimate.",
            "Merge rare levels, or set `strata`.",
        ),
        "separated": (
            "Separation",
            "No selected model predicted any row perfectly.",
            "selected a model with separation. They count in the frequencies, but their "
            "coefficients are infinite and left out, which pulls the bagged ones towards 0.",
            "Merge rare levels, or use fewer terms.",
        ),
    }
    if r.view.settings.family != "binomial":
        del troubles["separated"]
    for column, (name, fine, what, advice) in troubles.items():
        counts = [
            f"{fmt.count(n)} of the {SCHEME_NAMES[s].lower()}"
            for s, n in table[column].items()
            if n
        ]
        text = f"Out of {fmt.count(requested)} each, {fmt.listing(counts)} {what}"
        if not counts:
            yield Check(name, True, fine)
        elif table[column].max() > _TOO_MANY * requested:
            yield Check(name, False, f"{text} {advice}")
        else:
            yield text


def _methods(r: Reading) -> str:
    settings, view = r.view.settings, r.view
    binomial = settings.family == "binomial"
    units = f"whole clusters of {view.label(settings.cluster)}" if settings.cluster else "rows"
    within = f" within each level of {view.label(settings.strata)}" if settings.strata else ""
    dropping = ""
    if settings.outliers:
        dropping = (
            "rows whose externally studentized residual in the full model exceeded "
            f"{fmt.exact(settings.outliers.threshold)} in size were dropped in one pass, "
        )
    tests = ""
    if settings.selection in ("significance", "backward_p"):
        tests = " (likelihood-ratio tests)" if binomial else " (F tests)"
    return (
        f"The stability of a {'logistic' if binomial else 'linear'} model of {r.outcome} "
        f"({settings.formula}) was assessed in {fmt.count(settings.resamples)} bootstrap resamples "
        f"and as many subsamples of half the size without replacement, drawing {units}{within}. "
        f"In each, {dropping}terms were selected by {r.rule}{tests}, and the selected model was "
        "refitted. A factor entered or left as one term, and a main effect stayed while its "
        "interaction did. Bagged coefficients count unselected terms as 0; the root mean squared "
        "difference (RMSD) ratio and the relative conditional bias compare them with the full "
        "model's, following Heinze, Wallisch and Dunkler (2018)."
    )
