"""The vector ALU: fetching the sources, applying an operation, and writing under EXEC."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from pycheck.checks.equivalence.machine.state import Machine, UnsupportedError
from pycheck.checks.equivalence.machine.version import INDEXING_BIT
from pycheck.checks.equivalence.meanings import crosslane, floating, integer, modifiers
from pycheck.checks.equivalence.meanings.floating import FLOATING
from pycheck.checks.equivalence.meanings.integer import ARITHMETIC, LOGIC, find
from pycheck.checks.equivalence.meanings.modifiers import NEG, NEG_HI, result_width, sources_of
from pycheck.checks.equivalence.terms import (
    FALSE,
    TRUE,
    Function,
    Term,
    apply,
    at_lane,
    ballot,
    concat,
    const,
    extend,
    ite,
    lane_bit,
)
from pycheck.isa.opcodes import Opcode, opcode
from pycheck.isa.registers import MODE, VCC, Register, make_register
from pycheck.program.model import Instruction, Kind, Operand

_COMPARE = re.compile(r"V_CMPX?_(\w+)_([FIU])\d+")
_COMMUTES = re.compile(r"V_(ADD|MUL|MIN|MAX|FMA|MAD|MAC|DOT2|DOT4C|DOT8C)")
_PLAIN_ROLES = re.compile(
    r"[vs]dst|src\d(_modifiers|_sel)?|imm|clamp|omod|op_sel(_hi)?|neg_(lo|hi)|dst_(sel|unused)"
    r"|old|dpp_ctrl|dpp8|(row|bank)_mask|bound_ctrl|fi|bitop3"
)
_READS_OTHER_LANES = re.compile(r"PERMLANE|MOVREL|SWAP|DIV_FMAS|INTERP|MIX|_indirect")
_SIGN_TAKERS = ("MOV_B", "CNDMASK_B")


class _Output(NamedTuple):
    register: Register | None
    value: Term
    active: Term | None = None


@cache
def covers(code: Opcode) -> bool:
    """Whether it computes one result in each lane from that lane's sources."""
    if "VOPD" in code.traits:
        return True
    is_packed = "VOP3P" in code.traits
    return (
        code.name.startswith("V_")
        and bool(sources_of(code))
        and bool(code.traits & {"VOP1", "VOP2", "VOP3", "VOPC", "SDWA", "DPP"} or _is_known(code))
        and sum(role.is_def for role in code.roles if role.name != "sdst") <= 1
        and not _READS_OTHER_LANES.search(code.name)
        and (not is_packed or _is_known(code))
    )


@cache
def _extra_roles(code: Opcode) -> list[str]:
    return [role.name for role in code.roles if not _PLAIN_ROLES.fullmatch(role.name)]


def _extras(instruction: Instruction) -> list[str]:
    """A setting of zero is what a shorter encoding, or assembly, means by leaving it out."""
    roles = instruction.roles
    return [
        role
        for role in _extra_roles(instruction.opcode)
        if role.endswith("_in") or (role in roles and roles[role].value != 0)
    ]


def _is_known(code: Opcode) -> bool:
    return any(find(table, code.base) for table in (ARITHMETIC, LOGIC, FLOATING))


def execute(machine: Machine) -> None:
    instruction = machine.instruction
    if machine.mode[INDEXING_BIT] is TRUE:
        raise UnsupportedError("a vector instruction under register indexing")
    outputs: list[_Output] = []
    # Both halves of a dual instruction read before either writes.
    for part in _halves(instruction) if "VOPD" in instruction.opcode.traits else [instruction]:
        machine.instruction = part
        outputs += _outputs(machine)
    machine.instruction, active = instruction, machine.active
    for register, value, lanes in outputs:
        machine.write(register, value, lanes or active)


def _halves(instruction: Instruction) -> Iterator[Instruction]:
    names = re.sub(r"^V_DUAL_|(_e96)?_gfx\w+$", "", instruction.opcode.name).split("_X_")
    for name, half in zip(names, "XY", strict=True):
        roles = {"src2": Operand(Kind.IMMEDIATE, "0", value=0)} if "BITOP2" in name else {}
        for role, operand in instruction.roles.items():
            if half in role or not re.search("[XY]", role):
                own = re.sub(r"[XY]|^v(?=src)|Deferred", "", role)
                roles[own] = operand if half in role else roles.get(own, operand)
        yield replace(
            instruction, opcode=opcode(f"V_{name}".replace("BITOP2", "BITOP3")), roles=roles
        )


