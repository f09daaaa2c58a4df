"""Instructions that reach across lanes, and so read their operands and EXEC early."""

from pycheck.checks.hazards.model import Gap, Hazard, Pattern, Step
from pycheck.checks.hazards.words import (
    PAD,
    VALU_WRITES_EXEC,
    VALU_WRITES_SGPR,
    VALU_WRITES_VECTOR,
    WAIT_STATES,
    but,
    flagged,
    is_v_nop,
    named,
    operands,
    recognizer,
    vector_uses,
)
from pycheck.isa.pipes import is_valu
from pycheck.isa.targets import GFX9, GFX11, GFX940_FAMILY, GFX950, GFX1200, GFX1250

_is_permlane = named("V_PERMLANE.*")
_PERMLANE = Step("a permlane follows", _is_permlane)

RULES = (
    Hazard(
        name="dpp-source",
        summary="A VALU result is not forwarded to a DPP instruction.",
        targets=GFX9,
        patterns=(
            Pattern(
                VALU_WRITES_VECTOR,
                Gap(2, WAIT_STATES),
                Step("a DPP instruction reads it, or keeps it", flagged("DPP"), vector_uses),
            ),
        ),
        remedy=PAD,
        source=recognizer("checkDPPHazards"),
    ),
    Hazard(
        name="dpp-exec",
        summary="A VALU's write of EXEC is not forwarded to a DPP instruction.",
        targets=GFX9,
        patterns=(
            Pattern(
                VALU_WRITES_EXEC,
                Gap(5, WAIT_STATES),
                Step("a DPP instruction follows", flagged("DPP")),
            ),
        ),
        remedy=PAD,
        source=recognizer("checkDPPHazards"),
    ),
    Hazard(
        name="lane-select",
        summary="v_readlane and v_writelane do not wait for a lane number that a VALU has written.",
        targets=GFX9,
        patterns=(
            Pattern(
                VALU_WRITES_SGPR,
                Gap(4, WAIT_STATES),
                Step("it selects the lane", named("V_(READ|WRITE)LANE_B32"), operands("src1")),
            ),
        ),
        remedy=PAD,
        source=recognizer("checkRWLaneHazards"),
    ),
    Hazard(
        name="lane-source",
        summary="A VALU result is not forwarded to v_readlane or v_readfirstlane.",
        targets=GFX940_FAMILY,
        patterns=(
            Pattern(
                VALU_WRITES_VECTOR,
                Gap(1, WAIT_STATES),
                Step("a lane of it is read", named("V_READ(FIRST)?LANE_B32"), operands("src0")),
            ),
        ),
        remedy=PAD,
        source=recognizer("checkVALUHazards"),
    ),
    Hazard(
        name="lane-exec",
        summary="An access to one lane must not come soon after a VALU's write of EXEC.",
        targets=GFX940_FAMILY,
        patterns=(
            Pattern(
                VALU_WRITES_EXEC,
                Gap(4, WAIT_STATES),
                Step("a lane is read or written", named("V_(READ|READFIRST|WRITE)LANE_B32")),
            ),
        ),
        remedy=PAD,
        source=recognizer("checkVALUHazards"),
    ),
    Hazard(
        name="permlane-source",
        summary="Neither a VALU result nor a VALU's write of EXEC is forwarded to a permlane swap.",
        targets=GFX950,
        patterns=(
            Pattern(
                VALU_WRITES_VECTOR,
                Gap(2, WAIT_STATES),
                Step("a permlane reads it", _is_permlane, vector_uses),
            ),
            Pattern(VALU_WRITES_EXEC, Gap(4, WAIT_STATES), _PERMLANE),
        ),
        remedy=PAD,
        source=recognizer("checkPermlaneHazards"),
    ),
    Hazard(
        name="permlane-after-cmpx",
        summary="A permlane must not be the next VALU after v_cmpx. The sequencer may discard a "
        "v_nop, so that does not part them.",
        targets=(*GFX11, *GFX1200, *GFX1250),
        patterns=(
            Pattern(
                VALU_WRITES_EXEC,
                Gap(ended_by=(Step("a VALU other than v_nop", but(is_valu, is_v_nop)),)),
                _PERMLANE,
            ),
        ),
        remedy="Put a VALU between the two, such as a move of a register to itself.",
        source=recognizer("fixVcmpxPermlaneHazards"),
    ),
)
