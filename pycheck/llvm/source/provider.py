"""Pins that are built from source: a commit, a source tree or another pin, with any patches."""

import re
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Literal

from pycheck.base.config import Config
from pycheck.base.errors import InputError
from pycheck.llvm.pins.catalogue import find_pin, unknown_pin_hint
from pycheck.llvm.pins.model import Installation, Pin
from pycheck.llvm.source.builder import Builder
from pycheck.llvm.source.git import Repository
from pycheck.llvm.source.history import History, fetch
from pycheck.llvm.source.patches import apply_patches, read_patches
from pycheck.llvm.source.snapshot import Snapshot
from pycheck.llvm.source.tools import tools_for

_REMOTE = re.compile(r"\w+://|[\w.-]+@[\w.-]+:")


class SourcePin(Pin, frozen=True, kw_only=True):
    """The keys are described in docs/source-builds.md."""

    path_keys: ClassVar[tuple[str, ...]] = ("repository", "tree", "patches")

    repository: str | None = None
    commit: str | None = None
    tree: str | None = None
    base: str | None = None
    subfolder: str | None = None
    patches: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    full: bool = False
    command: str | None = None
    optimization: Literal[0, 1, 2, 3] = 0
    cmake_options: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if sum(place is not None for place in (self.repository, self.tree, self.base)) != 1:
            raise ValueError("give one of 'repository', 'tree' and 'base'")
        if (self.repository is None) != (self.commit is None):
            raise ValueError("'repository' and 'commit' go together")

    def install(self, config: Config) -> Installation:
        tools = tools_for(config.root / suite for suite in config.suites)
        builder = self.configured(Builder(config, tools))
        build = builder.build(self.snapshot(builder), self.name)
        return Installation(build.bin, build.locked, build.origin)

    def configured(self, builder: Builder) -> Builder:
        """A builder like that one, which also works as this pin asks."""
        return replace(
            builder,
            tools=tuple(sorted({*builder.tools, *self.tools})),
            full=builder.full or self.full,
            command=builder.command or self.command,
            optimization=self.optimization,
            cmake_options=self.cmake_options,
        )

    def snapshot(self, builder: Builder, users: tuple[Path, ...] = ()) -> Snapshot:
        """Its source, patched. `users` are the pins that build on it."""
        if self.file in users:
            raise InputError("is its own base", self.file)
        patches = read_patches([self._path(patch) for patch in self.patches])
        return apply_patches(self._unpatched(builder, (*users, self.file)), patches).after

    def _unpatched(self, builder: Builder, users: tuple[Path, ...]) -> Snapshot:
        if self.repository and self.commit:
            if _REMOTE.match(self.repository):
                repository, commit = fetch(self.repository, self.commit)
            else:
                repository, commit = Repository.at(self._path(self.repository)), self.commit
            return History(repository, self.subfolder).snapshot(commit)
        if self.tree is not None:
            return builder.snapshot_of(self._path(self.tree) / (self.subfolder or ""))
        if not (base := find_pin(self.base or "", builder.config)):
            hint = unknown_pin_hint(self.base or "", builder.config)
            raise InputError(f"its base '{self.base}' is not a pin {hint}", self.file)
        if source := pin_snapshot(base, builder, users):
            return source
        raise InputError(f"its base '{self.base}' comes without its source", self.file)

    def _path(self, path: str) -> Path:
        return self.file.parent / Path(path).expanduser()


def pin_snapshot(pin: Pin, builder: Builder, users: tuple[Path, ...] = ()) -> Snapshot | None:
    """The source of any pin that has one."""
    if isinstance(pin, SourcePin):
        return pin.snapshot(builder, users)
    root = pin.source(builder.config)
    return builder.snapshot_of(root) if root else None
