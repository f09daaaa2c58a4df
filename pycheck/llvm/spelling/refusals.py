"""Telling a test that is too new or too old for a build from one that is wrong."""

import re
from collections.abc import Callable

from pycheck.isa.opcodes import opcode
from pycheck.llvm.builds import Build
from pycheck.llvm.spelling.known import known
from pycheck.llvm.spelling.passes import has_new_pass

_VGPRS = 1024


def _is_gfx1250_register(name: str) -> bool:
    """Its VGPRs past 255 and its scratch base came a release after the processor itself."""
    if re.fullmatch(r"src_flat_scratch_base(_lo|_hi)?", name):
        return True
    if not re.fullmatch(r"vgpr\d+(_vgpr\d+)*(_lo16|_hi16)?", name):
        return False
    numbers = [int(number) for number in re.findall(r"vgpr(\d{1,9})", name)]
    in_order = numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return in_order and 256 <= numbers[-1] < _VGPRS


_REFUSALS: dict[str, tuple[str, Callable[[str], bool]]] = {
    "opcode": (r"unknown machine instruction name '(\w+)'", lambda name: opcode(name).is_known),
    "register": (r"unknown register name '(\w+)'", _is_gfx1250_register),
    "register class": (r"or register bank '(\w+)'", lambda name: name in known("classes")),
    "option": (r"command line argument '--?([\w.-]+)", lambda name: name in known("options")),
}


def why_inexpressible(build: Build, stderr: str) -> str | None:
    """If `llc` refused to run over something that another known build has, the reason."""
    for kind, (message, is_known) in _REFUSALS.items():
        found = re.search(message, stderr)
        if found and is_known(found[1]):
            return f"LLVM {build.name} has no {kind} {found[1]}"
    found = re.search(r"unknown [\w ]*pass[\w ]*'([\w-]+)", stderr)
    if found and found[1] in known("new passes") and not has_new_pass(build, found[1]):
        return f"LLVM {build.name} has no {found[1]} for -passes"
    return None
