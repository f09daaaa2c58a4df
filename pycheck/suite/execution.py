"""Executes a test's RUN lines, and records what happened to each run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest

from pycheck.base.errors import PycheckError
from pycheck.llvm.process import ToolTimeoutError
from pycheck.llvm.spelling import Inexpressible, why_inexpressible
from pycheck.suite import tool_files
from pycheck.suite.adapter.shell import Exit, Shell
from pycheck.suite.checking import Checking
from pycheck.suite.commands import Command, Expect, Pipeline, RunLine
from pycheck.suite.compiling import Compilation
from pycheck.suite.context import Context, Treatment
from pycheck.suite.faults import decode, fault_of, unknown_processor
from pycheck.suite.filecheck import Mismatches
from pycheck.suite.plan import Run
from pycheck.suite.trace import Fault, Trace, Trouble
from pycheck.suite.translation import TAKES_A_PROCESSOR


@dataclass
class Execution:
    """One pass over a script, in one shell."""

    context: Context
    shell: Shell
    treatments: Mapping[int, Treatment]
    """By run."""

    def run(self, lines: Iterable[tuple[RunLine, Run]]) -> dict[int, Trace]:
        """A line that reads what a skipped one would have written is skipped too."""
        traces: dict[int, Trace] = {}
        never_made: dict[str, Fault] = {}
        for line, run in lines:
            trace = traces.setdefault(run.number, Trace(self.treatments[run.number].left_out))
            files = line.files_in(self.context.scratch)
            read = files.difference(filter(None, map(tool_files.output_file, line.commands)))
            inherited = next((never_made[file] for file in read if file in never_made), None)
            trace.fault = trace.fault or inherited or self._line(line, run, trace)
            if trace.fault and trace.fault.trouble is Trouble.SKIPPED:
                never_made |= dict.fromkeys(files - read, trace.fault)
            else:
                never_made = {file: why for file, why in never_made.items() if file not in files}
        return traces

    def _line(self, line: RunLine, run: Run, trace: Trace) -> Fault | None:
        if line.unconfigured:
            where = "set it under [tool.pycheck.substitutions]"
            return Fault(Trouble.SKIPPED, f"{line.unconfigured[0]} is not configured: {where}")
        outcome: Fault | Mismatches | None = None
        for pipeline, following in zip_longest(line.pipelines, line.pipelines[1:]):
            if pipeline.joiner == ("&&" if outcome else "||"):
                continue
            try:
                outcome = self._pipeline(pipeline, run, trace)
            except PycheckError as error:
                return _fault_from(error)
            if isinstance(outcome, Fault) and _ends_the_line(outcome):
                is_provided_for = following is not None and following.joiner == "||"
                if not (is_provided_for and outcome.trouble is Trouble.CRASHED):
                    return outcome
        if isinstance(outcome, Mismatches):
            trace.mismatches.merge(outcome)
            return None
        return outcome

    def _pipeline(self, pipeline: Pipeline, run: Run, trace: Trace) -> Fault | Mismatches | None:
        stdin, lack = b"", None
        for command in pipeline.commands:
            is_last = command is pipeline.commands[-1]
            tool = self.context.toolbox.llvm_tool(command, self.context.folder.tools)
            done = self._command(command, tool, stdin, run, trace)
            fault = fault_of(command, done, tool is not None, feeds_another=not is_last)
            if tool in TAKES_A_PROCESSOR:
                fault = self._processor_fault(trace.ran[id(command)], done, run, trace) or fault
            if tool == "llc" and done.status:
                said = decode(done.stderr or done.stdout)
                lack = why_inexpressible(self.context.toolbox.build, said)
            if fault and tool == "llc" and (misnamed := _misnamed_mir(command)):
                fault = replace(fault, message=f"{fault.message}: {misnamed}")
            if fault and lack:
                return Fault(Trouble.SKIPPED, lack)
            if tool == "FileCheck" and done.status == 1 and _is_mismatch(command, fault):
                return Checking(self.context, self.shell, command, stdin, trace).mismatches(done)
            if fault and (is_last or self.context.folder.pipefail or _ends_the_line(fault)):
                return replace(fault, of_tool=command is run.tool)
            stdin = done.stdout
        return None

    def _processor_fault(self, ran: Command, done: Exit, run: Run, trace: Trace) -> Fault | None:
        fault = unknown_processor(ran, done, self.context.toolbox.build, self.context.source.text)
        if fault and self.treatments[run.number].takes_any_processor:
            trace.warning = f"{fault.message}, so the code that was checked is for none"
            return None
        return fault

    def _command(
        self, command: Command, tool: str | None, stdin: bytes, run: Run, trace: Trace
    ) -> Exit:
        resolved = trace.ran[id(command)] = self.context.toolbox.resolve(command, tool)
        if tool == "FileCheck":
            return Checking(self.context, self.shell, command, stdin, trace).run()
        if command is not run.tool and tool != "llc":
            return self.context.cache.run(self.shell, resolved, tool, stdin)
        treatment = self.treatments[run.number]
        if command is not run.tool:
            treatment = replace(treatment, is_read=False, output=None)
        compilation = Compilation(self.context, self.shell, tool, treatment, trace)
        ran, done = compilation.run(resolved, stdin)
        trace.ran[id(command)] = ran.command
        trace.tool = ran if command is run.tool else trace.tool
        return done


def _is_mismatch(filecheck: Command, fault: Fault | None) -> bool:
    return filecheck.expect is Expect.SUCCESS and bool(fault) and not _ends_the_line(fault)


def _ends_the_line(fault: Fault | None) -> bool:
    """What a later command must not hide."""
    return fault is not None and fault.trouble in (
        Trouble.CRASHED,
        Trouble.CANNOT_RUN,
        Trouble.SKIPPED,
    )


def _fault_from(error: PycheckError) -> Fault:
    if isinstance(error, Inexpressible):
        return Fault(Trouble.SKIPPED, str(error))
    trouble = Trouble.TIMED_OUT if isinstance(error, ToolTimeoutError) else Trouble.CANNOT_RUN
    return Fault(trouble, str(error))


def _misnamed_mir(llc: Command) -> str:
    words = (word for word in llc.words if word.lower().endswith(".mir"))
    is_misnamed = any(not word.endswith(".mir") for word in words) and not llc.values("x")
    return "it reads a file as MIR only if its name ends in .mir, in lower case" * is_misnamed
