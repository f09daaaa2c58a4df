"""Scalar registers that a VALU writes or reads."""

import re

from pycheck.checks.hazards.model import RECOGNIZER, Gap, Hazard, Pattern, Step, Table
from pycheck.checks.hazards.words import (
    ISA_MANUAL,
    PAD,
    VALU_WRITES_SGPR,
    WAIT_STATES,
    but,
    counted,
    drains,
    either,
    flagged,
    is_depctr,
    is_end,
    is_nop,
    is_salu,
    is_wave64,
    named,
    reads,
    recognizer,
    wait_for,
    writes,
)
from pycheck.checks.rule import Owner
from pycheck.isa.pipes import is_valu, is_vmem
from pycheck.isa.registers import EXEC, M0, NAMED, SCALAR_UNITS, VCC, span
from pycheck.isa.targets import BOUNDARY_CULL, GFX9, GFX11, GFX940_FAMILY, GFX1200, Target
from pycheck.program.model import Function, Instruction

_GENERAL = span(0, M0.first_unit)
"""The SGPRs, VCC and the TTMPs. M0 and EXEC have interlocks of their own."""
_FIRST_OF_PAIR = sum(1 << unit for unit in range(0, M0.first_unit, 4))

_GFX12_OWNERS = (Owner(RECOGNIZER[0].name, until=20), Owner("amdgpu-wait-sgpr-hazards", since=21))
_GFX12_SOURCE = "LLVM's AMDGPUWaitSGPRHazards; llvm/llvm-project#100067 and #118750"
_WAIT_FOR_SALU = "Wait for depctr_sa_sdst(0) between the write and the read."
_WAIT_FOR_VALU = "Wait for depctr_va_sdst(0), or for VCC depctr_va_vcc(0), before the read."


def _scalar_sources(valu: Instruction) -> int:
    """EXEC and M0 count only where an operand names them."""
    return valu.units("src0", "src1", "src2") & SCALAR_UNITS | valu.uses & VCC.units


def _zero_flag_sources(valu: Instruction) -> int:
    flags = ((NAMED["src_vccz"], VCC), (NAMED["src_execz"], EXEC))
    return sum(register.units for flag, register in flags if valu.uses & flag.units)


def _mask(valu: Instruction) -> int:
    named_mask = 0 if valu.opcode.base.startswith("V_DIV_FMAS") else valu.units("src2")
    return named_mask & _GENERAL or valu.opcode.implicit_uses & VCC.units


def _pairs_read(valu: Instruction) -> int:
    """The hardware tracks aligned pairs."""
    units = valu.uses & _GENERAL
    return units and ((units | units >> 1 | units >> 2 | units >> 3) & _FIRST_OF_PAIR) * 0b1111


def _valu_writes_awaited(wait: Instruction) -> int:
    vcc = VCC.units if drains(wait, "va_vcc") else 0
    return vcc | (~VCC.units if drains(wait, "va_sdst") else 0)


def _valu_writes_interlocked(salu: Instruction) -> int:
    """A SALU that reads an SGPR waits for all VALU writes of SGPRs, and likewise for VCC."""
    vcc = VCC.units if salu.uses & VCC.units else 0
    return vcc | (~VCC.units if salu.uses & _GENERAL & ~VCC.units else 0)


def _shares_reads_across_calls(function: Function) -> bool:
    return BOUNDARY_CULL not in function.attributes and not function.target.has(BOUNDARY_CULL)


def _read_by_caller(function: Function) -> int:
    is_shader = re.fullmatch("amdgpu_(kernel|[ceghlpv]s)", function.calling_convention)
    return _GENERAL if function.is_entry is False and not is_shader else 0


_is_transfer = but(flagged("isCall", "isReturn"), is_end)
_is_alu = either(is_valu, is_salu)


def _read_or_handed_on(instruction: Instruction) -> int:
    """Other code, which cannot know of the write, may read anything after a call or return."""
    return _GENERAL if _is_transfer(instruction.opcode) else instruction.uses & _GENERAL


_SALU_WRITES = Step("a SALU writes it", but(is_salu, _is_transfer), writes(_GENERAL))
_VALU_WRITES = Step("a VALU writes it", is_valu, writes(_GENERAL))
_ALU_READS = Step("a SALU or VALU reads it, or control leaves", _is_alu, _read_or_handed_on)
_VALU_READS = Step(
    "a VALU reads it, or control leaves", either(is_valu, _is_transfer), _read_or_handed_on
)
_REWRITTEN = Step("another write of it", _is_alu, writes(_GENERAL))
_SETTLED = (
    _REWRITTEN,
    Step(
        "an SMEM, buffer or image instruction",
        either(flagged("SMRD"), but(is_vmem, flagged("FLAT"))),
    ),
    Step("a call", flagged("isCall")),
)
_UNTIL_SALU_WAIT = Gap(ended_by=(wait_for("sa_sdst"), *_SETTLED))
_UNTIL_VALU_WAIT = Gap(
    ended_by=(
        Step("a wait for depctr_va_sdst(0) or depctr_va_vcc(0)", is_depctr, _valu_writes_awaited),
        Step("a SALU that reads an SGPR, or VCC", is_salu, _valu_writes_interlocked),
        *_SETTLED,
    )
)

_READS_MASK = Step(
    "in wave64 a VALU reads a lane mask",
    named("V_(CNDMASK_B(16|32)|ADDC_U32|SUBB(REV)?_U32|DIV_FMAS_F(32|64))"),
    _mask,
)


