"""Getting a build of some source: from the store, as an overlay where that is sound, or in full."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from pycheck.base.config import Config
from pycheck.base.progress import usable_cores
from pycheck.llvm.builds import Build, resolve_builds
from pycheck.llvm.pins.catalogue import find_pin
from pycheck.llvm.pins.model import BinaryPin, this_platform
from pycheck.llvm.source.foundation import Foundation
from pycheck.llvm.source.full import CommandBuild, FullBuild
from pycheck.llvm.source.history import History
from pycheck.llvm.source.log import build_log
from pycheck.llvm.source.overlay import OverlayBuild
from pycheck.llvm.source.snapshot import Snapshot, folder_snapshot
from pycheck.llvm.source.store import draft, locked, say, shelf
from pycheck.llvm.source.toolchain import find_toolchain
from pycheck.llvm.source.tools import can_build

Recipe = OverlayBuild | FullBuild | CommandBuild


@dataclass
class Builder:
    config: Config
    tools: tuple[str, ...] = ("llc",)
    jobs: int = field(default_factory=usable_cores)
    full: bool = False
    """Never makes an overlay."""
    command: str | None = None
    """The user's own, in place of the configuration's."""
    optimization: int = 0
    cmake_options: tuple[str, ...] = ()
    notes: dict[str, str] = field(default_factory=dict)
    """How each build was come by, by its name."""
    _foundations: dict[str | None, Foundation | str] = field(default_factory=dict)

    @property
    def own_command(self) -> str | None:
        return self.command or self.config.build_command

    def snapshot_of(self, folder: Path) -> Snapshot:
        return folder_snapshot(folder, whole=bool(self.own_command))

    def build(self, source: Snapshot, name: str) -> Build:
        """Raises BuildError if the source does not build."""
        recipe, how = self._choose(source)
        if isinstance(recipe, Build):
            self.notes[name] = how
            return Build(name, recipe.bin, locked=recipe.locked, origin=recipe.origin)
        key = recipe.key
        with locked(shelf("locks", key)):
            bin = shelf("builds", key) / "bin"
            if missing := [tool for tool in self._tools_of(source) if not (bin / tool).exists()]:
                say(f"building {name}: {how}")
                started = time.monotonic()
                self._make(recipe, missing, bin)
                say(f"built {name} in {time.monotonic() - started:.0f} s: {bin}")
        self.notes[name] = how
        origin = History(source.repository).show(source.commit, "%cs %H") if source.commit else ""
        return Build(name, bin, locked=None if self.own_command else key, origin=origin)

    def match(self, *sources: Snapshot) -> None:
        """Builds all in full from now on if one of these must be.

        A full build has assertions and an overlay has none, so they cannot be compared.
        """
        for source in sources:
            recipe, how = self._choose(source)
            if isinstance(recipe, FullBuild) and not self.full:
                say(how)
                self.full = True
                self.notes["all"] = how

    def _make(self, recipe: Recipe, tools: list[str], bin: Path) -> None:
        with draft("builds") as new, build_log(recipe.key) as log:
            recipe.make(tools, new, log, self.jobs)
            bin.mkdir(parents=True, exist_ok=True)
            for tool in tools:
                (new / tool).rename(bin / tool)

    def _tools_of(self, source: Snapshot) -> list[str]:
        return [tool for tool in self.tools if tool == "llc" or can_build(source, tool)]

    def _choose(self, source: Snapshot) -> tuple[Recipe | Build, str]:
        if command := self.own_command:
            return CommandBuild(source, command, self.config.root), "by the given build command"
        foundation = self.foundation(source.version)
        if self.full or self.optimization or self.cmake_options:
            how = "full build"
        elif isinstance(foundation, str):
            how = f"full build, as {foundation}"
        elif objection := foundation.objection(source, self.tools):
            how = f"full build, as {objection}"
        elif not foundation.changes(source, self.tools):
            return foundation.build, f"the pin {foundation.build.name}, which has the same source"
        else:
            overlay = OverlayBuild(source, find_toolchain("ar"), foundation)
            return overlay, f"overlay on {foundation.build.name}"
        toolchain = find_toolchain("cmake", "ninja")
        tablegen = None if isinstance(foundation, str) else foundation.tablegen_for(source)
        return FullBuild(source, toolchain, self.optimization, self.cmake_options, tablegen), how

    def foundation(self, version: str | None) -> Foundation | str:
        """The pin for source of that version, or why there is none."""
        if version not in self._foundations:
            self._foundations[version] = self._find_foundation(version)
        return self._foundations[version]

    def _find_foundation(self, name: str | None) -> Foundation | str:
        lack = f"no pin has both the source and the static libraries of {name or 'this version'}"
        if not name or not (pin := find_pin(name, self.config)):
            return lack
        if isinstance(pin, BinaryPin) and pin.platform != this_platform():
            return f"the pin {pin.name} is for {pin.platform}"
        find_toolchain()  # before hundreds of megabytes are fetched for it
        root = pin.source(self.config)
        prefix = root and pin.development(self.config)
        if not root or not prefix:
            return lack
        [build] = resolve_builds([str(pin.file)], self.config)
        return Foundation(replace(build, name=pin.name), prefix, folder_snapshot(root))
