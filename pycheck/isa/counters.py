"""Which operations count on which wait counter, and which of them finish in order.

A counter holds the number of its operations in flight. It may serve several queues: operations in
one queue finish in the order of issue, and nothing orders one queue against another.
"""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from pycheck.isa.opcodes import Opcode
from pycheck.isa.pipes import is_lds_dma, is_valu, is_vmem
from pycheck.isa.targets import Target


@dataclass(frozen=True, slots=True, eq=False)
class Queue:
    counter: str
    is_ordered: bool = True
    """If not, only a wait for zero says that any one operation is done."""
    capacity: int = 0
    """If set, issue stalls until fewer operations than this are in flight."""


class Access(StrEnum):
    """The kinds of operation that finish after later instructions have begun."""

    LOAD = "load"
    """Also returning atomics, LDS DMA, `global_inv`, `buffer_inv` and `buffer_wbl2`."""
    SAMPLE = "sample"
    BVH = "bvh"
    STORE = "store"
    """Also atomics that return nothing, and `global_wb`."""
    FLAT_LOAD = "flat load"
    FLAT_STORE = "flat store"
    LDS = "lds"
    GDS = "gds"
    SCALAR = "scalar"
    MESSAGE = "message"
    BARRIER = "barrier"
    """The barrier instructions that deliver SCC."""
    EXPORT = "export"
    PARAMETER = "parameter"
    """Parameter and direct loads from LDS."""
    ASYNC = "async"
    TENSOR = "tensor"


_VMCNT, _VSCNT, _LDS, _GDS = Queue("vmcnt"), Queue("vscnt"), Queue("lgkmcnt"), Queue("lgkmcnt")
_LOADCNT, _STORECNT, _DSCNT = Queue("loadcnt"), Queue("storecnt"), Queue("dscnt")
# On gfx9 the counter of the memory that a FLAT access does not reach may fall early.
_FLAT_GFX9 = (Queue("vmcnt", is_ordered=False), Queue("lgkmcnt", is_ordered=False))

_GFX9: dict[Access, tuple[Queue, ...]] = {
    **dict.fromkeys((Access.LOAD, Access.SAMPLE, Access.BVH, Access.STORE), (_VMCNT,)),
    **dict.fromkeys((Access.FLAT_LOAD, Access.FLAT_STORE), _FLAT_GFX9),
    Access.LDS: (_LDS,),
    Access.GDS: (_GDS,),
    Access.SCALAR: (Queue("lgkmcnt", is_ordered=False),),
    Access.MESSAGE: (Queue("lgkmcnt"),),
    Access.PARAMETER: (Queue("expcnt", capacity=7),),
}
_GFX10 = _GFX9 | {
    Access.STORE: (_VSCNT,),
    Access.FLAT_LOAD: (_VMCNT, _LDS),
    Access.FLAT_STORE: (_VSCNT, _LDS),
}
_GFX12 = _GFX9 | {
    Access.LOAD: (_LOADCNT,),
    Access.SAMPLE: (Queue("samplecnt"),),
    Access.BVH: (Queue("bvhcnt"),),
    Access.STORE: (_STORECNT,),
    Access.FLAT_LOAD: (_LOADCNT, _DSCNT),
    Access.FLAT_STORE: (_STORECNT, _DSCNT),
    Access.LDS: (_DSCNT,),
    Access.GDS: (Queue("dscnt"),),
    Access.SCALAR: (Queue("kmcnt", is_ordered=False),),
    Access.MESSAGE: (Queue("kmcnt"),),
    Access.ASYNC: (Queue("asynccnt"),),
    Access.TENSOR: (Queue("tensorcnt"),),
}

# These count operations that have yet to read their source registers.
_COLOUR, _POSITION, _ATTRIBUTE, GDS_SOURCES = (Queue("expcnt", capacity=7) for _ in range(4))
VECTOR_TRANSLATION, SCALAR_TRANSLATION = Queue("xcnt"), Queue("xcnt", is_ordered=False)
_SOURCE_READERS = {trait: Queue("vm_vsrc") for trait in ("FLAT", "DS", "other")}
_VALU_PIPES = {pipe: Queue("va_vdst") for pipe in ("xdl", "trans", "double", "core")}

WRITE_BACKS = frozenset({"BUFFER_WBL2", "GLOBAL_WB", "GLOBAL_WBINV"})
STORE_COUNTERS = frozenset({"vscnt", "storecnt"})
MAX_TENSOR_OPERATIONS = 11

_CACHE_OPERATIONS = {
    "BUFFER_WBL2": Access.LOAD,
    "BUFFER_INV": Access.LOAD,
    "GLOBAL_INV": Access.LOAD,
    "GLOBAL_WB": Access.STORE,
    "GLOBAL_WBINV": Access.STORE,
}
_SCALAR_ACCESSES = {
    "S_SENDMSG": Access.MESSAGE,
    "S_GET_BARRIER_STATE": Access.SCALAR,
    "S_BARRIER_SIGNAL_ISFIRST": Access.BARRIER,
    "S_BARRIER_LEAVE": Access.BARRIER,
}
_UNCOUNTED = re.compile(r"BUFFER_(GL\d_INV|INVL2|WBINV)")
_ALWAYS_GDS = re.compile(r"DS_(ORDERED_COUNT|(ADD|SUB)_GS_REG|GWS_)")
_POINT_SAMPLES = frozenset({"IMAGE_SAMPLE", "IMAGE_SAMPLE_L", "IMAGE_SAMPLE_LZ"})
_DRAINS_XCNT = re.compile(r"S_(BARRIER(_SIGNAL|_WAIT|$)|SENDMSG|[GS]ETREG|TRAP|SET_VGPR_MSB|RFE)")


