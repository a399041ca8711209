import os
import time
from pathlib import Path

import numpy as np
import pytest

from twinfer.config.analysis import Use
from twinfer.config.dataset import DatasetSettings
from twinfer.config.where import Range, where_tree
from twinfer.errors import UserError
from twinfer.formula.expression import parse_expression
from twinfer.formula.words import condition_words, definition_words
from twinfer.prepare.steps import prepared
from twinfer.tables.read import read_table
from twinfer.tables.select import select

FROM_R = Path(os.environ.get("TWINFER_EXPRESSIONS", Path(__file__).parent / "expressions_r"))
PEOPLE = "age,site,grade,ill\n30,a,low,yes\n70,b,high,no\n,b,mid,\n52,,low,no\n"


def test_values_are_those_of_r():
    table = read_table(FROM_R, DatasetSettings(path="table.csv"))
    for line in (FROM_R / "expected.tsv").read_text().splitlines():
        expression, *expected = line.split("\t")
        column = prepared(table, DatasetSettings(path="t", derive={"v": expression})).columns["v"]
        # What is no finite number stops an analysis, and is a gap until then.
        undefined = [row for row, text in enumerate(expected) if "Inf" in text]
        assert set(undefined) <= set(column.problem.rows if column.problem else ()), expression
        expected = [None if text in ("NA", "NaN", "Inf", "-Inf") else text for text in expected]
        if column.type == "number":
            found, wanted = np.array(column.cells.to_pylist(), float), np.array(expected, float)
            np.testing.assert_allclose(found, wanted, rtol=1e-12, atol=1e-14, err_msg=expression)
        else:
            assert column.cells.to_pylist() == expected, expression


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        ("__import__('os').getcwd()", "never run code"),
        ("age = 3", "== to compare"),
        ("age > 1 and ill", "Write &"),
        ("age > 1 && ill", "Write &"),
        ("20 < age < 60", "chains comparisons"),
        ("age == 1 | 2", "condition is needed"),
        ("age == NA", r"is\.na"),
        ("site == c('a', 'b')", "after %in%"),
        ("site == a", 'no column "a"'),
        ("site == 'c'", 'no value "c"'),
        ("site == “a”", "straight quotes"),
        ("site + 1", 'text, such as "a"'),
        ("grade > 'low'", "no order"),
        ("cut(age, 60, 40)", "rising"),
        ("cut(age, breaks = 3)", "cannot be read"),
        ("mean(age)", "one row"),
        ("iflese(ill, 1, 2)", 'mean "ifelse"'),
        ("days(age, age)", "date is needed"),
        ("age %in% 1:99999999", "fixed values"),
        ("(" * 200 + "age" + ")" * 200, "nested over 30"),
        ("!" * 200 + "ill", "nested over 30"),
        ("age + " * 5000 + "1", "over 20,000 characters"),
        ("v + 1", "from itself"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes_get_advice_quickly(prepare, expression, advice):
    start = time.process_time()
    with pytest.raises(UserError, match=advice) as error:
        prepare(PEOPLE, derive={"v": expression})
    assert "derive.v" in f"{error.value.key} {error.value}"
    assert time.process_time() - start < 1


def test_derived_columns_use_each_other_in_any_order(prepare, values):
    derive = {"a": "b & !ill", "b": "c >= 100", "c": "2 * AGE", "severe": "grade >= 'mid'"}
    table = prepare(PEOPLE, derive=derive, columns={"grade": {"levels": ["low", "mid", "high"]}})
    assert values(table, "a") == ["no", "yes", None, "yes"]
    assert values(table, "age", "ill == TRUE | severe == FALSE") == [30, 52]
    assert values(table, "severe") == ["no", "yes", "yes", "no"]
    with pytest.raises(UserError, match='"a" uses "b", which uses "c", which uses "a"'):
        prepare(PEOPLE, derive=derive | {"c": "a + 1"})
    with pytest.raises(UserError, match='column "age" already'):
        prepare(PEOPLE, derive={"Age": "ill + 1"})


def test_a_row_left_open_by_a_gap_is_missing_and_not_filtered(prepare):
    data = select(prepare(PEOPLE), [Use("", "grade")], "age < 60 & site == 'a'")
    assert (len(data.frame), data.filtered, data.missing_by_column) == (1, 2, {"site": 1})
    data = select(prepare(PEOPLE), [Use("", "age")], "age > 60 | site == 'b'")
    assert (list(data.frame["age"]), data.missing_by_column) == ([70], {"age": 1, "site": 1})


def test_a_bad_cell_stops_only_what_rests_on_it(prepare, values):
    text = "k,x\n1,4\n2,lost\n3,-2.5\n4,9\n5,16\n"
    derive = {"root": "sqrt(x)", "safe": "ifelse(k == 2, 0, ifelse(x > 0, sqrt(x), NA))"}
    table = prepare(text, derive=derive)
    with pytest.raises(UserError, match='line 3, column "x": "lost"'):
        values(table, "root")
    assert values(table, "root", "k != 2 & k != 3") == [2, 3, 4]
    assert values(table, "safe") == [2, 0, None, 3, 4]
    assert values(table, "x", "k != 2 & x > 4") == [9, 16]
    with pytest.raises(UserError, match='"lost"'):
        values(table, "k", "x > 4")
    with pytest.raises(
        UserError, match=r'line 4: sqrt\(x\) has no finite value, where "x" is -2.5'
    ):
        values(prepare(text, derive=derive, missing="lost"), "root")


def test_a_copy_of_a_private_column_stays_private(prepare, values):
    text = "name,dob\nAnn Lee,1950-01-02\nBo Kim,1960-03-04\n"
    table = prepare(text, derive={"x": "name", "y": "dob + 1", "z": "days(dob, '1960-03-05')"})
    for name in "xy":
        with pytest.raises(UserError, match="stay out of the results"):
            values(table, name)
    assert values(table, "z") == [3715, 1]


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("age < 65 & site %in% c('a', 'b')", "with age below 65 years and site a or b"),
        ("!(age >= 65 | is.na(bdi))", "with age below 65 years and score recorded"),
        ("ill & (2 > bdi | site != 'a')", "with ill and either score below 2 or site other than a"),
        ("!ill", "without ill"),
        ("month > 0", "after month 0"),
        ("age < 65 & week %in% c(4, 8)", "with age below 65 years at week 4 or 8"),
        ("!ill & bdi > 1", "with no ill and score above 1"),
        ("seen >= '2024-01-01' & year == 2024", "with seen on or after 2024-01-01 and year 2024"),
        ("bdi <= 0.5 * before", "with score at most 0.5 × before"),
        ({"age": Range(min=20, max=60), "ill": ["yes"]}, "with age 20 to 60 years and ill"),
        ({"bdi": Range(min=-1.5)}, "with score at least −1.5"),
    ],
)
def test_a_condition_reads_as_words(where, words):
    label, unit = {"bdi": "score"}, {"age": "years"}
    tree = where_tree(where)
    assert condition_words(tree, lambda x: label.get(x, x), lambda x: unit.get(x, "")) == words


def test_a_definition_reads_as_words():
    expected = {
        "w / (h / 100)^2": "calculated as w/(h/100)^2",
        "cut(age, 40, 60)": "formed by cutting age at 40 and 60",
        "ifelse(x > 1, 'high', 'low')": "taken as high with x above 1, and otherwise as low",
    }
    assert {text: definition_words(parse_expression(text)) for text in expected} == expected
