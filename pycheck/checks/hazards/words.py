"""The opcodes, registers and fillers that the rules share."""

import re
from collections.abc import Callable
from functools import cache
from operator import attrgetter

from pycheck.checks.hazards.model import ANY, Filler, Gap, Step, Units, Weight
from pycheck.isa.opcodes import Opcode
from pycheck.isa.pipes import is_issued, is_valu, is_vmem
from pycheck.isa.registers import EXEC, MODE, SCALAR_UNITS, VECTOR_UNITS
from pycheck.isa.targets import Target, parse_target
from pycheck.isa.waits import decode_wait
from pycheck.program.model import Function, Instruction
from pycheck.program.timing import LONGEST_NOP, takes_time, wait_states

PAD = "Put independent instructions or s_nop between the two."
ISA_MANUAL = "AMD's table of software-inserted wait states, as Mesa's ACO follows it"

Opcodes = Callable[[Opcode], bool]


def recognizer(function: str) -> str:
    """A rule's source."""
    return f"LLVM's GCNHazardRecognizer, {function}"


def named(pattern: str) -> Opcodes:
    matches = re.compile(pattern).fullmatch
    return lambda opcode: bool(matches(opcode.base))


def flagged(*traits: str) -> Opcodes:
    return lambda opcode: not opcode.traits.isdisjoint(traits)


def either(*kinds: Opcodes) -> Opcodes:
    return lambda opcode: any(kind(opcode) for kind in kinds)


def but(kind: Opcodes, *others: Opcodes) -> Opcodes:
    return lambda opcode: kind(opcode) and not any(other(opcode) for other in others)


is_trans = flagged("TRANS")
is_nop = named("S_NOP")
is_v_nop = named("V_NOP")
is_depctr = named("S_WAITCNT_DEPCTR")
is_setreg = named("S_SETREG_(IMM32_)?B32")
is_getreg = named("S_GETREG_B32")
is_end = named("S_ENDPGM.*")
is_vector_memory = either(is_vmem, flagged("DS", "EXP"))
# MIR hangs registers on S_NOP and S_ENDPGM, which the hardware neither reads nor writes.
is_salu = but(flagged("SALU"), flagged("isMeta"), is_nop, is_end)

defs: Units = attrgetter("defs")
uses: Units = attrgetter("uses")


def writes(among: int) -> Units:
    return lambda instruction: instruction.defs & among


def reads(among: int) -> Units:
    return lambda instruction: instruction.uses & among


def touches(instruction: Instruction) -> int:
    return (instruction.defs | instruction.uses) & VECTOR_UNITS


def operands(*roles: str) -> Units:
    return lambda instruction: instruction.units(*roles)


def only_if(test: Callable[[Instruction], object]) -> Units:
    return lambda instruction: ANY if test(instruction) else 0


sources = reads(~(EXEC.units | MODE.units))
vector_defs = writes(VECTOR_UNITS)
vector_uses = reads(VECTOR_UNITS)


def hardware_register(instruction: Instruction) -> int:
    """The number of the register that `s_getreg` or `s_setreg` names."""
    return instruction.immediate("simm16") % 64


HWREG_MODE = 1


@cache
def _drained(opcode: Opcode, immediate: int) -> frozenset[str]:
    # The waits that end a hazard have the same fields on gfx11 and gfx12.
    counts = decode_wait(opcode, immediate, parse_target("gfx1100"))
    return frozenset(counter for counter, count in counts.items() if count == 0)


def drains(instruction: Instruction, *counters: str) -> bool:
    """Whether a wait brings all these counters to 0."""
    return _drained(instruction.opcode, instruction.immediate("simm16")).issuperset(counters)


def wait_for(*counters: str) -> Step:
    fields = " ".join(f"depctr_{counter}(0)" for counter in counters)
    return Step(f"a wait for {fields}", is_depctr, only_if(lambda wait: drains(wait, *counters)))


def is_wave64(function: Function) -> bool:
    return function.target.wave_size == 64


def _wait_states(opcode: Opcode, _target: Target) -> Weight:
    return wait_states if is_nop(opcode) else int(takes_time(opcode))


def _s_nops(count: int) -> str:
    return ", ".join(f"s_nop {min(n, LONGEST_NOP) - 1}" for n in range(count, 0, -LONGEST_NOP))


def counted(unit: str, kind: Opcodes, pad: str = "") -> Filler:
    """A filler to which each instruction of a kind adds 1."""
    code = (lambda count: f"{count} {pad}") if pad else None
    return Filler(unit, lambda opcode, _: int(kind(opcode)), code)


WAIT_STATES = Filler("wait state", _wait_states, _s_nops)
VALU_SLOTS = counted("VALU slot", is_valu, "v_nop")
VALU_COUNT = counted("VALU slot", is_valu)
"""For hazards whose remedy is a wait, not padding."""

VALU_WRITES_VECTOR = Step("a VALU writes a vector register", is_valu, vector_defs)
VALU_WRITES_SGPR = Step("a VALU writes a scalar register", is_valu, writes(SCALAR_UNITS))
VALU_WRITES_EXEC = Step("a VALU writes EXEC", is_valu, writes(EXEC.units))
VALU_DRAINS = (wait_for("va_vdst"), Step("a VMEM, LDS or export instruction", is_vector_memory))
"""What waits until every VALU result has been written."""


def issued_but(words: str, *kinds: Opcodes) -> Step:
    return Step(words, but(is_issued, *kinds))


is_hint = named("S_DELAY_ALU|S_SET_VGPR_MSB")
"""These go no further than the instruction buffer, so they are never "the next instruction"."""

NEXT_ONLY = Gap(ended_by=(issued_but("an instruction that may stand there", is_hint),))
