"""Where the functions of a test's text stand, found without reading their bodies.

Most RUN lines need only names and line numbers, and the text may be one that `llc` refuses.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

_MIR_LANDMARK = re.compile(
    r"""^(?:---|\.\.\.|name *:[ \t]*(?:'([^'\n]*)'|"([^"\n]*)"|([^\s#]+)))""", re.MULTILINE
)
_IR_LANDMARK = re.compile(
    r"""^[ \t]*(?:define\b[^@;]*@(?:"([^"\n]*)"|([-\w$.]+))|\}[ \t]*(?:;.*)?$)""", re.MULTILINE
)
_SYMBOL = r'"?([\w$.]+)"?'
_DECLARED = re.compile(
    rf"^[ \t]*\.(?:type\s+{_SYMBOL}\s*,\s*[@%]function|(?:amdhsa_kernel|globa?l)\s+{_SYMBOL})",
    re.MULTILINE,
)
_LABEL = re.compile(r"^[ \t]*([A-Za-z_$][\w$.]*):", re.MULTILINE)
_BRANCH_TARGET = re.compile(r"^[ \t]*s_c?branch\w*[ \t]+([\w$.]+)", re.MULTILINE | re.IGNORECASE)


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
    labels = [(line, match[1]) for line, match in numbered(_LABEL, text)]
    if not labels:
        return
    declared = {typed or exported for typed, exported in _DECLARED.findall(text)}
    if declared:
        starts = [(line, name) for line, name in labels if name in declared]
    else:
        targets = set(_BRANCH_TARGET.findall(text))
        starts = [(line, name) for line, name in labels if name not in targets]
    ends = [line - 1 for line, _ in starts[1:]] + [text.count("\n") + 1]
    yield from (Extent(name, line, end) for (line, name), end in zip(starts, ends, strict=False))
