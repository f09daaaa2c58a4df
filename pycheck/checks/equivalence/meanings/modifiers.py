"""How a vector instruction's encoding shapes its sources and its result: op_sel, SDWA, neg, abs."""

import re
from functools import cache
from typing import NamedTuple

from pycheck.checks.equivalence.machine.state import Machine, UnsupportedError
from pycheck.checks.equivalence.meanings.floating import absolute, negate
from pycheck.checks.equivalence.terms import Term, concat, const, extend, replace
from pycheck.isa.opcodes import Opcode, Role
from pycheck.isa.registers import File

NEG, ABS, OP_SEL, OP_SEL_HI, SEXT = 1, 2, 4, 8, 16
NEG_HI, DST_OP_SEL = ABS, OP_SEL_HI

_SDWA_FIELDS = ((0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32))
_UNUSED_SIGN, _UNUSED_PRESERVED = 1, 2
_NOT_HALVES = re.compile(r"_PK|PACK|MIX|SAD|DOT2C|DOT2_[FIU]32|PERMLANE|INTERP")
_KEEP_HIGH_ON_GFX9 = re.compile(r"V_(MAD[AM]K|MAC|FMAC)")


class Source(NamedTuple):
    role: str
    width: int
    """0 for a lane mask."""
    extends_sign: bool
    """Whether bit 0 of its modifiers means SEXT, as it did for SDWA integers up to LLVM 20."""


@cache
def sources_of(code: Opcode) -> tuple[Source, ...]:
    types = {role.name: role.type for role in code.roles}
    roles = [role for role in code.roles if re.fullmatch(r"src\d|imm", role.name)]
    is_sdwa = "SDWA" in code.traits
    return tuple(
        Source(
            role.name,
            _width(code, role, roles[0]),
            is_sdwa and "Int" in types.get(f"{role.name}_modifiers", ""),
        )
        for role in roles
    )


def _width(code: Opcode, role: Role, first: Role) -> int:
    if role.bits < 0:
        return 0
    for typed in (role, first):
        if match := re.search(r"(V2)?[A-Z]*?(16|32|64)(_SPLAT)?$", typed.constant):
            is_half = match[2] == "16" and "V2" not in typed.constant and role.bits <= 32
            return 16 if is_half else role.bits or int(match[2])
    is_half = code.base.endswith("16") and not _NOT_HALVES.search(code.base)
    return 16 if is_half else role.bits or 32


@cache
def result_width(code: Opcode) -> int:
    bits = next((role.bits for role in code.roles if role.name == "vdst"), 0)
    first_type = re.search(r"_(?:[BFIU]|BF)(\d+)", code.base)
    is_half = first_type and first_type[1] == "16" and not _NOT_HALVES.search(code.base)
    is_merged = any(role.name == "vdst_in" for role in code.roles)
    return 16 if is_half and bits == 32 and not is_merged else bits


def select(machine: Machine, source: Source, whole: Term) -> tuple[Term, int]:
    """The part of a source that the instruction reads, and the modifiers that remain."""
    instruction = machine.instruction
    modifiers = instruction.immediate(f"{source.role}_modifiers")
    if "SDWA" in instruction.opcode.traits and source.role != "src2":
        sign_bits = SEXT | NEG * source.extends_sign
        low, width = _sdwa_field(machine, f"{source.role}_sel")
        whole = extend(whole[low : low + width], 32, bool(modifiers & sign_bits))
        modifiers &= ~sign_bits
    if "VOP3P" in instruction.opcode.traits:
        # A dot product of halves takes them as they stand if op_sel_hi is set. Others ignore it.
        has_halves = instruction.opcode.base.startswith("V_DOT2") and source.role != "src2"
        return whole, modifiers ^ OP_SEL_HI if has_halves else modifiers & ~OP_SEL_HI
    # The encoding has one bit for the result's half, which MIR keeps with the first source.
    if source.role != "src0" or result_width(instruction.opcode) == 16:
        modifiers &= ~DST_OP_SEL
    if source.width == 16:
        return whole[16:] if modifiers & OP_SEL else whole[:16], modifiers & ~OP_SEL
    return whole, modifiers


def read_whole(machine: Machine, source: Source, active: Term) -> Term:
    """At least a dword, so that op_sel can choose either half."""
    operand = machine.operand(source.role)
    value = machine.read(operand, 0 if operand.register else max(source.width, 32), active)
    if value.width > 16:
        return extend(value, max(source.width, 32))
    register = operand.register
    if register and not register.is_virtual and not register.first_unit % 2:
        return concat(value, machine.registers[register.dwords.start][16:])
    return concat(value, value)


def with_sign(value: Term, modifiers: int) -> Term:
    value = absolute(value) if modifiers & ABS else value
    return negate(value) if modifiers & NEG else value


def packed_halves(machine: Machine, role: str, width: int) -> tuple[Term, Term]:
    """The elements that the low and the high operation read, before negation."""
    operand = machine.operand(role)
    modifiers = machine.instruction.immediate(f"{role}_modifiers")
    whole = machine.read(operand, 2 * width, machine.active)
    is_scalar = operand.register and operand.register.file is File.SGPR
    # A 32-bit constant stands for both elements, and so does an SGPR from gfx12 on.
    if width == 32 and (not operand.register or (is_scalar and machine.target.generation >= 12)):
        return whole[:32], whole[:32]
    low, high = (whole[width:] if modifiers & bit else whole[:width] for bit in (OP_SEL, OP_SEL_HI))
    return low, high


def _sdwa_field(machine: Machine, role: str) -> tuple[int, int]:
    selector = machine.instruction.immediate(role) if role in machine.instruction.roles else -1
    if selector >= len(_SDWA_FIELDS):
        raise UnsupportedError(f"{role} {selector} is not known")
    return _SDWA_FIELDS[selector]


def place_result(machine: Machine, value: Term) -> tuple[int, Term]:
    """The bit of `vdst` at which the written bits begin, and those bits."""
    instruction, register = machine.instruction, machine.instruction.register("vdst")
    if "SDWA" in instruction.opcode.traits:
        return 0, _place_sdwa(machine, extend(value, 32))
    if value.width != 16 or not register:
        return 0, value
    is_high = instruction.immediate("src0_modifiers") & DST_OP_SEL
    if is_high and register.first_unit % 2 == 0 and (register.bits > 16 or not register.is_virtual):
        return 16, value
    keeps_high = machine.target.generation > 9 or _keeps_high_on_gfx9(instruction.opcode)
    return 0, value if keeps_high and register.file is not File.SGPR else extend(value, 32)


def _keeps_high_on_gfx9(code: Opcode) -> bool:
    return "VOP3_OPSEL" in code.traits or bool(_KEEP_HIGH_ON_GFX9.match(code.base))


def _place_sdwa(machine: Machine, value: Term) -> Term:
    instruction = machine.instruction
    low, width = _sdwa_field(machine, "dst_sel")
    unused = instruction.immediate("dst_unused")
    if unused != _UNUSED_PRESERVED:
        return replace(const(0), low, extend(value[:width], 32 - low, unused == _UNUSED_SIGN))
    # Until registers are allocated, the preserved bits come from a last, implicit operand.
    old = instruction.operands[-1]
    if not (old.register and old.register.is_virtual and "implicit" in old.flags):
        old = instruction.roles["vdst"]
    return replace(machine.read(old, 32, machine.active), low, value[:width])
