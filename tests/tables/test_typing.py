import numpy as np
import pytest

from twinfer.errors import UserError
from twinfer.tables.faults import with_limits
from twinfer.tables.problems import problem_in


def column(*cells, separator=","):
    return f"id{separator}y\n" + "".join(f'a{separator}"{cell}"\n' for cell in cells)


def test_numbers_are_correctly_rounded(read, values):
    random = np.random.default_rng(1)
    texts = [f"{x:.25f}" for x in random.lognormal(0, 8, 3000)]
    texts += ["0.00000000000000000789", "9007199254740993", "2.2250738585072011e-308"]
    assert values(read(column(*texts)), "y") == [float(text) for text in texts]


def test_words_for_nothing_are_levels_but_na_is_missing(read, values):
    table = read(column("None", "null", "-", "Na", "NA", "N/A", ""))
    assert values(table, "y") == ["None", "null", "-", "Na", None, None, None]


def test_na_is_a_level_where_declared(read, values):
    table = read(column("NA", "EU"), columns={"y": {"levels": ["EU", "NA"]}})
    assert values(table, "y") == ["NA", "EU"]


def test_missing_codes_match_by_value_and_by_column(read, values):
    table = read(
        "x,y\n9,9\n-99.0,Refused\n1,2\n", missing=["-99", "refused"], columns={"y": {"missing": 9}}
    )
    assert values(table, "x") == [9, None, 1]
    assert values(table, "y") == [None, None, 2]


def test_codes_stay_as_typed_when_numbers_serve_as_a_factor(read, values):
    table = read(column("01", "1", "1.1", "1.10"))
    assert values(table, "y", "factor") == ["01", "1", "1.1", "1.10"]
    assert values(table, "y") == [1, 1, 1.1, 1.1]


def test_one_and_one_point_zero_as_codes_need_settling(read, values):
    content = column("1", "1.0", "1", "2")
    with pytest.raises(UserError, match=r'line 3.*"1.0" differs from "1".*levels'):
        values(read(content), "y", "factor")
    assert values(read(content, columns={"y": {"levels": [1, 2]}}), "y") == ["1", "1", "1", "2"]


@pytest.mark.parametrize(
    "stray", ["<5", ">100", "inf", "1e999", "1_0", "10²", "ND", "None", "#DIV/0!", "(2.5)", "2,5"]
)
def test_stray_cell_stops_only_its_own_column(read, values, stray):
    table = read(column("1.5", stray, "2.5", "3.5"))
    assert values(table, "id") == ["a"] * 4
    with pytest.raises(UserError) as error:
        values(table, "y")
    assert f't.csv, line 3, column "y": "{stray}"' in str(error.value)
    assert error.value.key == "key"


@pytest.mark.parametrize(
    "cells",
    [["<5", "<5", "<5", "7"], ["ND"] * 30 + [f"{n}.5" for n in range(15)], ["#REF!", "a", "b"]],
)
def test_column_of_mostly_failed_cells_does_not_become_a_factor(read, values, cells):
    with pytest.raises(UserError, match="line 2"):
        values(read(column(*cells)), "y")


def test_bands_and_declared_factors_are_levels(read, values):
    assert values(read(column("<5", "5-10", ">10")), "y") == ["<5", "5-10", ">10"]
    table = read(column("1", "2", "3+"), columns={"y": {"type": "factor"}})
    assert values(table, "y") == ["1", "2", "3+"]


@pytest.mark.parametrize(
    ("content", "as_point", "as_comma"),
    [
        (column("1,234", "987"), 1234, 1.234),
        (column("1,234", "987", separator=";"), 1234, 1.234),
        (column("1.234", "987", separator=";"), 1.234, 1234),
        ("x;y\n0,5;1.234\n1;987\n", 1.234, 1234),
        ('x,y\n0.5,"1,234"\n1,987\n', 1234, 1.234),
    ],
)
def test_ambiguous_mark_is_refused_until_settled(read, values, content, as_point, as_comma):
    with pytest.raises(UserError, match=r"line 2.*decimal"):
        values(read(content), "y")
    assert values(read(content, decimal="."), "y")[0] == as_point
    assert values(read(content, columns={"y": {"decimal": ","}}), "y")[0] == as_comma


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (column("1.234", "987"), 1.234),
        (column("1,234", "1,234,567"), 1234),
        (column("1,234", "2,000.5"), 1234),
        ("x;y\n0,5;1,234\n1;987\n", 1.234),
        ("x;y\n1.000,5;1.234\n1;987\n", 1234),
        (column(*["1,234"] * 500, "0,5", separator=";"), 1.234),
    ],
    ids=lambda value: str(value)[:20],
)
def test_other_cells_settle_the_mark(read, values, content, expected):
    assert values(read(content), "y")[0] == expected


