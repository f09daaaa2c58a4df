"""Turning what the user names into a base, a candidate, and the tests that come with it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from pycheck.base.errors import PycheckError
from pycheck.base.files import read_text
from pycheck.llvm.builds import Build, find_build, resolve_builds
from pycheck.llvm.fingerprints import file_digest
from pycheck.llvm.source.builder import Builder
from pycheck.llvm.source.git import Repository
from pycheck.llvm.source.history import History
from pycheck.llvm.source.log import BuildError
from pycheck.llvm.source.patches import (
    Conflict,
    Patched,
    apply_patches,
    prerequisites,
    range_patch,
    read_patches,
)
from pycheck.llvm.source.provider import SourcePin, pin_snapshot
from pycheck.llvm.source.snapshot import Snapshot, find_root
from pycheck.workflows.gate.patched_tests import PatchedTest, patched_tests


@dataclass(frozen=True)
class _Side:
    name: str
    builder: Builder
    ready: Build | None = None
    source: Snapshot | None = None

    def build(self) -> Build:
        """A ready build without assertions gives way if its source is built in full anyway."""
        builder, ready = self.builder, self.ready
        if ready and (
            ready.assertions or not self.source or not builder.full or builder.own_command
        ):
            return ready
        assert self.source
        try:
            return builder.build(self.source, self.name)
        except BuildError as error:
            raise PycheckError(f"{self.name} {error}") from None


@dataclass
class Backport:
    builder: Builder
    base: str
    candidate: str | None = None
    """A build, a source tree, a commit or a range of commits."""
    patches: Sequence[Path] = ()
    repository: Path | None = None
    subfolder: str | None = None
    source: Path | None = None
    """The source of a base that is a folder of tools."""
    notes: list[str] = field(default_factory=list)

    @cached_property
    def _history(self) -> History:
        return History(Repository.at(self.repository or Path()), self.subfolder)

    @cached_property
    def _base(self) -> _Side:
        return self._side(self.base)

    @cached_property
    def _span(self) -> str | None:
        text = self.candidate or ""
        return text if re.search(r"[^./]\.\.(?!/)", text) and not Path(text).exists() else None

    @cached_property
    def patched(self) -> Patched | None:
        """None if the candidate is not made by patching the base."""
        if self._span:
            patches = [range_patch(self._history, self._span)]
        elif not (patches := read_patches(self.patches)):
            return None
        source = self._source_of(self._base.ready) if self._base.ready else self._base.source
        assert source
        try:
            patched = apply_patches(source, patches)
        except Conflict as conflict:
            raise PycheckError(f"{conflict}{self._advice(conflict, source)}") from None
        if patched.left_out:
            self.notes.append(
                f"Not part of the base's source, so left out: {', '.join(patched.left_out)}"
            )
        return patched

    def _advice(self, conflict: Conflict, source: Snapshot) -> str:
        if self.repository or self._span:
            history = self._history
        elif source.commit:
            history = History(source.repository)
        else:
            return "\n\nWith --repo, pycheck looks for the commits that it needs first."
        found = prerequisites(conflict, source, history)
        return "\n  ".join(["\n\nLikely prerequisites, oldest first:", *found]) if found else ""

    @cached_property
    def tests(self) -> list[PatchedTest]:
        tests, others = patched_tests(self.patched) if self.patched else ([], [])
        self.notes += [f"Not an AMDGPU test, so not run: {name}" for name in others]
        return tests

    def builds(self, tools: Sequence[str]) -> tuple[Build, Build]:
        sides = self._sides()
        sources = [side.source for side in sides if side.source and not side.ready]
        full = any(side.builder.full or (side.ready and side.ready.assertions) for side in sides)
        for builder in (side.builder for side in sides):
            builder.tools, builder.full = (
                tuple(sorted({*builder.tools, *tools})),
                builder.full or full,
            )
            builder.match(*sources)
        base, candidate = (side.build() for side in sides)
        self.notes += [f"{name}: {how}" for name, how in self.builder.notes.items()]
        if base.assertions != candidate.assertions:
            self.notes.append("Only one build has assertions, which alone can change a verdict.")
        return base, candidate

    def _sides(self) -> tuple[_Side, _Side]:
        base = self._base
        if not self.patched:
            return base, self._side(self.candidate or "")
        change = self._span or " + ".join(patch.name for patch in self.patches)
        candidate = _Side(f"{base.name} + {change}", base.builder, source=self.patched.after)
        return replace(base, source=self.patched.before), candidate

    def _side(self, spec: str) -> _Side:
        builder = self.builder
        try:
            place = find_build(spec, Path(), builder.config)
        except PycheckError:
            if Path(spec).is_dir() and find_root(Path(spec)):
                return _Side(spec, builder, source=builder.snapshot_of(Path(spec)))
            if not self._is_commit(spec):
                raise
            return _Side(spec, builder, source=self._history.snapshot(spec))
        if isinstance(place, SourcePin):
            builder = place.configured(builder)
            return _Side(spec, builder, source=place.snapshot(builder))
        return _Side(spec, builder, ready=resolve_builds([spec], builder.config)[0])

    def _is_commit(self, spec: str) -> bool:
        if self.repository:
            return bool(self._history.repository.find(f"{spec}^{{commit}}"))
        with suppress(PycheckError):
            return bool(self._history.snapshot(spec))
        return False

    def _source_of(self, base: Build) -> Snapshot:
        place = find_build(self.base, Path(), self.builder.config)
        if self.source:
            found: Snapshot | None = self.builder.snapshot_of(self.source)
        else:
            found = None if isinstance(place, Path) else pin_snapshot(place, self.builder)
        if not (found := found or self._source_of_tools(base)):
            raise PycheckError(
                f"patches need the source of the base, and '{self.base}' comes without it: give"
                " --source FOLDER, or name a commit or a source tree as the base"
            )
        if found.version not in (None, base.version.base_version):
            raise PycheckError(
                f"'{self.base}' is LLVM {base.version}, but its source is {found.version}"
            )
        return found

    def _source_of_tools(self, build: Build) -> Snapshot | None:
        """A CMake build folder names its source; a distribution's build may be that of a pin."""
        cache = build.bin.parent / "CMakeCache.txt"
        named = cache.is_file() and re.search(r"^LLVM_SOURCE_DIR:\w+=(.*)", read_text(cache), re.M)
        if named:
            return self.builder.snapshot_of(Path(named[1]))
        foundation = self.builder.foundation(str(build.version))
        if isinstance(foundation, str):
            return None
        same = {file_digest(llc) for llc in foundation.prefix.glob("*/llc") if llc.is_file()}
        return foundation.source if file_digest(build.tool("llc")) in same else None
