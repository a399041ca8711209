import datetime
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from twinfer.config.analysis import Use
from twinfer.errors import UserError
from twinfer.tables.select import select

DATA = [["g", "y"], ["a", 1], ["b", 2.5]]


@pytest.fixture
def workbook(read, tmp_path):
    def workbook(sheets, merge=None, **settings):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
            if merge:
                sheet.merge_cells(merge)
        book.save(tmp_path / "t.xlsx")
        return read(name="t.xlsx", **settings)

    return workbook


def test_cells_are_read_as_stored(workbook, values):
    rows = [
        ["A title"],
        [],
        [None, "code", "y", "day", "ok", "ratio"],
        [None, "01", 0.1 + 0.7, datetime.datetime(2024, 1, 31), True, 1],
        [None, 1, "2.5", datetime.datetime(2024, 2, 1, 8, 30), False, "#DIV/0!"],
        [None, 1, "#N/A", None, True, 2],
    ]
    table = workbook({"Data": rows})
    assert values(table, "code", "factor") == ["01", "1", "1"]
    assert values(table, "y") == [0.1 + 0.7, 2.5, None]
    assert values(table, "day") == ["2024-01-31", "2024-02-01 08:30:00", None]
    assert values(table, "ok") == ["TRUE", "FALSE", "TRUE"]
    with pytest.raises(UserError, match='sheet "Data", row 5, column "ratio": "#DIV/0!"'):
        values(table, "ratio")
    assert values(workbook({"Data": rows}, missing="#DIV/0!"), "ratio") == [1, None, 2]


def test_stored_number_keeps_its_value_among_decimal_commas(workbook, values):
    table = workbook({"Data": [["y"], [1.234], ["2,5"], ["1.500"]]}, decimal=",")
    assert values(table, "y") == [1.234, 2.5, 1500]


def test_merged_cell_covers_its_rows(workbook, values):
    table = workbook({"Data": [["g", "y"], ["a", 1], [None, 2], ["b", 4]]}, merge="A2:A3")
    assert values(table, "g") == ["a", "a", "b"]


def test_sheet_is_chosen_only_where_one_fits(workbook, values):
    assert values(workbook({"Notes": [["About"], ["By", "me"]], "Data": DATA}), "y") == [1, 2.5]
    both = {"One": DATA, "Two": [["y"], [7], [8]]}
    with pytest.raises(UserError, match=r'"One", "Two".*`sheet'):
        workbook(both)
    assert values(workbook(both, sheet="two"), "y") == [7, 8]
    with pytest.raises(UserError, match='Did you mean "Two"'):
        workbook(both, sheet="Twoo")


def test_stray_cell_far_from_the_table_is_refused_quickly(read, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "y", 1
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(UserError, match="stray cell"):
        read(name="t.xlsx")


def test_open_document(read, values, tmp_path):
    def cell(value):
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="{kind}">{text}</table:table-cell>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in DATA)
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Data">{rows}</table:table>')
    assert values(read(name="t.ods"), "y") == [1, 2.5]


def test_parquet(read, values, tmp_path):
    frame = pd.DataFrame(
        {
            "n": pd.array([2**60 + 1, None], "Int64"),
            "g": pd.Categorical(["low", "high"], ["low", "high"]),
            "y": [0.1, None],
        },
        index=[5, 3],
    )
    frame.to_parquet(tmp_path / "t.parquet")
    table = read(name="t.parquet")
    assert table.names == ["n", "g", "y"]
    assert values(table, "n", "factor") == [str(2**60 + 1), None]
    assert values(table, "y") == [0.1, None]
    assert list(select(table, [Use("", "g")], {}).frame["g"].cat.categories) == ["low", "high"]


