"""Opcodes: their traits, operand roles and implicit registers.

Names and roles are LLVM's, since MIR and the people who read findings use them. The tables in
`tables/` are LLVM 22's, made by `scripts/generate_isa_tables.py`; `variants.py` adds the rest.
"""

from dataclasses import dataclass, replace
from functools import cache, lru_cache

from pycheck.isa import variants
from pycheck.isa.registers import EXEC_HI, NAMED, VCC_HI
from pycheck.isa.tables import table_keys, table_row, table_rows


@dataclass(frozen=True, slots=True)
class Role:
    """One explicit operand of an opcode."""

    name: str
    """`vdst`, `src0_modifiers`, `src0`, `vaddr`, `offset`, `cpol` and so on."""
    type: str = "i32imm"
    """LLVM's operand type, such as `VSrc_f32`, `VGPROp_64` or `CPol`."""
    is_def: bool = False
    bits: int = 0
    """The width of the register that it takes; 0 if it takes none, -1 if that varies."""
    tied_to: str = ""
    """For an input that must be the same register as an output, that output's name."""
    files: str = ""
    """The register files that it takes: some of `s`, `v` and `a`."""
    constant: str = "IMMEDIATE"
    """The constants that it takes: `REGISTER` (none), `REG_IMM_FP32`, `REG_INLINE_C_INT64`, ..."""


@dataclass(frozen=True, slots=True, eq=False)
class Opcode:
    """There is one object for each name, so opcodes compare and hash by identity."""

    name: str
    """`V_ADD_F32_e32`."""
    base: str
    """The operation without its encoding or addressing form: `V_ADD_F32`, `GLOBAL_LOAD_DWORD`."""
    traits: frozenset[str]
    """LLVM's flags: `VALU`, `SOPP`, `TRANS`, `IsMAI`, `mayLoad`, `isBranch`, `isMeta`, ..."""
    roles: tuple[Role, ...] = ()
    """In MIR's order, outputs first."""
    implicit_defs: int = 0
    implicit_uses: int = 0
    schedule: tuple[str, ...] = ()
    """LLVM's scheduling classes, such as `WriteTrans32`."""

    @property
    def is_known(self) -> bool:
        return "unknown" not in self.traits

    def implicit_units(self, wave_size: int) -> tuple[int, int]:
        """The units written and read implicitly. A wave of 32 uses half of VCC and EXEC."""
        used = ~(VCC_HI.units | EXEC_HI.units) if wave_size == 32 else -1
        return self.implicit_defs & used, self.implicit_uses & used

    def __repr__(self) -> str:
        return f"<{self.name}>"

    def __reduce__(self) -> tuple[object, ...]:
        return opcode, (self.name,)


@cache
def opcode(name: str) -> Opcode:
    """The opcode of a MIR name in any LLVM version. One that is not known has `is_known` false."""
    return _listed(name) or _derived(name) or Opcode(name, name, frozenset({"unknown"}))


def opcode_names() -> list[str]:
    """The names in the generated table."""
    return table_keys("opcodes")


@lru_cache(maxsize=4096)
def operand_lists(opcode: Opcode) -> tuple[tuple[Role, ...], ...]:
    """Each list of explicit operands that some LLVM version gives the opcode."""
    lists = [opcode.roles]
    for change in variants.OPERAND_CHANGES:
        if change.opcodes.fullmatch(opcode.name):
            kept = [role for role in opcode.roles if role.name not in change.without]
            added = [_role_named(opcode, name) for name in change.then]
            lists.append((*kept, *added))
    return tuple(lists)


def _role_named(opcode: Opcode, name: str) -> Role:
    return next((role for role in opcode.roles if role.name == name), Role(name))


def _listed(name: str) -> Opcode | None:
    if not (row := table_row("opcodes", name)):
        return None
    _, base, traits_row, roles_row = row.split(" ")
    traits, defs, uses, schedule = table_rows("traits")[int(traits_row)].split("\t")
    return Opcode(
        name,
        base,
        frozenset(traits.split()),
        _roles(table_rows("roles")[int(roles_row)]),
        sum(NAMED[register].units for register in set(defs.split())),
        sum(NAMED[register].units for register in set(uses.split())),
        tuple(schedule.split()),
    )


@cache
def _roles(row: str) -> tuple[Role, ...]:
    fields = (role.split(":") for role in row.split())
    return tuple(
        Role(name, kind, is_def == "1", int(bits), tied_to, files, constant)
        for name, kind, is_def, bits, tied_to, files, constant in fields
    )


def _derived(name: str) -> Opcode | None:
    for likeness in variants.LIKENESSES:
        match = likeness.names.fullmatch(name)
        if match and (model := opcode(match.expand(likeness.model))).is_known:
            roles = [
                replace(role, bits=likeness.bits) if likeness.bits and role.bits > 0 else role
                for role in model.roles
            ]
            if likeness.roles is not None:
                roles = [_role_named(model, role) for role in likeness.roles]
            base = match.expand(likeness.base) if likeness.base else model.base
            traits = model.traits | likeness.traits
            return replace(model, name=name, base=base, traits=traits, roles=tuple(roles))
    return None
