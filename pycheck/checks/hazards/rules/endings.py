"""What must surround a wave's last acts: its exports, and giving up its VGPRs."""

from pycheck.base.results import Severity
from pycheck.checks.hazards.model import ANY, Gap, Hazard, Pattern, Step
from pycheck.checks.hazards.words import (
    NEXT_ONLY,
    but,
    counted,
    flagged,
    is_hint,
    is_nop,
    issued_but,
    named,
    only_if,
    recognizer,
)
from pycheck.isa.pipes import is_issued
from pycheck.isa.targets import GFX11, GFX1150, GFX1200
from pycheck.program.model import Function, Instruction

_DEALLOC_VGPRS = 3
_EXPORT_PRIORITY = 2

_is_export = flagged("EXP")
_is_setprio = named("S_SETPRIO")


def _yields(instruction: Instruction) -> bool:
    return _is_setprio(instruction.opcode) and instruction.immediate("simm16") == 0


def _is_high(setprio: Instruction) -> bool:
    return setprio.immediate("simm16") >= _EXPORT_PRIORITY


def _starts_low(function: Function) -> int:
    return ANY if function.is_entry else 0


def _may_export(function: Function) -> bool:
    return not function.calling_convention.startswith(("amdgpu_kernel", "amdgpu_cs"))


_EXPORT = Step("an export issues", _is_export)
_AFTER_YIELD = issued_but("other work follows", is_nop, named("S_WAITCNT_EXPCNT"))

RULES = (
    Hazard(
        name="export-priority",
        summary="A wave must export at priority 2 or more, then drop to 0 for two s_nop, so that "
        "other waves can finish their own exports.",
        targets=GFX1150,
        patterns=(
            Pattern(
                Step("the priority is below 2", _is_setprio, only_if(lambda it: not _is_high(it))),
                Gap(ended_by=(Step("s_setprio 2 or 3", _is_setprio, only_if(_is_high)),)),
                _EXPORT,
                when=_may_export,
                on_entry=_starts_low,
            ),
            Pattern(
                _EXPORT,
                NEXT_ONLY,
                Step(
                    "the next is neither an export nor s_setprio 0",
                    but(is_issued, _is_export, is_hint),
                    only_if(lambda it: not _yields(it)),
                ),
                when=_may_export,
            ),
            Pattern(
                _EXPORT,
                NEXT_ONLY,
                Step("s_setprio 0 follows", _is_setprio, only_if(_yields)),
                Gap(2, counted("s_nop", is_nop, "s_nop 0"), (_AFTER_YIELD,)),
                _AFTER_YIELD,
                when=_may_export,
            ),
        ),
        remedy="Begin with s_setprio 2. After the last export put s_setprio 0, a wait for expcnt "
        "unless the program ends, and s_nop 0 twice.",
        source=recognizer("fixRequiredExportPriority"),
    ),
    Hazard(
        name="dealloc-needs-nop",
        summary="LLVM puts an s_nop straight before each message of its own that frees a wave's "
        "VGPRs. It does not say what goes wrong without one, so this is a warning.",
        targets=(*GFX11, *GFX1200),
        patterns=(
            Pattern(
                issued_but("an instruction issues", is_nop),
                Gap(ended_by=(Step("s_nop", is_nop),)),
                Step(
                    "s_sendmsg frees the VGPRs",
                    named("S_SENDMSG"),
                    only_if(lambda message: message.immediate("simm16") == _DEALLOC_VGPRS),
                ),
            ),
        ),
        remedy="Put s_nop 0 before the s_sendmsg.",
        source="LLVM's SIInsertWaitcnts, requiresNopBeforeDeallocVGPRs",
        owners=(),
        severity=Severity.WARNING,
    ),
)
