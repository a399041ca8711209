"""Snakemake's flags, read by its own parser, which knows their abbreviations and the profiles."""

import contextlib
import io
import sys
from argparse import ArgumentParser, Namespace

from twinfer.errors import UserError

_UNSOUND = ("touch", "until", "omit_from", "allowed_rules", "batch", "no_hooks", "immediate_submit")


def parse_flags(arguments: list[str]) -> tuple[ArgumentParser, Namespace]:
    """Refuse the flags that skip steps, or the removal of what is outdated."""
    # Imported here, because `twinfer run` with nothing to do never starts Snakemake.
    from snakemake import cli

    try:
        # Parsing prints the profile's path, which tells a user nothing.
        with contextlib.redirect_stderr(io.StringIO()) as said:
            parser, parsed = cli.parse_args(arguments)
    except SystemExit:
        print(*said.getvalue().splitlines()[-1:], file=sys.stderr)
        raise
    for flag in _UNSOUND:
        if getattr(parsed, flag) or parsed.executor == flag:
            raise UserError(
                f"--{flag.replace('_', '-')} would leave outdated results looking current. To run "
                "a part of the study, give a target: tables, figures or an analysis's name."
            )
    return parser, parsed
