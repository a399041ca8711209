"""The study's report, workbook and record, from what each analysis saved."""

import json
from typing import Any

import yaml

from twinfer.pipeline.saved import load_analysis
from twinfer.pipeline.step import ANALYSIS_STAGES, Slot
from twinfer.pipeline.store import Store
from twinfer.pipeline.task import Task
from twinfer.present.section import Check, Section, Table
from twinfer.report.document import Document, Entry, Picture, Source
from twinfer.report.page import write_page
from twinfer.report.word import write_word
from twinfer.report.workbook import write_workbook


def run(task: Task) -> None:
    store, record = task.store, task.arguments["record"]
    entries = [_entry(store, name, settings) for name, settings in record["analyses"].items()]
    sources = [_source(store, name, settings) for name, settings in record["datasets"].items()]
    top = record["settings"]
    document = Document(top["title"], top["seed"], entries, sources, record["versions"])
    write_page(document, task.output("report.html"))
    write_word(document, task.output("report.docx"))
    tables = ((entry.name, entry.title, _tables(store, entry)) for entry in entries)
    write_workbook(tables, task.output("tables.xlsx"))
    failed = {entry.name: entry.failure for entry in entries if entry.failure}
    text = json.dumps(record | {"failed": failed}, indent=2, ensure_ascii=False)
    task.output("record.json").write_text(text + "\n", encoding="utf-8")


def _entry(store: Store, name: str, settings: dict[str, Any]) -> Entry:
    title = settings.get("title") or name
    given = {key: value for key, value in settings.items() if value != {}}
    resolved = yaml.safe_dump(given, allow_unicode=True, sort_keys=False, default_flow_style=None)
    slots = [Slot(stage, name) for stage in ANALYSIS_STAGES]
    if not settings.get("bayes"):
        slots.remove(Slot("posterior", name))
    if failure := store.failure(slots):
        return Entry(name, title, resolved, failure=failure)
    written = json.loads(store.private(slots[-1], "section.json").read_bytes())
    parts = written["section"]
    parts["tables"] = [Table(**table) for table in parts["tables"]]
    parts["checks"] = [Check(**check) for check in parts["checks"]]
    pictures = [
        Picture(**picture | {ending: store.results / picture[ending] for ending in ("svg", "png")})
        for picture in written["pictures"]
    ]
    owned = (path for manifest in map(store.manifest, slots) if manifest for path in manifest.files)
    files = [path.removeprefix(f"{name}/") for path in owned if path.startswith(f"{name}/")]
    return Entry(name, title, resolved, Section(**parts), written["rows"], pictures, files)


def _tables(store: Store, entry: Entry) -> dict[str, Any]:
    sampled = "posterior.csv" in entry.files
    return load_analysis(store, entry.name, sampled).tables if entry.section else {}


def _source(store: Store, name: str, settings: dict[str, Any]) -> Source:
    manifest = store.manifest(Slot("ingest", name))
    notes = manifest.summary.get("reading") if manifest else None
    return Source(name, settings["path"], settings["sha256"], notes or ["It could not be read."])
