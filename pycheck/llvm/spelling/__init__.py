"""Running one test on builds that spell things differently.

Each module here knows one kind of construct. It reads the test's spelling from the test and the
build's from the build's answers to small probes, never from a version number. Its `to_build`
rewrites the input or the command, and its `to_test` rewrites the output for FileCheck. Neither
changes what the code means, and no CHECK line is ever touched.
"""

from collections.abc import Sequence

from pycheck.llvm.builds import Build
from pycheck.llvm.spelling import (
    annotations,
    attributes,
    cache_policy,
    inline_asm,
    keys,
    opcodes,
    passes,
    scopes,
    target,
    waits,
)
from pycheck.llvm.spelling.draft import Draft, Inexpressible
from pycheck.llvm.spelling.passes import canonical_pass, pass_name
from pycheck.llvm.spelling.refusals import why_inexpressible

__all__ = [
    "Inexpressible",
    "Translation",
    "canonical_pass",
    "pass_name",
    "require",
    "translate",
    "translate_triple",
    "why_inexpressible",
]

_IN_COMMAND = (target, passes)
_IN_IR = (attributes, scopes)
_IN_MIR = (keys, annotations, opcodes, cache_policy, waits, inline_asm)
_IN_OUTPUT = (target, annotations, opcodes, cache_policy, waits, inline_asm)


class Translation:
    """A command and an input in a build's spelling."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.argv, self.text = draft.argv, draft.text

    @property
    def notes(self) -> tuple[str, ...]:
        """What has been translated so far, by `restore` too."""
        return tuple(self._draft.notes)

    def restore(self, output: str) -> str:
        """The build's output in the test's own spelling, line for line."""
        for construct in _IN_OUTPUT:
            output = construct.to_test(self._draft, output)
        return output


def translate(build: Build, argv: Sequence[str], text: str) -> Translation:
    """`argv` holds the words after `llc`, and `text` is its input, MIR or IR.

    Raises Inexpressible if that needs something which another build has and this one lacks.
    """
    draft = Draft(build, list(argv), text)
    in_text = () if draft.is_bitcode else _IN_IR + _IN_MIR if draft.is_mir else _IN_IR
    for construct in _IN_COMMAND + in_text:
        construct.to_build(draft)
    require(build, draft.argv, draft.text)
    return Translation(draft)


def translate_triple(build: Build, argv: Sequence[str], text: str) -> Translation:
    """For `opt`, `llvm-mc` and the like, which share only that with `llc`."""
    draft = Draft(build, list(argv), text)
    target.respell_triple(draft)
    return Translation(draft)


def require(build: Build, argv: Sequence[str], text: str) -> None:
    """Without translating, checks that the build has the processor and the passes."""
    draft = Draft(build, list(argv), text)
    target.require_processors(draft)
    passes.require_passes(draft)
