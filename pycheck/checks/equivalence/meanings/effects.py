"""Instructions with no meaning of their own here: opaque functions, effects outside, and calls."""

import re
from collections.abc import Iterator, Sequence

from pycheck.checks.equivalence.machine import abi
from pycheck.checks.equivalence.machine.memory import Space, marked
from pycheck.checks.equivalence.machine.registers import dword_name, dwords_in, is_vector
from pycheck.checks.equivalence.machine.state import Event, Machine
from pycheck.checks.equivalence.meanings.addresses import ADDRESS_ROLES, SCALED_OFFSET, address_of
from pycheck.checks.equivalence.terms import (
    TRUE,
    Function,
    Term,
    apply,
    const,
    extend,
    lane_number,
    variable,
    wave,
)
from pycheck.isa.opcodes import Opcode
from pycheck.isa.registers import (
    EXEC,
    M0,
    MODE,
    SCC,
    VCC,
    VECTOR_UNITS,
    Register,
    numbered,
)
from pycheck.program.model import Instruction, Kind, Operand

WAIT_ROLES = ("waitvdst", "waitvsrc", "waitexp")
"""Waits that some instructions carry as operands."""

_PER_LANE = frozenset({"FLAT", "MUBUF", "MTBUF", "MIMG", "VIMAGE", "VSAMPLE", "DS"})
_WHOLE_WAVE = re.compile(r"GWS|ORDERED|APPEND|CONSUME|_WB|_INV|_GS_REG")
_MIXES_LANES = frozenset({"IsMAI", "IsWMMA", "IsSWMMAC", "isConvergent", "VINTERP", "VINTRP"})
_SAMPLES = frozenset({"MIMG", "VIMAGE", "VSAMPLE", "LDSDIR"})
_INLINE_CONSTANT = 13
_SHARED = (Space.GLOBAL, Space.LDS)
_SPELLINGS = frozenset({"op_sel", "op_sel_hi", "neg_lo", "neg_hi"})
_COMMUTES = re.compile(
    r"V_(PK_(ADD|MUL|FMA|MIN|MAX)|FMA_MIX|MAD_MIX|DOT\d_[A-Z]+\d+_([FIU]|BF)(16|8|4)$)"
)
_LEFT_ALONE = EXEC.units | MODE.units | abi.FLAT_SCRATCH.units
_CALL_CLOBBERS = numbered("s", 0, 106).units | VCC.units | M0.units | SCC.units | VECTOR_UNITS


def is_ordered(instruction: Instruction) -> bool:
    """With no memory operand to go by, any cache policy may stand for `volatile` or an atomic."""
    traits = instruction.opcode.traits
    if traits & {"IsAtomicRet", "IsAtomicNoRet"} and "mayLoad" in traits:
        return True
    if not instruction.memory:
        return bool(instruction.immediate("cpol") & 0x1F)
    return any("volatile" in access.flags or access.orderings for access in instruction.memory)


def open_operands(instruction: Instruction) -> Sequence[Operand]:
    """All operands but inline assembly's flag words, which differ between LLVM versions."""
    operands = instruction.operands
    if not instruction.opcode.name.startswith("INLINEASM"):
        return operands
    kept, is_constant = [*operands[:1]], False
    for operand in operands[2:]:
        if is_constant or operand.kind not in (Kind.IMMEDIATE, Kind.OTHER):
            kept.append(operand)
            is_constant = False
        else:
            is_constant = operand.text == "imm" or operand.value == _INLINE_CONSTANT
    return kept


def inline_assembly(machine: Machine) -> None:
    properties = machine.instruction.operands[1]
    is_pure = properties.value in (0, 4) or properties.text in ("attdialect", "inteldialect")
    (opaque if is_pure else outside)(machine)


