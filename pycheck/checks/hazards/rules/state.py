"""The state of the wave: M0, the hardware registers and the scratch base."""

from pycheck.checks.hazards.model import Filler, Gap, Hazard, Pattern, Step, Table, anything
from pycheck.checks.hazards.words import (
    HWREG_MODE,
    ISA_MANUAL,
    PAD,
    WAIT_STATES,
    but,
    counted,
    either,
    flagged,
    hardware_register,
    is_getreg,
    is_salu,
    is_setreg,
    is_v_nop,
    is_vector_memory,
    named,
    only_if,
    recognizer,
    wait_for,
    writes,
)
from pycheck.checks.rule import Owner
from pycheck.isa.opcodes import Opcode
from pycheck.isa.pipes import is_issued, is_lds_dma, is_valu
from pycheck.isa.registers import M0, NAMED, SCALAR_UNITS, SCC, numbered
from pycheck.isa.targets import GFX9, GFX10, GFX1250, Target
from pycheck.program.model import Instruction

_TRAPSTS = 3
_VSKIP_BIT = 28
_GFX1250_STATUS_REGISTERS = {2, 4, 17, 18}
"""STATUS, STATE_PRIV, EXCP_FLAG_PRIV and EXCP_FLAG_USER."""

# Each half of gfx1250's scratch base: as an operand, as a hardware register, and the SGPR whose
# forwarding path it shares.
_SCRATCH_BASE = (
    (NAMED["src_flat_scratch_base_lo"], 20, numbered("s", 102)),
    (NAMED["src_flat_scratch_base_hi"], 21, numbered("s", 103)),
)

_is_alu = either(is_valu, is_salu)
_reads_m0_early = either(
    named("S_SENDMSG(HALT)?|S_TTRACEDATA|S_MOVREL[SD]_B(32|64)|DS_(READ|WRITE)_ADDTID_B32"),
    named("DS_ORDERED_COUNT"),
    flagged("VINTRP", "GWS"),
    is_lds_dma,
)


def _early_m0(instruction: Instruction) -> int:
    is_read = (
        _reads_m0_early(instruction.opcode)
        or instruction.immediate("gds")
        or instruction.uses & NAMED["src_lds_direct"].units
    )
    return M0.units if is_read else 0


def _same_register(number: int, user: Instruction, _units: int, _target: Target) -> int:
    return 2 if hardware_register(user) == number else 0


def _names_mode(instruction: Instruction) -> bool:
    return hardware_register(instruction) == HWREG_MODE


def _sets_vskip(setreg: Instruction) -> bool:
    field = setreg.immediate("simm16")
    first, size = field >> 6 & 31, (field >> 11 & 31) + 1
    return _names_mode(setreg) and first <= _VSKIP_BIT < first + size


def _scratch_base_sgprs(reader: Instruction) -> int:
    number = hardware_register(reader) if is_getreg(reader.opcode) else None
    return sum(
        sgpr.units
        for operand, hardware, sgpr in _SCRATCH_BASE
        if reader.uses & operand.units or number == hardware
    )


def _scalar_write(instruction: Instruction) -> int:
    return int(bool(instruction.defs & (SCALAR_UNITS | SCC.units)))


def _is_wait(opcode: Opcode) -> bool:
    return opcode.base.startswith("S_WAIT")


_SETREG = Step("s_setreg writes a hardware register", is_setreg)
_SCALAR_WRITES = Filler("scalar write", lambda opcode, _: _scalar_write if _is_alu(opcode) else 0)
_DEPCTRS = ("va_vdst", "va_sdst", "va_ssrc", "vm_vsrc", "va_vcc", "sa_sdst")

