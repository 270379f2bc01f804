"""A process that runs tests of Python formats, one after another, as one of lit's workers does.

rlit sends a job. The worker then sends each script that the format wants to run, and at last the result.
While the format's code runs, the worker is in the test's process group, and so is all that it starts.
"""

from __future__ import annotations

import contextlib
import importlib
import os
import pickle
import signal
import sys
import traceback
from typing import Any, NoReturn

from rlit_bridge import describe, handover, lit_package
from rlit_bridge.previews import Guard
from rlit_bridge.wire import Channel

# After a timeout, a format has this long to clean up and give its result.
_GRACE_SECONDS = 2


def fork(tests: list[Any], lit_config: Any, folder: str, parent: Channel) -> int:
    """`folder` has two named pipes, whose other ends rlit has opened."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    with open(f"{folder}/requests", "rb") as requests, open(f"{folder}/replies", "wb") as replies:
        pid = os.fork()
        if pid == 0:
            try:
                parent.close()
                channel = Channel(requests, replies, folder)
                for job in channel.requests():
                    if not _Job(job, channel, os.getpgrp()).run(tests[job["test"]], lit_config):
                        break
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(0)
    return pid


def save(test: Any, lit_config: Any, folder: str) -> None:
    """Where there is no fork, the test travels as a pickle, as it does to lit's own workers."""
    with open(os.path.join(folder, "job.pickle"), "wb") as file:
        pickle.dump((sys.path, dict(os.environ)), file)
        pickle.dump((test, lit_config), file)


def run_saved(folder: str) -> None:
    channel = Channel.on_standard_streams(folder)
    with open(os.path.join(folder, "job.pickle"), "rb") as file:
        sys.path[:], environment = pickle.load(file)
        os.environ.update(environment)
        lit_package.make_timeout_writable(lit_package.import_lit(folder))
        _Job(next(channel.requests()), channel, None).run(*pickle.load(file))


class _Stopped(BaseException):
    """Ends the format's code, but lets it clean up."""


class _Job:
    def __init__(self, job: dict[str, Any], channel: Channel, idle_group: int | None) -> None:
        self.timeout: int = job["timeout"]
        self.pid = os.getpid()
        self._job = job
        self._channel = channel
        self._idle_group = idle_group
        self._is_stopped = False
        # A worker that leads the test's group would be ended with what that test has left.
        self._is_reusable = bool(job["group"])
        self._own_shell: str | None = None
        purpose = job["purpose"]
        self._guard = None if purpose == "run" else Guard(purpose == "rehearsal", self.keep)

    def run(self, test: Any, lit_config: Any) -> bool:
        """False if the process can take no other job."""
        self._enter(self._job["group"])
        try:
            # A format may change its test's config, and under lit no other test sees that.
            test = pickle.loads(pickle.dumps(test, pickle.HIGHEST_PROTOCOL))
        except Exception:
            self._is_reusable = False
        outer = {name: os.environ.get(name) for name in self._job["variables"]}
        os.environ.update(self._job["variables"])
        test.config.environment.update(self._job["variables"])
        lit_config.maxIndividualTestTime = test.config.maxIndividualTestTime = self.timeout
        _mark(test, self._job["marks"])
        if self._job["source_root"]:
            test.suite.source_root = self._job["source_root"]
        if self._job["writable"]:
            test.rlit_writable = self._job["writable"]
        if self._job["ignores_conditions"]:
            test.config.unsupported = False
            test.config.limit_to_features = set()
            test.getMissingRequiredFeatures = test.getUnsupportedFeatures = list
        handover.taker = self
        output_folder = os.path.join(os.path.dirname(test.getExecPath()), "Output")
        with self._guard.watching(output_folder) if self._guard else contextlib.nullcontext():
            result = self._execute(test, lit_config)
        handover.taker = None
        for name, value in outer.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})
        self._leave()
        ending = {"result": result, "own_shell": self._own_shell, "is_reusable": self._is_reusable}
        self._channel.reply({"message": {"ended": ending}})
        return self._is_reusable

    def offer(self, script: dict[str, Any]) -> dict[str, Any] | None:
        if self._is_stopped:
            self.stop()
        if self._guard:
            self._guard.check_script(script["temp_base"])
        # rlit's shell ends the test's whole group at a timeout, and at some errors.
        self._leave()
        self._channel.reply({"message": {"script": script}})
        request = next(self._channel.requests(), None) or os._exit(0)
        self._enter(request["group"])
        if request["is_over"] and hasattr(signal, "alarm"):
            self._is_reusable = False
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(_GRACE_SECONDS)
        if request["answer"] == "stop":
            self.stop()
        return None if request["answer"] == "declined" else dict(request["answer"]["ran"])

    def keep(self, reason: str) -> None:
        self._own_shell = reason
        if self._guard:
            self.stop()

    def stop(self) -> NoReturn:
        self._is_stopped = True
        # The format may have noted as done what it was kept from doing.
        self._is_reusable &= self._job["purpose"] != "rehearsal"
        raise _Stopped

    def _execute(self, test: Any, lit_config: Any) -> dict[str, Any] | None:
        lit_test = importlib.import_module("lit.Test")
        unmet = []
        try:
            result = test.config.test_format.execute(test, lit_config)
            test.setResult(result if isinstance(result, lit_test.Result) else lit_test.Result(*result))
            if test.result.code is lit_test.UNSUPPORTED:
                unmet = describe.unmet(test, self._job["marks"])
        except BaseException as error:
            output = f"Exception during script execution:\n{traceback.format_exc()}\n"
            # This one holds the test's transcript, and the updater's own traceback.
            if type(error).__name__ == "TestUpdaterException":
                output = str(error)
            test.result = lit_test.Result(lit_test.UNRESOLVED, output)
        # A format may have caught `_Stopped`, and made up a result.
        return None if self._is_stopped else describe.result(test.result, unmet)

    def _enter(self, group: int | None) -> None:
        if group is not None and self._idle_group is not None:
            os.setpgid(0, group)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        self._channel.reply({"message": "entered"})

    def _leave(self) -> None:
        if self._idle_group is not None:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            os.setpgid(0, self._idle_group)


def _mark(test: Any, marks: dict[str, bool]) -> None:
    if marks["xfail"]:
        test.xfails.append("*")
    if marks["unsupported"]:
        test.unsupported.append("true")
    for name in ("xfail_not", "exclude_xfail", "unsupported_not"):
        if marks[name]:
            setattr(test, name, True)
