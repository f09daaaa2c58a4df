"""Which program a RUN line's word stands for on one build."""

import os
import platform
import re
import sys
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from pycheck.base.errors import PycheckError
from pycheck.llvm.builds import Build
from pycheck.llvm.fingerprints import digest, program_fingerprint
from pycheck.suite.commands import Command

# Never taken from PATH, where they would be another LLVM's.
_LLVM_TOOL = re.compile(r"llc|opt|lli|llvm-[\w-]+|yaml2obj|obj2yaml|FileCheck|split-file|count")
# The `filecheck` package's. It would take any other for the name of a file.
_PACKAGE_FLAGS = re.compile(
    r"--?(check-prefix(es)?|comment-prefixes|input-file|strict-whitespace|enable-var-scope"
    r"|match-full-lines|allow-empty|dump-input|D\w+)(=.*)?"
)
_COUNT = 'n=$(wc -l); [ "$n" -eq "$1" ] || { echo "Expected $1 lines, got $n." >&2; exit 1; }'


@dataclass(frozen=True)
class Program:
    words: tuple[str, ...]
    origin: str
    """For the report."""
    is_own: bool = False

    @property
    def is_filecheck_package(self) -> bool:
        return self.words[1:] == ("-m", "filecheck")


class Toolbox:
    """A build's tools, with stand-ins for the testing tools that it lacks."""

    def __init__(self, build: Build) -> None:
        self.build = build
        self._programs: dict[str, Program] = {}
        self._fingerprints: dict[str, str | None] = {}

    def llvm_tool(self, command: Command, configured_folder: str | None) -> str | None:
        """The tool of this build that the command means, or None for any other program."""
        folder, _, name = command.words[0].rpartition("/")
        if folder in ("", str(self.build.bin), configured_folder) and _LLVM_TOOL.fullmatch(name):
            return name
        return None

    def program(self, tool: str) -> Program:
        if tool not in self._programs:
            self._programs[tool] = self._find(tool)
        return self._programs[tool]

    def filecheck_for(self, checks: str) -> Program:
        program = self.program("FileCheck")
        if program.is_filecheck_package and "[[#" in checks:
            raise _package_lacks("numeric variables")
        return program

    def resolve(self, command: Command, tool: str | None) -> Command:
        if command.words[0] == "pycheck":  # this one, though its environment be not on PATH
            return replace(command, words=(sys.executable, "-m", *command.words))
        if tool is None:
            return command
        program = self.program(tool)
        if program.is_filecheck_package:
            _refuse_what_the_package_lacks(command)
        return replace(command, words=(*program.words, *command.words[1:]))

    def fingerprint(self, tool: str) -> str | None:
        """As it was when first asked for. None if the tool is missing or cannot be known."""
        if tool not in self._fingerprints:
            self._fingerprints[tool] = self._fingerprint(tool)
        return self._fingerprints[tool]

    def is_unchanged(self, tool: str) -> bool:
        """A tool can be rebuilt while its tests run."""
        before = self._fingerprints.pop(tool, None)
        return before is not None and before == self.fingerprint(tool)

    def _fingerprint(self, tool: str) -> str | None:
        try:
            program = self.program(tool)
            if program.is_own:
                return self.build.tool_fingerprint(tool)
            if tool == "count":
                return digest(_COUNT)
            if program.is_filecheck_package:
                return None
            return program_fingerprint(Path(program.words[0]), os.getenv("LD_LIBRARY_PATH", ""))
        except PycheckError, OSError:
            return None

    def _find(self, tool: str) -> Program:
        if own := self.build.find_tool(tool):
            return Program((str(own),), "the build's own", is_own=True)
        if self._wheel and (self._wheel / tool).is_file():
            return Program((str(self._wheel / tool),), "LLVM's, from llvm-testing-tools")
        if tool == "FileCheck":
            return Program((sys.executable, "-m", "filecheck"), "the filecheck package")
        if tool == "count":
            return Program(("/bin/sh", "-c", _COUNT, "count"), "pycheck's own")
        raise PycheckError(f"LLVM build '{self.build.name}' has no {tool} in {self.build.bin}")

    @cached_property
    def _wheel(self) -> Path | None:
        """llvm-testing-tools installs anywhere, but holds binaries for x86-64 Linux alone."""
        spec = find_spec("llvm_testing_tools")
        if not (spec and spec.origin) or (sys.platform, platform.machine()) != ("linux", "x86_64"):
            return None
        return Path(spec.origin).parent / "binaries"


def _refuse_what_the_package_lacks(command: Command) -> None:
    for word in command.words[1:]:
        if word.startswith("-") and not _PACKAGE_FLAGS.fullmatch(word):
            raise _package_lacks(word.partition("=")[0])


def _package_lacks(what: str) -> PycheckError:
    remedy = "use a build with its own FileCheck, or install llvm-testing-tools"
    return PycheckError(f"the filecheck package has no {what}: {remedy}")