@pytest.mark.parametrize(
    ("name", "write"), [("t.sav", pyreadstat.write_sav), ("t.dta", pyreadstat.write_dta)]
)
def test_value_labels_make_factors(read, values, tmp_path, name, write):
    frame = pd.DataFrame({"arm": [2, 1, 9], "pain": [0, 4, 10]})
    labels = {"arm": {1: "Placebo", 2: "Drug", 9: "Unknown"}, "pain": {0: "None", 10: "Worst"}}
    write(
        frame, tmp_path / name, column_labels={"pain": "Pain score"}, variable_value_labels=labels
    )
    table = read(name=name, missing=9)
    data = select(table, [Use("", "arm")], {})
    assert list(data.frame["arm"].cat.categories) == ["Placebo", "Drug"]
    assert values(table, "arm") == ["Drug", "Placebo", None]
    assert values(table, "pain") == [0, 4, 10]
    assert table.labels == {"pain": "Pain score"}
    assert values(read(name=name, columns={"arm": {"type": "number"}}), "arm") == [2, 1, None]
    assert values(read(name=name, columns={"arm": {"levels": [9, 2, 1]}}), "arm") == [*"219"]


def test_spss_missing_codes(read, values, tmp_path):
    frame = pd.DataFrame({"y": [1.5, 99]})
    pyreadstat.write_sav(frame, tmp_path / "t.sav", missing_ranges={"y": [99]})
    assert values(read(name="t.sav"), "y") == [1.5, None]


def test_sas_transport(read, values, tmp_path):
    frame = pd.DataFrame({"g": ["a", ""], "y": [1.5, None]})
    pyreadstat.write_xport(frame, tmp_path / "t.xpt", column_labels=["Group", "Yield"])
    table = read(name="t.xpt")
    assert (values(table, "g"), values(table, "y")) == (["a", None], [1.5, None])
    assert table.labels == {"g": "Group", "y": "Yield"}


@pytest.mark.parametrize(
    ("name", "content"), [("t.xlsx", b"PK\x03\x04x"), ("t.parquet", b"PAR1x"), ("t.sav", b"x")]
)
def test_damaged_file_is_refused(read, name, content):
    with pytest.raises(UserError, match="cannot be read as"):
        read(content, name)


def written(path, rows, percent=(), hidden=(), time=None):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Notes")
        sheet = book.add_worksheet("Data")
        formats = dict.fromkeys(percent, book.add_format({"num_format": "0.0%"}))
        plain = book.add_format({"num_format": time}) if time else None
        for row, cells in enumerate(rows):
            sheet.set_row(row, options={"hidden": row in hidden})
            for at, cell in enumerate(cells):
                sheet.write(row, at, cell, formats.get((row, at), plain))


MARKED = [["all", "some", "y"], [0.1, 40, 1], [0.2, 0.35, 2], [0.35, 55, 3], [0.07, 0.07, 4]]


@pytest.fixture(params=["xlsx", "xls", "ods"])
def marked(request, tmp_path):
    """MARKED with row 3 hidden. LibreOffice made the other two formats from the first."""
    path = tmp_path / f"t.{request.param}"
    if request.param == "xlsx":
        written(path, MARKED, [(1, 0), (2, 0), (3, 0), (4, 0), (2, 1), (4, 1)], hidden=[2])
    else:
        shutil.copy(Path(__file__).parent / "files" / f"simulated.{request.param}", path)
    return path.name


def test_hidden_rows_are_asked_about(read, values, marked):
    with pytest.raises(UserError, match=r"row 3 is hidden.*`hidden_rows: keep`"):
        read(name=marked)
    assert values(read(name=marked, hidden_rows="keep"), "y") == [1, 2, 3, 4]
    assert values(read(name=marked, skip=3), "y") == [1, 3, 4]
    table = read(name=marked, hidden_rows="skip")
    assert (values(table, "y"), list(table.source.lines)) == ([1, 3, 4], [2, 4, 5])
    assert "1 hidden row was left out." in table.reading


