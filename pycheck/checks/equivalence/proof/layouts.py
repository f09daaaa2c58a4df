"""What a new frame must get right by itself, as the first version has none to compare it with."""

from collections.abc import Iterator
from itertools import pairwise

from pycheck.base.results import Finding, Severity
from pycheck.checks.equivalence import rules
from pycheck.checks.equivalence.machine import abi, frames
from pycheck.checks.equivalence.machine.registers import Registers
from pycheck.checks.equivalence.machine.state import Machine
from pycheck.checks.equivalence.proof.claim import Claim
from pycheck.checks.equivalence.proof.pair import Pair, run_prologue
from pycheck.checks.equivalence.proof.paths import Run
from pycheck.checks.equivalence.terms import TRUE, Term, concat, extend
from pycheck.isa.registers import Register
from pycheck.program.mir.registers import physical_register
from pycheck.program.model import Function


def layout_findings(before: Function, after: Function) -> list[Finding]:
    return [
        Finding(rules.FRAME.name, Severity.ERROR, after.line, fault)
        for fault in _layout_faults(before, after)
    ]


def _layout_faults(before: Function, after: Function) -> Iterator[str]:
    if frames.has_frame_index(after):
        yield "a frame index is left in the code"
    placed = sorted(frames.placed_objects(after), key=lambda item: item.offset)
    for item in placed:
        name, original = f"%stack.{item.index}", before.frame.objects.get(item.index, item)
        if item.offset % original.alignment:
            yield f"{name} is at {item.offset}, which is not a multiple of {original.alignment}"
        if item.size < original.size:
            yield f"{name} has shrunk from {original.size} bytes to {item.size}"
        if frames.has_layout(after) and item.offset + item.size > after.frame.stack_size:
            yield f"{name} ends past the frame's {after.frame.stack_size} bytes"
    for low, high in pairwise(placed):
        if low.offset + low.size > high.offset:
            yield f"%stack.{low.index} and %stack.{high.index} overlap"


def prologue_claims(pair: Pair) -> tuple[Run, Iterator[Claim]]:
    untouched = Machine(pair.before, Registers(pair.after.initial), "", TRUE)
    machine = run_prologue(pair) if pair.after.function.is_entry else pair.entry_machine()
    return Run(untouched, machine, (None, None), TRUE, []), _scratch_claims(pair, machine)


def _scratch_claims(pair: Pair, machine: Machine) -> Iterator[Claim]:
    """Under HSA a kernel adds its wave's offset to the scratch bases that it is given."""
    function, entry = pair.after.function, Registers(pair.after.initial)
    wave_offset = _argument(function, "privateSegmentWaveByteOffset")
    if "amdhsa" not in function.target.triple or not (function.is_entry and wave_offset):
        return
    bases = {
        "privateSegmentBuffer": function.frame.scratch_descriptor,
        "flatScratchInit": abi.FLAT_SCRATCH,
    }
    for name, built in bases.items():
        given = _argument(function, name)
        if given and built and _is_built(pair, machine, built):
            whole = entry.read(given)
            base = whole[:64] + extend(entry.read(wave_offset), 64)
            expected: Term = concat(base, whole[64:]) if whole.width > 64 else base
            what, actual = f"{built} after the prologue", machine.registers.read(built)
            yield Claim(
                rules.FRAME, what, expected, actual, units=built.units, before_is="by the ABI"
            )


def _is_built(pair: Pair, machine: Machine, register: Register) -> bool:
    is_written = any(dword in machine.registers for dword in register.dwords)
    return is_written and not pair.before.written & register.units


def _argument(function: Function, name: str) -> Register | None:
    place = (abi.information(function).get("argumentInfo") or {}).get(name) or {}
    return physical_register(place["reg"].removeprefix("$")) if "reg" in place else None
