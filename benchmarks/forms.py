"""Shows that a function reads alike, and has the same findings, as MIR, assembly and code object.

    python benchmarks/forms.py corpus --llvm /path/to/llvm/bin --every 10

Each test in the corpus's index is compiled to its final MIR. Every second pad and wait is deleted,
so that there is something to find, and `llc` prints and encodes what is left.
"""

import argparse
import json
import re
import subprocess
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path

from measuring import Tally

from pycheck.base.config import Config
from pycheck.base.errors import PycheckError
from pycheck.checks.catalogue import judge
from pycheck.checks.waits import WaitPolicy
from pycheck.isa.targets import parse_target
from pycheck.llvm.builds import resolve_builds
from pycheck.llvm.loading import load_program
from pycheck.program.model import Kind

LAST_PASS = "stack-frame-layout"
GUARD = re.compile(r"^ {4}(?:S_NOP|V_NOP_e32|S_WAIT[A-Z_]*)\b(?!.*[{}]).*\n", re.MULTILINE)
# In a wave of 32 llc prints an implied VCC as its low half, and does not read that back.
IMPLIED_VCC = re.compile(r"(implicit[a-z -]* \$vcc)_lo")
# MIR has several opcodes for one encoding.
SAME_ENCODING = re.compile(
    r"_(gfx9|gfx1250|mac|vgprcd|exact|t16|fake16|pseudo|indexed|noinline|ec|const)"
)
SWITCHES = {"clamp", "d16", "a16", "unorm", "vm", "compr", "tfe", "lwe", "da", "r128", "gds"}
SWITCHES |= {"matrix_a_reuse", "matrix_b_reuse"}
"""MIR sets these to 1 or to -1."""
MAX_TEST_BYTES = 200_000


def three_forms(record, build, folder):
    """The paths of the MIR, the assembly and the object, or None if `llc` fails."""
    paths = [folder / f"code.{suffix}" for suffix in ("mir", "s", "o")]
    llc = [build.tool("llc"), "-mtriple=amdgcn-amd-amdhsa", *record["flags"]]
    llc.append(f"-mcpu={record['mcpu']}")

    def run(*arguments):
        subprocess.run([*llc, *arguments], capture_output=True, check=True, timeout=60)

    try:
        run(record["test"], f"-stop-after={LAST_PASS}", "-o", paths[0])
        turns = count()
        text = GUARD.sub(lambda guard: guard[0] * (next(turns) % 2), paths[0].read_text())
        paths[0].write_text(IMPLIED_VCC.sub(r"\1", text))
        run(paths[0], f"-start-after={LAST_PASS}", "-o", paths[1])
        run(paths[0], f"-start-after={LAST_PASS}", "-filetype=obj", "-o", paths[2])
    except subprocess.SubprocessError:
        return None
    return paths


def issued(function):
    """Its machine instructions, less the unreachable ones that pad an object."""
    return [
        instruction
        for block in function.blocks
        if block is function.blocks[0] or block.predecessors
        for instruction in block.instructions
        if instruction.opcode.traits.isdisjoint({"isMeta"})
        and instruction.opcode.name not in ("BUNDLE", "SI_RETURN_TO_EPILOG", "WAVE_BARRIER")
    ]


def reading(instruction):
    """What the checkers see, with constants cut to the 32 bits that a literal has."""
    facts = {"opcode": SAME_ENCODING.sub("", instruction.opcode.name)}
    # Only MIR says which registers a return or call passes on.
    if instruction.opcode.traits.isdisjoint({"isReturn", "isCall"}):
        facts |= {"defs": instruction.defs, "uses": instruction.uses}
    for role, operand in instruction.roles.items():
        if operand.register:
            facts[role] = operand.register.name
        elif operand.kind is Kind.IMMEDIATE and operand.value:
            facts[role] = role in SWITCHES or operand.value % 2**32 or operand.value
    return facts


def findings(function):
    places = {instruction.line: place for place, instruction in enumerate(issued(function))}
    judgement = judge(function, ("hazards", "waits", "legality"), WaitPolicy())
    # A shader's return to its epilog has no encoding, so an object cannot show a finding on it.
    return {(item.rule, places[item.line]) for item in judgement.findings if item.line in places}


def compare(name, one, other, where, totals, tallies):
    ours, theirs = issued(one), issued(other)
    totals[name, "functions"] += 1
    if len(ours) != len(theirs):
        tallies["readings"].add(f"{name}: the number of instructions", where)
        return
    for left, right in zip(ours, theirs, strict=True):
        first, second = reading(left), reading(right)
        differing = sorted(key for key in first | second if first.get(key) != second.get(key))
        totals[name, "instructions"] += 1
        totals[name, "same instructions"] += not differing
        if differing:
            example = f"{where}: {left.text[:150]} | {right.opcode.name} {right.text}"
            tallies["readings"].add(f"{name}: {' '.join(differing)}", example)
    first, second = findings(one), findings(other)
    totals[name, "findings"] += len(first | second)
    totals[name, "same findings"] += len(first & second)
    totals[name, "same functions"] += first == second
    for rule, place in first ^ second:
        side = name.split(" and ")[(rule, place) in second]
        tallies["findings"].add(f"{name}: {rule} only in {side}", f"{where}: {theirs[place].text}")


def measure(record, build, totals, tallies):
    mattr = ",".join(flag.partition("=")[2] for flag in record["flags"] if "-mattr=" in flag)
    target = parse_target(record["mcpu"], re.sub(r"[+-]xnack", "", mattr))
    with tempfile.TemporaryDirectory() as folder:
        paths = three_forms(record, build, Path(folder))
        try:
            programs = [load_program(path, target, lambda: build) for path in paths or ()]
        except PycheckError as error:
            tallies["readings"].add("unread", f"{record['output']}: {error}")
            return
    if not programs:
        return
    mir, assembly, encoded = ({f.name: f for f in program.functions} for program in programs)
    for name in assembly:
        where = f"{record['mcpu']} {Path(record['test']).name} {name}"
        # MIR does not show what is inside inline assembly.
        if name in mir and "INLINEASM" not in mir[name].text:
            compare("MIR and assembly", mir[name], assembly[name], where, totals, tallies)
        if name in encoded:
            compare("assembly and object", assembly[name], encoded[name], where, totals, tallies)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--llvm", required=True)
    parser.add_argument("--every", type=int, default=20, help="only every Nth test")
    parser.add_argument("--first", type=int, default=0, help="the test to start from")
    parser.add_argument("--examples", type=int, default=2, help="how many to show of each kind")
    args = parser.parse_args()
    (build,) = resolve_builds([args.llvm], Config())
    records = map(json.loads, (args.corpus / "index.jsonl").read_text().splitlines())
    chosen = [
        r for r in records if r["compiled"] and Path(r["test"]).stat().st_size < MAX_TEST_BYTES
    ]
    totals = Counter()
    tallies = {"readings": Tally(args.examples), "findings": Tally(args.examples)}
    for record in chosen[args.first :: args.every]:
        measure(record, build, totals, tallies)
    for title, tally in tallies.items():
        tally.show(f"{title} that differ")
    for name in ("MIR and assembly", "assembly and object"):
        kinds = ("instructions", "findings", "functions")
        shares = (
            f"{totals[name, 'same ' + kind]:,} of {totals[name, kind]:,} {kind}" for kind in kinds
        )
        print(f"{name} agree on {', '.join(shares)}")


if __name__ == "__main__":
    main()
