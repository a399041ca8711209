"""Subgroups in words, a table and a forest plot. No subgroup's own p is ever shown."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from twinfer import formatting as fmt
from twinfer.estimates import Estimate
from twinfer.plotting.chart import Chart
from twinfer.present.forest import forest
from twinfer.present.model.answer import pooled_over
from twinfer.present.model.part import Part
from twinfer.present.model.view import ModelView
from twinfer.present.section import Table
from twinfer.present.sentences import quote
from twinfer.present.tables import side_by_side, table
from twinfer.regression.facts import Effect, Subgroups
from twinfer.results import Losses

_MOST_QUOTED = 4
_SHRUNK = (
    "Subgroups' estimates were also shrunk by a normal hierarchical model (Jones et al. 2011), "
    "with a flat prior on their mean, and on their SD a half-normal one scaled by the overall "
    "standard error times √n / 8."
)
_JONES = (
    "Jones HE, Ohlssen DI, Neuenschwander B, Racine A, Branson M (2011). Bayesian models for "
    "subgroup analysis in clinical trials. Clinical Trials 8, 129–143."
)


class SubgroupView:
    """Each level of the focus against its reference; the CSV file has any other pairs."""

    def __init__(self, model: ModelView) -> None:
        self.tested, model = model.measure.name, model.leading
        self.model, self.view, self.facts = model, model.view, model.results.fact(Subgroups)
        self.levels = model.design.levels.get(self.facts.focus, ["all"])
        overall = {effect.name: effect for effect in model.structure.effects}
        self.effects = {
            contrast: overall[name]
            for contrast, name in self.facts.effects.items()
            if name in overall and self._groups(overall[name])[-1] == self.levels[0]
        }
        saved = model.results["subgroups"]
        saved = saved.assign(**model.results.tables.get("subgroup_effects", pd.DataFrame()))
        self.rows = saved[saved["contrast"].isin(self.effects)].to_dict("records")
        self.tests = {row["by"]: row for row in self.rows}
        self.totals = model.results["subgroup_totals"].set_index(["by", "level", "group"])
        self.shrinks = model.settings.sampled and bool(saved["shrunk"].notna().any())
        tallied = model.tallied(self.totals)
        self.headings = [fmt.capital(tallied)] if len(tallied) > 1 else [tallied]
        if len(self.levels) == 2:
            self.headings = [fmt.capital(f"{level}, {tallied}") for level in self.levels[::-1]]

    def _groups(self, effect: Effect) -> Sequence[str]:
        """Those that `subgroup_totals` has for it."""
        return (self.facts.focus in self.model.design.levels and effect.levels) or ["all"]

    def estimates(self, row: dict[Any, Any]) -> list[Estimate]:
        term = repr([row[key] for key in ("by", "level", "contrast")])
        given = {"measure": self.model.measure, "level": self.view.settings.confidence}
        span = row["shrunk"], row["shrunk_lower"], row["shrunk_upper"]
        own = Estimate.of(row, term, **given)
        shrunk = Estimate(term, *span, measure=own.measure, level=own.level, prior="default")
        return [self.model.effect_scale(each) for each in [own, *[shrunk] * self.shrinks]]

    def label(self, row: dict[Any, Any]) -> str:
        level = fmt.with_unit(row["level"], self.view.unit(row["by"]))
        versus = self.model.row_label(self.effects[row["contrast"]])[1]
        return f"{level}: {versus}" if len(self.effects) > 1 else level

    def counts(self, row: dict[Any, Any]) -> list[str]:
        groups = self._groups(self.effects[row["contrast"]])
        each = [self.model.tally(self.totals.loc[row["by"], row["level"], g]) for g in groups]
        return each if len(self.headings) > 1 else [" vs ".join(each)]

    @property
    def subject(self) -> str:
        """`for active vs placebo`."""
        first, *others = self.effects.values()
        along = "between levels of" if first.levels else "along"
        return (
            f"{along} {self.view.label(first.column)}" if others else self.model.comparison(first)
        )

    @property
    def title(self) -> str:
        return f"{self.model.effect_of} {self.subject}, by subgroup"

    def notes(self) -> Iterator[str]:
        model = self.model
        if others := model.labels(model.adjusted_for(self.facts.focus), most=6):
            yield f"Estimates are adjusted for {others}."
        if pooled := pooled_over(model, self.facts.focus):
            own = model.labels(filter(self.tests.get, model.design.partners(self.facts.focus)))
            yield f"Estimates are{pooled}{f', except in the subgroups by {own}' * bool(own)}."
        yield "Limits in subgroups are not adjusted for multiplicity."
        yield f"Interactions are tested on the {self.tested}." * (self.tested != model.measure.name)
        yield "Bayesian estimates in subgroups are shrunk toward the overall effect." * self.shrinks
        if (model.results.fact(Losses).people or math.inf) < self.view.n:
            whom = self.view.subjects.replace("observations", "subjects")
            yield f"Counts are of observations, and not of {whom}."
        lacking = any(math.isnan(row["estimate"]) for row in self.rows)
        yield "A dash marks a subgroup whose data give no estimate." * lacking
        for by, lost in self.facts.missing.items():
            if lost:
                yield (
                    f"{fmt.capital(self.view.label(by))} is missing for {fmt.count(lost)} of "
                    f"{fmt.count(self.view.n)}, left out of its subgroups alone."
                )
        if penalised := model.labels(self.facts.penalised):
            where = " where maximum likelihood gives none" * (self.tested != model.measure.name)
            yield f"Because of separation, the estimates by {penalised} are Firth's{where}."


def subgroups_part(model: ModelView) -> Part:
    if not model.results.has(Subgroups):
        return Part()
    if not (s := SubgroupView(model)).rows:
        return Part(["These data give no overall effect to compare between subgroups."])
    methods = (
        f"Subgroups by {model.labels(s.tests)} were compared by adding "
        f"{'each in turn' if len(s.tests) > 1 else 'it'}, and its interaction with "
        f"{s.view.label(s.facts.focus)}, to the model."
    )
    return Part(
        list(_answer(s)),
        methods=[methods],
        conventions=[_SHRUNK * s.shrinks],
        tables=[_table(s)],
        references=[_JONES * s.shrinks],
    )


def _answer(s: SubgroupView) -> Iterator[str]:
    model, alpha = s.model, 1 - s.view.settings.confidence
    tests = {by: row for by, row in s.tests.items() if not math.isnan(row["p_interaction"])}
    clear = [by for by, row in tests.items() if row["p_interaction_adjusted"] < alpha]

    def p_of(by: str) -> str:
        own, adjusted = tests[by]["p_interaction"], tests[by]["p_interaction_adjusted"]
        allowed = f"; Holm-adjusted {fmt.p_equals(adjusted)}" * (own < alpha and len(tests) > 1)
        return f"{s.view.label(by)} (interaction {fmt.p_equals(own)}{allowed})"

    for by in clear:
        rows = [row for row in s.rows if row["by"] == by and not math.isnan(row["estimate"])]
        each = [
            f"{quote(s.estimates(row)[0], p=False)} {model.condition({by: row['level']})}"
            for row in rows
            if len(s.effects) == 1 and len(rows) <= _MOST_QUOTED
        ]
        it = "it" if s.tested == model.measure.name else f"the {model.measure.name}"
        partners = model.design.partners(s.facts.focus)
        pooled = pooled_over(model, s.facts.focus) * (by not in partners)
        where = f": {f'{pooled[1:]}, ' * bool(pooled)}{it} was {fmt.listing(each)}" * bool(each)
        yield f"The {s.tested} {s.subject} varied with {p_of(by)}{where}."
    if unclear := [p_of(by) for by in tests if by not in clear]:
        yield (
            f"The data did not show that the {s.tested} varied with "
            f"{fmt.listing(unclear, 'or')}, which does not rule that out."
        )
    if untested := [by for by in s.tests if by not in tests]:
        which = f"interaction{'s' * bool(untested[1:])} with {model.labels(untested)}"
        yield f"The {which} could not be tested."


def _table(s: SubgroupView) -> Table:
    first = [at == 0 or s.rows[at - 1]["by"] != row["by"] for at, row in enumerate(s.rows)]
    found = side_by_side([each for row in s.rows for each in s.estimates(row)], "Level", p=False)
    columns = {
        "Subgroup": [
            fmt.capital(s.view.label(r["by"])) * new for r, new in zip(s.rows, first, strict=True)
        ],
        "Level": [fmt.capital(s.label(row)) for row in s.rows],
        **dict(zip(s.headings, zip(*map(s.counts, s.rows), strict=True), strict=True)),
        **dict(list(found.items())[1:]),
        "Interaction p": [
            fmt.p_value(r["p_interaction"]) * new for r, new in zip(s.rows, first, strict=True)
        ],
    }
    return table("subgroups", s.title, columns, s.notes(), words=2)


def subgroups_chart(model: ModelView) -> Chart | None:
    if not model.results.has(Subgroups) or not (s := SubgroupView(model)).rows:
        return None
    model, found, grouped, counts = s.model, [], {}, {}
    for effect in s.effects.values():
        own = model.adjusted(effect)[:2]
        found += [replace(each, prior=each.prior and "default") for each in own]
        label = model.row_label(effect)[1] if len(s.effects) > 1 else "All"
        grouped[own[0].term] = "Overall", label
        each = model.tallies(effect)
        counts[own[0].term] = each if len(s.headings) > 1 else [" vs ".join(each)]
    for row in s.rows:
        found += (own := s.estimates(row))
        tested = f" (interaction {fmt.p_equals(row['p_interaction'])})"
        heading = s.view.label(row["by"]) + tested * (not math.isnan(row["p_interaction"]))
        grouped[own[0].term], counts[own[0].term] = (heading, s.label(row)), s.counts(row)
    caption = " ".join(filter(None, s.notes()))
    if next(iter(s.effects.values())).simultaneous:
        caption += f" Overall confidence limits are {model.adjustment}-adjusted."
    sizes, cells = s.view.sizes, (s.headings, counts)
    return forest("subgroups", s.title, sizes, found, caption, grouped=grouped, counts=cells)
