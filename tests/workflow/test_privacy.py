"""Nothing in `results/` quotes a cell, holds the raw table or names a folder of this machine."""

import zipfile

import pandas as pd
import pytest

from studies import Study
from twinfer.pipeline.privacy import Censor

CENSOR = Censor([{"levels": ["Zqarm"]}, ["Zq weight"]], ["/home/zqhome/t.csv", "data/raw/u.csv"])


@pytest.mark.parametrize(
    ("message", "public"),
    [
        (
            't.csv, line 123456, column "Zq weight": "White" is',
            't.csv, line 123456, column "Zq weight": "…" is',
        ),
        ('has "White" (3 rows), "Cox" (2 rows), "Zqarm".', 'has "…" (3 rows), "Zqarm".'),
        ("/home/zqhome/t.csv and data/raw/u.csv", "t.csv and data/raw/u.csv"),
        ("details in /srv/zqlab/a.log", "details in …"),
        ("Zqson, zq@example.org, 1950-03-01, 7001234 and 72.5", "…, …, …, … and …"),
        ('"Zqa "Zqb" Zqc" or "Zqd', '"…"…"…" or "…'),
        ("lines 1200 and 1300 of 12,345 rows of UTF-8 text", None),
        ('GB18030 text, in which "N/A" and "." were missing', None),
        ("row 1950-03-01", "row …"),
    ],
)
def test_only_places_counts_and_known_words_pass(message, public):
    assert CENSOR(message) == (public or message)


def test_results_hold_no_cell_and_no_absolute_path(tmp_path):
    rows = [f"Zqson {n},{'ab'[n % 2]},{n % 7},{'Zqnote' if n == 3 else n % 5}" for n in range(30)]
    (table := tmp_path / "zqfolder/t.csv").parent.mkdir()
    table.write_text("\n".join(["Zqtitle", "who,arm,y,z", *rows, "Zqfoot,a,1,1"]))
    config = {
        "figures": {"dpi": 50},
        "datasets": {"d": {"path": str(table), "id": "none", "header": 2, "skip": [33]}},
        "analyses": {
            "all": {"kind": "describe", "data": "d"},
            "bad": {"kind": "two_groups", "data": "d", "outcome": "z", "group": "arm"},
        },
    }
    study = Study.create(tmp_path / "study", config, {})
    assert "Zqnote" in study.run(status=1).output
    assert "t.csv, line 6" in study.report()
    files = study.files()
    assert not [name for name in files if "/." in f"/{name}"]
    for name in [name for name in files if name.endswith((".docx", ".xlsx"))]:
        with zipfile.ZipFile(study.results / name) as archive:
            files[name] = b"".join(map(archive.read, archive.namelist()))
    words = (b"Zqson", b"Zqnote", b"Zqtitle", b"Zqfoot", b"zqfolder", bytes(tmp_path))
    assert [(name, word) for name in files for word in words if word in files[name]] == []


def test_files_that_a_pattern_matches_are_not_named(tmp_path):
    tables = {f"Zq{n}son.csv": pd.DataFrame({"y": [n, 2, 5]}) for n in range(2)}
    config = {
        "figures": {"dpi": 50},
        "datasets": {"d": {"path": "data/raw/*.csv", "derive": {"twice": "2 * y"}}},
        "analyses": {"a": {"kind": "describe", "data": "d", "columns": ["twice"]}},
    }
    study = Study.create(tmp_path, config, tables)
    study.run()
    assert "twice" in study.report().partition('id="record"')[2]
    assert not [name for name, content in study.files().items() if b"Zq0son" in content]


def test_tables_of_observations_stay_out_of_the_workbook(example):
    assert len(pd.read_csv(example.results / "metabolisers/membership.csv")) == 400
    sheets = pd.read_excel(example.results / "tables.xlsx", None, header=None, engine="openpyxl")
    assert not [name for name, sheet in sheets.items() if sheet.isin(["line"]).any(axis=None)]
