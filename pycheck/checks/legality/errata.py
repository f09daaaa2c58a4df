"""What an assembler lets through, because it takes the whole function to see."""

from collections.abc import Iterator

from pycheck.base.results import Severity
from pycheck.checks.legality.pairs import source_ports
from pycheck.checks.legality.rules import REGISTER_RANGE, VOPD_LAST_VGPR, VOPD_PARITY, Fault
from pycheck.isa.pipes import is_issued, is_valu
from pycheck.isa.registers import FIRST_VGPR, VGPR_COUNT, VGPR_UNITS, describe, span
from pycheck.isa.targets import Target
from pycheck.isa.waits import decode_wait
from pycheck.program.model import Block, Function, Instruction

FRESH_FOR = 32
"""For how many instructions a VALU result is taken to be in flight. AMD gives no figure; this is
well above the latency of an ordinary or transcendental operation."""

Placed = Iterator[tuple[Instruction, Fault]]


def erratum_faults(function: Function) -> Placed:
    yield from _unallocated_faults(function)
    if function.target.generation == 11:
        for block, place in _pairs(function):
            yield from _parity_faults(function, block, place)
    elif function.target.has("gfx1250-insts"):
        yield from _last_vgpr_faults(function)


def _pairs(function: Function) -> list[tuple[Block, int]]:
    return [
        (block, place)
        for block in function.blocks
        for place, instruction in enumerate(block.instructions)
        if instruction.opcode.base == "V_DUAL"
    ]


def _granule(target: Target) -> int:
    if target.has("1024-addressable-vgprs"):
        return 16
    return 8 if target.wave_size == 32 else 4


def _whole_granules(count: int, target: Target) -> int:
    return max(-(-count // _granule(target)), 1) * _granule(target)


def _allocated_vgprs(function: Function) -> int | None:
    """How many a kernel's descriptor gives each wave, or None if that is not known."""
    count = function.attributes.get("accum_offset") or function.attributes.get("next_free_vgpr")
    if function.form == "mir" or not count or not count.isdecimal():
        return None
    return _whole_granules(min(int(count[:9]), VGPR_COUNT), function.target)


def _unallocated_faults(function: Function) -> Placed:
    """One mend serves them all, so only the first is reported."""
    count = _allocated_vgprs(function)
    if count is None:
        return
    unallocated = VGPR_UNITS & ~span(2 * FIRST_VGPR, 2 * count)
    for instruction in function.instructions():
        if instruction.opcode.base == "S_ALLOC_VGPR":
            return
        beyond = (instruction.defs | instruction.uses) & unallocated
        if beyond and is_issued(instruction.opcode):
            problem = (
                f"{describe(beyond)} is beyond the {count} VGPRs that the descriptor allocates"
            )
            yield instruction, Fault(REGISTER_RANGE, problem, beyond)
            return


def _parity_faults(function: Function, block: Block, place: int) -> Placed:
    pair = block.instructions[place]
    for x, y in zip(source_ports(pair, "X")[:2], source_ports(pair, "Y"), strict=False):
        if x and y and (x.index - y.index) % 4 == 2:
            problem = f"the sources {x} and {y} are both {'odd' if x.index % 2 else 'even'}"
            if _may_be_fresh(x.units | y.units, function, block, place):
                yield pair, Fault(VOPD_PARITY, f"{problem}, and one may be a fresh result", y.units)
            else:
                problem += ", though neither is a fresh result here"
                yield pair, Fault(VOPD_PARITY, problem, y.units, Severity.WARNING)


def _may_be_fresh(units: int, function: Function, block: Block, place: int) -> bool:
    """What came before the entry, or happened in a call, is not known."""
    pending = [(block, place, FRESH_FOR)]
    searched: dict[Block, int] = {}
    while pending:
        block, place, left = pending.pop()
        for earlier in reversed(block.instructions[max(place - 4 * FRESH_FOR, 0) : place]):
            opcode = earlier.opcode
            if "isCall" in opcode.traits or (is_valu(opcode) and earlier.defs & units):
                return True
            waits = decode_wait(opcode, earlier.immediate("simm16"), function.target)
            left = 0 if waits.get("va_vdst") == 0 else left - is_issued(opcode)
            if left <= 0:
                break
        else:
            if block is function.blocks[0]:
                return True
            for source in block.predecessors:
                if searched.get(source, 0) < left:
                    searched[source] = left
                    pending.append((source, len(source.instructions), left))
    return False


def _last_vgpr_faults(function: Function) -> Placed:
    pairs = (block.instructions[place] for block, place in _pairs(function))
    wide = [pair for pair in pairs if (first := pair.register("vdstX")) and first.bits == 64]
    last = _last_vgpr(function) if wide else 0
    for pair in wide:
        for source in dict.fromkeys(source_ports(pair, "Y")):
            if source and source.index == last:
                problem = "the last VGPR of the wave, which is misread beside a 64-bit operation"
                yield pair, Fault(VOPD_LAST_VGPR, f"{source} is {problem}", source.units)


def _last_vgpr(function: Function) -> int:
    """Without a descriptor, the wave may own no more than the function uses."""
    if count := _allocated_vgprs(function):
        return count - 1
    used = 0
    for instruction in function.instructions():
        for operand in instruction.operands:
            used |= operand.units
    dwords = ((used & VGPR_UNITS).bit_length() + 1) // 2 - FIRST_VGPR
    return _whole_granules(dwords, function.target) - 1
