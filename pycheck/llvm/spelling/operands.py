"""Moving an instruction's operands between the lists that different builds give its opcode."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

from pycheck.isa.opcodes import Role, opcode, operand_lists
from pycheck.program.mir.syntax import MalformedError, split_at_commas

_END = re.compile(r"\s*(?:::|;|\{\s*$|$)")
_NOT_EXPLICIT = re.compile(r"implicit|debug-|pcsections|mmra|(pre|post)-instr-symbol")
# In a packed operand's modifiers, 8 is op_sel_hi: the high half comes from the high half.
_PACKED_IDENTITY = "8"


@dataclass(frozen=True)
class Operands:
    """What stands after an opcode."""

    opcode: str
    explicit: tuple[tuple[Role, str], ...]
    implicit: tuple[str, ...]
    tail: str

    @classmethod
    def read(cls, name: str, text: str) -> Self | None:
        """None unless just one of the opcode's lists fits."""
        end = _END.search(text)
        assert end
        try:
            parts = split_at_commas(text[: end.start()])
        except MalformedError:
            return None
        explicit = [part for part in parts if not _NOT_EXPLICIT.match(part)]
        roles = _input_roles(name, len(explicit))
        if roles is None or parts[: len(explicit)] != explicit:
            return None
        pairs = tuple(zip(roles, explicit, strict=True))
        if any(not role.bits and "$" in part for role, part in pairs):
            return None
        return cls(name, pairs, tuple(parts[len(explicit) :]), text[end.start() :])

    @property
    def text(self) -> str:
        return " " + ", ".join([*(part for _, part in self.explicit), *self.implicit]) + self.tail

    def with_implicit(self, required: Sequence[str]) -> Self:
        written = {_register(part) for part in self.implicit}
        missing = [part for part in required if _register(part) not in written]
        registers = [part for part in self.implicit if part.startswith("implicit")]
        others = [part for part in self.implicit if part not in registers]
        return replace(self, implicit=(*registers, *missing, *others)) if missing else self

    def with_count(self, count: int | None, model: Operands | None = None) -> Self | None:
        """The same instruction with that many operands; None if it would mean something else.

        An operand that is added says nothing, in the way that `model` says nothing.
        """
        roles = None if count is None else _input_roles(self.opcode, count)
        if roles is None:
            return self
        own = {role.name: part for role, part in self.explicit}
        lost = own.keys() - {role.name for role in roles} - self._neutral_values().keys()
        if lost or any(role.bits and role.name not in own for role in roles):
            return None
        values = (model._neutral_values() if model else {}) | own
        explicit = tuple((role, values.get(role.name, self._neutral(role)[0])) for role in roles)
        return replace(self, explicit=explicit)

    @property
    def shared(self) -> tuple[str, ...]:
        """The operands that are in every list of the opcode."""
        lists = operand_lists(opcode(self.opcode))
        return tuple(part for role, part in self.explicit if all(role in one for one in lists))

    def _neutral_values(self) -> dict[str, str]:
        """The immediates that say nothing, by role."""
        immediates = ((role, part) for role, part in self.explicit if not role.bits)
        return {role.name: part for role, part in immediates if part in self._neutral(role)}

    def _neutral(self, role: Role) -> tuple[str, ...]:
        if role.name.endswith("_modifiers") and "VOP3P" in opcode(self.opcode).traits:
            return (_PACKED_IDENTITY, "0")
        return ("0", "-1") if role.name == "op_sel_hi" else ("0",)


class Examples:
    """The ways in which a test writes one operation."""

    def __init__(self, written: Sequence[Operands]) -> None:
        self._first = written[0]
        self._counts = {len(one.explicit) for one in written}
        self._by_shared = {one.shared: one for one in written}

    def imitate(self, operands: Operands) -> Operands:
        """After the example that is the same instruction, if there is one."""
        if len(operands.explicit) in self._counts:
            return operands
        model = self._by_shared.get(operands.shared, self._first)
        return operands.with_count(len(model.explicit), model) or operands


@cache
def _input_roles(name: str, count: int) -> tuple[Role, ...] | None:
    lists = {
        tuple(role for role in roles if not role.is_def) for roles in operand_lists(opcode(name))
    }
    fitting = [roles for roles in lists if len(roles) == count]
    return fitting[0] if len(fitting) == 1 else None


def _register(operand: str) -> tuple[bool, str]:
    """Whether an implicit operand writes, and what; a wave of 32 names the low half."""
    return operand.startswith("implicit-def"), operand.rpartition("$")[2].removesuffix("_lo")
