"""What only Windows can show. Run with its own Python, in an empty folder."""

import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

STUDY = Path("my 研究 (1)")
CONFIG, TABLE = STUDY / "config/config.yaml", STUDY / "data/raw/t.csv"
RUN = [sys.executable, "-m", "twinfer", "run", str(STUDY)]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
SLOW = "kind: bootstrap, statistic: sd, resamples: 1000000"


def declare(name="Größe 痛み", kind="kind: two_groups, group: g, bayes: no", title="One"):
    text = f"title: {title}\nfigures: {{dpi: 50}}\ndatasets: {{t: {{path: data/raw/t.csv}}}}\n"
    CONFIG.write_text(f"{text}analyses: {{{name}: {{data: t, outcome: y, {kind}}}}}\n", "utf-8")


def write_table(first, rows=5000):
    lines = (f"{'ab'[i % 2]},{10000 + i * 7 % 4999}\n" for i in range(rows))
    TABLE.write_text(f"g,y\na,{first}\n{''.join(lines)}")


def run(*words, status=0):
    done = subprocess.run([*RUN, *words], encoding="utf-8", **PIPES)
    assert done.returncode == status and "Traceback" not in done.stdout, done.stdout
    return done.stdout


def results():
    return {path: path.read_bytes() for path in (STUDY / "results").rglob("*") if path.is_file()}


def read_until(process, words):
    said = ""
    while words not in said:
        said += (line := process.stdout.readline())
        assert line, said
    return said


def names_in_any_script_reach_the_console():
    assert "Größe 痛み: classical tests" in run()
    assert b"\r" not in (STUDY / "results/checksums.txt").read_bytes()


def an_open_result_stops_the_run_and_loses_nothing():
    declare(title="Two")
    before = results()
    with (STUDY / "results/report.docx").open("rb"):
        assert "report.docx is open in another program" in run(status=1)
    assert results() == before


def a_device_name_and_a_long_path_are_refused():
    declare("aux")
    assert "for a device" in run(status=1)
    declare("a" * 120)
    assert "longer than Windows allows" in run(status=1)


def watching_follows_each_save_and_a_killed_run_leaves_no_worker():
    declare("Pain")
    watching = subprocess.Popen([*RUN, "--watch"], encoding="utf-8", **PIPES)
    try:
        read_until(watching, "Watching")
        assert "in use by another run" in run(status=1)
        with (STUDY / "results/tables.xlsx").open("rb"):
            declare("pain")
            assert "tables.xlsx is open" in read_until(watching, "Watching")
        read_until(watching, "Report:")
        assert [path.name for path in (STUDY / "results").glob("*/")] == ["pain"]
        workers = psutil.Process(watching.pid).children()
    finally:
        watching.kill()
    assert workers and not psutil.wait_procs(workers, timeout=20)[1]


def an_edit_that_keeps_the_size_and_time_is_seen():
    time.sleep(2)
    run("-n")
    before = TABLE.stat()
    write_table(20001)
    os.utime(TABLE, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "content changed" in run("-n")


def ctrl_c_ends_a_long_step_at_once():
    declare("slow", SLOW)
    hidden = subprocess.CREATE_NO_WINDOW
    running = subprocess.Popen([*RUN, "tables"], encoding="utf-8", creationflags=hidden, **PIPES)
    try:
        read_until(running, "reading the file")
        time.sleep(2)
        console = ctypes.windll.kernel32
        console.FreeConsole()
        assert console.AttachConsole(running.pid)
        console.SetConsoleCtrlHandler(None, True)
        assert console.GenerateConsoleCtrlEvent(0, 0)
        running.wait(timeout=30)
    finally:
        running.kill()
        # The console holds the pipe open for as long as anything is attached to it.
        ctypes.windll.kernel32.FreeConsole()
    said = running.communicate(timeout=30)[0]
    assert running.returncode and "Traceback" not in said and "memory" not in said, said
    assert "WorkerDied" not in said and "up to date" not in said, said


TRIALS = [
    names_in_any_script_reach_the_console,
    an_open_result_stops_the_run_and_loses_nothing,
    a_device_name_and_a_long_path_are_refused,
    watching_follows_each_save_and_a_killed_run_leaves_no_worker,
    an_edit_that_keeps_the_size_and_time_is_seen,
    ctrl_c_ends_a_long_step_at_once,
]

if __name__ == "__main__":
    for path in (CONFIG, TABLE):
        path.parent.mkdir(parents=True, exist_ok=True)
    declare()
    write_table(10001)
    for trial in TRIALS:
        if trial.__name__ in sys.argv or not sys.argv[1:]:
            trial()
            print("ok", trial.__name__.replace("_", " "), flush=True)
