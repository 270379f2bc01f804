"""Keeps a format's code from acting while rlit only asks what it would run."""

from __future__ import annotations

import contextlib
import functools
import os
import signal
import sys
from typing import Any, Callable, Iterator

# These are the names of Python's audit events.
_STARTS_A_PROCESS = {
    *("os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.system"),
    *("subprocess.Popen", "_posixsubprocess.fork_exec"),
}
_CHANGES_A_FILE = {
    *("os.chmod", "os.chown", "os.link", "os.remove", "os.removexattr", "os.rename", "os.rmdir"),
    *("os.setxattr", "os.symlink", "os.truncate", "os.utime", "sqlite3.connect"),
}
_REACHES_OUTSIDE = {"ctypes.dlsym", "os.kill", "os.killpg", "socket.__new__"}
_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# A format that takes longer to come to its script is probably waiting for something.
_REHEARSAL_SECONDS = 10

_hooks: list[Callable[[str, Any], None]] = []


class Guard:
    """Calls `stop` before the format starts a process, and in a rehearsal before any other act."""

    def __init__(self, is_rehearsal: bool, stop: Callable[[str], None]) -> None:
        self._is_rehearsal = is_rehearsal
        self._stop = stop
        self._new_folders: list[str] = []

    @contextlib.contextmanager
    def watching(self, output_folder: str) -> Iterator[None]:
        """A rehearsal leaves no folder behind but `output_folder`, which the tests share."""
        _listen()
        if self._is_rehearsal:
            sys.dont_write_bytecode = True
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(_REHEARSAL_SECONDS)
        _hooks.append(self._hear)
        try:
            yield
        finally:
            _hooks.clear()
            if self._is_rehearsal:
                signal.alarm(0)
            for folder in sorted(self._folders_off_the_way_to(output_folder), reverse=True):
                with contextlib.suppress(OSError):
                    os.rmdir(folder)

    def check_script(self, temp_base: str) -> None:
        """Commands could depend on a folder that the format has made for them."""
        if self._folders_off_the_way_to(os.path.dirname(temp_base)):
            self._stop("the format changes files by itself")

    def _folders_off_the_way_to(self, goal: str) -> list[str]:
        goal = os.path.join(os.path.abspath(goal), "")
        return [folder for folder in self._new_folders if not goal.startswith(os.path.join(folder, ""))]

    def _hear(self, event: str, details: Any) -> None:
        if event in _STARTS_A_PROCESS:
            self._stop("the format starts processes by itself")
        elif not self._is_rehearsal:
            return
        elif event in _CHANGES_A_FILE or (event == "open" and _is_for_writing(*details)):
            self._stop("the format changes files by itself")
        elif event in _REACHES_OUTSIDE:
            self._stop("the format uses sockets, signals or C functions")
        elif event == "os.mkdir" and not os.path.lexists(details[0]):
            self._new_folders.append(os.path.abspath(os.fsdecode(details[0])))


def _is_for_writing(path: Any, _mode: Any, flags: int) -> bool:
    return bool(flags & _WRITING_FLAGS) and not isinstance(path, int) and path != os.devnull


@functools.lru_cache(None)
def _listen() -> None:
    """An audit hook cannot be removed, so a process has one."""

    def hear(event: str, details: Any) -> None:
        for hook in _hooks:
            hook(event, details)

    sys.addaudithook(hear)
