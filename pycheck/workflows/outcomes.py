"""The real outcome of tests on a build, whatever their KNOWN-BUG marks excuse."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from pycheck.base.errors import InputError
from pycheck.base.progress import parallel_map, progress_bar
from pycheck.base.results import Result, Verdict
from pycheck.llvm.builds import Build
from pycheck.llvm.process import run_tool
from pycheck.suite.discovery import find_tests
from pycheck.suite.options import RunOptions
from pycheck.suite.runner import run_test
from pycheck.suite.source import absolute
from pycheck.workflows.faults import errors_of


@dataclass(frozen=True)
class Selection:
    """A test, or one function of it, as in `wmma.mir::c_overwritten`."""

    path: Path
    function: str | None = None

    @classmethod
    def parse(cls, text: str) -> Selection:
        path, _, function = text.partition("::")
        return cls(Path(path), function or None)

    def require_file(self) -> None:
        if not self.path.is_file():
            raise InputError("is not a test file", self.path)

    def __str__(self) -> str:
        return f"{self.path}::{self.function}" if self.function else str(self.path)


@dataclass(frozen=True)
class Trial:
    test: Path
    build: Build
    options: RunOptions

    def run(self) -> list[Result]:
        if self.test.suffix == ".py":
            return self._run_python()
        return run_test(self.test, self.build, self.options)

    def _run_python(self) -> list[Result]:
        """In a process of its own, since pytest imports a module only once."""
        options = self.options
        flags = ["--no-excuses", "-j1", *(f"-k{name}" for name in options.functions)]
        flags += [] if options.config.translate else ["--no-translate"]
        command = [sys.executable, "-m", "pycheck", "run", f"--llvm={self.build.bin}", "--json=-"]
        done = run_tool([*command, *flags, "--", self.test], timeout=None)
        try:
            results = msgspec.convert(json.loads(done.stdout)["results"], list[Result])
        except ValueError:
            results = [Result(file=str(self.test), verdict=Verdict.ERROR, reason=done.stderr)]
        return [msgspec.structs.replace(result, build=self.build.name) for result in results]


def tests_under(paths: Sequence[Path], builds: Sequence[Build]) -> list[Path]:
    """The lit tests that any of the builds has, and the Python tests."""
    lit = [test for build in builds for test in find_tests(paths, build)]
    python = [
        test
        for path in paths
        for name in ("test_*.py", "*_test.py")
        for test in sorted(path.rglob(name))
    ]
    return list(dict.fromkeys([*lit, *map(absolute, python)]))


def run_trials(trials: Sequence[Trial], jobs: int) -> list[list[Result]]:
    outcomes = []
    with progress_bar("running tests", len(trials)) as advance:
        for results in parallel_map(Trial.run, trials, min(jobs, len(trials))):
            outcomes.append(results)
            advance(1)
    return outcomes


def broken_rules(result: Result | None) -> set[str]:
    return {finding.rule for finding in errors_of(result)} if result else set()


def account(result: Result | None) -> str:
    """The verdict and its cause, on one line."""
    if result is None:
        return "not run"
    cause = ", ".join(sorted(broken_rules(result))) or result.reason.partition("\n")[0]
    return f"{result.verdict}: {cause}" if cause else result.verdict
