"""Chooses how to prove two versions equivalent, and searches for a counterexample if that fails."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from pycheck.base.results import Finding, Severity
from pycheck.checks.equivalence import rules
from pycheck.checks.equivalence.machine import abi, frames
from pycheck.checks.equivalence.machine.state import UnsupportedError
from pycheck.checks.equivalence.machine.version import Code
from pycheck.checks.equivalence.padding import without_padding
from pycheck.checks.equivalence.proof.banks import bank_findings, sets_banks
from pycheck.checks.equivalence.proof.blockwise import BlockwiseProof
from pycheck.checks.equivalence.proof.claim import Claim
from pycheck.checks.equivalence.proof.claims import claims_of
from pycheck.checks.equivalence.proof.counterexample import finding_for
from pycheck.checks.equivalence.proof.deciding import BRIEF_SECONDS, Decider, Witness
from pycheck.checks.equivalence.proof.graphs import joins, loop_heads
from pycheck.checks.equivalence.proof.layouts import layout_findings, prologue_claims
from pycheck.checks.equivalence.proof.pair import Pair, make_pair
from pycheck.checks.equivalence.proof.paths import Explorer, Run
from pycheck.checks.equivalence.proof.windows import Window, find_windows, run_window, with_liveness
from pycheck.checks.rule import Judgement
from pycheck.isa.registers import numbered
from pycheck.program.model import Block, Doubt, Function

PADDING_PASSES = frozenset(
    {
        "post-RA-hazard-rec",
        "si-insert-waitcnts",
        "amdgpu-wait-sgpr-hazards",
        "amdgpu-insert-delay-alu",
        "si-insert-hard-clauses",
        "amdgpu-lower-vgpr-encoding",
    }
)

_FEW_BRANCHES = 4
_SMALL_FUNCTION = 24
_SEARCH_STEPS = 30_000
_SPARE_AT_ENTRY = numbered("s", 64, 42).units
"""No kernel gets an argument in these SGPRs, so a preamble may use them."""
_NOT_IN_WINDOWS = ("PHI", "GPR_IDX", "MOVREL", "SI_SPILL_S", "SI_CALL", "SWAPPC", "ADJCALLSTACK")


class Prover:
    def __init__(self, before: Function, after: Function, passes: Collection[str]) -> None:
        self._functions, self._passes = (before, after), passes
        self._codes: tuple[Code, Code] = without_padding(before, after)
        self._decider = Decider(after.target.wave_size)

    def judge(self) -> Judgement:
        before, after = self._functions
        if sets_banks(after, self._passes) and (wrong_banks := [*bank_findings(after)]):
            return Judgement(wrong_banks)
        windows = find_windows(*self._codes)
        if frames.lays_out_frame(before, after, self._passes):
            if findings := layout_findings(before, after):
                return Judgement(findings)
            is_untouched = windows == [] and not _needs_a_prologue(before)
            return Judgement() if is_untouched else self.judge_whole()
        if windows == []:
            return Judgement()
        if self._passes and PADDING_PASSES.issuperset(self._passes):
            if windows:
                return self._judge_insertions(windows)
            if _branches(before) != _branches(after):
                message = "the branches are not those of the input"
                return Judgement(
                    [Finding(rules.INSERTION.name, Severity.ERROR, after.line, message)]
                )
        if windows and self._size > _SMALL_FUNCTION and self._windows_suffice(windows):
            return Judgement()
        return self.judge_whole()

    @property
    def _size(self) -> int:
        return sum(map(len, self._codes[1].values()))

    def _judge_insertions(self, windows: list[Window]) -> Judgement:
        """What a padding pass changes must be a workaround: it leaves even dead results alone."""
        pair = make_pair(self._functions, self._codes, self._passes, at_entry=False)
        judgement = Judgement()
        for window, live in with_liveness(pair, windows):
            if _is_preamble(pair, window):
                live &= ~_SPARE_AT_ENTRY | window.block.live_ins
            elif not window.before:
                live = -1
            for instruction in window.before:
                live |= instruction.defs
            run, claims = run_window(pair, window, live)
            judgement.extend(
                self._judge(run, (replace(each, rule=rules.INSERTION) for each in claims))
            )
        return judgement

    def _windows_suffice(self, windows: list[Window]) -> bool:
        """Calls, register indexing and scalar spills change more than their operands say."""
        changed = (each for window in windows for each in (*window.before, *window.after))
        everything = self._functions[0].instructions()
        if any(word in each.opcode.name for each in changed for word in _NOT_IN_WINDOWS) or any(
            "GPR_IDX" in each.opcode.name for each in everything
        ):
            return False
        pair = make_pair(self._functions, self._codes, self._passes, at_entry=False)
        try:
            return all(
                self._decider.proves(claim, run.facts, BRIEF_SECONDS)
                for run, claims in (
                    run_window(pair, *each) for each in with_liveness(pair, windows)
                )
                for claim in claims
            )
        except UnsupportedError:
            return False

    def judge_whole(self) -> Judgement:
        """Executes both versions from their entry, with no short cut."""
        pair = make_pair(self._functions, self._codes, self._passes)
        if pair.lowers_frame and (prologue := self._judge(*prologue_claims(pair))).findings:
            return prologue
        doubt = None
        for stops in self._ways_to_cut():
            doubt = BlockwiseProof(pair, stops, self._decider).attempt()
            if not doubt:
                return Judgement()
        return self._search(pair, doubt)

    def _ways_to_cut(self) -> Iterator[set[Block]]:
        before, after = self._functions
        heads = loop_heads(before) | loop_heads(after)
        branches = sum(len(block.successors) > 1 for block in before.blocks)
        meetings = joins(before, after)
        if heads or branches > _FEW_BRANCHES:
            yield meetings
        if heads and heads != meetings:
            yield heads

    def _search(self, pair: Pair, unproved: Doubt | None) -> Judgement:
        """Whole paths rest on no invariant. If there are few enough, they are a proof as well."""
        explorer = Explorer(pair, (), _SEARCH_STEPS + 8 * self._size)
        judgement = Judgement()
        for run in explorer.runs(explorer.entry()):
            found = self._judge(run, claims_of(pair, run))
            if found.findings:
                return Judgement(found.findings)
            judgement.doubts = judgement.doubts or found.doubts
        if not explorer.is_complete and not judgement.doubts:
            judgement.doubts.append(unproved or Doubt(None, "there are too many paths"))
        return judgement

    def _judge(self, run: Run, claims: Iterable[Claim]) -> Judgement:
        doubts = []
        for claim in claims:
            outcome = self._decider.decide(claim, run.facts)
            if isinstance(outcome, Witness) and claim.can_refute:
                return Judgement([finding_for(claim, run, outcome)])
            if outcome:
                reason = "" if isinstance(outcome, Witness) else f": {outcome.reason}"
                doubts.append(Doubt(claim.line, f"cannot prove that {claim.summary}{reason}"))
        return Judgement(doubts=doubts[:1])


def _branches(function: Function) -> list[str]:
    opcodes = (instruction.opcode for instruction in function.instructions())
    return [code.base for code in opcodes if "isBranch" in code.traits]


def _needs_a_prologue(function: Function) -> bool:
    saved = abi.callee_saved(function)
    return bool(abi.information(function).get("wwmReservedRegs")) or any(
        each.defs & saved or "isCall" in each.opcode.traits for each in function.instructions()
    )


def _is_preamble(pair: Pair, window: Window) -> bool:
    function = pair.before.function
    return bool(function.is_entry) and window.block is function.blocks[0] and not window.start
