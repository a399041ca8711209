"""The page, the Word documents and the workbook, from sections written by hand."""

import re
from dataclasses import replace

import docx
import openpyxl
import pyarrow as pa
import pytest
from PIL import Image

from twinfer import UserError
from twinfer.config.manuscript import ManuscriptSettings
from twinfer.present.section import Check, Section, Table
from twinfer.report.document import Document, Entry, Picture, Source
from twinfer.report.layout import column_widths, parts
from twinfer.report.manuscript import write_documents
from twinfer.report.methods import study_methods
from twinfer.report.page import write_page
from twinfer.report.workbook import write_workbook

SECTION = Section(
    "Does weight differ?",
    "It was 2 kg higher (p = 0.01). This is of all.",
    "Means in the two groups were compared by Welch's test.",
    tables=[
        Table("Sample", ["Characteristic", "n"], [["Sex", ""], ["\u2003female", "12"]]),
        Table("Draws", ["Term", "ESS"], [["mean", "10,000"]], folded=True, name="posterior"),
    ],
    checks=[Check("Convergence", True, "It converged."), Check("Skewness", False, "Take logs.")],
    references=["Welch BL (1947). A title.", "De Bin R, Li A, Ng C-L (2016). Another."],
    conventions=["Posteriors were sampled with emcee."],
)
VERSIONS = {"twinfer": "1.0", "python": "3.11", "emcee": "3.1", "statsmodels": "0.15"}
SOURCE = Source("d", "data/raw/d.csv", "abc", ["BMI was derived."])


@pytest.fixture
def document(tmp_path):
    pictures = []
    for name, role in (("groups", "main"), ("trace", "diagnostic")):
        Image.new("RGB", (4, 2)).save(path := tmp_path / f"{name}.png")
        pictures.append(Picture(f"The {name}.", role, (4, 2), None, path))
    entries = [
        Entry("by_arm", None, "", SECTION, "All 9 were analysed.", pictures),
        Entry("titled", "Weight at a year", "", SECTION, "All 8 were analysed.", pictures),
        Entry("broken", None, "", failure="No such column."),
    ]
    return Document("Trial", 1, entries, [SOURCE], VERSIONS)


def in_word(document, folder):
    paths = folder / "report.docx", folder / "supplement.docx"
    write_documents(document, *paths)
    return [[paragraph.text for paragraph in docx.Document(path).paragraphs] for path in paths]


def captions(texts):
    return [text for text in texts if text.startswith(("Table", "Figure"))]


def test_headings_are_titles_or_questions_and_never_the_same(document, tmp_path):
    entries = [*document.entries, replace(document.entries[1], name="again")]
    write_page(replace(document, entries=entries), path := tmp_path / "report.html")
    page = path.read_text("utf-8")
    for heading in ("1. Does weight differ?", "2. Weight at a year (titled)", "3. broken"):
        assert f"<h2>{heading}</h2>" in page
    assert '<tr class="group"><td>Sex</td>' in page
    assert '<tr class="member"><td>female</td>' in page
    assert "BMI was derived." in page


def test_the_manuscript_cites_one_table_and_figure_and_the_supplement_has_the_rest(
    document, tmp_path
):
    manuscript, supplement = in_word(document, tmp_path)
    assert captions(manuscript) == [
        *("Table 1. Sample.", "Figure 1. The groups."),
        *("Table 2. Weight at a year. Sample.", "Figure 2. The groups."),
    ]
    assert captions(supplement)[3:] == [
        "Table S3. Checks.",
        "Table S4. Draws.",
        "Figure S2. The trace.",
    ]
    assert (
        "It was 2 kg higher (p\u00a0=\u00a00.01; Table 2, Figure 2). This is of all. The check "
        "“Skewness” gave a warning (Table S3). Further details are in Table S4 and Figure S2."
    ) in manuscript
    assert "d. BMI was derived." in supplement
    assert manuscript[-3:] == ["References", *sorted(SECTION.references)]


