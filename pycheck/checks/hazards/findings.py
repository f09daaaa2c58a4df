"""Puts violations into words."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from pycheck.base.results import Finding, Severity
from pycheck.checks.hazards.engine import Violation
from pycheck.checks.hazards.model import Erratum, Hazard
from pycheck.checks.rule import mark
from pycheck.isa.registers import describe
from pycheck.program.model import Instruction

_LONGEST_PATH = 32
"""The blocks shown. A hazard with no distance can stay open across the whole function."""


def distinct(violations: Iterable[tuple[Hazard, Violation]]) -> Iterator[tuple[Hazard, Violation]]:
    """Leaves out those that the fix for an earlier one would mend as well."""
    consumers, producers = set(), set()
    for rule, violation in violations:
        consumer = rule.name, violation.consumer
        producer = rule.name, violation.window.opener, violation.block
        if consumer not in consumers and producer not in producers:
            yield rule, violation
        consumers.add(consumer)
        producers.add(producer)


def hazard_finding(rule: Hazard, violation: Violation) -> Finding:
    steps, line = violation.pattern.steps, violation.consumer.line
    filler = violation.pattern.gaps[-1].filler
    story = ", then ".join(step.words for step in steps[:-1])
    if violation.instructions()[0] is None:
        story = f"on entry it is assumed that {story}"
    message = f"{story}, and {steps[-1].words}"
    if violation.units > 0:
        message = f"{describe(violation.units)}: {message}"
    fix = rule.remedy
    if filler:
        found = f"{violation.found} {filler.unit}{'s' * (violation.found != 1)}"
        message += f" after {found}; it needs {violation.needed}"
        if filler.pad:
            fix = f"Insert {filler.pad(violation.needed - violation.found)} before line {line}."
    else:
        message += f", without {violation.pattern.gaps[-1].ended_by[0].words} between"
    marks = tuple(
        mark(instruction, step.words, max(violation.units, 0))
        for step, instruction in zip(steps, violation.instructions(), strict=True)
        if instruction
    )
    return Finding(rule.name, rule.severity, line, message, marks, _path(violation), fix)


def erratum_finding(
    rule: Erratum, instruction: Instruction, units: int, aggravations: Sequence[Violation]
) -> Finding:
    message = rule.form.words if units < 0 else f"{describe(units)}: {rule.form.words}"
    marks = [mark(instruction, "this form", max(units, 0))]
    path: tuple[str, ...] = ()
    if aggravations:
        nearest = aggravations[0]
        reasons = " and ".join(one.pattern.steps[-1].words for one in aggravations)
        message += f"; {reasons} ({nearest.found} instructions between)"
        if cause := nearest.window.opener:
            marks.insert(0, mark(cause, nearest.pattern.steps[0].words))
        path = _path(nearest)
    fix = rule.rewrite(instruction) if rule.rewrite else rule.remedy
    rank = len(aggravations)
    return Finding(
        rule.name, Severity.ERROR, instruction.line, message, tuple(marks), path, fix, rank=rank
    )


def _path(violation: Violation) -> tuple[str, ...]:
    blocks = list(islice(violation.blocks_backwards(), _LONGEST_PATH + 1))[::-1]
    # The pieces of a written block follow its first, and have no name that a reader could find.
    names = [block.label for block in blocks[:1]]
    names += [block.label for block in blocks[1:] if block.name == block.label]
    return ("...", *names[1:]) if len(blocks) > _LONGEST_PATH else tuple(names)
