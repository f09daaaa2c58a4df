"""One MIR operand, and one memory operand."""

import re
from collections.abc import Mapping
from functools import lru_cache

from pycheck.isa.opcodes import Opcode
from pycheck.isa.registers import Register
from pycheck.isa.targets import Target
from pycheck.isa.waits import encode_wait, wait_fields
from pycheck.program.mir.module import Metadata
from pycheck.program.mir.registers import physical_register, subregister, type_bits
from pycheck.program.mir.syntax import MalformedError, split_at_commas
from pycheck.program.model import Kind, MemoryOperand, Operand

_FLAGS = "implicit-def|implicit|def|dead|killed|undef|internal|early-clobber|debug-use|renamable"
_REGISTER = re.compile(
    rf"((?:(?:{_FLAGS})\s+)*)(([$%][\w$-]+|_)(?:\.(\w+))?)(?:\s*:\s*\w+)?(?:\s*\(.*\))?"
)
_INTEGER = re.compile(r"(?:i\d+ )?(-?\d{1,400})|(0[xX][\da-fA-F]{1,400})")
_PLACE = re.compile(r"%(bb|stack|fixed-stack)\.(\d{1,9})(?:\.\S*)?")
_NOT_A_REGISTER = re.compile(r"%(?:const|jump-table|subreg|ir|ir-block)\.")
_SYMBOL = re.compile(r"target-flags\(|[@&]|<mcsymbol|blockaddress\(|target-index\(|%const\.")
_STRAY_REGISTER = re.compile(r'[^"($]*\$[a-z]')
_WORD = re.compile(r"[a-zA-Z!.%<]")

_ACCESS = re.compile(
    r'\((?P<flags>(?:(?:"[^"]*"|volatile|non-temporal|dereferenceable|invariant)\s*)*)'
    r'(?P<load>load\s*)?(?P<store>store\s*)?(?:syncscope\("(?P<scope>[^"]*)"\)\s*)?'
    r"(?P<orderings>(?:(?:unordered|monotonic|acquire|release|acq_rel|seq_cst)\s+)*)"
    r"(?:\((?P<type>[^)]*)\)|(?P<bytes>\d{1,9})|unknown-size)"
    r"(?:\s+(?:from|into|on)\s+(?P<pointer>`[^`]*`|(?:\"[^\"]*\"|custom |[^\s,])+)"
    r"(?:\s*(?P<offset>[-+]\s*\d{1,20}))?)?(?P<rest>.*)\)"
)
_PRIVATE_ADDRESS_SPACE = 5


def read_operand(text: str, virtuals: Mapping[str, Register]) -> Operand:
    """An operand. A count that is spelt by name is left to `read_named_immediate`."""
    if "%" not in text:
        return _read_without_virtuals(text)
    if place := _PLACE.fullmatch(text):
        number = int(place[2])
        if place[1] == "bb":
            return Operand(Kind.BLOCK, f"bb.{number}")
        return Operand(Kind.FRAME_INDEX, text, value=number if place[1] == "stack" else -1 - number)
    match = None if _NOT_A_REGISTER.match(text) else _REGISTER.fullmatch(text)
    if not match or not match[3].startswith("%"):
        return _read_without_virtuals(text)
    if match[3] not in virtuals:
        raise MalformedError(f"virtual register {match[3]} has no class")
    return _register_operand(match, virtuals[match[3]])


@lru_cache(maxsize=2**16)
def _read_without_virtuals(text: str) -> Operand:
    if integer := _INTEGER.fullmatch(text):
        value = int(integer[1]) if integer[1] else int(integer[2], 16)
        return Operand(Kind.IMMEDIATE, text, value=value)
    if (match := _REGISTER.fullmatch(text)) and not match[3].startswith("%"):
        is_absent = match[3] in ("$noreg", "_")
        return _register_operand(match, None if is_absent else physical_register(match[3][1:]))
    if _SYMBOL.match(text):
        return Operand(Kind.SYMBOL, text)
    if not _WORD.match(text) or _STRAY_REGISTER.match(text):
        raise MalformedError(f"'{text}' is not an operand" if text else "an operand is missing")
    return Operand(Kind.OTHER, text)


def _register_operand(match: re.Match[str], register: Register | None) -> Operand:
    flags = frozenset(match[1].replace("implicit-def", "implicit def").split())
    if not register:
        return Operand(Kind.OTHER, "$noreg", flags=flags)
    if match[4]:
        register = subregister(register, match[4])
    return Operand(Kind.REGISTER, match[2], register, None, flags, register.units)


def read_named_immediate(text: str, opcode: Opcode, target: Target) -> Operand:
    """`.Vmcnt_0_Lgkmcnt_1`, `.AllOff` or `.id0_VALU_DEP_1`, as the number that it stands for."""
    if opcode.base == "S_DELAY_ALU":
        return Operand(Kind.IMMEDIATE, text, value=_delay(text))
    if not re.fullmatch(r"\.(AllOff|[A-Za-z]+_\d{1,9}(_[A-Za-z]+_\d{1,9})*)", text):
        raise MalformedError(f"'{text}' is not a wait count")
    counters = {name.replace("_", ""): name for name in wait_fields(opcode, target)}
    counts = {
        counters.get(name.lower(), name): int(count)
        for name, count in re.findall(r"([A-Za-z]+)_(\d+)", text)
    }
    try:
        return Operand(Kind.IMMEDIATE, text, value=encode_wait(opcode, counts, target))
    except ValueError as error:
        raise MalformedError(str(error)) from error


def _delay(text: str) -> int:
    bases = {"NONE": 0, "VALU_DEP": 0, "TRANS32_DEP": 4, "SALU_CYCLE": 8}
    bases |= {"SAME": 0, "NEXT": 1, "SKIP": 1}
    shifts = {"id0": 0, "skip": 4, "id1": 7}
    fields = re.findall(rf"(id0|skip|id1)_({'|'.join(bases)})(?:_(\d))?", text)
    return sum(bases[kind] + int(step or 0) << shifts[field] for field, kind, step in fields)


def read_memory(text: str, metadata: Metadata) -> tuple[MemoryOperand, ...]:
    """All that follows `::`."""
    return tuple(_read_access(access, metadata) for access in split_at_commas(text))


def _read_access(text: str, metadata: Metadata) -> MemoryOperand:
    match = _ACCESS.fullmatch(text)
    if not match or not (match["load"] or match["store"]):
        raise MalformedError(f"'{text}' is not a memory operand")
    details = dict(re.findall(r"(addrspace|!alias\.scope|!noalias) (!?\d{1,9})", match["rest"]))
    pointer = match["pointer"] or ""
    is_stack = pointer.startswith(("%stack.", "%fixed-stack.", "stack"))
    space = details.get("addrspace", "")
    return MemoryOperand(
        text=text,
        loads=bool(match["load"]),
        stores=bool(match["store"]),
        flags=frozenset(flag.strip('"') for flag in match["flags"].split()),
        orderings=tuple(match["orderings"].split()),
        sync_scope=match["scope"] or "",
        bits=8 * int(match["bytes"]) if match["bytes"] else type_bits(match["type"] or ""),
        address_space=int(space) if space.isdigit() else _PRIVATE_ADDRESS_SPACE * is_stack,
        pointer=pointer,
        offset=int("".join((match["offset"] or "0").split())),
        alias_scopes=metadata.scopes(details.get("!alias.scope", "")),
        no_alias=metadata.scopes(details.get("!noalias", "")),
    )
