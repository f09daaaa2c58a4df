"""What a finding says, and what the checker assumes of code that it cannot see."""

import pytest

from pycheck.base.results import Verdict
from pycheck.checks.hazards import check_hazards
from pycheck.isa.targets import parse_target
from pycheck.program.assembly import read_assembly
from pycheck.program.mir import read_mir

MFMA = "v_mfma_f32_16x16x16f16 v[0:3], v[8:9], v[10:11], v[0:3]"
CROSSED = "v_pk_mul_f32 v[20:21], v[22:23], v[24:25] op_sel:[0,1]"


def judge_mir(mcpu, *lines, header=""):
    body = "".join(f"    {line}\n" for line in lines)
    text = f"---\nname: f\n{header}body: |\n  bb.0:\n{body}...\n"
    return check_hazards(read_mir(text, "test.mir", parse_target(mcpu)).functions[0])


def test_finding_names_the_shortest_path_the_register_and_the_fix(findings):
    [finding] = findings(
        "gfx90a",
        f".Ltop: | {MFMA} | s_cbranch_scc1 .Lshort | s_nop 9 | s_branch .Ljoin"
        " | .Lshort: | s_nop 1 | .Ljoin: | v_or_b32 v30, v31, v2 | s_endpgm",
    )
    assert finding.message.startswith("v2: ")
    assert finding.message.endswith("after 3 wait states; it needs 11")
    assert finding.path[1:] == (".Lshort", ".Ljoin")
    assert finding.fix == "Insert s_nop 7 before line 9."
    carets = [(mark.line, mark.text[mark.start : mark.end]) for mark in finding.marks]
    assert carets == [(2, "v[0:3]"), (9, "v2")]


def test_hazard_is_found_round_a_loop(findings):
    [finding] = findings("gfx90a", f".Lloop: | v_mov_b32 v30, v2 | {MFMA} | s_cbranch_scc1 .Lloop")
    assert (finding.line, finding.path) == (2, (".Lloop", ".Lloop"))


def test_one_missing_pad_is_one_finding(findings):
    assert len(findings("gfx90a", f"{MFMA} | v_mov_b32 v30, v2 | v_mov_b32 v31, v3")) == 1


def test_there_is_no_look_back_limit(findings):
    between = " | ".join(f".L{number}: | s_cbranch_scc1 .L{number}" for number in range(500))
    code = f"v_mov_b32 v0, s4 | s_mov_b32 s4, 0 | {between} | s_mov_b32 s8, s4"
    [finding] = findings("gfx1200", code)
    assert len(finding.marks) == 3
    assert finding.path[0] == "..." and len(finding.path) < 40


def test_packed_forms_soon_after_an_mfma_come_first(findings):
    code = [CROSSED, MFMA, f"{CROSSED} op_sel_hi:[1,0]", CROSSED]
    found = findings("gfx950", " | ".join(code))
    assert [(finding.line, finding.rank) for finding in found] == [(4, 2), (3, 1), (1, 0)]
    assert "inferred" in found[0].message
    rewrite = found[1].fix.partition(": ")[2]
    assert rewrite == "v_pk_mul_f32 v[20:21], v[24:25], v[22:23] op_sel:[1,0] op_sel_hi:[0,1]"
    assert not findings("gfx950", rewrite)


def test_unknown_opcode_may_be_the_remedy(assemble):
    function = assemble("gfx90a", f"{MFMA} | v_sleep_long v9 | v_mov_b32 v30, v2")
    assert function.doubts
    assert not check_hazards(function).findings


def test_callee_assumes_that_every_sgpr_has_been_read():
    code = "$sgpr4 = S_MOV_B32 0", "S_SETPC_B64_return $sgpr30_sgpr31"
    assert judge_mir("gfx1200", *code).verdict is Verdict.FAIL
    kernel = "machineFunctionInfo: {isEntryFunction: true}\n"
    assert judge_mir("gfx1200", *code, header=kernel).verdict is Verdict.PASS


def test_bundles_and_meta_instructions_take_no_time():
    found = judge_mir(
        "gfx942",
        "$vgpr1 = V_EXP_F32_e32 $vgpr0, implicit $mode, implicit $exec",
        "WAVE_BARRIER",
        "BUNDLE {",
        "  $vgpr2 = V_MOV_B32_e32 $vgpr1, implicit $exec",
        "}",
    )
    assert [finding.rule for finding in found.findings] == ["trans-forwarding"]


def after_inline(text, flag="10"):
    code = f'INLINEASM &"{text}", 0, {flag}, def $vgpr1, 13, 3'
    return judge_mir("gfx942", code, "$vgpr2 = V_MOV_B32_e32 $vgpr1, implicit $exec")


@pytest.mark.parametrize("flag", ["10", "1245194 /* regdef:VGPR_32 */", "regdef:VGPR_32"])
def test_inline_assembly_is_judged_as_its_instructions(flag):
    [finding] = after_inline(r"; $7\0A\09v_exp_f32 ${0}, 1.0", flag).findings
    assert finding.rule == "trans-forwarding"
    assert [mark.line for mark in finding.marks] == [5, 6]


@pytest.mark.parametrize(
    "text", ["", "; def $0", "v_mov_b32 $0, 0", r"v_exp_f32 $0, 1.0\0As_nop $1"]
)
def test_harmless_inline_assembly_passes(text):
    assert after_inline(text).verdict is Verdict.PASS


@pytest.mark.parametrize(
    "text", ["v_exp_f32 $2, 1.0", "frobnicate $0", ".long 0", r"1: s_nop 0\0As_cbranch_scc1 1b"]
)
def test_inline_assembly_that_cannot_be_read_is_inconclusive(text):
    judgement = after_inline(text)
    assert judgement.verdict is Verdict.INCONCLUSIVE
    assert [doubt.line for doubt in judgement.doubts] == [5]


def test_virtual_registers_are_inconclusive():
    judgement = judge_mir("gfx90a", "%0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec")
    assert judgement.verdict is Verdict.INCONCLUSIVE


def test_a_callee_assumes_no_sgpr_reads_if_callers_clear_them():
    def rules(mattr):
        code = "s_mov_b32 s4, 0\ns_mov_b32 s5, s4\ns_wait_alu 0\ns_setpc_b64 s[30:31]\n"
        [function] = read_assembly(code, "test.s", parse_target("gfx1200", mattr)).functions
        return [finding.rule for finding in check_hazards(function).findings]

    assert rules("") == ["sgpr-read-salu-write"]
    assert rules("+amdgpu-sgpr-hazard-boundary-cull") == []
