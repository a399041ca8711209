"""`--watch`, and what a run says while it works."""

import functools
import os
import subprocess
import sys
import time

import psutil
import pytest

from twinfer import UserError
from twinfer.pipeline import store, system, workers
from twinfer.pipeline.session import Session


def next_round(process):
    said = ""
    while "Watching for changes" not in said:
        said += (line := process.stderr.readline())
        assert line, said
    return said


def test_watching_outlives_mistakes_and_ends_where_a_run_would(study, small):
    config, raw = study.config_path.read_text(), study.folder / "data/raw/d.csv"
    table = raw.read_text()
    study.config_path.write_text("analyses: [")
    command = [sys.executable, "-m", "twinfer", "run", study.folder, "--watch"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "not valid YAML" in next_round(process)
            assert study.differences(small) == []
            save(study.config_path, config.replace("outcome: z", "outcome: spare"))
            assert next_round(process).split("\n2 analyses")[0].count("a: ") == 0
            assert "b/tests.csv" in study.differences(small)
            save(raw, "y,z,spare,arm\n1,")
            assert "2 failed" in next_round(process)
            save(raw, table)
            save(study.config_path, config)
            while study.differences(small):
                next_round(process)
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()
    assert study.run().ran == set()


def save(path, text):
    """As many editors do: a new file takes the old one's place."""
    (draft := path.with_suffix(".tmp")).write_text(text)
    draft.replace(path)


def test_a_long_step_says_that_it_is_at_work(monkeypatch):
    monkeypatch.setattr(workers, "REMINDERS", (0.01, 0.02))
    told, pool = [], workers.Workers()
    pool.call(functools.partial(time.sleep, 0.1), [], told.append)
    pool.stop()
    assert told == [0.01, 0.02]


def test_a_worker_that_died_while_idle_is_replaced(tmp_path):
    pool, before = workers.Workers(), set(psutil.Process().children())
    pool.call(os.getpid, [], print)
    [worker] = [p for p in set(psutil.Process().children()) - before if "popen" in str(p.cmdline())]
    worker.kill()
    pool.call((tmp_path / "done").touch, [], print)
    pool.stop()
    assert (tmp_path / "done").exists()


def test_a_misspelt_colour_fails_every_run(study):
    study.set("figures.colour", "arms")
    assert (
        'figures.colour\n  No dataset has a column "arms"' in study.run("tables", status=1).output
    )


def test_a_result_that_is_open_elsewhere_stops_the_run_and_loses_nothing(study, small, monkeypatch):
    study.set("seed", 2)
    monkeypatch.setattr(store, "is_in_use", lambda path: path.name == "report.docx")
    with pytest.raises(UserError, match=r"report\.docx is open in another program"):
        Session(study.folder, study.config_path, leading=True).sweep()
    assert study.differences(small) == []


def test_a_path_too_long_for_windows_is_refused_by_how_much(tmp_path, monkeypatch):
    monkeypatch.setattr(system, "_has_long_paths", lambda: False)
    system.check_depth(type(tmp_path)("x" * 150), ["abc"])
    with pytest.raises(UserError, match="at least 10 characters shorter"):
        system.check_depth(type(tmp_path)("x" * 160), ["abc"])
