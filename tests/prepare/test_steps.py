import numpy as np
import pandas as pd
import pytest

import twinfer
from twinfer.config.analysis import Use
from twinfer.config.dataset import DatasetSettings
from twinfer.config.lineage import captions
from twinfer.errors import UserError
from twinfer.prepare.linked import go_together
from twinfer.tables.select import select

WIDE = "who,arm,pre,post\n1,a,10,11\n2,b,20,\n3,a,30,33\n"
VISITS = {"columns": {"post": "after", "pre": "before"}, "as": "visit", "value": "y"}
LABS = {"labs": {"path": "labs.csv"}}
JOIN = {"with": "labs", "by": "who"}


def test_stack_keeps_order_rows_and_gaps(prepare, values):
    table = prepare(WIDE, stack=VISITS)
    assert table.columns["visit"].levels == ["after", "before"]
    assert values(table, "y") == [11, 10, None, 20, 33, 30]
    assert values(table, "row", role="factor") == [*"112233"]
    assert "3 rows became 6" in table.made[-1]


def test_the_foot_of_a_shorter_group_is_not_missing(prepare, values):
    stack = {"columns": ["a", "b"], "as": "g", "value": "y"}
    assert values(prepare("a,b\n1,\n2,5\n3,\n", stack=stack), "y") == [1, None, 2, 5, 3]


def test_stacked_cells_are_judged_together_and_keep_their_place(prepare, values):
    text = "who,pre,post\n1,10,<5\n2,20,<5\n3,30,oops\n4,40,<2\n"
    with pytest.raises(UserError, match=r't\.csv, line 4, column "post": "oops"'):
        values(prepare(text, stack=VISITS, below_limit="half"), "y")
    columns = {"y": {"missing": "oops", "below_limit": "half"}}
    table = prepare(text, stack=VISITS, columns=columns)
    assert values(table, "y") == [2.5, 10, 2.5, 20, None, 30, 1, 40]
    assert values(prepare(text, stack=VISITS, where="visit == 'before'"), "y") == [10, 20, 30, 40]


def test_stacked_counts_make_a_contingency_table(prepare):
    stack = {"columns": ["ill", "well"], "as": "state", "value": "n"}
    table = prepare("arm,ill,well\na,1,2\nb,3,0\n", stack=stack, count="n")
    frame = select(table, [Use("", "arm"), Use("", "state")], {}).frame
    assert pd.crosstab(frame["arm"], frame["state"]).to_numpy().tolist() == [[1, 2], [3, 0]]


def test_from_inherits_and_adds(prepare, values):
    wide = {"path": "t.csv", "id": "who", "columns": {"arm": {"levels": {"b": "B", "a": "A"}}}}
    own = {"from": "wide", "stack": VISITS, "where": {"arm": ["A"]}, "derive": {"z": "y / 2"}}
    table = prepare(WIDE, {"wide": wide}, **own, columns={"z": {"missing": 5}})
    assert (table.id, values(table, "z")) == ("who", [5.5, None, 16.5, 15])
    assert "Of 6 rows, those with arm A were kept: 4." in table.made


@pytest.mark.parametrize(
    ("others", "own", "message"),
    [
        ({"e": {"from": "d"}}, {"from": "e"}, 'needs "., *which needs|cannot be made from itself'),
        ({}, {"join": {"with": "d", "by": "who"}}, r"d\.join\.with\n.*from itself"),
        ({"wide": {"path": "t.csv"}}, {"from": "wid"}, 'Did you mean "wide"'),
        ({"e": {"path": "t.csv"}}, {"from": "e", "skip": 2}, r'd\.skip\n.*belongs in dataset "e"'),
        ({}, {"from": "e", "path": "t.csv"}, "either `path`"),
        ({}, {"stack": VISITS | {"value": "arm"}}, 'column "arm" already'),
        ({}, {"stack": VISITS | {"columns": ["pre", "pots"]}}, 'Did you mean "post"'),
        ({}, {"stack": VISITS, "columns": {"vist": {"type": "factor"}}}, 'no column "vist"'),
        ({}, {"where": "pre > 99"}, "none with pre above 99"),
        ({}, {"average": {"by": "post"}}, 'line 3, column "post" is empty'),
    ],
)
def test_mistakes_are_named(prepare, others, own, message):
    with pytest.raises(UserError, match=message):
        prepare(WIDE, others, **own)


