"""One of N parts of a run, for CI matrices."""

import heapq
import re
from collections.abc import Sequence
from dataclasses import dataclass

from pycheck.base.errors import PycheckError


@dataclass(frozen=True)
class Shard:
    number: int
    """Counted from 1."""
    total: int

    @classmethod
    def parse(cls, text: str) -> Shard:
        match = re.fullmatch(r"\s*(\d{1,4})\s*/\s*(\d{1,4})\s*", text)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise PycheckError(f"'{text}' is not a shard K/N with K from 1 to N, such as 2/4")
        return cls(int(match[1]), int(match[2]))

    def choose(self, costs: Sequence[float]) -> set[int]:
        """The indices of this shard's jobs. Each job in turn goes to the shard with least work."""
        loads = [(0.0, number) for number in range(1, self.total + 1)]
        chosen = set()
        for index, cost in enumerate(costs):
            load, number = loads[0]
            heapq.heapreplace(loads, (load + cost, number))
            if number == self.number:
                chosen.add(index)
        return chosen

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"
