#!/usr/bin/env python3
"""Time rlit's FileCheck beside LLVM's, and print a Markdown table with the peak memory of each.

Each figure is the median of several runs of the whole program, taken in turn, with the input on a pipe as
in a test. Peak memory needs GNU time. Build with `cargo build --release` first.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

MEGABYTE = 1_000_000
# A program is not run again on a workload once it has used this many seconds.
SECONDS_PER_WORKLOAD = 5.0
# A run is ended after this long.
TIME_LIMIT = 20

FUNCTION = """\
define i32 @f{n}(ptr %p, i32 %x) {{
entry:
  %a{n} = load i32, ptr %p, align 4
  %b{n} = add nsw i32 %a{n}, {n}
  %c{n} = mul i32 %b{n}, %x
  store i32 %c{n}, ptr %p, align 4                  ; spill
  ret i32 %c{n}
}}

"""
CHECKS = """\
; CHECK-LABEL: define i32 @f{n}(
; CHECK:         [[A:%.*]] = load i32, ptr {{{{%[a-z]+}}}}, align 4
; CHECK-NEXT:    [[B:%.*]] = add nsw i32 [[A]], [[#N:]]
; CHECK-NEXT:    [[C:%.*]] = mul i32 [[B]], %x
; CHECK-NOT:     call
; CHECK:         ret i32 [[C]]
"""


@dataclass(frozen=True)
class Workload:
    checks: str
    text: bytes
    exit_code: int = 0


def functions(count: int, checked: int) -> Workload:
    """Generated IR, with checks for `checked` functions spread over it."""
    checks = "".join(CHECKS.format(n=n) for n in range(count - 1, -1, -(count // checked))[::-1])
    return Workload(checks, b"".join(FUNCTION.format(n=n).encode() for n in range(count)))


def large(megabytes: int) -> Workload:
    return functions(megabytes * MEGABYTE // len(FUNCTION.format(n=megabytes * 2000)), megabytes * 10)


def regex_scan(megabytes: int) -> Workload:
    """A pattern with no literal text to search for, which has to look at every byte."""
    return Workload("CHECK-NOT: {{(undef|poison|[0-9]+[.][0-9]+)}}\n", large(megabytes).text)


def many_states() -> Workload:
    """A pattern whose automaton has millions of states."""
    return Workload("CHECK-NOT: {{[a-c].{20}[yz]}}\n", bytes(Random(1).choices(b"abcdefgh", k=MEGABYTE)))


def ambiguous_back_reference() -> Workload:
    return Workload(
        "CHECK: <[[A:(0|00)+]]=[[A]]>\n", b"<" + b"0" * 33 + b"=" + b"0" * 44 + b">\n", exit_code=1
    )


def three_back_references() -> Workload:
    return Workload("CHECK: [[A:.*]][[B:.*]][[C:.*]][[A]][[B]][[C]]x\n", b"ab" * 39 + b"cx\n")


def near_miss() -> Workload:
    digits = "".join(Random(1).choices("0123456789abcdef", k=10_000))
    return Workload(f"CHECK: {digits[:2000]}\n", digits[2000:].encode(), exit_code=1)


def dag_group() -> Workload:
    text = "".join(f"store i32 {n}, ptr %p{n}\n" for n in range(600))
    return Workload("CHECK-DAG: store i32 {{[0-9]+}}, ptr %{{.*}}\n" * 600, text.encode())


def shuffled_dag_group() -> Workload:
    order = Random(1).sample(range(600), 600)
    checks = "".join(f"CHECK-DAG: store i32 {{{{[0-9]+}}}}, ptr %p{n}{{{{$}}}}\n" for n in order)
    return Workload(checks, dag_group().text)


WORKLOADS: dict[str, Callable[[], Workload]] = {
    "Small check (60 directives)": lambda: functions(10, 10),
    "Ten times that": lambda: functions(100, 100),
    "100 MB input (6,000 directives)": lambda: large(100),
    "1 GB input (60,000 directives)": lambda: large(1000),
    "100 MB input, regex without a literal": lambda: regex_scan(100),
    "1 MB input, regex with many states": many_states,
    "Ambiguous back-reference on 81 bytes": ambiguous_back_reference,
    "Three back-references on 81 bytes": three_back_references,
    "Near miss for a 2,000-character check": near_miss,
    "600 equal CHECK-DAG": dag_group,
    "600 different CHECK-DAG": shuffled_dag_group,
}


class NoFigure(Exception):
    """Says why, in place of the figure."""


def run(command: list[str | Path], folder: Path, exit_code: int) -> float:
    """Runs `cat input | command`, and returns the seconds until the command ends."""
    with subprocess.Popen(["cat", folder / "input"], stdout=subprocess.PIPE) as cat:
        start = time.perf_counter()
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            [*command, folder / "checks"], stdin=cat.stdout, stdout=quiet, stderr=quiet, env={}
        ) as program:
            # Waiting with a timeout would poll, and so blur the short runs.
            timer = threading.Timer(TIME_LIMIT, program.kill)
            timer.start()
            status = program.wait()
            seconds = time.perf_counter() - start
            timer.cancel()
    if status != exit_code:
        raise NoFigure(f"over {TIME_LIMIT} s" if seconds >= TIME_LIMIT else f"exits {status}")
    return seconds


def peak_memory(gnu_time: str, program: Path, folder: Path, exit_code: int) -> str:
    # A child of this script would inherit its peak, which is why a small program does the measuring.
    run([gnu_time, "--format=%M", f"--output={folder / 'peak'}", program], folder, exit_code)
    return f"{int((folder / 'peak').read_text().split()[-1]) * 1024 / MEGABYTE:.1f} MB"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def measure(workload: Workload, programs: list[Path], runs: int, gnu_time: str) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "checks").write_text(workload.checks)
        (folder / "input").write_bytes(workload.text)
        samples: dict[Path, list[float]] = {program: [] for program in programs}
        cells: dict[Path, str] = {}
        for _ in range(runs):
            for program, times in samples.items():
                try:
                    if program not in cells and sum(times) < SECONDS_PER_WORKLOAD:
                        times.append(run([program], folder, workload.exit_code))
                except NoFigure as why:
                    cells[program] = str(why)
        medians = {
            program: statistics.median(samples[program]) for program in programs if program not in cells
        }
        for program, seconds in medians.items():
            cells[program] = (
                f"{duration(seconds)}, {peak_memory(gnu_time, program, folder, workload.exit_code)}"
            )
    theirs, ours = (medians.get(program) for program in programs[:2])
    return [*(cells[program] for program in programs), f"{theirs / ours:.1f}x" if theirs and ours else ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ours", type=Path, default=Path("target/release/FileCheck"))
    parser.add_argument("--reference", type=Path, default=Path("/usr/lib/llvm-22/bin/FileCheck"))
    parser.add_argument(
        "--litcheck", type=Path, help="a link named filecheck to the litcheck crate's program"
    )
    parser.add_argument("--runs", type=int, default=21, help="at most this many runs of each workload")
    parser.add_argument(
        "--skip", action="append", default=[], metavar="TEXT", help="leave out rows with TEXT"
    )
    args = parser.parse_args()
    programs = [
        args.reference.resolve(),
        args.ours.resolve(),
        *([args.litcheck.absolute()] if args.litcheck else []),
    ]
    for program in programs:
        if not program.is_file():
            parser.error(f"{program} does not exist")
    gnu_time = shutil.which("gtime") or shutil.which("time") or sys.exit("GNU time is not installed")
    columns = [*["LLVM", "rlit", "litcheck"][: len(programs)], "rlit over LLVM"]
    print("| Workload | " + " | ".join(columns) + " |\n|---|" + "--:|" * len(columns))
    for name, build in WORKLOADS.items():
        if not any(text in name for text in args.skip):
            print(
                "| " + " | ".join([name, *measure(build(), programs, args.runs, gnu_time)]) + " |", flush=True
            )


if __name__ == "__main__":
    main()
