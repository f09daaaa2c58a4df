"""Finding the functions of a file and their kernel descriptors, without reading their code."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePath

from pycheck.base.errors import InputError
from pycheck.isa.targets import Target
from pycheck.program.assembly.expressions import Symbols
from pycheck.program.assembly.targets import choose_target


class NeedsExpansionError(InputError):
    """The file uses macros, repeats, conditions or includes, which the reader does not run."""


@dataclass(frozen=True, slots=True)
class Source:
    """What the functions of one file share."""

    file: str
    target: Target
    symbols: Symbols
    labels: frozenset[str]
    exported: frozenset[str]


@dataclass(slots=True)
class Piece:
    """The text of one function, or of several if no directive tells them apart. It pickles."""

    source: Source
    name: str
    line: int
    text: str
    spans: list[tuple[int, str]]
    """The parts that are code, each with its first line."""
    is_declared: bool
    is_closed: bool
    """Whether a `.size` marks its end."""
    is_entry: bool | None
    descriptor: dict[str, str]
    is_last: bool = False


@dataclass(slots=True)
class _Span:
    """Code from a label, or from a change of section, to the next."""

    label: str | None
    start: int
    end: int = 0
    closes: list[str] = field(default_factory=list)
    """The names in the `.size` directives that follow it."""


_BLOCKS = (
    "amdhsa_kernel|amdgpu_metadata|amdgpu_pal_metadata|amd_kernel_code_t|amd_amdgpu_hsa_metadata"
)
EXPANDED = r"macro|rept?|irpc?|if\w*|include|err(?:or)?"
_DIRECTIVE = (
    r"\.(?P<directive>(?i:s(?:ection|ize)|t(?:ext|ype)|globa?l|data|bss|rodata|p(?:ush|op)section"
    rf"|previous|amdgcn_target|amd_amdgpu_isa|amdgpu_hsa_kernel|end|{_BLOCKS}|{EXPANDED}))"
    r"(?![\w.$]|[ \t]*[:=])[ \t]*"
    r'(?P<rest>(?:"(?P<quoted>[^"\n]*)"|(?P<plain>[^\s,;]+))?[^\n]*)'
    r"|#(?P<cpp>include\s*[<\"]|define\s|if\s|ifn?def\s)"
)
_LABEL = r'(?!\.L(?:BB|tmp|func_))(?P<label>[A-Za-z_.$][\w.$]*+|"[^"\n]*")[ \t]*:(?!:)'
_IN_CODE = re.compile(rf"\n[ \t]*+(?:{_DIRECTIVE}|{_LABEL})")
_BETWEEN = re.compile(rf"\n[ \t]*+(?!\.set |;)(?:{_DIRECTIVE}|{_LABEL}|(?P<code>[A-Za-z_\d]))")
_IN_DATA = re.compile(rf"\n[ \t]*+(?=[.#])(?:{_DIRECTIVE})")
_DESCRIPTOR_FIELD = re.compile(r"\n[ \t]*+(?:\.(?i:amdhsa_))?+(\w++)[ \t=]++([^\n;]*[^\s;])")
_COMMENT_OR_STRING = re.compile(r'"[^"\n]*"|(?:;|//|^[ \t]*#)[^\n]*|/\*.*?(\*/|\Z)', re.S | re.M)
_OPEN_COMMENT = re.compile(r"/\*(?![^\n]{0,1000}?\*/)")
_LOCAL_ALIAS = "$local"
"""Ends the second name that the compiler gives a function that cannot be preempted."""
_NOTES = re.compile(r"\n; (Kernel|Function) info.*+(?:\n;.*+)*+")


def find_functions(
    text: str, file: str, target: Target | None, declared: Iterable[str] = ()
) -> list[Piece]:
    """`declared` names functions besides those that the text declares."""
    layout = _Layout(blank_long_comments(text, file), file)
    layout.functions.update(declared)
    return layout.pieces(target)


def named_target(text: str, file: str, given: Target | None) -> Target | None:
    """For a file that cannot be laid out yet. Its directives may stand under conditions."""
    found = re.findall(r'^[ \t]*\.amdgcn_target\s+"([^"\\]*)"', text, re.MULTILINE)
    return choose_target([(found[0], 1)], None, file) if len(found) == 1 and not given else given


def blank_long_comments(text: str, file: str) -> str:
    """Empties the `/* */` comments that span lines, so that each line can be read alone."""
    if "*" not in text or not _OPEN_COMMENT.search(text):
        return text

    def blank(match: re.Match[str]) -> str:
        if match[1] == "":
            line = text.count("\n", 0, match.start()) + 1
            raise InputError("this comment never ends; is the file cut off?", file, line)
        return "\n" * match[0].count("\n") or match[0]

    return _COMMENT_OR_STRING.sub(blank, text)


@lru_cache(maxsize=256)
def _holds_code(section: str) -> bool:
    return re.search(r'(?i)^"?\.text|,\s*"\w*x|#exec', section) is not None


class _Layout:
    def __init__(self, text: str, file: str) -> None:
        self.text, self.file = f"\n{text}", file
        self.stem = PurePath(file).stem
        self.symbols = Symbols(text)
        self.spans = [_Span(None, 0)]
        self.functions: set[str] = set()
        self.exported: set[str] = set()
        self.descriptors: dict[str, dict[str, str]] = {}
        self.entries: dict[str, bool] = {}
        self.target_ids: list[tuple[str, int]] = []
        self.sized = ""
        self.is_closed = False
        self.sections = [True, True]
        """Whether the previous and the current section hold code."""
        self.pushed: list[list[bool]] = []
        self._scan()

    def _line(self, position: int) -> int:
        return self.text.count("\n", 0, position + 1)

    def _scan(self) -> None:
        text, position, spans = self.text, 0, self.spans
        pattern = _IN_CODE
        while found := pattern.search(text, position):
            start, position = found.span()
            kind = found.lastgroup
            if kind == "cpp":
                message = "run the C preprocessor on this file first"
                raise InputError(message, self.file, self._line(start))
            if pattern is _IN_CODE:
                spans[-1].end = start
            if kind == "rest":
                position = self._directive(found["directive"].lower(), found)
                start, label = position, None
            else:
                self.is_closed = False
                label = found["label"].strip('"') if kind == "label" else None
            pattern = _IN_DATA if not self.sections[1] else _BETWEEN if self.is_closed else _IN_CODE
            if pattern is _IN_CODE:
                spans.append(_Span(label, start))
        if pattern is _IN_CODE:
            spans[-1].end = len(text)

    def _directive(self, directive: str, found: re.Match[str]) -> int:
        """Takes note of it, and returns the position after it."""
        rest, end = found["rest"], found.end()
        name = found["plain"] or found["quoted"] or ""
        if directive in ("section", "pushsection", "text", "data", "bss", "rodata"):
            if directive == "pushsection":
                self.pushed.append(self.sections)
            self.sections = [self.sections[1], directive == "text" or _holds_code(rest)]
            if name == ".AMDGPU.csdata":
                return self._compiler_notes(end)
        elif directive == "size":
            if self.sections[1] and not name.endswith(_LOCAL_ALIAS):
                self.spans[-1].closes.append(name)
                self.sized, self.is_closed = name, True
        elif directive == "type":
            is_function = "func" in rest[len(name) :].partition(";")[0].lower()
            if is_function and not name.endswith(_LOCAL_ALIAS):
                self.functions.add(name)
        elif directive in ("globl", "global"):
            self.exported.add(name)
        else:
            return self._rare_directive(directive, name, found)
        return end

    def _compiler_notes(self, start: int) -> int:
        notes = _NOTES.match(self.text, start)
        if notes:
            self.entries[self.sized] = notes[1] == "Kernel"
        return notes.end() if notes else start

    def _rare_directive(self, directive: str, name: str, found: re.Match[str]) -> int:
        if directive == "previous":
            self.sections = self.sections[::-1]
        elif directive == "popsection":
            self.sections = self.pushed.pop() if self.pushed else self.sections
        elif directive in ("amdgcn_target", "amd_amdgpu_isa"):
            self.target_ids.append((name, self._line(found.start())))
        elif directive == "amdgpu_hsa_kernel":
            self.entries[name] = True
        elif directive == "end":
            return len(self.text)
        elif directive.startswith("amd"):
            return self._block(directive, name, found)
        else:
            message = f".{directive} needs an LLVM build to expand it"
            raise NeedsExpansionError(message, self.file, self._line(found.start()))
        return found.end()

    def _block(self, directive: str, name: str, found: re.Match[str]) -> int:
        closing = f".end_{directive}"
        # A case-blind search is slow, so it comes second.
        end = self.text.find(closing, found.end())
        if end < 0 and (other := re.compile(f"(?i){closing}").search(self.text, found.end())):
            end = other.start()
        if end < 0:
            message = f"{closing} is missing; is the file cut off?"
            raise InputError(message, self.file, self._line(found.start()))
        if directive == "amd_kernel_code_t":
            name = next((span.label for span in reversed(self.spans) if span.label), "")
        if "metadata" not in directive:
            fields = _DESCRIPTOR_FIELD.findall(self.text, found.end(), end)
            self.descriptors[name] = {key.lower(): value for key, value in fields}
            self.entries[name] = True
        elif (
            not self.target_ids and (key := self.text.find("amdhsa.target:", found.end(), end)) > 0
        ):
            target_id = self.text[key : self.text.find("\n", key)].partition(":")[2]
            self.target_ids.append((target_id.strip(" \t'\""), self._line(key)))
        return end + len(closing)

    def pieces(self, given: Target | None) -> list[Piece]:
        target = choose_target(self.target_ids, given, self.file)
        labels = frozenset(span.label for span in self.spans if span.label)
        if missing := self.descriptors.keys() - labels - {""}:
            problem = f"the kernel {min(missing)} has a descriptor but no code in a text section"
            raise InputError(f"{problem}; is the file cut off?", self.file)
        source = Source(self.file, target, self.symbols, labels, frozenset(self.exported))
        declared = self.functions | self.entries.keys()
        groups: list[list[_Span]] = []
        is_closed = True
        for span in self.spans:
            if is_closed or span.label in declared:
                groups.append([])
            groups[-1].append(span)
            first = groups[-1][0].label
            is_closed = bool(span.closes) and (first in span.closes or first not in declared)
        pieces, line, position = [], 0, 0
        for group in groups:
            code = []
            for span in group:
                if span.end > span.start:
                    line += self.text.count("\n", position, span.start + 1)
                    position = span.start + 1
                    code.append((line, self.text[position : span.end]))
            if code:
                pieces.append(self._piece(source, group, code, group[0].label in declared))
        if pieces:
            pieces[-1].is_last = True
        return pieces

    def _piece(
        self, source: Source, group: list[_Span], code: list[tuple[int, str]], is_declared: bool
    ) -> Piece:
        name = group[0].label if is_declared and group[0].label else self.stem
        start = next(span.start for span in group if span.end > span.start)
        return Piece(
            source,
            name,
            code[0][0],
            self.text[start + 1 : group[-1].end],
            code,
            is_declared,
            bool(group[-1].closes),
            self.entries.get(name),
            self.descriptors.get(name, {}),
        )
