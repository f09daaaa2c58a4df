"""What each instruction does to a machine, in modules by family."""

import re
from functools import cache

from pycheck.checks.equivalence.machine.state import Machine, UnsupportedError
from pycheck.checks.equivalence.meanings import (
    accesses,
    crosslane,
    effects,
    pseudos,
    scalar,
    vector,
)
from pycheck.checks.equivalence.meanings.scalar import Meaning
from pycheck.isa.opcodes import Opcode
from pycheck.program.model import Instruction

_BY_BASE: dict[str, Meaning] = {
    **pseudos.PSEUDOS,
    **dict.fromkeys(("V_READLANE_B32", "SI_RESTORE_S32_FROM_VGPR"), crosslane.read_lane),
    **dict.fromkeys(("V_WRITELANE_B32", "SI_SPILL_S32_TO_VGPR"), crosslane.write_lane),
    **dict.fromkeys(("V_SWAP_B16", "V_SWAP_B32"), crosslane.swap),
    **dict.fromkeys(("SCRATCH_LOAD_BLOCK", "SCRATCH_STORE_BLOCK"), accesses.move_block),
    "V_READFIRSTLANE_B32": crosslane.read_first_lane,
    "S_NOP": effects.observe,
    "INLINEASM": effects.inline_assembly,
}
_NOT_MODELLED = re.compile(r"G_|SI_BLOCK|._MOVREL|V_SWAPREL|S_SET_GPR_IDX|S_SETVSKIP|SUBREG_TO")
_SEEN_OUTSIDE = frozenset({"mayStore", "hasSideEffects", "variadic", "isTerminator", "EXP"})


def execute(machine: Machine, instruction: Instruction) -> None:
    machine.instruction = instruction
    code = instruction.opcode
    is_misread = code.roles and not instruction.roles and "variadic" not in code.traits
    try:
        (_unsupported if is_misread and instruction.operands else _meaning_of(code))(machine)
    except UnsupportedError as error:
        error.instruction = instruction
        raise


def _unsupported(machine: Machine) -> None:
    raise UnsupportedError(f"{machine.instruction.opcode.name} has no meaning here")


def _unmodelled_load(machine: Machine) -> None:
    (effects.outside if effects.is_ordered(machine.instruction) else effects.opaque)(machine)


@cache
def _meaning_of(code: Opcode) -> Meaning:
    if meaning := _BY_BASE.get(code.base) or scalar.meaning_of(code):
        return meaning
    if not code.is_known or _NOT_MODELLED.match(code.name):
        return _unsupported
    if "Spill" in code.traits:
        return accesses.spill
    if "_INDIRECT_REG_" in code.name:
        return pseudos.indexed_pseudo
    if "isCall" in code.traits or code.base in ("S_SWAPPC_B64", "S_CALL_B64"):
        return effects.call
    if accesses.shape_of(code):
        return accesses.execute
    if vector.covers(code):
        return vector.execute
    if code.traits & _SEEN_OUTSIDE or not any(role.is_def for role in code.roles):
        return effects.outside
    return _unmodelled_load if "mayLoad" in code.traits else effects.opaque
