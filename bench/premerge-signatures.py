#!/usr/bin/env python3
"""Measure how well real failures are recognised, and whether changed ones are told apart.

Takes a folder of lit suites whose tools live in the folder that `-Dllvm` names and whose output goes
where `-Dexec` says, and a list of failing tests. Records their failures as main's, and then runs them
from another folder: as they are, with the failing check changed, and with a tool's output changed.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

BASE = "c" * 40
TOOLS = ["clang", "ld.lld", "wasm-ld", "llvm-mc", "llvm-objdump", "llvm-readobj", "llvm-readelf", "obj2yaml"]
# Runs the real tool. For a test that has a rule, it changes the output of the one failing RUN line.
WRAPPER = """#!/bin/bash
rule="{rules}/${{LIT_CURRENT_TESTCASE//[^A-Za-z0-9]/_}}"
[ -e "$rule.sed" ] && grep -qF -- "{name} $*" "$rule.commands" || exec {real} "$@"
{real} "$@" > "$rule.out.$$" 2> "$rule.err.$$"
status=$?
[ -s "$rule.crash" ] && cat "$rule.crash" >&2 && kill -ABRT $$
sed -f "$rule.sed" "$rule.out.$$"
sed -f "$rule.sed" "$rule.err.$$" >&2
exit $status
"""
CHECK = re.compile(r"^# \| (/\S+):(\d+):(\d+): error: [\w-]+: expected string not found", re.M)
# A word of the input where FileCheck stopped, and of a tool's own diagnostic.
MISMATCH = re.compile(
    r"<stdin>:\S+ note: (?:possible intended|'next' match).*\n# \| [^/\n]*?(\w{3,})[^/\n]*$", re.M
)
DIAGNOSTIC = re.compile(r"^# \| (?:\S+ )?(?:error|warning): [^/:\n]*?([a-z]{4,})\b[^/:\n]*:?$", re.M)


def failing_step(failure: Any) -> str:
    return str(failure["output"]).rpartition("# RUN: at line")[2]


class Trial:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.rlit, self.folder, self.source = str(Path(options.rlit).resolve()), folder, Path(options.suites)
        self.rules, self.tools = folder / "rules", folder / "llvm" / "bin"
        self.rules.mkdir()
        self.tools.mkdir(parents=True)
        for real in Path(options.llvm).iterdir():
            wrapper = self.tools / real.name
            if real.name in TOOLS:
                wrapper.write_text(WRAPPER.format(rules=self.rules, name=real.name, real=real))
                wrapper.chmod(0o755)
            else:
                wrapper.symlink_to(real)

    def checkout(self, name: str) -> Path:
        return Path(shutil.copytree(self.source, self.folder / name, symlinks=True))

    def run(self, checkout: Path, names: list[str]) -> dict[str, Any]:
        """Gives the failures. They also stay in `results`."""
        results = self.folder / "results"
        paths = [name.replace(" :: ", "/") for name in names]
        flags = [f"-Dexec={checkout}-build", f"-Dllvm={self.tools}", f"--results={results}", "-q"]
        subprocess.run([self.rlit, *flags, *paths], cwd=checkout, capture_output=True)
        lines = [json.loads(line).get("test", {}) for line in results.read_text().splitlines()]
        return {test["name"]: test["failure"] for test in lines if "failure" in test}

    def premerge(self, *arguments: str) -> str:
        command = [self.rlit, "premerge", *arguments, "--history=history.db", "results"]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True).stdout

    def known(self) -> list[str]:
        """The failures in `results` that the advisor calls already failing."""
        comment = self.premerge("comment", "--combined", f"--base={BASE}")
        rows = re.findall(r"^\| (.*?) \| (already failing|\*\*new failure\*\*) \|", comment, re.M)
        if not rows or re.search(r"^And \d+ more", comment, re.M):
            sys.exit(f"the comment does not list every failure:\n{comment[:2000]}")
        return [name.replace("&#95;", "_") for name, verdict in rows if verdict == "already failing"]

    def change_output(self, name: str, step: str, random: Random) -> str | None:
        """Leaves a rule for the wrapper, and says of which kind."""
        commands = "\n".join(re.findall(r"^# executed command: (.*)", step, re.M)).replace("'", "")
        if not any(f"{tool} " in commands for tool in TOOLS):
            return None
        mismatch, diagnostic = MISMATCH.search(step), DIAGNOSTIC.search(step)
        crashes = random.random() < 0.25
        found = None if crashes else mismatch or diagnostic
        if not (found or crashes):
            return None
        rule = str(self.rules / re.sub("[^A-Za-z0-9]", "_", name))
        Path(rule + ".commands").write_text(commands)
        if not found:
            Path(rule + ".crash").write_text('Builder.cpp:41: Assertion `Value && "no value"\' failed.\n')
            Path(rule + ".sed").touch()
            return "crash"
        # Only the line that the failure quotes, and one word of it.
        line = re.escape(found[0].split("# | ")[-1].strip()).replace("\\ ", r"\s\+")
        line = re.sub(r"\\([-(){}+?|#&~])", r"\1", line.replace(r"\s\+", "\0")).replace("\0", r"\s\+")
        Path(rule + ".sed").write_text(f"/{line}/s/{found[1]}/{found[1][:-1]}Q/\n")
        return "mismatch" if mismatch else "diagnostic"


def change_check(failure: Any) -> bool:
    found = CHECK.search(failing_step(failure))
    if not found or found[1] != failure["file"]:
        return False
    lines, line, column = Path(found[1]).read_bytes().split(b"\n"), int(found[2]) - 1, int(found[3]) - 1
    lines[line] = lines[line][:column] + b"Q" + lines[line][column:]
    Path(found[1]).write_bytes(b"\n".join(lines))
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rlit")
    parser.add_argument("suites", help="the folder of suites, each in a folder of its own name")
    parser.add_argument("failing", help="a file of names such as `clang :: Sema/a.c`, one a line")
    parser.add_argument("--llvm", default="/usr/lib/llvm-22/bin")
    parser.add_argument("--sample", type=int, default=400, help="at most 600, which one comment can list")
    parser.add_argument("--changed", type=int, default=115, help="how many to change in each way")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for variable in [variable for variable in os.environ if variable.startswith("GITHUB_")]:
        del os.environ[variable]
    random = Random(options.seed)
    names = random.sample(sorted(Path(options.failing).read_text().splitlines()), options.sample)

    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(options, Path(folder))
        on_main = trial.run(trial.checkout("main"), names)
        trial.premerge("record", f"--commit={BASE}")
        checkout = trial.checkout("a/pull-request/in/another/folder")
        again = trial.run(checkout, list(on_main))
        known = trial.known()
        print(f"Run again from another folder: {len(known)} of {len(again)} already failing")
        print("  not recognised:", sorted(set(again) - set(known)))

        # Only failures that are recognised can show that a change is what makes them new.
        random.shuffle(known)
        edited: list[str] = []
        kinds: dict[str, str] = {}
        for name in known:
            if len(edited) < options.changed and change_check(again[name]):
                edited.append(name)
            elif len(kinds) < options.changed:
                kind = trial.change_output(name, failing_step(again[name]), random)
                kinds.update({name: kind} if kind else {})

        failures = trial.run(checkout, edited)
        # With main's digests of the tests, the signature alone has to notice.
        results = (trial.folder / "results").read_text()
        for name, failure in failures.items():
            results = results.replace(failure["digest"], on_main[name]["digest"])
        (trial.folder / "results").write_text(results)
        wrong = trial.known()
        print(f"The failing check changed: {len(wrong)} of {len(failures)} already failing {wrong}")

        failures = trial.run(checkout, list(kinds))
        # A rule may not take hold, as when the quoted line was not the wrapped tool's.
        changed = [name for name, failure in failures.items() if failure["output"] != again[name]["output"]]
        missed = [name for name in trial.known() if name in changed]
        print(f"The tool's output changed: {len(missed)} of {len(changed)} already failing {missed}")
        print(f"  {dict(Counter(kinds[name] for name in changed))}; of {len(kinds)} rules")
    return 0 if len(known) >= 0.99 * len(again) and edited and changed and not wrong + missed else 1


if __name__ == "__main__":
    sys.exit(main())
