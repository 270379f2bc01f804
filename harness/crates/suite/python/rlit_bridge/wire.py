"""The pipes to rlit: one JSON value a line, kept apart from what configs print."""

from __future__ import annotations

import json
import os
import sys
from typing import Any, Iterator

# Python keeps a byte that is not UTF-8 as a lone surrogate; rlit keeps it in a private-use plane.
_TO_RLIT = {0xDC00 + byte: 0x10FF00 + byte for byte in range(0x80, 0x100)}
_FROM_RLIT = {theirs: ours for ours, theirs in _TO_RLIT.items()}


def encode(value: Any) -> bytes:
    text = json.dumps(value, ensure_ascii=False)
    return (text if text.isascii() else text.translate(_TO_RLIT)).encode(errors="replace") + b"\n"


class Channel:
    def __init__(self, spill_path: str) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        with open(os.devnull, "rb") as nothing, open(spill_path, "ab") as spill:
            os.dup2(nothing.fileno(), 0)
            os.dup2(spill.fileno(), 1)
        self._printed = open(spill_path, "rb")

    def requests(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for line in self._requests:
            method, arguments = json.loads(line.decode().translate(_FROM_RLIT))
            yield method, arguments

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
