"""Running passes on an input and judging the result, with no CHECK lines."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from pycheck.base.config import Config
from pycheck.base.errors import InputError, PycheckError
from pycheck.base.files import read_text
from pycheck.base.progress import few_collections
from pycheck.base.results import Result, Verdict
from pycheck.checks.rule import Judgement
from pycheck.isa.targets import DEFAULT_TRIPLE, parse_target
from pycheck.llvm.builds import Build
from pycheck.llvm.invocation import Invocation, parse_invocation
from pycheck.llvm.pipeline import complaint, reprint, verifier_complaints
from pycheck.llvm.process import Completed, run_tool
from pycheck.llvm.spelling import Inexpressible, require, translate, why_inexpressible
from pycheck.program.assembly import read_assembly
from pycheck.program.mir import read_mir
from pycheck.program.mir.documents import keep_functions
from pycheck.program.model import Function, Program
from pycheck.suite.verification import (
    Duty,
    duty_of,
    read_input,
    result_of,
    tool_finding,
    wait_policy,
)

_VERIFY = "-verify-machineinstrs"


@dataclass(frozen=True)
class Request:
    """What to run, and how to judge it."""

    mcpu: str
    passes: Sequence[str] = ()
    """Empty compiles LLVM IR whole."""
    mattr: str = ""
    triple: str = DEFAULT_TRIPLE
    flags: Sequence[str] = ()
    """Further arguments of `llc`."""
    checkers: Sequence[str] = ("all",)
    config: Config = field(default_factory=Config)

    @property
    def argv(self) -> list[str]:
        target = parse_target(self.mcpu, self.mattr, self.triple)
        run = [f"-run-pass={','.join(self.passes)}"] if self.passes else []
        flags = Invocation(self.triple, target.processor, target.mattr).target_flags
        return [*flags, *run, *self.flags]


def verify(path: Path, request: Request, build: Build) -> list[Result]:
    """A result for each function of a `.mir` or `.ll` file."""
    try:
        return verify_text(read_text(path), str(path), request, build)
    except InputError as error:
        return [_unjudged(str(path), request, build, error)]


def verify_text(text: str, file: str, request: Request, build: Build) -> list[Result]:
    """As `verify`; the suffix of `file` says what the text is.

    All functions go through one `llc` run, which is split only to find those that make it fail.
    """
    try:
        argv, notes = request.argv, tuple[str, ...]()
        if request.config.translate:
            translation = translate(build, argv, text)
            argv, text, notes = list(translation.argv), translation.text, translation.notes
        else:
            require(build, argv, text)
        with few_collections():
            results = list(_Job(file, text, argv, request, build).results())
    except PycheckError as error:
        return [_unjudged(file, request, build, error)]
    command = shlex.join([str(build.tool("llc")), *argv, file, "-o", "-"])
    for result in results:
        result.build, result.command, result.notes = build.name, command, list(notes)
    return results


def _unjudged(file: str, request: Request, build: Build, error: PycheckError) -> Result:
    verdict = Verdict.SKIPPED if isinstance(error, Inexpressible) else Verdict.ERROR
    return Result(
        file=file, mcpu=request.mcpu, build=build.name, verdict=verdict, reason=str(error)
    )


@dataclass
class _Job:
    file: str
    text: str
    argv: list[str]
    request: Request
    build: Build

    @cached_property
    def is_mir(self) -> bool:
        return not self.file.lower().endswith(".ll")

    @cached_property
    def invocation(self) -> Invocation:
        return parse_invocation(self.argv)

    @cached_property
    def duty(self) -> Duty:
        has_input = self.is_mir and bool(self.request.passes)
        return duty_of(self.request.checkers, self.invocation, self.build, has_input=has_input)

    def results(self) -> Iterator[Result]:
        if not self.is_mir:
            yield from self._compile_ir()
            return
        if not self.request.passes and not any("start-" in flag for flag in self.request.flags):
            raise InputError("is MIR, so say which passes to run with --pass", self.file)
        timeout = self.request.config.timeout
        program = read_input(self.text, self.file, self.invocation, self.build, timeout)
        if not program.functions:
            raise InputError("holds no machine function", self.file)
        yield from self._run_on(program, program.functions)

    def _llc(self, text: str, *flags: str) -> Completed:
        language = "-x=mir" if self.is_mir else "-x=ir"
        argv = [str(self.build.tool("llc")), *self.argv, language, *flags, "-o", "-"]
        done = run_tool(argv, input=text, timeout=self.request.config.timeout)
        if done.status and (reason := why_inexpressible(self.build, done.stderr)):
            raise Inexpressible(reason)
        return done

    def _said(self, done: Completed) -> str:
        return complaint(done.stderr).replace("<stdin>", self.file)

    def _read(self, output: str, like: Program | None = None) -> dict[str, Function]:
        file, target = f"the output for {self.file}", self.invocation.target
        if output.startswith("---"):
            program = read_mir(output, file, target, like)
        else:
            program = read_assembly(output, file, target)
        return {function.name: function for function in program.functions}

    def _judge(self, before: Function | None, after: Function) -> Judgement:
        before = before if self.request.passes else None
        return self.duty.judge(before, after, wait_policy(self.request.config.waits))

    def _compile_ir(self) -> Iterator[Result]:
        done = self._llc(self.text)
        if done.status and not _is_fatal(done):
            raise PycheckError(f"llc refuses {self.file}:\n{self._said(done)}")
        if done.status:
            name = re.search(r"on function '@([^']*)'", done.stderr)
            yield self._failure(name[1] if name else None, done)
            return
        if not (functions := self._read(done.stdout)):
            raise InputError("defines no function", self.file)
        for after in functions.values():
            result = result_of(self._judge(None, after), self.file, self.duty.checkers, after)
            result.line = None
            yield result

    def _run_on(self, program: Program, functions: Sequence[Function]) -> Iterator[Result]:
        is_whole = len(functions) == len(program.functions)
        text = self.text if is_whole else keep_functions(self.text, {f.name for f in functions})
        done = self._llc(text, _VERIFY)
        if not done.status:
            outputs = self._read(done.stdout, program)
            for before in functions:
                if not (after := outputs.get(before.name)):
                    raise PycheckError(f"llc printed no function {before.name} for {self.file}")
                judgement = self._judge(before, after)
                yield result_of(judgement, self.file, self.duty.checkers, after, before)
        elif len(functions) > 1 and _is_fatal(done):
            for part in _split(functions, done.stderr):
                yield from self._run_on(program, part)
        elif len(functions) > 1:
            raise PycheckError(f"llc refuses {self.file}:\n{self._said(done)}")
        else:
            yield self._explain_failure(program, functions[0], text, done)

    def _explain_failure(
        self, program: Program, before: Function, text: str, done: Completed
    ) -> Result:
        loaded = reprint(self.build, self.invocation, text, self.request.config.timeout)
        result = self._failure(before.name, done)
        result.line, result.input, result.input_line = before.line, before.text, before.line
        if loaded.status or not _is_fatal(done):
            refusal = "does not verify" if verifier_complaints(loaded.stderr) else "is refused"
            said = self._said(loaded if loaded.status else done)
            result.verdict, result.findings = Verdict.ERROR, []
            result.reason = f"{self.file}: the input {refusal}\n{said}"
        elif verifier_complaints(done.stderr) and not (unchecked := self._llc(text)).status:
            after = self._read(unchecked.stdout, program)[before.name]
            judgement = self._judge(before, after)
            judgement.findings += result.findings
            result = result_of(judgement, self.file, self.duty.checkers, after, before)
        return result

    def _failure(self, function: str | None, done: Completed) -> Result:
        return Result(
            file=self.file,
            function=function,
            mcpu=self.invocation.mcpu,
            verdict=Verdict.FAIL,
            findings=[tool_finding(done.stderr)],
        )


def _is_fatal(done: Completed) -> bool:
    """A crash or an abort, as opposed to a diagnostic about the input or the command."""
    return done.crashed or bool(verifier_complaints(done.stderr))


def _split(functions: Sequence[Function], stderr: str) -> list[Sequence[Function]]:
    """Halves, with the function that `llc` named, if it named one, by itself between them."""
    named = {*re.findall(r"on function '@([^']*)'", stderr), *verifier_complaints(stderr)}
    place = next((i for i, function in enumerate(functions) if function.name in named), None)
    if place is None:
        return [functions[: len(functions) // 2], functions[len(functions) // 2 :]]
    middle = (place + 1 + len(functions)) // 2
    cuts = [0, place, place + 1, middle, len(functions)]
    return [functions[start:end] for start, end in pairwise(cuts) if start < end]
