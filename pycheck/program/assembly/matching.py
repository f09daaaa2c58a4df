"""Choosing the encoding that fits the words of an instruction.

The choice rests on the words' shapes alone, so it is made once for many instructions.
"""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from pycheck.isa.opcodes import Opcode, Role, opcode
from pycheck.isa.syntax import Form, forms_of, is_mnemonic
from pycheck.isa.targets import Target
from pycheck.program.assembly.modifiers import FLAGS, NotUnderstoodError
from pycheck.program.assembly.words import CONSTANT, MODIFIED, OFF, SPECIAL, SYMBOL

WIDE_PAIR = "_e96"
"""The encoding suffix of a VOPD3 pair. Assembly never writes it."""

_SUFFIX = re.compile(r"(?:_e32|_e64|_e96|_dpp|_sdwa)*$")
_REGISTER_SHAPE = re.compile(r"(v|a|s|vcc|exec)(\d+)")
_FIXED = {"vcc": ("vcc32", "vcc64"), "m0": ("m0",), "off": (OFF,)}
_MASK_TYPES = ("SSrc_i1", "VOPDstS64orS32", "SDWAVopcDst", "SReg_1", "SReg_1_XEXEC")
_DPP_CONTROLS = frozenset({"dpp_ctrl", "dpp8"})
# Newer assemblers take these where LLVM 22 has no operand for them.
_LATER_MODIFIERS = frozenset({"clamp", "omod", "op_sel", "cpol"})
_FITS, _POOR, _WRONG = 0, 1, 100


@dataclass(frozen=True, slots=True)
class Match:
    opcode: Opcode
    form: Form
    places: tuple[Role | str, ...]
    """For each word: the operand that it fills, the role of a modifier, or "" for fixed text."""
    wave_size: int
    """The wave size that the operands need, or 0 if either will do."""


def match(mnemonic: str, shapes: tuple[str, ...], target: Target) -> Match:
    """Raises ValueError if no assembler would take it, else perhaps NotUnderstoodError.

    A register of the wrong file still matches, so that the legality rules can name it.
    """
    ranked: list[tuple[int, int, Form, list[str]]] = []
    for form in encodings(mnemonic, target):
        if (placed := _place(form, shapes)) is not None:
            misfit = _misfit(form, placed, shapes)
            if misfit == _FITS:
                return _match(form, placed, shapes)
            ranked.append((misfit, len(ranked), form, placed))
    if not ranked:
        raise ValueError("it has too many or too few operands")
    misfit, _, form, placed = min(ranked)
    if misfit >= _WRONG:
        raise NotUnderstoodError(f"no encoding on {target} takes these operands")
    return _match(form, placed, shapes)


@lru_cache(maxsize=8192)
def encodings(mnemonic: str, target: Target) -> tuple[Form, ...]:
    """The forms that a mnemonic, with its `_e32` or other suffix, can stand for."""
    stem = _SUFFIX.sub("", mnemonic)
    suffix = mnemonic[len(stem) :]
    forms = forms_of(stem, target)
    if not forms and is_mnemonic(stem):
        raise ValueError(f"{target} has no such instruction; is the target right?")
    if not forms:
        raise NotUnderstoodError("the opcode is not known")
    chosen = [form for form in forms if _has_suffix(form.opcode_name, suffix)] or forms
    return tuple(sorted(chosen, key=lambda form: (form.size, _preference(form, target))))


def _has_suffix(name: str, suffix: str) -> bool:
    return suffix in name and not (suffix in ("_e32", "_e64") and name.endswith("_dpp"))


def _preference(form: Form, target: Target) -> tuple[bool, ...]:
    name = form.opcode_name
    is_halves = "_t16" in name
    return (
        name.endswith(("_dpp", "_sdwa")),
        is_halves != target.has("real-true16"),
        "_gfx9" not in name,
    )


def _is_modifier(shape: str) -> bool:
    return shape in FLAGS or ":" in shape


def _modifier_role(shape: str, form: Form) -> str:
    role = FLAGS[shape][0] if shape in FLAGS else shape.partition(":")[0]
    if role == "a16" and role not in form.layout.modifiers:
        return "r128"  # one bit serves both on gfx9
    if role == "index_key":
        return next((name for name in form.layout.modifiers if name.startswith(role)), role)
    return role


