"""Promises that operations will be done: async marks, and the waits of an earlier version.

A promise does not wait. It makes some operations in flight due, and each must then leave its
queue before the next instruction that could tell.
"""

from collections.abc import Iterator, Mapping
from functools import cache, partial

from pycheck.checks.waits import rules
from pycheck.checks.waits.boundaries import DONE_AFTER_CALL, is_end, is_outside
from pycheck.checks.waits.issuing import is_read_modify_write, is_translated
from pycheck.checks.waits.memory import DMA_FILLS, is_async, is_coherent, note
from pycheck.checks.waits.ordering import fence_counters, publishes_lds
from pycheck.checks.waits.pending import WIDEST_COUNTER, Ages, Fact, youngest
from pycheck.checks.waits.replay import has_replayable
from pycheck.checks.waits.rules import WaitRule
from pycheck.checks.waits.waiting import COMPLETION_COUNTERS, counts_of, is_wait
from pycheck.checks.waits.walk import Setup, Step, Violation, Walk
from pycheck.isa import counters, pipes
from pycheck.isa.counters import VECTOR_TRANSLATION, Access, Queue
from pycheck.isa.opcodes import Opcode
from pycheck.isa.targets import Target
from pycheck.program.model import Instruction

STAND_IN = Opcode("STAND_IN", "STAND_IN", frozenset({"isMeta"}))
"""Stands in the output where the input had a wait."""

# The bits of these three are promises. The mildly due are ordinary loads, or on xcnt
# read-modify-writes: some instructions cannot tell whether those are done.
_DUE, _MILDLY_DUE, _DUE_BY_MARK = Fact(), Fact(), Fact()
_MARKS_SINCE = Fact()
"""Bit `n` says that an async operation has at least `n` marks after it."""
_ORDINARY_LOAD, _OTHER = 1, 2


@cache
def _kinds(horizon: int) -> Fact:
    return Fact(keeps_every_age=True, horizon=horizon)


@cache
def is_observer(opcode: Opcode) -> bool:
    """Whether the instruction can show others, or be shown, the order of memory operations."""
    is_cache_operation = "SMRD" in opcode.traits or pipes.is_vmem(opcode)
    return bool(
        counters.access_of(opcode)
        or is_cache_operation
        or opcode.traits & {"isCall", "isReturn"}
        or opcode.name.startswith("S_BARRIER")
    )


def marks_reached(wait: Instruction) -> int:
    return min(wait.immediate("simm16"), WIDEST_COUNTER) + 1


def check_steps(opcode: Opcode, setup: Setup) -> Iterator[Step]:
    if opcode is STAND_IN:
        yield _promise
    elif setup.marks and opcode.name == "ASYNCMARK":
        yield _mark
    elif setup.marks and opcode.name == "WAIT_ASYNCMARK":
        yield _promise_mark
    elif (setup.marks or setup.promised_ages) and is_observer(opcode):
        yield _check_due


def note_steps(opcode: Opcode, setup: Setup) -> Iterator[Step]:
    if setup.promised_ages and counters.access_of(opcode) and not counters.is_never_awaited(opcode):
        yield _note_kind
    if setup.marks and pipes.is_lds_dma(opcode):
        yield _note_async
    elif setup.marks and counters.access_of(opcode) is Access.ASYNC:
        yield partial(note, _MARKS_SINCE, 1)


def _note_kind(walk: Walk, instruction: Instruction) -> None:
    if instruction not in walk.additions:
        is_load = instruction.defs and "mayStore" not in instruction.opcode.traits
        kind = (
            _ORDINARY_LOAD if is_load and _is_ordinary(instruction, walk.setup.target) else _OTHER
        )
        note(_kinds(walk.setup.promised_ages), kind, walk, instruction)


def _note_async(walk: Walk, instruction: Instruction) -> None:
    # Assembly does not say which DMA loads are async, but code that has marks means them to be.
    if walk.function.form != "mir" or is_async(instruction, "mir"):
        note(_MARKS_SINCE, 1, walk, instruction)


def _is_ordinary(instruction: Instruction, target: Target) -> bool:
    opcode = instruction.opcode
    is_access = opcode.traits & {"mayLoad", "mayStore"} and not pipes.is_lds_dma(opcode)
    return is_end(opcode) or (bool(is_access) and not is_coherent(instruction, target))


