#!/usr/bin/env python3
"""Compare rlit's FileCheck with LLVM's on generated cases: exit codes, and diagnostics byte for byte.

A case depends on its seed alone, so `--first SEED --cases 1` repeats one. Cases that differ are kept in a
folder, each with a script that runs it. The exit code is 1 if any differs.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

# A pattern, and a text that it is likely to match.
Sample = tuple[str, str]


@dataclass
class Case:
    checks: str
    text: str
    flags: list[str]
    environment: str = ""


def some(rng: Random, chance: float, *choices: str) -> list[str]:
    return [choice for choice in choices if rng.random() < chance]


def soup(rng: Random, tokens: list[str], most: int) -> str:
    return "".join(rng.choices(tokens, k=rng.randint(1, most)))


def damage(rng: Random, text: str, tokens: list[str]) -> str:
    at = rng.randint(0, len(text))
    return text[:at] + rng.choice(["", *tokens]) + text[at + rng.randint(0, 1) :]


ATOMS = {
    "a": "a", "b": "b", "c": "c", "A": "A", " ": " ", ".": "abc -", "[ab]": "ab", "[^a]": "bc ", r"\.": ".",
    "[a-c]": "abc", "[[:space:]]": " \n", "[[:alpha:]]": "abA", "[^[:alnum:]]": " -", "[]a]": "]a",
}  # fmt: skip
ANCHORS = ["^", "$", "[[:<:]]", "[[:>:]]", "()"]
REPEATS = {
    "*": (0, 3),
    "+": (1, 3),
    "?": (0, 1),
    "{2}": (2, 2),
    "{1,3}": (1, 3),
    "{0,2}": (0, 2),
    "{2,}": (2, 4),
}


def regex(rng: Random, depth: int = 0) -> Sample:
    pattern = text = ""
    for _ in range(rng.randint(1, 3)):
        roll = rng.random()
        if roll < 0.06:
            pattern += rng.choice(ANCHORS)
            continue
        if roll < 0.3 and depth < 2:
            branches = [regex(rng, depth + 1) for _ in range(rng.randint(1, 3))]
            atom, texts = "(" + "|".join(p for p, _ in branches) + ")", [t for _, t in branches]
        else:
            atom = rng.choice(list(ATOMS))
            texts = list(ATOMS[atom])
        repeat = rng.choice(list(REPEATS)) if rng.random() < 0.5 else ""
        pattern += atom + repeat
        text += "".join(rng.choices(texts, k=rng.randint(*REPEATS.get(repeat, (1, 1)))))
    return pattern, text


def capture_line(rng: Random, values: dict[str, str]) -> Sample:
    pattern = text = ""
    for _ in range(rng.randint(1, 4)):
        roll = rng.random()
        piece, example = regex(rng)
        if roll < 0.15:
            piece = example = soup(rng, list("abc -"), 3)
        elif roll < 0.35:
            piece = "{{" + (f"({piece})" if piece.endswith("}") else piece) + "}}"
        elif roll < 0.55 and values:
            name = rng.choice(list(values))
            piece, example = f"[[{name}]]", values[name]
        else:
            name = rng.choice("VWXY")
            piece, values[name] = f"[[{name}:{piece}]]", example
        pattern, text = pattern + piece, text + example
    return pattern, text


def regex_case(rng: Random) -> Case:
    """Which text each capture gets, also after long stretches without a match."""
    values: dict[str, str] = {}
    lines = [capture_line(rng, values) for _ in range(rng.randint(1, 2))]
    noise = list("abcA -.\n")
    text = "".join(soup(rng, noise, 4) + example + soup(rng, noise, 3) + "\n" for _, example in lines)
    if rng.random() < 0.2:
        text = soup(rng, [*rng.sample(noise, 3), "x", "\n"], 3000) + text
    flags = ["-vv", *some(rng, 0.1, "--ignore-case", "--match-full-lines", "--strict-whitespace")]
    return Case("".join(f"CHECK: {pattern}\n" for pattern, _ in lines), text, flags)


REGEX_TOKENS = [
    *"ab01()[]{}|*+?^$.-,\\:= ", "[:alpha:]", "[:cntrl:]", "[:nope:]", "[.a.]", "[.tab.]", "[.tilde.]",
    "[=a=]", "{1}", "{0}", "{1,2}", "{2,1}", "{256}", "\\1", "\\2", "(a)", "[^", "[[:<:]]", "\xe9", "[a-c]",
    "\x00",
]  # fmt: skip


def regex_syntax_case(rng: Random) -> Case:
    """Mostly malformed regexes."""
    body = soup(rng, REGEX_TOKENS, 6)
    pattern = rng.choice(["{{%s}}", "{{[%s]}}", "[[V:%s]]", "a{{%s}}1", "{{(%s)+}}", "[[V:a*]]{{%s}}"]) % body
    text = soup(rng, [*"aab01{}[]-,\\:=~\t \n\xe9\x00\x01", body], 14)
    return Case(f"CHECK: {pattern}\n", text, ["-v", *some(rng, 0.1, "--ignore-case")])


FORMATS = ["%u,", "%d,", "%x,", "%X,", "%#x,", "%.3u,", "%#.4X,", "%.2d,", "%.2,", " %d , "]
LITERALS = [
    "0",
    "1",
    "2",
    "7",
    "10",
    "-3",
    "0x1F",
    "010",
    "0b11",
    "255",
    str(2**63),
    str(2**64),
    str(-(2**130)),
]
NUMBER_TOKENS = [*"()+-*,:#%.@$=0xA N", "==", "@LINE", "add", "max(", "]]", "[[", "0x", "99999999999"]


def expression(rng: Random, depth: int = 0) -> str:
    roll, space = rng.random(), rng.choice(["", "", " "])
    if roll < 0.5 or depth > 2:
        return rng.choice(["N", "M", "$G", "@LINE"] if rng.random() < 0.6 else LITERALS)
    left, right = expression(rng, depth + 1), expression(rng, depth + 1)
    if roll < 0.75:
        return f"{left}{space}{rng.choice('+-')}{space}{right}"
    if roll < 0.85:
        return f"({space}{left}+{right}{space})"
    return f"{rng.choice(['add', 'sub', 'mul', 'div', 'min', 'max'])}{space}({left},{space}{right})"


def numeric_case(rng: Random) -> Case:
    """Formats, expressions and definitions, whole or with one fault."""

    def block() -> str:
        if rng.random() < 0.1:
            return (
                f"[[@LINE{rng.choice(['', '+1', '-2', '+-1', '+0x1', '+N', '+1+1', ' +1', '+(1)', '(1)'])}]]"
            )
        parts = [
            *some(rng, 0.5, rng.choice(FORMATS)),
            *some(rng, 0.25, rng.choice(["N:", "M :", "K:", "$G:"])),
        ]
        return "[[#" + "".join([*parts, *some(rng, 0.1, "=="), *some(rng, 0.85, expression(rng))]) + "]]"

    def number() -> str:
        return rng.choice(["%d", "%d", "%x", "%X", "0x%x", "0X%04X", "%03d"]) % rng.randint(-3, 20)

    first, second = (rng.choice(FORMATS) if rng.random() < 0.4 else "" for _ in range(2))
    lines = [f"[[#{first}N:]] [[#{second}M:]]"]
    lines += [" ".join(block() for _ in range(rng.randint(1, 2))) for _ in range(rng.randint(1, 2))]
    define = f"-D#{rng.choice(['', *FORMATS])}$G={rng.choice(LITERALS)}"
    flags = ["-v", define, *some(rng, 0.05, f"-D#K={expression(rng)}", "-DN=1", "-DK=1", "--ignore-case")]
    if rng.random() < 0.35:
        lines[-1] = damage(rng, lines[-1], NUMBER_TOKENS)
    elif rng.random() < 0.15:
        flags.append("-D" + damage(rng, rng.choice(["#%x,K=1+2", "K=1", "$K=a=b"]), NUMBER_TOKENS))
    text = "".join(" ".join(number() for _ in range(30)) + "\n" for _ in range(3))
    return Case("".join(f"CHECK: {line}\n" for line in lines), text, flags)


WORDS = ["a", "b", "c", "ab", "a b", "1", "2", "B"]
SUFFIXES = ["", "", "", "-NEXT", "-SAME", "-NOT", "-DAG", "-DAG", "-DAG", "-LABEL", "-EMPTY", "-COUNT-2"]
SWITCHES = [
    "--enable-var-scope", "--match-full-lines", "--strict-whitespace", "--ignore-case", "--color", "-DV=a",
    "--allow-deprecated-dag-overlap", "-D#N=1", "--implicit-check-not=c", "--implicit-check-not=[[V]]2", "-v",
    "--implicit-check-not={{^}}[[#@LINE]]", "--allow-empty",
]  # fmt: skip


def directive_case(rng: Random) -> Case:
    """How directives combine, on an input made to nearly fit them."""
    blocks = {
        "{{[ab]+}}": "ab", "{{.*}}": "c", "{{^}}": "", "{{$}}": "", "{{b*}}": "", "[[V:[a-c]]]": "a",
        "[[V]]": "a", "[[$W:b]]": "b", "[[$W]]": "b", "[[#N:]]": "1", "[[#N]]": "1", "[[#N:N+1]]": "2",
        "[[E:c*]]": "",
    }  # fmt: skip
    checks = text = ""
    for index in range(rng.randint(1, 8)):
        suffix = rng.choice(SUFFIXES if index else ["", "-DAG", "-NOT", "-LABEL"])
        plain = suffix == "-LABEL" or rng.random() < 0.5
        pieces = rng.choices(
            WORDS if plain else [*WORDS, *blocks], k=rng.randint(1, 2) * (suffix != "-EMPTY")
        )
        checks += f"CHECK{suffix}{'{LITERAL}' * (rng.random() < 0.03)}: {''.join(pieces)}\n"
        example = "".join(blocks.get(piece, piece) for piece in pieces) * (2 if "COUNT" in suffix else 1)
        if suffix != "-NOT":
            text += (" " if suffix == "-SAME" else "\n") + example
    text += "\n"
    for _ in range(rng.randint(0, 3)):
        text = damage(rng, text, [*WORDS, "\n", "\r\n", "\r", "\t", "  ", "\xe9"])
    return Case(checks, text, [*some(rng, 0.5, "-vv"), *some(rng, 0.13, *SWITCHES)])


FILE_TOKENS = [
    "CHECK", "CHECK:", "CHECK: a", "\nCHECK: a\n", "A", "A-B", "COM", "COM:", "RUN:", "-NEXT", "_NEXT",
    "-NOT", "-DAG", "-EMPTY", "-LABEL", "-SAME", "-COUNT-", "-COUNT-2", "0", "{LITERAL}", "{LITERAL,", "{",
    "}", ":", ": a", " ", "\t", "\n", "\n", "\r", "\r\n", "a", "-", "_", "{{", "}}", "[[", "]]", "[", "]",
    "V", "V:", "$", "@", "#", "\\", "|",
]  # fmt: skip
PREFIX_FLAGS = [
    "--check-prefixes=CHECK,A", "--check-prefix=A-B", "--comment-prefixes=A", "--allow-unused-prefixes",
    "--strict-whitespace", "--match-full-lines", "-DV=a",
]  # fmt: skip


def file_syntax_case(rng: Random) -> Case:
    """What counts as a directive, and malformed patterns."""
    checks = soup(rng, [*FILE_TOKENS, *["\nCHECK", "\nCHECK: "] * 6], 14)
    implicit = some(rng, 0.15, "--implicit-check-not=" + soup(rng, FILE_TOKENS, 4))
    return Case(checks, soup(rng, FILE_TOKENS, 12), ["-vv", *some(rng, 0.15, *PREFIX_FLAGS), *implicit])


FLAG_TOKENS = [*"-=,'\"\\ vDx1", "--", "true", "0x"]
VALUED_FLAGS = [
    "--dump-input=fail",
    "--dump-input-context=2",
    "--dump-input-filter=all",
    "-input-file=-",
    "-vv=0",
]


def command_line_case(rng: Random) -> Case:
    """Flags with a slip in them, as arguments or in FILECHECK_OPTS."""
    flags = rng.sample([*SWITCHES, *PREFIX_FLAGS, *VALUED_FLAGS], 3)
    flags[0] = damage(rng, flags[0], FLAG_TOKENS)
    if rng.random() < 0.3:
        flags[1:2] = flags[1].removeprefix("-").split("=", 1)
    environment = " ".join(flags[:2]) if rng.random() < 0.3 else ""
    return Case("CHECK: a\nA: b\n", "a\nb c\n", flags[2:] if environment else flags, environment)


GENERATORS: list[Callable[[Random], Case]] = [
    *[regex_case, directive_case] * 3, *[numeric_case] * 2, regex_syntax_case, file_syntax_case,
    command_line_case,
]  # fmt: skip


def run(program: Path, case: Case, folder: Path) -> tuple[int, bytes] | None:
    """The exit code and the diagnostics without the dump, whose layout is newer; None on a timeout."""
    environment = {"FILECHECK_OPTS": case.environment, "LLVM_DISABLE_SYMBOLIZATION": "1"}
    args = [arg.replace("\0", "").encode("latin-1") for arg in ["FileCheck", "checks", *case.flags]]
    try:
        done = subprocess.run(
            args, executable=program, cwd=folder, env=environment, input=case.text.encode("latin-1"),
            capture_output=True, timeout=5, check=False,
        )  # fmt: skip
    except subprocess.TimeoutExpired:
        return None
    return done.returncode, re.split(rb"\nInput file: ", done.stderr)[0]


def compare(seed: int, ours: Path, reference: Path, kept: Path) -> str:
    rng = Random(seed)
    case = rng.choice(GENERATORS)(rng)
    if rng.random() < 0.8:
        # Remarks then go to the diagnostics, where they are compared, instead of to the dump.
        case.flags.insert(0, "--dump-input=never")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "checks").write_bytes(case.checks.encode("latin-1"))
        got, want = run(ours, case, Path(scratch)), run(reference, case, Path(scratch))
    if got is None or got[0] not in (0, 1, 2):
        verdict = "DIFFER: ours crashes or hangs"
    elif want is None or want[0] < 0:
        return "not compared: the reference crashes or hangs"
    elif b"<unknown>:0: " in want[1] and got[0] == want[0]:
        return "agree in exit code; the reference loses the place of a diagnostic"
    elif b"back-reference more than 9" in want[1]:
        return "not compared: past the reference's limit of nine back-references"
    elif got == want:
        return f"agree, with exit code {got[0]}"
    else:
        verdict = "DIFFER in exit code" if got[0] != want[0] else "DIFFER in diagnostics only"
    folder = kept / str(seed)
    folder.mkdir(parents=True, exist_ok=True)
    command = f'FILECHECK_OPTS={shlex.quote(case.environment)} "$1" checks {shlex.join(case.flags)} <input\n'
    for name, content in [("checks", case.checks), ("input", case.text), ("run.sh", command)]:
        (folder / name).write_bytes(content.encode("latin-1"))
    for name, result in [("ours", got), ("reference", want)]:
        (folder / name).write_bytes(b"exit %d\n%s" % result if result else b"timeout\n")
    print(f"{folder}: {verdict}", flush=True)
    return verdict


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ours", type=Path, default=Path("target/release/FileCheck"))
    parser.add_argument("--reference", type=Path, default=Path("/usr/lib/llvm-22/bin/FileCheck"))
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--keep", type=Path, default=Path("target/fuzz-filecheck"), metavar="FOLDER")
    args = parser.parse_args()
    for program in (args.ours, args.reference):
        if not program.is_file():
            parser.error(f"{program} does not exist")
    one = partial(compare, ours=args.ours.resolve(), reference=args.reference.resolve(), kept=args.keep)
    with ProcessPoolExecutor(args.jobs) as pool:
        verdicts = Counter(pool.map(one, range(args.first, args.first + args.cases), chunksize=50))
    for verdict, count in sorted(verdicts.items()):
        print(f"{count:7} {verdict}")
    return int(any(verdict.startswith("DIFFER") for verdict in verdicts))


if __name__ == "__main__":
    sys.exit(main())