def _place(form: Form, shapes: tuple[str, ...]) -> list[str] | None:
    """The name that each word goes under, or None if the number of operands is wrong."""
    names = list(form.layout.operands)
    written = sum(not _is_modifier(shape) for shape in shapes)
    if written < len(names):
        if written == len(names) - names.count("vcc"):
            names = [name for name in names if name != "vcc"]
        elif names[-1] == "offset":
            names.pop()
    elif written == 1 and "simm16" in form.layout.modifiers:
        names.append("simm16")
    placed = []
    for shape in shapes:
        # A label may be called `done` or `high`.
        if names and (shape in FLAGS or not _is_modifier(shape)):
            placed.append(names.pop(0))
        elif _is_modifier(shape):
            placed.append(f"{_modifier_role(shape, form)}:")
        else:
            return None
    return None if names else placed


@cache
def roles_by_name(name: str) -> dict[str, Role]:
    return {role.name: role for role in opcode(name).roles}


def _misfit(form: Form, placed: list[str], shapes: tuple[str, ...]) -> int:
    layout, roles = form.layout, roles_by_name(form.opcode_name)
    modifiers = {name[:-1] for name in placed if name.endswith(":")}
    extra = modifiers - layout.modifiers - layout.words
    if extra - _LATER_MODIFIERS or layout.words - modifiers:
        return _WRONG
    if _DPP_CONTROLS & layout.modifiers and not _DPP_CONTROLS & modifiers:
        return _WRONG
    misfit = _POOR * (len(extra) + (not _returns_as_written(opcode(form.opcode_name), shapes)))
    for name, shape in zip(placed, shapes, strict=True):
        if name in _FIXED:
            misfit += _FITS if shape in _FIXED[name] else _WRONG
        elif name in roles:
            if shape.startswith(MODIFIED) and f"{name}_modifiers" not in roles:
                return _WRONG
            misfit += _operand_misfit(roles[name], shape.removeprefix(MODIFIED))
    return misfit


def _returns_as_written(code: Opcode, shapes: tuple[str, ...]) -> bool:
    """Buffer and image atomics have the same operands whether or not they return."""
    if code.traits.isdisjoint({"MUBUF", "MIMG", "VIMAGE"}) or "ATOMIC" not in code.name:
        return True
    returns = any(shape in ("glc", "sc0", "cpol:+") for shape in shapes)
    return returns == any(role.is_def for role in code.roles)


def _operand_misfit(role: Role, shape: str) -> int:
    if shape == OFF:
        return _FITS if role.type.startswith("Exp") else _WRONG
    if shape in (CONSTANT, SYMBOL) or shape in FLAGS:
        return _FITS if takes_constants(role) else _POOR
    if role.bits == 0:
        return _FITS if role.name == "tgt" else _WRONG
    register = _REGISTER_SHAPE.fullmatch(shape)
    file = register[1] if register and register[1] in "va" else "s"
    bits = int(register[2]) if register else 32
    if role.bits == 16 and file == "s":
        return _FITS if takes_constants(role) and bits == 32 else _WRONG
    if (bits, role.bits) == (16, 32):
        return _POOR  # newer assemblers name a half where LLVM 22 has the whole register
    if shape not in ("null", SPECIAL) and bits not in ((32, 64) if role.bits < 0 else (role.bits,)):
        return _WRONG
    return _FITS if file in role.files else _POOR


def _match(form: Form, placed: list[str], shapes: tuple[str, ...]) -> Match:
    roles = roles_by_name(form.opcode_name)
    places = tuple(
        ("" if name[:-1] in form.layout.words else name[:-1])
        if name.endswith(":")
        else roles.get(name, "")
        for name in placed
    )
    masks = [
        shape
        for name, shape in zip(placed, shapes, strict=True)
        if name == "vcc" or (name in roles and roles[name].type in _MASK_TYPES)
    ]
    sizes = re.findall(r"(32|64)\b", " ".join(masks)) or re.findall(r"_w(32|64)", form.opcode_name)
    return Match(opcode(form.opcode_name), form, places, int(sizes[0]) if sizes else 0)


def takes_constants(role: Role) -> bool:
    return role.bits == 0 or role.constant.startswith("REG_")
