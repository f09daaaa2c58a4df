"""What one line of code says. Most lines come again, so what they say is remembered."""

import re
from dataclasses import dataclass
from functools import lru_cache
from textwrap import shorten

from pycheck.isa.opcodes import Opcode, opcode
from pycheck.isa.registers import EXEC, numbered
from pycheck.isa.syntax import syntax_features
from pycheck.isa.targets import Target, parse_target
from pycheck.program.assembly.banks import SWITCHES
from pycheck.program.assembly.comments import without_comments
from pycheck.program.assembly.constants import immediate
from pycheck.program.assembly.expressions import ASSIGNMENT, NAME, evaluate
from pycheck.program.assembly.instructions import Decoder, Parts, Scope
from pycheck.program.assembly.modifiers import NotUnderstoodError
from pycheck.program.assembly.words import register_word

MAX_LINE_LENGTH = 20_000


@dataclass(frozen=True, slots=True)
class Statement:
    """A line that is more, or other, than an ordinary instruction."""

    labels: tuple[str, ...] = ()
    parts: Parts | None = None
    doubt: str = ""
    is_notable: bool = False
    """The instruction jumps, names a symbol or switches VGPR banks."""
    wave_size: int = 0
    """Set if the operands need another wave size than the target's."""
    hints_wave64: bool = False
    """It names all 64 bits of EXEC, which code for a wave of 32 has no reason to."""
    targets: tuple[str, ...] = ()
    """The labels that a comment says the instruction jumps to, or computes the address of."""


Entry = Parts | Statement
NOTHING, ASSIGNS, INLINE_START, INLINE_END = (Statement() for _ in range(4))
TARGETS_COMMENT = "pycheck-targets:"
DATA = "data"
"""The name of the unknown opcode that stands for raw data in code."""

_MAX_LINES, _MAX_MESSAGE = 1 << 16, 200
_HIGH_REGISTER = re.compile(r"[\w\]] /\*v[\d[]")
_LABEL = re.compile(rf'\s*({NAME}|\d+|"[^"]*")\s*:(?!:)')
_MNEMONIC = re.compile(r"[A-Za-z_][\w.]*(?:\s|$)", re.ASCII)
_MEANINGFUL_COMMENT = re.compile(
    r"; ?(?:%(?P<block>bb\.\d+):|;?#ASM(?P<inline>START|END)|(?P<mark>asyncmark)\s*$"
    r"|wait_asyncmark\((?P<wait>\d{1,9})\)|(?P<epilog>return to shader part epilog)"
    r"|implicit-def: \$(?P<file>[sva])gpr(?P<index>\d{1,3})(?P<more>\w*))"
)
_HARMLESS = re.compile(
    r"\.(loc|cfi_\w+|file|b?align[wl]?|p2align[wl]?|weak\w*|hidden|protected|internal|local|extern"
    r"|ident|addrsig\w*|amd\w+|hsa_\w+|l?comm|print|warning|(no)?altmacro|symver|loc_\w+)",
    re.IGNORECASE,
)
_PADDING = re.compile(r"\.(?:fill\s[^,]+,\s*4\s*,|long\s)(.*)", re.IGNORECASE)
_PADDING_WORDS = (0xBF800000, 0xBF9F0000)
"""`s_nop 0` and `s_code_end`. Leaving out such padding can only shorten a distance."""
_NOTABLE_TRAITS = frozenset({"isTerminator", "isCall", "isBranch"})
_EXEC = EXEC.units


