"""Translation validation: does the second version of a function mean what the first did?

**What is compared.** Both versions are executed symbolically from the same state. They are
equivalent if nothing outside the wave can tell them apart, for any inputs and any EXEC, zero
included. What can be seen is a sequence of *events*: atomics, volatile accesses, barriers,
messages, exports, calls, an `S_NOP` that lists registers, and last of all the exit. Events must
come in the same order with the same operands. Plain stores may come in any order, but each fence
must find the same bytes in memory. A register counts only where an event reads it, so liveness
follows from the execution, and no `dead` or `killed` flag is believed.

**Values.** A scalar register holds one term. A vector register holds one term too, a function of
the lane number: a write gives `if this lane's bit of EXEC then new else old`, so inactive lanes
are compared like any others, at the cost of one lane and not of 64. Integer operations are exact.
Floating-point and matrix operations are uninterpreted functions, which is enough to prove that
they were moved, paired or re-encoded. The relation is refinement: where the first version leaves a
value undefined, the second may hold anything.

**Frames.** A frame index is the object's address in the second version's layout, above any stack
pointer that the ABI allows. Addresses are sums in a normal form, so it does not matter how an
instruction splits one. Slots that only the compiler knows of behave like further registers.

**Control flow.** Both versions run under one path condition, so branches need not correspond.
A function with few paths is proved path by path. Otherwise paths are cut at joins and loop heads,
where locations that have been equal on every arrival share a variable, until nothing changes.

**Deciding.** Cheapest first: code that did not change is skipped; terms are normalised as they are
built; choices are split and parts compared; concrete values are tried; and last z3 is asked, within
limits. A pass needs a proof of every claim. A failure needs inputs that lead from the function's
entry to a difference when the terms are evaluated concretely, touching no uninterpreted result
that cannot be computed exactly, no undefined value and no invariant. All else is inconclusive.

**Limits.** Timing is not modelled: waits and pads are dropped here and have their own checkers.
Lanes are threads, so they do not race on plain accesses. `docs/equivalence.md` lists the rest.
"""

from collections.abc import Collection

from pycheck.checks.equivalence.effective import Address, effective_address, object_address
from pycheck.checks.equivalence.machine.state import UnsupportedError
from pycheck.checks.equivalence.proof.strategy import Prover
from pycheck.checks.equivalence.rules import RULES
from pycheck.checks.equivalence.terms import TooLargeError, fresh_terms
from pycheck.checks.rule import Judgement
from pycheck.program.model import Doubt, Function

__all__ = [
    "RULES",
    "Address",
    "can_prove",
    "check_equivalence",
    "effective_address",
    "object_address",
]

_CHANGE_MEANING = frozenset(
    {
        *("amdgpu-isel", "finalize-isel", "irtranslator", "legalizer", "instruction-select"),
        *("regbankselect", "si-fix-sgpr-copies", "si-i1-copies", "si-lower-control-flow"),
        *("si-wqm", "si-mode-register", "si-memory-legalizer", "si-late-branch-lowering"),
        *("si-lower-wwm-copies", "si-pre-allocate-wwm-regs", "si-opt-vgpr-liverange"),
        *("regallocfast", "regallocbasic", "greedy", "virtregrewriter", "amdgpu-reserve-wwm-regs"),
        *("stack-coloring", "stack-slot-coloring"),
        *("amdgpu-preload-kern-arg-prolog", "branch-relaxation"),
    }
)
"""These passes add to what the code does, or lower what has no meaning here."""


def can_prove(passes: Collection[str]) -> bool:
    """Whether these passes, under LLVM 22's names, are meant to keep the meaning."""
    return _CHANGE_MEANING.isdisjoint(passes)


def check_equivalence(
    before: Function, after: Function, passes: Collection[str] = (), *, skip_unchanged: bool = True
) -> Judgement:
    """`passes` are those that made `after` from `before`, under LLVM 22's names, if any did."""
    if not can_prove(passes):
        changing = ", ".join(sorted(_CHANGE_MEANING.intersection(passes)))
        return _inconclusive(f"{changing} is not meant to keep the meaning as it is modelled")
    if before.target.wave_size != after.target.wave_size:
        return _inconclusive("the two versions have different wave sizes")
    if not (before.blocks and after.blocks):
        return (
            _inconclusive("one version has no code")
            if before.blocks or after.blocks
            else Judgement()
        )
    with fresh_terms():
        try:
            prover = Prover(before, after, passes)
            return prover.judge() if skip_unchanged else prover.judge_whole()
        except UnsupportedError as error:
            site = error.instruction
            return _inconclusive(f"{error}: {site.text}" if site else str(error))
        except TooLargeError, RecursionError:
            return _inconclusive("the function is too large to prove")


def _inconclusive(reason: str) -> Judgement:
    return Judgement(doubts=[Doubt(None, reason)])
