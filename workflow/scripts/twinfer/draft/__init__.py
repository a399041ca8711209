"""Starting a study: its folders, its table and a first config."""

import filecmp
import re
import shlex
import shutil
from pathlib import Path, PurePosixPath

from twinfer.config.problems import CONFIG_PATH
from twinfer.draft.config_text import config_text
from twinfer.draft.example import EXAMPLE_NAME, example_csv
from twinfer.draft.offers import workable_offers
from twinfer.draft.outline import outline
from twinfer.draft.reading import Reading, read_by_guessing
from twinfer.draft.survey import Survey
from twinfer.errors import UserError
from twinfer.formatting import listing

_RAW = "data/raw"


def create_study(folder: Path, table: Path | None, schema: Path | None = None) -> list[str]:
    """Write a study of `table`, or of simulated data. Nothing is ever overwritten.

    `schema` is copied beside the config. Returns the guesses that the user should check.
    If the table cannot be read as it is, the study is written before `UserError` says why.
    """
    config = folder / CONFIG_PATH
    if folder.is_file():
        raise UserError(
            f"{folder} is a file. Name a folder for the study first, as in "
            f"`twinfer init study {shlex.quote(str(folder))}`."
        )
    if config.exists():
        raise UserError(f"{config} exists already. Edit it, or choose another folder.")
    if table is not None and not table.is_file():
        raise UserError(f"There is no file {table}. Give the path of a table, or leave it out.")
    try:
        for part in (config.parent, folder / _RAW, folder / "results"):
            part.mkdir(parents=True, exist_ok=True)
        files = _copy_in(folder, table) if table else _write_example(folder)
        reading = read_by_guessing(folder, files)
        text, notes = _draft(folder, reading, simulated=not table)
        config.write_text(text, "utf-8")
        if schema and not (copy := config.with_name(schema.name)).exists():
            shutil.copyfile(schema, copy)
    except OSError as error:
        raise UserError(
            f"{error.filename} cannot be used: {error.strerror}. Check the path, and that you may "
            "write there."
        ) from None
    if reading.unsettled:
        raise UserError(
            f"Wrote {config}, but the table needs attention before the study can run. Any setting "
            "goes under the dataset's `path` there.\n" + "\n".join(map(str, reading.unsettled))
        )
    if adopted := [
        f"`{key}: {value}`" for key, value in reading.settings.items() if key not in files
    ]:
        notes = [f"The draft has {listing(adopted)}. Change that if the table is misread.", *notes]
    return [*map(str, reading.settled), *notes]


def _copy_in(folder: Path, table: Path) -> dict[str, str]:
    files = {"path": table}
    if table.suffix.lower() == ".sas7bdat":
        for catalogue in (table.with_name("formats.sas7bcat"), table.with_suffix(".sas7bcat")):
            if catalogue.is_file():
                files["catalogue"] = catalogue
    for file in files.values():
        copy = folder / _RAW / file.name
        if not copy.exists():
            shutil.copyfile(file, copy)
        elif not filecmp.cmp(file, copy, shallow=False):
            raise UserError(f"{copy} exists already, and differs from {file}. Rename one of them.")
    return {key: f"{_RAW}/{file.name}" for key, file in files.items()}


def _write_example(folder: Path) -> dict[str, str]:
    path = f"{_RAW}/{EXAMPLE_NAME}"
    if (folder / path).exists():
        raise UserError(f"{folder / path} exists already. Move it, or choose another folder.")
    (folder / path).write_text(example_csv(), "utf-8")
    return {"path": path}


def _draft(folder: Path, reading: Reading, *, simulated: bool) -> tuple[str, list[str]]:
    stem = PurePosixPath(reading.settings["path"]).stem
    plan = outline(re.sub(r"\W+", "_", stem)[:30].strip("_") or "table", reading.found or Survey())
    offered = workable_offers(folder, reading, plan)
    title = "An example on simulated data" if simulated else stem.replace("_", " ")
    return config_text(title, reading, plan, offered, active=int(simulated)), plan.notes
