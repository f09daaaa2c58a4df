"""Turning violations into findings: the producer, the path and the weakest wait that would do."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from pycheck.base.results import Finding, Mark, Severity, Side
from pycheck.checks.rule import mark
from pycheck.checks.waits import rules
from pycheck.checks.waits.analysis import Analysis
from pycheck.checks.waits.boundaries import SCALAR_CACHE, is_outside
from pycheck.checks.waits.issuing import operation_of
from pycheck.checks.waits.rules import WaitRule
from pycheck.checks.waits.waiting import counts_of, is_wait
from pycheck.checks.waits.walk import Violation
from pycheck.isa.opcodes import opcode
from pycheck.isa.registers import describe
from pycheck.isa.targets import Target
from pycheck.isa.waits import wait_fields
from pycheck.program.model import Block, Instruction

MAX_EXPLAINED = 100
"""Of each rule in one function. Each takes a search, and more would tell no one anything new."""

_SPELLINGS = {
    **{name: f"s_waitcnt {name}({{}})" for name in ("vmcnt", "lgkmcnt")},
    **{name: f"s_wait_alu depctr_{name}({{}})" for name in ("va_vdst", "vm_vsrc")},
    "vscnt": "s_waitcnt_vscnt null, {}",
    SCALAR_CACHE.counter: SCALAR_CACHE.counter,
}


@dataclass(frozen=True)
class Cause:
    producer: Instruction | None
    """None for an operation of another function."""
    path: tuple[Block, ...]


def explain(analysis: Analysis, violations: Iterable[tuple[Block, Violation]]) -> list[Finding]:
    """One finding for each instruction and rule, unless an earlier one has the same producer."""
    groups: dict[tuple[Block, Instruction, WaitRule], list[Violation]] = {}
    for block, violation in violations:
        groups.setdefault((block, violation.consumer, violation.rule), []).append(violation)
    if not groups:
        return []
    findings: dict[tuple[str, Instruction | None], Finding] = {}
    explained: Counter[tuple[str, Severity]] = Counter()
    for (block, _, rule), group in groups.items():
        group.sort(key=lambda violation: (_severity(violation) != Severity.ERROR, violation.age))
        explained[rule.name, _severity(group[0])] += 1
        if explained[rule.name, _severity(group[0])] <= MAX_EXPLAINED:
            cause = _find_cause(analysis, block, group[0])
            findings.setdefault((rule.name, cause.producer), _finding(analysis, group, cause))
    return list(findings.values())


def all_violations(analysis: Analysis) -> Iterator[tuple[Block, Violation]]:
    for block in analysis.code:
        for violation in analysis.violations.get(block, ()):
            yield block, violation


def _severity(violation: Violation) -> Severity:
    return violation.severity or violation.rule.severity


def _find_cause(analysis: Analysis, block: Block, violation: Violation) -> Cause:
    """Searches back, nearest first, along paths on which the operation can still be in flight."""
    if violation.cause or is_outside(violation.queue):
        return Cause(violation.cause, (block,))
    code = analysis.code
    start = code[block].index(violation.consumer)
    later: dict[tuple[Block, int], tuple[Block, int] | None] = {}
    frontier = deque([(block, start, violation.age, (block, -1))])
    later[block, -1] = None
    while frontier:
        place, end, age, key = frontier.popleft()
        producer, age = _search_block(analysis, code[place], end, age, violation)
        if producer:
            return Cause(producer, tuple(_blocks_from(key, later)))
        for earlier in place.predecessors if age >= 0 else ():
            state = analysis.ends.get(earlier)
            if state and violation.queue in state.queues and (earlier, age) not in later:
                later[earlier, age] = key
                frontier.append((earlier, len(code[earlier]), age, (earlier, age)))
    return Cause(None, (block,))


def _blocks_from(
    key: tuple[Block, int] | None, later: Mapping[tuple[Block, int], tuple[Block, int] | None]
) -> Iterator[Block]:
    while key:
        yield key[0]
        key = later[key]


def _search_block(
    analysis: Analysis, code: Sequence[Instruction], end: int, age: int, violation: Violation
) -> tuple[Instruction | None, int]:
    """The producer if it is in `code[:end]`, else its age at the start, or -1 if it has none."""
    setup, queue = analysis.walk.setup, violation.queue
    for index in reversed(range(end)):
        instruction = code[index]
        if is_wait(instruction.opcode, setup.target):
            count = counts_of(instruction, setup.target).get(queue.counter)
            if count is not None and count <= age:
                return None, -1
        elif joins := operation_of(instruction, setup).count_in(queue) or queue is SCALAR_CACHE:
            is_producer = violation.is_producer
            is_candidate = age < joins and instruction not in analysis.walk.additions
            if is_candidate and (not is_producer or is_producer(instruction)):
                return instruction, 0
            age = max(age - joins, 0)
    return None, age


def _finding(analysis: Analysis, group: Sequence[Violation], cause: Cause) -> Finding:
    first, target = group[0], analysis.walk.setup.target
    units, counts = 0, dict[str, int]()
    for violation in group:
        counter = violation.queue.counter
        units |= violation.units
        counts[counter] = min(violation.age, counts.get(counter, violation.age))
    problem = first.rule.problem.format(
        consumer=name_of(first.consumer),
        producer=name_of(cause.producer) if cause.producer else "an operation of another function",
        registers=describe(units),
    )
    fix = f"put `{spell_waits(counts, target)}` before line {first.consumer.line}"
    if first.rule is rules.ORDERED_GDS_END:
        fix = first.rule.remedy
    return Finding(
        first.rule.name,
        _severity(first),
        first.consumer.line,
        f"{problem} ({', '.join(counts)})",
        marks=tuple(_marks(analysis, first, cause, units)),
        path=tuple(block.name for block in cause.path),
        fix=fix,
    )


def _marks(analysis: Analysis, violation: Violation, cause: Cause, units: int) -> Iterator[Mark]:
    if cause.producer:
        yield mark(cause.producer, f"in flight on {violation.queue.counter}", units)
    if violation.promise:
        side = Side.INPUT if analysis.walk.setup.promised_ages else Side.OUTPUT
        yield replace(mark(violation.promise, "due to be done here"), side=side)
    yield mark(violation.consumer, "does not wait for it", units)


def name_of(instruction: Instruction) -> str:
    """As the text spells it."""
    words = instruction.text.split()
    name = instruction.opcode.name if instruction.opcode.name in words else words[0]
    return f"{name} on line {instruction.line}"


def spell_waits(counts: Mapping[str, int], target: Target) -> str:
    """Assembly that waits for these counts, or for the highest that a field can hold."""
    return "; ".join(
        _spelling(counter, target).format(min(count, _highest_count(counter, target)))
        for counter, count in counts.items()
    )


def _spelling(counter: str, target: Target) -> str:
    if counter == "expcnt" and target.generation < 12:
        return "s_waitcnt expcnt({})"
    return _SPELLINGS.get(counter, f"s_wait_{counter} {{}}")


def _highest_count(counter: str, target: Target) -> int:
    names = ("S_WAITCNT", "S_WAITCNT_VSCNT", "S_WAITCNT_DEPCTR", f"S_WAIT_{counter.upper()}")
    fields = (wait_fields(opcode(name), target).get(counter) for name in names)
    return next((2 ** len(field) - 2 for field in fields if field), 0)
