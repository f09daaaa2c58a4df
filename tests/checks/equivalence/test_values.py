"""Straight-line pairs in assembly. A snippet runs off its end, so every register is observed."""

import subprocess
import sys

import pytest

from pycheck.base.results import Side, Verdict
from tests.checks.equivalence.pairs import judge_assembly

TRUE16 = ("gfx1100", "+real-true16")

# Each row: the first version, an equivalent one, and a near miss.
SCALAR = [
    (
        "s_mov_b64 s[0:1], -2",
        "s_mov_b32 s0, -2 | s_mov_b32 s1, -1",
        "s_mov_b32 s0, -2 | s_mov_b32 s1, 0",
    ),
    ("s_mov_b32 s0, 0xffff8000", "s_movk_i32 s0, 0x8000", "s_mov_b32 s0, 0x8000"),
    ("s_mov_b32 s0, 0x80000000", "s_brev_b32 s0, 1", "s_brev_b32 s0, 2"),
    ("s_add_i32 s0, s0, 300", "s_addk_i32 s0, 300", "s_add_u32 s0, s0, 300"),
    ("s_cmp_lt_u32 s0, 0x8000", "s_cmpk_lt_u32 s0, 0x8000", "s_cmpk_lt_i32 s0, 0x8000"),
    ("s_cmp_gt_i32 s0, s1", "s_cmp_lt_i32 s1, s0", "s_cmp_le_i32 s1, s0"),
    ("s_and_b32 s0, s0, 0xffffffbf", "s_andn2_b32 s0, s0, 64", "s_bitset0_b32 s0, 6"),
    (
        "s_bfe_u32 s0, s1, 0x80008",
        "s_lshr_b32 s0, s1, 8 | s_and_b32 s0, s0, 255",
        "s_bfe_i32 s0, s1, 0x80008",
    ),
    ("s_cselect_b32 s0, s1, s0", "s_cmov_b32 s0, s1", "s_mov_b32 s0, s1"),
    ("s_cmp_eq_u32 s0, 0x12345678", "s_cmp_eq_i32 0x12345678, s0", "s_cmp_eq_u32 s0, 0x12345679"),
    (
        "s_mov_b64 s[0:1], exec | s_and_b64 exec, exec, vcc",
        "s_and_saveexec_b64 s[0:1], vcc",
        "s_or_saveexec_b64 s[0:1], vcc",
    ),
    (
        "s_mov_b64 s[0:1], exec | s_andn2_b64 exec, exec, vcc",
        "s_andn1_saveexec_b64 s[0:1], vcc",
        "s_andn2_saveexec_b64 s[0:1], vcc",
    ),
    (
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), 6",
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 2 | "
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 1",
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 2",
    ),
    ("s_mov_b32 m0, s1", "s_mov_b32 m0, s0 | s_mov_b32 m0, s1", "s_mov_b32 m0, s0"),
]
VECTOR = [
    ("v_sub_u32 v0, v1, v2", "v_subrev_u32 v0, v2, v1", "v_sub_u32 v0, v2, v1"),
    ("v_mul_lo_u32 v0, v1, 8", "v_lshlrev_b32 v0, 3, v1", "v_mul_u32_u24 v0, 8, v1"),
    ("v_add_u32 v0, v1, v2 clamp", "v_add_u32 v0, v2, v1 clamp", "v_add_u32 v0, v1, v2"),
    ("v_add_co_u32 v0, vcc, v1, v2", "v_add_co_u32_e64 v0, vcc, v2, v1", "v_add_u32 v0, v1, v2"),
    (
        "v_add_co_u32 v0, vcc, v2, v4 | v_addc_co_u32 v1, vcc, v3, v5, vcc | s_mov_b64 vcc, 0",
        "v_lshl_add_u64 v[0:1], v[2:3], 0, v[4:5] | s_mov_b64 vcc, 0",
        "v_add_u32 v0, v2, v4 | v_add_u32 v1, v3, v5 | s_mov_b64 vcc, 0",
    ),
    (
        "v_cmp_lt_i32 vcc, v1, v2 | v_cndmask_b32 v0, v2, v1, vcc",
        "v_cmp_gt_i32 vcc, v2, v1 | v_min_i32 v0, v1, v2",
        "v_cmp_lt_i32 vcc, v1, v2 | v_min_u32 v0, v1, v2",
    ),
    (
        "v_cmp_eq_u32 vcc, v0, v1 | s_mov_b64 exec, vcc",
        "v_cmpx_eq_u32 vcc, v0, v1",
        "v_cmpx_ne_u32 vcc, v0, v1",
    ),
    (
        "v_mov_b32 v2, v0 | v_mov_b32 v0, v1 | v_mov_b32 v1, v2",
        "v_mov_b32 v2, v0 | v_swap_b32 v0, v1",
        "v_swap_b32 v0, v1",
    ),
    (
        "v_mov_b64 v[0:1], v[2:3]",
        "v_pk_mov_b32 v[0:1], v[2:3], v[2:3] op_sel:[0,1]",
        "v_pk_mov_b32 v[0:1], v[2:3], v[2:3] op_sel:[1,0]",
    ),
    (
        "v_lshrrev_b32 v0, 16, v1 | v_add_u32 v0, v0, v2",
        "v_add_u32_sdwa v0, v1, v2 src0_sel:WORD_1",
        "v_add_u32_sdwa v0, sext(v1), v2 src0_sel:WORD_1",
    ),
    (
        "s_mov_b32 s0, 0xff00 | v_lshlrev_b32 v2, 8, v1 | v_bfi_b32 v0, s0, v2, v0",
        "s_mov_b32 s0, 0xff00 | v_lshlrev_b32 v2, 8, v1 | "
        "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE",
        "s_mov_b32 s0, 0xff00 | v_lshlrev_b32 v2, 8, v1 | "
        "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PAD",
    ),
    (
        "v_mov_b32_dpp v0, v1 row_shr:1 bound_ctrl:1 | v_add_u32 v0, v0, v2",
        "v_add_u32_dpp v0, v1, v2 row_shr:1 bound_ctrl:1",
        "v_add_u32_dpp v0, v1, v2 row_shr:1",
    ),
    ("v_sub_f32 v0, v1, v2", "v_add_f32 v0, -v2, v1", "v_subrev_f32 v0, v1, v2"),
    ("v_fma_f32 v0, v1, v2, v0", "v_fmac_f32 v0, v2, v1", "v_fma_f32 v0, v1, v0, v2"),
    ("v_mul_f32 v0, |v1|, v2", "v_mul_f32 v0, v2, |v1|", "v_mul_f32 v0, v1, v2"),
    ("v_cmp_lt_f32 vcc, v0, v1", "v_cmp_gt_f32 vcc, v1, v0", "v_cmp_le_f32 vcc, v0, v1"),
    ("v_rcp_f32 v0, v1", "v_rcp_f32_e64 v0, v1", "v_rcp_f32 v0, v2"),
    (
        "v_pk_mul_f32 v[0:1], v[2:3], v[4:5] op_sel:[0,1]",
        "v_mul_f32 v0, v2, v5 | v_mul_f32 v1, v3, v5",
        "v_mul_f32 v0, v2, v4 | v_mul_f32 v1, v3, v5",
    ),
    (
        "v_mul_f32 v0, v1, v2 | s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1",
        "v_mul_f32 v0, v2, v1 | s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1",
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1 | v_mul_f32 v0, v1, v2",
    ),
    ("v_dot2_f32_f16 v0, v1, v2, v0", "v_dot2c_f32_f16 v0, v2, v1", "v_dot2c_f32_f16 v0, v1, v1"),
    ("v_dot4_i32_i8 v0, v1, v2, v0", "v_dot4c_i32_i8 v0, v2, v1", "v_dot4_u32_u8 v0, v1, v2, v0"),
    (
        "v_dot4_u32_u8 v0, v1, 1, 0",
        "v_and_b32 v0, 255, v1",
        "v_dot4_i32_i8 v0, v1, 1, 0",
    ),
    (
        "v_bfe_u32 v0, v1, 8, 8 | v_cvt_f32_u32 v0, v0",
        "v_cvt_f32_ubyte1 v0, v1",
        "v_cvt_f32_ubyte2 v0, v1",
    ),
    (
        "v_cmp_class_f32 vcc, v0, 32",
        "v_cmp_eq_u32 vcc, 0x80000000, v0",
        "v_cmp_eq_u32 vcc, 0, v0",
    ),
    # A relocation counts from its own place, which a literal moves by four bytes more.
    (
        "s_getpc_b64 s[0:1] | s_add_u32 s0, s0, a@rel32@lo+4 | s_mov_b32 s5, 999",
        "s_getpc_b64 s[0:1] | s_mov_b32 s5, 999 | s_add_u32 s0, s0, a@rel32@lo+12",
        "s_getpc_b64 s[0:1] | s_mov_b32 s5, 999 | s_add_u32 s0, s0, a@rel32@lo+8",
    ),
]
LANES = [
    (
        "v_mov_b32 v0, 1 | s_mov_b64 exec, -1",
        "v_mov_b32 v0, 2 | v_mov_b32 v0, 1 | s_mov_b64 exec, -1",
        "s_mov_b64 exec, -1 | v_mov_b32 v0, 1",
    ),
    (
        "v_writelane_b32 v0, s1, 5 | s_mov_b32 s0, s1",
        "v_writelane_b32 v0, s1, 5 | v_readlane_b32 s0, v0, 5",
        "v_writelane_b32 v0, s1, 5 | v_readlane_b32 s0, v0, 37",
    ),
    # EXEC may be zero, except for a uniform value that goes through v_readfirstlane.
    (
        "v_mov_b32 v0, s1 | s_mov_b32 s0, s1",
        "v_mov_b32 v0, s1 | v_readfirstlane_b32 s0, v0",
        "v_mov_b32 v0, s1 | v_readlane_b32 s0, v0, 0",
    ),
    (
        "v_readfirstlane_b32 s0, v0 | s_mov_b64 exec, 4",
        "v_mov_b32 v0, v0 | v_readfirstlane_b32 s0, v0 | s_mov_b64 exec, 4",
        "s_mov_b64 exec, 4 | v_readfirstlane_b32 s0, v0",
    ),
    ("s_mov_b64 vcc, exec", "v_cmp_eq_u32 vcc, v0, v0", "s_mov_b64 vcc, -1"),
    ("s_cmp_lg_u64 exec, 0", "s_and_b64 exec, exec, exec", "s_cmp_eq_u32 0, 0"),
]
HALVES = [
    ("v_mov_b16 v1.h, 0 | v_mov_b16 v1.l, v1.h", "v_mov_b32 v1, 0", "v_lshrrev_b32 v1, 16, v1"),
    (
        "v_mov_b16 v0.l, v1.h | v_mov_b16 v0.h, v2.l",
        "v_perm_b32 v0, v2, v1, 0x5040302",
        "v_perm_b32 v0, v1, v2, 0x5040302",
    ),
    (
        "v_mov_b16 v0.l, v1.h | v_mov_b16 v0.h, v2.l",
        "v_alignbit_b32 v0, v2, v1, 16",
        "v_alignbit_b32 v0, v1, v2, 16",
    ),
    (
        "v_mov_b16 v0.l, v1.l | v_mov_b16 v0.h, v2.h",
        "v_pack_b32_f16 v0, v1.l, v2.h",
        "v_pack_b32_f16 v0, v1.l, -v2.h",
    ),
    ("v_mov_b16_e64 v0.l, -v1.l", "v_xor_b16 v0.l, 0x8000, v1.l", "v_mov_b16 v0.l, v1.l"),
    (
        "v_add_nc_u16 v0.h, v1.l, v2.h",
        "v_add_nc_u16 v0.h, v2.h, v1.l",
        "v_add_nc_u16 v0.l, v1.l, v2.h",
    ),
    (
        "v_pk_add_u16 v0, v1, v2 op_sel:[1,0]",
        "v_add_nc_u16 v0.l, v1.h, v2.l | v_add_nc_u16 v0.h, v1.h, v2.h",
        "v_pk_add_u16 v0, v1, v2",
    ),
    (
        "v_mul_f32 v0, v1, v2 | v_mov_b32 v1, v7",
        "v_dual_mul_f32 v0, v1, v2 :: v_dual_mov_b32 v1, v7",
        "v_mov_b32 v1, v7 | v_mul_f32 v0, v1, v2",
    ),
    (
        "v_mov_b32 v1, v7 | v_fmaak_f32 v0, v1, v2, 0x40490fdb",
        "v_dual_mov_b32 v1, v7 :: v_dual_fmaak_f32 v0, v7, v2, 0x40490fdb",
        "v_dual_mov_b32 v1, v7 :: v_dual_fmaak_f32 v0, v1, v2, 0x40490fdb",
    ),
]


