"""The flag operands of INLINEASM.

Older builds print a number with its meaning in a comment; newer ones print just the meaning. A
number holds a register class by its position in the build's own list, which every version changes.
"""

import re
from collections.abc import Iterator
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
    # A comment in the input can be stale; one in a CHECK line is what some build printed.
    vouched = {flag["number"]: flag["comment"] for flag in _FLAG.finditer(draft.checks)}

    def respell(flag: re.Match[str]) -> str:
        meaning = flag["name"] or vouched.get(flag["number"]) or flag["comment"]
        if flag["name"] and _prints_names(draft.build):
            return flag[0]
        number = _encode(draft.build, meaning, _operand_count(flag))
        if number is None or str(number) == flag["number"]:
            return flag[0]
        draft.note("the flags of INLINEASM")
        return f"{number} /* {meaning} */"

    def respell_line(opcode: str, rest: str) -> str:
        template, operands = _split(rest)
        return opcode + template + _FLAG.sub(respell, operands)

    draft.text = rewrite_instructions(draft.text, "INLINEASM(?:_BR)?", respell_line)


def to_test(draft: Draft, output: str) -> str:
    if "INLINEASM" not in output:
        return output
    flags = list(_FLAG.finditer(draft.checks))
    if not flags:
        return output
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
            number = numbers.get(meaning) or flag["number"] or _encode(draft.build, meaning, 1)
            spelling = f"{number} /* {meaning} */"
        if flag[0] in expected or spelling == flag[0]:
            return flag[0]
        draft.note("the flags of INLINEASM in the output to the test's form")
        return spelling

    def respell_line(opcode: str, rest: str) -> str:
        template, operands = _split(rest)
        return opcode + template + _FLAG.sub(respell, operands)

    return rewrite_instructions(output, "INLINEASM(?:_BR)?", respell_line)


def _split(rest: str) -> tuple[str, str]:
    """The assembly text, which may hold anything but a quote, and the operands after it."""
    end = rest.rfind('"') + 1
    return rest[:end], rest[end:]


def _operand_count(flag: re.Match[str]) -> int:
    if flag["number"]:
        return int(flag["number"]) >> 3 & 0x1FFF if flag["number"].isdigit() else 1
    following = _FLAG.search(flag.string, flag.end())
    operands = flag.string[flag.end() : following.start() if following else None].split(",")
    is_clobber = flag["name"] == "clobber"
    own = [
        part for part in map(str.strip, operands) if part and not part.startswith(("!", "debug-"))
    ]
    return 1 if is_clobber else max(1, sum(not part.startswith("implicit") for part in own))


def _encode(build: Build, meaning: str, count: int) -> int | None:
    if re.match(_EXTRA, meaning):
        return sum(_EXTRAS[word] for word in meaning.split())
    head, _, tied = meaning.partition(" tiedto:$")
    kind, _, constraint = head.partition(":")
    number = _KINDS[kind] | count << 3
    if tied:
        return number | _TIED | int(tied) << 16
    if not constraint:
        return number
    codes = _MEMORY_CONSTRAINTS if kind in ("mem", "func") else _register_classes(build)
    return number | codes[constraint] << 16 if constraint in codes else None


def _prints_names(build: Build) -> bool:
    return "/* sideeffect" not in probe_function(build, 'INLINEASM &"", 1').stdout


@lru_cache(maxsize=64)
def _register_classes(build: Build) -> dict[str, int]:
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
