import pickle

import pytest

from pycheck.isa.opcodes import opcode, opcode_names, operand_lists
from pycheck.isa.registers import EXEC_LO, SCC, VCC, VCC_LO


def test_every_row_of_the_table_can_be_found():
    assert [name for name in opcode_names() if not opcode(name).is_known] == []


def test_an_unknown_name_is_not_guessed():
    assert not opcode("V_ADD_F33_e32").is_known
    assert not opcode("V_ADD_F33_e32_gfx11").is_known


def test_implicit_registers_follow_the_wave_size():
    compare = opcode("V_CMP_EQ_U32_e32")
    assert compare.implicit_units(64)[0] == VCC.units
    assert compare.implicit_units(32) == (VCC_LO.units, EXEC_LO.units)
    assert opcode("S_ADD_U32").implicit_defs == SCC.units


@pytest.mark.parametrize(
    ("name", "base", "trait"),
    [
        ("V_CMPX_EQ_U32_nosdst_e32", "V_CMPX_EQ_U32", "IsVCMPX"),
        ("GLOBAL_ATOMIC_ADD_SADDR_RTN", "GLOBAL_ATOMIC_ADD", "IsAtomicRet"),
        ("TENSOR_LOAD_TO_LDS_d4", "TENSOR_LOAD_TO_LDS", "TENSOR_CNT"),
        ("V_PK_FMA_F32_gfx1250", "V_PK_FMA_F32", "VOP3P"),
        ("ASYNCMARK", "ASYNCMARK", "isMeta"),
    ],
)
def test_names_of_any_version_give_the_operation(name, base, trait):
    assert opcode(name).base == base
    assert trait in opcode(name).traits


def test_wmma_has_both_operand_lists():
    lengths = [len(roles) for roles in operand_lists(opcode("V_WMMA_F32_16X16X32_F16_w32_twoaddr"))]
    assert lengths == [11, 9]


def test_an_opcode_keeps_its_identity_between_processes():
    assert pickle.loads(pickle.dumps(opcode("S_NOP"))) is opcode("S_NOP")
