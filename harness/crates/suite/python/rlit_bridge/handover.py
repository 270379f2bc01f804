"""Takes a format's commands where it gives them to lit's shell, so that rlit's shell can run them.

All that comes before and after stays lit's own code: directives, substitutions, retries and the result.
"""

from __future__ import annotations

import functools
import os
import re
import sys
import threading
from types import CodeType, FrameType
from typing import Any, Callable, Protocol

from rlit_bridge import describe

_ENTRY_POINTS = {"executeShTest", "_runShTest", "executeScriptInternal", "executeScript"}
# What lit calls before its shell starts, or after it has ended. A suite may replace any of these.
_OUTSIDE_THE_SHELL = _ENTRY_POINTS | {
    "CommandDirective",
    "ExpandableScriptDirective",
    "IntegratedTestKeywordParser",
    "ParserKind",
    "SubstDirective",
    "BooleanExpression",
    "_parseKeywords",
    "applySubstitutions",
    "getDefaultSubstitutions",
    "getTempPaths",
    "parseIntegratedTestScript",
    "parseIntegratedTestScriptCommands",
}
_SHELL_MODULES = ("TestRunner", "ShUtil", "ShCommands", "ShellEnvironment", "InprocBuiltins")


class Taker(Protocol):
    """The test that is running."""

    timeout: int
    pid: int

    def offer(self, script: dict[str, Any]) -> dict[str, Any] | None:
        """What rlit's shell made of the script, or None if it leaves it to lit's."""

    def keep(self, reason: str) -> None:
        """Hears why lit's shell is about to run a script."""


# None while configs are loaded and tests are found.
taker: Taker | None = None


def install(lit: Any) -> None:
    """Comes before any config, since a format may import these functions by name, or wrap them."""
    runner = vars(lit).get("TestRunner")
    if runner is None:
        return
    shell = _Shell(lit)
    runner.executeScriptInternal = shell.intercept(runner.executeScriptInternal, "internal")
    runner.executeScript = shell.intercept(runner.executeScript, "external")


@functools.lru_cache(None)
def is_likely(format_class: Any) -> bool:
    """Whether any of the format's methods names a way into lit's shell."""
    methods = (value for owner in format_class.__mro__ for value in vars(owner).values())
    codes = (getattr(getattr(method, "__func__", method), "__code__", None) for method in methods)
    return any(code and _ENTRY_POINTS.intersection(code.co_names) for code in codes)


def shell_code(lit: Any) -> list[Any]:
    """What a suite would replace to change how commands run."""
    modules = [sys.modules.get(f"lit.{name}") for name in _SHELL_MODULES]
    members = (member for module in modules if module for member in vars(module).items())
    code = [value for name, value in members if callable(value) and name not in _OUTSIDE_THE_SHELL]
    classes = [value for value in code if isinstance(value, type)]
    methods = [value for owner in classes for value in vars(owner).values() if callable(value)]
    return [*code, *methods, *(vars(lit.util).get(name) for name in ("executeCommand", "which"))]


class _Shell:
    def __init__(self, lit: Any) -> None:
        self._lit = lit
        self._runner = lit.TestRunner
        self._stock_code = shell_code(lit)
        self._internal = lit.TestRunner.executeScriptInternal
        self._result_length = 0

    def intercept(self, original: Callable[..., Any], dialect: str) -> Callable[..., Any]:
        # The names are lit's, since a format may give the arguments by name.
        @functools.wraps(original)
        def run(
            test: Any, litConfig: Any, tmpBase: Any, commands: Any, cwd: Any, *more: Any, **named: Any
        ) -> Any:
            if taker:
                obstacle = self._obstacle(commands, dialect, all([*more, *named.values()]))
                if obstacle:
                    taker.keep(obstacle)
                    return original(test, litConfig, tmpBase, commands, cwd, *more, **named)
                ran = taker.offer(
                    self._describe(test, litConfig, tmpBase, commands, cwd, dialect, taker.timeout)
                )
                if ran:
                    return self._result(ran, test, litConfig)
            return original(test, litConfig, tmpBase, commands, cwd, *more, **named)

        return run

    def _obstacle(self, commands: Any, dialect: str, wants_transcript: bool) -> str | None:
        # A format may read the transcript, which had another layout before lit 18.
        if "debug" not in self._internal.__code__.co_varnames:
            return "the suite's lit package is older than 18"
        if threading.current_thread() is not threading.main_thread() or (taker and taker.pid != os.getpid()):
            return "the format runs scripts side by side"
        if shell_code(self._lit) != self._stock_code:
            return "the suite has replaced a part of lit's shell"
        if not isinstance(commands, list) or not commands or not all(isinstance(it, str) for it in commands):
            return "the format's commands are not a list of strings"
        # rlit's script would announce such a command on standard error, which lit's does not.
        is_unannounced = dialect == "external" and not all(label for label, _ in map(self._split, commands))
        return (
            "the format reads its commands' plain output" if is_unannounced or not wants_transcript else None
        )

    def _split(self, line: str) -> tuple[str | None, str]:
        match = re.fullmatch(self._runner.kPdbgRegex, line)
        return (match[1], match[2]) if match else (None, line)

    def _describe(
        self, test: Any, lit_config: Any, temp_base: Any, commands: Any, cwd: Any, dialect: str, timeout: int
    ) -> dict[str, Any]:
        # Which of the two counts depends on lit's version. Both were `timeout` until the format ran.
        limits = (describe.seconds(it.maxIndividualTestTime) for it in (test.config, lit_config))
        defects: list[str] = []
        return {
            "lines": [self._split(line) for line in commands],
            "dialect": dialect,
            "source": str(test.getSourcePath()),
            "folder": str(cwd),
            "temp_base": str(temp_base),
            "environment": {
                **describe.environment(test.config.environment, defects),
                "LIT_CURRENT_TESTCASE": test.getFullName(),
            },
            "defects": defects,
            "pipefail": bool(test.config.pipefail),
            "timeout": next((limit for limit in limits if limit != timeout), timeout),
            "expects_failure": _expects_failure(test),
            "is_last_word": _is_last_word(),
            "cuts_output": dialect == "internal" and "output_limit" in self._internal.__code__.co_consts,
        }

    def _result(self, ran: dict[str, Any], test: Any, lit_config: Any) -> tuple[Any, ...]:
        if not self._result_length:
            # Later versions have more items. This command does nothing.
            self._result_length = len(self._internal(test, lit_config, "", [":"], ""))
        timeout = ran["timeout"] and f"Reached timeout of {ran['timeout']} seconds"
        known = (ran["stdout"], ran["stderr"], ran["status"], timeout)
        return known + (None,) * (self._result_length - len(known))


def _is_last_word() -> bool:
    """Whether each function of the format that waits for this script returns what it gets, unseen."""
    frame: FrameType | None = sys._getframe()
    while frame and (module := frame.f_globals.get("__name__")) != "rlit_bridge.worker":
        if module not in (__name__, "lit.TestRunner") and not _returns_after(frame.f_code, frame.f_lasti):
            return False
        frame = frame.f_back
    return True


@functools.lru_cache(None)
def _returns_after(code: CodeType, offset: int) -> bool:
    # Not at the top, since every Python config would wait for it.
    import dis

    following = (it.opname for it in dis.get_instructions(code) if it.offset > offset)
    return next(following, None) == "RETURN_VALUE"


def _expects_failure(test: Any) -> bool:
    try:
        return bool(test.isExpectedToFail())
    except ValueError:
        # lit reports the faulty condition when it sets the result.
        return True
