"""Runs of memory instructions that XNACK replays as a whole."""

from functools import cache

from pycheck.checks.hazards.model import Gap, Hazard, Pattern, Step
from pycheck.checks.hazards.words import (
    GFX9,
    GFX1250,
    Opcodes,
    defs,
    flagged,
    issued_but,
    only_if,
    recognizer,
)
from pycheck.isa.opcodes import Opcode
from pycheck.isa.pipes import is_vmem
from pycheck.program.model import Function, Instruction

_REMEDY = "Break the clause with s_nop 0, or load into other registers."
_SOURCE = f"{recognizer('checkSoftClauseHazards')}; llvm/llvm-project#220806"


@cache
def _input_roles(opcode: Opcode) -> list[str]:
    """A load into half of a register gives the same result when it is replayed."""
    is_read = "TiedSourceNotRead" not in opcode.traits and "mayStore" in opcode.traits
    inputs = [role for role in opcode.roles if role.bits and not role.is_def]
    return [role.name for role in inputs if is_read or not role.tied_to]


def _inputs(load: Instruction) -> int:
    return load.defs and load.units(*_input_roles(load.opcode))


def _own_inputs_overwritten(load: Instruction) -> int:
    return load.defs & _inputs(load)


def _can_replay(function: Function) -> bool:
    return function.target.xnack is not False


def _clause(member: Opcodes) -> tuple[Pattern, ...]:
    gap = Gap(ended_by=(issued_but("an instruction of another kind", member),))
    overwrites = Step("a load overwrites its own source", member, _own_inputs_overwritten)
    pairs = (
        (
            Step("a load reads a register", member, _inputs),
            Step("a later one of the clause overwrites it", member, defs),
        ),
        (
            Step("a load writes a register", member, defs),
            Step("a later one of the clause reads it", member, _inputs),
        ),
        (overwrites, Step("the clause goes on", member)),
        (Step("a load begins a clause", member, only_if(defs)), overwrites),
    )
    return tuple(Pattern(first, gap, second, when=_can_replay) for first, second in pairs)


RULES = (
    Hazard(
        name="clause-smem",
        summary="Unless XNACK is off, a run of scalar loads can be replayed from its start, so "
        "none of two or more may write a register that any of them reads.",
        targets=(*GFX9, *GFX1250),
        patterns=_clause(flagged("SMRD")),
        remedy=_REMEDY,
        source=_SOURCE,
    ),
    Hazard(
        name="clause-vmem",
        summary="Unless XNACK is off, a run of vector loads can be replayed from its start, so "
        "none of two or more may write a register that any of them reads.",
        targets=GFX9,
        patterns=_clause(is_vmem),
        remedy=_REMEDY,
        source=_SOURCE,
    ),
)
