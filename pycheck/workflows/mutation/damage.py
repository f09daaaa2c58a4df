"""The small faults that a pass could have: a pad or wait missing or too short, a wrong number.

Each is one line of output, spelt as the tool would have spelt it. A CHECK line that caught only a
change of spelling would prove nothing.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pycheck.isa.targets import Target
from pycheck.isa.waits import decode_wait, encode_wait, wait_fields
from pycheck.program.model import Function, Instruction, Kind

_PADS = ("S_NOP", "V_NOP")
_OFFSETS = ("offset", "offset0", "offset1")
_SOURCES = ("src0", "src1", "src2")
_STEP = 4  # keeps a dword access aligned
_NUMBER = r"(?<![\w.$%\[-])-?(?:0x[\da-fA-F]+|\d+)(?![\w.\]])"


@dataclass(frozen=True)
class Mutation:
    instruction: Instruction
    text: str
    """What stands in the instruction's place; empty if it is dropped."""
    what: str

    @property
    def is_of_timing(self) -> bool:
        """Whether it damages a pad or a wait, and so leaves the meaning alone."""
        return self.instruction.opcode.base.startswith(("S_WAIT", *_PADS))


def mutations(function: Function, before: Function | None = None) -> Iterator[Mutation]:
    """Numbers are changed only in what the pass wrote, and sources only if its input is known."""
    given = {_signature(each) for each in before.instructions()} if before else set()
    for instruction in function.instructions():
        if "inline-asm" in instruction.flags or instruction.bundle:
            continue
        if wait_fields(instruction.opcode, function.target):
            yield from _weaker_waits(instruction, function.target)
        elif instruction.opcode.base in _PADS:
            yield from _shorter_pads(instruction)
        elif _signature(instruction) not in given:
            yield from _other_offsets(instruction, function.form)
            yield from _other_constants(instruction) if before else ()


def damaged(output: str, changes: Iterable[Mutation]) -> str:
    """The output with the changes made. A dropped line is gone, so later lines move up."""
    lines = output.split("\n")
    for change in sorted(changes, key=lambda change: -change.instruction.line):
        index = change.instruction.line - 1
        if change.text:
            lines[index] = lines[index].replace(change.instruction.text, change.text, 1)
        else:
            del lines[index]
    return "\n".join(lines)


def _signature(instruction: Instruction) -> object:
    """Passes add and remove `killed` and `renamable` on instructions that they leave alone."""
    operands = tuple((each.kind, each.units, each.value) for each in instruction.roles.values())
    return instruction.opcode, operands


def _shorter_pads(pad: Instruction) -> Iterator[Mutation]:
    if pad.opcode.base == "S_NOP" and any(operand.units for operand in pad.operands):
        return  # not a pad: tests use it to read or clobber registers
    yield Mutation(pad, "", "drops the pad")
    if length := pad.immediate("simm16"):
        yield Mutation(pad, _with_number(pad, "simm16", length - 1), "shortens the pad")


def _weaker_waits(wait: Instruction, target: Target) -> Iterator[Mutation]:
    immediate = wait.immediate("simm16")
    counts = decode_wait(wait.opcode, immediate, target)
    yield Mutation(wait, "", "drops the wait")
    for counter, count in counts.items():
        name = counter.replace("_", "_?")
        named = re.compile(rf"({name}[(_]){count}(?!\d)", re.IGNORECASE)
        text, found = named.subn(rf"\g<1>{count + 1}", wait.text, 1)
        if not found:  # the unused bits stay as this version of LLVM sets them
            weaker = encode_wait(wait.opcode, counts | {counter: count + 1}, target)
            flipped = weaker ^ encode_wait(wait.opcode, counts, target)
            text = _with_number(wait, "simm16", immediate ^ flipped)
        if text != wait.text:
            yield Mutation(wait, text, f"weakens the wait to {counter} {count + 1}")


def _other_offsets(access: Instruction, form: str) -> Iterator[Mutation]:
    if access.opcode.traits.isdisjoint({"mayLoad", "mayStore"}):
        return
    for role in (role.name for role in access.opcode.roles if role.name in _OFFSETS):
        offset = access.immediate(role)
        other = offset - _STEP if offset >= _STEP else offset + _STEP  # stays within the field
        if role in access.roles:
            text = _with_number(access, role, other)
        elif form == "assembly" and role == "offset":
            text = f"{access.text} offset:{other}"
        else:
            continue
        if text != access.text:
            yield Mutation(access, text, f"moves {role} from {offset} to {other}")


def _other_constants(instruction: Instruction) -> Iterator[Mutation]:
    for role in _SOURCES:
        if role in instruction.roles and instruction.roles[role].kind is Kind.IMMEDIATE:
            value = instruction.immediate(role)
            text = _with_number(instruction, role, value ^ _STEP)
            if text != instruction.text:
                yield Mutation(instruction, text, f"alters a constant by {_STEP}")


def _with_number(instruction: Instruction, role: str, value: int) -> str:
    """The text with the role's number replaced, in its own base; unchanged if it is no number."""
    text, operand = instruction.text, instruction.roles[role]
    found = re.search(rf"(?<=\b{role}:){_NUMBER}", text)
    if not found:
        # Equal operands can be one object, so count by role how many such stand before this one.
        roles = list(instruction.roles)
        twins = sum(instruction.roles[r].text == operand.text for r in roles[: roles.index(role)])
        numbers = [match for match in re.finditer(_NUMBER, text) if match[0] == operand.text]
        if twins >= len(numbers):
            return text
        found = numbers[twins]
    return f"{text[: found.start()]}{value:{'#x' if 'x' in found[0] else 'd'}}{text[found.end() :]}"
