"""What a sheet shows its user besides the values, which calamine does not give."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import xlrd

_BUILT_IN_PERCENT = {"9", "10"}
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


@dataclass
class SheetMarks:
    """Rows, and cells as (row, column), counted from 0."""

    hidden: list[int] = field(default_factory=list)
    percent: list[tuple[int, int]] = field(default_factory=list)
    uncalculated: list[tuple[int, int]] = field(default_factory=list)


def sheet_marks(path: Path, sheet: str, height: int) -> SheetMarks:
    if not zipfile.is_zipfile(path):
        return _of_xls(path, sheet)
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return _of_xlsx(archive, sheet)
        if "content.xml" in archive.namelist():
            return _of_ods(archive.read("content.xml"), sheet, height)
    return SheetMarks()


def _is_percent(code: str) -> bool:
    """A sign in quotes or after a backslash is only shown, and multiplies nothing."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^\]]*\]', "", code)


def _closing(xml: bytes) -> Iterator[Element]:
    return (element for _, element in ElementTree.iterparse(io.BytesIO(xml)))


def _of_xlsx(archive: zipfile.ZipFile, name: str) -> SheetMarks:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    xml, styles = archive.read(_member(archive, book, name)), _percent_styles(archive)
    # Programs that cannot calculate store 0 or nothing, and ask Excel to calculate on loading.
    pending = any(
        each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr")
    )
    marks = SheetMarks()
    unfilled = b"</f></c>" in xml or b"<v/>" in xml or b"<v />" in xml or b"<v></v>" in xml
    if not (styles or b" hidden=" in xml or ((pending or unfilled) and b"f>" in xml)):
        return marks
    zeros, calculated, row = [], set(), -1
    for line in (each for each in _closing(xml) if each.tag.endswith("}row")):
        row, column = int(line.get("r", row + 2)) - 1, -1
        space = line.tag.removesuffix("row")
        if line.get("hidden") in ("1", "true"):
            marks.hidden.append(row)
        for cell in line:
            column = _column(place) if (place := cell.get("r")) else column + 1
            if cell.get("s", "0") in styles:
                marks.percent.append((row, column))
            if cell.find(f"{space}f") is not None:
                value = cell.findtext(f"{space}v")
                if not value and cell.get("t", "n") == "n":
                    marks.uncalculated.append((row, column))
                elif pending and value == "0":
                    zeros.append((row, column))
                else:
                    calculated.add(column)
        line.clear()
    marks.uncalculated += [cell for cell in zeros if cell[1] not in calculated]
    return marks


def _member(archive: zipfile.ZipFile, book: Element, name: str) -> str:
    sheet = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    wanted = posixpath.join("/xl", target).lstrip("/").lower()
    return next(member for member in archive.namelist() if member.lower() == wanted)


def _percent_styles(archive: zipfile.ZipFile) -> set[str]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = _BUILT_IN_PERCENT | {
        each.get("numFmtId")
        for each in styles.iterfind("{*}numFmts/*")
        if _is_percent(each.get("formatCode", ""))
    }
    used = enumerate(styles.iterfind("{*}cellXfs/*"))
    return {str(number) for number, style in used if style.get("numFmtId") in formats}


def _column(place: str) -> int:
    number = 0
    for letter in place.rstrip("0123456789").upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _of_ods(xml: bytes, name: str, height: int) -> SheetMarks:
    """An element may stand for a million like rows, so only those within the table count."""
    marks, row = SheetMarks(), 0
    if not re.search(rb'table:visibility=|"percentage"|table:formula=', xml):
        return marks
    for element in _closing(xml):
        if element.tag == f"{_ODS_TABLE}table":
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
                if cell.get(_ODS_TYPE) == "percentage":
                    marks.percent += cells
                elif cell.get(f"{_ODS_TABLE}formula") and not (cell.get(_ODS_TYPE) or len(cell)):
                    marks.uncalculated += cells
            element.clear()
    return marks


def _of_xls(path: Path, name: str) -> SheetMarks:
    with xlrd.open_workbook(
        file_contents=path.read_bytes(),
        formatting_info=True,
        on_demand=True,
        logfile=io.StringIO(),
        ignore_workbook_corruption=True,
    ) as book:
        sheet = book.sheet_by_name(name)
    formats = {key for key, each in book.format_map.items() if _is_percent(each.format_str or "")}
    styles = {style.xf_index for style in book.xf_list if style.format_key in formats}
    cells = ((row, column) for row in range(sheet.nrows) for column in range(sheet.ncols))
    return SheetMarks(
        hidden=[row for row, about in sheet.rowinfo_map.items() if about.hidden],
        percent=[cell for cell in cells if sheet.cell_xf_index(*cell) in styles],
    )
