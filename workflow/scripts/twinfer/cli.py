"""The `twinfer` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import contextlib
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from twinfer import __version__
from twinfer.errors import UserError, printable

_RUN_USAGE = "twinfer run DIR [TARGET ...] [-n] [--watch] [--cores N] [--slurm] [SNAKEMAKE FLAGS]"
_RUN_HELP = """\
Run what is out of date. With no target, that is everything and results/report.html.

  TARGET       tables, figures, or an analysis's name
  -n           say what would run and why, and run nothing
  --watch      stay, and run again whenever the config or a data file is saved
  --cores N    use N cores rather than all
  --slurm      submit the steps to a Slurm cluster

Other flags go to Snakemake, which then prints its own log."""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="twinfer", description="Classical and Bayesian statistics, from a table to a report."
    )
    parser.add_argument("--version", action="version", version=f"twinfer {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    init = commands.add_parser("init", help="start a study, from your own table if you give one")
    init.add_argument("folder", metavar="DIR", type=Path)
    source = init.add_mutually_exclusive_group()
    source.add_argument("table", metavar="TABLE", type=Path, nargs="?")
    source.add_argument("--example", metavar="NAME", help="copy a whole study, such as trial")
    check = commands.add_parser("check", help="list every problem in a study's config and data")
    check.add_argument("folder", metavar="DIR", type=Path, nargs="?", default=Path())
    run = commands.add_parser(
        "run",
        help="bring a study's results up to date",
        usage=_RUN_USAGE,
        description=_RUN_HELP,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    for flag in ("-n", "--watch"):
        run.add_argument(
            flag, dest="early_flags", action="append_const", const=flag, help=argparse.SUPPRESS
        )
    run.add_argument("folder", type=Path, nargs="?", default=Path(), help=argparse.SUPPRESS)
    run.add_argument("rest", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        # Into a file or a pipe, Windows would write a code page that lacks most letters.
        if sys.platform == "win32" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    given = _parser().parse_args(arguments)
    try:
        if given.command == "run":
            from twinfer.commands.run import run

            run(given.folder, [*given.rest, *(given.early_flags or [])])
        elif given.command == "check":
            from twinfer.commands.check import check

            check(given.folder)
        else:
            from twinfer.commands.init import init

            with contextlib.redirect_stdout(io.StringIO()) as said:
                init(given.folder, given.table, given.example)
            print(printable(said.getvalue()), end="")
    except UserError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(printable(f"{error.filename or given.folder}: {error.strerror}."))
    except KeyboardInterrupt:
        sys.exit(130)
