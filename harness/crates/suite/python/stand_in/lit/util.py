"""The helpers that configs call."""

from __future__ import annotations

import os
from typing import Any

import lit

_WORDS = {
    **dict.fromkeys(("1", "true", "on", "yes"), True),
    **dict.fromkeys(("", "0", "false", "off", "no"), False),
}


def pythonize_bool(value: Any) -> bool:
    if not isinstance(value, str):
        return bool(value)
    if value.lower() not in _WORDS:
        raise ValueError(f'"{value}" is not a valid boolean')
    return _WORDS[value.lower()]


def which(command: str, paths: str | None = None) -> str | None:
    import shutil

    found = shutil.which(command, os.F_OK, paths or None)
    return found and os.path.abspath(found)


def usable_core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def executeCommand(
    command: Any,
    cwd: str | None = None,
    env: dict[str, str] | None = None,
    input: str | None = None,
    timeout: int = 0,
    redirect_stderr: bool = False,
) -> tuple[str, str, int]:
    import subprocess

    done = subprocess.run(
        command,
        cwd=cwd,
        env=env,
        input=input or "",
        timeout=timeout or None,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if redirect_stderr else subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    )
    return done.stdout, done.stderr or "", done.returncode


def __getattr__(name: str) -> Any:
    if name.startswith("__") or name == "killProcessAndChildren":
        raise AttributeError(name)
    lit.missing(f"lit.util.{name}")
