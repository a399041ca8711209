"""A Word document in a journal's style: text, and numbered tables and figures."""

import io
import zipfile
from collections import Counter
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.oxml.shape import CT_Inline
from docx.shared import Inches, Mm, Pt, RGBColor

from twinfer.formatting import without_controls
from twinfer.present.section import Table
from twinfer.report.document import Picture
from twinfer.report.layout import column_widths, parts, with_roles

_TEXT_INCHES = (6.69, 8.4)
_ROWS_KEPT_TOGETHER = 25
_BOLD = "<w:rPr><w:b/></w:rPr>"
# Size, space before and space after, in points.
_STYLES = {
    "Normal": (11, 0, 8),
    "Title": (18, 0, 12),
    "Heading 1": (14, 18, 6),
    "Heading 2": (12, 14, 4),
    "Caption": (10, 10, 4),
    "Cell": (9, 2, 2),
    "Note": (9, 3, 10),
    "Reference": (10, 0, 4),
}


class Label(NamedTuple):
    what: str
    series: str
    number: int

    def __str__(self) -> str:
        return f"{self.what} {self.series}{self.number}"

    @property
    def bookmark(self) -> str:
        return f"_Ref{self.what}{self.series}{self.number}"


class Word:
    """Paragraphs and tables go in as XML, for python-docx takes a second for 2,000 cells."""

    def __init__(self, title: str, series: str = "") -> None:
        self.file: Any = docx.Document()
        self.series = series
        self.counts: Counter[str] = Counter()
        self.images: dict[str, Path] = {}
        properties = self.file.core_properties
        properties.title = without_controls(title)[:255]
        properties.author = properties.comments = ""
        page = self.file.sections[0]
        page.page_width, page.page_height = Mm(210), Mm(297)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
        footer = page.footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
        footer.paragraph_format.element.extend(parse_xml(_paragraph(_field("PAGE", "1")))[1:])
        _set_styles(self.file.styles)
        self.text(title, style="Title")

    def label(self, what: str) -> Label:
        self.counts[what] += 1
        return Label(what, self.series, self.counts[what])

    def heading(self, text: str, level: int = 1) -> None:
        self.text(text, style=f"Heading{level}")

    def text(self, *pieces: str | Label, lead: str = "", style: str = "Normal") -> None:
        """A label becomes a cross-reference, which follows its caption when Word renumbers."""
        runs = [_run(f"{_closed(lead)} ", bold=True)] * bool(lead)
        runs += [
            _field(rf"REF {p.bookmark} \h \* MERGEFORMAT", str(p))
            if isinstance(p, Label)
            else _run(p)
            for p in pieces
        ]
        self._add(_paragraph("".join(runs), style))

    def table(self, label: Label, table: Table, subject: str | None = None) -> None:
        title = f"{_closed(subject)} {table.title}" if subject else table.title
        pieces = parts(table)
        for index, part in enumerate(pieces):
            if index:
                continued = _run(f"{label}, continued.", bold=True)
                self._add(_paragraph(continued, "Caption", "<w:keepNext/>"))
            else:
                self._caption(label, title, "<w:keepNext/>")
            self._add(_table(part, noted=bool(table.note) and part is pieces[-1]))
        self.text(table.note, style="Note")

    def picture(self, label: Label, picture: Picture) -> None:
        # python-docx's own method hashes every earlier picture again for each new one.
        name = PackURI(f"/word/media/image{label.number}.png")
        self.images[name.membername] = picture.png
        link = self.file.part.relate_to(Part(name, CONTENT_TYPE.PNG), RELATIONSHIP_TYPE.IMAGE)
        width, height = picture.inches
        scale = min(1, _TEXT_INCHES[0] / width, _TEXT_INCHES[1] / height)
        size = Inches(scale * width), Inches(scale * height)
        inline = CT_Inline.new_pic_inline(label.number, link, picture.png.name, *size)
        inline.attrib.update({"distL": "0", "distR": "0"})
        inline.docPr.set("descr", without_controls(picture.caption))
        placing = '<w:keepNext/><w:spacing w:before="160" w:after="0"/><w:jc w:val="center"/>'
        self._add(_paragraph(f"<w:r><w:drawing>{inline.xml}</w:drawing></w:r>", "Normal", placing))
        self._caption(
            label, picture.caption, '<w:keepLines/><w:spacing w:before="80" w:after="240"/>'
        )

    def _caption(self, label: Label, text: str, properties: str) -> None:
        mark = 2 * label.number + (label.what == "Table")
        runs = (
            f'<w:bookmarkStart w:id="{mark}" w:name="{label.bookmark}"/>',
            _run(f"{label.what} {label.series}", bold=True),
            _field(rf"SEQ {label.what}{label.series} \* ARABIC", str(label.number), bold=True),
            f'<w:bookmarkEnd w:id="{mark}"/>',
            _run(". ", bold=True),
            _run(_closed(text)),
        )
        self._add(_paragraph("".join(runs), "Caption", properties))

    def _add(self, xml: str) -> None:
        self.file.element.body[-1].addprevious(parse_xml(xml))

    def save(self, path: Path) -> None:
        """python-docx stamps each part with the time, so the parts are packed again without.

        The pictures, which it would try to compress, go in only then.
        """
        self.file.save(stamped := io.BytesIO())
        with zipfile.ZipFile(stamped) as source, zipfile.ZipFile(path, "w") as target:
            for name in source.namelist():
                if image := self.images.get(name):
                    target.writestr(zipfile.ZipInfo(name), image.read_bytes())
                else:
                    target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)


