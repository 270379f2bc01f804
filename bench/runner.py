#!/usr/bin/env python3
"""Times rlit beside lit, and prints Markdown tables.

bench/runner.py suite PATH... [-- FLAGS]   the tests of any suite that pass under lit
bench/runner.py tiny                       2,000 tests whose only tools are echo and FileCheck
bench/runner.py static                     500 tests of a tool that is linked statically with LLVM
bench/runner.py single                     one test, in a native and in a Python suite
bench/runner.py scale                      10,000 and 100,000 tests at -j64
bench/runner.py affected                   --affected over 100,000 recorded tests of a small tool

lit, LLVM's FileCheck, llvm-config and ld.lld are taken from PATH.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TINY = "RUN: echo value {0} | FileCheck %s\nCHECK: value {{{{[0-9]+}}}}\n"
STATIC = "; RUN: {0} < %s | FileCheck %s\n; CHECK: ${1}\ndefine i32 @f() {{ ret i32 {1} }}\n"
PYTHON_CONFIG = "import lit.formats\nconfig.suffixes, config.test_format = ['.test'], lit.formats.ShTest()\n"


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and the peak memory in MB of the largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def compare(commands: dict[str, list[str]], runs: int) -> None:
    """Takes the commands in turn, so that a slow spell of the machine falls on all of them."""
    rounds = [[measure(command)[0] for command in commands.values()] for _ in range(runs)]
    medians = [statistics.median(column) for column in zip(*rounds)]
    print("| Runner | Seconds | Speed |\n|---|--:|--:|")
    for name, seconds in zip(commands, medians):
        print(f"| {name} | {seconds:.4f} | {medians[0] / seconds:.2f}x |")


def make_suite(folder: Path, tests: list[str], is_native: bool) -> str:
    for number, test in enumerate(tests):
        path = folder / str(number // 1000) / f"{number}.test"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(test)
    name, config = ("rlit.yaml", "suffixes: [.test]") if is_native else ("lit.cfg.py", PYTHON_CONFIG)
    (folder / name).write_text(config)
    return str(folder)


def build_static_tool(folder: Path) -> Path:
    def llvm(*flags: str) -> list[str]:
        return subprocess.check_output(["llvm-config", "--link-static", *flags], text=True).split()

    tool, source = folder / "static-llc", Path(__file__).with_name("static_tool.c")
    libraries = llvm("--ldflags", "--libs", "all-targets", "irreader")
    system = ["-lstdc++", "-lm", "-l:libz.so.1", "-l:libzstd.so.1"]
    subprocess.run(
        ["cc", "-fuse-ld=lld", source, "-o", tool, *llvm("--cflags"), *libraries, *system], check=True
    )
    return tool


def time_deciding(folder: Path, rlit: list[str]) -> None:
    """Each test calls one of 1,000 functions, which have a page each."""

    def build(edited: int) -> None:
        function = 'APART int f{}(void) {{ return puts("{}") < 0; }}'
        functions = (function.format(n, n + (n == edited)) for n in range(1000))
        lines = [
            "#include <stdio.h>\n#include <stdlib.h>\n#define APART __attribute__((aligned(4096)))",
            *functions,
            f"int (*all[])(void) = {{{', '.join(f'f{n}' for n in range(1000))}}};",
            "APART int main(int count, char **words) { return all[atoi(words[1])](); }",
        ]
        subprocess.run(
            ["cc", "-xc", "-", "-o", folder / "tool"], input="\n".join(lines), text=True, check=True
        )

    tests = [f"RUN: {folder}/tool {n % 1000} | FileCheck %s\nCHECK: {{{{.}}}}\n" for n in range(100_000)]
    suite = make_suite(folder / "suite", tests, is_native=True)
    print("| Run | Seconds | Peak MB |\n|---|--:|--:|")
    build(-1)
    for name in ("Recording", "Settling", "Nothing changed", "One function changed"):
        if name == "One function changed":
            build(500)
        seconds, memory = measure([*rlit, "--affected", suite])
        print(f"| {name} | {seconds:.2f} | {memory:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("workload", choices=["suite", "tiny", "static", "single", "scale", "affected"])
    parser.add_argument("paths", nargs="*")
    parser.add_argument("--lit", default="lit")
    parser.add_argument("--rlit", default="target/release/rlit")
    parser.add_argument("--runs", type=int, default=3)
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    args, flags = parser.parse_args(sys.argv[1:split]), sys.argv[split + 1 :]
    lit, rlit = ([runner, "-q", "--skip-test-time-recording", *flags] for runner in (args.lit, args.rlit))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if args.workload == "suite":
            subprocess.run(
                [*lit, "-o", f"{folder}/report", *args.paths], stdout=subprocess.DEVNULL, check=False
            )
            tests = json.loads((folder / "report").read_text())["tests"]
            others = ";".join(test["name"] for test in tests if test["code"] != "PASS")
            (folder / "passing").write_text("\n".join([f"--unsupported={others}", *args.paths]))
            passing = f"@{folder}/passing"
            commands = {
                "lit": [*lit, passing],
                "rlit --cold": [*rlit, "--cold", passing],
                "rlit": [*rlit, passing],
            }
            compare(commands, args.runs)
        elif args.workload == "tiny":
            suite = make_suite(folder, [TINY.format(n) for n in range(2000)], is_native=False)
            compare({"lit": [*lit, suite], "rlit": [*rlit, suite]}, args.runs)
        elif args.workload == "static":
            tool = build_static_tool(folder)
            suite = make_suite(folder, [STATIC.format(tool, n + 1) for n in range(500)], is_native=False)
            compare(
                {"lit": [*lit, suite], "rlit --cold": [*rlit, "--cold", suite], "rlit": [*rlit, suite]},
                args.runs,
            )
        elif args.workload == "single":
            native, python = (
                make_suite(folder / k, ["RUN: /bin/true"], k == "native") for k in ("native", "python")
            )
            commands = {
                "lit": [*lit, python],
                "rlit, lit.cfg.py": [*rlit, python],
                "rlit, rlit.yaml": [*rlit, native],
            }
            compare({**commands, "the command alone": ["/bin/true"]}, max(args.runs, 21))
        elif args.workload == "affected":
            time_deciding(folder, rlit)
        else:
            print("| Tests | Seconds | µs a test | Peak MB |\n|--:|--:|--:|--:|")
            for count in (10_000, 100_000):
                tests = [TINY.format(n) + "RUN: /bin/true\n" for n in range(count)]
                suite = make_suite(folder / str(count), tests, is_native=True)
                seconds, memory = measure([*rlit, "-j64", "-o", f"{folder}/report", suite])
                print(f"| {count:,} | {seconds:.1f} | {seconds / count * 1e6:.0f} | {memory:.0f} |")


if __name__ == "__main__":
    main()
