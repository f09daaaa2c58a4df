"""The scalar ALU, and the instructions that change MODE."""

import re
from collections.abc import Callable

from pycheck.checks.equivalence.machine import abi
from pycheck.checks.equivalence.machine.state import Machine
from pycheck.checks.equivalence.meanings import effects, floating, integer
from pycheck.checks.equivalence.meanings.integer import ARITHMETIC, LOGIC, Operation, find
from pycheck.checks.equivalence.terms import (
    FALSE,
    TRUE,
    Term,
    below,
    concat,
    const,
    equal,
    extend,
    ite,
    less,
    replace,
)
from pycheck.isa.opcodes import Opcode
from pycheck.isa.registers import MODE, NAMED, SCC

Meaning = Callable[[Machine], None]

_HARDWARE_REGISTERS = {1: MODE, 20: NAMED["flat_scratch_lo"], 21: NAMED["flat_scratch_hi"]}
_VGPR_BANKS = slice(12, 20)
"""These bits of MODE are already part of the registers' names."""


def _any_in_quads(a: Term) -> list[Term]:
    return [~equal(a[low : low + 4], 0) for low in range(0, a.width, 4)]


def whole_quads(a: Term) -> Term:
    return concat(*(extend(bit, 4, is_signed=True) for bit in _any_in_quads(a)))


def _magnitude(a: Term) -> Term:
    return ite(a[-1], -a, a)


def _one_bit(index: Term, like: Term) -> Term:
    return integer.shift_left(like.like(1), index)


