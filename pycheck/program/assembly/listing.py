"""`llvm-objdump -d` listings, rewritten line for line as assembly with labels.

A symbol table (`-t`) and relocations (`-r`) are used if the listing has them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from pycheck.isa.targets import Target
from pycheck.program.assembly.expressions import signed
from pycheck.program.assembly.functions import read_piece
from pycheck.program.assembly.jumps import OUTSIDE
from pycheck.program.assembly.layout import Piece, find_functions
from pycheck.program.assembly.statements import TARGETS_COMMENT
from pycheck.program.model import Function

_SYMBOL_HEADER = re.compile(r"([0-9a-f]{8,16}) <(.+)>:$")
_FUNCTION_SYMBOL = re.compile(r"[0-9a-f]{16} .{6}F \S+\s+([0-9a-f]{16}) (?:\.\w+ |0x\w+ )*(.+)")
_LISTING = re.compile(r"file format elf64-amdgpu|^[0-9a-f]{8,16} <.+>:$", re.MULTILINE)
_LISTING_HEAD = 4096
_ENCODING = re.compile(r" ([0-9A-F]{8,16}):((?: [0-9A-F]{8})*)")
_RELOCATION = re.compile(r"\s+[0-9a-f]+:\s+R_AMDGPU_\w+\s+([^\s+]+)")
_BRANCHES = ("s_branch", "s_cbranch_", "s_call_")
_ENDS = ("s_endpgm", "s_setpc", "s_set_pc", "s_branch", "s_trap", "s_code_end")
_READS_PC = ("s_getpc", "s_get_pc")
_ARITHMETIC = re.compile(r"s_(add|sub)_(?:co_|nc_)?[iu](?:32|64) (\S+), (\S+), (\S+)")
_NUMBER = re.compile(r"(?:lit(?:64)?\()?(-?\d{1,19}|0x[0-9a-f]+)\)?")
_PC_ARITHMETIC_SPAN = 24
"""How many instructions after reading the PC are searched for the offset that is added to it."""


@dataclass(slots=True)
class _Row:
    index: int
    code: str
    address: int
    encoding: list[str]
    relocation: str = ""
    target: int | None = None

    @property
    def end(self) -> int:
        return self.address + 4 * len(self.encoding)


@dataclass(slots=True)
class _Section:
    rows: list[_Row] = field(default_factory=list)
    symbols: dict[int, tuple[int, str]] = field(default_factory=dict)
    """By the place in `rows` at which each begins: its line's index, and its name."""


def is_listing(text: str) -> bool:
    head = text[:_LISTING_HEAD]
    return (">:" in head or "elf64" in head) and _LISTING.search(head) is not None


def find_listed_functions(text: str, file: str, target: Target | None) -> list[Piece]:
    lines = text.split("\n")
    output = [line if line.lstrip().startswith((".amd", ".end_amd")) else "" for line in lines]
    sizes = {m[2]: int(m[1], 16) for line in lines if (m := _FUNCTION_SYMBOL.fullmatch(line))}
    cut_off = set()
    for section in _sections(lines, output):
        _find_targets(section.rows)
        starts = _function_starts(section, sizes)
        entries = {section.rows[place].address for place in starts}
        for start, stop in zip(starts, [*starts[1:], len(section.rows)], strict=True):
            rows = section.rows[start:stop]
            if start in section.symbols:
                index, name = section.symbols[start]
                output[index] = f'"{name}":'
                if index and not lines[index - 1].strip():
                    output[index - 1] = f'.type "{name}",@function'
                if size := sizes.get(name):
                    rows = [row for row in rows if row.address < rows[0].address + size]
                    cut_off |= {name} if rows[-1].end < rows[0].address + size else set()
            _write(rows, output, entries, range(section.rows[0].address, section.rows[-1].end))
    pieces = find_functions("\n".join(output), file, target)
    for piece in pieces:
        is_whole = "SYMBOL TABLE:" in text[:_LISTING_HEAD] or not piece.is_last
        piece.is_closed = is_whole and piece.name not in cut_off
        piece.text = "\n".join(lines[piece.line - 1 : piece.line + piece.text.count("\n")])
    return pieces


def read_listed_piece(piece: Piece) -> list[Function]:
    """Each instruction's text keeps its address, since a code object has no lines to look up."""
    functions = read_piece(piece)
    lines = piece.text.split("\n")
    for function in functions:
        for instruction in function.instructions():
            if found := _ENCODING.match(lines[instruction.line - piece.line].partition("//")[2]):
                instruction.text += f" // 0x{int(found[1], 16):x}"
    return functions


