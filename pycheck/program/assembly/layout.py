"""Where a file's code lies, and what its directives say of it. No instruction is read."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from pycheck.base.errors import InputError


class NeedsExpansionError(InputError):
    """The file uses macros, repeats, conditions or includes, which the reader does not run."""


@dataclass(slots=True)
class Span:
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
# Each finds the next line that matters in one kind of place, so that Python sees no other.
_IN_CODE = re.compile(rf"\n[ \t]*+(?:{_DIRECTIVE}|{_LABEL})")
_BETWEEN = re.compile(rf"\n[ \t]*+(?!\.set |;)(?:{_DIRECTIVE}|{_LABEL}|(?P<code>[A-Za-z_\d]))")
_IN_DATA = re.compile(rf"\n[ \t]*+(?=[.#])(?:{_DIRECTIVE})")
_DESCRIPTOR_FIELD = re.compile(r"\n[ \t]*+(?:\.(?i:amdhsa_))?+(\w++)[ \t=]++([^\n;]*[^\s;])")
_LOCAL_ALIAS = "$local"
"""Ends the second name that the compiler gives a function that cannot be preempted."""
_NOTES = re.compile(r"\n; (Kernel|Function) info.*+(?:\n;.*+)*+")


@lru_cache(maxsize=256)
def _holds_code(section: str) -> bool:
    return re.search(r'(?i)^"?\.text|,\s*"\w*x|#exec', section) is not None


class Layout:
    """The result of one pass over a file's directives and labels."""

    def __init__(self, text: str, file: str) -> None:
        self.text, self.file = f"\n{text}", file
        self.spans = [Span(None, 0)]
        self.functions: set[str] = set()
        self.exported: set[str] = set()
        self.descriptors: dict[str, dict[str, str]] = {}
        self.entries: dict[str, bool] = {}
        self.target_ids: list[tuple[str, int]] = []
        self._last_sized = ""
        self._is_between_functions = False
        self._sections = [True, True]
        """Whether the previous and the current section hold code."""
        self._pushed: list[list[bool]] = []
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
                self._is_between_functions = False
                label = found["label"].strip('"') if kind == "label" else None
            in_text = _BETWEEN if self._is_between_functions else _IN_CODE
            pattern = in_text if self._sections[1] else _IN_DATA
            if pattern is _IN_CODE:
                spans.append(Span(label, start))
        if pattern is _IN_CODE:
            spans[-1].end = len(text)

    def _directive(self, directive: str, found: re.Match[str]) -> int:
        """Takes note of it, and returns the position after it."""
        rest, end = found["rest"], found.end()
        name = found["plain"] or found["quoted"] or ""
        if directive in ("section", "pushsection", "text", "data", "bss", "rodata"):
            if directive == "pushsection":
                self._pushed.append(self._sections)
            self._sections = [self._sections[1], directive == "text" or _holds_code(rest)]
            if name == ".AMDGPU.csdata":
                return self._compiler_notes(end)
        elif directive == "size":
            if self._sections[1] and not name.endswith(_LOCAL_ALIAS):
                self.spans[-1].closes.append(name)
                self._last_sized, self._is_between_functions = name, True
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
            self.entries[self._last_sized] = notes[1] == "Kernel"
        return notes.end() if notes else start

    def _rare_directive(self, directive: str, name: str, found: re.Match[str]) -> int:
        if directive == "previous":
            self._sections = self._sections[::-1]
        elif directive == "popsection":
            self._sections = self._pushed.pop() if self._pushed else self._sections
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
