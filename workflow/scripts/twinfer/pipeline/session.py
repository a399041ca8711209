"""One run of a study: what the Snakefile's rules and the `twinfer` command both call."""

import fcntl
import os
import shutil
import signal
import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from twinfer.config.outcomes import has_outcomes
from twinfer.config.problems import CONFIG_PATH
from twinfer.config.study import STUDY_FILES, load_study
from twinfer.errors import UserError, printable
from twinfer.formatting import count
from twinfer.pipeline.digests import Digests
from twinfer.pipeline.execute import describe_failure, execute, fail
from twinfer.pipeline.folders import check_results, clean_caches, remove
from twinfer.pipeline.plan import Plan
from twinfer.pipeline.step import ANALYSIS_STAGES, MEMO, REPORT, RESULTS, SCRATCH, Slot, Step
from twinfer.pipeline.store import EDITED, Store
from twinfer.pipeline.workers import WorkerDied, Workers

TARGETS = ("all", "tables", "figures")
ANALYSIS_TARGET = "analysis:"


@cache
def open_session(root: Path, config: Path, leading: bool) -> "Session":
    """The process's one session. A job on a cluster does not lead: it only runs its step."""
    return Session(root, config, leading)


class Session:
    def __init__(self, root: Path, config: Path, leading: bool) -> None:
        self.root, self.config = root, config
        self.study = load_study(
            config, CONFIG_PATH if config == root / CONFIG_PATH else str(config)
        )
        self.store = Store(root)
        if leading:
            check_results(root)
            clean_caches(root)
            # Or else each Python that a run starts would import from the study's folder.
            os.environ["PYTHONSAFEPATH"] = "1"
            self._lock()
        self.digests = Digests(root)
        if leading:
            self.store.withdraw_unsound(self.digests)
        self.plan = Plan(root, self.study, self.digests)
        if leading:
            self.digests.remember()
        self.workers = Workers()
        self.shown_root = Path()
        """How the user reaches the study from where they stand."""
        self.targets: set[str] = set()
        self.started = False
        self._edited = self._edited_files()

    def _lock(self) -> None:
        """The system drops this lock when the process ends, however it ends."""
        (self.root / SCRATCH).mkdir(parents=True, exist_ok=True)
        self._lock_file = (self.root / SCRATCH / "lock").open("a")
        try:
            fcntl.flock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(
                f"The study in {self.root} is in use by another run. "
                "Wait for that run to end, or stop it, and then run again."
            ) from None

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

    def warm(self, targets: Iterable[str], workers: int) -> None:
        steps = self.outstanding(targets)
        modules = dict.fromkeys(module for step in steps for module in step.modules)
        parallel = len({step.slot.name for step in steps if step.slot.stage in ANALYSIS_STAGES})
        self.workers.warm(min(workers, max(parallel, 1), len(steps)), modules)

    def is_untidy(self) -> bool:
        return bool(self.plan.obsolete()) or not self.store.is_tidy()

    def start(self, cores: int) -> None:
        self.started = True
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # Under `nohup`, a hang-up stays ignored.
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._interrupt)
        self.warm(list(self.targets), cores)
        self._sweep()

    def _interrupt(self, *_: object) -> None:
        """Snakemake waits for the steps in hand, so they are ended first."""
        if not self.workers.stopped:
            self.workers.stop()
            raise KeyboardInterrupt

    def run(self, slot: Slot, key: str, log: str) -> None:
        step = self.plan.step(slot)
        if step is None or step.key != key:
            raise UserError("The study changed while it was running. Run it again.")
        needs = [earlier.slot for earlier in step.needs]
        try:
            self.workers.call(execute, self.root, replace(step, needs=()), needs, self.root / log)
        except WorkerDied:
            if self.workers.stopped:
                raise KeyboardInterrupt from None
            fail(self.store, step, describe_failure(slot, MemoryError()))

    def finish(self, complete: bool = True) -> None:
        """Leave only current results, say where they are, and exit with any failure's message."""
        self.workers.stop()
        self.plan.refresh()
        requested = {name for target in self.targets for name in self._analyses_of(target)}
        failed = {
            name: failure
            for name in self.study.analyses
            if name in requested
            and (failure := self.store.failure(step.slot for step in self.plan.chain(name)))
        }
        report = self.store.manifest(REPORT)
        if failed and report and not report.failure:
            self.store.discard(REPORT)
        self._sweep()
        if not complete:
            cause = ", for the disk is full" if shutil.disk_usage(self.root).free < 1e6 else ""
            sys.exit(f"The run did not finish{cause}. Run it again to carry on where it stopped.")
        if self.started and self._has_changed():
            sys.exit("The config or a data file changed during the run. Run it again.")
        self._summarise(len(requested), len(failed))
        of_report = [report.failure] if report and report.failure and not report.files else []
        if failures := [*failed.values(), *of_report]:
            sys.exit(printable("\n" + "\n\n".join(dict.fromkeys(failures))))

    def _has_changed(self) -> bool:
        try:
            now = Plan(self.root, load_study(self.config), self.digests)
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

    def _sweep(self) -> None:
        shutil.rmtree(self.store.staging, ignore_errors=True)
        for slot in self.plan.obsolete():
            self.store.discard(slot)
        for memo in (self.root / MEMO).glob("*"):
            if not has_outcomes(self.study.analyses.get(memo.name)):
                remove(memo)
        self.store.tidy()
