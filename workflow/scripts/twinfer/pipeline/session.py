"""One run of a study: what the Snakefile's rules and the `twinfer` command both call."""

import itertools
import os
import re
import shutil
import sys
from collections.abc import Container, Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import IO

import filelock

from twinfer.config.outcomes import has_outcomes
from twinfer.config.problems import CONFIG_PATH, ConfigError
from twinfer.config.study import STUDY_FILES, Study, load_study
from twinfer.errors import UserError, printable
from twinfer.formatting import count
from twinfer.pipeline.digests import Digests
from twinfer.pipeline.execute import describe_failure, execute, fail
from twinfer.pipeline.folders import check_results, clean_caches, remove
from twinfer.pipeline.plan import Plan, misplaced_files
from twinfer.pipeline.step import (
    ANALYSIS_STAGES,
    MEMO,
    REPORT,
    RESULTS,
    SCRATCH,
    Slot,
    Step,
    log_file,
)
from twinfer.pipeline.store import EDITED, Store
from twinfer.pipeline.system import WINDOWS, InUse, check_depth, on_interrupt
from twinfer.pipeline.workers import WorkerDied, Workers

TARGETS = ("all", "tables", "figures")
ANALYSIS_TARGET = "analysis:"
_PATIENCE = 8


@cache
def open_session(root: Path, config: Path, leading: bool) -> "Session":
    """The process's one session. A job on a cluster does not lead: it only runs its step."""
    return Session(root, config, leading)


def _last_progress(log: Path) -> list[str]:
    """A long loop logs lines such as "40% of 10,000 resamples"."""
    text = log.read_text("utf-8", "replace") if log.exists() else ""
    return re.findall(r"^\d+% of .*", text, re.MULTILINE)[-1:]


