"""A study of diagnostic accuracy in words."""

from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.estimates import DIFFERENCE, RISK_DIFFERENCE
from twinfer.kinds.diagnostic_accuracy.phrases import MEASURES, SHARE, Accuracy
from twinfer.kinds.diagnostic_accuracy.settings import Settings
from twinfer.present.compose import compose
from twinfer.present.references import DELONG, KOOPMAN
from twinfer.present.section import Check, Section, Table
from twinfer.present.sentences import comparison, quote
from twinfer.present.tables import cells, side_by_side, table
from twinfer.present.view import View

_MOST_QUOTED = 3
_FEW = 10


def write(view: View[Settings]) -> Section:
    a, tests = Accuracy(view), view.settings.tests
    names = [view.label(test) for test in tests]
    sentences = [_at_cutoff(a, test) for test in (tests[:1] if tests[_MOST_QUOTED:] else tests)]
    if aucs := [a.area(test) for test in a.graded]:
        areas = [f"{quote(e, beside=aucs)} for {e.term}" for e in aucs]
        sentences.insert(0, f"the area under the ROC curve (AUC) was {fmt.listing(areas)}")
    if len(tests) == len(a.graded) == 2:
        [found] = view.estimates("comparisons", DIFFERENCE)
        sentences.insert(1, comparison("the AUC was", names[0], names[1], found))
    labels = {
        f"{m}[{t}]": f"{name}, {view.label(t)}" for t in tests for m, name in MEASURES.items()
    }
    return compose(
        view,
        question=f"How well do{'' if tests[1:] else 'es'} "
        f"{fmt.listing(names)} detect {a.condition}?",
        finding=f"{a.classes}, {sentences[0]}",
        further=[f"{fmt.capital(sentence)}." for sentence in sentences[1:]],
        methods=_methods(a),
        conventions=[
            "AUCs had DeLong's variance, with intervals on the logit scale." * bool(a.graded),
            "Shares had Wilson's intervals, and likelihood ratios Koopman's.",
        ],
        tables=[_summary(a), _compared(a), *(_detail(a, test) for test in tests)],
        checks=_checks(a),
        references=[DELONG * bool(a.graded), KOOPMAN],
        posterior=labels,
        leading={term: label for term, label in labels.items() if term.startswith("s")},
    )


def _at_cutoff(a: Accuracy, test: str) -> str:
    sensitivity, specificity, ppv, npv = (quote(e, beside=a.shares) for e in a.at_cutoff(test)[:4])
    text = f"{a.rule(test)} had a sensitivity of {sensitivity} and a specificity of {specificity}"
    if test in a.chosen:
        fair = fmt.listing(a.corrected(test)[:2])
        return f"{text}, or {fair} once corrected for choosing that cut-off from these data"
    if prevalence := a.settings.prevalence:
        at = f"at a prevalence of {fmt.level_percent(prevalence)}"
        return f"{text}; {at}, its predictive values were {ppv} if positive and {npv} if negative"
    return text


def _prevalence(a: Accuracy) -> str:
    if given := a.settings.prevalence:
        return f"Predictive values were for a prevalence of {fmt.level_percent(given)}."
    share = fmt.percent(a.design.cases / a.view.n)
    return f"Predictive values were for this sample's prevalence of {share}, and hold only there."


def _summary(a: Accuracy) -> Table:
    tests, counts = a.settings.tests, a.view.results["counts"]
    rows = {"AUC": cells([a.area(test) for test in tests])} if a.graded else {}
    rows["Positive if"] = [a.cutoff(test) for test in tests]
    for side, n in (("positive", a.design.cases), ("negative", a.design.controls)):
        rows[f"True {side}s"] = [f"{right:,}/{n:,}" for right in counts[f"true_{side}"]]
    for own in zip(*map(a.at_cutoff, tests), strict=True):
        share = own[0].measure is SHARE
        rows[own[0].term + ", %" * share] = cells([*own, *a.shares * share])[: len(tests)]
    for at, name in enumerate(["sensitivity", "specificity"] * bool(a.chosen)):
        rows[f"Corrected {name}"] = [a.corrected(test)[at] for test in tests]
    columns = {"Measure": [fmt.capital(name) for name in rows]}
    for at, test in enumerate(tests):
        columns[fmt.capital(a.view.label(test))] = [row[at] for row in rows.values()]
    notes = [
        f"In brackets, {fmt.level_percent(a.settings.confidence)} confidence intervals.",
        _prevalence(a),
        "Corrected values allow for the cut-off's choice from these data." * bool(a.chosen),
    ]
    return table("accuracy", f"Accuracy for {a.condition}", columns, notes)