def test_percentages_are_never_mixed_with_fractions(read, values, marked):
    table = read(name=marked, hidden_rows="keep")
    assert values(table, "all") == [0.1, 0.2, 0.35, 0.07]
    with pytest.raises(UserError, match='row 3, column "some": "35%"'):
        values(table, "some", "number")
    table = read(name=marked, hidden_rows="keep", columns={"all": {"unit": "%"}})
    assert values(table, "all") == [10, 20, 35, 7]


def test_uncalculated_formulas_are_refused(read, values, workbook, tmp_path):
    rows = [["a", "b"], [1, "=A2*2"], [3, "=A3*2"]]
    empty = workbook({"Data": rows})
    written(tmp_path / "t.xlsx", rows)
    for table in (empty, read(name="t.xlsx")):
        assert values(table, "a") == [1, 3]
        with pytest.raises(UserError, match='row 2, column "b" holds a formula'):
            values(table, "b")


def test_calculated_zero_is_a_value(read, values, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "y")
        sheet.write_formula("A2", "=1-1", value=0)
        sheet.write_formula("A3", "=1+1", value=2)
    assert values(read(name="t.xlsx"), "y") == [0, 2]


HOURS = [0, 0.5, 12, 24, 49.25]


@pytest.mark.parametrize("kind", ["[h]:mm", "h:mm", "csv", "parquet", "sav", "xpt", "dta"])
def test_durations_are_numbers_with_a_unit(read, values, tmp_path, kind):
    path = tmp_path / f"t.{kind if kind.isalpha() else 'xlsx'}"
    seconds = pd.DataFrame({"t": HOURS}) * 3600
    if kind == "csv":
        path.write_text("t\n0:00:00\n00:30:00\n12:00:00\n24:00:00\n49:15:00\n")
    elif kind == "parquet":
        seconds.apply(pd.to_timedelta, unit="s").to_parquet(path)
    elif kind == "dta":
        pyreadstat.write_dta(seconds * 1000, path, variable_format={"t": "%tcHH:MM:SS"})
    elif kind.isalpha():
        write = pyreadstat.write_sav if kind == "sav" else pyreadstat.write_xport
        write(seconds, path, variable_format={"t": "TIME8"})
    else:
        written(path, [["t"], *([hours / 24] for hours in HOURS)], time=kind)
    table = read(name=path.name)
    assert (values(table, "t"), table.units) == (HOURS, {"t": "h"})
    minutes = read(name=path.name, columns={"t": {"unit": "min"}})
    assert values(minutes, "t") == [60 * hours for hours in HOURS]
    assert values(read(name=path.name, columns={"t": {"type": "factor"}}), "t")[-1] == "49:15:00"


def test_time_in_two_parts_is_never_guessed(read, values):
    text = "t\n1:30\n-0:45\n1:16\n"
    assert values(read(text), "t") == ["1:30", "-0:45", "1:16"]
    with pytest.raises(UserError, match=r"line 2.*`format: h:mm`"):
        values(read(text, columns={"t": {"type": "number"}}), "t")
    for form, unit in [("h:mm", "min"), ("m:ss", "s")]:
        assert values(read(text, columns={"t": {"format": form, "unit": unit}}), "t") == [
            90,
            -45,
            76,
        ]
    with pytest.raises(UserError, match=r'line 4.*"90" is not a time'):
        values(read("t\n1:30:00\n2:00:00\n90\n"), "t")


def test_far_dates_and_single_precision_dates(read, values, tmp_path):
    days = pd.DataFrame({"day": np.array([22000, 2936549, 3000000, np.nan], "float32"), "y": 1})
    pyreadstat.write_dta(days, tmp_path / "t.dta", variable_format={"day": "%td"})
    assert values(read(name="t.dta"), "day") == ["2020-03-26", "9999-12-31", "10173-09-20", None]
    seconds = pd.DataFrame({"at": [86400, 13_166_064_030]})
    pyreadstat.write_sav(seconds, tmp_path / "t.sav", variable_format={"at": "DATETIME20"})
    assert values(read(name="t.sav"), "at") == ["1582-10-15", "2000-01-01 00:00:30"]


