"""Finding where a behaviour changes in a history, with few probes. It knows nothing of LLVM.

The suspects are the ancestors of the earliest commit seen to be NEW that are not ancestors of one
seen to be OLD. Each probe halves them. Likely commits are halved first, and hints are believed for
a while, but neither can change the answer: the search ends only when the commits on both sides of
the boundary have themselves been probed.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

Parents = Mapping[str, Sequence[str]]
"""The commits after the old end, each after its parents, and the new end last."""


class Behaviour(StrEnum):
    OLD = "old"
    NEW = "new"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Boundary:
    before: str
    """A commit that was seen to be OLD: a parent of the suspects, where one could be probed."""
    suspects: tuple[str, ...]
    """Oldest first. The last was seen to be NEW, and the others could not be probed."""
    unconfirmed: tuple[str, ...] = ()
    """Parents of the suspects that should be OLD, as a descendant is, and were not seen to be."""


def chain(names: Sequence[str]) -> Parents:
    """The history of things in a row, of which the first is the old end."""
    return {name: (names[place],) for place, name in enumerate(names[1:])}


def find_boundary(
    parents: Parents,
    old: str,
    probe: Callable[[str], Behaviour],
    likely: Collection[str] = (),
    hints: Mapping[str, Behaviour] | None = None,
) -> Boundary:
    """Both ends are taken as confirmed. No commit is probed twice."""
    seen = {old: Behaviour.OLD, list(parents)[-1]: Behaviour.NEW}
    hints = {name: side for name, side in (hints or {}).items() if name not in seen}
    misses = 0
    while True:
        suspects = _suspects(parents, [*seen.items(), *hints.items()])
        below = [p for above in suspects.values() for p in above if p not in suspects]
        top = list(suspects)[-1]
        edge = {top: Behaviour.NEW} | dict.fromkeys(below, Behaviour.OLD)
        name = _choose(suspects, seen, likely, misses)
        name = name or next((one for one in edge if one not in seen), None)
        if name is not None:
            seen[name] = probe(name)
            hints.pop(name, None)
            misses = misses + 1 if seen[name] is Behaviour.UNKNOWN else 0
        elif hints and any(seen[one] is not side for one, side in edge.items()):
            hints = {}
        else:
            before = next((one for one in below if seen[one] is Behaviour.OLD), old)
            doubted = tuple(one for one, side in edge.items() if seen[one] is not side)
            return Boundary(before, tuple(suspects), doubted)


def _suspects(parents: Parents, observations: Iterable[tuple[str, Behaviour]]) -> Parents:
    """An observation that contradicts an earlier one is ignored."""
    suspects, top = set(parents), list(parents)[-1]
    for name, side in observations:
        if side is Behaviour.NEW and name in suspects:
            suspects, top = suspects & _ancestry(parents, name), name
        elif side is Behaviour.OLD and top not in (cleared := _ancestry(parents, name)):
            suspects -= cleared
    return {name: above for name, above in parents.items() if name in suspects}


def _ancestry(parents: Parents, name: str) -> set[str]:
    found, waiting = set(), [name]
    while waiting:
        if (one := waiting.pop()) in parents and one not in found:
            found.add(one)
            waiting += parents[one]
    return found


def _choose(
    suspects: Parents, seen: Mapping[str, Behaviour], likely: Collection[str], misses: int
) -> str | None:
    places = {name: place for place, name in enumerate(suspects)}
    unprobed = [name for name in list(suspects)[:-1] if name not in seen]
    unprobed = _far_from_misses(places, unprobed, seen, misses) or unprobed
    if not unprobed:
        return None
    top = list(suspects)[-1]
    hot = [name for name in suspects if name in likely]
    if first := [name for name in unprobed if name in likely]:
        return _middle(suspects, first, {top, *hot})
    # Only the neighbours of a likely commit are needed to confirm it, or to clear it.
    spots = (bisect_left(unprobed, places[name], key=places.__getitem__) for name in hot)
    neighbours = [name for spot in spots for name in unprobed[max(spot - 1, 0) : spot + 1]]
    return (
        _middle(suspects, neighbours, {top, *hot, *neighbours})
        if hot
        else _middle(suspects, unprobed, suspects)
    )


def _far_from_misses(
    places: Mapping[str, int], names: list[str], seen: Mapping[str, Behaviour], misses: int
) -> list[str]:
    """Broken commits come in runs, so each miss in a row doubles the distance kept from them."""
    reach = 2 ** max(misses - 1, 0) - 1
    missed = [place for name, place in places.items() if seen.get(name) is Behaviour.UNKNOWN]

    def is_far(place: int) -> bool:
        return bisect_left(missed, place - reach) == bisect_left(missed, place + reach + 1)

    return [name for name in names if is_far(places[name])]


def _middle(suspects: Parents, choices: list[str], counted: Collection[str]) -> str:
    """The choice whose ancestry holds nearest to half of the counted commits."""
    children = Counter(parent for above in suspects.values() for parent in above)
    bits: dict[str, int] = {}  # a bit for each counted ancestor, kept until the last child has it
    sizes, total = {}, 0
    for name, above in suspects.items():
        mine = 0
        for parent in above:
            children[parent] -= 1
            mine |= bits.get(parent, 0) if children[parent] else bits.pop(parent, 0)
        if name in counted:
            mine |= 1 << total
            total += 1
        bits[name], sizes[name] = mine, mine.bit_count()
    return min(choices, key=lambda name: abs(2 * sizes[name] - total))
