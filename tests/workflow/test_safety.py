"""A study's folder is not trusted: a run follows no link, runs no code and loses no file."""

import hashlib
import json
import shutil
import subprocess

import pytest

from studies import Study
from twinfer import UserError
from twinfer.pipeline.digests import Digests, file_digest
from twinfer.pipeline.folders import check_results, clean_caches
from twinfer.pipeline.session import Session
from twinfer.pipeline.step import Slot, Step
from twinfer.pipeline.store import Manifest, Store

SLOT = Slot("figures", "a")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


def run_store(root, text):
    """What a run does to the disk, for one step."""
    clean_caches(root)
    store, step = Store(root), Step(SLOT, {"text": text}, (), {})
    store.withdraw_unsound(Digests(root))
    store.tidy()
    for name in ("results/a/figures/f.svg", f"{SLOT.folder}/section.json"):
        write(store.staging / name, text)
    store.commit(step, Manifest(step.key, step.basis), store.staging)
    store.tidy()
    return store


PLACES = [
    "results/a",
    "results/a/figures",
    "results/a/figures/f.svg",
    "results/checksums.txt",
    "results/.checksums.txt.part",
    "results/.steps",
    "results-edited",
    ".twinfer",
    ".twinfer/.gitignore",
    ".twinfer/staging",
    ".twinfer/figures",
    ".twinfer/figures/old",
    ".twinfer/figures/a/manifest.json",
]


@pytest.mark.parametrize("place", PLACES)
def test_no_link_is_followed(tmp_path, place):
    root, outside = tmp_path / "study", tmp_path / "outside"
    run_store(root, "old")
    write(root / "results/report.html", "mine")
    # The link leads to files that look just like the ones it replaces.
    if (root / place).exists():
        (root / place).rename(write(outside / "thesis", "mine").with_name("target"))
    else:
        write(outside / "target/thesis", "mine")
    (root / place).symlink_to(outside / "target")
    before = contents(outside)
    store = run_store(root, "new")
    assert (root / "results/a/figures/f.svg").read_text() == "new"
    store.discard(SLOT)
    assert contents(outside) == before


@pytest.mark.parametrize("place", ["a", "a/figures/f.svg/inside", "checksums.txt", "report.docx"])
def test_whatever_is_in_a_results_place_is_kept(tmp_path, place):
    write(tmp_path / "results" / place, "mine")
    run_store(tmp_path, "new")
    assert list(contents(tmp_path / "results-edited").values()) == ["mine"]
    subprocess.run(["sha256sum", "-c", "checksums.txt"], cwd=tmp_path / "results", check=True)


def test_forged_lists_remove_nothing_of_the_users(tmp_path):
    store = run_store(tmp_path, "old")
    raw, notes = write(tmp_path / "data/raw/d.csv", "raw"), write(store.results / "notes", "mine")
    files = dict.fromkeys(
        ["results/../data/raw/d.csv", "data/raw/d.csv", str(raw)], file_digest(raw)
    )
    forged = {"key": "k", "basis": {}, "files": files | {"results/notes": "", "results/\0": ""}}
    write(store.private(SLOT, "manifest.json"), json.dumps(forged))
    write(store.private(Slot("ingest", "d"), "manifest.json"), '{"key": 1, "basis": 2, "files": 3}')
    with (store.results / "checksums.txt").open("a") as listed:
        listed.write(f"{file_digest(raw)}  ../data/raw/d.csv\n{file_digest(raw)}  {raw}\n")
    run_store(tmp_path, "new")
    assert raw.read_text() == "raw"
    assert not notes.exists()
    assert "mine" in contents(tmp_path / "results-edited").values()


def test_results_may_be_a_link_only_to_a_folder_of_its_own(tmp_path):
    study = Study.small(tmp_path / "study")
    (disk := tmp_path / "disk").mkdir()
    study.results.symlink_to(disk)
    for text in ("first", "second"):
        check_results(study.folder)
        run_store(study.folder, text)
    assert (disk / "a/figures/f.svg").read_text() == "second"
    for target in (study.folder / "data/raw", write(tmp_path / "home/report.docx", "").parent):
        study.results.unlink()
        study.results.symlink_to(target)
        with pytest.raises(UserError, match="is a link to"):
            check_results(study.folder)


def test_results_of_the_first_release_are_taken_over(tmp_path):
    results = tmp_path / "results"
    made = hashlib.sha256(b"made").hexdigest()
    for name in ("report.html", "old/tests.csv", ".steps/ingest/d/table.arrow"):
        write(results / name, "made")
    for name in ("report.docx", "old/notes.txt"):
        write(results / name, name)
    report = {"files": {"report.html": made, "report.docx": made}}
    write(results / ".steps/report/study/manifest.json", json.dumps(report))
    write(results / "old/.classical", json.dumps({"old/tests.csv": made}))
    Store(tmp_path).tidy()
    assert sorted(contents(results)) == ["checksums.txt", "old/notes.txt"]
    assert contents(tmp_path / "results-edited") == {"report-1.docx": "report.docx"}


def test_no_code_or_profile_in_the_study_has_any_effect(study, small, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w').close()"
    for name in ("random", "loky", "sitecustomize"):
        write(study.folder / f"{name}.py", code)
    write(study.folder / ".snakemake/pip-deployments/snakemake_executor_plugin_x/__init__.py", code)
    write(study.folder / "profiles/default/config.yaml", "touch: true")
    write(study.folder / "matplotlibrc", "savefig.facecolor: red\nsvg.id: changed")
    shutil.rmtree(study.cache / "figures/b")
    done = study.run(cwd=study.folder)
    assert "figures:b" in done.ran
    assert not (tmp_path / "ran").exists()
    assert study.differences(small) == []


def test_a_saved_picture_cannot_bring_another_file_into_the_report(study, tmp_path):
    secret = write(tmp_path / "secret.svg", "secret")
    store, slot = Store(study.folder), Slot("figures", "b")
    section = store.private(slot, "section.json")
    before = file_digest(section)
    section.write_text(section.read_text().replace("results/b/figures/groups.svg", str(secret)))
    for path in (store.private(slot, "manifest.json"), *section.parent.glob("*.done")):
        path.write_text(path.read_text().replace(before, file_digest(section)))
    study.set("title", "New")
    assert "not twinfer's own" in study.run(status=1).output
    assert not (study.results / "report.html").exists()


@pytest.mark.parametrize("linked", [False, True])
def test_a_result_cannot_be_a_dataset(study, linked):
    (study.folder / "data/raw/link.csv").symlink_to(study.results / "a/groups.csv")
    study.set("datasets.d.path", "data/raw/link.csv" if linked else "results/a/groups.csv")
    with pytest.raises(UserError, match="Copy it to data/raw"):
        Session(study.folder, study.config_path, leading=True)


@pytest.mark.parametrize(
    "edit", [lambda study: study.edit_cell("y", 0, 10), lambda study: study.set("seed", 2)]
)
def test_an_edit_during_a_run_is_noticed(study, edit):
    session = Session(study.folder, study.config_path, leading=True)
    session.started = True
    session.finish()
    edit(study)
    with pytest.raises(SystemExit, match="changed during the run"):
        session.finish()


def test_a_cell_cannot_drive_the_terminal():
    assert str(UserError('"\x1b[31m\x9b\r\u202e" é\n')) == '"\\x1b[31m\\x9b\\r\\u202e" é\n'
