"""What happened when a run's lines were executed, before anything is judged."""

from dataclasses import dataclass, field
from enum import Enum, auto

from pycheck.suite.commands import Command
from pycheck.suite.filecheck import Mismatches


class Trouble(Enum):
    SKIPPED = auto()
    """This build cannot run it, and another could."""
    CANNOT_RUN = auto()
    """A missing tool, an unknown pass or processor."""
    TIMED_OUT = auto()
    REFUSED = auto()
    """A tool turned down its input or its flags."""
    CRASHED = auto()
    TOOL_FAILED = auto()
    """A program of which nothing is known ended the line with a failure."""
    CHECK_FAILED = auto()
    """`diff`, `grep`, `not` or the like did not find what the test expects."""


@dataclass(frozen=True)
class Fault:
    trouble: Trouble
    message: str
    said: str = ""
    """The command's own words."""
    of_tool: bool = False
    """Whether the command was the tool under test."""


@dataclass(frozen=True)
class ToolRun:
    """One run of the tool under test."""

    command: Command
    """As it ran: resolved, and translated if need be."""
    input: bytes
    input_name: str
    """The file that the test gave it, or empty for a pipe."""
    output: bytes | None
    """In the build's own spelling. None if it was thrown away."""


@dataclass
class Trace:
    left_out: frozenset[str] = frozenset()
    """The functions that took no part."""
    fault: Fault | None = None
    """The first; it ends the run."""
    mismatches: Mismatches = field(default_factory=Mismatches)
    tool: ToolRun | None = None
    filecheck: str = ""
    checked: list[tuple[Command, str]] = field(default_factory=list)
    """Each FileCheck that ran, as written, with the text that it was fed."""
    warning: str = ""
    notes: list[str] = field(default_factory=list)
    ran: dict[int, Command] = field(default_factory=dict)
    """The commands as they ran, by the `id` of the commands as written."""
    translated: dict[str, bytes] = field(default_factory=dict)
    """The files that stood in for the test's own."""

    @property
    def trouble(self) -> Trouble | None:
        return self.fault.trouble if self.fault else None

    @property
    def is_clean(self) -> bool:
        return self.fault is None and not self.mismatches.findings
