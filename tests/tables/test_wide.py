"""Columns that are typed as a block come out as they do one by one."""

import subprocess
import sys

import numpy as np
import pytest

from twinfer.tables import plain

STRAYS = ["NA", "", " 7 ", "999", "-99", "007", "<5", "n.d.", "1,234", "1.234", "-", "inf", "1:02"]


def wide(seed):
    random = np.random.default_rng(seed)
    separator, mark = [(",", "."), (";", ","), (";", "."), ("\t", ",")][seed % 4]
    digits = random.integers(0, 5, 60) if seed % 3 else random.choice([0, 3], 60)
    rows = [[f"{x:.{n}f}".replace(".", mark) for x, n in zip(row, digits, strict=True)]
            for row in random.normal(30, 4, (20, 60))]  # fmt: skip
    for _ in range(40):
        rows[random.integers(1, 19)][random.integers(60)] = f'"{random.choice(STRAYS)}"'
    return "\n".join(map(separator.join, [[f"m{at}" for at in range(60)], *rows]))


@pytest.mark.parametrize("seed", range(12))
def test_block_agrees_with_single_columns(read, monkeypatch, seed):
    settings = {"missing": ["-99"]} if seed % 5 == 0 else {}
    together = read(wide(seed), **settings)
    monkeypatch.setattr(plain, "_FEWEST_COLUMNS", 1000)
    alone = read(wide(seed), **settings)
    assert together.reading == alone.reading
    for one, other in zip(together.columns.values(), alone.columns.values(), strict=True):
        assert (one.name, one.type, one.problem) == (other.name, other.type, other.problem)
        assert one.cells.to_pylist() == other.cells.to_pylist()


def test_text_file_needs_no_other_format_s_library(tmp_path):
    (tmp_path / "t.csv").write_text("g,y\na,1\nb,2\n")
    script = (
        "import pathlib, sys; from twinfer.tables.read import DatasetSettings, read_table;"
        "read_table(pathlib.Path(), DatasetSettings(path='t.csv'));"
        "print({'scipy', 'pyreadstat', 'python_calamine', 'xlrd'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip() == b"set()"
