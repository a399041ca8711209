import json

import pandas as pd
import pytest

from twinfer.config.analysis import Use
from twinfer.errors import UserError
from twinfer.tables.select import select
from twinfer.tables.store import load, save

TABLE = "g,y,z,n\nb,1.5,<5,1\na,,6,2\nb,2.5,7,3\n"


@pytest.fixture
def digests(read, tmp_path):
    def digests(content=TABLE, **settings):
        about = save(read(content, **settings), tmp_path / "t.arrow")
        return {column["name"]: column["digest"] for column in about["columns"]}

    return digests


def test_loaded_columns_select_as_the_table_does(read, tmp_path):
    table = read(TABLE, count="n", columns={"g": {"levels": ["b", "a"]}})
    about = json.loads(json.dumps(save(table, tmp_path / "t.arrow")))
    assert ([each["name"] for each in about["columns"]], about["gone"]) == (["g", "y", "z"], ["n"])

    loaded, uses = load(tmp_path / "t.arrow", ["y", "g"]), [Use("a", "g"), Use("b", "y")]
    assert (loaded.names, list(loaded.columns)) == (["g", "y", "z"], ["g", "y"])
    pd.testing.assert_frame_equal(select(loaded, uses, {}).frame, select(table, uses, {}).frame)
    with pytest.raises(UserError) as error:
        select(load(tmp_path / "t.arrow", ["z"]), [Use("a", "z")], {})
    assert str(error.value) == table.columns["z"].problem.message


def test_same_table_gives_same_bytes(read, tmp_path):
    content = "g,y\n" + "".join(f"{'ab'[n % 2]},{n / 7 if n % 50 else 'NA'}\n" for n in range(5000))
    for name in "12":
        save(read(content), tmp_path / name)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


@pytest.mark.parametrize(
    ("content", "settings", "changed"),
    [
        (TABLE.replace("2.5", "2.6"), {}, "y"),
        (TABLE.replace("1.5,<5,1\na,", ",<5,1\na,1.5"), {}, "y"),
        (TABLE.replace(",,", ",NA,").replace("a,", " a ,"), {}, ""),
        (TABLE.replace(",", ";").replace(".", ","), {}, ""),
        (TABLE, {"columns": {"y": {"label": "Yield", "unit": "g"}}}, ""),
        (TABLE, {"columns": {"g": {"levels": ["b", "a"]}}}, "g"),
        (TABLE, {"columns": {"z": {"type": "factor"}}}, "z"),
        (TABLE, {"count": "n"}, "gyz"),
        ("\n" + TABLE, {}, "gyzn"),
    ],
)
def test_digest_changes_only_with_its_column(digests, content, settings, changed):
    before, after = digests(), digests(content, **settings)
    assert {name for name in after if after[name] != before[name]} == set(changed)


@pytest.mark.parametrize("levels", [126, 127, 128, 129, 257])
def test_narrow_codes_keep_every_level_and_gap(read, tmp_path, levels):
    names = [f"L{n}" for n in range(levels, 0, -1)]
    table = read("g,y\n" + "".join(f"{name},1\n" for name in [*names, "NA", *names]))
    save(table, tmp_path / "t.arrow")
    data = select(load(tmp_path / "t.arrow", ["g"]), [Use("group", "g")], {})
    assert (data.frame["g"].tolist(), data.missing) == (names * 2, 1)
