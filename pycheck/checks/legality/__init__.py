"""Whether each instruction can be encoded and issued as it stands.

Code that means the right thing is still wrong if an offset wraps in its field or a dual-issue pair
reads one bank twice. `encodings` holds the rules that an assembler enforces too, but that nothing
checks on the way from MIR to an object. `errata` holds those that no assembler sees.

Pseudo-instructions, virtual registers and frame indices are not judged until they are lowered.
"""

from collections.abc import Iterable
from itertools import chain

from pycheck.base.results import Finding
from pycheck.checks.legality.encodings import encoding_faults
from pycheck.checks.legality.errata import erratum_faults
from pycheck.checks.legality.rules import RULES, Fault
from pycheck.checks.rule import Judgement, mark
from pycheck.program.model import Function, Instruction

__all__ = ["RULES", "check_errata", "check_legality"]


def check_legality(function: Function) -> Judgement:
    return _judgement(chain(encoding_faults(function), erratum_faults(function)))


def check_errata(function: Function) -> Judgement:
    """Only the rules that code can break and still get through an assembler."""
    return _judgement(erratum_faults(function))


def _judgement(faults: Iterable[tuple[Instruction, Fault]]) -> Judgement:
    return Judgement([_finding(instruction, fault) for instruction, fault in faults])


def _finding(instruction: Instruction, fault: Fault) -> Finding:
    marks = (mark(instruction, "", fault.units),)
    name, remedy = fault.rule.name, fault.rule.remedy
    return Finding(name, fault.severity, instruction.line, fault.message, marks, fix=remedy)