RULES = (
    Hazard(
        name="m0-read",
        summary="Messages, GDS, LDS DMA, add-TID, interpolation, LDS-direct and s_movrel read M0 "
        "before a SALU's write of it has landed.",
        targets=GFX9,
        patterns=(
            Pattern(
                Step("a SALU writes M0", is_salu, writes(M0.units)),
                Gap(1, WAIT_STATES),
                Step(
                    "an instruction reads it early",
                    either(_reads_m0_early, flagged("DS"), is_valu),
                    _early_m0,
                ),
            ),
        ),
        remedy=PAD,
        source=recognizer("checkReadM0Hazards"),
    ),
    Hazard(
        name="setreg-same-register",
        summary="s_setreg takes effect late, for s_getreg and for another s_setreg alike.",
        targets=GFX9,
        patterns=(
            Pattern(
                _SETREG,
                Gap(
                    Table("2", 2, lambda setreg, _: hardware_register(setreg), _same_register),
                    WAIT_STATES,
                ),
                Step("s_getreg or s_setreg names the same", either(is_getreg, is_setreg)),
            ),
        ),
        remedy=PAD,
        source=recognizer("checkGetRegHazards and checkSetRegHazards"),
    ),
    Hazard(
        name="setreg-trap-return",
        summary="s_rfe does not wait for a write of TRAPSTS.",
        targets=GFX9,
        patterns=(
            Pattern(
                Step(
                    "s_setreg writes TRAPSTS",
                    is_setreg,
                    only_if(lambda setreg: hardware_register(setreg) == _TRAPSTS),
                ),
                Gap(1, WAIT_STATES),
                Step("s_rfe follows", named("S_RFE_.*")),
            ),
        ),
        remedy=PAD,
        source=recognizer("checkRFEHazards"),
    ),
    Hazard(
        name="setreg-vskip",
        summary="A change of MODE.vskip takes effect late.",
        targets=GFX9,
        patterns=(
            Pattern(
                Step("s_setvskip issues", named("S_SETVSKIP")),
                Gap(2, WAIT_STATES),
                Step("s_getreg reads MODE", is_getreg, only_if(_names_mode)),
            ),
            Pattern(
                Step("s_setreg writes MODE.vskip", is_setreg, only_if(_sets_vskip)),
                Gap(2, WAIT_STATES),
                Step("a vector instruction follows", either(is_valu, is_vector_memory)),
            ),
        ),
        remedy=PAD,
        source=ISA_MANUAL,
    ),
    Hazard(
        name="setreg-denorm-after-atomic",
        summary="A floating-point atomic reads the denormal mode after it has issued.",
        targets=GFX10,
        patterns=(
            Pattern(
                Step("a floating-point atomic issues", but(flagged("FPAtomic"), flagged("DS"))),
                Gap(3, WAIT_STATES, (Step("a VALU or a wait", either(is_valu, _is_wait)),)),
                Step("s_denorm_mode follows", named("S_DENORM_MODE")),
            ),
        ),
        remedy=PAD,
        source=recognizer("checkFPAtomicToDenormModeHazard"),
    ),
    Hazard(
        name="setreg-mode-after-valu",
        summary="Two v_nop must part a write of hwreg(MODE, 0, 1) from the VALUs before it. LLVM "
        "pads no other field of MODE, and nothing public says whether they need it.",
        targets=GFX1250,
        patterns=(
            Pattern(
                Step("a VALU issues", but(is_valu, is_v_nop)),
                Gap(2, counted("v_nop", is_v_nop, "v_nop")),
                Step(
                    "s_setreg writes MODE",
                    is_setreg,
                    only_if(lambda setreg: setreg.immediate("simm16") == HWREG_MODE),
                ),
                on_entry=anything,
            ),
        ),
        remedy="Put two v_nop before the s_setreg.",
        source=recognizer("fixSetRegMode"),
    ),
    Hazard(
        name="setreg-drops-vgpr-msb",
        summary="s_set_vgpr_msb is dropped if it comes straight after an s_setreg_imm32 of MODE.",
        targets=GFX1250,
        patterns=(
            Pattern(
                Step("s_setreg writes MODE", named("S_SETREG_IMM32_B32"), only_if(_names_mode)),
                Gap(1, WAIT_STATES),
                Step("s_set_vgpr_msb follows", named("S_SET_VGPR_MSB")),
            ),
        ),
        remedy=PAD,
        source="llvm/llvm-project#184904 and #209524",
        owners=(Owner("amdgpu-lower-vgpr-encoding"),),
    ),
    Hazard(
        name="getreg-status",
        summary="s_getreg reads the status and exception flags without waiting for the "
        "instructions that are still changing them.",
        targets=GFX1250,
        patterns=(
            Pattern(
                Step("an instruction is in flight", but(is_issued, _is_wait, flagged("SOPP"))),
                Gap(ended_by=(wait_for(*_DEPCTRS).called("s_wait_alu 0"),)),
                Step(
                    "s_getreg reads a status register",
                    is_getreg,
                    only_if(lambda getreg: hardware_register(getreg) in _GFX1250_STATUS_REGISTERS),
                ),
                on_entry=anything,
            ),
        ),
        remedy="Put s_wait_alu 0 before the s_getreg.",
        source=recognizer("fixGetRegWaitIdle"),
    ),
    Hazard(
        name="scratch-base-forwarding",
        summary="A recent write of s102 or s103 is forwarded in place of the flat scratch base.",
        targets=GFX1250,
        patterns=(
            Pattern(
                Step("s102 or s103 is written", _is_alu, writes(numbered("s", 102, 2).units)),
                Gap(10, _SCALAR_WRITES, (wait_for("sa_sdst", "va_sdst"),)),
                Step("that half of the scratch base is read", _is_alu, _scratch_base_sgprs),
            ),
        ),
        remedy="Put s_wait_alu depctr_sa_sdst(0) depctr_va_sdst(0) before the read.",
        source=recognizer("fixScratchBaseForwardingHazard"),
    ),
)
