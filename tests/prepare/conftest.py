import pytest
import yaml

from twinfer.config.analysis import Use
from twinfer.config.study import load_study
from twinfer.prepare.steps import prepared_table
from twinfer.tables import store
from twinfer.tables.select import select


@pytest.fixture
def prepare(tmp_path):
    """The dataset `d` of these files, once saved and loaded. A dict is another dataset."""

    def prepare(files, others=None, **settings):
        files = {"t.csv": files} if isinstance(files, str) else files
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, "utf-8")
        own = settings if "from" in settings else {"path": "t.csv"} | settings
        analyses = {"a": {"kind": "describe", "data": "d"}}
        config = {"datasets": {"d": own} | (others or {}), "analyses": analyses}
        (tmp_path / "c.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        table = prepared_table(tmp_path, load_study(tmp_path / "c.yaml").datasets, "d")
        store.save(table, tmp_path / "t.arrow")
        loaded = store.load(tmp_path / "t.arrow")
        loaded.made.extend(table.reading + table.made)
        return loaded

    return prepare


@pytest.fixture
def values():
    """A column as an analysis gets it, with None for a gap."""

    def values(table, name, where=None, role="as_read"):
        column = select(table, [Use("key", name, role, keep_missing=True)], where or {}).frame[name]
        return [None if value != value else value for value in column]

    return values
