"""The study's report, workbook and record, from what each analysis saved."""

import json
from pathlib import Path
from typing import Any

import yaml

from twinfer.errors import UserError
from twinfer.pipeline.privacy import Censor, public_path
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
    store = task.store
    record, censor = _made_public(store, task.arguments["record"])
    entries = [_entry(store, name, own, censor) for name, own in record["analyses"].items()]
    sources = [_source(store, name, own, censor) for name, own in record["datasets"].items()]
    top = record["settings"]
    document = Document(top["title"], top["seed"], entries, sources, record["versions"])
    write_page(document, task.output("report.html"))
    write_word(document, task.output("report.docx"))
    tables = ((entry.name, entry.title, _tables(store, entry)) for entry in entries)
    write_workbook(tables, task.output("tables.xlsx"))
    failed = {entry.name: entry.failure for entry in entries if entry.failure}
    text = json.dumps(record | {"failed": failed}, indent=2, ensure_ascii=False)
    task.output("record.json").write_text(text + "\n", encoding="utf-8")


def _made_public(store: Store, record: dict[str, Any]) -> tuple[dict[str, Any], Censor]:
    """The record without folders outside the study, and the censor of the study's messages."""
    datasets, paths, columns = {}, [], []
    for name, settings in record["datasets"].items():
        own = {key: settings[key] for key in ("path", "catalogue") if key in settings}
        datasets[name] = settings | {key: public_path(path) for key, path in own.items()}
        paths += list(own.values())
        columns += [column["name"] for column in _summary(store, name).get("columns", [])]
    record = record | {"datasets": datasets}
    return record, Censor([record, columns], paths)


def _entry(store: Store, name: str, settings: dict[str, Any], censor: Censor) -> Entry:
    title = settings.get("title") or name
    given = {key: value for key, value in settings.items() if value != {}}
    resolved = yaml.safe_dump(given, allow_unicode=True, sort_keys=False, default_flow_style=None)
    slots = [Slot(stage, name) for stage in ANALYSIS_STAGES]
    if not settings.get("bayes"):
        slots.remove(Slot("posterior", name))
    if failure := store.failure(slots):
        return Entry(name, title, resolved, failure=censor(failure))
    written = json.loads(store.private(slots[-1], "section.json").read_bytes())
    parts = written["section"]
    parts["tables"] = [Table(**table) for table in parts["tables"]]
    parts["checks"] = [Check(**check) for check in parts["checks"]]
    pictures = [
        Picture(**saved | {form: _image(store, saved.get(form)) for form in ("svg", "png")})
        for saved in written["pictures"]
    ]
    manifests = filter(None, map(store.manifest, slots))
    files = [path.removeprefix(f"{name}/") for manifest in manifests for path in manifest.public]
    return Entry(name, title, resolved, Section(**parts), written["rows"], pictures, files)


def _image(store: Store, name: str | None) -> Any:
    """A saved path is not trusted, for it could put any file of this machine in the report."""
    if name and not (store.file(name) and Path(name).suffix in (".svg", ".png")):
        raise UserError("A saved picture is not twinfer's own. Delete .twinfer/, and run again.")
    return name and store.root / name


def _tables(store: Store, entry: Entry) -> dict[str, Any]:
    sampled = "posterior.csv" in entry.files
    return load_analysis(store, entry.name, sampled).tables if entry.section else {}


def _summary(store: Store, dataset: str) -> dict[str, Any]:
    manifest = store.manifest(Slot("ingest", dataset))
    return manifest.summary if manifest else {}


def _source(store: Store, name: str, settings: dict[str, Any], censor: Censor) -> Source:
    notes = _summary(store, name).get("reading") or ["It could not be read."]
    return Source(name, settings["path"], settings["sha256"], [*map(censor, notes)])
