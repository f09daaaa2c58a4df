"""Questions about one function, the same in `ASSERT:` lines and in Python.

A selector is an opcode pattern, an instruction, or a list of instructions. A selector that
matches nothing raises `QueryError`, so no assertion holds just because there was nothing to test.
"""

import fnmatch
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from itertools import pairwise
from operator import or_

from pycheck.isa.opcodes import opcode
from pycheck.isa.registers import NAMED, describe, numbered
from pycheck.isa.tables import table_keys
from pycheck.isa.waits import decode_wait
from pycheck.program.mir.registers import physical_register
from pycheck.program.mir.syntax import MalformedError
from pycheck.program.model import Frame, Function, Instruction
from pycheck.program.paths import Paths
from pycheck.program.timing import valu_slots, wait_states

Selector = str | Instruction | Iterable[Instruction]


class QueryError(AssertionError):
    """A question about something that the function does not have."""


@dataclass(frozen=True, eq=False)
class Registers:
    """A set of registers. It compares with names: `"v1" in defs(i)`, `defs(i) == "v[0:1]"`."""

    units: int

    def __contains__(self, other: Registers | str) -> bool:
        return not _units(other) & ~self.units

    def __and__(self, other: Registers | str) -> Registers:
        return Registers(self.units & _units(other))

    def __or__(self, other: Registers | str) -> Registers:
        return Registers(self.units | _units(other))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Registers | str) and self.units == _units(other)

    def __hash__(self) -> int:
        return hash(self.units)

    def __bool__(self) -> bool:
        return bool(self.units)

    def __repr__(self) -> str:
        return f"{{{describe(self.units)}}}"


def _units(registers: Registers | str) -> int:
    if isinstance(registers, Registers):
        return registers.units
    return reduce(or_, (_units_named(name.strip()) for name in registers.lower().split(",")))


def _units_named(name: str) -> int:
    match = re.fullmatch(r"(s|v|a|ttmp)(?:(\d+)|\[(\d+):(\d+)\])(?:\.([lh]))?", name)
    try:
        if not match:
            return (NAMED.get(name) or physical_register(name.removeprefix("$"))).units
        first, last = int(match[2] or match[3]), int(match[2] or match[4])
        return numbered(match[1], first, last - first + 1, match[5] or "").units
    except (MalformedError, ValueError) as error:
        raise QueryError(f"'{name}' is not a register") from error


def _compile(pattern: str) -> Callable[[str], object]:
    globs = (fnmatch.translate(glob.strip()) for glob in pattern.split("|"))
    return re.compile("|".join(globs), re.IGNORECASE).match


