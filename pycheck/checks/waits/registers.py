"""Checking an instruction's registers against what operations in flight guard."""

import re
from collections.abc import Iterator
from functools import partial

from pycheck.checks.inline import inline_code
from pycheck.checks.waits import halves, rules
from pycheck.checks.waits.boundaries import severity_of_convention
from pycheck.checks.waits.issuing import (
    ASSUMED_SOURCE,
    REPLAY_SOURCE,
    UNREAD_SOURCE,
    operation_of,
)
from pycheck.checks.waits.pending import Ages, Fact, Pending, union, youngest
from pycheck.checks.waits.waiting import apply_wait, counts_of, is_wait
from pycheck.checks.waits.walk import EXPERT, Setup, Step, Violation, Walk
from pycheck.isa import pipes
from pycheck.isa.counters import Queue, source_read_queue, translation_queue
from pycheck.isa.opcodes import Opcode
from pycheck.isa.registers import SCALAR_UNITS, VGPR_UNITS
from pycheck.program.model import Doubt, Instruction

_EXPERT_COUNTERS = ("va_vdst", "vm_vsrc")
_LATE_RESULT = re.compile(r"[a-z]_(load|atomic|sample|gather4|memtime)|ds_\w*(read|rtn|permute)")
_INDEXED = ("V_MOVREL", "V_SWAPREL", "S_MOVREL", "S_SET_GPR_IDX_OFF")


def steps(opcode: Opcode, setup: Setup) -> Iterator[Step]:
    if opcode.traits & {"isCall", "isReturn"}:
        yield _check_transfer
    elif "isMeta" in opcode.traits:
        yield _skip
    elif opcode.name.startswith(_INDEXED):
        yield _check_indexed
    elif pipes.is_inline_assembly(opcode):
        yield _check_inline_assembly
    else:
        yield check_registers


def check_registers(walk: Walk, instruction: Instruction) -> None:
    pending, target = walk.pending, walk.setup.target
    if instruction.uses & pending.unreadable or instruction.defs & pending.unwritable:
        reads = halves.read(instruction, target) & ~_undefined(instruction)
        _check(walk, instruction, reads, halves.written(instruction, target))


def _skip(walk: Walk, instruction: Instruction) -> None:
    """A meta instruction names registers, but makes no code."""


def _check_transfer(walk: Walk, instruction: Instruction) -> None:
    """Arguments are the callee's to wait for, and `s_endpgm` waits by itself."""
    if walk.pending.unwritable & SCALAR_UNITS:
        _check(walk, instruction, instruction.units("src0"), instruction.units("dst", "sdst"))


def _check_indexed(walk: Walk, instruction: Instruction) -> None:
    """Assembly names only the first register that an index can reach; MIR lists them all."""
    check_registers(walk, instruction)
    if walk.function.form == "mir":
        return
    file = SCALAR_UNITS if instruction.opcode.name.startswith("S_MOVREL") else VGPR_UNITS
    base = instruction.units("src0" if "RELS_" in instruction.opcode.name else "vdst", "sdst")
    lowest = base & -base or 1
    if walk.pending.unreadable & file >= lowest:
        message = "a result is on its way to a register that this index may reach"
        walk.doubts[Doubt(instruction.line, message)] = None


def _check_inline_assembly(walk: Walk, instruction: Instruction) -> None:
    """A compiler sees only its operands, so the code inside must wait for its own results."""
    check_registers(walk, instruction)
    if (code := inline_code(instruction, walk.setup.target)) is None:
        is_unfinished = bool(_LATE_RESULT.search(instruction.operands[0].text))
    else:
        inside = Walk(walk.function, walk.setup, walk.steps, check_registers)
        inside.run(code, Pending())
        is_unfinished = bool(inside.violations or inside.pending.unreadable)
        for wait in (item for item in code if is_wait(item.opcode, walk.setup.target)):
            apply_wait(walk.pending, counts_of(wait, walk.setup.target))
    if is_unfinished:
        message = "inline assembly may leave a result in flight; check the assembly output"
        walk.doubts[Doubt(instruction.line, message)] = None


def _undefined(instruction: Instruction) -> int:
    """The units that MIR says are read for no purpose."""
    undefined = defined = 0
    for operand in instruction.operands:
        if "undef" in operand.flags:
            undefined |= operand.units
        elif "def" not in operand.flags:
            defined |= operand.units
    return undefined & ~defined


def _check(walk: Walk, instruction: Instruction, reads: int, writes: int) -> None:
    pending = walk.pending
    completion = operation_of(instruction, walk.setup).completion
    is_alu = pipes.is_valu(instruction.opcode)
    sees_whole_loads = is_alu and walk.setup.target.has("d16-write-vgpr32")
    for queue, fact, ages in pending.facts():
        if not fact.on_write or _is_interlocked(queue, is_alu, pending.modes):
            continue
        guarded = union(ages)
        # A 16-bit load may write the whole VGPR, putting back the other half as it found it.
        read = halves.whole_dwords(reads) if sees_whole_loads else reads
        is_unordered = fact.on_read and queue not in completion
        written = halves.whole_dwords(writes) if is_unordered else writes
        if fact.on_read and (units := guarded & read):
            rule = fact.on_read
        elif (units := guarded & written) and not _follows(walk, instruction, queue, fact):
            rule = fact.on_write
        else:
            if units and fact is REPLAY_SOURCE:
                _assume_translated(walk, queue, ages, units)
            continue
        is_producer = partial(_writes if fact.on_read else _reads, units)
        age = youngest(ages, units)
        severity = severity_of_convention(walk.function) if rule is rules.ENTRY else None
        violation = Violation(rule, instruction, queue, age, units, is_producer, severity=severity)
        walk.violations.append(violation)
        pending.forget(queue, fact, units)


def _reads(units: int, instruction: Instruction) -> int:
    return instruction.uses & units


def _writes(units: int, instruction: Instruction) -> int:
    return instruction.defs & units


def _is_interlocked(queue: Queue, is_alu: bool, modes: int) -> bool:
    if queue.counter not in _EXPERT_COUNTERS:
        return False
    return not modes & EXPERT or (is_alu and queue.counter == "va_vdst")


def _follows(walk: Walk, instruction: Instruction, queue: Queue, fact: Fact) -> bool:
    """Whether the operation writes its result only after the older one is past the register."""
    if fact in (REPLAY_SOURCE, ASSUMED_SOURCE):
        return queue.is_ordered and queue is translation_queue(
            instruction.opcode, walk.setup.target
        )
    if fact is UNREAD_SOURCE:
        return queue is source_read_queue(instruction.opcode)
    return bool(fact.path) and fact.path == operation_of(instruction, walk.setup).path


def _assume_translated(walk: Walk, queue: Queue, ages: Ages, units: int) -> None:
    age = youngest(ages, units)
    others = tuple(bits & ~units for bits in ages[age:])
    walk.pending.add(queue, ASSUMED_SOURCE, (0,) * age + others)
    walk.pending.replace(queue, REPLAY_SOURCE, ages[:age])
