import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from twinfer.config.analysis import Use
from twinfer.config.dataset import DatasetSettings
from twinfer.config.where import Range
from twinfer.errors import UserError
from twinfer.tables.frames import from_frame
from twinfer.tables.match import find_column
from twinfer.tables.select import select

TRIAL = "Arm,age,y,n\na,20,1,2\nb,60,2,1\nc,30,,4\nb,61,4,8\n,40,5,16\na,,6,32\nc,25,7,0\n"
Y, ARM = Use("outcome", "y", "number"), Use("group", "arm", "factor")


def tally(data):
    return data.read, data.filtered, data.missing, len(data.frame)


def levels(cells, **settings):
    table = from_frame(pd.DataFrame({"arm": cells}), DatasetSettings(path="frame", **settings))
    return list(select(table, [ARM], {}).frame["arm"].cat.categories)


def test_exact_spelling_wins():
    assert find_column(" AGE", ["age"]) == "age"
    assert find_column("t", ["T", "t"]) == "t"
    assert find_column("aB", ["ab", "AB"]) is None


def test_matching_columns_imports_nothing_heavy():
    code = "import sys, twinfer.tables.match; print({'numpy', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_bounds_are_included_and_gaps_count_as_missing(read):
    data = select(read(TRIAL), [Y, ARM], {"AGE": Range(min=20, max=60)})
    assert tally(data) == (7, 1, 3, 3)
    assert data.missing_by_column == {"y": 1, "arm": 1, "AGE": 1}
    assert data.frame.index.tolist() == [2, 3, 8]


def test_counts_become_rows_and_emptied_levels_go(read):
    table = read(TRIAL, count="N")
    data = select(table, [Y, ARM], {"age": Range(max=60)})
    assert table.names == ["Arm", "age", "y"]
    assert tally(data) == (63, 8, 52, 3)
    assert data.frame.index.tolist() == [2, 2, 3]
    assert list(data.frame["arm"].cat.categories) == ["a", "b"]


def test_too_many_counted_cases_are_refused(read):
    with pytest.raises(UserError, match="the most is 50,000,000"):
        select(read("y,n\n1,9e9\n", count="n"), [Y], {})


def test_chosen_levels_filter_and_order(read):
    data = select(read(TRIAL), [Use("group", "Arm", "factor", ("B", "a"))], {})
    assert tally(data) == (7, 2, 1, 4)
    assert list(data.frame["Arm"].cat.categories) == ["B", "a"]
    assert data.declared == {"Arm"}


def test_genotypes_stay_apart_in_choices_of_levels(read):
    content = "g,y\nAA,1\nAa,2\naa,3\n"
    chosen = select(read(content), [Y, Use("group", "g", "factor", ("AA", "aa"))], {})
    assert chosen.frame["y"].tolist() == [1, 3]
    declared = read(content, columns={"g": {"levels": ["AA", "Aa", "aa"]}})
    assert select(declared, [Y], {"g": ["aa"]}).frame["y"].tolist() == [3]
    with pytest.raises(UserError, match="levels"):
        select(read(content), [Y], {"g": ["aa"]})


def test_where_on_numbers_never_silently_splits_a_value(read):
    content = "dose,y\n0.50,1\n2.5,2\n2.50,3\n1.0,4\n"
    assert select(read(content), [Y], {"dose": ["0.5", "1"]}).frame["y"].tolist() == [1, 4]
    with pytest.raises(UserError, match=r"line 4.*type: number"):
        select(read(content), [Y], {"dose": ["2.5"]})
    for kind, expected in (("number", [2, 3]), ("factor", [2])):
        table = read(content, columns={"dose": {"type": kind}})
        assert select(table, [Y], {"dose": ["2.5"]}).frame["y"].tolist() == expected


@pytest.mark.parametrize(
    ("uses", "where", "key", "found"),
    [
        ([Use("outcome", "aeg")], {}, "outcome", 'Did you mean "age"'),
        ([Use("outcome", "arm", "number")], {}, "outcome", '"a" is not a number'),
        ([Use("outcome", "n")], {}, "outcome", "`count`"),
        ([Use("group", "arm", "factor", ("a", "z"))], {}, "group", 'no value "z"'),
        ([Y, Use("group", "y", "factor")], {}, "group", "both a quantity and a factor"),
        ([Y], {"arm": ["d"]}, "where.arm", 'Choose from "a", "b", "c"'),
        ([Y], {"arm": Range(min=1)}, "where.arm", "need numbers"),
        ([Y], {"sex": ["f"]}, "where.sex", "no column"),
        ([Y], {"age": Range(min=99)}, "where", "No rows are left"),
    ],
)
def test_mistake_carries_its_key(read, uses, where, key, found):
    with pytest.raises(UserError) as error:
        select(read(TRIAL, count="n"), uses, where)
    assert error.value.key == key
    assert found in str(error.value)


