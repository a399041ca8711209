"""A mixture in words and tables."""

import math
from collections.abc import Iterator

import numpy as np

from twinfer import formatting as fmt
from twinfer.estimates import Estimate
from twinfer.kinds.mixture import checks, choice
from twinfer.kinds.mixture.chosen import Chosen, chosen_in
from twinfer.kinds.mixture.facts import SURE, Assignment, Emptiness, Values
from twinfer.kinds.mixture.settings import Settings
from twinfer.present import posterior as bayes
from twinfer.present.compose import compose
from twinfer.present.section import Section, Table
from twinfer.present.sentences import quote
from twinfer.present.tables import side_by_side, table
from twinfer.present.view import View

_MIXTURES = "McLachlan G, Peel D (2000). Finite Mixture Models. New York: Wiley."
_LOO = (
    "Vehtari A, Gelman A, Gabry J (2017). Practical Bayesian model evaluation using leave-one-out "
    "cross-validation and WAIC. Statistics and Computing 27, 1413–1432."
)


def write(view: View[Settings]) -> Section:
    fit, sampled = chosen_in(view), view.settings.sampled
    return compose(
        view,
        question=f"How many populations lie behind {fit.outcome}, and where?",
        finding=_finding(fit),
        further=_components(fit) if fit.size > 1 else [],
        methods=_methods(fit),
        conventions=_conventions(fit),
        paragraphs=[" ".join(_clarity(fit)), " ".join(_membership(fit)), _agreement(fit)],
        tables=[_parameters(fit), _comparison(fit)],
        checks=checks.checks(fit),
        references=[_MIXTURES, _LOO * sampled],
        posterior=fit.terms,
    )


def fitted(fit: Chosen) -> str:
    """The chosen model, whose components are called populations only if nothing casts doubt."""
    return fit.describe(fit.model, "component" if checks.doubt(fit) else "population")


def _finding(fit: Chosen) -> str:
    if doubt := checks.doubt(fit):
        return f"{fit.outcome} was fitted with {fitted(fit)}, {doubt}"
    verb = "was best described" if len(fit.settings.components) > 1 else "was fitted"
    lead = f"{fit.outcome} {verb} as {fitted(fit)}"
    if fit.size > 1:
        return lead
    if fit.model == "1":
        [mean], [sd] = fit.parameters("mean"), fit.parameters("sd")
        _, *like = sd.span if fit.settings.log else mean.span
        spread = fmt.with_unit(fmt.point(sd.estimate, *like), sd.measure.unit)
        return f"{lead}, with {mean.measure.name} {quote(mean)} and {sd.measure.name} {spread}"
    values = fit.results.fact(Values)
    at, lower, upper = map(fit.measured, values.median)
    median = Estimate(
        "median", at, lower, upper, measure=fit.quantity, level=fit.settings.confidence
    )
    quartiles = [fmt.point(fit.measured(end), lower, upper) for end in values.quartiles]
    return f"{lead}, with median {quote(median)} and quartiles {fmt.listing(quartiles)}"


def _components(fit: Chosen) -> Iterator[str]:
    for part in ("mean", "weight"):
        found = fit.parameters(part)
        each = [quote(own, beside=found) for own in found]
        yield f"Their {found[0].measure.name}s were {fmt.listing(each)}."
    if (shape := checks.close_shape(fit)) and not checks.doubt(fit):
        yield f"However, {fit.describe(shape)} was not ruled out."


def _clarity(fit: Chosen) -> Iterator[str]:
    """The chosen model beside the best with fewer or as few populations, and the best with more."""
    rivals, sampled = fit.rivals.drop(fit.model), fit.settings.sampled
    richer = np.array([*map(choice.components_of, rivals.index)]) > fit.size
    fewer = "simpler model" if fit.size > 1 else "other single shape"
    for which, own in (fewer, rivals[~richer]), ("richer model", rivals[richer]):
        if len(own):
            row = own.loc[model := str(own["lead"].idxmax())]
            strong = 3 * row["difference_std_error"] if sampled else checks.STRONG_BIC
            judged = "better" if row["lead"] > 0 else "worse"
            if abs(row["lead"]) < 1:
                judged = "about as well"
            elif not row["clear"]:
                slight = abs(row["lead"]) < choice.CLEAR_ELPD
                judged = (
                    f"only slightly {judged}" if slight else f"{judged}, within the uncertainty"
                )
            elif abs(row["lead"]) > strong:
                judged = f"clearly {judged}"
            yield (
                f"The best {which}, {fit.describe(model, 'component')}, fitted {judged} "
                f"({checks.margin(fit, model)})."
            )
    other = choice.choose_by_bic(fit.results["comparison"], fit.settings)
    if sampled and other and len(fit.settings.components) > 1:
        named = fit.describe(other, "component")
        instead = f"BIC chose {named}, so the choice is not firm."
        yield f"BIC also chose {named}." if other == fit.model else instead
    yield "A further population that is small, or that overlaps another closely, can go unseen."


