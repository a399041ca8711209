"""SHA-256 digests of files, remembered so that large files are not read at every start."""

import contextlib
import hashlib
import time
from pathlib import Path

from twinfer.pipeline.folders import write_whole
from twinfer.pipeline.step import SCRATCH
from twinfer.pipeline.system import WINDOWS

# A file changed twice within one tick of the disk's clock would look unchanged.
_SETTLED_NS = 2_000_000_000
_WORTH_REMEMBERING = 30_000


def file_digest(path: Path) -> str | None:
    """None for what is not a readable file."""
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


class Digests:
    """The inode's change time is part of a file's identity, and no program can set it back.

    Windows gives the time of creation in its place, so there nothing is remembered.
    """

    def __init__(self, root: Path) -> None:
        self.memo = root / SCRATCH / "digests.txt"
        self.known: dict[str, str] = {}
        self.used: dict[str, str] = {}
        with contextlib.suppress(OSError, ValueError):
            self.known = dict(line.split("=") for line in self.memo.read_text().splitlines())

    def of(self, path: Path) -> str | None:
        if WINDOWS:
            return file_digest(path)
        try:
            status = path.stat()
        except OSError:
            return None
        identity = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        digest = self.used.get(identity) or self.known.get(identity) or file_digest(path)
        settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
        if digest and settled and status.st_size > _WORTH_REMEMBERING:
            self.used[identity] = digest
        return digest

    def remember(self) -> None:
        if self.used != self.known:
            with contextlib.suppress(OSError):
                write_whole(self.memo, "\n".join(map("=".join, self.used.items())))
