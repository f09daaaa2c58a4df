"""The one model that MIR, assembly and code objects are read into.

An instruction looks the same whichever text it came from: the same opcode traits, and operands
under LLVM's role names with MIR's encodings (`src0_modifiers`, `cpol`, `simm16`, ...).
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from pycheck.isa.opcodes import Opcode
from pycheck.isa.registers import Register
from pycheck.isa.targets import Target


class Kind(StrEnum):
    REGISTER = "register"
    IMMEDIATE = "immediate"
    FRAME_INDEX = "frame-index"
    """`value` is the key in `Frame.objects`."""
    BLOCK = "block"
    """`text` is the block's name."""
    SYMBOL = "symbol"
    """A global, a relocation or any other value that is fixed only at link time."""
    OTHER = "other"
    """`$noreg`, `off`, register masks, metadata, inline assembly text."""


@dataclass(slots=True)
class Operand:
    """Instructions share operands, so never change one."""

    kind: Kind
    text: str
    register: Register | None = None
    value: int | None = None
    flags: frozenset[str] = frozenset()
    """MIR's: `def`, `implicit`, `undef`, `killed`, `dead`, `early-clobber`, `internal`, ..."""
    units: int = 0
    """The register's units, or 0."""


@dataclass(frozen=True, slots=True)
class MemoryOperand:
    """What MIR says after `::` about one access."""

    text: str
    loads: bool
    stores: bool
    flags: frozenset[str]
    """`volatile`, `invariant`, `non-temporal`, `dereferenceable`, and target flags."""
    orderings: tuple[str, ...]
    """Empty unless atomic; a compare-and-swap has two."""
    sync_scope: str
    bits: int | None
    address_space: int
    pointer: str
    """`%ir.p`, `@tile`, `%stack.1`, a quoted IR constant, or empty."""
    offset: int
    alias_scopes: frozenset[tuple[str, str]]
    """The scopes that it belongs to, each as (domain, scope)."""
    no_alias: frozenset[tuple[str, str]]
    """The scopes that it does not alias."""


@dataclass(slots=True, eq=False)
class Instruction:
    opcode: Opcode
    operands: tuple[Operand, ...]
    """All that were written, implicit ones too."""
    roles: Mapping[str, Operand]
    """The explicit operands by role. A modifier that assembly leaves at zero may be absent."""
    defs: int
    """The units written: by the opcode's outputs, not by what a MIR line claims."""
    uses: int
    """The units read, by inputs (tied and `undef` ones too) and implicitly by the opcode."""
    line: int
    text: str
    flags: frozenset[str] = frozenset()
    """MIR's: `frame-setup`, `nofpexcept`, `nuw`, ...; `mmra:local` if that limits a fence."""
    memory: tuple[MemoryOperand, ...] = ()
    bundle: Instruction | None = None
    """The head of the bundle that it is in. A `BUNDLE` head reads and writes nothing itself."""

    def register(self, role: str) -> Register | None:
        operand = self.roles.get(role)
        return operand.register if operand else None

    def units(self, *roles: str) -> int:
        units = 0
        for role in roles:
            if operand := self.roles.get(role):
                units |= operand.units
        return units

    def immediate(self, role: str) -> int:
        """The role's constant, or 0 if it has none."""
        operand = self.roles.get(role)
        return operand.value or 0 if operand and operand.kind is Kind.IMMEDIATE else 0

    def __repr__(self) -> str:
        return f"<{self.line}: {self.text}>"


@dataclass(slots=True, eq=False)
class Block:
    """Straight-line code: only its last instruction can branch.

    Where the text goes on after a branch with no new label, a new block `LABEL+1` begins.
    """

    name: str
    label: str
    """The name of the written block that it is a part of."""
    line: int
    instructions: list[Instruction] = field(default_factory=list)
    successors: list[Block] = field(default_factory=list)
    predecessors: list[Block] = field(default_factory=list)
    fallthrough: Block | None = None
    """The successor that runs when no branch is taken."""
    live_ins: int = 0
    """The units that MIR declares live, which may be stale."""

    def __repr__(self) -> str:
        return f"<{self.name}>"


@dataclass(frozen=True, slots=True)
class FrameObject:
    index: int
    """N for `%stack.N`, and -1 - N for `%fixed-stack.N`."""
    name: str
    type: str
    """`default`, `spill-slot` or `variable-sized`."""
    offset: int
    size: int
    alignment: int
    stack_id: str
    properties: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Frame:
    objects: Mapping[int, FrameObject] = field(default_factory=dict)
    stack_size: int = 0
    max_alignment: int = 1
    stack_pointer: Register | None = None
    frame_pointer: Register | None = None
    scratch_descriptor: Register | None = None


@dataclass(frozen=True, slots=True)
class Doubt:
    """Something that was not understood, so that no checker may pass the function."""

    line: int | None
    message: str

    def __str__(self) -> str:
        return self.message if self.line is None else f"line {self.line}: {self.message}"


@dataclass(slots=True, eq=False)
class Function:
    name: str
    form: str
    """`mir` or `assembly`."""
    target: Target
    blocks: list[Block]
    """In layout order, the entry first."""
    line: int
    text: str
    """The source text, which begins at `line`."""
    is_entry: bool | None = None
    """A kernel or shader, not a callable function; None if the text does not say."""
    calling_convention: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict)
    """The IR function's attributes, or a kernel descriptor's fields without `.amdhsa_`."""
    properties: Mapping[str, Any] = field(default_factory=dict)
    """The MIR document, less its body."""
    sync_scopes: tuple[str, ...] = ()
    """The file's scope names as they first appear, which is how `llc` numbers them for fences."""
    frame: Frame = field(default_factory=Frame)
    virtual_registers: Mapping[str, Register] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)
    """Unknown opcodes, unresolved indirect branches and the like."""

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions

    def __repr__(self) -> str:
        return f"<function {self.name}>"


@dataclass(slots=True, eq=False)
class Program:
    file: str
    functions: list[Function]
