"""The formats that rlit runs itself, which are therefore only their settings."""

from __future__ import annotations

import os
from typing import Any, Sequence

import lit


class ShTest:
    def __init__(
        self,
        execute_external: bool = False,
        extra_substitutions: Sequence[tuple[str, str]] = (),
        preamble_commands: Sequence[str] = (),
    ) -> None:
        self.execute_external = execute_external
        self.extra_substitutions = list(extra_substitutions)
        self.preamble_commands = list(preamble_commands)


class GoogleTest:
    def __init__(
        self, test_sub_dirs: str, test_suffix: str, run_under: Any = None, test_prefix: str | None = None
    ) -> None:
        self.test_sub_dirs = str(test_sub_dirs).split(";")
        self.test_suffixes = [test_suffix + (".exe" if os.name == "nt" else ""), test_suffix + ".py"]
        self.test_prefixes = [test_prefix or ""]
        self.run_under = run_under


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    lit.missing(f"lit.formats.{name}")
