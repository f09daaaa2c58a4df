"""Frame indices, spills, prologues and epilogues."""

import pytest

from pycheck.base.errors import PycheckError
from pycheck.checks.equivalence import effective_address, object_address
from tests.checks.equivalence.pairs import judge_assembly, judge_mir, mir_program, outcome

RETURN = "SI_RETURN implicit $vgpr0"
ADDRESS = f"$vgpr0 = V_MOV_B32_e32 %stack.1, implicit $exec | {RETURN}"
DESCRIPTOR = "$sgpr0_sgpr1_sgpr2_sgpr3"


def heads(second="", offset=200, extra="", alignment=4, size=240):
    """The header of a function with two objects, before and after the frame is laid out."""
    registers = f"stackPtrOffsetReg: $sgpr32, frameOffsetReg: $sgpr33, scratchRSrcReg: {DESCRIPTOR}"
    information = f"machineFunctionInfo: {{{registers}{extra}}}"

    def stack(offset, more=""):
        placed = f"id: 1, size: 16, alignment: {alignment}, offset: {offset}{second}"
        return f"stack: [{{id: 0, size: 200, alignment: 4}}, {{{placed}}}{more}]"

    layout = (
        f"frameInfo: {{isCalleeSavedInfoValid: true, stackSize: {size}, maxAlignment: {alignment}}}"
    )
    spare = f", {{id: 2, size: 8, offset: {size - 8}, type: spill-slot}}"
    return f"{information}\n{stack(0)}", f"{information}\n{layout}\n{stack(offset, spare)}"


@pytest.mark.parametrize(
    ("mcpu", "after", "expected"),
    [
        ("gfx942", "$vgpr0 = V_ADD_U32_e64 $sgpr32, 200, 0", "pass"),
        ("gfx942", "$vgpr0 = V_MOV_B32_e32 200", "register"),
        # The stack pointer is a multiple of 16, and no more.
        ("gfx942", "$sgpr4 = S_ADD_I32 $sgpr32, 192 | $vgpr0 = V_OR_B32_e64 $sgpr4, 8", "pass"),
        ("gfx942", "$vgpr0 = V_OR_B32_e64 $sgpr32, 200", "register"),
        (
            "gfx90a",
            "$vgpr0 = V_LSHRREV_B32_e64 6, $sgpr32 | $vgpr0 = V_ADD_U32_e32 200, $vgpr0",
            "pass",
        ),
        (
            "gfx90a",
            "$vgpr0 = V_LSHRREV_B32_e64 5, $sgpr32 | $vgpr0 = V_ADD_U32_e32 200, $vgpr0",
            "register",
        ),
        (
            "gfx90a",
            "$vgpr0 = V_MAD_U32_U24_e64 200, 64, $sgpr32, 0 | $vgpr0 = V_LSHRREV_B32_e32 6, $vgpr0",
            "pass",
        ),
        ("gfx90a", "$vgpr0 = V_ADD_U32_e64 $sgpr32, 200, 0", "register"),
        ("gfx942", "$sgpr32 = S_ADD_I32 $sgpr32, 200 | $vgpr0 = V_MOV_B32_e32 $sgpr32", "frame"),
        ("gfx942", "$sgpr35 = S_ADD_I32 $sgpr32, 200 | $vgpr0 = V_MOV_B32_e32 $sgpr35", "frame"),
    ],
)
def test_a_frame_index_is_the_objects_address(mcpu, after, expected):
    assert outcome(judge_mir(ADDRESS, f"{after} | {RETURN}", mcpu, heads=heads())) == expected


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (f"BUFFER_STORE_DWORD_OFFSET $vgpr1, {DESCRIPTOR}, $sgpr32, 208, 0, 0", "pass"),
        (
            "$sgpr4 = S_ADD_I32 $sgpr32, 12800 | "
            f"BUFFER_STORE_DWORD_OFFSET $vgpr1, {DESCRIPTOR}, $sgpr4, 8, 0, 0",
            "pass",
        ),
        (
            "$sgpr4 = S_ADD_I32 $sgpr32, 200 | "
            f"BUFFER_STORE_DWORD_OFFSET $vgpr1, {DESCRIPTOR}, $sgpr4, 8, 0, 0",
            "memory",
        ),
        (
            "$sgpr1 = S_MOV_B32 $sgpr32 | "
            f"BUFFER_STORE_DWORD_OFFSET $vgpr1, {DESCRIPTOR}, $sgpr1, 208, 0, 0",
            "memory",
        ),
        (f"BUFFER_STORE_DWORD_OFFSET $vgpr1, {DESCRIPTOR}, 0, 208, 0, 0", "memory"),
    ],
)
def test_soffset_is_scaled_by_the_wave_size(after, expected):
    before = f"BUFFER_STORE_DWORD_OFFEN $vgpr1, %stack.1, {DESCRIPTOR}, 0, 8, 0, 0 | SI_RETURN"
    assert outcome(judge_mir(before, f"{after} | SI_RETURN", "gfx90a", heads=heads())) == expected


