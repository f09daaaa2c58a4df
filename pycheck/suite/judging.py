"""From what happened in one run to a result for each function."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from pycheck.base.errors import PycheckError
from pycheck.base.results import Finding, Result, Severity, Side, Verdict
from pycheck.checks.run_rules import COMMAND, CRASH, NO_SUCH_PROCESSOR, TOOL_FAILED, VERIFIER
from pycheck.llvm.builds import Build
from pycheck.llvm.pipeline import complaint, verifier_complaints
from pycheck.suite.directives import Directives
from pycheck.suite.faults import decode, objection_to
from pycheck.suite.options import RunOptions
from pycheck.suite.outline import or_whole_file, outline
from pycheck.suite.plan import Run
from pycheck.suite.source import Source
from pycheck.suite.trace import Fault, Trace, Trouble
lazy from pycheck.suite.meaning import Meaning
lazy from pycheck.suite.reading import Reading

_GRAVITY = (Verdict.PASS, Verdict.SKIPPED, Verdict.INCONCLUSIVE, Verdict.FAIL, Verdict.ERROR)
_LONGEST_MESSAGE = 40


@dataclass
class Judge:
    source: Source
    run: Run
    trace: Trace
    code: Reading | None
    """The tool's output, if it is to be read as code."""
    directives: Directives
    """Those that apply to this run."""
    build: Build
    options: RunOptions

    def results(self) -> list[Result]:
        """They lack what all the results of a run share, such as its number and command."""
        fault = self.trace.fault
        if not self._subjects:
            return []
        if fault and fault.trouble is not Trouble.CHECK_FAILED:
            return self._stopped(fault)
        results = {name: _result(name, Verdict.PASS) for name in self._subjects}
        if fault:
            for result in results.values():
                _add(result, _result(None, Verdict.FAIL, self._finding(COMMAND.name, fault)))
        for other in [*self._meaning(), *self._mismatches()]:
            if (name := other.function) is None or self._takes_part(name):
                _add(results.setdefault(name, _result(name, Verdict.PASS)), other)
        if len(results) > 1 and None in results and results[None].verdict is Verdict.PASS:
            del results[None]
        if message := self.trace.warning:
            next(iter(results.values())).findings.append(self._warning(message))
        if self.code and self.options.keep_output:
            _keep_output(results, self.code)
        return list(results.values())

    @cached_property
    def _functions(self) -> list[str]:
        """Those of the tool's input, which `split-file` or `sed` may have made of the test."""
        tool = self.trace.tool
        if not tool or tool.input_name == str(self.source.path) or b"\0" in tool.input:
            return self.source.outline.names
        suffix = Path(tool.input_name).suffix
        found = outline(decode(tool.input), suffix).names
        return found or outline(decode(tool.input), self.source.path.suffix).names

    @property
    def _subjects(self) -> list[str | None]:
        return list(filter(self._takes_part, or_whole_file(self._functions)))

    def _takes_part(self, function: str | None) -> bool:
        return self.options.chooses(function) and function not in self.trace.left_out

    def _mismatches(self) -> list[Result]:
        found = self.trace.mismatches
        reason = "FileCheck stopped at an earlier error, before this function's checks"
        return [
            *(_result(name, Verdict.FAIL, *findings) for name, findings in found.findings.items()),
            *(
                _result(name, Verdict.INCONCLUSIVE, reason=reason)
                for name in sorted(found.unreached.difference(found.findings))
            ),
        ]

    def _meaning(self) -> list[Result]:
        if self.code is None:
            return []
        meaning = Meaning(self.source, self.code, self.directives, self.options)
        results = list(meaning.results([name for name in self._subjects if name]))
        if sum(any(c.name == "llc" for c in p.commands) for p in self.run.lead.pipelines) > 1:
            reason = "only the last llc of a RUN line is judged: give each its own line"
            results += [_result(r.function, Verdict.INCONCLUSIVE, reason=reason) for r in results]
        return results

    def _stopped(self, fault: Fault) -> list[Result]:
        said = _shortened(complaint(fault.said))
        if fault.trouble is Trouble.TOOL_FAILED:
            return [_result(None, Verdict.FAIL, self._finding(TOOL_FAILED.name, fault))]
        if fault.trouble is Trouble.CRASHED:
            tool, timeout = self.trace.tool if fault.of_tool else None, self.options.config.timeout
            objection = objection_to(tool, self.build, timeout) if tool else ""
            if not objection and verifier_complaints(fault.said):
                rejected = replace(fault, message="LLVM's machine verifier rejects the output")
                return [_result(None, Verdict.FAIL, self._finding(VERIFIER.name, rejected))]
            if not objection:
                return [_result(None, Verdict.FAIL, self._finding(CRASH.name, fault))]
            fault, said = Fault(Trouble.REFUSED, "the input does not verify"), _shortened(objection)
        verdict = Verdict.SKIPPED if fault.trouble is Trouble.SKIPPED else Verdict.ERROR
        reason = f"{fault.message}\n{said}".strip()
        return [_result(name, verdict, reason=reason) for name in self._subjects]

    def _warning(self, message: str) -> Finding:
        line = self.run.lead.line
        return Finding(NO_SUCH_PROCESSOR.name, Severity.WARNING, line, message, side=Side.TEST)

    def _finding(self, rule: str, fault: Fault) -> Finding:
        detail = _shortened(complaint(fault.said))
        line = self.run.lead.line
        return Finding(rule, Severity.ERROR, line, fault.message, detail=detail, side=Side.TEST)


def _result(function: str | None, verdict: Verdict, *findings: Finding, reason: str = "") -> Result:
    return Result(file="", function=function, verdict=verdict, findings=[*findings], reason=reason)


def _add(result: Result, other: Result) -> None:
    result.verdict = max(result.verdict, other.verdict, key=_GRAVITY.index)
    result.findings += other.findings
    result.reason = "\n".join(filter(None, [result.reason, other.reason]))
    result.checkers += other.checkers
    result.mcpu = result.mcpu or other.mcpu
    if other.output:
        result.output, result.output_line = other.output, other.output_line
        result.input, result.input_line = other.input, other.input_line


def _keep_output(results: dict[str | None, Result], code: Reading) -> None:
    try:
        outputs = code.outputs
    except PycheckError:
        outputs = {}
    for name, result in results.items():
        if name in outputs:
            result.output, result.output_line = outputs[name].text, outputs[name].line
        else:
            result.output = decode(code.tool.output or b"")


def _shortened(said: str) -> str:
    lines = said.split("\n")
    if len(lines) <= _LONGEST_MESSAGE:
        return said
    half = _LONGEST_MESSAGE // 2
    return "\n".join([*lines[:half], f"... {len(lines) - 2 * half} more lines", *lines[-half:]])
