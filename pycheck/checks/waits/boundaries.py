"""What is owed at a function's entry, at calls and returns, and at the end of the program."""

from collections.abc import Iterator
from functools import cache, partial

from pycheck.base.results import Severity
from pycheck.checks.waits import rules
from pycheck.checks.waits.issuing import FLAT_SPACE
from pycheck.checks.waits.memory import DMA_FILLS, is_coherent, note
from pycheck.checks.waits.pending import Fact, Pending, youngest
from pycheck.checks.waits.waiting import apply_wait
from pycheck.checks.waits.walk import LDS_FILLED, Setup, Step, Violation, Walk
from pycheck.isa import counters
from pycheck.isa.counters import Access, Queue
from pycheck.isa.opcodes import Opcode
from pycheck.isa.registers import SGPR_COUNT, VECTOR_UNITS, numbered
from pycheck.isa.targets import Target
from pycheck.program.model import Block, Function, Instruction

SCALAR_CACHE = Queue("s_dcache_wb", is_ordered=False)
"""Scalar stores stay here until that instruction writes them out."""

_CALLERS_RESULT = Fact(on_read=rules.ENTRY, on_write=rules.ENTRY)
_REACHES_SCRATCH = Fact()
_RETURN_ADDRESS = numbered("s", 30, 2).units
_LOADABLE_SGPRS = numbered("s", 0, SGPR_COUNT).units & ~_RETURN_ADDRESS
_OWED_AT_RETURN = ("vmcnt", "lgkmcnt", "expcnt", "loadcnt", "samplecnt", "bvhcnt", "dscnt", "kmcnt")
DONE_AFTER_CALL = dict.fromkeys([*_OWED_AT_RETURN, "va_vdst", "vm_vsrc"], 0)
_SCRATCH_SPACE = 5
_MESSAGE_BITS_BEFORE_GFX11, _GS_DONE, _DEALLOC_VGPRS = 0xF, 3, 3


@cache
def outside_queue(counter: str) -> Queue:
    """Holds what a caller or a callee may have left in flight."""
    return Queue(counter, is_ordered=False)


def is_outside(queue: Queue) -> bool:
    return queue is outside_queue(queue.counter)


def is_end(opcode: Opcode) -> bool:
    return opcode.name.startswith("S_ENDPGM")


def enter(function: Function, setup: Setup, pending: Pending) -> None:
    """Adds what may be in flight when a function that can be called begins."""
    if function.is_entry or "naked" in function.attributes:
        return
    if function.is_entry is False:
        _assume_stores(pending, setup.target)
    if any(map(_leaves_to_other_code, reversed(function.blocks))):
        pending.absorb(_callers_results(setup))


def _leaves_to_other_code(block: Block) -> bool:
    last = block.instructions[-1].opcode if block.instructions else None
    return last is not None and "isReturn" in last.traits and not is_end(last)


@cache
def _callers_results(setup: Setup) -> Pending:
    target, pending = setup.target, Pending(LDS_FILLED)
    kinds = {Access.LOAD: VECTOR_UNITS, Access.LDS: VECTOR_UNITS, Access.SCALAR: _LOADABLE_SGPRS}
    if target.generation >= 10 and target.has("image-insts"):
        kinds |= dict.fromkeys((Access.SAMPLE, Access.BVH, Access.PARAMETER), VECTOR_UNITS)
    for access, units in kinds.items():
        counter = counters.completion_queues(access, target)[0].counter
        pending.issue(outside_queue(counter), {_CALLERS_RESULT: (units,)})
        pending.guard(_CALLERS_RESULT, units)
    return pending


def _assume_stores(pending: Pending, target: Target) -> None:
    if target.generation >= 10:
        counter = counters.completion_queues(Access.STORE, target)[0].counter
        pending.issue(outside_queue(counter), {_REACHES_SCRATCH: (1,)})


def severity_of_convention(function: Function) -> Severity:
    """Assembly that LLVM did not write may have a convention of its own."""
    is_llvms = function.form == "mir" or function.calling_convention
    return Severity.ERROR if is_llvms else Severity.WARNING


