import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pycheck.base.errors import PycheckError
from pycheck.llvm.process import run_tool
from pycheck.llvm.spelling import (
    Inexpressible,
    canonical_pass,
    require,
    translate,
    translate_triple,
    why_inexpressible,
)

MAJORS = range(19, 25)


def vgprs(first, count):
    return "$" + "_".join(f"vgpr{number}" for number in range(first, first + count))


def function(*lines, keys="", checks=None):
    """Unless told otherwise, the test expects each instruction back as it was written."""
    comments = [f"; CHECK: {line}" for line in (lines if checks is None else checks)]
    body = "".join(f"    {line}\n" for line in [*comments, *lines])
    return f"# RUN: llc\n\n---\nname: f\n{keys}body: |\n  bb.0:\n{body}...\n"


def command(mcpu="gfx1100", run_pass="none", *more):
    return ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={mcpu}", f"-run-pass={run_pass}", *more]


def run(build, argv, text, language="mir"):
    translation = translate(build, argv, text)
    if language == "mir":
        assert translation.text.count("\n") == text.count("\n")
    words = [build.tool("llc"), *translation.argv, f"-x={language}", "-o=-"]
    done = run_tool(words, input=translation.text, timeout=60)
    assert done.status == 0, done.stderr
    return translation, done.stdout


def instructions(output):
    return [line.strip() for line in output.partition("bb.0:")[2].split("\n") if line.strip(" .")]


def wmma(modifier):
    a, b, c = vgprs(8, 8), vgprs(16, 8), vgprs(0, 8)
    return (
        f"early-clobber {c} = V_WMMA_F32_16X16X32_F16_w32_twoaddr "
        f"{modifier}{a}, {modifier}{b}, 8, {c}, 0, 0, 0, 0, implicit $exec"
    )


def tensor_load(suffix):
    wide = "_".join(f"sgpr{number}" for number in range(4, 12))
    return (
        f"TENSOR_LOAD_TO_LDS_{suffix} $sgpr0_sgpr1_sgpr2_sgpr3, ${wide}, 0, 0, "
        "implicit-def $tensorcnt, implicit $exec, implicit $tensorcnt"
    )


def lds_load(is_async):
    return f"GLOBAL_LOAD_LDS_DWORD $vgpr0_vgpr1, 4, 0, {is_async}implicit $m0, implicit $exec"


def scaled_load(cpol):
    return f"$vgpr1 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, $vgpr0, 2048, {cpol}, implicit $exec"


def inline_asm(*flags):
    return 'INLINEASM &"; imm, reguse", {}, {}, def $vgpr0, {}, 5, {}, $sgpr0_sgpr1'.format(*flags)


NUMBERED = ["1 /* sideeffect attdialect */", "1245194 /* regdef:VGPR_32 */", "13 /* imm */"]
ROUND_TRIPS = {
    "old wmma": ("gfx1250", [wmma("8, "), wmma("0, ").replace("0, 0, 0, 0", "0, 1, 0, 0")]),
    "new wmma": ("gfx1250", [wmma("")]),
    "old tensor load": ("gfx1250", [tensor_load("D2")]),
    "new tensor load": ("gfx1250", [tensor_load("d2")]),
    "old scaled offset": ("gfx1250", [scaled_load(2048), scaled_load(1)]),
    "new scaled offset": ("gfx1250", [scaled_load(512 + 8)]),
    "old lds load": ("gfx942", [lds_load("")]),
    "new lds load": ("gfx942", [lds_load("0, ")]),
    "numbered waits": ("gfx1100", ["S_WAITCNT 1015", "S_WAITCNT_DEPCTR 65438", "S_WAITCNT -1"]),
    "named waits": ("gfx90a", ["S_WAITCNT .Vmcnt_35_Lgkmcnt_0", "S_WAITCNT_soft .AllOff"]),
    "named gfx12 waits": (
        "gfx1200",
        ["S_WAIT_LOADCNT_DSCNT .Loadcnt_1_Dscnt_2", "S_WAITCNT_DEPCTR .VaVdst_0_SaSdst_0"],
    ),
    "numbered asm": ("gfx90a", [inline_asm(*NUMBERED, "2818057 /* reguse:SReg_64 */")]),
    "named asm": (
        "gfx90a",
        [inline_asm("sideeffect attdialect", "regdef:VGPR_32", "imm", "reguse:SReg_64")],
    ),
}