class LineReader:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.known: dict[str, Entry] = {}
        """The lines that mean the same wherever they stand."""
        self._decoder = Decoder(target)

    def read(self, line: str, scope: Scope) -> Entry:
        """Raises ValueError for a line that no assembler would take."""
        lookups = scope.lookups
        entry = self._read(line, scope)
        if scope.lookups == lookups and len(line) < 400:
            if len(self.known) > _MAX_LINES:
                self.known.clear()
            self.known[line] = entry
        return entry

    def _read(self, line: str, scope: Scope) -> Entry:
        text = line.strip()
        if text.startswith((".loc\t", ".cfi_", "#")):
            return NOTHING
        if text.startswith(";"):
            return _comment(text)
        if len(text) > MAX_LINE_LENGTH:
            raise ValueError(f"the line is longer than the limit of {MAX_LINE_LENGTH} characters")
        code = text
        if "/" in text:
            code = without_comments(text)
            # LLVM names a register in a high bank as `v19 /*v275*/`, which is worth showing.
            text = text.partition(";")[0].rstrip() if _HIGH_REGISTER.search(text) else code
        elif ";" in text:
            text = code = text.partition(";")[0].rstrip()
        labels = []
        while ":" in code and (label := _LABEL.match(code)):
            labels.append(label[1].strip('"'))
            text = code = code[label.end() :].lstrip()
        if not code:
            return Statement(tuple(labels)) if labels else NOTHING
        if ("=" in code or code[0] == ".") and ASSIGNMENT.match(code):
            return ASSIGNS
        if code[0] == ".":
            return _directive(code, tuple(labels))
        targets = tuple(line.partition(TARGETS_COMMENT)[2].replace(",", " ").split())
        return self._instruction(code, text, tuple(labels), targets, scope)

    def _instruction(
        self, code: str, text: str, labels: tuple[str, ...], targets: tuple[str, ...], scope: Scope
    ) -> Entry:
        try:
            parts, wave_size, has_symbol = self._decoder.decode(code, text, scope)
        except (ValueError, NotUnderstoodError) as error:
            if not _MNEMONIC.match(code):
                raise ValueError(f"this is not AMDGPU assembly: {code[:60]!r}") from error
            mnemonic = code.split()[0][:60]
            problem = shorten(f"{mnemonic}: {error}", _MAX_MESSAGE)
            if isinstance(error, ValueError) and self.target.is_supported:
                raise ValueError(problem) from error
            return _unread(mnemonic, text, labels, problem)
        is_notable, saves_exec = _nature(parts[0])
        other_size = wave_size if wave_size != self.target.wave_size else 0
        hints_wave64 = self.target.wave_size == 32 and (
            saves_exec or (parts[3] | parts[4]) & _EXEC == _EXEC
        )
        if is_notable or has_symbol or labels or other_size or hints_wave64 or targets:
            is_notable |= has_symbol or bool(targets)
            return Statement(labels, parts, "", is_notable, other_size, hints_wave64, targets)
        return parts


@lru_cache(maxsize=32)
def line_reader(target: Target) -> LineReader:
    """Targets that differ in nothing that bears on syntax share one."""
    plain = parse_target(target.processor)
    bearing = (target.features - plain.features) & syntax_features()
    switches = [f"wavefrontsize{target.wave_size}", *sorted(bearing)]
    switches.append("+-"[not target.has("real-true16")] + "real-true16")
    return _shared_reader(parse_target(target.processor, ",".join(switches)))


_shared_reader = lru_cache(maxsize=16)(LineReader)


@lru_cache(maxsize=4096)
def _nature(code: Opcode) -> tuple[bool, bool]:
    """Whether it jumps or switches banks, and whether it saves all 64 bits of EXEC."""
    is_notable = not _NOTABLE_TRAITS.isdisjoint(code.traits) or code.base in SWITCHES
    return is_notable, code.base.endswith("EXEC_B64")


def _unread(name: str, text: str, labels: tuple[str, ...], doubt: str) -> Statement:
    return Statement(labels, (opcode(name.lower()), (), {}, 0, 0, text), doubt)


def _directive(code: str, labels: tuple[str, ...]) -> Statement:
    name = code.split()[0]
    padding = _PADDING.fullmatch(code)
    if _HARMLESS.fullmatch(name) or (padding and _is_padding(padding[1])):
        return Statement(labels) if labels else NOTHING
    return _unread(DATA, code, labels, f"{name[:60]} stands in the code and is not decoded")


def _is_padding(text: str) -> bool:
    return "," not in text and evaluate(text.strip(), lambda _: None) in _PADDING_WORDS


def _comment(text: str) -> Entry:
    """The pseudo-instructions that the compiler prints as comments."""
    found = _MEANINGFUL_COMMENT.match(text)
    if not found:
        return NOTHING
    if found["block"]:
        return Statement((found["block"],))
    if found["inline"]:
        return INLINE_START if found["inline"] == "START" else INLINE_END
    if found["mark"]:
        return opcode("ASYNCMARK"), (), {}, 0, 0, text
    if found["wait"]:
        count = immediate(int(found["wait"]))
        return opcode("WAIT_ASYNCMARK"), (count,), {"simm16": count}, 0, 0, text
    if found["epilog"]:
        return Statement((), (opcode("SI_RETURN_TO_EPILOG"), (), {}, 0, 0, text), is_notable=True)
    half = {"_lo16": "l", "_hi16": "h"}.get(found["more"], "")
    register = numbered(found["file"], int(found["index"]), 1 + found["more"].count("gpr"), half)
    output = register_word(register, register.name).output
    return opcode("IMPLICIT_DEF"), (output,), {"dst": output}, register.units, 0, text
