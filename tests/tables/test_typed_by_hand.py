"""What typing and pasting leave in a sheet gives the clean table's values, or a question."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter

from twinfer.errors import UserError

RNG = np.random.default_rng(3)
ARMS = ["drug"] * 12 + ["placebo"] * 12
Y = RNG.normal(50, 8, 24).round(1).tolist()
ROWS = [[no, arm, y] for no, (arm, y) in enumerate(zip(ARMS, Y, strict=True), 1)]


def text(rows, header=("no", "arm", "y")):
    return "".join(",".join(map(str, row)) + "\n" for row in [header, *rows])


def with_cells(column, change, rows=range(24)):
    return [
        [change(cell) if at == column and place in rows else cell for at, cell in enumerate(row)]
        for place, row in enumerate(ROWS)
    ]


@pytest.mark.parametrize(
    "rows",
    [
        with_cells(1, lambda _: '""""', {*range(24)} - {0, 12}),
        with_cells(1, lambda _: "〃", [1, 2, 20]),
        with_cells(1, lambda arm: f"{arm[:3]}\xad{arm[3:]}", [3, 15]),
        with_cells(2, lambda y: f"\u202a{y}\u202c", [3, 4]),
        with_cells(2, lambda y: f'="{y}"'),
        with_cells(2, lambda y: str(y).replace(".", "·")),
    ],
    ids=["quotes", "ditto", "soft hyphen", "direction", "formula", "raised point"],
)
def test_marks_change_no_value(read, values, rows):
    table = read(text(rows))
    assert values(table, "arm") == ARMS
    assert values(table, "y") == Y


def test_a_ditto_mark_fills_no_gap_and_may_be_a_level(read, values):
    content = "g,y\na,1\n〃,2\n,3\nb,4\n〃,5\n"
    assert values(read(content), "g") == ["a", "a", None, "b", "b"]
    assert values(read(content, columns={"g": {"levels": ["a", "b", "〃"]}}), "g")[1] == "〃"


@pytest.mark.parametrize(("start", "stop"), [(0, 24), (21, 24), (5, 11)])
def test_rows_pasted_twice_are_asked_about(read, values, start, stop):
    content, lines = text(ROWS + ROWS[start:stop]), list(range(26, 26 + stop - start))
    with pytest.raises(UserError, match=rf"line 26 .* from line {start + 2} on .*`keep: \[26\]`"):
        read(content)
    assert values(read(content, skip=lines), "y") == Y
    assert values(read(content, keep=[26]), "y") == Y + Y[start:stop]


def test_exports_that_overlap_are_asked_about(read, values, tmp_path):
    for month, stop in enumerate([6, 12, 18, 24], 1):
        (tmp_path / f"until{month}.csv").write_text(text(ROWS[:stop]))
        (tmp_path / f"in{month}.csv").write_text(text(ROWS[stop - 6 : stop]))
    with pytest.raises(UserError, match=r"until2.csv, line 2 .* from until1.csv, line 2 .*overlap"):
        read(name="until*.csv")
    assert len(read(name="until*.csv", keep=[2, 8, 14]).source.lines) == 60
    assert values(read(name="in*.csv"), "y") == Y


@pytest.mark.parametrize("seed", range(20))
def test_replicates_that_agree_by_chance_are_not(read, seed):
    counts = np.random.default_rng(seed).poisson([0.3] * 20 + [12] * 20, (3, 40)).ravel()
    rows = [[f"lot {at % 40 // 4}", "abcd"[at % 4], n] for at, n in enumerate(counts)]
    assert len(read(text(rows)).source.lines) == 120


def test_a_group_and_a_number_that_come_round_again_are_not(read):
    rows = [["ab"[at % 2], 3 * at % 17] for at in range(50)]
    assert len(read(text(rows, "gy")).source.lines) == 50


def test_rows_that_differ_only_far_to_the_right_are_no_copies(read):
    rows = [[*row * 3, at] for at, row in enumerate(ROWS * 2)]
    assert len(read(text(rows, "abcdefghij")).source.lines) == 48


@pytest.mark.parametrize("slip", ["plcebo", "placeob", "placeboo", "plasebo"])
def test_a_mistyped_level_is_asked_about(read, values, slip):
    content = text(with_cells(1, lambda _: slip, [15]))
    with pytest.raises(UserError, match=f'line 17.*"{slip}" is one letter from "placebo"'):
        values(read(content), "arm")
    levels = {"drug": "drug", "placebo": "placebo", slip: "placebo"}
    assert values(read(content, columns={"arm": {"levels": levels}}), "arm") == ARMS
    assert values(read(content, columns={"arm": {"levels": [*levels]}}), "arm")[15] == slip


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ("stage IIIa", "stage IIIb"),
        ("group A", "group B"),
        ("typical", "atypical"),
        ("visit1", "visit2"),
    ],
)
def test_a_rare_level_that_differs_by_design_is_not(read, values, common, rare):
    rows = [[no, rare if no == 9 else common, y] for no, _, y in ROWS]
    assert values(read(text(rows)), "arm").count(rare) == 1


@pytest.mark.parametrize(
    ("first", "what"),
    [(["e.g.", "drug", 50], "an example"), (["", "Total", 1105.2], "a row of totals")],
)
def test_a_first_row_that_is_no_observation_is_asked_about(read, values, first, what):
    with pytest.raises(UserError, match=rf"line 2 looks like {what}.*`skip: \[2\]`"):
        read(text([first, *ROWS]))
    assert values(read(text([first, *ROWS]), skip=[2]), "y") == Y


def test_total_may_be_the_first_of_several_names(read, values):
    table = read("lipid,y\nTotal,5.2\nHDL,1.4\nLDL,3.1\nTriglyceride,1.9\n")
    assert values(table, "lipid")[0] == "Total"


def test_whole_lines_in_one_cell_name_their_cause(read, values):
    with pytest.raises(UserError, match="each whole line in one cell"):
        read("".join(f'"{line}"\n' for line in text(ROWS).splitlines()))
    assert values(read('"weight, kg"\n"72,5"\n"80,1"\n'), "weight, kg") == [72.5, 80.1]


def struck(path, cells):
    with xlsxwriter.Workbook(path) as book:
        sheet, line = book.add_worksheet(), book.add_format({"font_strikeout": True})
        for row, own in enumerate([["no", "arm", "y"], *ROWS]):
            for column, cell in enumerate(own):
                sheet.write(row, column, cell, line if (row, column) in cells else None)
    return path.name


@pytest.mark.parametrize("name", ["struck.xlsx", "struck.xls", "struck.ods"])
def test_lines_through_cells_are_asked_about(read, values, tmp_path, name):
    """Through all of row 4, and y in row 7. LibreOffice made the other formats from the first."""
    if name.endswith(".xlsx"):
        struck(tmp_path / name, [(3, 0), (3, 1), (3, 2), (6, 2)])
    else:
        shutil.copy(Path(__file__).parent / "files" / name, tmp_path)
    with pytest.raises(UserError, match=r'row 4, column "no" has a line through it.*`skip: \[4\]`'):
        read(name=name)
    table = read(name=name, skip=[4])
    assert values(table, "arm") == ARMS[1:]
    with pytest.raises(UserError, match='row 7, column "y" has a line through it'):
        values(table, "y")
    assert values(read(name=name, keep=[4, 7]), "y") == Y


def test_a_column_that_is_struck_out_stops_no_other(read, values, tmp_path):
    name = struck(tmp_path / "t.xlsx", [(row, 0) for row in range(25)])
    assert values(read(name=name), "y") == Y
