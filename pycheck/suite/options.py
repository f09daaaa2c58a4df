"""How to run a test."""

import json
import shlex
from fnmatch import fnmatchcase

import msgspec

from pycheck.base.config import Config
from pycheck.suite.commands import Command


class RunOptions(msgspec.Struct, frozen=True, kw_only=True):
    config: Config = Config()
    verify: bool = False
    """Acts as `VERIFY: all` on every RUN line that runs a code generator."""
    checkers: bool = True
    """False leaves VERIFY out, so that only CHECK and ASSERT lines judge."""
    filecheck: bool = True
    """False only notes what each FileCheck would be fed, for writing CHECK lines."""
    excuses: bool = True
    """False ignores KNOWN-BUG and XFAIL, and so gives the real outcome."""
    cache: bool = True
    keep_output: bool = False
    """Fills `Result.output` even where nothing is wrong."""
    runs: tuple[int, ...] = ()
    """The RUN lines to run, counted from 1; all if empty."""
    functions: tuple[str, ...] = ()
    """Shell patterns for the functions to judge; all if empty."""

    @property
    def substitutions(self) -> dict[str, str]:
        """The configured ones. A value that starts with `./` or `../` starts from the project."""
        root = shlex.quote(str(self.config.root))
        return {
            f"%{name.removeprefix('%')}": f"{root}/{value}"
            if value.startswith(("./", "../"))
            else value
            for name, value in self.config.substitutions.items()
        }

    def chooses(self, function: str | None) -> bool:
        """None stands for a file that has no functions."""
        if not self.functions:
            return True
        return function is not None and any(fnmatchcase(function, p) for p in self.functions)

    def verifies(self, tool: Command | None) -> bool:
        """An assembler runs no pass, so nothing in its output is its doing."""
        return self.verify and self.checkers and tool is not None and tool.name != "llvm-mc"

    def to_json(self) -> str:
        return json.dumps(msgspec.to_builtins(self, enc_hook=str))

    @classmethod
    def from_json(cls, text: str) -> RunOptions:
        return msgspec.convert(json.loads(text), cls, dec_hook=lambda kind, value: kind(value))
