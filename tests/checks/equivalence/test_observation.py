"""What counts as seen from outside: registers at exits, memory, effects and calls."""

import pytest

from tests.checks.equivalence.pairs import judge_assembly, judge_mir, outcome

STORE_A = "global_store_dword v[0:1], v2, off"
STORE_B = "global_store_dword v[0:1], v3, off offset:4"
STORE_ELSEWHERE = "global_store_dword v[4:5], v3, off"
LOAD = "global_load_dword v6, v[4:5], off"
KEEP_V6 = "ds_write_b32 v7, v6"
ATOMIC = "global_atomic_add v[4:5], v3, off"
CALL = "s_swappc_b64 s[30:31], s[4:5]"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("v_mov_b32 v0, 1", "v_mov_b32 v0, 2", "pass"),
        (f"{STORE_A} | {STORE_B}", f"{STORE_B} | {STORE_A}", "pass"),
        (f"{STORE_A} | {STORE_B}", "global_store_dwordx2 v[0:1], v[2:3], off", "pass"),
        (f"{STORE_A} | {STORE_A}", STORE_A, "pass"),
        (f"{STORE_A} | {STORE_ELSEWHERE}", f"{STORE_ELSEWHERE} | {STORE_A}", "memory"),
        (f"{STORE_A} | {STORE_B}", STORE_A, "memory"),
        (STORE_A, "global_store_short v[0:1], v2, off", "memory"),
        (STORE_A, f"s_mov_b64 exec, -1 | {STORE_A}", "memory"),
        (
            STORE_B,
            f"v_lshl_add_u64 v[0:1], v[0:1], 0, 4 | {STORE_B.removesuffix(' offset:4')}",
            "pass",
        ),
        (f"{STORE_A} | {LOAD} | {KEEP_V6}", f"{LOAD} | {STORE_A} | {KEEP_V6}", "memory"),
        (
            f"{STORE_ELSEWHERE} | {LOAD} | {KEEP_V6}",
            f"{STORE_ELSEWHERE} | ds_write_b32 v7, v3",
            "pass",
        ),
        (f"{LOAD} | s_waitcnt vmcnt(0)", "s_nop 0", "pass"),
        (f"{LOAD} | {KEEP_V6}", f"{LOAD} offset:8 | {KEEP_V6}", "memory"),
        (f"{KEEP_V6} | {STORE_A}", f"{STORE_A} | {KEEP_V6}", "pass"),
        (f"{KEEP_V6} | ds_write_b32 v7, v2 offset:8", "ds_write2_b32 v7, v6, v2 offset1:2", "pass"),
        (f"{KEEP_V6} | s_barrier", f"s_barrier | {KEEP_V6}", "memory"),
        (f"s_barrier | {LOAD} | {KEEP_V6}", f"{LOAD} | s_barrier | {KEEP_V6}", "memory"),
        (f"{KEEP_V6} | s_barrier", KEEP_V6, "effect"),
        (f"{STORE_A} | {ATOMIC}", f"{ATOMIC} | {STORE_A}", "memory"),
        (f"{ATOMIC} | {ATOMIC}", ATOMIC, "effect"),
        (ATOMIC, ATOMIC.replace("v3", "v2"), "effect"),
        (ATOMIC, f"{ATOMIC} offset:4", "effect"),
        (f"{STORE_A} sc0 sc1", STORE_A, "effect"),
        (f"{STORE_A} sc0 sc1", f"{STORE_A} sc1", "effect"),
        (
            "s_mov_b32 m0, 1 | s_sendmsg sendmsg(MSG_INTERRUPT)",
            "s_sendmsg sendmsg(MSG_INTERRUPT)",
            "effect",
        ),
        (
            f"flat_store_dword v[0:1], v2 | {KEEP_V6}",
            f"{KEEP_V6} | flat_store_dword v[0:1], v2",
            "inconclusive",
        ),
        (
            "scratch_store_dword v0, v1, s2 offset:8",
            "v_add3_u32 v0, v0, s2, 4 | scratch_store_dword v0, v1, off offset:4",
            "pass",
        ),
        (
            "scratch_store_dword v0, v1, s2 offset:8",
            "v_add_u32 v0, s2, v0 | scratch_store_dword v0, v1, off",
            "memory",
        ),
        (
            "buffer_store_dword v1, v0, s[4:7], 0 offen offset:8",
            "v_add_u32 v0, 8, v0 | buffer_store_dword v1, v0, s[4:7], 0 offen",
            "pass",
        ),
        (
            "buffer_store_dword v1, v0, s[4:7], 0 offen",
            "buffer_store_dword v1, v0, s[8:11], 0 offen",
            "memory",
        ),
        (
            "s_load_dwordx2 s[2:3], s[0:1], 0 | v_mov_b32 v6, s3 | " + KEEP_V6,
            "s_load_dword s3, s[0:1], 4 | v_mov_b32 v6, s3 | " + KEEP_V6,
            "pass",
        ),
        (f"v_mov_b32 v0, 1 | {CALL}", f"v_mov_b32 v0, 2 | {CALL}", "register"),
        (
            f"v_mov_b32 v40, 1 | {CALL} | ds_write_b32 v0, v40",
            f"{CALL} | v_mov_b32 v40, 1 | ds_write_b32 v0, v40",
            "pass",
        ),
        (
            f"v_mov_b32 v40, 1 | {CALL} | ds_write_b32 v0, v40",
            f"v_mov_b32 v39, 1 | {CALL} | ds_write_b32 v0, v39",
            "memory",
        ),
    ],
)
def test_a_kernel_is_seen_through_memory_and_effects(before, after, expected):
    assert outcome(judge_assembly(f"{before} | s_endpgm", f"{after} | s_endpgm")) == expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("v_mov_b32 v0, 1", "v_mov_b32 v0, 2", "register"),
        ("v_mov_b32 v0, 1", "s_add_u32 s6, 0, 1 | v_mov_b32 v0, s6", "pass"),
        ("v_mov_b32 v0, 1", "v_mov_b32 v39, 1 | v_mov_b32 v0, v39", "pass"),
        ("v_mov_b32 v0, 1", "v_mov_b32 v40, 1 | v_mov_b32 v0, v40", "register"),
        ("v_mov_b32 v0, 1", "s_mov_b32 s34, 1 | v_mov_b32 v0, s34", "register"),
        ("v_mov_b32 v0, 1", "v_mov_b32 v0, 1 | s_mov_b64 exec, -1", "register"),
        (
            "s_nop 0",
            "s_or_saveexec_b64 s[4:5], -1 | v_mov_b32 v39, 0 | s_mov_b64 exec, s[4:5]",
            "register",
        ),
        ("s_nop 0", "s_add_u32 s32, s32, 16", "register"),
        ("s_nop 0", "s_mov_b32 s30, 0", "register"),
    ],
)
def test_a_caller_sees_results_and_what_must_be_kept(before, after, expected):
    back = "s_setpc_b64 s[30:31]"
    assert outcome(judge_assembly(f"{before} | {back}", f"{after} | {back}")) == expected


