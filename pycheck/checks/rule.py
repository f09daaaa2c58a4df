"""What every rule says of itself, and what every checker returns."""

from dataclasses import dataclass, field

from pycheck.base.results import Finding, Mark, Severity, Verdict
from pycheck.program.model import Doubt, Instruction


@dataclass(frozen=True)
class Owner:
    """A pass that answers for a rule, on LLVM major versions `since` to `until` inclusive."""

    name: str
    since: int = 0
    until: int = 10**6


@dataclass(frozen=True, kw_only=True)
class Rule:
    """The part of a rule that `pycheck explain` and the rule reference print."""

    name: str
    summary: str
    """The hardware fact, in a sentence or two."""
    targets: tuple[str, ...]
    remedy: str
    source: str
    owners: tuple[Owner, ...] = ()
    """Empty if every pass must keep to it."""

    def facts(self) -> list[tuple[str, str]]:
        """Further rows for the reference, such as the producer, consumer and distance."""
        return []


@dataclass
class Judgement:
    findings: list[Finding] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)

    def extend(self, other: Judgement) -> None:
        self.findings += other.findings
        self.doubts += other.doubts

    @property
    def verdict(self) -> Verdict:
        if any(finding.severity is Severity.ERROR for finding in self.findings):
            return Verdict.FAIL
        return Verdict.INCONCLUSIVE if self.doubts else Verdict.PASS


def mark(instruction: Instruction, label: str, units: int = 0) -> Mark:
    """Points at the first operand that holds any of the units, else at the whole instruction."""
    text = instruction.text
    position = 0
    for operand in instruction.operands:
        start = text.find(operand.text, position)
        if start < 0:
            continue
        position = start + len(operand.text)
        if operand.units & units:
            return Mark(instruction.line, text, label, start, position)
    return Mark(instruction.line, text, label)
