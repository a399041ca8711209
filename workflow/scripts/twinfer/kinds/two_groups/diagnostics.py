"""Whether a comparison's leading answer can be trusted."""

from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.kinds.two_groups.phrases import METHODS, Comparison
from twinfer.present import posterior as bayes
from twinfer.present.section import Check

# By the Edgeworth expansion of t, this much skewness about doubles one tail's error rate.
_SKEWNESS = 0.35
# Fewer values than these cannot show skewness, or reach beyond the fences.
_FEWEST_FOR_SKEWNESS = 8
_FEWEST_FOR_FENCES = 5


def assumptions(c: Comparison) -> Iterator[Check]:
    if c.smallest == 2:
        each = "pairs" if c.settings.pair_by else "values in a group"
        text = f"With only 2 {each}, the spread is little more than a guess. Collect more data."
        yield Check("Sample size", False, text)
    yield _skewness(c)
    yield _far_out(c)
    yield _agreement(c)
    if not c.settings.pair_by:
        yield from _constant(c)
    if c.settings.sampled:
        results = c.view.results
        yield bayes.convergence_check(results)
        if check := bayes.prior_sensitivity(results, {"difference": f"the {c.measure}"}, c.null):
            yield check


def _skewness(c: Comparison) -> Check:
    shape = c.view.results.facts["shape"]
    skewness = shape["skewness_of_estimate"]
    found = (
        f"The estimate's sampling distribution has a skewness of about {fmt.number(skewness, 0.1)}"
    )
    if abs(skewness) < _SKEWNESS:
        if c.smallest < _FEWEST_FOR_SKEWNESS:
            return Check("Skewness", None, f"{c.smallest} values are too few to show skewness.")
        return Check("Skewness", True, f"{found}, too little to disturb the t interval much.")
    remedy = " Consider `scale: log`." if shape["all_positive"] and not c.settings.log else ""
    text = f"{found}, so the t interval may miss more often on one side. Weigh the rank test too."
    return Check("Skewness", False, text + remedy)


def _far_out(c: Comparison) -> Check:
    shape = c.view.results.facts["shape"]
    noun = "paired difference" if c.settings.pair_by else "value"
    name, rule = "Extreme values", "more than 3 interquartile ranges beyond the quartiles"
    if not c.settings.pair_by:
        rule += ", by the wider of the two groups' ranges"
    if shape["far_out"]:
        lines = [str(line) for line in shape["far_out_lines"]]
        where = f"line{'s' * (len(lines) > 1)} {fmt.listing(lines)}"
        return Check(
            name,
            False,
            f"Found {fmt.count(shape['far_out'], noun)} {rule} ({where}"
            f"{' among others' * shape['more_lines']}). None was removed; removal would move the "
            f"estimate by {abs(shape['pull_in_standard_errors']):.2f} standard errors. Check those "
            "entries against their source.",
        )
    if c.smallest < _FEWEST_FOR_FENCES:
        return Check(name, None, f"{c.smallest} {noun}s are too few to tell which are extreme.")
    if shape["quartiles_meet"]:
        return Check(name, None, f"So many {noun}s are equal that quartiles cannot mark extremes.")
    return Check(name, True, f"No {noun} lies {rule}.")


def _agreement(c: Comparison) -> Check:
    """Student's test is left out, as it is expected to differ when the spreads do."""
    name = "Agreement of methods"
    rows = c.methods[(c.methods["test"] != "student") & c.methods["lower"].notna()]
    if len(rows) < 2:
        return Check(name, None, "There are too few values for a second method to check the first.")
    alpha = 1 - c.settings.confidence
    advice = "Report the one that was planned, and say that the conclusion depends on the method."
    if (bound := c.settings.inferiority_bound) is not None:
        margin = c.as_reported(bound)
        clears = rows["lower"] > margin if bound < 0 else rows["upper"] < margin
        if clears.nunique() > 1:
            short = fmt.listing([METHODS[test] for test in rows["test"][~clears]])
            found = f"Not every interval clears the non-inferiority margin (not so: {short})."
            return Check(name, False, f"{found} {advice}")
    if (rows["p_value"] < alpha).nunique() > 1:
        each = [f"{METHODS[row.test]}, {fmt.p_equals(row.p_value)}" for row in rows.itertuples()]
        found = f"The tests fall on both sides of {alpha:.4g} ({'; '.join(each)})."
        return Check(name, False, f"{found} {advice}")
    if (rows["p_value"] < alpha).all() and _rank_test_points_the_other_way(c):
        return Check(
            name, False, f"The means and the ranks differ in opposite directions. {advice}"
        )
    about = f"whether there is a difference{' and on the margin' * (bound is not None)}"
    return Check(name, True, f"Tests that do not assume normality agree on {about}.")


def _rank_test_points_the_other_way(c: Comparison) -> bool:
    """By its statistic, since ties can hold its estimate at no difference."""
    (m, n), rank = c.view.results["groups"]["n"], c.methods.set_index("test")
    if c.settings.pair_by:
        shift = rank["estimate"]["wilcoxon"] - c.null
    else:
        shift = rank["statistic"]["mann_whitney"] - m * n / 2
    return shift * c.leading["statistic"] < 0


def _constant(c: Comparison) -> Iterator[Check]:
    groups = c.view.results["groups"]
    for level in groups["level"][groups["sd"] <= 1e-14 * groups["mean"].abs()]:
        text = f"All values for {c.named(level)} are equal, so the classical intervals ignore "
        yield Check("Spreads", False, f"{text}that group's variation.")
