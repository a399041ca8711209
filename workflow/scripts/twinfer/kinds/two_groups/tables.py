"""A comparison's tables for readers."""

from twinfer import formatting as fmt
from twinfer.estimates import Estimate
from twinfer.kinds.two_groups.facts import Exactness
from twinfer.kinds.two_groups.phrases import METHODS, Means
from twinfer.present.section import Table
from twinfer.present.tables import column, table

_RANK_STATISTICS = {METHODS["mann_whitney"]: "U", METHODS["wilcoxon"]: "V"}


def groups(c: Means) -> Table:
    """The groups' numbers are rounded as in the text. An SD does not go with a geometric mean."""
    names = "estimate", "lower", "upper", "median", "q1", "q3", "sd"
    texts, interval = c.summaries(*names), "{} ({} to {})".format
    contrast = column([c.leading]).items()
    columns = {
        c.view.axis_label(c.settings.group): map(fmt.capital, c.levels),
        "n": map(fmt.count, c.sizes),
        next(iter(column(c.means))): [interval(*own[:3]) for own in texts],
        **({} if c.log else {"SD": [own[6] for own in texts]}),
        "Median (Q1 to Q3)": [interval(*own[3:6]) for own in texts],
        **{heading: ["Reference" * (heading != "p"), *cell] for heading, cell in contrast},
    }
    notes = [
        f"The {c.measure.name} is of {c.centre.name}s, against {c.reference}, by {c.leading_name}.",
        "SD, standard deviation; " * (not c.log) + "Q1 and Q3, lower and upper quartiles.",
    ]
    return table("groups", c.title, columns, notes)


def tests(c: Means) -> Table:
    found, exact = c.by_method, c.view.results.fact(Exactness)
    columns = {
        "Method": [fmt.capital(own.term) for own in found],
        **column(found),
        "Statistic": map(_statistic, found),
    }
    notes = [
        f"The rank test estimates a median {'ratio' if c.log else 'shift'}; the others, a "
        f"{c.measure.name} of {c.centre.name}s."
    ]
    if not all(own.lower <= own.upper for own in found):
        notes.append("A method with no interval cannot give one from so few values.")
    if any(own.lower == own.upper for own in found):
        notes.append("Ties close up the rank test's interval; go by its p, which allows for them.")
    if not c.paired and not exact.arrangements:
        notes.append("In groups this large the permutation test is Welch's, so it is left out.")
    return table("tests", f"{c.contrast}, by every method", columns, notes)


def _statistic(found: Estimate) -> str:
    if found.term in _RANK_STATISTICS:
        return f"{_RANK_STATISTICS[found.term]} = {fmt.exact(found.statistic)}"
    df = f"({fmt.exact(round(found.df, 1))})" if found.df > 0 else ""
    return "" if found.prior else f"t{df} = {fmt.number(found.statistic)}"
