"""What a sheet shows its user besides the values, which calamine does not give."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, reduce
from itertools import product
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import xlrd

_BUILT_IN_PERCENT = {"9", "10"}
_PLACE = re.compile(rb' r="([A-Z]*)(\d+)"')
_FORMULA = re.compile(rb"<c( [^>]*)>\s*<f\b[^>]*?(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*)</v>)?")
_NO_VALUE = (b"</f></c>", b"<v/>", b"<v />", b"<v></v>")
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_ODS_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


@dataclass
class SheetMarks:
    """Rows, and cells as (row, column), counted from 0."""

    hidden: list[int] = field(default_factory=list)
    percent: list[tuple[int, int]] = field(default_factory=list)
    uncalculated: list[tuple[int, int]] = field(default_factory=list)
    struck: list[tuple[int, int]] = field(default_factory=list)


def sheet_marks(path: Path, sheet: str, position: int, height: int) -> SheetMarks | None:
    """None if they cannot be seen, as in an `.xlsb` file."""
    if not zipfile.is_zipfile(path):
        return _of_xls(path, sheet)
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return _of_xlsx(archive, position)
        if "content.xml" in archive.namelist():
            return _of_ods(archive.read("content.xml"), sheet, height)
    return None


def _is_percent(code: str) -> bool:
    """A sign in quotes or after a backslash is only shown, and multiplies nothing."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^\]]*\]', "", code)


def _of_xlsx(archive: zipfile.ZipFile, position: int) -> SheetMarks | None:
    """By patterns, because parsing a sheet's XML takes four times as long as reading its values."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    xml = archive.read(_member(archive, book, position))
    prefix = found[1] if (found := re.search(rb"<(\w+:)sheetData", xml[:100_000])) else b""
    xml = xml.replace(b"<" + prefix, b"<").replace(b"</" + prefix, b"</") if prefix else xml
    if b"<row>" in xml or b"<c>" in xml or not _PLACE.search(xml):
        return None
    marks = SheetMarks()
    if b"hidden=" in xml:
        rows = re.findall(rb'<row [^>]*hidden="(?:1|true)"[^>]*', xml)
        marks.hidden = [row for row, _ in _places(rows)]
    if "xl/styles.xml" in archive.namelist():
        styles = _styles(ElementTree.fromstring(archive.read("xl/styles.xml")))
        marks.percent, marks.struck = (
            _places(re.findall(rb'<c(?= )[^>]* s="(?:%b)"[^>]*' % each, xml)) if each else []
            for each in styles
        )
    # Programs that cannot calculate store nothing, or store 0 and ask for a calculation on loading.
    pending = any(x.get("fullCalcOnLoad") in ("1", "true") for x in book.iterfind("{*}calcPr"))
    if b"</f>" in xml and (pending or any(end in xml for end in _NO_VALUE)):
        formulas = _FORMULA.findall(xml)
        zeros = _places(tag for tag, value in formulas if value == b"0" and pending)
        filled = {at for _, at in _places(tag for tag, value in formulas if value != b"0")}
        empty = (tag for tag, value in formulas if not value and b' t="str"' not in tag)
        marks.uncalculated = _places(empty) + [cell for cell in zeros if cell[1] not in filled]
    return marks


def _places(tags: Iterable[bytes]) -> list[tuple[int, int]]:
    return [(int(x[2]) - 1, _column(x[1])) for x in map(_PLACE.search, tags) if x]


def _member(archive: zipfile.ZipFile, book: Element, position: int) -> str:
    sheet = book.findall("{*}sheets/{*}sheet")[position]
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    wanted = posixpath.join("/xl", target).lstrip("/").lower()
    return next(member for member in archive.namelist() if member.lower() == wanted)


def _styles(styles: Element) -> list[bytes]:
    """Patterns for the numbers of those that show a percentage, and that strike through."""
    formats = _BUILT_IN_PERCENT | {
        each.get("numFmtId")
        for each in styles.iterfind("{*}numFmts/*")
        if _is_percent(each.get("formatCode", ""))
    }
    fonts: set[str | None] = {
        str(number)
        for number, font in enumerate(styles.iterfind("{*}fonts/*"))
        if any(each.get("val") not in ("0", "false") for each in font.iterfind("{*}strike"))
    }
    used = list(enumerate(styles.iterfind("{*}cellXfs/*")))
    return [
        b"|".join(b"%d" % number for number, style in used if style.get(key) in wanted)
        for key, wanted in [("numFmtId", formats), ("fontId", fonts)]
    ]


@cache
def _column(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0) - 1


def _of_ods(xml: bytes, name: str, height: int) -> SheetMarks:
    """An element may stand for a million like rows, so only those within the table count."""
    marks, row, struck = SheetMarks(), 0, set()
    if not re.search(rb'table:visibility=|"percentage"|table:formula=|through-style="[^n]', xml):
        return marks
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag == f"{_ODS_STYLE}style":
            if any(
                x.get(f"{_ODS_STYLE}text-line-through-style", "none") != "none" for x in element
            ):
                struck.add(element.get(f"{_ODS_STYLE}name", ""))
        elif element.tag == f"{_ODS_TABLE}table":
            if element.get(f"{_ODS_TABLE}name") == name:
                break
            marks, row = SheetMarks(), 0
        elif element.tag == f"{_ODS_TABLE}table-row":
            start, row = row, row + int(element.get(f"{_ODS_TABLE}number-rows-repeated", 1))
            rows, column = range(start, min(row, height)), 0
            if element.get(f"{_ODS_TABLE}visibility", "visible") != "visible":
                marks.hidden += rows
            for cell in element:
                left = column
                column += int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1))
                cells = ((each, at) for each in rows for at in range(left, column))
                if cell.get(_ODS_TYPE) and cell.get(f"{_ODS_TABLE}style-name") in struck:
                    marks.struck += ((each, at) for each in rows for at in range(left, column))
                if cell.get(_ODS_TYPE) == "percentage":
                    marks.percent += cells
                elif cell.get(f"{_ODS_TABLE}formula") and not (cell.get(_ODS_TYPE) or len(cell)):
                    marks.uncalculated += cells
            element.clear()
    return marks


def _of_xls(path: Path, name: str) -> SheetMarks | None:
    options = {"formatting_info": True, "on_demand": True, "ignore_workbook_corruption": True}
    try:
        book = xlrd.open_workbook(file_contents=path.read_bytes(), logfile=io.StringIO(), **options)
        sheet = book.sheet_by_name(name)
    except Exception:
        # It is stricter than calamine with what instruments write, and fails in many ways.
        return None
    formats = {key for key, each in book.format_map.items() if _is_percent(each.format_str or "")}
    styles = {style.xf_index for style in book.xf_list if style.format_key in formats}
    struck = {x.xf_index for x in book.xf_list if book.font_list[x.font_index].struck_out}

    def styled(wanted: set[int]) -> list[tuple[int, int]]:
        cells = product(range(sheet.nrows), range(sheet.ncols)) if wanted else ()
        return [cell for cell in cells if sheet.cell_xf_index(*cell) in wanted]

    return SheetMarks(
        hidden=[row for row, about in sheet.rowinfo_map.items() if about.hidden],
        percent=styled(styles),
        struck=styled(struck),
    )
