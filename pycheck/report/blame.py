"""The report of a blame."""

import shlex

from pycheck.base.results import Verdict
from pycheck.report.model import Conclusion, Report, Section
from pycheck.report.plain import plain_case
from pycheck.workflows.blame.locate import Culprit
from pycheck.workflows.blame.run import Blame, WrittenTest
from pycheck.workflows.outcomes import account, broken_rules


def blame_report(found: Blame, test: WrittenTest | None) -> Report:
    if not found.culprits:
        return Report(found.results, _nobody(found), {"pass": None})
    first, *others = found.culprits
    sections = [Section("The fault", code=plain_case(first.result)), _test(test, found)]
    if others:
        rows = [(one.result.function or "", str(one.stage), account(one.result)) for one in others]
        sections.append(Section("Other functions", table=(("function", "pass", "fault"), *rows)))
    extra = {"pass": first.stage.name, "test": str(test.path) if test else None}
    return Report(found.results, Conclusion(_charge(first), False, tuple(sections)), extra)


def _charge(culprit: Culprit) -> str:
    rules = ", ".join(sorted(broken_rules(culprit.result)))
    deed = "should have prevented" if culprit.was_there else "causes"
    where = f" in {culprit.result.function}" if culprit.result.function else ""
    return f"{culprit.stage} {deed} {rules}{where}"


def _test(test: WrittenTest | None, found: Blame) -> Section:
    if test is None:
        return Section("Test", "None was written: the input of this pass is not machine code.")
    outcome = (
        "It shows the fault with that pass alone."
        if test.reproduces
        else "It does NOT show the fault with that pass alone: MIR does not hold all that it used."
    )
    command = shlex.join(
        ["pycheck", "run", str(test.path), "--llvm", found.pipeline.source.build.name]
    )
    return Section("Test", f"Wrote {test.path}. {outcome}", code=command)


def _nobody(found: Blame) -> Conclusion:
    unsure = [result for result in found.cleared if result.verdict is not Verdict.PASS]
    sections = []
    if unsure:
        rows = [(result.function or "", account(result)) for result in unsure]
        sections.append(Section("Not understood", table=(("function", "why"), *rows)))
    if found.not_compared:
        sections.append(
            Section(
                "Passes whose output was not compared with their input",
                ", ".join(found.not_compared),
            )
        )
    title = f"No pass was found at fault on {', '.join({r.build or '': 0 for r in found.cleared})}"
    return Conclusion(title, not unsure, tuple(sections))
