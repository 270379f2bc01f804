"""With no argument, answers rlit's requests. With a folder, runs the test that is saved there."""

from __future__ import annotations

import atexit
import os
import signal
import sys


def serve(home: str) -> None:
    from rlit_bridge.session import Session
    from rlit_bridge.wire import Channel

    # Set only so that this interpreter reads configs as UTF-8; what they start must not see it.
    os.environ.pop("PYTHONUTF8", None)
    outer = os.environ.pop("RLIT_OUTER_PYTHONUTF8", "")
    if outer:
        os.environ["PYTHONUTF8"] = outer
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    channel = Channel.on_standard_streams(home)
    session = Session(home, channel)
    for method, arguments in channel.requests():
        channel.reply(session.answer(method, arguments))
    atexit._run_exitfuncs()
    channel.reply({"warnings": 0, "errors": 0})
    os._exit(0)


def main() -> None:
    # This package's modules must not hide a suite's modules of the same names.
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]
    home = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    sys.path.insert(0, home)
    if len(sys.argv) > 1:
        from rlit_bridge.worker import run_saved

        run_saved(sys.argv[1])
    else:
        serve(home)


if __name__ == "__main__":
    main()
