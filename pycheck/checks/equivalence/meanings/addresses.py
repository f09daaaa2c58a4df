"""The effective address of a memory instruction, however its operands share it out."""

from pycheck.checks.equivalence.machine import abi
from pycheck.checks.equivalence.machine.memory import Space
from pycheck.checks.equivalence.machine.state import Machine
from pycheck.checks.equivalence.terms import Function, Term, add, apply, concat, const, extend
from pycheck.isa.registers import Register
from pycheck.isa.variants import NEW_SCALED_OFFSET, OLD_SCALED_OFFSET
from pycheck.program.model import Kind

SCALED_OFFSET = OLD_SCALED_OFFSET | NEW_SCALED_OFFSET
"""In `cpol`, multiplies the register offset by the size of the access. LLVM 24 moved the bit."""

ADDRESS_ROLES = ("vaddr", "saddr", "addr", "srsrc", "sbase", "soffset", "offset")

_BUFFER = Function(
    "a buffer's address",
    lambda descriptor, index, soffset: (
        (descriptor & (1 << 48) - 1) + index * (descriptor >> 48 & 0x3FFF) + soffset
    ),
)


def address_of(machine: Machine, size: int) -> tuple[Space, Term] | None:
    """None for an instruction that has no plain address."""
    instruction = machine.instruction
    traits, roles = instruction.opcode.traits, instruction.roles
    factor = size if instruction.immediate("cpol") & SCALED_OFFSET else 1
    if "FlatScratch" in traits:
        parts = _part(machine, "vaddr") * factor, _part(machine, "saddr"), _part(machine, "offset")
        return Space.PRIVATE, add(*parts, _displacement(machine, abi.FLAT_SCRATCH))
    if "FLAT" in traits and "vaddr" in roles:
        return Space.GLOBAL, _global(machine, factor)
    if "MUBUF" in traits and "srsrc" in roles:
        return _buffer(machine)
    if "DS" in traits and "addr" in roles and not instruction.immediate("gds"):
        return Space.LDS, _part(machine, "addr") + _part(machine, "offset")
    if "SMRD" in traits and "sbase" in roles:
        offset = extend(_part(machine, "soffset"), 64) * factor + _part(machine, "offset", 64)
        if "is_buffer" in traits:
            base = apply(_BUFFER, 64, machine.source("sbase", 128), const(0), const(0))
            return Space.GLOBAL, base + offset
        return Space.GLOBAL, machine.source("sbase", 64) + offset
    return None


def _part(machine: Machine, role: str, width: int = 32) -> Term:
    operand = machine.instruction.roles.get(role)
    if not operand or operand.text == "off":
        return const(0, width)
    return machine.read(operand, width, machine.active)


def _global(machine: Machine, factor: int) -> Term:
    offset = _part(machine, "offset", 64)
    base = machine.instruction.roles.get("saddr")
    if not base or base.kind is not Kind.REGISTER:
        return _part(machine, "vaddr", 64) + offset
    is_signed = machine.target.has("gfx1250-insts")
    return add(
        machine.read(base, 64), extend(_part(machine, "vaddr"), 64, is_signed) * factor, offset
    )


def _buffer(machine: Machine) -> tuple[Space, Term]:
    instruction = machine.instruction
    name, descriptor = instruction.opcode.name, instruction.register("srsrc")
    vaddr = _part(machine, "vaddr", 64 if "BOTHEN" in name else 32)
    index = vaddr[:32] if "IDXEN" in name or "BOTHEN" in name else const(0)
    offset = (const(0) if "IDXEN" in name else vaddr[-32:]) + _part(machine, "offset")
    soffset = _part(machine, "soffset")
    if descriptor and descriptor in machine.version.descriptors and index.value == 0:
        # Scratch is interleaved by lane and soffset is added after that, so it counts the bytes
        # of all lanes. Any remainder leads to another lane's bytes, far from this lane's own.
        shift = machine.wave_size.bit_length() - 1
        own = concat(soffset[shift:], soffset[:shift])
        return Space.PRIVATE, add(offset, own, _displacement(machine, descriptor))
    base = apply(_BUFFER, 64, machine.source("srsrc", 128), index, soffset)
    return Space.GLOBAL, base + extend(offset, 64)


def _displacement(machine: Machine, base: Register) -> Term:
    """Zero, as long as the registers that locate the wave's scratch hold what they should."""
    version = machine.version
    total = const(0)
    for dword in base.dwords:
        actual, proper = (
            machine.registers[dword],
            version.scratch.get(dword) or version.initial(dword),
        )
        if actual is not proper:
            total += actual - proper
    return total
