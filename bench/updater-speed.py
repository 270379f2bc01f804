#!/usr/bin/env python3
"""Times `rlit --update-tests` on tests of 10,000 check lines, of which one in ten needs an edit."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

SHAPES = {
    "functions": "A flag is added to an instruction of each function",
    "labels": "A word is added to each label",
    "new-lines": "Each function gets a new instruction",
    "one-block": "No labels, and a flag is added to every tenth NEXT line",
    "plain": "No labels and no NEXT, and a type changes in every tenth line",
}


def lines(shape: str, function: int) -> Iterator[tuple[str | None, str]]:
    """Ten checks, each with its line of output."""
    has_labels = shape not in ("one-block", "plain")
    following = "CHECK:" if shape == "plain" else "CHECK-NEXT:"
    first = "CHECK-LABEL:" if has_labels else following if function else "CHECK:"
    linkage = "dso_local " if shape == "labels" else ""
    yield f"{first} define i32 @f{function}(", f"define {linkage}i32 @f{function}(i32 %x) {{"
    for step in range(8):
        name, operand = f"V{function}_{step}", f"{function * 8 + step}"
        old = new = "shl i32" if step == 4 else "add i32"
        if step == 4 and shape == "new-lines":
            yield None, "  call void @trace()"
        elif step == 4 and shape != "labels":
            new = "shl i64" if shape == "plain" else "shl nuw i32"
        yield f"{following} [[{name}:%.*]] = {old} %x, {operand};", f"  %v{step} = {new} %x, {operand};"
    yield f"{following} ret i32 [[V{function}_7]]", "  ret i32 %v7"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the tests")
    parser.add_argument("--rlit", default="target/release/rlit")
    parser.add_argument("--edits", type=int, default=1000)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    (args.work / "rlit.yaml").write_text("name: speed\nsuffixes: [.ll]\n")
    status = 0
    for shape, description in SHAPES.items():
        pairs = [pair for function in range(args.edits) for pair in lines(shape, function)]
        test = args.work / f"{shape}.ll"
        checks = "".join(f"; {check}\n" for check, _ in pairs if check)
        test.write_text(f"; RUN: cat %s.out | FileCheck %s\n{checks}")
        Path(f"{test}.out").write_text("".join(f"{output}\n" for _, output in pairs))
        start, cpu = time.perf_counter(), sum(os.times()[2:4])
        done = subprocess.run([args.rlit, "--update-tests", str(test)], stdout=subprocess.PIPE, check=False)
        seconds, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - cpu
        is_fixed = b"\nFIXED: " in done.stdout
        print(f"{seconds:6.2f} s, {cpu:6.2f} s of CPU  {description}{'' if is_fixed else ': NOT FIXED'}")
        status |= not is_fixed
    return status


if __name__ == "__main__":
    sys.exit(main())
