"""The waits of the memory model: releases, acquires, volatile accesses and cache operations."""

import re
from collections.abc import Iterator
from functools import partial

from pycheck.checks.waits import rules
from pycheck.checks.waits.boundaries import is_outside
from pycheck.checks.waits.issuing import FLAT_SPACE, GLOBAL_SPACE, LDS_SPACE, operation_of
from pycheck.checks.waits.memory import note
from pycheck.checks.waits.pending import Fact, union, youngest
from pycheck.checks.waits.replay import scope_of
from pycheck.checks.waits.rules import WaitRule
from pycheck.checks.waits.walk import Setup, Step, Violation, Walk
from pycheck.isa import counters, pipes
from pycheck.isa.opcodes import Opcode
from pycheck.program.model import Function, Instruction, MemoryOperand

_ACCESSED, _ACQUIRING, _INVALIDATING = Fact(), Fact(), Fact()
_READS, _WRITES = 1, 2

_GLOBAL_COUNTERS = counters.STORE_COUNTERS | {"vmcnt", "loadcnt"}
_LDS_COUNTERS = frozenset({"lgkmcnt", "dscnt"})
_RELEASING, _ACQUIRES = {"release", "acq_rel", "seq_cst"}, {"acquire", "acq_rel", "seq_cst"}
_ORDERING_WORD = re.compile(r"\b(?:acquire|release|acq_rel|seq_cst|volatile) ")
_DEVICE_SCOPE = 2

# `ATOMIC_FENCE` holds numbers. A file's own scope names come between these two lists.
_FENCE_ORDERINGS = {4: "acquire", 5: "release", 6: "acq_rel", 7: "seq_cst"}
_FIRST_SCOPES, _LAST_SCOPES = ("singlethread", ""), ("agent", "workgroup", "wavefront")


def has_orderings(function: Function, opcodes: set[Opcode]) -> bool:
    if function.form == "mir" and _ORDERING_WORD.search(function.text):
        return True
    return function.target.has("gfx1250-insts") and any(map(counters.is_cache_operation, opcodes))


def _ordered_counters(function: Function, scope: str, is_release: bool) -> frozenset[str]:
    """The counters whose operations could be seen out of order within a synchronisation scope."""
    target, reach = function.target, scope.removesuffix("one-as").removesuffix("-")
    # All waves see LDS in one order, so it needs a wait only to be ordered with other memory.
    lds = _LDS_COUNTERS if reach == scope and not splits_workgroups(function) else frozenset()
    if reach in ("", "agent", "cluster"):
        return _GLOBAL_COUNTERS | lds
    if reach != "workgroup" or _is_one_wave(function):
        return frozenset()
    if target.generation < 10:
        is_spread = splits_workgroups(function)
    else:
        # Even on one compute unit, another wave may pass a release on to a wider scope.
        is_spread = is_release or not target.has("cumode") or target.has("gfx1250-insts")
    return _GLOBAL_COUNTERS | lds if is_spread else lds


def splits_workgroups(function: Function) -> bool:
    """In tgsplit mode the waves of a workgroup may run on any compute unit, and have no LDS."""
    attributes = function.attributes
    is_declared = attributes.get("tg_split") == "1" or "amdgpu-tg-split" in attributes
    return is_declared or function.target.has("tgsplit")


def _is_one_wave(function: Function) -> bool:
    most = function.attributes.get("amdgpu-flat-work-group-size", "").rpartition(",")[2].strip()
    return most.isdigit() and int(most) <= function.target.wave_size


def is_release_fence(fence: Instruction) -> bool:
    return _FENCE_ORDERINGS.get(fence.immediate("ordering")) in _RELEASING


def fence_counters(fence: Instruction, function: Function) -> frozenset[str]:
    """The counters that an `ATOMIC_FENCE` must bring to zero."""
    scopes = list(dict.fromkeys((*_FIRST_SCOPES, *function.sync_scopes, *_LAST_SCOPES)))
    if not 0 <= (number := fence.immediate("scope")) < len(scopes):
        return frozenset()  # LLVM versions number the rest differently
    ordered = _ordered_counters(function, scopes[number], is_release_fence(fence))
    limits = {"mmra:global": _GLOBAL_COUNTERS, "mmra:local": _LDS_COUNTERS}
    if named := [limit for tag, limit in limits.items() if tag in fence.flags]:
        return ordered & frozenset().union(*named)
    return ordered


