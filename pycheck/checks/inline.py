"""Inline assembly in MIR, read as the instructions that it holds."""

import re
from dataclasses import replace
from functools import lru_cache

from pycheck.base.errors import PycheckError
from pycheck.isa.opcodes import opcode
from pycheck.isa.pipes import is_inline_assembly
from pycheck.isa.targets import Target
from pycheck.program.model import Doubt, Function, Instruction, Kind
lazy from pycheck.program.assembly import read_assembly

_ESCAPE = re.compile(r"\\([0-9A-Fa-f]{2})")
_PLACEHOLDER = re.compile(r"\$(?:(\d{1,4})|\{(\d{1,4})(?::\w)?\})")
_UNREADABLE = "this inline assembly branches or cannot be read"


def inline_code(statement: Instruction, target: Target) -> list[Instruction] | None:
    """A statement's instructions, on its line. None if it branches or cannot be read."""
    code = _read(_filled_in(statement), target)
    return code and [replace(each, line=statement.line) for each in code]


def with_inline_code(function: Function) -> tuple[Function, list[Doubt]]:
    """A copy with each statement's instructions in its place."""
    doubts = []

    def expanded(instruction: Instruction) -> list[Instruction]:
        if not is_inline_assembly(instruction.opcode):
            return [instruction]
        code = inline_code(instruction, function.target)
        if code is None:
            doubts.append(Doubt(instruction.line, _UNREADABLE))
            return [replace(instruction, opcode=opcode("unreadable inline assembly"))]
        return code

    copies = {
        block: replace(block, instructions=[i for one in block.instructions for i in expanded(one)])
        for block in function.blocks
    }
    for copy in copies.values():
        copy.successors = [copies[block] for block in copy.successors]
        copy.predecessors = [copies[block] for block in copy.predecessors]
        copy.fallthrough = copy.fallthrough and copies[copy.fallthrough]
    return replace(function, blocks=list(copies.values())), doubts


def _filled_in(statement: Instruction) -> str:
    """The text, with `$N` replaced wherever its register or constant is known."""
    template, _effects, *rest = statement.operands
    values = []
    for flag, operand in zip(rest[::2], rest[1::2], strict=False):
        # Bits 3 to 15 of a flag count the operands that it stands for.
        if flag.value is not None and flag.value >> 3 & 0x1FFF != 1:
            break
        is_known = operand.kind in (Kind.REGISTER, Kind.IMMEDIATE)
        values.append(str(operand.register or operand.value) if is_known else "?")

    def value(placeholder: re.Match[str]) -> str:
        number = int(placeholder[1] or placeholder[2])
        return values[number] if number < len(values) else "?"

    text = template.text.removeprefix("&").strip('"')
    return _PLACEHOLDER.sub(value, _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text))


@lru_cache(maxsize=4096)
def _read(text: str, target: Target) -> list[Instruction] | None:
    try:
        # Data by itself would be skipped as a table; after an instruction it is code.
        functions = read_assembly(f"s_nop 0\n{text}\n", "", target).functions
    except PycheckError:
        return None
    code = [instruction for function in functions for instruction in function.instructions()]
    is_understood = all(not one.doubts and one.target == target for one in functions)
    is_straight = not any("isTerminator" in each.opcode.traits for each in code)
    return code[1:] if is_understood and is_straight else None