def spilled(save, restore):
    return f"{save} | S_NOP 0, implicit-def $vgpr0 | {restore} | {RETURN}"


@pytest.mark.parametrize(
    ("save", "restore", "expected"),
    [
        (
            "SCRATCH_STORE_DWORD_SADDR $vgpr0, $sgpr32, 200, 0",
            "$vgpr0 = SCRATCH_LOAD_DWORD_SADDR $sgpr32, 200, 0",
            "pass",
        ),
        (
            "SCRATCH_STORE_DWORD_SADDR $vgpr0, $sgpr32, 200, 0",
            "$vgpr0 = SCRATCH_LOAD_DWORD_SADDR $sgpr32, 204, 0",
            "register",
        ),
        (
            "SCRATCH_STORE_DWORD_SADDR $vgpr0, $sgpr32, 196, 0",
            "$vgpr0 = SCRATCH_LOAD_DWORD_SADDR $sgpr32, 196, 0",
            "memory",
        ),
        (
            "$agpr0 = V_ACCVGPR_WRITE_B32_e64 $vgpr0",
            "$vgpr0 = V_ACCVGPR_READ_B32_e64 $agpr0",
            "pass",
        ),
        (
            "$agpr32 = V_ACCVGPR_WRITE_B32_e64 $vgpr0",
            "$vgpr0 = V_ACCVGPR_READ_B32_e64 $agpr32",
            "frame",
        ),
    ],
)
def test_a_spill_comes_back_and_harms_nothing(save, restore, expected):
    before = spilled(
        "SI_SPILL_V32_SAVE $vgpr0, %stack.1, $sgpr32, 0",
        "$vgpr0 = SI_SPILL_V32_RESTORE %stack.1, $sgpr32, 0",
    )
    judgement = judge_mir(before, spilled(save, restore), heads=heads(", type: spill-slot"))
    assert outcome(judgement) == expected


SAVE = "SCRATCH_STORE_DWORD_SADDR $vgpr40, $sgpr32, 232, 0"
RESTORE = "$vgpr40 = SCRATCH_LOAD_DWORD_SADDR $sgpr32, 232, 0"


@pytest.mark.parametrize(
    ("prologue", "epilogue", "expected"),
    [
        (SAVE, RESTORE, "pass"),
        (SAVE, "S_NOP 0", "frame"),
        ("S_NOP 0", "S_NOP 0", "frame"),
        (SAVE, RESTORE.replace("232", "236"), "frame"),
    ],
)
def test_a_callee_saved_register_is_restored_after_a_loop(prologue, epilogue, expected):
    code = """
        bb.0: | {}
        bb.1: | $vgpr40 = V_ADD_U32_e32 1, $vgpr0 | $vgpr0 = COPY $vgpr40
        $sgpr4 = S_ADD_U32 $sgpr4, 1 | S_CBRANCH_SCC0 %bb.1
        bb.2: | {} | SI_RETURN implicit $vgpr0
    """
    before, after = code.format("S_NOP 0", "S_NOP 0"), code.format(prologue, epilogue)
    assert outcome(judge_mir(before, after, heads=heads())) == expected


@pytest.mark.parametrize(
    ("mask", "epilogue", "expected"),
    [
        (-256, "$sgpr32 = COPY $sgpr5", "pass"),
        (-128, "$sgpr32 = COPY $sgpr5", "register"),
        (-256, "S_NOP 0", "frame"),
    ],
)
def test_a_realigned_frame(mask, epilogue, expected):
    after = f"""
        $sgpr4 = COPY $sgpr33 | $sgpr5 = COPY $sgpr32
        $sgpr33 = frame-setup S_ADD_I32 $sgpr32, 255
        $sgpr33 = frame-setup S_AND_B32 $sgpr33, {mask}
        $sgpr32 = frame-setup S_ADD_I32 $sgpr32, 768
        $vgpr0 = V_ADD_U32_e64 $sgpr33, 256, 0
        $sgpr33 = COPY $sgpr4 | {epilogue} | {RETURN}
    """
    assert (
        outcome(judge_mir(ADDRESS, after, heads=heads(offset=256, alignment=256, size=512)))
        == expected
    )


@pytest.mark.parametrize(
    ("offset", "fault"), [(196, "overlap"), (202, "not a multiple"), (300, "ends past")]
)
def test_the_layout_itself_is_checked(offset, fault):
    after = f"$vgpr0 = V_ADD_U32_e64 $sgpr32, {offset}, 0 | {RETURN}"
    assert fault in judge_mir(ADDRESS, after, heads=heads(offset=offset)).findings[0].message