@pytest.mark.parametrize("name", ["t.sav", "t.dta"])
def test_codes_labelled_as_no_answer_are_missing(read, values, tmp_path, name):
    frame = pd.DataFrame(
        {"age": [50, 9, 99, 61], "sex": [1, 2, 9, 8], "consent": [1, 2, 3, 1], "y": [3, 5, 98, 4]}
    )
    labels = {
        "age": {9: "Don't know / refused", 99: "99. Missing"},
        "sex": {1: "f", 2: "m", 8: "Unknown", 9: "No answer"},
        "consent": {1: "Given", 2: "Withdrawn", 3: "Refused"},
        "y": {98: "Ei tiedossa"},
    }
    write = pyreadstat.write_sav if name == "t.sav" else pyreadstat.write_dta
    write(frame, tmp_path / name, variable_value_labels=labels)
    table = read(name=name)
    assert values(table, "age") == [50, None, None, 61]
    assert values(table, "sex") == ["f", "m", None, "Unknown"]
    assert values(table, "consent") == ["Given", "Withdrawn", "Refused", "Given"]
    with pytest.raises(UserError, match=r'98 is labelled "Ei tiedossa".*`missing: \[98\]`'):
        values(table, "y")
    table = read(name=name, columns={"y": {"real": 98}, "sex": {"type": "number"}})
    assert (values(table, "y"), values(table, "sex")) == ([3, 5, 98, 4], [1, 2, None, None])


@pytest.mark.parametrize(("weights", "guess"), [([90, 10], "people"), ([0.5, 1.5], "none")])
def test_spss_weight_is_asked_about(read, tmp_path, weights, guess):
    path = tmp_path / "t.sav"
    frame = pd.DataFrame({"note": ["x" * 20, "y"], "ill": [0, 1], "people": weights})
    pyreadstat.write_sav(
        frame, path, column_labels={"ill": "Fell ill?"}, missing_ranges={"ill": [9]}
    )
    assert read(name="t.sav").counts is None
    content = path.read_bytes()
    path.write_bytes(content[:76] + (5).to_bytes(4, "little") + content[80:])
    with pytest.raises(UserError, match='weighted by "people"') as doubt:
        read(name="t.sav")
    assert (doubt.value.key, doubt.value.guess) == ("count", guess)
    assert read(name="t.sav", count="none").names == ["note", "ill", "people"]


def test_portable_weight_is_asked_about(read, tmp_path):
    path = tmp_path / "t.por"
    pyreadstat.write_por(pd.DataFrame({"ILL": [0, 1], "N": [90, 10]}), path)
    assert read(name="t.por").counts is None
    text = re.sub(r"(42/5\w+/)", r"\g<1>61/N", "".join(path.read_text("latin-1").splitlines()))
    path.write_text(
        "".join(f"{text[at : at + 80]:Z<80}\n" for at in range(0, len(text), 80)), "latin-1"
    )
    with pytest.raises(UserError, match='weighted by "N"'):
        read(name="t.por")


@pytest.mark.parametrize("version", [5, 8])
def test_transport_file_with_two_tables(read, values, tmp_path, version):
    path, parts = tmp_path / "t.xpt", []
    for name, frame in {"DM": {"AGE": [50, 61]}, "LB": {"ALT": [1.5, 2, 3]}}.items():
        pyreadstat.write_xport(
            pd.DataFrame(frame), path, table_name=name, file_format_version=version
        )
        parts.append(path.read_bytes())
    path.write_bytes(parts[0] + parts[1][240:])
    with pytest.raises(UserError, match='several tables: "DM", "LB"'):
        read(name="t.xpt")
    assert values(read(name="t.xpt", sheet="dm"), "AGE") == [50, 61]
    assert values(read(name="t.xpt", sheet="LB"), "ALT") == [1.5, 2, 3]
