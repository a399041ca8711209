"""After each kind of change, exactly the steps that it touches run again."""

import os
import random
import shutil
import sys

import pytest

from studies import ROOT, Study

REPORT = {"report:study"}
FIGURES = {"figures:a", "figures:b"}
ALL_OF_A = {"classical:a", "posterior:a", "figures:a"}
ALL_OF_B = {"classical:b", "figures:b"}


def test_nothing_reruns_after_a_copy_a_touch_a_comment_or_reordered_keys(study, small):
    def reversed_keys(node):
        if not isinstance(node, dict):
            return node
        return {key: reversed_keys(node[key]) for key in reversed(node)}

    study.write_config(reversed_keys(study.config()))
    study.config_path.write_text("# a comment\n" + study.config_path.read_text())
    for age, path in enumerate(sorted(study.folder.rglob("*"))):
        os.utime(path, (2e9 - age, 2e9 - age))
    assert study.run().ran == set()
    assert "Nothing to be done" in study.snakemake().output
    assert study.differences(small) == []


def test_a_raw_value_reruns_only_the_analyses_of_its_column(study):
    size = (study.folder / "data/raw/d.csv").stat().st_size
    study.run()
    study.edit_cell("z", 3, 11)
    assert (study.folder / "data/raw/d.csv").stat().st_size == size
    told = study.run("-n").output
    assert 'b: classical results, because column "z" changed' in told
    assert " a: " not in told
    assert study.snakemake().ran == {"ingest:d"} | ALL_OF_B | REPORT


def test_an_unused_column_reruns_ingestion_and_the_record(study, small):
    study.edit_cell("spare", 0, 12)
    assert study.run().ran == {"ingest:d"} | REPORT
    assert "record.json" in study.differences(small)
    assert not [name for name in study.differences(small) if "/" in name]


def test_a_prior_reruns_no_classical_table(study):
    study.set("analyses.a.priors", {"tight": {"mean": "normal(50, 1)"}})
    assert "a: posterior, because `priors` changed" in study.run("-n").output
    assert study.run().ran == {"posterior:a", "figures:a"} | REPORT


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("title", "New", REPORT),
        ("analyses.b.title", "New", {"figures:b"} | REPORT),
        ("datasets.d.columns.z", {"label": "Zinc", "unit": "mg"}, {"figures:b"} | REPORT),
        ("figures.font_size", 8, FIGURES | REPORT),
    ],
)
def test_presentation_reruns_no_table_and_no_sampling(study, key, value, expected):
    study.set(key, value)
    assert study.run().ran == expected


def test_an_added_analysis_moves_no_other_number(study, small):
    study.set("analyses.0 first", study.config()["analyses"]["b"])
    assert study.run().ran == {"classical:0 first", "figures:0 first"} | REPORT
    assert not [name for name in study.differences(small) if name.startswith(("a/", "b/"))]


def test_removed_analyses_and_formats_go_but_the_users_files_stay(study):
    mine = [study.results / "a/notes.txt", study.results / "b/figures/mine.png"]
    for path in mine:
        path.write_text("mine")
    study.set("analyses.a", None)
    assert "Would remove" in study.run("-n").output
    assert study.snakemake("tables").ran == set()
    assert list((study.results / "a").rglob("*")) == [mine[0]]
    assert not (study.results / "report.html").exists()
    study.set("figures.formats", ["pdf"])
    study.run()
    assert {path.suffix for path in mine[1].parent.iterdir() if path != mine[1]} == {".pdf"}
    assert [path.read_text() for path in mine] == ["mine", "mine"]


def test_files_are_still_known_when_the_hidden_folder_is_left_behind(study):
    shutil.copytree(study.results / "a", study.results / "a before")
    shutil.rmtree(study.cache)
    study.set("analyses.a", None)
    study.run("tables")
    assert not (study.results / "a").exists()
    assert not (study.results / "b/figures").exists()
    assert not (study.results / "report.html").exists()
    assert (study.results / "a before/tests.csv").exists()
    assert study.kept() == {}


def test_deleted_or_edited_results_are_rebuilt_and_the_edit_is_kept(study, small):
    (study.results / "a/tests.csv").unlink()
    (study.results / "b/figures/groups.svg").write_text("retouched")
    assert "a/tests.csv went missing" in study.run("-n").output
    assert study.run().ran == {"classical:a", "figures:b"}
    assert study.differences(small) == []
    assert study.kept() == {"b-figures-groups-1.svg": b"retouched"}


def test_a_file_asked_for_by_path_is_never_stale(study, small):
    study.set("analyses.b.confidence", 0.9)
    assert study.snakemake("results/b/tests.csv").ran == ALL_OF_B
    assert "b/tests.csv" in study.differences(small)


def test_a_partial_run_leaves_nothing_outdated(study):
    study.edit_cell("y", 0, 10)
    study.edit_cell("z", 0, 10)
    assert study.run("b").ran == {"ingest:d"} | ALL_OF_B
    assert sorted(path.name for path in study.results.iterdir()) == ["b", "checksums.txt"]


def test_edited_code_reruns_the_steps_that_import_it(study, tmp_path):
    checkout = tmp_path / "other checkout"
    for part in ("workflow", "profiles"):
        shutil.copytree(ROOT / part, checkout / part)
    shutil.copy(ROOT / "Snakefile", checkout)
    for module, expected in [
        ("bayes/sampler.py", {"posterior:a", "figures:a"} | REPORT),
        ("report/page.css", REPORT),
    ]:
        path = checkout / "workflow/scripts/twinfer" / module
        path.write_text(path.read_text() + "\n")
        os.utime(path, (0, 0))
        assert study.snakemake(workflow=checkout).ran == expected


