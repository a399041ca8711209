"""A comparison's tables for readers."""

from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.kinds.two_groups.phrases import METHODS, Comparison
from twinfer.present import posterior as bayes
from twinfer.present.section import Table

_STATISTICS = {"mann_whitney": "U", "wilcoxon": "V"}


def tables(c: Comparison) -> Iterator[Table]:
    yield _groups(c)
    yield _tests(c)
    if c.settings.sampled:
        yield bayes.posterior_table(c.view.results, c.settings.confidence, c.term_labels())


def _groups(c: Comparison) -> Table:
    centre = "Geometric mean" if c.settings.log else "Mean"
    level = fmt.level_percent(c.settings.confidence)
    rows = []
    for group in c.view.results["groups"].itertuples():
        sd, median, q1, q3 = (
            fmt.point(value, group.lower, group.upper)
            for value in (group.sd, group.median, group.q1, group.q3)
        )
        estimate = fmt.estimate(group.estimate, group.lower, group.upper)
        rows.append([group.level, fmt.count(group.n), estimate, sd, f"{median} ({q1} to {q3})"])
    header = [
        c.view.axis_label(c.settings.group),
        "n",
        f"{centre} ({level} CI)",
        "SD",
        "Median (IQR)",
    ]
    return Table(f"{c.view.axis_label(c.settings.outcome)}, by group", header, rows)


def _tests(c: Comparison) -> Table:
    results, facts = c.view.results, c.view.results.facts
    rows = [
        [
            METHODS[row.test],
            c.point(row.estimate, row.lower, row.upper),
            c.interval(row.lower, row.upper),
            f"{_STATISTICS[row.test]} = {fmt.exact(row.statistic)}"
            if row.test in _STATISTICS
            else f"t = {fmt.number(row.statistic)}",
            fmt.exact(round(row.df, 1)) if row.df > 0 else "",
            fmt.p_value(row.p_value),
        ]
        for row in c.methods.itertuples()
    ]
    for prior in bayes.prior_names(results) if c.settings.sampled else ():
        row = results.row("posterior", prior=prior, term="difference")
        limits = row["lower"], row["upper"]
        shown = [c.point(row["estimate"], *limits), c.interval(*limits)]
        rows.append([f"Bayesian, {prior} priors", *shown, "", "", ""])
    rank, rest = ("ratio", "geometric ") if c.settings.log else ("shift", "")
    notes = [f"The rank test estimates a median {rank}; the others, a {c.measure} of {rest}means."]
    if c.methods["lower"].isna().any():
        notes.append("A dash marks an interval that this method cannot give from so few values.")
    if (c.methods["lower"] == c.methods["upper"]).any():
        notes.append("Ties close up the rank test's interval; go by its p, which allows for them.")
    if not c.settings.pair_by and not facts["arrangements"]:
        notes.append("In groups this large the permutation test is Welch's, so it is left out.")
    elif facts["arrangements"] and "permutation" not in facts["exact"]:
        least = fmt.p_value(1 / facts["arrangements"])
        notes.append(f"The permutation test cannot give a p below {least}.")
    interval = f"{fmt.level_percent(c.settings.confidence)} interval"
    header = ["Method", c.measure.capitalize(), interval, "Statistic", "df", "p"]
    return Table(f"{c.axis_label}, by every method", header, rows, " ".join(notes))
