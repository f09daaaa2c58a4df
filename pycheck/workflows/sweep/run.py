"""Running a sweep on some builds."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path

from pycheck.base.config import Config
from pycheck.base.files import free_path, write_atomically
from pycheck.base.progress import progress_bar
from pycheck.base.results import Result, Verdict
from pycheck.llvm.builds import Build
from pycheck.llvm.spelling import Inexpressible, translate
from pycheck.workflows.faults import ready_test
from pycheck.workflows.sweep.batches import Judge, Trial, request_for
from pycheck.workflows.sweep.cases import Case, Setting, mir_file
from pycheck.workflows.sweep.causes import Cause, Failure, Sample, cross_check, group, simplify
from pycheck.workflows.sweep.space import Point, Space
from pycheck.workflows.verify import verify_text

_KINDS_OF_REASON = 200
_MISSES_IN_A_ROW = 5000


@dataclass
class Sweep:
    name: str
    folder: Path | None
    """Where the tests were written."""
    counts: dict[str, Counter[Verdict]] = field(default_factory=dict)
    """Of judged cases, for each build."""
    causes: list[Cause] = field(default_factory=list)
    unjudged: dict[tuple[str, str], Result] = field(default_factory=dict)
    """One result for each build and each kind of reason not to pass or fail, named by its case."""


def run_sweep(
    name: str,
    spaces: Sequence[Space],
    builds: Sequence[Build],
    config: Config,
    *,
    limit: int,
    seed: int = 0,
    jobs: int = 1,
    folder: Path | None = None,
) -> Sweep:
    """Judges `limit` cases on each build, or all there are. `folder` gets a test for each cause."""
    sweep, plainest, outcomes = Sweep(name, folder), {}, {}
    with progress_bar(name, min(limit, sum(s.size for s in spaces)) * len(builds)) as advance:
        for build in builds:
            judge = Judge(build, config, jobs)
            failures = _search(sweep, judge, spaces, limit, seed, advance)
            outcomes[build.name] = partial(_outcomes, judge, spaces)
            plainest[build.name] = simplify(failures, outcomes[build.name])
    sweep.causes = group(spaces, cross_check(plainest, outcomes))
    for number, cause in enumerate(sweep.causes, 1):
        _show(cause, number, builds, config, folder)
    return sweep


def _search(
    sweep: Sweep,
    judge: Judge,
    spaces: Sequence[Space],
    limit: int,
    seed: int,
    advance: Callable[[float], None],
) -> list[Failure]:
    counts = sweep.counts[judge.build.name] = Counter()
    sample = Sample()
    trials = _trials(spaces, _places(spaces, seed))
    trials = _expressible(trials, judge, partial(_note, sweep))
    for trial, result in _until_judged(judge, trials, limit):
        if result.verdict not in (Verdict.PASS, Verdict.FAIL):
            space = spaces[trial.space]
            _note(sweep, result, f"{space.name}: {space.describe(trial.point)}")
        if result.verdict is not Verdict.SKIPPED:
            counts[result.verdict] += 1
            advance(1)
        sample.offer(trial.space, trial.point, result)
    return sample.failures


def _places(spaces: Sequence[Space], seed: int) -> Iterator[tuple[int, Point]]:
    """The spaces take turns, so that a small one is not lost beside a large one."""
    for points in zip_longest(*(space.points(seed) for space in spaces)):
        yield from ((number, point) for number, point in enumerate(points) if point is not None)


def _trials(spaces: Sequence[Space], places: Iterable[tuple[int, Point]]) -> Iterator[Trial]:
    for number, point in places:
        if case := spaces[number].case(point):
            yield Trial(number, point, case)


def _expressible(
    trials: Iterator[Trial], judge: Judge, note: Callable[[Result], None]
) -> Iterator[Trial]:
    """Leaves out cases whose processor or pass the build lacks, and gives up if all do."""
    can_run: dict[Setting, bool] = {}
    misses = 0
    for trial in trials:
        if trial.case.setting not in can_run:
            lack = _lack(trial.case, judge)
            can_run[trial.case.setting] = not lack
            if lack:
                note(Result(file="", build=judge.build.name, verdict=Verdict.SKIPPED, reason=lack))
        misses = 0 if can_run[trial.case.setting] else misses + 1
        if misses > _MISSES_IN_A_ROW:
            return
        if not misses:
            yield trial


def _lack(case: Case, judge: Judge) -> str:
    try:
        translate(judge.build, request_for(case, judge.config).argv, "")
    except Inexpressible as lack:
        return str(lack)
    return ""


def _until_judged(
    judge: Judge, trials: Iterator[Trial], limit: int
) -> Iterator[tuple[Trial, Result]]:
    """A case that is skipped, for an opcode that the build lacks, gives its place to another."""
    while limit and (first := next(trials, None)):
        for trial, result in judge.all(islice(chain([first], trials), limit)):
            limit -= result.verdict is not Verdict.SKIPPED
            yield trial, result


def _note(sweep: Sweep, result: Result, case: str | None = None) -> None:
    kind = re.sub(r"\S*\d\S*", "", result.reason.partition("\n- function")[0])
    if len(sweep.unjudged) < _KINDS_OF_REASON:
        result.file, result.function, result.line = sweep.name, case, None
        sweep.unjudged.setdefault((str(result.build), kind), result)


def _outcomes(
    judge: Judge, spaces: Sequence[Space], places: Iterable[tuple[int, Point]]
) -> Iterator[tuple[int, Point, Result]]:
    for trial, result in judge.all(_trials(spaces, places)):
        yield trial.space, trial.point, result


def _show(
    cause: Cause, number: int, builds: Sequence[Build], config: Config, folder: Path | None
) -> None:
    """Judges each build's plainest case as a lit test of its own, which goes into the folder."""
    variants = list(dict.fromkeys(cause.points.values()))
    for build in builds:
        if build.name in cause.points and (case := cause.space.case(cause.points[build.name])):
            variant = variants.index(cause.points[build.name])
            name = f"{cause.space.name}-{number}" + (f"-{variant + 1}" if variant else "")
            function, path = name.replace("-", "_"), (folder or Path()) / f"{name}.mir"
            request = replace(request_for(case, config), flags=())
            about = f"Breaks {cause.fault}."
            test = ready_test(mir_file({function: case}), request.argv, function, about)
            if folder:
                write_atomically(path := free_path(path, test), test)
            cause.results += verify_text(test, str(path), request, build)
