"""Forms of single instructions that the hardware gets wrong."""

from pycheck.checks.hazards.model import RECOGNIZER, Erratum, Gap, Pattern, Step
from pycheck.checks.hazards.words import (
    counted,
    is_salu,
    named,
    only_if,
    recognizer,
)
from pycheck.isa.matrix import is_mfma
from pycheck.isa.opcodes import Opcode
from pycheck.isa.pipes import is_issued
from pycheck.isa.registers import FIRST_VGPR, NAMED, VGPR_UNITS, File, span
from pycheck.isa.targets import (
    GFX11,
    GFX90A_ON,
    GFX908,
    GFX940_FAMILY,
    GFX942,
    GFX950,
    GFX1100,
    GFX1200,
    GFX1250,
)
from pycheck.program.model import Function, Instruction, Kind

_OP_SEL, _OP_SEL_HI = 4, 8
_VGPR_BLOCK = 8
_LONGEST_CLAUSE = 32


def _amount_at_block_end(shift: Instruction) -> int:
    amount = shift.register("src0")
    is_last = amount and amount.file is File.VGPR and amount.index % _VGPR_BLOCK == _VGPR_BLOCK - 1
    return shift.units("src0") if is_last else 0


def _below_last_vgpr(function: Function) -> int:
    """The VGPRs that have an allocated one above them. A callee may use any."""
    used = 0
    for instruction in function.instructions():
        if "isCall" in instruction.opcode.traits:
            return span(2 * FIRST_VGPR, 2 * 255)
        for operand in instruction.operands:
            used |= operand.units
    end = ((used & VGPR_UNITS).bit_length() + 1) // 2
    declared = function.attributes.get("accum_offset", "")
    if declared.isdecimal():
        end = max(end, FIRST_VGPR + int(declared))
    return span(0, 2 * (end - 1))


def _selects_odd(packed: Instruction, source: str) -> bool:
    """Whether the low result takes the source's odd register."""
    return bool(packed.immediate(f"{source}_modifiers") & _OP_SEL)


def _crossed_sources(packed: Instruction) -> bool:
    return _selects_odd(packed, "src1") and not _selects_odd(packed, "src0")


def _odd_fma_sources(packed: Instruction) -> bool:
    return _selects_odd(packed, "src1") or _selects_odd(packed, "src2")


def _broadcasts_odd(packed: Instruction) -> bool:
    return _selects_odd(packed, "src1") and bool(packed.immediate("src1_modifiers") & _OP_SEL_HI)


def _swapped(packed: Instruction) -> str:
    def bits(flag: int) -> str:
        modifiers = (packed.immediate(f"{source}_modifiers") for source in ("src1", "src0"))
        return ",".join(str(int(bool(modifier & flag))) for modifier in modifiers)

    texts = [
        str(packed.register(role) or packed.roles[role].text) for role in ("vdst", "src1", "src0")
    ]
    return (
        f"Swap the sources, with any negation: {packed.opcode.base.lower()} {', '.join(texts)} "
        f"op_sel:[{bits(_OP_SEL)}] op_sel_hi:[{bits(_OP_SEL_HI)}]"
    )


def _overlaps_source(mad: Instruction) -> int:
    """A 32-bit multiply-add leaves the high half of the addend undefined, so that may overlap."""
    addend = mad.register("src2")
    low_half = span(addend.first_unit, 2) if addend else 0
    return mad.units("vdst") & (mad.units("src0", "src1") | low_half)


def _dot_selects(dot: Instruction) -> bool:
    modifiers = [dot.immediate(f"src{number}_modifiers") for number in (0, 1)]
    return any(modifier & _OP_SEL for modifier in modifiers)


def _has_constant_accumulator(mfma: Instruction) -> bool:
    return mfma.roles["src2"].kind is Kind.IMMEDIATE


def _wide_scratch_base_high(salu: Instruction) -> int:
    high = NAMED["src_flat_scratch_base_hi"]
    if not salu.uses & high.units:
        return 0
    result = salu.register("sdst")
    is_wide = result.bits == 64 if result else salu.opcode.base.endswith("64")
    is_named = any(salu.register(role) == high for role in ("src0", "src1"))
    return high.units if is_wide and is_named else 0


def _is_short_fp8_conversion(opcode: Opcode) -> bool:
    return opcode.name in ("V_CVT_F32_FP8_e32", "V_CVT_F32_BF8_e32")


_is_packed_f32 = named("V_PK_(ADD|MUL|FMA)_F32")
_SOON_AFTER_MFMA = (Step("an MFMA issues", is_mfma), Gap(16, counted("instruction", is_issued)))
_BESIDE_MFMA = (
    Pattern(*_SOON_AFTER_MFMA, Step("it comes soon after an MFMA", _is_packed_f32)),
    Pattern(
        *_SOON_AFTER_MFMA,
        Step("it broadcasts src1's odd register", _is_packed_f32, only_if(_broadcasts_odd)),
    ),
)
_PACKED_SUMMARY = (
    "An MFMA that skips re-reading an operand can suppress the register read of a packed f32 "
    "instruction beside it, even in another wave. That this form is the one at risk is inferred "
    "from LLVM 24, which avoids it on gfx950 alone. Those soon after an MFMA are ranked first."
)

