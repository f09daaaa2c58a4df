"""The dataflow analysis behind every wait rule.

**The machine.** A memory instruction puts an operation into one or more queues, and the wave goes
on. Each queue belongs to a counter (`isa/counters.py`). In an ordered queue operations finish as
they were issued; nothing orders one queue against another, even on the same counter. A wait for
count N lets at most N operations of that counter stay, so it finishes exactly those that have at
least N later ones *in their own queue*. That number is an operation's age. In an unordered queue
every operation keeps age 0, and only a wait for zero finishes it.

**The lattice.** A state holds the queues that may not be empty, and for each a set of facts: "will
write these units", "still needs these units", "fills this piece of LDS", "is due". A fact is a
list of bit masks indexed by age. More bits, and the same bit at a lower age, are worse. The join is
the union, in which the youngest bearer of a bit decides, since any wait that finishes it finishes
the older ones too. Ages stop growing at the widest counter's limit: hardware stalls there, a
field of all ones waits for nothing, and so the limit less one is the weakest wait for anything
older. The lattice is finite, and ages only fall at joins, as distances do in a shortest-path
search, so a few sweeps in reverse postorder reach the fixpoint.

**Transfer.** Issue moves the queue's masks up by one age. A wait cuts the lists short. A source is
also freed once its whole operation is done. An instruction that touches a guarded unit is a
violation, after which that unit is forgotten, so that one missing wait is not reported at every
later use. Most instructions only test their operands against the union of all guarded units;
the rest run steps that are chosen once for each opcode. A block's violations from its last visit
are those of the fixpoint, so straight-line code is walked once. `findings.py` then searches
backwards from each for its producer and path.

**Precision.** Issue, waits and forgetting distribute over the join, so for late results the
analysis finds what a simulation of every path would, no more and no less. It errs towards a
finding in these ways: every path through the control flow counts, also those that the branch
conditions rule out; EXEC is not followed, so disjoint lanes of one VGPR still conflict; and a
source or a mode that differs between paths is paired with what is pending on any of them. It
takes on trust that callees keep the calling convention. Addresses are not computed: LDS is judged
by MIR's memory operands, and otherwise mostly warned about (`memory.py`).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from heapq import heappop, heappush
from typing import Any

from pycheck.base.config import WaitPolicy
from pycheck.checks.waits import (
    boundaries,
    gds,
    issuing,
    memory,
    modes,
    ordering,
    promises,
    registers,
    replay,
    waiting,
)
from pycheck.checks.waits.pending import Pending
from pycheck.checks.waits.walk import Setup, Step, Steps, Topic, Violation, Walk
from pycheck.isa import pipes
from pycheck.isa.opcodes import Opcode
from pycheck.program.model import Block, Function, Instruction

Code = Mapping[Block, Sequence[Instruction]]

# In the order in which things happen to one instruction.
_TOPICS: tuple[Topic, ...] = (
    replay.drain_steps,
    memory.check_steps,
    waiting.steps,
    modes.steps,
    promises.check_steps,
    ordering.check_steps,
    replay.steps,
    registers.steps,
    boundaries.steps,
    gds.steps,
    issuing.steps,
    memory.note_steps,
    boundaries.note_steps,
    promises.note_steps,
    ordering.note_steps,
)


@dataclass
class Analysis:
    """The fixpoint: the state at the start and end of each block, and what each violates."""

    walk: Walk
    code: Code
    starts: dict[Block, Pending] = field(default_factory=dict)
    ends: dict[Block, Pending] = field(default_factory=dict)
    violations: dict[Block, Sequence[Violation]] = field(default_factory=dict)


def analyse(walk: Walk, code: Code) -> Analysis:
    function = walk.function
    analysis = Analysis(walk, code)
    order, roots = _reverse_postorder(function)
    starts = analysis.starts
    for root in roots:
        starts[root] = Pending(modes.initial_modes(walk.setup.policy))
    if roots:
        boundaries.enter(function, walk.setup, starts[roots[0]])
    ranks = {block: rank for rank, block in enumerate(order)}
    stale = set(roots)
    agenda = sorted((0, ranks[root]) for root in roots)
    while agenda:
        sweep, rank = heappop(agenda)
        block = order[rank]
        stale.remove(block)
        pending = analysis.ends[block] = starts[block].copy()
        analysis.violations[block] = walk.run(code[block], pending)
        for successor in block.successors:
            if successor not in starts:
                starts[successor] = pending.copy()
            elif not starts[successor].absorb(pending):
                continue
            if successor not in stale:
                stale.add(successor)
                heappush(agenda, (sweep + (ranks[successor] <= rank), ranks[successor]))
    return analysis


def _reverse_postorder(function: Function) -> tuple[list[Block], list[Block]]:
    """The blocks to analyse, and those at which control may come in.

    LLVM leaves MIR's unreachable blocks alone. In assembly they may be entered from outside.
    """
    if len(function.blocks) == 1:
        return function.blocks, function.blocks
    postorder: list[Block] = []
    roots: list[Block] = []
    seen: set[Block] = set()
    for root in function.blocks[:1] if function.form == "mir" else function.blocks:
        if root in seen:
            continue
        roots.append(root)
        seen.add(root)
        stack = [(root, iter(root.successors))]
        while stack:
            successor = next((block for block in stack[-1][1] if block not in seen), None)
            if successor:
                seen.add(successor)
                stack.append((successor, iter(successor.successors)))
            else:
                postorder.append(stack.pop()[0])
    return postorder[::-1], roots


def prepare(function: Function, opcodes: set[Opcode], policy: WaitPolicy, **more: Any) -> Walk:
    """A walk over the function that pays only for what its opcodes and `more` settings need."""
    target = function.target
    settings: dict[str, Any] = {"target": target, "policy": policy}
    if target.generation >= 12:
        setters = having(function, {opcode for opcode in opcodes if modes.is_setter(opcode)})
        scheduling = [modes.values_given(setter, modes.EXPERT_BIT) for setter in setters]
        replaying = [modes.values_given(setter, modes.MULTI_GROUP_BIT) for setter in setters]
        settings["has_expert_mode"] = policy.expert_scheduling or {True} in scheduling
        settings["has_single_groups"] = policy.replay == "single" or {False} in replaying
    settings["has_transfers"] = any(map(_is_transfer, opcodes))
    settings["has_barriers"] = any(map(memory.is_barrier_signal, opcodes))
    settings["has_scalar_aliases"] = function.form == "mir"
    settings["flat_reaches_lds"] = not ordering.splits_workgroups(function)
    settings["has_orderings"] = ordering.has_orderings(function, opcodes)
    steps = _steps_for(**settings | more)
    return Walk(function, steps.setup, steps, registers.check_registers)


def having(function: Function, opcodes: set[Opcode]) -> list[Instruction]:
    return [item for item in function.instructions() if item.opcode in opcodes] if opcodes else []


_is_transfer = cache(pipes.is_lds_dma)


@cache
def _steps_for(**settings: Any) -> Steps:
    return Steps(Setup(**settings), _choose_steps)


def _choose_steps(opcode: Opcode, setup: Setup) -> tuple[Step, ...]:
    steps = tuple(step for topic in _TOPICS for step in topic(opcode, setup))
    return () if steps == (registers.check_registers,) else steps
