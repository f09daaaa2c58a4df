"""The little of a CMakeLists.txt that an overlay needs: a library's sources, and its tables."""

import re
import shlex
from dataclasses import dataclass

_COMMENT = re.compile(r"#.*")
_CALL = re.compile(r"(\w+)\s*\(([^()]*)\)")


@dataclass(frozen=True)
class Table:
    """One run of llvm-tblgen."""

    folder: str
    definitions: str
    output: str
    arguments: tuple[str, ...]

    def makes(self, name: str) -> bool:
        """Some tables come in parts, whose names start with theirs."""
        return name.endswith(".inc") and name.startswith(self.output.removesuffix(".inc"))


@dataclass(frozen=True)
class CMakeList:
    folder: str
    text: str

    def _calls(self) -> list[tuple[str, list[str]]]:
        calls = _CALL.findall(_COMMENT.sub("", self.text))
        return [(name, shlex.split(arguments)) for name, arguments in calls]

    @property
    def library(self) -> str | None:
        for name, arguments in self._calls():
            if name == "add_llvm_target":
                return f"LLVM{arguments[0]}"
            if name == "add_llvm_component_library":
                return arguments[0]
        return None

    @property
    def sources(self) -> list[str]:
        calls = [words for name, words in self._calls() if name.startswith("add_llvm_")]
        return [self.folder + word for words in calls for word in words if word.endswith(".cpp")]

    @property
    def tables(self) -> list[Table]:
        tables, definitions = [], ""
        for name, words in self._calls():
            if name == "set" and words[0] == "LLVM_TARGET_DEFINITIONS":
                definitions = words[1]
            elif name == "tablegen":
                tables.append(Table(self.folder, definitions, words[1], tuple(words[2:])))
        return tables

    @property
    def rules(self) -> list[str]:
        """All that it says besides which sources a library has."""
        text = _CALL.sub(_without_sources, _COMMENT.sub("", self.text))
        return text.split()


def _without_sources(call: re.Match[str]) -> str:
    return re.sub(r"[\w/.-]+\.cpp\b", "", call[0]) if call[1].startswith("add_llvm_") else call[0]
