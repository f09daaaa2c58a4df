"""Blocks, jumps through registers, VGPR banks and wave sizes."""

import pytest

from pycheck.base.errors import InputError

GET_ADDRESS = "s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, {}\ns_addc_u32 s1, s1, 0\n"


def edges(function):
    return {block.name: [s.name for s in block.successors] for block in function.blocks}


def opcodes(function):
    return [instruction.opcode.name for instruction in function.instructions()]


def test_branches_and_labels_make_blocks(function):
    code = function(
        "k:\n.Ltmp0:\ns_cbranch_scc0 done\n; %bb.1:\ns_nop 0\n.Ltmp1:\n"
        "1: s_cbranch_vccz 1b\ns_branch 1f\n1:\ndone: s_endpgm"
    )
    assert edges(code) == {
        "k": ["1#2", "bb.1"],
        "bb.1": ["1#1"],
        "1#1": ["1#1", "1#1+1"],
        "1#1+1": ["1#2"],
        "1#2": [],
    }


@pytest.mark.parametrize(
    ("mcpu", "jump"),
    [
        ("gfx942", GET_ADDRESS.format("(.LBB0_1-.Lpost_getpc0)&4294967295") + "s_setpc_b64 s[0:1]"),
        ("gfx942", "s_add_i32 s4, .LBB0_1, 4\n" + GET_ADDRESS.format("s4") + "s_setpc_b64 s[0:1]"),
        ("gfx1250", "s_add_pc_i64 .LBB0_1-.Lpost_addpc0"),
        ("gfx942", "s_setpc_b64 s[8:9] ; pycheck-targets: .LBB0_1"),
    ],
)
def test_a_long_branch_is_an_edge(function, mcpu, jump):
    code = function(f"k:\n{jump}\n.LBB0_1:\ns_endpgm", mcpu)
    assert (edges(code), code.doubts) == ({"k": [".LBB0_1"], ".LBB0_1": []}, [])


@pytest.mark.parametrize(
    "jump",
    [
        "s_setpc_b64 s[4:5]",
        GET_ADDRESS.format("table") + "s_add_u32 s0, s0, s9\ns_setpc_b64 s[0:1]",
        f"s_cbranch_scc0 join\n{GET_ADDRESS.format('table')}join: s_setpc_b64 s[0:1]",
        GET_ADDRESS.format("table") + "s_add_u32 s0, s0, s9\ns_swappc_b64 s[4:5], s[0:1]",
        "s_branch 2",
    ],
)
def test_a_jump_that_cannot_be_followed_is_a_doubt(functions, jump):
    (doubt,) = functions(f"k:\n{jump}\ntable:\ns_endpgm")[0].doubts
    assert "target" in doubt.message


def test_many_long_branches_may_share_their_registers(function):
    jumps = (f"{GET_ADDRESS.format(f'L{n // 7}')}s_setpc_b64 s[0:1]\n" for n in range(500))
    text = "".join(f"L{n}: s_cbranch_scc0 L{n + 1}\n{jump}" for n, jump in enumerate(jumps))
    code = function(f"{text}L500: s_endpgm")
    assert (edges(code)["L499+1"], code.doubts) == (["L71"], [])


def test_a_subroutine_is_followed_there_and_back(function):
    code = function(
        f"k:\n{GET_ADDRESS.format('sub')}s_swappc_b64 s[4:5], s[0:1]\n"
        "s_call_b64 s[4:5], sub\ns_endpgm\nsub: s_setpc_b64 s[4:5]"
    )
    assert edges(code) == {
        "k": ["sub"],
        "return#1": ["sub"],
        "return#2": [],
        "sub": ["return#1", "return#2"],
    }
    assert not any("isCall" in i.opcode.traits for i in code.instructions())


def test_calls_returns_and_tail_calls_get_their_mir_opcodes(function):
    address = GET_ADDRESS.format("g@rel32@lo+4")
    code = function(
        f"f:\n{address}s_swappc_b64 s[30:31], s[0:1]\ns_cbranch_scc0 out\n"
        f"{address}s_setpc_b64 s[0:1]\nout: s_setpc_b64 s[30:31]"
    )
    assert [name for name in opcodes(code) if "CALL" in name or "RETURN" in name.upper()] == [
        "SI_CALL",
        "SI_TCRETURN",
        "S_SETPC_B64_return",
    ]
    assert (code.is_entry, code.doubts) == (False, [])


def test_data_that_no_path_reaches_is_no_doubt(function):
    assert function("k:\ns_endpgm\n.Ltable:\n.long 1, 2\n.fill 4, 4, 0xbf9f0000").doubts == []


def test_vgpr_banks_follow_control_flow(function):
    code = function(
        "s_set_vgpr_msb 0x61\ns_branch far\nnear: v_mov_b32 v1, v1\ns_endpgm\n"
        "far: v_fmamk_f32 v0, v0, 0x1234, v0\nds_store_b32 v2, v3\n"
        "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 0x3001\ns_branch near",
        "gfx1250",
    )
    registers = [
        [str(operand.register) for operand in instruction.operands if operand.register]
        for instruction in code.instructions()
    ]
    assert list(filter(None, registers)) == [
        ["v769", "v1"],
        ["v256", "v256", "v512"],
        ["v258", "v3"],
    ]


def test_banks_that_differ_between_paths_are_a_doubt_only_where_used(function):
    join = "s_cbranch_scc0 join\ns_set_vgpr_msb 1\njoin: v_mov_b32 v0, {}\ns_endpgm"
    assert not function(join.format("s0"), "gfx1250").doubts
    assert [doubt.line for doubt in function(join.format("v1"), "gfx1250").doubts] == [3]


@pytest.mark.parametrize(
    ("line", "size"),
    [
        ("v_cmp_eq_u32 vcc_lo, 0, v0", 32),
        ("v_cmp_eq_u32 vcc, 0, v0", 64),
        ("v_cndmask_b32 v0, 0, 1, s[0:1]", 64),
        ("s_mov_b64 exec, s[0:1]", 64),
        ("s_mov_b64 vcc, s[0:1]", 32),
    ],
)
def test_without_a_descriptor_the_lane_masks_tell_the_wave_size(function, line, size):
    assert function(line, "gfx1100").target.wave_size == size


def test_a_lane_mask_must_agree_with_the_descriptor(function):
    descriptor = ".rodata\n.amdhsa_kernel k\n.amdhsa_wavefront_size32 1\n.end_amdhsa_kernel"
    with pytest.raises(InputError, match=r"k.s:2: .* not for a wave of 32"):
        function(f"k:\nv_cmp_eq_u32 vcc, 0, v0\ns_endpgm\n{descriptor}", "gfx1100")
