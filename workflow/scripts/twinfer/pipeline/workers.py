"""Warm processes that run steps, so that a job does not pay again for importing SciPy.

Each runs one step at a time, because matplotlib is not safe in threads and so that a crash fails
only its own job.
"""

import contextlib
import gc
import importlib
import itertools
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from twinfer.pipeline.system import wait_for_end_of

# Sums come out the same on any number of cores only if BLAS does not split them.
_ONE_THREAD = dict.fromkeys(
    ["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
# Arrow's own allocator keeps what it frees, which loky takes for a leak and restarts the worker.
_ENVIRONMENT = _ONE_THREAD | {"ARROW_DEFAULT_MEMORY_POOL": "system"}
# glibc would hand each large array's pages back to the system, and fetch them again for the next.
_ENVIRONMENT |= {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}
REMINDERS = (5, 15, 30)
"""After these seconds, and then each minute, a step says that it is still at work."""


class WorkerDied(Exception):
    pass


@dataclass(eq=False)
class _Worker:
    process: Any
    imported: set[str]


class Workers:
    def __init__(self) -> None:
        self._all: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._lock = threading.RLock()
        self.stopped = False

    def warm(self, shares: Sequence[Sequence[str]]) -> None:
        """Have a worker import each share of modules, while Snakemake works out its jobs."""
        with self._lock:
            for modules in shares[len(self._all) :]:
                self._idle.append(worker := self._start())
                worker.imported.update(modules)
                worker.process.submit(_import, modules)

    def call(
        self, work: Callable[[], None], modules: Sequence[str], waiting: Callable[[int], None]
    ) -> None:
        """`waiting` is told now and then for how many seconds the work has run."""
        (worker := self._take(modules)).imported.update(modules)
        try:
            future = worker.process.submit(_do, work, modules)
            seconds = itertools.chain([0], REMINDERS, itertools.count(60, 60))
            for before, now in itertools.pairwise(seconds):
                if wait([future], timeout=now - before).done:
                    break
                waiting(now)
            future.result()
        except RuntimeError as error:
            # This is how loky tells both of a broken worker and of one that was shut down.
            with self._lock:
                self._all = [other for other in self._all if other is not worker]
            raise WorkerDied from error
        finally:
            with self._lock:
                if worker in self._all:
                    self._idle.insert(0, worker)

    def _take(self, modules: Sequence[str]) -> _Worker:
        """The idle worker that has least to import, passing over any that died while idle."""
        while True:
            with self._lock:
                if self.stopped:
                    raise WorkerDied
                if not self._idle:
                    return self._start()
                worker = min(self._idle, key=lambda idle: len({*modules} - idle.imported))
                self._idle.remove(worker)
            with contextlib.suppress(RuntimeError):
                worker.process.submit(os.getpid).result()
                return worker

    def stop(self) -> None:
        with self._lock:
            self.stopped = True
            while self._all:
                self._all.pop().process.shutdown(kill_workers=True)

    def _start(self) -> _Worker:
        # Imported here, because a run with nothing to do needs no worker.
        from loky import ProcessPoolExecutor

        process = ProcessPoolExecutor(
            1, initializer=_prepare, initargs=(os.getpid(),), env=_ENVIRONMENT
        )
        self._all.append(worker := _Worker(process, set()))
        return worker


def _prepare(parent: int) -> None:
    # matplotlib would obey a `matplotlibrc` in the study.
    os.chdir(Path(__file__).parent)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A figure is tens of thousands of objects, none of which is garbage until it is saved.
    gc.set_threshold(50_000)
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _do(work: Callable[[], None], modules: Sequence[str]) -> None:
    _import(modules)
    work()
    # Garbage may hold a step's large arrays, which the next step should not have to carry.
    gc.collect()


def _leave_with(parent: int) -> None:
    """A worker that outlived a killed run would write into the next one's results."""
    wait_for_end_of(parent)
    os._exit(1)


def _import(modules: Sequence[str]) -> None:
    gc.disable()
    # A module that cannot be imported fails again in its step, which tells of it.
    with contextlib.suppress(Exception):
        for module in modules:
            importlib.import_module(module)
    # Libraries' objects live for good, so the collector need never look at them.
    gc.freeze()
    gc.enable()