@pytest.mark.parametrize(("wave_offset", "expected"), [("$sgpr7", "pass"), ("$sgpr6", "frame")])
def test_a_kernel_adds_its_wave_offset_to_the_scratch_descriptor(wave_offset, expected):
    arguments = f"privateSegmentBuffer: {{reg: {DESCRIPTOR}}}, "
    arguments += "privateSegmentWaveByteOffset: {reg: $sgpr7}"
    before = f"BUFFER_STORE_DWORD_OFFEN $vgpr1, %stack.1, {DESCRIPTOR}, 0, 0, 0, 0 | S_ENDPGM 0"
    after = f"""
        $sgpr0 = S_ADD_U32 $sgpr0, {wave_offset} | $sgpr1 = S_ADDC_U32 $sgpr1, 0
        BUFFER_STORE_DWORD_OFFSET $vgpr1, {DESCRIPTOR}, 0, 200, 0, 0 | S_ENDPGM 0
    """
    kernel = heads(extra=f", isEntryFunction: true, argumentInfo: {{{arguments}}}")
    assert outcome(judge_mir(before, after, "gfx90a", heads=kernel)) == expected


@pytest.mark.parametrize(("index", "expected"), [(1, "pass"), (0, "register")])
def test_fixed_objects_are_known_by_their_offsets(index, expected):
    fixed = "fixedStack: [{{id: 0, offset: {}, size: 4}}, {{id: 1, offset: {}, size: 4}}]"
    code = f"$vgpr0 = SCRATCH_LOAD_DWORD_SADDR %fixed-stack.{{}}, 0, 0 | {RETURN}"
    judgement = judge_mir(
        code.format(0), code.format(index), heads=(fixed.format(0, 4), fixed.format(4, 0))
    )
    assert outcome(judgement) == expected


def test_the_effective_address_does_not_depend_on_the_split():
    code = """
        SCRATCH_STORE_DWORD_SADDR $vgpr1, $sgpr32, 224, 0
        $vgpr0 = V_ADD_U32_e64 $sgpr32, 256, 0 | SCRATCH_STORE_DWORD $vgpr1, $vgpr0, -32, 0
        SCRATCH_STORE_DWORD_SVS $vgpr1, $vgpr2, $sgpr32, 224, 0 | SI_RETURN
    """
    [function] = mir_program(code, head=heads()[1]).functions
    first, add, second, indexed, _ = function.instructions()
    assert effective_address(function, first) == object_address(function, 1) + 24
    assert effective_address(function, second) == effective_address(function, first)
    assert "v2" in effective_address(function, indexed).base
    with pytest.raises(PycheckError, match="has no address"):
        effective_address(function, add)


def test_frame_lowering_must_leave_no_frame_index():
    [finding] = judge_mir(ADDRESS, ADDRESS, heads=heads(), passes=["prologepilog"]).findings
    assert "a frame index is left" in finding.message


@pytest.mark.parametrize(("offset", "expected"), [(208, "pass"), (200, "memory")])
def test_a_load_keeps_its_address_though_nothing_reads_it(offset, expected):
    load = "$vgpr0 = SCRATCH_LOAD_DWORD_SADDR {}, 0 | SI_RETURN"
    before, after = load.format("%stack.1, 8"), load.format(f"$sgpr32, {offset}")
    assert outcome(judge_mir(before, after, heads=heads())) == expected


@pytest.mark.parametrize(
    ("register", "expected"), [("s4", "pass"), ("s2", "fail"), ("flat_scratch_lo", "fail")]
)
def test_the_caller_goes_on_using_what_locates_its_scratch(register, expected):
    end = "s_setpc_b64 s[30:31]"
    judgement = judge_assembly(end, f"s_mov_b32 {register}, 0 | {end}", "gfx90a")
    assert judgement.verdict == expected


@pytest.mark.parametrize(
    ("descriptor", "expected"), [(DESCRIPTOR, "pass"), ("$sgpr4_sgpr5_sgpr6_sgpr7", "memory")]
)
def test_only_the_scratch_descriptor_reaches_the_frame(descriptor, expected):
    before = f"BUFFER_STORE_DWORD_OFFEN $vgpr1, %stack.1, {DESCRIPTOR}, 0, 0, 0, 0 | SI_RETURN"
    store = f"BUFFER_STORE_DWORD_OFFSET $vgpr1, {descriptor}, $sgpr32, 200, 0, 0"
    after = f"{store} :: (store (s32), addrspace 5) | SI_RETURN"
    assert outcome(judge_mir(before, after, "gfx90a", heads=heads())) == expected
