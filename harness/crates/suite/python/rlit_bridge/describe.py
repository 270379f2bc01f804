"""Turns lit's objects into plain data."""

from __future__ import annotations

import math
import os
import shlex
import sys
from typing import Any, Iterable


def config(lit: Any, config: Any, root: Any, runs_natively: bool) -> dict[str, Any]:
    """`root` is the config of the whole suite."""
    defects: list[str] = []
    version = lit.__versioninfo__[0]
    group = config.parallelism_group
    return {
        "name": str(config.name),
        "source_root": config.test_source_root or None,
        "exec_root": config.test_exec_root or None,
        "format": _format(lit, config.test_format, runs_natively, defects),
        "suffixes": _strings(config.suffixes),
        "excludes": _strings(config.excludes),
        "standalone_tests": bool(getattr(config, "standalone_tests", False)),
        "environment": environment(config.environment, defects),
        "substitutions": _substitutions(config.substitutions, defects),
        "recursion_limit": _count(config.recursiveExpansionLimit),
        "temp_dir": _temp_dir(version),
        "features": _strings(config.available_features),
        "matched_triple": str(getattr(root, "target_triple", "")) if version < 16 else "",
        "limit_to_features": _strings(config.limit_to_features),
        "unsupported": bool(config.unsupported),
        "pipefail": bool(config.pipefail),
        "timeout": seconds(getattr(config, "maxIndividualTestTime", 0)),
        "retries": _count(getattr(config, "test_retry_attempts", None)),
        "group": None if callable(group) else group_name(group),
        "has_group_per_test": callable(group),
        "external_tools": bool(getattr(config, "rlit_external_tools", False)),
        "warm_tools": _strings(getattr(config, "rlit_warm_tools", [])),
        "cold_tools": _strings(getattr(config, "rlit_cold_tools", [])),
        "always_run": _strings(getattr(config, "rlit_always_run", [])),
        "cuda": getattr(config, "rlit_cuda", None),
        "defects": defects,
    }


def group_name(group: Any) -> str | None:
    return None if group is None else str(group)


def seconds(limit: Any) -> int:
    """Rounded up, since 0 is no limit at all."""
    return max(0, math.ceil(float(limit or 0)))


def _temp_dir(version: int) -> str:
    return "expands" if version < 22 else "refused" if version == 22 else "text"


def _count(value: Any) -> Any:
    """Python counts True as 1; JSON does not."""
    return int(value) if isinstance(value, bool) else value


def _strings(values: Iterable[Any]) -> list[str]:
    return [value for value in values if isinstance(value, str)]


def _format(lit: Any, test_format: Any, runs_natively: bool, defects: list[str]) -> dict[str, Any]:
    if test_format is None:
        return {"kind": "none"}
    # A subclass, or an instance with a method of its own, may do anything.
    is_stock = runs_natively and not any(map(callable, getattr(test_format, "__dict__", {}).values()))
    if is_stock and type(test_format) is lit.formats.ShTest:
        return {
            "kind": "shell",
            "dialect": "external" if test_format.execute_external else "internal",
            "substitutions": _substitutions(test_format.extra_substitutions, defects),
            "preamble": [str(command) for command in test_format.preamble_commands],
        }
    if is_stock and type(test_format) is lit.formats.GoogleTest:
        run_under = getattr(test_format, "run_under", None) or []
        return {
            "kind": "google_test",
            "folders": test_format.test_sub_dirs,
            "suffixes": list(test_format.test_suffixes),
            "prefixes": list(getattr(test_format, "test_prefixes", None) or [""]),
            "run_under": run_under if isinstance(run_under, list) else shlex.split(run_under),
            "python": sys.executable,
        }
    return {"kind": "python"}


def environment(variables: dict[Any, Any], defects: list[str]) -> dict[str, str]:
    described = {}
    for name, value in variables.items():
        try:
            described[os.fsdecode(name)] = os.fsdecode(value)
        except TypeError:
            defects.append(f"the environment variable {name!r} is {value!r}, not a string")
    return described


def _substitutions(substitutions: Iterable[Any], defects: list[str]) -> list[tuple[str, str, str]]:
    described = []
    for entry in substitutions:
        try:
            pattern, value = entry
            # `SubstituteCaptures` overrides `replace` to keep its references to groups.
            described.append((_pattern_source(pattern), str(value.replace("\\", "\\\\")), str(value)))
        except (AttributeError, TypeError, ValueError):
            defects.append(f"the substitution {entry!r} is not a pair of strings")
    return described


def _pattern_source(pattern: Any) -> str:
    if isinstance(pattern, str):
        return pattern
    flags = "".join(letter for letter, bit in zip("imsx", (2, 8, 16, 64)) if pattern.flags & bit)
    return f"(?{flags}){pattern.pattern}" if flags else str(pattern.pattern)


def code(code: Any) -> dict[str, Any]:
    return {
        "rank": code.all_codes().index(code),
        "name": code.name,
        "label": code.label,
        "is_failure": bool(code.isFailure),
    }


def result(result: Any, unmet: list[Any]) -> dict[str, Any]:
    output = result.output or ""
    attempts = getattr(result, "attempts", 1)
    return {
        "code": code(result.code),
        "output": output.decode(errors="replace") if isinstance(output, bytes) else str(output),
        "elapsed": result.elapsed,
        "attempts": attempts,
        "max_attempts": getattr(result, "max_allowed_attempts", None) or attempts,
        "metrics": {
            name: {"shown": value.format(), "value": _finite(value.todata())}
            for name, value in result.metrics.items()
        },
        "micro_results": {name: _micro_result(micro) for name, micro in result.microResults.items()},
        "unmet": unmet,
        "updates": [update or None for update in getattr(result, "test_updater_outputs", [])],
    }


def unmet(test: Any, marks: dict[str, bool]) -> list[Any]:
    """Why a test is unsupported, if it is for one of lit's own reasons."""
    if test.config.unsupported:
        return ["config_unsupported"]
    missing = [{"requires": {"condition": it}} for it in test.getMissingRequiredFeatures()]
    if missing:
        return missing
    holding: list[Any] = [{"unsupported": {"condition": it}} for it in test.getUnsupportedFeatures()]
    if marks["unsupported"] and holding:
        # The first is the one that stands for the flag.
        holding[0] = "command_line"
    return holding or ([] if test.isWithinFeatureLimits() else ["limit_to_features"])


def _micro_result(micro: Any) -> dict[str, Any]:
    return result(micro, [])


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    return None if isinstance(value, float) and value - value != 0 else value
