"""Generating an overlay's tables and compiling its files, each at most once for its content."""

import re
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from pycheck.base.progress import progress_bar
from pycheck.llvm.fingerprints import digest, file_digest
from pycheck.llvm.source.cmake_lists import CMakeList, Table
from pycheck.llvm.source.foundation import Foundation
from pycheck.llvm.source.log import BuildLog, Command
from pycheck.llvm.source.snapshot import BACK_END, Snapshot
from pycheck.llvm.source.store import keep
from pycheck.llvm.source.toolchain import Toolchain

_GENERATED = "generated"
# Tables cite the lines of their definitions, so one added line would seem to change them all.
_CITATION = re.compile(rb"// \S+\.td:\d+$", re.MULTILINE)


@dataclass
class Compilation:
    """A scratch copy of the back end and some tools. Commands run at its top."""

    source: Snapshot
    root: Path
    foundation: Foundation
    toolchain: Toolchain
    log: BuildLog
    jobs: int
    _generated: set[Table] = field(default_factory=set)

    @cached_property
    def lists(self) -> dict[str, CMakeList]:
        """By folder."""
        paths = sorted(self.root.glob("llvm/**/CMakeLists.txt"))
        folders = {f"{path.parent.relative_to(self.root)}/": path for path in paths}
        return {name: CMakeList(name, path.read_text()) for name, path in folders.items()}

    @cached_property
    def tables(self) -> list[Table]:
        return [table for listed in self.lists.values() for table in listed.tables]

    @cached_property
    def flags(self) -> list[str]:
        foundation = self.foundation
        # Private headers may lay classes out by NDEBUG, which llvm-config leaves unsaid.
        debug = "-UNDEBUG" if foundation.build.assertions else "-DNDEBUG"
        given = [
            word for word in foundation.ask("--cxxflags") if word.startswith(("-D", "-f", "-s"))
        ]
        folders = [f"-I{_GENERATED}", f"-I{BACK_END}", f"-isystem{foundation.prefix}/include"]
        return [*given, debug, "-O0", "-w", "-fPIC", *folders]

    def generate(self, tables: Iterable[Table]) -> dict[str, Path]:
        """Puts the tables where the compiler looks, and returns their files by name."""
        tables = list(tables)
        folders = self._each("generating tables", self._generate, tables)
        files = {file.name: file for folder in folders for file in folder.iterdir()}
        for name, file in files.items():
            link = self.generated_file(name)
            link.unlink(missing_ok=True)
            link.symlink_to(file)
        self._generated.update(tables)
        return files

    def generated_file(self, name: str) -> Path:
        file = self.root / _GENERATED / name
        file.parent.mkdir(parents=True, exist_ok=True)
        return file

    def _generate(self, table: Table) -> Path:
        def fill(folder: Path) -> None:
            command: Command = [
                self.foundation.program("llvm-tblgen"),
                *table.arguments,
                "--no-warn-on-unused-template-args",
                f"-I{table.folder}",
                f"-I{self.foundation.prefix}/include",
                table.folder + table.definitions,
                f"-o={folder / table.output}",
            ]
            self.log.run(command, self.root)
            for file in folder.iterdir():
                file.write_bytes(_CITATION.sub(b"", file.read_bytes()))

        definitions = self.source.content_of(
            lambda path: path.startswith(table.folder) and path.endswith(".td")
        )
        return keep("tables", digest(self.foundation.key, table, definitions), fill)

    def dependencies(self, sources: Sequence[str]) -> dict[str, list[str]]:
        """What the compiler reads for each file. Only the tables that it asks for are generated."""
        while True:
            found = self._each("reading dependencies", self._scan, sources)
            names = {PurePosixPath(path).name for paths in found for path in paths}
            asked = {table for table in self.tables if any(map(table.makes, names))}
            if asked <= self._generated:
                return dict(zip(sources, found, strict=True))
            self.generate(asked - self._generated)

    def _scan(self, source: str) -> list[str]:
        command = [self.toolchain.cxx, *self.flags, "-MM", "-MG", "-MT", "object", source]
        return self.log.run(command, self.root).partition("object:")[2].replace("\\\n", "").split()

    def compile(self, dependencies: dict[str, list[str]]) -> dict[str, Path]:
        """The object file of each source, named as CMake would name it."""
        read = {path for paths in dependencies.values() for path in paths}
        contents = {p: file_digest(self.root / p) for p in read if (self.root / p).exists()}

        def compile_one(source: str) -> Path:
            name = f"{PurePosixPath(source).name}.o"
            inputs = [(path, contents.get(path)) for path in dependencies[source]]
            key = digest(self.foundation.key, self.toolchain.banner, self.flags, inputs)
            command = [self.toolchain.cxx, *self.flags, "-c", source, "-o"]
            return (
                keep("objects", key, lambda new: self.log.run([*command, new / name], self.root))
                / name
            )

        sources = list(dependencies)
        return dict(zip(sources, self._each("compiling", compile_one, sources), strict=True))

    def _each[Item, Made](
        self, title: str, work: Callable[[Item], Made], items: Sequence[Item]
    ) -> list[Made]:
        pool = ThreadPoolExecutor(self.jobs)
        made = []
        try:
            with progress_bar(title, len(items)) as advance:
                for product in pool.map(work, items):
                    made.append(product)
                    advance(1)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # closing the log ends what still runs
        return made
