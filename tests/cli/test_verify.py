import subprocess

import pytest

import pycheck as api
from pycheck.workflows.sweep import Case, registers
from pycheck.workflows.sweep.cases import mir_file

HAZARDS = ("--pass", "post-RA-hazard-rec", "--mcpu", "gfx1250")
WMMA = (
    f"early-clobber {registers('v', 40, 4)} = V_WMMA_BF16F32_16X16X32_BF16_w32_twoaddr "
    f"{registers('v', 0, 8)}, {registers('v', 8, 8)}, 8, {registers('v', 16, 8)}, 0, 0, 0, 0, "
    "implicit $exec"
)
LOAD_THEN_USE = [
    "$vgpr0 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, 0, implicit $exec",
    "$vgpr1 = V_NOT_B32_e32 $vgpr0, implicit $exec",
    "S_ENDPGM 0, implicit $vgpr1",
]


def mir(live_in=None, **bodies):
    cases = {name: Case(code, mcpu="", passes="", live_in=live_in) for name, code in bodies.items()}
    return mir_file(cases)


def overwriting(register):
    return [WMMA, f"$vgpr{register} = V_MOV_B32_e32 0, implicit $exec", "S_ENDPGM 0"]


@pytest.mark.parametrize(
    ("build", "status", "c"), [(22, 1, "fail"), (23, 1, "fail"), (24, 0, "pass")]
)
def test_each_function_gets_its_verdict(pycheck, write, build, status, c):
    file = write("wmma.mir", mir(a=overwriting(0), c=overwriting(17)))
    outcome = pycheck("verify", file, *HAZARDS, "--llvm", build)
    assert (outcome.status, outcome.verdicts) == (status, {"a": "pass", "c": c})
    assert all(rule.startswith("wmma-") for rule in outcome.rules)
    assert "hazards" in outcome.report["results"][0]["checkers"]


def test_a_pass_is_not_blamed_for_the_work_of_another(pycheck, write):
    file = write("in.mir", mir(hazard=overwriting(0), wait=LOAD_THEN_USE))
    for name in ("si-shrink-instructions", "si-pre-emit-peephole"):
        outcome = pycheck("verify", file, "--pass", name, "--mcpu", "gfx1250", "--llvm", 24)
        assert outcome.status == 0, outcome.text
    assert pycheck("verify", file, *HAZARDS, "--llvm", 24).status == 0


def test_a_checker_asked_for_by_name_judges_any_pass(pycheck, write):
    file = write("in.mir", mir(wait=LOAD_THEN_USE))
    words = ("--pass", "si-shrink-instructions", "--mcpu", "gfx1250", "--llvm", 24)
    assert pycheck("verify", file, *words, "--only", "waits").status == 1


def test_an_input_that_does_not_verify_is_an_error_for_its_function_alone(pycheck, write):
    good = ["$vgpr0 = V_MOV_B32_e32 0, implicit $exec", "S_ENDPGM 0"]
    file = write("in.mir", mir(live_in=[], first=good, bad=LOAD_THEN_USE, last=good))
    outcome = pycheck("verify", file, *HAZARDS, "--llvm", 24)
    assert outcome.verdicts == {"first": "pass", "bad": "error", "last": "pass"}
    assert outcome.status == 2
    assert "undefined physical register" in outcome.text


def test_a_crash_on_an_input_that_verifies_fails(pycheck, write):
    fma = (
        "$vgpr0_vgpr1 = V_PK_FMA_F32 8, $vgpr2_vgpr3, 12, $vgpr4_vgpr5, 8, $vgpr6_vgpr7, "
        "0, 0, 0, 0, 0, implicit $mode, implicit $exec"
    )
    file = write("in.mir", mir(fine=["S_ENDPGM 0"], fatal=[fma, "S_ENDPGM 0"]))
    outcome = pycheck("verify", file, *HAZARDS[:3], "gfx950", "--llvm", 24)
    assert (outcome.verdicts, outcome.rules) == ({"fine": "pass", "fatal": "fail"}, {"crash"})


def test_blocks_and_registers_may_be_numbered_in_any_way(pycheck, write):
    code = [
        "bb.7:",
        "%9:sgpr_32 = S_MOV_B32 1",
        "S_BRANCH %bb.3",
        "bb.3:",
        "S_ENDPGM 0, implicit %9",
    ]
    file = write("in.mir", mir(f=code))
    words = ("--pass", "si-shrink-instructions", "--mcpu", "gfx942", "--llvm", 22)
    assert pycheck("verify", file, *words).status == 0


