"""Each kind of instruction that can take a frame index, under frame lowering."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pycheck.isa.targets import parse_target
from pycheck.workflows.sweep import Case, Space, registers, space

EXEC = "implicit $exec"
SCRATCH = f"{EXEC}, implicit $flat_scr"
RSRC = registers("s", 0, 4)
WIDE = registers("v", 2, 6)

ALU_USERS = {
    "v_mov": f"$vgpr1 = V_MOV_B32_e32 %stack.1, {EXEC}",
    "s_mov": "$sgpr8 = S_MOV_B32 %stack.1",
    "s_add": "$sgpr8 = S_ADD_I32 $sgpr9, %stack.1, implicit-def dead $scc",
    "s_add in place": "$sgpr8 = S_ADD_I32 $sgpr8, %stack.1, implicit-def dead $scc",
    "s_add constant": "$sgpr8 = S_ADD_I32 %stack.1, {imm}, implicit-def dead $scc",
    "s_add sets scc": "$sgpr8 = S_ADD_I32 $sgpr9, %stack.1, implicit-def $scc",
    "s_add_u32 sets scc": "$sgpr8 = S_ADD_U32 $sgpr9, %stack.1, implicit-def $scc",
    "s_addc": "$sgpr8 = S_ADDC_U32 $sgpr9, %stack.1, implicit-def dead $scc, implicit $scc",
    "s_add negative": "$sgpr8 = S_ADD_U32 %stack.1, -4, implicit-def $scc",
    "s_add two objects": "$sgpr8 = S_ADD_I32 %stack.0, %stack.1, implicit-def dead $scc",
    "s_subb sets scc": "$sgpr8 = S_SUBB_U32 %stack.1, $sgpr9, implicit-def $scc, implicit $scc",
    "s_or": "$sgpr8 = S_OR_B32 %stack.1, $sgpr9, implicit-def dead $scc",
    "s_and sets scc": "$sgpr8 = S_AND_B32 %stack.1, $sgpr9, implicit-def $scc",
    "s_sub": "$sgpr8 = S_SUB_I32 $sgpr9, %stack.1, implicit-def dead $scc",
    "s_mul": "$sgpr8 = S_MUL_I32 $sgpr8, %stack.1",
    "s_cselect": "$sgpr8 = S_CSELECT_B32 %stack.1, $sgpr9, implicit $scc",
    "s_cselect two objects": "$sgpr8 = S_CSELECT_B32 %stack.1, %stack.0, implicit $scc",
    "s_cmp": "S_CMP_LT_U32 %stack.1, $sgpr9, implicit-def $scc",
    "v_add": f"$vgpr1 = V_ADD_U32_e32 %stack.1, $vgpr0, {EXEC}",
    "v_add in place": f"$vgpr0 = V_ADD_U32_e32 %stack.1, $vgpr0, {EXEC}",
    "v_add constant": f"$vgpr1 = V_ADD_U32_e64 {{imm}}, %stack.1, 0, {EXEC}",
    "v_add sgpr": f"$vgpr1 = V_ADD_U32_e64 $sgpr9, %stack.1, 0, {EXEC}",
    "v_add clamp": f"$vgpr1 = V_ADD_U32_e64 %stack.1, $vgpr0, 1, {EXEC}",
    "v_add negative clamp": f"$vgpr1 = V_ADD_U32_e64 -8, %stack.1, 1, {EXEC}",
    "v_add two objects": f"$vgpr1 = V_ADD_U32_e64 %stack.0, %stack.1, 0, {EXEC}",
    "v_add_co sgpr": f"$vgpr1, {{carry}} = V_ADD_CO_U32_e64 $sgpr9, %stack.1, 0, {EXEC}",
    "v_add_co": f"$vgpr1, {{carry}} = V_ADD_CO_U32_e64 $vgpr0, %stack.1, 0, {EXEC}",
    "v_add_co constant": f"$vgpr1, {{carry}} = V_ADD_CO_U32_e64 {{imm}}, %stack.1, 0, {EXEC}",
    "v_addc": f"$vgpr1, {{carry}} = V_ADDC_U32_e64 %stack.1, $vgpr0, {{carry}}, 0, {EXEC}",
    "v_cndmask": f"$vgpr1 = V_CNDMASK_B32_e64 0, %stack.1, 0, $vgpr0, {{carry}}, {EXEC}",
    "v_sub": f"$vgpr1 = V_SUB_U32_e32 %stack.1, $vgpr0, {EXEC}",
    "v_or": f"$vgpr1 = V_OR_B32_e32 %stack.1, $vgpr0, {EXEC}",
    "v_and second": f"$vgpr1 = V_AND_B32_e32 $vgpr0, %stack.1, {EXEC}",
    "v_lshl_add": f"$vgpr1 = V_LSHL_ADD_U32_e64 $sgpr9, 2, %stack.1, {EXEC}",
    "v_cmp": f"{{carry}} = V_CMP_EQ_U32_e64 %stack.1, $vgpr0, {EXEC}",
    "stored": f"DS_WRITE_B32_gfx9 $vgpr0, %stack.1, 0, 0, {EXEC}",
}
SLOT = f"%stack.1, $sgpr32, {{imm}}, {EXEC}"
PRIVATE = "%stack.1, align 4, addrspace 5"
SPILL_USERS = {
    "spill": f"SI_SPILL_V32_SAVE $vgpr0, {SLOT} :: (store (s32) into {PRIVATE})",
    "wide spill": f"SI_SPILL_V192_SAVE {WIDE}, {SLOT} :: (store (s192) into {PRIVATE})",
    "wide restore": f"{WIDE} = SI_SPILL_V192_RESTORE {SLOT} :: (load (s192) from {PRIVATE})",
}
FLAT_USERS = {
    "store ss": f"SCRATCH_STORE_DWORD_SADDR $vgpr0, %stack.1, {{imm}}, 0, {SCRATCH}",
    "load ss": f"$vgpr1 = SCRATCH_LOAD_DWORD_SADDR %stack.1, {{imm}}, 0, {SCRATCH}",
    "load half": "$vgpr1 = SCRATCH_LOAD_SHORT_D16_HI_SADDR %stack.1, {imm}, 0, $vgpr1, " + SCRATCH,
    "load below": f"$vgpr1 = SCRATCH_LOAD_SBYTE_SADDR %stack.1, -3, 0, {SCRATCH}",
    "load svs": f"$vgpr1 = SCRATCH_LOAD_DWORD_SVS $vgpr0, %stack.1, {{imm}}, 0, {SCRATCH}",
    "store svs": f"SCRATCH_STORE_DWORD_SVS $vgpr1, $vgpr0, %stack.1, {{imm}}, 0, {SCRATCH}",
}
MUBUF_USERS = {
    "store mubuf": f"BUFFER_STORE_DWORD_OFFEN $vgpr0, %stack.1, {RSRC}, 0, {{imm}}, 0, 0, {EXEC}",
    "load half": f"$vgpr1 = BUFFER_LOAD_SHORT_D16_HI_OFFEN %stack.1, {RSRC}, 0, {{imm}}, 0, 0, "
    f"$vgpr1, {EXEC}",
    "load mubuf": f"$vgpr1 = BUFFER_LOAD_DWORD_OFFEN %stack.1, {RSRC}, 0, {{imm}}, 0, 0, {EXEC}",
}

MUBUF_INFORMATION = [
    f"scratchRSrcReg: '{RSRC}'",
    f"argumentInfo: {{ privateSegmentBuffer: {{ reg: '{RSRC}' }},",
    "  privateSegmentWaveByteOffset: { reg: '$sgpr4' } }",
]

# Limits on a function's registers make it cheap to keep all of them live.
PRESSURE = {
    "none": "",
    "no SGPR free": '"amdgpu-num-sgpr"="22"',
    "no VGPR free": '"amdgpu-num-vgpr"="8"',
    "nothing free": '"amdgpu-num-sgpr"="22" "amdgpu-num-vgpr"="8"',
}


FUNCTIONS = {
    "callable": (False, ""),
    "kernel": (True, ""),
    "callable with a frame pointer": (False, '"frame-pointer"="all"'),
}
FLAT_PROCESSORS = ["gfx942", "gfx950", "gfx1100", "gfx1200", "gfx1250"]
MUBUF_PROCESSORS = ["gfx90a", "gfx1030"]


def _space_of(name: str, users: Mapping[str, str], processors: Sequence[str]) -> Space:
    declare = space(
        user=users,
        pressure=PRESSURE,
        function=FUNCTIONS,
        live=["nothing", "$scc", "$vcc"],
        offset=[200, 0, 4, 60, 2044, 4080, 4096, 9000, 2**17 - 256],
        immediate=[0, 40, 2044],
        mcpu=processors,
    )
    return replace(declare(_case), name=name)


def _case(
    user: str,
    pressure: str,
    function: tuple[bool, str],
    live: str,
    offset: int,
    immediate: int,
    mcpu: str,
) -> Case | None:
    target, (is_kernel, frame) = parse_target(mcpu), function
    is_literal_in_vop3 = immediate > 64 and "_e64" in user and target.generation < 10
    lacks_object = "%stack.0" in user and not offset
    if (immediate and "{imm}" not in user) or is_literal_in_vop3 or lacks_object:
        return None
    # A prologue that has no SGPR to work in stops llc before the user is reached.
    if "sgpr" in pressure and (frame or (is_kernel and mcpu in MUBUF_PROCESSORS)):
        return None
    kept = _kept_live(pressure, live)
    needs_scc = live == "$scc" or "implicit $scc" in user
    leaves_scc = "implicit-def $scc" in user or (live == "$scc" and "dead $scc" not in user)
    observed = kept + ["$scc"] * leaves_scc
    carry = registers("s", 10, target.wave_size // 32)
    lines = [
        "S_CMP_EQ_U32 $sgpr8, 0, implicit-def $scc" * needs_scc,
        user.format(imm=immediate, carry=carry),
        f"S_NOP 0, {', '.join(f'implicit {name}' for name in observed)}",
        "S_ENDPGM 0" if is_kernel else "SI_RETURN",
    ]
    return Case(
        lines if offset else [line.replace("%stack.1", "%stack.0") for line in lines],
        mcpu=mcpu,
        passes="prologepilog",
        live_in=kept,
        is_kernel=is_kernel,
        information=[
            *(MUBUF_INFORMATION if mcpu in MUBUF_PROCESSORS else []),
            "frameOffsetReg: '$sgpr33'",
            "stackPtrOffsetReg: '$sgpr32'",
        ],
        stack=[f"size: {size}, alignment: 4" for size in (offset, 2100) if size],
        attributes=f"nounwind {pressure} {frame}",
    )


def _kept_live(pressure: str, live: str) -> list[str]:
    kept = [registers("s", 8, 4), registers("v", 0, 16 if "vgpr" in pressure else 8)]
    if "sgpr" in pressure:
        kept += [registers("s", 0, 8), registers("s", 12, 8)]
    if live == "$vcc" or "sgpr" in pressure:
        kept += ["$vcc_lo", "$vcc_hi"]
    return kept


# A space for each kind of user gives each an equal share of a sample.
scratch_access = _space_of("scratch-access", FLAT_USERS, FLAT_PROCESSORS)
address_value = _space_of("address-value", ALU_USERS, FLAT_PROCESSORS + MUBUF_PROCESSORS)
spill = _space_of("spill", SPILL_USERS, FLAT_PROCESSORS + MUBUF_PROCESSORS)
buffer_access = _space_of("buffer-access", MUBUF_USERS, MUBUF_PROCESSORS)
