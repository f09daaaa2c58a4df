"""Results in vector registers that reach the next VALU late, or only in part."""

from pycheck.checks.hazards.model import Gap, Hazard, Pattern, Step, Table
from pycheck.checks.hazards.words import (
    NEXT_ONLY,
    PAD,
    VALU_COUNT,
    VALU_DRAINS,
    VALU_SLOTS,
    WAIT_STATES,
    but,
    defs,
    either,
    flagged,
    is_hint,
    is_salu,
    is_trans,
    is_vector_memory,
    is_wave64,
    issued_but,
    named,
    only_if,
    recognizer,
    sources,
    touches,
    vector_defs,
    vector_uses,
)
from pycheck.isa.opcodes import Opcode
from pycheck.isa.pipes import is_multi_pass, is_valu
from pycheck.isa.registers import EXEC
from pycheck.isa.targets import GFX9, GFX11, GFX90A_ON, GFX940_FAMILY, GFX1100, GFX1250, Target
from pycheck.program.model import Instruction

_V_NOP = "Put an independent VALU instruction or v_nop between the two."
_DRAIN = "Put s_waitcnt_depctr depctr_va_vdst(0) before the reader."

_SDWA_DWORD = 6
_OP_SEL, _DST_OP_SEL = 4, 8

_is_plain_valu = but(is_valu, is_trans)
_TRANS_RESULT = Step("a transcendental writes its result", is_trans, defs)
_PLAIN_READ = Step("another kind of VALU reads it", _is_plain_valu, sources)
_VALU_READ = Step("a VALU reads it", is_valu, vector_uses)
_TRANS = Step("another transcendental", is_trans)


def _can_shift_result(opcode: Opcode) -> bool:
    roles = {role.name for role in opcode.roles}
    if "VOP3P" in opcode.traits:
        return "vdst_in" in roles
    return is_valu(opcode) and not roles.isdisjoint({"dst_sel", "op_sel"})


def _shifted_result(instruction: Instruction) -> int:
    """The result, if it is merged into a part of its register."""
    traits = instruction.opcode.traits
    if "SDWA" in traits:
        is_shifted = instruction.immediate("dst_sel") != _SDWA_DWORD
    else:
        is_shifted = bool(
            not traits.isdisjoint(("VOP3P", "HasFP4DstByteSel"))
            or instruction.immediate("src0_modifiers") & _DST_OP_SEL
            or ("HasFP8DstByteSel" in traits and instruction.immediate("src2_modifiers") & _OP_SEL)
        )
    return instruction.units("vdst") if is_shifted else 0


def _after_dot(base: str, user: Instruction, units: int, _target: Target) -> int:
    is_chained = user.opcode.base == base and not units & user.units("src0", "src1")
    return 0 if is_chained else 3


def _both_read(second: int, _reader: Instruction, units: int, _target: Target) -> int:
    return 5 if units & second and units & ~second else 0


def _wide_store_data(store: Instruction) -> int:
    data = store.register("vdata")
    return data.units if data and data.bits > 64 else 0


def _store_data_time(store: Instruction, target: Target) -> int:
    """Reading an SGPR offset takes the store one of the wait states."""
    return 1 + target.has("gfx940-insts") - (store.register("soffset") is not None)


def _is_buffer_or_flat_store(opcode: Opcode) -> bool:
    return "mayStore" in opcode.traits and flagged("MUBUF", "MTBUF", "FLAT")(opcode)


_REWRITTEN = Step("a VALU writes the register again", is_valu, vector_defs)
_STORE_DATA_TIME = Table(
    "1, or 2 from gfx942; 1 less with an SGPR soffset", 2, _store_data_time, lambda time, *_: time
)

