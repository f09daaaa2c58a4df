"""The names of opcodes, and their lists of operands."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from pycheck.isa.opcodes import opcode, operand_lists
from pycheck.llvm.builds import Build
from pycheck.llvm.spelling.draft import Draft, opcodes_in, probe_function, rewrite_instructions
from pycheck.llvm.spelling.operands import Examples, Operands

# Two spellings of one opcode, with `*` for the parts that they share.
_RENAMINGS = (
    ("TENSOR_*_LDS_D2", "TENSOR_*_LDS_d2"),
    ("TENSOR_*_LDS", "TENSOR_*_LDS_d4"),
    ("V_CVT_F32_*8_OP_SEL_*", "V_CVT_F32_*8_op_sel_*"),
    ("V_CVT_PK_*8_F16_gfx1250_*", "V_CVT_PK_*8_F16_*"),
    ("G_CT*Z_ZERO_UNDEF", "G_CT*Z_ZERO_POISON"),
    ("V_INTERP_*_F16_F32_inreg", "V_INTERP_*_F16_F32_inreg_fake16"),
    ("V_CNDMASK_B16_e*", "V_CNDMASK_B16_fake16_e*"),
    ("V_CVT_F32_BF16_gfx1250_e*", "V_CVT_F32_BF16_gfx1250_fake16_e*"),
)
_EITHER_WAY = [
    (re.compile(one.replace("*", r"(\w+)")), other.replace("*", "{}"))
    for pair in _RENAMINGS
    for one, other in (pair, pair[::-1])
]
_GAINED_IMPLICIT_OPERANDS = re.compile(
    r"SI_KILL_F32_COND_IMM_\w+|WAVE_REDUCE_\w+|S_QUADMASK_B\d+|S_BARRIER_SIGNAL_ISFIRST_\w+"
    r"|V_SET_INACTIVE_B32"
)
# In 19 these took whole registers, so they are not the same opcodes with fewer operands.
_CHANGED_MEANING = re.compile(r"V_(?!\w*BF16)\w+_t16\w*")
_FILLERS = ("implicit $exec", "implicit $mode", "implicit $m0") * 8


@dataclass(frozen=True)
class _Shape:
    inputs: int | None
    """How many explicit operands stand after the opcode, if the build tells."""
    implicit: tuple[str, ...]


def to_build(draft: Draft) -> None:
    @cache
    def in_build(name: str) -> tuple[str, _Shape | None]:
        new = _name_in(draft.build, name)
        if new != name:
            draft.note(f"opcode {name} to {new}")
        return new, _shape(draft.build, new) if _operands_vary(new) else None

    def respell(name: str, rest: str) -> str:
        new, shape = in_build(name)
        operands = Operands.read(new, rest)
        if not shape or not operands:
            return new + rest
        fitted = operands.with_implicit(shape.implicit).with_count(shape.inputs)
        if not fitted:
            raise draft.lacking(f"form of {name} with these operands")
        if fitted == operands:
            return new + rest
        draft.note(f"the operands of {name}")
        return new + fitted.text

    draft.text = _rewrite_varying(draft.text, respell)


def to_test(draft: Draft, output: str) -> str:
    written = _varying_in(draft.written)
    if not written:
        return output
    test_names = {_name_in(draft.build, name): name for name in sorted(written)}
    test_names |= {name: name for name in written}
    examples = _examples(draft, written)

    def respell(name: str, rest: str) -> str:
        old = test_names.get(name, name)
        operands = Operands.read(name, rest)
        own = examples.get(opcode(name).base)
        restored = own.imitate(operands) if own and operands else operands
        if restored and restored != operands:
            rest = restored.text
        if old != name or restored != operands:
            draft.note(f"{name} in the output to the test's form")
        return old + rest

    return _rewrite_varying(output, respell)


def _rewrite_varying(text: str, respell: Callable[[str, str], str]) -> str:
    names = _varying_in(text)
    return rewrite_instructions(text, "|".join(names), respell) if names else text


def _examples(draft: Draft, names: Iterable[str]) -> dict[str, Examples]:
    """How the test writes each operation in full: in its CHECK lines, or else in its input."""
    examples: dict[str, Examples] = {}
    pattern = re.compile(rf"(?<![\w%\[])({'|'.join(names)})( .*)")
    for text in (draft.written, draft.checks):
        found: dict[str, list[Operands]] = {}
        for name, rest in dict.fromkeys(pattern.findall(text)):
            operands = Operands.read(name, rest)
            if operands and (operands.implicit or name == "SUBREG_TO_REG"):
                found.setdefault(opcode(name).base, []).append(operands)
        examples |= {base: Examples(written) for base, written in found.items()}
    return examples


def _varying_in(text: str) -> list[str]:
    return [name for name in opcodes_in(text) if _varies(name)]


@lru_cache(maxsize=2**16)
def _varies(name: str) -> bool:
    return _operands_vary(name) or any(_other_names(name))


def _operands_vary(name: str) -> bool:
    if _GAINED_IMPLICIT_OPERANDS.fullmatch(name):
        return True
    return len(operand_lists(opcode(name))) > 1 and not _CHANGED_MEANING.fullmatch(name)


def _other_names(name: str) -> Iterator[str]:
    for pattern, other in _EITHER_WAY:
        if found := pattern.fullmatch(name):
            yield other.format(*found.groups())


def _name_in(build: Build, name: str) -> str:
    others = list(_other_names(name))
    candidates = [name, *others] if others else []
    return next((candidate for candidate in candidates if _shape(build, candidate)), name)


def _shape(build: Build, name: str) -> _Shape | None:
    """Learnt from what the build says of the opcode with nothing but implicit operands.

    The parser names any that is missing, and the verifier complains once for each that stands in
    an explicit operand's place. Fewer operands than places would crash older builds.
    """
    implicit: list[str] = []
    while True:
        operands = ", ".join([*_FILLERS, *implicit])
        said = probe_function(build, f"{name} {operands}").stderr
        missing = re.search(r"missing implicit register operand '(.*)'", said)
        if not missing or missing[1] in implicit:
            break
        implicit.append(missing[1])
    if "unknown machine instruction name" in said:
        return None
    return _Shape(said.count("Explicit operand marked as implicit") or None, tuple(implicit))
