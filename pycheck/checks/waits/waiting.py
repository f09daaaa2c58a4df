"""Instructions that lower counters: waits, and those that wait as a side effect."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from pycheck.checks.waits.issuing import barrier_number
from pycheck.checks.waits.pending import Pending
from pycheck.checks.waits.walk import Setup, Step, Walk
from pycheck.isa import counters
from pycheck.isa.opcodes import Opcode
from pycheck.isa.targets import Target
from pycheck.isa.waits import decode_wait, wait_fields
from pycheck.program.model import Instruction

COMPLETION_COUNTERS = frozenset(
    {"vmcnt", "vscnt", "lgkmcnt", "loadcnt", "storecnt", "samplecnt", "bvhcnt", "dscnt", "kmcnt"}
    | {"asynccnt", "tensorcnt"}
)
_IDLE = dict.fromkeys([*COMPLETION_COUNTERS, "expcnt", "xcnt", "va_vdst", "vm_vsrc"], 0)
_BUILT_IN_WAITS = {"waitexp": "expcnt", "waitvdst": "va_vdst", "waitvsrc": "vm_vsrc"}
_NO_WAIT = {"waitexp": 7, "waitvdst": 15, "waitvsrc": 1}


def is_wait(opcode: Opcode, target: Target) -> bool:
    return opcode.base == "S_WAIT_IDLE" or bool(wait_fields(opcode, target))


def counts_of(instruction: Instruction, target: Target) -> Mapping[str, int]:
    """What a wait instruction is sure to wait for."""
    if instruction.units("sdst"):
        return {}  # the register's value is added to the count
    return _decoded(instruction.opcode, instruction.immediate("simm16"), target)


@lru_cache(maxsize=4096)
def _decoded(opcode: Opcode, immediate: int, target: Target) -> Mapping[str, int]:
    # gfx12 keeps `s_waitcnt` only as another name for waiting until the wave is idle.
    if opcode.base == "S_WAIT_IDLE" or (opcode.base == "S_WAITCNT" and target.generation >= 12):
        return _IDLE
    return decode_wait(opcode, immediate, target)


def apply_wait(pending: Pending, counts: Mapping[str, int]) -> None:
    has_retired = False
    for counter, count in counts.items():
        has_retired |= pending.retire(counter, count)
    if has_retired:
        pending.settle()


def steps(opcode: Opcode, setup: Setup) -> Iterator[Step]:
    if is_wait(opcode, setup.target):
        yield _wait
    if any(role.name in _BUILT_IN_WAITS for role in opcode.roles):
        yield _wait_as_operands_say
    if opcode.base == "S_BARRIER_WAIT":
        yield _deliver_scc


def _wait(walk: Walk, instruction: Instruction) -> None:
    if walk.pending.queues:
        apply_wait(walk.pending, counts_of(instruction, walk.setup.target))


def _wait_as_operands_say(walk: Walk, instruction: Instruction) -> None:
    roles = (role.name for role in instruction.opcode.roles if role.name in _BUILT_IN_WAITS)
    counts = {role: instruction.immediate(role) for role in roles}
    waited = {_BUILT_IN_WAITS[role]: n for role, n in counts.items() if n != _NO_WAIT[role]}
    apply_wait(walk.pending, waited)


def _deliver_scc(walk: Walk, instruction: Instruction) -> None:
    queue = counters.barrier_queue(barrier_number(instruction.immediate("simm16")))
    walk.pending.queues.pop(queue, None)
