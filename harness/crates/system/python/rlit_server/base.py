"""Reports to the tracer, and what the server has been told."""

import sys

# What the tracer sees as writes to these descriptors.
IMPORTING, IMPORTED, READY, REFUSED = -1001, -1002, -1003, -1004

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


def load(name: str) -> "Any":
    was_loaded = name in sys.modules
    module = __import__(name)
    if not was_loaded:
        del sys.modules[name]
    return module


posix, time = load("posix"), load("time")


def report(event: int, text: str = "") -> None:
    try:
        posix.write(event, text.encode(errors="replace"))
    except OSError:
        pass


def refuse(action: str) -> "NoReturn":
    report(REFUSED, action)
    raise SystemExit(1)


if sys.version_info[:2] < (3, 10) or sys.implementation.name != "cpython":
    refuse("needs CPython 3.10 or later")

atexit, gc, thread = load("atexit"), load("gc"), load("_thread")


class Settings:
    """The server's arguments, which come after this text."""

    def __init__(self, arguments: "list[str]") -> None:
        self.address, numbers, variables, self.script, self.script_folder, *self.imports = arguments
        self.clone, self.get_robust_list, self.set_robust_list = map(int, numbers.split())
        # These may differ between the commands of a server.
        self.variables = [name.encode() for name in variables.split()]
