"""Short ways to write two versions of a function and judge them."""

from textwrap import dedent, indent

from pycheck.checks.equivalence import check_equivalence
from pycheck.isa.targets import parse_target
from pycheck.program.assembly import read_assembly
from pycheck.program.mir import read_mir


def lines(code):
    """Instructions may be separated by `|` as well as by line ends."""
    return "\n".join(part.strip() for part in dedent(code).replace(" | ", "\n").splitlines())


def mir_program(code, mcpu="gfx942", mattr="", head="", like=None):
    body = lines(code) if "bb.0" in code else f"bb.0:\n{lines(code)}"
    text = f"---\nname: f\n{dedent(head)}\nbody: |\n{indent(body, '  ')}\n...\n"
    return read_mir(text, "f.mir", parse_target(mcpu, mattr), like)


def assembly(code, mcpu="gfx942", mattr=""):
    return read_assembly(f"f:\n{lines(code)}\n", "f.s", parse_target(mcpu, mattr)).functions[0]


def judge_mir(before, after, mcpu="gfx942", mattr="", heads=("", ""), passes=()):
    first = mir_program(before, mcpu, mattr, heads[0])
    second = mir_program(after, mcpu, mattr, heads[1], like=first)
    assert not first.functions[0].doubts + second.functions[0].doubts
    return check_equivalence(first.functions[0], second.functions[0], passes)


def judge_assembly(before, after, mcpu="gfx942", mattr="", passes=()):
    first, second = assembly(before, mcpu, mattr), assembly(after, mcpu, mattr)
    assert not first.doubts + second.doubts
    return check_equivalence(first, second, passes)


def outcome(judgement):
    """The verdict, or for a failure the last word of the rule's name."""
    rules = [finding.rule.removeprefix("equivalence-") for finding in judgement.findings]
    return rules[0] if rules else judgement.verdict.value