def _membership(fit: Chosen) -> Iterator[str]:
    for below, cut in enumerate(fit.cut_points, 1):
        if math.isnan(cut.estimate):
            yield f"Components {below} and {below + 1} overlapped too much for a cut-point."
        else:
            yield f"Component {below + 1} became likelier than {below} at {quote(cut)}."
    if fit.size > 1:
        sure = fit.results.fact(Assignment).sure
        yield (
            f"Of the {fit.n:,} {fit.subjects}, {sure:,} ({fmt.percent(sure / fit.n)}) belonged to "
            f"one component with a probability of at least {fmt.percent(SURE)}."
        )


def _agreement(fit: Chosen) -> str:
    if not (fit.settings.sampled and fit.model.isdigit()):
        return ""
    rows = fit.results.rows("maximum_likelihood", components=fit.size)
    classical = {row["term"]: row for _, row in rows.iterrows()}
    return bayes.classical_agreement(fit.results, classical, fit.terms) or (
        "There is no classical estimate to compare, because the likelihood has no maximum at "
        "which every component holds at least 3 values."
    )


def _parameters(fit: Chosen) -> Table:
    found = [
        estimate
        for classical in ([False, True] if fit.settings.sampled else [True])
        for part in ("mean", "sd", "weight")
        for estimate in fit.parameters(part, classical=classical)
    ]
    rare = fit.results.fact(Emptiness).chances if fit.settings.sampled else {}
    notes = [
        "Maximum-likelihood intervals are Wald's.",
        "That of the SD allows for the sample's kurtosis." * (fit.size == 1),
        *(
            f"{fmt.capital(bayes.under(prior))}, a component is empty with a probability of "
            f"{fmt.number(100 * chance, digits=1)}%. The means and shares allow for that; the SDs "
            "do not, because an empty component's has no finite variance."
            for prior, chance in rare.items()
        ),
    ]
    title = f"{fit.outcome} as {fitted(fit)}"
    return table("components", title, side_by_side(found, "Parameter"), notes)


def _comparison(fit: Chosen) -> Table:
    rows = fit.results["comparison"]

    def with_error(value: str, error: str) -> list[str]:
        return [
            "unresolved" if math.isnan(at) else f"{fmt.number(at, 1)} ({fmt.number(se, 1)})"
            for at, se in zip(rows[value], rows[error], strict=True)
        ]

    columns = {
        "Model": [model_label(fit, model) for model in rows["model"]],
        "Parameters": [*map(str, rows["parameters"])],
        "Log likelihood": [fmt.number(value, 1) for value in rows["log_likelihood"]],
        "BIC": [fmt.number(value, 1) for value in rows["bic"]],
    }
    notes = ["A lower BIC is better."]
    if rows["bic"].isna().any():
        notes.append("It is empty where every maximum found has a component of under 3 values.")
    if fit.settings.sampled:
        columns["elpd (SE)"] = with_error("elpd_loo", "elpd_std_error")
        columns["Difference (SE)"] = with_error("elpd_difference", "difference_std_error")
        notes.append(
            "elpd is the log density of each value predicted from the rest, and higher is better. "
            "For a short- or long-tailed population it is the log likelihood less the parameters."
        )
    return table("comparison", f"Models of {fit.outcome} compared", columns, notes)


def model_label(fit: Chosen, model: str) -> str:
    return fmt.capital(fit.describe(model, "component")) + " (chosen)" * (model == fit.model)


def _methods(fit: Chosen) -> Iterator[str]:
    sizes = [model for model in fit.results["comparison"]["model"] if model.isdigit()]
    subject = f"the logarithm of {fit.outcome}" if fit.settings.log else fit.outcome
    yield (
        f"Normal mixtures of {fmt.listing(sizes, 'or')} component{'s' * (sizes != ['1'])}, each "
        f"with its own mean, SD and share, were fitted to {subject} by maximum likelihood from "
        f"many starts{' and as Bayesian models' * fit.settings.sampled}."
    )
    if not fit.model.isdigit():
        yield "The median's confidence interval is from the ranks."
    if fit.results.fact(Values).many_ties:
        yield (
            "Tied values were treated as rounded: a penalty kept components from narrowing below "
            "the rounding step."
        )


def _conventions(fit: Chosen) -> Iterator[str]:
    sampled = fit.settings.sampled
    yield (
        "A mixture's components were ordered by mean. Mixtures were compared with single "
        "populations that were skewed (normal after a shifted power transform), short-tailed or "
        "long-tailed (beta, truncated normal or skewed generalised t), by BIC"
        f"{' and by Pareto-smoothed leave-one-out cross-validation (elpd)' * sampled}."
    )
    if len(fit.settings.components) > 1:
        rule = f"{choice.CLEAR_ELPD} in elpd and by {choice.CLEAR_ERRORS} standard errors"
        yield (
            "The simplest model that no other beat by "
            f"{rule if sampled else f'{choice.CLEAR_BIC} in BIC'} was chosen, unless a "
            "short-tailed population predicted better, or a long-tailed one about as well as a "
            "mixture or better than one population."
        )
