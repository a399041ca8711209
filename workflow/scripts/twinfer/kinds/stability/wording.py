"""A model's stability in words."""

from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.kinds.stability.checks import troubles
from twinfer.kinds.stability.facts import Rivals
from twinfer.kinds.stability.phrases import Selections
from twinfer.kinds.stability.settings import Settings
from twinfer.kinds.stability.tables import tables
from twinfer.present.compose import compose
from twinfer.present.outliers import at_lines
from twinfer.present.section import Check, Section
from twinfer.present.view import View

_REFERENCES = (
    "Heinze G, Wallisch C, Dunkler D (2018). Variable selection: a review and recommendations for "
    "the practicing statistician. Biometrical Journal 60, 431–449.",
    "Sauerbrei W, Schumacher M (1992). A bootstrap resampling procedure for model building: "
    "application to the Cox regression model. Statistics in Medicine 11, 2093–2109.",
    "De Bin R, Janitza S, Sauerbrei W, Boulesteix A-L (2016). Subsampling versus bootstrapping in "
    "resampling-based model selection for multivariable regression. Biometrics 72, 272–280.",
)
_CONVENTIONS = (
    "In selection, a factor entered or left as one term, and a main effect stayed while its "
    "interaction did.",
    "Bagged coefficients count unselected terms as 0; the root mean squared difference (RMSD) "
    "ratio and the relative conditional bias compare them with the full model's, following "
    "Heinze, Wallisch and Dunkler.",
)


def write(view: View[Settings]) -> Section:
    s = Selections(view)
    found, usual = list(troubles(s)), list(s.ranked.index[s.ranked >= 0.5])
    paragraphs = [_selection(s), *(_rivalry(s, group) for group in s.own.rivals)]
    return compose(
        view,
        question=f"Which predictors of {s.outcome} would be selected again in similar data?",
        finding=_finding(s, usual),
        further=[_inflated(s, usual), *(_rivals(s, group) for group in s.own.rivals)],
        paragraphs=[*paragraphs, _outliers(s), *(own for own in found if isinstance(own, str))],
        tables=tables(s),
        checks=[own for own in found if isinstance(own, Check)],
        methods=_methods(s),
        conventions=_CONVENTIONS,
        references=_REFERENCES,
    )


def _finding(s: Selections, usual: list[str]) -> str:
    """The terms that most resamples select, the surest first."""
    shares = [(s.labels[term], fmt.percent(share)) for term, share in s.ranked.items()]
    (first, most), *rest = shares
    text = f"{first} was selected as a predictor of {s.outcome} in {most} of bootstrap resamples"
    if not usual:
        none = f"no predictor of {s.outcome} was selected in half of the bootstrap resamples"
        return none + f"; the most frequent was {first}, in {most}" * bool(s.ranked.max())
    each = [f"{label} in {share}" for label, share in rest]
    text = fmt.listing([text, *each[: len(usual) - 1]])
    return f"{text}; next came {each[len(usual) - 1]}" if len(shares) > len(usual) else text


def _inflated(s: Selections, usual: list[str]) -> str:
    """The bootstrap nearly always selects a factor of many levels, even if it is pure noise."""
    halves, selected = s.terms("subsample")["frequency"], s.on_data("original")["selected"]
    if not (doubtful := [term for term in usual if halves[term] < 0.25 and not selected[term]]):
        return ""
    return (
        f"The bootstrap overstates {s.named(doubtful)}, selected in at most "
        f"{fmt.percent(halves[doubtful].max())} of half-subsamples and not on the data themselves."
    )


def _rivals(s: Selections, group: Rivals) -> str:
    names, p_values = s.named(group.terms), s.on_data("original")["p_value"]
    if (p_values[group.terms] < s.view.settings.alpha).any():
        return (
            f"{fmt.capital(names)} are correlated and can stand in for each other; at least one "
            f"was selected in {fmt.percent(group.any_selected)}."
        )
    return f"At least one of {names} is associated with {s.outcome}; these data cannot say which."


