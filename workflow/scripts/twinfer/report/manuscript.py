"""What goes in the two Word documents: the manuscript's part, and the supplement."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from twinfer.formatting import listing
from twinfer.present.section import Section, Table
from twinfer.report.document import Document, Entry
from twinfer.report.methods import FULL_STOP, references, study_methods
from twinfer.report.word import Label, Word

_FAILED = "This analysis failed, and has no results. See report.html."
_OUTCOMES = {False: "Warning", None: "Not checked", True: "Passed"}


def write_documents(document: Document, manuscript_path: Path, supplement_path: Path) -> None:
    manuscript = Word(document.title)
    supplement = Word(f"Supplement to: {document.title}", series="S")
    _write_methods(manuscript, document)
    manuscript.heading("Results")
    for number, heading, entry in document.headed():
        manuscript.heading(f"{number}. {heading}", level=2)
        if entry.section:
            further = _write_rest(supplement, f"{number}. {heading}", entry)
            _write_results(manuscript, entry, entry.section, further)
        else:
            manuscript.text(lead=_FAILED)
    for number, extra in document.numbered_extras():
        manuscript.heading(f"{number}. {extra.heading}", level=2)
        if extra.text:
            manuscript.text(extra.text)
        for table in extra.tables:
            manuscript.table(manuscript.label("Table"), table)
        for picture in extra.pictures:
            manuscript.picture(manuscript.label("Figure"), picture)
    if cited := references(document):
        manuscript.heading("References")
        for reference in cited:
            manuscript.text(reference, style="Reference")
    _write_record(supplement, document)
    manuscript.save(manuscript_path)
    supplement.save(supplement_path)


def _write_methods(word: Word, document: Document) -> None:
    word.heading("Methods")
    word.heading("Statistical analysis", level=2)
    for passage in study_methods(document):
        word.text(" ".join(passage.sentences), lead=passage.lead)


def _write_results(word: Word, entry: Entry, section: Section, further: list[Label]) -> None:
    tables = {word.label("Table"): table for table in entry.manuscript_tables}
    pictures = {word.label("Figure"): picture for picture in entry.manuscript_pictures}
    paragraphs = [section.answer, *filter(None, section.paragraphs)]
    paragraphs[-1] = f"{paragraphs[-1]} {_pointers(entry, further)}".strip()
    word.text(*_citing(paragraphs[0], [*tables, *pictures]))
    for paragraph in paragraphs[1:]:
        word.text(paragraph)
    for label, table in tables.items():
        word.table(label, table, subject=entry.title)
    for label, picture in pictures.items():
        word.picture(label, picture)


def _citing(text: str, labels: list[Label]) -> list[str | Label]:
    """The first sentence cites them, within its own closing brackets if it has some."""
    if not labels:
        return [text]
    first, *rest = FULL_STOP.split(text, maxsplit=1)
    opening = f"{first[:-2]}; " if first.endswith(").") else f"{first.removesuffix('.')} ("
    listed: list[Any] = [piece for label in labels for piece in (", ", label)]
    return [opening, *listed[1:], " ".join([").", *rest])]


def _pointers(entry: Entry, further: list[Label]) -> str:
    """A warning's advice is for the author, so the manuscript only says where to find it."""
    said = []
    if names := [*dict.fromkeys(f"“{check.name}”" for check in entry.warnings)]:
        checks, further = further[0], further[1:]
        subject = "The checks {} gave warnings" if names[1:] else "The check {} gave a warning"
        said.append(f"{subject.format(listing(names))} ({checks}).")
    if spans := [span for what in ("Table", "Figure") if (span := _span(what, further))]:
        said.append(f"Further details are in {listing(spans)}.")
    return " ".join(said)


def _span(what: str, labels: Sequence[Label]) -> str:
    """`Table S1`, `Tables S1 and S2`, `Tables S1 to S3`."""
    numbers = [f"{label.series}{label.number}" for label in labels if label.what == what]
    if len(numbers) > 2:
        return f"{what}s {numbers[0]} to {numbers[-1]}"
    return f"{what}{'s' * (len(numbers) - 1)} {listing(numbers)}" if numbers else ""


def _write_rest(word: Word, heading: str, entry: Entry) -> list[Label]:
    """All that the manuscript leaves out, with the checks first."""
    checks = [
        [check.name, outcome, check.text]
        for passed, outcome in _OUTCOMES.items()
        for check in entry.checks(passed)
    ]
    tables = [Table("Checks", ["Check", "Outcome", "Finding"], checks, "", 3)] * bool(checks)
    tables += [table for table in entry.tables.values() if table not in entry.manuscript_tables]
    pictures = [picture for picture in entry.pictures if picture not in entry.manuscript_pictures]
    if tables or pictures:
        word.heading(heading)
    labels = []
    for table in tables:
        labels.append(word.label("Table"))
        word.table(labels[-1], table)
    for picture in sorted(pictures, key=lambda picture: picture.role == "diagnostic"):
        labels.append(word.label("Figure"))
        word.picture(labels[-1], picture)
    return labels


def _write_record(word: Word, document: Document) -> None:
    word.heading("Data and software")
    for source in document.sources:
        word.text(" ".join(source.notes), lead=source.name)
        if source.sha256:
            word.text(f"{source.path}: SHA-256 {source.sha256}", style="Note")
    versions = [" ".join(pair) for pair in sorted(document.versions.items())]
    word.text(f"{', '.join(versions)}. The random seed was {document.seed}.", lead="Software")