RULES = (
    Erratum(
        name="packed-f32-crossed-sources",
        summary=_PACKED_SUMMARY,
        targets=GFX950,
        form=Step(
            "v_pk_add_f32 or v_pk_mul_f32 has op_sel:[0,1], a form that is inferred to misread "
            "beside an MFMA",
            named("V_PK_(ADD|MUL)_F32"),
            only_if(_crossed_sources),
        ),
        aggravated_by=_BESIDE_MFMA,
        rewrite=_swapped,
        remedy="Swap the two sources, which gives op_sel:[1,0].",
        source=recognizer("fixPkF32InvalidOpSel"),
        owners=RECOGNIZER,
    ),
    Erratum(
        name="packed-f32-fma-select",
        summary=_PACKED_SUMMARY,
        targets=GFX950,
        form=Step(
            "v_pk_fma_f32 has op_sel on src1 or src2, a form that is inferred to misread beside "
            "an MFMA",
            named("V_PK_FMA_F32"),
            only_if(_odd_fma_sources),
        ),
        aggravated_by=_BESIDE_MFMA,
        remedy="Use two v_fma_f32, one for each half.",
        source=recognizer("fixPkF32InvalidOpSel"),
    ),
    Erratum(
        name="shift64-last-vgpr",
        summary="A 64-bit shift reads the VGPR after its amount too, and goes wrong if that one "
        "is not allocated. VGPRs are allocated in blocks of 8.",
        targets=GFX90A_ON,
        form=Step(
            "a 64-bit shift takes its amount from what may be the last allocated VGPR",
            named("V_(LSHLREV_B|LSHRREV_B|ASHRREV_I)64"),
            _amount_at_block_end,
        ),
        excused=_below_last_vgpr,
        remedy="Move the amount to another register, such as the low half of the result.",
        source=f"{recognizer('fixShift64HighRegBug')}; llvm/llvm-project#183839",
        owners=RECOGNIZER,
    ),
    Erratum(
        name="operand-mad64-overlap",
        summary="v_mad_u64_u32 and v_mad_i64_i32 forward a part of their result to their own "
        "sources.",
        targets=GFX1100,
        form=Step("the result overlaps a source", named("V_MAD_[IU]64_[IU]32"), _overlaps_source),
        remedy="Give the result registers of its own.",
        source="LLVM's feature mad-intra-fwd-bug",
    ),
    Erratum(
        name="operand-dot-op-sel",
        summary="A packed DOT cannot select the halves of its sources.",
        targets=(*GFX940_FAMILY, *GFX11),
        form=Step(
            "a packed DOT has op_sel",
            lambda opcode: {"IsDOT", "VOP3P"} <= opcode.traits,
            only_if(_dot_selects),
        ),
        remedy="Swap the halves with another instruction first.",
        source="LLVM's GCNSubtarget, hasDOTOpSelHazard",
    ),
    Erratum(
        name="operand-mfma-constant",
        summary="On gfx908 an MFMA cannot take an inline constant as C.",
        targets=GFX908,
        form=Step("an MFMA's C is a constant", is_mfma, only_if(_has_constant_accumulator)),
        remedy="Write the constant to AGPRs first.",
        source="LLVM's feature mfma-inline-literal-bug",
    ),
    Erratum(
        name="operand-fp8-short-form",
        summary="The VOP1 form of the conversions from FP8 and BF8 to f32 is unreliable on gfx942.",
        targets=GFX942,
        form=Step("an FP8 or BF8 conversion has the VOP1 form", _is_short_fp8_conversion),
        remedy="Use the SDWA form with src0_sel:BYTE_0.",
        source="LLVM's feature cvt-fp8-vop1-bug",
    ),
    Erratum(
        name="operand-scratch-base-high",
        summary="A 64-bit scalar operation cannot read src_flat_scratch_base_hi.",
        targets=GFX1250,
        form=Step("a 64-bit SALU reads it", is_salu, _wide_scratch_base_high),
        remedy="Copy it to an SGPR with s_mov_b32 first.",
        source="LLVM's GCNSubtarget, hasFlatScratchHiInB64InstHazard",
    ),
    Erratum(
        name="clause-too-long",
        summary="A hard clause of more than 32 instructions can misbehave.",
        targets=(*GFX11, *GFX1200),
        form=Step(
            "s_clause asks for more than 32 instructions",
            named("S_CLAUSE"),
            only_if(lambda clause: clause.immediate("simm16") % 64 >= _LONGEST_CLAUSE),
        ),
        remedy="Split the clause.",
        source="LLVM's feature max-hard-clause-length-32; llvm/llvm-project#81287",
    ),
)
