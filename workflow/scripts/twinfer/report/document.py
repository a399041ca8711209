"""The whole report's content, before it takes the form of a page or a Word document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from twinfer.present.section import Check, Section


@dataclass(frozen=True)
class Picture:
    caption: str
    role: str
    inches: Sequence[float]
    svg: Path | None
    png: Path


@dataclass(frozen=True)
class Entry:
    """An analysis: its section, or the failure that stands in its place."""

    name: str
    title: str
    settings: str
    section: Section | None = None
    rows: str = ""
    pictures: Sequence[Picture] = ()
    files: Sequence[str] = ()
    failure: str = ""

    @property
    def heading(self) -> str:
        """An analysis that has no title of its own goes by its question."""
        return self.section.question if self.section and self.title == self.name else self.title

    @property
    def warnings(self) -> list[Check]:
        return self.checks(False)

    def checks(self, passed: bool | None) -> list[Check]:
        made = self.section.checks if self.section else []
        return [check for check in made if check.passed is passed]

    def pictures_of(self, role: str) -> list[Picture]:
        return [picture for picture in self.pictures if picture.role == role]


@dataclass(frozen=True)
class Source:
    """A data file, and how it was read."""

    name: str
    path: str
    sha256: str | None
    notes: Sequence[str]


@dataclass(frozen=True)
class Document:
    title: str
    seed: int
    entries: Sequence[Entry]
    sources: Sequence[Source]
    versions: dict[str, str] = field(default_factory=dict)

    def methods(self, entry: Entry, section: Section) -> str:
        """The paragraph to paste, with the versions of the libraries that it rests on."""
        cited = " ".join([section.methods, *section.conventions, *section.references]).lower()
        names = ["Python", "NumPy", "SciPy"]
        names += [name for name in ("statsmodels", "emcee") if name in cited]
        used = [f"{name} {found}" for name in names if (found := self.versions.get(name.lower()))]
        return (
            " ".join([entry.rows, section.methods, *section.conventions])
            + " The analysis was run with twinfer "
            f"{self.versions['twinfer']} ({', '.join(used)}), with random seed {self.seed}."
        )


def with_roles(rows: Sequence[Sequence[str]]) -> Iterator[tuple[Sequence[str], str]]:
    """Each row with "member" if it is indented, "group" if it heads such rows, or else ""."""
    indented = [cells[0].startswith("\u2003") for cells in rows] + [False]
    for position, cells in enumerate(rows):
        yield cells, "member" if indented[position] else "group" if indented[position + 1] else ""