class Code:
    """The queries over one function."""

    def __init__(self, function: Function) -> None:
        self.function = function

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self.function)

    @property
    def frame(self) -> Frame:
        return self.function.frame

    def _matching(self, pattern: str, defs: str, uses: str) -> list[Instruction]:
        matches = _compile(pattern)
        written, read = (_units(names) if names else 0 for names in (defs, uses))
        return [
            item
            for item in self.function.instructions()
            if any(map(matches, (item.opcode.name, item.opcode.base, item.text.partition(" ")[0])))
            and (not written or item.defs & written)
            and (not read or item.uses & read)
        ]

    def find(self, selector: Selector, *, defs: str = "", uses: str = "") -> list[Instruction]:
        """The matches in layout order, narrowed to those that write or read given registers."""
        if isinstance(selector, str):
            found = self._matching(selector, defs, uses)
        else:
            found = [selector] if isinstance(selector, Instruction) else list(selector)
        if not found:
            narrowed = f"{defs and f' that writes {defs}'}{uses and f' that reads {uses}'}"
            raise QueryError(f"{self.function.name} has no instruction {selector!r}{narrowed}")
        return found

    def one(self, selector: Selector, *, defs: str = "", uses: str = "") -> Instruction:
        """The only match."""
        found = self.find(selector, defs=defs, uses=uses)
        if len(found) > 1:
            raise QueryError(f"{selector!r} matches {len(found)} instructions, not one")
        return found[0]

    def count(self, pattern: str, *, defs: str = "", uses: str = "") -> int:
        """How many match: at least one. `absent` asserts that none does."""
        try:
            return len(self.find(pattern, defs=defs, uses=uses))
        except QueryError as error:
            raise QueryError(f"{error}; to assert that, use absent()") from None

    def absent(self, pattern: str, *, defs: str = "", uses: str = "") -> bool:
        """Whether nothing matches. The pattern must fit some real opcode, so a typo fails."""
        if self._matching(pattern, defs, uses):
            return False
        for glob in map(str.strip, pattern.split("|")):
            if not _names_an_opcode(glob):
                raise QueryError(f"no AMDGPU opcode matches {glob!r}")
        return True

    def defs(self, selector: Selector) -> Registers:
        return Registers(reduce(or_, (item.defs for item in self.find(selector))))

    def uses(self, selector: Selector) -> Registers:
        return Registers(reduce(or_, (item.uses for item in self.find(selector))))

    def readers(self, selector: Selector) -> list[Instruction]:
        """The instructions that are the first on some path to read a match's result."""
        found: set[Instruction] = set()
        for producer in self.find(selector):
            found |= self._first_readers(producer)
        if not found:
            raise QueryError(f"nothing reads the result of {selector!r}")
        return self._in_order(found)

    def _first_readers(self, producer: Instruction) -> set[Instruction]:
        units = producer.defs
        reached = self._paths.reach(
            self._paths.after([producer]), lambda item: item.uses & units or not units & ~item.defs
        )
        return {item for item in reached if item.uses & units}

    def order(self, first: Selector, second: Selector, *rest: Selector) -> bool:
        """Whether every path from the entry to each selector passes the one before it."""
        groups = [set(self.find(selector)) for selector in (first, second, *rest)]
        if not groups[-1] & self._paths.reach(self._paths.entry, lambda _: False):
            raise QueryError("the last instruction of the order cannot be reached")
        return not any(
            later & self._paths.reach(self._paths.entry, earlier.__contains__)
            for earlier, later in pairwise(groups)
        )

    def between(self, first: Selector, second: Selector) -> list[Instruction]:
        """What can run after the first and before the next of the second. It may be empty."""
        self._distance(first, second, wait_states)
        goals = set(self.find(second))
        ahead = self._paths.reach(self._paths.after(self.find(first)), goals.__contains__)
        return self._in_order(self._paths.leading_to(goals, ahead - goals))

    def valu_slots(self, first: Selector, second: Selector) -> int:
        """The fewest VALU instructions between the two, over all paths."""
        return self._distance(first, second, valu_slots)

    def wait_states(self, first: Selector, second: Selector) -> int:
        """The fewest wait states between the two, over all paths. `s_nop N` gives N + 1."""
        return self._distance(first, second, wait_states)

    def waits(self, selector: Selector) -> dict[str, int]:
        """The lowest count that the matches wait for on each counter, however it is spelt."""
        counts: dict[str, int] = {}
        for item in self.find(selector):
            for counter, count in self._decode(item).items():
                counts[counter] = min(count, counts.get(counter, count))
        return counts

    def waits_between(self, first: Selector, second: Selector) -> dict[str, int]:
        """For each counter that every path between the two waits on, the count that all reach."""
        between = self.between(first, second)
        offered = {pair for item in between for pair in self._decode(item).items()}
        counts: dict[str, int] = {}
        for counter, count in sorted(offered):
            meeting = {item for item in between if self._decode(item).get(counter, 99) <= count}
            if self._distance(first, second, meeting.__contains__):
                counts.setdefault(counter, count)
        return counts

    def _decode(self, item: Instruction) -> dict[str, int]:
        return decode_wait(item.opcode, item.immediate("simm16"), self.function.target)

    def _distance(
        self, first: Selector, second: Selector, cost: Callable[[Instruction], int]
    ) -> int:
        least = self._paths.least_cost(self.find(first), set(self.find(second)), cost)
        if least is None:
            raise QueryError(f"no path leads from {first!r} to {second!r}")
        return int(least)

    def _in_order(self, instructions: set[Instruction]) -> list[Instruction]:
        return [item for item in self.function.instructions() if item in instructions]

    def __repr__(self) -> str:
        return f"<code of {self.function.name}>"


@cache
def _names_an_opcode(glob: str) -> bool:
    spellings = table_keys("opcodes") + table_keys("forms")
    return opcode(glob.rstrip("*")).is_known or any(map(_compile(glob), spellings))
