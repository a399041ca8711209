"""The study as Snakemake's rules see it: file names in, one call out."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from twinfer.config.problems import CONFIG_PATH
from twinfer.errors import UserError
from twinfer.pipeline.flags import parse_flags
from twinfer.pipeline.gallery import captioned_figures
from twinfer.pipeline.session import Session, open_session
from twinfer.pipeline.step import SCRATCH, Slot, Stage, Step

TIDIED = f"{SCRATCH.as_posix()}/tidied"

Inputs = Callable[[Any], list[str]]


def stamp(stage: Stage) -> str:
    return f"{Slot(stage, '{name}').folder}/{{key}}.done"


@contextmanager
def plainly() -> Iterator[None]:
    """Snakemake would print a traceback with any other exception."""
    try:
        yield
    except UserError as error:
        sys.exit(str(error))


def _makes_own_report() -> bool:
    # Snakemake does not tell a Snakefile.
    return any(word.startswith("--report") for word in sys.argv)


class StepRules:
    """What the rules of the steps call."""

    def __init__(self, workflow: Any, session: Session) -> None:
        self.workflow, self.session = workflow, session

    def names_for(self, rule: str) -> str:
        """A pattern for the analyses whose classical step is this rule's."""
        analyses = self.session.study.analyses
        own = (re.escape(name) for name, analysis in analyses.items() if analysis.rule == rule)
        return "|".join(own) or "/"

    def needs(self, stage: Stage) -> Inputs:
        """Inputs are ancient, because their names say all: no timestamp decides anything."""

        def inputs(wildcards: Any) -> list[str]:
            step = self.session.plan.step(Slot(stage, wildcards.name))
            if step is None:
                return []
            files = self._stamps(self._awaited(step))
            if stage == "figures" and _makes_own_report():
                files += captioned_figures(self.session.store, step)
            return [*map(ancient, files)]

        return inputs

    def _stamps(self, steps: list[Step]) -> list[str]:
        return [step.stamp for step in steps]

    def _awaited(self, step: Step) -> list[Step]:
        """Rebuilding a deleted table gives the same table, so finished steps need not follow it."""
        is_done = self.session.store.is_done
        if is_done(step):
            return [earlier for earlier in step.needs if is_done(earlier)]
        awaited, earlier = list(step.needs), step
        while len(earlier.needs) == 1:
            [earlier] = earlier.needs
            if is_done(earlier):
                awaited += [further for further in earlier.needs if not is_done(further)]
        return awaited

    def run(self, stage: Stage, wildcards: Any) -> None:
        self.session.run(Slot(stage, wildcards.name), wildcards.key)


class StudyRules(StepRules):
    """With the targets and handlers of twinfer's own Snakefile."""

    def __init__(self, workflow: Any) -> None:
        root = Path.cwd()
        # Snakemake's own reading of the config turns `no` into False, and merges files.
        configs = [Path(path).resolve() for path in workflow.overwrite_configfiles]
        if len(configs) > 1 or workflow.config_settings.config_args:
            sys.exit("A study has one config file. Put every setting in it, not in --config.")
        with plainly():
            # `twinfer run` has read its own flags, and a cluster's jobs get theirs from Snakemake.
            if workflow.is_main_process and "snakemake" in Path(sys.argv[0]).parts[-2:]:
                parse_flags(sys.argv[1:])
            config = configs[0] if configs else root / CONFIG_PATH
            super().__init__(workflow, open_session(root, config, workflow.is_main_process))
        self._was_done: dict[str, bool] = {}

    def _stamps(self, steps: list[Step]) -> list[str]:
        """Without what earlier runs finished, so that an edit costs the same in any study.

        Flags that force or describe jobs get the whole graph.
        """
        flags, is_done = self.workflow.dag_settings, self.session.store.is_done
        forced = flags.forceall or flags.forcerun or flags.forcetargets
        if forced or not self.workflow.executor_plugin or _makes_own_report():
            return super()._stamps(steps)
        return [s.stamp for s in steps if not self._was_done.setdefault(s.stamp, is_done(s))]

    def named_targets(self) -> dict[str, str]:
        """Analyses and result files asked for by name. Each gets a rule of that name."""
        # Snakemake does not tell a Snakefile its targets.
        asked = {*sys.argv[1:], *self.session.targets}
        return {
            word: target
            for word in sorted(asked)
            if not self.workflow.is_rule(word) and (target := self.session.target_named(word))
        }

    def target(self, target: str) -> Inputs:
        def inputs(wildcards: Any) -> list[str]:
            first, *rest = self.session.request([target])
            # A target with no input at all would count as a job.
            stamps = [first.stamp, *self._stamps(rest)]
            if self.session.started or self.session.outstanding([target]):
                return stamps
            # Snakemake calls no handler in a run without jobs, yet removed analyses must go.
            return [*stamps, TIDIED] if self.session.is_untidy() else stamps

        return inputs

    def start(self) -> None:
        with plainly():
            self.session.start(self.workflow.cores if self.workflow.local_exec else 0)

    def finish(self, complete: bool) -> None:
        with plainly():
            self.session.finish(complete)
