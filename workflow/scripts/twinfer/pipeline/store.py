"""What `results/` and the cache hold, and the only code that changes them.

Each slot has a manifest that lists the files it owns. A file is listed before it appears and
appears whole, so whenever a run is cut short the next one can tell what is finished. A file in
`results/` is deleted only if its content is as listed; any other is the user's, and is moved only
from a result's own place.
"""

import contextlib
import itertools
import json
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter

from twinfer.config.study import CHECKSUMS, STUDY_FILES
from twinfer.pipeline.digests import Digests, file_digest
from twinfer.pipeline.folders import is_link, obstacle, plain_file, remove, write_whole
from twinfer.pipeline.step import ANALYSIS_STAGES, CACHE, RESULTS, Slot, Stage, Step
from twinfer.pipeline.system import InUse, is_in_use

EDITED = "results-edited"
_MANIFEST = "manifest.json"
_HEADING = "# The files that twinfer made. `sha256sum -c checksums.txt` checks them.\n"
_PUBLIC = f"{RESULTS}/"
# Version 0.1 kept its cache here, and hidden lists of files in each analysis's folder.
_OLD_CACHE = ".steps"


@dataclass(frozen=True)
class Manifest:
    key: str
    basis: dict[str, Any]
    files: dict[str, str] = field(default_factory=dict)
    """Paths in the study, each with its digest."""
    failure: str | None = None
    """Why the result is not whole. Such a step is tried again by the next run."""
    summary: dict[str, Any] = field(default_factory=dict)

    @property
    def public(self) -> dict[str, str]:
        """Its files in `results/`, by their paths there."""
        files = self.files.items()
        return {name[len(_PUBLIC) :]: digest for name, digest in files if name.startswith(_PUBLIC)}


