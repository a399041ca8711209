"""The checks that every model has."""

from collections.abc import Iterator
from itertools import compress

from twinfer import formatting as fmt
from twinfer.estimates import RISK_DIFFERENCE
from twinfer.present.model.view import ModelView
from twinfer.present.section import Check

_HIGH_VIF = 10
# With 10 events expected in an arm, a nominal 2.5% of false claims was 3.3%; with 22 it was 2.6%.
_FEWEST_AT_MARGIN = 15
# Vittinghoff and McCulloch (2007) found problems to be common below this, and uncommon above.
_FEWEST_PER_COEFFICIENT = 5


def shared_checks(model: ModelView) -> Iterator[Check | None]:
    yield from (_estimability(model), _collinearity(model), _events_at_margin(model))


def _estimability(model: ModelView) -> Check | None:
    structure = model.structure
    if not structure.aliased:
        return None
    empty = []
    for cells in structure.cell_sets:
        sizes = model.results.rows("cells", factors=":".join(cells.factors))["n"]
        for levels in compress(cells.levels, sizes == 0):
            each = zip(map(model.view.label, cells.factors), levels, strict=True)
            empty.append(" with ".join(map(" ".join, each)))
    names = fmt.listing([model.coefficients[name] for name in structure.aliased], most=6)
    text = (
        f"The data cannot tell {names} apart from earlier terms. Such coefficients, and any mean, "
        "contrast or test that needs one, are left empty."
    )
    if model.anova_type != getattr(model.settings, "sums_of_squares", 2):
        text += " There are no type 3 tests, so the report leads with type 2."
    if empty:
        found = f"No rows have {fmt.listing(empty, 'or', most=6)}."
        return Check(
            "Empty cells", False, f"{found} {text} Merge sparse levels, or remove the interaction."
        )
    if not any(structure.parents.values()):
        return Check("Aliased terms", False, f"{text} Remove a redundant term.")
    if not all(test.df for test in model.tests.values()):
        return Check("Aliased terms", False, f"{text} Write nested factors as outer/inner.")
    return None


def _collinearity(model: ModelView) -> Check | None:
    table = model.results["collinearity"]
    if table.empty:
        return None
    text = (
        "Overlap between the predictors widens standard errors by a factor of at most "
        f"{fmt.number(table['se_inflation'].max(), digits=2)}"
    )
    high = table["predictor"][table["se_inflation"] ** 2 > _HIGH_VIF]
    advice = (
        f", so the separate effects of {model.labels(high, most=6)} are poorly determined. "
        "Keep one of the predictors that measure the same thing, or read them together"
    )
    return Check("Collinearity", high.empty, f"{text}{advice * (not high.empty)}.")


def _events_at_margin(model: ModelView) -> Check | None:
    if not model.settings.claims or model.leading.measure != RISK_DIFFERENCE:
        return None
    own = model.results.rows("means", factor=model.focus)
    counts = own["events"].clip(upper=own["n"] - own["events"])
    if model.results["margins"]["p_value"].isna().all():
        return None
    # A level with none has no verdict to be wrong.
    fewest = counts[counts > 0].min()
    text = f"The rarer outcome's lowest count at a level with a verdict was {fmt.count(fewest)}."
    advice = (
        f" With under {_FEWEST_AT_MARGIN}, a margin on the risk difference is passed somewhat too "
        "easily. If the verdict is close, confirm it by `two_groups`, whose limits suit few events."
    )
    enough = fewest >= _FEWEST_AT_MARGIN
    return Check("Events behind the margin", enough, text + advice * (not enough))


def separation_check(model: ModelView) -> Check:
    if not model.separation:
        return Check("Separation", True, "No combination of terms predicts any outcome perfectly.")
    names = fmt.listing([model.coefficients[name] for name in model.separation.infinite], most=6)
    text = (
        "The terms predict some or all outcomes perfectly, as when a level has no events, so "
        f"maximum likelihood has no finite estimate for {names}. Firth's estimate there rests on "
        "its penalty, and a posterior's on its prior: go by the confidence interval, or merge "
        "sparse levels."
    )
    return Check("Separation", False, text)


def events_check(model: ModelView, events: float, what: str) -> Check | None:
    """`what` says which rows carry the information: `rows with the rarer outcome`."""
    if not model.fit["df"]:
        return None
    each = events / model.fit["df"]
    text = (
        f"The number of {what} is {fmt.count(events)}, for "
        f"{fmt.count(model.fit['df'], 'coefficient')}, or {fmt.number(each, digits=2)} each."
    )
    advice = (
        f" With under {_FEWEST_PER_COEFFICIENT}, the {model.measure.name}s tend to be too extreme. "
        "Use fewer terms, or informative priors."
    )
    enough = each >= _FEWEST_PER_COEFFICIENT
    return Check("Events per coefficient", enough, text + advice * (not enough))
