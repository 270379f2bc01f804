"""Forks on request, and makes each fork pass for a new Python."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .base import READY, Settings, atexit, load, posix, report, thread


class Forker:
    """`os.fork` would not do: a fork must be rlit's own child, and must not run handlers of forks."""

    CLONE_FLAGS = 0x8000 | 0x200000 | 0x1000000 | 17  # PARENT, CHILD_CLEARTID, CHILD_SETTID and SIGCHLD
    READ_AND_WRITE = 3
    SHARED_MEMORY = 0x1 | 0x20 | 0x4000  # SHARED, ANONYMOUS and NORESERVE

    def __init__(self, settings: Settings) -> None:
        ctypes = load("_ctypes")
        self._settings = settings
        self.word, integer = (type("Number", (ctypes._SimpleCData,), {"_type_": it}) for it in "li")

        def function(name: str, result: type) -> "Any":
            flags = ctypes.FUNCFLAG_CDECL | ctypes.FUNCFLAG_PYTHONAPI
            kind = type("Function", (ctypes.CFuncPtr,), {"_flags_": flags, "_restype_": result})
            return kind(ctypes.dlsym(ctypes.dlopen(None), name))

        self._syscall, self.fopen = function("syscall", self.word), function("fopen", self.word)
        self.run_file = function("PyRun_SimpleFileExFlags", integer)
        self._mmap, self._array = function("mmap", self.word), ctypes.Array
        # glibc's record of a thread has the thread's id in this part.
        record = range(thread.get_ident(), thread.get_ident() + 1024, 4)
        (self._thread_id,) = (at for at in record if integer.from_address(at).value == posix.getpid())  # type: ignore[attr-defined]
        robust_list = [self.word(), self.word()]
        self._call(settings.get_robust_list, 0, *map(ctypes.addressof, robust_list))
        self._robust_list = [it.value for it in robust_list]

    def fork(self) -> int:
        # x86-64 and ARM64 want the last two in different orders.
        pid = self._call(self._settings.clone, self.CLONE_FLAGS, 0, 0, self._thread_id, self._thread_id)
        if pid == 0:
            self._call(self._settings.set_robust_list, *self._robust_list)
        return pid

    def share_memory(self, size: int) -> "memoryview | None":
        """Zeroed memory that all forks can write. Only the pages that they touch are allocated."""
        address = self._mmap(*map(self.word, (0, size, self.READ_AND_WRITE, self.SHARED_MEMORY, -1, 0)))
        if address == -1:
            return None
        words = type("Words", (self._array,), {"_type_": self.word, "_length_": size // 8})
        return memoryview(words.from_address(address)).cast("B")  # type: ignore[attr-defined]

    def _call(self, *words: int) -> int:
        return int(self._syscall(*map(self.word, words)))


def serve(settings: Settings, forker: Forker) -> "list[bytes]":
    """Returns in each fork, with the rest of its request, once it has its streams and its folder."""
    sockets = load("_socket")
    socket = sockets.socket(sockets.AF_UNIX, sockets.SOCK_SEQPACKET)
    socket.setblocking(True)
    socket.connect("\0" + settings.address)
    posix.setpgid(0, 0)
    report(READY)
    while True:
        request, rights, _, _ = socket.recvmsg(256 << 10, sockets.CMSG_SPACE(16))
        if not request:
            posix._exit(0)
        descriptors = memoryview(rights[0][2]).cast("i").tolist()
        pid = forker.fork()
        if pid == 0:
            socket.close()
            group, *rest = request.split(b"\0")
            posix.setpgid(0, int(group))
            posix.fchdir(descriptors[3])
            for number in range(3):
                posix.dup2(descriptors[number], number)
        for descriptor in descriptors:
            posix.close(descriptor)
        if pid == 0:
            return list(rest)
        socket.send(pid.to_bytes(4, sys.byteorder, signed=True))


def become(request: "list[bytes]", settings: Settings) -> bytes:
    """Gives the fork all else that a new Python would have. Returns the script's path."""
    values, (position, *arguments) = request[: len(settings.variables)], request[len(settings.variables) :]
    for name, value in zip(settings.variables, values):
        posix.environ[name] = value
        posix.putenv(name, value)
    encoding = (sys.getfilesystemencoding(), sys.getfilesystemencodeerrors())
    sys.orig_argv[:] = [argument.decode(*encoding) for argument in arguments]
    sys.argv[:] = sys.orig_argv[int(position) :]
    script = arguments[int(position)]
    if not script.startswith(b"/"):
        script = posix.getcwdb() + b"/" + script
    sys.path_importer_cache[script.decode(*encoding)] = None
    if "threading" in sys.modules:
        sys.modules["threading"].main_thread()._native_id = posix.getpid()
    return script


def run_script(script: bytes, forker: Forker) -> SystemExit:
    """Gives an exception whose exit code is that of the script.

    Python reads the code when every frame of the server is gone, and that reading runs the script. So
    tracebacks and `sys._getframe` find nothing below the script, which is run as `python SCRIPT` runs it.
    """
    file = forker.fopen(script, b"rbe")
    if not file:
        raise FileNotFoundError(script)
    run = map(forker.run_file, [forker.word(file)], [script], [1], [None])
    code = property(load("_functools").partial(next, map(exit_code, run)))
    return type("Run", (SystemExit,), {"code": code})()  # type: ignore[no-any-return]


def exit_code(status: int) -> int:
    """Not called if the script raises `SystemExit`."""
    if status and getattr(sys, "last_type", None) is KeyboardInterrupt:
        signal = load("_signal")
        atexit._run_exitfuncs()
        sys.stdout.flush()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        posix.kill(posix.getpid(), signal.SIGINT)
    return 1 if status else 0
