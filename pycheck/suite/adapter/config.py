"""The lit configuration that holds for a folder on one build."""

import io
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from lit import discovery
from lit.LitConfig import LitConfig
from lit.Test import TestSuite
from lit.TestingConfig import TestingConfig

from pycheck.base.errors import InputError
from pycheck.llvm.builds import Build
from pycheck.llvm.process import TOOL_ENVIRONMENT
from pycheck.suite.adapter import site

SUFFIXES = (".mir", ".ll", ".s")


@dataclass(frozen=True, eq=False)
class Folder:
    """A folder of tests, as lit sees it."""

    config: Any
    suite: Any
    root: Path | None
    """The top of its lit suite, or None if it is in none."""

    def takes(self, name: str) -> bool:
        """Whether a file of this name is a test."""
        return not self.excludes(name) and name.endswith(tuple(self.config.suffixes))

    def excludes(self, name: str) -> bool:
        return name.startswith(".") or name in self.config.excludes

    @property
    def is_in_llvm_tree(self) -> bool:
        return self.root is not None and (self.root / site.TEMPLATE).is_file()

    @property
    def tools(self) -> str | None:
        """Where the configuration believes LLVM's tools to be."""
        return getattr(self.config, "llvm_tools_dir", None)

    @property
    def pipefail(self) -> bool:
        return bool(self.config.pipefail)

    @property
    def time_limit(self) -> float | None:
        return getattr(self.config, "maxIndividualTestTime", None) or None

    @property
    def environment(self) -> dict[str, str]:
        return {**TOOL_ENVIRONMENT, **self.config.environment}

    @property
    def substitutions(self) -> list[tuple[str, str]]:
        of_format = getattr(self.config.test_format, "extra_substitutions", [])
        return [
            (pattern, str(value)) for pattern, value in [*of_format, *self.config.substitutions]
        ]

    @property
    def preamble(self) -> list[str]:
        return list(getattr(self.config.test_format, "preamble_commands", []))

    @cached_property
    def settings(self) -> str:
        """All of the configuration, apart from the environment, that can change a verdict."""
        config = self.config
        features = sorted(config.available_features), sorted(config.limit_to_features)
        limits = config.recursiveExpansionLimit, getattr(config, "test_retry_attempts", 0)
        rules = bool(config.unsupported), self.pipefail, self.preamble
        return repr((features, limits, rules, self.substitutions))


class Suites:
    """Loads each `lit.cfg.py` and `lit.local.cfg` once. Outside a suite, the build decides all."""

    def __init__(self, build: Build) -> None:
        self._build = build
        self._suites: dict[Path | None, Any] = {}
        self._local_configs: dict[object, object] = {}
        self._folders: dict[Path, Folder] = {}

    def folder(self, path: Path) -> Folder:
        if path not in self._folders:
            self._folders[path] = self._load(path)
        return self._folders[path]

    def _load(self, path: Path) -> Folder:
        top = suite_file(path)
        if top not in self._suites:
            self._suites[top] = _load_suite(top, self._build) if top else _bare_suite(self._build)
        suite = self._suites[top]
        parts = path.relative_to(suite.source_root).parts
        with _loading(path):
            config = discovery.getLocalConfig(suite, parts, _lit(), self._local_configs)
        return Folder(config, suite, top.parent if top else None)


def suite_file(folder: Path) -> Path | None:
    """The configuration at the top of the lit suite that the folder is in."""
    found = (
        discovery.dirContainsTestSuite(str(each), _lit()) for each in (folder, *folder.parents)
    )
    return next((Path(file) for file in found if file), None)


@cache
def _lit() -> Any:
    return LitConfig(
        progname="pycheck",
        path=[],
        diagnostic_level="error",
        useValgrind=False,
        valgrindLeakCheck=False,
        valgrindArgs=[],
        noExecute=False,
        debug=False,
        isWindows=False,
        order="lexical",
        params={},
    )


def _bare_suite(build: Build) -> Any:
    """Rooted at the top, so that each `lit.local.cfg` on the way down is honoured."""
    config = _defaults(build)
    config.suffixes, config.excludes = set(SUFFIXES), {"Inputs"}
    config.substitutions.append(("%python", f'"{sys.executable}"'))
    return TestSuite("pycheck", os.sep, os.sep, config, _lit())


def _load_suite(top: Path, build: Build) -> Any:
    if top.name.startswith("lit.site.") or not (top.parent / site.TEMPLATE).is_file():
        return _suite_from(top, _defaults(build), top.parent)
    own = build.bin.parent / "test" / "lit.site.cfg.py"
    if own.is_file() and _is_site_of(own, top.parent):
        return _suite_from(own, TestingConfig.fromdefaults(_lit()), top.parent)
    with tempfile.TemporaryDirectory(prefix="pycheck-") as scratch:
        made = site.write_site_config(top.parent, build, Path(scratch))
        suite = _suite_from(made, TestingConfig.fromdefaults(_lit()), top.parent)
    _move_tools(suite.config, str(Path(scratch, "bin")), str(build.bin))
    return suite


def _is_site_of(site_file: Path, test_root: Path) -> bool:
    """A build of one tree can be given the tests of another."""
    found = re.search(r"llvm_src_root = (?:path\()?r?[\"'](.*)[\"']", site_file.read_text())
    return not found or (site_file.parent / found[1]).resolve() == test_root.resolve().parent


def _suite_from(file: Path, config: Any, folder: Path) -> Any:
    with _loading(folder):
        config.load_from_path(str(file), _lit())
    return TestSuite(config.name, str(folder), str(folder), config, _lit())


def _defaults(build: Build) -> Any:
    """What tests most often ask of LLVM's own configuration."""
    config = TestingConfig.fromdefaults(_lit())
    config.targets = frozenset(site.targets_of(build))
    config.llvm_tools_dir = str(build.bin)
    config.environment["PATH"] = os.pathsep.join([str(build.bin), config.environment["PATH"]])
    config.available_features |= {f"{name.lower()}-registered-target" for name in config.targets}
    config.available_features |= {f"system-{sys.platform}", "shell", "object-emission"}
    config.available_features |= {f"llvm-{build.version.major}", "default_triple"}
    config.available_features |= {f"target={build.default_triple}"}
    if build.assertions:
        config.available_features.add("asserts")
    return config


def _move_tools(config: Any, old: str, new: str) -> None:
    config.llvm_tools_dir = new
    config.substitutions = [(key, str(v).replace(old, new)) for key, v in config.substitutions]
    config.environment = {key: value.replace(old, new) for key, value in config.environment.items()}


@contextmanager
def _loading(folder: Path) -> Iterator[None]:
    """Configurations are programs: they print, and lit exits when one goes wrong."""
    said, errors = io.StringIO(), _lit().numErrors
    # Older trees ask for an external shell unless told otherwise, and this lit refuses that.
    os.environ["LIT_USE_INTERNAL_SHELL"] = "1"
    try:
        with redirect_stdout(said), redirect_stderr(said):
            yield
    except SystemExit:
        errors = -1
    if _lit().numErrors != errors:
        raise InputError(f"its lit configuration cannot be loaded\n{said.getvalue()}", folder)
