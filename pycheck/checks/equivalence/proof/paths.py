"""Runs both versions side by side along every path, from one pair of blocks to the next.

The versions share one path condition, so a branch that was inverted, folded or removed needs no
special treatment: a test that the condition already settles does not fork.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pycheck.checks.equivalence.machine import abi
from pycheck.checks.equivalence.machine.memory import Space
from pycheck.checks.equivalence.machine.registers import Registers
from pycheck.checks.equivalence.machine.state import Event, Machine, UnsupportedError
from pycheck.checks.equivalence.machine.version import Version
from pycheck.checks.equivalence.meanings import execute
from pycheck.checks.equivalence.meanings.pseudos import take_edge
from pycheck.checks.equivalence.proof.pair import Pair
from pycheck.checks.equivalence.terms import FALSE, TRUE, Term, equal, lane_bit, variable
from pycheck.isa.opcodes import opcode
from pycheck.program.model import Block, Instruction, Kind

PROGRAM_END, RETURN, TAIL_CALL = "the end of the program", "a return", "a tail call"
CODE_END = "the end of the code"

_MAX_UNKNOWN_TURNS = 3
_MAX_PATH_STEPS = 20_000

_TESTS: dict[str, Callable[[Machine], Term]] = {
    "S_BRANCH": lambda machine: TRUE,
    "S_CBRANCH_SCC0": lambda machine: ~machine.scc,
    "S_CBRANCH_SCC1": lambda machine: machine.scc,
    "S_CBRANCH_EXECZ": lambda machine: equal(machine.exec, 0),
    "S_CBRANCH_EXECNZ": lambda machine: ~equal(machine.exec, 0),
    "S_CBRANCH_VCCZ": lambda machine: equal(machine.registers.read(machine.vcc), 0),
    "S_CBRANCH_VCCNZ": lambda machine: ~equal(machine.registers.read(machine.vcc), 0),
}
_AFTER_NARROWING = {
    **dict.fromkeys(("SI_IF", "SI_ELSE"), "S_CBRANCH_EXECZ"),
    **dict.fromkeys(("SI_LOOP", "SI_WATERFALL_LOOP"), "S_CBRANCH_EXECNZ"),
}


class Position(NamedTuple):
    """Where one version is, and what its registers hold."""

    block: Block
    registers: Registers


@dataclass
class Run:
    """Both versions after one path. A version's end is None if it has left the function."""

    before: Machine
    after: Machine
    ends: tuple[Block | None, Block | None]
    facts: Term
    route: list[str]


class _TooLongError(Exception):
    pass


@dataclass
class Explorer:
    pair: Pair
    stops: Collection[Block]
    """The blocks, of either version, at which a path ends."""
    steps_left: int
    is_complete: bool = True
    """Whether every path so far was followed to its end."""
    _facts: Term = TRUE
    _pending: list[Term] = field(default_factory=list)

    def entry(self) -> tuple[Position, Position]:
        before, after = (
            Position(version.function.blocks[0], Registers(version.initial))
            for version in (self.pair.before, self.pair.after)
        )
        return before, after

    def runs(self, start: tuple[Position, Position], place: str = "") -> Iterator[Run]:
        self._pending = [TRUE]
        while self._pending and self.steps_left > 0:
            # Taking the oldest and the newest fork by turns spreads a search that is cut short.
            self._facts = self._pending.pop(len(self._pending) % 2 - 1)
            try:
                yield self._run_both(start, place)
            except _TooLongError:
                self.is_complete = False
        self.is_complete &= not self._pending

    def _run_both(self, start: tuple[Position, Position], place: str) -> Run:
        while True:
            known = self._facts
            route: list[str] = []
            before, first_end = self._run(self.pair.before, start[0], place, [])
            after, second_end = self._run(self.pair.after, start[1], place, route)
            # News that a mask is empty makes earlier instructions idle, so both must hear it.
            if self._facts is known or not self._facts.is_varying:
                return Run(before, after, (first_end, second_end), self._facts, route)

    def _run(
        self, version: Version, start: Position, place: str, route: list[str]
    ) -> tuple[Machine, Block | None]:
        machine = Machine(version, start.registers.copy(), place, self._facts)
        turns: Counter[Block] = Counter()
        limit = self.steps_left - _MAX_PATH_STEPS - version.size
        block: Block | None = start.block
        if not place and block in self.stops:
            return machine, block  # the function opens with a loop
        while block:
            route.append(block.label)
            if block in self.pair.traps:
                machine.record(Event("a loop that has no exit", _placeholder(block.line)))
                return machine, None
            self.steps_left -= len(version.code[block]) + 1
            if self.steps_left < limit:
                raise _TooLongError
            origin, block = block.label, self._run_block(machine, block, turns)
            if block:
                take_edge(machine, origin, version.code[block])
            if block in self.stops:
                break
        return machine, block

    def _run_block(self, machine: Machine, block: Block, turns: Counter[Block]) -> Block | None:
        for instruction in machine.version.code[block]:
            traits = instruction.opcode.traits
            if "isReturn" in traits or ("isIndirectBranch" in traits and not block.successors):
                _leave(machine, instruction)
                return None
            target = _target(block, instruction)
            if not target:
                execute(machine, instruction)
                continue
            test = _test(machine, instruction)
            turns[block] += test.op != "const"
            if turns[block] > _MAX_UNKNOWN_TURNS:
                raise _TooLongError
            if self._takes(test, machine):
                return target
        if not block.fallthrough:
            last = block.instructions[-1] if block.instructions else block
            _leave(machine, _placeholder(last.line))
        return block.fallthrough

    def _takes(self, test: Term, machine: Machine) -> bool:
        if self._facts & ~test is FALSE or self._facts & test is FALSE:
            return self._facts & test is not FALSE
        taken, passed = (self._facts & _by_lane(each, machine.wave_size) for each in (test, ~test))
        if FALSE not in (taken, passed):
            self._pending.append(taken)
        self._facts = machine.facts = taken if passed is FALSE else passed
        return passed is FALSE


