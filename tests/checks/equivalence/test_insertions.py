"""A hazard or wait pass may add only pads, waits, workarounds, mode switches and the preamble."""

import pytest

from tests.checks.equivalence.pairs import judge_assembly, judge_mir, outcome

PASSES = ["post-RA-hazard-rec"]
SHIFT = "v_lshlrev_b64 v[4:5], v15, v[4:5]"
GET_PC = "s_getpc_b64 s[0:1] | {} | s_add_u32 s0, s0, g@rel32@lo+{} | s_setpc_b64 s[30:31]"


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (f"s_nop 3 | v_nop | {SHIFT} | s_waitcnt vmcnt(0)", "pass"),
        ("v_swap_b32 v0, v15 | v_lshlrev_b64 v[4:5], v0, v[4:5] | v_swap_b32 v15, v0", "pass"),
        (f"{SHIFT} | s_dcache_wb", "pass"),
        # Nothing reads the result, but it is not for such a pass to know that.
        (SHIFT.replace("v15", "v14"), "insertion"),
        ("s_nop 0", "insertion"),
        (f"v_mov_b32 v4, v15 | {SHIFT.replace('v15', 'v4')}", "insertion"),
        (f"{SHIFT} | s_mov_b32 s9, 0", "insertion"),
        (f"{SHIFT} | s_barrier", "insertion"),
        (f"{SHIFT} | s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1", "insertion"),
    ],
)
def test_only_workarounds_may_change_the_code(after, expected):
    judgement = judge_assembly(f"{SHIFT} | s_endpgm", f"{after} | s_endpgm", passes=PASSES)
    assert outcome(judgement) == expected


def test_what_may_be_added_may_not_be_removed():
    assert (
        outcome(judge_assembly("s_dcache_wb | s_endpgm", "s_endpgm", passes=PASSES)) == "insertion"
    )


def test_the_flow_of_control_may_not_change():
    code = "{} x | s_nop 0 | x: | s_endpgm"
    judgement = judge_assembly(
        code.format("s_cbranch_scc0"), code.format("s_cbranch_vccz"), passes=PASSES
    )
    assert outcome(judgement) == "insertion"


@pytest.mark.parametrize(("addend", "expected"), [(8, "pass"), (4, "insertion")])
def test_a_pad_after_getpc_moves_the_relocation(addend, expected):
    before, after = GET_PC.format("", 4), GET_PC.format("s_nop 0", addend)
    assert outcome(judge_assembly(before, after, passes=PASSES)) == expected


@pytest.mark.parametrize(("live", "expected"), [("$sgpr4", "pass"), ("$sgpr64", "insertion")])
def test_the_kernel_preamble(live, expected):
    preamble = """
        S_SETREG_IMM32_B32 1, 1601, implicit-def $mode, implicit $mode
        $sgpr64_sgpr65 = S_MOV_B64 0
        V_NOP_e32 | GLOBAL_PREFETCH_B8_SADDR $sgpr64_sgpr65, undef $vgpr0, 0, 8
    """
    code = f"bb.0:\nliveins: {live}\n{{}}\nS_ENDPGM 0, implicit {live}"
    kernel = ("machineFunctionInfo: {isEntryFunction: true}",) * 2
    judgement = judge_mir(
        code.format(""), code.format(preamble), "gfx1250", heads=kernel, passes=PASSES
    )
    assert outcome(judgement) == expected


@pytest.mark.parametrize(
    ("opening", "closing", "expected"),
    [
        ("S_SET_VGPR_MSB 66", "S_SET_VGPR_MSB 0", "pass"),
        ("S_SET_VGPR_MSB 65", "S_SET_VGPR_MSB 0", "vgpr-bank"),
        ("S_SET_VGPR_MSB 66", "S_NOP 0", "vgpr-bank"),
        ("S_NOP 0", "S_NOP 0", "vgpr-bank"),
    ],
)
def test_the_banks_must_select_the_registers_that_mir_names(opening, closing, expected):
    move, end = "$vgpr300 = V_MOV_B32_e32 $vgpr600", "SI_RETURN implicit $vgpr300"
    before, after = f"{move} | {end}", f"{opening} | {move} | {closing} | {end}"
    judgement = judge_mir(before, after, "gfx1250", passes=["amdgpu-lower-vgpr-encoding"])
    assert outcome(judgement) == expected