@pytest.mark.parametrize(
    ("target", "before", "right", "wrong"),
    [
        *((("gfx942",), *row) for row in SCALAR + VECTOR + LANES),
        *((TRUE16, *row) for row in HALVES),
    ],
)
def test_proves_the_equivalent_and_refutes_the_near_miss(target, before, right, wrong):
    proof = judge_assembly(before, right, *target)
    assert (proof.findings, proof.doubts) == ([], [])
    refutation = judge_assembly(before, wrong, *target)
    assert [finding.rule for finding in refutation.findings] == ["equivalence-register"]


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("v_sin_f32 v0, v1", "v_sin_f32 v0, v2", "V_SIN_F32"),
        ("v_mul_f32 v0, 1.0, v1", "v_mov_b32 v0, v1", "cannot prove that v0"),
        ("v_movrels_b32 v0, v1", "v_movrels_b32 v0, v2", "indexed register"),
    ],
)
def test_what_rests_on_an_approximation_is_inconclusive(before, after, cause):
    judgement = judge_assembly(before, after, "gfx1100")
    assert judgement.verdict is Verdict.INCONCLUSIVE
    assert cause in judgement.doubts[0].message


def test_multiples_of_one_value_add_up_with_no_solver(monkeypatch):
    monkeypatch.setattr("pycheck.checks.equivalence.proof.deciding.satisfy", None)
    after = "v_lshlrev_b32 v0, 2, v1 | v_lshl_add_u32 v0, v1, 1, v0 | v_add_u32 v0, v0, v1"
    assert judge_assembly("v_mul_lo_u32 v0, v1, 7", after).verdict is Verdict.PASS


