"""How assembly writes each opcode. The tables are made by `scripts/generate_syntax_tables.py`.

A row of `forms.txt` is a mnemonic and its forms, each `OPCODE:layout:condition:bytes`, and its
other names, each `mnemonic:condition`. The numbers are rows of `layouts.txt` and `conditions.txt`.
A dual-issue pair has the mnemonic `v_dual_x::v_dual_y`.
"""

import json
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from pycheck.isa.tables import table_row, table_rows
from pycheck.isa.targets import Target

_VARIANT = r"(?:_t16|_fake16|_gfx\d+)"


@dataclass(frozen=True, slots=True)
class Layout:
    operands: tuple[str, ...]
    """Role names in the order written, and the fixed operands `vcc`, `m0` and `off`."""
    modifiers: frozenset[str]
    """The roles that may be set by name after them."""
    words: frozenset[str]
    """Those that must follow, such as `offen` and `lds`."""


@dataclass(frozen=True, slots=True)
class Form:
    """One encoding of a mnemonic."""

    opcode_name: str
    layout: Layout
    size: int
    """In bytes, without a literal."""


def is_mnemonic(mnemonic: str) -> bool:
    """Whether any processor has it."""
    return table_row("forms", mnemonic) is not None


@lru_cache(maxsize=8192)
def forms_of(mnemonic: str, target: Target) -> tuple[Form, ...]:
    """The encodings that the target has, the shortest first, as an assembler tries them."""
    entries = _entries(mnemonic)
    for alias in [entry for entry in entries if len(entry) == 2 and _applies(entry[1], target)]:
        entries += _entries(alias[0])
    forms = (
        Form(entry[0], _layout(entry[1]), int(entry[3]))
        for entry in entries
        if len(entry) == 4 and _applies(entry[2], target)
    )
    return tuple(sorted(dict.fromkeys(forms), key=lambda form: form.size))


def _entries(mnemonic: str) -> list[list[str]]:
    return [entry.split(":") for entry in (table_row("forms", mnemonic) or "").split()[1:]]


@lru_cache(maxsize=8192)
def is_encodable(opcode_name: str, target: Target) -> bool:
    """False only for an opcode that has encodings, none of them on this target.

    LLVM versions differ in which variant of a 16-bit opcode a target uses, so any will do.
    """
    stem, encoding = re.findall(
        r"(.*?)((?:_nosdst|_e32|_e64|_dpp|_sdwa)*)$", re.sub(_VARIANT, "", opcode_name)
    )[0]
    pattern = rf" {re.escape(stem)}{_VARIANT}*{encoding}{_VARIANT}*:\d+:(\d+)"
    conditions = re.findall(pattern, _all_forms())
    return not conditions or any(_applies(row, target) for row in conditions)


@cache
def syntax_features() -> frozenset[str]:
    """The features on which some encoding depends."""
    return frozenset(re.findall(r'"([^"]+)"', "".join(table_rows("conditions"))))


@cache
def _all_forms() -> str:
    return "\n".join(row for row in table_rows("forms") if not row.startswith("image_"))


@cache
def _layout(row: str) -> Layout:
    operands, modifiers, words = map(str.split, table_rows("layouts")[int(row)].split("|"))
    return Layout(tuple(operands), frozenset(modifiers), frozenset(words))


@lru_cache(maxsize=8192)
def _applies(row: str, target: Target) -> bool:
    return _holds(["all_of", *json.loads(table_rows("conditions")[int(row)])], target)


def _holds(condition: Any, target: Target) -> bool:
    if isinstance(condition, str):
        return target.has(condition)
    operator, *operands = condition
    results = (_holds(operand, target) for operand in operands)
    return any(results) if operator == "any_of" else all(results) != (operator == "not")
