"""The immediates of waits: numbers or names, and what a number's unused bits hold."""

import re
from collections.abc import Mapping
from contextlib import suppress

from pycheck.base.errors import PycheckError
from pycheck.isa.opcodes import opcode
from pycheck.isa.targets import Target, parse_target
from pycheck.isa.waits import decode_wait, encode_wait, wait_fields
from pycheck.llvm.invocation import parse_invocation
from pycheck.llvm.spelling.draft import Draft, probe_function, rewrite_instructions
from pycheck.program.mir.operands import read_named_immediate
from pycheck.program.mir.syntax import MalformedError

_OPCODES = r"S_WAIT(?:CNT(?:_DEPCTR)?|_LOADCNT_DSCNT|_STORECNT_DSCNT)(?:_soft)?"
_IMMEDIATE = r"\.\w+|-?\d{1,9}\b"
_WAIT = re.compile(rf"({_OPCODES}) +({_IMMEDIATE})")
# A pattern for any number shows the style too.
_EXPECTED_WAIT = re.compile(rf"({_OPCODES}) +({_IMMEDIATE}|\S*(?:0-9|:digit:|\[\[#))")
_DEPCTR = "S_WAITCNT_DEPCTR"
# A scalar write of a register that a load still reads: on gfx1010, each build adds a DEPCTR.
_DEPCTR_HAZARD = (
    "$vgpr0 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, $vgpr1, 0, 0, implicit $exec",
    "$sgpr0 = S_MOV_B32 0",
)


def to_build(draft: Draft) -> None:
    named = {name for name, written in _WAIT.findall(draft.text) if written.startswith(".")}
    refused = [name for name in named if probe_function(draft.build, f"{name} .AllOff").status]
    if not refused or not (target := _target(draft)):
        return

    def respell(name: str, rest: str) -> str:
        found = re.match(r" +(\.\w+)", rest)
        counts = _meaning(name, found[1], target) if found else None
        if not found or counts is None:
            return name + rest
        draft.note(f"the named counts of {name} to numbers")
        spare_ones = name == _DEPCTR and _sets_spare_bits(draft)
        return f"{name} {_number(name, counts, target, spare_ones)}{rest[found.end() :]}"

    draft.text = rewrite_instructions(draft.text, "|".join(refused), respell)


def to_test(draft: Draft, output: str) -> str:
    """Spells each wait as a CHECK line spells the same wait, or else in the test's style."""
    printed = set(_WAIT.findall(output))
    expected = list(dict.fromkeys(_EXPECTED_WAIT.findall(draft.checks))) if printed else []
    foreign = printed.difference(expected)
    if not expected or not foreign or not (target := _target(draft)):
        return output
    spellings = {(name, text): _spell_as(name, text, expected, target) for name, text in foreign}

    def respell(wait: re.Match[str]) -> str:
        spelling = spellings.get((wait[1], wait[2]), wait[2])
        if spelling == wait[2]:
            return wait[0]
        draft.note(f"the counts of {wait[1]} in the output to the test's form")
        return f"{wait[1]} {spelling}"

    return _WAIT.sub(respell, output)


def _spell_as(name: str, printed: str, examples: list[tuple[str, str]], target: Target) -> str:
    counts = _meaning(name, printed, target)
    if counts is None:
        return printed
    number = str(_number(name, counts, target, spare_ones=False))
    own = [text for other, text in examples if other == name]
    if same := [text for text in own if _meaning(name, text, target) == counts]:
        return number if number in same else same[0]
    if any(text.startswith(".") for text in own or [text for _, text in examples]):
        return _name(counts)
    return number if printed.startswith(".") else printed


def _meaning(name: str, written: str, target: Target) -> dict[str, int] | None:
    code = opcode(name)
    try:
        value = (
            read_named_immediate(written, code, target).value if written[0] == "." else int(written)
        )
    except MalformedError, ValueError:
        return None
    counts = decode_wait(code, value or 0, target)
    return {counter: count for counter, count in counts.items() if counter not in _absent(target)}


def _number(name: str, counts: Mapping[str, int], target: Target, spare_ones: bool) -> int:
    code = opcode(name)
    fields = wait_fields(code, target)
    used = sum(1 << bit for counter in fields.keys() - _absent(target) for bit in fields[counter])
    return encode_wait(code, counts, target) & used | (0xFFFF & ~used if spare_ones else 0)


def _name(counts: Mapping[str, int]) -> str:
    names = [f"{counter.title().replace('_', '')}_{count}" for counter, count in counts.items()]
    return "." + ("_".join(names) or "AllOff")


def _absent(target: Target) -> set[str]:
    return set() if target.has("gfx10_b-encoding") else {"hold_cnt"}


def _sets_spare_bits(draft: Draft) -> bool:
    """Such a build compares whole immediates in places, so it must be given its own kind."""
    answer = probe_function(
        draft.build, *_DEPCTR_HAZARD, mcpu="gfx1010", run_pass="post-RA-hazard-rec"
    )
    return f"{_DEPCTR} {0xFFE3}" in answer.stdout


def _target(draft: Draft) -> Target | None:
    """The fields' places depend on the generation, so None if the functions differ in that."""
    mcpu = parse_invocation(draft.argv).mcpu
    names = {*re.findall(r'"target-cpu"="([^"]+)"', draft.text), *([mcpu] if mcpu else [])}
    with suppress(PycheckError):
        targets = [parse_target(name) for name in sorted(names) or ["gfx600"]]
        if len({target.generation for target in targets}) == 1:
            return targets[0]
    return None
