"""An analysis's figures and wording, from its saved results."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from twinfer import kinds
from twinfer.formatting import smallest_p
from twinfer.pipeline.colour import coloured
from twinfer.pipeline.saved import load_analysis, load_data, load_table, to_json
from twinfer.pipeline.task import Task
from twinfer.plotting.chart import Chart
from twinfer.plotting.save import finished, save_figure
from twinfer.plotting.style import house_style
from twinfer.present.rows import rows_sentence
from twinfer.present.section import Section
from twinfer.present.view import View


def run(task: Task) -> None:
    view = load_view(task)
    load = partial(kinds.load, view.settings.kind)
    present(task, view, partial(load("figures").draw, view), partial(load("wording").write, view))


def present(
    task: Task, view: View, draw: Callable[[], Iterable[Chart]], write: Callable[[], Section]
) -> None:
    given = task.arguments
    with smallest_p(given["smallest_p"]), house_style(**given["style"]):
        pictures = [_save(task, *named) for named in finished(draw(), given["asked"]).items()]
        section = write()
    written = {"section": asdict(section), "pictures": pictures, "rows": rows_sentence(view)}
    task.private("section.json").write_bytes(to_json(written))


def named_view(task: Task) -> View:
    given, name = task.arguments, task.slot.name
    results = load_analysis(task.store, name, given["settings"].sampled)
    names = given["labels"], given["units"], given["subjects"], given["population"], given["notes"]
    return View(name, given["settings"], results, lambda: load_data(task), *names)


def load_view(task: Task) -> View:
    view = named_view(task)
    if view.settings.sampled and (draws := task.store.results / view.name / "draws.nc").exists():
        # Imported here, so that a classical study does not wait for HDF5.
        from twinfer.bayes.draws import load_draws

        view = replace(view, results=replace(view.results, draws=load_draws(draws)))
    given = task.arguments
    wanted, found = given["style"]["colour"], (given["colour"] or [])[:1]
    # The study's colour passes over a dataset that lacks the column.
    if wanted and (found or "colour" in given["asked"]):
        return coloured(view, load_table(task, *found), wanted)
    return view


def _save(task: Task, stem: str, chart: Chart) -> dict[str, Any]:
    style = task.arguments["style"]
    # The page embeds SVG and the Word document PNG, whichever formats the user keeps.
    kept, embedded = style["formats"], ["svg", "png"]
    if chart.role == "diagnostic":
        kept, embedded = ["png"] if "png" in kept else kept[:1], ["png"]
    paths = {ending: task.private(f"{stem}.{ending}") for ending in embedded if ending not in kept}
    paths |= {ending: task.public(f"figures/{stem}.{ending}") for ending in kept}
    save_figure(chart.figure, paths, style["dpi"])
    files = {ending: paths[ending].relative_to(task.staged).as_posix() for ending in embedded}
    inches = chart.figure.get_size_inches().tolist()
    return {"caption": chart.whole_caption, "role": chart.role, "inches": inches, **files}
