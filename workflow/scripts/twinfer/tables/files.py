"""The files that a dataset's `path` names. Light enough for every start of Snakemake."""

import glob
from pathlib import Path

from twinfer.names import natural_order

MOST_FILES = 10_000


def is_pattern(root: Path, path: str) -> bool:
    """A file that is really called `plate [2].csv` is itself."""
    return any(sign in path for sign in "*?[") and not (root / path).exists()


def matching_files(root: Path, path: str) -> list[str]:
    """In natural order, without the lock files that Excel leaves beside an open workbook."""
    if not is_pattern(root, path):
        return [path]
    # Unlike Path.glob, this passes over hidden files and takes an absolute pattern.
    matches = glob.iglob(path, root_dir=root)  # noqa: PTH207
    found = (name for name in matches if (root / name).is_file())
    return sorted(
        (name for name in found if not Path(name).name.startswith("~$")), key=natural_order
    )