MOVE = "$vgpr0 = V_MOV_B32_e32 {}, implicit $exec"
COMPARE = "S_CMP_EQ_U32 $sgpr0, 0, implicit-def {}$scc"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (
            f"{MOVE.format(1)} | S_ENDPGM 0, implicit $vgpr0",
            f"{MOVE.format(2)} | S_ENDPGM 0",
            "register",
        ),
        (
            f"{MOVE.format(1)} | S_NOP 0, implicit $vgpr0",
            f"{MOVE.format(2)} | S_NOP 0, implicit $vgpr0",
            "register",
        ),
        (
            f"{MOVE.format(1)} | S_NOP 0, implicit-def $vgpr0 | S_ENDPGM 0, implicit $vgpr0",
            "S_NOP 0, implicit-def $vgpr0 | S_ENDPGM 0, implicit $vgpr0",
            "pass",
        ),
        (MOVE.format(1), MOVE.format(2), "register"),
        # Flags are not believed, and neither is a stale implicit-def.
        (
            f"{COMPARE.format('dead ')} | S_ENDPGM 0, implicit $scc",
            "S_ENDPGM 0, implicit $scc",
            "register",
        ),
        (
            f"{MOVE.format(1)}, implicit-def $vgpr1 | S_ENDPGM 0, implicit $vgpr1",
            "S_ENDPGM 0, implicit $vgpr1",
            "pass",
        ),
        (
            f"{MOVE.format('undef $vgpr1')} | S_ENDPGM 0, implicit $vgpr0",
            "S_ENDPGM 0, implicit $vgpr0",
            "pass",
        ),
        (
            "S_ENDPGM 0, implicit $vgpr0",
            f"{MOVE.format('undef $vgpr1')} | S_ENDPGM 0, implicit $vgpr0",
            "register",
        ),
        (
            f"$vgpr1 = IMPLICIT_DEF | $vgpr2 = IMPLICIT_DEF | {MOVE.format('$vgpr1')} | "
            "S_ENDPGM 0, implicit $vgpr0",
            f"$vgpr1 = IMPLICIT_DEF | $vgpr2 = IMPLICIT_DEF | {MOVE.format('$vgpr2')} | "
            "S_ENDPGM 0, implicit $vgpr0",
            "register",
        ),
        (
            "$vgpr1_vgpr2 = COPY $vgpr0_vgpr1 | S_ENDPGM 0, implicit $vgpr1_vgpr2",
            "$vgpr1 = COPY $vgpr0 | $vgpr2 = COPY $vgpr1 | S_ENDPGM 0, implicit $vgpr1_vgpr2",
            "register",
        ),
        (
            "%0:sreg_32 = S_MOV_B32 7 | %1:vgpr_32 = COPY %0 | "
            "%2:vreg_64 = REG_SEQUENCE %1, %subreg.sub0, $vgpr0, %subreg.sub1 | "
            "S_ENDPGM 0, implicit %2",
            "%3:vreg_64 = COPY $vgpr0_vgpr1 | %3.sub1 = COPY $vgpr0 | "
            "%3.sub0 = V_MOV_B32_e32 7, implicit $exec | S_ENDPGM 0, implicit %3",
            "pass",
        ),
        (
            "%0:vgpr_32 = V_MOV_B32_e32 7, implicit $exec | S_ENDPGM 0, implicit %0",
            "%0:vgpr_32 = V_MOV_B32_e32 8, implicit $exec | S_ENDPGM 0, implicit %0",
            "register",
        ),
    ],
)
def test_mir_says_which_registers_are_read(before, after, expected):
    assert outcome(judge_mir(before, after)) == expected


