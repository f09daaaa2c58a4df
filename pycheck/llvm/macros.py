"""Includes, macros, repeats and conditions, expanded with the line that each result came from.

No one assembler takes every real instruction, so `llvm-mc` is never shown one: each ordinary
line is wrapped in `.print`, and what it prints is the expanded file.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from pycheck.base.errors import InputError
from pycheck.base.files import read_text
from pycheck.isa.targets import Target
from pycheck.llvm.builds import Build
from pycheck.llvm.process import run_tool
from pycheck.program.assembly.comments import blank_long_comments, without_comments
from pycheck.program.assembly.expressions import ASSIGNMENT
from pycheck.program.assembly.layout import EXPANDED

MAX_LINES = 5_000_000
MAX_INCLUDE_DEPTH = 20
MAX_INCLUDES = 10_000

Lines = list[tuple[int, str]]
"""Each with the number of the line in the user's file that it came from."""

NEEDS_ASSEMBLER = re.compile(rf"^[ \t]*\.(?:{EXPANDED})\b", re.IGNORECASE | re.MULTILINE)

_TIME_LIMIT_SECONDS = 120
_MEMORY_LIMIT = ("/bin/sh", "-c", 'ulimit -v 4000000; exec "$@"', "sh")
_INCLUDE = re.compile(r'\s*\.include\s+"([^"]*)"', re.IGNORECASE)
_STATEMENT = re.compile(r"\s*((?:[\w.$\\@()]+:(?!:)\s*)*)([^\s,(]*)\s*(.*)")
_CONTROL = re.compile(r"\.(if\w*|else\w*|endif|exitm|err|error|(no)?altmacro|macros_o(n|ff)|end)")
_OPENS = (".macro", ".rept", ".rep", ".irp", ".irpc")
_CLOSES = (".endm", ".endmacro", ".endr")
_QUOTE = "\x01"
_COUNTER, _TOO_LONG = "pycheck.lines", "too long"


def with_includes(text: str, path: Path) -> Lines:
    """An include that cannot be read becomes `.error`, which matters only if it is reached."""
    lines: Lines = []
    count = 0

    def add(text: str, path: Path, origin: int, depth: int) -> None:
        nonlocal count
        for number, line in enumerate(blank_long_comments(text, str(path)).split("\n"), 1):
            include = _INCLUDE.match(line)
            if not include:
                lines.append((origin or number, line))
                continue
            count += 1
            folders = (path.parent, root.parent)
            found = [folder / include[1] for folder in folders if (folder / include[1]).is_file()]
            if count > MAX_INCLUDES or len(lines) > MAX_LINES:
                limit = f"{MAX_INCLUDES} includes or {MAX_LINES} lines"
                raise InputError(f"it expands past the limit of {limit}", root, origin or number)
            if found and depth < MAX_INCLUDE_DEPTH:
                add(read_text(found[0]), found[0], origin or number, depth + 1)
            else:
                problem = f"is nested more than {MAX_INCLUDE_DEPTH} deep" if found else "is missing"
                lines.append((origin or number, f'.error "the include {include[1]} {problem}"'))

    root = path
    add(text, path, 0, 0)
    return lines


def expand(lines: Lines, path: Path, target: Target | None, build: Build) -> Lines:
    """A macro's lines come from the line that invokes it. `target` sets `.amdgcn.gfx_*`."""
    script = _Script(lines).lines
    flags = ["-triple=amdgcn-amd-amdhsa", "-filetype=null"]
    if target and target.processor in build.processors:
        flags.append(f"-mcpu={target.processor}")
    done = run_tool(
        [*_MEMORY_LIMIT, build.tool("llvm-mc"), *flags],
        input="".join(f"{line}\n" for _, line in script),
        timeout=_TIME_LIMIT_SECONDS,
    )
    expanded = list(_printed(done.stdout))
    if done.stdout.endswith(f"{_TOO_LONG}\n") or done.crashed:
        line = expanded[-1][0] if expanded else None
        raise InputError(f"it expands past the limit of {MAX_LINES} lines or 4 GB", path, line)
    if done.status:
        message = re.search(r"error: (.*)", done.stderr)
        place = re.search(r"^<stdin>:(\d+):\d+: (?:error|note)", done.stderr, re.MULTILINE)
        line = script[min(int(place[1]), len(script)) - 1][0] if place else None
        raise InputError(message[1] if message else "llvm-mc cannot expand it", path, line)
    return expanded


