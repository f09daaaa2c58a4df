"""A pin's static libraries with the source that they came from, and when an overlay is sound.

An overlay replaces members of the back end's libraries and links the tools again. That equals a
full build if every other member would have come out the same. So the source may differ from the
pin's only inside the back end, its build rules only in their lists of sources, and nothing outside
may read the back end's files. `overlay.py` then rebuilds all that includes a changed file.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pycheck.base.errors import PycheckError
from pycheck.llvm.builds import Build
from pycheck.llvm.fingerprints import digest, remember
from pycheck.llvm.process import run_tool
from pycheck.llvm.source.cmake_lists import CMakeList
from pycheck.llvm.source.snapshot import BACK_END, Snapshot

_NEVER_COMPILED = re.compile(
    r"\.(md|rst|orig|rej|swp|pyc)$|~$|/\.(clang-\w+|git\w+)$|^llvm/bindings/"
    r"|^llvm/utils/(?!TableGen/)"
)
_LIBRARY_FOLDERS = ("llvm/include/", "llvm/lib/")
_TABLEGEN_FOLDERS = (
    "llvm/include/",
    "llvm/lib/CodeGenTypes/",
    "llvm/lib/Support/",
    "llvm/lib/TableGen/",
    "llvm/utils/TableGen/",
)


@dataclass(frozen=True)
class Foundation:
    build: Build
    prefix: Path
    """Holds the headers, the static libraries, llvm-config and llvm-tblgen."""
    source: Snapshot

    def program(self, name: str) -> Path:
        return self.prefix / "bin" / name

    def ask(self, *arguments: str) -> list[str]:
        """The words that llvm-config answers."""
        answer = run_tool([self.program("llvm-config"), *arguments], timeout=60)
        if answer.status:
            raise PycheckError(f"llvm-config of '{self.build.name}' failed: {answer.stderr}")
        return answer.stdout.split()

    @cached_property
    def key(self) -> str:
        return digest(self.build.fingerprint, self.source.content_of())

    def changes(self, source: Snapshot, tools: Sequence[str]) -> list[str]:
        """The differences from the pin's source that can reach these tools."""
        tool_folders = tuple(f"llvm/tools/{tool}/" for tool in tools)

        def matters(path: str) -> bool:
            if _NEVER_COMPILED.search(path):
                return False
            if path.startswith("llvm/tools/") and path.count("/") > 2:
                return path.startswith(tool_folders)
            # Vendored copies leave out whole folders that the libraries do not use.
            return path in source.inputs or path.startswith(_LIBRARY_FOLDERS)

        return list(filter(matters, source.changes_from(self.source)))

    def objection(self, source: Snapshot, tools: Sequence[str]) -> str | None:
        """Why an overlay of that source would not be sound."""
        changes = self.changes(source, tools)
        if outside := [path for path in changes if not path.startswith(BACK_END)]:
            more = f" and {len(outside) - 1} more" if outside[1:] else ""
            return f"it differs from {self.build.name} outside the back end: {outside[0]}{more}"
        for path in changes:
            if path.endswith(("CMakeLists.txt", ".cmake")):
                old, new = (CMakeList("", side.read(path) or "") for side in (self.source, source))
                if old.rules != new.rules:
                    return f"{path} changes more than a list of sources"
        if any(not path.endswith((".cpp", "CMakeLists.txt")) for path in changes):
            for reader in self._readers_of_back_end:
                return f"a header or table changes, and {reader} reads the back end's files"
        return None

    @cached_property
    def _readers_of_back_end(self) -> list[str]:
        def search() -> list[str]:
            pattern = r"^[^#/]*Target/AMDGPU|^[^#]*/lib/Target/AMDGPU|include.*Target/AMDGPU"
            found = self.source.grep(pattern, *_LIBRARY_FOLDERS)
            return [path for path in found if not path.startswith(BACK_END)]

        return remember(digest("back-end readers", self.key), list[str], search)

    def tablegen_for(self, source: Snapshot) -> Path | None:
        """The pin's llvm-tblgen, if that source would make the same one."""
        changes = source.changes_from(self.source)
        if any(path.startswith(_TABLEGEN_FOLDERS) for path in changes):
            return None
        return self.program("llvm-tblgen")
