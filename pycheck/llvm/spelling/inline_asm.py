"""The flag operands of INLINEASM.

Older builds print a number with its meaning in a comment; newer ones print just the meaning. A
number holds a register class by its position in the build's own list, which every version changes.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

from pycheck.llvm.builds import Build
from pycheck.llvm.spelling.draft import Draft, probe_function, rewrite_instructions

_KINDS = {"reguse": 1, "regdef": 2, "regdef-ec": 3, "clobber": 4, "imm": 5, "mem": 6, "func": 7}
_EXTRAS = {"sideeffect": 1, "alignstack": 2, "inteldialect": 4, "attdialect": 0}
_EXTRAS |= {"mayload": 8, "maystore": 16, "isconvergent": 32, "unwind": 64}
_MEMORY_CONSTRAINTS = {"m": 4, "o": 5}
_TIED = 1 << 31

_EXTRA = rf"(?:{'|'.join(_EXTRAS)})"
_KIND = "|".join(sorted(_KINDS, key=len, reverse=True))
_MEANING = rf"{_EXTRA}(?: {_EXTRA})*|(?:{_KIND})(?::\w+)?(?: tiedto:\$\d+)?"
_NUMBER = r"\d+|\{\{[^}]*\}\}|\[\[[^ ]*\]\]"
_FLAG = re.compile(
    rf"(?<=, )(?:(?P<number>{_NUMBER}) /\* (?P<comment>{_MEANING}) \*/"
    rf"|(?P<name>{_MEANING})(?=,|\s*$|\s+[;{{]|\{{))",
    re.MULTILINE,
)
_PROBE_CLASSES = 256


def to_build(draft: Draft) -> None:
    if "INLINEASM" not in draft.text:
        return
    classes, prints_names = register_classes(draft.build), _prints_names(draft.build)
    # A comment in the input can be stale; one in a CHECK line is what some build printed.
    vouched = {flag["number"]: flag["comment"] for flag in _FLAG.finditer(draft.checks)}

    def respell(flag: re.Match[str]) -> str:
        meaning = flag["name"] or vouched.get(flag["number"]) or flag["comment"]
        if flag["name"] and prints_names:
            return flag[0]
        number = _encode(classes, meaning, _operand_count(flag))
        if number is None or str(number) == flag["number"]:
            return flag[0]
        draft.note("the flags of INLINEASM")
        return f"{number} /* {meaning} */"

    draft.text = _rewrite_flags(draft.text, respell)


def to_test(draft: Draft, output: str) -> str:
    if "INLINEASM" not in output:
        return output
    flags = list(_FLAG.finditer(draft.checks))
    if not flags:
        return output
    classes = register_classes(draft.build)
    uses_names = any(flag["name"] for flag in flags)
    numbers = {
        flag["comment"]: flag["number"] for flag in flags if (flag["number"] or "").isdigit()
    }
    expected = {flag[0] for flag in flags}

    def respell(flag: re.Match[str]) -> str:
        meaning = flag["name"] or flag["comment"]
        if uses_names:
            spelling = meaning
        else:
            number = numbers.get(meaning) or flag["number"] or _encode(classes, meaning, 1)
            spelling = f"{number} /* {meaning} */"
        if flag[0] in expected or spelling == flag[0]:
            return flag[0]
        draft.note("the flags of INLINEASM in the output to the test's form")
        return spelling

    return _rewrite_flags(output, respell)


def _rewrite_flags(text: str, respell: Callable[[re.Match[str]], str]) -> str:
    def respell_line(opcode: str, rest: str) -> str:
        # The assembly text comes first, and may hold anything but a quote.
        template, quote, operands = rest.rpartition('"')
        return opcode + template + quote + _FLAG.sub(respell, operands)

    return rewrite_instructions(text, "INLINEASM(?:_BR)?", respell_line)


def _operand_count(flag: re.Match[str]) -> int:
    """How many operands the flag describes. A name does not say, so they are counted."""
    if flag["number"]:
        return int(flag["number"]) >> 3 & 0x1FFF if flag["number"].isdigit() else 1
    following = _FLAG.search(flag.string, flag.end())
    operands = flag.string[flag.end() : following.start() if following else None]
    return max(1, len(re.findall(r", (?!implicit|debug-|!)\S", operands)))


def _encode(classes: Mapping[str, int], meaning: str, count: int) -> int | None:
    if re.match(_EXTRA, meaning):
        return sum(_EXTRAS[word] for word in meaning.split())
    head, _, tied = meaning.partition(" tiedto:$")
    kind, _, constraint = head.partition(":")
    number = _KINDS[kind] | count << 3
    if tied:
        return number | _TIED | int(tied) << 16
    if not constraint:
        return number
    codes = _MEMORY_CONSTRAINTS if kind in ("mem", "func") else classes
    return number | codes[constraint] << 16 if constraint in codes else None


def _prints_names(build: Build) -> bool:
    return "/* sideeffect" not in probe_function(build, 'INLINEASM &"", 1').stdout


@lru_cache(maxsize=16)
def register_classes(build: Build) -> dict[str, int]:
    """The number of each class in a flag, which is one more than its position."""
    classes: dict[str, int] = {}
    for number, name in enumerate(_class_names(build), 1):
        classes.setdefault(name, number)
    return classes


def _class_names(build: Build) -> Iterator[str]:
    """Has the build print flags with rising numbers. Past its last class it crashes or babbles."""
    first, count = 1, _PROBE_CLASSES
    while count:
        flags = [9 | number << 16 for number in range(first, first + count)]
        answer = probe_function(build, *(f'INLINEASM &"", 0, {flag}, $vgpr0' for flag in flags))
        names = re.findall(r"reguse:([A-Za-z]\w*)[ ,]", answer.stdout, re.ASCII)
        if answer.status == 0 and len(names) == count and first < 2**13:
            yield from names
            first += count
        else:
            count //= 2
