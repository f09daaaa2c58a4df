"""What MIR's memory operands say about two accesses touching the same bytes."""

from enum import Enum, auto

from pycheck.checks.waits.issuing import FLAT_SPACE, LDS_SPACE
from pycheck.checks.waits.walk import Walk
from pycheck.program.model import Instruction, MemoryOperand

MAX_PLACES = 1024
"""Past this many different memory operands in one function, the rest count as unknown."""


class Overlap(Enum):
    NONE = auto()
    LIKELY_NONE = auto()
    """The facts here do not show it, but the compiler may have had others."""
    UNKNOWN = auto()
    SAME_OBJECT = auto()
    SAME_BYTES = auto()


def lds_operand(instruction: Instruction) -> MemoryOperand | None:
    """The operand that describes the instruction's access to LDS."""
    by_space = {operand.address_space: operand for operand in instruction.memory}
    return by_space.get(LDS_SPACE) or (by_space.get(FLAT_SPACE) if len(by_space) == 1 else None)


def place_bit(walk: Walk, operand: MemoryOperand | None) -> int:
    if operand not in walk.places and len(walk.places) < MAX_PLACES:
        walk.places[operand] = 1 << len(walk.places)
    return walk.places.get(operand, walk.places[None])


def places_in(walk: Walk, mask: int) -> list[tuple[MemoryOperand | None, int]]:
    return [(operand, bit) for operand, bit in walk.places.items() if bit & mask]


def overlap(first: MemoryOperand | None, second: MemoryOperand | None) -> Overlap:
    if not first or not second:
        return Overlap.UNKNOWN
    if _excludes(first, second) or _excludes(second, first):
        return Overlap.NONE
    if first.pointer == second.pointer and _is_named(first):
        return Overlap.SAME_BYTES if _ranges_meet(first, second) else Overlap.LIKELY_NONE
    if first.pointer.startswith("@") and second.pointer.startswith("@"):
        return Overlap.NONE
    if _is_named(first) and _is_named(second):
        is_shared = first.alias_scopes & second.alias_scopes
        return Overlap.SAME_OBJECT if is_shared else Overlap.LIKELY_NONE
    return Overlap.SAME_OBJECT if first.alias_scopes & second.alias_scopes else Overlap.UNKNOWN


def _is_named(operand: MemoryOperand) -> bool:
    return bool(operand.pointer) and not operand.pointer.endswith(("poison`", "undef`"))


def _excludes(first: MemoryOperand, second: MemoryOperand) -> bool:
    """LLVM's scoped rule: in some domain, `first` disclaims every scope that `second` is in."""
    domains = {domain for domain, _ in second.alias_scopes}
    return any(
        {scope for scope in second.alias_scopes if scope[0] == domain} <= first.no_alias
        for domain in domains
    )


def _ranges_meet(first: MemoryOperand, second: MemoryOperand) -> bool:
    low, high = sorted((first, second), key=lambda operand: operand.offset)
    return low.bits is None or 8 * (high.offset - low.offset) < low.bits
