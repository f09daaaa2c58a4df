"""Turning the text of one function into the model."""

import re
from contextlib import suppress
from functools import partial

from pycheck.base.errors import InputError
from pycheck.isa.targets import Target
from pycheck.program.assembly.banks import apply_banks
from pycheck.program.assembly.body import Body, read_body
from pycheck.program.assembly.expressions import evaluate
from pycheck.program.assembly.flow import build_blocks
from pycheck.program.assembly.layout import Piece
from pycheck.program.assembly.statements import DATA
from pycheck.program.model import Block, Doubt, Function, Instruction

_COMPILER_EXPRESSION = re.compile(r"\w\.\w|\.L")
"""Rests on labels or on the resources of callees, which are not worked out."""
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
    if target.has("1024-addressable-vgprs") and _switches_banks(body):
        apply_banks(blocks, body.doubts)
    doubts = [Doubt(instruction.line, message) for instruction, message in body.doubts.items()]
    if not piece.is_closed:
        doubts += _open_end(piece, body, blocks)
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
    functions = [whole] if piece.is_declared and piece.is_closed else _separate(whole, piece, body)
    for function in functions:
        if function.is_entry is None and any(map(_returns, function.blocks)):
            function.is_entry = False
    return functions


def _looks_like_amdgpu(instruction: Instruction) -> bool:
    opcode = instruction.opcode
    return opcode.is_known or opcode.name.startswith(
        (DATA, "v_", "s_", "ds_", "global_", "buffer_")
    )


def _attributes(piece: Piece) -> dict[str, str]:
    """The kernel descriptor's fields, as decimal numbers wherever they can be worked out."""
    attributes = dict(piece.descriptor)
    for name, text in piece.descriptor.items():
        if text.isdigit():
            continue
        expression = text.partition("//")[0].partition("/*")[0].strip()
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
        other = _with_wave_size(target, 96 - target.wave_size)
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


def _switches_banks(body: Body) -> bool:
    for place in body.notable:
        instruction = body.instructions[place]
        name = instruction.opcode.base
        if name in ("S_SET_VGPR_MSB", "S_SETREG_B32") or instruction.immediate("imm") >> 12:
            return True
    return False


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


def _open_end(piece: Piece, body: Body, blocks: list[Block]) -> list[Doubt]:
    """With no `.size`, running off the end means that some of the function is missing.

    A fragment that declares nothing is taken as it stands.
    """
    last = next((block for block in reversed(blocks) if block.instructions), None)
    is_labelled_end = last is not blocks[-1] and bool(blocks[-1].predecessors)
    if last and not is_labelled_end:
        code = last.instructions[-1].opcode
        is_dead = last is not blocks[0] and not last.predecessors
        if code.traits & {"isBarrier", "isReturn", "isTrap"} or is_dead:
            return []
    if not piece.is_declared and not any(
        label.name in piece.source.exported for label in body.labels
    ):
        return []
    line = last.instructions[-1].line if last else piece.line
    message = f"{piece.name} has no end: it runs on past this line"
    if piece.is_last:
        raise InputError(f"{message}; is the file cut off?", piece.source.file, line)
    return [Doubt(line, message)]


def _separate(whole: Function, piece: Piece, body: Body) -> list[Function]:
    """Hand-written files often declare nothing: a named label that no edge passes starts one."""
    names: dict[int, str] = {}
    for label in body.labels:
        is_named = not label.name.startswith((".", "bb.")) and not label.name.isdigit()
        if label.name in piece.source.exported or (is_named and not piece.is_declared):
            names.setdefault(label.place, label.name)
    order = {block: place for place, block in enumerate(whole.blocks)}
    lines = {label.name: label.line for label in reversed(body.labels)}
    starts = [(0, piece.name if piece.is_declared else names.get(0, piece.name), piece.line)]
    place = farthest = 0
    for number, block in enumerate(whole.blocks):
        if number > farthest and place in names and block.instructions:
            starts.append((number, names[place], lines[names[place]]))
        farthest = max([farthest, *map(order.__getitem__, block.successors + block.predecessors)])
        place += len(block.instructions)
    text = whole.text.split("\n")
    ends = [*starts[1:], (len(whole.blocks), "", piece.line + len(text))]
    return [
        Function(
            name,
            whole.form,
            whole.target,
            whole.blocks[first:stop],
            line,
            "\n".join(text[line - piece.line : end - piece.line]),
            None if first else whole.is_entry,
            attributes={} if first else whole.attributes,
            doubts=[doubt for doubt in whole.doubts if line <= (doubt.line or line) < end],
        )
        for (first, name, line), (stop, _, end) in zip(starts, ends, strict=True)
    ]