@pytest.mark.parametrize("command", ["verify", "blame", "reduce"])
def test_the_command_to_paste_reads_the_translated_input(pycheck, write, command):
    outcome = pycheck(command, write("w.mir", mir(c=overwriting(17))), *HAZARDS, "--llvm", 22)
    pasted = outcome.report["results"][0]["command"]
    assert "V_WMMA" in subprocess.check_output(pasted, shell=True, text=True)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.ll", 'define void @f() "target-cpu"="gfx90a" {\nret void\n}', "f is for gfx90a"),
        ("a.ll", 'target triple = "x86_64--"\ndefine void @f() {\nret void\n}', "is for x86_64"),
        ("a.s", "s_endpgm\n", "neither LLVM IR nor MIR"),
    ],
)
def test_an_input_for_something_else_is_an_error(pycheck, write, name, text, message):
    outcome = pycheck("verify", write(name, text), "--mcpu", "gfx942", "--llvm", 24)
    assert outcome.status == 2
    assert message in outcome.text


@pytest.mark.parametrize("name", ["in.ll", "triton.llir"])
def test_ir_is_compiled_whole(pycheck, write, name):
    file = write(
        name,
        "define amdgpu_kernel void @k(ptr addrspace(1) %p) {\n"
        "  %v = load volatile i32, ptr addrspace(1) %p\n"
        "  store i32 %v, ptr addrspace(1) %p\n  ret void\n}\n",
    )
    outcome = pycheck("verify", file, "--mcpu", "gfx942", "--llvm", 24)
    assert outcome.verdicts == {"k": "pass"}
    assert {"hazards", "waits"} <= set(outcome.report["results"][0]["checkers"])


def test_a_processor_that_the_checkers_lack_is_inconclusive(pycheck, write):
    file = write("in.mir", mir(f=["S_ENDPGM 0"]))
    assert pycheck("verify", file, *HAZARDS[:3], "gfx803", "--llvm", 22).status == 3


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        (None, ("--pass", "no-such-pass", "--mcpu", "gfx942"), "no-such-pass"),
        (None, ("--pass", "post-RA-hazard-rec", "--mcpu", "gfx9422"), "unknown processor"),
        (None, ("--mcpu", "gfx942"), "--pass"),
        (None, (*HAZARDS, "--mattr", "+wavefronsize32"), "no feature wavefronsize32"),
        (None, ("--pass", "si-post-ra-16bit-mov-folding", "--mcpu", "gfx1100"), "skipped"),
        ("", HAZARDS, "no machine function"),
        (mir(f=["V_FROB_B32 0"]), HAZARDS, "V_FROB_B32"),
        (mir(f=["$vgpr0 = = 1"]), HAZARDS, "in.mir:"),
        ("---\nname: [\n", HAZARDS, "in.mir:2"),
    ],
    ids=range(9),
)
def test_what_cannot_be_run_exits_2(pycheck, write, text, words, message):
    file = write("in.mir", mir(f=["S_ENDPGM 0"]) if text is None else text)
    outcome = pycheck("verify", file, *words, "--llvm", 22)
    assert outcome.status == 2
    assert message in outcome.text


def test_the_api_takes_builds_and_flags_in_any_plain_form(pinned, tmp_path):
    file = tmp_path / "in.ll"
    file.write_text("define void @f() {\n  ret void\n}\n")
    for llvm in (24, pinned(24).bin, [24]):
        [result] = api.verify(file, mcpu="gfx942", flags="-O0 -global-isel", llvm=llvm)
        assert result.verdict == "pass"


@pytest.mark.parametrize(
    "call",
    [
        lambda: api.verify("in.ll", mcpu="gfx9422"),
        lambda: api.check("a.s", mattr="+xnack"),
        api.check,
    ],
    ids=["processor", "features alone", "no file"],
)
def test_the_api_raises_for_a_wrong_argument(call):
    with pytest.raises(api.PycheckError):
        call()


@pytest.mark.parametrize("convention", ["", "amdgpu_kernel"])
def test_functions_that_are_left_out_crash_no_pass(pycheck, write, convention):
    body = '"frame-pointer"="all" { ret void }'
    module = "".join(f"  define {convention} void @{name}() {body}\n" for name in ("bad", "good"))
    frame = "machineFunctionInfo: {stackPtrOffsetReg: $sgpr32, frameOffsetReg: $sgpr33}\n"
    functions = (
        f"---\nname: {name}\ntracksRegLiveness: true\n{frame}body: |\n  bb.0:\n    {code}\n...\n"
        for name, code in (("bad", "S_ENDPGM 0, implicit $vgpr9"), ("good", "S_ENDPGM 0"))
    )
    file = write("in.mir", f"--- |\n{module}...\n{''.join(functions)}")
    outcome = pycheck("verify", file, "--pass", "prologepilog", "--mcpu", "gfx942", "--llvm", 22)
    assert outcome.verdicts == {"bad": "error", "good": "pass"}


def test_run_names_an_unknown_pin_without_a_traceback(pycheck, write):
    outcome = pycheck("run", write("a.mir", "# RUN: llc %s\n"), "--llvm", 99)
    assert outcome.text.startswith("error: '99' is neither a pin nor a folder")
