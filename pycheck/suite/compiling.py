"""Runs the tool under test, or an `llc` that feeds it, and keeps what went in and came out."""

import os
from dataclasses import dataclass
from pathlib import Path

from pycheck.program.mir.documents import keep_functions
from pycheck.suite import tool_files
from pycheck.suite.adapter.shell import Exit, Shell
from pycheck.suite.commands import Command
from pycheck.suite.context import Context, Treatment
from pycheck.suite.faults import decode, encode
from pycheck.suite.trace import ToolRun, Trace
from pycheck.suite.translation import TAKES_A_PROCESSOR, Fitted, fit


@dataclass
class Compilation:
    context: Context
    shell: Shell
    tool: str | None
    """Its name, if it is one of the build's."""
    treatment: Treatment
    trace: Trace

    def run(self, command: Command, stdin: bytes) -> tuple[ToolRun, Exit]:
        """What the tool did, and what the rest of the line is to see: the same, in the test's
        own spelling."""
        given = tool_files.input_file(command, self.shell.cwd, self.context.source.path)
        code = self.shell.read(given) if given else stdin
        fitted = self._fit(command, given, code)
        command, copy = fitted.command, None
        if given and fitted.code != code:
            copy = self._write_copy(given, fitted.code)
            command = tool_files.with_input(command, given, copy)
        done, output = self._execute(command, stdin if given else fitted.code)
        if fitted.translation:
            if self.tool == "llc" and (seen := self._output(command, done)) and b"\0" not in seen:
                respelt = fitted.translation.restore(decode(seen))
                respelt = respelt.replace(copy, given) if copy and given else respelt
                done = self._deliver(command, done, encode(respelt))
            self.trace.notes = list(dict.fromkeys([*self.trace.notes, *fitted.translation.notes]))
        return ToolRun(command, fitted.code, given or "", output), done

    def _fit(self, command: Command, given: str | None, code: bytes) -> Fitted:
        context = self.context
        if self.tool == "llc":
            command = tool_files.with_named_output(command, given, context.scratch)
        if self.treatment.left_out and given == str(context.source.path):
            kept = set(context.source.outline.names) - self.treatment.left_out
            code = encode(keep_functions(context.source.text, kept))
        if not self.treatment.is_fitted or self.tool not in TAKES_A_PROCESSOR:
            return Fitted(command, code)
        translating = context.options.config.translate
        return fit(command, code, context.toolbox.build, translating=translating)

    def _write_copy(self, given: str, code: bytes) -> str:
        copy = self.context.scratch.with_name("translated") / Path(given).name
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(code)
        self.trace.translated[str(copy)] = code
        return str(copy)

    def _execute(self, command: Command, stdin: bytes) -> tuple[Exit, bytes | None]:
        if self.treatment.output is not None:
            return self._deliver(command, Exit(0), self.treatment.output), self.treatment.output
        done = self.context.cache.run(self.shell, command, self.tool, stdin)
        apart = tool_files.without_merged_stderr(command)
        # `2>&1` mixes messages into the code, so code that is to be read is made once more.
        is_mixed = apart != command and not done.status and not tool_files.output_file(command)
        if is_mixed and self.treatment.is_read:
            return done, self.context.cache.run(self.shell, apart, self.tool, stdin).stdout
        return done, self._output(command, done)

    def _output(self, command: Command, done: Exit) -> bytes | None:
        name = tool_files.output_file(command)
        if name is None:
            return done.stdout
        return self.shell.read(name) if (self.shell.cwd / name).is_file() else None

    def _deliver(self, command: Command, done: Exit, output: bytes) -> Exit:
        """Puts `output` where the command's own went."""
        name = tool_files.output_file(command)
        if name is None:
            return Exit(done.status, output, done.stderr)
        if name != os.devnull:
            (self.shell.cwd / name).write_bytes(output)
        return done
