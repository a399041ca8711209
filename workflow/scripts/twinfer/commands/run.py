"""`twinfer run`: Snakemake on the packaged workflow, in a study's folder."""

import gc
import importlib.util
import itertools
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from twinfer.commands.bundled import BUNDLED
from twinfer.commands.progress import show_progress
from twinfer.config.problems import CONFIG_PATH
from twinfer.errors import UserError, printable, suggestion
from twinfer.pipeline.explain import explain_run
from twinfer.pipeline.flags import parse_flags
from twinfer.pipeline.session import TARGETS, Session, open_session


@dataclass
class _Request:
    targets: list[str]
    flags: list[str]
    """For Snakemake alone."""
    config: Path | None = None
    cores: int | None = None
    dry: bool = False
    slurm: bool = False
    watch: bool = False


def run(folder: Path, words: list[str]) -> None:
    request = _read_request(words)
    if request.slurm and not importlib.util.find_spec("snakemake_executor_plugin_slurm"):
        raise UserError("--slurm needs a plugin: pip install snakemake-executor-plugin-slurm")
    if search := os.environ.get("PYTHONPATH"):
        # An empty or relative entry would come to mean the study, once Snakemake is in it.
        entries = (str(Path(entry).absolute()) for entry in search.split(os.pathsep))
        os.environ["PYTHONPATH"] = os.pathsep.join(entries)
    root = folder.resolve()
    config = request.config or root / CONFIG_PATH
    if not config.is_file():
        raise UserError(f"There is no {config}. `twinfer init DIR` starts a study.")

    def opened() -> Session:
        session = open_session(root, config, True)
        session.shown_root = folder
        return session

    def targets_in(session: Session) -> list[str]:
        return [_target(session, word) for word in request.targets] or ["all"]

    cores = request.cores or os.cpu_count() or 1
    if request.watch:
        from twinfer.commands.watch import Watcher

        Watcher(root, config, opened, cores).watch(targets_in)
    session = opened()
    targets = targets_in(session)
    # This also tells the Snakefile which analyses were asked for by name.
    outstanding = session.outstanding(targets)
    if not request.flags:
        if request.dry:
            print(printable("\n".join(explain_run(session, targets))))
            return
        if not outstanding:
            session.finish()
            return
        if not request.slurm:
            # One core is busy starting Snakemake.
            session.warm(outstanding, min(max(cores - 1, 1), 4))
        show_progress()
    _call_snakemake(root, request, targets if request.targets else [])


def _read_request(words: list[str]) -> _Request:
    request = _Request([], [])
    rest: list[str] = []
    stream = iter(words)
    for word in stream:
        if word in ("-n", "--dry-run", "--dryrun"):
            request.dry = True
        elif word == "--slurm":
            request.slurm = True
        elif word == "--watch":
            request.watch = True
        elif config := re.fullmatch(r"--configfiles?(?:=(.+))?", word):
            request.config = Path(config[1] or next(stream, "")).resolve()
        elif cores := re.fullmatch(r"(?:-c|--cores=?)(\d*|all)", word):
            number = cores[1] or next(stream, "")
            if not re.fullmatch(r"[1-9]\d*|all", number):
                raise UserError(f'--cores takes a number above 0 or "all", not "{number}".')
            request.cores = None if number == "all" else int(number)
        else:
            rest.append(word)
    request.targets = list(itertools.takewhile(lambda word: not word.startswith("-"), rest))
    request.flags = rest[len(request.targets) :]
    if request.watch and (request.flags or request.dry or request.slurm):
        raise UserError("--watch takes targets, --cores and --configfile, but no other flags.")
    return request


def _target(session: Session, word: str) -> str:
    if target := session.target_named(word):
        return target
    advice = suggestion(word, [*TARGETS[1:], *session.study.analyses])
    raise UserError(f'There is no target or analysis "{word}". {advice}')


def _call_snakemake(root: Path, request: _Request, targets: list[str]) -> None:
    # Nothing that Snakemake imports is garbage, and looking for some takes a fifth of its start.
    gc.disable()
    from snakemake import cli

    gc.freeze()
    gc.enable()
    profile = BUNDLED / "profiles" / ("slurm" if request.slurm else "default")
    arguments = [
        *targets,
        f"--snakefile={BUNDLED / 'Snakefile'}",
        f"--directory={root}",
        f"--workflow-profile={profile}",
        *([f"--cores={request.cores}"] if request.cores else []),
        *([f"--configfile={request.config}"] if request.config else []),
        *(["--dry-run"] if request.dry else []),
        *request.flags,
    ]
    parser, parsed = parse_flags(arguments)
    if parsed.executor in (None, "local"):
        # Local jobs need no limit on their rate, whose timers would hold up the exit by a second.
        parsed.max_jobs_per_timespan = None
    sys.exit(0 if cli.args_to_api(parsed, parser) else 1)
