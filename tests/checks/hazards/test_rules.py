"""Each rule at the edge of its distance, and beside its near misses."""

# ruff: noqa: E501  (a table reads best with a case on each line)

import pytest

from pycheck.checks.hazards import RULES
from pycheck.isa.targets import SUPPORTED

XDL2 = "v_mfma_f32_4x4x4f16 v[0:3], v[40:41], v[42:43], v[0:3]"
XDL8_90A = "v_mfma_f32_16x16x16f16 v[0:3], v[40:41], v[42:43], v[8:11]"
XDL4 = "v_mfma_f32_16x16x16_f16 v[0:3], v[40:41], v[42:43], v[8:11]"
XDL16 = "v_mfma_f32_32x32x4_2b_f16 v[0:31], v[40:41], v[42:43], v[0:31]"
SGEMM8 = "v_mfma_f32_16x16x4_f32 v[0:3], v40, v41, v[0:3]"
DGEMM = "v_mfma_f64_16x16x4f64 v[0:7], v[40:41], v[42:43], v[0:7]"
DGEMM4 = "v_mfma_f64_4x4x4f64 v[0:1], v[40:41], v[42:43], v[0:1]"
F8 = "v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[40:47], v[48:55], v[0:3]"
F4 = "v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[40:43], v[48:51], v[0:3] cbsz:4 blgp:4"
AGPR8 = "v_mfma_f32_16x16x16f16 a[0:3], v[40:41], v[42:43], a[8:11]"
C_IS_RESULT = "v_mfma_f32_16x16x16_f16 v[20:23], v[40:41], v[42:43], v[0:3]"
C_OVERLAPS = "v_mfma_f32_16x16x16f16 v[20:23], v[40:41], v[42:43], v[2:5]"
A_IS_RESULT = "v_mfma_f32_16x16x16f16 v[20:23], v[0:1], v[42:43], v[20:23]"
WMMA = "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[24:31]"
WMMA_IU8 = "v_wmma_i32_16x16x64_iu8 v[0:7], v[8:15], v[16:23], v[0:7]"
WMMA_FP8 = "v_wmma_f32_16x16x64_fp8_fp8 v[0:7], v[8:15], v[16:23], v[0:7]"
WMMA_SCALED = "v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[0:7], v40, v41"
WMMA_FROM_RESULT = "v_wmma_f32_16x16x32_f16 v[40:47], v[0:7], v[16:23], v[40:47]"
SWMMAC = "v_swmmac_f32_16x16x64_f16 v[0:7], v[8:15], v[16:31], v32"
READ, WRITE = "v_mov_b32 v60, v1", "v_mov_b32 v1, 0"
STORE = "global_store_dword v[60:61], v1, off"
CMPX, TO_SGPR = "v_cmpx_eq_u32 vcc, v8, v9", "v_readfirstlane_b32 s4, v8"
DPP = "v_mov_b32_dpp v2, v1 row_shr:1"
EXP = "v_exp_f32 v1, v2"
ARRIVE = "ds_atomic_async_barrier_arrive_b64 v1"
VSRC = "s_wait_alu depctr_vm_vsrc(0)"
MASK = "v_cndmask_b32_e64 v1, v2, v3, s[4:5]"
EXPORT = "exp mrt0 v0, v0, v0, v0 done"

NOP, V_NOP, VALU, SALU = "s_nop 0", "v_nop", "v_mov_b32 v70, 0", "s_mov_b32 s70, 0"

