"""The state of the analysis: what may be in flight at one point, and how old it is."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import zip_longest
from operator import or_

from pycheck.checks.waits.halves import whole_dwords
from pycheck.checks.waits.rules import WaitRule
from pycheck.isa.counters import Queue

Ages = tuple[int, ...]
"""Masks by age: item `n` is about operations that have `n` later ones behind them in the queue."""

WIDEST_COUNTER = 63


@dataclass(frozen=True, slots=True, eq=False)
class Fact:
    """Something that is true of an operation while it is in a queue, as a mask of bits."""

    on_read: WaitRule | None = None
    """If set, the bits are register units, and reading one breaks this rule."""
    on_write: WaitRule | None = None
    """Likewise for writing one."""
    path: str = ""
    """The way by which a result comes back, if later results cannot overtake it there."""
    ends_with: Fact | None = None
    """A twin in the queue that says when the operation is done, and so needs no source."""
    is_twin: bool = False
    horizon: int = WIDEST_COUNTER
    """Ages past this are not told apart."""
    keeps_every_age: bool = False
    """Whether old operations matter too, rather than just the youngest that has each bit."""


Facts = Mapping[Fact, Ages]
_NO_FACTS: Facts = {}


def union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)


def youngest(ages: Ages, mask: int = -1) -> int:
    """The least age at which any of the bits stands. One of them must."""
    return next(age for age, bits in enumerate(ages) if bits & mask)


class Pending:
    """Each queue that may hold an operation, with the facts about those in it.

    The mappings of facts are never changed, so that copies can share them.
    """

    __slots__ = ("modes", "queues", "unreadable", "unwritable")

    def __init__(self, modes: int = 0) -> None:
        self.queues: dict[Queue, Facts] = {}
        self.modes = modes
        """Bits for what may be so on some path, such as expert scheduling mode being on."""
        self.unreadable = self.unwritable = 0
        """Cover every unit that a fact guards, so that one test clears most instructions."""

    def copy(self) -> Pending:
        twin = type(self)(self.modes)
        twin.queues = self.queues.copy()
        twin.unreadable, twin.unwritable = self.unreadable, self.unwritable
        return twin

    def facts(self) -> list[tuple[Queue, Fact, Ages]]:
        return [(queue, *item) for queue, facts in self.queues.items() for item in facts.items()]

    def holding(self, fact: Fact) -> list[tuple[Queue, Ages]]:
        return [(queue, facts[fact]) for queue, facts in self.queues.items() if fact in facts]

    def issue(self, queue: Queue, news: dict[Fact, Ages]) -> None:
        """One more operation joins the queue. `news` holds its own facts, at age 0."""
        for fact, ages in self.queues.get(queue, _NO_FACTS).items():
            own = news.get(fact, (0,))
            if not queue.is_ordered:
                news[fact] = (own[0] | ages[0],)
            elif queue.capacity:
                news[fact] = own + ages[: queue.capacity - 1]
            elif len(ages) < fact.horizon:
                news[fact] = own + ages
            else:
                *younger, older, oldest = own + ages
                news[fact] = (*younger, older | oldest)
        self.queues[queue] = news

    def guard(self, fact: Fact, units: int) -> None:
        if fact.on_read:
            units = whole_dwords(units)
            self.unreadable |= units
        if fact.on_write:
            self.unwritable |= units

    def add(self, queue: Queue, fact: Fact, ages: Ages) -> None:
        """More becomes true of operations that are already in the queue."""
        facts = self.queues.get(queue, _NO_FACTS)
        self.queues[queue] = {**facts, fact: _merged(facts.get(fact, ()), ages)}

    def replace(self, queue: Queue, fact: Fact, ages: Ages) -> None:
        facts = {**self.queues[queue], fact: ages}
        if not any(ages):
            del facts[fact]
        self.queues[queue] = facts

    def forget(self, queue: Queue, fact: Fact, mask: int) -> None:
        self.replace(queue, fact, tuple(bits & ~mask for bits in self.queues[queue][fact]))

    def retire(self, counter: str, count: int) -> bool:
        """The counter falls to `count`. Returns whether anything was on it."""
        queues = [queue for queue in self.queues if queue.counter == counter]
        for queue in queues:
            if not count:
                del self.queues[queue]
            elif queue.is_ordered:
                kept = ((fact, ages[:count]) for fact, ages in self.queues[queue].items())
                self.queues[queue] = {fact: ages for fact, ages in kept if any(ages)}
        return bool(queues)

    def settle(self) -> None:
        """After operations have retired: a source and its twin end when either does."""
        self.unreadable = self.unwritable = 0
        sources, twins = [], []
        for queue, facts in self.queues.items():
            for fact, ages in facts.items():
                if fact.ends_with:
                    sources.append((queue, fact, union(ages)))
                elif fact.on_write:
                    self.guard(fact, union(ages))
                elif fact.is_twin:
                    twins.append((queue, fact, union(ages)))
        for queue, fact, units in twins:
            held = union(mask for _, source, mask in sources if source.ends_with is fact)
            if not held:
                self.replace(queue, fact, ())
            elif units & ~held:
                self.forget(queue, fact, ~held)
        for queue, fact, units in sources:
            unfinished = union(mask for _, twin, mask in twins if twin is fact.ends_with)
            self.unwritable |= units & unfinished
            if units & ~unfinished:
                self.forget(queue, fact, ~unfinished)
                if not any(other.ends_with for other in self.queues[queue]):
                    del self.queues[queue]

    def absorb(self, other: Pending) -> bool:
        """Joins the state from another path into this one. Returns whether that added anything."""
        has_grown = bool(other.modes & ~self.modes)
        self.modes |= other.modes
        self.unreadable |= other.unreadable
        self.unwritable |= other.unwritable
        for queue, theirs in other.queues.items():
            mine = self.queues.get(queue)
            if mine is None:
                self.queues[queue], has_grown = theirs, True
            elif mine is not theirs and (joined := _joined(mine, theirs)):
                self.queues[queue], has_grown = {**mine, **joined}, True
        return has_grown


def _joined(mine: Facts, theirs: Facts) -> Facts:
    """The facts that the other path makes worse."""
    worse = {}
    for fact, ages in theirs.items():
        known = mine.get(fact, ())
        if ages != known and _adds_to(known, ages, fact):
            worse[fact] = _merged(known, ages)
    return worse


def _adds_to(known: Ages, ages: Ages, fact: Fact) -> bool:
    covered = 0
    for old, new in zip_longest(known, ages, fillvalue=0):
        # What a wait leaves of a bit depends only on the youngest operation that has it.
        covered = old if fact.keeps_every_age else covered | old
        if new & ~covered:
            return True
    return False


def _merged(first: Ages, second: Ages) -> Ages:
    return tuple(one | other for one, other in zip_longest(first, second, fillvalue=0))
