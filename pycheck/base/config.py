"""A project's `[tool.pycheck]` table, and where pycheck keeps its own files."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace
lazy from platformdirs import user_cache_path

from pycheck.base.errors import InputError
from pycheck.base.files import read_text
from pycheck.base.tables import convert_table

Mirror = Literal["debian", "debian-security", "debian-snapshot", "conda-forge"]


class WaitPolicy(Struct, frozen=True, kw_only=True, rename="kebab"):
    """What a user may tell the wait checker about code that the code does not say itself."""

    volatile: Literal["marked", "system", "device"] = "marked"
    """Which loads and stores must never be replayed, beside atomics: those that MIR marks
    volatile, those at system scope too, or those at device scope as well."""
    replay: Literal["auto", "multi", "single"] = "auto"
    """gfx1250's replay mode. `auto` is multi-group until the code itself says otherwise."""
    expert_scheduling: bool = False
    """Whether expert scheduling mode is already on when the code begins."""
    report_strict: bool = False
    """Whether to warn of waits that are stricter than needed."""


DEFAULT_POLICY = WaitPolicy()


class Config(Struct, frozen=True, kw_only=True, rename="kebab"):
    """The keys are described in docs/configuration.md."""

    llvm: tuple[str, ...] = ()
    suites: tuple[str, ...] = ("suites",)
    pin_folders: tuple[str, ...] = ("llvm-pins",)
    mirrors: dict[Mirror, str] = {}
    fixed: tuple[str, ...] | dict[str, tuple[str, ...]] = ()
    timeout: Annotated[float, Meta(gt=0, le=10**6)] = 120
    translate: bool = True
    substitutions: dict[str, str] = {}
    waits: WaitPolicy = DEFAULT_POLICY
    build_command: str | None = None
    cache_size_mib: Annotated[int, Meta(gt=0)] = 1024
    file: Path | None = None
    """The pyproject.toml that holds the table; None where there is no configuration."""

    @property
    def root(self) -> Path:
        """The folder that relative paths start from."""
        return self.file.parent if self.file else Path.cwd()

    def fixes_of(self, *names: str) -> frozenset[str]:
        """The known bugs that are fixed in the build that goes by these names."""
        if isinstance(self.fixed, dict):
            return frozenset(bug for name in names for bug in self.fixed.get(name, ()))
        return frozenset(self.fixed)


def load_config(start: Path | None = None) -> Config:
    """The nearest `[tool.pycheck]` at or above `start` (default: the current folder)."""
    start = (start or Path.cwd()).absolute()
    for folder in (start, *start.parents):
        file = folder / "pyproject.toml"
        if file.is_file() and (table := _read_table(file)) is not None:
            config = convert_table(table, Config, file, "[tool.pycheck]", reserved={"file"})
            return replace(config, file=file)
    return Config()


def _read_table(file: Path) -> object:
    try:
        tools = tomllib.loads(read_text(file)).get("tool")
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"is not valid TOML: {error}", file) from error
    return tools.get("pycheck") if isinstance(tools, dict) else None


def user_cache() -> Path:
    """Where installed builds live, with what is known about builds."""
    if home := os.environ.get("PYCHECK_HOME"):
        return Path(home).absolute()
    return user_cache_path("pycheck")


def results_cache() -> Path:
    return Path(os.environ.get("PYCHECK_CACHE_DIR") or user_cache() / "results").absolute()


def shipped(name: Literal["llvm-pins", "suites"]) -> Path:
    """A folder that comes with pycheck: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    installed = package / "shipped" / name
    return installed if installed.is_dir() else package.parent / name
