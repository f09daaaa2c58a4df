"""Overlay builds: compile what a change to the back end affects, and link it over a pin."""

import ctypes.util
import re
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from pycheck.base.errors import PycheckError
from pycheck.base.files import write_atomically
from pycheck.llvm.fingerprints import digest, file_digest
from pycheck.llvm.source.compilation import Compilation
from pycheck.llvm.source.foundation import Foundation
from pycheck.llvm.source.log import BuildLog, Command
from pycheck.llvm.source.snapshot import BACK_END, Snapshot
from pycheck.llvm.source.store import draft
from pycheck.llvm.source.toolchain import Toolchain

_DRIVER_TEMPLATE = "llvm/cmake/modules/llvm-driver-template.cpp.in"
_PUBLIC_CONFIG = '#include "llvm/Config/llvm-config.h"\n'
_LINKS_BACK_END = re.compile(r"AllTargets|TARGETS_TO_BUILD|AMDGPU|\ball\b")
_FILE_NAME = re.compile(r"[\w+.-]+(?=[\">])")


@dataclass(frozen=True)
class OverlayBuild:
    source: Snapshot
    toolchain: Toolchain
    foundation: Foundation

    @property
    def key(self) -> str:
        back_end = self.source.content_of(lambda path: path.startswith(BACK_END))
        return digest("overlay", self.foundation.key, self.toolchain.banner, back_end)

    def make(self, tools: Sequence[str], into: Path, log: BuildLog, jobs: int) -> None:
        linked = [tool for tool in tools if self._links_back_end(tool)]
        for tool in set(tools) - set(linked):
            (into / tool).symlink_to(self.foundation.build.tool(tool))
        folders = (BACK_END, *(f"llvm/tools/{tool}/" for tool in linked))
        with draft("scratch") as scratch:
            new = Compilation(
                self.source, scratch / "new", self.foundation, self.toolchain, log, jobs
            )
            old = replace(
                new, source=self.foundation.source, root=scratch / "old", _generated=set()
            )
            for side in (old, new):
                side.source.only(lambda path: path.startswith(folders)).check_out(side.root)
            tool_sources = {tool: _tool_sources(new, tool) for tool in linked}
            # Distributions link plugins such as Polly into their tools; no back-end test uses them.
            new.generated_file("llvm/Support/Extension.def").write_text("#undef HANDLE_EXTENSION\n")
            needed = new.dependencies([file for files in tool_sources.values() for file in files])
            objects = new.compile(_affected(old, new) | needed)
            libraries = _libraries(old, new, objects)
            for tool, files in tool_sources.items():
                self._link(new, [objects[file] for file in files], libraries, into / tool)

    def _links_back_end(self, tool: str) -> bool:
        rules = self.source.read(f"llvm/tools/{tool}/CMakeLists.txt") or ""
        return bool(_LINKS_BACK_END.search(rules))

    def _link(
        self, work: Compilation, objects: list[Path], libraries: list[Path], tool: Path
    ) -> None:
        linker = ["-fuse-ld=lld"] if self.toolchain.has_lld else []
        archives: Command = ["-Wl,--start-group", *libraries, "-Wl,--end-group"]
        options = ["-s", "-Wl,--gc-sections,--as-needed", "-pthread", *linker]
        inputs: Command = [*objects, *archives, *self._system_libraries()]
        work.log.run([self.toolchain.cxx, *options, *inputs, "-o", tool], work.root)

    def _system_libraries(self) -> list[str]:
        """Those that this machine has, by their run-time names: no -dev package is needed."""
        words = self.foundation.ask("--link-static", "--system-libs")
        names = [re.sub(r"^-l|^.*/lib|\.(so|a)\b.*", "", word) for word in words]
        names += ["curl", "curl-gnutls"]  # llvm-objdump can fetch debug information
        return [f"-l:{found}" for found in map(ctypes.util.find_library, names) if found]


def _tool_sources(work: Compilation, tool: str) -> list[str]:
    listed = work.lists[f"llvm/tools/{tool}/"]
    # Some tools include this private header, which is never installed, and use nothing of its own.
    write_atomically(work.root / listed.folder / "llvm/Config/config.h", _PUBLIC_CONFIG)
    if "GENERATE_DRIVER" not in listed.text:
        return listed.sources
    driver = f"{listed.folder}{tool}-driver.cpp"
    template = work.source.read(_DRIVER_TEMPLATE) or ""
    (work.root / driver).write_text(template.replace("@TOOL_NAME@", tool.replace("-", "_")))
    return [*listed.sources, driver]


def _back_end_sources(work: Compilation) -> dict[str, str]:
    """The library of each source file."""
    return {
        source: listed.library
        for listed in work.lists.values()
        if listed.library and listed.folder.startswith(BACK_END)
        for source in listed.sources
    }


def _affected(old: Compilation, new: Compilation) -> dict[str, list[str]]:
    """The sources that are new or read a changed file, with what they read.

    Files are told by name alone, so that one which hides another on the search path counts too.
    """
    paths = [path for path in new.source.changes_from(old.source) if path.startswith(BACK_END)]
    sources = _back_end_sources(new)
    changed = _names([*paths, *sources.keys() - _back_end_sources(old).keys()])
    if any(name.endswith(".td") for name in changed):
        changed |= _changed_tables(old, new)
    reached = _mentioning(new.root / BACK_END, changed)
    # What a definition file mentions may end up in any table.
    anywhere = any(name.endswith((".td", ".inc")) for name in reached)
    suspects = [path for path in sources if anywhere or PurePosixPath(path).name in reached]
    dependencies = new.dependencies(suspects)
    return {source: read for source, read in dependencies.items() if _names(read) & changed}


def _names(paths: Collection[str]) -> set[str]:
    return {PurePosixPath(path).name for path in paths}


def _changed_tables(old: Compilation, new: Compilation) -> set[str]:
    before, after = (
        {(name, file_digest(file)) for name, file in side.generate(side.tables).items()}
        for side in (old, new)
    )
    return {name for name, _ in before ^ after}


def _mentioning(folder: Path, names: set[str]) -> set[str]:
    """The names, and those of all files that lead to one. Only these need the compiler's scan."""
    mentions = [
        (file.name, set(_FILE_NAME.findall(file.read_text(errors="replace"))))
        for file in folder.rglob("*")
        if file.is_file()
    ]
    reached = set(names)
    while more := {name for name, mentioned in mentions if mentioned & reached} - reached:
        reached |= more
    return reached


def _libraries(old: Compilation, new: Compilation, objects: dict[str, Path]) -> list[Path]:
    """The pin's libraries, with copies in place of those whose members change."""
    foundation = new.foundation
    archives = {file.stem[3:]: file for file in sorted(foundation.prefix.glob("lib/libLLVM*.a"))}
    before, after = _back_end_sources(old), _back_end_sources(new)
    for library in sorted(set(before.values())):
        members = {f"{PurePosixPath(s).name}.o": s for s in before if before[s] == library}
        stale = [m for m, s in members.items() if s in objects or after.get(s) != library]
        fresh = [file for source, file in objects.items() if after.get(source) == library]
        if not stale and not fresh:
            continue
        copy = archives[library] = Path(shutil.copy(archives[library], new.root))
        if set(new.log.run(["ar", "t", copy], new.root).split()) != members.keys():
            raise PycheckError(
                f"{copy.name} of '{foundation.build.name}' does not match its source"
            )
        new.log.run(["ar", "dS", copy, *stale], new.root)
        new.log.run(["ar", "rs", copy, *fresh], new.root)
    return list(archives.values())
