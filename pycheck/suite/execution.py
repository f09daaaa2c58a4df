"""Executes a test's RUN lines, and records what happened to each run."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from pycheck.base.errors import PycheckError
from pycheck.llvm.process import ToolTimeoutError
from pycheck.llvm.spelling import Inexpressible, why_inexpressible
from pycheck.suite import tool_files
from pycheck.suite.adapter.config import Folder
from pycheck.suite.adapter.shell import Exit, Shell
from pycheck.suite.command_cache import CommandCache
from pycheck.suite.commands import Command, Expect, Pipeline, RunLine
from pycheck.suite.faults import decode, encode, fault_of, unknown_processor
from pycheck.suite.filecheck import CheckFile, Mismatches, whole_complaint
from pycheck.suite.plan import Run, check_prefixes
from pycheck.suite.source import Source
from pycheck.suite.tools import Toolbox
from pycheck.suite.trace import Fault, ToolRun, Trace, Trouble
from pycheck.suite.translation import Fitted, fit

TAKES_A_PROCESSOR = ("llc", "opt", "llvm-mc")


@dataclass
class Execution:
    """One pass over a script, in one shell."""

    source: Source
    folder: Folder
    toolbox: Toolbox
    shell: Shell
    cache: CommandCache
    scratch: Path
    translate: bool
    adapted: Collection[int] = ()
    """The runs that are first fitted to the build; the others run as written."""
    judged: Collection[int] = ()
    """The runs whose output is read as code, and so must be free of messages."""
    outputs: Mapping[int, bytes] = field(default_factory=dict)
    """Stands in for the tool's output, by run."""

    def run(self, lines: Iterable[tuple[RunLine, Run]]) -> dict[int, Trace]:
        traces: dict[int, Trace] = {}
        for line, run in lines:
            trace = traces.setdefault(run.number, Trace())
            if trace.fault is None:
                trace.fault = self._line(line, run, trace)
        return traces

    def _line(self, line: RunLine, run: Run, trace: Trace) -> Fault | None:
        if line.unconfigured:
            where = "set it under [tool.pycheck.substitutions]"
            return Fault(Trouble.SKIPPED, f"{line.unconfigured[0]} is not configured: {where}")
        outcome: Fault | Mismatches | None = None
        for pipeline in line.pipelines:
            if pipeline.joiner == ("&&" if outcome else "||"):
                continue
            try:
                outcome = self._pipeline(pipeline, run, trace)
            except PycheckError as error:
                return _fault_from(error)
            if isinstance(outcome, Fault) and _ends_the_line(outcome):
                return outcome
        if isinstance(outcome, Mismatches):
            trace.mismatches.merge(outcome)
            return None
        return outcome

    def _pipeline(self, pipeline: Pipeline, run: Run, trace: Trace) -> Fault | Mismatches | None:
        stdin, lack = b"", None
        for command in pipeline.commands:
            is_last = command is pipeline.commands[-1]
            tool = self.toolbox.llvm_tool(command, self.folder.tools)
            done = self._command(command, tool, stdin, run, trace)
            fault = fault_of(command, done, tool is not None, feeds_another=not is_last)
            if tool in TAKES_A_PROCESSOR:
                build, ran = self.toolbox.build, trace.ran[id(command)]
                fault = unknown_processor(ran, done, build, self.source.text) or fault
                if done.status and tool == "llc":
                    lack = why_inexpressible(build, decode(done.stderr or done.stdout))
            if fault and lack:
                return Fault(Trouble.SKIPPED, lack)
            if tool == "FileCheck" and done.status == 1 and _is_mismatch(command, fault):
                return self._mismatches(command, done, stdin)
            if fault and (is_last or self.folder.pipefail or _ends_the_line(fault)):
                return replace(fault, of_tool=command is run.tool)
            stdin = done.stdout
        return None

    def _command(
        self, command: Command, tool: str | None, stdin: bytes, run: Run, trace: Trace
    ) -> Exit:
        resolved = trace.ran[id(command)] = self.toolbox.resolve(command, tool)
        if tool == "FileCheck":
            trace.filecheck = self.toolbox.filecheck_for(self.source.text).origin
            trace.checked.append((command, decode(self._checked(command, stdin))))
        if command is not run.tool and tool != "llc":
            return self.cache.run(self.shell, resolved, tool, stdin)
        return self._compile(command, resolved, tool, stdin, run, trace)

    def _compile(
        self,
        written: Command,
        command: Command,
        tool: str | None,
        stdin: bytes,
        run: Run,
        trace: Trace,
    ) -> Exit:
        """Runs the tool under test, or an `llc` that feeds it."""
        given = tool_files.input_file(command, self.shell.cwd, self.source.path)
        code = self._read(given) if given else stdin
        if tool == "llc":
            command = tool_files.with_named_output(command, given, self.scratch)
        fitted = Fitted(command, code)
        if run.number in self.adapted and tool in TAKES_A_PROCESSOR:
            fitted = fit(command, code, self.toolbox.build, translating=self.translate)
        command, copy = fitted.command, None
        if given and fitted.code != code:
            copy = self._write_translated(given, fitted.code, trace)
            command = tool_files.with_input(command, given, copy)
        stdin = stdin if given else fitted.code
        trace.ran[id(written)] = command
        if written is run.tool and run.number in self.outputs:
            done = self._deliver(command, Exit(0), self.outputs[run.number])
        else:
            done = self.cache.run(self.shell, command, tool, stdin)
        output = self._output(command, done)
        if written is run.tool:
            alone = self._without_messages(command, tool, stdin, run, done)
            trace.tool = ToolRun(command, fitted.code, given or "", alone or output)
        if fitted.translation and tool == "llc" and output and b"\0" not in output:
            respelt = fitted.translation.restore(decode(output))
            respelt = respelt.replace(copy, given) if copy and given else respelt
            done = self._deliver(command, done, encode(respelt))
        if fitted.translation:
            trace.notes = list(dict.fromkeys([*trace.notes, *fitted.translation.notes]))
        return done

    def _write_translated(self, given: str, code: bytes, trace: Trace) -> str:
        copy = self.scratch.with_name("translated") / Path(given).name
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(code)
        trace.translated[str(copy)] = code
        return str(copy)

    def _read(self, name: str) -> bytes:
        try:
            return (self.shell.cwd / name).read_bytes()
        except OSError as error:
            raise PycheckError(f"cannot read {name}: {error.strerror}") from error

    def _output(self, command: Command, done: Exit) -> bytes | None:
        name = tool_files.output_file(command)
        if name is None:
            return done.stdout
        return self._read(name) if (self.shell.cwd / name).is_file() else None

    def _deliver(self, command: Command, done: Exit, output: bytes) -> Exit:
        """Puts `output` where the command's own went."""
        name = tool_files.output_file(command)
        if name is None:
            return Exit(done.status, output, done.stderr)
        if name != os.devnull:
            (self.shell.cwd / name).write_bytes(output)
        return done

    def _without_messages(
        self, command: Command, tool: str | None, stdin: bytes, run: Run, done: Exit
    ) -> bytes | None:
        """`2>&1` mixes messages into the code, so code that is to be judged is made once more."""
        apart = tool_files.without_merged_stderr(command)
        if apart == command or done.status or tool_files.output_file(command):
            return None
        if run.number not in self.judged or run.number in self.outputs:
            return None
        return self.cache.run(self.shell, apart, tool, stdin).stdout

    def _checked(self, filecheck: Command, stdin: bytes) -> bytes:
        name = [filecheck.redirected("<") or "-", *filecheck.values("input-file")][-1]
        return stdin if name == "-" else self._read(name)

    def _mismatches(self, command: Command, done: Exit, stdin: bytes) -> Mismatches:
        checked = decode(self._checked(command, stdin))
        said, test = decode(done.stderr or done.stdout), str(self.source.path)
        if test not in command.words or test in command.values("input-file"):
            return Mismatches({None: [whole_complaint(said, checked)]})
        copy = self.scratch.parent / f"checks{self.source.path.suffix}"
        again = tool_files.with_input(command, test, str(copy))
        if not self.toolbox.program("FileCheck").is_filecheck_package:
            again = replace(again, words=(*again.words, "--allow-unused-prefixes=true"))

        def rerun(checks: str) -> str:
            copy.write_bytes(encode(checks))
            done = self.shell.run(self.toolbox.resolve(again, "FileCheck"), stdin)
            return decode(done.stderr or done.stdout) if done.status else ""

        checks = CheckFile(self.source.text, self.source.outline, check_prefixes(command))
        return checks.attribute(said, checked, rerun)


def _is_mismatch(filecheck: Command, fault: Fault | None) -> bool:
    return filecheck.expect is Expect.SUCCESS and bool(fault) and not _ends_the_line(fault)


def _ends_the_line(fault: Fault | None) -> bool:
    """Neither `||` nor a later command may hide these."""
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