@pytest.mark.parametrize("form", ["{}%", "{} kg", "${}", "{} °C"])
def test_unit_in_cells_is_dropped_only_when_asked(read, values, form):
    numbers = [n + 0.5 for n in range(20)]
    content = column(*map(form.format, numbers))
    with pytest.raises(UserError, match="type: number"):
        values(read(content), "y")
    assert values(read(content, columns={"y": {"type": "number"}}), "y") == numbers


def test_mixed_units_are_never_dropped(read, values):
    table = read(column("5 mg", "6 mg", "1 g"), columns={"y": {"type": "number"}})
    with pytest.raises(UserError, match='"1 g" is not a number'):
        values(table, "y")


def test_values_that_differ_in_case_need_levels(read, values):
    content = column("aa", "aa", "Aa", "b")
    with pytest.raises(UserError, match=r'line 4.*"Aa" differs from "aa".*levels'):
        values(read(content), "y")
    typo = read(content, columns={"y": {"levels": ["aa", "B"]}})
    assert values(typo, "y") == ["aa", "aa", "aa", "B"]
    genotypes = read(content, columns={"y": {"levels": ["aa", "Aa", "b"]}})
    assert values(genotypes, "y") == ["aa", "aa", "Aa", "b"]


def test_value_outside_levels_is_named(read, values):
    with pytest.raises(UserError, match=r'line 3.*"c" is not among'):
        values(read(column("b", "c"), columns={"y": {"levels": ["b"]}}), "y")


def test_repeated_name_stops_only_that_column(read, values):
    table = read("g,y,y\na,1,2\n")
    assert values(table, "g") == ["a"]
    with pytest.raises(UserError, match="repeated, in columns 2 and 3"):
        values(table, "y")


@pytest.mark.parametrize("names", [["drug", "placebo", "drug"], ["101", "102", "105"]])
def test_names_typed_once_are_asked_about_and_can_be_filled_down(read, values, names):
    first, second, third = names
    text = column(first, "", " ", second, "", third, "")
    with pytest.raises(UserError, match=r'line 3, column "y" is empty under .*`blanks: as_above`'):
        values(read(text), "y", "factor")
    filled = read(text, columns={"y": {"blanks": "as_above"}})
    assert values(filled, "y", "factor") == [first] * 3 + [second] * 2 + [third] * 2
    assert 'Empty cells in "y" took the value above them.' in filled.reading
    kept = read(text, columns={"y": {"blanks": "missing"}})
    assert values(kept, "y", "factor") == [first, None, None, second, None, third, None]


def test_filling_down_leaves_leading_and_spelt_gaps_missing(read, values):
    table = read(column("", "a", "", "NA", "", "b"), columns={"y": {"blanks": "as_above"}})
    assert values(table, "y") == [None, "a", "a", None, None, "b"]


@pytest.mark.parametrize(
    "cells",
    [
        ("yes", "", "", "yes", ""),
        ("", "a", "", "b", ""),
        ("a", "b", "", "", "c", ""),
        ("a", "NA", "b", "NA"),
        ("4.2", "", "5.1", ""),
        ("40", "", "31", "", "52", ""),
    ],
)
def test_other_sparse_columns_are_only_missing(read, values, cells):
    found = values(read(column(*cells)), "y")
    assert [value is None for value in found] == [cell in ("", "NA") for cell in cells]


AGES = [26, 24, 57, 29, 38, 59, 60, 29, 53, 20, 66, 88]


@pytest.mark.parametrize(
    ("others", "codes"),
    [
        (AGES, [999]),
        ([*AGES, 99], [888, 999]),
        (AGES, [-1]),
        ([age * 1000 for age in AGES], [-99]),
        ([age / 10 for age in AGES], [99.9]),
        ([1, 2, 3, 4, 5, 3], [98, 99]),
        ([-2.5, 0.1, 3, -1, 2, 4], [-9999]),
    ],
)
def test_far_code_is_missing_or_real_as_declared(read, values, others, codes):
    content = column(*codes, *others)
    with pytest.raises(UserError, match=rf"line 2.*`missing: \{codes}`.*`real: \{codes}`"):
        values(read(content), "y")
    assert values(read(content, missing=codes), "y") == [None] * len(codes) + others
    assert values(read(content, columns={"y": {"real": codes}}), "y") == codes + others