def _printed(output: str) -> Iterator[tuple[int, str]]:
    origin = 1
    for line in output.split("\n"):
        number, bar, text = line.partition("|")
        if bar:
            origin = int(number) if number.isdigit() else origin
            yield origin, text.replace(_QUOTE, '"').rstrip()


def _macro_name(definition: str) -> str:
    return re.split(r"[\s,]", definition)[0]


class _Script:
    """The input for `llvm-mc`."""

    def __init__(self, source: Lines) -> None:
        statements = [_STATEMENT.match(without_comments(line)) for _, line in source]
        names = (_macro_name(s[3]) for s in statements if s and s[2].lower() == ".macro")
        # A macro may be defined only under a condition, so a symbol says whether it is.
        self.macros = {name: f"pycheck.macro{n}" for n, name in enumerate(dict.fromkeys(names))}
        self.lines: Lines = [(1, f".set {name}, 0") for name in (_COUNTER, *self.macros.values())]
        self.open: list[tuple[str, int, str]] = []
        """For each unfinished body: its directive, where its charge stands, and its repeats."""
        for (self.origin, line), statement in zip(source, statements, strict=True):
            if statement and line.strip():
                self._add(line, *statement.groups())

    def _emit(self, *lines: str) -> None:
        self.lines += [(self.origin, line) for line in lines]

    def _print(self, text: str) -> None:
        is_in_macro = any(directive == ".macro" for directive, _, _ in self.open)
        self._emit(
            f'.print "{"" if is_in_macro else self.origin}|{text.replace(chr(34), _QUOTE)} "'
        )

    def _add(self, line: str, labels: str, word: str, rest: str) -> None:
        directive, code = word.lower(), f"{word} {rest}"
        is_control = directive in (*_OPENS, *_CLOSES, ".purgem") or _CONTROL.fullmatch(directive)
        if not is_control and word not in self.macros:
            self._print(line)
            if ASSIGNMENT.match(code.replace("\\", "").replace("()", "").replace("@", "")):
                self._emit(code)
            return
        self._print(labels)
        if directive in _OPENS:
            self._open(directive, rest)
        elif directive in _CLOSES and self.open:
            self._close(directive)
        elif is_control:
            self._emit(code)
            if directive == ".purgem" and rest.strip() in self.macros:
                self._emit(f".set {self.macros[rest.strip()]}, 0")
        else:
            self._emit(f".if {self.macros[word]}", code, ".else")
            self._print(code)
            self._emit(".endif")

    def _open(self, directive: str, rest: str) -> None:
        """A repeat is charged before it is unrolled, and any other body each time it runs."""
        is_repeat = directive in (".rept", ".rep")
        if directive == ".macro":
            self._emit(f".set {self.macros[_macro_name(rest)]}, 1")
        if not is_repeat:
            self._emit(f"{directive} {rest}")
        self.open.append((directive, len(self.lines), f"({rest})" if is_repeat else "1"))
        self._emit("", f".if {_COUNTER} > {MAX_LINES}", f'.print "{_TOO_LONG}"', ".end", ".endif")
        if is_repeat:
            self._emit(f"{directive} {rest}")

    def _close(self, directive: str) -> None:
        _, place, repeats = self.open.pop()
        length = max(len(self.lines) - place - 6, 1)
        charge = f".set {_COUNTER}, {_COUNTER} + {repeats} * {length}"
        self.lines[place] = (self.lines[place][0], charge)
        self._emit(directive)
