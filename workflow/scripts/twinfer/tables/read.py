"""From a user's file, in any of the formats, to a typed table."""

import hashlib
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from twinfer.config.dataset import DatasetSettings
from twinfer.errors import UserError, suggestion
from twinfer.formatting import count
from twinfer.tables.append import appended
from twinfer.tables.copies import refuse_copies
from twinfer.tables.delimited import read_text
from twinfer.tables.files import MOST_FILES, is_pattern, matching_files
from twinfer.tables.layout import check_width
from twinfer.tables.table import RawTable, TypedTable
from twinfer.tables.totals import refuse_totals
from twinfer.tables.typed import refuse_strays, typed

MOST_BYTES = 2 * 10**9
_LABELLED = {".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"}
_GRID = {"names", "header", "skip", "keep", "range"}
_TEXT = {"separator", "short_rows", "encoding"}
_SHEET = {"sheet", "hidden_rows"}
_OF_SOME_FORMATS = _GRID | _TEXT | _SHEET | {"catalogue"}


def read_table(root: Path, settings: DatasetSettings) -> TypedTable:
    """Type all of a dataset's columns. Only a problem with a whole file is raised here."""
    if is_pattern(root, settings.path):
        paths = _files_of_pattern(root, settings.path)
        tables = [_read_file(root, settings.model_copy(update={"path": each})) for each in paths]
        table = appended(paths, tables, settings)
        # Those formats have no `keep` to settle it.
        if not any(Path(each).suffix.lower() in {*_LABELLED, ".parquet"} for each in paths):
            refuse_copies(table, settings)
    else:
        table = _read_file(root, settings)
    if not settings.join:
        refuse_strays(table, settings)
    return table


def _files_of_pattern(root: Path, pattern: str) -> list[str]:
    paths = matching_files(root, pattern)
    if not 0 < len(paths) <= MOST_FILES:
        raise UserError(
            f"{pattern} matches {count(len(paths), 'file')}, and must match from 1 to "
            f"{MOST_FILES:,}. Put the tables there, or correct the path.",
            "path",
        )
    seen: dict[bytes, str] = {}
    for path in paths:
        _first_bytes(root / path, path)
        with (root / path).open("rb") as file:
            first = seen.setdefault(hashlib.file_digest(file, "sha256").digest(), path)
        if first != path:
            raise UserError(
                f"{path} is a copy of {first}, so their rows would count twice. Move one away, or "
                "narrow the pattern.",
                "path",
            )
    return paths


def _read_file(root: Path, settings: DatasetSettings) -> TypedTable:
    """Each format's library is imported only for a file that needs it."""
    path = root / settings.path
    start = _first_bytes(path, settings.path)
    # Instruments often give a text file the name of a workbook, so the content decides.
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        _allow_only(settings, _GRID | _SHEET, "a workbook")
        from twinfer.tables.workbook import read_workbook

        raw = read_workbook(path, settings)
    elif start == b"PAR1" and path.suffix.lower() != ".csv":
        _allow_only(settings, set(), "a Parquet file")
        raw = _read_parquet(path, settings)
    elif path.suffix.lower() in _LABELLED:
        several = {"sheet"} if path.suffix.lower() == ".xpt" else set()
        _allow_only(settings, {"encoding", "catalogue", *several}, "an SPSS, Stata or SAS file")
        from twinfer.tables.labelled import read_labelled

        raw = read_labelled(root, settings)
    else:
        _allow_only(settings, _GRID | _TEXT, "a text file")
        raw = read_text(path, settings)
    check_width(settings.path, len(raw.columns))
    if not len(raw.source.lines):
        raise UserError(f"{settings.path} has no rows. Save the table again.", "path")
    table = typed(raw, settings)
    if raw.separator or raw.stored:
        # Only a text file or a sheet is pasted together, or has room for summaries.
        refuse_copies(table, settings)
        refuse_totals(raw, table, settings)
    return table


def _first_bytes(path: Path, name: str) -> bytes:
    if not path.is_file():
        beside = [each.name for each in sorted(path.parent.glob("*")) if each.is_file()]
        hint = suggestion(path.name, beside) or "Put the table there, or correct the path."
        raise UserError(f"There is no file {name}. {hint}", "path")
    if (size := path.stat().st_size) > MOST_BYTES:
        raise UserError(
            f"{name} takes {size / 1e9:.1f} GB, and the most is {MOST_BYTES / 1e9:g} GB. "
            "Save the columns that you need as another file.",
            "path",
        )
    try:
        with path.open("rb") as stream:
            return stream.read(4)
    except OSError as error:
        raise UserError(
            f"{name} cannot be opened ({error.strerror}). Close it in other programs, "
            "and check that you may read it.",
            "path",
        ) from None


def _allow_only(settings: DatasetSettings, allowed: set[str], what: str) -> None:
    for key in settings.model_dump(include=_OF_SOME_FORMATS - allowed, exclude_defaults=True):
        raise UserError(
            f"{settings.path} is {what}, to which `{key}` does not apply. Remove it.", key
        )


def _read_parquet(path: Path, settings: DatasetSettings) -> RawTable:
    import pyarrow.parquet

    from twinfer.tables.frames import frame_cells

    try:
        table = pyarrow.parquet.ParquetFile(path).read()
        frame = table.to_pandas(
            ignore_metadata=True, integer_object_nulls=True, date_as_object=False
        )
    except (pa.ArrowException, OSError) as error:
        raise UserError(
            f"{settings.path} cannot be read as a Parquet file ({error}). Save it again.", "path"
        ) from None
    frame = frame.drop(columns="__index_level_0__", errors="ignore")
    return replace(frame_cells(frame, settings.path), reading=["Read as a Parquet file."])
