"""Names for codes, dates and detection limits."""

import pandas as pd
import pytest

from studies import Study
from twinfer.errors import UserError


def test_codes_take_names_in_the_order_given(prepare, values):
    levels = {"2": "late", "0": "early", "1": "early"}
    table = prepare("k,x\n1,0\n2,1.0\n3,2\n4,Late\n5,7\n", columns={"x": {"levels": levels}})
    assert table.columns["x"].levels == ["late", "early"]
    assert values(table, "x", "k < 5") == ["early", "early", "late", "late"]
    with pytest.raises(UserError, match=r'line 6, column "x": "7" is not among'):
        values(table, "x")


@pytest.mark.parametrize(
    ("cells", "settings"),
    [
        (["2024-02-01", "2024-03-13"], {}),
        (["2024/2/1", "2024年3月13日"], {}),
        (["1 Feb 2024", '"March 13th, 2024"'], {}),
        (["01feb2024", "13MAR2024"], {}),
        (["01.02.2024", "13.03.2024"], {}),
        (["2/1/2024 12:00 AM", "3/13/2024 0:00"], {}),
        (["2024-02-01T02:00:00+02:00", "2024-03-13T00:00:00Z"], {}),
        (["20240201", "20240313"], {"type": "date"}),
        (["01/02/24", "13-Mar-24"], {"format": "dmy", "earliest_year": 1930}),
    ],
)
def test_dates_as_people_write_them(prepare, values, cells, settings):
    text = "k,at\n" + "".join(f"1,{cell}\n" for cell in [*cells, ""])
    table = prepare(text, columns={"at": settings}, derive={"n": "days('2024-01-01', at)"})
    assert values(table, "n") == [31, 72, None]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024", "03/04/2024"], "line 2.*`format: dmy` or `format: mdy`"),
        (["13/02/2024", "02/13/2024", "01/02/2024"], "`format: dmy`"),
        (["2024-01-02", "13/02/2024"], "`format: dmy`"),
        (["13/02/24", "14/02/24"], "no century"),
        (["2024-01-02", "2023-02-29"], 'line 3.*"2023-02-29" is not a date'),
        (["2024-01-02", "9999-12-31"], 'line 3.*"9999-12-31" is not a date'),
    ],
)
@pytest.mark.parametrize("settings", [{}, {"type": "date"}])
def test_no_part_of_a_date_is_guessed(prepare, values, cells, message, settings):
    text = "k,at\n" + "".join(f"1,{cell}\n" for cell in cells)
    derive = {"n": "days('2024-01-01', at)"}
    with pytest.raises(UserError, match=message):
        values(prepare(text, columns={"at": settings}, derive=derive), "n")


def test_declared_dates_sort_by_time_and_compare(prepare, values):
    table = prepare("y,at\n1,02/01/2024\n2,01/02/2024\n", columns={"at": {"format": "mdy"}})
    assert values(table, "at") == ["2024-02-01", "2024-01-02"]
    assert values(table, "y", "at < '2024-01-15'") == [2]
    with pytest.raises(UserError, match='Write a date as "2024-01-31"'):
        values(table, "y", "at < '01/15/2024'")


ASSAY = "x;y\n<5;1\n7,5;ND\n> 500;3\n≤0,5;4\n8;5\n"


@pytest.mark.parametrize(
    ("rule", "share"), [("half", 0.5), ("sqrt2", 2**-0.5), ("limit", 1), ("zero", 0)]
)
def test_the_rule_for_limits_is_applied_and_named(prepare, values, rule, share):
    columns = {"y": {"detection_limit": 0.2}}
    table = prepare(ASSAY, below_limit=rule, above_limit="limit", columns=columns)
    assert values(table, "x") == pytest.approx([5 * share, 7.5, 500, 0.5 * share, 8])
    assert values(table, "y") == pytest.approx([1, 0.2 * share, 3, 4, 5])
    assert table.columns["x"].substituted == [0, 2, 3]
    assert "below the detection limit" in table.columns["x"].notes[0][1]


def test_a_side_without_a_rule_is_still_refused(prepare, values):
    table = prepare(ASSAY, below_limit="half", derive={"z": "2 * x"})
    for name, cell in {"x": 'line 4, column "x"', "z": "line 4", "y": '"ND"'}.items():
        with pytest.raises(UserError, match=cell):
            values(table, name)


def test_bands_are_no_limits_unless_the_column_says_so(prepare, values):
    text = "x\n<5\n<5\n<10\n"
    assert values(prepare(text, below_limit="half"), "x") == ["<5", "<5", "<10"]
    assert values(prepare(text, columns={"x": {"below_limit": "half"}}), "x") == [2.5, 2.5, 5]


def test_the_methods_name_the_rule_and_count_its_rows(tmp_path):
    table = pd.DataFrame({"arm": ["a", "b"] * 5, "x": ["<4", "<4", "<4", 5, 6, 7, 9, 8, 12, 11]})
    dataset = {"path": "data/raw/t.csv", "below_limit": "half", "derive": {"y": "10 * x"}}
    analysis = {"kind": "linear_model", "data": "d", "formula": "y ~ arm", "bayes": False}
    config = {"figures": {"dpi": 50}, "datasets": {"d": dataset}, "analyses": {"a": analysis}}
    study = Study.create(tmp_path, config, {"t.csv": table})
    study.run()
    for words in [
        "Values of x below the detection limit were set to half that limit.",
        "y was calculated as 10 × x.",
        "affected y in 3 of 10 observations",
        "depend on that rule",
    ]:
        assert words in study.report()


def test_a_bad_date_stops_only_its_own_row(prepare, values):
    text = "k,at\n1,2024-01-03\n2,later\n4,2024-01-05\n"
    table = prepare(text, derive={"n": "days('2024-01-01', at)"})
    assert values(table, "n", "k != 2") == [2, 4]
    with pytest.raises(UserError, match=r'line 3.*"later" is not a date'):
        values(table, "n")


@pytest.mark.parametrize(
    "step",
    [
        {"stack": {"columns": ["mother_name", "father_name"], "as": "who", "value": "x"}},
        {"derive": {"x": "ifelse(is.na(mrn), 0, mrn)"}},
    ],
)
def test_private_values_stay_private_under_a_new_name(prepare, values, step):
    text = "mother_name,father_name,mrn\nZqa,Zqb,70012\nZqc,Zqd,70345\nZqe,Zqf,70163\n"
    with pytest.raises(UserError, match="identifier: false"):
        values(prepare(text, **step), "x")
