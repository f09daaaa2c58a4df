"""Judging one function's waits."""

from pycheck.base.config import DEFAULT_POLICY, WaitPolicy
from pycheck.checks.rule import Judgement
from pycheck.checks.waits.analysis import analyse, having, prepare
from pycheck.checks.waits.findings import all_violations, explain
from pycheck.checks.waits.gds import hasty_successors
from pycheck.checks.waits.pending import WIDEST_COUNTER
from pycheck.checks.waits.promises import marks_reached
from pycheck.checks.waits.strictness import strict_waits
from pycheck.checks.waits.vccz import stale_branches
from pycheck.isa.counters import is_ordered_gds
from pycheck.isa.opcodes import opcode
from pycheck.program.model import Function


def check_waits(function: Function, policy: WaitPolicy = DEFAULT_POLICY) -> Judgement:
    """Whether every instruction waits for what it needs, on every path."""
    opcodes = {item.opcode for block in function.blocks for item in block.instructions}
    mark_waits = having(function, opcodes & {opcode("WAIT_ASYNCMARK")})
    marks = max(map(marks_reached, mark_waits), default=0)
    code = {block: block.instructions for block in function.blocks}
    analysis = analyse(prepare(function, opcodes, policy, marks=marks), code)
    violations = list(all_violations(analysis))
    if any(map(is_ordered_gds, opcodes)):
        setup = analysis.walk.setup
        violations += (found for block in code for found in hasty_successors(block, setup))
    judgement = Judgement(explain(analysis, violations), list(analysis.walk.doubts))
    judgement.findings += stale_branches(function)
    if policy.report_strict:
        # Every age that a count could name must be told apart.
        walk = prepare(function, opcodes, policy, marks=marks, promised_ages=WIDEST_COUNTER)
        judgement.findings += strict_waits(analyse(walk, code))
    return judgement
