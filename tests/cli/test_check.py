import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

import pycheck as api
from pycheck.cli.main import main

GFX942 = ("--mcpu", "gfx942:xnack-")
LOAD, WAIT = "global_load_dword v0, v[2:3], off\n", "s_waitcnt vmcnt(0)\n"
USE = "global_store_dword v[2:3], v0, off\ns_endpgm\n"
HAZARD = "v_readfirstlane_b32 s0, v1\nglobal_load_dword v0, v2, s[0:1]\ns_endpgm\n"


def test_only_narrows_the_checkers(pycheck, write):
    wait, hazard = write("wait.s", LOAD + USE), write("hazard.s", HAZARD)
    statuses = [
        pycheck("check", file, *GFX942, *only).status
        for file in (wait, hazard)
        for only in ((), ("--only", "waits"), ("--only", "hazards"))
    ]
    assert statuses == [1, 1, 0, 1, 0, 1]


def test_a_folder_is_searched_and_a_bad_file_stops_nothing(pycheck, write):
    write("my kernels/good.S", LOAD + WAIT + USE)
    write("my kernels/empty.amdgcn", "")
    write("my kernels/notes.txt", "not code")
    outcome = pycheck("check", "my kernels", "missing.s", *GFX942)
    verdicts = [(Path(item["file"]).name, item["verdict"]) for item in outcome.report["results"]]
    assert verdicts == [("empty.amdgcn", "error"), ("good.S", "pass"), ("missing.s", "error")]
    assert outcome.status == 2


@pytest.mark.parametrize(
    ("end", "status"), [("name: f\n", 2), ("bb.0:\n", 2), ("$vgpr1", 2), ("$exec", 0)]
)
def test_mir_that_is_cut_off_is_an_error(pycheck, write, end, status):
    text = "name: f\nbody: |\n  bb.0:\n    $vgpr0 = V_MOV_B32_e32 $vgpr12, implicit $exec\n"
    assert pycheck("check", write("a.mir", text.split(end)[0] + end), *GFX942).status == status


def test_a_bug_in_pycheck_is_no_verdict(pycheck, monkeypatch):
    monkeypatch.setattr("pycheck.cli.check.check", lambda *_: 1 / 0)
    outcome = pycheck("check", "a.s")
    assert (outcome.status, "ZeroDivisionError" in outcome.text) == (2, True)


def test_an_unknown_opcode_is_inconclusive_and_named(pycheck, write):
    outcome = pycheck("check", write("a.s", "s_nop 0\nv_frob_b32 v0, v1\ns_endpgm\n"), *GFX942)
    assert outcome.status == 3
    assert "v_frob_b32" in outcome.text


def test_equiv_proves_refutes_and_guards_waits(pycheck, write):
    def against_doubling(step, wait=WAIT):
        before = write("before.s", f"{LOAD}{WAIT}v_add_u32 v0, v0, v0\n{USE}")
        return pycheck("equiv", before, write("after.s", f"{LOAD}{wait}{step}\n{USE}"), *GFX942)

    assert against_doubling("v_lshlrev_b32 v0, 1, v0").status == 0
    assert against_doubling("v_lshlrev_b32 v0, 2, v0").status == 1
    assert against_doubling("v_add_u32 v0, v0, v0", wait="").status == 1


def test_equiv_notices_a_lost_pad(pycheck, write):
    padded = write("a.s", HAZARD.replace("\n", "\ns_nop 4\n", 1))
    assert pycheck("equiv", padded, write("b.s", HAZARD), *GFX942).status == 1


def test_equiv_does_not_blame_a_fault_that_both_versions_have(pycheck, write):
    file = write("a.s", LOAD + USE)
    assert pycheck("equiv", file, file, *GFX942, "--only", "waits").status == 0


def test_a_function_on_one_side_only_is_an_error(pycheck, write):
    one = ".type {0},@function\n{0}:\ns_endpgm\n".format
    outcome = pycheck("equiv", write("a.s", one("f") + one("g")), write("b.s", one("f")), *GFX942)
    assert outcome.verdicts == {"f": "pass", "g": "error"}


def test_the_python_api(tmp_path):
    file = tmp_path / "a.s"
    file.write_text(LOAD + USE)
    (result,) = api.check(file, mcpu="gfx942")
    assert (result.verdict, result.findings[0].line) == (api.Verdict.FAIL, 2)
    assert api.explain(result.findings[0].rule)[0].remedy
    (code,) = api.read(file, input=file, mcpu="gfx942").values()
    assert code.order("global_load*", "global_store*")
    assert code.same_meaning()
    with pytest.raises(api.PycheckError, match="did you mean 'waits'"):
        api.check(file, mcpu="gfx942", only="wait")


def test_explain():
    def explain(*words):
        return CliRunner().invoke(main, ["explain", *words])

    assert "post-RA-hazard-rec" in explain("wmma").output
    assert explain("wmmma").exit_code == 2
    page = Path(__file__).parents[2] / "docs" / "rules.md"
    assert explain("--markdown").output == page.read_text(), "regenerate docs/rules.md"


@pytest.mark.parametrize(
    ("other", "assembled", "status"),
    [("4", "a", 3), ("4", "ab", 0), ("8", "ab", 3)],
    ids=["source and object", "the same object", "another addend"],
)
def test_equiv_draws_nothing_from_addresses_that_layout_sets(
    pycheck, write, pinned, other, assembled, status
):
    code = (
        "f:\ns_getpc_b64 s[0:1]\ns_add_u32 s0, s0, table@rel32@lo+{}\n"
        "s_addc_u32 s1, s1, table@rel32@hi+12\nglobal_store_b32 v0, v1, s[0:1]\ns_endpgm\n"
    )
    files = {"a": write("a.s", code.format(4)), "b": write("b.s", code.format(other))}
    for name in assembled:
        files[name] = assemble(pinned(24), files[name])
    assert pycheck("equiv", *files.values(), "--mcpu", "gfx1200").status == status


def test_equiv_knows_a_16_bit_constant_in_either_spelling(pycheck, write, pinned):
    file = write("a.s", "f:\ns_barrier_signal -1\ns_barrier_wait -1\ns_endpgm\n")
    assert pycheck("equiv", file, assemble(pinned(24), file), "--mcpu", "gfx1200").status == 0


def test_equiv_refutes_nothing_across_a_branch_that_it_cannot_follow(pycheck, write):
    before = write("a.s", f"f:\ns_branch .Lon\n.Lon:\n{USE}")
    assert pycheck("equiv", before, write("b.s", f"f:\ns_branch 0\n{USE}"), *GFX942).status == 3


def assemble(build, file):
    flags = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1200", "-filetype=obj"]
    subprocess.run([build.tool("llvm-mc"), *flags, file, "-o", f"{file}.o"], check=True)
    return f"{file}.o"