_OWN: dict[str, Operation] = {
    "MOV_B_IMM": lambda a: a,
    "MOVK_I": lambda k: k,
    "MULK_I": lambda a, k: a * k,
    "MUL_U_U": lambda a, b: a * b,
    "MUL_I_I": lambda a, b: a * b,
    "ABS_I": _magnitude,
    "ABSDIFF_I": lambda a, b: _magnitude(a - b),
    "BFE_U": lambda a, field: integer.field_u(a, field, field[16:23]),
    "BFE_I": lambda a, field: integer.field_i(a, field, field[16:23]),
    "S_BFM_B32": LOGIC["V_BFM_B32"],
    "S_BFM_B64": lambda count, offset: LOGIC["V_BFM_B32"](extend(count, 64), offset),
    "BCNT0_I_B": lambda a: integer.ones(~a),
    "BCNT1_I_B": integer.ones,
    "FF0_I_B": lambda a: integer.first_one(~a),
    "S_SEXT_I32_I8": lambda a: integer.low_bits(a, 8, is_signed=True),
    "S_SEXT_I32_I16": lambda a: extend(a[:16], 32, is_signed=True),
    "BITSET0_B": lambda index, old: old & ~_one_bit(index, old),
    "BITSET1_B": lambda index, old: old | _one_bit(index, old),
    "BITREPLICATE_B_B": lambda a: concat(*(a[bit // 2] for bit in range(64))),
    "WQM_B": whole_quads,
    "QUADMASK_B": lambda a: extend(concat(*_any_in_quads(a)), a.width),
    "PACK_LL_B_B": lambda a, b: concat(a[:16], b[:16]),
    "PACK_LH_B_B": lambda a, b: concat(a[:16], b[16:]),
    "PACK_HL_B_B": lambda a, b: concat(a[16:], b[:16]),
    "PACK_HH_B_B": lambda a, b: concat(a[16:], b[16:]),
}
"""Where one of these or of `LOGIC` writes SCC, it says whether the result is not zero."""


def carried(operation: Operation, *sources: Term) -> tuple[Term, Term]:
    exact = operation(*(extend(source, 40) for source in sources))
    return operation(*(extend(source, 32) for source in sources)), ~equal(exact[32:], 0)


def _overflowed(operation: Operation, a: Term, b: Term) -> tuple[Term, Term]:
    exact = operation(extend(a, 33, is_signed=True), extend(b, 33, is_signed=True))
    return operation(a, b), exact[32] ^ exact[31]


def _shifted_sum(by: int) -> Callable[..., tuple[Term, Term]]:
    return lambda scc, a, b: carried(lambda a, b: (a << by) + b, a, b)


_WITH_SCC: dict[str, Callable[..., tuple[Term, Term]]] = {
    "S_ADD_U32": lambda scc, a, b: carried(ARITHMETIC["ADD_U"], a, b),
    "S_SUB_U32": lambda scc, a, b: carried(ARITHMETIC["SUB_U"], a, b),
    "S_ADDC_U32": lambda scc, a, b: carried(ARITHMETIC["ADDC_U"], a, b, scc),
    "S_SUBB_U32": lambda scc, a, b: carried(ARITHMETIC["SUBB_U"], a, b, scc),
    "S_ADD_I32": lambda scc, a, b: _overflowed(ARITHMETIC["ADD_I"], a, b),
    "S_ADDK_I32": lambda scc, a, b: _overflowed(ARITHMETIC["ADD_I"], a, b),
    "S_SUB_I32": lambda scc, a, b: _overflowed(ARITHMETIC["SUB_I"], a, b),
    **{f"S_LSHL{by}_ADD_U32": _shifted_sum(by) for by in (1, 2, 3, 4)},
    "S_MIN_U32": lambda scc, a, b: (integer.min_u(a, b), below(a, b)),
    "S_MIN_I32": lambda scc, a, b: (integer.min_i(a, b), less(a, b)),
    "S_MAX_U32": lambda scc, a, b: (integer.max_u(a, b), below(b, a)),
    "S_MAX_I32": lambda scc, a, b: (integer.max_i(a, b), less(b, a)),
    "S_CSELECT_B32": lambda scc, a, b: (ite(scc, a, b), scc),
    "S_CSELECT_B64": lambda scc, a, b: (ite(scc, a, b), scc),
}
"""These take SCC and the sources, and give the result and the new SCC."""


def sources(machine: Machine) -> list[Term]:
    code = machine.instruction.opcode
    found = []
    for role in code.roles:
        if role.name == "simm16":
            is_signed = not code.base.endswith("_U32")
            found.append(extend(machine.source(role.name, 16), 32, is_signed))
        elif not role.is_def:
            width = (
                16 if code.base.endswith("_F16") else role.bits or (64 if "64" in role.type else 32)
            )
            found.append(machine.source(role.name, width))
    return found


def _result(machine: Machine, value: Term) -> None:
    machine.write(machine.instruction.register("sdst"), extend(value, max(value.width, 32)))


def _plain(operation: Operation) -> Meaning:
    def meaning(machine: Machine) -> None:
        operands = sources(machine)
        value = operation(*operands)
        _result(machine, machine.as_promised(value, operands))
        if machine.instruction.opcode.implicit_defs & SCC.units:
            machine.set_scc(~equal(value, 0))

    return meaning


def _with_scc(operation: Callable[..., tuple[Term, Term]]) -> Meaning:
    def meaning(machine: Machine) -> None:
        value, scc = operation(machine.scc, *sources(machine))
        _result(machine, value)
        if machine.instruction.opcode.implicit_defs & SCC.units:
            machine.set_scc(scc)

    return meaning


def _saving_exec(operation: Operation, keeps_old: bool) -> Meaning:
    def meaning(machine: Machine) -> None:
        [mask] = sources(machine)
        register = NAMED["exec" if mask.width == 64 else "exec_lo"]
        old = machine.registers.read(register)
        new = operation(mask, old)
        machine.write(register, new)
        _result(machine, old if keeps_old else new)
        machine.set_scc(~equal(new, 0))

    return meaning


def _comparison(relation: str, kind: str) -> Meaning:
    def meaning(machine: Machine) -> None:
        if kind == "F":
            machine.set_scc(floating.compare(relation, machine.mode, *sources(machine)))
        else:
            machine.set_scc(integer.compare(relation, kind == "I", *sources(machine)))

    return meaning


def _bit_test(wanted: Term) -> Meaning:
    return lambda machine: machine.set_scc(equal(integer.shift_right(*sources(machine))[0], wanted))


def _conditional_move(machine: Machine) -> None:
    [value] = sources(machine)
    if register := machine.instruction.register("sdst"):
        _result(machine, ite(machine.scc, value, machine.registers.read(register)))


def hardware_field(simm16: int) -> tuple[int, int, int]:
    """The register's number, and the field's lowest bit and width."""
    low = simm16 >> 6 & 31
    return simm16 & 63, low, min((simm16 >> 11 & 31) + 1, 32 - low)


def _set_register(machine: Machine) -> None:
    number, low, width = hardware_field(machine.instruction.immediate("simm16"))
    register = _HARDWARE_REGISTERS.get(number)
    if register == MODE or (register and machine.target.generation == 10):
        value = machine.source("imm" if "imm" in machine.instruction.roles else "sdst", width)
        old = machine.registers.read(register)
        new = replace(old, low, value)
        if machine.target.has("1024-addressable-vgprs"):
            new = replace(new, _VGPR_BANKS.start, old[_VGPR_BANKS])
        machine.write(register, new)
    else:
        effects.outside(machine, changes=0)


def _get_register(machine: Machine) -> None:
    number, low, width = hardware_field(machine.instruction.immediate("simm16"))
    if _HARDWARE_REGISTERS.get(number) == MODE:
        _result(machine, machine.mode[low : low + width])
    else:
        effects.outside(machine)


def _set_mode(low: int) -> Meaning:
    def meaning(machine: Machine) -> None:
        field = const(machine.instruction.immediate("simm16"), 4)
        machine.write(MODE, replace(machine.mode, low, field))

    return meaning


def _adjust_stack(direction: int) -> Meaning:
    """Room for a call's arguments is part of the frame, unless the frame's size varies."""

    def meaning(machine: Machine) -> None:
        frame = machine.version.function.frame
        pointer = abi.real_or(frame.stack_pointer, abi.STACK_POINTER)
        if any(item.type == "variable-sized" for item in frame.objects.values()):
            size = machine.instruction.operands[0].value or 0
            size += -size % abi.STACK_ALIGNMENT
            step = direction * size * abi.stack_scale(machine.target)
            machine.write(pointer, machine.registers.read(pointer) + step)

    return meaning


_NAMED: dict[str, Meaning] = {
    **dict.fromkeys(("S_CMOV_B32", "S_CMOV_B64", "S_CMOVK_I32"), _conditional_move),
    **dict.fromkeys(("S_BITCMP0_B32", "S_BITCMP0_B64"), _bit_test(FALSE)),
    **dict.fromkeys(("S_BITCMP1_B32", "S_BITCMP1_B64"), _bit_test(TRUE)),
    **dict.fromkeys(("S_SETREG_B32", "S_SETREG_IMM32_B32"), _set_register),
    "S_GETREG_B32": _get_register,
    "S_ROUND_MODE": _set_mode(0),
    "S_DENORM_MODE": _set_mode(4),
    "ADJCALLSTACKUP": _adjust_stack(1),
    "ADJCALLSTACKDOWN": _adjust_stack(-1),
}


def meaning_of(code: Opcode) -> Meaning | None:
    base = code.base
    if base in _NAMED:
        return _NAMED[base]
    if base in _WITH_SCC:
        return _with_scc(_WITH_SCC[base])
    if not base.startswith("S_"):
        return None
    if match := re.fullmatch(r"S_CMPK?_(\w+)_([FIU])\d+", base):
        return _comparison(*match.groups())
    if match := re.fullmatch(r"S_(\w+)_(SAVE|WR)EXEC_B\d+", base):
        return _saving_exec(LOGIC[f"{match[1]}_B"], keeps_old=match[2] == "SAVE")
    if operation := find(floating.FLOATING, base):
        return lambda machine: _result(machine, operation(machine.mode, *sources(machine)))
    plain = find(_OWN, base) or find(LOGIC, base) or find(ARITHMETIC, base)
    return _plain(plain) if plain and not base.endswith(("U64_PSEUDO", "CO_PSEUDO")) else None