RULES = (
    Hazard(
        name="trans-forwarding",
        summary="The result of a transcendental reaches the main VALU pipe one wait state late.",
        targets=GFX940_FAMILY,
        patterns=(Pattern(_TRANS_RESULT, Gap(1, WAIT_STATES), _PLAIN_READ),),
        remedy=PAD,
        source=recognizer("checkVALUHazards"),
    ),
    Hazard(
        name="trans-use",
        summary="A VALU can miss the result of a recent transcendental.",
        targets=GFX1100,
        patterns=(
            Pattern(_TRANS_RESULT, Gap(6, VALU_COUNT, (*VALU_DRAINS, _TRANS)), _VALU_READ),
            Pattern(
                _TRANS_RESULT,
                Gap(6, VALU_COUNT, (*VALU_DRAINS, _TRANS)),
                _TRANS.called("one more transcendental follows"),
                Gap(6, VALU_COUNT, (*VALU_DRAINS, _TRANS), goes_on=True),
                _VALU_READ,
            ),
        ),
        remedy=_DRAIN,
        source=recognizer("fixVALUTransUseHazard"),
    ),
    Hazard(
        name="trans-result-read",
        summary="A transcendental runs beside the next VALU, which does not wait for its result.",
        targets=GFX1250,
        patterns=(Pattern(_TRANS_RESULT, Gap(1, VALU_SLOTS), _PLAIN_READ),),
        remedy=_V_NOP,
        source=f"{recognizer('fixVALUTransCoexecutionHazards')}; llvm/llvm-project#149024",
    ),
    Hazard(
        name="trans-source-overwritten",
        summary="A transcendental still reads its source while the next VALU runs.",
        targets=GFX1250,
        patterns=(
            Pattern(
                Step("a transcendental reads its source", is_trans, sources),
                Gap(1, VALU_SLOTS),
                Step("another kind of VALU overwrites it", _is_plain_valu, defs),
            ),
        ),
        remedy=_V_NOP,
        source=recognizer("fixVALUTransCoexecutionHazards"),
    ),
    Hazard(
        name="dot-result",
        summary="A DOT's result is forwarded only to the accumulator of the same operation.",
        targets=GFX90A_ON,
        patterns=(
            Pattern(
                Step("a DOT writes its result", flagged("IsDOT"), vector_defs),
                Gap(
                    Table(
                        "3, or 0 for C and the result of the same operation",
                        3,
                        lambda dot, _: dot.opcode.base,
                        _after_dot,
                    ),
                    WAIT_STATES,
                ),
                Step(
                    "a VALU or memory instruction reads or writes it",
                    either(is_valu, is_vector_memory),
                    touches,
                ),
            ),
        ),
        remedy=PAD,
        source=f"{recognizer('checkMAIVALUHazards')}; AMD's CDNA3 ISA manual, table 37",
    ),
    Hazard(
        name="forwarding-partial-register",
        summary="A result that SDWA, op_sel or a mix instruction merges into a part of a VGPR is "
        "not forwarded. Writing the register counts too, since a partial write reads it.",
        targets=GFX940_FAMILY,
        patterns=(
            Pattern(
                Step("a VALU writes a part of a VGPR", _can_shift_result, _shifted_result),
                Gap(1, WAIT_STATES),
                Step("a VALU reads or writes it", is_valu, touches),
            ),
        ),
        remedy=PAD,
        source=f"{recognizer('getDstSelForwardingOperand')}; llvm/llvm-project#100276",
    ),
    Hazard(
        name="forwarding-across-exec",
        summary="In wave64, a VALU that reads one result from just before a scalar write of EXEC "
        "and one from just after it can be forwarded the wrong half of the lanes.",
        targets=GFX11,
        patterns=(
            Pattern(
                Step("a VALU writes a VGPR", is_valu, vector_defs),
                Gap(3, VALU_COUNT, (*VALU_DRAINS, _REWRITTEN)),
                Step("a SALU writes EXEC", is_salu, only_if(lambda salu: salu.defs & EXEC.units)),
                Gap(3, VALU_COUNT, (*VALU_DRAINS, _REWRITTEN), goes_on=True),
                Step("a VALU writes another VGPR", is_valu, only_if(vector_defs), adds=vector_defs),
                Gap(
                    Table("5", 5, lambda second, _: vector_defs(second), _both_read),
                    VALU_COUNT,
                    (*VALU_DRAINS, _REWRITTEN),
                ),
                _VALU_READ.called("a VALU reads both"),
                when=is_wave64,
            ),
        ),
        remedy=_DRAIN,
        source=recognizer("fixVALUPartialForwardingHazard"),
    ),
    Hazard(
        name="store-data-overwritten",
        summary="A buffer or flat store of more than 64 bits reads its data after it has issued.",
        targets=GFX9,
        patterns=(
            Pattern(
                Step("a wide store reads its data", _is_buffer_or_flat_store, _wide_store_data),
                Gap(_STORE_DATA_TIME, WAIT_STATES),
                Step("a VALU overwrites it", is_valu, vector_defs),
            ),
        ),
        remedy=PAD,
        source=f"{recognizer('createsVALUHazard')}; llvm/llvm-project#197267",
    ),
    Hazard(
        name="perm-pk16-follower",
        summary="The very next instruction after v_perm_pk16 must be a single-pass VALU or a WMMA.",
        targets=GFX1250,
        patterns=(
            Pattern(
                Step("v_perm_pk16 issues", named("V_PERM_PK16_.*")),
                NEXT_ONLY,
                issued_but(
                    "the next is not a single-pass VALU", is_hint, but(is_valu, is_multi_pass)
                ),
            ),
        ),
        remedy="Put v_nop straight after it.",
        source=f"{recognizer('fixVPermPk16Hazard')}; llvm/llvm-project#214406",
    ),
)
