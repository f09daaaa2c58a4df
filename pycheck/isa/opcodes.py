"""Opcodes: their traits, operand roles and implicit registers.

Names and roles are LLVM's, since MIR and the people who read findings use them. The tables in
`tables/` are made by `scripts/generate_isa_tables.py`.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Role:
    """One explicit operand of an opcode."""

    name: str
    """`vdst`, `src0_modifiers`, `src0`, `vaddr`, `offset`, `cpol` and so on."""
    type: str
    """LLVM's operand type, such as `VSrc_f32`, `VGPROp_64` or `CPol`."""
    is_def: bool
    bits: int
    """The width of the register that it takes; 0 if it takes none, -1 if that varies."""
    tied_to: str
    """For an input that must be the same register as an output, that output's name."""


@dataclass(frozen=True, slots=True, eq=False)
class Opcode:
    """There is one object for each name, so opcodes compare and hash by identity."""

    name: str
    """`V_ADD_F32_e32`."""
    base: str
    """The operation without its encoding or addressing form, as assembly names it: `V_ADD_F32`."""
    traits: frozenset[str]
    """LLVM's flags: `VALU`, `SOPP`, `TRANS`, `IsMAI`, `mayLoad`, `isBranch`, `isMeta`, ..."""
    roles: tuple[Role, ...]
    """In MIR's order, outputs first."""
    implicit_defs: int
    implicit_uses: int
    schedule: tuple[str, ...]
    """LLVM's scheduling classes, such as `Write8PassMAI`."""

    @property
    def is_known(self) -> bool:
        return "unknown" not in self.traits
