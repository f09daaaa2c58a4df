"""Holding an output to the waits of its input.

The two versions' memory operations, barriers and exits are paired. Each wait of the input then
gets a stand-in at its place in the output, and one analysis of the output shows whether the real
waits finish all that the stand-ins would have.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace

from pycheck.base.results import Finding, Mark, Side
from pycheck.checks.rule import Judgement
from pycheck.checks.waits import rules
from pycheck.checks.waits.analysis import analyse, prepare
from pycheck.checks.waits.findings import all_violations, explain, name_of
from pycheck.checks.waits.policy import DEFAULT_POLICY, WaitPolicy
from pycheck.checks.waits.promises import STAND_IN, is_observer, marks_reached
from pycheck.checks.waits.waiting import COMPLETION_COUNTERS, counts_of, is_wait
from pycheck.checks.waits.walk import Violation
from pycheck.isa import counters, pipes
from pycheck.program.model import Block, Doubt, Function, Instruction

Place = tuple[int, int]
"""A block's number in the layout, and the index of the instruction that comes next."""

_MARKS = ("ASYNCMARK", "WAIT_ASYNCMARK")
_RULES = (rules.DROPPED, rules.RELAXED, rules.LDS_UNPROVEN)
_RELEASE = 5
_SYSTEM, _AGENT, _WORKGROUP = 1, 2, 3
_ORDERING_COUNTERS = COMPLETION_COUNTERS | {"xcnt"}

# From the surest sign that two instructions are the same one to the weakest.
_LIKENESSES: tuple[Callable[[Block, Instruction], Hashable], ...] = (
    lambda block, item: (block.label, item.opcode, item.defs, item.uses, item.immediate("offset")),
    lambda block, item: (item.opcode, item.defs, item.uses, item.immediate("offset")),
    lambda block, item: (block.label, item.opcode.base),
    lambda block, item: item.opcode.base,
)


def check_obligations(
    before: Function, after: Function, policy: WaitPolicy = DEFAULT_POLICY
) -> Judgement:
    """Whether what the input's waits, marks and write-backs ensure still holds in the output."""
    promises = _promises(before, after)
    opcodes = {instruction.opcode for instruction in after.instructions()}
    must_prove = any(map(pipes.is_lds_dma, opcodes)) and _awaits_wait_insertion(before)
    write_backs = [
        item for item in before.instructions() if item.opcode.base in counters.WRITE_BACKS
    ]
    if not (promises or must_prove or write_backs):
        return Judgement()
    graft = _Graft(before, after)
    code = graft.with_stand_ins(promises)
    counts = (n for wait in promises for n in _ordering_counts(wait, before))
    marks = [marks_reached(wait) for wait in promises if wait.opcode.name == "WAIT_ASYNCMARK"]
    walk = prepare(
        after,
        opcodes,
        policy,
        promised_ages=max(counts, default=0) + 1,
        marks=max(marks, default=0),
        must_prove_no_alias=must_prove,
    )
    walk.originals, walk.additions = graft.originals, graft.additions()
    analysis = analyse(walk, code)
    broken = [
        (block, _judged(violation, after))
        for block, violation in all_violations(analysis)
        if violation.rule in _RULES
    ]
    lost = [_lost_write_back(item) for item in write_backs if item not in graft.twins]
    return Judgement([*explain(analysis, broken), *lost], graft.doubts)


def _ordering_counts(instruction: Instruction, function: Function) -> list[int]:
    """A wait's counts, less those on counters that can only guard registers."""
    if not is_wait(instruction.opcode, function.target):
        return []
    counts = counts_of(instruction, function.target)
    return [count for counter, count in counts.items() if counter in _ORDERING_COUNTERS]


def _promises(before: Function, after: Function) -> set[Instruction]:
    """What the input promises. Marks and fences that the output keeps are still its own."""

    def marks(function: Function) -> list[tuple[str, int]]:
        found = (item for item in function.instructions() if item.opcode.name in _MARKS)
        return [(item.opcode.name, item.immediate("simm16")) for item in found]

    names = ["S_WAITCNT_lds_direct", *(() if marks(before) == marks(after) else _MARKS)]
    promises = {
        instruction
        for instruction in before.instructions()
        if instruction.opcode.name in names or _ordering_counts(instruction, before)
    }
    return promises if _releases(after) else promises | _releases(before)


def _releases(function: Function) -> set[Instruction]:
    """The fences that publish LDS to the workgroup, and so the DMA loads before them."""
    # Named scopes are numbered as they are first met, so a name in the text upsets the numbers.
    scopes = (_SYSTEM,) if "syncscope(" in function.text else (_SYSTEM, _AGENT, _WORKGROUP)
    return {
        fence
        for fence in function.instructions()
        if fence.opcode.name == "ATOMIC_FENCE"
        and fence.immediate("ordering") >= _RELEASE
        and fence.immediate("scope") in scopes
        and "mmra" not in fence.text
    }


