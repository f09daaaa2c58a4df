"""Putting an instruction's operation into its queues."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from operator import attrgetter

from pycheck.checks.waits import halves, rules
from pycheck.checks.waits.pending import Fact
from pycheck.checks.waits.walk import Setup, Step, Walk
from pycheck.isa import counters
from pycheck.isa.counters import Access, Queue
from pycheck.isa.opcodes import Opcode
from pycheck.isa.registers import EXEC, NAMED, VECTOR_UNITS
from pycheck.isa.targets import Target
from pycheck.program.model import Instruction

FLAT_SPACE, GLOBAL_SPACE, LDS_SPACE = 0, 1, 3

REPLAYABLE = halves.NO_REGISTER
"""Stands among the sources of every translation that is not of a read-modify-write."""

# Sources are held until their own counter lets them go or the whole operation is done.
_UNFINISHED_REPLAY, _UNFINISHED_READ, _UNFINISHED_GDS = (Fact(is_twin=True) for _ in range(3))
REPLAY_SOURCE = Fact(on_write=rules.REPLAY_SOURCE, ends_with=_UNFINISHED_REPLAY)
ASSUMED_SOURCE = Fact(on_write=rules.REPLAY_ASSUMED, ends_with=_UNFINISHED_REPLAY)
UNREAD_SOURCE = Fact(on_write=rules.SOURCE_UNREAD, ends_with=_UNFINISHED_READ, horizon=7)
_GDS_SOURCE = Fact(on_write=rules.SOURCE, ends_with=_UNFINISHED_GDS)
_EXPORT_SOURCE = Fact(on_write=rules.SOURCE)
_VALU_RESULT = Fact(on_read=rules.VALU_PENDING, on_write=rules.VALU_PENDING, horizon=15)
_VALU_SOURCE = Fact(on_write=rules.VALU_PENDING, horizon=15)

_BOOKKEEPING = NAMED["asynccnt"].units | NAMED["tensorcnt"].units
_NOT_FLAT = {Access.FLAT_LOAD: Access.LOAD, Access.FLAT_STORE: Access.STORE}

Pick = Callable[[Instruction], int]
Entry = tuple[Queue, tuple[tuple[Fact, Pick], ...]]
"""A queue that an operation joins, and how to find the mask of each of its facts."""


@dataclass(frozen=True, slots=True)
class Operation:
    completion: tuple[Queue, ...]
    entries: tuple[Entry, ...]
    path: str
    """The way by which its result is sure to come back, if there is just one."""

    def count_in(self, queue: Queue) -> int:
        return sum(own is queue for own, _ in self.entries)


def access_of(instruction: Instruction, setup: Setup) -> Access | None:
    access = counters.access_of(instruction.opcode)
    if access is Access.LDS:
        return Access.GDS if instruction.immediate("gds") else access
    if access in _NOT_FLAT:
        spaces = {operand.address_space for operand in instruction.memory}
        if not setup.flat_reaches_lds or (spaces and not spaces & {LDS_SPACE, FLAT_SPACE}):
            return _NOT_FLAT[access]
        if spaces == {LDS_SPACE}:
            return Access.LDS
    return access


def operation_of(instruction: Instruction, setup: Setup) -> Operation:
    access = access_of(instruction, setup)
    detail = None
    if access is Access.EXPORT:
        detail = instruction.immediate("tgt")
    elif access is Access.BARRIER and "src0" in instruction.roles:
        detail = barrier_number(instruction.immediate("src0"))
    return _operation(instruction.opcode, access, detail, setup)


def barrier_number(immediate: int) -> int:
    return immediate & 0xFFFF


@cache
def _operation(
    opcode: Opcode, access: Access | None, detail: int | None, setup: Setup
) -> Operation:
    target = setup.target
    completion = counters.completion_queues(access, target) if access else ()
    if access is Access.BARRIER:
        completion = (counters.barrier_queue(detail),)
    holds = list(_holds(opcode, access, detail, setup))
    twins = [(fact.ends_with, pick) for _, facts in holds for fact, pick in facts if fact.ends_with]
    paths = [counters.return_path(opcode, queue, target) for queue in completion]
    result = _result_picker(opcode, target)
    entries: list[Entry] = []
    for queue, path in zip(completion, paths, strict=True):
        own = [(_result(path), result)] if result else []
        # A FLAT operation is translated by the time that its vector memory counter falls.
        entries.append((queue, (*own, *(() if entries else twins))))
    return Operation(completion, (*entries, *holds), paths[0] if len(paths) == 1 else "")


@cache
def _result(path: str) -> Fact:
    return Fact(on_read=rules.READ, on_write=rules.OVERWRITE, path=path)


def _result_picker(opcode: Opcode, target: Target) -> Pick | None:
    if not (opcode.implicit_defs & ~_BOOKKEEPING or any(role.is_def for role in opcode.roles)):
        return None
    if halves.is_plain(opcode, target):
        return attrgetter("defs")
    return partial(halves.written, target=target)


def _holds(
    opcode: Opcode, access: Access | None, detail: int | None, setup: Setup
) -> Iterator[Entry]:
    """The queues in which the operation stays until it has no more need of some registers."""

    def sources(mask: int, tag: int = 0) -> Pick:
        if halves.is_plain(opcode, setup.target):
            return lambda instruction: instruction.uses & mask | tag
        return lambda instruction: halves.read(instruction, setup.target) & mask | tag

    if access is Access.EXPORT:
        queue = counters.export_queue(detail or 0)
        yield queue, ((_EXPORT_SOURCE, sources(VECTOR_UNITS | EXEC.units)),)
    if access is Access.GDS:
        yield counters.GDS_SOURCES, ((_GDS_SOURCE, sources(VECTOR_UNITS | EXEC.units)),)
    if access is not Access.LDS and (
        translation := counters.translation_queue(opcode, setup.target)
    ):
        tag = 0 if is_read_modify_write(opcode) else REPLAYABLE
        yield translation, ((REPLAY_SOURCE, sources(-1, tag)),)
    if not setup.has_expert_mode:
        return
    if reader := counters.source_read_queue(opcode):
        # A prefetch from a wrong address does no harm.
        yield reader, ((UNREAD_SOURCE, sources(VECTOR_UNITS)),) if access else ()
    for pipe in counters.valu_queues(opcode, setup.target):
        yield pipe, ((_VALU_RESULT, _vector_results), (_VALU_SOURCE, sources(VECTOR_UNITS)))


def _vector_results(instruction: Instruction) -> int:
    return instruction.defs & VECTOR_UNITS


def is_translated(instruction: Instruction, setup: Setup) -> bool:
    """Whether a vector memory instruction joins xcnt, as a FLAT one that stays in LDS does not."""
    return operation_of(instruction, setup).count_in(counters.VECTOR_TRANSLATION) > 0


def is_read_modify_write(opcode: Opcode) -> bool:
    is_atomic = opcode.traits & {"IsAtomicRet", "IsAtomicNoRet"}
    return bool(is_atomic) and "mayLoad" in opcode.traits


def steps(opcode: Opcode, setup: Setup) -> Iterator[Step]:
    access = counters.access_of(opcode)
    if counters.is_never_awaited(opcode):
        yield partial(_age_others, _operation(opcode, access, None, setup).entries)
    elif access in (Access.LDS, Access.EXPORT, Access.BARRIER, *_NOT_FLAT):
        yield _issue_by_operands
    elif entries := _operation(opcode, access, None, setup).entries:
        yield partial(_issue, entries)


def _age_others(entries: tuple[Entry, ...], walk: Walk, instruction: Instruction) -> None:
    _issue(tuple(entry for entry in entries if entry[0] in walk.pending.queues), walk, instruction)


def _issue_by_operands(walk: Walk, instruction: Instruction) -> None:
    _issue(operation_of(instruction, walk.setup).entries, walk, instruction)


def _issue(entries: tuple[Entry, ...], walk: Walk, instruction: Instruction) -> None:
    pending = walk.pending
    for queue, facts in entries:
        news: dict[Fact, tuple[int, ...]] = {}
        for fact, pick in facts:
            if units := pick(instruction):
                news[fact] = (units,)
                pending.guard(fact, units)
        pending.issue(queue, news)
