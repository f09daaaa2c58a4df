"""Whole files: their functions, targets and descriptors, as saved and as damaged."""

import pickle
from pathlib import Path

import pytest

from pycheck.base.errors import InputError
from pycheck.program.assembly import split_assembly

LISTING = (Path(__file__).parents[3] / "fuzz" / "seeds" / "listing-gfx1100.txt").read_text()
KERNEL = """\
\t.amdgcn_target "amdgcn-amd-amdhsa--gfx942:xnack-"
.set registers, 6
\t.text
\t.globl k
\t.type k,@function
k:
\ts_load_dword s0, s[0:1], 0x0
\ts_cbranch_scc0 .LBB0_1
\t;;#ASMSTART
\tv_mov_b32_e32 v[registers-1], s0
\t;;#ASMEND
.LBB0_1:
\ts_endpgm
\t.section .rodata,"a",@progbits
\t.amdhsa_kernel k
\t\t.amdhsa_next_free_vgpr registers + 2 // see a.b
\t.end_amdhsa_kernel
\t.text
\t.size k, .-k
\t.type f,@function
f:
\ts_setpc_b64 s[30:31]
\t.size f, .-f
\t.amdgpu_metadata
amdhsa.version: [1, 2]
\t.end_amdgpu_metadata
"""


def outline(functions):
    return [
        (f.is_entry, dict(f.attributes), [(i.line, i.opcode, i.defs) for i in f.instructions()])
        for f in functions
    ]


def test_functions_have_their_descriptors_and_the_file_s_target(functions):
    kernel, callee = functions(KERNEL, None)
    assert (kernel.name, kernel.is_entry, kernel.attributes) == ("k", True, {"next_free_vgpr": "8"})
    assert (callee.name, callee.is_entry, callee.line) == ("f", False, 21)
    assert (kernel.target.processor, kernel.target.xnack) == ("gfx942", False)
    assert [i.line for i in kernel.instructions() if "inline-asm" in i.flags] == [10]


@pytest.mark.parametrize(
    "saved",
    [
        KERNEL.upper(),
        KERNEL.replace("\t", "    ").replace(", ", ","),
        KERNEL.replace(" ", "\t"),
        KERNEL.replace("\n", " \n").rstrip(),
        KERNEL.replace("0x0\n", "0x0 // Größe /* s_nop 0\n").replace("s0\n", "s0 /* ; */ ; 注\n"),
        KERNEL.replace("\t.text\n\t.globl k", "/* s_nop 0\n*/ .globl k"),
    ],
)
def test_spelling_and_comments_change_nothing(functions, saved):
    assert outline(functions(saved, None)) == outline(functions(KERNEL, None))


def test_parts_can_be_read_in_another_process(functions):
    parts = split_assembly(KERNEL, "k.s", part_size=10)
    assert len(parts) > 1
    read = [function for part in parts for function in pickle.loads(pickle.dumps(part))()]
    assert outline(read) == outline(functions(KERNEL, None))


def test_labels_that_control_does_not_cross_start_functions(functions):
    found = functions("a:\ns_nop 0\nloop: s_cbranch_scc0 loop\ns_endpgm\n\nb:\ns_endpgm\n")
    assert [(function.name, function.line) for function in found] == [("a", 1), ("b", 6)]


@pytest.mark.parametrize(
    ("mcpu", "problem"),
    [("gfx950", "is for gfx942, not gfx950"), ("gfx942:xnack+", "is for gfx942:xnack-")],
)
def test_a_conflict_of_targets_is_an_error(functions, mcpu, problem):
    with pytest.raises(InputError, match=f"k.s:1: this code {problem}"):
        functions(KERNEL, mcpu)


@pytest.mark.parametrize("last", ["s[0:1], 0x0\n", ".LBB0_1\n", "\nk:\n", "registers + 2", "[1,"])
def test_a_file_that_is_cut_off_is_an_error(functions, last):
    with pytest.raises(InputError, match="cut off"):
        functions(KERNEL[: KERNEL.index(last) + len(last)])


@pytest.mark.parametrize(
    ("text", "mcpu", "problem"),
    [
        ("s_endpgm", None, "--mcpu"),
        ("; nothing\n.data\n.long 1", "gfx942", "holds no AMDGPU code"),
        (".type main,@function\nmain:\npushq %rbp\nret", "gfx942", "k.s:3: this is not AMDGPU"),
        ("#define N 4\ns_nop N", "gfx942", "k.s:1: run the C preprocessor"),
        ("a: s_nop 0\na: s_endpgm", "gfx942", "k.s:2: the label a is defined twice"),
        (f"s_nop {'0+' * 20_000}0", "gfx942", "longer than the limit"),
    ],
    ids=range(6),
)
def test_other_bad_files_name_the_cause(functions, text, mcpu, problem):
    with pytest.raises(InputError, match=problem):
        functions(text, mcpu)


@pytest.mark.parametrize("text", [LISTING, LISTING[LISTING.index("Disassembly") :]])
def test_a_listing_gets_its_control_flow_from_the_addresses(function, text):
    code = function(text, "gfx1100")
    assert {block.name: [s.name for s in block.successors] for block in code.blocks} == {
        "k": [".L18", "k+1"],
        "k+1": [".L1c"],
        ".L18": [".L1c"],
        ".L1c": [],
    }
    last = code.blocks[-1].instructions[0]
    assert last.text == "s_endpgm // 0x1c"
    assert "s_endpgm" in text.split("\n")[last.line - 1]


def test_code_that_has_lost_its_symbols_is_still_read(functions):
    rows = ["s_nop 0", "v_nop", "s_setpc_b64 s[30:31]", "s_setpc_b64 s[30:31]", "s_code_end"]
    stripped = "".join(f"\t{row} // {32 + 4 * n:012X}: BF800000\n" for n, row in enumerate(rows))
    found = functions(LISTING + stripped, "gfx1100")
    assert [(f.name, len(f.blocks[0].instructions)) for f in found[1:]] == [
        (".text+0x24", 2),
        (".text+0x2c", 1),
    ]
