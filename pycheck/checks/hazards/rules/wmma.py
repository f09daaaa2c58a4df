"""WMMA and SWMMAC. On gfx1250 they run beside the VALU, and only VALU slots let them finish."""

from pycheck.checks.hazards.model import Gap, Hazard, Pattern, Step, Table
from pycheck.checks.hazards.words import (
    VALU_SLOTS,
    but,
    operands,
    recognizer,
    vector_defs,
    vector_uses,
)
from pycheck.isa.matrix import is_coexecuting_wmma, is_wmma, wmma_slots
from pycheck.isa.pipes import is_valu
from pycheck.isa.registers import VECTOR_UNITS
from pycheck.isa.targets import GFX11, GFX1200, GFX1250, Target
from pycheck.program.model import Instruction

_PAD = "Put independent VALU instructions or v_nop between the two. s_nop does not help."
_COEXECUTION = recognizer("checkWMMACoexecutionHazards")
_SLOTS = (
    "4; 8 for IU8; 1 for 16x16x64 FP8 or BF8 and for F8F6F4 with both inputs FP4; half for SWMMAC "
    "(gfx12-5-generic: 8 or 16)"
)


def _slots(wmma: Instruction, target: Target) -> int:
    formats = wmma.immediate("matrix_a_fmt"), wmma.immediate("matrix_b_fmt")
    return wmma_slots(wmma.opcode, formats, target)


def _before_wmma(slots: int, reader: Instruction, _units: int, _target: Target) -> int:
    return slots + 1 if is_coexecuting_wmma(reader.opcode) else 1


def _inputs(wmma: Instruction) -> int:
    """A and B, and the sparse index, which is where a dense WMMA has C."""
    return wmma.units("src0", "src1", *["src2"] * ("IsSWMMAC" in wmma.opcode.traits))


def _scales(wmma: Instruction) -> int:
    return wmma.units("scale_src0", "scale_src1") & VECTOR_UNITS


def _separate_accumulator(wmma: Instruction) -> int:
    return wmma.units("src2") & ~wmma.defs if "IsWMMA" in wmma.opcode.traits else 0


_WHILE_RUNNING = Gap(Table(_SLOTS, 16, _slots, lambda slots, *_: slots), VALU_SLOTS)
_BEFORE_WMMA = Table(f"1; on gfx1250 1 more than {_SLOTS}", 17, _slots, _before_wmma)
_RESULT = Step("a WMMA writes its result", is_coexecuting_wmma, operands("vdst"))
_OVERWRITTEN = Step("a VALU overwrites it", but(is_valu, is_wmma), vector_defs)

RULES = (
    Hazard(
        name="wmma-result-as-source",
        summary="A WMMA waits for the result of another only as C, not as A, B, index or scale.",
        targets=(*GFX11, *GFX1200, *GFX1250),
        patterns=(
            Pattern(
                Step("a WMMA writes its result", is_wmma, operands("vdst")),
                Gap(
                    _BEFORE_WMMA,
                    VALU_SLOTS,
                ),
                Step(
                    "a WMMA reads it as A, B, index or scale",
                    is_wmma,
                    lambda wmma: _inputs(wmma) | _scales(wmma),
                ),
            ),
        ),
        remedy=_PAD,
        source=recognizer("fixWMMAHazards and checkWMMACoexecutionHazards"),
    ),
    Hazard(
        name="wmma-result-read",
        summary="A VALU that issues beside a WMMA does not wait for its result.",
        targets=GFX1250,
        patterns=(
            Pattern(
                _RESULT, _WHILE_RUNNING, Step("a VALU reads it", but(is_valu, is_wmma), vector_uses)
            ),
        ),
        remedy=_PAD,
        source=_COEXECUTION,
    ),
    Hazard(
        name="wmma-result-overwritten",
        summary="A WMMA's result lands on top of what a VALU beside it has written.",
        targets=GFX1250,
        patterns=(Pattern(_RESULT, _WHILE_RUNNING, _OVERWRITTEN),),
        remedy=_PAD,
        source=_COEXECUTION,
    ),
    Hazard(
        name="wmma-source-overwritten",
        summary="A WMMA goes on reading A, B and the sparse index while VALUs issue beside it.",
        targets=GFX1250,
        patterns=(
            Pattern(
                Step("a WMMA reads A, B or its index", is_coexecuting_wmma, _inputs),
                _WHILE_RUNNING,
                _OVERWRITTEN,
            ),
        ),
        remedy=_PAD,
        source=_COEXECUTION,
    ),
    Hazard(
        name="wmma-accumulator-overwritten",
        summary="A WMMA goes on reading C while VALUs issue beside it, which matters where C is "
        "not also the result.",
        targets=GFX1250,
        patterns=(
            Pattern(
                Step("a WMMA reads its C", is_coexecuting_wmma, _separate_accumulator),
                _WHILE_RUNNING,
                _OVERWRITTEN,
            ),
        ),
        remedy=_PAD,
        source=f"{_COEXECUTION}; llvm/llvm-project#222932",
    ),
    Hazard(
        name="wmma-scale-overwritten",
        summary="A scaled WMMA is taken to read its scale VGPRs for as long as its other sources. "
        "This is inferred: LLVM's sources after 24 pad for it only on gfx1250-strict.",
        targets=GFX1250,
        patterns=(
            Pattern(
                Step("a WMMA reads a scale", is_coexecuting_wmma, _scales),
                _WHILE_RUNNING,
                _OVERWRITTEN,
            ),
        ),
        remedy=_PAD,
        source=recognizer("hasWMMAToVALURegOverlap"),
    ),
)