def _sections(lines: list[str], output: list[str]) -> Iterator[_Section]:
    section = _Section()
    for index, line in enumerate(lines):
        code, _, comment = line.partition("//")
        if found := _ENCODING.match(comment):
            section.rows.append(_Row(index, code.strip(), int(found[1], 16), found[2].split()))
        elif found := _SYMBOL_HEADER.match(line):
            section.symbols[len(section.rows)] = (index, found[2].replace('"', "'"))
        elif section.rows and (found := _RELOCATION.match(line)):
            section.rows[-1].relocation = found[1]
        elif line.startswith("Disassembly of section") and section.rows:
            yield section
            section = _Section()
        elif section.symbols and line[:1].isspace() and not output[index]:
            output[index] = ".zero 4" if line.strip() == "..." else line
    if section.rows:
        yield section


def _find_targets(rows: list[_Row]) -> None:
    for place, row in enumerate(rows):
        if row.relocation:
            continue
        if row.code.startswith(_BRANCHES) and row.encoding:
            row.target = row.end + 4 * signed(int(row.encoding[0], 16), 16)
        elif row.code.startswith("s_add_pc") and (step := _NUMBER.fullmatch(row.code.split()[-1])):
            row.target = row.end + signed(int(step[1], 0), 32)
        elif row.code.startswith(_READS_PC):
            _follow_pc(row, rows[place + 1 : place + _PC_ARITHMETIC_SPAN])


def _follow_pc(first: _Row, rows: list[_Row]) -> None:
    """Gives a target to each instruction that adds a constant to the PC that `first` read."""
    pair = first.code.split()[-1]
    low = re.sub(r"\[(\d+):\d+\]", r"\1", pair) if "[" in pair else f"{pair}_lo"
    constants: dict[str, int] = {}

    def value(text: str) -> int | None:
        number = _NUMBER.fullmatch(text)
        return signed(int(number[1], 0), 32) if number else constants.get(text)

    for row in rows:
        if row.code.startswith(_READS_PC) and row.code.endswith(pair):
            return
        if not (found := _ARITHMETIC.fullmatch(row.code)) or row.relocation:
            continue
        operation, result, left, right = found.groups()
        step, other = value(right), value(left)
        if step is not None and left in (pair, low):
            # Tensile subtracts a register only after taking the magnitude of a negative offset.
            is_back = operation == "sub" and right not in constants
            row.target = first.end + (-step if is_back else step)
        elif step is not None and other is not None and operation == "add":
            constants[result] = other + step


def _function_starts(section: _Section, sizes: dict[str, int]) -> list[int]:
    """Without function symbols, any symbol that control cannot get across is one."""
    rows = section.rows
    places = [place for place in section.symbols if 0 < place < len(rows)]
    if sizes:
        return [0, *(place for place in places if section.symbols[place][1] in sizes)]
    by_address = {row.address: place for place, row in enumerate(rows)}
    crossings = [0] * (len(rows) + 1)
    for place, row in enumerate(rows):
        other = by_address.get(-1 if row.target is None else row.target)
        is_call = row.code.startswith("s_call") or not row.code.startswith(_BRANCHES)
        if other is not None and not (is_call and other in section.symbols):
            crossings[min(place, other) + 1] += 1
            crossings[max(place, other) + 1] -= 1
    crossed = list(accumulate(crossings))
    return [0, *(place for place in places if not crossed[place] and _follows_end(rows, place))]


def _follows_end(rows: list[_Row], place: int) -> bool:
    while place and rows[place - 1].code == "s_nop 0":
        place -= 1
    return not place or rows[place - 1].code.startswith(_ENDS)


def _write(rows: list[_Row], output: list[str], entries: set[int], section: range) -> None:
    by_address = {row.address: row for row in rows}
    labelled = set()
    for row in rows:
        code, target = row.code, row.target
        is_branch = code.startswith(_BRANCHES[:2])
        if target in by_address and (is_branch or target not in entries):
            labelled.add(by_address[target].index)
            name = f".L{target:x}"
        elif target is not None and not is_branch and (target in entries or target not in section):
            name = f"{OUTSIDE}elsewhere"
        else:
            name = row.relocation and OUTSIDE + row.relocation
        if name.startswith(".") and is_branch:
            code = f"{code.split()[0]} {name}"
        elif name:
            head, _, last = code.rpartition(" ")
            if row.relocation and _NUMBER.fullmatch(last):
                code = f'{head} "{row.relocation}"@relocated'
            code = f"{code} ; {TARGETS_COMMENT} {name}"
        output[row.index] = code
    for row in rows:
        if row.index in labelled:
            output[row.index] = f".L{row.address:x}: {output[row.index]}"
