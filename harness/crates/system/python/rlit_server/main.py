"""The server's steps, in order."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .base import Settings, posix, refuse
    from .compiled import CompiledTexts
    from .forks import Forker, become, run_script, serve
    from .imports import run_imports
    from .teardown import Teardown


def main() -> SystemExit:
    settings = Settings(sys.argv[2:])
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path[0] = settings.script_folder
    # From 3.13 on, Python imports this for `-c`, just before it runs the server.
    if list(sys.modules)[-1] == "linecache":
        del sys.modules["linecache"]
    teardown = Teardown()
    seeds = run_imports(settings)
    try:
        forker = Forker(settings)
    except (ImportError, OSError, ValueError):
        refuse("has a Python without ctypes, or an unknown C library")
    memory = forker.share_memory(CompiledTexts.SIZE)
    if memory:
        CompiledTexts(memory).install()
    teardown.prepare()
    try:
        script = become(serve(settings, forker), settings)
        seeds.renew()
        return run_script(script, forker)
    except BaseException:
        # No exit code would do: `not` accepts them all.
        posix.kill(posix.getpid(), 9)
        raise


raise main()
