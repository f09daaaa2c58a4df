"""Annotations on instructions that change nothing in what they do."""

import re

from pycheck.llvm.spelling.draft import Draft, probe_function, rewrite_instructions

# A note for the register allocator, and promises that only permit optimisations.
_FLAGS = ("lr-split", "samesign", "nusw", "inbounds")
_SCALAR_HALF = re.compile(r", implicit(?:-def)?(?: [a-z]+)* \$(?![va]gpr)\w+_hi16\b")


def to_build(draft: Draft) -> None:
    for flag in _FLAGS:
        if f" {flag} " in draft.text and not _takes(draft, f"{flag} S_NOP 0"):
            draft.text = _without(draft, flag, draft.text, f"away the flag {flag}")
    if "_hi16" in draft.text and "BUNDLE" in draft.text:
        draft.text = rewrite_instructions(draft.text, "BUNDLE", lambda *line: _bundle(draft, *line))


def to_test(draft: Draft, output: str) -> str:
    """The other flags are what some tests are about, so only the allocator's note is hidden."""
    if " lr-split " in output and "lr-split" not in draft.written:
        return _without(draft, "lr-split", output, "away the flag lr-split in the output")
    return output


def _takes(draft: Draft, instruction: str) -> bool:
    return probe_function(draft.build, instruction).status == 0


def _without(draft: Draft, flag: str, text: str, note: str) -> str:
    on_instruction = rf"(?m)^([^#;\n]*?) {flag}(?=(?: [a-z-]+)* [A-Z][A-Z_])"
    text, count = re.subn(on_instruction, r"\1", text)
    if count:
        draft.note(note)
    return text


def _bundle(draft: Draft, opcode: str, operands: str) -> str:
    """A header lists each register with its parts, and scalar registers lose their high halves."""
    if _SCALAR_HALF.search(operands) and not _takes(draft, "S_NOP 0, implicit $sgpr0_hi16"):
        draft.note("away the halves of scalar registers in bundle headers")
        operands = _SCALAR_HALF.sub("", operands)
    return opcode + operands
