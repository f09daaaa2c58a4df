"""Copies, and the pseudo-instructions that later passes expand."""

from collections.abc import Callable, Sequence
from itertools import takewhile

from pycheck.checks.equivalence.machine.registers import is_vector
from pycheck.checks.equivalence.machine.state import Machine, UnsupportedError
from pycheck.checks.equivalence.machine.version import INDEXING_BIT
from pycheck.checks.equivalence.meanings import scalar
from pycheck.checks.equivalence.meanings.integer import ARITHMETIC
from pycheck.checks.equivalence.meanings.modifiers import with_sign
from pycheck.checks.equivalence.terms import (
    FALSE,
    TRUE,
    Term,
    ballot,
    concat,
    const,
    equal,
    extend,
    ite,
    lane_bit,
    replace,
    variable,
)
from pycheck.isa.registers import M0, MODE, SCC, VCC, File, Register, make_register
from pycheck.program.mir.registers import subregister
from pycheck.program.model import Instruction, Kind, Operand

_INDEXED_SOURCE, _INDEXED_DESTINATION = 1, 8


def _destination(machine: Machine) -> Register:
    register = machine.instruction.operands[0].register
    if not register:
        raise UnsupportedError(f"{machine.instruction.opcode.name} writes no register")
    return register


def _read_for(machine: Machine, register: Register, operand: Operand, width: int) -> Term:
    return machine.read(operand, width, machine.active if is_vector(register) else TRUE)


def _copy(machine: Machine) -> None:
    register, source = _destination(machine), machine.instruction.operands[1]
    if register == SCC:
        machine.set_scc(~equal(machine.read(source), 0))
        return
    if register.units & VCC.units and source.register and is_vector(source.register):
        # LLVM takes the VGPR to hold a truth value in each lane.
        is_true = ~equal(machine.read(source, 32, machine.active), 0)
        machine.write(machine.vcc, ballot(is_true & machine.active, machine.wave_size))
        return
    is_half = 16 in (register.bits, source.register and source.register.bits)
    value = _read_for(machine, register, source, 16 if is_half else register.bits)
    # Only a VGPR has a high half of its own. Any other copy of 16 bits leaves the rest undefined.
    if is_half and (register.bits > 16 or register.file is not File.VGPR):
        register = make_register(register.name, register.file, register.first_unit & ~1, 32)
        value = concat(value, machine.version.left_open(machine.registers.read(register)[16:]))
    machine.write(register, value)


def _kill(machine: Machine) -> None:
    """It emits no code. For a virtual register it is what remains of a copy."""
    operands = machine.instruction.operands
    first = operands[0].register if len(operands) > 1 else None
    if first and first.is_virtual and "def" in operands[0].flags:
        _copy(machine)


def _implicit_def(machine: Machine) -> None:
    """Any value, but the same in both versions: tests use it to stand for an input."""
    register, version = _destination(machine), machine.version
    value = machine.new_input(f"implicit-def {register}", register)
    if register.name in version.unpaired:
        if not (version.is_first or register.is_virtual):
            return  # it emits no code
        value = version.left_open(value)
    machine.clobber(register, value, TRUE if register.is_virtual else None)


def _part(register: Register, index: Operand) -> Register:
    if not index.text.startswith("%subreg."):
        raise UnsupportedError("a subregister index given as a number")
    return subregister(register, index.text.removeprefix("%subreg."))


def _sequence(machine: Machine) -> None:
    register, (_, *operands) = _destination(machine), machine.instruction.operands
    explicit = [operand for operand in operands if "implicit" not in operand.flags]
    for source, index in zip(explicit[::2], explicit[1::2], strict=False):
        part = _part(register, index)
        machine.write(part, _read_for(machine, part, source, part.bits))


def _insert(machine: Machine) -> None:
    _copy(machine)
    source, index = machine.instruction.operands[2:4]
    part = _part(_destination(machine), index)
    machine.write(part, _read_for(machine, part, source, part.bits))


def take_edge(machine: Machine, origin: str, code: Sequence[Instruction]) -> None:
    """The PHIs at the head of a block all copy at once, on the way in."""
    copies = []
    for phi in takewhile(lambda each: each.opcode.name == "PHI", code):
        machine.instruction, register = phi, phi.operands[0].register
        pairs = zip(phi.operands[2::2], phi.operands[1::2], strict=False)
        source = next((value for label, value in pairs if label.text == origin), None)
        if not (source and register):
            raise UnsupportedError(f"a PHI has no value for {origin}", phi)
        copies.append((phi, register, machine.read(source, register.bits)))
    for machine.instruction, register, value in copies:
        machine.write(register, value, TRUE)