@cache
def access_of(opcode: Opcode) -> Access | None:
    """The kind that the opcode alone implies. A `gds` operand makes an LDS access a GDS one."""
    traits = opcode.traits
    if "ASYNC_CNT" in traits:
        return Access.ASYNC
    if "TENSOR_CNT" in traits:
        return Access.TENSOR
    if is_vmem(opcode):
        return _vector_access(opcode)
    if "DS" in traits:
        return Access.GDS if is_ordered_gds(opcode) else Access.LDS
    if "SMRD" in traits:
        return Access.SCALAR if "LGKM_CNT" in traits else None
    if "LDSDIR" in traits:
        return Access.PARAMETER
    if "EXP" in traits:
        return Access.EXPORT
    kinds = (kind for name, kind in _SCALAR_ACCESSES.items() if opcode.name.startswith(name))
    return next(kinds, None)


def _vector_access(opcode: Opcode) -> Access | None:
    traits = opcode.traits
    if opcode.base in _CACHE_OPERATIONS:
        return _CACHE_OPERATIONS[opcode.base]
    if _UNCOUNTED.match(opcode.name) or "VM_CNT" not in traits:
        return None
    if is_lds_dma(opcode):
        return Access.LOAD
    if "_BVH" in opcode.name:
        return Access.BVH
    if traits & {"Sampler", "VSAMPLE"} or "_MSAA_" in opcode.name:
        return Access.SAMPLE
    is_store = "mayStore" in traits and "IsAtomicRet" not in traits
    if "LGKM_CNT" in traits:
        return Access.FLAT_STORE if is_store else Access.FLAT_LOAD
    return Access.STORE if is_store else Access.LOAD


def is_cache_operation(opcode: Opcode) -> bool:
    """A write-back or an invalidate of the vector caches."""
    return opcode.base in _CACHE_OPERATIONS or bool(_UNCOUNTED.match(opcode.name))


def completion_queues(access: Access, target: Target) -> tuple[Queue, ...]:
    """The queues that an operation leaves when it is done."""
    table = _GFX12 if target.generation >= 12 else _GFX10 if target.generation >= 10 else _GFX9
    return table.get(access, ())


def export_queue(destination: int) -> Queue:
    """Positions, attributes and colours go to different places, each in its own order."""
    return _POSITION if 12 <= destination <= 16 else _ATTRIBUTE if destination >= 32 else _COLOUR


@cache
def barrier_queue(barrier: int | None) -> Queue:
    """Where a barrier's late SCC waits: `s_barrier_wait` on that barrier also delivers it."""
    return Queue("kmcnt", is_ordered=False)


def translation_queue(opcode: Opcode, target: Target) -> Queue | None:
    """The xcnt queue: until its address is translated, an operation may be issued again."""
    if not target.has("wait-xcnt"):
        return None
    if "SMRD" in opcode.traits:
        return SCALAR_TRANSLATION if access_of(opcode) else None
    if is_vmem(opcode) and "VM_CNT" in opcode.traits:
        return VECTOR_TRANSLATION if opcode.traits & {"mayLoad", "mayStore"} else None
    return None


def drains_xcnt(opcode: Opcode) -> bool:
    """Whether the hardware itself waits for every translation before this instruction."""
    transfers_control = opcode.traits & {"isBranch", "isCall", "isReturn"}
    return bool(transfers_control or _DRAINS_XCNT.match(opcode.name))


def source_read_queue(opcode: Opcode) -> Queue | None:
    """The vm_vsrc queue, in which a memory operation stays until it has read its VGPRs."""
    if not (is_vmem(opcode) or "DS" in opcode.traits):
        return None
    return _SOURCE_READERS[min(opcode.traits & {"FLAT", "DS"}, default="other")]


def valu_queues(opcode: Opcode, target: Target) -> tuple[Queue, ...]:
    """The va_vdst queue, once for each time that the opcode counts."""
    traits = opcode.traits
    if not is_valu(opcode):
        return ()
    is_matrix = traits & {"IsWMMA", "IsSWMMAC"} and not target.has("gfx1250-insts")
    if is_matrix or traits & {"IsDOT", "is_wmma_xdl"}:
        # A scaled WMMA is encoded, and counted, as two instructions.
        return (_VALU_PIPES["xdl"],) * (2 if "_SCALE" in opcode.name else 1)
    pipe = "trans" if "TRANS" in traits else "double" if "IsDPMACCInstruction" in traits else "core"
    return (_VALU_PIPES[pipe],)


def return_path(opcode: Opcode, queue: Queue, target: Target) -> str:
    """Results that come back by one path are written in order. Empty if there is no such path."""
    if queue in (_LDS, _GDS, _DSCNT):
        return "gds" if queue is _GDS else "lds"
    if queue.counter != "vmcnt" or not target.has("vmem-write-vgpr-in-order"):
        return ""
    if target.has("point-sample-accel") and opcode.base in _POINT_SAMPLES:
        return ""  # may bypass the sampler, or not
    access = access_of(opcode)
    return access.value if access in (Access.SAMPLE, Access.BVH) else "load"


@cache
def is_never_awaited(opcode: Opcode) -> bool:
    """These take a place on their counter, but leave nothing that later code could wait for."""
    return opcode.base in ("BUFFER_INV", "DS_NOP")


@cache
def is_ordered_gds(opcode: Opcode) -> bool:
    """Ordered counts, streamout registers and global wave sync."""
    return bool(_ALWAYS_GDS.match(opcode.name))