def test_optional_columns_are_set_aside(read):
    table = read("x,y,z\n<5,1,\n6,,\n7,3,\n")
    uses = [Use("columns", name, keep_missing=True, optional=True) for name in table.names]
    data = select(table, uses, {})
    assert list(data.frame) == ["y", "z"]
    assert len(data.frame) == 3
    assert "<5" in data.set_aside["x"]


def test_detection_limits_are_read_where_asked(read):
    use = Use("outcome", "y", "censored_number")
    data = select(read("g;y\na;< 0,5\na;\nb;1,5\nb;≤2\n"), [use], {})
    assert data.frame["y"].tolist() == [0.5, 1.5, 2]
    assert data.below_limit["y"].tolist() == [True, False, True]
    with pytest.raises(UserError, match=">9"):
        select(read("y\n<1\n2\n>9\n"), [use], {})


@pytest.mark.parametrize(
    ("cells", "shown"), [("2.0 10.0 2.0", ["2", "10"]), ("0.5 1.0 2.0", ["0.5", "1.0", "2.0"])]
)
def test_whole_numbers_are_levels_without_their_decimals(read, cells, shown):
    data = select(read("\n".join(["g", *cells.split()])), [Use("group", "g", "factor")], {})
    assert list(data.frame["g"].cat.categories) == shown


def test_levels_sort_ignoring_case_and_numbers_by_value():
    assert levels(["b", "visit10", "C", "visit2", "a"]) == ["a", "b", "C", "visit2", "visit10"]
    assert levels([10, -2, 0.5, 9, 0.25, -0.0]) == ["-2", "0", "0.25", "0.5", "9", "10"]
    assert levels([2**60, 2**60 + 1]) == [str(2**60), str(2**60 + 1)]
    assert levels([1.0, 2.0], columns={"arm": {"levels": [2, 1]}}) == ["2", "1"]


def test_frame_types():
    frame = pd.DataFrame(
        {
            "order": pd.Categorical(["lo", "hi", None], ["lo", "mid", "hi"]),
            "flag": pd.array([True, None, False]),
            "whole": pd.array([1, None, 3], "Int64"),
            "single": np.array([1.1, 2.2, np.nan], np.float32),
            "mixed": [1, "2.5", None],
            "endless": [1, np.inf, 2],
        },
        index=[7, 7, 9],
    )
    table = from_frame(frame, DatasetSettings(path="frame"))
    uses = [Use("columns", name, keep_missing=True, optional=True) for name in table.names]
    data = select(table, uses, {})
    assert data.declared == {"order"}
    assert list(data.frame["order"].cat.categories) == ["lo", "hi"]
    assert data.frame["flag"].dropna().tolist() == ["True", "False"]
    numbers = data.frame[["whole", "single", "mixed"]].to_numpy()
    np.testing.assert_array_equal(numbers, [[1, 1.1, 1], [np.nan, 2.2, 2.5], [3, np.nan, np.nan]])
    assert "row 2" in data.set_aside["endless"]


def test_selection_agrees_with_pandas():
    random = np.random.default_rng(2)
    frame = pd.DataFrame({"arm": random.choice([*"abc"], 5000), "y": random.normal(size=5000)})
    frame = frame.mask(random.random(frame.shape) < 0.1).assign(n=random.integers(0, 4, 5000))
    table = from_frame(frame, DatasetSettings(path="frame", count="n"))
    data = select(table, [Y], {"arm": ["a", "c"], "y": Range(min=-1)})
    kept = frame.query("arm in ['a', 'c'] and y >= -1")
    assert data.frame["y"].tolist() == kept["y"].repeat(kept["n"]).tolist()
    assert data.filtered == frame.query("arm == 'b' or y < -1")["n"].sum()
    assert data.read == data.filtered + data.missing + len(data.frame)


@pytest.mark.parametrize("cell", [">500", "haemolysed", "#DIV/0!"])
def test_a_bad_cell_matters_only_in_a_row_that_is_kept(read, cell):
    table = read(f"arm,y\na,1\nb,{cell}\na,3\na,5\nc,{cell}\n")
    for uses, where in [
        ([Y], {"arm": ["a"]}),
        ([Y], {"y": Range(max=9), "arm": ["a"]}),
        ([Y, Use("group", "arm", "factor", ("a",))], {}),
    ]:
        assert select(table, uses, where).frame["y"].tolist() == [1, 3, 5]
    with pytest.raises(UserError, match="line 6"):
        select(table, [Y], {"arm": ["a", "c"]})


def test_an_unlisted_level_may_be_left_out(read):
    table = read("arm,y\na,1\nb,2\nz,3\n", columns={"arm": {"levels": ["b", "a"]}})
    assert select(table, [ARM], {"y": Range(max=2)}).frame["arm"].tolist() == ["a", "b"]
