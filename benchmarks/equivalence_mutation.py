"""Changes one register, immediate or opcode in outputs that were proved, and proves them again.

    python benchmarks/equivalence_mutation.py llvm/test/CodeGen/AMDGPU

A mutant that passes must be harmless. A plain liveness analysis, which shares nothing with the
prover, clears those whose results nothing reads. The rest are listed by kind, to be read.
"""

import random
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache

from equivalence_coverage import argument_parser, results
from measuring import Tally, edited

from pycheck.base.results import Verdict
from pycheck.checks import catalogue, equivalence
from pycheck.checks.equivalence.machine import abi
from pycheck.checks.equivalence.padding import without_padding
from pycheck.isa.opcodes import opcode, opcode_names
from pycheck.isa.registers import EXEC, MODE, numbered
from pycheck.program.building import effects
from pycheck.program.model import Kind

SEEN_OUTSIDE = {"mayStore", "hasSideEffects", "isTerminator", "isCall", "variadic"}


@cache
def by_form():
    forms = defaultdict(list)
    for code in map(opcode, opcode_names()):
        forms[code.roles, code.traits & {"SALU", "VALU"}].append(code)
    return forms


def changed_operand(operand, generator):
    register = operand.register
    if operand.kind is Kind.IMMEDIATE:
        return replace(operand, value=operand.value ^ 1 << generator.randrange(6))
    if register and register.name[0] in "sva" and register.name[1] in "[0123456789":
        count = len(register.dwords)
        index = register.index + count if register.index < 2 * count else register.index - count
        other = numbered(register.name[0], index, count, register.name.partition(".")[2])
        return replace(operand, register=other, units=other.units, text=other.name)
    return None


def mutant_of(instruction, wave_size, generator):
    """What was changed, and the new instruction; None if the choice has no alternative."""
    code, roles = instruction.opcode, dict(instruction.roles)
    operands, what = list(instruction.operands), generator.choice(["opcode", *roles])
    if what == "opcode":
        others = by_form()[code.roles, code.traits & {"SALU", "VALU"}]
        code = generator.choice(others) if others else code
        what = f"opcode, to {code.base}"
    elif operand := changed_operand(roles[what], generator):
        operands = [operand if each is roles[what] else each for each in operands]
        roles[what] = operand
    if code.base == instruction.opcode.base and roles == instruction.roles:
        return None
    defs, uses = effects(code, roles, wave_size)
    return what, replace(
        instruction, opcode=code, roles=roles, operands=tuple(operands), defs=defs, uses=uses
    )


def read_later(function, block, index):
    """The units whose values after an instruction can reach something that is seen outside."""
    at_start = dict.fromkeys(function.blocks, 0)

    def walk(each, stop=0):
        live = 0
        for successor in each.successors:
            live |= at_start[successor]
        for instruction in reversed(each.instructions[stop:]):
            traits = instruction.opcode.traits
            if "isReturn" in traits and not instruction.opcode.name.startswith("S_ENDPGM"):
                live |= abi.callee_saved(function) | EXEC.units | MODE.units
            if traits & SEEN_OUTSIDE or instruction.defs & live:
                live = live & ~instruction.defs | instruction.uses
        return live

    for _ in function.blocks:
        at_start |= {each: walk(each) for each in reversed(function.blocks)}
    return walk(block, index + 1)


class Mutator:
    """Stands in for the prover, to get at each pair that it proves."""

    def __init__(self, args):
        self.check, self.count = equivalence.check_equivalence, args.mutants
        self.generator, self.outcomes = random.Random(0), Counter()
        self.survivors = Tally(args.examples)
        catalogue.check_equivalence = self

    def __call__(self, before, after, passes=()):
        judgement = self.check(before, after, passes)
        code = without_padding(before, after)[1]
        places = [
            (block, block.instructions.index(each))
            for block, kept in code.items()
            for each in kept
            if each in block.instructions and each.roles and each.opcode.base != "S_NOP"
        ]
        if judgement.verdict is Verdict.PASS:
            for block, index in self.generator.sample(places, min(self.count, len(places))):
                self.try_one((before, after, passes), block, index)
        return judgement

    def try_one(self, case, block, index):
        after, original = case[1], block.instructions[index]
        if not (found := mutant_of(original, after.target.wave_size, self.generator)):
            return
        what, mutant = found
        with edited(block, index, mutant):
            verdict = self.check(*case).verdict.value
        if verdict == "pass":
            is_seen = (original.opcode.traits | mutant.opcode.traits) & SEEN_OUTSIDE
            is_read = (original.defs | mutant.defs) & read_later(after, block, index)
            verdict = "pass, to be read" if is_seen or is_read else "pass, as nothing reads it"
        if verdict == "pass, to be read":
            new = mutant.roles.get(what)
            change = f"{new.text if new.register else new.value}" if new else ""
            self.survivors.add(
                f"{original.opcode.base}: {what}",
                f"{after.name} {after.target}: {original.text[:90]} -> {change}",
            )
        self.outcomes[verdict] += 1


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--mutants", type=int, default=2, help="how many of each function")
    args = parser.parse_args()
    mutator = Mutator(args)
    Counter(result.verdict for _, result in results(args, Counter()))
    for outcome, count in mutator.outcomes.most_common():
        print(f"{count:6} {outcome}")
    mutator.survivors.show("survivors to be read")


if __name__ == "__main__":
    main()
