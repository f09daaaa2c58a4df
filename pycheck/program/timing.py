"""How much time an instruction is sure to take, in the two units that hazards are measured in."""

from pycheck.isa.opcodes import Opcode
from pycheck.isa.pipes import is_inline_assembly, is_issued, is_valu
from pycheck.program.model import Instruction

LONGEST_NOP = 16
"""`s_nop` ignores the higher bits of its count before gfx12."""


def takes_time(opcode: Opcode) -> bool:
    """Whether it certainly becomes a machine instruction. Inline assembly may be empty."""
    return is_issued(opcode) and not is_inline_assembly(opcode)


def wait_states(instruction: Instruction) -> int:
    if instruction.opcode.base == "S_NOP":
        return instruction.immediate("simm16") % LONGEST_NOP + 1
    return int(takes_time(instruction.opcode))


def valu_slots(instruction: Instruction) -> int:
    """Only the vector ALU's own instructions fill these: `s_nop` does not, nor does a DMA load."""
    return int(is_valu(instruction.opcode))
