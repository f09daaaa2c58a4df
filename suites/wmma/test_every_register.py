"""Each register of each WMMA operand, overwritten at each distance up to one past the window."""

import pytest

WMMA = "V_WMMA_BF16F32_16X16X32_BF16_w32_twoaddr"
SLOTS = 4
OPERANDS = {"A": range(8, 16), "B": range(16, 24), "C": range(32, 40), "D": range(40, 44)}
C_IS_NOT_READ = pytest.mark.known_bug("llvm<24: [wmma-c-read] C is not treated as a read")
NO_RULES = pytest.mark.known_bug("llvm<22: [wmma-coexecution] there are no co-execution rules")


def function(register, distance):
    a, b, c, d = ("$" + "_".join(f"vgpr{n}" for n in numbers) for numbers in OPERANDS.values())
    lines = [
        f"early-clobber {d} = {WMMA} {a}, {b}, 8, {c}, 0, 0, 0, 0",
        *(f"$vgpr{100 + n} = V_MOV_B32_e32 {n}" for n in range(distance)),
        f"$vgpr{register} = V_XOR_B32_e32 $vgpr0, $vgpr1",
    ]
    body = "".join(f"    {line}, implicit $exec\n" for line in lines)
    return f"---\nname: v{register}_after_{distance}\nbody: |\n  bb.0:\n{body}    S_ENDPGM 0\n...\n"


@pytest.mark.parametrize(
    "operand",
    [pytest.param(name, marks=C_IS_NOT_READ if name == "C" else NO_RULES) for name in OPERANDS],
)
def test_only_the_missing_slots_are_padded(llvm, operand):
    cases = [(register, n) for register in OPERANDS[operand] for n in range(SLOTS + 2)]
    code = "".join(function(*case) for case in cases)
    output = llvm.run(code, "post-RA-hazard-rec", mcpu="gfx1250")
    for register, distance in cases:
        padded = output[f"v{register}_after_{distance}"]
        assert padded.valu_slots("V_WMMA*", "V_XOR_B32") == max(distance, SLOTS)
