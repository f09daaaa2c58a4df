"""A translation in the making, and what the constructs share."""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache

from pycheck.base.errors import PycheckError
from pycheck.llvm.builds import Build
from pycheck.llvm.process import Completed

_BEFORE_OPCODE = re.compile(r"[ \t]*(?:[^#;=]*= *)?(?:[a-z][a-z-]* +)*")
_MIR = re.compile(r"\n(?:---|body[ \t]*:\s*\|)")
BOM = "\ufeff"


class Inexpressible(PycheckError):
    """The test needs something that another known build has and this one lacks."""


class Draft:
    def __init__(self, build: Build, argv: list[str], text: str) -> None:
        self.build, self.argv, self.text = build, argv, text
        self.written = text
        self.notes: dict[str, None] = {}

    def note(self, change: str) -> None:
        self.notes[f"translated {change}"] = None

    def has_noted(self, change: str) -> bool:
        return f"translated {change}" in self.notes

    def lacking(self, what: str) -> Inexpressible:
        return Inexpressible(f"LLVM {self.build.name} has no {what}")

    @cached_property
    def is_bitcode(self) -> bool:
        return "\0" in self.written

    @cached_property
    def is_mir(self) -> bool:
        return bool(_MIR.search(f"\n{self.written.removeprefix(BOM)}"))

    @cached_property
    def checks(self) -> str:
        """The test's comments. Its CHECK lines show how it expects the output to be spelt."""
        lines = self.written.split("\n")
        return "\n".join(line for line in lines if line.lstrip().startswith((";", "#")))

    def rewrite_option(self, names: str, rewrite: Callable[[str], str]) -> None:
        """Rewrites the values of the options that match, given as `-a=b` or as `-a b`."""
        option = re.compile(rf"--?(?:{names})")
        for place, word in enumerate(self.argv):
            name, equals, value = word.partition("=")
            if equals and option.fullmatch(name):
                self.argv[place] = f"{name}={rewrite(value)}"
            elif place and option.fullmatch(self.argv[place - 1]):
                self.argv[place] = rewrite(word)


def rewrite_instructions(text: str, opcodes: str, rewrite: Callable[[str, str], str]) -> str:
    """Replaces each opcode that matches, with the rest of its line, by `rewrite(opcode, rest)`."""

    def replace(match: re.Match[str]) -> str:
        line_start = text.rfind("\n", 0, match.start()) + 1
        if not _BEFORE_OPCODE.fullmatch(text, line_start, match.start()):
            return match[0]
        return rewrite(match["opcode"], match["rest"])

    return re.sub(rf"(?P<opcode>{opcodes})(?![\w:])(?P<rest>.*)", replace, text)


@lru_cache(maxsize=8)
def opcodes_in(text: str) -> frozenset[str]:
    """All words that look like opcodes, in comments too."""
    return frozenset(re.findall(r"[A-Z][A-Z]*+_\w+", text))


def probe_function(
    build: Build,
    *instructions: str,
    keys: str = "",
    mcpu: str = "gfx1200",
    run_pass: str = "none",
) -> Completed:
    """What the build makes of a function of these instructions."""
    body = "".join(f"    {instruction}\n" for instruction in instructions)
    return build.probe(
        *("-mtriple=amdgcn", f"-mcpu={mcpu}", "-x=mir", f"-run-pass={run_pass}", "-o=-"),
        input=f"---\nname: f\n{keys}\nbody: |\n  bb.0:\n{body}...\n",
    )