def test_join_keeps_every_row_and_reports_the_unmatched(prepare, values):
    labs = "who,arm,pre,hb\n9,a,1,1\n003,a,1,bad\n1,a,1,12\n7,a,1,3\n"
    table = prepare({"t.csv": WIDE, "labs.csv": labs}, LABS, join=JOIN)
    assert table.names == ["who", "arm", "pre", "post", "pre.labs", "hb"]
    assert values(table, "hb", "pre < 30") == [12, None]
    with pytest.raises(UserError, match=r'labs\.csv, line 3, column "hb": "bad"'):
        values(table, "hb")
    assert "2 of 3 rows found a partner" in table.made[1]
    assert "2 of its 4 rows matched none here (first in labs.csv, line 2)" in table.made[3]


@pytest.mark.parametrize(
    ("labs", "message"),
    [("1,5\n2,6\n1,7\n", "line 4 has the same.*line 2.*multiply"), ("P1,5\nP2,6\n", "No row has")],
)
def test_a_join_that_multiplies_or_matches_nothing_is_refused(prepare, labs, message):
    with pytest.raises(UserError, match=message):
        prepare({"t.csv": WIDE, "labs.csv": f"who,hb\n{labs}"}, LABS, join=JOIN)


def test_average_keeps_what_replicates_share(prepare, values):
    text = "s,dose,well,y\na,0.1,A1,1\nb,0.2,A2,5\na,0.1,A3,2\na,,A4,\nb,0.2,A5,6\na,0.1,A6,6\n"
    table = prepare(text, average={"by": "s"})
    assert table.names == ["s", "dose", "y"]
    assert (values(table, "dose"), values(table, "y")) == ([0.1, 0.2], [3, 5.5])
    assert table.columns["y"].notes == [("y", "{} was the mean of 2 to 3 values for each `s`")]


def test_a_pattern_appends_files_in_natural_order(prepare, values):
    files = {"run10.csv": "Y,z\n3,1\nbad,2\n5,2\n6,3\n", "run2.csv": "y\n1\n2\n", "~$run3.csv": "x"}
    table = prepare(files, path="*run*.csv", columns={"z": {"type": "number"}})
    assert values(table, "file") == ["run2"] * 2 + ["run10"] * 4
    assert values(table, "y", "file == 'run2'") == [1, 2]
    assert values(table, "z", "file != 'run2'") == [1, 2, 2, 3]
    for name, message in {"y": r"run10\.csv, line 3", "z": r'run2\.csv has no column "z"'}.items():
        with pytest.raises(UserError, match=message):
            values(table, name)
    assert select(table, [Use("", "file")], {}).place(2) == "run10.csv, line 2"
    with pytest.raises(UserError, match=r"is a copy of run2"):
        prepare({"run2 (1).csv": files["run2.csv"]}, path="run*.csv")
    with pytest.raises(UserError, match="matches 0 files"):
        prepare({}, path="plate*.csv")


def test_folders_name_files_of_one_name_and_a_real_name_is_no_pattern(prepare, values):
    files = {"a/r.csv": "y\n1\n", "b/r.csv": "y\n2\n", "t[1].csv": "y\n3\n"}
    assert values(prepare(files, path="*/r.csv"), "file") == ["a", "b"]
    assert prepare(files, path="t[1].csv").names == ["y"]