@pytest.mark.parametrize("major", MAJORS)
@pytest.mark.parametrize("case", ROUND_TRIPS)
def test_either_spelling_runs_on_each_build_and_comes_back_as_written(pinned, major, case):
    mcpu, lines = ROUND_TRIPS[case]
    if mcpu == "gfx1250" and major < 21:
        with pytest.raises(Inexpressible, match="has no processor gfx1250"):
            translate(pinned(major), command(mcpu), function(*lines))
        return
    translation, output = run(pinned(major), command(mcpu, "machineverifier"), function(*lines))
    assert instructions(translation.restore(output)) == lines
    assert bool(translation.notes) == (instructions(output) != lines)


@pytest.mark.parametrize("major", [21, 24])
@pytest.mark.parametrize("case", ROUND_TRIPS)
def test_windows_line_ends_change_nothing(pinned, major, case):
    mcpu, lines = ROUND_TRIPS[case]
    argv = command(mcpu, "none", "-mattr=-xnack")
    text = function(*lines, keys="machineFunctionInfo:\n  minNumAGPRs: 0\n")
    translation, output = run(pinned(major), argv, text.replace("\n", "\r\n"))
    assert instructions(translation.restore(output)) == lines


@pytest.mark.parametrize("major", [19, 22, 24])
def test_inline_asm_keeps_its_register_classes(pinned, major):
    _, output = run(pinned(major), command(), function(*ROUND_TRIPS["numbered asm"][1]))
    assert re.findall(r"reg(?:def|use):(\w+)", output) == ["VGPR_32", "SReg_64"]


@settings(derandomize=True, deadline=None, max_examples=6)
@given(st.sampled_from(["gfx900", "gfx1010", "gfx1030", "gfx1100"]), st.randoms())
def test_waits_are_named_and_numbered_as_llvm_does_it(pinned, mcpu, random):
    opcodes = ["S_WAITCNT"] + ["S_WAITCNT_DEPCTR"] * (mcpu != "gfx900")
    values = [random.getrandbits(16) | random.getrandbits(16) for _ in range(50)]
    numbered = function(*(f"{name} {value}" for name in opcodes for value in values))
    named = instructions(run(pinned(24), command(mcpu), numbered)[1])
    translation, output = run(pinned(21), command(mcpu), function(*named, checks=named[:1]))
    assert instructions(translation.restore(output)) == named
    assert instructions(run(pinned(24), command(mcpu), function(*instructions(output)))[1]) == named


@pytest.mark.parametrize("major", [22, 24])
@pytest.mark.parametrize("cpol", [2048, 512])
def test_an_offset_stays_scaled(pinned, major, cpol):
    argv = [*command("gfx1250")[:2], "-start-after=branch-relaxation"]
    assert "scale_offset" in run(pinned(major), argv, function(scaled_load(cpol)))[1]


def test_a_different_wait_is_never_shown_as_the_expected_one(pinned):
    text = function("S_WAITCNT .Vmcnt_1", "S_WAITCNT .Vmcnt_0", checks=["S_WAITCNT 3952"])
    translation, output = run(pinned(24), command("gfx900"), text)
    assert instructions(translation.restore(output)) == ["S_WAITCNT 3953", "S_WAITCNT 3952"]


