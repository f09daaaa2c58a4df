"""`llvm-objdump -d` listings, rewritten line for line as assembly with labels.

A symbol table (`-t`) and relocations (`-r`) are used if the listing has them.
"""

import re
from collections.abc import Iterator

from pycheck.isa.targets import Target
from pycheck.program.assembly.addresses import (
    BRANCHES,
    NUMBER,
    Row,
    Section,
    find_targets,
    function_extents,
)
from pycheck.program.assembly.functions import read_piece
from pycheck.program.assembly.jumps import OUTSIDE
from pycheck.program.assembly.pieces import Piece, find_functions
from pycheck.program.assembly.statements import TARGETS_COMMENT
from pycheck.program.model import Function

_SYMBOL_HEADER = re.compile(r"([0-9a-f]{8,16}) <(.+)>:$")
_FUNCTION_SYMBOL = re.compile(r"([0-9a-f]{16}) .{6}F (\S+)\s+([0-9a-f]{16}) (?:\.\w+ |0x\w+ )*(.+)")
_SECTION_HEADER = "Disassembly of section "
_LISTING = re.compile(r"file format elf64-amdgpu|^[0-9a-f]{8,16} <.+>:$", re.MULTILINE)
_LISTING_HEAD = 4096
_ENCODING = re.compile(r" ([0-9A-F]{8,16}):((?: [0-9A-F]{8})*)")
_RELOCATION = re.compile(r"\s+[0-9a-f]+:\s+R_AMDGPU_(\w+)\s+(([^\s+]+)\S*)")


def is_listing(text: str) -> bool:
    head = text[:_LISTING_HEAD]
    return (">:" in head or "elf64" in head) and _LISTING.search(head) is not None


def find_listed_functions(text: str, file: str, target: Target | None) -> list[Piece]:
    lines = text.split("\n")
    output = [line if line.lstrip().startswith((".amd", ".end_amd")) else "" for line in lines]
    symbols = [found.groups() for found in map(_FUNCTION_SYMBOL.fullmatch, lines) if found]
    sizes = {name: int(size, 16) for _, _, size, name in symbols}
    names = {(section, int(address, 16)): name for address, section, _, name in symbols}
    lengths: dict[str, int] = {}
    for section in _sections(lines, output):
        # Of several symbols at one address only one is printed, perhaps a mere label.
        for place, (index, name) in section.symbols.items():
            if name not in sizes and place < len(section.rows):
                address = section.rows[place].address
                section.symbols[place] = (index, names.get((section.name, address), name))
        find_targets(section.rows)
        extents = list(function_extents(section, sizes))
        entries = {section.rows[extent.start].address for extent in extents}
        for extent in extents:
            rows = section.rows[extent.start : extent.stop]
            _write(rows, output, entries, range(section.rows[0].address, section.rows[-1].end))
            unnamed = (rows[0].index, f"{section.name}+0x{rows[0].address:x}")
            index, name = section.symbols.get(extent.start, unnamed)
            output[index] = f'"{name}": {output[index]}'
            lengths[name] = rows[-1].end - rows[0].address
    pieces = find_functions("\n".join(output), file, target, lengths.keys())
    for piece in pieces:
        is_whole = "SYMBOL TABLE:" in text[:_LISTING_HEAD] or not piece.is_last
        piece.is_closed = is_whole and lengths.get(piece.name, 0) >= sizes.get(piece.name, 0)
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


def _sections(lines: list[str], output: list[str]) -> Iterator[Section]:
    section = Section()
    for index, line in enumerate(lines):
        code, _, comment = line.partition("//")
        if found := _ENCODING.match(comment):
            section.rows.append(Row(index, code.strip(), int(found[1], 16), found[2].split()))
        elif found := _SYMBOL_HEADER.match(line):
            if found[2] != section.name:
                section.symbols[len(section.rows)] = (index, found[2].replace('"', "'"))
        elif section.rows and (found := _RELOCATION.match(line)):
            row = section.rows[-1]
            row.relocation, row.relocated = found[3], f"{found[1]}.{found[2]}"
        elif line.startswith(_SECTION_HEADER):
            yield section
            section = Section(line.removeprefix(_SECTION_HEADER).removesuffix(":"))
        elif (section.symbols or section.rows) and line[:1].isspace() and not output[index]:
            output[index] = ".zero 4" if line.strip() == "..." else line
    yield section


def _write(rows: list[Row], output: list[str], entries: set[int], section: range) -> None:
    by_address = {row.address: row for row in rows}
    labelled = set()
    for row in rows:
        code, target = row.code, row.target
        is_branch = code.startswith(BRANCHES[:2])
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
            if row.relocation and NUMBER.fullmatch(last):
                code = f'{head} "{row.relocated}"@relocated'
            code = f"{code} ; {TARGETS_COMMENT} {name}"
        output[row.index] = code
    for row in rows:
        if row.index in labelled:
            output[row.index] = f".L{row.address:x}: {output[row.index]}"