def _outputs(machine: Machine) -> list[_Output]:
    instruction = machine.instruction
    code, active = instruction.opcode, machine.active
    if code.base.startswith("V_PK_") and "VOP3P" in code.traits:
        return [_Output(instruction.register("vdst"), _packed(machine))]
    route = crosslane.dpp_route(machine) if "dpp" in code.name.lower() else None
    writes = active & route[2] if route else active
    value, carry = _operate(machine, *_fetch(machine, route))
    if code.base.startswith("V_CMP"):
        return _masks(machine, value & writes)
    low, value = modifiers.place_result(machine, value)
    register = instruction.register("vdst")
    if register and (low or value.width > register.bits):
        register = make_register(register.name, register.file, register.first_unit + low // 16, 16)
    if route and register and register.is_virtual and "old" in instruction.roles:
        value, writes = ite(route[2], value, machine.source("old", value.width, active)), active
    outputs = [_Output(register, value, writes)]
    return outputs + _masks(machine, carry & writes) if carry else outputs


def _masks(machine: Machine, bit: Term) -> list[_Output]:
    """A compare or a carry gives zero for the lanes that are off."""
    instruction = machine.instruction
    registers = [instruction.register("sdst")]
    if "sdst" not in instruction.roles and instruction.opcode.implicit_defs & VCC.units:
        registers = [machine.vcc]
    if instruction.opcode.base.startswith("V_CMPX"):
        registers.append(machine.exec_register)
    return [_Output(register, ballot(bit, machine.wave_size)) for register in registers]


def _fetch(machine: Machine, route: tuple[Term, Term, Term] | None) -> tuple[list[Term], list[int]]:
    """The sources, and for each the modifiers that have no known meaning there."""
    instruction, active = machine.instruction, machine.active
    code = instruction.opcode
    is_float = re.search(r"_B?F\d", code.base) and not re.match(r"V_DOT2C?_F32", code.base)
    takes_signs = is_float or integer.stem(code.base) in _SIGN_TAKERS
    values, unknown = [], []
    for source in sources_of(code):
        if not source.width:
            continue
        if route and source.role == "src0":
            moved = at_lane(modifiers.read_whole(machine, source, TRUE), route[0])
            whole = ite(route[1], moved, moved.like(0))
        else:
            whole = modifiers.read_whole(machine, source, active)
        value, rest = modifiers.select(machine, source, whole)
        values.append(modifiers.with_sign(value, rest) if takes_signs else value)
        unknown.append(rest & ~3 if takes_signs else rest)
    if _takes_mask(code):
        mask = instruction.roles.get("src2")
        whole = (
            machine.read(mask, machine.wave_size) if mask else machine.registers.read(machine.vcc)
        )
        values.append(lane_bit(whole))
    values += [machine.source(role, 32, active) for role in _extras(instruction)]
    if code.base.startswith("V_BITOP3"):
        values.append(const(instruction.immediate("bitop3"), 8))
    return values, unknown


@cache
def _takes_mask(code: Opcode) -> bool:
    return bool(code.implicit_uses & VCC.units) or any(not each.width for each in sources_of(code))


def _operate(machine: Machine, values: list[Term], unknown: list[int]) -> tuple[Term, Term | None]:
    instruction = machine.instruction
    code, width = instruction.opcode, result_width(instruction.opcode) or 1
    has_carry = width > 1 and ("sdst" in instruction.roles or code.implicit_defs & VCC.units)
    extras = _extras(instruction)
    if not any(unknown) and not extras:
        if match := _COMPARE.fullmatch(code.base):
            if match[2] == "F":
                return floating.compare(match[1], machine.mode, *values), None
            return integer.compare(match[1], match[2] == "I", *values), None
        if code.base.startswith("V_MBCNT"):
            first_lane = 32 * code.base.startswith("V_MBCNT_HI")
            return crosslane.lanes_below(machine, values[0], first_lane) + values[1], None
        if result := _known(machine, values, width, bool(has_carry)):
            return result
    name = " with ".join([code.base.replace("CMPX", "CMP"), *extras])
    name += f" with modifiers {unknown}" * any(unknown)
    commutes = bool(_COMMUTES.match(code.base)) and not any(unknown) and len(values) > 1
    function = Function(name, commutes=commutes and values[0].width == values[1].width)
    mode = [machine.mode] if code.implicit_uses & MODE.units else []
    whole = apply(function, width + bool(has_carry), *values, *mode)
    return _finish(machine, whole[:width]), whole[width] if has_carry else None


def _known(
    machine: Machine, values: list[Term], width: int, has_carry: bool
) -> tuple[Term, Term | None] | None:
    base = machine.instruction.opcode.base
    if operation := find(ARITHMETIC, base):
        is_signed = "_I" in base

        def at_width(bits: int) -> Term:
            return operation(*(extend(value, bits, is_signed) for value in values))

        carry = at_width(width + 1)[width] if has_carry else None
        if machine.instruction.immediate("clamp"):
            return integer.saturate(at_width(2 * width + 2), width, is_signed), carry
        return at_width(width), carry
    if rounded := find(FLOATING, base):
        return _finish(machine, rounded(machine.mode, *values)), None
    if logical := find(LOGIC, base):
        return _finish(machine, machine.as_promised(logical(*values), values)), None
    return None


def _finish(machine: Machine, value: Term) -> Term:
    instruction = machine.instruction
    if omod := instruction.immediate("omod"):
        value = floating.output_scaled(machine.mode, value, omod)
    if not instruction.immediate("clamp") or value.width == 1:
        return value
    if (
        re.match(r"V_[A-Z_0-9]*?_F(16|32|64)", instruction.opcode.base)
        and "CVT" not in instruction.opcode.base
    ):
        return floating.clamp(machine.mode, value)
    return apply(
        Function(f"{instruction.opcode.base} with clamp"), value.width, value, machine.mode
    )


def _packed(machine: Machine) -> Term:
    instruction = machine.instruction
    base, width = instruction.opcode.base, result_width(instruction.opcode) // 2
    lows, highs = [], []
    for source in sources_of(instruction.opcode):
        low, high = modifiers.packed_halves(machine, source.role, width)
        signs = instruction.immediate(f"{source.role}_modifiers") & (NEG | NEG_HI)
        if signs and not find(FLOATING, base):
            raise UnsupportedError("negation of a packed integer")
        lows.append(modifiers.with_sign(low, signs & NEG))
        highs.append(modifiers.with_sign(high, NEG if signs & NEG_HI else 0))
    if base == "V_PK_MOV_B32":
        return concat(*lows)
    return concat(*((_known(machine, half, width, False) or (FALSE,))[0] for half in (lows, highs)))
