"""Runs the imports, and refuses those that a fork could not take over."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .base import IMPORTED, IMPORTING, Settings, posix, refuse, report, time


class Spies:
    """Notice the imports' use of what differs between commands, which takes no system call."""

    def __init__(self, settings: Settings) -> None:
        self.knows_script = False
        self._settings = settings
        spies = self

        def look(arguments: "list[str]", index: object) -> str:
            if index == 0 and arguments is sys.argv:
                spies.knows_script = True
                return settings.script
            refuse("looks at its arguments")

        uses = "add contains delitem eq getitem iadd iter len mul ne radd repr reversed setitem"
        changes = "append clear copy count extend index insert pop remove reverse sort"
        self._methods = [f"__{name}__" for name in uses.split()] + changes.split()
        methods = dict.fromkeys(self._methods, lambda *_, **__: refuse("looks at its arguments"))
        self._arguments = type("list", (list,), {**methods, "__getitem__": look})
        sys.argv, sys.orig_argv = self._arguments([settings.script]), self._arguments()

        class Unknown(bytes):
            def decode(self, *_: object, **__: object) -> str:
                refuse("reads the test's name")

            # For `os.environb`.
            def __bytes__(self) -> bytes:
                refuse("reads the test's name")

        self._unknown = Unknown()
        posix.environ.update(dict.fromkeys(settings.variables, self._unknown))

        class Main(type(sys)):  # type: ignore[misc]
            def __getattribute__(self, name: str) -> object:
                if name == "__doc__":
                    refuse("looks at its script")
                spies.knows_script |= name in ("__file__", "__dict__")
                return super().__getattribute__(name)

        sys.modules["__main__"].__class__ = Main

    def leave(self) -> None:
        sys.modules["__main__"].__class__ = type(sys)
        if any(posix.environ.get(name) is not self._unknown for name in self._settings.variables):
            refuse("changes the test's name")
        if {type(sys.argv), type(sys.orig_argv)} != {self._arguments}:
            refuse("replaces its arguments")
        for name in self._methods:
            delattr(self._arguments, name)
        sys.orig_argv = []
        # An import may have kept the list, as in `def main(argv=sys.argv)`.
        if sys.getrefcount(sys.argv) <= 2:
            sys.argv = []


class Seeds:
    """The random state that modules draw when they are imported, and that each fork draws anew."""

    # How to read the state, and how to renew it.
    KNOWN: "dict[str, tuple[Any, Any]]" = {
        "random": (lambda it: it.getstate(), lambda it: it.seed()),
        "numpy.random.mtrand": (
            lambda it: [bytes(it.get_state()[1]), *it.get_state()[2:]],
            lambda it: it.seed(),
        ),
        "multiprocessing.process": (
            lambda it: bytes(it.current_process().authkey),
            lambda it: setattr(it.current_process(), "authkey", posix.urandom(32)),
        ),
    }

    def __init__(self) -> None:
        self._first = {name: self._state(name) for name in self.KNOWN if name in sys.modules}
        self.drawn = 0
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, *_: object) -> None:
        """Finds nothing. It has the state noted before any other module can use it."""
        if name not in self.KNOWN:
            return
        importlib: Any = sys.modules["_frozen_importlib"]
        original = importlib._load_unlocked

        def load_unlocked(spec: "Any") -> object:
            importlib._load_unlocked = original
            module = original(spec)
            if spec.name == name:
                self._first[name] = self._state(name)
                # Python 3.10 seeds each generator twice.
                self.drawn += 2 if name == "random" and sys.version_info[:2] == (3, 10) else 1
            return module

        importlib._load_unlocked = load_unlocked

    def leave(self) -> None:
        sys.meta_path.remove(self)
        for name in self.KNOWN:
            if name in sys.modules and self._state(name) != self._first.get(name):
                refuse(f"seeds or uses {name}")

    def renew(self) -> None:
        for name, state in self._first.items():
            if state is not None and name in sys.modules:
                self.KNOWN[name][1](sys.modules[name])

    def _state(self, name: str) -> object:
        try:
            return self.KNOWN[name][0](sys.modules[name])
        except AttributeError:
            # The suite has a module of that name.
            return None


def run_imports(settings: Settings) -> Seeds:
    """Each fork runs the whole script, whose imports then only bind names."""
    variables = vars(sys.modules["__main__"])
    untouched = dict(variables)
    statements = [compile(it, settings.script, "exec", dont_inherit=True) for it in settings.imports]
    variables["__file__"] = settings.script
    spies, seeds = Spies(settings), Seeds()
    bound = []
    for number, statement in enumerate(statements):
        report(IMPORTING, str(number))
        names = {"__name__": "__main__"}
        try:
            exec(statement, names)
        except BaseException:
            refuse("fails")
        bound.append(names)
    spies.leave()
    seeds.leave()
    for statement, names in zip(statements, bound):
        again = {"__name__": "__main__"}
        exec(statement, again)
        again["__warningregistry__"] = names["__warningregistry__"] = ""
        if {name: id(it) for name, it in again.items()} != {name: id(it) for name, it in names.items()}:
            refuse("changes what an earlier import gave")
    del variables["__file__"]
    if variables != untouched:
        refuse("changes its script's variables")
    if sys.gettrace() or sys.getprofile() or sys.flags.inspect:
        refuse("is being traced or inspected")
    report(IMPORTED, f"{seeds.drawn} {int(spies.knows_script)} {time.process_time()}")
    return seeds
