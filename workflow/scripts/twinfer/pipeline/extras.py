"""Reading the user's own figures and tables for the report."""

import csv
import hashlib
import io
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from PIL import Image, ImageOps

from twinfer.errors import UserError
from twinfer.pipeline.folders import plain_file
from twinfer.pipeline.task import Task
from twinfer.present.section import Table
from twinfer.report.document import Extra, Picture

MOST_ROWS, MOST_COLUMNS = 1000, 50
_WIDEST_INCHES = 170 / 25.4
_NUMERIC = re.compile(r"[^\w]*(\d.*|NA|NaN)?", re.DOTALL)


def load_extras(task: Task, record: dict[str, Any]) -> Iterator[Extra]:
    for name, own in record["settings"]["extras"].items():
        tables, pictures = [], []
        for setting in ("tables", "figures"):
            for path, caption in own[setting].items():
                try:
                    content = _content(task, path, record["extras"][path])
                    if setting == "tables":
                        tables.append(_table(content, caption))
                    else:
                        copy = task.private(f"{record['extras'][path]}.png")
                        pictures.append(_picture(content, caption, copy))
                except UserError as error:
                    raise UserError(f"{path} {error}", f"extras.{name}.{setting}") from None
        yield Extra(own["title"], own["text"], tables, pictures)


def _content(task: Task, path: str, digest: str | None) -> bytes:
    """Never through a link, by which a study could put any file of this machine in its report."""
    name = PurePosixPath(path).as_posix()
    if not (file := task.store.file(name) or plain_file(task.store.root, name)):
        raise UserError(
            "is missing, or is a link. If a rule of yours makes it, run `snakemake`, because "
            "`twinfer run` runs no such rule."
        )
    if hashlib.sha256(content := file.read_bytes()).hexdigest() != digest:
        raise UserError("changed during the run. Run it again.")
    return content


def _table(content: bytes, title: str) -> Table:
    try:
        rows = [*filter(None, csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))]
    except (UnicodeError, csv.Error):
        raise UserError("is not CSV in UTF-8. Save it so.") from None
    if not rows or len({len(row) for row in rows}) > 1:
        raise UserError("should have a row of headings, and as many cells in every other row.")
    header, *body = rows
    if len(body) > MOST_ROWS or len(header) > MOST_COLUMNS:
        raise UserError(
            f"is too large. A table may have {MOST_ROWS:,} rows and {MOST_COLUMNS} columns."
        )
    words = [at for at in range(len(header)) if not all(_NUMERIC.fullmatch(r[at]) for r in body)]
    leading = next(at for at in range(1, len(header) + 1) if at not in words)
    return Table(title, header, body, text_columns=leading)


def _picture(content: bytes, caption: str, copy: Path) -> Picture:
    """A copy in PNG, which leaves behind what the file says of its maker."""
    try:
        with Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "TIFF"]) as image:
            dpi = max(float(image.info.get("dpi", [96])[0]), 72)
            pixels = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError):
        raise UserError("cannot be read as a picture. Save it as PNG.") from None
    Image.alpha_composite(Image.new("RGBA", pixels.size, "white"), pixels).convert("RGB").save(copy)
    width = min(pixels.width / dpi, _WIDEST_INCHES)
    return Picture(caption, "main", (width, width * pixels.height / pixels.width), None, copy)
