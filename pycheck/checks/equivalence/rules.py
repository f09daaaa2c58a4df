"""The ways in which two versions of a function can differ."""

from pycheck.checks.rule import Rule
from pycheck.isa.targets import SUPPORTED


def _rule(name: str, summary: str, remedy: str, source: str = "The ISA manuals.") -> Rule:
    return Rule(
        name=f"equivalence-{name}", summary=summary, targets=SUPPORTED, remedy=remedy, source=source
    )


REGISTER = _rule(
    "register",
    "A register that is read afterwards must hold the same value in both versions, in every "
    "lane, for any inputs and any EXEC.",
    "Follow the counterexample's two executions to the first instruction that goes astray.",
)
MEMORY = _rule(
    "memory",
    "At each fence, call and exit, both versions must have stored the same bytes at the same "
    "effective addresses.",
    "Compare the addresses and the data of the stores in the counterexample.",
)
EFFECT = _rule(
    "effect",
    "Atomics, volatile accesses, barriers, messages, exports and calls must happen in the same "
    "order, on the same paths, with the same operands.",
    "Keep the instruction, with its operands, and the branch that guards it.",
)
FRAME = _rule(
    "frame",
    "Stack objects must be aligned, apart and inside the frame; a prologue must locate the wave's "
    "scratch; and a function must give back its caller's stack pointer and saved registers.",
    "Mend the frame's layout, or the prologue and epilogue.",
    "LLVM's calling conventions for AMDGPU.",
)
INSERTION = _rule(
    "insertion",
    "A hazard or wait pass may add only pads, waits, operand workarounds, mode switches and the "
    "kernel preamble. It may not change any result, even one that nothing reads.",
    "Leave the instruction as it was, or make the workaround give the same result.",
    "The purpose of those passes.",
)
BANK = Rule(
    name="equivalence-vgpr-bank",
    summary="An encoding holds 8 bits of a VGPR's number, and `s_set_vgpr_msb` or a write of MODE "
    "gives the rest. In MIR they must select the register that each operand names, on every path, "
    "and be 0 at a call or a return.",
    targets=("gfx1250",),
    remedy="Set the banks before the instruction, and again after a write of MODE.",
    source="LLVM's lowering of VGPR encodings; llvm/llvm-project#174681 and #218941.",
)

RULES = (REGISTER, MEMORY, EFFECT, FRAME, INSERTION, BANK)
