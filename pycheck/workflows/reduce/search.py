"""Delta debugging."""

from collections.abc import Callable, Sequence


def minimise[Item](items: Sequence[Item], holds: Callable[[list[Item]], bool]) -> list[Item]:
    """A sublist for which `holds` is true, and is not once any one item is taken out of it."""
    kept, size = list(items), len(items)
    while kept:
        size, start, before = max(1, min(size, len(kept))), 0, len(kept)
        while start < len(kept):
            trial = kept[:start] + kept[start + size :]
            if holds(trial):
                kept = trial
            else:
                start += size
        if size == 1 and len(kept) == before:
            break
        size //= 2
    return kept
