"""What Windows does differently: signals, a parent's death, open files and long paths."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from twinfer.errors import UserError
from twinfer.formatting import listing

WINDOWS = sys.platform == "win32"
_LONGEST_PATH = 259
# What a study's deepest file adds to its folder's path, apart from an analysis's name.
_DEPTH = 105
_console_handlers: list[object] = []


class InUse(UserError):
    """Windows neither deletes nor replaces a file that Word or Excel has open."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.paths = list(paths)
        verb, them = ("are", "them") if self.paths[1:] else ("is", "it")
        super().__init__(
            f"{listing(list(map(str, self.paths)), most=4)} {verb} open in another program, such "
            f"as Word or Excel, and cannot be brought up to date. Close {them}, and run again."
        )

    def __reduce__(self) -> tuple[type, tuple[list[Path]]]:
        return InUse, (self.paths,)


def is_in_use(path: Path) -> bool:
    """Renaming a file to its own name changes nothing, but needs what deleting it would."""
    try:
        if WINDOWS:
            path.rename(path)
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


def check_depth(root: Path, names: Iterable[str]) -> None:
    """Snakemake's own records, whose names are a third longer than a step's, go deepest."""
    name = max(names, key=lambda name: len(name.encode()))
    excess = len(str(root)) + _DEPTH + len(name.encode()) * 4 // 3 - _LONGEST_PATH
    if excess > 0 and not _has_long_paths():
        raise UserError(
            f'The results of "{name}" would have paths longer than Windows allows. Move the '
            f"study to a folder whose path is at least {excess} characters shorter, such as "
            "C:\\studies, or have the system's setting LongPathsEnabled turned on."
        )


def _has_long_paths() -> bool:
    if sys.platform == "win32":
        import winreg

        try:
            place = r"SYSTEM\CurrentControlSet\Control\FileSystem"
            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, place) as key:
                return bool(winreg.QueryValueEx(key, "LongPathsEnabled")[0])
        except OSError:
            return False
    return True


def on_interrupt(stop: Callable[[], None], patience: int = 0) -> None:
    """Have Ctrl-C, `kill` and a closed terminal call `stop`, and then raise KeyboardInterrupt.

    That can be lost, or leave an event loop waiting for ever, if it comes at a bad moment. So with
    `patience`, the system ends the process after those seconds.
    """
    raised = False

    def interrupt(*_: object) -> None:
        nonlocal raised
        if not raised:
            raised = True
            if sys.platform != "win32":
                signal.alarm(patience)
            stop()
            raise KeyboardInterrupt

    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        # Under `nohup`, a hang-up stays ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    if sys.platform == "win32":
        import ctypes

        # There, no signal wakes a thread that waits for a step. The console calls this at once.
        handler = ctypes.WINFUNCTYPE(ctypes.c_bool, ctypes.c_uint)(lambda _: bool(stop()))
        _console_handlers.append(handler)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)


def wait_for_end_of(parent: int) -> None:
    if WINDOWS:
        import psutil

        # An orphan there keeps its dead parent's number.
        with contextlib.suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
    else:
        while os.getppid() == parent:
            time.sleep(0.1)
