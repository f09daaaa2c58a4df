"""Two 16-bit moves into the halves of v0, which `si-post-ra-16bit-mov-folding` may merge."""

from pycheck.workflows.sweep import Case, space

SOURCES = {
    "v1.l": "$vgpr1_lo16",
    "v1.h": "$vgpr1_hi16",
    "v2.l": "$vgpr2_lo16",
    "v2.h": "$vgpr2_hi16",
    "v0.l": "$vgpr0_lo16",
    "v0.h": "$vgpr0_hi16",
    "v130.l": "$vgpr130_lo16",  # beyond the reach of the short encodings
    "v130.h": "$vgpr130_hi16",
    "s4": "$sgpr4",
    **{text: text for text in ("0", "1", "-1", "64", "4660", "15360", "-32768", "65535")},
}
MODIFIERS = {"none": (0, 0), "neg first": (1, 0), "abs second": (0, 2), "neg both": (1, 1)}
BETWEEN = {
    "nothing": "",
    "unrelated": "$vgpr5 = V_MOV_B32_e32 7, implicit $exec",
    "reads v0": "$vgpr5 = V_MOV_B32_e32 $vgpr0, implicit $exec",
    "reads v0.l": "$vgpr5_lo16 = V_MOV_B16_t16_e64 0, $vgpr0_lo16, 0, implicit $exec",
    "reads v0.h": "$vgpr5_lo16 = V_MOV_B16_t16_e64 0, $vgpr0_hi16, 0, implicit $exec",
    "stores v0": "DS_WRITE_B32_gfx9 $vgpr5, $vgpr0, 0, 0, implicit $exec",
    "writes v0": "$vgpr0 = V_NOT_B32_e32 $vgpr5, implicit $exec",
    "writes v0.l": "$vgpr0_lo16 = V_MOV_B16_t16_e64 0, 9, 0, implicit $exec",
    "writes v0.h": "$vgpr0_hi16 = V_MOV_B16_t16_e64 0, 9, 0, implicit $exec",
    "clobbers v1": "S_NOP 0, implicit-def $vgpr1, implicit $exec",
    "swaps v1 and v2": "$vgpr1, $vgpr2 = V_SWAP_B32 $vgpr2, $vgpr1, implicit $exec",
    "writes v1": "$vgpr1 = V_NOT_B32_e32 $vgpr5, implicit $exec",
    "writes v2.h": "$vgpr2_hi16 = V_MOV_B16_t16_e64 0, 9, 0, implicit $exec",
    "writes s4": "$sgpr4 = S_MOV_B32 9",
    "writes exec": "$exec_lo = S_MOV_B32 $sgpr6",
    "cmpx": "V_CMPX_EQ_U32_nosdst_e32 0, $vgpr5, implicit-def $exec, implicit $exec",
    "reads a lane": "$sgpr6 = V_READLANE_B32 $vgpr0, 3",
}
END = "S_ENDPGM 0, " + ", ".join(
    f"implicit ${name}" for name in ("vgpr0", "vgpr1", "vgpr2", "vgpr5", "sgpr4", "sgpr6")
)


@space(
    between=BETWEEN,
    modifiers=MODIFIERS,
    first=SOURCES,
    second=SOURCES,
    order={"low first": ("lo", "hi"), "high first": ("hi", "lo")},
    mcpu=["gfx1100", "gfx1200", "gfx1250"],
)
def mov16(
    between: str,
    modifiers: tuple[int, int],
    first: str,
    second: str,
    order: tuple[str, str],
    mcpu: str,
) -> Case:
    moves = [
        f"$vgpr0_{half}16 = V_MOV_B16_t16_e64 {modifier}, {source}, 0, implicit $exec"
        for half, modifier, source in zip(order, modifiers, (first, second), strict=True)
    ]
    code = [moves[0], between, moves[1], END]
    return Case(code, mcpu=mcpu, mattr="+real-true16", passes="si-post-ra-16bit-mov-folding")
