"""gfx1250's xcnt: what drains it, and what must not be replayed."""

from collections.abc import Iterator
from functools import partial

from pycheck.checks.waits import rules
from pycheck.checks.waits.issuing import REPLAYABLE, is_read_modify_write
from pycheck.checks.waits.pending import Pending, union
from pycheck.checks.waits.waiting import apply_wait
from pycheck.checks.waits.walk import MULTI_GROUP, Setup, Step, Violation, Walk
from pycheck.isa import counters, pipes
from pycheck.isa.counters import SCALAR_TRANSLATION, VECTOR_TRANSLATION, Queue
from pycheck.isa.opcodes import Opcode
from pycheck.program.model import Instruction

_DRAIN = {"xcnt": 0}
_LEAST_VOLATILE_SCOPE = {"marked": 4, "system": 3, "device": 2}


def scope_of(instruction: Instruction) -> int:
    """On gfx12, from 0 for the compute unit to 3 for the system."""
    return instruction.immediate("cpol") >> 3 & 3


def drain_steps(opcode: Opcode, setup: Setup) -> Iterator[Step]:
    if not setup.target.has("wait-xcnt") or not pipes.is_issued(opcode):
        return
    is_memory = pipes.is_vmem(opcode) or "SMRD" in opcode.traits
    if counters.drains_xcnt(opcode):
        yield _drain
    elif setup.has_single_groups and not is_memory:
        yield _end_single_group


def steps(opcode: Opcode, setup: Setup) -> Iterator[Step]:
    if "SMRD" in opcode.traits and setup.target.has("wait-xcnt"):
        yield partial(_switch_from, VECTOR_TRANSLATION)
    elif counters.translation_queue(opcode, setup.target):
        yield partial(_switch_from, SCALAR_TRANSLATION)
        yield _check_read_modify_write if is_read_modify_write(opcode) else _check_volatile


def _drain(walk: Walk, instruction: Instruction) -> None:
    queues = walk.pending.queues
    if VECTOR_TRANSLATION in queues or SCALAR_TRANSLATION in queues:
        apply_wait(walk.pending, _DRAIN)


def _end_single_group(walk: Walk, instruction: Instruction) -> None:
    if not walk.pending.modes & MULTI_GROUP:
        _drain(walk, instruction)


def _switch_from(other: Queue, walk: Walk, instruction: Instruction) -> None:
    """Scalar and vector translations are never in flight together."""
    walk.pending.queues.pop(other, None)


def _check_read_modify_write(walk: Walk, instruction: Instruction) -> None:
    if has_replayable(walk.pending):
        _report(walk, instruction)


def has_replayable(pending: Pending) -> bool:
    """Whether anything but read-modify-writes awaits translation."""
    facts = pending.queues.get(VECTOR_TRANSLATION, {})
    return any(fact.ends_with and union(ages) & REPLAYABLE for fact, ages in facts.items())


def _check_volatile(walk: Walk, instruction: Instruction) -> None:
    if VECTOR_TRANSLATION not in walk.pending.queues:
        return
    is_marked = any(
        "volatile" in operand.flags if not operand.orderings else operand.stores
        for operand in instruction.memory
    )
    if is_marked or scope_of(instruction) >= _LEAST_VOLATILE_SCOPE[walk.setup.policy.volatile]:
        _report(walk, instruction)


def _report(walk: Walk, instruction: Instruction) -> None:
    walk.violations.append(Violation(rules.REPLAY_ONCE, instruction, VECTOR_TRANSLATION))
