"""Turning what the user names into a base, a candidate, and the tests that come with it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pycheck.base.errors import PycheckError
from pycheck.base.files import read_text, write_atomically
from pycheck.llvm.builds import Build, find_build, resolve_builds
from pycheck.llvm.fingerprints import digest, file_digest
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
from pycheck.llvm.source.snapshot import TESTS, Snapshot, find_root
from pycheck.llvm.source.store import keep

_DIRECTIVE = re.compile(r"[-+]\s*(#|;|//)+\s*[A-Z][\w-]*(\(.*\)|\{\w+\})?:")
_FOR_AMDGPU = re.compile(r"RUN:.*(amdgcn|amdgpu|gfx\d)")


@dataclass(frozen=True)
class PatchedTest:
    name: str
    """Its path in LLVM's tree."""
    before: Path | None
    after: Path | None
    rewritten: tuple[str, ...]


@dataclass(frozen=True)
class _Side:
    name: str
    ready: Build | None = None
    source: Snapshot | None = None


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
        source = self._base.source or self._source_of_base()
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
        """The AMDGPU tests that the patches add, change or remove, written out in both forms."""
        if not (patched := self.patched):
            return []
        texts = {
            name: (patched.before.read(name), patched.after.read(name))
            for name in patched.changes(TESTS)
        }

        def write(folder: Path) -> None:
            for name, versions in texts.items():
                for side, text in zip(("before", "after"), versions, strict=True):
                    if text is not None:
                        write_atomically(folder / side / name, text)

        folder, tests = keep("tests", digest(texts), write), []
        for name, (old, new) in texts.items():
            if not _FOR_AMDGPU.search(f"{old}\n{new}"):
                self.notes.append(f"Not an AMDGPU test, so not run: {name}")
                continue
            lines = tuple(filter(_DIRECTIVE.match, patched.diff(name)))
            rewritten = lines if any(line.startswith("-") for line in lines) else ()
            before = None if old is None else folder / "before" / name
            after = None if new is None else folder / "after" / name
            tests.append(PatchedTest(name, before, after, rewritten))
        return tests

    def builds(self, tools: Sequence[str]) -> tuple[Build, Build]:
        base, builder = self._base, self.builder
        if self.patched:
            change = self._span or " + ".join(patch.name for patch in self.patches)
            base = _Side(base.name, base.ready, self.patched.before)
            candidate = _Side(f"{base.name} + {change}", source=self.patched.after)
        else:
            candidate = self._side(self.candidate or "")
        sides = (base, candidate)
        builder.tools = tuple(sorted({*builder.tools, *tools}))
        if any(side.ready and side.ready.assertions for side in sides):
            builder.full = True
        builder.match(*(side.source for side in sides if side.source and not side.ready))
        built = self._build(base), self._build(candidate)
        self.notes += [f"{name}: {how}" for name, how in builder.notes.items()]
        return built

    def _build(self, side: _Side) -> Build:
        """Where the other side has assertions, one with its source at hand is made to have them."""
        is_alike = not self.builder.full or self.builder.own_command
        if side.ready and (is_alike or side.ready.assertions or not side.source):
            return side.ready
        assert side.source
        try:
            return self.builder.build(side.source, side.name)
        except BuildError as error:
            raise PycheckError(f"{side.name} {error}") from None

    def _side(self, spec: str) -> _Side:
        config = self.builder.config
        try:
            place = find_build(spec, Path(), config)
        except PycheckError:
            if Path(spec).is_dir() and find_root(Path(spec)):
                return _Side(spec, source=self.builder.snapshot_of(Path(spec)))
            if not self._is_commit(spec):
                raise
            return _Side(spec, source=self._history.snapshot(spec))
        if isinstance(place, SourcePin):
            place.configure(self.builder)
            return _Side(spec, source=place.snapshot(self.builder))
        return _Side(spec, ready=resolve_builds([spec], config)[0])

    def _is_commit(self, spec: str) -> bool:
        if self.repository:
            return bool(self._history.repository.find(f"{spec}^{{commit}}"))
        with suppress(PycheckError):
            return bool(self._history.snapshot(spec))
        return False

    def _source_of_base(self) -> Snapshot:
        if self.source:
            return self.builder.snapshot_of(self.source)
        place = find_build(self.base, Path(), self.builder.config)
        found = None if isinstance(place, Path) else pin_snapshot(place, self.builder)
        if found := found or self._source_of_tools():
            return found
        raise PycheckError(
            f"patches need the source of the base, and '{self.base}' comes without it: give"
            " --source FOLDER, or name a commit or a source tree as the base"
        )

    def _source_of_tools(self) -> Snapshot | None:
        """A CMake build folder names its source; a distribution's build may be that of a pin."""
        build = self._base.ready
        assert build
        cache = build.bin.parent / "CMakeCache.txt"
        named = cache.is_file() and re.search(r"^LLVM_SOURCE_DIR:\w+=(.*)", read_text(cache), re.M)
        if named:
            return self.builder.snapshot_of(Path(named[1]))
        foundation = self.builder.foundation(str(build.version))
        if isinstance(foundation, str):
            return None
        same = {file_digest(llc) for llc in foundation.prefix.glob("*/llc") if llc.is_file()}
        return foundation.source if file_digest(build.tool("llc")) in same else None
