"""Any VALU opcode as a line of MIR, built from its operands' roles."""

import re
from collections.abc import Sequence

from pycheck.checks.legality.constants import constant_faults
from pycheck.checks.legality.registers import register_faults
from pycheck.isa.opcodes import Role, opcode
from pycheck.isa.registers import EXEC, MODE, VCC
from pycheck.isa.syntax import is_encodable
from pycheck.isa.targets import Target
from pycheck.program.mir import read_mir
from pycheck.workflows.sweep import registers

_SIGNS, _HALVES = 3, 12
_MAX_INLINE = 64


def valu(
    name: str,
    target: Target,
    operands: Sequence[str],
    modifiers: Sequence[int] = (0, 0, 0),
    mask: str = "",
    **settings: int,
) -> str | None:
    """None if the target has no such instruction.

    `operands` are the result and three sources, each a constant or a register such as `s4`, `v2`
    or `v2.h`, which is widened as needed. `mask` is an SGPR to use in place of VCC.
    """
    code = opcode(name)
    has_halves = target.has("real-true16")
    if not is_encodable(name, target) or ("_fake16" if has_halves else "_t16") in name:
        return None
    by_role = dict(zip(("vdst", "src0", "src1", "src2"), operands, strict=True))

    def operand(role: Role) -> str:
        if role.bits < 0:
            vcc = "$vcc" if target.wave_size == 64 else "$vcc_lo"
            return _register(mask, target.wave_size) if mask else vcc
        if text := by_role.get(role.tied_to or role.name):
            if text.isdecimal() and int(text) > _MAX_INLINE and role.constant.endswith("FP64"):
                return str(int(text) << 32)  # a literal gives the high half of a double
            return _register(text, role.bits)
        if source := re.fullmatch(r"src(\d)_modifiers", role.name):
            has_op_sel = any(each.name == "op_sel" for each in code.roles) and "_t16" not in name
            allowed = _SIGNS * bool(re.search(r"_B?F\d|CNDMASK", name)) | _HALVES * has_op_sel
            return str(modifiers[int(source[1])] & allowed)
        return str(settings.get(role.name, 0))

    results = ", ".join(operand(role) for role in code.roles if role.is_def)
    inputs = [operand(role) for role in code.roles if not role.is_def]
    for flag, units in (("implicit-def", code.implicit_defs), ("implicit", code.implicit_uses)):
        inputs += [f"{flag} ${each.name}" for each in (VCC, MODE, EXEC) if each.units & units]
    line = f"{results}{' = ' * bool(results)}{name} {', '.join(inputs)}"
    return line if _is_legal(line, target) else None


def _register(text: str, bits: int) -> str:
    if not (match := re.fullmatch(r"([sv])(\d+)(\.h)?", text)):
        return text
    whole = registers(match[1], int(match[2]), max(bits // 32, 1))
    return f"{whole}_{'hi' if match[3] else 'lo'}16" if bits == 16 and match[1] == "v" else whole


def _is_legal(line: str, target: Target) -> bool:
    [function] = read_mir(f"---\nname: f\nbody: |\n  bb.0:\n    {line}\n", "", target).functions
    [instruction] = function.instructions()
    return not any((*register_faults(instruction, target), *constant_faults(instruction, target)))
