"""Running passes on an input and judging the result, with no CHECK lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from pycheck.base.config import Config
from pycheck.base.errors import InputError, PycheckError
from pycheck.base.files import read_text
from pycheck.base.progress import few_collections
from pycheck.base.results import Finding, Result, Verdict
from pycheck.checks.rule import Judgement
from pycheck.isa.targets import DEFAULT_TRIPLE, parse_target
from pycheck.llvm.builds import Build
from pycheck.llvm.invocation import Invocation
from pycheck.llvm.pipeline import is_fatal, verifier_complaints
from pycheck.llvm.process import Completed
from pycheck.llvm.spelling import Inexpressible
from pycheck.program.mir.documents import function_lines, keep_functions
from pycheck.program.model import Function, Program
from pycheck.suite.verification import (
    Duty,
    RefusedError,
    duty_of,
    read_input,
    result_of,
    tool_finding,
)
from pycheck.workflows.compilation import Compilation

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
    """A result for each function of a file of MIR or IR."""
    try:
        return verify_text(read_text(path), str(path), request, build, keep_translation=True)
    except InputError as error:
        return [_unjudged(str(path), request, build, error)]


def verify_text(
    text: str, file: str, request: Request, build: Build, *, keep_translation: bool = False
) -> list[Result]:
    """As `verify`. The results' command reads `file`, unless a translated copy is kept for it.

    All functions go through one `llc` run, which is split only to find those that make it fail.
    """
    try:
        source = Compilation.of(text, file, request.argv, build, request.config)
        with few_collections():
            results = list(_Job(source, request).results())
    except PycheckError as error:
        return [_unjudged(file, request, build, error)]
    command = source.command(source.argv, source.file_for_llc if keep_translation else file)
    for result in results:
        result.build, result.command, result.notes = build.name, command, list(source.notes)
    return results


def _unjudged(file: str, request: Request, build: Build, error: PycheckError) -> Result:
    verdict = Verdict.SKIPPED if isinstance(error, Inexpressible) else Verdict.ERROR
    return Result(
        file=file, mcpu=request.mcpu, build=build.name, verdict=verdict, reason=str(error)
    )


@dataclass
class _Job:
    source: Compilation
    request: Request

    @property
    def file(self) -> str:
        return self.source.file

    @cached_property
    def duty(self) -> Duty:
        has_input = self.source.is_mir and bool(self.request.passes)
        return duty_of(
            self.request.checkers, self.source.invocation, self.source.build, has_input=has_input
        )

    def results(self) -> Iterator[Result]:
        if not self.source.is_mir:
            yield from self._compile_ir()
            return
        if not self.request.passes and not any("start-" in flag for flag in self.request.flags):
            raise InputError("is MIR, so say which passes to run with --pass", self.file)
        if not (lines := function_lines(self.source.text, self.file)):
            raise InputError("holds no machine function", self.file)
        for result in self._run_on(list(lines), self.source.text):
            result.line = lines[str(result.function)]
            yield result

    def _llc(self, text: str, *flags: str) -> Completed:
        return self.source.llc(*self.source.argv, *flags, text=text)

    def _read(self, output: str, like: Program | None = None) -> dict[str, Function]:
        return {each.name: each for each in self.source.read_output(output, like).functions}

    def _judge(self, before: Function | None, after: Function) -> Judgement:
        before = before if self.request.passes else None
        return self.duty.judge(before, after, self.request.config.waits)

    def _compile_ir(self) -> Iterator[Result]:
        done = self._llc(self.source.text)
        if done.status and not is_fatal(done):
            raise RefusedError(self.file, done.stderr)
        if done.status:
            yield self._failure(min(_functions_named(done.stderr), default=None), done)
            return
        if not (functions := self._read(done.stdout)):
            raise InputError("defines no function", self.file)
        for after in functions.values():
            result = result_of(self._judge(None, after), self.file, self.duty.checkers, after)
            result.line = None
            yield result

    def _run_on(self, names: Sequence[str], text: str) -> Iterator[Result]:
        done = self._llc(text, _VERIFY)
        if not done.status:
            yield from self._judge_each(names, text, done.stdout)
        elif len(names) == 1:
            yield self._explain_failure(names[0], text, done)
        elif is_fatal(done) or _functions_named(done.stderr):
            for part in _split(names, done.stderr):
                yield from self._run_on(part, keep_functions(self.source.text, set(part)))
        else:
            raise RefusedError(self.file, done.stderr)

    def _judge_each(
        self, names: Sequence[str], text: str, output: str, *known: Finding
    ) -> Iterator[Result]:
        source = self.source
        program = read_input(text, self.file, source.invocation, source.build, source.timeout)
        inputs = {function.name: function for function in program.functions}
        outputs = self._read(output, program)
        for name in names:
            if name not in outputs:
                raise PycheckError(f"llc printed no function {name} for {self.file}")
            judgement = self._judge(inputs[name], outputs[name])
            judgement.findings += known
            yield result_of(judgement, self.file, self.duty.checkers, outputs[name], inputs[name])

    def _explain_failure(self, name: str, text: str, done: Completed) -> Result:
        loaded = self.source.reprint(text)
        result = self._failure(name, done)
        if loaded.status or not is_fatal(done):
            refusal = RefusedError(self.file, (loaded if loaded.status else done).stderr)
            result.verdict, result.findings, result.reason = Verdict.ERROR, [], str(refusal)
        elif verifier_complaints(done.stderr) and not (unchecked := self._llc(text)).status:
            (result,) = self._judge_each([name], text, unchecked.stdout, *result.findings)
        return result

    def _failure(self, function: str | None, done: Completed) -> Result:
        return Result(
            file=self.file,
            function=function,
            mcpu=self.source.invocation.mcpu,
            verdict=Verdict.FAIL,
            findings=[tool_finding(done.stderr)],
        )


def _functions_named(stderr: str) -> set[str]:
    named = re.findall(r"(?:on function '@|error: .* in function )([^' ]+)", stderr)
    return {*named, *verifier_complaints(stderr)}


def _split(names: Sequence[str], stderr: str) -> list[Sequence[str]]:
    """The function that `llc` named by itself, between those that it got past and the rest."""
    named = _functions_named(stderr)
    place = next((place for place, name in enumerate(names) if name in named), None)
    cuts = [0, len(names) // 2, len(names)]
    if place is not None:
        cuts = [0, place, place + 1, (place + 1 + len(names)) // 2, len(names)]
    return [names[start:end] for start, end in pairwise(cuts) if start < end]
