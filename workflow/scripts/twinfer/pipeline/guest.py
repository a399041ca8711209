"""twinfer's rules inside a user's own Snakefile, with that user's rules before and after them.

Handlers, flags and the config are the user's, so nothing here relies on them.
"""

import atexit
import os
import re
import sys
import threading
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.io import ancient

from twinfer.config.lineage import in_order
from twinfer.config.problems import CONFIG_PATH
from twinfer.config.study import CHECKSUMS, STUDY_FILES
from twinfer.errors import UserError, suggestion
from twinfer.pipeline.folders import write_whole
from twinfer.pipeline.plan import dataset_files
from twinfer.pipeline.rules import Inputs, StepRules, plainly
from twinfer.pipeline.session import Session
from twinfer.pipeline.step import RESULTS, SCRATCH, Slot, Stage, Step
from twinfer.pipeline.system import on_interrupt

PREFIX = "twinfer_"
AWAITED = f"{SCRATCH.as_posix()}/awaited/{{scope}}"
"""Newer than the files that users' rules make for a dataset or, as `study`, for the report."""
_STUDY = "study"
_NUDGES = f"{SCRATCH.as_posix()}/nudges"
_REPORTS = [name for name in STUDY_FILES if name != CHECKSUMS]


class GuestRules(StepRules):
    def __init__(self, workflow: Any, config: str | None, awaited: Callable[..., Any]) -> None:
        """`awaited` is the `get` of the checkpoint that follows the user's rules."""
        root = Path.cwd()
        with plainly():
            path = root / (config or CONFIG_PATH)
            session = Session(root, path, workflow.is_main_process, guest=True)
        super().__init__(workflow, session)
        self._await = awaited
        self._scopes = {f"dataset.{name}": [name] for name in session.study.datasets}
        self._scopes[_STUDY] = [each.data for each in session.study.analyses.values()]
        self._nudged: set[str] = set()
        self._settled = False
        self._starting = threading.Lock()
        if session.leading:
            on_interrupt(session.workers.stop)
            parts = [
                f"{part}.{n}" for part in ("tables", "figures") for n in session.study.analyses
            ]
            for name in ("report", *self._scopes, *parts):
                # Before Snakemake lists the folder, and too old to set anything off.
                if not (nudge := Path(_NUDGES, name)).exists():
                    write_whole(nudge, "")
                    os.utime(nudge, (0, 0))

    @property
    def result_pattern(self) -> str:
        names = "|".join(map(re.escape, self.session.study.analyses))
        reports = "|".join(map(re.escape, _REPORTS))
        return rf"{reports}|(?:{names})/(?:[^/]+\.csv|draws\.nc|figures/[^/]+)"

    def made_files(self, wildcards: Any) -> list[str]:
        made = self._made(wildcards.scope)
        whole = all(Path(name).exists() for name in [*made, AWAITED.format(scope=wildcards.scope)])
        return [*made, self._nudge(wildcards.scope, not whole)]

    def behind_result(self, wildcards: Any) -> list[str]:
        if not self.session.leading:
            return []
        if any(rule.is_producer(f"{RESULTS}/{wildcards.file}") for rule in self._users_rules):
            # An input that nothing makes is how a rule stands aside.
            return [f"{_NUDGES}/absent"]
        self._settle()
        scope, part = self._place(wildcards.file)
        awaited = self._awaited_file(scope)
        if awaited:
            self._await(scope=scope)
            self.session.replan()
        steps = self._steps(wildcards.file)
        outdated = not all(map(self.session.store.is_done, steps))
        return [*awaited, *(step.stamp for step in steps), self._nudge(part, outdated)]

    def vouch_for(self, file: str) -> None:
        """The steps have written the file. A failure of theirs becomes this job's."""
        store = self.session.store
        slots = [step.slot for step in self._steps(file)]
        manifests = filter(None, map(store.manifest, slots))
        problems = [manifest.failure for manifest in manifests if manifest.failure]
        if file in _REPORTS:
            problems += [problem.describe() for problem in self.session.plan.stray_colour()]
        if not problems and file not in (files := store.files_of(slots)):
            problems.append(f"twinfer makes no {RESULTS}/{file}. {suggestion(file, files)}")
        if problems:
            raise WorkflowError("\n\n".join(dict.fromkeys(problems)))

    def needs(self, stage: Stage) -> Inputs:
        steps = super().needs(stage)

        def inputs(wildcards: Any) -> list[str]:
            scope = {"ingest": f"dataset.{wildcards.name}", "report": _STUDY}.get(stage)
            return [*steps(wildcards), *map(ancient, self._awaited_file(scope) if scope else [])]

        return inputs

    def run(self, stage: Stage, wildcards: Any) -> None:
        session, flags = self.session, self.workflow.dag_settings
        with self._starting:
            if session.leading and not session.started:
                session.started = True
                session.sweep()
        # By default Snakemake also reruns a job whose inputs have other names than they had.
        step = session.plan.step(Slot(stage, wildcards.name))
        may_keep = step and step.key == wildcards.key and not (flags.forceall or flags.forcerun)
        if not (step and may_keep and session.store.restamp(step, session.digests)):
            super().run(stage, wildcards)

    def _place(self, file: str) -> tuple[str, str]:
        """The scope that a result waits for, and the part of the study that it belongs to."""
        name, _, rest = file.partition("/")
        if not rest:
            return _STUDY, "report"
        part = "figures" if rest.startswith("figures/") else "tables"
        return f"dataset.{self.session.study.analyses[name].data}", f"{part}.{name}"

    def _steps(self, file: str) -> list[Step]:
        plan, (scope, part) = self.session.plan, self._place(file)
        plan.refresh()
        if scope == _STUDY:
            return [*(report := plan.report()).needs, report]
        datasets = in_order(plan.study.datasets, self._scopes[scope])
        chain = plan.chain(file.partition("/")[0])
        data = [step for slot, step in plan.data_steps.items() if slot.name in datasets]
        return data + (chain if part.startswith("figures.") else chain[:-1])

    def _made(self, scope: str) -> list[str]:
        """The files of this scope that some rule makes."""
        study = self.session.study
        datasets = (study.datasets[name] for name in in_order(study.datasets, self._scopes[scope]))
        paths = [path for each in datasets for path in dataset_files(self.session.root, each)]
        paths += study.extra_paths if scope == _STUDY else []
        rules = self.workflow.rules
        return [path for path in dict.fromkeys(paths) if any(r.is_producer(path) for r in rules)]

    def _awaited_file(self, scope: str) -> list[str]:
        return [AWAITED.format(scope=scope)] if self.session.leading and self._made(scope) else []

    def _nudge(self, name: str, outdated: bool) -> str:
        """Snakemake makes no missing input for an output that exists, but obeys a newer one."""
        path = f"{_NUDGES}/{name}"
        if outdated and self.session.leading and name not in self._nudged:
            self._nudged.add(name)
            write_whole(Path(path), str(time.time_ns()))
        return path

    @cached_property
    def _users_rules(self) -> list[Any]:
        return [rule for rule in self.workflow.rules if not rule.name.startswith(PREFIX)]

    def _settle(self) -> None:
        """Once the user's rules are all known, and it is plain whether anything is to run."""
        if self._settled or not self.workflow.executor_plugin or self.workflow.dryrun:
            return
        self._settled = True
        atexit.register(self._leave)
        # Threads keep the workers warm, and are all one to rules that have no `run` of their own.
        if not any(rule.is_run or rule.shadow_depth for rule in self._users_rules):
            self.workflow.execution_settings.use_threads = True

    def _leave(self) -> None:
        self.session.workers.stop()
        self.session.replan()
        try:
            self.session.sweep()
        except UserError as error:
            print(error, file=sys.stderr)
