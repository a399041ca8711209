"""Whether the components are populations, and what a reader should check."""

from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.kinds.mixture.choice import SHORT_TAILED, SKEWED
from twinfer.kinds.mixture.chosen import Chosen
from twinfer.kinds.mixture.facts import Assignment, Values
from twinfer.kinds.mixture.settings import MOST_COMPONENTS
from twinfer.present.section import Check

# Kass and Raftery's "very strong" evidence.
STRONG_BIC = 10


def checks(fit: Chosen) -> Iterator[Check | None]:
    if fit.model != SHORT_TAILED:
        yield _shape(fit)
    if fit.size > 1:
        yield _separation(fit)
    if len(fit.settings.components) > 1:
        yield _candidates(fit)
    yield from _ties(fit)
    if fit.settings.sampled:
        yield _influence(fit)


def margin(fit: Chosen, model: str) -> str:
    """The size of the gap between a model and the chosen one."""
    row = fit.rivals.loc[model]
    if fit.settings.sampled:
        return f"difference {abs(row['lead']):,.1f} in elpd, SE {row['difference_std_error']:,.1f}"
    return f"difference {abs(row['lead']):,.1f} in BIC"


def close_shape(fit: Chosen) -> str:
    """The best single population that is not normal, unless it does clearly worse."""
    shapes = fit.rivals[~fit.rivals.index.str.isdigit()]
    close = shapes["lead"][(shapes["lead"] >= 0) | ~shapes["clear"]]
    return str(close.idxmax()) if len(close) else ""


def doubt(fit: Chosen) -> str:
    """Why the components may not be populations, as a clause that follows them. Or nothing."""
    if fit.size == 1:
        return ""
    if fit.peaks == 1:
        return "which form a single peak and may be one population that is not normal"
    if _small(fit):
        return "one of which holds very few values and may be outliers rather than a population"
    if fit.peaks < fit.size:
        return f"which form only {fit.peaks} peaks and may not all be distinct populations"
    if (shape := close_shape(fit)) and (shape == SKEWED or fit.rivals["lead"][shape] > 0):
        return f"which may only trace the shape of {fit.describe(shape)}"
    if len(fit.settings.components) > 1 and fit.size == fit.settings.components[-1] > 2:
        return "the most that were tried, so the true number or shape may differ"
    return ""


def _shape(fit: Chosen) -> Check:
    name, shape = "Other shapes", close_shape(fit)
    offer = " Try `scale: log`, on which such a population is often normal."
    offer *= fit.results.fact(Values).suits_logs and shape != SHORT_TAILED
    if not fit.model.isdigit():
        text = (
            f"The values are {fit.describe(fit.model)}, whose shape normal components would only "
            "trace. A mean and SD describe it poorly, and a long tail makes their intervals too "
            "narrow, so the answer gives the median."
        )
        return Check(name, False, text + offer)
    if shape and fit.size > 1:
        text = (
            f"{fmt.capital(fit.describe(shape))} explains the data about as well or better, so the "
            "components may only trace its shape. Seek other evidence that they are populations."
        )
        return Check(name, False, text + offer)
    if shape and fit.rivals["clear"][shape]:
        text = f"{fmt.capital(fit.describe(shape))} does better ({margin(fit, shape)})."
        return Check(name, False, text + offer)
    if SKEWED not in fit.rivals.index:
        return Check(name, None, "A skewed population's posterior is unresolved.")
    verdict = "brings no clear gain" if shape else "does clearly worse"
    return Check(name, True, f"One skewed, short-tailed or long-tailed population {verdict}.")


def _small(fit: Chosen) -> list[str]:
    """Components that are the likeliest for so few rows that these may be stray values."""
    assigned = fit.results.fact(Assignment).rows
    fewest = min(max(5, sum(assigned) / 50), 10)
    return [str(index) for index, rows in enumerate(assigned, 1) if rows < fewest]


def _separation(fit: Chosen) -> Check:
    name, nearly_empty = "Distinct populations", fit.results.fact(Assignment).nearly_empty
    if nearly_empty > (1 - fit.settings.confidence) / 2:
        text = (
            f"In {fmt.percent(nearly_empty)} of draws a component's share is under one value. Its "
            "mean and SD then come from the priors alone, which shifts the estimates and widens "
            "the intervals. Ask for fewer components, or use priors on the scale of the data."
        )
        return Check(name, False, text)
    if small := _small(fit):
        text = (
            f"Very few values are most likely in component {fmt.listing(small, 'or')}, so its "
            "estimates rest largely on the priors or on chance. Look for outliers in "
            "membership.csv, or ask for fewer components."
        )
        return Check(name, False, text)
    shared = (
        " Components that share a peak may trace one population that is not normal, so do not "
        "read them as populations without other evidence."
    )
    text = f"The fitted density has {fmt.count(fit.peaks, 'peak')}."
    return Check(name, fit.peaks == fit.size, text + shared * (fit.peaks < fit.size))


def _candidates(fit: Chosen) -> Check:
    name, bic = "Candidates", fit.results["comparison"].set_index("model")["bic"]
    if 1 < fit.size == fit.settings.components[-1] < MOST_COMPONENTS:
        text = f"The choice is the largest number tried. Add {fit.size + 1} to `components`."
        return Check(name, False, text)
    left_out = [size for size in map(str, fit.settings.components) if size not in fit.rivals.index]
    if not left_out:
        return Check(name, True, "Every number asked for was compared.")
    text = f"{fmt.listing(left_out, 'or')} components"
    if bic.reindex(left_out).min() < bic[fit.model] - STRONG_BIC:
        advice = "but BIC strongly favours it, so ask for that number alone"
        return Check(name, False, f"The posterior of {text} is unresolved, {advice}.")
    why = "That is usual with more components than the values can support."
    return Check(name, None, f"A model of {text} could not be fitted or compared. {why}")


def _ties(fit: Chosen) -> Iterator[Check]:
    def found(common: list[tuple[float, int]]) -> str:
        places = [
            f"{count:,} at {fmt.with_unit(fmt.exact(fit.measured(value)), fit.quantity.unit)}"
            for value, count in common
        ]
        return f"There are {fmt.listing(places, most=5)}, far more than at any value nearby."

    values = fit.results.fact(Values)
    if values.piles:
        text = (
            f"{found(values.piles)} Rounding cannot explain that. It marks a detection limit or a "
            "code, not a normal population, so they were left out and the shares are of the rest. "
            "Check what the value means. If it is a limit, a population that it cuts short is "
            "estimated with bias."
        )
        yield Check("Piled values", False, text)
    if values.spikes:
        text = (
            f"{found(values.spikes)} A population narrower than the rounding step would look so, "
            "and they were kept, but its SD cannot be measured. If the value is a code, list it "
            "under the dataset's `missing`; if it is a detection limit, leave it out with `where`."
        )
        yield Check("Very common values", False, text)


def _influence(fit: Chosen) -> Check:
    name, rows = "Influential values", fit.rivals["high_pareto_k"][fit.model]
    if not rows >= 0:
        return Check(name, None, "The chosen shape was not sampled, so it has no Pareto k.")
    if not rows:
        return Check(name, True, "No value has a Pareto k above 0.7.")
    text = (
        f"Pareto k is above 0.7 for {fmt.count(rows, 'value')}, so the chosen model's elpd may be "
        "too high. Check the extreme values in membership.csv."
    )
    return Check(name, False, text)
