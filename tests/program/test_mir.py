import contextlib
from textwrap import indent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pycheck.base.errors import InputError
from pycheck.isa.registers import describe
from pycheck.isa.targets import parse_target
from pycheck.llvm.invocation import Invocation
from pycheck.llvm.pipeline import reprint
from pycheck.program.mir import read_mir
from pycheck.program.mir.documents import keep_functions

TARGET = parse_target("gfx942")

SAMPLE = """\
--- |
  define amdgpu_kernel void @sample(ptr addrspace(3) %p) #0 { ret void }
  attributes #0 = { nounwind "target-features"="-xnack" }
  !0 = distinct !{!0}
  !1 = distinct !{!1, !0}
  !2 = !{!1}
...
---
name: sample
stack:
  - { id: 0, size: 8, alignment: 4, offset: 16 }
body: |
  bb.0:
    ; a comment
    S_CMP_EQ_U32 $sgpr0, 0, implicit-def $scc
    S_CBRANCH_SCC1 %bb.2, implicit $scc
    S_BRANCH %bb.1

  bb.1:
    $vgpr1 = DS_READ_B32_gfx9 $vgpr0, 8, 0, implicit $exec :: (volatile load (s32) from %ir.p + 8, !alias.scope !2, addrspace 3)
    $vgpr2 = V_MOV_B32_e32 %stack.0, implicit $exec
    S_WAITCNT 49279

  bb.2:
    S_ENDPGM 0, implicit $vgpr1
...
"""  # noqa: E501


def function(*lines, target=TARGET):
    body = indent("\n".join(lines), "    ")
    return read_mir(f"---\nname: f\nbody: |\n  bb.0:\n{body}\n...\n", "f.mir", target).functions[0]


def first(*lines, **options):
    return next(function(*lines, **options).instructions())


def shape(text):
    (read,) = read_mir(text, "sample.mir", TARGET).functions
    edges = {block.name: [other.name for other in block.successors] for block in read.blocks}
    code = [
        (item.opcode.name, item.defs, item.uses, item.immediate("simm16"))
        for item in read.instructions()
    ]
    return edges, code


def test_a_function_with_its_module():
    (read,) = read_mir(SAMPLE, "sample.mir", TARGET).functions
    assert (read.is_entry, read.calling_convention, read.line) == (True, "amdgpu_kernel", 8)
    assert read.target.xnack is False
    assert (read.frame.objects[0].offset, read.frame.objects[0].size) == (16, 8)
    load = read.blocks[2].instructions[0]
    assert (load.line, load.register("addr").name, load.immediate("offset")) == (20, "v0", 8)
    (access,) = load.memory
    assert (access.loads, access.bits, access.pointer, access.offset) == (True, 32, "%ir.p", 8)
    assert (access.flags, access.address_space) == ({"volatile"}, 3)
    assert access.alias_scopes == {("!0", "!1")}


def test_a_block_ends_at_each_branch():
    assert shape(SAMPLE)[0] == {
        "bb.0": ["bb.2", "bb.0+1"],
        "bb.0+1": ["bb.1"],
        "bb.1": ["bb.2"],
        "bb.2": [],
    }


@pytest.mark.parametrize("major", [19, 22, 23, 24])
def test_what_each_build_prints_reads_as_what_was_written(pinned, major):
    printed = reprint(pinned(major), Invocation(mcpu="gfx942"), SAMPLE, 60)
    assert shape(printed.stdout) == shape(SAMPLE)


def test_writes_come_from_the_opcode():
    stale = first("$vgpr0 = V_MOV_B32_e32 0, implicit $exec, implicit-def $vgpr0_vgpr1")
    assert describe(stale.defs) == "v0"
    assert describe(first("$sgpr0 = S_ADD_U32 $sgpr1, 1").defs) == "scc, s0"


def test_a_nop_and_the_end_keep_their_implicit_operands():
    nop = first("S_NOP 0, implicit-def $vgpr6, implicit $sgpr2_sgpr3")
    assert (describe(nop.defs), describe(nop.uses)) == ("v6", "s[2:3]")
    assert describe(first("S_ENDPGM 0, implicit $vgpr4_hi16").uses) == "v4.h"


