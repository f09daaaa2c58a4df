"""What must hold for a run of both versions to look the same from outside."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest

from pycheck.checks.equivalence import rules
from pycheck.checks.equivalence.machine.memory import Memory, Space, Store
from pycheck.checks.equivalence.machine.state import Event, UnsupportedError
from pycheck.checks.equivalence.proof.claim import Claim
from pycheck.checks.equivalence.proof.observed import register_claims
from pycheck.checks.equivalence.proof.pair import Pair
from pycheck.checks.equivalence.proof.paths import Run
from pycheck.checks.equivalence.proof.structural import is_evident
from pycheck.checks.equivalence.terms import FALSE, TRUE, Term
from pycheck.isa.registers import EXEC, MODE


def claims_of(pair: Pair, run: Run) -> Iterator[Claim]:
    """In the order in which an observer would meet them."""
    for first, second in zip_longest(run.before.events, run.after.events):
        if not (first and second) or first.name != second.name:
            yield from _divergence(first, second)
            return
        yield from _value_claims(first, second)
        yield from _memory_claims(first.fenced, second.fenced, run)
        if first.registers is not None:
            yield from register_claims(pair, first, second)
    yield from _memory_claims(run.before.memories, run.after.memories, run)
    if pair.lowers_frame:
        yield from _load_claims(run)


def _load_claims(run: Run) -> Iterator[Claim]:
    """Frame lowering keeps each load, so its address counts even if nothing reads the result."""
    for register, loads in run.before.frame_loads.items():
        twins = run.after.frame_loads[register]
        if len(twins) != len(loads):
            continue  # some of them restore a spill
        for old, new in zip(loads, twins, strict=True):
            sites = (old.instruction, new.instruction)
            yield Claim(
                rules.MEMORY,
                f"the address of the load into {register}",
                old.value,
                new.value,
                old.active,
                sites=sites,
                units=new.instruction.uses & ~EXEC.units,
            )


def _divergence(first: Event | None, second: Event | None) -> Iterator[Claim]:
    """The path must be impossible. The first claim finds inputs on which the difference shows."""
    names = [event.name if event else "nothing more" for event in (first, second)]
    what = f"the first version comes to {names[0]} where the second comes to {names[1]}"
    sites = (first.instruction if first else None, second.instruction if second else None)
    shows = (first.active if first else TRUE) & (second.active if second else TRUE)
    claim = Claim(rules.EFFECT, what, TRUE, FALSE, sites=sites, has_values=False)
    if not (first and first.can_be_merged and second and second.can_be_merged):
        yield replace(claim, where=shows)
    yield replace(claim, can_refute=False)


def _value_claims(first: Event, second: Event) -> Iterator[Claim]:
    sites = (first.instruction, second.instruction)
    is_exit = first.registers is not None
    rule = rules.REGISTER if is_exit else rules.EFFECT
    units = first.instruction.uses | second.instruction.uses | EXEC.units | MODE.units
    for label in {**first.values, **second.values}:
        old, new = first.values.get(label), second.values.get(label)
        if old is new:
            continue
        if not (old and new) and (setting := old or new) and setting.value is not None:
            old, new = old or setting.like(0), new or setting.like(0)
        if not (old and new) or old.width != new.width:
            raise UnsupportedError(f"{first.name} has changed its form", second.instruction)
        where, step = TRUE if label == "exec" else first.active, 64 if old.width == 64 else 32
        for low in range(0, old.width, step):
            what = f"{f'dword {low // 32} of ' if old.width > step else ''}{label} at {first.name}"
            values = old[low : low + step], new[low : low + step]
            yield Claim(rule, what, *values, where, sites=sites, units=units)


def _memory_claims(
    before: Mapping[Space, Memory], after: Mapping[Space, Memory], run: Run
) -> Iterator[Claim]:
    """Each place that either version stores to must read back the same."""
    if before.keys() != after.keys():
        raise UnsupportedError("an access is ordered in one version only")
    for space, old in before.items():
        new = after[space]
        if len(old.stores) == len(new.stores) and all(
            _is_same(*stores, run.facts) for stores in zip(old.stores, new.stores, strict=True)
        ):
            continue
        places = {(*store[:3], store.size): store for store in (*old.stores, *new.stores)}
        for (active, base, offset, size), store in places.items():
            first, second = (
                memory.read(base, offset, size, active, store.instruction) for memory in (old, new)
            )
            address = (space, base + offset)
            if space is Space.PRIVATE and first is not second:
                active &= ~run.after.version.layout.is_compilers(base + offset)
            yield Claim(rules.MEMORY, f"{space} memory", first, second, active, address=address)


def _is_same(old: Store, new: Store, facts: Term) -> bool:
    if old[:4] == new[:4]:
        return True
    where = facts & old.active
    return (
        old.size == new.size
        and where is facts & new.active
        and is_evident(where, old.base + old.offset, new.base + new.offset)
        and is_evident(where, old.data, new.data)
    )
