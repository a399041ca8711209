"""Many outcomes in one section. The methods and checks are their kind's own, said once."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer import kinds
from twinfer.names import fold
from twinfer.outcomes import tables
from twinfer.outcomes.facts import Unsampled
from twinfer.outcomes.listing import Listing, Row
from twinfer.present.compose import compose
from twinfer.present.references import BENJAMINI_HOCHBERG, HOLM
from twinfer.present.rows import missing_check
from twinfer.present.section import Check, Section
from twinfer.present.sentences import named_quote
from twinfer.present.tables import table
from twinfer.regression.facts import Imputations
from twinfer.report.methods import sentences
from twinfer.results import Gaps

# Stands for an outcome's name while its kind words it, so that like sentences can be merged.
_NAME = "\N{OBJECT REPLACEMENT CHARACTER}"
_OF_NAME = re.compile(rf"(?i)\b(?:the )?((?:geometric )?mean|median|log) {_NAME}")
_PRIORS = re.compile(r"The (default|“.*”) priors were ")
_OWN_ADJUSTMENT = "false discovery rate"
# The first is about unadjusted p, and `compose` makes the second for all outcomes together.
_LEFT_OUT = ("Agreement of methods", "Detection limits")
_MOST_QUOTED = 6
_MOST_FINDINGS = 3


def write(listing: Listing) -> Section:
    view, method = listing.view, listing.settings.multiplicity if listing.tested else None
    wording = kinds.load(view.settings.kind, "wording")
    sections = {
        outcome: wording.write(replace(own, labels=own.labels | {fold(outcome): _NAME}))
        for outcome, own in listing.views.items()
    }
    said = {outcome: sentences(section.methods) for outcome, section in sections.items()}
    priors = {
        fmt.capital(view.label(outcome)): text.replace(_NAME, "the outcome")
        for outcome, own in said.items()
        if (text := " ".join(filter(_PRIORS.match, own)))
    }
    return compose(
        view,
        question=f"Which outcomes differ {listing.about}?"
        if listing.tested
        else f"What is the {listing.title}?",
        finding=_finding(listing),
        further=[*_clear(listing), *_verdicts(listing), *_qualifications(listing)],
        methods=[
            *_methods(listing, said),
            "The priors of each outcome are listed in a table." * bool(priors),
            _adjustment(listing),
        ],
        conventions=dict.fromkeys(each for own in sections.values() for each in own.conventions),
        tables=[
            tables.outcomes(listing),
            *tables.margins(listing),
            tables.not_analysed(listing),
            tables.posteriors(listing),
            table(
                "priors",
                "Priors",
                {"Outcome": priors, "Priors": priors.values()},
                words=2,
                folded=True,
            ),
        ],
        checks=_checks(listing, sections),
        references=[
            *dict.fromkeys(each for own in sections.values() for each in own.references),
            {"holm": HOLM, "fdr": BENJAMINI_HOCHBERG}.get(method or "", ""),
        ],
    )


def _finding(listing: Listing) -> str:
    size = fmt.count(listing.size, "outcome")
    if not listing.tested:
        return f"the {listing.rows[0].lead.shown.measure.name} was estimated for each of {size}"
    clear = listing.clear["outcome"].nunique()
    if listing.size == 1:
        verb = "differed" if clear else "did not clearly differ"
        return f"{listing.rows[0].label} {verb} {listing.about} {listing.threshold}"
    if not clear:
        subject = "neither outcome clearly" if listing.size == 2 else f"none of {size} clearly"
    elif clear == listing.size:
        subject = "both outcomes" if clear == 2 else f"all {size}"
    else:
        subject = f"{fmt.count(clear)} of {size}"
    return f"{subject} differed {listing.about} {listing.threshold}"


def _clear(listing: Listing) -> Iterator[str]:
    rows = [row for row in listing.rows if row.p_adjusted < listing.alpha]
    if len(listing.clear) > _MOST_QUOTED:
        rows = sorted(rows, key=lambda row: row.lead.shown.p_value)[:_MOST_FINDINGS]
        yield f"The smallest p were for {fmt.listing([*dict.fromkeys(r.label for r in rows)])}."
    yield from (f"For {_quoted(listing, row)}." for row in rows)
    rest = listing.size - listing.clear["outcome"].nunique()
    if listing.tested and rest and not any(row.lead.verdicts for row in listing.rows):
        others = f" in the other {fmt.count(rest) if rest > 1 else 'outcome'}" * bool(rows)
        yield f"This does not rule out differences{others}."


def _quoted(listing: Listing, row: Row) -> str:
    shown = replace(row.lead.shown, p_value=row.p_adjusted, log10_p_value=float("nan"))
    text = named_quote(shown, p=listing.settings.multiplicity == "none" or "adjusted")
    term = shown.term * (listing.several or not listing.about.startswith("between"))
    name = shown.measure.name
    return f"{row.label}{f' ({term})' * bool(term)}, the {name} was{text.removeprefix(name)}"


def _verdicts(listing: Listing) -> Iterator[str]:
    for test, name in (("non_inferiority", "Non-inferiority"), ("equivalence", "Equivalence")):
        pairs = [(r, v) for r in listing.rows for v in r.lead.verdicts if v.claim.test == test]
        short = dict.fromkeys(row.label for row, verdict in pairs if not verdict.shown)
        whom = "each outcome in the table" if listing.panel else "every outcome"
        if short:
            yield f"{name} was not shown for {fmt.listing(list(short), 'or', _MOST_QUOTED)}."
        elif pairs:
            yield f"{name} was shown for {whom}."


def _qualifications(listing: Listing) -> Iterator[str]:
    for remark in dict.fromkeys(row.lead.remark for row in listing.rows):
        labels = dict.fromkeys(row.label for row in listing.rows if row.lead.remark == remark)
        yield remark.replace("{}", fmt.listing(list(labels), most=_MOST_QUOTED))
    if any(view.results.has(Imputations) for view in listing.views.values()):
        yield "The estimates include multiply imputed values."
    if cluster := getattr(listing.settings, "cluster", None):
        yield f"The intervals allow for clustering by {listing.view.label(cluster)}."
    yield _gaps(listing)
    yield _failures(listing)


def _gaps(listing: Listing) -> str:
    gaps = listing.view.results.fact(Gaps).by_column.values()
    sizes = dict.fromkeys(fmt.count(listing.view.n - n) for n in (max(gaps), min(gaps)))
    return f"The number analysed for each outcome was {' to '.join(sizes)}." * any(gaps)


def _failures(listing: Listing) -> str:
    labels = [listing.view.label(name) for name in listing.failed["outcome"]]
    names = fmt.listing(labels, most=_MOST_QUOTED)
    return f"{fmt.capital(names)} could not be analysed." * bool(labels)


def _methods(listing: Listing, said: Mapping[str, list[str]]) -> Iterator[str]:
    users: dict[str, list[str]] = {}
    for outcome, own in said.items():
        for sentence in (
            each for each in own if not _PRIORS.match(each) and _OWN_ADJUSTMENT not in each
        ):
            users.setdefault(sentence, []).append(listing.view.label(outcome))
    last: list[str] = []
    for sentence, labels in users.items():
        names, everyone = fmt.listing(labels), len(labels) == len(said)
        if _NAME in sentence:
            each = "each outcome" if everyone else f"{'each of ' * (len(labels) > 1)}{names}"
            sentence = _OF_NAME.sub(lambda found: f"the {found[1].lower()} of {_NAME}", sentence)
            yield fmt.capital(sentence.replace(_NAME, each, 1).replace(_NAME, "the outcome"))
        elif everyone and not listing.panel:
            yield sentence
        elif labels == last and not everyone and labels[_MOST_FINDINGS:]:
            yield f"In each of these, {_lowered(sentence)}"
        else:
            names = f"the {len(said)} outcomes in the table" if everyone else names
            yield f"For {names}, {_lowered(sentence)}"
        last = labels


def _lowered(sentence: str) -> str:
    """A name, as in `Welch's test`, keeps its capital."""
    return (
        sentence
        if re.match(r"\S+('s|–\w+)\b|Bayes", sentence)
        else sentence[0].lower() + sentence[1:]
    )


def _adjustment(listing: Listing) -> str:
    if not listing.tested:
        return ""
    tests = fmt.count(listing.found["p_value"].count(), "test")
    # The methods may say this once for several analyses, which are not adjusted together.
    scope = f"Over the {tests} within the analysis, the"
    return {
        "holm": f"{scope} familywise error rate was controlled by Holm's method.",
        "fdr": f"{scope} false discovery rate was controlled by the method of Benjamini and "
        "Hochberg.",
    }.get(listing.settings.multiplicity or "", f"The {tests} were not adjusted for their number.")


def _checks(listing: Listing, sections: Mapping[str, Section]) -> Iterator[Check]:
    view = listing.view
    if len(listing.failed):
        count = fmt.count(len(listing.failed), "outcome")
        text = f"A table says why {count} could not be analysed. No adjustment counts them."
        yield Check("Outcomes analysed", False, text)
    by_name, gaps = dict[str, dict[str, Check]](), view.results.fact(Gaps).by_column
    # `compose` tells of the rows that every outcome lost.
    said_of_all = missing_check(view)
    for outcome, section in sections.items():
        told = None if gaps[outcome] else said_of_all
        for check in section.checks:
            if check.name not in _LEFT_OUT and not (told and check.name == told.name):
                by_name.setdefault(check.name, {})[view.label(outcome)] = check
    unsampled = view.results.fact(Unsampled).reasons if view.results.has(Unsampled) else {}
    for outcome, reason in unsampled.items():
        by_name.setdefault("Convergence", {})[view.label(outcome)] = Check("", False, reason)
    for name, own in by_name.items():
        verdicts = {check.passed for check in own.values()}
        passed = next(verdict for verdict in (False, None, True) if verdict in verdicts)
        labels = [label for label, check in own.items() if check.passed is passed]
        texts = [
            f"{fmt.capital(label)}: {own[label].text.replace(_NAME, label)}"
            for label in labels[:_MOST_FINDINGS]
        ]
        if rest := labels[_MOST_FINDINGS:]:
            texts.append(f"Likewise for {fmt.listing(rest, most=12)}.")
        if passed:
            texts = [f"Passed for {fmt.listing(labels, most=12)}."]
        yield Check(name.replace(_NAME, "the outcome"), passed, " ".join(texts))
    if listing.panel:
        text = f"Only the {len(sections)} outcomes in the table were checked one by one."
        yield Check("The other outcomes", None, text)
