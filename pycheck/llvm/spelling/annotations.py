"""Annotations in MIR that change nothing in what the code does."""

import re

from pycheck.llvm.spelling.draft import Draft, probe_function, rewrite_instructions

# A note for the register allocator, and promises that only permit optimisations.
_FLAGS = ("lr-split", "samesign", "nusw", "inbounds")
_SCALAR_HALF = re.compile(r", implicit(?:-def)?(?: [a-z]+)* \$(?![va]gpr)\w+_hi16\b")
_ACCESSES = re.compile(r" :: .*\)(?= *\{)")
_UNWIND_NOTE = re.compile("CFI_INSTRUCTION llvm_(?:register_pair|vector_)")


def to_build(draft: Draft) -> None:
    for flag in _FLAGS:
        if f" {flag} " in draft.text and not _takes(draft, f"{flag} S_NOP 0"):
            draft.text = _without(draft, flag, draft.text, f"away the flag {flag}")
    if _UNWIND_NOTE.search(draft.text):
        _drop_unwind_notes(draft)
    if "BUNDLE" in draft.text:
        draft.text = rewrite_instructions(draft.text, "BUNDLE", lambda *line: _bundle(draft, *line))


def to_test(draft: Draft, output: str) -> str:
    """The other flags are what some tests are about, so only the allocator's note is hidden."""
    if " lr-split " in output and "lr-split" not in draft.written:
        return _without(draft, "lr-split", output, "away the flag lr-split in the output")
    return output


def _takes(draft: Draft, *instructions: str) -> bool:
    return probe_function(draft.build, *instructions).status == 0


def _without(draft: Draft, flag: str, text: str, note: str) -> str:
    on_instruction = rf"(?m)^([^#;\n]*?) {flag}(?=(?: [a-z-]+)* [A-Z][A-Z_])"
    text, count = re.subn(on_instruction, r"\1", text)
    if count:
        draft.note(note)
    return text


def _bundle(draft: Draft, opcode: str, rest: str) -> str:
    """A header only sums up its bundle, and builds differ in how much it lists."""
    if _SCALAR_HALF.search(rest) and not _takes(draft, "S_NOP 0, implicit $sgpr0_hi16"):
        draft.note("away the halves of scalar registers in bundle headers")
        rest = _SCALAR_HALF.sub("", rest)
    if _ACCESSES.search(rest) and not _takes(draft, "BUNDLE :: (load (s32)) {", "S_NOP 0", "}"):
        draft.note("away the memory operands of bundle headers")
        rest = _ACCESSES.sub("", rest)
    return opcode + rest


def _drop_unwind_notes(draft: Draft) -> None:
    """They tell a debugger where registers were saved, and emit no code."""
    if _takes(draft, "CFI_INSTRUCTION llvm_register_pair $pc_reg, $sgpr30, 32, $sgpr31, 32"):
        return
    if _UNWIND_NOTE.search(draft.checks):
        raise draft.lacking("CFI instructions for register pairs and lanes")
    draft.note("away the CFI instructions for register pairs and lanes")
    draft.text = re.sub(rf"(?m)^[ \ta-z-]*{_UNWIND_NOTE.pattern}.*", "", draft.text)
