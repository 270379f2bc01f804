"""Imports the suite's `lit` package, from 0.11 on, and makes it accept configs for other versions."""

from __future__ import annotations

import importlib
import os
import signal
import sys
from typing import Any

from rlit_bridge import handover


def read_launcher(path: str) -> dict[str, Any]:
    """Runs a script such as `llvm-lit` up to its call of lit, for its import path and parameters."""
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isfile(os.path.join(folder, "lit", "__init__.py")):
        sys.path.insert(0, folder)
    with open(path, "rb") as file:
        source = file.read()
    # An installed entry point has nothing to add, and one that calls lit at once must not be run.
    if b"__main__" not in source or (b"sys.path" not in source and b"builtin_parameters" not in source):
        return {}
    variables: dict[str, Any] = {"__name__": "llvm_lit", "__file__": path}
    exec(compile(source, path, "exec"), variables)
    return dict(variables.get("builtin_parameters", {}))


def import_lit(stand_in: str) -> Any:
    sys.path.append(stand_in)
    lit: Any = importlib.import_module("lit")
    # Configs use these without importing them, since lit itself always has.
    for module in ("formats", "util", "LitConfig", "TestingConfig"):
        importlib.import_module(f"lit.{module}")
    _accept_both_shtest_signatures(lit.formats.ShTest)
    if hasattr(lit.util, "killProcessAndChildren"):
        _time_out_without_psutil(lit.util)
    handover.install(lit)
    return lit


def _accept_both_shtest_signatures(shtest: Any) -> None:
    """lit 23 refuses an external shell without `force_execute_external`, and lit 22 refuses it with."""
    original = shtest.__init__

    def init(self: Any, execute_external: Any = False, *args: Any, **kwargs: Any) -> None:
        kwargs.pop("force_execute_external", None)
        original(self, False, *args[:2], **kwargs)
        self.execute_external = execute_external

    shtest.__init__ = init


def _time_out_without_psutil(util: Any) -> None:
    original = util.killProcessAndChildren

    def kill(pid: int) -> None:
        try:
            original(pid)
        except ImportError:
            # rlit ends the rest of the tree when the test is over.
            os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))

    util.killProcessAndChildren = kill
    util.killProcessAndChildrenIsSupported = lambda: (True, "")


def make_timeout_writable(lit: Any) -> None:
    """lit 23 made `lit_config.maxIndividualTestTime` read-only."""
    if "maxIndividualTestTime" in vars(lit.LitConfig.LitConfig):
        del lit.LitConfig.LitConfig.maxIndividualTestTime


def make_lit_config(
    lit: Any, settings: dict[str, Any], level: str, debug: bool, params: dict[str, Any]
) -> Any:
    make_timeout_writable(lit)
    valgrind = settings["valgrind"] or {"leak_check": False, "args": []}
    offered = {
        "progname": "rlit",
        "path": settings["path"],
        "quiet": level == "error",
        "diagnostic_level": level,
        "useValgrind": settings["valgrind"] is not None,
        "valgrindLeakCheck": valgrind["leak_check"],
        "valgrindArgs": valgrind["args"],
        "noExecute": settings["no_execute"],
        "debug": debug,
        "isWindows": os.name == "nt",
        "order": settings["order"],
        "params": params,
        "config_prefix": settings["config_prefix"],
        "maxRetriesPerTest": settings["max_retries"],
        "per_test_coverage": settings["per_test_coverage"],
        "gtest_sharding": settings["gtest_sharding"],
        "update_tests": settings["update_tests"],
        "base_environment": settings["base_environment"],
    }
    if settings["timeout"] is not None:
        offered["maxIndividualTestTime"] = settings["timeout"]
    constructor = lit.LitConfig.LitConfig.__init__.__code__
    wanted = constructor.co_varnames[: constructor.co_argcount]
    lit_config = lit.LitConfig.LitConfig(**{name: value for name, value in offered.items() if name in wanted})
    for name, value in offered.items():
        if not hasattr(lit_config, name):
            setattr(lit_config, name, value)
    return lit_config


def runner_code(lit: Any) -> list[Any]:
    """What a config would replace to change how ShTest or GoogleTest works."""
    formats = (*lit.formats.ShTest.__mro__[:-1], lit.formats.GoogleTest)
    modules = [vars(lit)[name] for name in ("TestRunner", "ShUtil") if name in vars(lit)]
    code = [value for owner in (*formats, *modules) for value in vars(owner).values() if callable(value)]
    return code + handover.shell_code(lit)
