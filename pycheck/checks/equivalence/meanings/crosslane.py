"""Reading and writing other lanes: lane moves, swaps and DPP."""

from pycheck.checks.equivalence.machine.state import Machine, UnsupportedError
from pycheck.checks.equivalence.meanings.integer import ones
from pycheck.checks.equivalence.terms import (
    TRUE,
    Term,
    at_lane,
    below,
    concat,
    const,
    equal,
    extend,
    ite,
    lane_number,
)
from pycheck.isa.registers import Register


def _destination(machine: Machine) -> Register | None:
    return machine.instruction.register(machine.instruction.opcode.roles[0].name)


def _selected_lane(machine: Machine) -> Term:
    return machine.source("src1", lane_number(machine.wave_size).width)


def read_lane(machine: Machine) -> None:
    machine.write(
        _destination(machine), at_lane(machine.source("src0", 32), _selected_lane(machine))
    )


def write_lane(machine: Machine) -> None:
    is_selected = equal(lane_number(machine.wave_size), _selected_lane(machine))
    value = ite(is_selected, machine.source("src0", 32), machine.source("vdst_in", 32))
    machine.write(_destination(machine), value, TRUE)


def read_first_lane(machine: Machine) -> None:
    machine.write(_destination(machine), machine.source("src0", 32))


def swap(machine: Machine) -> None:
    """Each operand is both read and written, whatever its `undef` flag says."""
    first, second = _destination(machine), machine.operand("src0").register
    old_first = machine.operand("src1").register
    if not (second and old_first):
        raise UnsupportedError("a swap needs two registers")
    values = [machine.registers.read(register, machine.active) for register in (second, old_first)]
    machine.write(first, values[0])
    machine.write(machine.instruction.register("vdst1") or second, values[1])


def lanes_below(machine: Machine, mask: Term, first_lane: int) -> Term:
    """How many bits of one half of a mask belong to lower lanes."""
    lower = (const(1, 64) << extend(lane_number(machine.wave_size), 64)) - 1
    return ones(mask & lower[first_lane : first_lane + 32])


def dpp_route(machine: Machine) -> tuple[Term, Term, Term]:
    """The lane that each lane reads, whether that read is valid, and whether it may write."""
    instruction, lane = machine.instruction, lane_number(machine.wave_size)
    if "dpp8" in instruction.roles:
        pattern = const(instruction.immediate("dpp8"))
        source = concat((pattern >> extend(lane[:3], 32) * 3)[:3], lane[3:])
        reads_inactive = instruction.immediate("fi") in (1, 0xEA)
        return source, TRUE if reads_inactive else at_lane(machine.active, source), TRUE
    source, exists = _dpp16_source(instruction.immediate("dpp_ctrl"), lane)
    if not instruction.immediate("fi"):
        exists &= at_lane(machine.active, source)
    rows, banks = (const(instruction.immediate(role), 4) for role in ("row_mask", "bank_mask"))
    is_enabled = (rows >> extend(lane[4:], 4))[0] & (banks >> extend(lane[2:4], 4))[0]
    return source, exists, is_enabled & (TRUE if instruction.immediate("bound_ctrl") else exists)


def _dpp16_source(control: int, lane: Term) -> tuple[Term, Term]:
    column, row, count = lane[:4], lane[4:], control & 15
    if control < 0x100:
        return concat((const(control) >> extend(lane[:2], 32) * 2)[:2], lane[2:]), TRUE
    within_row = {
        0x100: (column + count, ~below(column + count, column)),
        0x110: (column - count, ~below(column, count)),
        0x120: (column - count, TRUE),
        0x150: (column.like(count), TRUE),
        0x160: (column ^ count, TRUE),
    }
    if control & ~15 in within_row:
        source, exists = within_row[control & ~15]
        return concat(source, row), exists
    across_rows = {
        0x130: (lane + 1, ~equal(lane, -1)),
        0x134: (lane + 1, TRUE),
        0x138: (lane - 1, ~equal(lane, 0)),
        0x13C: (lane - 1, TRUE),
        0x140: (lane ^ 15, TRUE),
        0x141: (lane ^ 7, TRUE),
        0x142: (concat(column.like(15), row - 1), ~equal(row, 0)),
        0x143: (lane.like(31), lane[-1]),
    }
    if control not in across_rows:
        raise UnsupportedError(f"DPP control {control:#x} is not known")
    return across_rows[control]
