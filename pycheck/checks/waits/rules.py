"""The rules of the wait checker. The modules beside this one apply them."""

from dataclasses import dataclass

from pycheck.base.results import Severity
from pycheck.checks.rule import Owner, Rule
from pycheck.isa.targets import GFX9, GFX1250, SUPPORTED, parse_target


@dataclass(frozen=True, kw_only=True, eq=False)
class WaitRule(Rule):
    problem: str
    """A finding's message, with fields for the `consumer`, `producer` and `registers`."""
    severity: Severity = Severity.ERROR
    targets: tuple[str, ...] = SUPPORTED
    remedy: str = "Wait for the counter that the finding names, before the second instruction."
    source: str = "LLVM's SIInsertWaitcnts and AMDGPUUsage, and what LLVM 19 to 24 emit."
    owners: tuple[Owner, ...] = (Owner("si-insert-waitcnts"),)

    def facts(self) -> list[tuple[str, str]]:
        return [("Severity", self.severity.value)]


def _generations(first: int, last: int) -> tuple[str, ...]:
    return tuple(name for name in SUPPORTED if first <= parse_target(name).generation <= last)


_LEGALIZER = (Owner("si-memory-legalizer"),)
_DRAIN = "Put `s_wait_xcnt 0` before the second instruction."

READ = WaitRule(
    name="wait-read",
    summary="A result that comes back late, SCC from a barrier included, may not be read until its "
    "counter shows that it has arrived. A VALU instruction waits for both halves of a VGPR.",
    problem="{consumer} reads {registers} while {producer} may still be writing it",
)
OVERWRITE = WaitRule(
    name="wait-overwrite",
    summary="A register that a late result is bound for may not be written until that has arrived, "
    "except by an operation whose result comes back behind it by the same path. Nor may its "
    "other half, except by a load from the same kind of memory.",
    problem="{consumer} writes {registers}, and the result of {producer} may land on top of it",
)
SOURCE = WaitRule(
    name="wait-source",
    summary="Exports and GDS operations read their VGPRs and EXEC only when their turn comes, "
    "which expcnt shows.",
    problem="{consumer} writes {registers} before {producer} is sure to have read it",
)
REPLAY_SOURCE = WaitRule(
    name="wait-xcnt-source",
    summary="Until its address is translated, a memory operation may be issued again, so all its "
    "sources must stay as they are: address, data, scalar base and EXEC.",
    problem="{consumer} writes {registers}, which a replay of {producer} would read again",
    targets=GFX1250,
)
REPLAY_ASSUMED = WaitRule(
    name="wait-xcnt-assumed",
    summary="A vector memory operation may overwrite an older one's source, since its result comes "
    "after that one's translation. LLVM goes further, and takes the older one as translated from "
    "the moment the newer is issued. No public source says that the hardware stalls for this.",
    problem="{consumer} writes {registers}, and only a later memory operation that overwrites "
    "one of its sources stands for the translation of {producer}",
    severity=Severity.WARNING,
    targets=GFX1250,
)
REPLAY_ONCE = WaitRule(
    name="wait-xcnt-atomic",
    summary="A replay repeats later operations too, so atomic stores, read-modify-writes and "
    "volatile accesses must start with xcnt at zero. Read-modify-writes in a row share one drain.",
    problem="{consumer} must happen once, but a replay of {producer} would repeat it",
    targets=GFX1250,
    remedy=_DRAIN,
    source="LLVM's AMDGPUUsage on the gfx125x memory model, and its SIMemoryLegalizer.",
    owners=_LEGALIZER,
)
VALU_PENDING = WaitRule(
    name="wait-va-vdst",
    summary="In expert scheduling mode, a memory or export instruction does not wait for earlier "
    "VALU instructions to write the VGPRs that it uses, or to read those that it writes.",
    problem="{consumer} uses {registers} while {producer} may still be at work on it",
    targets=_generations(12, 12),
)
SOURCE_UNREAD = WaitRule(
    name="wait-vm-vsrc",
    summary="In expert scheduling mode, nothing waits for a memory instruction to read its VGPRs.",
    problem=SOURCE.problem,
    targets=_generations(12, 12),
)
LDS_DMA = WaitRule(
    name="wait-lds-dma",
    summary="A DMA load writes LDS at some time before vmcnt shows it done. LDS instructions "
    "do not wait for it.",
    problem="{consumer} uses LDS that {producer} may still be filling",
    targets=_generations(9, 10),
)
LDS_ASYNC = WaitRule(
    name="wait-lds-async",
    summary="Async and tensor operations use LDS until their counter shows them done. No pass "
    "waits for them unasked: that is up to the program.",
    problem="{consumer} uses LDS that {producer} may still be using",
    targets=(*_generations(9, 10), *GFX1250),
    owners=(),
)
LDS_UNKNOWN = WaitRule(
    name="wait-lds-unknown",
    summary="LDS is used, or a barrier is signalled, while a transfer is in flight. A pipelined "
    "loop does this rightly, and nothing in the code says whether the two touch the same bytes.",
    problem="{consumer} does not wait for {producer}, which is right only if it concerns other LDS",
    severity=Severity.WARNING,
    targets=LDS_ASYNC.targets,
    remedy="If both concern the same bytes, wait as the finding says.",
    owners=(),
)
LDS_UNPROVEN = WaitRule(
    name="wait-lds-unproven",
    summary="A compiler must wait for a DMA load that is not async before any LDS access that its "
    "alias facts cannot tell apart from it.",
    problem="{consumer} may use LDS that {producer} is still filling: no fact tells them apart",
    targets=LDS_DMA.targets,
)
UNPUBLISHED = WaitRule(
    name="wait-barrier",
    summary="A barrier does not wait for the wave's LDS writes, so the waves that it lets through "
    "are not sure to see them. That is right only if none of them reads those bytes yet.",
    problem="{consumer} does not wait for {producer}, so other waves may read the old contents",
    severity=Severity.WARNING,
    source="LLVM's AMDGPUUsage on the memory model.",
    owners=(),
)
SCALAR_OVERTAKEN = WaitRule(
    name="wait-scalar-load",
    summary="Scalar and vector memory take different ways, so a store can overtake an earlier "
    "scalar load of the same bytes.",
    problem="{consumer} may change memory before {producer} has read it",
)
TENSOR_DEPTH = WaitRule(
    name="wait-tensor-depth",
    summary="More than 11 tensor operations of one wave in flight can hang the hardware.",
    problem="{consumer} may be the twelfth tensor operation in flight, counting from {producer}",
    targets=GFX1250,
    source="LLVM 24's `needs-tdm-drain` workaround.",
    owners=(Owner("post-RA-hazard-rec"),),
)
WRITE_BACK = WaitRule(
    name="wait-write-back",
    summary="A cache write-back counts like a memory operation, and has released nothing until it "
    "is done.",
    problem="{consumer} may be seen by others before {producer} has finished",
    source="LLVM's AMDGPUUsage on the memory model.",
    owners=_LEGALIZER,
)
RELEASE = WaitRule(
    name="wait-release",
    summary="An access that MIR marks as a release starts only when the wave's earlier accesses "
    "are done, as far as its scope could see them out of order.",
    problem="{consumer} releases memory while {producer} may be in flight",
    source=WRITE_BACK.source,
    owners=_LEGALIZER,
)
ACQUIRE = WaitRule(
    name="wait-acquire",
    summary="An access that MIR marks as an acquire, or as a volatile one to global memory, is "
    "done before the next access or cache invalidate starts.",
    problem="{consumer} may overtake {producer}, which is an acquire or volatile",
    source=WRITE_BACK.source,
    owners=_LEGALIZER,
)
CACHE_ORDER = WaitRule(
    name="wait-cache-order",
    summary="Cache operations of device or system scope do not keep their place among accesses. "
    "Stores and atomics must be done before a write-back starts, and an invalidate before a load.",
    problem="{consumer} may overtake {producer}",
    targets=GFX1250,
    source="The gfx1250 memory model of LLVM 23 and 24 (llvm/llvm-project#175865).",
    owners=_LEGALIZER,
)
ORDERED_GDS = WaitRule(
    name="wait-gds-ordered",
    summary="An ordered count, streamout or wave sync operation must run alone: earlier GDS "
    "operations finish first, and the wave waits for it at once.",
    problem="{consumer} does not wait for {producer}, though an ordered GDS operation runs alone",
    targets=_generations(9, 11),
)
ORDERED_GDS_END = WaitRule(
    name="wait-gds-end",
    summary="The program may not end right after the wait for an ordered count or a "
    "streamout operation. Wave sync is left out, since compiled code has no such gap after it.",
    problem="{consumer} comes right after the wait for {producer}",
    targets=ORDERED_GDS.targets,
    remedy="Put `s_nop 0` between the wait and `s_endpgm`.",
)
STALE_VCCZ = WaitRule(
    name="wait-vccz",
    summary="A write to one half of VCC does not update VCCZ.",
    problem="{consumer} tests VCCZ, which {producer} has left out of date",
    targets=GFX9,
    remedy="Put `s_mov_b64 vcc, vcc` before the branch.",
)
ENTRY = WaitRule(
    name="wait-entry",
    summary="A caller does not wait before a call, so a function must take any register to have "
    "a result on its way until it has waited for every counter but that of stores.",
    problem="{consumer} does not wait for what the caller may have in flight",
    source="LLVM's calling convention.",
)
RETURN = WaitRule(
    name="wait-return",
    summary="A caller takes every counter to be zero after a call, apart from the store, async "
    "and tensor counters.",
    problem="{consumer} returns while {producer} may be in flight",
    source=ENTRY.source,
)
RETURN_STORE = WaitRule(
    name="wait-return-store",
    summary="On a counter that loads share, a caller takes the callee's stores as done too. That "
    "harms only a caller that then releases them, since its fence loses its wait. In MIR "
    "this is `wait-return`.",
    problem=RETURN.problem,
    severity=Severity.WARNING,
    source=ENTRY.source,
)
END = WaitRule(
    name="wait-end",
    summary="A wave may not give up its VGPRs with a scratch store in flight, which a caller or "
    "callee may have left, report its geometry done with a load in flight, or end with a scalar "
    "store still in the cache.",
    problem="{consumer} gives up what {producer} may still need",
)
ASYNC_MARK = WaitRule(
    name="wait-async-mark",
    summary="Waiting for an async mark means that every async operation before the mark is done.",
    problem="{consumer} may run before {producer} is done, though its mark was waited for",
    targets=LDS_ASYNC.targets,
    source="LLVM's documentation of asynchronous operations.",
)
DROPPED = WaitRule(
    name="wait-dropped",
    summary="A wait in the input, soft or hand-written, orders memory operations. Whatever it made "
    "finish must still finish before the next memory operation, barrier, message, call or exit.",
    problem="{consumer} may run before {producer} is done, though the input waited for that",
    remedy="Keep the wait, or one as strict, between the two instructions.",
    source="The input itself.",
    owners=(),
)
RELAXED = WaitRule(
    name="wait-relaxed",
    summary="Between two versions of assembly, an ordinary load no longer finishes before an "
    "ordinary access. Such a wait usually guards a register, and `wait-read` judges that.",
    problem=DROPPED.problem,
    severity=Severity.WARNING,
    remedy="Keep the wait if it was meant to order the two.",
    source=DROPPED.source,
    owners=(),
)
WRITE_BACK_DROPPED = WaitRule(
    name="wait-write-back-dropped",
    summary="A cache write-back in the input must still be in the output.",
    problem="{producer} of the input is gone",
    remedy="Keep the write-back.",
    source=DROPPED.source,
    owners=(),
)
STRICTER = WaitRule(
    name="wait-stricter",
    summary="A wait that holds the wave for more than any register, barrier or coherent access "
    "needs costs time. Reported on request; each wait is judged with the others in place.",
    problem="{consumer} is stricter than needed",
    severity=Severity.WARNING,
    remedy="Weaken or remove it, unless it orders ordinary accesses on purpose.",
)

RULES: tuple[Rule, ...] = tuple(rule for rule in globals().values() if isinstance(rule, WaitRule))
