"""Deletes or shortens one pad at a time in finished code, and counts how often that is caught.

    python benchmarks/hazards_sharp.py corpus [--every 4]

A pad is an `s_nop`, a `v_nop`, or a wait for the ALU's own counters. An `s_nop` above 0 is
shortened by one wait state, which is the hardest change to see; any other pad is deleted. What the
programmer wrote in inline assembly is no pad, nor is the `v_nop` of gfx1250's fixed entry sequence.
"""

from measuring import argument_parser, measure_sharp, with_immediate

from pycheck.checks.hazards import check_hazards
from pycheck.isa.pipes import is_vmem

PADS = ("S_NOP", "V_NOP", "S_WAITCNT_DEPCTR")
ENTRY_SEQUENCE = ("GLOBAL_PREFETCH_B8", "GLOBAL_WB")


def neighbours(block, index):
    before, _, after = [None, *block.instructions, None][index : index + 3]
    return before, after


def is_pad(function, block, index):
    instruction = block.instructions[index]
    if instruction.opcode.base not in PADS or "inline-asm" in instruction.flags:
        return False
    return not (
        block is function.blocks[0]
        and any(each and each.opcode.base in ENTRY_SEQUENCE for each in neighbours(block, index))
    )


def mutations(function):
    for block in function.blocks:
        for index, pad in enumerate(block.instructions):
            if is_pad(function, block, index):
                count = pad.immediate("simm16") if pad.opcode.base == "S_NOP" else 0
                yield block, index, with_immediate(pad, "simm16", count - 1) if count else None


def kind_of_survivor(function, block, index):
    pad, (before, after) = block.instructions[index], neighbours(block, index)
    place = pad.line - function.line
    if "#ASMEND" in "".join(function.text.split("\n")[max(place - 24, 0) : place]):
        is_code = any("inline-asm" in each.flags for each in function.instructions())
        return f"after inline assembly that holds {'harmless code' if is_code else 'only comments'}"
    if before and after and is_vmem(before.opcode) and "mayStore" in after.opcode.traits:
        return "before a store in a clause, which is not seen to hit what the clause loads"
    name = pad.text if pad.opcode.base == "S_WAITCNT_DEPCTR" else pad.opcode.base
    return f"{function.target} {name} before {after.opcode.base if after else 'a label'}"


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument(
        "--no-inline", action="store_true", help="leave out functions that hold inline assembly"
    )
    args = parser.parse_args()

    def chosen(function):
        return () if args.no_inline and "#ASMSTART" in function.text else mutations(function)

    measure_sharp(args, check_hazards, chosen, kind_of_survivor)
