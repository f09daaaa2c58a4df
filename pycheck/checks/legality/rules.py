"""The rules on what can be encoded and issued."""

from dataclasses import dataclass

from pycheck.base.results import Severity
from pycheck.checks.rule import Owner, Rule
from pycheck.isa.targets import SUPPORTED

_MANUALS = "The instruction formats in AMD's ISA manuals"
_PAIRING = (Owner("gcn-create-vopd"),)
_DUAL_ISSUE = tuple(name for name in SUPPORTED if name.startswith(("gfx11", "gfx12")))


@dataclass(frozen=True, slots=True)
class Fault:
    """One way in which an instruction breaks a rule."""

    rule: Rule
    message: str
    units: int = 0
    """The registers to point at."""
    severity: Severity = Severity.ERROR


OFFSET = Rule(
    name="encoding-offset",
    summary="The offset of a memory instruction must fit its field, or it wraps and another "
    "address is used. The width and sign depend on the encoding and the target.",
    targets=SUPPORTED,
    remedy="Add the part that does not fit to the address register.",
    source=f"{_MANUALS}; llvm/llvm-project#179182.",
)
IMMEDIATE = Rule(
    name="encoding-immediate",
    summary="A constant must fit its field: 16 bits in the short scalar encodings, and 32 bits in "
    "a literal unless the target has 64-bit literals. An unsigned 64-bit operand extends a 32-bit "
    "literal with zeros.",
    targets=SUPPORTED,
    remedy="Build the value in a register.",
    source=f"{_MANUALS}; llvm/llvm-project#70274.",
)
OPCODE = Rule(
    name="encoding-opcode",
    summary="An ALU opcode in MIR must have an encoding on the target.",
    targets=SUPPORTED,
    remedy="Use an opcode that the target has.",
    source="LLVM's instruction tables.",
)
OPERAND_CLASS = Rule(
    name="operand-class",
    summary="Each operand field can name only some register files, and only some fields take an "
    "inline constant or a literal. Before gfx10 the 64-bit vector encodings have no literal.",
    targets=SUPPORTED,
    remedy="Copy the value to a register of the right file, or use the longer encoding.",
    source=f"{_MANUALS}.",
)
OPERAND_MISSING = Rule(
    name="operand-missing",
    summary="An operand that must be a register is `$noreg`, as when scavenging failed unnoticed.",
    targets=SUPPORTED,
    remedy="Give it a register.",
    source=f"{_MANUALS}.",
)
ALIGNMENT = Rule(
    name="operand-alignment",
    summary="An SGPR pair starts at an even register, and a longer tuple at a multiple of 4. On "
    "gfx90a, gfx942, gfx950 and gfx1250 a tuple of vector registers starts at an even one.",
    targets=SUPPORTED,
    remedy="Move the value to an aligned tuple.",
    source=f"{_MANUALS}.",
)
REGISTER_RANGE = Rule(
    name="operand-range",
    summary="A register must exist on the target, and a kernel's VGPRs must lie within those that "
    "its descriptor allocates: beyond them writes are dropped and reads give other data.",
    targets=SUPPORTED,
    remedy="Use a lower register, or raise `.amdhsa_next_free_vgpr` or `.amdhsa_accum_offset`.",
    source="The sections on out-of-range registers in AMD's ISA manuals.",
)
CONSTANT_BUS = Rule(
    name="operand-constant-bus",
    summary="A vector instruction reads one scalar register or literal up to gfx9, and two from "
    "gfx10, except that a 64-bit shift reads one. An implied VCC or M0 counts.",
    targets=SUPPORTED,
    remedy="Copy one of the values to a VGPR.",
    source="The sections on VALU inputs in AMD's ISA manuals.",
)
LITERALS = Rule(
    name="operand-literals",
    summary="An instruction has room for one literal, which several operands may share.",
    targets=SUPPORTED,
    remedy="Move one of the constants to a register.",
    source=f"{_MANUALS}.",
)
VOPD_PAIR = Rule(
    name="vopd-pair",
    summary="Dual issue needs a wave of 32. The two results must not overlap, and outside VOPD3 "
    "one must be even and the other odd. Matching operands share their `s_set_vgpr_msb` bank.",
    targets=_DUAL_ISSUE,
    remedy="Issue the two operations apart.",
    source="The sections on dual issue in AMD's RDNA 3 and RDNA 4 ISA manuals.",
    owners=_PAIRING,
)
VOPD_BANKS = Rule(
    name="vopd-banks",
    summary="The matching sources of a dual-issue pair must lie in different VGPR banks (the "
    "index modulo 4, or modulo 2 for a third source outside VOPD3). From gfx12 they may be the "
    "same register, and a pair of moves is exempt.",
    targets=_DUAL_ISSUE,
    remedy="Swap the sources of one operation, or issue the two apart.",
    source=f"{VOPD_PAIR.source.removesuffix('.')}; llvm/llvm-project#196198.",
    owners=_PAIRING,
)
VOPD_PARITY = Rule(
    name="vopd-parity",
    summary="On gfx11, if the matching sources of a dual-issue pair are both even or both odd, "
    "one can miss the interlock on a fresh result. That is an error if a VALU may have written "
    "one in the last 32 instructions (an estimate), and otherwise a warning. LLVM forms such pairs "
    "up to 23.",
    targets=tuple(name for name in _DUAL_ISSUE if name.startswith("gfx11")),
    remedy="Swap the sources of one operation, or issue the two apart.",
    source="llvm/llvm-project#220348.",
    owners=_PAIRING,
)
VOPD_LAST_VGPR = Rule(
    name="vopd-last-vgpr",
    summary="If the first half of a VOPD3 pair is a 64-bit operation, the second half misreads "
    "the last VGPR that the wave owns. A wave owns a multiple of 16.",
    targets=tuple(name for name in _DUAL_ISSUE if name.startswith(("gfx125", "gfx12-5"))),
    remedy="Issue the two operations apart, or allocate more VGPRs.",
    source="llvm/llvm-project#224741.",
    owners=_PAIRING,
)

RULES = (
    *(OFFSET, IMMEDIATE, OPCODE, OPERAND_CLASS, OPERAND_MISSING, ALIGNMENT, REGISTER_RANGE),
    *(CONSTANT_BUS, LITERALS, VOPD_PAIR, VOPD_BANKS, VOPD_PARITY, VOPD_LAST_VGPR),
)
