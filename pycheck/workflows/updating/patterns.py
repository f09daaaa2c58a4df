"""Turns a tool's output into FileCheck patterns, as LLVM's update scripts would write them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

_ASSEMBLY_FUNCTION = re.compile(
    r"^(?P<name>[^\s:;]+):[ \t]*;+ *@.*\n(?P<body>(?:.*\n)*?)(?=\s*\.section\b|\.Lfunc_end)", re.M
)
_MIR_FUNCTION = re.compile(
    r"^name: +(?P<name>.+)\n(?:(?!name:).*\n)*?body: +\|\n(?P<body>(?:(?: .*)?\n)*)", re.M
)
_FILECHECK_SYNTAX = re.compile(r"\{\{|\[\[")
_VIRTUAL_REGISTER = re.compile(r"%\d+\b")
_DEFINITION = re.compile(r" *(?P<defs>[^=]*%\d[^=]*) = (?:[a-z-]+ )*(?P<opcode>[A-Z]\w*)")
_ABBREVIATIONS = {
    "IMPLICIT_DEF": "DEF",
    "CONSTANT": "C",
    "FCONSTANT": "C",
    "GLOBAL_VALUE": "GV",
    "INTRINSIC": "INT",
    "INTRINSIC_W_SIDE_EFFECTS": "INT",
    "MERGE_VALUES": "MV",
    "UNMERGE_VALUES": "UV",
    "INSERT_VECTOR_ELT": "IVEC",
    "EXTRACT_VECTOR_ELT": "EVEC",
    "SHUFFLE_VECTOR": "SHUF",
}


@dataclass(frozen=True)
class Expectation:
    """What the check lines of one function say."""

    label: str
    lines: tuple[str, ...]
    is_mir: bool

    def directives(self, prefix: str, *, skips_entry_label: bool) -> Iterator[str]:
        """The check lines, without their comment marker."""
        lines = self.lines
        if self.is_mir and skips_entry_label:
            lines = tuple(line.removeprefix("  ") for line in lines[1:])
        yield f"{prefix}-LABEL: {self.label}"
        for index, line in enumerate(lines):
            if not line:
                yield f"{prefix}-EMPTY:"
            elif index:
                yield f"{prefix}-NEXT: {line}" if self.is_mir else f"{prefix}-NEXT:  {line}"
            else:
                yield f"{prefix}: {line}" if self.is_mir else f"{prefix}:       {line}"


def expectations(output: str) -> dict[str, Expectation]:
    """By function, in the output's order. Empty unless the output is MIR or assembly from llc."""
    is_mir = output.startswith("---") or "\n---\nname:" in output
    pattern, read = (_MIR_FUNCTION, _of_mir) if is_mir else (_ASSEMBLY_FUNCTION, _of_assembly)
    return {match["name"].strip("'\""): read(match) for match in pattern.finditer(output)}


def _literal(text: str) -> str:
    return _FILECHECK_SYNTAX.sub(lambda match: f"{{{{{re.escape(match[0])}}}}}", text)


def _assembly_lines(body: str) -> tuple[str, ...]:
    """Blanks after a line's first column shrink to one, and an instruction's tab to two."""
    lines = (line.rstrip() for line in body.rstrip().split("\n"))
    return tuple(_literal(re.sub(r"(?!^)[ \t]+", " ", line).expandtabs(2)) for line in lines)


def _of_mir(match: re.Match[str]) -> Expectation:
    lines = _mir_lines(match["body"].rstrip().splitlines())
    return Expectation(_literal(f"name: {match['name']}"), tuple(lines), is_mir=True)


def _of_assembly(match: re.Match[str]) -> Expectation:
    return Expectation(_literal(f"{match['name']}:"), _assembly_lines(match["body"]), is_mir=False)


def _mir_lines(lines: list[str]) -> Iterator[str]:
    """Virtual registers become variables named after the opcode that defines them."""
    names: dict[str, str] = {}
    taken: Counter[str] = Counter()
    for line in lines:
        if not line.strip():
            yield "{{  $}}"  # the printer indents empty lines, so CHECK-EMPTY would not match
            continue
        line = _literal(line.removeprefix("  ").rstrip())
        end = 0
        if definition := _DEFINITION.match(line):
            end = definition.end("defs")
            for register in _VIRTUAL_REGISTER.findall(definition["defs"]):
                if register not in names:
                    names[register] = _variable(definition["opcode"], taken)
        yield _with_variables(line[:end], names, binds=True) + _with_variables(line[end:], names)


def _variable(opcode: str, taken: Counter[str]) -> str:
    stem = opcode.removeprefix("G_")
    stem = _ABBREVIATIONS.get(stem, stem) + "_" * stem[-1].isdigit()
    taken[stem] += 1
    return f"{stem}{taken[stem] - 1 or ''}"


def _with_variables(text: str, names: dict[str, str], *, binds: bool = False) -> str:
    def variable(match: re.Match[str]) -> str:
        if match[0] not in names:
            return match[0]
        return f"[[{names[match[0]]}:%[0-9]+]]" if binds else f"[[{names[match[0]]}]]"

    return _VIRTUAL_REGISTER.sub(variable, text)
