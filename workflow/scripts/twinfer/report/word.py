"""The report's text, tables and figures as a Word document, to paste from into a manuscript."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.oxml.shape import CT_Inline
from docx.shared import Inches, Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from twinfer.formatting import without_controls
from twinfer.present.section import Section, Table
from twinfer.report.document import Document, Entry, Picture, with_roles

_TEXT_INCHES = (6.69, 8.6)
_ROWS_KEPT_TOGETHER = 20
_PAGE_NUMBER = f'<w:fldSimple {nsdecls("w")} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'


def write_word(document: Document, path: Path) -> None:
    word = _Word(document.title)
    word.text(document.title, "Title")
    for entry in document.entries:
        _write_overview(word, entry)
    for number, entry in enumerate(document.entries, 1):
        word.text(f"{number}. {entry.heading}", "Heading 1")
        if entry.section:
            _write_section(word, entry, entry.section, document.methods(entry, entry.section))
        else:
            word.text(f"This analysis failed, and has no results.\n{entry.failure}")
    word.text("Data", "Heading 1")
    for source in document.sources:
        digest = [f"SHA-256 {source.sha256}."] if source.sha256 else []
        word.text(" ".join([f"{source.path}.", *source.notes, *digest]))
    _write_supplement(word, document)
    word.save(path)


def _write_overview(word: "_Word", entry: Entry) -> None:
    if entry.section:
        warnings = [f"Warning: {check.name}." for check in entry.warnings]
        text = " ".join([entry.section.answer, *warnings])
        word.text(text, "List Number", lead=entry.section.question)
    else:
        word.text("It failed, and has no results.", "List Number", lead=f"{entry.title}.")


def _write_section(word: "_Word", entry: Entry, section: Section, methods: str) -> None:
    word.text(section.answer)
    for check in entry.warnings:
        word.text(check.text, lead=f"Warning: {check.name}.")
    for paragraph in filter(None, section.paragraphs):
        word.text(paragraph)
    for picture in entry.pictures_of("main"):
        word.picture(picture)
    for table in section.tables:
        if not table.folded:
            word.table(table)
    for picture in entry.pictures_of("detail"):
        word.picture(picture)
    word.text("Methods", "Heading 2")
    word.text(methods)
    for reference in section.references:
        word.text(reference, "Note")


def _write_supplement(word: "_Word", document: Document) -> None:
    """What the page folds away. Its tables and figures are numbered S1, S2 and so on."""
    for number, entry in enumerate(document.entries, 1):
        if not entry.section:
            continue
        tables = [table for table in entry.section.tables if table.folded]
        passed = [*entry.checks(True), *entry.checks(None)]
        pictures = entry.pictures_of("diagnostic") if entry.warnings else []
        if not (tables or passed or pictures):
            continue
        if not word.series:
            word.series = "S"
            word.text("Supplement: checks and further tables", "Heading 1")
        word.text(f"{number}. {entry.heading}", "Heading 2")
        for check in passed:
            outcome = "" if check.passed else " (not checked)"
            word.text(check.text, "List Bullet", lead=f"{check.name}{outcome}.")
        for picture in pictures:
            word.picture(picture)
        for table in tables:
            word.table(table)


class _Word:
    def __init__(self, title: str) -> None:
        self.file: Any = docx.Document()
        properties = self.file.core_properties
        properties.title = without_controls(title)[:255]
        properties.author = properties.comments = ""
        page = self.file.sections[0]
        page.page_width, page.page_height = Mm(210), Mm(297)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
        footer = page.footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
        footer._p.append(parse_xml(_PAGE_NUMBER))
        styles = self.file.styles
        styles["Normal"].font.name = "Times New Roman"
        for language in styles.element.iter(qn("w:lang")):
            language.set(qn("w:val"), "en-GB")
        for name, before, after in (("Note", 3, 8), ("Cell", 1, 1)):
            style = styles.add_style(name, styles["Normal"].type)
            style.base_style, style.font.size = styles["Normal"], Pt(8.5)
            spacing = style.paragraph_format
            spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        for name in ("Title", "Heading 1", "Heading 2", "Caption"):
            styles[name].font.color.rgb = RGBColor(0, 0, 0)
        styles["Caption"].paragraph_format.keep_with_next = True
        styles["Caption"].paragraph_format.space_before = Pt(10)
        self.series = ""
        self.counts: Counter[str] = Counter()
        self.images: dict[str, Path] = {}
        self.end = self.file.element.body.sectPr

    def _paragraph(self) -> Any:
        # python-docx's own methods search the whole document for each paragraph and picture.
        self.end.addprevious(element := OxmlElement("w:p"))
        return Paragraph(element, self.file)

    def text(self, text: str, style: str | None = None, lead: str = "") -> None:
        paragraph = self._paragraph()
        if lead:
            paragraph.add_run(without_controls(f"{lead} ")).bold = True
        paragraph.add_run(without_controls(text))
        # By identifier, because python-docx searches every style to set one by name.
        paragraph._p.style = style and style.replace(" ", "")

    def _numbered(self, what: str, text: str) -> str:
        self.counts[name := f"{what} {self.series}"] += 1
        return f"{name}{self.counts[name]}. {text}"

    def picture(self, picture: Picture) -> None:
        scale = min(
            1, *(room / size for room, size in zip(_TEXT_INCHES, picture.inches, strict=True))
        )
        paragraph = self._paragraph()
        paragraph.paragraph_format.keep_with_next = True
        number = len(self.images) + 1
        name = PackURI(f"/word/media/image{number}.png")
        self.images[name.membername] = picture.png
        link = self.file.part.relate_to(Part(name, CONTENT_TYPE.PNG), RELATIONSHIP_TYPE.IMAGE)
        width, height = (Inches(scale * size) for size in picture.inches)
        inline = CT_Inline.new_pic_inline(number, link, picture.png.name, width, height)
        paragraph.add_run().element.add_drawing(inline)
        self.text(self._numbered("Figure", picture.caption), "Note")

    def table(self, table: Table) -> None:
        self.text(self._numbered("Table", table.title), "Caption")
        self.end.addprevious(parse_xml(_table_xml(table)))
        self.text(table.note, "Note")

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


def _table_xml(table: Table) -> str:
    """A journal's three-rule table. Cell by cell, python-docx takes a second for 2,000 cells."""
    rule = '<w:{} w:val="single" w:sz="6" w:color="000000"/>'.format
    widths = _column_twips(table)

    def row(cells: Sequence[str], role: str) -> str:
        head, bold = role == "head", role in ("head", "group")
        border = (
            f'<w:tcBorders>{rule("bottom")}</w:tcBorders><w:vAlign w:val="bottom"/>' if head else ""
        )
        keep = "<w:keepNext/>" if bold or len(table.rows) <= _ROWS_KEPT_TOGETHER else ""
        indent = '<w:ind w:left="170"/>' if role == "member" else ""
        written = "".join(
            f'<w:tc><w:tcPr><w:tcW w:w="{widths[index]}" w:type="dxa"/>{border}</w:tcPr>'
            f'<w:p><w:pPr><w:pStyle w:val="Cell"/>{keep}{indent * (index == 0)}'
            f'<w:jc w:val="{"left" if index < table.text_columns else "right"}"/></w:pPr>'
            f"<w:r>{'<w:rPr><w:b/></w:rPr>' * (head or (bold and index == 0))}"
            f"<w:t>{escape(without_controls(cell).strip())}</w:t></w:r></w:p></w:tc>"
            for index, cell in enumerate(cells)
        )
        return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * head}</w:trPr>{written}</w:tr>"

    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"<w:tblBorders>{rule('top')}{rule('bottom')}</w:tblBorders></w:tblPr>"
        f"<w:tblGrid>{grid}</w:tblGrid>{row(table.header, 'head')}"
        f"{''.join(row(cells, role) for cells, role in with_roles(table.rows))}</w:tbl>"
    )


def _column_twips(table: Table) -> list[int]:
    """Room for every cell on one line. Where the page has less, words wrap and numbers do not."""

    def twips(texts: Iterable[str]) -> int:
        return 320 + 85 * min(max(map(len, texts), default=0), 45)

    least, most = [], []
    for index, (heading, *cells) in enumerate(zip(table.header, *table.rows, strict=True)):
        unbroken = " ".join(cells).split() if index < table.text_columns else cells
        least.append(twips([*heading.split(), *unbroken]))
        most.append(twips([heading, *cells]))
    page = 1440 * _TEXT_INCHES[0]
    share = min(max(page - sum(least), 0) / max(sum(most) - sum(least), 1), 1)
    scale = min(page / sum(least), 1)
    return [int(scale * low + share * (high - low)) for low, high in zip(least, most, strict=True)]
