"""Shortens a fork's exit."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .base import atexit, gc, load, thread


class Teardown:
    """Freeing every module takes a fork longer than its work. It is left out where nothing could tell."""

    # The standard library's C modules that act when an object is freed, without `__del__`.
    ACTING_MODULES = {"_curses", "_dbm", "_gdbm", "_sqlite3", "_tkinter"}
    # These modules' callbacks of weak references only tidy their own tables.
    TIDYING_MODULES = {"_frozen_importlib", "importlib._bootstrap", "_weakrefset", "logging", "weakref"}

    def __init__(self) -> None:
        self._io, self._weakref = load("_io"), load("_weakref")
        self._first_streams = self._streams = self._layers(sys.stdin, sys.stdout, sys.stderr)
        self._is_possible = not (sys.warnoptions or sys.flags.dev_mode)
        # `atexit` lets go of its handlers' arguments when the last handler has run.
        self._last_word = type("LastWord", (), {"__del__": self._at_exit})
        atexit.register(id, self._last_word())

    def prepare(self) -> None:
        """Hides the server's objects from the collector, which would copy each of their pages."""
        gc.collect()
        try:
            self._is_possible = self._is_possible and "gc" not in sys.modules and self._is_unobservable()
        except Exception:
            self._is_possible = False
        if self._is_possible:
            gc.freeze()
            gc.callbacks.append(self._before_collection)

    def _before_collection(self, phase: str, details: "dict[str, int]") -> None:
        is_asked_for = gc.get_count()[0] <= gc.get_threshold()[0]
        if phase == "start" and details["generation"] == 2 and is_asked_for:
            gc.unfreeze()

    def _at_exit(self) -> None:
        is_exiting = sys._getframe().f_back is None
        try:
            is_skipped = self._is_possible and is_exiting and self._is_unobservable() and self._flush()
        except Exception:
            # Such as a stream that cannot be flushed, which Python is about to report.
            is_skipped = False
        if is_skipped:
            # A cycle that the collector cannot see keeps the modules, and Python finds none to clear.
            kept: list[object] = [*sys.modules.values(), dict(vars(sys))]
            kept.append(kept)
            gc.freeze()
            gc.callbacks.clear()
            sys.modules.clear()
        elif self._is_possible:
            gc.unfreeze()

    @staticmethod
    def _layers(*streams: object) -> "list[int]":
        """The ids of text streams and of what they write through. References would keep them open."""
        buffers = [getattr(it, "buffer", None) for it in streams]
        return [*map(id, (*streams, *buffers, *(getattr(it, "raw", None) for it in buffers)))]

    def _flush(self) -> bool:
        """Python flushes the first two itself, and the others only when it frees them."""
        streams: list[Any] = [sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__]
        return all(type(it) is self._io.TextIOWrapper and it.flush() is None for it in streams)

    def _is_unobservable(self) -> bool:
        if (
            thread._count()
            or self._layers(sys.__stdin__, sys.__stdout__, sys.__stderr__) != self._first_streams
        ):
            return False
        self._streams = self._first_streams + self._layers(sys.stdin, sys.stdout, sys.stderr)
        for name, module in list(sys.modules.items()):
            file = str(vars(module).get("__file__")) if type(module) is type(sys) else ""
            if name in self.ACTING_MODULES or (file.endswith(".so") and "/lib-dynload/" not in file):
                return False
        objects = gc.get_objects()
        references = (self._weakref.ref, self._weakref.ProxyType, self._weakref.CallableProxyType)
        kinds = {id(kind): kind for kind in map(type, objects)}
        suspects = {
            key
            for key, kind in kinds.items()
            if any(base in references or "__del__" in vars(base) for base in kind.__mro__)
        }
        return all(self._is_inert(it) for it in objects if id(type(it)) in suspects)

    def _is_inert(self, value: "Any") -> bool:
        kind, io = type(value), self._io
        if issubclass(kind, self._weakref.ref):
            callback = value.__callback__
            if type(callback) is type(len):
                # Those of `abc`'s caches and of `threading.local`.
                return callback.__name__ in ("_destroy", "_localdummy_destroyed", "clear_locals")
            return callback is None or getattr(callback, "__module__", "") in self.TIDYING_MODULES
        if kind in (io.FileIO, io.BufferedReader, io.BufferedWriter, io.BufferedRandom, io.TextIOWrapper):
            return id(value) in self._streams or bool(value.closed)
        if kind.__name__ == "generator":
            return value.gi_frame is None or value.gi_code.co_name == "<genexpr>"
        return kind in (io.StringIO, io.BytesIO, self._last_word)
