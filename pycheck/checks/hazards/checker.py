"""Applies the rules of a function's target to it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from operator import attrgetter

from pycheck.base.results import Finding
from pycheck.checks.hazards.engine import Engine, Violation
from pycheck.checks.hazards.findings import distinct, erratum_finding, hazard_finding
from pycheck.checks.hazards.model import Erratum
from pycheck.checks.hazards.rules import ERRATA, HAZARDS
from pycheck.checks.inline import with_inline_code
from pycheck.checks.rule import Judgement
from pycheck.isa.opcodes import Opcode
from pycheck.isa.pipes import is_inline_assembly
from pycheck.isa.registers import FIRST_VIRTUAL
from pycheck.isa.targets import Target
from pycheck.program.model import Doubt, Function, Instruction


def check_hazards(function: Function) -> Judgement:
    """Every hazard and erratum in the function. A target that no rule names gives nothing."""
    instructions = [each for block in function.blocks for each in block.instructions]
    opcodes = set(map(attrgetter("opcode"), instructions))
    if any(map(is_inline_assembly, opcodes)):
        expanded, doubts = with_inline_code(function)
        judgement = check_hazards(expanded)
        return Judgement(judgement.findings, judgement.doubts + doubts)
    rulebook = _rulebook(function.target)
    findings = list(rulebook.hazards(function, opcodes))
    errata = {rule.name: rule for opcode in opcodes for rule in rulebook.errata(opcode)}
    for erratum in errata.values():
        findings += _faulty_forms(erratum, function, instructions, opcodes)
    findings.sort(key=lambda one: (-one.rank, one.line or 0, one.rule))
    return Judgement(findings, _unallocated(instructions) if function.virtual_registers else [])


def _unallocated(instructions: list[Instruction]) -> list[Doubt]:
    """Which instructions share a register is not yet known."""
    first = next((each for each in instructions if each.defs >> 2 * FIRST_VIRTUAL), None)
    return [Doubt(first.line, "hazards need allocated registers")] if first else []


class _Rulebook:
    def __init__(self, target: Target) -> None:
        hazards = [rule for rule in HAZARDS if target.processor in rule.targets]
        errata = [rule for rule in ERRATA if target.processor in rule.targets]
        self._rules = {pattern: rule for rule in hazards for pattern in rule.patterns}
        self._engine = Engine(self._rules, target)
        self.errata: Callable[[Opcode], list[Erratum]] = cache(
            lambda opcode: [rule for rule in errata if rule.form.opcodes(opcode)]
        )

    def hazards(self, function: Function, opcodes: set[Opcode]) -> Iterator[Finding]:
        violations = self._engine.violations(function, opcodes)
        for rule, violation in distinct((self._rules[one.pattern], one) for one in violations):
            yield hazard_finding(rule, violation)


_rulebook = cache(_Rulebook)


def _faulty_forms(
    rule: Erratum, function: Function, instructions: list[Instruction], opcodes: set[Opcode]
) -> list[Finding]:
    kinds = set(filter(rule.form.opcodes, opcodes))
    faulty = {
        each: units
        for each in instructions
        if each.opcode in kinds and (units := rule.form.units(each))
    }
    if not faulty:
        return []
    excused = rule.excused(function) if rule.excused else 0
    aggravations: dict[Instruction, list[Violation]] = defaultdict(list)
    for violation in Engine(rule.aggravated_by, function.target).violations(function, opcodes):
        aggravations[violation.consumer].append(violation)
    return [
        erratum_finding(rule, each, units, aggravations[each])
        for each, units in faulty.items()
        if units & ~excused
    ]