def _set_inactive(machine: Machine) -> None:
    if "src2" not in machine.instruction.roles:
        values = (machine.source(role, 32) for role in ("src0", "src1"))
        machine.write(_destination(machine), ite(machine.active, *values), TRUE)
        return
    was_active = lane_bit(machine.source("src2", machine.wave_size))
    values = (
        with_sign(
            machine.source(role, 32, machine.active),
            machine.instruction.immediate(f"{role}_modifiers"),
        )
        for role in ("src0", "src1")
    )
    machine.write(_destination(machine), ite(was_active, *values))


def _enter_whole_wave(machine: Machine) -> None:
    machine.write(_destination(machine), machine.exec)
    machine.write(machine.exec_register, const(-1, machine.wave_size))


def _enter_strict_wave(machine: Machine) -> None:
    _enter_whole_wave(machine)
    machine.set_scc(TRUE)


def _enter_whole_quads(machine: Machine) -> None:
    quads = scalar.whole_quads(machine.exec)
    machine.write(_destination(machine), machine.exec)
    machine.write(machine.exec_register, quads)
    machine.set_scc(~equal(quads, 0))


def _masks(machine: Machine) -> list[Term]:
    operands = machine.instruction.roles.values()
    sources = (each for each in operands if each.kind is not Kind.BLOCK and "def" not in each.flags)
    return [machine.read(operand, machine.wave_size) for operand in sources]


def _divergent(step: Callable[..., tuple[Term | None, Term]]) -> Callable[[Machine], None]:
    """`step` takes EXEC and the mask operands, and gives the result and the new EXEC."""

    def meaning(machine: Machine) -> None:
        result, mask = step(machine.exec, *_masks(machine))
        machine.write(machine.exec_register, mask)
        if result:
            machine.write(_destination(machine), result)

    return meaning


def _program_counter(is_sign_extended: bool = True) -> Term:
    """Code moves, so this is one value throughout; relocations are read relative to it."""
    return extend(variable("pc", 48), 64, is_sign_extended)


def _get_pc(machine: Machine) -> None:
    target = machine.target
    zero_extends = target.generation == 12 and not target.has("gfx1250-insts")
    is_pseudo = machine.instruction.opcode.name.endswith("_pseudo")
    machine.write(_destination(machine), _program_counter(is_pseudo or not zero_extends))