# rule, target, producer, consumer, filler, and how many fillers make it safe
DISTANCES = [
    ("mfma-result-read", "gfx908", AGPR8, "v_accvgpr_read_b32 v0, a1", NOP, 10),
    ("mfma-result-read", "gfx90a", XDL8_90A, READ, NOP, 11),
    ("mfma-result-read", "gfx942", XDL4, STORE, NOP, 7),
    ("mfma-result-read", "gfx942", SGEMM8, READ, SALU, 10),
    ("mfma-result-read", "gfx950", XDL2, READ, NOP, 5),
    ("mfma-result-read", "gfx950", XDL16, READ, NOP, 20),
    ("mfma-result-read", "gfx950", F8, READ, NOP, 12),
    ("mfma-result-read", "gfx950", F4, READ, NOP, 8),
    ("mfma-result-read", "gfx90a", DGEMM, READ, NOP, 11),
    ("mfma-result-read", "gfx950", DGEMM, READ, NOP, 19),
    ("mfma-result-read", "gfx90a", DGEMM, STORE, NOP, 18),
    ("mfma-result-read", "gfx90a", DGEMM4, STORE, NOP, 9),
    ("mfma-result-overwritten", "gfx908", AGPR8, "v_accvgpr_write_b32 a1, 0", NOP, 7),
    ("mfma-result-overwritten", "gfx950", XDL4, "ds_read_b32 v1, v60", NOP, 8),
    ("mfma-result-overwritten", "gfx950", DGEMM, WRITE, NOP, 19),
    ("mfma-accumulator-overwritten", "gfx908", AGPR8, "v_accvgpr_write_b32 a9, 0", NOP, 5),
    ("mfma-accumulator-overwritten", "gfx90a", XDL8_90A, "v_mov_b32 v9, 0", NOP, 7),
    ("mfma-accumulator-overwritten", "gfx942", XDL4, "v_mov_b32 v9, 0", NOP, 3),
    ("mfma-result-as-source", "gfx90a", XDL8_90A, A_IS_RESULT, NOP, 11),
    ("mfma-result-as-source", "gfx950", XDL4, A_IS_RESULT, NOP, 8),
    ("mfma-result-as-accumulator", "gfx90a", XDL8_90A, C_OVERLAPS, NOP, 8),
    ("mfma-result-as-accumulator", "gfx942", XDL4, C_OVERLAPS, NOP, 5),
    ("mfma-result-as-accumulator", "gfx942", XDL2, XDL2, NOP, 2),
    ("mfma-result-as-accumulator", "gfx950", F4, C_IS_RESULT, NOP, 6),
    ("mfma-result-as-accumulator", "gfx90a", DGEMM4, DGEMM4, NOP, 4),
    ("mfma-f32-result-as-accumulator", "gfx942", SGEMM8, C_OVERLAPS, NOP, 8),
    ("mfma-valu-source", "gfx90a", WRITE, A_IS_RESULT, NOP, 2),
    ("mfma-exec", "gfx90a", CMPX, XDL2, NOP, 4),
    ("mfma-f64-then-fma", "gfx90a", DGEMM, "v_fma_f64 v[20:21], v[22:23], 1.0, 1.0", NOP, 2),
    ("mfma-f64-hides-valu", "gfx90a", f"v_mov_b32 v60, 0 | {DGEMM4}", "ds_write_b32 v60, v9", NOP, 1),
    ("mfma-gfx908-valu-source", "gfx908", WRITE, "v_accvgpr_write_b32 a0, v1", NOP, 2),
    ("mfma-gfx908-accvgpr-write", "gfx908", "v_accvgpr_write_b32 a9, 0", AGPR8, NOP, 1),
    ("mfma-gfx908-memory-source", "gfx908", "v_accvgpr_read_b32 v1, a0", STORE, NOP, 2),
    ("dot-result", "gfx90a", "v_dot2c_f32_f16 v1, v2, v3", READ, NOP, 3),
    ("dot-result", "gfx942", "v_dot2c_f32_f16 v1, v2, v3", "v_dot2c_f32_f16 v4, v1, v3", NOP, 3),
    ("wmma-result-read", "gfx1250", WMMA, READ, V_NOP, 4),
    ("wmma-result-read", "gfx1250", WMMA_IU8, "v_exp_f32 v60, v2", VALU, 8),
    ("wmma-result-read", "gfx1250", WMMA_FP8, READ, V_NOP, 1),
    ("wmma-result-read", "gfx12-5-generic", WMMA, READ, V_NOP, 8),
    ("wmma-result-overwritten", "gfx1250", SWMMAC, WRITE, V_NOP, 2),
    ("wmma-source-overwritten", "gfx1250", SWMMAC, "v_mov_b32 v32, 0", V_NOP, 2),
    ("wmma-source-overwritten", "gfx1250", WMMA, "v_dual_mov_b32 v60, 0 :: v_dual_mov_b32 v17, 0", V_NOP, 4),
    ("wmma-accumulator-overwritten", "gfx1250", WMMA, "v_mov_b32 v25, 0", V_NOP, 4),
    ("wmma-scale-overwritten", "gfx1250", WMMA_SCALED, "v_mov_b32 v41, 0", V_NOP, 4),
    ("wmma-result-as-source", "gfx1250", WMMA, WMMA_FROM_RESULT, V_NOP, 5),
    ("wmma-result-as-source", "gfx1100", WMMA.replace("x32", "x16"), WMMA_FROM_RESULT.replace("x32", "x16"), V_NOP, 1),
    ("trans-forwarding", "gfx942", EXP, READ, NOP, 1),
    ("trans-use", "gfx1100", EXP, READ, VALU, 6),
    ("trans-use", "gfx1100", EXP, READ, "v_rcp_f32 v70, v71", 2),
    ("trans-result-read", "gfx1250", EXP, READ, V_NOP, 1),
    ("trans-source-overwritten", "gfx1250", EXP, "v_mov_b32 v2, 0", V_NOP, 1),
    ("perm-pk16-follower", "gfx1250", "v_perm_pk16_b4_u4 v[0:1], v2, v3, v[4:5]", SALU, V_NOP, 1),
    ("perm-pk16-follower", "gfx1250", "v_perm_pk16_b4_u4 v[8:9], v2, v3, v[4:5]", DPP, VALU, 1),
    ("forwarding-partial-register", "gfx942", "v_mov_b32_sdwa v1, v2 dst_sel:WORD_1", WRITE, NOP, 1),
    ("forwarding-partial-register", "gfx942", "v_fma_mixlo_f16 v1, v2, v3, v4", READ, NOP, 1),
    ("forwarding-partial-register", "gfx942", "v_mad_u16 v1, v2, v3, v4 op_sel:[0,0,0,1]", READ, NOP, 1),
    ("forwarding-partial-register", "gfx942", "v_cvt_sr_fp8_f32 v1, v2, v3 op_sel:[0,0,1,0]", READ, NOP, 1),
    ("forwarding-across-exec", "gfx1100/64", f"{WRITE} | s_mov_b64 exec, -1 | v_mov_b32 v2, 0", "v_or_b32 v3, v1, v2", VALU, 5),
    ("store-data-overwritten", "gfx90a", "global_store_dwordx3 v[8:9], v[0:2], off", WRITE, NOP, 1),
    ("store-data-overwritten", "gfx942", "global_store_dwordx3 v[8:9], v[0:2], off", WRITE, NOP, 2),
    ("store-data-overwritten", "gfx942", "buffer_store_dwordx4 v[0:3], off, s[0:3], s4", WRITE, NOP, 1),
    ("dpp-source", "gfx908", WRITE, DPP, NOP, 2),
    ("dpp-exec", "gfx90a", CMPX, DPP, NOP, 5),
    ("lane-select", "gfx90a", TO_SGPR, "v_readlane_b32 s5, v1, s4", NOP, 4),
    ("lane-source", "gfx942", WRITE, "v_readfirstlane_b32 s5, v1", NOP, 1),
    ("lane-exec", "gfx942", CMPX, "v_writelane_b32 v1, s5, 3", NOP, 4),
    ("permlane-source", "gfx950", WRITE, "v_permlane16_swap_b32 v1, v2", NOP, 2),
    ("permlane-source", "gfx950", CMPX, "v_permlane32_swap_b32 v1, v2", NOP, 4),
    ("permlane-after-cmpx", "gfx1100", "v_cmpx_eq_u32 v8, v9 | v_nop", "v_permlane64_b32 v1, v2", VALU, 1),
    ("sgpr-vmem", "gfx90a", TO_SGPR, "global_load_dword v1, v2, s[4:5]", NOP, 5),
    ("sgpr-div-fmas", "gfx90a", "v_cmp_eq_u32 vcc, v8, v9", "v_div_fmas_f32 v1, v2, v3, v4", NOP, 4),
    ("sgpr-valu", "gfx942", TO_SGPR, "v_mov_b32 v1, s4", NOP, 2),
    ("sgpr-zero-flag", "gfx90a", "v_cmp_eq_u32 vcc, v8, v9", "v_mov_b32 v1, src_vccz", NOP, 5),
    ("sgpr-mask-salu-write", "gfx1100/64", f"{MASK} | s_mov_b32 s5, 0", "s_mov_b32 s8, s5", "s_waitcnt_depctr depctr_sa_sdst(0)", 1),
    ("sgpr-mask-valu-write", "gfx1150/64", f"{MASK} | {TO_SGPR}", "v_mov_b32 v1, s4", "s_waitcnt_depctr depctr_va_sdst(0)", 1),
    ("sgpr-read-salu-write", "gfx1200", "v_mov_b32 v1, s5 | s_mov_b32 s4, 0", "s_mov_b32 s8, s4", "s_wait_alu depctr_sa_sdst(0)", 1),
    ("sgpr-read-salu-write", "gfx1200", "v_mov_b32 v1, s5", "s_mov_b32 s4, 0 | s_mov_b32 s8, s4", "ds_nop", 4),
    ("sgpr-read-valu-write", "gfx1201", "v_add_co_ci_u32 v1, vcc_lo, v2, v3, vcc_lo", "v_cndmask_b32 v1, v2, v3, vcc_lo", "s_wait_alu depctr_va_vcc(0)", 1),
    ("m0-read", "gfx90a", "s_mov_b32 m0, 0", "s_movrels_b32 s0, s1", NOP, 1),
    ("m0-read", "gfx942", "s_mov_b32 m0, 0", "global_load_lds_dword v[2:3], off", NOP, 1),
    ("setreg-same-register", "gfx90a", "s_setreg_b32 hwreg(1, 0, 2), s0", "s_getreg_b32 s1, hwreg(1)", NOP, 2),
    ("setreg-trap-return", "gfx90a", "s_setreg_b32 hwreg(3), s0", "s_rfe_b64 s[2:3]", NOP, 1),
    ("setreg-vskip", "gfx90a", "s_setreg_b32 hwreg(1, 28, 1), s0", WRITE, NOP, 2),
    ("setreg-denorm-after-atomic", "gfx1030", "global_atomic_fmax v[2:3], v1, off", "s_denorm_mode 0", NOP, 3),
    ("setreg-mode-after-valu", "gfx1250", WRITE, "s_setreg_b32 hwreg(1, 0, 1), s0", V_NOP, 2),
    ("setreg-drops-vgpr-msb", "gfx1250", "s_setreg_imm32_b32 hwreg(1, 0, 4), 0", "s_set_vgpr_msb 0", NOP, 1),
    ("getreg-status", "gfx1250", WRITE, "s_getreg_b32 s0, hwreg(2)", "s_wait_alu 0", 1),
    ("scratch-base-forwarding", "gfx1250", "s_mov_b32 s103, 0", "v_mov_b32 v1, src_flat_scratch_base_hi", SALU, 10),
    ("clause-smem", "gfx90a", "s_load_dword s8, s[0:1], 0", "s_load_dword s0, s[2:3], 0", NOP, 1),
    ("clause-smem", "gfx1250", "s_load_b32 s0, s[0:1], 0", "s_load_b32 s8, s[2:3], 0", NOP, 1),
    ("clause-vmem", "gfx942", "global_load_dword v8, v[0:1], off", "global_load_dword v2, v[2:3], off", NOP, 1),
    ("clause-store-after-load", "gfx942", "global_load_dwordx2 v[8:9], v[60:61], off", f"{STORE} offset:4", NOP, 1),
    ("lds-direct-after-valu", "gfx1100", READ, "lds_param_load v1, attr0.x wait_vdst:3", VALU, 3),
    ("lds-direct-after-valu", "gfx1150", f"{READ} | v_exp_f32 v8, v9", "lds_param_load v1, attr0.x wait_vdst:1", VALU, 14),
    ("lds-direct-after-memory", "gfx1200", STORE, "ds_param_load v1, attr0.x wait_va_vdst:0 wait_vm_vsrc:1", VSRC, 1),
    ("lds-async-barrier-arrive", "gfx1250", STORE, f"{ARRIVE} | {VSRC}", VSRC, 1),
    ("lds-async-barrier-arrive", "gfx1250", f"{VSRC} | {ARRIVE}", WRITE, VSRC, 1),
    ("export-priority", "gfx1150", f"s_setprio 2 | {EXPORT} | s_setprio 0", "s_endpgm", NOP, 2),
    ("export-priority", "gfx1150", "s_setprio 1", EXPORT, "s_setprio 2", 1),
    ("dealloc-needs-nop", "gfx1100", STORE, "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)", NOP, 1),
]  # fmt: skip