def _by_lane(fact: Term, wave_size: int) -> Term:
    """If a mask is zero, then so is each lane's bit of it."""
    if fact.op == "equal":
        mask, zero = sorted(fact.args, key=lambda arg: arg.value == 0)
        if zero.value == 0 and mask.width == wave_size:
            return fact & ~lane_bit(mask)
    return fact


def _placeholder(line: int) -> Instruction:
    return Instruction(opcode("S_NOP"), (), {}, 0, 0, line, "")


def _target(block: Block, instruction: Instruction) -> Block | None:
    traits = instruction.opcode.traits
    if "isTerminator" not in traits:
        return None
    labels = [operand.text for operand in instruction.operands if operand.kind is Kind.BLOCK]
    if labels and instruction.opcode.base != "S_CALL_B64":
        return next(each for each in block.successors if each.name == labels[0])
    if "isIndirectBranch" not in traits:
        return None
    if len(block.successors) != 1:
        raise UnsupportedError("an indirect branch", instruction)
    return block.successors[0]


def _test(machine: Machine, instruction: Instruction) -> Term:
    base = instruction.opcode.base
    if "isIndirectBranch" in instruction.opcode.traits:
        return TRUE
    if base in _TESTS:
        return _TESTS[base](machine)
    execute(machine, instruction)
    if base in _AFTER_NARROWING:
        return _TESTS[_AFTER_NARROWING[base]](machine)
    return variable(machine.new_name(f"whether {base} branches"), 1)


def _leave(machine: Machine, instruction: Instruction) -> None:
    machine.instruction = instruction
    name, values = instruction.opcode.name, {}
    if name.startswith("S_ENDPGM"):
        kind = PROGRAM_END
    elif name == "SI_RETURN_TO_EPILOG" or "isReturn" not in instruction.opcode.traits:
        kind = CODE_END
    else:
        kind = TAIL_CALL if "isCall" in instruction.opcode.traits else RETURN
    if "WHOLE_WAVE_FUNC_RETURN" in name or name.endswith("_WholeWave"):
        machine.write(
            machine.exec_register, machine.read(instruction.operands[0], machine.wave_size)
        )
    if kind != PROGRAM_END:
        values = {"exec": machine.exec, "mode": machine.mode}
    if "exec" in instruction.roles:
        values["the callee's exec"] = machine.source("exec", machine.wave_size)
    if instruction.register("src0") not in (None, abi.RETURN_ADDRESS):
        values["the address"] = machine.source("src0", 64)
    machine.record(
        Event(kind, instruction, TRUE, values, registers=machine.registers), tuple(Space)
    )