@pytest.mark.parametrize(("major", "immediate"), [(21, 0x0FFF), (22, 0x0F9F)])
def test_unused_bits_are_set_as_the_build_sets_them(pinned, major, immediate):
    text = translate(pinned(major), command(), function("S_WAITCNT_DEPCTR .VaVdst_0")).text
    assert f"    S_WAITCNT_DEPCTR {immediate}\n" in text
    assert "; CHECK: S_WAITCNT_DEPCTR .VaVdst_0\n" in text


@pytest.mark.parametrize(
    ("major", "mcpu", "text"),
    [
        (22, "gfx942", function(lds_load("1, "))),
        (24, "gfx1250", function(wmma("9, "))),
        (21, "gfx1100", function(keys="machineFunctionInfo: {isWholeWaveFunction: true}\n")),
    ],
)
def test_what_would_change_meaning_is_not_translated(pinned, major, mcpu, text):
    with pytest.raises(Inexpressible):
        translate(pinned(major), command(mcpu), text)


@pytest.mark.parametrize(("source", "other"), [(24, 19), (24, 21), (24, 22), (19, 24), (22, 20)])
def test_a_full_dump_of_one_build_is_read_by_another(pinned, source, other):
    ir = """
    define void @f(ptr addrspace(1) nocapture %p, i32 inreg %a) {
      %x = load <2 x i32>, ptr addrspace(1) %p
      %y = call i32 @llvm.ctpop.i32(i32 %a)
      store i32 %y, ptr addrspace(1) %p
      ret void
    }"""
    for stop in ("finalize-isel", "post-RA-hazard-rec"):
        _, dump = run(pinned(source), [*command()[:2], f"-stop-after={stop}"], ir, "ir")
        assert "GLOBAL_STORE_DWORD" in run(pinned(other), command(), dump)[1]


@pytest.mark.parametrize("major", MAJORS)
def test_pass_names(pinned, major):
    argv = [*command(run_pass="prolog-epilog,postrapseudos"), "--run-pass", "post-ra-pseudos"]
    translation, _ = run(pinned(major), argv, function("S_ENDPGM 0"))
    frame = "prologepilog" if major < 23 else "prolog-epilog"
    pseudos = "postrapseudos" if major < 24 else "post-ra-pseudos"
    assert translation.argv[2:] == [f"-run-pass={frame},{pseudos}", "--run-pass", pseudos]
    assert canonical_pass(frame) == "prologepilog"


def test_only_what_another_build_has_is_a_reason_to_skip(pinned):
    build = pinned(21)
    with pytest.raises(Inexpressible, match="no pass si-post-ra-16bit-mov-folding"):
        translate(build, command(run_pass="si-post-ra-16bit-mov-folding"), "")
    with pytest.raises(Inexpressible):
        require(build, command(run_pass="prolog-epilog"), "")
    with pytest.raises(PycheckError, match="did you mean 'gfx1250'") as caught:
        translate(build, command("gfx12500"), "")
    assert not isinstance(caught.value, Inexpressible)
    assert translate(build, command(run_pass="pro-logepilog"), "").notes == ()

    def refusal(line, *flags):
        words = [build.tool("llc"), *command("gfx1250"), *flags, "-x=mir", "-o=-"]
        return why_inexpressible(build, run_tool(words, input=function(line), timeout=60).stderr)

    assert refusal("ASYNCMARK") == "LLVM 21 has no opcode ASYNCMARK"
    assert refusal("S_NOP 0, implicit $vgpr300") == "LLVM 21 has no register vgpr300"
    assert "no option" in refusal("S_NOP 0", "-amdgpu-expert-scheduling-mode")
    assert refusal("S_NOPE 0") is refusal("S_NOP 0, implicit $vgpr2000") is None
    assert refusal("S_NOP 0", "-no-such-option") is None
    unported = "unknown pass name 'si-insert-waitcnts'"
    assert "for -passes" in why_inexpressible(pinned(19), unported)
    assert why_inexpressible(pinned(24), unported) is None


