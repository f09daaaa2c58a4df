"""MIR names gfx1250's VGPRs in full, but the hardware takes their high bits from a mode."""

from collections.abc import Collection, Iterator

from pycheck.base.results import Finding, Severity
from pycheck.checks.equivalence import rules
from pycheck.checks.rule import mark
from pycheck.isa.registers import File
from pycheck.program.assembly.banks import (
    BANK_SIZE,
    Banks,
    banks_after,
    banks_on_entry,
    slots_of,
)
from pycheck.program.model import Function, Instruction


def sets_banks(after: Function, passes: Collection[str]) -> bool:
    if after.form != "mir" or not after.target.has("1024-addressable-vgprs"):
        return False
    if passes:
        return "amdgpu-lower-vgpr-encoding" in passes
    return any(each.opcode.base == "S_SET_VGPR_MSB" for each in after.instructions())


def bank_findings(function: Function) -> Iterator[Finding]:
    for block, banks in banks_on_entry(function.blocks).items():
        for instruction in block.instructions:
            for message, units in _faults(instruction, banks):
                marks = (mark(instruction, "", units),)
                yield Finding(rules.BANK.name, Severity.ERROR, instruction.line, message, marks)
            banks = banks_after(instruction, banks)


def _faults(instruction: Instruction, banks: Banks) -> Iterator[tuple[str, int]]:
    code = instruction.opcode
    leaves = code.traits & {"isCall", "isReturn"} and not code.base.startswith("S_ENDPGM")
    if leaves and set(banks) != {0}:
        yield "the VGPR banks must all be 0 at a call or a return", 0
    for role, slot in slots_of(code).items():
        register, bank = instruction.register(role), banks[slot]
        if not register or register.file is not File.VGPR or register.is_virtual:
            continue
        if bank != register.index // BANK_SIZE:
            found = "depends on the path or on a register" if bank is None else f"is {bank}"
            yield f"{role} is {register}, but its bank {found}", register.units
