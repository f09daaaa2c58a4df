"""The plugin's options, and what one pytest process makes of them."""

import argparse
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pytest
from msgspec.structs import replace

from pycheck.base.config import Config
from pycheck.base.errors import PycheckError
from pycheck.base.results import Result
from pycheck.llvm.builds import Build, resolve_builds
from pycheck.suite.adapter.config import Suites
from pycheck.suite.options import RunOptions
from pycheck.suite.runner import Runner
from pycheck.suite.shards import Shard


@dataclass
class Settings:
    llvm: list[str]
    options: RunOptions
    shard: Shard | None = None
    fetched: dict[tuple[Path, Runner], list[Result]] = field(default_factory=dict)
    """What `pycheck run` found in the cache as it weighed up the work."""

    @cached_property
    def builds(self) -> list[Build]:
        """Found, and installed if need be, only once a test wants them."""
        return resolve_builds(list(dict.fromkeys(self.llvm)), self.options.config)

    @cached_property
    def runners(self) -> list[Runner]:
        return [Runner(build, self.options) for build in self.builds]

    @property
    def suites(self) -> Suites:
        """The lit configurations that decide which files are tests."""
        return self.runners[0].suites


SETTINGS = pytest.StashKey[Settings]()


def add_options(group: pytest.OptionGroup) -> None:
    flags = {
        "--verify": "Act as `VERIFY: all` everywhere.",
        "--no-cache": "Use no stored results.",
        "--no-translate": "Give each build the input as it is written.",
    }
    for flag, text in flags.items():
        group.addoption(flag, action="store_true", help=text)
    group.addoption("--json", metavar="FILE", help="Write pycheck's results as JSON.")
    group.addoption("--shard", metavar="K/N", help="Run the Kth of N equal parts.")
    group.addoption(
        "--run-line", action="append", type=int, default=[], metavar="N", help="Only this RUN line."
    )
    group.addoption(
        "--function", action="append", default=[], metavar="NAME", help="Only this function."
    )
    # `pycheck run` hands its workers the configuration as its own options have amended it.
    group.addoption("--pycheck-options", help=argparse.SUPPRESS)
    # In place of arguments: pytest-xdist sends a remote worker no path that it has not copied.
    group.addoption("--pycheck-targets", type=json.loads, help=argparse.SUPPRESS)


def settings_from(config: pytest.Config, project: Config) -> Settings:
    given = config.option
    options = RunOptions(
        config=replace(project, translate=project.translate and not given.no_translate),
        verify=given.verify,
        cache=not given.no_cache,
        runs=tuple(given.run_line),
        functions=tuple(given.function),
    )
    if given.pycheck_options:
        options = RunOptions.from_json(given.pycheck_options)
    try:
        return Settings(given.llvm, options, Shard.parse(given.shard) if given.shard else None)
    except PycheckError as error:
        raise pytest.UsageError(str(error)) from error
