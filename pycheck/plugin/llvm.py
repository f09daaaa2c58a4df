"""What the `llvm` fixture hands to a test."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from textwrap import dedent
from typing import TypedDict, Unpack

import pytest
from msgspec.structs import replace
from packaging.version import Version

from pycheck.base.errors import PycheckError, did_you_mean
from pycheck.base.files import read_text
from pycheck.base.results import Finding, Result, Verdict
from pycheck.checks.query import Query
from pycheck.llvm.builds import Build
from pycheck.llvm.pipeline import complaint
from pycheck.llvm.process import run_tool
from pycheck.llvm.spelling import Inexpressible, why_inexpressible
from pycheck.plugin.outcomes import RESULTS, blank_result
from pycheck.program.query import QueryError
from pycheck.suite.adapter.shell import Exit
from pycheck.suite.commands import Command
from pycheck.suite.directives import parse_checkers
from pycheck.suite.faults import decode, encode, fault_of, objection_to
from pycheck.suite.options import RunOptions
from pycheck.suite.reading import Reading, is_mir
from pycheck.suite.trace import ToolRun, Trouble
from pycheck.suite.translation import fit
from pycheck.suite.verification import tool_finding
from pycheck.workflows.verify import Request, verify_text


class CrashError(Exception):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


class LlcOptions(TypedDict, total=False):
    mattr: str
    triple: str
    flags: Sequence[str]


@dataclass(frozen=True)
class Output:
    """What `llc` printed. `output["f"]` is the query API over the function `f`."""

    text: str
    functions: dict[str, Query]

    def __getitem__(self, name: str) -> Query:
        if name not in self.functions:
            hint = did_you_mean(name, self.functions)
            raise QueryError(f"the output has no function '{name}'{hint}")
        return self.functions[name]

    @property
    def function(self) -> Query:
        """The only one."""
        if len(self.functions) != 1:
            raise QueryError(f"the output has {len(self.functions)} functions, not one")
        return next(iter(self.functions.values()))


class Llvm:
    """`code` is MIR or LLVM IR, as text or as a path. `passes` are joined by commas, or listed."""

    def __init__(self, build: Build, options: RunOptions, item: pytest.Item) -> None:
        self.build = build
        self._options = options
        self._item = item

    @property
    def name(self) -> str:
        return self.build.name

    @property
    def version(self) -> Version:
        return self.build.version

    def run(
        self,
        code: str | Path,
        passes: str | Sequence[str] = (),
        *,
        mcpu: str,
        **llc: Unpack[LlcOptions],
    ) -> Output:
        """Runs the passes, or with none all of `llc`. Under `--verify` it also verifies."""
        if self._options.verify:
            self.verify(code, passes, mcpu=mcpu, **llc)
        text, config = _text_of(code), self._options.config
        argv = Request(mcpu, _listed(passes), **llc).argv
        language = "-x=mir" if is_mir(text) else "-x=ir"
        command = Command((str(self.build.tool("llc")), *argv, language, "-o", "-"))
        fitted = fit(command, encode(text), self.build, translating=config.translate)
        done = run_tool(fitted.command.words, input=decode(fitted.code), timeout=config.timeout)
        tool = ToolRun(fitted.command, fitted.code, "", encode(done.stdout))
        ended = Exit(done.status, stderr=encode(done.stderr))
        if fault := fault_of(command, ended, is_llvm=True, feeds_another=True):
            if lack := why_inexpressible(self.build, done.stderr):
                raise Inexpressible(lack)
            crashed = fault.trouble is Trouble.CRASHED
            if crashed and not objection_to(tool, self.build, config.timeout):
                raise CrashError(tool_finding(done.stderr))
            raise PycheckError(f"llc refuses the input\n{complaint(done.stderr)}")
        reading = Reading(tool, mcpu, self.build, config.timeout)
        queries = {
            name: Query(function, partial(reading.original, name))
            for name, function in reading.outputs.items()
        }
        return Output(done.stdout, queries)

    def verify(
        self,
        code: str | Path,
        passes: str | Sequence[str] = (),
        *,
        mcpu: str,
        checkers: str | Sequence[str] = "all",
        **llc: Unpack[LlcOptions],
    ) -> list[Result]:
        """As `pycheck verify`. The results become the test's own, and decide it at its end."""
        text, config = _text_of(code), self._options.config
        chosen = parse_checkers(",".join(_listed(checkers)))
        request = Request(mcpu, _listed(passes), checkers=chosen, config=config, **llc)
        file = "input.mir" if is_mir(text) else "input.ll"
        results = verify_text(
            text, str(code) if isinstance(code, Path) else file, request, self.build
        )
        self.record(results)
        return results

    def record(self, results: Sequence[Result]) -> None:
        """Makes results from any part of pycheck's API this test's own."""
        test = blank_result(self._item, Verdict.PASS)
        for result in results:
            name = f"{test.function}::{result.function}" if result.function else test.function
            own = replace(result, file=test.file, function=name, line=test.line, build=self.name)
            self._item.stash.setdefault(RESULTS, []).append(own)


def _text_of(code: str | Path) -> str:
    return read_text(code) if isinstance(code, Path) else dedent(code)


def _listed(names: str | Sequence[str]) -> list[str]:
    return names.replace(",", " ").split() if isinstance(names, str) else list(names)
