"""A comparison of risks in words and tables."""

import math
import re
from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.kinds.two_groups.phrases import UNSETTLED, Risks
from twinfer.kinds.two_groups.settings import Settings
from twinfer.present.compose import compose
from twinfer.present.levels import occurred_in
from twinfer.present.references import CASE_CONTROL, KOOPMAN, NEWCOMBE, RISK_INTERVALS
from twinfer.present.section import Check, Section, Table
from twinfer.present.sentences import comparison, named_quote, p_of, posterior_sentence, quote
from twinfer.present.tables import column, p_cell, side_by_side, table
from twinfer.present.view import View

_PAIRED_INTERVALS = (
    "Paired risks have Wilson's confidence intervals, their differences Newcombe's and their "
    "ratios those of Bonett and Price; their odds ratio is of the discordant pairs, with exact "
    "limits."
)
# Sex, smoking and time are no treatments, so they have no number needed to treat.
_GIVEN = re.compile(
    r"(?i)treat|therap|interven|alloc|random|placebo|control|drug|dose|vaccin|usual|standard|sham"
    r"|(?<![a-z])(?<!age.)(arm|rx|tr?t|tx|group)(?![a-z])"
)
_PAIRED = (
    "Newcombe RG (1998). Improved confidence intervals for the difference between binomial "
    "proportions based on paired data. Statistics in Medicine 17, 2635–2650.",
    "Bonett DG, Price RM (2006). Confidence intervals for a ratio of binomial proportions based "
    "on paired data. Statistics in Medicine 25, 3039–3047.",
)


def write(view: View[Settings]) -> Section:
    r = Risks(view)
    settled = r.leading.direction or r.settings.claims
    seen = [f"{r.observed(side)} for {r.names[side]}" for side in (1, 0)]
    return compose(
        view,
        question=f"Does the risk of {r.outcome} differ between {r.both}?",
        finding=r.when(f"{occurred_in(r.outcome)} {' and '.join(seen)}"),
        further=[_effect(r), *(verdict.answer() for verdict in r.verdicts)],
        counted=r.pairs,
        paragraphs=[
            " ".join([*_other_measures(r), UNSETTLED.format("risk") * (not settled)]).strip(),
            *(verdict.explanation() for verdict in r.verdicts),
            _bayesian(r),
        ],
        tables=[_risks(r), _effects(r), _pairs(r) if r.paired else _tests(r)],
        checks=[Check("Agreement of methods", *_agreement(r))],
        methods=_methods(r),
        conventions=[_PAIRED_INTERVALS if r.paired else RISK_INTERVALS],
        posterior=r.term_labels(),
        leading={r.key: f"the {r.measure.name}"},
        null=r.measure.null,
        references=_PAIRED if r.paired else (NEWCOMBE, KOOPMAN),
    )


def _borderline(r: Risks) -> bool:
    """Whether the interval and the test, which are not one method, come down differently."""
    return bool(r.leading.direction) != (r.leading.p_value < 1 - r.settings.confidence)


def _effect(r: Risks) -> str:
    if math.isnan(r.leading.estimate):
        return f"These counts give no {r.measure.name}."
    if _borderline(r):
        return f"The {r.measure.name} was {quote(r.leading)}."
    verb = "The odds were" if r.key == "odds_ratio" else "The risk was"
    return r.when(f"{comparison(verb, r.other, r.reference, r.leading)}.")


def _other_measures(r: Risks) -> Iterator[str]:
    """Odds ratios are asked for in case–control studies, where these would be artefacts."""
    if r.key == "odds_ratio":
        return
    rest = [e for e in r.effects.values() if e is not r.leading and not math.isnan(e.estimate)]
    if rest:
        each = [f"the {found.measure.name} was {quote(found)}" for found in rest]
        yield f"{fmt.capital(fmt.listing(each))}."
    difference = r.effects["risk_difference"]
    words = [r.settings.group, r.view.label(r.settings.group), *r.levels]
    if difference.estimate and _GIVEN.search(" ".join(words)):
        needed = r.view.results.row("effects", measure="number_needed_to_treat")
        seen, opposite = ("more", "fewer") if difference.estimate > 0 else ("fewer", "more")
        far = _whole(1 / min(abs(difference.lower), abs(difference.upper)))
        if not difference.direction:
            beyond = difference.lower if difference.estimate > 0 else difference.upper
            far = f"∞, and on to {_whole(1 / abs(beyond))} for one event {opposite}"
        yield (
            f"The number needed to treat for one event {seen} was {_whole(needed['estimate'])} "
            f"({fmt.level_percent(difference.level)} CI {_whole(needed['lower'])} to {far})."
        )


def _whole(people: float) -> str:
    """Rounded up, as is the custom."""
    return fmt.count(math.ceil(round(people, 9)))


def _bayesian(r: Risks) -> str:
    if not r.posteriors or math.isnan(r.leading.estimate):
        return ""
    chances = r.chances("the risk", r.effects["risk_difference"].estimate < 0)
    return " ".join([posterior_sentence(r.measure.name, r.posteriors), *chances])


def _risks(r: Risks) -> Table:
    columns = {
        fmt.capital(r.view.label(r.settings.group)): [*map(fmt.capital, r.levels[::-1])],
        "Events/n (%)": [r.observed(side, "/") for side in (1, 0)],
    }
    beside = [] if r.key == "odds_ratio" else ["risk_difference", "risk_ratio"]
    for name in dict.fromkeys([r.key, *beside]):
        own = column([r.effects[name]], p=False)
        columns |= {heading: [*cell, "Reference"] for heading, cell in own.items()}
    columns["p"] = [p_cell(r.leading), ""]
    return table("risks", r.title, columns, [f"p is by {r.leading_name}."])


def _effects(r: Risks) -> Table:
    found = []
    for key, own in r.effects.items():
        found += [own, *r.view.posteriors(key, own.measure, own.term)]
    title = f"{r.outcome}: {r.other} against {r.reference}, by every measure"
    return table("effects", title, side_by_side(found, "Measure", p=False), [CASE_CONTROL])


def _tests(r: Risks) -> Table:
    tests = r.tests.values()
    columns = {"Test": [found.term for found in tests], "p": [p_cell(found) for found in tests]}
    return table("tests", "Tests of the association", columns, folded=True)


def _pairs(r: Risks) -> Table:
    (neither, other), (reference, both) = r.facts.cells
    columns = {
        "Event": ["Both", f"Only {r.other}", f"Only {r.reference}", "Neither"],
        "Pairs": map(fmt.count, (both, other, reference, neither)),
    }
    return table("pairs", f"Pairs by {r.outcome}", columns)


def _agreement(r: Risks) -> tuple[bool | None, str]:
    if math.isnan(r.leading.estimate):
        return None, f"There is no {r.measure.name} to judge."
    found = f"the interval of the {named_quote(r.leading, p=False)}"
    both = f"{r.leading_name} ({p_of(r.leading)}) and {found}"
    if _borderline(r):
        advice = "Say that the result is borderline, and report the method that was planned."
        return False, f"{both} come down differently. {advice}"
    return True, f"{both} agree on whether there is an effect."


def _methods(r: Risks) -> Iterator[str]:
    pair_by = r.settings.pair_by
    design = f", with values paired by {r.view.label(pair_by)}" if pair_by else ""
    if r.facts.test == "fisher" and r.key != "odds_ratio":
        design = ", because an expected count was under 5"
    yield (f"The risk of {r.outcome} was compared between {r.both} by {r.leading_name}{design}.")
    yield from (verdict.method() for verdict in r.verdicts)
