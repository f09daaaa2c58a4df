"""Constants: which operands take them, which need a literal, and what the constant bus carries."""

import struct
from collections.abc import Iterator

from pycheck.base.results import Severity
from pycheck.checks.legality.rules import CONSTANT_BUS, IMMEDIATE, LITERALS, OPERAND_CLASS, Fault
from pycheck.isa.opcodes import Opcode, Role
from pycheck.isa.registers import M0, VCC, File, describe
from pycheck.isa.targets import Target
from pycheck.program.model import Instruction, Kind, Operand

_FLOATS = (0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0)


def _patterns(code: str, reciprocal_of_two_pi: int) -> frozenset[int]:
    floats = (int.from_bytes(struct.pack(f"<{code}", value), "little") for value in _FLOATS)
    return frozenset({*floats, reciprocal_of_two_pi})


_HALVES, _SINGLES = _patterns("e", 0x3118), _patterns("f", 0x3E22F983)
_DOUBLES = _patterns("d", 0x3FC45F306DC9C882)
_BRAIN_HALVES = frozenset(pattern >> 16 for pattern in _SINGLES)
_SHORT_FIELD, _WORD = range(-(2**15), 2**16), range(-(2**31), 2**32)
_ONE_SCALAR = ("V_LSHLREV_B64", "V_LSHRREV_B64", "V_ASHRREV_I64")
_WITHOUT_LITERAL = frozenset({"DPP", "VOPD", "IsMAI", "IsWMMA", "IsSWMMAC"})
_SHORT_ENCODINGS = frozenset({"SOP1", "SOP2", "SOPC", "SOPK", "SOPP", "VOP1", "VOP2", "VOPC"})
_OFF_THE_BUS = ("null", "src_lds_direct")


def is_inline(value: int, role: Role) -> bool:
    """Whether the operand field itself can say it."""
    kind = role.constant
    if kind.endswith("64"):
        return -16 <= value <= 64 or value % 2**64 in _DOUBLES
    word = value % 2**32
    if word <= 64 or word >= 2**32 - 16 or not kind.endswith("16"):
        return word <= 64 or word >= 2**32 - 16 or word in _SINGLES
    high, low = divmod(word, 2**16)
    floats = _BRAIN_HALVES if kind.endswith("BF16") else _HALVES
    fits_half = low <= 64 or low >= 2**16 - 16 or low in floats
    return (fits_half and high in (0, low, 0xFFFF)) or ("INT16" in kind and word in _SINGLES)


def constant_faults(instruction: Instruction, target: Target) -> Iterator[Fault]:
    opcode = instruction.opcode
    literals: set[int | str] = set()
    for role, operand in _constants(instruction):
        if role.name == "simm16" and (operand.value or 0) not in _SHORT_FIELD:
            yield Fault(IMMEDIATE, f"{operand.value} does not fit in 16 bits")
        elif _is_source(role):
            if problem := _refusal(opcode, role, operand, target):
                yield problem
            elif _is_literal(role, operand):
                literals.add(_literal_bits(role, operand))
    if len(literals) > 1:
        yield Fault(LITERALS, f"it has {len(literals)} different literals, and room for one")
    elif "VALU" in opcode.traits:
        yield from _bus_faults(instruction, len(literals), target)


def encoded_size(instruction: Instruction, target: Target) -> int:
    """In bytes, with a 32-bit literal if it needs one."""
    traits = instruction.opcode.traits
    if traits & {"FLAT", "MUBUF", "MTBUF", "VIMAGE", "VSAMPLE", "VOPD3"}:
        return 12 if target.generation >= 12 else 8
    if instruction.opcode.base == "BUNDLE":
        return 0
    is_short = traits & _SHORT_ENCODINGS and not traits & {"VOP3", "SDWA", "DPP"}
    has_literal = "IMM32" in instruction.opcode.name or any(
        _is_source(role) and _is_literal(role, operand) for role, operand in _constants(instruction)
    )
    return (4 if is_short else 8) + 4 * has_literal


def _constants(instruction: Instruction) -> Iterator[tuple[Role, Operand]]:
    for role in instruction.opcode.roles:
        operand = instruction.roles.get(role.name)
        if operand and operand.kind in (Kind.IMMEDIATE, Kind.SYMBOL):
            yield role, operand


def _is_source(role: Role) -> bool:
    return bool(role.bits) or role.constant.startswith("KIMM")


def _is_literal(role: Role, operand: Operand) -> bool:
    value = operand.value if operand.kind is Kind.IMMEDIATE else None
    return value is None or role.constant.startswith("KIMM") or not is_inline(value, role)


def _literal_bits(role: Role, operand: Operand) -> int | str:
    if operand.value is None:
        return operand.text
    if role.constant.endswith("64"):
        return operand.value % 2**32 or operand.value % 2**64 >> 32
    is_half = role.constant.endswith("16") and "V2" not in role.constant
    return operand.value % 2 ** (16 if is_half else 32)


def _refusal(opcode: Opcode, role: Role, operand: Operand, target: Target) -> Fault | None:
    if not role.constant.startswith(("REG_", "KIMM")):
        return Fault(OPERAND_CLASS, f"{role.name} must be a register, not {operand.text}")
    if not _is_literal(role, operand):
        return None
    is_long = bool(opcode.traits & {"VOP3", "VOP3P"}) or opcode.base == "V_WRITELANE_B32"
    if is_long and opcode.traits.isdisjoint(_WITHOUT_LITERAL):
        takes_literal = target.has("vop3-literal")
    else:
        takes_literal = "INLINE" not in role.constant
    if not takes_literal:
        return Fault(OPERAND_CLASS, f"{role.name} takes no literal, and {operand.text} needs one")
    value = operand.value or 0
    is_widened = role.constant.endswith("INT64") and not target.has("64-bit-literals")
    if is_widened and -(2**31) <= value < 0 and "_I64" not in opcode.base:
        # Compilers use the 64-bit multiply-add for 32-bit results too, and ignore the high half.
        severity = Severity.WARNING if opcode.base == "V_MAD_U64_U32" else Severity.ERROR
        problem = f"{operand.text} is negative, but the literal is zero-extended"
        return Fault(IMMEDIATE, problem, severity=severity)
    if value in _WORD or (role.constant.endswith("FP64") and value % 2**32 == 0):
        return None
    if role.constant.endswith("64") and target.has("64-bit-literals") and not is_long:
        return None
    return Fault(IMMEDIATE, f"{operand.text} does not fit in a 32-bit literal")


def _bus_faults(instruction: Instruction, literals: int, target: Target) -> Iterator[Fault]:
    opcode = instruction.opcode
    scalars = {
        register.units
        for name, operand in instruction.roles.items()
        if name.startswith(("src", "vsrc"))
        and (register := operand.register)
        and register.file in (File.SGPR, File.SPECIAL)
        and register.name not in _OFF_THE_BUS
    }
    _, implied = opcode.implicit_units(target.wave_size)
    for units in (implied & VCC.units, implied & M0.units):
        if units and not any(units & scalar for scalar in scalars):
            scalars.add(units)
    if opcode.base == "V_WRITELANE_B32":
        scalars.discard(M0.units)  # its lane select has a path of its own
    limit = 1 if target.generation < 10 or opcode.base in _ONE_SCALAR else 2
    if len(scalars) + literals > limit:
        every = 0
        for units in scalars:
            every |= units
        read = " and ".join(filter(None, [describe(every) or "scalars", "a literal" * literals]))
        yield Fault(CONSTANT_BUS, f"it reads {read}; the constant bus carries {limit}", every)
