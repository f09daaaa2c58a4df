from pathlib import Path

import pytest

MIR = """\
---
name: innocent
body: |
  bb.0:
    S_ENDPGM 0
...
---
name: guilty
tracksRegLiveness: true
alignment: 4
body: |
  bb.0:
    successors: %bb.1, %bb.2
    liveins: $vgpr0
    $vgpr1 = V_NOT_B32_e32 $vgpr0, implicit $exec
    S_CMP_EQ_U32 0, 1, implicit-def $scc
    S_CBRANCH_SCC1 %bb.2, implicit $scc
  bb.1:
    successors: %bb.2
    liveins: $vgpr1
    $vgpr1 = V_NOT_B32_e32 $vgpr1, implicit $exec
  bb.2:
    liveins: $vgpr1
    $vgpr2 = V_RCP_F32_e32 $vgpr1, implicit $mode, implicit $exec
    $vgpr3 = V_NOT_B32_e32 $vgpr2, implicit $exec
    $vgpr4 = V_BFREV_B32_e32 $vgpr3, implicit $exec
    S_ENDPGM 0, implicit $vgpr4
...
"""
PASS = ("--pass", "post-RA-hazard-rec", "--mcpu", "gfx1250")

IR = """\
define i32 @innocent(i32 %x) {
  ret i32 %x
}
define float @guilty(float %x) {
  %r = call float @llvm.amdgcn.rcp.f32(float %x)
  %s = fadd float %r, 1.0
  %t = fmul float %s, %s
  ret float %t
}
"""


def test_mir_loses_other_functions_blocks_instructions_and_keys(pycheck, write):
    outcome = pycheck("reduce", write("in.mir", MIR), *PASS, "--llvm", 21, "--llvm", 22)
    text = Path("in-reduced.mir").read_text()
    assert outcome.status == 0
    assert text.partition("body: |\n")[2].split("\n") == [
        "  bb.0:",
        "    liveins: $vgpr1",
        "    $vgpr2 = V_RCP_F32_e32 $vgpr1, implicit $mode, implicit $exec",
        "    $vgpr3 = V_NOT_B32_e32 $vgpr2, implicit $exec",
        "    S_ENDPGM 0",
        "...",
        "",
    ]
    assert "innocent" not in text
    assert "alignment" not in text
    assert "Not seen on 22" in outcome.text
    assert [pycheck("run", "in-reduced.mir", "--llvm", build).status for build in (21, 22)] == [
        1,
        0,
    ]


def test_ir_goes_through_llvm_reduce(pycheck, write):
    outcome = pycheck("reduce", write("in.ll", IR), "--mcpu", "gfx1250", "--llvm", 21)
    text = Path("in-reduced.ll").read_text()
    assert outcome.status == 0
    assert "llvm.amdgcn.rcp" in text
    assert "innocent" not in text
    assert "fmul" not in text or "fadd" not in text
    assert pycheck("run", "in-reduced.ll", "--llvm", 21).rules == outcome.rules


def test_assembly_keeps_its_own_fault(pycheck, write):
    lines = ["ds_read_b32 v5, v1", "s_waitcnt lgkmcnt(0)", "v_not_b32 v6, v5"]
    lines += ["global_load_dword v0, v[2:3], off", "s_nop 1", "v_not_b32 v1, v0", "s_endpgm"]
    outcome = pycheck("reduce", write("in.s", "\n".join(lines)), "--mcpu", "gfx942")
    assert outcome.status == 0
    assert Path("in-reduced.s").read_text().splitlines()[3:] == [lines[3], lines[5]]
    assert pycheck("run", "in-reduced.s", "--llvm", 22).status == 1


def test_assembly_gains_no_fault_and_keeps_the_very_instructions(pycheck, write):
    early = ["global_load_dword v7, v[2:3], off", "s_waitcnt vmcnt(0)", "v_not_b32 v8, v7"]
    load, use = "global_load_dword v0, v[2:3], off", "v_add_f32 v1, v0, v4"
    lines = [load, "v_rcp_f32 v4, v5", "s_nop 0", use, *early, "s_endpgm"]
    outcome = pycheck("reduce", write("in.s", "\n".join(lines)), "--mcpu", "gfx942")
    assert Path("in-reduced.s").read_text().splitlines()[3:] == [load, use]
    assert len(outcome.rules) == 1


def test_a_file_saved_on_windows_gives_a_test_that_runs(pycheck, write):
    pycheck("reduce", write("my case.MIR", MIR.replace("\n", "\r\n")), *PASS, "--llvm", 21)
    assert pycheck("run", "my case-reduced.mir", "--llvm", 21).status == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "give --mcpu"),
        (("--mcpu", "gfx1250"), "error: in.mir: is MIR, so say which passes"),
        ((*PASS, "--function", "innocent"), "in guilty"),
    ],
)
def test_a_wrong_call_says_what_to_change(pycheck, write, words, message):
    write("in.mir", MIR)
    outcome = pycheck("reduce", "in.mir", *words, "--llvm", 21)
    assert outcome.status == 2
    assert message in outcome.text


def test_an_input_that_passes_is_not_reduced(pycheck, write):
    outcome = pycheck("reduce", write("in.mir", MIR), *PASS, "--llvm", 24)
    assert outcome.status == 2
    assert "no failure to reduce" in outcome.text
    assert not Path("in-reduced.mir").exists()