def _after_mask_read(write: Step, gap: Gap, read: Step) -> tuple[Pattern, ...]:
    # MIR tests stand in for a reader with an implicit use on S_NOP or S_ENDPGM.
    observed = Step("it is observed", either(is_nop, is_end), reads(_GENERAL))
    return tuple(
        Pattern(_READS_MASK, Gap(ended_by=(_REWRITTEN,)), write, gap, reader, when=is_wave64)
        for reader in (read, observed)
    )


def _ds_nops_needed(_kind: None, _write: Instruction, _units: int, target: Target) -> int:
    """So many make the hardware forget which SGPRs a VALU has read."""
    return target.wave_size // 8


_UNTIL_FORGOTTEN = Gap(
    Table("4, or 8 in wave64", 8, lambda *_: None, _ds_nops_needed),
    counted("ds_nop", named("DS_NOP")),
)


def _after_valu_read(write: Step, gap: Gap, read: Step) -> tuple[Pattern, ...]:
    return (
        Pattern(
            Step("a VALU reads an SGPR", is_valu, _pairs_read), _UNTIL_FORGOTTEN, write, gap, read
        ),
        Pattern(
            Step("other code has read every SGPR", flagged("isCall"), lambda _: _GENERAL),
            _UNTIL_FORGOTTEN,
            write,
            gap,
            read,
            when=_shares_reads_across_calls,
            on_entry=_read_by_caller,
        ),
    )


RULES = (
    Hazard(
        name="sgpr-vmem",
        summary="A VMEM instruction does not wait for a scalar register that a VALU has written.",
        targets=GFX9,
        patterns=(
            Pattern(
                VALU_WRITES_SGPR,
                Gap(5, WAIT_STATES),
                Step("a VMEM instruction reads it", is_vmem, reads(SCALAR_UNITS)),
            ),
        ),
        remedy=PAD,
        source=recognizer("checkVMEMHazards"),
    ),
    Hazard(
        name="sgpr-div-fmas",
        summary="v_div_fmas does not wait for a VCC that a VALU has written.",
        targets=GFX9,
        patterns=(
            Pattern(
                VALU_WRITES_SGPR,
                Gap(4, WAIT_STATES),
                Step("v_div_fmas reads it", named("V_DIV_FMAS_.*"), lambda _: VCC.units),
            ),
        ),
        remedy=PAD,
        source=recognizer("checkDivFMasHazards"),
    ),
    Hazard(
        name="sgpr-valu",
        summary="From gfx942 a VALU does not wait for a scalar register that another has written.",
        targets=GFX940_FAMILY,
        patterns=(
            Pattern(
                VALU_WRITES_SGPR,
                Gap(2, WAIT_STATES),
                Step("a VALU reads it", is_valu, _scalar_sources),
            ),
        ),
        remedy=PAD,
        source=recognizer("checkVALUHazards"),
    ),
    Hazard(
        name="sgpr-zero-flag",
        summary="VCCZ and EXECZ follow a VALU's write of VCC or EXEC late.",
        targets=GFX9,
        patterns=(
            Pattern(
                Step("a VALU writes VCC or EXEC", is_valu, writes(VCC.units | EXEC.units)),
                Gap(5, WAIT_STATES),
                Step("a VALU reads its zero flag", is_valu, _zero_flag_sources),
            ),
        ),
        remedy=PAD,
        source=ISA_MANUAL,
    ),
    Hazard(
        name="sgpr-mask-salu-write",
        summary="In wave64, reading a lane mask hides the next scalar write of that register from "
        "the interlock.",
        targets=GFX11,
        patterns=_after_mask_read(_SALU_WRITES, _UNTIL_SALU_WAIT, _ALU_READS),
        remedy=_WAIT_FOR_SALU,
        source=recognizer("fixVALUMaskWriteHazard"),
    ),
    Hazard(
        name="sgpr-mask-valu-write",
        summary="In wave64, reading a lane mask hides the next VALU write of that register from "
        "other VALUs.",
        targets=GFX11,
        patterns=_after_mask_read(_VALU_WRITES, _UNTIL_VALU_WAIT, _VALU_READS),
        remedy=_WAIT_FOR_VALU,
        source=f"{recognizer('fixVALUMaskWriteHazard')}; llvm/llvm-project#138663",
    ),
    Hazard(
        name="sgpr-read-salu-write",
        summary="Once a VALU has read an SGPR pair, scalar writes of it can be hidden from the "
        "interlock. A function that is called must assume this of every pair.",
        targets=GFX1200,
        patterns=_after_valu_read(_SALU_WRITES, _UNTIL_SALU_WAIT, _ALU_READS),
        remedy=_WAIT_FOR_SALU,
        source=_GFX12_SOURCE,
        owners=_GFX12_OWNERS,
    ),
    Hazard(
        name="sgpr-read-valu-write",
        summary="Once a VALU has read an SGPR pair, VALU writes of it can be hidden from other "
        "VALUs. A function that is called must assume this of every pair.",
        targets=GFX1200,
        patterns=(
            *_after_valu_read(_VALU_WRITES, _UNTIL_VALU_WAIT, _VALU_READS),
            Pattern(
                Step(
                    "a VALU reads and writes an SGPR",
                    is_valu,
                    lambda valu: valu.defs & _GENERAL and valu.defs & _pairs_read(valu),
                ),
                _UNTIL_VALU_WAIT,
                _VALU_READS,
            ),
        ),
        remedy=_WAIT_FOR_VALU,
        source=_GFX12_SOURCE,
        owners=_GFX12_OWNERS,
    ),
)
