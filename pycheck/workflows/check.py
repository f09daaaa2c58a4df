"""Judging finished code from any producer, by itself or against an earlier version."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pycheck.base.config import Config
from pycheck.base.errors import InputError, PycheckError
from pycheck.base.progress import parallel_map, progress_bar
from pycheck.base.results import Result, Verdict
from pycheck.checks.catalogue import rules_of
from pycheck.isa.targets import Target
from pycheck.llvm.builds import Build, resolve_builds
from pycheck.llvm.loading import load_program
from pycheck.program.model import Function, Program
from pycheck.suite.verification import Duty, result_of, wait_policy

CODE_SUFFIXES = (".s", ".asm", ".amdgcn", ".mir", ".o", ".co", ".hsaco")


@dataclass(frozen=True)
class Options:
    target: Target | None = None
    """Needed where the file does not name its own."""
    only: Sequence[str] = ()
    llvm: Sequence[str] = ()
    """The build that expands macros and decodes code objects; the last, if there are several."""
    config: Config = field(default_factory=Config)

    def build(self) -> Build:
        return resolve_builds(self.llvm[-1:] or self.config.llvm[-1:] or ["24"], self.config)[0]

    def load(self, path: Path, like: Program | None = None) -> Program:
        program = load_program(path, self.target, self.build, like)
        if not program.functions:
            raise InputError("holds no AMDGPU code", path)
        return program


def code_files(paths: Iterable[Path]) -> list[Path]:
    """The files named, and the code in the folders named."""
    files = []
    for path in paths:
        inside = sorted(file for file in path.rglob("*") if file.suffix.lower() in CODE_SUFFIXES)
        files += [file for file in inside if not file.is_dir()] or [path]
    return list(dict.fromkeys(files))


def check(paths: Iterable[Path], options: Options, jobs: int = 1) -> list[Result]:
    """A result for each function. A file that cannot be read gives an error and stops nothing."""
    tasks = [(path, options) for path in code_files(paths)]
    results = []
    with progress_bar("checking", len(tasks)) as advance:
        for found in parallel_map(_check_file, tasks, min(jobs, len(tasks))):
            results += found
            advance(1)
    return results


def _check_file(task: tuple[Path, Options]) -> list[Result]:
    path, options = task
    duty, policy = (
        Duty(list(options.only or ("hazards", "waits"))),
        wait_policy(options.config.waits),
    )
    try:
        return [
            result_of(duty.judge(None, function, policy), str(path), duty.checkers, function)
            for function in options.load(path).functions
        ]
    except PycheckError as error:
        return [Result(file=str(path), verdict=Verdict.ERROR, reason=str(error))]


def equiv(before: Path, after: Path, options: Options) -> list[Result]:
    """A result for each function. Only what `after` does worse than `before` counts against it."""
    try:
        earlier = options.load(before)
        later = options.load(after, like=earlier)
    except PycheckError as error:
        return [Result(file=str(after), verdict=Verdict.ERROR, reason=str(error))]
    return list(compare_programs(earlier, later, options))


def compare_programs(earlier: Program, later: Program, options: Options) -> Iterator[Result]:
    checkers = list(options.only or ("equivalence", "obligations"))
    checkers += ["legality"] if "equivalence" in checkers else []
    own_rules = (rules_of(name) for name in checkers if name in ("hazards", "waits", "legality"))
    duty = Duty(checkers, only_if_new={rule.name for rules in own_rules for rule in rules})
    for name, old, new in _pairs(earlier, later):
        if old and new and old.target.processor == new.target.processor:
            judgement = duty.judge(old, new, wait_policy(options.config.waits))
            result = result_of(judgement, later.file, checkers, new, old)
            result.line = new.line
            yield result
            continue
        if old and new:
            reason = f"it is for {old.target} in {earlier.file} and {new.target} in {later.file}"
        else:
            reason = f"{(later if old else earlier).file} has no function {name}"
        yield Result(file=later.file, function=name, verdict=Verdict.ERROR, reason=reason)


def _pairs(earlier: Program, later: Program) -> list[tuple[str, Function | None, Function | None]]:
    """By name, except that two files of one function each need not agree on it."""
    if len(earlier.functions) == len(later.functions) == 1:
        return [(later.functions[0].name, earlier.functions[0], later.functions[0])]
    old = {function.name: function for function in earlier.functions}
    new = {function.name: function for function in later.functions}
    return [(name, old.get(name), new.get(name)) for name in old | new]
