"""Finding the failure to keep, and shrinking each kind of input."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from pycheck.base.errors import InputError, PycheckError
from pycheck.base.files import read_text
from pycheck.base.results import Finding, Result, Verdict
from pycheck.isa.targets import Target
from pycheck.llvm.builds import Build
from pycheck.llvm.invocation import parse_invocation
from pycheck.llvm.loading import language_of
from pycheck.program.assembly import read_assembly
from pycheck.suite.options import RunOptions
from pycheck.suite.runner import Runner
from pycheck.suite.source import Source, absolute
from pycheck.workflows.check import Options, check_functions
from pycheck.workflows.faults import errors_of, fault_of, ready_test
from pycheck.workflows.reduce.ir import reduce_ir
from pycheck.workflows.reduce.mir import reduce_mir
from pycheck.workflows.reduce.search import minimise
from pycheck.workflows.verify import Request, verify_text

Judging = Callable[[str], list[Result]]


@dataclass(frozen=True)
class Wanted:
    """Which failure to keep; by default, the first."""

    function: str | None = None
    rule: str | None = None

    def among(self, results: Sequence[Result]) -> tuple[Result, Finding] | None:
        failures = ((result, finding) for result in results for finding in errors_of(result))
        for result, finding in failures:
            if self.function in (None, result.function) and self.rule in (None, finding.rule):
                return result, finding
        return None


@dataclass(frozen=True)
class Reduction:
    test: str
    """A lit test."""
    result: Result
    """Of the reduced input."""
    version: str = ""
    passing: Sequence[str] = ()
    """The builds that pass both the original and the reduced input."""


def _cause(finding: Finding) -> tuple[str, ...]:
    """The fault, and the opcodes of the instructions that it points at."""
    instructions = (mark.text.rpartition(" = ")[2].split() for mark in finding.marks)
    return fault_of(finding), *(next((w for w in words if "_" in w), "") for words in instructions)


def _showing(failed: Result, finding: Finding, results: Sequence[Result]) -> Result | None:
    """A result that has the finding's cause, and none that shrinking has brought in."""
    original = set(map(_cause, errors_of(failed)))
    for result in results:
        causes = set(map(_cause, errors_of(result)))
        if _cause(finding) in causes and causes <= original:
            return result
    return None


def _nothing_to_reduce(path: Path, results: Sequence[Result]) -> PycheckError:
    others = {f"{f.rule} in {result.function}" for result in results for f in errors_of(result)}
    if others:
        return InputError(f"shows no such failure, only {', '.join(sorted(others)[:5])}", path)
    if refused := next((result for result in results if result.verdict is Verdict.ERROR), None):
        return PycheckError(refused.reason)
    reason = next((result.reason for result in results if result.reason), "")
    return InputError(f"shows no failure to reduce{reason and ': '}{reason}", path)


def requests_in(path: Path, build: Build, blank: Request) -> Iterator[Request]:
    """What each `llc` RUN line of a lit test asks for."""
    if "RUN:" not in read_text(path):
        return
    with Runner(build, RunOptions(config=blank.config)).open(Source.read(absolute(path))) as test:
        tools = [run.tool for run in test.runs if run.tool and run.tool.name == "llc"]
    for tool in tools:
        call = parse_invocation(tool.words[1:])
        if call.mcpu:
            yield replace(
                blank,
                mcpu=call.mcpu,
                passes=call.named_passes or (),
                mattr=call.mattr,
                triple=call.triple,
                flags=[*call.pipeline_flags, *blank.flags],
            )


def reduce_compilation(
    path: Path, requests: Sequence[Request], builds: Sequence[Build], wanted: Wanted
) -> Reduction:
    """MIR or IR, on the last build that fails it. The builds that pass it must go on passing."""
    text, seen = read_text(path), []
    for request in requests:
        judges = {
            b.name: partial(verify_text, file=str(path), request=request, build=b) for b in builds
        }
        results = {name: judge(text) for name, judge in judges.items()}
        for build in reversed(builds):
            seen += results[build.name]
            if found := wanted.among(results[build.name]):
                passing = [name for name in judges if _passes(results[name], found[0].function)]
                others = [judges[name] for name in passing]
                small = _shrink(path, build, judges[build.name], others, *found)
                about = f"Breaks {fault_of(found[1])} on LLVM {build.version}."
                function, suffix = found[0].function or "", path.suffix.lower()
                test = ready_test(small, request.argv, function, about, suffix)
                again = judges[build.name](test, keep_translation=True)
                result = _showing(*found, again) or found[0]
                return Reduction(test, result, str(build.version), passing)
    raise _nothing_to_reduce(path, seen)


def _passes(results: Sequence[Result], function: str | None) -> bool:
    verdicts = {result.verdict for result in results if function in (None, result.function)}
    return verdicts == {Verdict.PASS}


def _shrink(
    path: Path,
    build: Build,
    judge: Judging,
    others: Sequence[Judging],
    failed: Result,
    finding: Finding,
) -> str:
    @cache
    def still_fails(text: str) -> bool:
        result = _showing(failed, finding, judge(text))
        return bool(result and all(_passes(other(text), result.function) for other in others))

    if language_of("", path) == "ir":
        return reduce_ir(read_text(path), build, still_fails)
    return reduce_mir(read_text(path), failed.function or "", still_fails)


def reduce_assembly(path: Path, options: Options, wanted: Wanted) -> Reduction:
    """The function must stay understood, and break the same rule between the same opcodes."""
    functions = {function.name: function for function in options.load(path).functions}
    results = check_functions(functions.values(), str(path), options)
    if not (found := wanted.among(results)):
        raise _nothing_to_reduce(path, results)
    failed, finding = found
    function = functions[failed.function or ""]

    def showing(lines: Sequence[str]) -> Result | None:
        try:
            read = read_assembly("\n".join(lines), str(path), function.target).functions
        except PycheckError:
            return None
        result = _showing(failed, finding, check_functions(read, str(path), options))
        return result if result and (failed.reason or not result.reason) else None

    starts = (function.text.splitlines(), read_text(path).splitlines())
    lines = next((lines for lines in starts if showing(lines)), None)
    if lines is None:
        raise InputError("cannot be reduced as it stands: expand its macros with llvm-mc", path)
    # Cutting out a wait or a pad makes the same fault anywhere, so the marked lines must stay.
    marked = {mark.text.strip() for mark in finding.marks} & set(map(str.strip, lines))

    def still_fails(lines: Sequence[str]) -> bool:
        return marked <= set(map(str.strip, lines)) and showing(lines) is not None

    small = minimise(lines, still_fails)
    head = [f"; RUN: {_check_command(function.target)}", f"; Breaks {finding.rule}.", ""]
    return Reduction("\n".join([*head, *small, ""]), showing([*head, *small]) or failed)


def _check_command(target: Target) -> str:
    features = [f"--mattr={target.mattr}"] if target.mattr else []
    return shlex.join(["pycheck", "check", "%s", "--mcpu", target.processor, *features])
