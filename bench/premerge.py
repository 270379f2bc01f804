#!/usr/bin/env python3
"""Time `rlit premerge record` and `comment --history` on a long history of a large suite, kill a writer,
and check the comment for a flood of failures. Prints Markdown rows, and exits 1 if a check fails.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from typing import Iterable, Iterator

BROKEN, FLAKY, NEW = 100, 50, 20
HOSTILE = "```\n</details><script>alert(1)</script> @octocat see #12 and /tmp/a/b.c:3 ````\n::error::boo\n"


def commit(number: int) -> str:
    return f"{number:010}" + "c" * 30


def name(test: int) -> str:
    return f"LLVM :: CodeGen/Target{test % 40}/a-test-of-some-feature-{test:06}.ll"


def passed(test: int) -> str:
    entry = {"name": name(test), "code": "PASS", "seconds": 0.05, "at": [test / 300, test % 16]}
    return json.dumps({"test": entry}) + "\n"


def failed(test: int, output: str) -> str:
    failure = {"attempts": 1, "digest": f"{test:032x}", "select": [f"test/{test}.ll"], "output": output}
    return json.dumps({"test": {"name": name(test), "code": "FAIL", "failure": failure}}) + "\n"


def mismatch(test: int) -> str:
    dump = "".join(f"# | {line:5}: mov r{line}, /build/src/file.c\n" for line in range(60))
    return failed(test, f"# | /build/test/{test}.ll:3:1: error: CHECK: not found in {test}\n{dump}")


def run_of(number: int, count: int, lines: Iterable[str]) -> Iterator[str]:
    commits = {"commit": commit(number), "parents": [commit(number - 1)]}
    yield json.dumps({"rlit_results": 1, "host": "Linux x64", "started": time.time(), **commits}) + "\n"
    yield json.dumps({"plan": {"tests": count}}) + "\n"
    yield from lines
    yield json.dumps({"end": {"seconds": 1, "results": count, "unfinished": 0}}) + "\n"


def timed(command: list[str]) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return time.perf_counter() - start, done.stdout


def history(rlit: str, folder: Path, tests: int, commits: int) -> bool:
    database, results, journal = folder / "history.db", folder / "results", folder / "history.db-journal"
    record = [rlit, "premerge", "record", "--history", str(database), str(results)]
    comment = [rlit, "premerge", "comment", "--fail-on=never", "--history", str(database), str(results)]
    passes, random = [passed(test) for test in range(tests)], Random(1)

    def write(number: int, failing: Iterable[int]) -> None:
        lines = passes.copy()
        for test in failing:
            lines[test] = mismatch(test)
        results.write_text("".join(run_of(number, tests, lines)))

    recording = []
    for number in range(1, commits + 1):
        unlucky = [test for test in range(BROKEN, BROKEN + FLAKY) if random.random() < 0.1]
        write(number, [*range(BROKEN), *unlucky])
        recording.append(timed(record)[0])
    size = database.stat().st_size / 1e6

    def advise() -> tuple[float, str]:
        write(commits + 1, range(BROKEN + FLAKY + NEW))
        seconds, text = timed(comment)
        return seconds, "".join(re.findall(r"Compared with main: (.*)\.", text))

    advice = [advise() for _ in range(5)]
    times = [seconds for seconds, _ in advice]
    print(f"| Recording a run | {statistics.median(recording):.2f} s (at most {max(recording):.2f} s) |")
    print(f"| A comment with advice | {statistics.median(times):.2f} s (at most {max(times):.2f} s) |")
    print(f"| The database | {size:.0f} MB |")

    kills = 0
    for attempt in range(20):
        write(commits + 100 + attempt, range(BROKEN))
        writer = subprocess.Popen(record, stderr=subprocess.DEVNULL)
        while writer.poll() is None and not journal.exists():
            time.sleep(0.0002)
        time.sleep(random.random() * 0.004)
        writer.kill()
        writer.wait()
        kills += journal.exists()
        # This also undoes the killed write, so that the next journal is the next writer's.
        if advise()[1] != advice[0][1]:
            return False
        if kills == 5:
            break
    with sqlite3.connect(database) as connection:
        is_intact = connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        query = "SELECT count(*) FROM runs WHERE commit_id <= ?"
        (kept,) = connection.execute(query, [commit(commits)]).fetchone()
    print(f"| Runs left after {kills} kills in mid-write | {kept} of {commits} |")
    print(f"({tests} tests, {commits} commits; the advice was: {advice[0][1]})")
    return is_intact and kept == commits and kills > 0 and f"**{NEW} new**" in advice[0][1]


def flood(rlit: str, failures: int) -> bool:
    """The results go through a pipe, since they are 5 GB."""
    line = failed(0, HOSTILE * (1_000_000 // len(HOSTILE)))
    lines = (line.replace(name(0), f"s :: d/t{test}.c", 1) for test in range(failures))
    start = time.perf_counter()
    command = [rlit, "premerge", "comment", "/dev/stdin"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdin and process.stdout
        process.stdin.writelines(run_of(2, failures, lines))
        process.stdin.close()
        comment = process.stdout.read()
    named = len(set(re.findall(r"s\.d/t\d+\.c", comment)))
    seconds = time.perf_counter() - start
    print(f"| {failures} failures, 1 MB each | {seconds:.0f} s, {len(comment)} characters, {named} names |")
    outside = re.sub(r"(?ms)^(`{3,})[a-z]*\n.*?^\1`*$", "", comment)
    is_safe = not re.search("@octocat|<script|```", outside) and not re.search(r"(?m)^\s*::", comment)
    is_full = named == failures or (len(comment) > 65_000 and f"And {failures - named} more" in comment)
    return is_safe and is_full and len(comment) <= 65_536 and f"* {failures} tests failed" in comment


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rlit", help="the program, from a release build")
    parser.add_argument("--tests", type=int, default=100_000)
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--flood", type=int, metavar="FAILURES", help="check the comment instead")
    options = parser.parse_args()
    rlit = str(Path(options.rlit).resolve())
    for variable in [variable for variable in os.environ if variable.startswith("GITHUB_")]:
        del os.environ[variable]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if options.flood:
            is_right = flood(rlit, options.flood)
        else:
            is_right = history(rlit, Path(folder), options.tests, options.commits)
    print("The checks passed." if is_right else "A CHECK FAILED.")
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