PK_MUL, PK_FMA = (
    "v_pk_mul_f32 v[0:1], v[2:3], v[4:5]",
    "v_pk_fma_f32 v[0:1], v[2:3], v[4:5], v[6:7]",
)
DOT2 = "v_dot2_f32_f16 v0, v1, v2, v3"

# rule, target, a faulty form, and the nearest that is right
FORMS = [
    ("packed-f32-crossed-sources", "gfx950", f"{PK_MUL} op_sel:[0,1]", f"{PK_MUL} op_sel:[1,1]"),
    ("packed-f32-fma-select", "gfx950", f"{PK_FMA} op_sel:[0,0,1]", f"{PK_FMA} op_sel:[1,0,0]"),
    ("shift64-last-vgpr", "gfx90a", "v_lshlrev_b64 v[0:1], v7, v[2:3]", "v_lshlrev_b64 v[8:9], v7, v[2:3]"),
    ("operand-mad64-overlap", "gfx1100", "v_mad_u64_u32 v[0:1], null, v1, v2, 0", "v_mad_u64_u32 v[0:1], null, v3, v2, 0"),
    ("operand-dot-op-sel", "gfx1100", f"{DOT2} op_sel:[1,0,0]", DOT2),
    ("operand-mfma-constant", "gfx908", AGPR8.replace("a[8:11]", "0"), AGPR8),
    ("operand-fp8-short-form", "gfx942", "v_cvt_f32_fp8_e32 v0, v1", "v_cvt_f32_fp8_sdwa v0, v1 src0_sel:BYTE_0"),
    ("operand-scratch-base-high", "gfx1250", "s_lshl_b64 s[0:1], s[2:3], src_flat_scratch_base_hi", "s_lshl_b32 s0, s2, src_flat_scratch_base_hi"),
    ("clause-too-long", "gfx1100", "s_clause 32", "s_clause 31"),
]  # fmt: skip

