"""Compiles each text of `dataclasses` once for all forks of a server."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .base import load


class CompiledTexts:
    """`dataclasses` writes each method as text and compiles it, and Python keeps no bytecode of that.

    The code depends on the text alone. A fork leaves it in shared memory, in a slot that the text's hash
    chooses. Forks write without a lock and may be killed at any time, so each entry has a checksum.
    """

    SLOT_SIZE = 8 << 10
    SIZE = 8192 * SLOT_SIZE
    # An entry is a checksum, a length, and the marshalled text and code.
    LENGTH_AT, BODY_AT = 8, 10

    def __init__(self, memory: memoryview) -> None:
        self._memory = memory
        self._marshal = load("marshal")
        self._compile, self._exec = compile, exec

    def install(self) -> None:
        """Before 3.11, an error's traceback could not be rid of this file's frames."""
        module = sys.modules.get("dataclasses") if sys.version_info >= (3, 11) else None
        library = sys.modules["os"].__file__ if "os" in sys.modules else None
        if module and library and module.__file__ == library.removesuffix("os.py") + "dataclasses.py":
            vars(module).setdefault("exec", self._run)

    def _run(self, text: str, scope: "Any" = None, names: "Any" = None) -> None:
        try:
            self._exec(self._code_of(text), sys._getframe(1).f_globals if scope is None else scope, names)
        except BaseException as error:
            # A cold start's traceback has no frames of this file.
            frames = error.__traceback__
            while frames and frames.tb_frame.f_globals is globals():
                frames = frames.tb_next
            error.__traceback__ = frames
            raise

    def _code_of(self, text: str) -> "Any":
        start = hash(text) % (self.SIZE // self.SLOT_SIZE) * self.SLOT_SIZE
        slot = self._memory[start : start + self.SLOT_SIZE]
        length = int.from_bytes(slot[self.LENGTH_AT : self.BODY_AT], "little")
        body = bytes(slot[self.BODY_AT : self.BODY_AT + length])
        if body and slot[: self.LENGTH_AT] == self._checksum(body):
            stored_text, code = self._marshal.loads(body)
            if stored_text == text:
                return code
        code = self._compile(text, "<string>", "exec", dont_inherit=True)
        body = self._marshal.dumps((text, code))
        if self.BODY_AT + len(body) <= self.SLOT_SIZE:
            slot[: self.BODY_AT + len(body)] = self._checksum(body) + len(body).to_bytes(2, "little") + body
        return code

    def _checksum(self, body: bytes) -> bytes:
        """The forks of a server share its seed for hashes."""
        return hash(body).to_bytes(self.LENGTH_AT, "little", signed=True)
