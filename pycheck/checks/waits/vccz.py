"""VCCZ on gfx9, which follows only writes to the whole of VCC."""

from collections.abc import Iterator

from pycheck.base.results import Finding
from pycheck.checks.rule import mark
from pycheck.checks.waits.findings import name_of
from pycheck.checks.waits.rules import STALE_VCCZ
from pycheck.isa.registers import VCC
from pycheck.program.model import Block, Function, Instruction

_BRANCHES = ("S_CBRANCH_VCCZ", "S_CBRANCH_VCCNZ")


def stale_branches(function: Function) -> Iterator[Finding]:
    for block in function.blocks if function.target.generation < 10 else ():
        branch = block.instructions[-1] if block.instructions else None
        if branch and branch.opcode.base in _BRANCHES and (write := _last_partial_write(block)):
            rule = STALE_VCCZ
            message = rule.problem.format(consumer=name_of(branch), producer=name_of(write))
            marks = mark(write, "leaves VCCZ as it was", VCC.units), mark(branch, "tests VCCZ")
            yield Finding(rule.name, rule.severity, branch.line, message, marks, fix=rule.remedy)


def _last_partial_write(last: Block) -> Instruction | None:
    stack, seen = [last], {last}
    while stack:
        block = stack.pop()
        write = next((item for item in reversed(block.instructions) if item.defs & VCC.units), None)
        if not write:
            stack += (earlier for earlier in block.predecessors if earlier not in seen)
            seen.update(block.predecessors)
        elif VCC.units & ~write.defs:
            return write
    return None
