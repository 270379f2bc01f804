"""The `config` that a config sees."""

from __future__ import annotations

import os
import sys
from typing import Any


class SubstituteCaptures(str):
    """A replacement whose backslashes refer to groups, so they must not be escaped."""

    def replace(self, *_: Any, **__: Any) -> str:
        return self


class TestingConfig:
    def __init__(self, environment: dict[str, str], features: set[str]) -> None:
        self.name = "<unnamed>"
        self.parent = None
        self.environment = environment
        self.available_features = features
        self.test_format: Any = None
        self.test_source_root: str | None = None
        self.test_exec_root: str | None = None
        self.suffixes: set[str] = set()
        self.excludes: set[str] = set()
        self.limit_to_features: set[str] = set()
        self.substitutions: list[tuple[str, str]] = []
        self.recursiveExpansionLimit: int | None = None
        self.parallelism_group: Any = None
        self.maxIndividualTestTime = 0
        self.unsupported = False
        self.standalone_tests = False
        self.pipefail = True

    @staticmethod
    def fromdefaults(lit_config: Any) -> TestingConfig:
        switches = {"valgrind": lit_config.useValgrind, "vg_leak": lit_config.valgrindLeakCheck}
        return TestingConfig(dict(lit_config.base_environment), {name for name, on in switches.items() if on})

    @property
    def root(self) -> TestingConfig:
        return self

    def load_from_path(self, path: str, lit_config: Any) -> None:
        variables = {"config": self, "lit_config": lit_config, "__file__": path, "os": os, "sys": sys}
        try:
            with open(path, "rb") as file:
                exec(compile(file.read(), path, "exec"), variables)
        except SystemExit as stop:
            # A bare `sys.exit()` only ends this file.
            if stop.args:
                raise
        except Exception:
            import traceback

            lit_config.fatal(f"unable to parse config file {path!r}, traceback: {traceback.format_exc()}")
        self.suffixes, self.excludes = set(self.suffixes), set(self.excludes)
        self.test_source_root = self.test_source_root and str(self.test_source_root)
        self.test_exec_root = self.test_exec_root and str(self.test_exec_root)
