"""Turning the text of one function into the model."""

import re
from contextlib import suppress
from functools import partial

from pycheck.base.errors import InputError
from pycheck.isa.targets import Target
from pycheck.program.assembly.banks import apply_banks, switches_banks
from pycheck.program.assembly.body import Body, read_body
from pycheck.program.assembly.comments import without_comments
from pycheck.program.assembly.expressions import evaluate
from pycheck.program.assembly.extents import open_end, separate
from pycheck.program.assembly.flow import build_blocks
from pycheck.program.assembly.pieces import Piece
from pycheck.program.assembly.statements import DATA
from pycheck.program.model import Block, Doubt, Function, Instruction

_COMPILER_EXPRESSION = re.compile(r"\w\.\w|\.L")
"""Rests on labels or on the resources of callees, which are not worked out."""
_FAMILIES = (DATA, "v_", "s_", "ds_", "global_", "buffer_", "flat_", "scratch_", "image_")
_RETURNS = ("S_SETPC_B64_return", "SI_TCRETURN")


def read_piece(piece: Piece) -> list[Function]:
    """Its functions: one if it is declared, and otherwise any number."""
    attributes = _attributes(piece)
    target, body = _read_for_wave_size(piece, attributes)
    if not piece.is_declared and all(i.opcode.name == DATA for i in body.instructions):
        return []
    if body.doubts and not any(map(_looks_like_amdgpu, body.instructions)):
        first = body.instructions[0]
        problem = f"this is not AMDGPU assembly: {first.text[:60]!r}"
        raise InputError(problem, piece.source.file, first.line)
    blocks = build_blocks(piece, body)
    if body.doubts:
        _drop_unreached_data(blocks, body)
    notable = (body.instructions[place] for place in body.notable)
    if target.has("1024-addressable-vgprs") and any(map(switches_banks, notable)):
        apply_banks(blocks, body.doubts)
    doubts = [Doubt(instruction.line, message) for instruction, message in body.doubts.items()]
    if not piece.is_closed:
        doubts += open_end(piece, body, blocks)
    whole = Function(
        piece.name,
        "assembly",
        target,
        blocks,
        piece.line,
        piece.text,
        piece.is_entry,
        calling_convention="ccc" if piece.is_entry is False else "",
        attributes=attributes,
        doubts=doubts,
    )
    functions = [whole] if piece.is_declared and piece.is_closed else separate(whole, piece, body)
    for function in functions:
        if function.is_entry is None and any(map(_returns, function.blocks)):
            function.is_entry = False
    return functions


def _looks_like_amdgpu(instruction: Instruction) -> bool:
    opcode = instruction.opcode
    return opcode.is_known or opcode.name.startswith(_FAMILIES)


def _attributes(piece: Piece) -> dict[str, str]:
    """The kernel descriptor's fields, as decimal numbers wherever they can be worked out."""
    attributes = dict(piece.descriptor)
    for name, text in piece.descriptor.items():
        if text.isdigit():
            continue
        expression = without_comments(text)
        if not _COMPILER_EXPRESSION.search(expression):
            lookup = partial(piece.source.symbols.value, line=piece.line + piece.text.count("\n"))
            with suppress(ValueError):
                value = evaluate(expression, lookup)
                attributes[name] = text if value is None else str(value)
    return attributes


def _read_for_wave_size(piece: Piece, attributes: dict[str, str]) -> tuple[Target, Body]:
    """The descriptor says the wave size. Without one, the width of the lane masks does."""
    target = piece.source.target
    stated = {"0": 64, "1": 32}.get(attributes.get("wavefront_size32", ""))
    stated = stated or {"6": 64, "5": 32}.get(attributes.get("wavefront_size", ""))
    can_choose = target.generation >= 10 and not target.has("gfx1250-insts")
    if stated and can_choose:
        target = _with_wave_size(target, stated)
    body = read_body(piece, target)
    if can_choose and not stated and (body.other_wave or body.hints_wave64):
        other = _with_wave_size(target, 32 if target.wave_size == 64 else 64)
        if not (reread := read_body(piece, other)).other_wave:
            return other, reread
    if wrong := body.other_wave:
        message = f"this instruction is not for a wave of {target.wave_size}, as {piece.name} is"
        raise InputError(f"{message} on {target}", piece.source.file, wrong.line)
    return target, body


def _with_wave_size(target: Target, size: int) -> Target:
    if size == target.wave_size:
        return target
    return target.with_features(f"-wavefrontsize{target.wave_size},+wavefrontsize{size}")


def _returns(block: Block) -> bool:
    return bool(block.instructions) and block.instructions[-1].opcode.name in _RETURNS


def _drop_unreached_data(blocks: list[Block], body: Body) -> None:
    """Tables often follow the code in the same section."""
    is_reached = True
    for block in blocks[1:]:
        is_reached = any(source.instructions for source in block.predecessors) or (
            is_reached and bool(block.predecessors)
        )
        if not is_reached and all(i.opcode.name == DATA for i in block.instructions):
            for instruction in block.instructions:
                del body.doubts[instruction]
            block.instructions = []
