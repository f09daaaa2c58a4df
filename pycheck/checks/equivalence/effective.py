"""The effective address of an access, for tests to assert on."""

from dataclasses import dataclass, replace

from pycheck.base.errors import PycheckError
from pycheck.checks.equivalence.machine import frames
from pycheck.checks.equivalence.machine.memory import Space
from pycheck.checks.equivalence.machine.state import Machine, UnsupportedError
from pycheck.checks.equivalence.meanings import execute
from pycheck.checks.equivalence.meanings.accesses import shape_of
from pycheck.checks.equivalence.meanings.addresses import address_of
from pycheck.checks.equivalence.padding import without_padding
from pycheck.checks.equivalence.proof.pair import make_pair
from pycheck.checks.equivalence.terms import Term, fresh_terms, split_constant
from pycheck.checks.equivalence.terms.concrete import signed
from pycheck.checks.equivalence.terms.printing import show
from pycheck.program.model import Block, Function, Instruction


@dataclass(frozen=True)
class Address:
    """`base` is a formula over the values at the function's entry, or empty."""

    space: str
    base: str
    offset: int

    def __add__(self, more: int) -> Address:
        return replace(self, offset=self.offset + more)

    def __sub__(self, less: int) -> Address:
        return self + -less

    def __repr__(self) -> str:
        return f"{self.space}[{f'{self.base} + ' if self.base else ''}{self.offset}]"


def effective_address(function: Function, instruction: Instruction) -> Address:
    """The address in an active lane, however registers and the immediate share it out."""
    with fresh_terms():
        machine = _start(function)
        try:
            for earlier in _only_way_to(function, instruction):
                if "isBranch" not in earlier.opcode.traits and earlier.defs:
                    execute(machine, earlier)
            machine.instruction, shape = instruction, shape_of(instruction.opcode)
            place = address_of(machine, shape.size if shape else 1)
        except UnsupportedError as error:
            raise PycheckError(
                f"the address on line {instruction.line} is unknown: {error}"
            ) from error
        if not place:
            raise PycheckError(f"{instruction.opcode.name} has no address")
        return _address(*place)


def object_address(function: Function, index: int) -> Address:
    """The address of `%stack.N`, or of `%fixed-stack.N` for -1 - N."""
    with fresh_terms():
        address = _start(function).version.layout.address_of(function, index)
        if not address:
            raise PycheckError(f"{function.name} has no stack object {index}")
        return _address(Space.PRIVATE, address)


def _start(function: Function) -> Machine:
    passes = (
        ["prologepilog"]
        if frames.has_layout(function) or not frames.has_frame_index(function)
        else []
    )
    pair = make_pair((function, function), without_padding(function, function), passes)
    return pair.entry_machine()


def _only_way_to(function: Function, instruction: Instruction) -> list[Instruction]:
    block: Block = next(each for each in function.blocks if instruction in each.instructions)
    code, seen = block.instructions[: block.instructions.index(instruction)], {block}
    while block.predecessors:
        if len(block.predecessors) > 1 or block.predecessors[0] in seen:
            raise UnsupportedError("more than one path leads there")
        seen.add(block := block.predecessors[0])
        code = block.instructions + code
    return code


def _address(space: Space, term: Term) -> Address:
    base, offset = split_constant(term)
    return Address(space.value, "" if base.value == 0 else show(base), signed(offset, term.width))
