"""The `lit_config` that a config sees. The bridge sets the command line's options on it."""

from __future__ import annotations

import os
import sys
from typing import Any, NoReturn

import lit.util

_SHOWN_AT = {"note": ("note",), "warning": ("note", "warning")}


class LitConfig:
    maxIndividualTestTimeIsSupported = (True, "")

    def __init__(self, diagnostic_level: str, params: dict[str, Any], path: list[str]) -> None:
        self.diagnostic_level = diagnostic_level
        self.params = params
        self.path = path
        self.maxIndividualTestTime = 0
        self.parallelism_groups: dict[str, int] = {}
        self.test_updaters: list[Any] = []
        self.bashPath: str | None = None
        self.numWarnings = 0
        self.numErrors = 0

    def load_config(self, config: Any, path: str) -> Any:
        config.load_from_path(path, self)
        return config

    def getBashPath(self) -> str:
        return (
            self.bashPath or lit.util.which("bash", os.pathsep.join([*self.path, os.environ["PATH"]])) or ""
        )

    def substitute(self, string: str) -> str:
        try:
            return string % self.params
        except KeyError as unknown:
            self.fatal(f"unable to find {unknown} parameter, use '--param={unknown.args[0]}=VALUE'")

    def note(self, message: str) -> None:
        self._print("note", message)

    def warning(self, message: str) -> None:
        self.numWarnings += 1
        self._print("warning", message)

    def error(self, message: str) -> None:
        self.numErrors += 1
        self._print("error", message)

    def fatal(self, message: str) -> NoReturn:
        self._print("fatal", message)
        sys.exit(2)

    def _print(self, kind: str, message: str) -> None:
        if self.diagnostic_level in _SHOWN_AT.get(kind, (self.diagnostic_level,)):
            caller = sys._getframe(2)
            print(f"rlit: {caller.f_code.co_filename}:{caller.f_lineno}: {kind}: {message}", file=sys.stderr)
