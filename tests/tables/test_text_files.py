import csv
import io
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from twinfer.errors import UserError

CLEAN = "group,y\nsør,-1.5\nnord,1250.25\nsør,\nnord,3\n"
SEMICOLONS = "group;y\nsør;-1,5\nnord;1250,25\nsør;\nnord;3\n"
SAME = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "windows": SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "no last line end": CLEAN.rstrip(),
    "title": "Trial, 2009\n\n" + SEMICOLONS,
    "padded title": "Trial,\n,\n" + CLEAN,
    "export details": "Exported,2024-01-01\nBy,me\n\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\nnord", "\n,\n  \n\nnord") + ",\n\n",
    "empty columns": "".join(f",{line.replace(',', ',,')}\n" for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("\n", ",\n").replace("y,", "y"),
    "spaces": CLEAN.replace(",", " , ").replace("nord", "nord\xa0"),
    "quotes after spaces": CLEAN.replace(",1250.25", ', "1,250.25"'),
    "header case": CLEAN.replace("group,y", " GROUP ,Y"),
    "minus sign": CLEAN.replace("-", "−"),
    "full width": CLEAN.replace("-1.5", "－１．５"),
    "exponent": CLEAN.replace("1250.25", "1.25025E+03"),
    "thousands points": SEMICOLONS.replace("1250", "1.250"),
    "thousands spaces": SEMICOLONS.replace("1250", "1\u202f250"),
    "thousands apostrophes": CLEAN.replace("1250", "1’250"),
    **{gap: CLEAN.replace(",\n", f",{gap}\n") for gap in ("NA", "#N/A", "NULL", ".", "–", "NaN")},
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_file_as_saved_reads_like_a_clean_one(read, values, content):
    table = read(content)
    assert len(table.names) == 2
    assert values(table, "group") == ["sør", "nord", "sør", "nord"]
    assert values(table, "y") == [-1.5, 1250.25, None, 3]


def test_accents_match_however_they_are_stored(read, values):
    table = read(f"g,y\ncafé,1\n{unicodedata.normalize('NFD', 'café')},2\n")
    assert values(table, "g") == ["café", "café"]


@pytest.mark.parametrize(
    ("content", "settings", "expected"),
    [
        ("value\n1,5\n2,25\n", {}, [1.5, 2.25]),
        ("1,5\n2,25\n", {"names": ["value"]}, [1.5, 2.25]),
        ("1,5\n2,25\n", {"names": ["other", "value"]}, [5, 25]),
        ("weight, kg;value\n1;4,25\n2;3,5\n", {}, [4.25, 3.5]),
        ("tags,value\na;b,1\nc;d,2\n", {}, [1, 2]),
        (",value\n0,1.5\n1,2\n", {}, [1.5, 2]),
        ("value,2019,2020\n7,1,2\n8,3,4\n", {}, [7, 8]),
        ("A,,B,\nid,value,x,z\n1,2,3,4\n2,3,4,6\n", {}, [2, 3]),
        ("id   value\n 1   2.5\n 2  10\n", {"name": "t.txt"}, [2.5, 10]),
        ("id\tvalue\n1\t2.5\n", {"name": "instrument.xls"}, [2.5]),
        ("g,value\nTotal,1\nPartial,2\nTotal,3\n", {}, [1, 2, 3]),
        ("g,value\nPoor,3\nGood,5\nAverage,9\nBest,4\n", {}, [3, 5, 9, 4]),
        ("g,value\nAnn,3\nBo,5\nMin,9\nMax,4\n", {}, [3, 5, 9, 4]),
        ("g,value,z\na,1,1\nb,2,2\na,3,5\nb,4,1\nb,10,\n", {}, [1, 2, 3, 4, 10]),
        ("g,value\na,1\nb,2\nc,4\nd,5\n,3\n", {}, [1, 2, 4, 5, 3]),
        ("id,value\nP 1,1\nP 2,2\nP 3,4\nP 4,\n", {}, [1, 2, 4, None]),
        ("value\nvalue\nprice\nvalue\n", {}, ["value", "price", "value"]),
        ("value\n-2\n-1\n1\n2\n3\n4\n5\n12\n", {}, [-2, -1, 1, 2, 3, 4, 5, 12]),
        ("g,value\n" + "a,1\n" * 300 + "b,2,,,\n", {}, [1] * 300 + [2]),
    ],
)
def test_valid_layouts_are_not_refused(read, values, content, settings, expected):
    assert values(read(content, **settings), "value") == expected


@pytest.mark.parametrize(
    ("content", "found", "remedy", "expected"),
    [
        ("g,y\na,1\nb\na,3\n", "line 3 has 1 field", {"short_rows": "pad"}, [1, None, 3]),
        ("g,y\n,mg\na,1\nb,2\n", 'line 2 has text ("mg")', {"skip": [2]}, [1, 2]),
        ("A,B\ng,y\na,1\na,2\nb,4\nb,8\n", "line 2 has text", {"header": 2}, [1, 2, 4, 8]),
        ("Title\ny\n1\n2\n", "line 2 has text", {"header": 2}, [1, 2]),
        ("g,y\na,1\nb,2\nTotal,3\n", "line 4 looks like a row of totals", {"skip": [4]}, [1, 2]),
        ("g,y\na,1\nb,2\ntotal,4\n", "line 4 looks like", {"keep": [4]}, [1, 2, 4]),
        ("g,y\na,1\nb,2\na,3\nb,4\n,10\n", "line 6 looks like", {"skip": [6]}, [1, 2, 3, 4]),
        ("g,y\n-,-\na,1\nb,2\n", "line 2 has text", {"skip": [2]}, [1, 2]),
        ("g,y\na,1\nb,2\nTotal (n=2),3\n", "line 4 looks like", {"skip": [4]}, [1, 2]),
        ("g,y\na,1\nb,2\na,3\nb,5\n,2.75\n,1.7\n", "[6, 7]", {"skip": [6, 7]}, [1, 2, 3, 5]),
        ("g,y\na,1\nb,2\n,\nSource: clinic,\n", "line 5 looks like a note", {"skip": [5]}, [1, 2]),
        ("g,y\na,1\na,3\nMean,2\nb,4\nb,8\nMean,6\n", "[4, 7]", {"skip": [4, 7]}, [1, 3, 4, 8]),
        ("g,y\na,1\ng,y\nb,2\n", "line 3 repeats the header", {"skip": [3]}, [1, 2]),
        ("1.5\n2.5\n", "line 1 holds data", {"names": ["y"]}, [1.5, 2.5]),
        ("P1,a,1\nP2,a,2\n", "line 1 holds data", {"names": ["id", "g", "y"]}, [1, 2]),
        ("g,y\nr1,a,4\n", 'line 2 has "4" in field 3', {"names": [*"rgy"], "header": 1}, [4]),
    ],
)
def test_doubtful_layout_names_the_setting_that_settles_it(
    read, values, content, found, remedy, expected
):
    with pytest.raises(UserError) as error:
        read(content)
    assert found in str(error.value)
    assert f"`{next(iter(remedy))}" in str(error.value)
    assert values(read(content, **remedy), "y") == expected


@pytest.mark.parametrize(
    ("content", "settings", "key", "found"),
    [
        ("", {}, "path", "is empty"),
        ("g,y\n", {}, "path", "no data"),
        (bytes(range(256)) * 4, {}, "path", "is not text"),
        ("<html><table>", {}, "path", "HTML"),
        ('g,y\n"a,1\nb,2\n"c",3\n', {}, "path", "line 2 opens a quote"),
        ('y,g\n1,a\n2,"\n3,"\n', {}, "path", "line 3 opens a quote"),
        ('y,g\n1,a\n2,"b', {}, "path", "line 3 opens a quote"),
        ("a," * 20_001 + "b\n" + "1," * 20_001 + "2\n", {}, "path", "the most is 20,000"),
        (b"g,y\n\xf8,1\n", {"encoding": "utf-8"}, "encoding", "line 2"),
        (CLEAN, {"encoding": "norse"}, "encoding", "not an encoding"),
        (CLEAN, {"separator": "::"}, "separator", "one character"),
        (CLEAN, {"sheet": "Data"}, "sheet", "does not apply"),
        (CLEAN, {"skip": [9]}, "skip", "ends at line 5"),
        (CLEAN, {"names": ["a", "b"]}, "names", "`header: 1`"),
        (CLEAN, {"names": ["a", "b", "c"], "header": 1}, "names", "has 2 columns"),
        (CLEAN, {"columns": {"gruop": {}}}, "columns.gruop", 'Did you mean "group"'),
        (CLEAN, {"count": "y"}, "count", 'line 2, column "y": "-1.5" is not a count'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unreadable_file_is_refused(read, content, settings, key, found):
    with pytest.raises(UserError) as error:
        read(content, **settings)
    assert error.value.key == key
    assert found in str(error.value)


def test_absent_file_offers_the_nearest(read):
    read(CLEAN, "trial.csv")
    with pytest.raises(UserError, match=r'Did you mean "trial\.csv"'):
        read(name="trail.csv")


def test_lines_count_titles_gaps_and_breaks_within_cells(read):
    table = read('Title\ng,y\n"two\nlines",1\n\nb,2\n')
    assert table.source.lines.tolist() == [3, 6]


def test_reading_says_what_was_done(read):
    content = "Forsøk på søndag\ng;y\n;mg\na;1 000,5\n\nb;n/a\n".encode("cp1252")
    reading = " ".join(read(content, skip=[3], encoding="cp1252").reading)
    for part in (
        "Windows-1252",
        "semicolons",
        "1 line of text above",
        "leaves out line 3",
        "1 empty row",
    ):
        assert part in reading
    for part in ("mark is a comma", "Thousands", '"n/a" was taken as missing in "y"'):
        assert part in reading


@settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    rows=st.lists(
        st.tuples(
            st.text(',;|"\t øx', max_size=6), st.floats(allow_nan=False, allow_infinity=False)
        ),
        min_size=1,
        max_size=8,
    ),
    separator=st.sampled_from(",;\t"),
)
def test_what_a_csv_writer_wrote_comes_back_exactly(read, values, rows, separator):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([("note", "y"), *((f"a{note}z", number) for note, number in rows)])
    keep = [*range(2, len(rows) + 2)]
    table = read(text.getvalue(), decimal=".", keep=keep, columns={"note": {"type": "factor"}})
    assert table.columns["note"].cells.to_pylist() == [f"a{note}z" for note, _ in rows]
    assert values(table, "y") == [number for _, number in rows]


@pytest.mark.parametrize(
    ("above", "lines"), [("Total,39.6\n", [2]), ("Mean,6.6\nSD,1.862\n", [2, 3])]
)
def test_summaries_above_the_data_are_asked_about(read, values, above, lines):
    rows = "a,4.1\nb,7.3\nc,5.2\nd,9.4\ne,6.2\nf,7.4\n"
    with pytest.raises(UserError) as refusal:
        read(f"sample,y\n{above}{rows}")
    assert f"skip: {lines}" in str(refusal.value)
    assert len(values(read(f"sample,y\n{above}{rows}", skip=lines), "y")) == 6
