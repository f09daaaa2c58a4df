"""Walking code: what every step of the analysis works on."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from pycheck.base.config import WaitPolicy
from pycheck.base.results import Severity
from pycheck.checks.waits.pending import Pending
from pycheck.checks.waits.rules import WaitRule
from pycheck.isa.counters import Queue
from pycheck.isa.opcodes import Opcode
from pycheck.isa.targets import Target
from pycheck.program.model import Doubt, Function, Instruction, MemoryOperand

EXPERT, MULTI_GROUP, LDS_FILLED = 1, 2, 4
"""The bits of `Pending.modes`."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Setup:
    """All that decides the steps of an opcode. What a function never uses costs it nothing."""

    target: Target
    policy: WaitPolicy
    has_expert_mode: bool = False
    has_single_groups: bool = False
    has_transfers: bool = False
    """Whether anything moves data between memory and LDS."""
    has_barriers: bool = False
    has_scalar_aliases: bool = False
    """Whether memory operands can tell that a store reaches what a scalar load reads."""
    has_orderings: bool = False
    """Whether anything releases, acquires or is volatile."""
    flat_reaches_lds: bool = True
    marks: int = 0
    """How many async marks back a wait can reach; 0 if there is no such wait."""
    promised_ages: int = 0
    """One more than the highest count in a wait of the input; 0 if there is no input."""
    must_prove_no_alias: bool = False
    """Whether the waits for DMA are a compiler's, which has no facts but the memory operands."""


@dataclass(frozen=True, slots=True)
class Violation:
    """An instruction that came too early for an operation in a queue."""

    rule: WaitRule
    consumer: Instruction
    queue: Queue
    age: int = 0
    """The age of that operation, which is also the weakest count that would do."""
    units: int = 0
    """The registers at stake."""
    is_producer: Callable[[Instruction], object] | None = None
    """Tells the operation from others in its queue, where its age may not."""
    cause: Instruction | None = None
    """The operation itself, if no search is needed."""
    promise: Instruction | None = None
    """The wait or mark that made the operation due."""
    severity: Severity | None = None
    """If it is not the rule's own."""


Step = Callable[["Walk", Instruction], None]
Topic = Callable[[Opcode, Setup], Iterator[Step]]
"""Gives the steps that an opcode needs for one group of rules."""


class Steps(dict[Opcode, tuple[Step, ...]]):
    """The steps of each opcode. With none, only its registers matter."""

    def __init__(self, setup: Setup, choose: Callable[[Opcode, Setup], tuple[Step, ...]]) -> None:
        self.setup, self._choose = setup, choose

    def __missing__(self, opcode: Opcode) -> tuple[Step, ...]:
        steps = self[opcode] = self._choose(opcode, self.setup)
        return steps


@dataclass(eq=False)
class Walk:
    function: Function
    setup: Setup
    steps: Steps
    check_registers: Step
    pending: Pending = field(default_factory=Pending)
    violations: list[Violation] = field(default_factory=list)
    doubts: dict[Doubt, None] = field(default_factory=dict)
    places: dict[MemoryOperand | None, int] = field(default_factory=lambda: {None: 1})
    """A bit for each piece of memory that an operation in flight touches."""
    promises: list[Instruction] = field(default_factory=list)
    """The waits and marks that have made an operation due. Each has the bit of its index."""
    promise_bits: dict[Instruction, int] = field(default_factory=dict)
    input: Function | None = None
    """The earlier version, if the function is held to its promises."""
    originals: dict[Instruction, Instruction] = field(default_factory=dict)
    """For each stand-in of a wait of the input, that wait."""
    additions: Collection[Instruction] = ()
    """The operations that the input did not have, and so made no promise about."""

    def run(self, instructions: Iterable[Instruction], pending: Pending) -> Sequence[Violation]:
        """Brings the state past the instructions, and returns what they violate."""
        self.pending, self.violations = pending, []
        steps_of = self.steps
        for instruction in instructions:
            if steps := steps_of[instruction.opcode]:
                for step in steps:
                    step(self, instruction)
            elif instruction.uses & pending.unreadable or instruction.defs & pending.unwritable:
                self.check_registers(self, instruction)
        return self.violations
