"""The whole report's content, before it takes the form of a page or a Word document."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from twinfer.config.manuscript import ManuscriptSettings
from twinfer.errors import UserError, suggestion
from twinfer.formatting import listing
from twinfer.present.section import Check, Section, Table

Item = TypeVar("Item")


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
    title: str | None
    settings: str
    section: Section | None = None
    rows: str = ""
    pictures: Sequence[Picture] = ()
    files: Sequence[str] = ()
    failure: str = ""
    manuscript: ManuscriptSettings = field(default_factory=ManuscriptSettings)

    @property
    def heading(self) -> str:
        """An analysis that has no title of its own goes by its question."""
        return self.title or (self.section.question if self.section else self.name)

    @property
    def warnings(self) -> list[Check]:
        return self.checks(False)

    def checks(self, passed: bool | None) -> list[Check]:
        made = self.section.checks if self.section else []
        return [check for check in made if check.passed is passed]

    def pictures_of(self, role: str) -> list[Picture]:
        return [picture for picture in self.pictures if picture.role == role]

    @property
    def tables(self) -> dict[str, Table]:
        """By the names that `manuscript` takes."""
        named: dict[str, Table] = {}
        for table in self.section.tables if self.section else ():
            name = table.name or "_".join(re.findall(r"\w+", table.title.lower()))
            named[f"{name}_{len(named) + 1}" if name in named else name] = table
        return named

    @property
    def manuscript_tables(self) -> list[Table]:
        return self._chosen("tables", self.tables, list(self.tables.values())[:1])

    @property
    def manuscript_pictures(self) -> list[Picture]:
        named = {picture.png.stem: picture for picture in self.pictures}
        return self._chosen("figures", named, self.pictures_of("main"))

    def _chosen(self, setting: str, named: dict[str, Item], default: list[Item]) -> list[Item]:
        if (names := getattr(self.manuscript, setting)) is None:
            return default
        for name in names:
            if name not in named:
                raise UserError(
                    f'None of its {setting} is called "{name}". {suggestion(name, named)}',
                    f"analyses.{self.name}.manuscript.{setting}",
                )
        return [named[name] for name in dict.fromkeys(names)]


@dataclass(frozen=True)
class Extra:
    """A section of the user's own tables and figures."""

    heading: str
    text: str
    tables: Sequence[Table]
    pictures: Sequence[Picture]


def without_observations(section: Section) -> Section:
    """A table that lists observations by their lines stays out, whichever kind offers it."""
    return replace(section, tables=[each for each in section.tables if "Line" not in each.header])


@dataclass(frozen=True)
class Source:
    """A dataset: its file if it has one, and how it was read and made."""

    name: str
    path: str | None
    sha256: str | None
    notes: Sequence[str]


@dataclass(frozen=True)
class Document:
    title: str
    seed: int
    entries: Sequence[Entry]
    sources: Sequence[Source]
    versions: dict[str, str] = field(default_factory=dict)
    extras: Sequence[Extra] = ()

    def headed(self) -> list[tuple[int, str, Entry]]:
        """Each analysis with its number and heading. Names tell apart those that read alike."""
        headings = [entry.heading for entry in self.entries]
        return [
            (number, f"{heading} ({entry.name})" if headings.count(heading) > 1 else heading, entry)
            for number, (heading, entry) in enumerate(zip(headings, self.entries, strict=True), 1)
        ]

    def numbered_extras(self) -> list[tuple[int, Extra]]:
        return list(enumerate(self.extras, len(self.entries) + 1))

    def software(self, sections: Iterable[Section]) -> str:
        """With the versions of the libraries on which these sections rest."""
        texts = (text for s in sections for text in (s.methods, *s.conventions, *s.references))
        cited = " ".join(texts).lower()
        names = ["Python", "NumPy", "SciPy"]
        names += [name for name in ("emcee", "statsmodels") if name in cited]
        used = [f"{name} {found}" for name in names if (found := self.versions.get(name.lower()))]
        return (
            f"Results were computed, from random seed {self.seed}, by twinfer "
            f"{self.versions['twinfer']} with {listing(used)}."
        )