NEAR_MISSES = [
    ("gfx942", f"{XDL4} | v_mov_b32 v60, v4"),
    ("gfx942", f"{XDL4} | v_mov_b32 v40, 0"),
    ("gfx942", f"{XDL4} | {C_IS_RESULT}"),
    ("gfx90a", f"{XDL2} | {XDL8_90A.replace('v[8:11]', 'v[0:3]')}"),
    ("gfx942", "v_dot2c_f32_f16 v1, v2, v3 | v_dot2c_f32_f16 v1, v2, v3"),
    ("gfx942", f"v_pk_add_f16 v1, v2, v3 | {READ}"),
    ("gfx942", f"{EXP} | v_rcp_f32 v3, v1"),
    ("gfx90a", f"{EXP} | {READ} | {TO_SGPR} | v_mov_b32 v1, s4"),
    ("gfx90a", f"buffer_store_dwordx4 v[0:3], off, s[0:3], s4 | {WRITE}"),
    ("gfx942", f"global_store_dwordx2 v[8:9], v[0:1], off | {WRITE}"),
    ("gfx942", f"{PK_MUL} op_sel:[0,1]"),
    ("gfx942", "s_load_dword s0, s[0:1], 0"),
    ("gfx942:xnack-", "s_load_dword s8, s[0:1], 0 | s_load_dword s0, s[2:3], 0"),
    ("gfx942", f"global_load_dword v8, v[60:61], off | {STORE} offset:4"),
    ("gfx90a", "global_load_short_d16 v8, v[0:1], off | global_load_short_d16_hi v9, v[0:1], off"),
    ("gfx90a", "s_setreg_b32 hwreg(1, 0, 2), s0 | s_getreg_b32 s1, hwreg(3)"),
    ("gfx1100", f"{EXP} | ds_write_b32 v8, v9 | {READ}"),
    ("gfx1150", f"{EXP} | {READ}"),
    ("gfx1100", f"{WRITE} | s_mov_b32 exec_lo, -1 | v_mov_b32 v2, 0 | v_or_b32 v3, v1, v2"),
    ("gfx1100/64", f"{WRITE} | s_mov_b64 exec, -1 | {WRITE} | v_or_b32 v3, v1, v2"),
    ("gfx1100/64", "v_mov_b32 v1, s4 | s_mov_b32 s4, 0 | s_mov_b32 s8, s4"),
    ("gfx1200", "v_mov_b32 v1, s6 | s_mov_b32 s4, 0 | s_mov_b32 s8, s4"),
    ("gfx1200", f"v_mov_b32 v1, s4 | {TO_SGPR} | s_mov_b32 s8, s4 | v_mov_b32 v1, s4"),
    ("gfx1250", "v_mov_b32 v1, s4 | s_mov_b32 s4, 0 | s_mov_b32 s8, s4"),
    ("gfx1250", f"{WMMA_IU8} | {WMMA_IU8}"),
    ("gfx1250", f"{WMMA} | v_mov_b32 v60, v9 | {STORE}"),
]


