"""Groups a test's RUN lines round those that run the tool under test.

Each such line gets its own results. A line that only prepares counts towards the next of them,
and one that only checks towards the line whose files it reads.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pycheck.llvm.invocation import parse_invocation
from pycheck.suite.adapter.shell import BUILTINS
from pycheck.suite.commands import Command, Expect, RunLine

_PREPARES = BUILTINS | {"split-file", "cp", "mv", "ln", "touch", "chmod"}
_INSPECTS = re.compile(
    r"FileCheck|count|diff|cmp|test|true|false|env|od|obj2yaml"
    r"|llvm-(objdump|readobj|readelf|nm|size|strings|dwarfdump|bcanalyzer)"
)
_FILTERS = frozenset(
    {"cat", "sed", "grep", "awk", "tr", "sort", "cut", "head", "tail", "tee", "wc"}
)
_MAKES_NO_MACHINE_CODE = re.compile(r"opt|lli|yaml2obj|llvm-(?!mc$)[\w-]+")


@dataclass
class Run:
    lead: RunLine
    tool: Command | None
    """The command in `lead` whose output ASSERT and VERIFY judge."""
    lines: list[RunLine] = field(default_factory=list)
    """`lead` and the lines that count towards it, in order."""

    @property
    def number(self) -> int:
        return self.lead.number

    @property
    def prefixes(self) -> set[str]:
        checks = [c for line in self.lines for c in line.commands if c.name == "FileCheck"]
        return {prefix for command in checks for prefix in check_prefixes(command)}

    @property
    def makes_code(self) -> bool:
        """Whether there should be machine code to judge. A tool meant to fail makes none."""
        if self.tool is None or self.tool.expect is not Expect.SUCCESS:
            return False
        return not _MAKES_NO_MACHINE_CODE.fullmatch(self.tool.name)

    @cached_property
    def mcpu(self) -> str | None:
        """Any tool's `-mcpu`, else the one processor that its arguments name."""
        if self.tool is None:
            return None
        if given := parse_invocation(self.tool.words[1:]).mcpu:
            return given
        named = re.findall(r"[ =](gfx[\da-f]+(?::\w+[+-])*)(?= )", f"{' '.join(self.tool.words)} ")
        return named[0] if len(set(named)) == 1 else None


def check_prefixes(filecheck: Command) -> list[str]:
    return ",".join(filecheck.values("check-prefix", "check-prefixes") or ["CHECK"]).split(",")


def plan(lines: Sequence[RunLine], test: Path, scratch: Path) -> list[Run]:
    runs = [Run(line, tool) for line in lines if (tool := _tool(line, test))]
    if not runs:
        return [Run(line, None, [line]) for line in lines]
    files = {run.number: run.lead.files_in(scratch) for run in runs}
    earlier: list[Run] = []
    for line in lines:
        following = runs[len(earlier)] if len(earlier) < len(runs) else None
        if following and following.lead is line:
            earlier.append(following)
        elif following and (not earlier or _prepares(line)):
            following.lines.append(line)
            continue
        read = line.files_in(scratch)
        sources = (run for run in reversed(earlier) if run.lead is line or read & files[run.number])
        next(sources, earlier[-1]).lines.append(line)
    return runs


def needed_lines(run: Run, lines: Sequence[RunLine], scratch: Path) -> list[RunLine]:
    """The run's own lines, and the earlier ones that set up its files or its shell."""
    own = {line.number for line in run.lines}
    wanted: set[str] = set()
    needed: list[RunLine] = []
    for line in reversed(lines):
        files = line.files_in(scratch)
        shares = any(a.startswith(b) or b.startswith(a) for a in files for b in wanted)
        sets_up = bool(needed) and any(command.name in BUILTINS for command in line.commands)
        if line.number in own or shares or sets_up:
            needed.append(line)
            wanted |= files
    return needed[::-1]


def _prepares(line: RunLine) -> bool:
    last = line.commands[-1:]
    return all(command.name in _PREPARES or command.stdout_file for command in last)


def _tool(line: RunLine, test: Path) -> Command | None:
    """The last program that makes code: in `llc | llvm-mc | llvm-objdump` that is `llc`."""
    commands = [
        command
        for command in line.commands
        if command.name not in _PREPARES and not _INSPECTS.fullmatch(command.name)
    ]
    programs = [command for command in commands if command.name not in _FILTERS]
    while len(programs) > 1 and _is_llvm_helper(programs[-1]):
        programs.pop()
    if programs:
        return programs[-1]
    # With nothing else on the line, filters that rewrite the test itself are the tool.
    if commands and str(test) in commands[0].mentions() and not commands[-1].stdout_file:
        return commands[-1]
    return None


def _is_llvm_helper(command: Command) -> bool:
    return command.name == "llvm-mc" or bool(_MAKES_NO_MACHINE_CODE.fullmatch(command.name))


def is_helper(name: str) -> bool:
    """Whether a program is one that tests use to prepare and compare text."""
    is_known = name in _PREPARES or name in _FILTERS or bool(_INSPECTS.fullmatch(name))
    return is_known and not name.startswith(("llvm-", "obj2yaml"))
