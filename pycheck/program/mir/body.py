"""The body of a MIR function: blocks, their headers, and bundles."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from pycheck.base.errors import InputError
from pycheck.isa.registers import Register, numbered
from pycheck.isa.targets import Target
from pycheck.program.building import WrittenBlock, link_blocks
from pycheck.program.mir.instructions import decode
from pycheck.program.mir.module import Metadata
from pycheck.program.mir.operands import read_memory
from pycheck.program.mir.registers import physical_register
from pycheck.program.mir.syntax import MalformedError, strip_comments
from pycheck.program.model import Block, Doubt, Instruction

_LABEL = re.compile(r"bb\.(\d{1,9})(?:\.[^\s:(]*)?\s*(?:\(.*\))?\s*:\s*")
_MMRA = re.compile(r"\bmmra (!\d+)")
_RETURN_ADDRESS = numbered("s", 30, 2)


@dataclass
class BodyReader:
    file: str
    target: Target
    virtuals: Mapping[str, Register]
    metadata: Metadata
    doubts: list[Doubt] = field(default_factory=list)
    _written: dict[str, WrittenBlock] = field(default_factory=dict)
    _bundle: Instruction | None = None

    def read(self, body: str, first_line: int) -> list[Block]:
        for line, raw in enumerate(body.split("\n"), first_line):
            text = strip_comments(raw)
            if text and text[0] != "#":
                try:
                    self._read_line(text, line)
                except MalformedError as error:
                    raise InputError(str(error), self.file, line) from error
        if self._bundle:
            raise InputError("the bundle is not closed", self.file, self._bundle.line)
        blocks = link_blocks(list(self._written.values()), self.file)
        self.doubts += [doubt for block in blocks if (doubt := _unresolved_branch(block))]
        return blocks

    def _read_line(self, text: str, line: int) -> None:
        if label := _LABEL.match(text):
            self._start_block(f"bb.{int(label[1])}", line)
            if not (text := text[label.end() :]):
                return
        if not self._written:
            raise MalformedError("expected a block label such as 'bb.0:'")
        block = next(reversed(self._written.values()))
        if text.startswith("successors:"):
            labels = [f"bb.{int(number)}" for number in re.findall(r"%bb\.(\d{1,9})", text)]
            block.declared = [*(block.declared or ()), *labels]
        elif text.startswith("liveins:"):
            for name in re.findall(r"\$(\w+)", text):
                block.live_ins |= physical_register(name).units
        else:
            self._read_instruction(block, text, line)

    def _start_block(self, label: str, line: int) -> None:
        if label in self._written:
            raise MalformedError(f"{label} is defined twice")
        if self._bundle:
            raise MalformedError("the bundle before this label is not closed")
        self._written[label] = WrittenBlock(label, line)

    def _read_instruction(self, block: WrittenBlock, text: str, line: int) -> None:
        brace = text[-1] if text[-1] in "{}" else ""
        if brace and (brace == "{") == bool(self._bundle):
            raise MalformedError("bundles cannot nest" if self._bundle else "no bundle is open")
        if text := text.removesuffix(brace).rstrip():
            found = decode(text, self.target, self.virtuals)
            memory = read_memory(found.memory, self.metadata) if found.memory else ()
            instruction = Instruction(*found[:5], line, text, found.flags, memory, self._bundle)
            if "mmra !" in text and (node := _MMRA.search(text)):
                instruction.flags |= {f"mmra:{name}" for name in self.metadata.fenced(node[1])}
            block.instructions.append(instruction)
            if found.doubt:
                self.doubts.append(Doubt(line, found.doubt))
            if brace == "{":
                self._bundle = instruction.bundle = instruction
        if brace == "}":
            self._bundle = None


def _unresolved_branch(block: Block) -> Doubt | None:
    if block.successors or not block.instructions:
        return None
    last = block.instructions[-1]
    if "isIndirectBranch" in last.opcode.traits and last.register("src0") != _RETURN_ADDRESS:
        return Doubt(last.line, f"unresolved indirect branch: {last.text}")
    return None
