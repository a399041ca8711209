"""Whether a comparison's leading answer can be trusted."""

from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.kinds.two_groups.phrases import METHODS, Comparison
from twinfer.present import posterior as bayes
from twinfer.present.section import Check

# By the Edgeworth expansion of t, this much skewness about doubles one tail's error rate.
_SKEWNESS = 0.35
_PULL_IN_STANDARD_ERRORS = 0.75


def assumptions(c: Comparison) -> Iterator[Check]:
    yield _skewness(c)
    yield _far_out(c)
    yield _agreement(c)
    if not c.settings.pair_by:
        yield _spreads(c)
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
        return Check("Skewness", True, f"{found}, too little to disturb the t interval much.")
    remedy = " Consider `scale: log`." if shape["all_positive"] and not c.settings.log else ""
    text = f"{found}, so the t interval may miss more often on one side. Weigh the rank test too."
    return Check("Skewness", False, text + remedy)


def _far_out(c: Comparison) -> Check:
    shape = c.view.results.facts["shape"]
    noun = "paired difference" if c.settings.pair_by else "value"
    rule = "more than 3 interquartile ranges beyond the quartiles"
    if not shape["far_out"]:
        return Check("Extreme values", True, f"No {noun} lies {rule}.")
    lines = [str(line) for line in shape["far_out_lines"]]
    more = " among others" if shape["more_lines"] else ""
    pull = abs(shape["pull_in_standard_errors"])
    passed = pull < _PULL_IN_STANDARD_ERRORS
    return Check(
        "Extreme values",
        passed,
        f"Found {fmt.count(shape['far_out'], noun)} {rule} (line{'s' * (len(lines) > 1)} "
        f"{fmt.listing(lines)}{more}). None was removed; removal would move the estimate by "
        f"{pull:.2f} standard errors."
        + (" Check those entries against their source." if not passed else ""),
    )


def _agreement(c: Comparison) -> Check:
    """Student's test is left out, as it is expected to differ when the spreads do."""
    name = "Agreement of methods"
    rows = c.methods[(c.methods["test"] != "student") & c.methods["lower"].notna()]
    if len(rows) < 2:
        return Check(name, True, "There are too few values for a second method to check the first.")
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
    about = f"whether there is a difference{' and on the margin' * (bound is not None)}"
    return Check(name, True, f"Tests that do not assume normality agree on {about}.")


def _spreads(c: Comparison) -> Check:
    groups = c.view.results["groups"]
    if len(constant := groups[groups["sd"] <= 1e-14 * groups["mean"].abs()]):
        text = f"All values for {constant['level'].iloc[0]} are equal, so every interval here "
        text += "ignores that group's variation, apart from its rounding in the Bayesian model."
        return Check("Spreads", False, text)
    first, second = (fmt.number(sd) for sd in c.view.results.facts["shape"]["sds"])
    of = " of the logarithms" if c.settings.log else ""
    text = f"The SDs{of} are {first} and {second}. Only Student's test assumes that they are equal."
    return Check("Spreads", True, text)
