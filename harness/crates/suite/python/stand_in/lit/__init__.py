"""As much of lit's API as a plain config needs, for a Python that has no `lit` package."""

from __future__ import annotations

import sys
from typing import Any, NoReturn

__versioninfo__ = (23, 0, 0)
__version__ = "23.0.0"


def missing(name: str) -> NoReturn:
    raise ImportError(
        f"{name} needs the lit package: run `{sys.executable} -m pip install lit`, "
        "or give rlit its folder with --lit-package"
    )


def __getattr__(name: str) -> Any:
    if name.startswith("__") or name in ("formats", "util", "LitConfig", "TestingConfig"):
        raise AttributeError(name)
    missing(f"lit.{name}")


class _ExplainMissingModules:
    """Asked last, so only about modules that are not here."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> None:
        if name.startswith("lit."):
            missing(name)


sys.meta_path.append(_ExplainMissingModules())