def _relative_address(machine: Machine) -> None:
    roles = [role.name for role in machine.instruction.opcode.roles[1:]]
    pc, parts = _program_counter(), [machine.source(role, 64 // len(roles)) for role in roles]
    if len(parts) == 1:
        machine.write(_destination(machine), pc + parts[0])
    else:
        low, carry = scalar.carried(ARITHMETIC["ADD_U"], pc[:32], parts[0])
        machine.write(_destination(machine), concat(low, pc[32:] + parts[1] + extend(carry, 32)))


def _index_on(machine: Machine, index: Term, operands: int) -> None:
    m0 = replace(machine.registers.read(M0), 0, index[:8])
    machine.write(M0, replace(m0, 12, const(operands, 4)))
    machine.write(MODE, replace(machine.mode, INDEXING_BIT, TRUE))


def _index_off(machine: Machine) -> None:
    machine.write(MODE, replace(machine.mode, INDEXING_BIT, FALSE))


def _index(machine: Machine, operand_bit: int) -> Term:
    """What is added to a register's number: M0 always for MOVREL, else if the mode says so."""
    m0 = machine.registers.read(M0)
    if "MOVREL" in machine.instruction.opcode.name:
        return m0
    is_on = machine.mode[INDEXING_BIT] & ~equal(m0[12:16] & operand_bit, 0)
    return ite(is_on, extend(m0[:8], 32), const(0))


def _tuple_around(machine: Machine, first: Register | None) -> range:
    """MIR lists the whole tuple that an index may reach."""
    for operand in machine.instruction.operands if first else ():
        whole = operand.register
        if first and whole and "implicit" in operand.flags and whole.units & first.units:
            return range(first.dwords.start, whole.dwords.stop)
    raise UnsupportedError("an indexed register whose range is not known")


def _read_indexed(machine: Machine, dwords: range) -> None:
    register, index = _destination(machine), _index(machine, _INDEXED_SOURCE)
    count = register.bits // 32
    value = machine.version.left_open(variable("a register out of range", register.bits))
    for step, dword in enumerate(dwords[: len(dwords) - count + 1]):
        element = concat(*(machine.registers[dword + part] for part in range(count)))
        value = ite(equal(index, step), element, value)
    machine.write(register, value)


def _write_indexed(machine: Machine, dwords: range, source: Operand, width: int) -> None:
    index, has_lanes = (
        _index(machine, _INDEXED_DESTINATION),
        machine.version.holds_lanes(dwords.start),
    )
    active = machine.active if has_lanes else TRUE
    value = machine.read(source, width, active)
    for step, dword in enumerate(dwords):
        machine.registers.write(2 * dword, value, active & equal(index, step))


def _move_from(machine: Machine) -> None:
    _read_indexed(machine, _tuple_around(machine, machine.operand("src0").register))


def _move_to(machine: Machine) -> None:
    first = _destination(machine)
    _write_indexed(machine, _tuple_around(machine, first), machine.operand("src0"), first.bits)


def _element_range(machine: Machine, whole: Register | None) -> range:
    # LLVM numbers the indices hi16, lo16, sub0, and then each subN with its two halves.
    if not whole or machine.instruction.immediate("subreg") != 3:
        raise UnsupportedError("an indexed access from the middle of a tuple")
    return whole.dwords


def indexed_pseudo(machine: Machine) -> None:
    instruction = machine.instruction
    name, reads = instruction.opcode.name, "_READ_" in instruction.opcode.name
    if "GPR_IDX" in name:
        operands = _INDEXED_SOURCE if reads else _INDEXED_DESTINATION
        _index_on(machine, machine.source("idx", 32), operands)
    dwords = _element_range(machine, instruction.operands[1].register)
    if reads:
        _read_indexed(machine, dwords)
    else:
        _copy(machine)
        whole = _element_range(machine, _destination(machine))
        _write_indexed(machine, whole, machine.operand("val"), 64 if "_B64_" in name else 32)
    if "GPR_IDX" in name:
        _index_off(machine)


PSEUDOS: dict[str, Callable[[Machine], None]] = {
    **dict.fromkeys(("COPY", "WWM_COPY", "AV_MOV_B32_IMM_PSEUDO", "AV_MOV_B64_IMM_PSEUDO"), _copy),
    **dict.fromkeys(("EXIT_STRICT_WWM", "EXIT_STRICT_WQM"), _copy),
    "KILL": _kill,
    "PHI": lambda machine: None,
    "IMPLICIT_DEF": _implicit_def,
    "REG_SEQUENCE": _sequence,
    "INSERT_SUBREG": _insert,
    "V_SET_INACTIVE_B32": _set_inactive,
    "SI_WHOLE_WAVE_FUNC_SETUP": _enter_whole_wave,
    "ENTER_STRICT_WWM": _enter_strict_wave,
    "ENTER_STRICT_WQM": _enter_whole_quads,
    "SI_IF": _divergent(lambda mask, taken: (mask & ~taken, mask & taken)),
    "SI_ELSE": _divergent(lambda mask, waiting: (mask, waiting & ~mask)),
    "SI_END_CF": _divergent(lambda mask, waiting: (None, mask | waiting)),
    "SI_IF_BREAK": _divergent(lambda mask, leaving, left: (mask & leaving | left, mask)),
    "SI_LOOP": _divergent(lambda mask, left: (None, mask & ~left)),
    "SI_WATERFALL_LOOP": _divergent(lambda mask: (None, mask)),
    "S_GETPC_B64": _get_pc,
    **dict.fromkeys(("SI_PC_ADD_REL_OFFSET", "SI_PC_ADD_REL_OFFSET64"), _relative_address),
    "S_SET_GPR_IDX_ON": lambda machine: _index_on(
        machine, machine.source("src0", 32), machine.instruction.immediate("src1")
    ),
    "S_SET_GPR_IDX_OFF": _index_off,
    **dict.fromkeys(
        ("S_MOVRELS_B32", "S_MOVRELS_B64", "V_MOVRELS_B32", "V_MOV_B32_indirect_read"), _move_from
    ),
    **dict.fromkeys(
        ("S_MOVRELD_B32", "S_MOVRELD_B64", "V_MOVRELD_B32", "V_MOV_B32_indirect_write"), _move_to
    ),
}
