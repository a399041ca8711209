"""`twinfer init`: start a study."""

import shlex
import shutil
import subprocess
from pathlib import Path

from twinfer.commands.bundled import BUNDLED
from twinfer.config.problems import CONFIG_PATH
from twinfer.errors import UserError
from twinfer.formatting import listing
from twinfer.pipeline.system import WINDOWS

_EXAMPLES = BUNDLED / "examples"
_SCHEMA = "config/config.schema.json"


def init(folder: Path, table: Path | None, example: str | None = None) -> None:
    if example is not None:
        _copy_example(folder, example)
    else:
        # Imported here, because copying an example needs no pandas.
        from twinfer.draft import create_study

        if notes := create_study(folder, table, BUNDLED / _SCHEMA):
            print(*notes, sep="\n", end="\n\n")
    print(f"Wrote {folder / CONFIG_PATH}. Choose your analyses there, or run it as it is:")
    quote = subprocess.list2cmdline if WINDOWS else shlex.join
    print(" ", quote(["twinfer", "run", str(folder)]))


def _copy_example(folder: Path, name: str) -> None:
    """Copy an example's config and data. Nothing is ever overwritten."""
    names = sorted(path.name for path in _EXAMPLES.iterdir() if (path / CONFIG_PATH).is_file())
    if name not in names:
        raise UserError(f'There is no example "{name}". The examples are {listing(names)}.')
    source = _EXAMPLES / name
    files = [source / CONFIG_PATH, *(source / "data").rglob("*")]
    copies = {
        folder / file.relative_to(source): file
        for file in files
        if file.is_file() and "__pycache__" not in file.parts
    }
    for copy in copies:
        if copy.exists() or copy.is_symlink():
            raise UserError(f"{copy} exists already. Move it, or choose another folder.")
    for copy, file in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    if not (folder / _SCHEMA).exists():
        shutil.copyfile(BUNDLED / _SCHEMA, folder / _SCHEMA)
