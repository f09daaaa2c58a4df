"""Memory operations that meet in a register, a fence or a mark, for `si-insert-waitcnts`."""

from typing import NamedTuple

from pycheck.isa.opcodes import opcode
from pycheck.isa.targets import parse_target
from pycheck.isa.waits import encode_wait
from pycheck.workflows.sweep import Case, space
from pycheck.workflows.sweep.cases import registers

EXEC = "implicit $exec"
FLAT = f"{EXEC}, implicit $flat_scr"
ADDRESS, BUFFER, IMAGE = registers("v", 0, 2), registers("s", 12, 4), registers("s", 16, 8)
TO_LDS = ":: (load (s32), addrspace 1), (store (s32), addrspace 3)"
ATOMIC = ':: (load store syncscope("agent") monotonic (s32), addrspace 1)'


def access(kind: str, space: int = 1) -> str:
    return f":: ({kind} (s32), addrspace {space})"


class Operation(NamedTuple):
    text: str
    """`{v}` and `{s}` are the registers that it shares with others; `{gfx}` is the generation."""
    needs: str = "flat-address-space"
    """A feature of the processors that have it."""


OPERATIONS = {
    "nothing": Operation(""),
    "load": Operation(f"{{v}} = GLOBAL_LOAD_DWORD {ADDRESS}, 0, 0, {EXEC} {access('load')}"),
    "store": Operation(f"GLOBAL_STORE_DWORD {ADDRESS}, {{v}}, 0, 0, {EXEC} {access('store')}"),
    "valu read": Operation(f"$vgpr20 = V_NOT_B32_e32 {{v}}, {EXEC}"),
    "valu write": Operation(f"{{v}} = V_MOV_B32_e32 1, {EXEC}"),
    "trans write": Operation(f"{{v}} = V_RCP_F32_e32 $vgpr21, implicit $mode, {EXEC}"),
    "flat load": Operation(f"{{v}} = FLAT_LOAD_DWORD {ADDRESS}, 0, 0, {FLAT} {access('load', 0)}"),
    "flat store": Operation(
        f"FLAT_STORE_DWORD {ADDRESS}, {{v}}, 0, 0, {FLAT} {access('store', 0)}"
    ),
    "lds read": Operation(f"{{v}} = DS_READ_B32_gfx9 $vgpr2, 0, 0, {EXEC} {access('load', 3)}"),
    "lds write": Operation(f"DS_WRITE_B32_gfx9 $vgpr2, {{v}}, 0, 0, {EXEC} {access('store', 3)}"),
    "scalar load": Operation("{s} = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0 " + access("load", 4)),
    "salu": Operation("{s} = S_NOT_B32 {s}, implicit-def $scc"),
    "atomic": Operation(f"GLOBAL_ATOMIC_OR {ADDRESS}, {{v}}, 0, 0, {EXEC} {ATOMIC}"),
    "returning atomic": Operation(
        f"{{v}} = GLOBAL_ATOMIC_OR_RTN {ADDRESS}, $vgpr3, 0, 1, {EXEC} {ATOMIC}"
    ),
    "volatile load": Operation(
        f"{{v}} = GLOBAL_LOAD_DWORD {ADDRESS}, 0, 0, {EXEC} {access('volatile load')}"
    ),
    "release": Operation(
        f"GLOBAL_STORE_DWORD {ADDRESS}, {{v}}, 0, 0, {EXEC} {access('store release')}"
    ),
    "acquire": Operation(
        f"{{v}} = GLOBAL_LOAD_DWORD {ADDRESS}, 0, 0, {EXEC} {access('load acquire')}"
    ),
    "fence": Operation("ATOMIC_FENCE 6, 1"),
    "sample": Operation(
        f"{{v}} = IMAGE_SAMPLE_LZ_V1_V1_gfx{{gfx}} $vgpr2, {IMAGE}, {BUFFER}, 1, {'0, ' * 8}{EXEC} "
        + access("dereferenceable load", 8),
        "extended-image-insts",
    ),
    "export": Operation(f"EXP 0, {'{v}, ' * 4}0, 0, 15, {EXEC}", "extended-image-insts"),
    "dma": Operation(
        f"GLOBAL_LOAD_LDS_DWORD {ADDRESS}, 0, 0, {EXEC}, implicit $m0 {TO_LDS}", "gfx940-insts"
    ),
    "write-back": Operation(f"BUFFER_WBL2 16, {EXEC}\nS_WAITCNT_soft 3952", "gfx940-insts"),
    "invalidate": Operation(f"BUFFER_INV 16, {EXEC}", "gfx940-insts"),
    "async load": Operation(
        f"GLOBAL_LOAD_ASYNC_TO_LDS_B32 {{v}}, {ADDRESS}, 0, 0, implicit-def $asynccnt, {EXEC}, "
        f"implicit $asynccnt {TO_LDS}",
        "gfx1250-insts",
    ),
    "is-first": Operation(
        "S_BARRIER_SIGNAL_ISFIRST_IMM -1, implicit-def $scc, implicit $scc", "gfx12-insts"
    ),
}
# The memory counters of soft waits, before gfx12 and from it on.
SOFT_WAITS = {
    "none": None,
    **{f"memory {count}": ("vmcnt", "loadcnt", count) for count in (0, 1)},
    **{f"lds {count}": ("lgkmcnt", "dscnt", count) for count in (0, 1)},
}
BRANCH = "S_CBRANCH_EXECZ %bb.{}, implicit $exec"
SHAPES = {
    "straight": "{0}\n{1}\n{2}",
    "second skipped": "\n".join(["{0}", BRANCH.format(2), "bb.1:", "{1}", "bb.2:", "{2}"]),
    "first two on two arms": "\n".join(
        [BRANCH.format(2), "bb.1:", "{0}", "S_BRANCH %bb.3", "bb.2:", "{1}", "bb.3:", "{2}"]
    ),
    "over a back edge": "\n".join(
        ["bb.0:", "bb.1:", "{2}", "{0}", "{1}", BRANCH.format(1), "bb.2:"]
    ),
    "first before a loop": "\n".join(["{0}", "bb.1:", "{2}", "{1}", BRANCH.format(1), "bb.2:"]),
}
EXPERT = '"amdgpu-expert-scheduling-mode"="true"'
TARGETS = {name: (name, "") for name in ("gfx1250", "gfx90a", "gfx942", "gfx1150", "gfx1200")}
TARGETS |= {f"{name} expert": (name, EXPERT) for name in ("gfx1200", "gfx1250")}
PASSES = "si-memory-legalizer,si-insert-waitcnts"


