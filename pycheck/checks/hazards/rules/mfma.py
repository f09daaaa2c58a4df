"""MFMA and SMFMAC, which no interlock protects. The distances are in `mfma_distances.py`."""

from pycheck.base.results import Severity
from pycheck.checks.hazards.model import Gap, Hazard, Pattern, Step
from pycheck.checks.hazards.rules import mfma_distances as distances
from pycheck.checks.hazards.words import (
    PAD,
    VALU_WRITES_EXEC,
    WAIT_STATES,
    but,
    defs,
    either,
    flagged,
    is_vector_memory,
    named,
    operands,
    reads,
    recognizer,
    vector_defs,
    vector_uses,
    writes,
)
from pycheck.isa.matrix import is_dgemm, is_mfma
from pycheck.isa.pipes import is_valu
from pycheck.isa.registers import AGPR_UNITS, VGPR_UNITS
from pycheck.isa.targets import GFX9, GFX90A, GFX90A_ON, GFX908, GFX940_FAMILY

_BETWEEN_MFMAS = recognizer("checkMAIHazards90A and checkMAIHazards908")
_WITH_OTHERS = recognizer("checkMAIVALUHazards and checkMAIHazards908")

_is_plain_valu = but(is_valu, is_mfma)
_is_other = either(_is_plain_valu, is_vector_memory)
_is_accvgpr_read = named("V_ACCVGPR_READ_B32")
_is_accvgpr_write = named("V_ACCVGPR_WRITE_B32")
_a_and_b = operands("src0", "src1", "idx", "scale_src0", "scale_src1")

_RESULT = Step("an MFMA writes its result", is_mfma, operands("vdst"))
_AS_SOURCE = Step("an MFMA reads it as A, B, index or scale", is_mfma, _a_and_b)
_AS_ACCUMULATOR = Step("an MFMA reads it as C", is_mfma, operands("src2"))
_READ = Step("a VALU or memory instruction reads it", _is_other, vector_uses)
_OVERWRITTEN = Step("a VALU or a load overwrites it", _is_other, vector_defs)
_MEMORY_READS = Step("a VMEM or LDS instruction reads it", is_vector_memory, vector_uses)
_ACCVGPR_WRITE = Step("v_accvgpr_write writes an AGPR", _is_accvgpr_write, vector_defs)

