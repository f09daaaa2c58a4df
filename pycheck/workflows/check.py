"""Judging finished code from any producer, by itself or against an earlier version."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from pycheck.base.config import Config
from pycheck.base.errors import InputError, PycheckError
from pycheck.base.progress import few_collections, parallel_map, progress_bar
from pycheck.base.results import Result, Verdict
from pycheck.checks.catalogue import rules_of
from pycheck.checks.rule import Judgement
from pycheck.isa.registers import EXEC
from pycheck.isa.targets import Target
from pycheck.isa.waits import wait_fields
from pycheck.llvm.builds import Build, resolve_builds
from pycheck.llvm.loading import load_program, split_program
from pycheck.program.assembly import Part
from pycheck.program.model import Doubt, Function, Kind, Program
from pycheck.suite.verification import Duty, result_of

CODE_SUFFIXES = (".s", ".asm", ".amdgcn", ".mir", ".o", ".co", ".hsaco")
_BYTES_WORTH_A_PROCESS = 200_000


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
        return load_program(path, self.target, self.build, like)


def code_files(paths: Iterable[Path]) -> list[Path]:
    """The files named, and the code in the folders named."""
    files = []
    for path in paths:
        inside = sorted(file for file in path.rglob("*") if file.suffix.lower() in CODE_SUFFIXES)
        files += [file for file in inside if not file.is_dir()] or [path]
    return list(dict.fromkeys(files))


def check(paths: Iterable[Path], options: Options, jobs: int = 1) -> list[Result]:
    """A result for each function. A file that cannot be read gives an error and stops nothing."""
    files = code_files(paths)
    size = sum(file.stat().st_size for file in files if file.is_file())
    parts = (part for file in files for part in _parts(file, options))
    found: dict[Path, list[Result]] = {file: [] for file in files}
    with progress_bar("checking", size) as advance:
        workers = min(jobs, 1 + size // _BYTES_WORTH_A_PROCESS)
        for file, share, results in parallel_map(partial(_check_part, options), parts, workers):
            found[file] += results
            advance(share)
    empty = {file: InputError("holds no AMDGPU code", file) for file in files}
    return [result for file in files for result in found[file] or [_error(file, empty[file])]]


class _Piece(NamedTuple):
    file: Path
    share: float
    """Of the file's bytes."""
    read: Part | PycheckError


def _parts(file: Path, options: Options) -> list[_Piece]:
    if file.is_dir():
        return []
    try:
        parts = split_program(file, options.target, options.build)
    except PycheckError as error:
        return [_Piece(file, 0, error)]
    return [_Piece(file, file.stat().st_size / len(parts), part) for part in parts]


def _check_part(options: Options, piece: _Piece) -> tuple[Path, float, list[Result]]:
    try:
        if isinstance(piece.read, PycheckError):
            raise piece.read
        with few_collections():
            results = check_functions(piece.read(), str(piece.file), options)
    except PycheckError as error:
        results = [_error(piece.file, error)]
    return piece.file, piece.share, results


def check_functions(functions: Iterable[Function], file: str, options: Options) -> list[Result]:
    checkers = list(options.only or ("hazards", "waits"))
    duty = Duty([*checkers, *["errata"] * ("hazards" in checkers)])
    policy = options.config.waits
    return [
        result_of(duty.judge(None, function, policy), file, checkers, function)
        for function in functions
    ]


def _error(file: Path, error: PycheckError) -> Result:
    return Result(file=str(file), verdict=Verdict.ERROR, reason=str(error))


def equiv(before: Path, after: Path, options: Options) -> list[Result]:
    """A result for each function. Only what `after` does worse than `before` counts against it."""
    try:
        earlier = options.load(before)
        later = options.load(after, like=earlier)
    except PycheckError as error:
        return [_error(after, error)]
    return list(compare_programs(earlier, later, options))


def compare_programs(earlier: Program, later: Program, options: Options) -> Iterator[Result]:
    for name, old, new in _pairs(earlier, later):
        if old and new and old.target.processor == new.target.processor:
            duty = _comparison(tuple(options.only or _checkers_for(old)))
            judgement = duty.judge(old, new, options.config.waits)
            judgement = _without_unsound_counterexamples(judgement, old, new)
            result = result_of(judgement, later.file, duty.checkers, new, old)
            result.line = new.line
            yield result
            continue
        if old and new:
            reason = f"it is for {old.target} in {earlier.file} and {new.target} in {later.file}"
        else:
            reason = f"{(later if old else earlier).file} has no function {name}"
        yield Result(file=later.file, function=name, verdict=Verdict.ERROR, reason=reason)


def _linked_values(function: Function) -> list[str]:
    """What stands in a code object for symbols: relocations, and offsets from the PC."""
    values, pc = [], 0
    for item in function.instructions():
        values += [operand.text for operand in item.operands if "@relocated" in operand.text]
        if item.uses & pc and item.opcode.base.startswith("S_ADD"):
            values += [operand.text for operand in item.operands if operand.kind is Kind.IMMEDIATE]
        pc = pc | item.defs if item.opcode.base == "S_GETPC_B64" else pc & ~item.defs
    return values


def _without_unsound_counterexamples(found: Judgement, old: Function, new: Function) -> Judgement:
    """One may rest on a branch that was not followed, or on where the linker put things."""
    kept = [item for item in found.findings if not item.rule.startswith("equivalence-")]
    if kept == found.findings:
        return found
    if old.doubts or new.doubts:
        return Judgement(kept, found.doubts)
    if _linked_values(old) != _linked_values(new):
        reason = "the addresses in them differ, perhaps only by linking: compare their sources"
        return Judgement(kept, [*found.doubts, Doubt(None, reason)])
    return found


def _checkers_for(before: Function) -> list[str]:
    """Code with no waits or pads may not have been given them yet, and is not held to them."""
    bare = {
        item.opcode for item in before.instructions() if not (item.defs | item.uses) & ~EXEC.units
    }
    hard = (code for code in bare if not code.name.endswith("_soft"))
    counters = {name for code in hard for name in wait_fields(code, before.target)}
    is_padded = "sa_sdst" in counters or any(code.base in ("S_NOP", "V_NOP") for code in bare)
    return ["equivalence", "waits" if counters else "obligations", *["hazards"] * is_padded]


@cache
def _comparison(asked: tuple[str, ...]) -> Duty:
    checkers = [*asked, *["legality"] * ("equivalence" in asked)]
    own_rules = (rules_of(name) for name in checkers if name in ("hazards", "waits", "legality"))
    return Duty(checkers, only_if_new={rule.name for rules in own_rules for rule in rules})


def _pairs(earlier: Program, later: Program) -> list[tuple[str, Function | None, Function | None]]:
    """By name, except that two files of one function each need not agree on it."""
    if len(earlier.functions) == len(later.functions) == 1:
        return [(later.functions[0].name, earlier.functions[0], later.functions[0])]
    old = {function.name: function for function in earlier.functions}
    new = {function.name: function for function in later.functions}
    return [(name, old.get(name), new.get(name)) for name in old | new]