def rules(found):
    return {finding.rule for finding in found}


@pytest.mark.parametrize(("rule", "mcpu", "first", "second", "filler", "needed"), DISTANCES)
def test_distance_is_exact(findings, rule, mcpu, first, second, filler, needed):
    def parted_by(count):
        return rules(findings(mcpu, " | ".join([first, *[filler] * count, second])))

    assert parted_by(needed - 1) == {rule}
    assert parted_by(needed) == set()


@pytest.mark.parametrize(("rule", "mcpu", "faulty", "right"), FORMS)
def test_form(findings, rule, mcpu, faulty, right):
    assert rules(findings(mcpu, faulty)) == {rule}
    assert not findings(mcpu, right)


@pytest.mark.parametrize(("mcpu", "code"), NEAR_MISSES)
def test_near_miss(findings, mcpu, code):
    assert not findings(mcpu, code)


@pytest.mark.parametrize(
    "filler", ["s_nop 7", SALU, "global_load_async_to_lds_b32 v60, v[62:63], off"]
)
def test_only_a_valu_fills_a_valu_slot(findings, filler):
    assert rules(findings("gfx1250", f"{WMMA_FP8} | {filler} | {READ}")) == {"wmma-result-read"}


def test_s_nop_ignores_the_high_bits_of_its_count(findings):
    assert not findings("gfx90a", f"{XDL8_90A} | s_nop 10 | {READ}")
    assert findings("gfx90a", f"{XDL8_90A} | s_nop 17 | {READ}")


def test_every_rule_is_tested_and_names_supported_targets():
    assert sorted({row[0] for row in DISTANCES + FORMS}) == sorted(rule.name for rule in RULES)
    assert all(set(rule.targets) <= set(SUPPORTED) and rule.facts() for rule in RULES)


@pytest.mark.parametrize("processor", SUPPORTED)
def test_no_supported_processor_passes_for_want_of_rules(processor):
    assert any(processor in rule.targets for rule in RULES)