def test_a_triple_with_a_processor_in_it(pinned):
    target = '.amdgcn_target "amdgpu9.0a-amd-amdhsa-unknown-gfx90a"'
    ir = f"; CHECK: {target}\ndefine void @f() {{ ret void }}"
    argv = ["-mtriple", "amdgpu9.0a-amd-amdhsa"]
    translation, output = run(pinned(22), argv, ir, "ir")
    assert translation.argv == ["-mtriple", "amdgcn-amd-amdhsa", "-mcpu=gfx90a"]
    assert target in translation.restore(output)
    assert run(pinned(23), argv, ir, "ir")[0].notes == ()
    assembler = translate_triple(pinned(22), ["-triple=amdgpu12.50"], "")
    assert assembler.argv == ["-triple=amdgcn", "-mcpu=gfx1250"]


@pytest.mark.parametrize("major", [22, 24])
@pytest.mark.parametrize("module", ["", "--- |\n  define void @f() { ret void } ; note\n...\n"])
@pytest.mark.parametrize("sign", "+-")
def test_xnack_decides_whether_a_clause_is_broken(pinned, major, module, sign):
    text = module + function(
        "$sgpr0 = S_LOAD_DWORD_IMM $sgpr2_sgpr3, 0, 0",
        "$sgpr2 = S_LOAD_DWORD_IMM $sgpr4_sgpr5, 0, 0",
    )
    argv = command("gfx90a", "post-RA-hazard-rec", f"-mattr={sign}xnack")
    assert ("S_NOP 0" in run(pinned(major), argv, text)[1]) == (sign == "+")


@pytest.mark.parametrize("major", [22, 24])
@pytest.mark.parametrize("as_flag", [False, True])
def test_xnack_reaches_the_target_id(pinned, major, as_flag):
    flag = '!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"amdgpu.xnack", i32 0}'
    ir = "define void @f() {\nbody:\n  ret void\n}\n" + flag * as_flag
    argv = command("gfx90a")[:2] + ["-mattr=-xnack"] * (not as_flag)
    assert 'gfx90a:xnack-"' in run(pinned(major), argv, ir, "ir")[1]


@pytest.mark.parametrize("major", [22, 24])
@pytest.mark.parametrize("domain", ["", ', !"named"', ", i1 false", ', i1 false, !"named"'])
def test_alias_domains(pinned, major, domain):
    ir = f"""
    define void @f(ptr addrspace(1) %p) {{
      store i32 0, ptr addrspace(1) %p, !alias.scope !0, !other !3
      ret void
    }}
    !0 = !{{!1}}
    !1 = distinct !{{!1, !2, !"scope"}}
    !2 = distinct !{{!2{domain}}}
    !3 = distinct !{{!3, !4}}
    !4 = !{{!"not a domain"}}"""
    translation, _ = run(pinned(major), command()[:2], ir, "ir")
    assert ("i1 false" in translation.text) == (major == 24)
    assert translation.text.endswith('!{!"not a domain"}')


def test_implicit_operands_and_bundle_headers(pinned):
    text = function(
        "SI_KILL_F32_COND_IMM_PSEUDO $vgpr0, 0, 2, implicit-def $vcc, implicit $exec",
        "BUNDLE implicit-def $sgpr0, implicit-def $sgpr0_lo16, implicit-def $sgpr0_hi16 {",
        "  $sgpr0 = S_MOV_B32 0",
        "}",
    )
    assert len(run(pinned(24), command("gfx900"), text)[0].notes) == 2
    assert run(pinned(22), command("gfx900"), text)[0].notes == ()


def test_the_allocators_note_is_hidden_only_from_tests_that_do_not_know_it(pinned):
    line = "$sgpr0 = lr-split COPY $sgpr1"
    assert "$sgpr0 = COPY $sgpr1" in run(pinned(22), command(), function(line))[1]
    assert translate(pinned(24), command(), function(line)).restore(line) == line
    assert translate(pinned(24), command(), function()).restore(line) == "$sgpr0 = COPY $sgpr1"