RULES = (
    Hazard(
        name="mfma-result-as-source",
        summary="An MFMA does not wait for the result of another that it takes as A, B, the "
        "sparse index or a scale.",
        targets=GFX9,
        patterns=(Pattern(_RESULT, Gap(distances.AS_SOURCE, WAIT_STATES), _AS_SOURCE),),
        remedy=PAD,
        source=_BETWEEN_MFMAS,
    ),
    Hazard(
        name="mfma-result-as-accumulator",
        summary="A result is forwarded to the next C only if that is the very same tuple and, from "
        "gfx942, the very same operation. Otherwise the reader must wait for the registers.",
        targets=GFX9,
        patterns=(Pattern(_RESULT, Gap(distances.AS_ACCUMULATOR, WAIT_STATES), _AS_ACCUMULATOR),),
        remedy=PAD,
        source=f"{_BETWEEN_MFMAS}; llvm/llvm-project#218363",
    ),
    Hazard(
        name="mfma-f32-result-as-accumulator",
        summary="The CDNA3 manual has an MFMA on the matrix pipe wait for the result of one with "
        "f32 inputs that overlaps its C. LLVM sets out not to wait, so this is a warning.",
        targets=GFX940_FAMILY,
        patterns=(
            Pattern(
                Step("an MFMA with f32 inputs writes its result", named(r"V_MFMA_\w+\dF32"), defs),
                Gap(distances.DISPUTED_ACCUMULATOR, WAIT_STATES),
                _AS_ACCUMULATOR,
            ),
        ),
        remedy=PAD,
        source="AMD's CDNA3 ISA manual, table 37",
        severity=Severity.WARNING,
    ),
    Hazard(
        name="mfma-result-read",
        summary="An MFMA writes its result after its last pass, and no reader waits for that.",
        targets=GFX9,
        patterns=(Pattern(_RESULT, Gap(distances.READ, WAIT_STATES), _READ),),
        remedy=PAD,
        source=_WITH_OTHERS,
    ),
    Hazard(
        name="mfma-result-overwritten",
        summary="An MFMA's result lands late, on top of what a later instruction has written.",
        targets=GFX9,
        patterns=(Pattern(_RESULT, Gap(distances.OVERWRITTEN, WAIT_STATES), _OVERWRITTEN),),
        remedy=PAD,
        source=_WITH_OTHERS,
    ),
    Hazard(
        name="mfma-accumulator-overwritten",
        summary="An MFMA on the matrix pipe reads C a part at a time, over all its passes.",
        targets=GFX9,
        patterns=(
            Pattern(
                _AS_ACCUMULATOR.called("an MFMA reads its C"),
                Gap(distances.ACCUMULATOR_OVERWRITTEN, WAIT_STATES),
                _OVERWRITTEN,
            ),
        ),
        remedy=PAD,
        source=_WITH_OTHERS,
    ),
    Hazard(
        name="mfma-valu-source",
        summary="A VALU result is not forwarded to an MFMA.",
        targets=GFX90A_ON,
        patterns=(
            Pattern(
                Step(
                    "a VALU writes a register", but(_is_plain_valu, flagged("IsDOT")), vector_defs
                ),
                Gap(2, WAIT_STATES),
                Step("an MFMA reads it", is_mfma, vector_uses),
            ),
        ),
        remedy=PAD,
        source=_BETWEEN_MFMAS,
    ),
    Hazard(
        name="mfma-exec",
        summary="A VALU's write of EXEC is not forwarded to an MFMA.",
        targets=GFX9,
        patterns=(
            Pattern(VALU_WRITES_EXEC, Gap(4, WAIT_STATES), Step("an MFMA follows", is_mfma)),
        ),
        remedy=PAD,
        source=_BETWEEN_MFMAS,
    ),
    Hazard(
        name="mfma-f64-then-fma",
        summary="An f64 FMA cannot issue straight after an f64 MFMA, whatever their registers.",
        targets=GFX90A_ON,
        patterns=(
            Pattern(
                Step("an f64 MFMA issues", is_dgemm),
                Gap(2, WAIT_STATES),
                Step("an f64 FMA follows", named("V_FMAC?_F64")),
            ),
        ),
        remedy=PAD,
        source=_WITH_OTHERS,
    ),
    Hazard(
        name="mfma-f64-hides-valu",
        summary="An f64 MFMA between a VALU and a memory instruction that reads the VALU's result "
        "makes the hardware leave out its own wait.",
        targets=GFX90A,
        patterns=(
            Pattern(
                Step("a VALU writes a register", is_valu, vector_defs),
                Gap(2, WAIT_STATES),
                Step("an f64 MFMA follows", is_dgemm),
                Gap(2, WAIT_STATES, goes_on=True),
                _MEMORY_READS,
            ),
        ),
        remedy=PAD,
        source=_WITH_OTHERS,
    ),
    Hazard(
        name="mfma-gfx908-valu-source",
        summary="On gfx908 a VALU's VGPR or EXEC is forwarded neither to an MFMA nor to "
        "v_accvgpr_write.",
        targets=GFX908,
        patterns=(
            Pattern(
                Step("a VALU writes a VGPR", _is_plain_valu, writes(VGPR_UNITS)),
                Gap(2, WAIT_STATES),
                Step(
                    "an MFMA or v_accvgpr_write reads it",
                    either(is_mfma, _is_accvgpr_write),
                    vector_uses,
                ),
            ),
            Pattern(
                VALU_WRITES_EXEC,
                Gap(4, WAIT_STATES),
                Step("v_accvgpr_write follows", _is_accvgpr_write),
            ),
        ),
        remedy=PAD,
        source=recognizer("checkMAIHazards908"),
    ),
    Hazard(
        name="mfma-gfx908-accvgpr-write",
        summary="On gfx908 nothing waits for the result of v_accvgpr_write.",
        targets=GFX908,
        patterns=(
            Pattern(_ACCVGPR_WRITE, Gap(1, WAIT_STATES), _AS_ACCUMULATOR),
            Pattern(_ACCVGPR_WRITE, Gap(3, WAIT_STATES), _AS_SOURCE),
            Pattern(
                _ACCVGPR_WRITE,
                Gap(3, WAIT_STATES),
                Step("v_accvgpr_read reads it", _is_accvgpr_read, reads(AGPR_UNITS)),
            ),
        ),
        remedy=PAD,
        source=recognizer("checkMAIHazards908"),
    ),
    Hazard(
        name="mfma-gfx908-memory-source",
        summary="On gfx908 a memory instruction does not wait for v_accvgpr_read, nor for a VALU "
        "that an AGPR move has followed.",
        targets=GFX908,
        patterns=(
            Pattern(
                Step("v_accvgpr_read writes a VGPR", _is_accvgpr_read, vector_defs),
                Gap(2, WAIT_STATES),
                _MEMORY_READS,
            ),
            Pattern(
                Step("a VALU writes a VGPR", but(is_valu, flagged("IsMAI")), vector_defs),
                Gap(2, WAIT_STATES),
                Step("an AGPR move follows", either(_is_accvgpr_read, _is_accvgpr_write)),
                Gap(2, WAIT_STATES, goes_on=True),
                _MEMORY_READS,
            ),
        ),
        remedy=PAD,
        source=recognizer("checkMAILdStHazards"),
    ),
)