def _set_styles(styles: Any) -> None:
    for name, (size, before, after) in _STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        style, font = styles[name], styles[name].font
        # The template's theme fonts would overrule the one named here, and it rules off titles.
        for element in style.element.xpath(".//w:rFonts | .//w:pBdr"):
            element.getparent().remove(element)
        font.name, font.size, font.color.rgb = "Times New Roman", Pt(size), RGBColor(0, 0, 0)
        font.bold = size > 11
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.15 if name == "Normal" else 1
    hanging = styles["Reference"].paragraph_format
    hanging.left_indent, hanging.first_line_indent = Mm(6), Mm(-6)
    for language in styles.element.iter(qn("w:lang")):
        language.set(qn("w:val"), "en-GB")


def _closed(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."


def _run(text: str, bold: bool = False) -> str:
    for sign in "=<>≤≥×":
        # So that no line ends within `p < 0.001`.
        text = text.replace(f" {sign} ", f"\u00a0{sign}\u00a0")
    written = f'<w:t xml:space="preserve">{escape(without_controls(text), quote=False)}</w:t>'
    return f"<w:r>{_BOLD * bold}{written}</w:r>"


def _field(instruction: str, shown: str, bold: bool = False) -> str:
    mark = f'<w:r>{_BOLD * bold}<w:fldChar w:fldCharType="{{}}"/></w:r>'.format
    code = _run(f" {instruction} ", bold).replace("w:t", "w:instrText")
    return f"{mark('begin')}{code}{mark('separate')}{_run(shown, bold)}{mark('end')}"


def _paragraph(runs: str, style: str = "Normal", properties: str = "") -> str:
    return f'<w:p {nsdecls("w")}><w:pPr><w:pStyle w:val="{style}"/>{properties}</w:pPr>{runs}</w:p>'


def _table(table: Table, noted: bool) -> str:
    """A rule above, one under the headings and one below, and no others."""
    rule = '<w:{} w:val="single" w:sz="6" w:color="000000"/>'.format
    widths = [int(1440 * _TEXT_INCHES[0] * share) for share in column_widths(table)]

    def row(cells: Sequence[str], role: str, last: bool = False) -> str:
        head = role == "head"
        border = f'<w:tcBorders>{rule("bottom")}</w:tcBorders><w:vAlign w:val="bottom"/>' * head
        short = len(table.rows) <= _ROWS_KEPT_TOGETHER
        keep = "<w:keepNext/>" * (noted if last else short or role in ("head", "group"))
        written = []
        for index, cell in enumerate(cells):
            indent = '<w:ind w:left="170"/>' * (role == "member" and index == 0)
            align = f'<w:jc w:val="{"left" if index < table.text_columns else "right"}"/>'
            text = _paragraph(_run(cell.strip(), bold=head), "Cell", keep + indent + align)
            size = f'<w:tcW w:w="{widths[index]}" w:type="dxa"/>'
            written.append(f"<w:tc><w:tcPr>{size}{border}</w:tcPr>{text}</w:tc>")
        repeated = "<w:tblHeader/>" * head
        return f"<w:tr><w:trPr><w:cantSplit/>{repeated}</w:trPr>{''.join(written)}</w:tr>"

    numbered = enumerate(with_roles(table.rows), 1)
    body = (row(cells, role, last=at == len(table.rows)) for at, (cells, role) in numbered)
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    margins = '<w:left w:w="70" w:type="dxa"/><w:right w:w="70" w:type="dxa"/>'
    return (
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"<w:tblBorders>{rule('top')}{rule('bottom')}</w:tblBorders>"
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid>{row(table.header, 'head')}"
        f"{''.join(body)}</w:tbl>"
    )