def _compared(a: Accuracy) -> Table:
    def pair(row: dict[str, str]) -> str:
        first, second = (a.view.label(row[side]) for side in ("first", "second"))
        return f"{row.get('measure', 'AUC')}: {first} − {second}"

    found, holm = [], list[str]()
    measures = {"comparisons": DIFFERENCE} if a.graded else {}
    for name, measure in (measures | {"differences": RISK_DIFFERENCE}).items():
        if name in a.view.results.tables:
            found += a.view.estimates(name, measure, pair)
            holm += map(fmt.p_value, a.view.results[name]["p_adjusted"])
    columns = side_by_side(found, "Comparison")
    columns |= {"Holm's p": holm} if len(a.settings.tests) > 2 else {}
    return table("comparisons", "Tests compared in pairs", columns)


def _detail(a: Accuracy, test: str) -> Table | None:
    if not (a.settings.sampled or test in a.chosen):
        return None
    columns = side_by_side([*a.at_cutoff(test), *a.posteriors(test)], "Measure")
    columns |= {"Corrected": a.corrected(test)} if test in a.chosen else {}
    note = "The intervals take the cut-off as given." * (test in a.chosen)
    folded = len(a.settings.tests) > 2
    return table(f"accuracy_{test}", a.rule(test), columns, [note], folded=folded)


def _methods(a: Accuracy) -> Iterator[str]:
    view, tables = a.view, a.view.results.tables
    names = fmt.listing([view.label(test) for test in a.settings.tests])
    yield f"The accuracy of {names} was judged against {view.label(a.settings.truth)}."
    for side in ("higher", "lower"):
        if own := [view.label(t) for t in a.graded if a.settings.of("positive", t) == side]:
            yield f"{side.title()} values of {fmt.listing(own)} counted as positive."
    if a.chosen:
        yield (
            f"The cut-off for {'each of ' * (len(a.chosen) > 1)}"
            f"{fmt.listing([view.label(test) for test in a.chosen])} maximised "
            "Youden's index. To correct for this, it was chosen again in each of "
            f"{fmt.count(a.design.resamples)} bootstrap resamples, and tried on those left out "
            "(the .632 bootstrap)."
        )
    yield _prevalence(a)
    yield "Their intervals followed from the likelihood ratios'." * bool(a.settings.prevalence)
    yield "AUCs were compared by DeLong's paired test." * bool(a.graded and "comparisons" in tables)
    if "differences" in tables:
        yield (
            "Sensitivities and specificities at fixed cut-offs were compared by McNemar's exact "
            "test, with Newcombe's intervals."
        )
    yield "The Bayesian model was binomial, at the same cut-offs." * a.settings.sampled


def _checks(a: Accuracy) -> Iterator[Check]:
    turned = fmt.listing([e.term for e in map(a.area, a.settings.tests) if e.estimate < 0.5])
    text = (
        f"For {turned} the AUC is below 0.5: the test is of no use, or runs against the stated "
        "direction. That is never picked from the data, so check `event` and `positive`."
    )
    yield Check("Direction", not turned, text if turned else "No AUC is below 0.5.")
    if perfect := [e.term for e in map(a.area, a.graded) if e.estimate > 1 - 1e-12]:
        text = (
            f"The classes do not overlap in {fmt.listing(perfect)}, so the AUC has no interval. "
            "Check that the diagnosis did not rest on that test."
        )
        yield Check("Overlap", False, text)
    if (fewer := min(a.design.cases, a.design.controls)) < _FEW and a.graded:
        text = f"One class has only {fewer} members, so an AUC's interval and p are rough."
        yield Check("Sample size", False, text)
