"""The study's report, workbook and record, from what each analysis saved."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from twinfer.config.manuscript import ManuscriptSettings
from twinfer.errors import UserError
from twinfer.pipeline.extras import load_extras
from twinfer.pipeline.privacy import Censor, public_path
from twinfer.pipeline.saved import load_arrow_tables
from twinfer.pipeline.step import ANALYSIS_STAGES, DATASET_STAGES, Slot
from twinfer.pipeline.store import Store
from twinfer.pipeline.task import Task
from twinfer.present.section import Check, Section, Table
from twinfer.report.document import Document, Entry, Picture, Source, without_observations
from twinfer.report.manuscript import write_documents
from twinfer.report.page import write_page
from twinfer.report.workbook import write_workbook


def run(task: Task) -> None:
    store = task.store
    record, censor = _made_public(store, task.arguments["record"])
    entries = [_entry(store, name, own, censor) for name, own in record["analyses"].items()]
    sources = [_source(store, name, own, censor) for name, own in record["datasets"].items()]
    top = record["settings"]
    extras = list(load_extras(task, record))
    document = Document(top["title"], top["seed"], entries, sources, record["versions"], extras)
    write_page(document, task.output("report.html"))
    write_documents(document, task.output("report.docx"), task.output("supplement.docx"))
    tables = ((entry.name, entry.heading, _tables(store, entry)) for entry in entries)
    write_workbook(tables, task.output("tables.xlsx"))
    failed = {entry.name: entry.failure for entry in entries if entry.failure}
    text = json.dumps(record | {"failed": failed}, indent=2, ensure_ascii=False)
    task.output("record.json").write_text(text + "\n", encoding="utf-8", newline="\n")


def _made_public(store: Store, record: dict[str, Any]) -> tuple[dict[str, Any], Censor]:
    """The record without folders outside the study, and the censor of the study's messages."""
    datasets, paths, names = {}, [], []
    for name, settings in record["datasets"].items():
        own = {key: settings[key] for key in ("path", "catalogue") if key in settings}
        datasets[name] = settings | {key: public_path(path) for key, path in own.items()}
        if "files" in settings:
            # The files that a pattern matches are often named after people.
            digests = sorted(filter(None, datasets[name].pop("files").values()))
            datasets[name]["sha256"] = hashlib.sha256("".join(digests).encode()).hexdigest()
        paths += [*own.values()]
        for summary in filter(None, _summaries(store, name)):
            names += summary["public"]
            names += [each[key] for each in summary["columns"] for key in ("name", "label", "unit")]
    record = record | {"datasets": datasets}
    return record, Censor([record, names], paths)


def _entry(store: Store, name: str, settings: dict[str, Any], censor: Censor) -> Entry:
    given = {key: value for key, value in settings.items() if value != {} and key != "figure"}
    # Lists stay on one line, but a block of single values must not.
    flow = None if any(isinstance(value, list | dict) for value in given.values()) else False
    resolved = yaml.safe_dump(given, allow_unicode=True, sort_keys=False, default_flow_style=flow)
    manuscript = ManuscriptSettings(**settings.get("manuscript", {}))
    entry = Entry(name, settings.get("title"), resolved, manuscript=manuscript)
    slots = [Slot(stage, name) for stage in ANALYSIS_STAGES]
    if not settings.get("bayes"):
        slots.remove(Slot("posterior", name))
    if failure := store.failure(slots):
        return replace(entry, failure=censor(failure))
    written = json.loads(store.private(slots[-1], "section.json").read_bytes())
    parts = written["section"]
    parts["tables"] = [Table(**table) for table in parts["tables"]]
    parts["checks"] = [Check(**check) for check in parts["checks"]]
    section = without_observations(Section(**parts))
    pictures = [
        Picture(**saved | {form: _image(store, saved.get(form)) for form in ("svg", "png")})
        for saved in written["pictures"]
    ]
    manifests = filter(None, map(store.manifest, slots))
    files = [path.removeprefix(f"{name}/") for manifest in manifests for path in manifest.public]
    return replace(entry, section=section, rows=written["rows"], pictures=pictures, files=files)


def _image(store: Store, name: str | None) -> Any:
    """A saved path is not trusted, for it could put any file of this machine in the report."""
    if name and not (store.file(name) and Path(name).suffix in (".svg", ".png")):
        raise UserError("A saved picture is not twinfer's own. Delete .twinfer/, and run again.")
    return name and store.root / name


def _tables(store: Store, entry: Entry) -> dict[str, Any]:
    tables = load_arrow_tables(store, Slot("classical", entry.name)) if entry.section else {}
    if "posterior.csv" in entry.files:
        tables |= load_arrow_tables(store, Slot("posterior", entry.name))
    return tables


def _summaries(store: Store, dataset: str) -> list[dict[str, Any]]:
    """What reading a dataset found and then, if it has steps, what those did."""
    manifests = (store.manifest(Slot(stage, dataset)) for stage in DATASET_STAGES)
    return [manifest.summary for manifest in manifests if manifest]


def _source(store: Store, name: str, settings: dict[str, Any], censor: Censor) -> Source:
    summaries = _summaries(store, name)
    notes = [note for each in summaries for note in each.get("reading", []) + each.get("made", [])]
    notes += ["It could not be read or prepared."] * (not all(summaries))
    public = [*map(censor, dict.fromkeys(notes))]
    return Source(name, settings.get("path"), settings.get("sha256"), public)
