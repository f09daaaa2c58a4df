"""Judging short pieces of code, written on one line with `|` between instructions."""

from pycheck.checks.waits import WaitPolicy, check_obligations, check_waits
from pycheck.isa.targets import parse_target
from pycheck.program.assembly import read_assembly
from pycheck.program.mir import read_mir


def assembly(mcpu, code, end="s_endpgm"):
    """Instruction `n` stands on line `n`."""
    text = "\n".join([*map(str.strip, code.split("|")), end, ""])
    (function,) = read_assembly(text, "snippet.s", parse_target(mcpu)).functions
    assert not function.doubts
    return function


def mir(mcpu, code, module="", end="S_ENDPGM 0"):
    body = "".join(f"    {line.strip()}\n" for line in [*code.split("|"), end])
    head = f"--- |\n  {module}\n...\n" if module else ""
    text = f"{head}---\nname: f\nbody: |\n  bb.0:\n{body}...\n"
    (function,) = read_mir(text, "snippet.mir", parse_target(mcpu)).functions
    assert not function.doubts
    return function


def rules_in(judgement):
    """The rules broken, without their family. A warning's ends in `?`."""
    assert not judgement.doubts
    return {
        finding.rule.removeprefix("wait-") + "?" * (finding.severity == "warning")
        for finding in judgement.findings
    }


def broken(function, **policy):
    return rules_in(check_waits(function, WaitPolicy(**policy)))


def unmet(before, after, **policy):
    return rules_in(check_obligations(before, after, WaitPolicy(**policy)))
