"""One run of `llc`, seen pass by pass: which passes change a function, and its code after each."""

import re
from collections import Counter
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property

from pycheck.llvm.pipeline import is_fatal, verifier_complaints
from pycheck.llvm.process import Completed
from pycheck.llvm.spelling import pass_name
from pycheck.suite.verification import RefusedError
from pycheck.workflows.compilation import Compilation

_TARGET_OR_BOUND = re.compile(r"--?(mtriple|mcpu|mattr|run-pass|(start|stop)-\w+)=")
_AFTER = re.compile(
    r"^\*\*\* IR Dump After .*\((\S+)\) on (.*?)(?:( omitted .*)| filtered out)? \*\*\*$", re.M
)
_BEFORE = re.compile(r"^(?:[#;] )?\*\*\* IR Dump Before .*\((\S+)\) \*\*\*", re.M)


@dataclass(frozen=True)
class Stage:
    name: str
    instance: int = 0
    """How often the pipeline has run that pass before."""
    place: int = field(default=0, compare=False)

    def __str__(self) -> str:
        return f"{self.name} (its run number {self.instance + 1})" if self.instance else self.name


def _numbered(names: list[str]) -> list[Stage]:
    earlier: Counter[str] = Counter()
    stages = []
    for place, name in enumerate(names):
        stages.append(Stage(name, earlier[name], place))
        earlier[name] += 1
    return stages


@dataclass
class Pipeline:
    source: Compilation
    jobs: int = 1
    _dumps: dict[tuple[str, Stage], str | None] = field(default_factory=dict)

    @property
    def other_flags(self) -> list[str]:
        """Those that name neither the target nor the passes to run."""
        return [word for word in self.source.argv if not _TARGET_OR_BOUND.match(word)]

    def command(self, stage: Stage | None = None) -> str:
        """For a user to paste: prints the code after that stage, or runs to the end."""
        argv = self._cut("after", stage) if stage else self._verifying
        return self.source.command(argv, self.source.file_for_llc)

    @property
    def _verifying(self) -> list[str]:
        return [*self.source.argv, "-verify-machineinstrs"]

    @cached_property
    def run(self) -> Completed:
        """Telling whether a pass changed the code costs more than most passes do.

        So it is asked only of those that are compared, and the others count as changing it.
        """
        only = [f"-filter-passes={','.join(self._late_passes)}"] if self._late_passes else []
        return self.source.llc(*self._verifying, "-print-changed", *only)

    @cached_property
    def _late_passes(self) -> list[str]:
        """From IR, those from frame lowering on."""
        build, invocation = self.source.build, self.source.invocation
        names, first = build.pipeline(*invocation.pipeline_flags), pass_name(build, "prologepilog")
        return names[names.index(first) :] if first in names and not self.source.is_mir else []

    @cached_property
    def compared(self) -> list[Stage]:
        """The stages whose output is compared with their input."""
        starts = (stage.place for stage in self.stages if stage.name in self._late_passes[:1])
        return self.stages[next(starts, 0) :]

    def fetch_changes(self, functions: Collection[str]) -> None:
        """Gets the code round each compared stage that changes one of them, `jobs` at a time."""
        changing = {stage for name in functions for stage in self.changing(name)}
        with ThreadPoolExecutor(self.jobs) as pool:
            tasks = [pool.submit(self.before, stage) for stage in self.compared[:1]]
            tasks += [pool.submit(self.after, s) for s in self.compared if s in changing]
            try:
                for task in tasks:
                    task.result()
            finally:
                pool.shutdown(cancel_futures=True)

    @cached_property
    def _passes(self) -> dict[str, list[tuple[str, bool]]]:
        """By function: each machine pass, and whether it changed the code."""
        passes: dict[str, list[tuple[str, bool]]] = {}
        for name, function, omitted in _AFTER.findall(self.run.stderr):
            if self._is_stage(name):
                passes.setdefault(function, []).append((name, not omitted))
        return passes

    def _is_stage(self, name: str) -> bool:
        """Named passes are run with the analyses that they ask for, which are not."""
        named = self.source.invocation.named_passes
        return name in named if named else name != "machineverifier"

    @cached_property
    def stages(self) -> list[Stage]:
        return _numbered([name for name, _ in max(self._passes.values(), key=len, default=[])])

    def changing(self, function: str) -> list[Stage]:
        """All stages for a function whose own are not known."""
        own = self._passes.get(function)
        if own is None:
            return self.stages
        return [stage for stage, (_, changed) in zip(self.stages, own, strict=False) if changed]

    @cached_property
    def failure(self) -> Completed:
        """A run that failed, with no dumps in what it said."""
        return self.source.llc(*self._verifying)

    def failing_stage(self) -> tuple[Stage | None, str | None]:
        """The pass that crashed or left code that does not verify, and the function."""
        said = self.failure.stderr
        names = [*verifier_complaints(said), *re.findall(r"on function '@\"?([^'\"]*)", said)]
        only = [f"-filter-print-funcs={name}" for name in names[:1]]
        trace = self.source.llc(*self._verifying, "-print-before-all", *only).stderr
        stages = _numbered([name for name in _BEFORE.findall(trace) if self._is_stage(name)])
        return (stages[-1] if stages else None), (names[0] if names else None)

    def after(self, stage: Stage) -> str | None:
        """The MIR; None for a pass at which `llc` cannot stop."""
        return self._dump("after", stage)

    def before(self, stage: Stage) -> str | None:
        return self._dump("before", stage)

    def _dump(self, side: str, stage: Stage) -> str | None:
        if (side, stage) not in self._dumps:
            self._dumps[side, stage] = self._stop(side, stage)
        return self._dumps[side, stage]

    def _stop(self, side: str, stage: Stage) -> str | None:
        if side == "before" and self.source.is_mir and stage.place == 0:
            return self.source.reprint().stdout or None
        done = self.source.llc(*self._cut(side, stage), "-debug-pass=Arguments")
        # A pass that another asked for is not counted, so `llc` may have stopped at a later one.
        runs = done.stderr.split().count(f"-{stage.name}")
        is_there = runs == stage.instance + (side == "after") and done.stdout.startswith("---")
        return done.stdout if is_there and not done.status else None

    def _cut(self, side: str, stage: Stage) -> list[str]:
        if (named := self.source.invocation.named_passes) is None:
            argv = [word for word in self.source.argv if not word.lstrip("-").startswith("stop-")]
            return [*argv, f"-stop-{side}={stage.name},{self._passed[stage.name] + stage.instance}"]
        places = [place for place, name in enumerate(named) if name == stage.name]
        run = ",".join(named[: places[stage.instance] + (side == "after")])
        return [*self.source.invocation.target_flags, *self.other_flags, f"-run-pass={run}"]

    @cached_property
    def _passed(self) -> Counter[str]:
        """The passes before the start, which `llc` counts too when it is told where to stop."""
        flags = self.source.invocation.pipeline_flags
        whole = [flag for flag in flags if not flag.startswith("-start-")]
        return Counter(self.source.build.pipeline(*whole)) - Counter(
            self.source.build.pipeline(*flags)
        )

    def require_valid_input(self) -> None:
        """Raises unless a failed run is the compiler's fault."""
        if self.source.is_mir and (loaded := self.source.reprint()).status:
            raise RefusedError(self.source.file, loaded.stderr)
        if not is_fatal(self.failure):
            raise RefusedError(self.source.file, self.failure.stderr)