def test_a_setting_chooses_the_manuscripts_tables_and_figures(document, tmp_path):
    def choosing(**chosen):
        entry = replace(document.entries[0], manuscript=ManuscriptSettings(**chosen))
        return in_word(replace(document, entries=[entry]), tmp_path)

    manuscript, supplement = choosing(tables=["posterior", "sample"], figures="none")
    assert captions(manuscript) == ["Table 1. Draws.", "Table 2. Sample."]
    assert [text[:9] for text in captions(supplement)] == ["Table S1.", "Figure S1", "Figure S2"]
    with pytest.raises(UserError, match='Did you mean "trace"') as refusal:
        choosing(figures="traces")
    assert refusal.value.key == "analyses.by_arm.manuscript.figures"


LEVEL = "Confidence intervals are two-sided, and at a level of {}%."


def methods(document):
    return {passage.lead: " ".join(passage.sentences) for passage in study_methods(document)}


def test_methods_say_each_thing_once_and_cite_each_source(document):
    assert methods(document) == {
        "1. Does weight differ?": "All 9 were analysed.",
        "2. Weight at a year": "All 8 were analysed.",
        "Analyses 1 and 2": "Means in the two groups were compared by Welch's test (Welch 1947). "
        "For these methods, see De Bin et al. (2016).",
        "In general": "Posteriors were sampled with emcee. The supplement says how the data were "
        "read and prepared. Results were computed, from random "
        "seed 1, by twinfer 1.0 with Python 3.11 and emcee 3.1.",
    }


@pytest.mark.parametrize(
    ("said", "cited"),
    [
        ("We used Welch's test, and Tukey's.", "We used Welch's test (Welch 1947), and Tukey's."),
        ("By Welch–Aspin tests and ranks.", "By Welch–Aspin tests (Welch 1947) and ranks."),
        ("Tests (Welch's) were two-sided.", "Tests (Welch's; Welch 1947) were two-sided."),
        ("It was the test of Welch.", "It was the test of Welch (1947)."),
        ("See Welch (1951).", "See Welch (1951). For these methods, see Welch (1947)."),
    ],
)
def test_a_source_is_cited_beside_what_it_is_the_source_of(document, said, cited):
    section = replace(SECTION, methods=said, conventions=[], references=["Welch BL (1947). On t."])
    written = methods(replace(document, entries=[Entry("a", "A", "", section)]))
    assert written["1. A"] == cited


def test_methods_that_open_alike_come_before_their_analyses(document):
    assert list(methods(document))[:2] == ["Analyses 1 and 2", "1. Does weight differ?"]


def test_conventions_that_disagree_stay_with_their_analyses(document):
    sections = [replace(SECTION, conventions=[LEVEL.format(n)]) for n in (95, 95, 95, 90)]
    entries = [Entry(str(n), f"T{n}", "", section) for n, section in enumerate(sections, 1)]
    written = methods(replace(document, entries=entries))
    assert written["Analyses 1 to 3"] == LEVEL.format(95)
    assert written["4. T4"] == LEVEL.format(90)
    assert not re.search("Intervals", written["In general"])


def test_a_table_too_wide_for_a_page_goes_on_below():
    row = ["Age", *(f"{n}23.4 (101.2 to 145.6)" for n in range(12))]
    pieces = parts(Table("Wide", ["", *"abcdefghijkl"], [row]))
    assert len(pieces) > 1
    assert [" ".join(cell.split()) for piece in pieces for cell in piece.rows[0][1:]] == row[1:]
    assert {piece.rows[0][0] for piece in pieces} == {"Age"}
    assert [sum(column_widths(piece)) for piece in pieces] == pytest.approx([1] * len(pieces))


def test_the_workbook_shows_few_digits_and_holds_them_all(tmp_path):
    values = [1 / 3, 1234.5678, 3e-12, 12.0, 0.0]
    write_workbook([("a", "A", {"t": pa.table({"y": values})})], path := tmp_path / "t.xlsx")
    cells = openpyxl.load_workbook(path)["a"]["A"][4:]
    assert [cell.value for cell in cells] == pytest.approx(values, rel=1e-15, abs=0)
    assert [cell.number_format for cell in cells] == ["0.0000", "0.0", "0.000E+00", "0", "0"]
