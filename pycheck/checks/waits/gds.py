"""Ordered counts, streamout and wave sync, which must run alone."""

from collections.abc import Iterator

from pycheck.base.results import Severity
from pycheck.checks.waits import rules
from pycheck.checks.waits.boundaries import is_end
from pycheck.checks.waits.issuing import operation_of
from pycheck.checks.waits.waiting import counts_of, is_wait
from pycheck.checks.waits.walk import Setup, Step, Violation, Walk
from pycheck.isa import counters, pipes
from pycheck.isa.opcodes import Opcode
from pycheck.program.model import Block, Instruction


def steps(opcode: Opcode, setup: Setup) -> Iterator[Step]:
    if counters.is_ordered_gds(opcode):
        yield _check_earlier_gds


def _check_earlier_gds(walk: Walk, instruction: Instruction) -> None:
    (queue,) = operation_of(instruction, walk.setup).completion
    if queue in walk.pending.queues:
        # LLVM counts the rest of lgkmcnt as if it stayed behind GDS here, though nowhere else.
        is_mixed = sum(other.counter == queue.counter for other in walk.pending.queues) > 1
        severity = Severity.WARNING if is_mixed else None
        walk.violations.append(Violation(rules.ORDERED_GDS, instruction, queue, severity=severity))


def hasty_successors(block: Block, setup: Setup) -> Iterator[tuple[Block, Violation]]:
    """The instructions that go on too soon after an ordered GDS operation of this block."""
    for index, instruction in enumerate(block.instructions):
        if counters.is_ordered_gds(instruction.opcode):
            yield from _check_next(instruction, _following(block, index + 1), setup)


def _check_next(
    operation: Instruction, following: Iterator[tuple[Block, Instruction]], setup: Setup
) -> Iterator[tuple[Block, Violation]]:
    (queue,) = operation_of(operation, setup).completion
    is_done = False
    for block, later in following:
        if not is_done and is_wait(later.opcode, setup.target):
            is_done = counts_of(later, setup.target).get(queue.counter) == 0
            continue
        if not is_done:
            yield block, Violation(rules.ORDERED_GDS, later, queue)
        elif is_end(later.opcode) and "GWS" not in operation.opcode.traits:
            yield block, Violation(rules.ORDERED_GDS_END, later, queue, cause=operation)
        return


def _following(block: Block | None, start: int) -> Iterator[tuple[Block, Instruction]]:
    while block:
        for index in range(start, len(block.instructions)):
            instruction = block.instructions[index]
            if pipes.is_issued(instruction.opcode):
                yield block, instruction
        block, start = block.fallthrough, 0