def _awaits_wait_insertion(function: Function) -> bool:
    hard = (item for item in function.instructions() if item.opcode.name == "S_WAITCNT")
    return function.form == "mir" and not any(
        "vmcnt" in counts_of(w, function.target) for w in hard
    )


def _judged(violation: Violation, function: Function) -> Violation:
    """A wait in MIR is there for the order of memory: those for registers come later."""
    is_binding = violation.rule is rules.RELAXED and function.form == "mir"
    return replace(violation, rule=rules.DROPPED) if is_binding else violation


def _lost_write_back(instruction: Instruction) -> Finding:
    rule = rules.WRITE_BACK_DROPPED
    message = rule.problem.format(producer=name_of(instruction))
    marks = (Mark(instruction.line, instruction.text, "not in the output", side=Side.INPUT),)
    line = instruction.line
    return Finding(rule.name, rule.severity, line, message, marks, fix=rule.remedy, side=Side.INPUT)


def _observers(function: Function) -> Iterator[tuple[Block, Instruction]]:
    for block in function.blocks:
        yield from ((block, item) for item in block.instructions if is_observer(item.opcode))


def _pair(before: Function, after: Function) -> dict[Instruction, Instruction]:
    """Each observer of the input that the output has too. Equal ones pair up in order."""
    twins: dict[Instruction, Instruction] = {}
    old, new = list(_observers(before)), list(_observers(after))
    for likeness in _LIKENESSES:
        candidates: dict[Hashable, list[Instruction]] = {}
        for block, instruction in reversed(new):
            candidates.setdefault(likeness(block, instruction), []).append(instruction)
        for block, instruction in old:
            if found := candidates.get(likeness(block, instruction)):
                twins[instruction] = found.pop()
        taken = set(twins.values())
        old = [entry for entry in old if entry[1] not in twins]
        new = [entry for entry in new if entry[1] not in taken]
    return twins


@dataclass
class _Graft:
    """Carries the input's promises over to their places in the output."""

    before: Function
    after: Function
    originals: dict[Instruction, Instruction] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.twins = _pair(self.before, self.after)
        self._places = {
            instruction: (number, index)
            for number, block in enumerate(self.after.blocks)
            for index, instruction in enumerate(block.instructions)
        }
        self._numbers = {block.name: number for number, block in enumerate(self.after.blocks)}

    def additions(self) -> set[Instruction]:
        """The output's new operations. If the input lost one, it may just have a new form."""
        if any(instruction not in self.twins for _, instruction in _observers(self.before)):
            return set()
        return {instruction for _, instruction in _observers(self.after)} - {*self.twins.values()}

    def with_stand_ins(self, promises: set[Instruction]) -> dict[Block, list[Instruction]]:
        inserted: dict[Place, list[Instruction]] = {}
        for number, block in enumerate(self.before.blocks):
            for promise, place in reversed(list(self._carry(number, block, promises))):
                inserted.setdefault(place, []).append(self._stand_in(promise))
        code: dict[Block, list[Instruction]] = {}
        for number, block in enumerate(self.after.blocks):
            merged = code[block] = []
            for index, instruction in enumerate([*block.instructions, None]):
                merged += inserted.get((number, index), ())
                if instruction and instruction.opcode.name not in _MARKS:
                    merged.append(instruction)
        return code

    def _stand_in(self, promise: Instruction) -> Instruction:
        if promise.opcode.name in _MARKS:
            return promise
        stand_in = Instruction(STAND_IN, (), {}, 0, 0, promise.line, promise.text)
        self.originals[stand_in] = promise
        return stand_in

    def _carry(
        self, number: int, block: Block, promises: set[Instruction]
    ) -> Iterator[tuple[Instruction, Place]]:
        """A block's promises, last first, each before the twin of the next observer."""
        paired = [
            self._places[self.twins[item]] for item in block.instructions if item in self.twins
        ]
        following = (max(paired)[0], max(paired)[1] + 1) if paired else self._start(number, block)
        earliest = following
        for instruction in reversed(block.instructions):
            if instruction in self.twins:
                following = self._places[self.twins[instruction]]
                earliest = min(earliest or following, following)
            elif instruction in promises and not following:
                message = f"the wait on line {instruction.line} of the input has no place here"
                self.doubts.append(Doubt(None, message))
            elif instruction in promises and following and earliest:
                yield instruction, following
                # An observer that has moved up may not escape the wait that it came after.
                if earliest != following and instruction.opcode.name not in _MARKS:
                    yield instruction, earliest

    def _start(self, number: int, block: Block) -> Place | None:
        """The start of the output's version of a block that has no observer to go by."""
        if len(self.before.blocks) == len(self.after.blocks):
            return number, 0
        return (self._numbers[block.name], 0) if block.name in self._numbers else None