def soft_wait(choice: tuple[str, str, int] | None, mcpu: str) -> str:
    if choice is None:
        return ""
    old, new, count = choice
    if (target := parse_target(mcpu)).generation >= 12:
        return f"S_WAIT_{new.upper()}_soft {count}"
    return f"S_WAITCNT_soft {encode_wait(opcode('S_WAITCNT'), {old: count}, target)}"


@space(
    target=TARGETS,
    first=OPERATIONS,
    second=OPERATIONS,
    third=OPERATIONS,
    second_register={"another": 9, "the same": 8},
    wait=SOFT_WAITS,
    shape=SHAPES,
    returns=[False, True],
)
def triples(
    target: tuple[str, str],
    first: Operation,
    second: Operation,
    third: Operation,
    second_register: int,
    wait: tuple[str, str, int] | None,
    shape: str,
    returns: bool,
) -> Case | None:
    mcpu, attributes = target
    processor, chosen = parse_target(mcpu), (first, second, third)
    if not all(processor.has(operation.needs) for operation in chosen):
        return None
    lines = [
        operation.text.format(v=f"$vgpr{number}", s=f"$sgpr{number}", gfx=processor.generation)
        for operation, number in zip(chosen, (8, second_register, 8), strict=True)
    ]
    code = shape.format(lines[0], lines[1], f"{soft_wait(wait, mcpu)}\n{lines[2]}")
    end = "S_SETPC_B64_return $sgpr30_sgpr31" if returns else "S_ENDPGM 0"
    return Case([code, end], mcpu=mcpu, passes=PASSES, is_kernel=not returns, attributes=attributes)


TRANSFERS = {
    "async": ("gfx1250", OPERATIONS["async load"].text.format(v="$vgpr2")),
    "tensor": (
        "gfx1250",
        f"TENSOR_LOAD_TO_LDS_D2 {BUFFER}, {IMAGE}, 0, 0, implicit-def $tensorcnt, {EXEC}, "
        "implicit $tensorcnt",
    ),
    "dma": ("gfx950", f"GLOBAL_LOAD_LDS_DWORD {ADDRESS}, 0, 0, 1, {EXEC}, implicit $m0 {TO_LDS}"),
}
GROUPS = ["", "T", "M", "TM", "TTM", "MT", "TMM", "TMT", "TLM", "TML"]
"""Runs of transfers, marks and ordinary loads."""


@space(
    transfer=TRANSFERS,
    first=GROUPS,
    second=GROUPS,
    before_wait=GROUPS,
    marks=[0, 1, 2],
    shape=SHAPES,
)
def marks(
    transfer: tuple[str, str], first: str, second: str, before_wait: str, marks: int, shape: str
) -> Case:
    mcpu, text = transfer
    words = {"T": text, "M": "ASYNCMARK", "L": OPERATIONS["load"].text.format(v="$vgpr8")}
    parts = ["\n".join(words[letter] for letter in group) for group in (first, second, before_wait)]
    parts[2] += f"\nWAIT_ASYNCMARK {marks}\n{OPERATIONS['store'].text.format(v='$vgpr3')}"
    return Case([shape.format(*parts), "S_ENDPGM 0"], mcpu=mcpu, passes="si-insert-waitcnts")
