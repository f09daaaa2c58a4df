"""An instruction's operand text cut into words, and what each word says by itself."""

import re
from dataclasses import dataclass, replace

from pycheck.isa.registers import NAMED, File, Register, numbered, registers_in
from pycheck.isa.targets import Target
from pycheck.program.assembly.expressions import NAME, Lookup, constant, evaluate
from pycheck.program.assembly.modifiers import FLAGS, read_modifier, read_symbolic
from pycheck.program.model import Kind, Operand

NEG, ABS, OP_SEL_0, OP_SEL_1, SEXT = 1, 2, 4, 8, 16
"""The bits of MIR's `srcN_modifiers`. Packed operations use ABS to negate the high half."""

CONSTANT, SYMBOL, OFF = "#", "@", "off"
SPECIAL = "special"
"""The shape of a source such as `src_shared_base`, which is as wide as its operand."""
MODIFIED = "~"
"""Starts the shape of a source that is negated, made absolute or sign-extended."""


@dataclass(slots=True, eq=False)
class Word:
    shape: str
    """All that the choice of an encoding rests on: `v64`, `vcc32`, `#`, `offset:`, `glc`."""
    operand: Operand
    output: Operand
    """The same as a destination."""
    number: int | float | None = None
    """A constant, whose bits depend on the operand that it fills, or a modifier's value."""
    source_modifiers: int = 0


_ALIASES = {
    **{name.removeprefix("src_"): register for name, register in NAMED.items()},
    **NAMED,
    # As an operand `scc` reads the bit; MIR keeps `$scc` for implicit uses.
    "scc": NAMED["src_scc"],
}
for _internal in ("mode", "asynccnt", "tensorcnt", "sp_reg", "fp_reg", "private_rsrc_reg"):
    del _ALIASES[_internal]
_REGISTER = re.compile(r"(v|s|a|acc|ttmp)(?:(\d{1,9})|\s*\[(.+)\])(?:\.([lh]))?", re.I | re.ASCII)
_FLOAT = re.compile(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=e))(e[-+]?\d+)?", re.I | re.ASCII)
_MODIFIER = re.compile(r"(\w+):(.+)")
_WRAPPED = re.compile(r"(neg|abs|sext|lit|lit64)\s*\((.*)\)|\|(.*)\||-(.*)", re.IGNORECASE)
_WRAPPER_BITS = {"neg": NEG, "abs": ABS, "sext": SEXT}
_MAX_WRAPPERS = 4
_OUTPUT = frozenset({"def"})
_LETTERS = {File.VGPR: "v", File.AGPR: "a"}


def read_word(text: str, target: Target, lookup: Lookup) -> Word:
    """Raises ValueError for text that is no operand."""
    if match := _MODIFIER.fullmatch(text):
        role, value = read_modifier(match[1].lower(), match[2], target, lookup)
        operand = Operand(Kind.SYMBOL if value is None else Kind.IMMEDIATE, text, None, value)
        # The lowest cache-policy bit tells the atomics that return from those that do not.
        returns = "+" if role == "cpol" and value and value & 1 else ""
        return Word(f"{role}:{returns}", operand, operand, value)
    lower = text.lower()
    if lower == OFF:
        return _plain(OFF, Operand(Kind.OTHER, text))
    if lower in FLAGS:
        return _plain(lower, Operand(Kind.SYMBOL, text), FLAGS[lower][1])
    return _source(text, target, lookup, _MAX_WRAPPERS)


def _plain(shape: str, operand: Operand, number: int | float | None = None) -> Word:
    return Word(shape, operand, operand, number)


