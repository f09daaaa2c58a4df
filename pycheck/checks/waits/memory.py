"""Orders that memory needs: transfers into LDS, scalar loads, write-backs and tensor depth."""

from collections.abc import Iterator
from functools import cache, partial

from pycheck.checks.waits import rules
from pycheck.checks.waits.aliasing import Overlap, lds_operand, overlap, place_bit, places_in
from pycheck.checks.waits.issuing import access_of, is_read_modify_write, operation_of
from pycheck.checks.waits.pending import Fact, union, youngest
from pycheck.checks.waits.replay import scope_of
from pycheck.checks.waits.rules import WaitRule
from pycheck.checks.waits.waiting import apply_wait, counts_of, is_wait
from pycheck.checks.waits.walk import LDS_FILLED, Setup, Step, Violation, Walk
from pycheck.isa import counters, pipes
from pycheck.isa.counters import MAX_TENSOR_OPERATIONS, Access
from pycheck.isa.opcodes import Opcode
from pycheck.isa.targets import Target
from pycheck.program.model import Instruction, MemoryOperand

# The bits of these four are places.
DMA_FILLS = Fact()
_ASYNC_FILLS = Fact()
_ASYNC_READS = Fact()
_SCALAR_READS = Fact()
_WRITES_BACK, _WRITES_LDS = Fact(), Fact()
# Few ages, since a loop that never waits is walked once for each.
_IS_FILL = Fact(keeps_every_age=True, horizon=8)
_IS_TENSOR = Fact(keeps_every_age=True, horizon=MAX_TENSOR_OPERATIONS)

_LDS_ACCESSES = (Access.LDS, Access.FLAT_LOAD, Access.FLAT_STORE)
_COHERENT_BEFORE_GFX12 = 0b10101  # glc or sc0, dlc, scc or sc1


def is_async(instruction: Instruction, form: str) -> bool:
    """Whether the program, not the compiler, waits for a transfer. Assembly cannot tell for DMA."""
    is_dma = counters.access_of(instruction.opcode) is Access.LOAD
    return not is_dma or (form == "mir" and bool(instruction.immediate("IsAsync")))


def is_coherent(instruction: Instruction, target: Target) -> bool:
    """Whether an access is one through which waves talk to each other."""
    if is_read_modify_write(instruction.opcode):
        return True
    if any(operand.orderings or "volatile" in operand.flags for operand in instruction.memory):
        return True
    if target.generation >= 12:
        return scope_of(instruction) > 0
    return bool(instruction.immediate("cpol") & _COHERENT_BEFORE_GFX12)


@cache
def is_barrier_signal(opcode: Opcode) -> bool:
    return opcode.name == "S_BARRIER" or opcode.name.startswith("S_BARRIER_SIGNAL")


def note(fact: Fact, mask: int, walk: Walk, instruction: Instruction) -> None:
    """Records a fact about the operation that has just been issued."""
    for queue in operation_of(instruction, walk.setup).completion:
        walk.pending.add(queue, fact, (mask,))


def check_steps(opcode: Opcode, setup: Setup) -> Iterator[Step]:
    access, traits = counters.access_of(opcode), opcode.traits
    if setup.has_transfers:
        if is_wait(opcode, setup.target):
            yield _note_arrivals
        elif opcode.name == "S_WAITCNT_lds_direct":
            yield _wait_for_dma
        elif is_barrier_signal(opcode):
            yield _check_barrier
        elif access in _LDS_ACCESSES and traits & {"mayLoad", "mayStore"}:
            yield _check_lds_access
    if is_barrier_signal(opcode):
        yield _check_lds_writes
    if access is Access.TENSOR:
        yield _check_tensor_depth
    if "mayStore" in traits and pipes.is_vmem(opcode) and "VM_CNT" in traits:
        yield _check_write_backs
        if setup.has_scalar_aliases:
            yield _check_scalar_loads


def note_steps(opcode: Opcode, setup: Setup) -> Iterator[Step]:
    if pipes.is_lds_dma(opcode):
        yield _note_transfer
    if setup.has_barriers and {"DS", "mayStore"} <= opcode.traits:
        yield partial(note, _WRITES_LDS, 1)
    if "TENSOR_CNT" in opcode.traits:
        yield partial(note, _IS_TENSOR, 1)
    if opcode.base in counters.WRITE_BACKS:
        yield _note_write_back
    if setup.has_scalar_aliases and {"SMRD", "mayLoad"} <= opcode.traits:
        yield _note_scalar_load


def _note_transfer(walk: Walk, instruction: Instruction) -> None:
    fact = _ASYNC_FILLS if is_async(instruction, walk.function.form) else DMA_FILLS
    if "STORE" in instruction.opcode.name:
        fact = _ASYNC_READS
    else:
        note(_IS_FILL, 1, walk, instruction)
    note(fact, place_bit(walk, lds_operand(instruction)), walk, instruction)


def _note_arrivals(walk: Walk, instruction: Instruction) -> None:
    counts = counts_of(instruction, walk.setup.target)
    for queue, ages in walk.pending.holding(_IS_FILL):
        count = counts.get(queue.counter)
        if count is not None and any(ages[min(count, _IS_FILL.horizon - 1) :]):
            walk.pending.modes |= LDS_FILLED


