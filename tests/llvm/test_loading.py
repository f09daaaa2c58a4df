"""Every kind of file, and one function in all its forms."""

import re
import struct
import subprocess

import pytest

from pycheck.base.errors import InputError
from pycheck.checks.catalogue import judge
from pycheck.checks.waits import WaitPolicy
from pycheck.isa.pipes import is_issued
from pycheck.isa.targets import parse_target
from pycheck.llvm.loading import load_program

GFX942 = parse_target("gfx942")

KERNEL = """
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [%id, %entry], [%next, %loop]
  %sum = phi float [0.0, %entry], [%more, %loop]
  %at = getelementptr float, ptr addrspace(1) %p, i32 %i
  %x = load float, ptr addrspace(1) %at
  %root = call float @llvm.amdgcn.sqrt.f32(float %x)
  %more = fadd float %sum, %root
  %next = add i32 %i, 64
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  store float %more, ptr addrspace(1) %p
  ret void
}
"""

MACROS = """\
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.include "parts/load.inc"
.set i, 0
.rept 2
  LOAD first + i
  .set i, i + 1
.endr
.if .amdgcn.gfx_generation_number == 9
  v_not_in_any_assembler v0
.else
  s_wait_loadcnt 0
.endif
s_endpgm
"""


def no_build():
    raise AssertionError("plain text needs no build")


def written(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def findings(function):
    issued = [
        instruction.line for instruction in function.instructions() if is_issued(instruction.opcode)
    ]
    judgement = judge(function, ("hazards", "waits", "legality"), WaitPolicy())
    assert not judgement.doubts
    return {(finding.rule, issued.index(finding.line)) for finding in judgement.findings}


@pytest.mark.parametrize(
    ("major", "mcpu", "mattr"),
    [
        (22, "gfx942", ""),
        (24, "gfx950", ""),
        (22, "gfx1100", "+wavefrontsize64"),
        (23, "gfx1200", ""),
        (24, "gfx1250", ""),
    ],
)
def test_mir_assembly_and_object_have_the_same_findings(pinned, tmp_path, major, mcpu, mattr):
    build, target = pinned(major), parse_target(mcpu, mattr)

    def llc(source, name, *flags):
        flags += ("-mtriple=amdgcn-amd-amdhsa", f"-mcpu={mcpu}", f"-mattr={mattr}")
        argv = [build.tool("llc"), *flags, source, "-o", tmp_path / name]
        subprocess.run(argv, check=True, capture_output=True)
        return tmp_path / name

    mir = llc(written(tmp_path / "k.ll", KERNEL), "k.mir", "-stop-after=stack-frame-layout")
    unguarded = re.sub(r"(?m)^ +(S_NOP|V_NOP|S_WAIT).*\n", "", mir.read_text())
    mir.write_text(
        unguarded.replace("implicit-def $vcc_lo", "implicit-def $vcc")
    )  # as llc reads it
    assembly = llc(mir, "k.s", "-start-after=stack-frame-layout")
    encoded = llc(mir, "k.o", "-start-after=stack-frame-layout", "-filetype=obj")
    (first,) = load_program(mir, target, no_build).functions
    (second,) = load_program(assembly, None, no_build).functions
    (third,) = load_program(encoded, None, lambda: build).functions
    assert len(findings(first)) >= 2
    assert findings(first) == findings(second) == findings(third)
    assert (third.is_entry, third.target.wave_size) == (True, target.wave_size)

    with pytest.raises(InputError, match=f"is for {mcpu}, not gfx90a"):
        load_program(encoded, parse_target("gfx90a"), lambda: build)
    with pytest.raises(InputError, match=r"cannot read it|names no processor"):
        load_program(written(encoded, encoded.read_bytes()[:300]), None, lambda: build)


def test_a_descriptor_may_be_followed_by_constants_with_no_symbol(pinned, tmp_path):
    build, code = pinned(22), tmp_path / "k.o"
    source = written(tmp_path / "k.ll", KERNEL)
    assembly = subprocess.check_output(
        [build.tool("llc"), "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942", source, "-o", "-"]
    )
    assemble = [build.tool("llvm-mc"), "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj"]
    subprocess.run([*assemble, "-o", code], input=assembly + b".rodata\n.long 7\n", check=True)
    (kernel,) = load_program(code, None, lambda: build).functions
    assert kernel.is_entry


GENERATED = """\
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.macro LOAD to from
  global_load_dword \\to \\from off
.endm
.type k,@function
k:
start:
  s_getpc_b64 s[12:13]
  s_add_i32 s8, helper, 4
  s_add_u32 s12, s12, s8
  s_addc_u32 s13, s13, 0
  LOAD v4, v[0:1]
  s_swappc_b64 s[58:59], s[12:13]
  v_mov_b32 v5, v4
  s_endpgm
helper:
  s_setpc_b64 s[58:59]
.rodata
.amdhsa_kernel k
  .amdhsa_accum_offset 8
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 60
.end_amdhsa_kernel
"""


def test_a_load_stays_pending_through_a_subroutine_in_source_and_object(pinned, tmp_path):
    source, encoded = written(tmp_path / "k.s", GENERATED), tmp_path / "k.o"
    flags = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj"]
    subprocess.run([pinned(22).tool("llvm-mc"), *flags, source, "-o", encoded], check=True)
    for path in (source, encoded):
        (function,) = load_program(path, None, lambda: pinned(22)).functions
        assert (function.name, function.is_entry) == ("k", True)
        assert findings(function) == {("wait-read", 6)}


def test_a_bundle_gives_the_code_of_each_processor_or_of_the_one_asked_for(pinned, tmp_path):
    entries = {b"host-x86_64-unknown-linux": b""}
    for mcpu in ("gfx90a", "gfx942"):
        argv = [pinned(22).tool("llvm-mc"), "-triple=amdgcn", f"-mcpu={mcpu}", "-filetype=obj"]
        code = subprocess.run(argv, input=b"s_endpgm", capture_output=True, check=True).stdout
        entries[f"hipv4-amdgcn-amd-amdhsa--{mcpu}".encode()] = code
    head, body = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries)), b""
    for name, code in entries.items():
        head += struct.pack("<3Q", 4096 + len(body), len(code), len(name)) + name
        body += code
    path = written(tmp_path / "k.hsaco", head.ljust(4096, b"\0") + body)

    def processors(target):
        return [str(f.target) for f in load_program(path, target, lambda: pinned(22)).functions]

    assert (processors(None), processors(GFX942)) == (["gfx90a", "gfx942"], ["gfx942"])
    with pytest.raises(InputError, match="holds code for gfx90a, gfx942, not gfx950"):
        processors(parse_target("gfx950"))


