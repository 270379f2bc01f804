"""The pipes to rlit: one JSON value a line, kept apart from what configs print."""

from __future__ import annotations

import json
import os
import sys
from typing import Any, BinaryIO, Iterator

# Python keeps a byte that is not UTF-8 as a lone surrogate; rlit keeps it in a private-use plane.
_TO_RLIT = {0xDC00 + byte: 0x10FF00 + byte for byte in range(0x80, 0x100)}
_FROM_RLIT = {theirs: ours for ours, theirs in _TO_RLIT.items()}


def encode(value: Any) -> bytes:
    text = json.dumps(value, ensure_ascii=False)
    return (text if text.isascii() else text.translate(_TO_RLIT)).encode(errors="replace") + b"\n"


class Channel:
    """It takes the process's standard output, and keeps that in a file in `folder` until the next reply."""

    def __init__(self, requests: BinaryIO, replies: BinaryIO, folder: str) -> None:
        self._requests = requests
        self._replies = replies
        spill_path = os.path.join(folder, f"printed-{os.getpid()}")
        with open(os.devnull, "rb") as nothing, open(spill_path, "ab") as spill:
            os.dup2(nothing.fileno(), 0)
            os.dup2(spill.fileno(), 1)
        self._printed = open(spill_path, "rb")

    @staticmethod
    def on_standard_streams(folder: str) -> Channel:
        return Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), folder)

    def requests(self) -> Iterator[Any]:
        for line in self._requests:
            text = line.decode()
            yield json.loads(text if text.isascii() else text.translate(_FROM_RLIT))

    def reply(self, reply: dict[str, Any]) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        printed = self._printed.read().decode(errors="surrogateescape")
        try:
            self._replies.write(encode({**reply, "printed": printed}))
            self._replies.flush()
        except BrokenPipeError:
            os._exit(1)

    def close(self) -> None:
        """For a forked worker, which must not keep rlit waiting on these pipes."""
        self._requests.close()
        self._replies.close()
        self._printed.close()