class Session:
    def __init__(self, root: Path, config: Path, leading: bool, guest: bool = False) -> None:
        """A `guest` is part of the user's own workflow, whose rules may make any file."""
        self.root, self.config, self.leading, self.guest = root, config, leading, guest
        self.store = Store(root)
        self.workers = Workers()
        self.shown_root = Path()
        """How the user reaches the study from where they stand."""
        self.started = False
        self._lock_file: IO[str] | None = None
        self._in_use: InUse | None = None
        self.reload()

    def reload(self) -> None:
        """Read the config, and see which results are still as they were made."""
        self.study = self._read_study()
        self.digests = Digests(self.root)
        if self.leading:
            check_depth(self.root, [*self.study.analyses, *self.study.datasets])
            check_results(self.root)
            clean_caches(self.root, self.guest)
            if not self.guest:
                # Or else each Python that a run starts would import from the study's folder.
                os.environ["PYTHONSAFEPATH"] = "1"
            self._lock()
            self.store.withdraw_unsound(self.digests)
        self.plan = Plan(self.root, self.study, self.digests)
        if self.leading:
            self.digests.remember()
        self.targets: set[str] = set()
        self._edited = self._edited_files()

    def _read_study(self) -> Study:
        usual = self.config == self.root / CONFIG_PATH
        study = load_study(self.config, CONFIG_PATH if usual else str(self.config))
        if not self.guest and (misplaced := list(misplaced_files(self.root, study))):
            raise ConfigError(misplaced)
        return study

    def replan(self) -> None:
        """Take in the files that have been written since the plan was made."""
        self.plan = Plan(self.root, self.study, self.digests)

    def _lock(self) -> None:
        """The system drops this lock when the process ends, however it ends."""
        path = self.root / SCRATCH / "lock"
        if self._lock_file and path.exists():
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        if not filelock.lock_descriptor((file := path.open("a")).fileno(), blocking=False):
            raise UserError(
                f"The study in {self.root} is in use by another run. "
                "Wait for that run to end, or stop it, and then run again."
            )
        self._lock_file = file

    def target_named(self, word: str) -> str | None:
        """What a word on the command line asks for. A result's path stands for its analysis."""
        if word in TARGETS:
            return word
        name = word.removeprefix(ANALYSIS_TARGET)
        if Path(word).parts[:1] == RESULTS.parts and len(Path(word).parts) > 1:
            name = Path(word).parts[1]
        if name in STUDY_FILES:
            return "all"
        return ANALYSIS_TARGET + name if name in self.study.analyses else None

    def request(self, targets: Iterable[str]) -> list[Step]:
        """Note these targets as asked for, and give every step behind them.

        All data is read, whatever the target, to learn what is out of date.
        """
        self.plan.refresh()
        steps = list(self.plan.data_steps.values())
        for target in targets:
            self.targets.add(target)
            for name in self._analyses_of(target):
                steps += self.plan.chain(name)[: -1 if target == "tables" else None]
            if target == "all":
                steps.append(self.plan.report())
        return list({step.slot: step for step in steps}.values())

    def outstanding(self, targets: Iterable[str]) -> list[Step]:
        return [step for step in self.request(targets) if not self.store.is_done(step)]

    def warm(self, steps: list[Step], workers: int) -> None:
        """Workers take turns to import SciPy or matplotlib, so that neither waits for the other."""
        roles: dict[bool, list[str]] = {}
        for step in steps:
            roles.setdefault(step.slot.stage in ("figures", "report"), []).extend(step.modules)
        parallel = len({step.slot.name for step in steps if step.slot.stage in ANALYSIS_STAGES})
        shares = itertools.cycle([list(dict.fromkeys(roles[draws])) for draws in sorted(roles)])
        self.workers.warm([*itertools.islice(shares, min(workers, max(parallel, len(roles))))])

    def is_untidy(self) -> bool:
        return bool(self.plan.obsolete()) or not self.store.is_tidy()

    def start(self, cores: int) -> None:
        self.started = True
        # Snakemake waits for the steps in hand, so they are ended first. A cluster may be slow.
        on_interrupt(self.workers.stop, _PATIENCE if cores else 0)
        self.sweep()
        self.warm(self.outstanding(list(self.targets)), cores)

    def run(self, slot: Slot, key: str) -> None:
        step = self.plan.step(slot)
        if step is None or step.key != key:
            raise UserError("The study changed while it was running. Run it again.")
        needs, log = [earlier.slot for earlier in step.needs], log_file(*slot, key)

        def waiting(seconds: int) -> None:
            spent = f"{seconds} s" if seconds < 60 else f"{seconds // 60} min"
            done = "".join(f" ({line})" for line in _last_progress(self.root / log))
            sys.stderr.write(f"  still at work after {spent}: {slot.work}{done}\n")

        work = partial(execute, self.root, replace(step, needs=()), needs, self.root / log)
        try:
            self.workers.call(work, step.modules, waiting)
        except InUse as error:
            self._in_use = error
            raise
        except WorkerDied:
            if self.workers.stopped and WINDOWS:
                # Only a job's failure wakes Snakemake there, to find that it was interrupted.
                raise
            if self.workers.stopped:
                raise KeyboardInterrupt from None
            fail(self.store, step, describe_failure(slot, MemoryError()))

    def finish(self, complete: bool = True) -> None:
        self.workers.stop()
        self.conclude(complete)

    def conclude(self, complete: bool = True) -> None:
        """Leave only current results, say where they are, and exit with any failure's message."""
        self.plan.refresh()
        # Snakemake can pass over jobs and still report success.
        complete = complete and not self.outstanding(list(self.targets))
        requested = {name for target in self.targets for name in self._analyses_of(target)}
        failed = self.failures(requested)
        report = self.store.manifest(REPORT)
        if failed and report and not report.failure:
            self.store.discard(REPORT)
        self.sweep()
        if not complete and self._in_use:
            raise self._in_use
        if not complete:
            cause = ", for the disk is full" if shutil.disk_usage(self.root).free < 1e6 else ""
            sys.exit(f"The run did not finish{cause}. Run it again to carry on where it stopped.")
        if self.started and self._has_changed():
            sys.exit("The config or a data file changed during the run. Run it again.")
        self._summarise(len(requested), len(failed))
        of_report = [report.failure] if report and report.failure and not report.files else []
        strays = [problem.describe() for problem in self.plan.stray_colour()]
        if failures := [*failed, *of_report, *strays]:
            sys.exit(printable("\n" + "\n\n".join(dict.fromkeys(failures))))

    def failures(self, names: Container[str]) -> list[str]:
        """One message for each of these analyses that failed."""
        chains = (self.plan.chain(name) for name in self.study.analyses if name in names)
        return [*filter(None, (self.store.failure(s.slot for s in chain) for chain in chains))]

    def _has_changed(self) -> bool:
        try:
            now = Plan(self.root, self._read_study(), self.digests)
        except UserError:
            return True
        return now.report().key != self.plan.report().key

    def _summarise(self, requested: int, failed: int) -> None:
        results = self.shown_root / RESULTS
        done = f"{count(requested - failed, 'analysis', 'analyses')} up to date"
        lines = [f"{done}, {failed} failed." if failed else f"{done}."]
        if edited := self._edited_files() - self._edited:
            kept = count(len(edited), "file")
            lines.append(f"Moved {kept} from the place of a result to {self.shown_root / EDITED}.")
        if (self.store.results / "report.html").exists():
            lines.append(f"Report: {results / 'report.html'}")
        else:
            lines.append(f"Results: {results} (a run with no target builds the report)")
        print(printable("\n".join(lines)), file=sys.stderr)

    def _analyses_of(self, target: str) -> list[str]:
        return list(self.study.analyses) if target in TARGETS else [target.partition(":")[2]]

    def _edited_files(self) -> set[Path]:
        return set((self.root / EDITED).glob("*"))

    def sweep(self) -> None:
        """Remove what is outdated: all of it or, if a file is open elsewhere, none."""
        obsolete = self.plan.obsolete()
        self.store.check_free(self.store.files_of(obsolete))
        shutil.rmtree(self.store.staging, ignore_errors=True)
        for slot in obsolete:
            self.store.discard(slot)
        for memo in (self.root / MEMO).glob("*"):
            if not has_outcomes(self.study.analyses.get(memo.name)):
                remove(memo)
        self.store.tidy()
