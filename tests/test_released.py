"""A config of format version 1 still runs, and its tables keep their names, columns and values."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from studies import ROOT, Study, built_once

RELEASED = ROOT / "tests/released"
# The first rows of each table.
TABLES = json.loads((RELEASED / "tables.json").read_text(encoding="utf-8"))
# The changelog gives the reason for each. They keep their columns.
REWRITTEN = (
    "posterior_effects",
    "influence",
    "intervals",
    "bic",
    "comparison",
    "set_aside",
    "port_adjusted/rows",
)
SAMPLED = ("posterior", "probabilities", "cut_points", "membership")


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    def create(folder):
        study = Study(ROOT).copy(folder, results=False)
        (folder / "config/config.yaml").write_bytes((RELEASED / "config.yaml").read_bytes())
        return study

    return built_once(tmp_path_factory, "released", create, "tables")


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_as_it_was(released, name):
    before = pd.read_csv(io.StringIO(TABLES[name]))
    now = pd.read_csv(released.results / f"{name}.csv")[list(before)][: len(before)]
    if name.endswith(REWRITTEN):
        assert len(now) == len(before)
    elif name.partition("/")[2].startswith(SAMPLED):
        words = list(before.select_dtypes("str"))
        assert now[words].equals(before[words])
        if {"estimate", "sd"} <= set(before):
            assert (np.abs(now["estimate"] - before["estimate"]) < 0.06 * before["sd"]).all()
    else:
        now = pd.read_csv(io.StringIO(now.to_csv(index=False, float_format="%.7g")))
        pd.testing.assert_frame_equal(now, before, rtol=1e-5, atol=1e-9, check_dtype=False)