def _source(text: str, target: Target, lookup: Lookup, wrappers: int) -> Word:
    if register := _register(text, lookup):
        return register_word(register, text)
    if _FLOAT.fullmatch(text):
        return _plain(CONSTANT, Operand(Kind.IMMEDIATE, text), float(text))
    if wrappers and (match := _WRAPPED.fullmatch(text)):
        name, inner = (match[1] or "").lower(), match[match.lastindex or 0].strip()
        if match[4] is None or _is_negated_source(inner, lookup):
            word = _source(inner, target, lookup, wrappers - 1)
            if name.startswith("lit"):
                return _plain(word.shape, replace(word.operand, text=text), word.number)
            bit = _WRAPPER_BITS[name] if name else ABS if match[4] is None else NEG
            shape = MODIFIED + word.shape.removeprefix(MODIFIED)
            return replace(word, shape=shape, source_modifiers=word.source_modifiers | bit)
    value = read_symbolic(text, target, lookup)
    if value is None and (value := evaluate(text, lookup)) is None:
        return _plain(SYMBOL, Operand(Kind.SYMBOL, text))
    return _plain(CONSTANT, Operand(Kind.IMMEDIATE, text, None, value), value)


def _is_negated_source(text: str, lookup: Lookup) -> bool:
    """A minus before anything else belongs to the number."""
    return text.lower().startswith(("|", "abs(")) or _register(text, lookup) is not None


def register_word(register: Register, text: str) -> Word:
    if register.name in ("m0", "null"):
        shape = register.name
    elif register.file is File.SPECIAL:
        shape = SPECIAL
    elif register.name in ("vcc", "vcc_lo", "exec", "exec_lo"):
        shape = f"{register.name.removesuffix('_lo')}{register.bits}"
    else:
        shape = f"{_LETTERS.get(register.file, 's')}{register.bits}"
    return Word(
        shape,
        Operand(Kind.REGISTER, text, register, units=register.units),
        Operand(Kind.REGISTER, text, register, None, _OUTPUT, register.units),
    )


def _register(text: str, lookup: Lookup) -> Register | None:
    if match := _REGISTER.fullmatch(text):
        prefix, half = match[1].lower().replace("acc", "a"), (match[4] or "").lower()
        if match[2]:
            return numbered(prefix, int(match[2]), 1, half)
        first, _, last = match[3].partition(":")
        start = constant(first, lookup)
        return numbered(prefix, start, constant(last, lookup) - start + 1 if last else 1, half)
    if text.startswith("[") and text.endswith("]"):
        items = split_words(text[1:-1])
        return _joined(
            [None if item[0] == "[" else _register(item, lookup) for item in items], text
        )
    return _ALIASES.get(text.lower())


def _joined(parts: list[Register | None], text: str) -> Register:
    """`[s4, s5]` is `s[4:5]`."""
    units = [part.units if part else -1 for part in parts]
    found = registers_in(sum(units)) if units == sorted(set(units)) and min(units) > 0 else []
    if len(found) != 1:
        raise ValueError(f"{text} is not a list of consecutive registers")
    return found[0]


_SEPARATOR = re.compile(r"[(\[{]|[)\]}]|\s*,\s*|\s+")
_SPACED_BARS = re.compile(r"(^|,)\s*(-?)\s*\|\s*([^|]*?)\s*\|")
_UNFINISHED = re.compile(r"[-+*/%&^<>=!~:]$|^(?!-?\|).*\|$|^(?:v|s|a|acc|ttmp|hwreg|sendmsg)$")
_CONTINUATION = re.compile(r"[-+*/%&^<>=:(]|\|(?![^|]*\|)|\|\||!=")
MENTION = re.compile(rf'(?<![\w@.$])(?:{NAME}|\d+[bf]\b)|"[^"]*"')
"""Finds the symbols in an operand."""


def split_words(text: str) -> list[str]:
    """Cuts at commas and spaces, but not inside brackets or around an operator."""
    if "|" in text:
        text = _SPACED_BARS.sub(r"\1\2|\3|", text)
    words: list[str] = []
    start = depth = 0
    may_continue = False
    for match in _SEPARATOR.finditer(f"{text},"):
        separator = match[0]
        if separator in "([{":
            depth += 1
        elif separator in ")]}":
            depth -= 1
        elif depth == 0:
            if piece := text[start : match.start()]:
                if may_continue and (_UNFINISHED.search(words[-1]) or _CONTINUATION.match(piece)):
                    words[-1] += piece
                else:
                    words.append(piece)
            start, may_continue = match.end(), bool(piece) and "," not in separator
    if depth:
        raise ValueError("its brackets do not match")
    return words
