#!/usr/bin/env python3
"""Runs generated tests under lit and under rlit, and compares verdicts and transcripts.

    ci/fuzz-shell.py --lit lit --rlit target/release/rlit --count 5000

Either runner may be a command line, such as "wine rlit.exe". Each test works in a folder of its own.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CONFIG = r"""
import sys, lit.formats
config.name, config.suffixes, config.test_format = "fuzz", [".test"], lit.formats.ShTest()
config.available_features = {"a", "b-1", "t=x.y"}
show = "import sys; print(sys.argv[1:]); print('err', file=sys.stderr); sys.exit(len(sys.argv) > 3)"
if sys.platform == "win32":
    config.substitutions.append(("%args", f'"{sys.executable}" -S -c "{show}"'))
else:
    config.substitutions.append(("%args", "sh -c 'printf \"<%%s>\" \"$@\"; echo err >&2; test $# -lt 3' sh"))
config.substitutions += [("%one", "%two"), ("%two", r"2\n"), (r"(?<!-)\bword\b", "WORD")]
"""
PIECES = [
    "f",
    "g",
    "d",
    "x",
    "2",
    "-n",
    "-e",
    "word",
    "-word",
    "é",
    "a=b",
    "''",
    "'a b'",
    '"a\\"b"',
    '"\\$"',
    "\\n",
]
PIECES += [
    "\\ ",
    "'\\x41'",
    "[f]",
    "%%",
    "%one",
    "%basename_t",
    "%(line+1)",
    "%{pathsep}",
    "%{s:stem}",
    "%{v}",
]
PIECES += ["%{fs-sep}", "%/s", "%:t", "%S", "%{/t:regex_replacement}", "%{readfile:f}", "!", "#", "$x"]
FILES = ["f", "g", "d", "d/h", "new", "/dev/null"]
CONDITIONS = ["a", "c", "b-1", "true", "t={{.*}}y", "{{b}}", "!", "&&", "||", "(", ")", ",", "*"]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def some(self, choices: list[str], most: int, least: int = 0) -> list[str]:
        return self.random.choices(choices, k=self.random.randint(least, most))

    def rarely(self, choices: list[str], chance: float) -> list[str]:
        return self.some(choices, 1, 1) if self.random.random() < chance else []

    def words(self, pieces: list[str]) -> list[str]:
        return ["".join(self.some(pieces, 2, 1)) for _ in range(self.random.randint(0, 3))]

    def command(self) -> str:
        # What can remove or make files is given plain names only.
        name, arguments = self.random.choice(
            [
                ("%args", self.words([*PIECES, "*", "?", "'*'"])),
                ("%args", self.words(PIECES)),
                ("echo", self.words(PIECES)),
                ("cat", self.some([*FILES, "-v", "-x"], 2)),
                (
                    "diff",
                    self.some(["-u", "-b", "-w", "-U0", "-If"], 2) + self.some(["f", "g", "-", "new"], 2, 2),
                ),
                ("mkdir", self.some(["d", "e", "e/e"], 2)),
                ("rm", self.some(["-f", "-x"], 1) + ["-r", *self.some(["g", "d", "new"], 2)]),
                (self.random.choice(["export", ":", "popd", "absent"]), self.some(["A=1", "x"], 2)),
            ]
        )
        prefixes = [word for _ in range(2) for word in self.rarely(["not", "!", "env A=1", "env -u A"], 0.2)]
        redirects = [
            f"{op}{self.random.choice(FILES)}"
            for op in self.rarely([">", "> ", ">>", "<", "2>", "&>", "1>"], 0.2)
        ]
        noise = self.rarely(["'", '"', "&", ">", "<<x", ";"], 0.03)
        return " ".join([*prefixes, name, *arguments, *redirects, *self.rarely(["2>&1"], 0.15), *noise])

    def condition(self) -> str:
        simple = self.random.random() < 0.6
        return " ".join(self.some(CONDITIONS[:6], 1, 1) if simple else self.some(CONDITIONS, 4, 1))

    def run_line(self) -> str:
        line = self.command()
        for operator in self.some([" | ", "|", " && ", " || ", " ; ", " \\\nRUN: || "], 2):
            # Two commands that run side by side must not race for a file.
            is_pipe = operator.strip() == "|"
            line += operator + (
                self.random.choice(["cat", "diff f -", "not diff -u - g"]) if is_pipe else self.command()
            )
            if is_pipe and ">" in line.replace("2>&1", ""):
                line = line.rpartition("|")[0]
        for condition in self.rarely([self.condition()], 0.1):
            line = f"%if {condition} %{{ {line} %}}" + self.random.choice(["", " %else %{ : %}", " %else"])
        return f"RUN: {line}"

    def test(self) -> str:
        lines = ["DEFINE: %{v} = 'v v'", "RUN: mkdir -p %t/d && cd %t && echo f 1 > f && echo f  2 > g"]
        lines += [self.run_line() for _ in range(self.random.randint(1, 2))]
        for keyword in self.rarely(
            ["REQUIRES:", "XFAIL:", "UNSUPPORTED:", "REDEFINE: %{v} =", "DEFINE: %{v} ="], 0.3
        ):
            lines.insert(self.random.randint(2, len(lines)), f"{keyword} {self.condition()}")
        return "\n".join(lines) + "\n"


def results(runner: str, suite: Path) -> dict[str, tuple[str, str]]:
    shutil.rmtree(suite / "Output", ignore_errors=True)
    command = [*shlex.split(runner), "-q", "--skip-test-time-recording", "-o", "report.json", "."]
    # Pipes, since Python under Wine cannot start with a file as a stream.
    done = subprocess.run(command, cwd=suite, input=b"", capture_output=True, check=False)
    if not (suite / "report.json").exists():
        sys.exit(f"{runner} wrote no report:\n{done.stderr.decode(errors='replace')}")
    tests = json.loads((suite / "report.json").read_text())["tests"]
    (suite / "report.json").unlink()
    return {test["name"].partition(" :: ")[2]: (test["code"], comparable(test)) for test in tests}


def comparable(test: dict[str, str]) -> str:
    """Without what rlit words in its own way: why a test is UNRESOLVED, notes, and Windows's file errors."""
    output = (
        "" if test["code"] == "UNRESOLVED" else re.sub("# note: the internal shell.*\n", "", test["output"])
    )
    return re.sub(r"(?<=' command failed, ).*:\\\\.*", "", output)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--lit", default="lit")
    parser.add_argument("--rlit", default=str(Path("target/release/rlit").resolve()))
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder)
        (suite / "lit.cfg.py").write_text(CONFIG)
        tests = {f"{seed}.test": Generator(seed).test() for seed in range(args.seed, args.seed + args.count)}
        for name, text in tests.items():
            (suite / name).write_text(text, encoding="utf-8")
        theirs, ours = results(args.lit, suite), results(args.rlit, suite)
    # Windows has no echo for lit to put in a pipeline.
    tests = {name: text for name, text in tests.items() if "'echo': command not found" not in theirs[name][1]}
    verdicts = [name for name in tests if theirs[name][0] != ours[name][0]]
    transcripts = [name for name in tests if theirs[name] != ours[name]]
    for name in [*verdicts, *(name for name in transcripts if name not in verdicts)][:12]:
        lines = zip(*([side[name][0], *side[name][1].splitlines(), "(end)"] for side in (theirs, ours)))
        expected, actual = next(pair for pair in lines if pair[0] != pair[1])
        print(f"{name}\n{tests[name].split(chr(10), 2)[2]}  lit:  {expected}\n  rlit: {actual}\n")
    agreeing = (len(tests) - len(verdicts), len(tests) - len(transcripts))
    print(f"of {len(tests)} tests, {agreeing[0]} agree in verdict and {agreeing[1]} in transcript")
    sys.exit(bool(transcripts))


if __name__ == "__main__":
    main()
