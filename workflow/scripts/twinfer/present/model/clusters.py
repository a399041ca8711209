"""What `cluster` adds to a model's section."""

import math

from twinfer import formatting as fmt
from twinfer.present.model.part import Part
from twinfer.present.model.view import ModelView
from twinfer.present.section import Check
from twinfer.regression.facts import Clusters

_FEWEST_FOR_JACKKNIFE = 6
_FEWEST_FOR_COX = 30
_JACKKNIFE = (
    "Mancl LA, DeRouen TA (2001). A covariance estimator for GEE with improved small-sample "
    "properties. Biometrics 57, 126–134."
)
_ROBUST = (
    "Lin DY, Wei LJ (1989). The robust inference for the Cox proportional hazards model. Journal "
    "of the American Statistical Association 84, 1074–1078."
)
_POSTERIOR = (
    "Müller UK (2013). Risk of Bayesian inference in misspecified models, and the sandwich "
    "covariance matrix. Econometrica 81, 1805–1849."
)


def clusters_part(model: ModelView) -> Part:
    if not model.results.has(Clusters):
        return Part()
    found, column = model.results.fact(Clusters), model.settings.cluster_column
    label, size = model.view.label(column), fmt.count(found.count)
    sizes = " to ".join(dict.fromkeys(map(fmt.count, (found.smallest, found.largest))))
    # With a term for each cluster, or a random one on a ratio's scale, effects are within it.
    within = column in model.formula.predictors or (model.formula.random and model.base)
    answer = f"Limits and p allow for clustering by {label} ({size} clusters)"
    if model.predictors and not within:
        answer += ", and effects are averages over the population, not changes within one cluster"
    how, source = "the robust covariance (Lin and Wei 1989)", _ROBUST
    if found.jackknife:
        source = _JACKKNIFE
        how = (
            "the jackknife covariance (CR3; Mancl and DeRouen 2001), with t on "
            f"{fmt.count(found.count - 1)} degrees of freedom"
            f"{' before pooling' * model.imputed} and Hotelling's F for several coefficients"
        )
    methods = (
        f"Observations were clustered by {label} ({size} clusters of {sizes}), so all limits and "
        f"tests were Wald's, from {how}."
    )
    return Part(
        answer=[f"{answer}."],
        methods=[methods],
        checks=[_number(model, found), _alone(model, label)],
        references=[source, _POSTERIOR * model.settings.sampled],
    )


def _number(model: ModelView, found: Clusters) -> Check:
    enough = found.count >= (_FEWEST_FOR_JACKKNIFE if found.jackknife else _FEWEST_FOR_COX)
    advice = (
        "With so few, their variation is poorly known, and the limits rest on its being normal. "
        if found.jackknife
        else f"With under {_FEWEST_FOR_COX}, robust limits tend to be too narrow. If what you "
        "compare differs within clusters, use `strata()` in place of `cluster`. "
    )
    text = f"There are {found.count:,} clusters. {advice * (not enough)}"
    return Check("Clusters", enough, f"{text}The other checks take rows as independent.")


def _alone(model: ModelView, label: str) -> Check | None:
    """Terms for the clusters themselves never have limits, and nobody looks for them."""
    own = model.settings.cluster_column
    rows = model.results["coefficients"].dropna(subset="estimate")
    lost = [model.coefficients[term] for term in rows["term"][rows["std_error"].isna()]]
    effects = [e for e in model.effects if e.column != own and own not in e.within]
    if own in model.formula.predictors and not any(
        math.isnan(model.estimates(effect)[0].lower) for effect in effects
    ):
        return None
    text = (
        f"One level of {label} alone decides the coefficient for {fmt.listing(lost, most=6)}, so "
        "no other shows how it would vary. Limits and tests that need it are left empty, and its "
        "posterior is the prior. Merge rare levels, or remove the term."
    )
    return Check("Terms that rest on one cluster", False, text) if lost else None


def bayesian_model(model: ModelView) -> str:
    """The sentence of the methods that says what was sampled."""
    if model.results.has(Clusters):
        return (
            f"For the Bayesian analysis to allow for the clusters, the {'pooled ' * model.imputed}"
            "estimates stood for the data, with a Student t likelihood whose scale was that "
            "covariance (after Müller 2013)."
        )
    if model.imputed:
        return (
            "The model was also fitted to each set by Bayesian methods, and equally many draws "
            "from each were pooled."
        )
    return "The model was also fitted by Bayesian methods."
