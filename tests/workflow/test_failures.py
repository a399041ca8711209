"""Failed analyses, interrupted runs, and two runs at once."""

import base64
import errno
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from twinfer.pipeline.digests import Digests
from twinfer.pipeline.step import Slot, Step
from twinfer.pipeline.store import Manifest, Store

DRAWING = ".twinfer/staging/*/results/*/figures/*.png"


def test_one_failure_spares_the_rest_and_takes_its_old_results_with_it(study, small):
    original = (study.folder / "data/raw/d.csv").read_bytes()
    study.edit_cell("y", 0, "<5")
    study.edit_cell("z", 0, 10)
    for outcome in (study.run(status=1), study.snakemake(status=1)):
        last_words = outcome.output.rpartition("\n\n")[2]
        assert last_words.startswith("config/config.yaml: ")
        assert "line 2" in last_words
    assert not (study.results / "a").exists()
    assert "b/tests.csv" in study.differences(small)
    assert "This analysis failed" in study.report()
    assert "line 2" in study.report()
    assert "&lt;5" not in study.report()
    assert study.run("b").status == 0
    (study.folder / "data/raw/d.csv").write_bytes(original)
    study.run()
    assert study.differences(small) == []


def test_a_missing_file_fails_only_its_own_analyses(study):
    study.set("datasets.e", {"path": "data/raw/absent.csv"})
    study.set("analyses.a.data", "e")
    assert "absent.csv" in study.run(status=1).output
    assert (study.results / "b/tests.csv").exists()
    assert not (study.results / "a").exists()


def test_a_label_for_a_misspelt_column_is_an_error(study):
    study.set("datasets.d.columns.spar.label", "Spare")
    assert 'Did you mean "spare"' in study.run("tables", status=1).output


def test_a_malformed_config_stops_the_run_and_loses_nothing(study, small):
    study.set("analyses.a.equivalense", 2)
    for outcome in (study.run(status=1), study.snakemake(status=1)):
        assert 'Did you mean "equivalence"' in outcome.output
    assert study.differences(small) == []


def started(study, awaited, *words):
    """A run from nothing, once a file matching `awaited` has appeared."""
    run = subprocess.Popen(
        study.command(*words),
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A background job ignores Ctrl-C, and the run would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not list(study.folder.glob(awaited)):
        assert run.poll() is None, run.stderr.read()
        time.sleep(0.005)
    return run


@pytest.mark.parametrize(
    ("stop", "awaited"),
    [
        (lambda run: os.killpg(run.pid, signal.SIGINT), DRAWING),
        (lambda run: os.killpg(run.pid, signal.SIGKILL), DRAWING),
        (lambda run: run.kill(), "results/a/tests.csv"),
        (lambda run: os.killpg(run.pid, signal.SIGTERM), DRAWING),
        (lambda run: run.terminate(), DRAWING),
    ],
    ids=["ctrl-c", "kill-all", "kill-leader", "term-all", "term-leader"],
)
def test_an_interrupted_run_recovers_by_itself(small, tmp_path, stop, awaited):
    study = small.copy(tmp_path, results=False)
    run = started(study, awaited)
    stop(run)
    # This returns only once every worker has gone, for they share the pipe.
    _, output = run.communicate(timeout=60)
    assert run.returncode != 0
    assert "Traceback" not in output
    assert "Exception" not in output
    assert "memory" not in output
    assert set(study.differences(small)) & set(study.files()) <= {"checksums.txt"}
    study.run()
    assert study.differences(small) == []


@pytest.mark.parametrize("stage", ["ingest/d", "classical/a"])
def test_a_step_that_finished_just_before_a_kill_holds_up_no_later_step(study, small, stage):
    [stamp] = (study.cache / stage).glob("*.done")
    marks = study.folder / ".snakemake/incomplete"
    marks.mkdir(parents=True)
    name = base64.urlsafe_b64encode(bytes(stamp.relative_to(study.folder))).decode()
    (marks / name).write_text('{"external_jobid": null}')
    shutil.rmtree(study.cache / "posterior/a")
    assert "posterior:a" in study.run().ran
    assert study.differences(small) == []


def test_a_lost_interrupt_still_ends_the_process():
    script = """
import contextlib, signal, time
from twinfer.pipeline.system import on_interrupt
on_interrupt(print, patience=1)
with contextlib.suppress(KeyboardInterrupt):
    signal.raise_signal(signal.SIGTERM)
time.sleep(60)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGALRM


def test_a_killed_worker_fails_only_its_own_analysis(small, tmp_path):
    study = small.copy(tmp_path, results=False)
    study.set("analyses.b", None)
    run = started(study, DRAWING, "--cores", "1")
    for child in psutil.Process(run.pid).children():
        if "popen_loky" in " ".join(child.cmdline()):
            child.kill()
    assert "want of memory" in run.communicate()[1]
    assert "This analysis failed" in study.report()


def test_a_second_run_is_refused_while_the_first_goes_on(small, tmp_path):
    study = small.copy(tmp_path, results=False)
    first = started(study, ".twinfer/ingest")
    os.killpg(first.pid, signal.SIGSTOP)
    try:
        assert "in use by another run" in study.run(status=1).output
        assert "in use by another run" in study.snakemake(status=1).output
    finally:
        os.killpg(first.pid, signal.SIGCONT)
    first.communicate()
    assert study.differences(small) == []


def test_a_write_that_fails_midway_leaves_no_partial_result(small, tmp_path):
    study = small.copy(tmp_path, results=False)

    def cap_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    outcome = study.run(status=1, preexec_fn=cap_file_size)
    assert "could not be written" in outcome.output
    assert not (study.results / "a").exists()
    study.run()
    assert study.differences(small) == []


@pytest.mark.parametrize("moves_allowed", range(4))
def test_a_disk_that_fills_at_any_point_of_a_commit_orphans_no_file(
    tmp_path, monkeypatch, moves_allowed
):
    store, slot = Store(tmp_path), Slot("classical", "a")

    def commit(version, names):
        staged = tmp_path / version
        (staged / "results/a").mkdir(parents=True)
        for name in names:
            (staged / "results/a" / name).write_text(version)
        step = Step(slot, {"version": version}, (), {})
        store.commit(step, Manifest(step.key, step.basis), staged)

    commit("old", ["kept", "dropped"])
    store.tidy()
    moves = iter(range(moves_allowed))

    def move(path, target):
        if next(moves, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return path.rename(target)

    monkeypatch.setattr(Path, "replace", move)
    monkeypatch.setattr(shutil, "move", move)
    with pytest.raises(OSError, match="No space"):
        commit("new", ["kept", "added"])
    monkeypatch.undo()
    store.withdraw_unsound(Digests(tmp_path))
    assert not list(tmp_path.rglob("*.done"))
    store.discard(slot)
    store.tidy()
    assert [path.name for path in store.results.rglob("*") if path.is_file()] == ["checksums.txt"]
