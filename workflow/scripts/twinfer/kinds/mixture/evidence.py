"""How clear the choice of model is, and what a reader should check."""

from collections.abc import Iterator

import pandas as pd

from twinfer import formatting as fmt
from twinfer.kinds.mixture import choice
from twinfer.kinds.mixture.choice import SKEWED
from twinfer.kinds.mixture.reading import Reading
from twinfer.kinds.mixture.settings import MOST_COMPONENTS
from twinfer.present import posterior as bayes
from twinfer.present.section import Check

# Kass and Raftery's "very strong" evidence.
_STRONG_BIC = 10


def margin(r: Reading, row: pd.Series) -> str:
    """The size of the gap between a model and the chosen one."""
    if r.settings.sampled:
        size, error = abs(row["elpd_difference"]), row["difference_std_error"]
        return f"{size:,.1f} in elpd, SE {error:,.1f}"
    return f"{abs(row['bic'] - r.view.results.row('comparison', chosen=True)['bic']):,.1f} in BIC"


def _leads(r: Reading) -> pd.DataFrame:
    """The comparable models, each with its `lead` over the chosen and whether that is `clear`."""
    table = r.view.results["comparison"]
    if r.settings.sampled:
        lead, errors = table["elpd_difference"], table["difference_std_error"]
        clear = [
            choice.is_clear(abs(size), error) for size, error in zip(lead, errors, strict=True)
        ]
    else:
        lead = table.loc[table["chosen"], "bic"].iloc[0] - table["bic"]
        clear = lead.abs() > choice.CLEAR_BIC
    return table.assign(lead=lead, clear=clear)[lead.notna()]


def _grade(r: Reading, row: pd.Series) -> str:
    if not row["clear"]:
        return (
            "only slightly {}"
            if abs(row["lead"]) < choice.CLEAR_ELPD
            else "{}, but within the uncertainty"
        )
    strong = 3 * row["difference_std_error"] if r.settings.sampled else _STRONG_BIC
    return "clearly {}" if abs(row["lead"]) > strong else "{}, though not overwhelmingly"


def clarity(r: Reading) -> str:
    """The chosen model beside the best of the simpler ones, and the best of the richer ones."""
    table = _leads(r)
    place = table.index[table["chosen"]][0]
    sentences = []
    for kind, rivals in ("simpler", table.loc[: place - 1]), ("richer", table.loc[place + 1 :]):
        if len(rivals):
            row = rivals.loc[rivals["lead"].idxmax()]
            direction = "better" if row["lead"] > 0 else "worse"
            judged = _grade(r, row).format(direction)
            best = f"best {kind}" if len(rivals) > 1 else kind
            sentences.append(
                f"The {best} model, {r.name(row['model'])}, did {judged} (by {margin(r, row)})."
            )
    lead = f"The config asks for {r.description}."
    if len(r.settings.components) > 1:
        lead = f"The simplest model that the data cannot tell from the best was {r.description}."
    caveat = "A further population that is small, or that overlaps another closely, can go unseen."
    return " ".join(filter(None, [lead, *sentences, _by_bic(r), caveat]))


def _by_bic(r: Reading) -> str:
    if not r.settings.sampled or len(r.settings.components) == 1:
        return ""
    other = choice.choose_by_bic(r.view.results["comparison"], r.settings)
    if other is None or other == r.chosen:
        return "BIC makes the same choice." if other else ""
    return f"BIC chooses {r.name(other)} instead, so the choice is not firm."


def checks(r: Reading) -> Iterator[Check]:
    results = r.view.results
    yield _skewness(r)
    if r.size > 1:
        yield _separation(r)
    if len(r.settings.components) > 1:
        yield _candidates(r)
    yield from _ties(r)
    if r.settings.sampled:
        yield bayes.convergence_check(results)
        yield _influence(r)
        if sensitivity := bayes.prior_sensitivity(results, r.labels):
            yield sensitivity


def _ties(r: Reading) -> Iterator[Check]:
    def found(fact: str) -> str:
        places = [
            f"{fmt.count(count, 'row')} at "
            + fmt.with_unit(fmt.exact(float(f"{r.measured(value):.12g}")), r.unit)
            for value, count in r.view.results.facts[fact]
        ]
        return f"There are {fmt.listing(places, most=5)}, far more than at any value nearby."

    if r.view.results.facts["piles"]:
        text = (
            f"{found('piles')} Rounding cannot explain that. It marks a detection limit or a code, "
            "not a normal population, so they were left out and the shares are of the other rows. "
            "Check what the value means. If it is a limit, a population that it cuts short is "
            "estimated with bias."
        )
        yield Check("Piled values", False, text)
    if r.view.results.facts["spikes"]:
        text = (
            f"{found('spikes')} A population narrower than the rounding step would look so, and "
            "they were kept, but its SD cannot be measured. If the value is a code, list it under "
            "the dataset's `missing`; if it is a detection limit, leave it out with `where`."
        )
        yield Check("Very common values", False, text)


