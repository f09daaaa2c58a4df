"""Blaming a pass for what is wrong with an input, and writing that pass's input as a test."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pycheck.base.errors import InputError, PycheckError, did_you_mean
from pycheck.base.files import free_path, read_text, write_atomically
from pycheck.base.results import Result, Verdict
from pycheck.checks.catalogue import CHECKERS
from pycheck.llvm.builds import Build
from pycheck.llvm.spelling import Inexpressible, pass_name
from pycheck.program.mir.documents import keep_functions
from pycheck.suite.options import RunOptions
from pycheck.suite.runner import run_test
from pycheck.suite.verification import read_input, tool_finding
from pycheck.workflows.blame.locate import Culprit, Inquiry
from pycheck.workflows.blame.pipeline import Pipeline
from pycheck.workflows.compilation import Compilation
from pycheck.workflows.faults import errors_of, last_words, ready_test
from pycheck.workflows.outcomes import broken_rules
from pycheck.workflows.verify import Request

# Where allocated MIR may enter the pipeline. The latest comes first, since an earlier start may
# schedule a fault away, or add code that the input was never meant to get.
_LATE_STARTS = (
    ("before", "post-RA-hazard-rec"),
    ("before", "si-insert-waitcnts"),
    ("after", "postrapseudos"),
    ("after", "prologepilog"),
)


@dataclass
class Blame:
    pipeline: Pipeline
    culprits: list[Culprit]
    """One a function at most, the earliest pass first."""
    cleared: list[Result] = field(default_factory=list)
    not_compared: Sequence[str] = ()

    @property
    def results(self) -> list[Result]:
        return [*(culprit.result for culprit in self.culprits), *self.cleared]


def blame(
    path: Path,
    request: Request,
    builds: Sequence[Build],
    function: str | None = None,
    rule: str | None = None,
    jobs: int = 1,
) -> Blame:
    """On the newest build that shows a fault. One that cannot express the input is passed over."""
    text, clean, lacks = read_text(path), [], []
    for build in sorted(builds, key=lambda build: build.version, reverse=True):
        try:
            source = Compilation.of(text, str(path), request.argv, build, request.config)
            found = _blame_on(source, request, function, rule, jobs)
        except Inexpressible as lack:
            lacks.append(lack)
            continue
        if found.culprits:
            return found
        clean.append(found)
    if not clean:
        raise lacks[0]
    return replace(clean[0], cleared=[result for found in clean for result in found.cleared])


def _blame_on(
    source: Compilation, request: Request, function: str | None, rule: str | None, jobs: int
) -> Blame:
    for start in _starts(source):
        pipeline = Pipeline(replace(source, argv=[*source.argv, *start]), jobs)
        found = _inquire(pipeline, request, function, rule)
        for result in found.results:
            result.build, result.line = source.build.name, None
        if found.culprits:
            break
    return found


def _starts(source: Compilation) -> list[list[str]]:
    """The flags that say where the input enters the pipeline, if the user's do not."""
    invocation, build = source.invocation, source.build
    if not source.is_mir or invocation.named_passes or any("start-" in f for f in source.argv):
        return [[]]
    functions = read_input(source.text, source.file, invocation, build, source.timeout).functions
    if any(function.virtual_registers for function in functions):
        return [["-start-after=finalize-isel"]]
    starts: Sequence[tuple[str, str]] = _LATE_STARTS
    if any(function.frame.objects for function in functions):
        starts = [("before", "prologepilog")]
    elif not all(function.properties.get("tracksRegLiveness") for function in functions):
        starts = starts[:2]  # the passes before these need liveness
    return [[f"-start-{side}={pass_name(build, name)}"] for side, name in starts]


def _inquire(pipeline: Pipeline, request: Request, function: str | None, rule: str | None) -> Blame:
    if pipeline.run.status:
        return _blame_crash(pipeline)
    checkers = [name for name in CHECKERS if {name, "all"} & {*request.checkers}]
    inquiry = Inquiry(pipeline, checkers, request.config.waits, rule)
    names = list(inquiry.functions)
    if function and function not in names:
        raise InputError(f"has no function {function}{did_you_mean(function, names)}", inquiry.file)
    outcomes = inquiry.examine([function] if function else names)
    culprits = [outcome for outcome in outcomes if isinstance(outcome, Culprit)]
    for culprit in culprits:
        culprit.result.command = pipeline.command(culprit.stage)
    return Blame(
        pipeline,
        sorted(culprits, key=lambda culprit: culprit.stage.place),
        [outcome for outcome in outcomes if isinstance(outcome, Result)],
        [str(stage) for stage in pipeline.stages if stage in inquiry.not_compared],
    )


def _blame_crash(pipeline: Pipeline) -> Blame:
    pipeline.require_valid_input()
    file = pipeline.source.file
    stage, function = pipeline.failing_stage()
    finding = tool_finding(pipeline.failure.stderr)
    if stage is None:
        raise PycheckError(f"llc fails on {file} before any pass runs:\n{finding.detail}")
    result = Result(
        file=file,
        function=function,
        mcpu=pipeline.source.invocation.mcpu,
        verdict=Verdict.FAIL,
        findings=[finding],
        command=pipeline.command(),
    )
    return Blame(pipeline, [Culprit(stage, result)])


@dataclass(frozen=True)
class WrittenTest:
    path: Path
    reproduces: bool


def write_test(
    found: Blame, input: Path, output: Path | None, request: Request
) -> WrittenTest | None:
    """None if the pass does not work on MIR. Without `output`, no other file is replaced."""
    pipeline, culprit = found.pipeline, found.culprits[0]
    function, mir = culprit.result.function, pipeline.before(culprit.stage)
    if not mir or not function or "\n  bb." not in mir:
        return None
    flags = [
        *pipeline.source.invocation.target_flags,
        *pipeline.other_flags,
        f"-run-pass={culprit.stage.name}",
    ]
    rules = ", ".join(sorted(broken_rules(culprit.result)))
    about = f"The input of {culprit.stage.name}, after which this stands: {rules}."
    text = ready_test(keep_functions(mir, {function}), flags, function, about)
    path = output or free_path(Path(f"{input.stem}-{culprit.stage.name}.mir"), text)
    write_atomically(path, text)
    results = run_test(path, pipeline.source.build, RunOptions(config=request.config))
    return WrittenTest(path, any(_marks(result) & _marks(culprit.result) for result in results))


def _marks(result: Result) -> set[str]:
    """A RUN line reports the verifier's complaint as a crash, with the same words."""
    return {last_words(finding) or finding.rule for finding in errors_of(result)}
