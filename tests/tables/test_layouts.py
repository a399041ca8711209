"""Headers of several rows, several tables on a sheet, and row names."""

import pytest

from twinfer.errors import UserError
from twinfer.tables.grid import Rearranged
from twinfer.tables.stacked import SecondHeader


def lines(text):
    return text.replace(" / ", "\n") + "\n"


@pytest.mark.parametrize(
    ("text", "header", "names"),
    [
        (
            ",Year,2023,,2024, / ,Result,ill,well,ill,well / Ward,,,,, / "
            "East,,5,1,4,2 / West,,2,7,3,9",
            3,
            ["Ward", "2023 ill", "2023 well", "2024 ill", "2024 well"],
        ),
        (
            "id,sex,age,Pressure, / ,,,sbp,dbp / P1,f,50,120,80 / P2,f,61,131,85",
            2,
            ["id", "sex", "age", "Pressure sbp", "Pressure dbp"],
        ),
        (
            ",,Year,2023, / ,,Result,ill,well / Ward,Sex,,, / East,f,,5,1 / East,m,,2,7",
            3,
            ["Ward", "Sex", "2023 ill", "2023 well"],
        ),
        (
            "id,arm,Week,, / id,arm,0,4,8 / P1,a,12,11,9 / P2,b,15,15,13 / P3,a,9,7,7",
            2,
            ["id", "arm", "Week 0", "Week 4", "Week 8"],
        ),
        (
            "id,Before,Before,After,After / ,x,y,x,y / 1,120,80,125,82 / 2,131,85,118,77",
            2,
            ["id", "Before x", "Before y", "After x", "After y"],
        ),
    ],
)
def test_stacked_header_is_joined_as_the_question_says(read, text, header, names):
    with pytest.raises(Rearranged, match=f"`header: {header}` and `names: ") as error:
        read(lines(text))
    assert error.value.settings == {"header": header, "names": names}
    table = read(lines(text), **error.value.settings)
    assert table.names == names
    assert table.source.lines[0] == header + 1


@pytest.mark.parametrize("top", [",Before,,After, / id,x,y,x,y", "id,Before,,After, / ,x,y,x,y"])
def test_groups_tell_repeated_headings_apart(read, values, top):
    table = read(lines(f"{top} / P1,1,2,3,4 / P2,5,6,7,9"))
    assert table.names == ["id", "Before x", "Before y", "After x", "After y"]
    assert values(table, "After y") == [4, 9]


@pytest.mark.parametrize(
    ("extra", "skip", "text", "sure"),
    [
        (
            'Ward?,Pain today / "{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"',
            [2, 3],
            "Pain today",
            True,
        ),
        ("Q1,Pain today", [2], "Pain today", True),
        ("ward,pain / name,points", [2, 3], "points", False),
    ],
)
def test_all_rows_under_the_names_are_named_at_once(read, extra, skip, text, sure):
    content = lines(f"Q1,Q2 / {extra}" + " / East,1 / West,5 / East,4 / West,3" * 2)
    with pytest.raises(SecondHeader, match=rf"`skip: \{skip}`") as error:
        read(content)
    assert (error.value.guess, error.value.texts["Q2"], error.value.sure) == (skip, text, sure)
    assert len(read(content, skip=skip).source.lines) == 8


@pytest.mark.parametrize(
    ("text", "largest", "other"),
    [
        ("g,n,mean / a,3,4.1 / b,3,2 / ,, / ,Cells, / ,x,y / ,1,7 / ,2,5 / ,4,6", "B6:C", "A1:C3"),
        ("x,y / 1,7 / 2,5 / 4,6 /  / g,n,mean,sd,se / x,3,2.3,1.5,0.9", "A1:B4", "A6:E"),
        ("x,y / 1,7 / 2,5 / 4,6 /  / Second run / x,y / 3,3 / 9,1", "A1:B4", "A7:B"),
        ("x,y,,x,y / 1,7,,3,3 / 2,5,,9,1 / 4,6,,8,8", "A1:B", "D1:E"),
        ("g,mean,,x,y / x,2.3,,1,7 / y,6,,2,5 / ,,,4,6", "D1:E", "A1:B3"),
        ("x,y,,, / 1,7,,, / 2,5,,mean,2.3 / 4,6,,sd,1.5", "A1:B", "D3:E"),
    ],
)
def test_one_of_two_tables_is_chosen_by_its_range(read, values, text, largest, other):
    with pytest.raises(Rearranged, match=f"2 tables.*{other}") as error:
        read(lines(text))
    assert error.value.settings == {"range": largest}
    table = read(lines(text), range=largest)
    assert (table.names, values(table, "y")) == (["x", "y"], [7, 5, 6])


