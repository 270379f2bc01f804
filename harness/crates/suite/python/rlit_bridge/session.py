"""The state of one run's configs. Each public method answers one kind of request."""

from __future__ import annotations

import copy
import os
import signal
import sys
from typing import Any

from rlit_bridge import describe, handover, lit_package, target, updaters
from rlit_bridge.wire import Channel


class Session:
    def __init__(self, home: str, channel: Channel) -> None:
        self._home = home
        self._channel = channel
        self._lit: Any = None
        self._lit_config: Any = None
        self._stock_code: list[Any] = []
        # Each config, with the suite's own config and that one's folder.
        self._configs: list[tuple[Any, Any, str]] = []
        self._suites: dict[int, Any] = {}
        # What rlit has been told of each suite's own config.
        self._told: dict[int, dict[str, Any]] = {}
        self._tests: list[Any] = []
        self._counted = (0, 0)
        self._triple: str | None = None
        self._files_read: set[str] = set()
        self._proposes_updates = False

    def answer(self, method: str, arguments: dict[str, Any]) -> dict[str, Any]:
        reply: dict[str, Any]
        try:
            reply = {"answer": getattr(self, method)(**arguments)}
        except SystemExit as stop:
            if stop.code is not None and not isinstance(stop.code, int):
                print(stop.code, file=sys.stderr)
            reply = {"exit": stop.code % 256 if isinstance(stop.code, int) else int(stop.code is not None)}
        except Exception:
            import traceback

            reply = {"error": traceback.format_exc().rstrip()}
        before = self._counted
        if self._lit_config:
            self._counted = (self._lit_config.numWarnings, self._lit_config.numErrors)
        return {**reply, "warnings": self._counted[0] - before[0], "errors": self._counted[1] - before[1]}

    def start(
        self, settings: dict[str, Any], level: str, debug: bool, launcher: str | None, triple: str | None
    ) -> bool:
        if settings["lit_package"]:
            if not os.path.isdir(os.path.join(settings["lit_package"], "lit")):
                sys.exit(f"rlit: error: --lit-package: {settings['lit_package']} has no folder named lit")
            sys.path.insert(0, settings["lit_package"])
            __import__("lit")
        params = {**(lit_package.read_launcher(launcher) if launcher else {}), **settings["params"]}
        self._lit = lit_package.import_lit(os.path.join(self._home, "stand_in"))
        self._lit_config = lit_package.make_lit_config(self._lit, settings, level, debug, params)
        self._stock_code = lit_package.runner_code(self._lit)
        self._triple = triple
        self._proposes_updates = settings["propose_updates"]
        self._note_configs()
        if triple:
            target.pin(self._lit, triple)
        return True

    def load_suite(self, path: str) -> dict[str, Any]:
        folder = os.path.dirname(path)
        config_map = self._lit_config.params.get("config_map")
        if config_map:
            path = _identity(path)
            path = config_map.get(os.path.normcase(path)) or path
        config = self._lit.TestingConfig.TestingConfig.fromdefaults(self._lit_config)
        config.load_from_path(path, self._lit_config)
        if self._triple:
            target.announce(config, self._triple)
        described = self._register(config, config, folder)
        self._told[described["id"]] = described
        return described

    def load_local(self, parent: int, path: str) -> dict[str, Any]:
        inherited, root, folder = self._configs[parent]
        config = copy.deepcopy(inherited)
        config.load_from_path(path, self._lit_config)
        return self._register(config, root, folder)

    def revised(self, config: int) -> tuple[dict[str, Any] | None]:
        """A later config can change its suite's: `llvm_config` always acts on that one."""
        now = self._describe(config) if config in self._told else None
        return (now if now != self._told.get(config) else None,)

    def lit_config(self) -> dict[str, Any]:
        # From here on, rlit handles Ctrl-C, and then ends this process itself.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        groups = self._lit_config.parallelism_groups
        named = getattr(self._lit_config, "test_updaters", []) if self._lit_config.update_tests else []
        has_updaters, has_own_updaters = bool(named), not all(map(updaters.is_lits_own, named))
        if self._proposes_updates:
            self._lit_config.test_updaters = [updaters.Proposing(updater) for updater in named]
        if has_updaters and self._lit.__file__.startswith(self._home):
            sys.exit(
                "rlit: error: the config's test updaters need the lit package; "
                "install it, or name it with --lit-package"
            )
        return {
            "groups": {str(name): size for name, size in groups.items() if size is not None},
            "timeout": describe.seconds(self._lit_config.maxIndividualTestTime),
            "no_execute": bool(self._lit_config.noExecute),
            "params": {
                name: "" if value is False or value is None else str(value)
                for name, value in self._lit_config.params.items()
                if name in ("output_limit", "use_normalized_slashes")
            },
            "per_test_coverage": self._lit_config.per_test_coverage,
            "has_updaters": has_updaters,
            "has_own_updaters": has_own_updaters,
            "bash": self._lit_config.bashPath or None,
        }

    def files_read(self) -> list[str]:
        modules = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
        installed = tuple(os.path.join(top, "") for top in (self._home, os.path.dirname(os.__file__)))
        own = {file for file in modules if isinstance(file, str) and not file.startswith(installed)}
        return sorted(os.path.abspath(file) for file in own | self._files_read)

    def group_of(self, config: int, path: str) -> tuple[str | None]:
        test = self._lit.Test.Test(self._suite(config), _components(path), self._configs[config][0])
        return (_group(test),)

    def find_tests(self, config: int, path: str, is_folder: bool) -> list[Any]:
        local, root, folder = self._configs[config]
        place = (self._suite(config), _components(path))
        if is_folder:
            found = local.test_format.getTestsInDirectory(*place, self._lit_config, local)
        elif getattr(local, "standalone_tests", False) or not hasattr(local.test_format, "getTestsForPath"):
            found = [self._lit.Test.Test(*place, local)]
        else:
            found = local.test_format.getTestsForPath(*place, self._lit_config, local)
        listed = []
        for test in found:
            own = None if test.config is local else self._register(test.config, root, folder)
            names = (len(self._tests), "/".join(test.path_in_suite), test.getFilePath())
            listed.append((*names, _group(test), own, handover.is_likely(test.config.test_format.__class__)))
            self._tests.append(test)
        return listed

    def fork_worker(self, folder: str) -> tuple[int, int]:
        from rlit_bridge import worker

        return worker.fork(self._tests, self._lit_config, folder, self._channel), len(self._tests)

    def save_job(self, test: int, folder: str) -> bool:
        from rlit_bridge import worker

        worker.save(self._tests[test], self._lit_config, folder)
        return True

    def _note_configs(self) -> None:
        """A config may load others, as a site config does."""
        config_class = self._lit.TestingConfig.TestingConfig
        load = config_class.load_from_path

        def load_from_path(config: Any, path: str, lit_config: Any) -> Any:
            self._files_read.add(os.path.abspath(path))
            return load(config, path, lit_config)

        config_class.load_from_path = load_from_path

    def _register(self, config: Any, root: Any, folder: str) -> dict[str, Any]:
        self._configs.append((config, root, folder))
        return self._describe(len(self._configs) - 1)

    def _describe(self, config: int) -> dict[str, Any]:
        is_stock = lit_package.runner_code(self._lit) == self._stock_code
        local, root, _ = self._configs[config]
        return {"id": config, **describe.config(self._lit, local, root, is_stock)}

    def _suite(self, config: int) -> Any:
        _, root, folder = self._configs[config]
        if id(root) not in self._suites:
            roots = (_identity(root.test_source_root or folder), _identity(root.test_exec_root or folder))
            # rlit reads the times itself, and does not mind a damaged file.
            self._lit.Test.read_test_times = lambda *_: {}
            self._suites[id(root)] = self._lit.Test.TestSuite(root.name, *roots, root)
        return self._suites[id(root)]


def _identity(path: str) -> str:
    return os.path.abspath(path) if os.name == "nt" else os.path.realpath(path)


def _components(path: str) -> tuple[str, ...]:
    return tuple(path.split("/")) if path else ()


def _group(test: Any) -> str | None:
    group = test.config.parallelism_group
    return describe.group_name(group(test) if callable(group) else group)
