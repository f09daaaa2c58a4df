"""Which registers may still be read, worked out from the code and never from MIR's flags.

The answer errs towards live. A vector write leaves the inactive lanes as they were, so it ends
no register's life, and a call or a return may read anything.
"""

from pycheck.checks.equivalence.machine.registers import PHYSICAL_UNITS
from pycheck.isa.registers import NAMED, SCALAR_UNITS, SCC
from pycheck.program.model import Block, Function, Instruction

_KILLED_BY_A_WRITE = SCALAR_UNITS | SCC.units
_FLAG_SOURCES = sum(NAMED[name].units for name in ("src_scc", "src_vccz", "src_execz"))
_READ_ANYTHING = ("MOVREL", "GPR_IDX", "S_SWAPPC", "S_CALL")


def live_before(instruction: Instruction, live: int) -> int:
    code = instruction.opcode
    if code.base.startswith("S_ENDPGM"):
        return instruction.uses
    if code.traits & {"isCall", "isReturn"} or any(word in code.base for word in _READ_ANYTHING):
        return PHYSICAL_UNITS | live | instruction.uses
    killed = 0 if code.base.startswith(("S_CMOV", "KILL")) else instruction.defs
    return live & ~(killed & _KILLED_BY_A_WRITE) | instruction.uses | _aliases(instruction)


def _aliases(instruction: Instruction) -> int:
    """`src_scc` and its like read other registers."""
    return _KILLED_BY_A_WRITE if instruction.uses & _FLAG_SOURCES else 0


class Liveness:
    def __init__(self, function: Function) -> None:
        self.at_start = dict.fromkeys(function.blocks, 0)
        pending = dict.fromkeys(function.blocks)
        while pending:
            block, _ = pending.popitem()
            live = self.at_end(block)
            for instruction in reversed(block.instructions):
                live = live_before(instruction, live)
            if live != self.at_start[block]:
                self.at_start[block] = live
                pending |= dict.fromkeys(block.predecessors)

    def at_end(self, block: Block) -> int:
        live = PHYSICAL_UNITS if runs_off(block) else 0
        for successor in block.successors:
            live |= self.at_start[successor]
        return live


def runs_off(block: Block) -> bool:
    """Whether control can leave the function at the block's end."""
    last = block.instructions[-1] if block.instructions else None
    jumps = last and block.successors and "isBarrier" in last.opcode.traits
    return not (block.fallthrough or jumps)