def test_a_pass_that_is_meant_to_change_the_meaning_is_not_judged():
    judgement = judge_mir(MOVE.format(1), MOVE.format(2), passes=["si-wqm"])
    assert outcome(judgement) == "inconclusive"


@pytest.mark.parametrize(("value", "expected"), [(7, "pass"), (8, "register")])
def test_only_active_lanes_read_a_virtual_vgpr(value, expected):
    move, change = "%0:vgpr_32 = V_MOV_B32_e32 7", "$exec = S_AND_B64 $exec, $vcc"
    end = "S_NOP 0, implicit %0 | S_ENDPGM 0"
    sunk = f"%0:vgpr_32 = V_MOV_B32_e32 {value}"
    judgement = judge_mir(f"{move} | {change} | {end}", f"{change} | {sunk} | {end}")
    assert outcome(judgement) == expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("$vcc = COPY $vgpr1", "V_CMP_NE_U32_e32 0, $vgpr1"),
        (
            "$vgpr0 = V_SET_INACTIVE_B32 1, $vgpr2, 0, 7, $sgpr4_sgpr5",
            "$vgpr0 = V_CNDMASK_B32_e64 0, 7, 1, $vgpr2, $sgpr4_sgpr5",
        ),
        ("$vgpr0 = V_CVT_F32_BF8_OP_SEL_e64 $vgpr4, 0", "$vgpr0 = V_CVT_F32_BF8_OP_SEL_e32 $vgpr4"),
    ],
)
def test_two_spellings_of_one_operation(before, after):
    end = "S_ENDPGM 0, implicit $vgpr0, implicit $vcc"
    assert outcome(judge_mir(f"{before} | {end}", f"{after} | {end}")) == "pass"
