"""Shrinks a witness, and tells it as inputs, two executions and the value that differs."""

from collections.abc import Iterator
from itertools import batched, groupby

from msgspec.structs import replace

from pycheck.base.results import Finding, Mark, Severity, Side
from pycheck.checks.equivalence.machine.registers import dword_name
from pycheck.checks.equivalence.machine.state import Machine, Write
from pycheck.checks.equivalence.proof.claim import Claim
from pycheck.checks.equivalence.proof.deciding import Witness, replays
from pycheck.checks.equivalence.proof.paths import Run
from pycheck.checks.equivalence.terms import Term
from pycheck.checks.equivalence.terms.concrete import Input, UncertainError, Valuation
from pycheck.checks.rule import mark
from pycheck.isa.registers import SCC, Register
from pycheck.program.model import Instruction

_MAX_SHRUNK_INPUTS = 24
_MAX_LINES = 16
_MAX_TEXT = 88
_PER_ROW = 4


def shrink(witness: Witness) -> Witness:
    """Gives each input in turn the simplest value, the same in all lanes, that keeps the fault."""
    names = dict.fromkeys(name for name, _ in witness.valuation.inputs)
    for name in list(names)[:_MAX_SHRUNK_INPUTS]:
        attempts = (_with(witness, name, value) for value in _simpler(witness, name))
        witness = next(filter(replays, attempts), witness)
    in_first_lane = witness._replace(lane=0)
    for (name, _), (_, value) in witness.valuation.inputs.items():
        if value == 1 << witness.lane:
            in_first_lane = _with(in_first_lane, name, 1)
    return in_first_lane if replays(in_first_lane) else witness


def _simpler(witness: Witness, name: str) -> Iterator[int]:
    inputs = witness.valuation.inputs
    found = inputs.get((name, witness.lane)) or inputs.get((name, 0))
    value = found[1] if found else 0
    simple = (0, 1, 1 << witness.lane, 16, 0x10000, 2, value & 0xFFFF, value & ~0xFFFF, -1, value)
    yield from dict.fromkeys(simple)


def _with(witness: Witness, name: str, value: int) -> Witness:
    choose, inputs = witness.valuation.choose, witness.valuation.inputs

    def chosen(wanted: Input) -> int:
        if wanted.name == name:
            return value
        known = inputs.get((wanted.name, wanted.place))
        return known[1] if known else choose(wanted)

    return witness._replace(valuation=Valuation(chosen))


def finding_for(claim: Claim, run: Run, found: Witness) -> Finding:
    witness = shrink(found)
    witness.valuation.choose = lambda _: 0  # the fault needs none of the inputs that remain
    story = _Story(witness)
    slices = [
        _slice(machine, claim, site)
        for machine, site in zip((run.before, run.after), claim.sites, strict=True)
    ]
    executions = [
        line
        for title, writes in zip(("before", "after"), slices, strict=True)
        for line in (f"{title}:", *story.execution(writes))
    ]
    message = story.difference(claim)
    detail = ["inputs:", *story.inputs(run.after), *executions, f"first difference: {message}"]
    marks = [
        mark_
        for writes, site, side in zip(slices, claim.sites, (Side.INPUT, Side.OUTPUT), strict=True)
        for mark_ in story.marks(claim, writes, site, side)
    ]
    own = [each.line for each in marks if each.side is Side.OUTPUT]
    return Finding(
        claim.rule.name,
        Severity.ERROR,
        own[0] if own else run.after.version.function.line,
        message,
        tuple(marks),
        path=tuple(label for label, _ in groupby(run.route)) if len(run.route) > 1 else (),
        detail="\n".join(detail),
    )


