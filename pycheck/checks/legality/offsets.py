"""The range of each memory encoding's immediate offset."""

from collections.abc import Iterator
from functools import lru_cache

from pycheck.checks.legality.rules import OFFSET, Fault
from pycheck.isa.opcodes import Opcode
from pycheck.isa.targets import Target
from pycheck.program.model import Instruction


def _unsigned(bits: int) -> range:
    return range(2**bits)


def _signed(bits: int) -> range:
    return range(-(2 ** (bits - 1)), 2 ** (bits - 1))


@lru_cache(maxsize=4096)
def offset_ranges(opcode: Opcode, target: Target) -> dict[str, range]:
    """The values that each offset role of the opcode can hold."""
    traits, is_gfx12 = opcode.traits, target.generation >= 12
    if "DS" in traits:
        # These are unsigned, but MIR may print the upper half of the range as negative.
        byte = range(-(2**7), 2**8)
        return {"offset": range(-(2**15), 2**16), "offset0": byte, "offset1": byte}
    if "MUBUF" in traits or "MTBUF" in traits:
        return {"offset": _unsigned(23 if is_gfx12 else 12)}
    if "SMRD" in traits:
        bits = 24 if is_gfx12 else 21
        return {"offset": _unsigned(bits - 1) if "BUFFER" in opcode.name else _signed(bits)}
    if "FLAT" not in traits:
        return {}
    bits = 24 if is_gfx12 else 12 if target.generation == 10 else 13
    if "FlatScratch" in traits:
        # On gfx908 and gfx90a a negative offset from an SGPR faults.
        is_signed = not (target.has("negative-scratch-offset-bug") and "SADDR" in opcode.name)
    else:
        is_signed = is_gfx12 or "FlatGlobal" in traits
    return {"offset": _signed(bits) if is_signed else _unsigned(bits - 1)}


def offset_faults(instruction: Instruction, target: Target) -> Iterator[Fault]:
    for role, allowed in offset_ranges(instruction.opcode, target).items():
        offset = instruction.immediate(role)
        if offset not in allowed:
            lowest = 0 if "DS" in instruction.opcode.traits else allowed.start
            field = f"{lowest} to {allowed.stop - 1}"
            yield Fault(OFFSET, f"the {role} {offset} does not fit: on {target} it takes {field}")
        elif offset < 0 and offset % 4 and _misreads_unaligned(instruction, target):
            problem = "a negative scratch offset from a VGPR must be a multiple of 4"
            yield Fault(OFFSET, f"on {target} {problem}, and {offset} is not")


def _misreads_unaligned(instruction: Instruction, target: Target) -> bool:
    return (
        target.has("negative-unaligned-scratch-offset-bug")
        and "FlatScratch" in instruction.opcode.traits
        and "vaddr" in instruction.roles
    )
