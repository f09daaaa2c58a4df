"""Finding waits that are stricter than needed.

Each count of each wait is left out in turn. What it would have finished is followed alone until
other waits finish it, and the first instructions to need it give the weakest count that would do.
"""

from collections.abc import Iterator, Mapping

from pycheck.base.results import Finding
from pycheck.checks.rule import mark
from pycheck.checks.waits import rules
from pycheck.checks.waits.analysis import Analysis
from pycheck.checks.waits.findings import name_of, spell_waits
from pycheck.checks.waits.pending import WIDEST_COUNTER, Ages, Fact, Pending, union, youngest
from pycheck.checks.waits.promises import promise_counts
from pycheck.checks.waits.waiting import COMPLETION_COUNTERS, apply_wait, counts_of, is_wait
from pycheck.checks.waits.walk import Violation, Walk
from pycheck.isa.counters import Queue
from pycheck.program.model import Block, Instruction

MAX_FOLLOWED = 1000
"""A count whose operations outlive this many instructions is taken to be needed."""

_UNNEEDED = WIDEST_COUNTER


class _Leftovers(Pending):
    """A state in which later operations only age the ones that are already there."""

    def issue(self, queue: Queue, news: dict[Fact, Ages]) -> None:
        if queue in self.queues:
            super().issue(queue, {})

    def add(self, queue: Queue, fact: Fact, ages: Ages) -> None:
        if queue in self.queues and not fact.keeps_every_age:
            super().add(queue, fact, ages)


def strict_waits(analysis: Analysis) -> Iterator[Finding]:
    walk, target = analysis.walk, analysis.walk.setup.target
    for block, code in analysis.code.items():
        if block not in analysis.starts:
            continue
        pending = analysis.starts[block].copy()
        for index, instruction in enumerate(code):
            if is_wait(instruction.opcode, target) and instruction.opcode.base != "S_WAIT_IDLE":
                counts = counts_of(instruction, target)
                weakest = {
                    counter: _weakest(analysis, block, index, pending, counter)
                    for counter in counts
                    if counter in _judged_counters(walk)
                }
                if slack := {name: n for name, n in weakest.items() if n > counts[name]}:
                    yield _finding(walk, instruction, slack)
            walk.run([instruction], pending)


def _judged_counters(walk: Walk) -> frozenset[str]:
    """Outside expert mode, waits on va_vdst and vm_vsrc are there for hazards."""
    expert = ("va_vdst", "vm_vsrc") if walk.setup.has_expert_mode else ()
    return COMPLETION_COUNTERS | {"expcnt", "xcnt", *expert}


def _weakest(analysis: Analysis, block: Block, index: int, pending: Pending, counter: str) -> int:
    walk, wait = analysis.walk, analysis.code[block][index]
    counts = counts_of(wait, walk.setup.target)
    leftovers = _Leftovers(pending.modes)
    leftovers.absorb(pending)
    apply_wait(leftovers, {name: count for name, count in counts.items() if name != counter})
    walk.pending = leftovers
    promise_counts(walk, wait, {counter: counts[counter]})
    original = leftovers.copy()
    weakest = _UNNEEDED
    for violation in _follow(analysis, block, index + 1, leftovers, counter):
        if violation is None:
            return 0
        if violation.rule is not rules.RELAXED:
            weakest = min(weakest, _age_at_wait(original, violation, counter))
    return weakest


def _follow(
    analysis: Analysis, first: Block, start: int, leftovers: Pending, counter: str
) -> Iterator[Violation | None]:
    """What goes wrong while the counter has leftovers. Ends with None if it gives up."""
    budget = MAX_FOLLOWED
    starts: dict[Block, Pending] = {}
    stack = [(first, start, leftovers)]
    while stack:
        block, start, pending = stack.pop()
        code = analysis.code[block]
        for index in range(start, len(code)):
            if not _has_leftovers(pending, counter):
                break
            if (budget := budget - 1) < 0:
                yield None
                return
            yield from analysis.walk.run([code[index]], pending)
        for successor in block.successors if _has_leftovers(pending, counter) else ():
            if starts.setdefault(successor, _Leftovers()).absorb(pending):
                stack.append((successor, 0, starts[successor].copy()))


def _has_leftovers(pending: Pending, counter: str) -> bool:
    return any(queue.counter == counter for queue in pending.queues)


def _age_at_wait(original: Pending, violation: Violation, counter: str) -> int:
    """The count that the violation asks of the wait; 0 if it does not go by registers."""
    if violation.queue.counter != counter:
        return 0
    facts = original.queues.get(violation.queue, {}).items()
    guarded = [ages for fact, ages in facts if fact.on_write and union(ages) & violation.units]
    return min((youngest(ages, violation.units) for ages in guarded), default=0)


def _finding(walk: Walk, wait: Instruction, slack: Mapping[str, int]) -> Finding:
    rule, target = rules.STRICTER, walk.setup.target
    advice = ", and ".join(
        f"nothing needs its {counter}"
        if count == _UNNEEDED
        else f"`{spell_waits({counter: count}, target)}` would do"
        for counter, count in slack.items()
    )
    message = f"{rule.problem.format(consumer=name_of(wait))}: {advice}"
    marks = (mark(wait, "holds the wave longer than it must"),)
    return Finding(rule.name, rule.severity, wait.line, message, marks, fix=rule.remedy)