def _skewness(r: Reading) -> Check:
    name, table = "One skewed population", _leads(r)
    if SKEWED not in table["model"].to_numpy():
        return Check(name, False, "Its posterior is unresolved, so skewness is not ruled out.")
    row = table[table["model"] == SKEWED].iloc[0]
    facts = r.view.results.facts
    offer = ""
    if facts["all_positive"] and facts["right_skewed"] and not r.settings.log:
        offer = " Try `scale: log`, on which such a population is often normal."
    if r.chosen == SKEWED:
        text = (
            "One skewed population explains the data as well as any mixture, so several normal "
            "components would only trace its shape. Its mean and SD describe it poorly, and a "
            "long tail makes the SD less certain than even its widened interval shows."
        )
        return Check(name, False, text + offer)
    gap = f"(by {margin(r, row)})"
    if row["clear"] and row["lead"] < 0:
        return Check(name, True, f"A single skewed population does worse {gap}.")
    if r.size > 1:
        text = (
            "A single skewed population explains the data about as well or better, so the "
            "components may only trace its shape. Do not read them as populations without other "
            "evidence."
        )
        return Check(name, False, text + offer)
    if row["clear"]:
        return Check(name, False, f"A skewed population does better {gap}.{offer}")
    return Check(name, True, "Allowing the population to be skewed brings no clear gain.")


def _small(r: Reading) -> list[str]:
    """Components that are the likeliest for so few rows that these may be stray values."""
    assigned = r.view.results.facts["assigned"]
    fewest = min(max(5, sum(assigned) / 50), 10)
    return [str(index) for index, rows in enumerate(assigned, 1) if rows < fewest]


def doubt(r: Reading) -> str:
    """Why the components may not be populations, as a clause that follows them. Or nothing."""
    if r.size == 1:
        return ""
    if r.peaks == 1:
        return "which form a single peak and may be one population with a long tail or outliers"
    if _small(r):
        return "one of which holds very few rows and may be outliers rather than a population"
    if r.peaks < r.size:
        return f"which form only {r.peaks} peaks and may not all be distinct populations"
    if not _skewness(r).passed:
        return "which may only trace the shape of one skewed population"
    if len(r.settings.components) > 1 and r.size == r.settings.components[-1] > 2:
        return "the most that were tried, so the true number or shape may differ"
    return ""


def has_outliers(r: Reading) -> bool:
    """A large gain that is within its own error comes from a few rows."""
    if r.chosen != "1" or not r.settings.sampled:
        return False
    table = _leads(r)
    return bool(((table["lead"] > 2 * choice.CLEAR_ELPD) & ~table["clear"]).any())


def fitted(r: Reading) -> str:
    """The chosen model, whose components are called populations only if nothing casts doubt."""
    return r.description.replace("populations", "components") if doubt(r) else r.description


def _separation(r: Reading) -> Check:
    name, nearly_empty = "Distinct populations", r.view.results.facts["nearly_empty"]
    if nearly_empty > (1 - r.settings.confidence) / 2:
        text = (
            f"In {fmt.percent(nearly_empty)} of draws a component's share is under one row. Its "
            "mean and SD then come from the priors alone, which shifts the estimates and widens "
            "the intervals. Ask for fewer components, or use priors on the scale of the data."
        )
        return Check(name, False, text)
    if small := _small(r):
        text = (
            f"Very few rows are most likely in component {fmt.listing(small, 'or')}, so its "
            "estimates rest largely on the priors or on chance. Look for outliers in "
            "membership.csv, or ask for fewer components."
        )
        return Check(name, False, text)
    if r.peaks == 1:
        text = (
            "The fitted density has a single peak. One population with heavy tails or another "
            "shape would look the same, so do not read the components as populations without "
            "other evidence."
        )
        return Check(name, False, text)
    overlap = ""
    if r.peaks < r.size:
        overlap = " Components that share a peak may trace one population that is not normal."
    return Check(name, not overlap, f"The fitted density has {r.peaks} peaks.{overlap}")


def _candidates(r: Reading) -> Check:
    table = r.view.results["comparison"].set_index("model")
    asked = [str(size) for size in r.settings.components]
    notes, passed = [], True
    if unfitted := [model for model in asked if model not in table.index]:
        notes.append(f"There are too few rows or values for {fmt.listing(unfitted)} components.")
    missed = table.index[~table["resolved"]] if r.settings.sampled else []
    if unresolved := [model for model in missed if model != SKEWED]:
        passed = not table.loc[unresolved, "bic"].min() < table.at[r.chosen, "bic"] - _STRONG_BIC
        notes.append(
            f"With {fmt.listing(unresolved, 'or')} components the posterior is unresolved, and "
            "took no part in the choice. "
            + (
                "That is usual with more components than the data need, and BIC does not favour "
                "them strongly."
                if passed
                else "BIC strongly favours one of them, so ask for that number alone."
            )
        )
    if 1 < r.size == r.settings.components[-1] < MOST_COMPONENTS:
        passed = False
        notes.append(f"The choice is the largest number tried. Add {r.size + 1} to `components`.")
    return Check("Candidates", passed, " ".join(notes) or "Every number asked for was compared.")


def _influence(r: Reading) -> Check:
    rows = r.view.results.row("comparison", chosen=True)["high_pareto_k"]
    if not rows:
        return Check("Influential rows", True, "No row has a Pareto k above 0.7.")
    text = (
        f"Pareto k is above 0.7 for {fmt.count(rows, 'row')}, so the chosen model's elpd may be "
        "too high. Check the extreme values in membership.csv."
    )
    return Check("Influential rows", False, text)
