"""Where functions begin and end when no directive says so."""

from pycheck.base.errors import InputError
from pycheck.program.assembly.body import Body
from pycheck.program.assembly.pieces import Piece
from pycheck.program.model import Block, Doubt, Function


def open_end(piece: Piece, body: Body, blocks: list[Block]) -> list[Doubt]:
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


def separate(whole: Function, piece: Piece, body: Body) -> list[Function]:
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
