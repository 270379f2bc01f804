#!/usr/bin/env python3
"""Measures `rlit gpu judge` on generated traces of one and ten million events.

Usage: bench/gpu_judge.py RLIT
"""

from __future__ import annotations

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterator

SIZES = (1_000_000, 10_000_000)
CREATE = "create 0 c0 cudaMalloc 1\n"


def alloc(block: int) -> str:
    return f"alloc device {0x7F0000000000 + block * 512:x} 512 c0 cudaMalloc 1\n"


def free(block: int) -> str:
    return f"free device {0x7F0000000000 + block * 512:x} c0 cudaFree 2\n"


def churn() -> Iterator[str]:
    """A thousand blocks are allocated and freed, over and over."""
    while True:
        yield from map(alloc, range(1000))
        yield from map(free, range(1000))


def leaks() -> Iterator[str]:
    """Nothing is freed: the most that the judge can have to keep."""
    return map(alloc, itertools.count())


def resets() -> Iterator[str]:
    """Each of many contexts is reset with a block of its own live."""
    for block in itertools.count():
        yield from (alloc(block), "work c0 cudaLaunchKernel\n", "destroy c0 cudaDeviceReset 3\n", CREATE)


def measure(rlit: str, events: Iterator[str], folder: Path) -> str:
    trace = folder / "generated.trace"
    with trace.open("w") as file:
        file.write(f"rlit-cuda-trace 1\nready\n{CREATE}")
        file.writelines(events)
        file.write("work c0 cudaLaunchKernel\nend\n")
    with subprocess.Popen([rlit, "gpu", "judge", str(trace)], stdout=subprocess.PIPE, text=True) as judge:
        assert judge.stdout
        verdict = judge.stdout.readlines()[-1].strip()
        usage = os.wait4(judge.pid, 0)[2]
    return f"{usage.ru_utime + usage.ru_stime:6.2f} s CPU {usage.ru_maxrss / 1024:6.0f} MiB  {verdict}"


def main(rlit: str) -> None:
    shapes: list[Callable[[], Iterator[str]]] = [churn, leaks, resets]
    with tempfile.TemporaryDirectory() as folder:
        for shape, size in itertools.product(shapes, SIZES):
            result = measure(rlit, itertools.islice(shape(), size), Path(folder))
            print(f"{shape.__name__:7}{size:11,} events {result}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
