"""One address space as a lane sees it: unknown bytes, under the lane's own stores in order.

Lanes are threads. One sees another's plain store only after a fence, where both versions' stores
are compared and the contents become unknown again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from pycheck.checks.equivalence.terms import (
    Function,
    Term,
    apply,
    assume,
    below,
    concat,
    doubtful,
    extend,
    ite,
    lookup,
    split_constant,
)
from pycheck.program.model import Instruction

_CONSTANT_ADDRESS_SPACES = (4, 6)


class Space(StrEnum):
    GLOBAL = "global"
    LDS = "lds"
    PRIVATE = "private"


class Store(NamedTuple):
    active: Term
    base: Term
    offset: int
    data: Term
    instruction: Instruction

    @property
    def size(self) -> int:
        return self.data.width // 8


def marked(value: Term, mark: str) -> Term:
    """The same value, which proves equal only to one that has the same mark."""
    return apply(Function(mark, int), value.width, value)


@dataclass
class Memory:
    name: str
    """What its unknown contents are called."""
    stores: list[Store] = field(default_factory=list)
    intrusions: int = 0
    """How many stores that are not in the list, such as flat ones, may have reached it."""

    @property
    def version(self) -> str:
        stored = sum(store.size for store in self.stores)
        return f"{self.name} after {stored} bytes and {self.intrusions} other stores"

    def store(self, address: Term, data: Term, active: Term, instruction: Instruction) -> None:
        base, offset = split_constant(address)
        for low in range(0, data.width, 32):
            piece = self._after_intrusions(data[low : low + 32])
            self.stores.append(Store(active, base, offset + low // 8, piece, instruction))

    def load(self, address: Term, size: int, active: Term, instruction: Instruction) -> Term:
        base, offset = split_constant(address)
        pieces = [
            self.read(base, offset + start, min(4, size - start), active, instruction)
            for start in range(0, size, 4)
        ]
        return concat(*map(self._after_intrusions, pieces))

    def _after_intrusions(self, value: Term) -> Term:
        return marked(value, f"after {self.intrusions} other stores") if self.intrusions else value

    def read(self, base: Term, offset: int, size: int, active: Term, reader: Instruction) -> Term:
        """At most a dword, as the active lanes find it."""
        stores = self._reaching(base, offset, size, active)
        if size > 1 and not all(_covers(store, base, offset, size) for store in stores):
            return concat(*(self.read(base, offset + i, 1, active, reader) for i in range(size)))
        if stores and active & stores[0].active is active and stores[0].base is base:
            value = _stored(stores.pop(0), offset, size)
        else:
            value = concat(*(lookup(self.name, 8, base + (offset + i)) for i in range(size)))
        for store in stores:
            if store.base is base:
                value = ite(store.active, _stored(store, offset, size), value)
            else:
                value = _byte_after(store, base + offset, value, reader)
        return assume(active, value)

    def _reaching(self, base: Term, offset: int, size: int, active: Term) -> list[Store]:
        """The stores that may decide these bytes, the oldest first."""
        found = []
        for store in reversed(self.stores):
            if store.base is not base or -size < _distance(store, offset) < store.size:
                found.append(store)
                if _covers(store, base, offset, size) and active & store.active is active:
                    break
        return found[::-1]


def _distance(store: Store, offset: int) -> int:
    half = 1 << store.base.width - 1
    return (offset - store.offset + half) % (2 * half) - half


def _covers(store: Store, base: Term, offset: int, size: int) -> bool:
    return store.base is base and 0 <= _distance(store, offset) <= store.size - size


def _stored(store: Store, offset: int, size: int) -> Term:
    low = 8 * _distance(store, offset)
    return store.data[low : low + 8 * size]


def _byte_after(store: Store, address: Term, old: Term, reader: Instruction) -> Term:
    distance = address - store.base - store.offset
    overlaps = below(distance, store.size)
    if _said_apart((store.instruction, reader)):
        overlaps = doubtful(overlaps, "an overlap of accesses that the IR may hold apart")
    return ite(
        store.active & overlaps, (extend(store.data, 32) >> extend(distance, 32) * 8)[:8], old
    )


def _said_apart(pair: Sequence[Instruction]) -> bool:
    """Whether alias analysis, which is not redone here, has anything to go on."""
    facts = [access for instruction in pair for access in instruction.memory]
    return len({access.pointer for access in facts} - {""}) > 1 or any(
        access.no_alias
        or "invariant" in access.flags
        or access.address_space in _CONSTANT_ADDRESS_SPACES
        for access in facts
    )
