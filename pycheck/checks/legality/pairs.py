"""The registers that the two halves of a dual-issue instruction may use together."""

from collections.abc import Iterator

from pycheck.checks.legality.rules import (
    VOPD_BANKS,
    VOPD_PAIR,
    Fault,
)
from pycheck.isa.registers import File, Register
from pycheck.isa.targets import Target
from pycheck.program.model import Instruction

_MSB_BANK = 256


def source_ports(pair: Instruction, half: str) -> list[Register | None]:
    """The VGPRs that one half reads through each of the three source ports."""
    operation = pair.opcode.name.split("_X_")[half == "Y"]
    names = [
        f"src0{half}",
        f"vsrc1{half}",
        f"vsrc2{half}" if "FMAC" not in operation else f"vdst{half}",
    ]
    if "FMAMK" in operation:
        names[1:] = ["", f"vsrc1{half}"]  # the constant stands in the middle
    elif "DOT2" in operation:
        names[2] = f"vdst{half}"
    registers = map(pair.register, names)
    return [r if r and r.file is File.VGPR and not r.is_virtual else None for r in registers]


def pair_faults(pair: Instruction, target: Target) -> Iterator[Fault]:
    if target.wave_size != 32:
        yield Fault(VOPD_PAIR, "dual issue needs a wave of 32")
    is_wide = "VOPD3" in pair.opcode.traits
    x, y = pair.register("vdstX"), pair.register("vdstY")
    if x and y and not x.is_virtual and not y.is_virtual:
        if x.units & y.units:
            yield Fault(VOPD_PAIR, f"the results {x} and {y} overlap", y.units)
        elif not is_wide and x.index % 2 == y.index % 2:
            yield Fault(VOPD_PAIR, f"of the results {x} and {y}, one must be odd", y.units)
        else:
            yield from _msb_faults(x, y)
    # From gfx12 the second of two moves reads through the third port.
    are_moves = target.generation >= 12 and pair.opcode.name.count("MOV_B32") == 2
    for port, (x, y) in enumerate(
        zip(source_ports(pair, "X"), source_ports(pair, "Y"), strict=True)
    ):
        if x and y:
            yield from _msb_faults(x, y)
            if not are_moves and not (target.generation >= 12 and x == y):
                yield from _bank_faults(x, y, 2 if port == 2 and not is_wide else 4)


def _msb_faults(x: Register, y: Register) -> Iterator[Fault]:
    if x.index // _MSB_BANK != y.index // _MSB_BANK:
        yield Fault(VOPD_PAIR, f"{x} and {y} need different s_set_vgpr_msb banks", y.units)


def _bank_faults(x: Register, y: Register, banks: int) -> Iterator[Fault]:
    if {dword % banks for dword in x.dwords} & {dword % banks for dword in y.dwords}:
        yield Fault(VOPD_BANKS, f"the sources {x} and {y} are in the same bank", y.units)
