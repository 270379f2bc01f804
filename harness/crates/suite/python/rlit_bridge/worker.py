"""Runs one test of a Python format, in a process of its own."""

from __future__ import annotations

import contextlib
import importlib
import os
import pickle
import signal
import sys
import traceback
from typing import Any

from rlit_bridge import describe, lit_package, wire


def fork(test: Any, lit_config: Any, job: dict[str, Any], group: int, channel: wire.Channel) -> int:
    """rlit knows that the worker has ended when the pipe `alive` has no writer."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    with open(os.path.join(job["folder"], "alive"), "wb"):
        pid = os.fork()
        # Both sides do it, so that it is done before either goes on.
        with contextlib.suppress(OSError):
            os.setpgid(pid, group)
        if pid == 0:
            try:
                channel.close()
                signal.signal(signal.SIGINT, signal.SIG_DFL)
                _run(test, lit_config, job)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(0)
    return pid


def save(test: Any, lit_config: Any, job: dict[str, Any]) -> None:
    """Where there is no fork, the test travels as a pickle, as it does to lit's own workers."""
    with open(os.path.join(job["folder"], "job.pickle"), "wb") as file:
        pickle.dump((sys.path, dict(os.environ)), file)
        pickle.dump((test, lit_config, job), file)


def run_saved(folder: str) -> None:
    with open(os.path.join(folder, "job.pickle"), "rb") as file:
        sys.path[:], environment = pickle.load(file)
        os.environ.update(environment)
        lit_package.make_timeout_writable(lit_package.import_lit(folder))
        _run(*pickle.load(file))


def _run(test: Any, lit_config: Any, job: dict[str, Any]) -> None:
    os.environ.update(job["variables"])
    test.config.environment.update(job["variables"])
    lit_config.maxIndividualTestTime = test.config.maxIndividualTestTime = job["timeout"]
    _mark(test, job["marks"])
    lit_test = importlib.import_module("lit.Test")
    unmet = []
    try:
        result = test.config.test_format.execute(test, lit_config)
        test.setResult(result if isinstance(result, lit_test.Result) else lit_test.Result(*result))
        if test.result.code is lit_test.UNSUPPORTED:
            unmet = describe.unmet(test, job["marks"])
    except BaseException as error:
        output = f"Exception during script execution:\n{traceback.format_exc()}\n"
        # This one holds the test's transcript, and the updater's own traceback.
        if type(error).__name__ == "TestUpdaterException":
            output = str(error)
        test.result = lit_test.Result(lit_test.UNRESOLVED, output)
    sys.stdout.flush()
    sys.stderr.flush()
    partial = os.path.join(job["folder"], "partial")
    with open(partial, "wb") as file:
        file.write(wire.encode(describe.result(test.result, unmet)))
    os.replace(partial, os.path.join(job["folder"], "result.json"))


def _mark(test: Any, marks: dict[str, bool]) -> None:
    if marks["xfail"]:
        test.xfails.append("*")
    if marks["unsupported"]:
        test.unsupported.append("true")
    for name in ("xfail_not", "exclude_xfail", "unsupported_not"):
        if marks[name]:
            setattr(test, name, True)
