"""Judging many cases with few `llc` runs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pycheck.base.config import Config
from pycheck.base.progress import parallel_map
from pycheck.base.results import Result, Verdict
from pycheck.llvm.builds import Build
from pycheck.workflows.sweep.cases import Case, Setting, mir_file
from pycheck.workflows.sweep.space import Point
from pycheck.workflows.verify import Request, verify_text

# Start-up costs as much as 60 small functions, and thousands in a file slow llc down.
BATCH_SIZE = 400
# Each part of a batch that is split after a crash still loads all the functions of its IR module.
FUNCTIONS_WITH_IR = 64


class Trial(NamedTuple):
    space: int
    point: Point
    case: Case


def request_for(case: Case, config: Config) -> Request:
    flags = ["-simplify-mir"]  # which halves what llc prints
    return Request(case.mcpu, case.setting.passes, case.mattr, flags=flags, config=config)


@dataclass(frozen=True)
class Judge:
    build: Build
    config: Config
    jobs: int

    def all(self, trials: Iterable[Trial]) -> Iterator[tuple[Trial, Result]]:
        for judged in parallel_map(self._batch, _batches(trials), self.jobs):
            yield from judged

    def _batch(self, trials: list[Trial]) -> list[tuple[Trial, Result]]:
        named = {f"case{number}": trial for number, trial in enumerate(trials)}
        text = mir_file({name: trial.case for name, trial in named.items()})
        request = request_for(trials[0].case, self.config)
        results = verify_text(text, "sweep.mir", request, self.build)
        if results[0].function is not None:
            return [(named[str(result.function)], result) for result in results]
        refusal = results[0]
        culprits = _named_in(refusal, trials)
        if len(trials) == 1 or len(culprits) == len(trials):
            return [(trial, refusal) for trial in trials]
        middle = len(trials) // 2
        parts = [culprits, [trial for trial in trials if trial not in culprits]]
        parts = parts if culprits else [trials[:middle], trials[middle:]]
        return [pair for part in parts for pair in self._batch(part)]


def _named_in(refusal: Result, trials: list[Trial]) -> list[Trial]:
    """The cases that a build's lack concerns: those with the opcode that it names, else all."""
    if refusal.verdict is not Verdict.SKIPPED:
        return []
    if not (opcode := re.search(r"\b[A-Z]+_[A-Z]\w+", refusal.reason)):
        return trials
    mention = re.compile(rf"\b{opcode[0]}\b")
    return [trial for trial in trials if mention.search(trial.case.document(""))]


def _batches(trials: Iterable[Trial]) -> Iterator[list[Trial]]:
    filling: dict[Setting, list[Trial]] = {}
    for trial in trials:
        batch = filling.setdefault(trial.case.setting, [])
        batch.append(trial)
        needs_ir = trial.case.attributes or trial.case.module
        if len(batch) >= (FUNCTIONS_WITH_IR if needs_ir else BATCH_SIZE):
            yield filling.pop(trial.case.setting)
    yield from filling.values()
