"""An analysis's figures and wording, from its saved results."""

from dataclasses import asdict, replace
from typing import Any

from twinfer import kinds
from twinfer.bayes.draws import load_draws
from twinfer.pipeline.saved import load_analysis, load_data, to_json
from twinfer.pipeline.task import Task
from twinfer.plotting.chart import Chart
from twinfer.plotting.save import file_stem, save_figure
from twinfer.plotting.style import house_style
from twinfer.present.rows import rows_sentence
from twinfer.present.view import View

# The page embeds SVG and the Word document PNG, whichever formats the user keeps.
_EMBEDDED = ("svg", "png")


def run(task: Task) -> None:
    given, name = task.arguments, task.slot.name
    settings, style = given["settings"], given["style"]
    results = load_analysis(task.store, name, settings.sampled)
    if settings.sampled and (draws := task.store.results / name / "draws.nc").exists():
        results = replace(results, draws=load_draws(draws))
    view = View(name, settings, results, lambda: load_data(task), given["labels"], given["units"])
    stems: set[str] = set()
    with house_style(style["width"], style["font_size"]):
        charts = kinds.load(settings.kind, "figures").draw(view)
        pictures = [_save(task, chart, file_stem(chart.name, stems)) for chart in charts]
    section = kinds.load(settings.kind, "wording").write(view)
    written = {"section": asdict(section), "pictures": pictures, "rows": rows_sentence(view)}
    task.private("section.json").write_bytes(to_json(written))


def _save(task: Task, chart: Chart, stem: str) -> dict[str, Any]:
    style = task.arguments["style"]
    paths = {}
    for ending in sorted({*style["formats"], *_EMBEDDED}):
        file = f"{stem}.{ending}"
        wanted = ending in style["formats"]
        paths[ending] = task.public(f"figures/{file}") if wanted else task.private(file)
    save_figure(chart.figure, paths, style["dpi"])
    files = {ending: paths[ending].relative_to(task.staged).as_posix() for ending in _EMBEDDED}
    width, height = chart.figure.get_size_inches()
    return {"caption": chart.caption, "role": chart.role, "inches": [width, height], **files}
