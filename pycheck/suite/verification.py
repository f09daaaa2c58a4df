"""Judging a tool's output, blaming its passes only for the rules that they answer for.

A pass answers for the rules that name it as their owner. A pass that runs after a rule's owner, or
any pass if the rule has none, answers only for breaking a rule that its input kept.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from pycheck.base.config import WaitPolicy
from pycheck.base.errors import InputError, PycheckError
from pycheck.base.results import Finding, Result, Severity
from pycheck.checks.catalogue import CHECKERS, judge, rules_of
from pycheck.checks.rule import Judgement, Rule
from pycheck.checks.run_rules import CRASH, VERIFIER
from pycheck.llvm.builds import Build
from pycheck.llvm.invocation import Invocation
from pycheck.llvm.pipeline import complaint, passes_before, passes_run, reprint, verifier_complaints
from pycheck.llvm.spelling import canonical_pass
from pycheck.program.mir import read_mir
from pycheck.program.model import Doubt, Function, Program
lazy from pycheck.checks.equivalence import can_prove


class RefusedError(PycheckError):
    """`llc` does not take an input."""

    def __init__(self, file: str, stderr: str) -> None:
        super().__init__(file, stderr)
        self.file, self.stderr = file, stderr

    def __str__(self) -> str:
        refusal = "does not verify" if verifier_complaints(self.stderr) else "is refused by llc"
        return f"{self.file} {refusal}:\n{complaint(self.stderr, self.file)}"


@dataclass
class Duty:
    """What one run of a tool is judged by."""

    checkers: list[str] = field(default_factory=list)
    excused: set[str] = field(default_factory=set)
    """The rules that are other passes' work."""
    only_if_new: set[str] = field(default_factory=set)
    """The rules that count only if the output breaks them more often than the input."""
    passes: tuple[str, ...] = ()
    """In their oldest spelling."""
    doubt: str = ""

    def judge(self, before: Function | None, after: Function, policy: WaitPolicy) -> Judgement:
        if self.doubt or not self.checkers:
            return Judgement(doubts=[Doubt(None, self.doubt or "no checker covers these passes")])
        judgement = judge(after, self.checkers, policy, before, self.passes)
        findings = [item for item in judgement.findings if item.rule not in self.excused]
        if before and any(item.rule in self.only_if_new for item in findings):
            # Without `machineFunctionInfo`, llc takes even a kernel for a callable function.
            as_read = replace(before, is_entry=after.is_entry)
            earlier = judge(as_read, set(self.checkers) - {"equivalence"}, policy).findings
            grown = Counter(map(_kind, findings)) - Counter(map(_kind, earlier))
            # A pass may split an instruction that could never be encoded into two of its kind.
            inherited = {item.message for item in earlier if item.rule == "encoding-opcode"}
            findings = [
                item
                for item in findings
                if item.rule not in self.only_if_new
                or (grown[_kind(item)] and item.message not in inherited)
            ]
        return Judgement(findings, judgement.doubts)


def _kind(finding: Finding) -> tuple[str, Severity]:
    return finding.rule, finding.severity


def duty_of(
    asked: Collection[str], invocation: Invocation | None, build: Build | None, *, has_input: bool
) -> Duty:
    """`asked` holds checkers' names or `all`. `has_input` says that the input is machine code.

    With no invocation the tool is not `llc`, and answers for everything.
    """
    named = {*asked, "legality"} if "equivalence" in asked else set(asked)
    wanted = [name for name in CHECKERS if name in named or "all" in named]
    if not has_input and "equivalence" not in named:
        wanted = [name for name in wanted if name != "equivalence"]
    if not (invocation and build):
        return Duty(wanted, only_if_new={rule.name for rule in rules_of("legality")})
    passes = passes_run(invocation, build)
    if passes is None:
        return Duty(wanted, doubt="which passes this command runs cannot be told")
    duty = Duty(passes=tuple(map(canonical_pass, passes)))
    for checker in wanted:
        if checker == "equivalence":
            duty.checkers += [checker] if checker in named or can_prove(duty.passes) else []
        else:
            _assign(duty, checker, passes, build, checker in named, has_input)
    return duty


def _assign(
    duty: Duty, checker: str, passes: Sequence[str], build: Build, is_named: bool, has_input: bool
) -> None:
    owners = {rule.name: owners_of(rule, build) for rule in rules_of(checker)}
    owned = {rule for rule in owners if set(owners[rule]) & set(passes)}
    ownerless = {rule.name for rule in rules_of(checker) if not rule.owners}
    earlier = passes_before(passes, build)
    passed = {rule for rule in owners if earlier.intersection(owners[rule])}
    if checker == "legality":
        duty.checkers += [checker] if has_input or owned else []
        duty.only_if_new |= set(owners)
    elif owned or (passed and has_input and not is_named):
        kept = ownerless | (passed if has_input else set())
        duty.checkers.append(checker)
        duty.only_if_new |= kept - owned
        duty.excused |= set(owners) - owned - kept
    elif is_named:
        duty.checkers.append(checker)  # asked for by name, though no pass run answers for it
    elif checker == "waits" and has_input:
        duty.checkers.append("obligations")


def owners_of(rule: Rule, build: Build) -> list[str]:
    major = build.version.major
    return [owner.name for owner in rule.owners if owner.since <= major <= owner.until]


def read_input(
    text: str, file: str, invocation: Invocation, build: Build, timeout: float
) -> Program:
    """A MIR input, numbered as `llc` numbers the registers, blocks and objects of its output."""
    try:
        program = read_mir(text, file, invocation.target)
        if all(map(_is_numbered_in_order, program.functions)):
            return program
    except InputError:
        pass  # llc reads more than the reader does: it infers register classes, for one
    printed = reprint(build, invocation, text, timeout)
    if printed.status:
        raise RefusedError(file, printed.stderr)
    return read_mir(printed.stdout, file, invocation.target)


def _is_numbered_in_order(function: Function) -> bool:
    labels = list(dict.fromkeys(block.label for block in function.blocks))
    objects = list(function.frame.objects)
    return (
        not function.virtual_registers
        and labels == [f"bb.{number}" for number in range(len(labels))]
        and objects == list(range(len(objects)))
    )


def tool_finding(stderr: str) -> Finding:
    """The finding for an `llc` that failed on an input that verifies."""
    rule, message = CRASH, "llc crashed on an input that verifies"
    if verifier_complaints(stderr):
        rule, message = VERIFIER, "LLVM's machine verifier rejects the output"
    return Finding(rule.name, Severity.ERROR, None, message, detail=complaint(stderr))


def result_of(
    judgement: Judgement,
    file: str,
    checkers: Sequence[str],
    after: Function,
    before: Function | None = None,
) -> Result:
    result = Result(
        file=file,
        function=after.name,
        mcpu=after.target.processor,
        verdict=judgement.verdict,
        findings=sorted(judgement.findings, key=lambda finding: -finding.rank),
        reason="\n".join(dict.fromkeys(map(str, judgement.doubts))),
        checkers=list(checkers),
        line=(before or after).line,
    )
    if judgement.findings:
        result.output, result.output_line = after.text, after.line
        if before:
            result.input, result.input_line = before.text, before.line
    return result