_AS_MANIFEST = TypeAdapter(Manifest)


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.results = root / RESULTS
        self.staging = root / CACHE / "staging"

    def slots(self) -> list[Slot]:
        cache = self.root / CACHE
        found = ((stage, path) for stage in get_args(Stage) for path in (cache / stage).glob("*/"))
        return sorted(Slot(stage, path.name) for stage, path in found)

    def private(self, slot: Slot, name: str) -> Path:
        return self.root / slot.folder / name

    def file(self, name: str) -> Path | None:
        """What a saved path refers to, if that is a plain file in `results/` or the cache."""
        folder, _, rest = name.partition("/")
        return plain_file(self.root / folder, rest) if Path(folder) in (RESULTS, CACHE) else None

    def manifest(self, slot: Slot) -> Manifest | None:
        try:
            return _AS_MANIFEST.validate_json(self.private(slot, _MANIFEST).read_bytes())
        except (OSError, ValueError):
            return None

    def failure(self, slots: Iterable[Slot]) -> str | None:
        manifests = filter(None, map(self.manifest, slots))
        return next((manifest.failure for manifest in manifests if manifest.failure), None)

    def is_done(self, step: Step) -> bool:
        return (self.root / step.stamp).exists()

    def damaged(self, manifest: Manifest, digests: Digests) -> list[str]:
        return [
            name
            for name, digest in manifest.files.items()
            if not (path := self.file(name)) or digests.of(path) != digest
        ]

    def withdraw_unsound(self, digests: Digests) -> None:
        """Remove each stamp that its slot's files do not bear out, so that Snakemake redoes it."""
        for slot in self.slots():
            manifest = self.manifest(slot)
            sound = manifest and not manifest.failure and not self.damaged(manifest, digests)
            written = file_digest(self.private(slot, _MANIFEST))
            for stamp in self._stamps(slot):
                own = manifest and stamp.stem == manifest.key
                if not (sound and own and file_digest(stamp) == written):
                    remove(stamp)

    def commit(self, step: Step, manifest: Manifest, staged: Path | None = None) -> None:
        """Make the files under `staged` the slot's result, leaving identical files untouched."""
        paths = sorted(path for path in staged.rglob("*") if path.is_file()) if staged else []
        new = {path.relative_to(staged or "").as_posix(): path for path in paths}
        manifest = replace(manifest, files={name: file_digest(new[name]) or "" for name in new})
        self._release(step.slot, keep=manifest.public)
        self._write(self.private(step.slot, _MANIFEST), manifest)
        for name, path in new.items():
            if not (found := self.file(name)) or file_digest(found) != manifest.files[name]:
                if name.startswith(_PUBLIC):
                    self._make_way(name.removeprefix(_PUBLIC))
                (self.root / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(path, self.root / name)
        # The stamp is a copy of the manifest, by which any change to either is seen.
        self._write(self.root / step.stamp, manifest)

    def restamp(self, step: Step, digests: Digests) -> bool:
        """Put back the stamp of a step whose result is still whole, and say whether it was."""
        manifest = self.manifest(step.slot)
        if not manifest or manifest.key != step.key or manifest.failure:
            return False
        if whole := not self.damaged(manifest, digests):
            self._write(self.root / step.stamp, manifest)
        return whole

    def void(self, slot: Slot, failure: str) -> None:
        """Remove a slot's results, but leave the stamp on which this run's later jobs wait."""
        if manifest := self.manifest(slot):
            self._withdraw(manifest.public)
            self._write(self.private(slot, _MANIFEST), replace(manifest, files={}, failure=failure))

    def discard(self, slot: Slot) -> None:
        self._release(slot, keep={})

    def is_tidy(self) -> bool:
        return self._listed() == self._owned() and not os.path.lexists(self.results / _OLD_CACHE)

    def tidy(self) -> None:
        """Remove the results that the cache does not know, and list those that remain.

        The list is in plain sight, so that it stays with a copy made without hidden files.
        """
        owned, listed = self._owned(), self._listed()
        reports = {name: "" for name in STUDY_FILES if name != CHECKSUMS}
        known = reports | self._old_lists() | listed
        self._withdraw({name: digest for name, digest in known.items() if name not in owned})
        remove(self.results / _OLD_CACHE)
        if not (ours := self._checksums()):
            self._make_way(CHECKSUMS)
        if owned != listed or not ours:
            lines = (f"{digest}  {name}\n" for name, digest in sorted(owned.items()))
            write_whole(self.results / CHECKSUMS, _HEADING + "".join(lines))
        write_whole(self.root / CACHE / ".gitignore", "*\n")

    def files_of(self, slots: Iterable[Slot]) -> dict[str, str]:
        manifests = filter(None, map(self.manifest, slots))
        return {name: digest for each in manifests for name, digest in each.public.items()}

    def check_free(self, names: Iterable[str]) -> None:
        paths = (plain_file(self.results, name) for name in names)
        if held := [path for path in paths if path and is_in_use(path)]:
            raise InUse(held)

    def _owned(self) -> dict[str, str]:
        return self.files_of(self.slots())

    def _listed(self) -> dict[str, str]:
        lines = self._checksums().split("\n")[1:-1]
        return {name: digest for digest, _, name in (line.partition("  ") for line in lines)}

    def _checksums(self) -> str:
        """Empty unless the file of that name is twinfer's own."""
        path = plain_file(self.results, CHECKSUMS)
        text = path.read_text("utf-8", "replace") if path else ""
        return text if text.startswith(_HEADING) else ""

    def _old_lists(self) -> dict[str, str]:
        """The files that version 0.1 made, with the hidden lists that name them."""
        lists = [f"{_OLD_CACHE}/report/study/{_MANIFEST}"]
        for folder, stage in itertools.product(self.results.glob("*/"), ANALYSIS_STAGES):
            lists.append(f"{folder.name}/.{stage}")
        found: dict[str, str] = {}
        for name in lists:
            if path := plain_file(self.results, name):
                with contextlib.suppress(ValueError, AttributeError):
                    files = json.loads(path.read_bytes())
                    files = files.get("files", files)
                    # A copy of a folder under another name is the user's, and so is its list.
                    if all(
                        each.startswith(f"{path.parent.name}/")
                        for each in files.keys() - STUDY_FILES
                    ):
                        found |= files | {name: file_digest(path)}
        return found

    def _release(self, slot: Slot, keep: dict[str, str]) -> None:
        """Empty a slot, but for the results that are to stay as they are."""
        for stamp in self._stamps(slot):
            remove(stamp)
        files = self.files_of([slot])
        self._withdraw({name: digest for name, digest in files.items() if keep.get(name) != digest})
        remove(self.root / slot.folder)

    def _withdraw(self, files: dict[str, str]) -> None:
        """Delete files of `results/` that are as listed, and keep those that were changed."""
        self.check_free(files)
        for name, digest in files.items():
            if path := plain_file(self.results, name):
                if file_digest(path) == digest:
                    path.unlink()
                else:
                    self._set_aside(path)
                with contextlib.suppress(OSError):
                    for folder in Path(name).parents[:-1]:
                        (self.results / folder).rmdir()

    def _make_way(self, name: str) -> None:
        if in_the_way := obstacle(self.results, name):
            self.check_free([name])
            self._set_aside(in_the_way)

    def _set_aside(self, path: Path) -> None:
        """Keep a file, folder or link of the user's where it cannot pass for a result."""
        folder = self.root / EDITED
        if is_link(folder):
            folder.unlink()
        folder.mkdir(exist_ok=True)
        name = Path("-".join(path.relative_to(self.results).parts))
        places = (folder / f"{name.stem:.200}-{n}{name.suffix}" for n in itertools.count(1))
        shutil.move(path, next(place for place in places if not os.path.lexists(place)))

    def _stamps(self, slot: Slot) -> list[Path]:
        return list((self.root / slot.folder).glob("*.done"))

    def _write(self, path: Path, manifest: Manifest) -> None:
        write_whole(path, json.dumps(vars(manifest), sort_keys=True))
