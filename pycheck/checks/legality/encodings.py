"""The rules that look at one instruction alone."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from pycheck.checks.legality.constants import constant_faults
from pycheck.checks.legality.offsets import offset_faults
from pycheck.checks.legality.pairs import pair_faults
from pycheck.checks.legality.registers import register_faults
from pycheck.checks.legality.rules import OPCODE, Fault
from pycheck.isa.opcodes import Opcode
from pycheck.isa.syntax import is_encodable
from pycheck.isa.targets import Target
from pycheck.program.model import Block, Function, Instruction, Operand

_ALU = frozenset({"SOP1", "SOP2", "SOPC", "SOPK", "SOPP", "VOPD", "SDWA", "DPP"})
_ALU |= {"VOP1", "VOP2", "VOPC", "VOP3", "VOP3P"}
_MEMORY = frozenset({"MUBUF", "MTBUF", "SMRD", "FLAT", "DS", "MIMG", "VIMAGE", "VSAMPLE"})
_MAX_REMEMBERED = 1 << 17


def encoding_faults(function: Function) -> Iterator[tuple[Instruction, Fault]]:
    target, is_mir = function.target, function.form == "mir"
    legal = _known_legal(target)
    if len(legal) > _MAX_REMEMBERED:
        legal.clear()
    for block in function.blocks:
        for instruction in block.instructions:
            key = (instruction.opcode, id(instruction.roles))
            if key in legal or (is_mir and _adds_undeclared_offset(instruction, block, function)):
                continue
            faults = dict.fromkeys(_faults(instruction, target, is_mir))
            yield from ((instruction, fault) for fault in faults)
            if not faults:
                legal[key] = instruction.roles


@lru_cache(maxsize=8)
def _known_legal(_: Target) -> dict[tuple[Opcode, int], Mapping[str, Operand]]:
    """Equal lines share their roles. Holding those keeps their ids from being reused."""
    return {}


def _adds_undeclared_offset(addition: Instruction, block: Block, function: Function) -> bool:
    """Hand-written MIR often omits the argument that a kernel's prologue adds to its scratch base.

    The `$noreg` in its place is the input's shorthand, not the pass's fault.
    """
    if addition.opcode.name != "S_ADD_U32" or not function.is_entry or block.predecessors:
        return False
    arguments = (function.properties.get("machineFunctionInfo") or {}).get("argumentInfo") or {}
    is_missing = any(operand.text.endswith("$noreg") for operand in addition.operands)
    return is_missing and "privateSegmentWaveByteOffset" not in arguments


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
