"""Branches that were inverted, folded or removed, and loops."""

import pytest

from pycheck.base.results import Verdict
from tests.checks.equivalence.pairs import judge_assembly, judge_mir

DIAMOND = (
    "s_cmp_eq_u32 s0, 7 | s_cbranch_scc1 a | s_mov_b32 s1, 1 | s_branch b | "
    "a: | s_mov_b32 s1, 2 | b:"
)
SKIP = "s_and_saveexec_b64 s[2:3], vcc | {} | {} | end: | s_mov_b64 exec, s[2:3]"
LOOP = """
    s_mov_b32 s1, 0
    top:
    {}
    global_store_dword v[2:3], v0, off
    s_add_u32 s1, s1, 1
    s_cmp_lt_u32 s1, {}
    {}
    s_endpgm
"""
BACK = "s_cbranch_scc1 top"


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (
            "s_cmp_eq_u32 s0, 7 | s_cbranch_scc0 x | s_mov_b32 s1, 2 | s_branch y | x: | "
            "s_mov_b32 s1, 1 | y:",
            "pass",
        ),
        ("s_cmp_eq_u32 s0, 7 | s_cselect_b32 s1, 2, 1", "pass"),
        (DIAMOND.replace("scc1", "scc0"), "fail"),
        (DIAMOND.replace("s_branch b", "s_nop 0"), "fail"),
        (DIAMOND.replace("s1, 2", "s1, 3"), "fail"),
    ],
)
def test_a_diamond(after, expected):
    assert judge_assembly(f"{DIAMOND} | s_nop 0", f"{after} | s_nop 0").verdict == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("v_add_u32 v0, 1, v0", "pass"),
        ("global_store_dword v[0:1], v2, off", "pass"),
        ("global_atomic_add v[0:1], v2, off", "pass"),
        ("s_mov_b32 s0, 1", "fail"),
        ("v_writelane_b32 v0, s0, 0", "fail"),
        ("v_cmp_eq_u32 s[0:1], v0, v1", "fail"),
        ("s_barrier", "fail"),
    ],
)
def test_an_execz_branch_may_go_only_if_the_block_does_nothing_with_no_lanes(body, expected):
    before, after = SKIP.format("s_cbranch_execz end", body), SKIP.format("s_nop 0", body)
    assert judge_assembly(before, after).verdict == expected


@pytest.mark.parametrize(("test", "expected"), [("s_cbranch_execz x", "pass"), ("s_nop 0", "fail")])
def test_exec_may_be_zero_at_the_entry(test, expected):
    code = "s_and_b64 vcc, exec, -1 | {} | s_sendmsg sendmsg(MSG_INTERRUPT) | x: | s_endpgm"
    assert judge_assembly(code.format("s_cbranch_vccz x"), code.format(test)).verdict == expected


@pytest.mark.parametrize("limit", ["s0", "5", "1000000"])
@pytest.mark.parametrize(
    ("step", "branch", "expected"),
    [
        ("v_lshl_add_u32 v0, v0, 1, v0", BACK, "pass"),
        (
            "v_lshlrev_b32 v1, 1, v0 | v_add_u32 v0, v0, v1",
            "s_cbranch_scc0 out | s_branch top | out:",
            "pass",
        ),
        ("v_lshl_add_u32 v0, v0, 2, v0", BACK, "fail"),
        ("v_mul_lo_u32 v0, v0, 3", "s_nop 0", "fail"),
        ("v_mul_lo_u32 v0, v0, 3", "s_branch top", "fail"),
    ],
)
def test_a_loop(limit, step, branch, expected):
    before = LOOP.format("v_mul_lo_u32 v0, v0, 3", limit, BACK)
    verdict = judge_assembly(before, LOOP.format(step, limit, branch)).verdict
    # A million turns are too many to follow to the store's first observer.
    assert verdict == expected or (limit, verdict, expected) == ("1000000", "inconclusive", "fail")


def test_a_fault_in_a_late_turn_is_never_passed():
    late = (
        "v_mul_lo_u32 v0, v0, 3 | s_cmp_eq_u32 s1, 5000 | s_cbranch_scc0 on | v_mov_b32 v0, 0 | on:"
    )
    judgement = judge_assembly(
        LOOP.format("v_mul_lo_u32 v0, v0, 3", "s0", BACK), LOOP.format(late, "s0", BACK)
    )
    assert judgement.verdict is Verdict.INCONCLUSIVE
    assert "no invariant" in judgement.doubts[0].message


def test_a_value_may_live_in_another_register_through_a_loop():
    before = LOOP.format("v_add_u32 v0, v0, v4", "s0", BACK)
    after = "v_mov_b32 v9, v4 | v_mov_b32 v4, 0 | " + LOOP.format(
        "v_add_u32 v0, v0, v9", "s0", BACK
    )
    assert judge_assembly(before, after).verdict is Verdict.PASS


@pytest.mark.parametrize(("last", "expected"), [("2, s1", "pass"), ("3, s1", "fail")])
def test_many_branches_in_a_row(last, expected):
    def chain(step, final):
        arms = (
            f"s_bitcmp1_b32 s{2 + i}, 0 | s_cbranch_scc1 l{i} | {step} | l{i}:" for i in range(60)
        )
        return " | ".join(
            [
                *arms,
                f"v_mov_b32 v0, s1 | v_mul_lo_u32 v0, {final}",
                "ds_write_b32 v1, v0 | s_endpgm",
            ]
        )

    before = chain("s_add_u32 s1, s1, 1", "s1, 2")
    assert (
        judge_assembly(before, chain("s_sub_u32 s1, s1, -1 | s_mov_b32 s99, 0", last)).verdict
        == expected
    )


@pytest.mark.parametrize(("start", "expected"), [(0, "pass"), (1, "fail")])
def test_phis(start, expected):
    code = """
        bb.0:
        %0:sreg_32 = S_MOV_B32 {}
        %4:sreg_32 = S_MOV_B32 4
        bb.1:
        %1:sreg_32 = PHI %0, %bb.0, %2, %bb.1
        %2:sreg_32 = S_ADD_I32 %1, {}, implicit-def $scc
        S_CMP_LT_U32 %2, $sgpr0, implicit-def $scc
        S_CBRANCH_SCC1 %bb.1, implicit $scc
        bb.2:
        S_ENDPGM 0, implicit %2
    """
    assert judge_mir(code.format(0, "%4"), code.format(start, 4)).verdict == expected


@pytest.mark.parametrize(("factor", "expected"), [("s3", "pass"), ("s0", "fail")])
def test_hoisting_out_of_a_loop_that_opens_the_function(factor, expected):
    product = f"s_mul_i32 s1, s2, {factor}"
    rest = "v_add_u32 v0, s1, v0 | s_sub_u32 s0, s0, 1 | s_cbranch_scc0 top | s_nop 0"
    judgement = judge_assembly(f"top: | {product} | {rest}", f"{product} | top: | {rest}")
    assert judgement.verdict == expected
