"""One instruction's text turned into the opcode and operands that MIR would have."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from pycheck.isa.opcodes import Opcode, Role, opcode
from pycheck.isa.registers import NAMED, NULL
from pycheck.isa.targets import Target
from pycheck.program.assembly.constants import constant_operand, immediate
from pycheck.program.assembly.expressions import Lookup
from pycheck.program.assembly.matching import WIDE_PAIR, Match, encodings, match, roles_by_name
from pycheck.program.assembly.modifiers import EXPORT_TARGETS, INTERPOLATION_SLOTS, read_fields
from pycheck.program.assembly.words import (
    ABS,
    CONSTANT,
    NEG,
    OP_SEL_0,
    OP_SEL_1,
    SPECIAL,
    Word,
    read_word,
    register_word,
    split_words,
)
from pycheck.program.building import effects
from pycheck.program.model import Kind, Operand

Parts = tuple[Opcode, tuple[Operand, ...], dict[str, Operand], int, int, str]
"""An instruction's opcode, operands, roles, defs, uses and text: all but its line."""
Decoded = tuple[Parts, int, bool]
"""Also the wave size that the operands need (0 for either), and whether one is a symbol."""

_MAX_REMEMBERED = 1 << 16
_WITH_FIELDS = frozenset({"s_waitcnt", "s_waitcnt_depctr", "s_wait_alu", "s_delay_alu"})
_ATTRIBUTE = re.compile(r"attr(\d+)\.([xyzw])", re.IGNORECASE)
_ADDRESS_LIST = re.compile(r"(?<!\w)\[((?:[^][]|\[[^][]*\])*)\]")
_IMAGE_FLAG = re.compile(r"(?<=[^\s,]) +(no)?a16\b", re.IGNORECASE)
"""After an image instruction's operands `a16` is a modifier, and anywhere else an AGPR."""
_IS_WHOLE = re.compile(r"(?!scc|v$|s$|a$)(?:\w+:)?-?\w+|[vsa]\[[\w+:]+\]").fullmatch
"""Matches the pieces between spaces that need no closer look to be taken as words."""
_DEFAULTS = {"row_mask": 0xF, "bank_mask": 0xF, "dst_sel": 6, "dst_unused": 2}
_DEFAULTS |= {"src0_sel": 6, "src1_sel": 6}
_SOURCE_BITS = {"op_sel": OP_SEL_0, "op_sel_hi": OP_SEL_1, "neg_lo": NEG, "neg_hi": ABS}
_SOURCES = ("src0", "src1", "src2")


