"""The tests of one factor that assume less, for readers."""

import math

from twinfer import formatting as fmt
from twinfer.estimates import Estimate
from twinfer.kinds.linear_model.phrases import Linear
from twinfer.present.model.part import Part
from twinfer.present.model.tables import columns_of_tests
from twinfer.present.sentences import p_of
from twinfer.present.tables import table

_NAMES = {"welch": "Welch's ANOVA", "kruskal_wallis": "the Kruskal–Wallis test"}
_DUNN = "Dunn OJ (1964). Multiple comparisons using rank sums. Technometrics 6, 241–252."


def one_factor_part(model: Linear) -> Part:
    if "dunn" not in model.results.tables or len(model.results["means"]) < 3:
        return Part()
    rows, dunn = model.results["tests"].to_dict("records"), model.results["dunn"]
    columns = {
        "Test": (_NAMES[r["test"]].removeprefix("the ") for r in rows),
        **columns_of_tests(rows),
    }
    lacking = "Welch's ANOVA needs values that vary in each group." * math.isnan(rows[0]["p_value"])
    pairs = {
        "Comparison": map(fmt.capital, dunn["level"] + " vs " + dunn["reference"]),
        "Difference in mean rank": map(fmt.number, dunn["estimate"]),
        "z": map(fmt.number, dunn["statistic"]),
        "Holm-adjusted p": map(fmt.p_value, dunn["p_adjusted"]),
    }
    each = [f"{_NAMES[row['test']]} gave {p}" for row in rows if (p := p_of(Estimate.of(row)))]
    title = "Tests that do without equal variances or normality"
    return Part(
        paragraphs=[f"For all the levels together, {fmt.listing(each)}. {lacking}".strip()],
        methods=[
            "Sensitivity to unequal variances was examined with Welch's ANOVA, and to "
            "non-normality with the Kruskal–Wallis test and Dunn's comparisons (Dunn 1964), "
            "adjusted by Holm's method."
        ],
        tables=[
            table("tests", title, columns, [lacking]),
            table("dunn", "Dunn's comparisons of ranks", pairs, folded=True),
        ],
        references=[_DUNN],
    )
