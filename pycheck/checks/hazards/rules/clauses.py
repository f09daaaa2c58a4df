"""Runs of memory instructions that XNACK replays as a whole."""

import re
from collections.abc import Hashable
from functools import cache

from pycheck.checks.hazards.model import Gap, Hazard, Pattern, Step, Table
from pycheck.checks.hazards.words import (
    Opcodes,
    but,
    defs,
    flagged,
    issued_but,
    only_if,
    recognizer,
)
from pycheck.isa.opcodes import Opcode
from pycheck.isa.pipes import is_lds_dma, is_vmem
from pycheck.isa.targets import GFX9, GFX1250, Target
from pycheck.program.model import Function, Instruction

_REMEDY = "Break the clause with s_nop 0, or load into other registers."
_SOURCE = f"{recognizer('checkSoftClauseHazards')}; llvm/llvm-project#220806"
_ADDRESS = ("vaddr", "saddr", "srsrc", "soffset")


@cache
def _input_roles(opcode: Opcode) -> list[str]:
    """A load into half of a register gives the same result when it is replayed."""
    is_read = "mayStore" in opcode.traits
    inputs = [role for role in opcode.roles if role.bits and not role.is_def]
    return [role.name for role in inputs if is_read or not role.tied_to]


def _inputs(load: Instruction) -> int:
    return load.defs and load.units(*_input_roles(load.opcode))


def _own_inputs_overwritten(load: Instruction) -> int:
    return load.defs & _inputs(load)


def _place(access: Instruction, _target: Target) -> tuple[Hashable, range]:
    """What its address is computed from, and the bytes from there that it touches."""
    given = [access.roles.get(role) for role in _ADDRESS]
    base = tuple(operand and (operand.register or operand.value) for operand in given)
    data = access.register("vdata") or access.register("vdst")
    size = 1 if not data or re.search("BYTE|SHORT", access.opcode.base) else data.bits // 8
    return base, range(access.immediate("offset"), access.immediate("offset") + size)


def _if_same_place(
    loaded: tuple[Hashable, range], store: Instruction, _: int, target: Target
) -> int:
    (base, read), (other_base, written) = loaded, _place(store, target)
    return int(base == other_base and read.start < written.stop and written.start < read.stop)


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


_is_buffer_or_flat = but(flagged("MUBUF", "MTBUF", "FLAT"), is_lds_dma)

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
    Hazard(
        name="clause-store-after-load",
        summary="Unless XNACK is off, a load that is replayed sees what a later store of its "
        "clause has written. Only a store to the same bytes by the same registers is reported.",
        targets=GFX9,
        patterns=(
            Pattern(
                Step("a load reads memory", _is_buffer_or_flat, only_if(defs)),
                Gap(
                    Table("1 for the same place", 1, _place, _if_same_place),
                    ended_by=(issued_but("an instruction of another kind", is_vmem),),
                ),
                Step(
                    "a store of the same clause overwrites it",
                    lambda opcode: _is_buffer_or_flat(opcode) and "mayStore" in opcode.traits,
                ),
                when=_can_replay,
            ),
        ),
        remedy="Break the clause with s_nop 0.",
        source=_SOURCE,
    ),
)
