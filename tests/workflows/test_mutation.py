import pytest

from pycheck.base.results import Verdict
from pycheck.isa.targets import parse_target
from pycheck.program.assembly import read_assembly
from pycheck.program.mir import read_mir
from pycheck.suite.options import RunOptions
from pycheck.workflows.mutation import mutate
from pycheck.workflows.mutation.damage import mutations

HAZARDS = (
    "# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -run-pass=post-RA-hazard-rec %s -o - | FileCheck %s\n"
)
NEEDS_A_PAD = [
    "$vgpr1 = V_RCP_F32_e32 $vgpr0, implicit $mode, implicit $exec",
    "$vgpr2 = V_NOT_B32_e32 $vgpr1, implicit $exec",
    "S_ENDPGM 0",
]
LOAD = """\
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 %s -o - | FileCheck %s
define amdgpu_ps float @f(ptr addrspace(3) %p) {{
{checks}
  %at = getelementptr inbounds float, ptr addrspace(3) %p, i32 4
  %x = load float, ptr addrspace(3) %at
  %y = fmul float %x, %x
  ret float %y
}}
"""


def mir(name, *lines):
    return f"---\nname: {name}\nbody: |\n  bb.0:\n" + "".join(f"    {x}\n" for x in lines) + "...\n"


@pytest.fixture
def mutated(tmp_path, pinned):
    def run(text, suffix=".mir"):
        test = (tmp_path / "test").with_suffix(suffix)
        test.write_text(text)
        results = mutate([test], [pinned(23)], RunOptions(cache=False))
        return {result.function: result for result in results}

    return run


@pytest.mark.parametrize(
    ("mcpu", "line", "expected"),
    [
        ("gfx942", "s_nop 3", ["", "s_nop 2"]),
        ("gfx942", "s_waitcnt vmcnt(1)", ["", "s_waitcnt vmcnt(2)"]),
        (
            "gfx1200",
            "s_wait_loadcnt_dscnt 0x100",
            ["", *(f"s_wait_loadcnt_dscnt {n}" for n in ("0x200", "0x101"))],
        ),
        ("gfx1200", "s_wait_alu depctr_va_vdst(0)", ["", "s_wait_alu depctr_va_vdst(1)"]),
        ("gfx942", "s_load_dword s16, s[16:17], 0x10", ["s_load_dword s16, s[16:17], 0xc"]),
        ("gfx942", "ds_read_b32 v0, v0", ["ds_read_b32 v0, v0 offset:4"]),
        ("gfx942", "ds_read2_b32 v[8:9], v8 offset1:8", ["ds_read2_b32 v[8:9], v8 offset1:4"]),
        ("gfx942", "v_add_u32_e32 v0, 1, v0", []),
        ("gfx942", "S_WAITCNT .Vmcnt_0", ["", "S_WAITCNT .Vmcnt_1"]),
        ("gfx942", "S_WAITCNT 3952", ["", "S_WAITCNT 3953"]),
        ("gfx942", "S_NOP 0, implicit $vgpr0", []),
        (
            "gfx942",
            "$vgpr0 = DS_READ_B32_gfx9 $vgpr0, 0, 0",
            ["$vgpr0 = DS_READ_B32_gfx9 $vgpr0, 4, 0"],
        ),
    ],
)
def test_damage_is_spelt_as_the_tool_spells(mcpu, line, expected):
    read, text = (read_assembly, f"f:\n {line}\n") if line.islower() else (read_mir, mir("f", line))
    (function,) = read(text, "output", parse_target(mcpu)).functions
    assert [change.text for change in mutations(function)] == expected


@pytest.mark.parametrize("label", ["CHECK-LABEL", "CHECK"])
def test_only_the_weak_function_is_blamed(mutated, label):
    functions = {
        "weak": "CHECK: V_NOT_B32",
        "checked": "CHECK: S_NOP 0",
        "asserted": 'ASSERT: wait_states("V_RCP*", "V_NOT*") >= 1',
    }
    bodies = (mir(n, f"; {label}: name: {n}", f"; {x}", *NEEDS_A_PAD) for n, x in functions.items())
    results = mutated(HAZARDS + "# VERIFY: hazards\n" + "".join(bodies))
    (finding,) = results["weak"].findings
    assert (finding.rule, finding.marks[0].text) == ("mutant-survived", "S_NOP 0")
    assert "harm: [trans" in finding.detail
    assert results["asserted"].verdict is Verdict.PASS
    assert results["checked"].verdict is Verdict.PASS


def test_a_needless_pad_is_no_fault_of_the_test(mutated):
    body = mir("f", "; CHECK: S_ENDPGM", "S_NOP 2", "S_ENDPGM 0") + mir("g", "S_ENDPGM 0")
    results = mutated(HAZARDS + body)
    assert (results["f"].verdict, results["f"].notes) == ("pass", ["0 of 2 changes were caught"])
    assert results["g"].verdict is Verdict.SKIPPED


def test_a_survivor_that_cannot_be_judged_is_never_a_pass(mutated):
    text = LOAD.format(checks="; CHECK: v_mul_f32").replace("gfx1100", "gfx803")
    assert mutated(text, ".ll")["f"].verdict is Verdict.INCONCLUSIVE


def test_a_failing_test_is_reported_and_not_mutated(mutated):
    result = mutated(HAZARDS + mir("f", "; CHECK: S_NOP 9", *NEEDS_A_PAD))["f"]
    assert [finding.rule for finding in result.findings] == ["filecheck"]


@pytest.mark.parametrize(
    ("checks", "survivors"),
    [
        ("ds_load_b32", ["moves offset", "drops the wait", "weakens the wait"]),
        ("offset:16\n; CHECK: s_waitcnt", ["weakens the wait"]),
        ("offset:16\n; CHECK: s_waitcnt lgkmcnt(0)", []),
    ],
)
def test_waits_and_offsets_in_assembly(mutated, checks, survivors):
    findings = mutated(LOAD.format(checks=f"; CHECK: {checks}"), ".ll")["f"].findings
    assert len(findings) == len(survivors)
    assert all(what in each.message for what, each in zip(survivors, findings, strict=True))
