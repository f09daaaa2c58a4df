"""A tool's input and output, read as code when first wanted."""

import re
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pycheck.base.errors import InputError, PycheckError
from pycheck.isa.targets import Target, parse_target
from pycheck.llvm.builds import Build
from pycheck.llvm.invocation import Invocation, parse_invocation
from pycheck.llvm.pipeline import reprint, verifier_complaints
from pycheck.program.mir import read_mir
from pycheck.program.model import Function, Program
from pycheck.suite.faults import decode
from pycheck.suite.trace import ToolRun
from pycheck.suite.verification import read_input
lazy from pycheck.llvm.loading import load_program

_MIR = re.compile(r"^name *:[ \t]+[^\s;/]", re.MULTILINE)
_NAMES_A_TARGET = re.compile(rb'"target-cpu"="\w|amdgcn_target.*gfx|triple = "amdgpu\d')
_IR = re.compile(r"^\s*define\b", re.MULTILINE)


def is_mir(text: str) -> bool:
    return "body" in text and bool(_MIR.search(text))


@dataclass
class Reading:
    tool: ToolRun
    mcpu: str | None
    """What the command line names, for a tool other than `llc`."""
    build: Build
    timeout: float

    @cached_property
    def invocation(self) -> Invocation | None:
        command = self.tool.command
        return parse_invocation(command.words[1:]) if command.name == "llc" else None

    @cached_property
    def has_input(self) -> bool:
        """Whether the tool was given machine code, and not IR."""
        text = self._input_text
        is_ir = "\0" in text or bool(self.invocation or _IR.search(text))
        return is_mir(text) or (bool(text) and not is_ir)

    @cached_property
    def outputs(self) -> dict[str, Function]:
        """Raises PycheckError if the output is not machine code that can be read."""
        if not self.tool.output:
            raise PycheckError("there is none, or the RUN line throws it away")
        like = self._input if isinstance(self._input, Program) else None
        inherited = like.functions[0].target if like and like.functions else None
        target = self._target or (None if self.invocation else inherited)
        if self.invocation and not target and not _NAMES_A_TARGET.search(self.tool.output):
            raise PycheckError("the RUN line names no processor")
        program = self._read(self.tool.output, "output", target, like)
        if not program.functions:
            raise PycheckError("it holds no machine code")
        return {function.name: function for function in program.functions}

    def original(self, name: str) -> Function | None:
        return self._originals.get(name)

    @property
    def input_problem(self) -> str:
        """Why the input, which is machine code, cannot be read."""
        return self._input if isinstance(self._input, str) else ""

    @cached_property
    def verifier_complaints(self) -> dict[str, str]:
        """What LLVM's machine verifier has against the output, if the command did not ask it."""
        text = decode(self.tool.output or b"")
        verified = any(word.endswith("-verify-machineinstrs") for word in self.tool.command.words)
        if verified or not self.invocation or not is_mir(text):
            return {}
        return verifier_complaints(reprint(self.build, self.invocation, text, self.timeout).stderr)

    @cached_property
    def _target(self) -> Target | None:
        if self.invocation:
            return self.invocation.target
        mattr = ",".join(self.tool.command.values("mattr"))
        return parse_target(self.mcpu, mattr) if self.mcpu else None

    @cached_property
    def _input_text(self) -> str:
        return decode(self.tool.input).removeprefix("\ufeff").replace("\r\n", "\n")

    @cached_property
    def _input(self) -> Program | str:
        if not self.has_input:
            return ""
        name = self.tool.input_name or "input"
        try:
            if self.invocation:
                return read_input(self._input_text, name, self.invocation, self.build, self.timeout)
            return self._read(self.tool.input, name, self._target, None)
        except PycheckError as error:
            return str(error)

    @cached_property
    def _originals(self) -> dict[str, Function]:
        functions = self._input.functions if isinstance(self._input, Program) else []
        return {function.name: function for function in functions}

    def _read(self, code: bytes, name: str, target: Target | None, like: Program | None) -> Program:
        if is_mir(text := decode(code)):
            return read_mir(text, name, target, like=like)
        with tempfile.TemporaryDirectory(prefix="pycheck-") as folder:
            copy = Path(folder, "code.o" if code.startswith(b"\x7fELF") else "code.s")
            copy.write_bytes(code)
            try:
                return load_program(copy, target, lambda: self.build)
            except InputError as error:
                raise InputError(error.message, name, error.line) from error