def _wait_for_dma(walk: Walk, instruction: Instruction) -> None:
    for queue, ages in walk.pending.holding(DMA_FILLS):
        apply_wait(walk.pending, {queue.counter: youngest(ages)})
        walk.pending.modes |= LDS_FILLED


def _check_barrier(walk: Walk, instruction: Instruction) -> None:
    for fact in (DMA_FILLS, _ASYNC_FILLS):
        for queue, ages in walk.pending.holding(fact):
            walk.violations.append(Violation(rules.LDS_UNKNOWN, instruction, queue, youngest(ages)))


def _check_lds_writes(walk: Walk, instruction: Instruction) -> None:
    for queue, ages in walk.pending.holding(_WRITES_LDS):
        walk.violations.append(Violation(rules.UNPUBLISHED, instruction, queue, youngest(ages)))


def _check_lds_access(walk: Walk, instruction: Instruction) -> None:
    if access_of(instruction, walk.setup) not in _LDS_ACCESSES:
        return
    stores = "mayStore" in instruction.opcode.traits
    if stores:
        walk.pending.modes |= LDS_FILLED
    own = lds_operand(instruction)
    for fact in (DMA_FILLS, _ASYNC_FILLS, _ASYNC_READS) if stores else (DMA_FILLS, _ASYNC_FILLS):
        for queue, ages in walk.pending.holding(fact):
            by_rule: dict[WaitRule | None, int] = {}
            for place, bit in places_in(walk, union(ages)):
                rule = _lds_rule(walk, instruction, fact, own, place)
                by_rule[rule] = by_rule.get(rule, 0) | bit
            for rule, bits in by_rule.items():
                if rule:
                    walk.violations.append(
                        Violation(rule, instruction, queue, youngest(ages, bits))
                    )


def _lds_rule(
    walk: Walk,
    instruction: Instruction,
    fact: Fact,
    own: MemoryOperand | None,
    place: MemoryOperand | None,
) -> WaitRule | None:
    found = overlap(own, place)
    if found is Overlap.NONE:
        return None
    # With nothing else in LDS yet, a read can only be meant for the data that is on its way.
    is_certain = not walk.pending.modes & LDS_FILLED and "DS" in instruction.opcode.traits
    if fact is not DMA_FILLS:
        # One IR value is another address in each turn of a loop, but a global is not.
        is_same = found is Overlap.SAME_BYTES and own and own.pointer.startswith("@")
        return rules.LDS_ASYNC if is_certain or is_same else rules.LDS_UNKNOWN
    if found is Overlap.LIKELY_NONE:
        # LLVM asks its alias analysis only about DMA loads that have a scope.
        is_unasked = own and place and own.pointer != place.pointer and not place.alias_scopes
        is_owed = walk.setup.must_prove_no_alias and is_unasked
        return rules.LDS_UNPROVEN if is_owed else rules.LDS_UNKNOWN
    if is_certain or found is not Overlap.UNKNOWN:
        return rules.LDS_DMA
    return rules.LDS_UNPROVEN if walk.setup.must_prove_no_alias and own else rules.LDS_UNKNOWN


def _check_tensor_depth(walk: Walk, instruction: Instruction) -> None:
    allowed = MAX_TENSOR_OPERATIONS - 1
    for queue, ages in walk.pending.holding(_IS_TENSOR):
        if any(ages[allowed:]):
            walk.violations.append(Violation(rules.TENSOR_DEPTH, instruction, queue, allowed))


def _note_write_back(walk: Walk, instruction: Instruction) -> None:
    # One that stays within the compute unit has nothing to write.
    if walk.setup.target.generation < 12 or scope_of(instruction):
        note(_WRITES_BACK, 1, walk, instruction)


def _check_write_backs(walk: Walk, instruction: Instruction) -> None:
    for queue, ages in walk.pending.holding(_WRITES_BACK):
        if is_coherent(instruction, walk.setup.target):
            walk.violations.append(Violation(rules.WRITE_BACK, instruction, queue, youngest(ages)))
            walk.pending.replace(queue, _WRITES_BACK, ())


def _note_scalar_load(walk: Walk, instruction: Instruction) -> None:
    for operand in instruction.memory:
        if "invariant" not in operand.flags:
            note(_SCALAR_READS, place_bit(walk, operand), walk, instruction)


def _check_scalar_loads(walk: Walk, instruction: Instruction) -> None:
    stores = [operand for operand in instruction.memory if operand.stores]
    for queue, ages in walk.pending.holding(_SCALAR_READS):
        for place, bit in places_in(walk, union(ages)):
            if any(overlap(store, place) is Overlap.SAME_BYTES for store in stores):
                is_producer = partial(_describes, place)
                violation = Violation(rules.SCALAR_OVERTAKEN, instruction, queue, 0, 0, is_producer)
                walk.violations.append(violation)
                walk.pending.forget(queue, _SCALAR_READS, bit)


def _describes(operand: MemoryOperand | None, instruction: Instruction) -> bool:
    return operand in instruction.memory
