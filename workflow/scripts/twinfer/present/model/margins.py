"""Verdicts on a model's margins."""

from twinfer import formatting as fmt
from twinfer.present.levels import named
from twinfer.present.margins import Verdict
from twinfer.present.model.answer import pooled_over
from twinfer.present.model.part import Part
from twinfer.present.model.view import ModelView
from twinfer.present.posterior import under
from twinfer.present.tables import cells, measure_label, p_cell, table

_MOST_VERDICTS = 4
_ENDS = ("level", "reference")


def margins_part(model: ModelView) -> Part:
    """`model` is the view of the measure that leads."""
    if not model.settings.claims:
        return Part()
    claims = {claim.test: claim for claim in model.settings.claims}
    rows = model.results["margins"].dropna(subset="p_value").to_dict("records")
    pooled = pooled_over(model, model.predictors[0])
    if not rows:
        on = " on it" * bool(pooled)
        return Part([f"No contrast{pooled} has an interval, so no margin could be tested{on}."])
    several, verdicts, labels = len(model.results["margins"]) > len(claims), [], []
    for row in rows:
        level, reference = (named(model.view, model.predictors[0], row[end]) for end in _ENDS)
        labels.append(f"{level} {'and' if row['test'] == 'equivalence' else 'to'} {reference}")
        group = labels[-1] if several and row["test"] != "equivalence" else level
        found = model.effect_scale(model.simultaneous(row))
        verdicts.append(Verdict(claims[row["test"]], found, group, reference))
    names = [row["test"].replace("_", "-") for row in rows]
    chances = {}
    if model.settings.sampled:
        for prior, own in model.results["posterior_margins"].groupby("prior", sort=False):
            by_key = own.set_index(["contrast", "test"])["probability"]
            chances[prior] = [fmt.probability(by_key[row["contrast"], row["test"]]) for row in rows]
    if len(verdicts) > _MOST_VERDICTS:
        shown = sum(verdict.shown for verdict in verdicts)
        were = f"{shown or 'none'} {'were' if shown > 1 else 'was'}"
        answer, sentences = [f"Of {len(verdicts)} claims about a margin, {were} shown."], []
    else:
        answer = [verdict.answer() for verdict in verdicts]
        sentences = [verdict.explanation() for verdict in verdicts if not several]
        what = [f"{n} of {label}" if several else n for n, label in zip(names, labels, strict=True)]
        sentences += [
            f"{fmt.capital(under(prior))}, the probability was "
            f"{fmt.listing([f'{p} for {claim}' for p, claim in zip(own, what, strict=True)])}."
            for prior, own in chances.items()
        ]
    if len(rows) < len(model.results["margins"]):
        answer.append("The other contrasts have no interval, so their margins could not be tested.")
    if pooled:
        answer.append(f"The margin is on the {model.measure.name}{pooled}.")
    joint = f"The margins' limits and p were {model.adjustment}-adjusted." * several
    tests = [verdict.test for verdict in verdicts]
    columns = {
        "Comparison": [fmt.capital(f"{row['level']} vs {row['reference']}") for row in rows],
        "Claim": [
            f"{fmt.capital(n)} {'within' if v.is_equivalence else 'at'} {v.bounds}"
            for n, v in zip(names, verdicts, strict=True)
        ],
        "Verdict": ["Shown" if verdict.shown else "Not shown" for verdict in verdicts],
        f"{fmt.capital(measure_label(model.measure))} (CI)": cells(tests),
        "Level": [fmt.level_percent(test.level) for test in tests],
        "One-sided p": map(p_cell, tests),
        **{f"Probability {under(prior)}": own for prior, own in chances.items()},
    }
    methods = [*dict.fromkeys(verdict.method() for verdict in verdicts), joint]
    notes = [joint, "Each probability is of that claim alone." * (several and bool(chances))]
    return Part(
        answer,
        [" ".join(sentences)],
        methods,
        tables=[table("margins", "Margins", columns, notes, words=3)],
    )
