"""How much time an instruction is sure to take, in the two units that hazards are measured in."""

from pycheck.isa.opcodes import Opcode
from pycheck.program.model import Instruction

_MEMORY = frozenset({"mayLoad", "mayStore"})


def is_issued(opcode: Opcode) -> bool:
    """Whether it certainly becomes a machine instruction. Inline assembly may be empty."""
    return "isMeta" not in opcode.traits and not opcode.name.startswith(("BUNDLE", "INLINEASM"))


def wait_states(instruction: Instruction) -> int:
    if instruction.opcode.name == "S_NOP":
        return (instruction.immediate("simm16") & 0xF) + 1
    return is_issued(instruction.opcode)


def valu_slots(instruction: Instruction) -> int:
    """Only the vector ALU's own instructions fill these: `s_nop` does not, nor does a DMA load."""
    traits = instruction.opcode.traits
    return "VALU" in traits and not traits & _MEMORY