class Decoder:
    """Reads instructions for one target. Words that rest on no symbol are remembered."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self._words: dict[str, Word] = {}
        self._matches: dict[tuple[str, ...], Match] = {}

    def decode(self, code: str, text: str, scope: Scope) -> Decoded:
        """`code` is `text` without comments. Raises ValueError or NotUnderstoodError."""
        mnemonic, _, rest = code.replace("\t", " ").partition(" ")
        mnemonic = mnemonic.lower()
        if "::" in rest:
            mnemonic, words = self._pair(mnemonic, rest, scope)
        elif mnemonic in _WITH_FIELDS:
            words = [self._fields(mnemonic, rest.strip(), scope)]
        else:
            words = self._read_words(mnemonic, rest, scope)
        key = (mnemonic, *[word.shape for word in words])
        found = self._matches.get(key)
        if not found:
            found = _remember(self._matches, key, match(mnemonic, key[1:], self.target))
        return _assemble(found, words, text, self.target)

    def _read_words(self, mnemonic: str, text: str, scope: Scope) -> list[Word]:
        known = self._words
        if mnemonic.startswith(("image_", "bvh")):
            text = _IMAGE_FLAG.sub(
                lambda flag: "" if flag[1] else " a16:1", _ADDRESS_LIST.sub(r"\1", text)
            )
        if "-" not in text or " -" not in text.replace(", -", ""):
            pieces = text.replace(", ", " ").split()
            try:
                return [known[piece] for piece in pieces]
            except KeyError:
                if all(piece in known or _IS_WHOLE(piece) for piece in pieces):
                    encodings(mnemonic, self.target)
                    return [known.get(piece) or self._read_word(piece, scope) for piece in pieces]
        encodings(mnemonic, self.target)  # an unknown opcode may have operands of a new kind
        if self.target.processor == "gfx90a" and not mnemonic.startswith(("v_", "s_")):
            text = re.sub(r"\b(no)?scc\b", r"\1sc1", text)  # its name for that cache bit
        return [known.get(piece) or self._read_word(piece, scope) for piece in split_words(text)]

    def _read_word(self, text: str, scope: Scope) -> Word:
        if word := scope.words.get(text):
            scope.lookups += 1
            return word
        lookups = scope.lookups
        word = read_word(text, self.target, scope.lookup)
        if scope.lookups != lookups:
            scope.words[text] = word
        elif text.lower() != "scc":
            _remember(self._words, text, word)
        return word

    def _pair(self, first: str, text: str, scope: Scope) -> tuple[str, list[Word]]:
        left, _, right = text.partition("::")
        second, _, right = right.strip().partition(" ")
        mnemonic = f"{first.removesuffix('_e32')}::{second.lower().removesuffix('_e32')}"
        x, y = (self._read_words(mnemonic, half, scope) for half in (left, right))
        outputs = [half[0].operand.register for half in (x, y) if half]
        # Only VOPD3 can write two registers of the same parity.
        is_wide = len({register.index % 2 for register in outputs if register}) == 1
        return mnemonic + WIDE_PAIR * is_wide, x + y

    def _fields(self, mnemonic: str, text: str, scope: Scope) -> Word:
        code = opcode(encodings(mnemonic, self.target)[0].opcode_name)
        value = read_fields(text, code, self.target, scope.lookup)
        operand = Operand(Kind.IMMEDIATE, text, None, value)
        return Word(CONSTANT, operand, operand, value)


def _remember[Key, Value](memory: dict[Key, Value], key: Key, value: Value) -> Value:
    if len(memory) > _MAX_REMEMBERED:
        memory.clear()
    memory[key] = value
    return value


class Scope:
    """The symbols as they stand, and the words that were read with them."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self.words: dict[str, Word] = {}
        self.lookups = 0

    def lookup(self, name: str) -> int | None:
        if name.startswith(".LBB"):
            return None
        self.lookups += 1
        return self._lookup(name)


def _assemble(found: Match, words: Sequence[Word], text: str, target: Target) -> Decoded:
    code = found.opcode
    defaults, ties = _implied(code)
    roles = dict(defaults)
    operands = []
    settings: dict[str, int] = {}
    has_symbol = False
    for place, word in zip(found.places, words, strict=True):
        operand = word.operand
        if not isinstance(place, str):
            if operand.register and place.bits and word.shape != SPECIAL:
                operand = word.output if place.is_def else operand
            else:
                operand = _value_operand(place, word, roles)
                has_symbol |= operand.kind is Kind.SYMBOL or operand.kind is Kind.BLOCK
            roles[place.name] = operand
            if word.source_modifiers:
                roles[f"{place.name}_modifiers"] = immediate(word.source_modifiers)
        elif isinstance(word.number, int):
            settings[place] = settings.get(place, 0) | word.number
        elif place:
            roles[place] = operand
        operands.append(operand)
    for source, output in ties:
        _tie(roles, source, output)
    if settings or "IsPacked" in code.traits:
        _apply_settings(code, settings, roles)
    if code.name.startswith(("EXP", "V_WMMA", "DS_", "S_LOAD", "S_BUFFER_LOAD")):
        code = _refine(code, roles)
    defs, uses = effects(code, roles, target.wave_size)
    return (code, tuple(operands), roles, defs, uses, text), found.wave_size, has_symbol


def _value_operand(role: Role, word: Word, roles: dict[str, Operand]) -> Operand:
    text = word.operand.text
    if role.type == "SOPPBrTarget":
        number = word.number if word.shape == CONSTANT else None
        if isinstance(number, float):
            raise ValueError(f"'{text}' is neither a label nor a whole number")
        return Operand(Kind.BLOCK, text, None, number)
    if (register := word.operand.register) and role.bits:
        whole = register.name.removesuffix("_lo")
        sized = NAMED.get(whole if role.bits == 64 else f"{whole}_lo", register)
        return register_word(sized, text).operand
    if role.name == "attr" and (attribute := _ATTRIBUTE.fullmatch(text)):
        roles["attrchan"] = immediate("xyzw".index(attribute[2].lower()))
        return Operand(Kind.IMMEDIATE, text, None, int(attribute[1]))
    names = {"exp_tgt": EXPORT_TARGETS, "InterpSlot": INTERPOLATION_SLOTS}.get(role.type, {})
    if text.lower() in names:
        return Operand(Kind.IMMEDIATE, text, None, names[text.lower()])
    if word.operand.kind is Kind.IMMEDIATE and word.number is not None:
        return constant_operand(text, word.number, role.constant, role.type)
    if role.name in ("simm16", "tgt", "attr") and not text.startswith("UC_VERSION"):
        raise ValueError(f"'{text}' is not a number, and no symbol of that name is set")
    return word.operand