def test_expanded_lines_keep_the_place_of_their_invocation(pinned, tmp_path):
    macro = 'first = 4\n.macro LOAD to:req // "one"\n  ds_read_b32 v[\\to], v0\n.endm\n'
    written(tmp_path / "parts" / "load.inc", macro)
    path = written(tmp_path / "my kernel.S", MACROS)
    (function,) = load_program(path, None, lambda: pinned(22)).functions
    assert [(i.line, i.opcode.base, str(i.register("vdst"))) for i in function.instructions()] == [
        (5, "DS_READ_B32", "v4"),
        (5, "DS_READ_B32", "v5"),
        (9, "v_not_in_any_assembler", "None"),
        (13, "S_ENDPGM", "None"),
    ]
    assert [doubt.line for doubt in function.doubts] == [9]


def test_a_macro_that_a_condition_left_undefined_is_an_instruction(pinned, tmp_path):
    path = written(tmp_path / "k.s", ".if 0\n.macro v_nop\n.endm\n.endif\nv_nop\n")
    (function,) = load_program(path, GFX942, lambda: pinned(22)).functions
    assert [instruction.opcode.base for instruction in function.instructions()] == ["V_NOP"]


def test_an_include_alone_needs_no_build(tmp_path):
    written(tmp_path / "end.inc", "s_endpgm\n")
    path = written(tmp_path / "k.s", 's_nop 0\n.include "end.inc"\n')
    (function,) = load_program(path, GFX942, no_build).functions
    assert [instruction.line for instruction in function.instructions()] == [1, 2]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (".rept 1000000000\ns_nop 0\n.endr", "past the limit"),
        (".macro again\nagain\n.endm\nagain", "nested more than"),
        ("s_nop 0\n.macro open\ns_nop 0", "k.s:2: no matching"),
        ('s_nop 0\n.include "k.s"', "k.s:2: .*nested more than 20 deep"),
        ('s_nop 0\n.include "lost.inc"', "k.s:2: the include lost.inc is missing"),
        (".macro bad\nv_mov_b32 v0\n.endm\n\nbad", "k.s:5: v_mov_b32: it has too many or too few"),
    ],
)
def test_bad_macros_are_errors(pinned, tmp_path, text, problem):
    with pytest.raises(InputError, match=problem):
        load_program(written(tmp_path / "k.s", text), GFX942, lambda: pinned(22))


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("k.s", " \n", "is empty"),
        ("k.s", b"\x01\x00\x02", "binary"),
        ("k.o", b"\x7fELF\x02", "cut off"),
        ("k.o", b"\x7fELF" + bytes(60), "another machine"),
        ("k.co", b"CCOB\x00", "clang-offload-bundler"),
        ("k.co", b"__CLANG_OFFLOAD_BUNDLE__\x09" + bytes(7), "cut off"),
        ("k.txt", KERNEL, "is LLVM IR"),
    ],
    ids=range(7),
)
def test_other_kinds_of_file_are_named(tmp_path, name, content, problem):
    with pytest.raises(InputError, match=problem):
        load_program(written(tmp_path / name, content), GFX942, no_build)


def test_a_bom_and_crlf_change_nothing(tmp_path):
    path = written(tmp_path / "k.amdgcn", "\ufeffk:\r\n\ts_nop 1\r\n\ts_endpgm")
    (function,) = load_program(path, GFX942, no_build).functions
    assert (function.name, [i.text for i in function.instructions()]) == (
        "k",
        ["s_nop 1", "s_endpgm"],
    )