def steps(opcode: Opcode, setup: Setup) -> Iterator[Step]:
    traits = opcode.traits
    if is_end(opcode):
        yield _check_scalar_cache
    elif "isCall" in traits:
        yield _call
    elif "isReturn" in traits:
        yield _check_return
        if opcode.name == "SI_RETURN_TO_EPILOG":
            yield _check_scalar_cache
    elif opcode.base in ("S_SENDMSG", "S_SENDMSGHALT"):
        yield _check_deallocation if setup.target.generation >= 11 else _check_geometry_done
    elif opcode.base.startswith("S_DCACHE_WB"):
        yield _flush_scalar_cache


def note_steps(opcode: Opcode, setup: Setup) -> Iterator[Step]:
    is_store = counters.access_of(opcode) in (Access.STORE, Access.FLAT_STORE)
    if "ScalarStore" in opcode.traits:
        yield _note_scalar_store
    elif is_store and setup.target.generation >= 11:
        if "FlatScratch" in opcode.traits:
            yield partial(note, _REACHES_SCRATCH, 1)
        elif opcode.traits & {"FLAT", "MUBUF", "MTBUF"} and "FlatGlobal" not in opcode.traits:
            yield _note_scratch_store


def _call(walk: Walk, instruction: Instruction) -> None:
    apply_wait(walk.pending, DONE_AFTER_CALL)
    _assume_stores(walk.pending, walk.setup.target)
    walk.pending.modes |= LDS_FILLED


def _check_return(walk: Walk, instruction: Instruction) -> None:
    for queue, facts in walk.pending.queues.items():
        if queue.counter not in _OWED_AT_RETURN:
            continue
        if is_outside(queue):
            severity = severity_of_convention(walk.function)
            walk.violations.append(Violation(rules.ENTRY, instruction, queue, severity=severity))
        elif any(fact.on_write or fact is DMA_FILLS for fact in facts):
            walk.violations.append(Violation(rules.RETURN, instruction, queue))
        elif queue.counter != "loadcnt":  # that is `global_inv`, which callers allow for
            # In MIR the caller is LLVM's, which does drop its waits on that ground.
            rule = rules.RETURN if walk.function.form == "mir" else rules.RETURN_STORE
            walk.violations.append(Violation(rule, instruction, queue))


def _note_scratch_store(walk: Walk, instruction: Instruction) -> None:
    """MIR must show that a buffer or FLAT store misses scratch. Assembly cannot, and is trusted."""
    function, operands = walk.function, instruction.memory
    may_reach = function.form == "mir" and "amdgpu-no-flat-scratch-init" not in function.attributes
    is_vague = not operands or any(
        operand.address_space == FLAT_SPACE and "noalias.addrspace" not in operand.text
        for operand in operands
    )
    spaces = {operand.address_space for operand in operands}
    if _SCRATCH_SPACE in spaces or (may_reach and is_vague):
        note(_REACHES_SCRATCH, 1, walk, instruction)


def _check_deallocation(walk: Walk, instruction: Instruction) -> None:
    if instruction.immediate("simm16") == _DEALLOC_VGPRS:
        for queue, ages in walk.pending.holding(_REACHES_SCRATCH):
            if queue.counter in counters.STORE_COUNTERS:  # a FLAT store's other one is for LDS
                walk.violations.append(Violation(rules.END, instruction, queue, youngest(ages)))


def _check_geometry_done(walk: Walk, instruction: Instruction) -> None:
    if instruction.immediate("simm16") & _MESSAGE_BITS_BEFORE_GFX11 == _GS_DONE:
        queues = (queue for queue in walk.pending.queues if queue.counter == "vmcnt")
        walk.violations += (Violation(rules.END, instruction, queue) for queue in queues)


def _note_scalar_store(walk: Walk, instruction: Instruction) -> None:
    if not is_coherent(instruction, walk.setup.target):
        walk.pending.issue(SCALAR_CACHE, {})


def _flush_scalar_cache(walk: Walk, instruction: Instruction) -> None:
    walk.pending.retire(SCALAR_CACHE.counter, 0)


def _check_scalar_cache(walk: Walk, instruction: Instruction) -> None:
    if SCALAR_CACHE in walk.pending.queues:
        violation = Violation(rules.END, instruction, SCALAR_CACHE, is_producer=_is_scalar_store)
        walk.violations.append(violation)


def _is_scalar_store(instruction: Instruction) -> bool:
    return "ScalarStore" in instruction.opcode.traits
