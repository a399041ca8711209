"""An ordinal model's section of the report."""

from twinfer import formatting as fmt
from twinfer.kinds.ordinal_model.phrases import Ordered
from twinfer.kinds.ordinal_model.settings import Settings
from twinfer.present.model.checks import events_check
from twinfer.present.model.section import model_section
from twinfer.present.section import Check, Section, Table
from twinfer.present.tables import table
from twinfer.present.view import View

_CLEAR_P = 0.01
# In log odds. In a large sample the test detects departures too small to matter.
_MATERIAL_GAP = 0.1
_BRANT = (
    "Brant R (1990). Assessing proportionality in the proportional odds model for ordinal "
    "logistic regression. Biometrics 46, 1171–1178."
)


def write(view: View[Settings]) -> Section:
    model = Ordered(view)
    fewer = model.fit["n"] - model.counts.sum().max()
    return model_section(
        model,
        further=[
            f"The levels run from “{model.levels[0]}” (lowest) to “{model.levels[-1]}” (highest)."
        ],
        methods=[f"Its levels, from lowest to highest, were {fmt.listing(model.levels)}."],
        conventions=["Proportional odds were checked by Brant's test."],
        tables=[_counts(model)],
        checks=[
            _proportional(model),
            events_check(model, fewer, "observations outside the commonest level"),
        ],
        references=[_BRANT],
    )


def _counts(model: Ordered) -> Table:
    columns = {fmt.capital(model.outcome): model.levels} | {
        f"{group} (n = {fmt.count(own.sum())})": [
            f"{fmt.count(n)} ({fmt.percent(n / own.sum())})" for n in own
        ]
        for group, own in model.counts.iterrows()
    }
    return table("counts", f"{model.outcome} by {model.labels(model.predictors[:1])}", columns)


def _proportional(model: Ordered) -> Check:
    name, cuts = "Proportional odds", len(model.levels) - 1
    overall, *terms = model.results["proportionality"].to_dict("records")
    if overall["cuts"] < 2:
        text = "Under two cuts of the outcome have enough on both sides. Merging levels may help."
        return Check(name, None, text)
    which = "all" if overall["cuts"] == cuts else f"{overall['cuts']} of the"
    text = (
        f"Brant's test of whether the odds ratios are the same at {which} {cuts} cuts of the "
        f"outcome gave χ²({overall['df']}) = {fmt.number(overall['statistic'])}, "
        f"{fmt.p_equals(overall['p_value'])}."
    )
    # The overall test can miss one term among many, so each is judged too, by Bonferroni.
    failed = [
        model.term_label(term)
        for term, row in zip(model.formula.terms, terms, strict=True)
        if row["p_value"] < _CLEAR_P / len(terms) and row["gap"] > _MATERIAL_GAP
    ]
    if not (failed or (overall["p_value"] < _CLEAR_P and overall["gap"] > _MATERIAL_GAP)):
        return Check(name, True, text)
    advice = (
        f" They differ{f' for {fmt.listing(failed, most=6)}' * bool(failed)}, so each odds ratio "
        "is an average over the cuts. Report the shares too, or a logistic model of the cut "
        "that matters."
    )
    if model.settings.cluster:
        return Check(name, None, f"{text} It ignores the clusters, so compare the shares by eye.")
    return Check(name, False, text + advice)