@cache
def _implied(code: Opcode) -> tuple[dict[str, Operand], tuple[tuple[str, str], ...]]:
    """The modifiers that are not zero when left out, and the tied inputs with their outputs."""
    names = roles_by_name(code.name)
    defaults = {name: immediate(value) for name, value in _DEFAULTS.items() if name in names}
    ties = [(role.name, role.tied_to) for role in code.roles if role.tied_to]
    ties += [
        (name, "vdst") for name in ("old", "vdst_in") if name in names and not names[name].tied_to
    ]
    return defaults, tuple(ties)


def _tie(roles: dict[str, Operand], source: str, output: str) -> None:
    if source not in roles and output in roles:
        roles[source] = _flagged(roles[output], frozenset())
    elif output not in roles and source in roles:
        roles[output] = _flagged(roles[source], frozenset({"def"}))


def _flagged(operand: Operand, flags: frozenset[str]) -> Operand:
    return Operand(
        operand.kind, operand.text, operand.register, operand.value, flags, operand.units
    )


def _apply_settings(code: Opcode, settings: dict[str, int], roles: dict[str, Operand]) -> None:
    """MIR keeps `op_sel` and its kin as bits of each source's modifiers."""
    if "op_sel_hi" not in settings and _selects_high_halves(code):
        _spread(code, "op_sel_hi", 0b111, roles)
    settings.pop("", None)
    for name, value in settings.items():
        if name in _SOURCE_BITS:
            value = _spread(code, name, value, roles)
        if value or name not in _SOURCE_BITS:
            roles[name] = immediate(value)


@lru_cache(maxsize=4096)
def _selects_high_halves(code: Opcode) -> bool:
    """Mixed-precision and scaled operations give `op_sel_hi` another meaning, zero by default."""
    return code.traits >= {"IsPacked", "VOP3P"} and not re.search("_MIX|MFMA", code.name)


def _spread(code: Opcode, name: str, value: int, roles: dict[str, Operand]) -> int:
    """Moves each source's bit to its modifiers, and returns the bits that have no place there."""
    names = roles_by_name(code.name)
    sources = [source for source in _SOURCES if source in names]
    targets = [(source, source, _SOURCE_BITS[name]) for source in sources]
    if name == "op_sel" and "VOP3P" not in code.traits:
        targets.append(("vdst", "src0", OP_SEL_1))  # the bit after the sources' is the result's
    left = 0
    for place, (owner, source, bit) in enumerate(targets):
        register = roles[owner].register if owner in roles else None
        if not value >> place & 1 or (register and register.bits == 16):
            continue  # `.h` has said it already
        if (modifiers := f"{source}_modifiers") in names:
            before = roles[modifiers].value or 0 if modifiers in roles else 0
            roles[modifiers] = immediate(before | bit)
        else:
            left |= 1 << place
    return left


def _refine(code: Opcode, roles: dict[str, Operand]) -> Opcode:
    """Tells apart the opcodes and fields that MIR has and assembly leaves to the operands."""
    if "EXP" in code.traits:
        enabled = (roles[f"src{place}"].register is not None for place in range(4))
        roles["en"] = immediate(sum(is_on << place for place, is_on in enumerate(enabled)))
    elif "_SGPR" in code.name and roles["soffset"].register is NULL:
        del roles["soffset"]
        roles.setdefault("offset", immediate(0))
        return opcode(re.sub("_SGPR(_IMM)?", "_IMM", code.name))
    elif "gds" in roles:
        return opcode(code.name.removesuffix("_gfx9"))  # this one reads M0
    elif "_twoaddr" in code.name and roles["vdst"].units != roles["src2"].units:
        untied = opcode(code.name.replace("_twoaddr", "_threeaddr"))
        return untied if untied.is_known else code
    return code
