"""Whether a comparison's leading answer can be trusted."""

import math
from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.kinds.two_groups.facts import Shape
from twinfer.kinds.two_groups.phrases import Means
from twinfer.present.outliers import at_lines
from twinfer.present.section import Check
from twinfer.present.sentences import p_of

# By the Edgeworth expansion of t, this much skewness about doubles one tail's error rate.
_SKEWNESS = 0.35
# Fewer values than these cannot show skewness, or reach beyond the fences.
_FEWEST_FOR_SKEWNESS = 8
_FEWEST_FOR_FENCES = 5


def checks(c: Means) -> Iterator[Check]:
    shape, fewest = c.view.results.fact(Shape), min(c.sizes)
    if fewest == 2:
        each = "pairs" if c.paired else "values in a group"
        text = f"With only 2 {each}, the spread is little more than a guess. Collect more data."
        yield Check("Sample size", False, text)
    yield Check("Skewness", *_skewness(c, shape, fewest))
    yield Check("Extreme values", *_far_out(c, shape, fewest))
    yield Check("Agreement of methods", *_agreement(c))
    for name, row in zip(c.names, c.groups, strict=True):
        if row["sd"] <= 1e-14 * abs(row["mean"]) and not c.paired:
            text = f"All values for {name} are equal, so the classical intervals ignore "
            yield Check("Spreads", False, f"{text}that group's variation.")


def _skewness(c: Means, shape: Shape, fewest: int) -> tuple[bool | None, str]:
    size = fmt.number(shape.skewness, 0.1)
    found = f"The estimate's sampling distribution has a skewness of about {size}"
    if abs(shape.skewness) >= _SKEWNESS:
        risk = "so the t interval may miss more often on one side. Weigh the rank test too."
        remedy = " Consider setting the scale to log." * (shape.all_positive and not c.log)
        return False, f"{found}, {risk}{remedy}"
    if fewest < _FEWEST_FOR_SKEWNESS:
        return None, f"Skewness cannot be judged from {c.counted}."
    return True, f"{found}, too little to disturb the t interval much."


def _far_out(c: Means, shape: Shape, fewest: int) -> tuple[bool | None, str]:
    noun = "paired difference" if c.paired else "value"
    rule = "more than 3 interquartile ranges beyond the quartiles"
    rule += ", by the wider of the two groups' ranges" * (not c.paired)
    if shape.far_out:
        where = at_lines(shape.far_out_lines) + ", among others" * shape.more_lines
        return False, (
            f"Found {fmt.count(shape.far_out, noun)} {rule} ({where}). None was removed; removal "
            f"would move the estimate by {shape.pull:.2f} standard errors. Check those entries "
            "against their source."
        )
    if fewest < _FEWEST_FOR_FENCES:
        return None, f"Among {c.counted}, none can be told to be extreme."
    if shape.quartiles_meet:
        return None, f"So many {noun}s are equal that quartiles cannot mark extremes."
    return True, f"No {noun} lies {rule}."


def _agreement(c: Means) -> tuple[bool | None, str]:
    """Student's test is left out, as it is expected to differ when the spreads do."""
    tests = [t for name, t in c.tests.items() if name != "student" and not math.isnan(t.lower)]
    if len(tests) < 2:
        return None, "There are too few values for a second method to check the first."
    alpha, about = 1 - c.settings.confidence, "whether there is a difference"
    advice = "Report the one that was planned, and say that the conclusion depends on the method."
    for verdict in (verdict for verdict in c.verdicts if not verdict.is_equivalence):
        about += " and on the margin"
        if 0 < len(short := [t.term for t in tests if not verdict.cleared_by(t)]) < len(tests):
            found = "Not every interval clears the non-inferiority margin"
            return False, f"{found} (not so: {fmt.listing(short)}). {advice}"
    clear = [test.p_value < alpha for test in tests]
    if any(clear) and not all(clear):
        each = "; ".join(f"{test.term}, {p_of(test)}" for test in tests)
        return False, f"The tests fall on both sides of {alpha:.4g} ({each}). {advice}"
    if all(clear) and _rank_shift(c) * c.leading.statistic < 0:
        return False, f"The means and the ranks differ in opposite directions. {advice}"
    return True, f"The t test and those that do not assume normality agree on {about}."


def _rank_shift(c: Means) -> float:
    """For independent groups by the statistic, since ties can hold the estimate at no effect."""
    if c.paired:
        return c.tests["wilcoxon"].estimate - c.log
    return c.tests["mann_whitney"].statistic - math.prod(c.sizes) / 2
