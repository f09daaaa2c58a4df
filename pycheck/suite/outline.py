"""Where the functions of a test's text stand, found without reading their bodies.

Most RUN lines need only names and line numbers, and the text may be one that `llc` refuses.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pycheck.base.errors import PycheckError
lazy from pycheck.isa.targets import parse_target
lazy from pycheck.program.assembly import read_assembly

_MIR_LANDMARK = re.compile(
    r"""^(?:---|\.\.\.|name *:[ \t]*(?:'([^'\n]*)'|"([^"\n]*)"|([^\s#]+)))""", re.MULTILINE
)
_IR_LANDMARK = re.compile(
    r"""^[ \t]*(?:define\b[^@;]*@(?:"([^"\n]*)"|([-\w$.]+))|\}[ \t]*(?:;.*)?$)""", re.MULTILINE
)
_DECLARED = re.compile(r"\.(?:type\s+([\w$.]+)\s*,\s*[@%]function|amdhsa_kernel\s+([\w$.]+))")
_LABEL = re.compile(r"^[ \t]*([A-Za-z_$][\w$.]*):", re.MULTILINE)
_ASKS_ABOUT_CODE = re.compile(r"ASSERT[:(]|VERIFY[:(]|KNOWN-BUG[:(]")


@dataclass(frozen=True)
class Extent:
    name: str
    first: int
    last: int


@dataclass(frozen=True)
class Outline:
    functions: tuple[Extent, ...]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(function.name for function in self.functions))

    def around(self, line: int) -> str | None:
        """The function that the line is inside."""
        function = self._at_or_after(line)
        return function.name if function and function.first <= line else None

    def owner(self, line: int) -> str | None:
        """The function that a comment speaks of: none above the first, else the one around it,
        else the next, else the last."""
        if not self.functions or line < self.functions[0].first:
            return None
        return (self._at_or_after(line) or self.functions[-1]).name

    def _at_or_after(self, line: int) -> Extent | None:
        index = bisect_left(self.functions, line, key=lambda function: function.last)
        return self.functions[index] if index < len(self.functions) else None


def outline(text: str, suffix: str) -> Outline:
    """Empty for a kind of file that has no functions."""
    finder = {".mir": _mir_functions, ".ll": _ir_functions, ".s": _assembly_functions}
    find = finder.get(suffix.lower())
    return Outline(tuple(find(text)) if find else ())


def or_whole_file(functions: Sequence[str]) -> Sequence[str | None]:
    """What results are about: the functions, or if there are none, the file."""
    return functions if functions else [None]


def numbered(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Each match with its line number."""
    line, position = 1, 0
    for match in pattern.finditer(text):
        line += text.count("\n", position, match.start())
        position = match.start()
        yield line, match


def _mir_functions(text: str) -> Iterator[Extent]:
    lines = text.split("\n")
    name, first = None, None
    for line, match in numbered(_MIR_LANDMARK, f"{text}\n..."):
        if match.lastindex:
            name, first = match[match.lastindex], first or line
            continue
        if name is not None and first:
            last = line - (match[0] == "---")
            # Comments in the margin, with no `...` after them, introduce the next document.
            while match[0] == "---" and lines[last - 1][:1] in ("#", ""):
                last -= 1
            yield Extent(name, first, last)
        name, first = None, line if match[0] == "---" else None


def _ir_functions(text: str) -> Iterator[Extent]:
    name, first = None, 0
    for line, match in numbered(_IR_LANDMARK, text + "\n}"):
        if name is not None:  # a definition on one line has no `}` of its own
            yield Extent(name, first, first if match.lastindex else line)
        name, first = match[match.lastindex] if match.lastindex else None, line


def _assembly_functions(text: str) -> Iterator[Extent]:
    """Directives must land in the very functions that are judged, so then the reader is asked."""
    starts = _read_starts(text) if _ASKS_ABOUT_CODE.search(text) else []
    if not starts and (declared := {typed or kernel for typed, kernel in _DECLARED.findall(text)}):
        starts = [(line, m[1]) for line, m in numbered(_LABEL, text) if m[1] in declared]
    ends = [line - 1 for line, _ in starts[1:]] + [text.count("\n") + 1]
    yield from (Extent(name, line, end) for (line, name), end in zip(starts, ends, strict=False))


def _read_starts(text: str) -> list[tuple[int, str]]:
    """Empty where it takes a build to read the text, as with macros."""
    named = None if ".amdgcn_target" in text else re.search(r"\bgfx[\da-f]{3,4}\b", text)
    try:
        functions = read_assembly(text, "", parse_target(named[0]) if named else None).functions
    except PycheckError:
        return []
    labels = {match[1]: line for line, match in numbered(_LABEL, text)}
    return sorted(
        (labels.get(f.name) or next((i.line for i in f.instructions()), f.line), f.name)
        for f in functions
    )