def test_a_copy_into_lds_adds_its_offset_to_both_addresses():
    before = "global_load_lds_dword v[2:3], off offset:4 | s_endpgm"
    after = "v_lshl_add_u64 v[2:3], v[2:3], 0, 4 | global_load_lds_dword v[2:3], off | s_endpgm"
    assert judge_assembly(before, after).verdict is Verdict.FAIL


def test_a_solver_limit_is_inconclusive(monkeypatch):
    monkeypatch.setattr("pycheck.checks.equivalence.proof.deciding.QUERY_SECONDS", 0.05)
    # The product of two numbers is that of their AND and their OR, plus a correction.
    after = """
        s_and_b32 s2, s0, s1 | s_or_b32 s3, s0, s1 | s_andn2_b32 s4, s0, s1 | s_andn2_b32 s5, s1, s0
        s_mul_i32 s2, s2, s3 | s_mul_i32 s4, s4, s5 | s_add_u32 s2, s2, s4
    """
    end = "v_mov_b32 v0, s2 | ds_write_b32 v1, v0 | s_endpgm"
    judgement = judge_assembly(f"s_mul_i32 s2, s0, s1 | {end}", f"{after}{end}")
    assert "the solver reached its limit" in judgement.doubts[0].message


def test_a_failure_tells_the_inputs_both_executions_and_the_difference():
    before, _, wrong = HALVES[0]
    [finding] = judge_assembly(before, wrong, *TRUE16).findings
    assert finding.detail.splitlines() == [
        "inputs:",
        "  v1 = 0x10000",
        "  exec_lo = 0x1",
        "before:",
        "     2  v_mov_b16 v1.h, 0  ; v1.h = 0x0",
        "     3  v_mov_b16 v1.l, v1.h  ; v1.l = 0x0",
        "after:",
        "     2  v_lshrrev_b32 v1, 16, v1  ; v1 = 0x1",
        "first difference: v1 at the end of the code in lane 0 is 0x0 before and 0x1 after",
    ]
    assert [(mark.side, mark.line) for mark in finding.marks] == [(Side.INPUT, 3), (Side.OUTPUT, 2)]


def test_a_move_pair_needs_no_solver():
    script = f"""
import sys
from tests.checks.equivalence.pairs import judge_assembly
for before, right, wrong in {HALVES[:3]!r}:
    assert judge_assembly(before, right, *{TRUE16!r}).verdict == "pass"
    assert judge_assembly(before, wrong, *{TRUE16!r}).verdict == "fail"
assert "z3" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_pack_is_no_move_once_denormals_are_flushed():
    flush = "s_denorm_mode 0 | "
    before, after = "v_perm_b32 v0, v2, v1, 0x5040100", "v_pack_b32_f16 v0, v1.l, v2.l"
    assert judge_assembly(before, after, *TRUE16).verdict is Verdict.PASS
    assert judge_assembly(flush + before, flush + after, *TRUE16).verdict is Verdict.FAIL