@pytest.mark.parametrize("seed", range(5))
def test_all_steps_agree_with_pandas(prepare, values, seed):
    rng = np.random.default_rng(seed)
    wide = pd.DataFrame(rng.normal(size=(60, 3)).round(3), columns=["v1", "v2", "v3"])
    wide = wide.mask(rng.random(wide.shape) < 0.2).assign(k=rng.integers(12, size=60))
    labs = pd.DataFrame({"k": rng.permutation(15)[:10], "w": rng.normal(size=10).round(3)})
    table = prepare(
        {"t.csv": wide.to_csv(index=False), "labs.csv": labs.to_csv(index=False)},
        LABS,
        join={"with": "labs", "by": "k"},
        stack={"columns": ["v1", "v2", "v3"], "as": "v", "value": "y"},
        derive={"d": "y - w"},
        where="is.na(d) | d > -1",
        average={"by": ["k", "v"]},
    )
    long = wide.merge(labs, how="left").melt(["k", "w"], var_name="v", value_name="y")
    long["d"] = long["y"] - long["w"]
    means = long[~(long["d"] <= -1)].groupby(["k", "v"])["d"].mean()
    keys = list(zip(values(table, "k"), values(table, "v"), strict=True))
    assert sorted(keys) == list(means.index)
    np.testing.assert_allclose(np.array(values(table, "d"), float), means[keys], atol=1e-12)


@pytest.mark.parametrize("scale", [1, -3, 0.5, 10**9])
def test_joins_and_averages_agree_with_pandas_however_keys_are_numbered(scale):
    rng = np.random.default_rng(1)
    keys = {"a": rng.integers(0, 40, 90) * scale, "b": rng.integers(0, 50, 90) % 3 * 60}
    frame = pd.DataFrame(keys | {"y": rng.choice([np.nan, *rng.normal(size=5)], 90)})
    other = pd.DataFrame({"a": np.arange(5, 60) * scale, "z": rng.normal(size=55)})
    dataset = {"join": {"with": other, "by": "a"}, "average": {"by": ["a", "b"]}}
    found = twinfer.analyse(frame, "describe", dataset=dataset, columns=["y", "z"])["summary"]
    means = frame.merge(other, "left").groupby(["a", "b"]).mean()
    expected = means.agg(["count", "mean", "std"]).T.to_numpy()
    np.testing.assert_allclose(found[["n", "mean", "sd"]], expected)


def test_a_joined_column_of_the_same_name_does_not_lend_its_unit():
    given = {
        "trial": {"path": "t.csv", "columns": {"age": {"unit": "years"}}},
        "labs": {"path": "l.csv", "columns": {"age": {"unit": "months"}}},
        "both": {"from": "trial", "join": {"with": "labs", "by": "id"}},
    }
    datasets = {name: DatasetSettings.model_validate(own) for name, own in given.items()}
    assert captions(datasets, "both", "unit") == {"age": "years", "age.labs": "months"}


def test_the_methods_say_how_columns_were_made_under_their_labels():
    frame = pd.DataFrame({"Run": [1, 1, 2, 2], "Age": [31, 31, 64, 64], "y": [1.0, 2, 4, 7]})
    labels = {"Run": "plate", "Age": "age", "band": "age"}
    dataset = {"columns": {name: {"label": label} for name, label in labels.items()}}
    dataset |= {"derive": {"band": "cut(Age, 50)"}, "average": {"by": "Run"}}
    page = twinfer.analyse(frame, "describe", dataset=dataset, columns=["band", "y"])._repr_html_()
    assert "Age was cut at 50." in page
    assert "2 values for each plate." in page


def test_a_data_frame_gets_the_same_preparation():
    frame = pd.DataFrame({"k": [1, 2, 3, 4], "pre": [1, 2, 3, 4], "post": [3, 5, 7, 0]})
    other = pd.DataFrame({"k": [4, 3, 2, 1], "valid": [False, True, True, True]})
    dataset = {"join": {"with": other, "by": "k"}, "stack": VISITS, "where": "valid"}
    settings = {"outcome": "y", "group": "visit", "pair_by": "row", "bayes": False}
    results = twinfer.analyse(frame, "two_groups", dataset=dataset, **settings)
    assert results.row("tests", test="paired").estimate == -3


@pytest.mark.parametrize("size", [4, 10])
def test_separate_groups_seldom_seem_to_go_together(size):
    samples = np.random.default_rng(1).normal(size=(300, 2, size))
    assert sum(go_together(*pair) for pair in samples) <= 2
