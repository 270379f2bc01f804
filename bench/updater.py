#!/usr/bin/env python3
"""Measures how many of a suite's failures in FileCheck and `-verify` `rlit --update-tests` repairs.

The tree is copied first. Each repaired test then runs under lit, with the suite's own FileCheck.
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

DIRECTIVE = re.compile(rb"(?<![\w-])[A-Za-z][\w-]*(?:\{LITERAL\})?:")
BLOCK = re.compile(rb"\{\{.*?\}\}|\[\[[^\[].*?\]\](?!\])")
REFUSAL = re.compile(r"^FAIL: .* :: (.*) \(.*\n(?:  .*\n)*?  Not updated: (?:\S+: )?(.*)", re.M)
VERIFY = re.compile(r"^# \| error: .*(expected but not seen|seen but not expected)", re.M)


def run(runner: list[str], paths: list[Path], report: Path) -> tuple[dict[str, dict[str, str]], str]:
    """Each test's result by its path in the suite, and what the runner printed."""
    done = subprocess.run([*runner, "-o", str(report), *map(str, paths)], stdout=subprocess.PIPE, check=False)
    tests = json.loads(report.read_text())["tests"]
    return {test["name"].split(" :: ")[1]: test for test in tests}, done.stdout.decode(errors="replace")


def fails_only_in_filecheck(test: dict[str, str]) -> bool:
    commands = test["output"].rpartition("# RUN: at line")[2].split("# executed command: ")[1:]
    failed = [command.split()[0] for command in commands if "# error: command failed" in command]
    return test["code"] == "FAIL" and bool(failed) and all(name.endswith("FileCheck") for name in failed)


def fails_in_verify(test: dict[str, str]) -> bool:
    return test["code"] == "FAIL" and bool(VERIFY.search(test["output"]))


def is_weakened(before: bytes, after: bytes) -> bool:
    """Whether a directive, a regex or a variable has gone. This shares no code with the updater."""

    def parts(text: bytes) -> Counter[bytes]:
        heads = [(line, DIRECTIVE.search(line)) for line in text.splitlines()]
        return Counter(part for line, head in heads if head for part in [head[0], *BLOCK.findall(line)])

    return bool(parts(before) - parts(after))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path, help="the folder to copy, with every config that the suite loads")
    parser.add_argument("suite", help="the suite's folder in that tree")
    parser.add_argument("work", type=Path, help="a new folder for the copy and the reports")
    parser.add_argument("flags", nargs="*", help="for both runners, after --")
    parser.add_argument("--rlit", default="target/release/rlit")
    parser.add_argument("--every", type=int, default=1, help="take every Nth test")
    parser.add_argument("--lit", default="lit")
    parser.add_argument("--first", type=int, default=0, help="of those, start with this one")
    args = parser.parse_args()
    suite = Path(shutil.copytree(args.tree, args.work / "tree", symlinks=True)) / args.suite
    rlit, report = [args.rlit, "--timeout=120", *args.flags], args.work / "report.json"

    results, _ = run([*rlit, "-q", "--no-execute"], [suite], report)
    sample = sorted(results)[args.first :: args.every]
    results, _ = run([*rlit, "-q"], [suite / path for path in sample], report)
    kinds = {
        "FileCheck": [path for path, test in results.items() if fails_only_in_filecheck(test)],
        "-verify": [path for path, test in results.items() if fails_in_verify(test)],
    }
    failing = sorted({path for paths in kinds.values() for path in paths})
    start = time.perf_counter()
    results, printed = run([*rlit, "--update-tests"], [suite / path for path in failing], report)
    seconds = time.perf_counter() - start
    (args.work / "updates.txt").write_text(printed)

    texts = {
        path: [(root / path).read_bytes() for root in (args.tree / args.suite, suite)] for path in failing
    }
    repaired = [path for path in failing if results[path]["code"] == "FIXED"]
    confirmed, _ = run([args.lit, "-q", *args.flags], [suite / path for path in repaired], report)
    faults = {
        "repaired, but failing under lit": [path for path in repaired if confirmed[path]["code"] != "PASS"],
        "weakened": [path for path in repaired if path in kinds["FileCheck"] and is_weakened(*texts[path])],
        "edited, but not repaired": [p for p in failing if p not in repaired and texts[p][0] != texts[p][1]],
    }
    print(f"Updating took {seconds:.0f} s")
    reasons = dict(REFUSAL.findall(printed))
    for kind, paths in kinds.items():
        print(f"{kind}: {len(set(paths) & set(repaired))} of {len(paths)} repaired")
        for reason, count in Counter(reasons[path] for path in paths if path in reasons).most_common():
            print(f"{count:6}  {reason}")
    for fault, paths in faults.items():
        print(f"{fault}: {len(paths)}", *paths)
    return int(any(faults.values()))


if __name__ == "__main__":
    sys.exit(main())
