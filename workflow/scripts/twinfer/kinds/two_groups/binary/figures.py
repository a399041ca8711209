"""Figures of a comparison of risks."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from twinfer import formatting as fmt
from twinfer.kinds.two_groups.binary.phrases import Risks
from twinfer.kinds.two_groups.phrases import equivalence_tests
from twinfer.kinds.two_groups.settings import Settings
from twinfer.plotting.chart import Chart
from twinfer.present import posterior_figures
from twinfer.present.forest import forest, mark_margins
from twinfer.present.sentences import named_quote
from twinfer.present.tables import series_name
from twinfer.present.view import View


def draw(view: View[Settings]) -> Iterator[Chart]:
    r = Risks(view)
    result = f"n = {r.counted}"
    result += f"; {named_quote(r.leading)}" * (not math.isnan(r.leading.estimate))
    risks = [
        replace(risk, term=f"{risk.term} ({fmt.count(events)}/{fmt.count(n)})")
        for risk, events, n in zip(r.risks, r.events, r.sizes, strict=True)
    ]
    title = f"{r.outcome} by {view.label(r.settings.group)}"
    chart = forest("risks", title, result, risks[::-1], axis=f"risk of {r.outcome}")
    chart.figure.axes[0].set_xlim(0, min(100, 110 * max(risk.upper for risk in risks)))
    yield replace(chart, role="main")
    if math.isnan(r.leading.estimate):
        return
    estimates = [replace(r.leading, term="classical")]
    estimates += [replace(found, term=series_name(found)) for found in r.posteriors]
    estimates += equivalence_tests(r.verdicts)
    margins = partial(mark_margins, claims=r.settings.claims, measure=r.measure)
    title = f"{r.outcome}: {r.other} against {r.reference}"
    yield forest("difference", title, result, estimates, axis=r.contrast, mark=margins)
    if r.settings.sampled:
        marks = {r.key: r.measure.null or 0}
        yield posterior_figures.densities(view, {r.key: fmt.capital(r.contrast)}, marks)
