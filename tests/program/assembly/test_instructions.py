"""Each line of assembly must read as the MIR that `llc` prints it from."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pycheck.base.errors import InputError
from pycheck.isa.targets import parse_target
from pycheck.program.assembly.expressions import evaluate
from pycheck.program.mir import read_mir

V01, V23, V45 = "$vgpr0_vgpr1", "$vgpr2_vgpr3", "$vgpr4_vgpr5"
RSRC = "$sgpr0_sgpr1_sgpr2_sgpr3"

TWINS = {
    "gfx942": [
        ("v_add_f32_e32 v0, 1.0, v1", "$vgpr0 = V_ADD_F32_e32 1065353216, $vgpr1"),
        ("V_ADD_F32 V0, S1, V1", "$vgpr0 = V_ADD_F32_e32 $sgpr1, $vgpr1"),
        ("v_add_f32 v0, v1, s1", "$vgpr0 = V_ADD_F32_e64 0, $vgpr1, 0, $sgpr1, 0, 0"),
        (
            "v_add_f32 v0,-|v1|,neg(2.0) clamp div:2",
            "$vgpr0 = V_ADD_F32_e64 3, $vgpr1, 1, 1073741824, 1, 3",
        ),
        ("v_add_f16 v0, -0.5, v1", "$vgpr0 = V_ADD_F16_e32 47104, $vgpr1"),
        ("v_rcp_f64 v[0:1], 0x40240000", f"{V01} = V_RCP_F64_e32 4621819117588971520"),
        ("v_mov_b32 v0, 0xfffffff0", "$vgpr0 = V_MOV_B32_e32 -16"),
        ("s_movk_i32 s0, 0x8000", "$sgpr0 = S_MOVK_I32 -32768"),
        ("v_fmac_f32 v0, v1, v2", "$vgpr0 = V_FMAC_F32_e32 $vgpr1, $vgpr2, $vgpr0"),
        ("v_cmp_eq_u32 vcc, 0, v1", "V_CMP_EQ_U32_e32 0, $vgpr1"),
        ("v_cmp_eq_u32 s[0:1], 0, v1", "$sgpr0_sgpr1 = V_CMP_EQ_U32_e64 0, $vgpr1"),
        ("v_swap_b32 v0, v1", "$vgpr0, $vgpr1 = V_SWAP_B32 $vgpr1, $vgpr0"),
        ("v_accvgpr_read v0, a16", "$vgpr0 = V_ACCVGPR_READ_B32_e64 $agpr16"),
        (
            "v_pk_add_f32 v[0:1], v[2:3], v[4:5] op_sel:[0,1] neg_hi:[1,0]",
            f"{V01} = V_PK_ADD_F32 10, {V23}, 12, {V45}, 0, 0, 0, 0, 0",
        ),
        (
            "v_add_u32_sdwa v0, sext(v1), v2 dst_unused:UNUSED_PAD src0_sel:BYTE_0",
            "$vgpr0 = V_ADD_U32_sdwa 16, $vgpr1, 0, $vgpr2, 0, 6, 0, 0, 6",
        ),
        (
            "v_mov_b32 v0, v1 quad_perm:[1, 0, 3, 2] row_mask:0 bound_ctrl:0",
            "$vgpr0 = V_MOV_B32_dpp $vgpr0, $vgpr1, 177, 0, 15, 1",
        ),
        (
            "v_mfma_f32_4x4x4f16 acc[0:3], v[0:1], v[2:3], 0 blgp:2",
            f"$agpr0_agpr1_agpr2_agpr3 = V_MFMA_F32_4X4X4F16_e64 {V01}, {V23}, 0, 0, 0, 2",
        ),
        (
            "buffer_atomic_add v0, v1, s[0:3], 0 offen offset:8 sc0",
            f"$vgpr0 = BUFFER_ATOMIC_ADD_OFFEN_RTN $vgpr0, $vgpr1, {RSRC}, 0, 8, 1",
        ),
        (
            "buffer_atomic_add v0, off, s[0:3], s4 sc1",
            f"BUFFER_ATOMIC_ADD_OFFSET $vgpr0, {RSRC}, $sgpr4, 0, 16",
        ),
        (
            "buffer_load_dword v1, [s0, s1, s2, s3], 0 offen lds",
            f"BUFFER_LOAD_DWORD_LDS_OFFEN $vgpr1, {RSRC}, 0, 0, 0, 0",
        ),
        (
            "global_load_dword v0, v1, s[0:1] offset:-4",
            "$vgpr0 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, $vgpr1, -4, 0",
        ),
        ("ds_read_b32 v0, v1 offset:4 * 4", "$vgpr0 = DS_READ_B32_gfx9 $vgpr1, 16, 0"),
        ("s_waitcnt vmcnt(17), lgkmcnt(2)", "S_WAITCNT 17009"),
        ("s_getreg_b32 s0, hwreg(HW_REG_MODE, 4, 2)", "$sgpr0 = S_GETREG_B32 2305"),
    ],
    "gfx1100": [
        ("v_cndmask_b32 v0, v1, v2, vcc_lo", "$vgpr0 = V_CNDMASK_B32_e32 $vgpr1, $vgpr2"),
        (
            "v_add_f16_e64 v0.h, v1.h, v2.l op_sel:[1,0,1]",
            "$vgpr0_hi16 = V_ADD_F16_t16_e64 0, $vgpr1_hi16, 0, $vgpr2_lo16, 0, 0, 0",
        ),
        (
            "v_dual_mov_b32 v0, 0 :: v_dual_fmac_f32 v1, v2, v3",
            "$vgpr0, $vgpr1 = V_DUAL_MOV_B32_e32_X_FMAC_F32_e32_gfx11 0, $vgpr2, $vgpr3, $vgpr1",
        ),
        ("s_waitcnt_depctr depctr_va_vdst(0)", "S_WAITCNT_DEPCTR 3999"),
        (
            "s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_1)",
            "S_DELAY_ALU 146",
        ),
        ("s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)", "S_SENDMSG 3"),
        ("s_load_b32 s0, s[0:1], null", "$sgpr0 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0"),
    ],
    "gfx1250": [
        (
            "global_atomic_add_u32 v0, v[2:3], v1, off th:TH_ATOMIC_RETURN scope:SCOPE_DEV",
            f"$vgpr0 = GLOBAL_ATOMIC_ADD_RTN {V23}, $vgpr1, 0, 17",
        ),
        (
            "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v2, v3",
            "$vgpr0, $vgpr2 = V_DUAL_MOV_B32_e32_X_MOV_B32_e32_e96_gfx1250 $vgpr1, $vgpr3",
        ),
        ("s_mov_b64 s[0:1], src_shared_base", "$sgpr0_sgpr1 = S_MOV_B64 $src_shared_base"),
        ("; wait_asyncmark(2)", "WAIT_ASYNCMARK 2"),
        ("; implicit-def: $vgpr2_vgpr3", f"{V23} = IMPLICIT_DEF"),
    ],
}


def facts(instruction):
    roles = {role: o.register or o.value for role, o in instruction.roles.items()}
    named = {role: value for role, value in roles.items() if value}
    return instruction.opcode.name, named, instruction.defs, instruction.uses


@pytest.mark.parametrize(
    ("mcpu", "line", "twin"), [(mcpu, *pair) for mcpu, pairs in TWINS.items() for pair in pairs]
)
def test_reads_as_its_mir_twin(function, mcpu, line, twin):
    mir = read_mir(f"name: f\nbody: |\n  bb.0:\n    {twin}\n", "f.mir", parse_target(mcpu))
    assert facts(next(function(line, mcpu).instructions())) == facts(
        next(mir.functions[0].instructions())
    )


def test_symbols_have_the_value_that_they_have_on_that_line(function):
    use = "v_mov_b32 v[base + 1], late\n"
    code = function(f".set base, 4\n{use}base = base * 2 // again\n{use}.equ late, base | 1 + 1\n")
    assert [(str(i.register("vdst")), i.immediate("src0")) for i in code.instructions()] == [
        ("v5", 10),
        ("v9", 10),
    ]


def test_one_file_s_symbols_do_not_leak_into_the_next(function):
    for value in (1, 2):
        assert next(function(f"n = {value}\ns_nop n").instructions()).immediate("simm16") == value


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("v_add_f32 v0, v1", "too many or too few operands"),
        ("v_mov_b32 v[x], 0", "not set to a number"),
        ("s_nop count", "not a number"),
        ("s_branch 1e999", "whole number"),
        ("v_mov_b32 v0, s[200:201]", "no register"),
        ("v_mov_b32 v0, (1", "brackets"),
        ("v_mov_b32 v0, 1/0", "division by zero"),
        (f"v_mov_b32 v0, {'(' * 99}1{')' * 99}", "nested more than"),
        ("v_mov_b32 v0, [v0, [v1, [v2]]]", "consecutive registers"),
        ("s_waitcnt lgkmcnt(16)", "cannot wait for lgkmcnt"),
        ("s_wait_loadcnt 0", "gfx942 has no such instruction"),
        ("<html>", "not AMDGPU assembly"),
    ],
)
def test_a_line_that_no_assembler_takes_is_an_error(function, line, problem):
    with pytest.raises(InputError, match=f"k.s:2: .*{problem}"):
        function(f"s_nop 0\n{line}\ns_endpgm")


@pytest.mark.parametrize(
    ("line", "doubt"),
    [
        ("v_from_the_future v0, {1}", "v_from_the_future: the opcode is not known"),
        ("v_mov_b32 v0, v1 novel:1", "no encoding"),
        (".long 0x7e000000", ".long stands in the code"),
    ],
)
def test_what_a_newer_assembler_may_take_is_a_doubt(function, line, doubt):
    (found,) = function(f"s_nop 0\n{line}\ns_endpgm").doubts
    assert found.line == 2
    assert doubt in found.message


expressions = st.recursive(
    st.integers(0, 999).map(str),
    lambda inner: st.tuples(inner, st.sampled_from("+-*&|^"), inner).map(
        "({0[0]} {0[1]} {0[2]})".format
    ),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(expressions)
def test_bracketed_expressions_have_python_s_value(text):
    assert evaluate(text, lambda _: None) == eval(text)


def test_precedence_and_number_forms_are_the_assembler_s():
    texts = ["1 + 2 & 2", "2 > 1", "-7 / 2", "010 + 0b11 + 0ffh", "-1 >> 60", "max(1, 3, 2)"]
    assert [evaluate(text, lambda _: None) for text in texts] == [3, -1, -3, 266, 15, 3]
