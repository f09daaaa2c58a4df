"""Fits one command of a test, and its input, to a build's spelling."""

from dataclasses import dataclass, replace

from pycheck.llvm.builds import Build
from pycheck.llvm.spelling import Translation, require, translate, translate_triple
from pycheck.suite.commands import Command
from pycheck.suite.faults import decode, encode

TAKES_A_PROCESSOR = ("llc", "opt", "llvm-mc")


@dataclass(frozen=True)
class Fitted:
    command: Command
    code: bytes
    translation: Translation | None = None


def fit(command: Command, code: bytes, build: Build, *, translating: bool) -> Fitted:
    """Raises Inexpressible if only other builds can run the command."""
    argv, text = command.words[1:], "" if b"\0" in code else decode(code)
    if not translating:
        require(build, argv, text)
        return Fitted(command, code)
    if command.name == "llc":
        translation = translate(build, argv, text)
    else:
        translation = translate_triple(build, argv, text)
        require(build, translation.argv, "")
    command = replace(command, words=(command.words[0], *translation.argv))
    return Fitted(
        command, code if translation.text == text else encode(translation.text), translation
    )
