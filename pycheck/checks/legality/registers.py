"""Register operands: their files, their alignment, and whether they exist."""

from collections.abc import Iterator

from pycheck.checks.legality.rules import (
    ALIGNMENT,
    OPERAND_CLASS,
    OPERAND_MISSING,
    REGISTER_RANGE,
    Fault,
)
from pycheck.isa.opcodes import Opcode, Role
from pycheck.isa.registers import SGPR_COUNT, File, Register
from pycheck.isa.targets import Target
from pycheck.program.model import Instruction

_LETTERS = {File.SGPR: "s", File.SPECIAL: "s", File.VGPR: "v", File.AGPR: "a"}
_NAMES = {"s": "a scalar register", "v": "a VGPR", "a": "an AGPR"}
_GFX9_SGPRS = 102


def register_faults(instruction: Instruction, target: Target) -> Iterator[Fault]:
    opcode = instruction.opcode
    for role in opcode.roles:
        operand = instruction.roles.get(role.name)
        if not operand or not role.files or role.name == "old":
            continue
        if operand.text.endswith("$noreg") and "EXP" not in opcode.traits:
            yield Fault(OPERAND_MISSING, f"{role.name} is $noreg")
        elif operand.register and (fault := _fault(opcode, role, operand.register, target)):
            yield fault


def _fault(opcode: Opcode, role: Role, register: Register, target: Target) -> Fault | None:
    if register.is_virtual or register.name == "src_lds_direct":
        return None
    letter = _LETTERS[register.file]
    if letter not in (files := _files(opcode, role, target)):
        wanted = " or ".join(_NAMES[file] for file in files)
        return Fault(OPERAND_CLASS, f"{role.name} must be {wanted}, not {register}", register.units)
    if register.file is File.SPECIAL or (letter == "s" and register.index >= SGPR_COUNT):
        return None
    used = 1 if opcode.base.endswith("_BLOCK") else len(register.dwords)  # M0 picks among a block's
    if register.index + used > _register_count(letter, target):
        return Fault(REGISTER_RANGE, f"{target} has no register {register}", register.units)
    if register.index % (step := _alignment(opcode, register, target)):
        return Fault(ALIGNMENT, f"{register} must start at a multiple of {step}", register.units)
    return None


def _files(opcode: Opcode, role: Role, target: Target) -> str:
    """The tables give the widest choice that any target has."""
    if role.bits == 16 and role.constant.startswith("REG_"):
        return "sv"  # a scalar source has no halves
    if target.processor == "gfx908" and "VALU" not in opcode.traits:
        return role.files.replace("a", "")
    if target.processor == "gfx908" and opcode.base == "V_ACCVGPR_WRITE_B32":
        return role.files.replace("s", "")
    return role.files


def _register_count(letter: str, target: Target) -> int:
    if letter == "s":
        return SGPR_COUNT if target.generation >= 10 else _GFX9_SGPRS
    if letter == "a":
        return 256 if target.has("mai-insts") else 0
    return 1024 if target.has("1024-addressable-vgprs") else 256


def _alignment(opcode: Opcode, register: Register, target: Target) -> int:
    if register.bits <= 32:
        return 1
    if register.file is File.SGPR:
        return 2 if register.bits == 64 else 4
    # The transposing loads of 6-bit data may write any three registers.
    is_exempt = register.bits == 96 and ("_TR6_" in opcode.base or "_TR_B6" in opcode.base)
    return 2 if target.has("vgpr-align2") and not is_exempt else 1