def _explicit(machine: Machine) -> Iterator[tuple[str, Operand]]:
    instruction = machine.instruction
    if "variadic" in instruction.opcode.traits:
        listed = (each for each in open_operands(instruction) if "def" not in each.flags)
        yield from ((f"operand {index}", operand) for index, operand in enumerate(listed, 1))
        return
    has_modifiers = any(role.name.endswith("_modifiers") for role in instruction.opcode.roles)
    for role in instruction.opcode.roles:
        is_present = role.name in instruction.roles or role.tied_to
        if is_present and not role.is_def and not (has_modifiers and role.name in _SPELLINGS):
            yield role.name, machine.operand(role.name)


def _inputs(machine: Machine, active: Term, without: tuple[str, ...] = ()) -> dict[str, Term]:
    """By role. Settings that are zero are left out, as assembly leaves them out."""
    instruction = machine.instruction
    widths = {role.name: role.bits for role in instruction.opcode.roles}
    values = {}
    for role, operand in _explicit(machine):
        width = max(widths.get(role, 0), 0)
        is_unset = operand.value == 0 and operand.kind is Kind.IMMEDIATE and not width
        if role not in (*without, *WAIT_ROLES) and not is_unset and operand.kind is not Kind.BLOCK:
            values[role] = machine.read(operand, 0 if operand.register else width, active)
    if instruction.opcode.base.startswith("IMAGE_"):
        # An image's address is the same list of dwords, in one tuple or in separate registers.
        parts = [values.pop(role) for role in list(values) if role.startswith("vaddr")]
        dwords = [part[low : low + 32] for part in parts for low in range(0, part.width, 32)]
        values |= {f"address {index}": dword for index, dword in enumerate(dwords)}
    for register in _implicit(machine, instruction.opcode.implicit_uses & ~EXEC.units):
        values[register.name] = machine.registers.read(register)
    return values


def _implicit(machine: Machine, units: int) -> list[Register]:
    named = (machine.exec_register, machine.vcc, M0, SCC, MODE)
    return [register for register in named if register.units & units]


def _lists_operands(code: Opcode) -> bool:
    return code.name == "S_NOP" or "variadic" in code.traits


def _outputs(machine: Machine, changes: int = -1) -> list[Register]:
    instruction = machine.instruction
    if _lists_operands(instruction.opcode):
        return [
            each.register for each in instruction.operands if each.register and "def" in each.flags
        ]
    roles = [role.name for role in instruction.opcode.roles if role.is_def]
    explicit = [register for role in roles if (register := instruction.register(role))]
    return explicit + _implicit(machine, instruction.opcode.implicit_defs & changes)


def opaque(machine: Machine) -> None:
    """The results are some function of the inputs, and of memory if the instruction loads."""
    code = machine.instruction.opcode
    outputs = _outputs(machine)
    has_lanes = bool(code.implicit_uses & EXEC.units) or any(map(is_vector, outputs))
    mixes = has_lanes and (
        bool(code.traits & (_MIXES_LANES | _SAMPLES) or re.search("_TR|ADDTID|dpp", code.name))
        or not all(map(is_vector, outputs))
    )
    inputs = _inputs(machine, machine.active if has_lanes and not mixes else TRUE)
    if _COMMUTES.match(code.base):
        inputs = _commuted(inputs)
    args = list(inputs.values())
    name = f"{code.base}({', '.join(inputs)})"
    if "mayLoad" in code.traits:
        name += "".join(f" on {memory.version}" for memory in machine.memories.values())
    if mixes:
        args = [*map(wave, args), machine.exec]
    for index, register in enumerate(outputs):
        lane = [lane_number(machine.wave_size)] if mixes and is_vector(register) else []
        function = Function(f"{name}, second output" if index else name)
        value = apply(function, 1 if register == SCC else register.bits, *args, *lane)
        machine.write(register, extend(value, register.bits))


def _commuted(inputs: dict[str, Term]) -> dict[str, Term]:
    """The first two sources, each with its modifiers, as one argument that either order gives."""
    pairs = [
        (inputs.pop(role), inputs.pop(f"{role}_modifiers", const(0, 64)))
        for role in ("src0", "src1")
    ]
    width = max(value.width for value, _ in pairs)
    modified = [apply(Function("modifiers"), width, *pair) for pair in pairs]
    return {
        "src0 and src1": apply(Function("a pair", commutes=True), 2 * width, *modified)
    } | inputs


