"""Whether each instruction can be encoded and issued as it stands.

Code that means the right thing is still wrong if an offset wraps in its field or a dual-issue pair
reads one bank twice. Nearly every rule here looks at one instruction alone; the two that need the
size of the wave's register file take it from the descriptor or the whole function.

Pseudo-instructions, virtual registers and frame indices are not judged until they are lowered.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from pycheck.base.results import Finding, Severity
from pycheck.checks.legality.constants import constant_faults
from pycheck.checks.legality.offsets import offset_faults
from pycheck.checks.legality.pairs import (
    is_led_by_64_bits,
    last_vgpr,
    last_vgpr_faults,
    pair_faults,
)
from pycheck.checks.legality.registers import allocated_vgprs, register_faults, unallocated_vgprs
from pycheck.checks.legality.rules import OPCODE, REGISTER_RANGE, RULES, Fault
from pycheck.checks.rule import Judgement, mark
from pycheck.isa.opcodes import Opcode
from pycheck.isa.registers import describe
from pycheck.isa.syntax import is_encodable
from pycheck.isa.targets import Target
from pycheck.program.model import Block, Function, Instruction, Operand

__all__ = ["RULES", "check_legality"]

_ALU = frozenset({"SOP1", "SOP2", "SOPC", "SOPK", "SOPP", "VOPD", "SDWA", "DPP"})
_ALU |= {"VOP1", "VOP2", "VOPC", "VOP3", "VOP3P"}
_MEMORY = frozenset({"MUBUF", "MTBUF", "SMRD", "FLAT", "DS", "MIMG", "VIMAGE", "VSAMPLE"})
_MAX_REMEMBERED = 1 << 17


def check_legality(function: Function) -> Judgement:
    findings = [
        Finding(
            fault.rule.name,
            Severity.ERROR,
            instruction.line,
            fault.message,
            (mark(instruction, fault.message, fault.units),),
            fix=fault.rule.remedy,
        )
        for instruction, fault in _function_faults(function)
    ]
    return Judgement(findings)


def _function_faults(function: Function) -> Iterator[tuple[Instruction, Fault]]:
    target, is_mir = function.target, function.form == "mir"
    legal = _known_legal(target)
    unallocated = unallocated_vgprs(function)
    wide_pairs = []
    for block in function.blocks:
        for instruction in block.instructions:
            if unallocated and (beyond := (instruction.defs | instruction.uses) & unallocated):
                owned = f"the {allocated_vgprs(function)} VGPRs that the descriptor allocates"
                yield (
                    instruction,
                    Fault(REGISTER_RANGE, f"{describe(beyond)} is beyond {owned}", beyond),
                )
                unallocated = 0  # one mend serves them all
            if id(instruction.roles) in legal:
                continue
            if is_mir and _adds_undeclared_wave_offset(instruction, block, function):
                continue
            faults = list(_faults(instruction, target, is_mir))
            yield from ((instruction, fault) for fault in dict.fromkeys(faults))
            if is_led_by_64_bits(instruction):
                wide_pairs.append(instruction)
            elif not faults and not is_mir:
                legal[id(instruction.roles)] = instruction.roles
    if len(legal) > _MAX_REMEMBERED:
        legal.clear()
    last = last_vgpr(function) if wide_pairs else 0
    for pair in wide_pairs:
        yield from ((pair, fault) for fault in last_vgpr_faults(pair, last))


def _adds_undeclared_wave_offset(addition: Instruction, block: Block, function: Function) -> bool:
    """Hand-written MIR often omits the argument that a kernel's prologue adds to its scratch base.

    The `$noreg` in its place is the input's shorthand, not the pass's fault.
    """
    if addition.opcode.name != "S_ADD_U32" or not function.is_entry or block.predecessors:
        return False
    arguments = (function.properties.get("machineFunctionInfo") or {}).get("argumentInfo") or {}
    is_missing = any(operand.text.endswith("$noreg") for operand in addition.operands)
    return is_missing and "privateSegmentWaveByteOffset" not in arguments


@lru_cache(maxsize=8)
def _known_legal(_: Target) -> dict[int, Mapping[str, Operand]]:
    """Equal lines of assembly share their roles. Holding those keeps their ids from reuse."""
    return {}


def _faults(instruction: Instruction, target: Target, is_mir: bool) -> Iterator[Fault]:
    opcode = instruction.opcode
    if not _is_real(opcode):
        return
    if is_mir and opcode.traits & _ALU and not is_encodable(opcode.name, target):
        yield Fault(OPCODE, f"{target} has no encoding for {opcode.name}")
    yield from register_faults(instruction, target)
    yield from constant_faults(instruction, target)
    if "VOPD" in opcode.traits:
        yield from pair_faults(instruction, target)
    else:
        yield from offset_faults(instruction, target)


@lru_cache(maxsize=4096)
def _is_real(opcode: Opcode) -> bool:
    is_pseudo = "Spill" in opcode.traits or "PSEUDO" in opcode.name or "INDIRECT" in opcode.name
    return bool(opcode.traits & (_ALU | _MEMORY)) and not is_pseudo