@pytest.mark.parametrize("sources", ["8, {a}, 8, {a}, 8, {c}", "{a}, {a}, 8, {c}"])
def test_roles_are_found_in_each_versions_operand_list(sources):
    a, c = ("$" + "_".join(f"vgpr{start + i}" for i in range(8)) for start in (0, 8))
    line = f"{c} = V_WMMA_F32_16X16X32_F16_w32_twoaddr {sources.format(a=a, c=c)}, 0, 0, 0, 0"
    wmma = first(line, target=parse_target("gfx1250"))
    assert (wmma.register("src1").name, wmma.register("src2").name) == ("v[0:7]", "v[8:15]")


def test_an_implicit_vcc_is_the_waves_own_mask():
    assert describe(first("S_NOP 0, implicit $vcc").uses) == "vcc"
    assert (
        describe(first("S_NOP 0, implicit $vcc", target=parse_target("gfx1100")).uses) == "vcc_lo"
    )


def test_bundles():
    head, inner, after = function(
        "BUNDLE implicit-def $vgpr0 {", "S_NOP 0", "}", "S_NOP 1"
    ).instructions()
    assert (head.bundle, inner.bundle, after.bundle, head.defs) == (head, head, None, 0)


def test_virtual_registers_overlap_by_subregister():
    whole, part, other = function(
        "%0:vreg_64 = IMPLICIT_DEF", "%1:vgpr_32 = COPY %0.sub1", "%2:vgpr_32 = COPY %0.sub0"
    ).instructions()
    assert part.uses | other.uses == whole.defs
    assert not part.uses & other.uses
    assert not part.defs & whole.defs


def test_a_subregister_index_may_list_halves_with_gaps():
    whole, copy = function(
        "%0:vreg_96 = IMPLICIT_DEF", "S_NOP 0, implicit %0.hi16_sub2_lo16_sub2_hi16"
    ).instructions()
    assert copy.uses * 0b111111 == whole.defs * 0b110010


@pytest.mark.parametrize(
    ("line", "doubt"),
    [
        ("$vgpr0 = V_FROB_B32_e32 0", "unknown opcode V_FROB_B32_e32"),
        ("$vgpr0 = V_MOV_B32_e32 0, 1, 2", "fit no known form"),
        ("S_SETPC_B64 $sgpr4_sgpr5", "unresolved indirect branch"),
    ],
)
def test_what_is_not_understood_is_named(line, doubt):
    (found,) = function(line).doubts
    assert doubt in found.message
    assert found.line == 5


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("$vgpr0 = V_MOV_B32_e32 $vgpr2000", "there is no register"),
        ("$vgpr0_vgpr2 = IMPLICIT_DEF", "unknown register"),
        ("S_BRANCH %bb.7", "there is no block bb.7"),
        ("$vgpr0 =", "expected an instruction"),
        ("S_WAITCNT .Vmcnt_99", "cannot wait for"),
        ("BUNDLE {", "not closed"),
        ("S_NOP 0 :: (load (s32", "brackets"),
    ],
)
def test_malformed_lines_are_errors_with_their_line(line, message):
    with pytest.raises(InputError, match=f"f.mir:5: .*{message}"):
        function(line)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("---\nname: f\nstack: [{id: 0\nbody: |\n", "4: malformed YAML"),
        ("---\nname: f\nstack: 3\n", "1: .* are malformed"),
        ("---\nbody: |\n  bb.0:\n", "1: a MIR function needs a `name:`"),
        ("---\nname: f\n---\nname: f\n", "3: function f is defined twice"),
        ("---\nname: f\nx: " + "[" * 100 + "]" * 100, "3: the YAML is past the limit"),
    ],
    ids=range(5),
)
def test_malformed_documents_are_errors_with_their_line(text, message):
    with pytest.raises(InputError, match=f"f.mir:{message}"):
        read_mir(text, "f.mir", TARGET)


def test_keeping_some_functions():
    text = "".join(f"---\nname: {name}\nbody: |\n  bb.0:\n    S_NOP 0\n...\n" for name in "abc")
    kept = read_mir(keep_functions(text, {"a", "c"}), "f.mir", TARGET)
    assert [item.name for item in kept.functions] == ["a", "c"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.integers(0, len(SAMPLE)), st.integers(0, 12), st.text('$%.,:()"{}[]=-_ \n01abS', max_size=4)
)
def test_damaged_text_is_read_or_refused_but_never_crashes(place, length, insert):
    with contextlib.suppress(InputError):
        program = read_mir(SAMPLE[:place] + insert + SAMPLE[place + length :], "f.mir", TARGET)
        for block in (block for read in program.functions for block in read.blocks):
            assert all(block in other.predecessors for other in block.successors)