def _slice(machine: Machine, claim: Claim, site: Instruction | None) -> list[Write]:
    """The writes that the observed value comes from, in order."""
    wanted, spaces = claim.units, {claim.address[0]} if claim.address else set()
    wanted |= site.uses if site and not claim.has_values else 0
    needed: list[Write] = []
    for write in reversed(machine.trace[: machine.seen_at.get(site, len(machine.trace))]):
        target = write.target
        if target.units & wanted if isinstance(target, Register) else target[0] in spaces:
            needed.append(write)
            if isinstance(target, Register) and not write.active.is_varying:
                wanted &= ~target.units
            wanted |= write.instruction.uses
            if "mayLoad" in write.instruction.opcode.traits:
                spaces |= set(machine.memories)
    return needed[::-1]


class _Story:
    def __init__(self, witness: Witness) -> None:
        self.valuation, self.lane = witness.valuation, witness.lane

    def number(self, term: Term) -> str:
        try:
            return f"{self.valuation.value(term, self.lane):#x}"
        except UncertainError:
            return "?"

    def difference(self, claim: Claim) -> str:
        if not claim.has_values:
            return claim.what
        place = f" at {self.number(claim.address[1])}" if claim.address else ""
        is_by_lane = any(each.is_varying for each in (claim.before, claim.after, claim.where))
        lane = f" in lane {self.lane}" if is_by_lane else ""
        values = (
            f"{self.number(claim.before)} {claim.before_is} and {self.number(claim.after)} after"
        )
        return f"{claim.what}{place}{lane} is {values}"

    def inputs(self, machine: Machine) -> Iterator[str]:
        # Some bits of the stack pointer and of MODE are fixed, whatever their variables hold.
        known = machine.version.known
        whole = {dword_name(each): known[each] for each in known if isinstance(each, int)}
        ordered = sorted(self.valuation.inputs.items(), key=lambda item: (len(item[0][0]), item[0]))
        for name, group in groupby(ordered, key=lambda item: item[0][0]):
            entries = [entry for _, entry in group]
            op, values = entries[0][0].leaf.op, {value for _, value in entries}
            if op == "variable":
                is_dword = name in whole and entries[0][0].leaf.width == 32
                yield f"  {name} = {self.number(whole[name]) if is_dword else hex(*values)}"
            elif len(values) == 1:
                yield f"  {name} = {hex(*values)}{' in every byte' if op == 'lookup' else ''}"
            else:
                form = "#x" if op == "lookup" else "d"
                parts = [f"[{wanted.place:{form}}] {value:#x}" for wanted, value in entries]
                rows = (", ".join(row) for row in batched(parts, _PER_ROW, strict=False))
                yield f"  {name} = " + f",\n{' ' * (len(name) + 5)}".join(rows)

    def execution(self, writes: list[Write]) -> Iterator[str]:
        lines = []
        for instruction, group in groupby(writes, key=lambda write: write.instruction):
            text = instruction.text.split(", implicit")[0].split(" ::")[0][:_MAX_TEXT]
            lines.append(
                f"  {instruction.line:>4}  {text}  ; {', '.join(map(self._effect, group))}"
            )
        if len(lines) > _MAX_LINES:
            yield f"        ({len(lines) - _MAX_LINES} earlier instructions)"
        yield from lines[-_MAX_LINES:] or ["        (nothing writes it)"]

    def _effect(self, write: Write) -> str:
        if self.number(write.active) == "0x0":
            return f"lane {self.lane} is off"
        if isinstance(write.target, Register):
            value = write.value[0] if write.target == SCC else write.value
            return f"{write.target} = {self.number(value)}"
        space, address = write.target
        return f"{space}[{self.number(address)}] = {self.number(write.value)}"

    def marks(
        self, claim: Claim, writes: list[Write], site: Instruction | None, side: Side
    ) -> Iterator[Mark]:
        value = claim.before if side is Side.INPUT else claim.after
        if writes and claim.has_values:
            outcome = f"leaves {self.number(value)}"
            yield replace(mark(writes[-1].instruction, outcome, claim.units), side=side)
        elif site and site.operands:
            yield replace(mark(site, "here", claim.units), side=side)
