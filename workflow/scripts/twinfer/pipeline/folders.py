"""Keeping a run inside its own folders. A study may come from anyone, with links anywhere."""

import os
import shutil
import stat
from pathlib import Path, PurePath

from twinfer.config.problems import CONFIG_PATH
from twinfer.config.study import CHECKSUMS
from twinfer.errors import UserError
from twinfer.pipeline.step import CACHE, RESULTS, SCRATCH

_SNAKEMAKE = Path(".snakemake")
# Snakemake would import from the first, and unpickle the second.
_RUNNABLE = ("pip-deployments", "iocache")
# Other workflows' environments are made of links, and no run of twinfer looks at them.
_ENVIRONMENTS = ("conda", "singularity")
_JUNCTION = 0xA0000003


def clean_caches(root: Path, guest: bool = False) -> None:
    """Leave only folders and plain files, so that later code may use the caches without care.

    In a user's own workflow, Snakemake's folder is theirs.
    """
    waiting = [root / CACHE, root / (SCRATCH if guest else _SNAKEMAKE)]
    environments = {root / _SNAKEMAKE / name for name in _ENVIRONMENTS}
    while waiting:
        path = waiting.pop()
        if is_link(path) or not (path.is_file() or path.is_dir()):
            path.unlink(missing_ok=True)
        elif path.is_dir() and path not in environments:
            waiting += path.iterdir()
    for name in () if guest else _RUNNABLE:
        remove(root / _SNAKEMAKE / name)


def check_results(root: Path) -> None:
    """`results/` may be a link to a larger disk, but not to a folder that has another use."""
    results, target = root / RESULTS, _real(root / RESULTS)
    if not is_link(results):
        return
    if target.is_dir() and not any((place / CONFIG_PATH).exists() for place in target.parents):
        names = {path.name for path in target.iterdir()}
        if not names or names & {CHECKSUMS, ".steps"}:
            return
    raise UserError(
        f"{results} is a link to {target}, where a run could overwrite other files. "
        "Remove the link, or point it at an empty folder outside any study."
    )


def is_generated(root: Path, path: Path) -> bool:
    """Whether a path, as it is written or through its links, lies where runs write."""
    places = (_real(path), _real(path.parent))
    folders = (_real(root / folder) for folder in (RESULTS, CACHE, _SNAKEMAKE))
    return any(place.is_relative_to(folder) for folder in folders for place in places)


def obstacle(folder: Path, name: str) -> Path | None:
    """The first thing on the way to `folder/name` that is no plain folder, or is at its end."""
    path = folder
    for part in name.split("/"):
        path /= part
        if is_link(path) or not path.is_dir():
            break
    return path if os.path.lexists(path) else None


def plain_file(folder: Path, name: str) -> Path | None:
    """The file of this name, if it is inside the folder and is reached through no link."""
    path = folder / name
    # On Windows, a part may also hold a backslash or a drive.
    plain = all(part not in ("", "..") and PurePath(part).name == part for part in name.split("/"))
    if not plain or not os.path.isfile(path):  # noqa: PTH113
        return None
    return path if obstacle(folder, name) == path and not is_link(path) else None


def is_link(path: Path) -> bool:
    """A symbolic link, or one of Windows' junctions."""
    try:
        status = path.lstat()
    except OSError:
        return False
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def remove(path: Path) -> None:
    """A link goes, and not what it points to."""
    if path.is_dir() and not is_link(path):
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_whole(path: Path, text: str) -> None:
    """A new file takes the old one's place, so that no link to the old one is written through."""
    path.parent.mkdir(parents=True, exist_ok=True)
    remove(draft := path.with_name(f".{path.name}.part"))
    draft.write_text(text, encoding="utf-8", newline="\n")
    draft.replace(path)


def _real(path: Path) -> Path:
    # `Path.resolve` fails on a loop of links.
    return Path(os.path.realpath(path))
