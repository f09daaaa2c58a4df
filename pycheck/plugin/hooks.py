"""The pytest entry point. Until it is turned on it adds two options and does nothing else."""

from pathlib import Path

import pytest

from pycheck.base.config import Config, load_config
from pycheck.base.errors import PycheckError

_CONFIG = pytest.StashKey[Config]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pycheck")
    group.addoption(
        "--llvm",
        action="append",
        default=[],
        metavar="X",
        help="Run lit files and `llvm` tests on this pin, or bin, build or install folder.",
    )
    group.addoption("--pycheck", action="store_true", help="Likewise, on the default builds.")


def pytest_load_initial_conftests(early_config: pytest.Config, parser: pytest.Parser) -> None:
    given = vars(early_config.known_args_namespace)
    is_asked = bool(given.get("llvm") or given.get("pycheck"))
    here = [early_config.invocation_params.dir] if is_asked else []
    config = _first_config([*here, early_config.rootpath])
    if is_asked or config.file:
        from pycheck.plugin.settings import add_options

        add_options(parser.getgroup("pycheck"))
        early_config.stash[_CONFIG] = config


def pytest_configure(config: pytest.Config) -> None:
    if _CONFIG in config.stash:
        from pycheck.plugin.activation import activate

        activate(config, config.stash[_CONFIG])


def _first_config(folders: list[Path]) -> Config:
    try:
        return next((config for config in map(load_config, folders) if config.file), Config())
    except PycheckError as error:
        raise pytest.UsageError(str(error)) from error
