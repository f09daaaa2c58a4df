"""Holding an output to the waits of its input.

The two versions' memory operations, barriers and exits are paired. Each wait of the input then
gets a stand-in at its place in the output, and one analysis of the output shows whether the real
waits finish all that the stand-ins would have.
"""

from dataclasses import replace

from pycheck.base.config import DEFAULT_POLICY, WaitPolicy
from pycheck.base.results import Finding, Mark, Side
from pycheck.checks.rule import Judgement
from pycheck.checks.waits import rules
from pycheck.checks.waits.analysis import analyse, prepare
from pycheck.checks.waits.findings import all_violations, explain, name_of
from pycheck.checks.waits.graft import MARKS, Graft, with_emptied_blocks
from pycheck.checks.waits.promises import marks_reached
from pycheck.checks.waits.waiting import COMPLETION_COUNTERS, counts_of, is_wait
from pycheck.checks.waits.walk import Violation
from pycheck.isa import counters, pipes
from pycheck.program.model import Function, Instruction

_RULES = (rules.DROPPED, rules.RELAXED, rules.LDS_UNPROVEN)
_ORDERING_COUNTERS = COMPLETION_COUNTERS | {"xcnt"}


def check_obligations(
    before: Function, after: Function, policy: WaitPolicy = DEFAULT_POLICY
) -> Judgement:
    """Whether what the input's waits, marks and write-backs ensure still holds in the output."""
    promises = _promises(before, after)
    opcodes = {instruction.opcode for instruction in after.instructions()}
    must_prove = any(map(pipes.is_lds_dma, opcodes)) and _awaits_wait_insertion(before)
    write_backs = [
        item for item in before.instructions() if item.opcode.base in counters.WRITE_BACKS
    ]
    if not (promises or must_prove or write_backs):
        return Judgement()
    after = with_emptied_blocks(before, after)
    graft = Graft(before, after)
    code = graft.with_stand_ins(promises)
    counts = (n for wait in promises for n in _ordering_counts(wait, before))
    marks = [marks_reached(wait) for wait in promises if wait.opcode.name == "WAIT_ASYNCMARK"]
    walk = prepare(
        after,
        opcodes,
        policy,
        promised_ages=max(counts, default=0) + 1,
        marks=max(marks, default=0),
        must_prove_no_alias=must_prove,
    )
    walk.originals, walk.additions = graft.originals, graft.additions()
    walk.input = before
    analysis = analyse(walk, code)
    broken = [
        (block, _judged(violation, after))
        for block, violation in all_violations(analysis)
        if violation.rule in _RULES
    ]
    lost = [_lost_write_back(item) for item in write_backs if item not in graft.twins]
    return Judgement([*explain(analysis, broken), *lost], graft.doubts)


def _ordering_counts(instruction: Instruction, function: Function) -> list[int]:
    """A wait's counts, less those on counters that can only guard registers."""
    if not is_wait(instruction.opcode, function.target):
        return []
    counts = counts_of(instruction, function.target)
    return [count for counter, count in counts.items() if counter in _ORDERING_COUNTERS]


def _promises(before: Function, after: Function) -> set[Instruction]:
    """What the input promises. Marks and fences that the output keeps are still its own."""

    def marks(function: Function) -> list[tuple[str, int]]:
        found = (item for item in function.instructions() if item.opcode.name in MARKS)
        return [(item.opcode.name, item.immediate("simm16")) for item in found]

    names = ["S_WAITCNT_lds_direct", *(() if marks(before) == marks(after) else MARKS)]
    promises = {
        instruction
        for instruction in before.instructions()
        if instruction.opcode.name in names or _ordering_counts(instruction, before)
    }
    return promises if _fences(after) else promises | _fences(before)


def _fences(function: Function) -> set[Instruction]:
    return {item for item in function.instructions() if item.opcode.name == "ATOMIC_FENCE"}


def _awaits_wait_insertion(function: Function) -> bool:
    hard = (item for item in function.instructions() if item.opcode.name == "S_WAITCNT")
    has_waits = any("vmcnt" in counts_of(wait, function.target) for wait in hard)
    return function.form == "mir" and not has_waits


def _judged(violation: Violation, function: Function) -> Violation:
    """A wait in MIR is there for the order of memory: those for registers come later."""
    is_binding = violation.rule is rules.RELAXED and function.form == "mir"
    return replace(violation, rule=rules.DROPPED) if is_binding else violation


def _lost_write_back(instruction: Instruction) -> Finding:
    rule = rules.WRITE_BACK_DROPPED
    message = rule.problem.format(producer=name_of(instruction))
    marks = (Mark(instruction.line, instruction.text, "not in the output", side=Side.INPUT),)
    line = instruction.line
    return Finding(rule.name, rule.severity, line, message, marks, fix=rule.remedy, side=Side.INPUT)