@pytest.mark.parametrize(
    "cells",
    [[*AGES, 99], [*AGES, 1250], [3, 0, 1, 5, -1, 2, 0], [-1, 1] * 5, [120, 999, 640, 75, 810, 33]],
)
def test_values_within_reach_are_not_codes(read, values, cells):
    assert values(read(column(*cells)), "y") == cells


def test_nine_beyond_a_scale_is_a_code_but_not_among_counts(read, values):
    with pytest.raises(UserError, match=r"`missing: \[9]`"):
        values(read(column(*[1, 3, 9, 2, 4, 4, 1] * 3)), "y")
    counts = [9, 9, 5, *[0, 1, 0, 2, 3, 0, 1] * 3]
    assert values(read(column(*counts)), "y") == counts


def test_dash_among_signed_grades_is_the_lowest_grade(read):
    table = read(column("+2", "-", "+1", "±", "+1", "+3", ""))
    assert table.columns["y"].levels == ["-", "±", "+1", "+2", "+3"]
    assert table.columns["y"].cells.null_count == 1


def test_dash_beside_grades_without_signs_is_asked_about(read, values):
    content = column("-", "1", "-", "3", "2")
    with pytest.raises(UserError, match=r"line 2.*negative result.*`levels`"):
        values(read(content), "y")
    assert values(read(content, missing="-"), "y") == [None, 1, None, 3, 2]
    assert values(read(column("+1.5", "-", "-2", "+3")), "y") == [1.5, None, -2, 3]


@pytest.mark.parametrize("cells", [("40", "35%", "55"), ("40", "35%", "55 %")])
def test_percentage_among_plain_numbers_needs_the_type(read, values, cells):
    with pytest.raises(UserError, match=r'line 3.*"35%".*percentage.*`type: number`'):
        values(read(column(*cells)), "y")
    assert values(read(column(*cells), columns={"y": {"type": "number"}}), "y") == [40, 35, 55]


def test_percentage_among_fractions_is_never_read(read, values):
    with pytest.raises(UserError, match="percentage"):
        values(read(column("0.4", "35%", "0.5"), columns={"y": {"type": "number"}}), "y")


@pytest.mark.parametrize(
    ("limit", "restored", "cause"),
    [
        ("<5", "<5", "detection_limit"),
        ("<0,5", "<0.5", "detection_limit"),
        ("BLQ", "BLQ", "levels"),
    ],
)
def test_limits_declared_missing_can_be_put_back(read, limit, restored, cause):
    table = read(column("7", limit, "NA", "9", f" {limit}"), missing=limit)
    assert table.columns["y"].cells.null_count == 3
    found = with_limits(table.source, table.columns["y"])
    assert found.cells.to_pylist() == ["7", restored, None, "9", restored]
    assert found.problem.cause == cause


@pytest.mark.parametrize(
    ("bad", "settings"),
    [(">500", {}), ("#REF!", {}), ("999", {}), ("x", {"levels": sorted(set(AGES))})],
)
def test_bad_cell_counts_only_in_kept_rows(read, bad, settings):
    table = read(column(bad, *AGES, bad), columns={"y": settings})
    kept = np.arange(len(AGES) + 2) > 0
    assert "line 15" in problem_in(table.source, table.columns["y"], kept).message
    kept[-1] = False
    assert problem_in(table.source, table.columns["y"], kept) is None


def test_doubt_about_a_whole_column_stands_in_any_rows(read):
    table = read(column("1,234", "987"))
    assert "decimal" in problem_in(table.source, table.columns["y"], np.r_[False, True]).message


def test_dates_with_a_month_in_words_have_no_unit(read, values):
    dates = [f"{day} Jan 2024" for day in range(1, 20)]
    assert values(read(column(*dates)), "y") == dates


def test_open_last_class_makes_a_factor(read, values):
    table = read("children,y\n0,5\n3+,7\n1,4\n2,9\n0,3\n")
    assert values(table, "children") == ["0", "3+", "1", "2", "0"]
