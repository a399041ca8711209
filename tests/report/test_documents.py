"""The page, the Word document and the workbook, from a section written by hand."""

import docx
import openpyxl
import pandas as pd
import pytest

from twinfer.present.section import Check, Section, Table
from twinfer.report.document import Document, Entry
from twinfer.report.page import write_page
from twinfer.report.word import write_word
from twinfer.report.workbook import write_workbook

SECTION = Section(
    "Does weight differ?",
    "It was 2 kg higher.",
    "The posterior was sampled with emcee.",
    tables=[
        Table("Draws", ["Term", "ESS"], [["mean", "10,000"]], folded=True),
        Table("Sample", ["Characteristic", "n"], [["Sex", ""], ["\u2003female", "12"]]),
    ],
    checks=[Check("Skewness", False, "Take logs."), Check("Convergence", True, "It converged.")],
)
VERSIONS = {"twinfer": "1.0", "python": "3.11", "emcee": "3.1", "statsmodels": "0.15"}
ENTRIES = [
    Entry("by_arm", "by_arm", "", SECTION),
    Entry("titled", "Weight at a year", "", SECTION),
    Entry("broken", "broken", "", failure="No such column."),
]
DOCUMENT = Document("Trial", 1, ENTRIES, [], VERSIONS)


def test_an_untitled_analysis_goes_by_its_question(tmp_path):
    write_page(DOCUMENT, path := tmp_path / "report.html")
    page = path.read_text("utf-8")
    for heading in ("1. Does weight differ?", "2. Weight at a year", "3. broken"):
        assert f"<h2>{heading}</h2>" in page
    assert '<tr class="group"><td>Sex</td>' in page
    assert '<tr class="member"><td>female</td>' in page


def test_methods_name_only_the_libraries_that_they_use():
    assert "(Python 3.11, emcee 3.1)" in DOCUMENT.methods(ENTRIES[0], SECTION)


def test_word_opens_with_the_answers_and_ends_with_what_the_page_folds(tmp_path):
    write_word(DOCUMENT, path := tmp_path / "report.docx")
    texts = [paragraph.text for paragraph in docx.Document(path).paragraphs]
    assert texts[1] == "Does weight differ? It was 2 kg higher. Warning: Skewness."
    assert [text for text in texts if text.startswith("Table")] == [
        *("Table 1. Sample", "Table 2. Sample"),
        *("Table S1. Draws", "Table S2. Draws"),
    ]
    supplement = texts.index("Supplement: checks and further tables")
    assert texts.index("Warning: Skewness. Take logs.") < supplement
    assert texts.index("Convergence. It converged.") > supplement


def test_the_workbook_shows_few_digits_and_holds_them_all(tmp_path):
    values = [1 / 3, 1234.5678, 3e-12, 12.0, 0.0]
    write_workbook([("a", "A", {"t": pd.DataFrame({"y": values})})], path := tmp_path / "t.xlsx")
    cells = openpyxl.load_workbook(path)["a"]["A"][4:]
    assert [cell.value for cell in cells] == pytest.approx(values, rel=1e-15, abs=0)
    assert [cell.number_format for cell in cells] == ["0.0000", "0.0", "0.000E+00", "0", "0"]
