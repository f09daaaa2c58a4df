"""Facts about control-flow graphs."""

from collections.abc import Callable

from pycheck.checks.equivalence.liveness import runs_off
from pycheck.program.model import Block, Function


def loop_heads(function: Function) -> set[Block]:
    """Blocks that between them cut every cycle."""
    heads, seen, entry = set(), {function.blocks[0]}, function.blocks[0]
    path = {entry: iter(entry.successors)}
    while path:
        successor = next(path[next(reversed(path))], None)
        if not successor:
            path.popitem()
        elif successor in path:
            heads.add(successor)
        elif successor not in seen:
            seen.add(successor)
            path[successor] = iter(successor.successors)
    return heads


def joins(before: Function, after: Function) -> set[Block]:
    """The blocks of both versions that have the name of a join or a loop head in either."""
    blocks = [*before.blocks, *after.blocks]
    meetings = {block for block in blocks if len(block.predecessors) > 1}
    names = {block.name for block in meetings | loop_heads(before) | loop_heads(after)}
    return {block for block in blocks if block.name in names}


def without_exit(function: Function) -> set[Block]:
    """The blocks that can be reached, but from which the function can never be left."""
    exits = [block for block in function.blocks if runs_off(block)]
    entered = _reachable(function.blocks[:1], lambda block: block.successors)
    return entered - _reachable(exits, lambda block: block.predecessors)


def _reachable(starts: list[Block], neighbours: Callable[[Block], list[Block]]) -> set[Block]:
    found, pending = set(starts), list(starts)
    while pending:
        fresh = set(neighbours(pending.pop())) - found
        found |= fresh
        pending += fresh
    return found