def test_a_library_version_reruns_the_steps_that_use_it(study, tmp_path):
    newer = tmp_path / "site/emcee-99.0.dist-info"
    newer.mkdir(parents=True)
    (newer / "METADATA").write_text("Name: emcee\nVersion: 99.0\n")
    environment = os.environ | {"PYTHONPATH": str(newer.parent)}
    assert "emcee went from" in study.run("-n", env=environment).output
    assert study.run(env=environment).ran == {"posterior:a", "figures:a"} | REPORT


def test_planning_imports_no_numerical_library(example, tmp_path):
    study = example.copy(tmp_path)
    output = study.call([sys.executable, "-X", "importtime", *study.command()]).output
    loaded = {line.rpartition("|")[2].strip() for line in output.splitlines()}
    assert "twinfer.pipeline.plan" in loaded
    assert not loaded & {"numpy", "pandas", "scipy", "matplotlib", "statsmodels"}


def test_preparation_reruns_only_what_it_changes(study):
    compare = {"kind": "two_groups", "group": "arm", "bayes": False}
    study.set("datasets.e", {"from": "d", "derive": {"u": "y + z", "v": "y - z"}})
    study.set("analyses.u", compare | {"data": "e", "outcome": "u"})
    study.set("analyses.v", compare | {"data": "e", "outcome": "v"})
    study.run("tables")
    study.set("datasets.e.derive.u", "y * z")
    study.set("datasets.e.columns.v", {"label": "the difference", "unit": "h"})
    told = study.run("tables", "-n").output
    assert 'u: classical results, because column "u" changed' in told
    assert " v: " not in told
    assert study.run("tables").ran == {"prepare:e", "classical:u"}
    study.set("datasets.e.columns.v.label", "the gap")
    assert study.run("tables").ran == set()


def test_a_file_added_to_a_pattern_is_noticed(study):
    study.set("analyses.a", None)
    study.set("datasets.d.path", "data/raw/*.csv")
    study.run("tables")
    (study.folder / "data/raw/e.csv").write_text("y,z,spare,arm\n1,2,3,old\n")
    assert "a file was added" in study.run("-n").output
    assert study.run().ran == {"ingest:d"} | ALL_OF_B | REPORT
    assert "2 files gave 25 rows" in study.report()


PREPARED = [
    {"derive": {"w": "y - z"}},
    {"derive": {"w": "log(spare)"}, "where": "y > 20", "columns": {"w": {"label": "W"}}},
    {"stack": {"columns": {"z": 1, "y": 2}, "as": "at", "value": "w"}, "where": {"at": [1]}},
    {"derive": {"w": "z", "high": "y > 50"}, "average": {"by": ["arm", "high"]}},
    {"join": {"with": "means", "by": "arm"}, "derive": {"w": "y - y.means"}},
]


def prepare_another(study: Study, rng: random.Random):
    study.set("datasets.means", {"from": "d", "average": {"by": "arm"}})
    study.set("datasets.e", {"from": "d"} | rng.choice(PREPARED))
    analysis = {"kind": "two_groups", "data": "e", "group": "arm", "outcome": "w", "bayes": False}
    study.set("analyses.e", analysis)


def add_or_remove_a_file(study: Study):
    study.set("datasets.d.path", "data/raw/*.csv")
    if (path := study.folder / "data/raw/more.csv").exists():
        path.unlink()
    else:
        path.write_text("y,z,spare,arm\n41,52,63,old\n45,56,67,new\n")


def random_edit(study: Study, rng: random.Random):
    name = rng.choice("abc")
    analysis = {"kind": "two_groups", "data": "d", "group": "arm", "outcome": rng.choice("yz")}
    analysis |= rng.choice([{"bayes": False}, {"bayes": False}, {"priors": {"p": {"sd": "flat"}}}])
    files = sorted(p for p in [*study.results.rglob("*"), *study.cache.rglob("*")] if p.is_file())
    files = [path for path in files if path.name != "checksums.txt"]
    rng.choice(
        [
            lambda: study.edit_cell(rng.choice(["y", "z", "spare"]), 1, rng.randrange(10, 99)),
            lambda: study.edit_cell("z", 2, rng.choice(["<5", 50])),
            lambda: study.set(f"analyses.{name}", analysis),
            lambda: study.set(f"analyses.{rng.choice('ac')}", None),
            lambda: study.set("analyses.b.title", rng.choice(["One", None])),
            lambda: study.set("datasets.d.columns.arm.levels", rng.sample(["old", "new"], 2)),
            lambda: study.set("figures.formats", rng.sample(["svg", "png", "pdf"], 2)),
            lambda: study.set("datasets.d.below_limit", rng.choice(["half", "zero", None])),
            lambda: prepare_another(study, rng),
            lambda: prepare_another(study, rng),
            lambda: add_or_remove_a_file(study),
            lambda: study.set("seed", rng.randrange(3)),
            lambda: shutil.rmtree(study.folder / ".snakemake", ignore_errors=True),
            lambda: rng.choice(files).unlink(),
        ]
    )()


@pytest.mark.parametrize("seed", range(int(os.environ.get("TWINFER_RANDOM_STUDIES", "2"))))
def test_random_edits_end_where_a_run_from_scratch_does(study, tmp_path, seed):
    rng = random.Random(seed)
    prepare_another(study, rng)
    for _ in range(4):
        for _ in range(3):
            random_edit(study, rng)
        study.run(*rng.choice([[], ["tables"], ["tables"], ["b"], ["-n"]]), status=None)
    study.run(status=None)
    assert study.differences_from_scratch(tmp_path / "fresh") == []
