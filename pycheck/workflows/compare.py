"""Counting opcodes and waits across inputs, `llc` flags and builds. Nothing is judged."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from msgspec import Struct

from pycheck.base.errors import InputError, PycheckError, did_you_mean
from pycheck.base.files import read_text
from pycheck.base.progress import few_collections, parallel_map, progress_bar
from pycheck.base.results import Result, Verdict
from pycheck.isa.pipes import is_issued, is_vmem
from pycheck.isa.waits import decode_wait, wait_fields
from pycheck.llvm.builds import Build, resolve_builds
from pycheck.llvm.loading import language_of
from pycheck.llvm.pipeline import complaint
from pycheck.program.model import Function, Instruction, Program
from pycheck.workflows.check import Options, code_files
from pycheck.workflows.compilation import Compilation
from pycheck.workflows.verify import Request

_MNEMONIC = re.compile(r"(?:^|::\s*)([\w.]+?)(?:_e32|_e64)?(?=\s|$)")


def _in_memory(kind: Callable[[Instruction], bool], access: str) -> Callable[[Instruction], bool]:
    def holds(instruction: Instruction) -> bool:
        return kind(instruction) and instruction.opcode.traits & {"mayLoad", "mayStore"} == {access}

    return holds


def _has(*traits: str) -> Callable[[Instruction], bool]:
    return lambda instruction: not instruction.opcode.traits.isdisjoint(traits)


KINDS: dict[str, Callable[[Instruction], bool]] = {
    "pads": lambda instruction: instruction.opcode.base in ("S_NOP", "V_NOP"),
    "barriers": lambda instruction: instruction.opcode.base.startswith("S_BARRIER"),
    "branches": _has("isBranch"),
    "matrix operations": lambda i: bool(re.match("V_(S?MFMA|S?WMMA)", i.opcode.base)),
    "LDS reads": _in_memory(_has("DS"), "mayLoad"),
    "LDS writes": _in_memory(_has("DS"), "mayStore"),
    "vector memory": lambda instruction: is_vmem(instruction.opcode),
    "scalar memory": _has("SMRD"),
}


class Column(Struct, kw_only=True):
    """The counts of one input, under one set of flags, on one build."""

    label: str
    file: str
    flags: str | None = None
    build: str | None = None
    mcpu: str | None = None
    totals: dict[str, int] = {}
    waits: dict[str, int] = {}
    """How many waits name each counter."""
    opcodes: dict[str, int] = {}


@dataclass(frozen=True)
class Variants:
    """What to count besides the inputs themselves."""

    flags: Sequence[str] = ()
    """Each is a set of `llc` arguments. They apply to IR, and make MIR be compiled too."""
    functions: Sequence[str] = ()
    """Shell patterns; none counts every function."""


@dataclass
class Comparison:
    columns: list[Column] = field(default_factory=list)
    errors: list[Result] = field(default_factory=list)


def compare(
    paths: Iterable[Path], options: Options, variants: Variants, jobs: int = 1
) -> Comparison:
    """An input that cannot be read or compiled gives an error and stops nothing."""
    tasks = _tasks(paths, options, variants)
    comparison = Comparison()
    work = partial(_measure, options, variants.functions)
    with progress_bar("counting", len(tasks)) as advance:
        compiling = sum(build is not None for _, build in tasks)
        for outcome in parallel_map(work, tasks, min(jobs, compiling)):
            if isinstance(outcome, Column):
                comparison.columns.append(outcome)
            else:
                comparison.errors.append(outcome)
            advance(1)
    return comparison


def _tasks(
    paths: Iterable[Path], options: Options, variants: Variants
) -> list[tuple[Column, Build | None]]:
    files = [file for path in paths for file in _inputs(path)]
    sources = ("ir", "mir") if variants.flags else ("ir",)
    compiled = [file for file in files if language_of("", file) in sources]
    if variants.flags and not compiled:
        raise PycheckError("--flags needs a .ll or .mir input to compile")
    builds = resolve_builds(options.llvm, options.config) if compiled else []
    are_names_distinct = len({file.name for file in files}) == len(set(files))
    tasks: list[tuple[Column, Build | None]] = []
    for file in dict.fromkeys(files):
        name = file.name if are_names_distinct else str(file)
        if file not in compiled:
            tasks.append((Column(label=name, file=str(file)), None))
            continue
        for flags in variants.flags or [""]:
            for build in builds:
                parts = [name] * (len(files) > 1) + [flags] + [build.name] * (len(builds) > 1)
                label = " ".join(filter(None, parts)) or name
                column = Column(label=label, file=str(file), flags=flags, build=build.name)
                tasks.append((column, build))
    return tasks


def _inputs(path: Path) -> list[Path]:
    """A folder stands for its finished code, or for its IR if it has none."""
    files = code_files([path])
    return sorted(path.rglob("*.ll")) or files if files == [path] else files


def _measure(
    options: Options, patterns: Sequence[str], task: tuple[Column, Build | None]
) -> Column | Result:
    column, build = task
    path = Path(column.file)
    try:
        with few_collections():
            program = (
                _compile(path, column.flags or "", build, options) if build else options.load(path)
            )
            _count(_chosen(program, patterns, path), column)
    except PycheckError as error:
        return Result(
            file=column.file, build=column.build, verdict=Verdict.ERROR, reason=str(error)
        )
    return column


def _compile(path: Path, flags: str, build: Build, options: Options) -> Program:
    text, target = read_text(path), options.target
    if not target:
        raise InputError("needs --mcpu to be compiled", path)
    request = Request(target.processor, (), target.mattr, target.triple, shlex.split(flags))
    source = Compilation.of(text, str(path), request.argv, build, options.config)
    done = source.llc(*source.argv)
    if done.status:
        raise PycheckError(f"llc fails on {path}:\n{complaint(done.stderr, str(path))}")
    return source.read_output(done.stdout)


def _chosen(program: Program, patterns: Sequence[str], path: Path) -> list[Function]:
    names = [function.name for function in program.functions]
    chosen = [f for f in program.functions if any(fnmatchcase(f.name, p) for p in patterns or "*")]
    if not chosen and patterns:
        raise InputError(f"has no function {patterns[0]}{did_you_mean(patterns[0], names)}", path)
    return chosen


def _count(functions: Sequence[Function], column: Column) -> None:
    totals = Counter(dict.fromkeys(["functions", "instructions", "waits", *KINDS], 0))
    waits, opcodes = Counter[str](), Counter[str]()
    for function in functions:
        column.mcpu = function.target.processor
        totals["functions"] += 1
        for instruction, times in _distinct(function):
            totals["instructions"] += times
            totals.update({kind: times for kind, holds in KINDS.items() if holds(instruction)})
            for mnemonic in _mnemonics(instruction, function.form):
                opcodes[mnemonic] += times
            if wait_fields(instruction.opcode, function.target):
                totals["waits"] += times
                immediate = instruction.immediate("simm16")
                counters = decode_wait(instruction.opcode, immediate, function.target)
                waits.update(dict.fromkeys(counters, times))
    column.totals = dict(totals)
    column.waits, column.opcodes = dict(sorted(waits.items())), dict(sorted(opcodes.items()))


def _distinct(function: Function) -> Iterator[tuple[Instruction, int]]:
    """One instruction for all that are counted alike, with their number."""
    alike: dict[tuple[object, ...], list[Instruction]] = {}
    for instruction in function.instructions():
        key = (instruction.opcode, instruction.immediate("simm16"))
        alike.setdefault(key, []).append(instruction)
    return ((group[0], len(group)) for group in alike.values() if is_issued(group[0].opcode))


def _mnemonics(instruction: Instruction, form: str) -> list[str]:
    """As the target's assembly spells it, with both halves of a dual-issue pair."""
    if form == "mir":
        return [instruction.opcode.base.lower()]
    return _MNEMONIC.findall(instruction.text.lower())