def publishes_lds(fence: Instruction, function: Function) -> bool:
    return is_release_fence(fence) and bool(fence_counters(fence, function) & _LDS_COUNTERS)


def _access_counters(
    function: Function, operand: MemoryOperand, is_release: bool
) -> frozenset[str]:
    scope, space = operand.sync_scope, operand.address_space
    if space == LDS_SPACE:
        if scope.endswith("one-as"):
            return frozenset()
        scope = "workgroup" if scope in ("", "agent", "cluster") else scope
    is_shared = space in (FLAT_SPACE, GLOBAL_SPACE, LDS_SPACE)
    return _ordered_counters(function, scope, is_release) if is_shared else frozenset()


def check_steps(opcode: Opcode, setup: Setup) -> Iterator[Step]:
    if not setup.has_orderings:
        return
    if _is_access(opcode) or (counters.is_cache_operation(opcode) and "INV" in opcode.name):
        yield partial(_check_done, _ACQUIRING, rules.ACQUIRE)
    if _is_access(opcode):
        yield _check_release
    if setup.target.has("gfx1250-insts"):
        if opcode.base in counters.WRITE_BACKS:
            yield _check_write_back
        elif pipes.is_vmem(opcode) and "mayLoad" in opcode.traits and _is_access(opcode):
            yield partial(_check_done, _INVALIDATING, rules.CACHE_ORDER)


def note_steps(opcode: Opcode, setup: Setup) -> Iterator[Step]:
    if not setup.has_orderings:
        return
    if _is_access(opcode):
        yield _note_access
    elif opcode.base == "GLOBAL_INV" and setup.target.has("gfx1250-insts"):
        yield _note_invalidate


def _is_access(opcode: Opcode) -> bool:
    is_vector = pipes.is_vmem(opcode) or "DS" in opcode.traits
    return bool(
        is_vector and counters.access_of(opcode) and opcode.traits & {"mayLoad", "mayStore"}
    )


def _note_access(walk: Walk, instruction: Instruction) -> None:
    note(
        _ACCESSED, _WRITES if "mayStore" in instruction.opcode.traits else _READS, walk, instruction
    )
    for operand in instruction.memory:
        if _ACQUIRES.intersection(operand.orderings) and operand.loads:
            due = _access_counters(walk.function, operand, is_release=False)
        elif "volatile" in operand.flags and _is_plain_global(instruction, operand):
            due = _GLOBAL_COUNTERS
        else:
            continue
        for queue in operation_of(instruction, walk.setup).completion:
            if queue.counter in due:
                walk.pending.add(queue, _ACQUIRING, (1,))


def _is_plain_global(instruction: Instruction, operand: MemoryOperand) -> bool:
    """LLVM marks read-modify-writes volatile whatever the program says."""
    is_plain = not operand.orderings and not {"mayLoad", "mayStore"} <= instruction.opcode.traits
    return is_plain and operand.address_space in (FLAT_SPACE, GLOBAL_SPACE)


def _note_invalidate(walk: Walk, instruction: Instruction) -> None:
    if scope_of(instruction) >= _DEVICE_SCOPE:
        note(_INVALIDATING, 1, walk, instruction)


def _check_done(fact: Fact, rule: WaitRule, walk: Walk, instruction: Instruction) -> None:
    for queue, ages in walk.pending.holding(fact):
        walk.violations.append(Violation(rule, instruction, queue, youngest(ages)))
        walk.pending.replace(queue, fact, ())


def _check_release(walk: Walk, instruction: Instruction) -> None:
    for operand in instruction.memory:
        if _RELEASING.intersection(operand.orderings):
            due = _access_counters(walk.function, operand, is_release=True)
            _check_accesses(walk, instruction, rules.RELEASE, due, _READS | _WRITES)


def _check_write_back(walk: Walk, instruction: Instruction) -> None:
    if scope_of(instruction) >= _DEVICE_SCOPE:
        _check_accesses(walk, instruction, rules.CACHE_ORDER, _GLOBAL_COUNTERS, _WRITES)


def _check_accesses(
    walk: Walk, instruction: Instruction, rule: WaitRule, due: frozenset[str], kinds: int
) -> None:
    for queue, facts in walk.pending.queues.items():
        is_foreign_store = is_outside(queue) and queue.counter in counters.STORE_COUNTERS
        ages = (_WRITES,) if is_foreign_store else facts.get(_ACCESSED, ())
        if queue.counter in due and union(ages) & kinds:
            walk.violations.append(Violation(rule, instruction, queue, youngest(ages, kinds)))