def outside(machine: Machine, place: tuple[Space, Term] | None = None, changes: int = -1) -> None:
    """An event, whose results are inputs. `changes` limits the implicit registers it writes."""
    instruction = machine.instruction
    code = instruction.opcode
    is_per_lane = bool(code.traits & _PER_LANE) and not _WHOLE_WAVE.search(code.base)
    if is_per_lane and machine.is_idle:
        return
    active = machine.active if is_per_lane else TRUE
    place = place or (address_of(machine, 1) if _has_one_address(instruction) else None)
    is_vector_only = "variadic" not in code.traits and code.implicit_uses & EXEC.units
    values = _inputs(
        machine, machine.active if is_vector_only else TRUE, ADDRESS_ROLES * bool(place)
    )
    if place:
        values["address"] = place[1]
    if code.implicit_uses & EXEC.units or "variadic" in code.traits:
        values["exec"] = machine.exec
    event = Event(code.base, instruction, active, values)
    if is_per_lane and "mayStore" in code.traits and not _is_fence(instruction):
        _intrude(machine, event)
    else:
        is_flat = code.base.startswith(("FLAT_", "SCRATCH_", "INLINEASM"))
        machine.record(event, tuple(Space) if is_flat else _SHARED)
    _take_results(machine, changes)


def _has_one_address(instruction: Instruction) -> bool:
    """A copy into LDS adds its offset to both addresses. Scaling needs the access's size."""
    is_scaled = instruction.immediate("cpol") & SCALED_OFFSET
    return not ("offset1" in instruction.roles or "_LDS" in instruction.opcode.name or is_scaled)


def _is_fence(instruction: Instruction) -> bool:
    code = instruction.opcode
    return is_ordered(instruction) or "hasSideEffects" in code.traits or "SCRATCH" in code.base


def _intrude(machine: Machine, event: Event) -> None:
    """A plain store of a kind not modelled. Moving others past it may or may not be harmless."""
    for space in _SHARED:
        memory = machine.memories[space]
        event.values[f"place among the {space} stores"] = marked(TRUE, memory.version)
        memory.intrusions += 1
    event.can_be_merged = True
    machine.record(event)


def _take_results(machine: Machine, changes: int = -1) -> None:
    code = machine.instruction.opcode
    for register in _outputs(machine, changes):
        value = machine.new_input(f"result of {code.base}", register)
        (machine.clobber if _lists_operands(code) else machine.write)(register, value)


def observe(machine: Machine) -> None:
    """An S_NOP that lists registers stands for any code that reads and writes them."""
    if machine.instruction.uses:
        machine.record(Event("S_NOP", machine.instruction, registers=machine.registers.copy()))
    _take_results(machine)


def call(machine: Machine) -> None:
    """The callee reads the arguments and memory, and keeps to the calling convention."""
    instruction, version = machine.instruction, machine.version
    values = {"exec": machine.exec, "mode": machine.mode}
    if "src0" in instruction.roles:
        values["callee"] = machine.source("src0", 64)
    elif callee := instruction.roles.get("simm16"):
        values["callee"] = machine.read(callee, 64)
    machine.record(
        Event("a call", instruction, TRUE, values, registers=machine.registers.copy()), tuple(Space)
    )
    masks = " ".join(each.text for each in instruction.operands if each.kind is Kind.OTHER)
    clobbered = _CALL_CLOBBERS & ~abi.kept_by_call(masks, machine.target) & version.mentioned
    name, active = machine.new_name("a call"), machine.active
    for dword in dwords_in(clobbered | instruction.defs & ~_LEFT_ALONE):
        has_lanes = version.holds_lanes(dword)
        value = variable(f"{dword_name(dword) or dword} after {name}", 32, has_lanes)
        machine.registers.put(dword, 0, value, active if has_lanes else TRUE)
