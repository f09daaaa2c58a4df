"""gfx1250's xcnt: what drains it, and what must not be replayed."""

from collections.abc import Iterator

from pycheck.checks.waits import rules
from pycheck.checks.waits.issuing import (
    REPLAYABLE,
    is_read_modify_write,
    is_translated,
)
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
        yield _start_scalar
    elif counters.translation_queue(opcode, setup.target):
        yield _start_vector


def _drain(walk: Walk, instruction: Instruction) -> None:
    queues = walk.pending.queues
    if VECTOR_TRANSLATION in queues or SCALAR_TRANSLATION in queues:
        apply_wait(walk.pending, _DRAIN)


def _end_single_group(walk: Walk, instruction: Instruction) -> None:
    if not walk.pending.modes & MULTI_GROUP:
        _drain(walk, instruction)


def _start_scalar(walk: Walk, instruction: Instruction) -> None:
    """Scalar and vector translations are never in flight together."""
    if VECTOR_TRANSLATION in walk.pending.queues:
        _end_group(walk.pending, VECTOR_TRANSLATION)


def _start_vector(walk: Walk, instruction: Instruction) -> None:
    pending = walk.pending
    if "LGKM_CNT" in instruction.opcode.traits and not is_translated(instruction, walk.setup):
        return
    if SCALAR_TRANSLATION in pending.queues:
        _end_group(pending, SCALAR_TRANSLATION)
    if VECTOR_TRANSLATION in pending.queues and _repeats_harmfully(walk, instruction):
        walk.violations.append(Violation(rules.REPLAY_ONCE, instruction, VECTOR_TRANSLATION))


def _end_group(pending: Pending, group: Queue) -> None:
    del pending.queues[group]
    pending.settle()


def has_replayable(pending: Pending) -> bool:
    """Whether anything but read-modify-writes awaits translation."""
    facts = pending.queues.get(VECTOR_TRANSLATION, {})
    return any(fact.ends_with and union(ages) & REPLAYABLE for fact, ages in facts.items())


def _repeats_harmfully(walk: Walk, instruction: Instruction) -> bool:
    if is_read_modify_write(instruction.opcode):
        return has_replayable(walk.pending)
    is_marked = any(
        "volatile" in operand.flags if not operand.orderings else operand.stores
        for operand in instruction.memory
    )
    return is_marked or scope_of(instruction) >= _LEAST_VOLATILE_SCOPE[walk.setup.policy.volatile]
