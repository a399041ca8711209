"""Whether a logistic model's numbers can be taken at face value."""

from collections.abc import Iterator

import numpy as np

from twinfer import formatting as fmt
from twinfer.kinds.logistic_model.phrases import Reading
from twinfer.present.section import Check

# Vittinghoff and McCulloch (2007) found problems to be common below this, and uncommon above.
_FEWEST_PER_COEFFICIENT = 5


def checks(r: Reading) -> Iterator[Check]:
    facts = r.view.results.facts
    yield _separation(r)
    if facts["aliased"]:
        names = fmt.listing(facts["aliased"], most=6)
        text = (
            f"There are no numbers for {names}, which the earlier terms determine, as happens when "
            "a combination of levels has no rows or a column is constant or repeats others. The "
            "other coefficients hold with these set to 0. Remove the term, or merge levels."
        )
        yield Check("Aliased terms", False, text)
    if r.fit["df"]:
        yield _events(r)
    if facts["calibration"]:
        yield _calibration(r)


def _separation(r: Reading) -> Check:
    facts = r.view.results.facts
    if not facts["separated"]:
        return Check("Separation", True, "No combination of terms predicts any row perfectly.")
    found = (
        "every row's outcome perfectly (complete separation)"
        if r.wholly_separated
        else f"the outcome of {fmt.count(facts['separated'], 'row')} perfectly (quasi-complete "
        "separation)"
    )
    advice = (
        "Report the posterior, and say that the prior, not the data, sets its far limit."
        if r.view.settings.sampled
        else "Remove `bayes: false` for estimates under a weak prior, or merge levels."
    )
    text = (
        f"The terms predict {found}, so there is no finite maximum-likelihood estimate of "
        f"{fmt.listing(facts['infinite'], most=6)}. {advice}"
    )
    return Check("Separation", False, text)


def _events(r: Reading) -> Check:
    rarer = min(r.fit["events"], r.fit["n"] - r.fit["events"])
    each = rarer / r.fit["df"]
    text = (
        f"The rarer outcome has {fmt.count(rarer, 'row')} for "
        f"{fmt.count(r.fit['df'], 'coefficient')}, or {fmt.number(each, digits=2)} each."
    )
    if each >= _FEWEST_PER_COEFFICIENT:
        return Check("Events per coefficient", True, text)
    advice = (
        f" With under {_FEWEST_PER_COEFFICIENT}, odds ratios tend to be too extreme and the AUC "
        "too high. Use fewer terms, or informative priors."
    )
    return Check("Events per coefficient", False, text + advice)


def _calibration(r: Reading) -> Check:
    test, groups = r.view.results.facts["calibration"], r.view.results["calibration"]
    text = (
        f"Observed against expected events in {len(groups)} groups of fitted probability: "
        f"χ²({test['df']}) = {fmt.number(test['statistic'])}, {fmt.p_equals(test['p_value'])}."
    )
    expected = groups["n"] * groups["predicted"]
    gaps = (groups["events"] - expected).abs()
    # In a large sample the test detects gaps too small to matter.
    material = (gaps >= 5) & (gaps > 0.2 * np.minimum(expected, groups["n"] - expected))
    if test["p_value"] >= 0.01:
        verdict = "a hint of misfit" if test["p_value"] < 0.05 else "no clear sign of misfit"
        return Check("Calibration", True, f"{text} This is {verdict}.")
    if not material.any():
        return Check("Calibration", True, f"{text} The gaps are small in every group.")
    worst = groups.loc[gaps[material].idxmax()]
    found = (
        f" Where the model expects {fmt.number(100 * worst['predicted'], digits=2)}% of rows to "
        f"have the event, {fmt.number(100 * worst['estimate'], digits=2)}% do. Consider an "
        "interaction, or a curve such as log(x) or I(x^2)."
    )
    return Check("Calibration", False, text + found)
