"""Deletes or weakens one wait at a time in finished code, and counts how often that is caught.

    python benchmarks/waits_sharp.py corpus [--every 4]

A count in a wait guards a register if the next instruction uses a register that an earlier
operation on that counter writes (or, for xcnt and expcnt, writes one that it reads), with no wait
between that has already finished it. That is told here by a plain search, not by the checker, and
it takes in LLVM's needless waits. Each such count is deleted, and raised by one.
"""

from functools import lru_cache

from measuring import argument_parser, measure_sharp, with_immediate

from pycheck.base.results import Severity
from pycheck.checks.waits import check_waits
from pycheck.isa import counters
from pycheck.isa.pipes import is_issued
from pycheck.isa.waits import decode_wait, encode_wait, wait_fields


def counts_of(instruction, target):
    return decode_wait(instruction.opcode, instruction.immediate("simm16"), target)


def guarded_units(instruction, counter, target):
    """What the instruction writes and reads while it is on the counter; None if it is not on it."""
    opcode, access = instruction.opcode, counters.access_of(instruction.opcode)
    if counter == "xcnt":
        return (0, instruction.uses) if counters.translation_queue(opcode, target) else None
    if counter == "expcnt" and access is counters.Access.EXPORT:
        return 0, instruction.uses
    queues = counters.completion_queues(access, target) if access else ()
    return (instruction.defs, 0) if any(queue.counter == counter for queue in queues) else None


def producer_for(consumer, block, end, counter, target):
    """The nearest operation before `block.instructions[end]` that the consumer must wait for."""
    stack, seen = [(block, end, 64)], set()
    while stack:
        block, end, allowed = stack.pop()
        for earlier in reversed(block.instructions[:end]):
            allowed = min(allowed, counts_of(earlier, target).get(counter, allowed))
            is_drain = counter == "xcnt" and counters.drains_xcnt(earlier.opcode)
            if not allowed or is_drain or "isCall" in earlier.opcode.traits:
                break
            if guarded := guarded_units(earlier, counter, target):
                if guarded[0] & (consumer.uses | consumer.defs) or guarded[1] & consumer.defs:
                    return earlier
                allowed -= 1
        else:
            fresh = [earlier for earlier in block.predecessors if earlier not in seen]
            seen.update(fresh)
            stack += ((earlier, None, allowed) for earlier in fresh if allowed)
    return None


@lru_cache(maxsize=1)
def lines_of(function):
    return function.text.split("\n")


def is_for_inline_assembly(function, wait, consumer):
    """LLVM's tests use registers in inline assembly that holds just a comment."""
    between = lines_of(function)[wait.line - function.line : consumer.line - function.line]
    return any("#ASMEND" in line for line in between)


def guards(function, block, index):
    """Yields the counter, producer and consumer for each count of the wait that guards one."""
    target = function.target
    if not (counts := counts_of(block.instructions[index], target)):
        return
    later = (item for item in block.instructions[index:] if is_issued(item.opcode))
    consumer = next((item for item in later if not wait_fields(item.opcode, target)), None)
    if not consumer or is_for_inline_assembly(function, block.instructions[index], consumer):
        return
    for counter in counts:
        if producer := producer_for(consumer, block, index, counter, target):
            yield counter, producer, consumer


def mutations(function):
    target = function.target
    for block in function.blocks:
        for index, wait in enumerate(block.instructions):
            for counter, _, _ in guards(function, block, index):
                others = counts_of(wait, target)
                count = others.pop(counter)
                weaker = others | {counter: count + 1}
                for counts in (others, weaker):
                    immediate = encode_wait(wait.opcode, counts, target)
                    yield block, index, with_immediate(wait, "simm16", immediate)


def errors_of(function):
    judgement = check_waits(function)
    judgement.findings = [item for item in judgement.findings if item.severity is Severity.ERROR]
    return judgement


def kind_of_survivor(function, block, index):
    def kind(instruction):
        return counters.access_of(instruction.opcode) or "alu"

    return "; ".join(
        f"{counter}: {kind(consumer)} after {kind(producer)}"
        for counter, producer, consumer in guards(function, block, index)
    )


if __name__ == "__main__":
    arguments = argument_parser(__doc__).parse_args()
    measure_sharp(arguments, errors_of, mutations, kind_of_survivor, budget=8000)
