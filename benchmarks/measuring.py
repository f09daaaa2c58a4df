"""What the quiet and sharp measurements of the hazard and wait checkers share.

A corpus is a folder that `corpus.py` has filled, or any folder or file of assembly.
"""

import argparse
import json
import random
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pycheck.base.errors import PycheckError
from pycheck.base.files import read_text
from pycheck.isa.targets import parse_target
from pycheck.program.assembly import read_assembly


def argument_parser(description):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, nargs="+")
    parser.add_argument("--mcpu", action="append", help="only this processor (repeatable)")
    parser.add_argument("--match", default="", help="only files whose path holds this")
    parser.add_argument("--every", type=int, default=1, help="only every Nth file")
    parser.add_argument("--examples", type=int, default=3, help="how many to show of each kind")
    return parser


def _files(corpus):
    """Each file, with the target that it was compiled for if the corpus has an index."""
    index = corpus / "index.jsonl"
    if not index.is_file():
        return [(path, None) for path in sorted(corpus.rglob("*.s")) or [corpus]]
    files = []
    for record in map(json.loads, index.read_text().splitlines()):
        if record["compiled"]:
            flags = dict(flag.lstrip("-").partition("=")[::2] for flag in record["flags"])
            # LLVM 24 ignores xnack in -mattr.
            features = [word for word in flags.get("mattr", "").split(",") if "xnack" not in word]
            files.append((Path(record["output"]), parse_target(record["mcpu"], ",".join(features))))
    return files


def functions(args):
    """Yields (path, function) for the chosen files. A file that cannot be read is printed."""
    files = [
        (path, target)
        for corpus in args.corpus
        for path, target in _files(corpus)
        if args.match in str(path) and not (args.mcpu and target and str(target) not in args.mcpu)
    ]
    for path, target in files[:: args.every]:
        try:
            program = read_assembly(read_text(path), str(path), target)
        except PycheckError as error:
            print(f"unread: {error}")
            continue
        for function in program.functions:
            yield path, function


class Tally:
    """Counts by kind, with the first few examples of each."""

    def __init__(self, examples):
        self.counts, self._examples, self._limit = Counter(), defaultdict(list), examples

    def add(self, kind, example):
        self.counts[kind] += 1
        if len(self._examples[kind]) < self._limit:
            self._examples[kind].append(example)

    def show(self, title):
        print(f"\n{title}: {self.counts.total()}")
        for kind, count in self.counts.most_common():
            print(f"{count:8}  {kind}")
            for example in self._examples[kind]:
                print(f"            {example}")


def measure_quiet(args, check, kind_of=lambda function, finding: finding.rule):
    """Prints how many functions `check` judges, and all that it finds, by kind."""
    totals, seconds = defaultdict(Counter), 0.0
    findings, doubts = Tally(args.examples), Tally(args.examples)
    for path, function in functions(args):
        start = time.process_time()
        judgement = check(function)
        seconds += time.process_time() - start
        unsure = [*function.doubts, *judgement.doubts]
        total = totals[str(function.target)]
        total.update(functions=1, judged=int(not unsure), flagged=int(bool(judgement.findings)))
        total.update(instructions=sum(len(block.instructions) for block in function.blocks))
        for doubt in unsure[:1]:
            doubts.add(doubt.message, f"{path}:{doubt.line}")
        for finding in judgement.findings:
            kind = f"{function.target} {finding.severity} {kind_of(function, finding)}"
            findings.add(kind, f"{path}:{finding.line}: {finding.message}")
    totals["all"] = sum(totals.values(), Counter())
    for name, total in totals.items():
        print(
            f"{name:8} {total['functions']:7} functions, "
            f"{total['judged'] / total['functions']:.2%} judged, {total['flagged']} with findings"
        )
    size = totals["all"]["instructions"]
    print(f"{size:,} instructions checked at {1e6 * seconds / size:.2f} CPU microseconds each")
    doubts.show("functions not judged")
    findings.show("findings")


@contextmanager
def edited(block, index, instruction):
    """Puts the instruction in place of the one at the index for a while; None deletes that."""
    original = block.instructions
    block.instructions = [*original[:index], *filter(None, [instruction]), *original[index + 1 :]]
    try:
        yield
    finally:
        block.instructions = original


def with_immediate(instruction, role, value):
    operand = replace(instruction.roles[role], value=value, text=str(value))
    return replace(instruction, roles={**instruction.roles, role: operand})


def measure_sharp(args, check, mutations, kind_of_survivor, budget=20_000):
    """Prints how many mutants `check` catches, and the survivors by kind.

    `mutations(function)` yields (block, index, replacement or None). A mutant is caught if it has a
    finding on a line and of a rule that the original has not. `kind_of_survivor` takes the
    function, block and index. Each mutant costs a check of its whole function, so a function gets a
    random sample of about `budget` instructions' worth, and each stands for those left out.
    """
    generator = random.Random(0)
    made, caught, tried = Counter(), Counter(), 0
    survivors, weights = Tally(args.examples), Counter()
    for path, function in functions(args):
        if function.doubts or not (choices := list(mutations(function))):
            continue
        size = sum(len(block.instructions) for block in function.blocks)
        sample = generator.sample(choices, min(len(choices), max(budget // size, 2)))
        weight, known = len(choices) / len(sample), _places(check(function))
        for block, index, replacement in sample:
            with edited(block, index, replacement):
                is_caught = bool(_places(check(function)) - known)
            tried += 1
            for name in (str(function.target), "all"):
                made[name] += weight
                caught[name] += weight * is_caught
            if not is_caught:
                kind = kind_of_survivor(function, block, index)
                survivors.add(kind, f"{path}:{block.instructions[index].line}")
                weights[kind] += weight
    for name in sorted(made):
        print(f"{name:8} {made[name]:8.0f} mutants, {caught[name] / made[name]:.2%} caught")
    print(f"{tried} were tried")
    survivors.counts = Counter({kind: round(weight) for kind, weight in weights.items()})
    survivors.show("survivors")


def _places(judgement):
    return {(finding.rule, finding.line) for finding in judgement.findings}