def _rivalry(s: Selections, group: Rivals) -> str:
    terms, tests = group.terms, s.on_data("original").loc[group.terms].itertuples()
    correlation = fmt.number(group.correlation, digits=2 if group.correlation < 0.99 else 4)
    singly = [
        f"{fmt.p_equals(t.p_value, log10=t.log10_p_value)} for {s.labels[t.Index]}" for t in tests
    ]
    text = (
        f"The correlation of {s.named(terms)} was {'up to ' * (len(terms) > 2)}{correlation} in "
        f"size. In the full model, {fmt.listing(singly)}; tested together, "
        f"{fmt.p_equals(group.p_value)}. "
    )
    if len(terms) == 2:
        pair, (first, second) = s.pairs_among(terms).iloc[0], (s.labels[term] for term in terms)
        text += (
            f"Of the bootstrap resamples, {fmt.percent(pair['first_only'])} selected only {first}, "
            f"{fmt.percent(pair['second_only'])} only {second}, {fmt.percent(pair['both'])} both "
            f"and {fmt.percent(pair['neither'])} neither. "
        )
    return text.rstrip()


def _selection(s: Selections) -> str:
    results, selected = s.view.results, s.on_data("original")["selected"]
    distinct = results.row("resamples", scheme="bootstrap")["models"]
    text = (
        f"On the data themselves, the procedure selected {s.model(s.own.model)}. That model "
        f"recurred in {fmt.percent(s.own.frequency)} of bootstrap resamples"
    )
    text += f", which gave {fmt.count(distinct)} different models." if distinct > 1 else "."
    top = results.rows("models", scheme="bootstrap").iloc[0]
    if top["frequency"] > s.own.frequency and top["model"] != s.own.model:
        text += (
            f" The most frequent held {s.model(top['model'])} ({fmt.percent(top['frequency'])})."
        )
    if shaky := [term for term in selected.index[selected] if s.ranked[term] < 0.5]:
        text += f" Most resamples left out {s.named(shaky)}."
    return text


def _outliers(s: Selections) -> str:
    if not s.view.settings.outliers:
        return ""
    text, terms = "On the data themselves, the rule dropped no row.", s.terms()
    if lines := s.own.outlier_lines:
        after = s.on_data("original")["selected"]
        changed = list(after.index[after != s.on_data("original", with_outliers=True)["selected"]])
        effect = f"the decision on {s.named(changed)}" if changed else "no decision"
        text = (
            f"On the data themselves, the rule dropped {fmt.count(s.own.outliers, 'row')} "
            f"({at_lines(lines)}), which changed {effect}."
        )
    changes = (terms["frequency"] - terms["frequency_with_outliers"]).abs()
    if changes.max() < 0.02:
        return f"{text} In the bootstrap, dropping moved no frequency by as much as 2 points."
    most = terms.loc[changes.idxmax()]
    return (
        f"{text} In the bootstrap, dropping mattered most for {s.labels[most.name]}, which was "
        f"selected in {fmt.percent(most['frequency'])} of resamples, against "
        f"{fmt.percent(most['frequency_with_outliers'])} with outliers kept."
    )


def _methods(s: Selections) -> Iterator[str]:
    settings, view = s.view.settings, s.view
    model, test = (
        ("logistic", "likelihood-ratio") if settings.family == "binomial" else ("linear", "F")
    )
    units = (
        f"whole clusters of {view.label(settings.cluster)}" if settings.cluster else view.subjects
    )
    within = f" within each level of {view.label(settings.strata)}" if settings.strata else ""
    yield f"The candidate predictors of {s.outcome} were {s.named(list(s.labels))}."
    yield (
        f"The stability of their selection in a {model} regression was assessed in "
        f"{settings.resamples:,} bootstrap resamples, and as many subsamples of half the size "
        f"without replacement, drawing {units}{within}."
    )
    steps = [f"terms were selected by {s.rule}", "the selected model was refitted"]
    if settings.selection in ("significance", "backward_p"):
        steps[0] += f" ({test} tests)"
    if settings.outliers:
        steps.insert(
            0,
            "observations whose externally studentized residual in the full model exceeded "
            f"{fmt.exact(settings.outliers.threshold)} in size were dropped in one pass",
        )
    yield f"In each, {fmt.listing(steps)}."
    if settings.cluster:
        yield "Only the resampling respects the clusters; the p-values treat rows as independent."