def _mark(walk: Walk, instruction: Instruction) -> None:
    kept = (2 << walk.setup.marks) - 1
    for queue, ages in walk.pending.holding(_MARKS_SINCE):
        shifted = tuple((bits | bits << 1) & kept for bits in ages)
        walk.pending.replace(queue, _MARKS_SINCE, shifted)


def _promise_mark(walk: Walk, instruction: Instruction) -> None:
    fact = _DUE if walk.setup.promised_ages else _DUE_BY_MARK
    for queue, ages in walk.pending.holding(_MARKS_SINCE):
        _make_due(walk, instruction, queue, fact, ages, 1 << marks_reached(instruction))


def _promise(walk: Walk, stand_in: Instruction) -> None:
    wait = walk.originals[stand_in]
    if is_wait(wait.opcode, walk.setup.target):
        promise_counts(walk, wait, counts_of(wait, walk.setup.target))
        return
    if walk.input and wait.opcode.name == "ATOMIC_FENCE":
        promise_counts(walk, wait, dict.fromkeys(fence_counters(wait, walk.input), 0))
        if not publishes_lds(wait, walk.input):
            return
    for queue, ages in walk.pending.holding(DMA_FILLS):
        _make_due(walk, wait, queue, _DUE, ages, -1)


def promise_counts(walk: Walk, wait: Instruction, counts: Mapping[str, int]) -> None:
    """Makes due all that a wait for these counts would finish."""
    for queue, facts in list(walk.pending.queues.items()):
        count = counts.get(queue.counter)
        if count is None or (count and not queue.is_ordered):
            continue
        if queue.counter == "xcnt" and not count:
            is_mild = queue is VECTOR_TRANSLATION and not has_replayable(walk.pending)
            _make_due(walk, wait, queue, _MILDLY_DUE if is_mild else _DUE, (1,), 1)
        elif queue.counter in COMPLETION_COUNTERS:
            kinds = (_OTHER,) if is_outside(queue) else facts.get(_kinds(walk.setup.promised_ages))
            old_enough = (0,) * count + (kinds or ())[count:]
            _make_due(walk, wait, queue, _DUE, old_enough, _OTHER)
            _make_due(walk, wait, queue, _MILDLY_DUE, old_enough, _ORDINARY_LOAD)


def _make_due(
    walk: Walk, promise: Instruction, queue: Queue, fact: Fact, ages: Ages, mask: int
) -> None:
    if any(bits & mask for bits in ages):
        if promise not in walk.promise_bits:
            walk.promise_bits[promise] = len(walk.promises)
            walk.promises.append(promise)
        bit = 1 << walk.promise_bits[promise]
        walk.pending.add(queue, fact, (0,) * youngest(ages, mask) + (bit,))


def _check_due(walk: Walk, instruction: Instruction) -> None:
    if instruction in walk.additions and counters.is_cache_operation(instruction.opcode):
        return  # part of a lowered fence, whose waits may follow
    for fact in (_DUE, _MILDLY_DUE, _DUE_BY_MARK):
        for queue, ages in walk.pending.holding(fact):
            if rule := _rule_broken(walk, instruction, queue, fact):
                age = youngest(ages)
                promise = walk.promises[ages[age].bit_length() - 1]
                walk.violations.append(Violation(rule, instruction, queue, age, promise=promise))
                walk.pending.replace(queue, fact, ())
            elif queue.counter == "xcnt" and is_read_modify_write(instruction.opcode):
                walk.pending.replace(queue, fact, ())


def _rule_broken(walk: Walk, instruction: Instruction, queue: Queue, fact: Fact) -> WaitRule | None:
    opcode, target = instruction.opcode, walk.setup.target
    if "isCall" in opcode.traits and queue.counter in DONE_AFTER_CALL:
        return None
    if queue.counter == "xcnt":
        can_be_replayed = is_translated(instruction, walk.setup)
        shares_drain = fact is _MILDLY_DUE and is_read_modify_write(opcode)
        return rules.DROPPED if can_be_replayed and not shares_drain else None
    if fact is _DUE_BY_MARK:
        return rules.ASYNC_MARK
    is_mild = fact is _MILDLY_DUE and _is_ordinary(instruction, target)
    return rules.RELAXED if is_mild else rules.DROPPED
