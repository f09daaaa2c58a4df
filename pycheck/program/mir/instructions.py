"""One MIR instruction: its opcode, its operands by role, and what it reads and writes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from pycheck.isa.opcodes import Opcode, opcode, operand_lists
from pycheck.isa.registers import VCC, VCC_LO, Register
from pycheck.isa.targets import Target
from pycheck.program.building import effects
from pycheck.program.mir.operands import read_named_immediate, read_operand
from pycheck.program.mir.syntax import MalformedError, split_at_commas
from pycheck.program.model import Kind, Operand

_HEAD = re.compile(
    r'(?:(?P<defs>[^="(]*(?:\([^=")]*\)[^="(]*)*)=\s*)?'
    r"(?P<flags>(?:[a-z][a-z-]*\s+)*)(?P<opcode>[A-Z]\w*)(?:\s+|$)"
)
_MEMORY = re.compile(r"::\s*(?=\((?:\"[^\"]*\"\s*|[a-z-]+\s+)*(?:load|store)\b)")
_ANNOTATION = re.compile(
    r"(debug-location|debug-instr-number|(pre|post)-instr-symbol|heap-alloc-marker|pcsections"
    r"|mmra|cfi-type|deactivation-symbol)\s"
)
_REGISTER_MASK = re.compile(r"csr_|amdgpu_|CustomRegMask|liveout")
_OBSERVERS = frozenset({"isReturn", "isCall", "variadic", "unknown"})
_INDEXED = ("S_MOVREL", "V_MOVREL", "V_MOV_B32_indirect", "S_INDIRECT_REG", "V_INDIRECT_REG")
_WITHOUT_EFFECTS = ("BUNDLE", "DBG_")


class Decoded(NamedTuple):
    opcode: Opcode
    operands: tuple[Operand, ...]
    roles: Mapping[str, Operand]
    defs: int
    uses: int
    flags: frozenset[str]
    memory: str
    doubt: str


def decode(text: str, target: Target, virtuals: Mapping[str, Register]) -> Decoded:
    if virtuals and "%" in text:
        return _decode(text, target, virtuals)
    return _decode_without_virtuals(text, target)


@lru_cache(maxsize=2**15)
def _decode_without_virtuals(text: str, target: Target) -> Decoded:
    return _decode(text, target, {})


def _decode(text: str, target: Target, virtuals: Mapping[str, Register]) -> Decoded:
    head = _HEAD.match(text)
    if not head:
        raise MalformedError(f"expected an instruction, found '{text[:60]}'")
    code, flags = opcode(head["opcode"]), frozenset(head["flags"].split())
    if code.name == "CFI_INSTRUCTION":
        return Decoded(code, (), {}, 0, 0, flags, "", "")
    inputs, memory, *_ = [*_MEMORY.split(text[head.end() :], maxsplit=1), ""]
    operands = [_output(part, virtuals) for part in split_at_commas(head["defs"] or "")]
    for part in split_at_commas(inputs.rstrip(", \t")):
        if part.startswith("."):
            operands.append(read_named_immediate(part, code, target))
        elif not _ANNOTATION.match(part):
            operands.append(read_operand(part, virtuals))
    if target.wave_size == 32 and not code.name.startswith("INLINEASM"):
        operands = [_for_wave32(operand) for operand in operands]
    explicit = [operand for operand in operands if _is_explicit(operand)]
    roles = _assign_roles(code, explicit)
    defs, uses = effects(code, roles or {}, target.wave_size)
    if code.name.startswith(_WITHOUT_EFFECTS):
        defs = uses = 0
    elif roles is None or _lists_its_effects(code):
        for operand in operands:
            if "def" in operand.flags:
                defs |= operand.units
            else:
                uses |= operand.units
    doubt = ""
    if not code.is_known:
        doubt = f"unknown opcode {code.name}"
    elif roles is None:
        doubt = f"the operands of {code.name} fit no known form of it"
    return Decoded(code, tuple(operands), roles or {}, defs, uses, flags, memory, doubt)


def _output(text: str, virtuals: Mapping[str, Register]) -> Operand:
    operand = read_operand(text, virtuals)
    if operand.kind is not Kind.REGISTER and operand.text != "$noreg":
        raise MalformedError(f"'{text}' stands before '=' but is not a register")
    return replace(operand, flags=operand.flags | {"def"})


def _for_wave32(operand: Operand) -> Operand:
    """As `llc` reads it, an implicit `$vcc` is the wave's own mask."""
    if operand.register is VCC and "implicit" in operand.flags:
        return replace(operand, register=VCC_LO, units=VCC_LO.units)
    return operand


def _is_explicit(operand: Operand) -> bool:
    is_mask = operand.kind is Kind.OTHER and _REGISTER_MASK.match(operand.text)
    return "implicit" not in operand.flags and not is_mask


def _assign_roles(code: Opcode, explicit: Sequence[Operand]) -> dict[str, Operand] | None:
    is_open_ended = "variadic" in code.traits or "isPreISelOpcode" in code.traits
    for roles in operand_lists(code):
        pairs = list(zip(roles, explicit, strict=False))
        if is_open_ended or (
            len(roles) == len(explicit)
            and all(role.bits or not operand.register for role, operand in pairs)
            and all(role.is_def == ("def" in operand.flags) for role, operand in pairs)
        ):
            return {role.name: operand for role, operand in pairs}
    return None


def _lists_its_effects(code: Opcode) -> bool:
    """Whether implicit operands tell more than the opcode does. Elsewhere they can be stale."""
    return code.name == "S_NOP" or code.name.startswith(_INDEXED) or bool(code.traits & _OBSERVERS)
