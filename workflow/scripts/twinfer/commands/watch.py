"""`twinfer run --watch`: bring the results up to date whenever a file is saved.

Snakemake takes a second to start, so the same steps go straight to the same warm workers.
"""

import contextlib
import itertools
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import watchfiles

from twinfer.errors import UserError, printable
from twinfer.pipeline.plan import input_paths
from twinfer.pipeline.session import Session
from twinfer.pipeline.step import REPORT, Step
from twinfer.pipeline.system import InUse, is_in_use, on_interrupt
from twinfer.tables.files import matching_files

# A save is often several writes, or a rename and then a write.
_QUIET_MS = 25
# A network drive may send no word of a change, so the files are also looked at this often.
_PATIENCE_MS = 500


class _Overtaken(Exception):
    """A file was saved again, so the rest of this round would be outdated."""


class Watcher:
    def __init__(
        self, root: Path, config: Path, open_session: Callable[[], Session], cores: int
    ) -> None:
        self.root, self.config, self.cores = root, config, cores
        self._open_session = open_session
        self._session: Session | None = None
        self._patterns = [str(config)]
        self._blocking: list[Path] = []
        self._seen: dict[Path, object] = {}

    def watch(self, targets: Callable[[Session], list[str]]) -> None:
        on_interrupt(lambda: self._session.workers.stop() if self._session else None)
        while True:
            start = time.monotonic()
            with contextlib.suppress(_Overtaken):
                self._say_what_stops(targets)
                took = f"{time.monotonic() - start:.1f} s"
                _say(f"That took {took}. Watching for changes; Ctrl-C ends it.\n")
            self._wait()

    def _say_what_stops(self, targets: Callable[[Session], list[str]]) -> None:
        self._blocking, self._seen = [], self._look()
        try:
            self._update(targets)
        except InUse as error:
            self._blocking = error.paths
            _say(str(error).replace("and run again", "and this will carry on"))
        except (UserError, SystemExit) as error:
            _say(str(error))
        except OSError as error:
            _say(f"{error.filename or self.root}: {error.strerror}.")

    def _update(self, targets: Callable[[Session], list[str]]) -> None:
        if session := self._session:
            session.reload()
        else:
            session = self._session = self._open_session()
        self._patterns = [str(self.config), *input_paths(session.study)]
        before, now = self._seen, self._look()
        self._seen = now | {path: before[path] for path in now.keys() & before.keys()}
        if now.keys() - before.keys():
            # A file that is new to the config could have changed since the plan was made.
            session.replan()
        wanted = targets(session)
        # Finished steps' modules too, for the first edit should be as quick as the rest.
        session.warm(session.request(wanted), self.cores)
        session.sweep()
        self._run(session, list(session.plan.data_steps.values()))
        steps = session.outstanding(wanted)
        analyses = itertools.groupby(
            (step for step in steps if step.slot != REPORT), lambda step: step.slot.name
        )
        chains = [list(chain) for _, chain in analyses]
        with ThreadPoolExecutor(self.cores) as threads:
            list(threads.map(lambda chain: self._run(session, chain), chains))
        self._run(session, [step for step in steps if step.slot == REPORT])
        session.conclude()

    def _run(self, session: Session, steps: list[Step]) -> None:
        for step in steps:
            if self._look() != self._seen:
                raise _Overtaken
            if not session.store.is_done(step):
                session.run(step.slot, step.key)
                _say(step.slot.work)

    def _look(self) -> dict[Path, object]:
        """Each file that the study reads, with what would show that it was saved."""
        found: dict[Path, object] = {}
        for pattern in self._patterns:
            for path in (self.root / name for name in matching_files(self.root, pattern)):
                found[path] = None
                with contextlib.suppress(OSError):
                    status = path.stat()
                    found[path] = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return found

    def _is_due(self) -> bool:
        released = self._blocking and not any(map(is_in_use, self._blocking))
        return bool(released) or self._look() != self._seen

    def _wait(self) -> None:
        # Folders, because an editor may save by putting a new file in the old one's place.
        folders = {Path(os.path.realpath(path)).parent for path in self._seen}
        wakings = watchfiles.watch(
            *filter(Path.is_dir, folders | {self.root}),
            watch_filter=None,
            step=_QUIET_MS,
            rust_timeout=_PATIENCE_MS,
            yield_on_timeout=True,
            recursive=False,
            ignore_permission_denied=True,
        )
        changes = None
        with contextlib.closing(wakings):
            while not self._is_due():
                changes = next(wakings)
        if not changes:
            # Only word of a change comes after the writing has stopped.
            time.sleep(_QUIET_MS / 1000)


def _say(text: str) -> None:
    # In one write, since steps finish on several threads.
    sys.stderr.write(f"{printable(text)}\n")
