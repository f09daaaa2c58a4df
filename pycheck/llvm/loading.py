"""Reading a file of any kind: MIR, assembly with or without macros, a listing or a code object."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

from pycheck.base.errors import InputError
from pycheck.base.files import read_text
from pycheck.isa.targets import Target
from pycheck.llvm import bundles, macros, objects
from pycheck.llvm.builds import Build
from pycheck.program.assembly import NeedsExpansionError, Part, read_assembly, split_assembly
from pycheck.program.assembly.targets import named_target
from pycheck.program.mir import read_mir
from pycheck.program.model import Doubt, Function, Program

type Language = Literal["mir", "ir"]

_LANGUAGES: dict[str, Language | None] = {".mir": "mir", ".ll": "ir", ".llir": "ir"}
_LANGUAGES |= dict.fromkeys((".s", ".asm", ".amdgcn"))
_MIR = re.compile(r"^body:\s*\|", re.MULTILINE)
_IR = re.compile(r"^define .*@.*\{", re.MULTILINE)
_PACKAGES = {
    b"CCOB": "a compressed offload bundle: unpack it with clang-offload-bundler",
    b"!<arch>\n": "an archive: unpack it with llvm-ar",
    b"BC\xc0\xde": "LLVM bitcode: compile it first",
}


def language_of(text: str, file: str | Path) -> Language | None:
    """By the suffix, or else by the text. None if it is no input for `llc`."""
    if (suffix := Path(file).suffix.lower()) in _LANGUAGES:
        return _LANGUAGES[suffix]
    return "mir" if _MIR.search(text) else "ir" if _IR.search(text) else None


def load_program(
    path: Path, target: Target | None, get_build: Callable[[], Build], like: Program | None = None
) -> Program:
    """`get_build` is called only if macros or a code object need one. `like` is `read_mir`'s."""
    functions = [f for part in split_program(path, target, get_build, like) for f in part()]
    if not functions:
        raise InputError("holds no AMDGPU code", path)
    return Program(str(path), functions)


def split_program(
    path: Path, target: Target | None, get_build: Callable[[], Build], like: Program | None = None
) -> list[Part]:
    """The file in parts that other processes can read, and that each need little memory."""
    header = _header(path)
    if header.startswith(objects.ELF_MAGIC):
        objects.check_header(header, path)
        return split_assembly(objects.disassemble(path, target, get_build()), str(path), target)
    if header.startswith(bundles.MAGIC):
        listings = bundles.disassemble(path, target, get_build)
        return [part for listing in listings for part in split_assembly(listing, str(path), target)]
    for magic, advice in _PACKAGES.items():
        if header.startswith(magic):
            raise InputError(f"is {advice}", path)
    text = read_text(path)
    if not text or text.isspace():
        raise InputError("is empty", path)
    match language_of(text, path):
        case "mir":
            return [partial(_read_mir, text, str(path), target, like)]
        case "ir":
            raise InputError("is LLVM IR: `pycheck verify` compiles and judges that", path)
    try:
        return split_assembly(text, str(path), target)
    except NeedsExpansionError:
        return [
            partial(_read_expanded, _expanded(text, path, target, get_build), text, path, target)
        ]


def _header(path: Path) -> bytes:
    """Nothing is taken from a pipe, which could not give it again."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(objects.HEADER_BYTES)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from error


def _read_mir(text: str, file: str, target: Target | None, like: Program | None) -> list[Function]:
    functions = read_mir(text, file, target, like).functions
    for function in functions:
        if target and function.target.processor != target.processor:
            problem = f"{function.name} is for {function.target}, not {target}"
            raise InputError(problem, file, function.line)
    if functions and _is_cut_off(last := functions[-1], text):
        raise InputError(f"{last.name} is not whole; is the file cut off?", file, last.line)
    return functions


def _is_cut_off(function: Function, text: str) -> bool:
    """MIR need not mark its end, but `llc` does demand an opcode's implicit operands."""
    if not (instructions := list(function.instructions())):
        return True
    last = instructions[-1]
    is_bare = not any("implicit" in operand.flags for operand in last.operands)
    return is_bare and bool(last.opcode.implicit_uses) and text.rstrip(" ").endswith(last.text)


def _expanded(
    text: str, path: Path, target: Target | None, get_build: Callable[[], Build]
) -> macros.Lines:
    lines = macros.with_includes(text, path)
    whole = "\n".join(line for _, line in lines)
    if not macros.NEEDS_ASSEMBLER.search(whole):
        return lines
    return macros.expand(lines, path, named_target(whole, str(path), target), get_build())


def _read_expanded(
    lines: macros.Lines, text: str, path: Path, target: Target | None
) -> list[Function]:
    """Reads the expansion, then puts the lines of the user's own text in place of its."""
    origins = [1, *(origin for origin, _ in lines), lines[-1][0] if lines else 1]
    try:
        program = read_assembly("\n".join(line for _, line in lines), str(path), target)
    except InputError as error:
        raise InputError(error.message, path, error.line and origins[error.line]) from error
    own = text.split("\n")
    for function in program.functions:
        covered = origins[function.line : function.line + function.text.count("\n") + 1]
        function.line = min(covered)
        function.text = "\n".join(own[function.line - 1 : max(covered)])
        function.doubts = [Doubt(d.line and origins[d.line], d.message) for d in function.doubts]
        for block in function.blocks:
            block.line = origins[block.line]
            for instruction in block.instructions:
                instruction.line = origins[instruction.line]
    return program.functions
