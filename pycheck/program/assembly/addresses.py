"""What the addresses of disassembled code tell: where jumps go, and where functions lie."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate

from pycheck.program.assembly.expressions import signed

BRANCHES = ("s_branch", "s_cbranch_", "s_call_")
_ENDS = ("s_endpgm", "s_setpc", "s_set_pc", "s_branch", "s_trap")
_SHORT_BRANCH_REACH = 2**17
_READS_PC = ("s_getpc", "s_get_pc")
_ARITHMETIC = re.compile(r"s_(add|sub)_(?:co_|nc_)?[iu](?:32|64) (\S+), (\S+), (\S+)")
NUMBER = re.compile(r"(?:lit(?:64)?\()?(0|-?[1-9][0-9]{0,18}|0x[0-9a-f]+)\)?")
_PC_ARITHMETIC_SPAN = 24
"""How many instructions after reading the PC are searched for the offset that is added to it."""


@dataclass(slots=True)
class Row:
    index: int
    code: str
    address: int
    encoding: list[str]
    relocation: str = ""
    """Its symbol."""
    relocated: str = ""
    """A name for the value that it gives, which its kind and addend decide too."""
    target: int | None = None

    @property
    def end(self) -> int:
        return self.address + 4 * len(self.encoding)

    @property
    def is_padding(self) -> bool:
        """Assemblers pad with the first two, and linkers with zeros."""
        return self.code in ("s_nop 0", "s_code_end") or self.encoding == ["00000000"]


@dataclass(slots=True)
class Section:
    name: str = ".text"
    rows: list[Row] = field(default_factory=list)
    symbols: dict[int, tuple[int, str]] = field(default_factory=dict)
    """By the place in `rows` at which each begins: its line's index, and its name."""


def find_targets(rows: list[Row]) -> None:
    for place, row in enumerate(rows):
        if row.relocation:
            continue
        if row.code.startswith(BRANCHES) and row.encoding:
            row.target = row.end + 4 * signed(int(row.encoding[0], 16), 16)
        elif row.code.startswith("s_add_pc") and (step := NUMBER.fullmatch(row.code.split()[-1])):
            row.target = row.end + signed(int(step[1], 0), 32)
        elif row.code.startswith(_READS_PC):
            _follow_pc(row, rows[place + 1 : place + _PC_ARITHMETIC_SPAN])


def _follow_pc(first: Row, rows: list[Row]) -> None:
    """Gives a target to each instruction that adds a constant to the PC that `first` read."""
    pair = first.code.split()[-1]
    low = re.sub(r"\[(\d+):\d+\]", r"\1", pair) if "[" in pair else f"{pair}_lo"
    constants: dict[str, int] = {}

    def value(text: str) -> int | None:
        number = NUMBER.fullmatch(text)
        return signed(int(number[1], 0), 32) if number else constants.get(text)

    for row in rows:
        if row.code.startswith(_READS_PC) and row.code.endswith(pair):
            return
        if not (found := _ARITHMETIC.fullmatch(row.code)) or row.relocation:
            continue
        operation, result, left, right = found.groups()
        step, other = value(right), value(left)
        if step is not None and left in (pair, low):
            # Tensile subtracts a register only after taking the magnitude of a negative offset.
            is_back = operation == "sub" and right not in constants
            row.target = first.end + (-step if is_back else step)
        elif step is not None and other is not None and operation == "add":
            constants[result] = other + step


def function_extents(section: Section, sizes: Mapping[str, int]) -> Iterator[range]:
    """The rows of each function, without the padding between them.

    `sizes` holds the function symbols. Code that has none, as in a stripped file, is cut after each
    end that no branch gets across.
    """
    rows, names = section.rows, {place: name for place, (_, name) in section.symbols.items()}
    crossed = _crossings(rows)
    start = 0
    while start < len(rows):
        if start not in names and rows[start].is_padding:
            start += 1
            continue
        size = sizes.get(names.get(start, ""))
        stop, has_ended = start + 1, rows[start].code.startswith(_ENDS)
        while stop < len(rows) and names.get(stop) not in sizes:
            if size and rows[stop].address >= rows[start].address + size:
                break
            if not rows[stop].is_padding or stop in names:
                is_candidate = stop in names or start not in names
                if size is None and has_ended and is_candidate and not crossed[stop]:
                    break
                has_ended = rows[stop].code.startswith(_ENDS)
            stop += 1
        while not size and stop > start + 1 and rows[stop - 1].is_padding:
            stop -= 1
        yield range(start, stop)
        start = stop


def _crossings(rows: list[Row]) -> list[int]:
    """How many branches pass between each row and the one before. Calls do not count."""
    places = {row.address: place for place, row in enumerate(rows)}
    changes = [0] * (len(rows) + 1)
    for place, row in enumerate(rows):
        if row.target is None or row.target not in places:
            continue
        is_far = abs(row.target - row.address) >= _SHORT_BRANCH_REACH
        following = rows[place : place + _PC_ARITHMETIC_SPAN]
        is_long = is_far and any(
            near.code.startswith(("s_setpc", "s_set_pc")) for near in following
        )
        if row.code.startswith((*BRANCHES[:2], "s_add_pc")) or is_long:
            changes[min(place, places[row.target]) + 1] += 1
            changes[max(place, places[row.target]) + 1] -= 1
    return list(accumulate(changes))