@pytest.mark.parametrize(
    "text",
    [
        "x,y / 1,7 /  / 2,5 / 4,6",
        "id,x,,y,z / a,1,,7,0 / b,2,,5, / c,4,,6,1",
        "Setting,Value / Wavelength,450 /  / x,y,z / 1,7,a / 2,5,b / 4,6,c",
        "id,x,,y,z / a,1,,7,0 / b,2,,5,3 / c,4,,6,1 / d,3,,, / e,8,,,",
        "x,,y / 1,,7 / 2,,5 / ,,6",
    ],
)
def test_gaps_alone_do_not_make_two_tables(read, values, text):
    assert [*filter(None, values(read(lines(text)), "y"))] == [7, 5, 6]


@pytest.mark.parametrize(
    "text",
    [
        "Ames,45,131 / Bell,52,128 / Cole,39,140 / Dunn,61,122",
        "Ames,1950-03-10,pos / Bell,1961-04-11,neg / Cole,1972-05-12,neg / Dunn,1983-06-13,neg",
        "Ames,a@example.org / Bell,b@example.org / Cole,c@example.org / Dunn,d@example.org",
    ],
)
def test_a_person_is_not_taken_for_the_header(read, text):
    with pytest.raises(UserError, match="line 1 holds data"):
        read(lines(text))


def test_days_and_doses_may_be_headings(read):
    text = "mouse,7,14 / a,9,12 / b,6,15 / c,8,13 / d,7,11"
    assert read(lines(text)).names == ["mouse", "7", "14"]
    text = "line,1,0.3,0.1 / a,.9,.4,.2 / b,1.1,.5,.1 / c,.8,.2,.3 / d,.7,.6,.4"
    assert read(lines(text)).names == ["line", "1", "0.3", "0.1"]


def test_questions_above_answers_in_words(read):
    with pytest.raises(SecondHeader, match=r"skip: \[2\]"):
        read("q1,q2\nYour sex,Do you smoke?\n" + "m,no\nf,yes\n" * 6)


@pytest.mark.parametrize("cells", ["F1:G", "B9:C12", "B1:A", "A3:B2"])
def test_range_outside_the_file_is_refused(read, cells):
    with pytest.raises(UserError, match="ends at B4"):
        read(lines("x,y / 1,7 / 2,5 / 4,6"), range=cells)


@pytest.mark.parametrize("separator", [",", "\t", " ", ";"])
def test_row_names_as_r_writes_them(read, values, separator):
    text = lines('"arm","y" / "1","a",7.5 / "2","b",NA / "5","a",6').replace(",", separator)
    table = read(text)
    assert (values(table, "arm"), values(table, "y")) == ([*"aba"], [7.5, None, 6])


def test_row_names_without_quotes_are_asked_about(read, values):
    text = lines("arm,y / r1,a,7 / r2,b,5").replace(",", "\t")
    with pytest.raises(Rearranged, match="row names") as error:
        read(text)
    assert values(read(text, **error.value.settings), "y") == [7, 5]


@pytest.mark.parametrize("settings", [{"skip": [1]}, {"header": 2}])
@pytest.mark.parametrize("title", ['"Plate 4, second reading', 'Plate 4;"x'])
def test_open_quote_in_a_line_left_out_is_harmless(read, values, title, settings):
    assert values(read(lines(f'{title} / well;y / "A1";0,5 / A2;1'), **settings), "y") == [0.5, 1]


def test_skipped_cell_may_still_span_lines(read, values):
    assert values(read(lines('g,y / name,"two / lines" / a,1 / b,2'), skip=[2]), "y") == [1, 2]
