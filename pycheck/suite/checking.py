"""Runs one FileCheck command, and finds out whose checks failed."""

from dataclasses import dataclass, replace
from functools import cached_property

from pycheck.suite.adapter.shell import Exit, Shell
from pycheck.suite.commands import Command, Expect
from pycheck.suite.context import Context
from pycheck.suite.faults import decode, encode
from pycheck.suite.filecheck import CheckFile, Mismatches, whole_complaint
from pycheck.suite.plan import check_prefixes
from pycheck.suite.tool_files import with_input
from pycheck.suite.trace import Trace


@dataclass
class Checking:
    context: Context
    shell: Shell
    command: Command
    """As written."""
    stdin: bytes
    trace: Trace

    def run(self) -> Exit:
        context = self.context
        self.trace.filecheck = context.toolbox.filecheck_for(context.source.text).origin
        self.trace.checked.append((self.command, self._checked))
        if not context.options.filecheck:
            return Exit(int(self.command.expect is not Expect.SUCCESS))
        if self.trace.left_out and self._checks_are_the_tests:
            return self._run_with(self._checks.text) if self._checks.checks else Exit(0)
        resolved = context.toolbox.resolve(self.command, "FileCheck")
        return context.cache.run(self.shell, resolved, "FileCheck", self.stdin)

    def mismatches(self, failed: Exit) -> Mismatches:
        if not self._checks_are_the_tests:
            return Mismatches({None: [whole_complaint(_complaint(failed), self._checked)]})
        return self._checks.attribute(
            _complaint(failed), self._checked, lambda checks: _complaint(self._run_with(checks))
        )

    @cached_property
    def _checked(self) -> str:
        name = [self.command.redirected("<") or "-", *self.command.values("input-file")][-1]
        return decode(self.stdin if name == "-" else self.shell.read(name))

    @property
    def _checks_are_the_tests(self) -> bool:
        test = str(self.context.source.path)
        return test in self.command.words and test not in self.command.values("input-file")

    @cached_property
    def _checks(self) -> CheckFile:
        source, prefixes = self.context.source, check_prefixes(self.command)
        whole = CheckFile(source.text, source.outline, prefixes)
        lines = {n for n, check in whole.checks.items() if check.function in self.trace.left_out}
        return CheckFile(whole.without(lines), source.outline, prefixes) if lines else whole

    def _run_with(self, checks: str) -> Exit:
        source, toolbox = self.context.source, self.context.toolbox
        copy = self.context.scratch.with_name(f"checks{source.path.suffix}")
        copy.write_bytes(encode(checks))
        command = with_input(self.command, str(source.path), str(copy))
        if not toolbox.program("FileCheck").is_filecheck_package:
            command = replace(command, words=(*command.words, "--allow-unused-prefixes=true"))
        resolved = toolbox.resolve(command, "FileCheck")
        return self.context.cache.run(self.shell, resolved, "FileCheck", self.stdin)


def _complaint(done: Exit) -> str:
    return decode(done.stderr or done.stdout) if done.status else ""
