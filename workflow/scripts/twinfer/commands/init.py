"""`twinfer init`: start a study."""

import shlex
from pathlib import Path

from twinfer.config.problems import CONFIG_PATH
from twinfer.draft import create_study


def init(folder: Path, table: Path | None) -> None:
    if notes := create_study(folder, table):
        print(*notes, sep="\n", end="\n\n")
    print(f"Wrote {folder / CONFIG_PATH}. Choose your analyses there, or run it as it is:")
    print(f"  twinfer run {shlex.quote(str(folder))}")
