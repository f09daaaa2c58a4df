"""LDS instructions that bypass the usual interlocks."""

from pycheck.checks.hazards.model import Gap, Hazard, Pattern, Step, Table, anything
from pycheck.checks.hazards.words import (
    NEXT_ONLY,
    VALU_COUNT,
    VALU_DRAINS,
    but,
    drains,
    either,
    flagged,
    is_depctr,
    is_hint,
    is_trans,
    named,
    only_if,
    operands,
    recognizer,
    touches,
    wait_for,
)
from pycheck.isa.pipes import is_issued, is_valu, is_vmem
from pycheck.isa.targets import GFX11, GFX1200, GFX1250
from pycheck.program.model import Instruction

_NO_WAIT = 15
"""The value of `wait_vdst` that waits for nothing, since no more VALUs are ever in flight."""

_is_direct = flagged("LDSDIR")
_is_memory = either(is_vmem, flagged("DS"))


def _waits_for_vmem(load: Instruction) -> bool:
    """Only gfx12's forms have the field."""
    return load.opcode.base.startswith("DS_") and load.immediate("waitvsrc") == 0


def _is_not_vsrc_wait(instruction: Instruction) -> bool:
    return not (is_depctr(instruction.opcode) and drains(instruction, "vm_vsrc"))


_VALU_TOUCHES = Step("a VALU reads or writes a VGPR", is_valu, touches)
_VALU_ENDS = (
    *VALU_DRAINS,
    _VALU_TOUCHES.called("a later VALU that uses it"),
    Step(
        "an LDS-direct load with wait_vdst:0",
        _is_direct,
        only_if(lambda load: load.immediate("waitvdst") == 0),
    ),
)
_DIRECT_LOAD = Step("an LDS-direct load overwrites it", _is_direct, operands("vdst"))
_UNDRAINED_LOAD = Step(
    "an LDS-direct load overwrites it without wait_vdst:0",
    _is_direct,
    lambda load: load.units("vdst") if load.immediate("waitvdst") else 0,
)
_WAIT_VDST = Table(
    "the load's wait_vdst",
    _NO_WAIT,
    lambda *_: None,
    lambda _kind, load, *_: load.immediate("waitvdst"),
)
_ARRIVE = Step("an async barrier arrival issues", named("DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64"))

RULES = (
    Hazard(
        name="lds-direct-after-valu",
        summary="An LDS-direct load waits only until at most wait_vdst VALUs are in flight. "
        "Transcendentals finish out of order, so after one only 0 is safe.",
        targets=(*GFX11, *GFX1200),
        patterns=(
            Pattern(_VALU_TOUCHES, Gap(_WAIT_VDST, VALU_COUNT, _VALU_ENDS), _DIRECT_LOAD),
            Pattern(
                Step("a transcendental reads or writes a VGPR", is_trans, touches),
                Gap(_NO_WAIT, VALU_COUNT, _VALU_ENDS),
                _UNDRAINED_LOAD,
            ),
            Pattern(
                _VALU_TOUCHES,
                Gap(_NO_WAIT, VALU_COUNT, _VALU_ENDS),
                Step("a transcendental follows", is_trans),
                Gap(_NO_WAIT, VALU_COUNT, _VALU_ENDS, goes_on=True),
                _UNDRAINED_LOAD,
            ),
        ),
        remedy="Lower the load's wait_vdst to the number of VALUs between, or to 0.",
        source=recognizer("fixLdsDirectVALUHazard"),
    ),
    Hazard(
        name="lds-direct-after-memory",
        summary="An LDS-direct load does not wait for memory instructions to read their VGPRs.",
        targets=(*GFX11, *GFX1200),
        patterns=(
            Pattern(
                Step("a VMEM or LDS instruction uses a VGPR", _is_memory, touches),
                Gap(
                    ended_by=(
                        Step("a VALU or an export", either(is_valu, flagged("EXP"))),
                        wait_for("vm_vsrc"),
                        Step(
                            "s_waitcnt 0",
                            named("S_WAITCNT"),
                            only_if(lambda wait: drains(wait, "vmcnt", "expcnt", "lgkmcnt")),
                        ),
                        Step("a load with wait_vm_vsrc:0", _is_direct, only_if(_waits_for_vmem)),
                    )
                ),
                Step(
                    _DIRECT_LOAD.words,
                    _is_direct,
                    lambda load: 0 if _waits_for_vmem(load) else load.units("vdst"),
                ),
            ),
        ),
        remedy="Wait for depctr_vm_vsrc(0) before the load, or on gfx12 give it wait_vm_vsrc:0.",
        source=recognizer("fixLdsDirectVMEMHazard"),
    ),
    Hazard(
        name="lds-async-barrier-arrive",
        summary="ds_atomic_async_barrier_arrive_b64 must be alone in the memory pipe.",
        targets=GFX1250,
        patterns=(
            Pattern(
                Step("a VMEM or LDS instruction issues", _is_memory),
                Gap(ended_by=(wait_for("vm_vsrc"),)),
                _ARRIVE,
                on_entry=anything,
            ),
            Pattern(
                _ARRIVE,
                NEXT_ONLY,
                Step(
                    "the next is not the wait", but(is_issued, is_hint), only_if(_is_not_vsrc_wait)
                ),
            ),
        ),
        remedy="Put s_wait_alu depctr_vm_vsrc(0) straight before it and straight after it.",
        source=recognizer("fixDsAtomicAsyncBarrierArriveB64"),
    ),
)
