"""A user's MIR or IR and the `llc` arguments for it, in one build's spelling."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from pycheck.base.config import Config, user_cache
from pycheck.base.errors import InputError, PycheckError
from pycheck.base.files import write_atomically
from pycheck.llvm.builds import Build
from pycheck.llvm.fingerprints import digest
from pycheck.llvm.invocation import Invocation, parse_invocation
from pycheck.llvm.loading import Language, language_of
from pycheck.llvm.pipeline import reprint
from pycheck.llvm.process import Completed, run_tool
from pycheck.llvm.spelling import Inexpressible, require, translate, why_inexpressible
from pycheck.program.assembly import read_assembly
from pycheck.program.mir import read_mir
from pycheck.program.mir.module import read_signatures, read_triple
from pycheck.program.model import Program

_IGNORED_FEATURE = re.compile(r"^'(.+)' is not a recognized feature", re.MULTILINE)


@dataclass(frozen=True)
class Compilation:
    file: str
    text: str
    language: Language
    argv: list[str]
    build: Build
    timeout: float
    notes: Sequence[str] = ()
    """What was translated."""
    differs_from_file: bool = False

    @classmethod
    def of(cls, text: str, file: str, argv: list[str], build: Build, config: Config) -> Self:
        """Raises Inexpressible if only other builds can run it."""
        if not (language := language_of(text, file)):
            raise InputError("is neither LLVM IR nor MIR; `pycheck check` takes assembly", file)
        if language == "ir":
            _require_target(text, file, parse_invocation(argv))
        if not config.translate:
            require(build, argv, text)
            return cls(file, text, language, argv, build, config.timeout)
        new = translate(build, argv, text)
        differs = new.text != text
        return cls(file, new.text, language, [*new.argv], build, config.timeout, new.notes, differs)

    @property
    def is_mir(self) -> bool:
        return self.language == "mir"

    @cached_property
    def invocation(self) -> Invocation:
        return parse_invocation(self.argv)

    def llc(self, *argv: str, text: str | None = None) -> Completed:
        """With just these arguments, on the input or on a part of it."""
        command = [str(self.build.tool("llc")), *argv, f"-x={self.language}", "-o", "-"]
        done = run_tool(command, input=text or self.text, timeout=self.timeout)
        if done.status and (reason := why_inexpressible(self.build, done.stderr)):
            raise Inexpressible(reason)
        for feature in _IGNORED_FEATURE.findall(done.stderr):
            if feature in self.invocation.mattr.split(","):
                raise Inexpressible(f"LLVM {self.build.name} has no feature {feature[1:]}")
        return done

    def reprint(self, text: str | None = None) -> Completed:
        return reprint(self.build, self.invocation, text or self.text, self.timeout)

    def read_output(self, output: str, like: Program | None = None) -> Program:
        file, target = f"the output for {self.file}", self.invocation.target
        if output.startswith("---"):
            return read_mir(output, file, target, like)
        return read_assembly(output, file, target)

    def command(self, argv: Sequence[str], file: str) -> str:
        """For a user to paste."""
        language = ["-x=mir"] * (self.is_mir and not file.endswith(".mir"))
        return shlex.join([str(self.build.tool("llc")), *argv, *language, file, "-o", "-"])

    @cached_property
    def file_for_llc(self) -> str:
        """The user's file, or a translated copy that is kept in the cache."""
        if not self.differs_from_file:
            return self.file
        copy = user_cache() / "translated" / digest(self.text)[:16] / Path(self.file).name
        with suppress(PycheckError):
            write_atomically(copy, self.text)
        return str(copy)


def _require_target(module: str, file: str, invocation: Invocation) -> None:
    """`llc` compiles a function for its own processor, but names only `-mcpu` in the assembly."""
    triple = read_triple(module)
    if triple and not re.match("amdgcn|amdgpu", triple):
        raise InputError(f"is for {triple}, which is not an amdgcn triple", file)
    if '"target-cpu"' in module:
        for name, signature in read_signatures(module).items():
            own = signature.attributes.get("target-cpu")
            if own and own != invocation.mcpu:
                raise InputError(f"{name} is for {own}, not {invocation.mcpu}", file)
