"""Following expert scheduling mode and gfx1250's replay mode through `s_setreg`."""

from collections.abc import Iterator

from pycheck.base.config import WaitPolicy
from pycheck.checks.waits.walk import EXPERT, MULTI_GROUP, Setup, Step, Walk
from pycheck.isa.opcodes import Opcode
from pycheck.program.model import Doubt, Instruction

EXPERT_BIT = (26, 1)
"""The number of SCHED_MODE, and the bit that turns off the VGPR interlocks."""
MULTI_GROUP_BIT = (1, 25)
"""The same for MODE.REPLAY_MODE."""


def initial_modes(policy: WaitPolicy) -> int:
    return EXPERT * policy.expert_scheduling | MULTI_GROUP * (policy.replay != "single")


def is_setter(opcode: Opcode) -> bool:
    return opcode.base.startswith("S_SETREG")


def values_given(instruction: Instruction, bit: tuple[int, int]) -> frozenset[bool]:
    """The values that an `s_setreg` may give the bit; none if it leaves the bit alone."""
    field = instruction.immediate("simm16")
    register, offset, width = field & 63, field >> 6 & 31, (field >> 11 & 31) + 1
    if register != bit[0] or not offset <= bit[1] < offset + width:
        return frozenset()
    if "imm" not in instruction.roles:
        return frozenset({False, True})
    return frozenset({bool(instruction.immediate("imm") >> (bit[1] - offset) & 1)})


def steps(opcode: Opcode, setup: Setup) -> Iterator[Step]:
    if is_setter(opcode) and setup.target.generation >= 12:
        yield _set_modes


def _set_modes(walk: Walk, instruction: Instruction) -> None:
    pending, policy = walk.pending, walk.setup.policy
    if policy.replay == "auto" and (values := values_given(instruction, MULTI_GROUP_BIT)):
        pending.modes = pending.modes & ~MULTI_GROUP | MULTI_GROUP * max(values)
    values = values_given(instruction, EXPERT_BIT)
    if len(values) > 1 and not policy.expert_scheduling:
        message = "a register sets the scheduling mode; say so if that turns on expert mode"
        walk.doubts[Doubt(instruction.line, message)] = None
    elif values:
        pending.modes = pending.modes & ~EXPERT | EXPERT * max(values)
