"""Keeps a config's test updaters from changing files in a proposal."""

from __future__ import annotations

import os
import sys
from typing import Any

_WRITES = os.O_WRONLY | os.O_RDWR


class _Refused(PermissionError):
    pass


class Proposing:
    """An updater that may write only where its job allows it."""

    def __init__(self, updater: Any) -> None:
        self._updater = updater

    def __call__(self, result: Any, test: Any, *rest: Any) -> Any:
        folders = getattr(test, "rlit_writable", None)
        if folders is None:
            return None
        allowed = (os.devnull, *(os.path.join(os.path.realpath(folder), "") for folder in folders))
        is_running = True

        def guard(event: str, args: tuple[Any, ...]) -> None:
            if is_running:
                for path in _written(event, args):
                    if not path.startswith(allowed):
                        raise _Refused(path)

        # A hook cannot be removed, so it only becomes idle.
        sys.addaudithook(guard)
        try:
            return self._updater(result, test, *rest)
        except _Refused as refused:
            return f"it would write {refused}, which a proposal does not allow"
        finally:
            is_running = False


def _written(event: str, args: tuple[Any, ...]) -> list[str]:
    if event == "open":
        paths = args[:1] if args[2] & _WRITES else ()
    else:
        paths = args[: {"os.rename": 2, "os.remove": 1, "os.truncate": 1}.get(event, 0)]
    return [os.path.realpath(os.fsdecode(path)) for path in paths if not isinstance(path, int)]


def is_lits_own(updater: Any) -> bool:
    return getattr(updater, "__module__", "") == "lit.DiffUpdater"
