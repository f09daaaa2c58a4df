"""The meanings against LLVM's constant folder.

`llc` picks the instructions for an IR expression, and `opt` folds the same expression on constants.
Running the instructions, on constants and on symbols, must give what `opt` gives.
"""

import random
import re

import pytest

from pycheck.checks.equivalence.machine.state import Machine
from pycheck.checks.equivalence.meanings import execute
from pycheck.checks.equivalence.padding import without_padding
from pycheck.checks.equivalence.proof.pair import make_pair
from pycheck.checks.equivalence.terms import const, fresh_terms
from pycheck.checks.equivalence.terms.concrete import UncertainError, Valuation
from pycheck.isa.registers import EXEC, MODE, numbered
from pycheck.isa.targets import parse_target
from pycheck.llvm.process import run_tool
from pycheck.program.assembly import read_assembly

# Each step is `name = expression` over %a, %b and %c of type T. The last step is the result.
INTEGER = [
    *(f"{op} T %a, %b" for op in ("add", "sub", "mul", "and", "or", "xor")),
    *(f"and T %b, LAST; {op} T %a, %0" for op in ("shl", "lshr", "ashr")),
    *(f"call T @llvm.{op}(T %a, T %b)" for op in ("smin", "smax", "umin", "umax")),
    *(f"call T @llvm.{op}.sat(T %a, T %b)" for op in ("uadd", "usub", "sadd", "ssub")),
    *(f"call T @llvm.{op}(T %a)" for op in ("ctpop", "bitreverse", "bswap")),
    *(f"call T @llvm.{op}(T %a, i1 0)" for op in ("ctlz", "cttz", "abs")),
    *(f"call T @llvm.{op}(T %a, T %b, T %c)" for op in ("fshl", "fshr")),
    *(
        f"icmp {test} T %a, %b; select COND %0, T %b, T %c"
        for test in ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
    ),
    *(f"xor T %b, ONES; {op} T %a, %0" for op in ("and", "or", "xor")),
    *(f"{op} T %a, %b; xor T %0, ONES" for op in ("and", "or")),
    *(
        f"{first} T %a, %b; {second} T %0, %c"
        for first, second in [
            ("add",) * 2,
            ("or",) * 2,
            ("xor",) * 2,
            ("and", "or"),
            ("xor", "add"),
            ("mul", "add"),
        ]
    ),
    *(
        f"call T @llvm.{first}(T %a, T %b); call T @llvm.{second}(T %0, T %c)"
        for sign in "su"
        for first in (f"{sign}min", f"{sign}max")
        for second in (f"{sign}min", f"{sign}max")
    ),
    "and T %a, %b; xor T %a, ONES; and T %1, %c; or T %0, %2",
]
WORDS = [
    *(
        f"{ext} T %a to i64; {ext} T %b to i64; mul i64 %0, %1; lshr i64 %2, 32; trunc i64 %3 to T"
        for ext in ("zext", "sext")
    ),
    *(
        f"shl T %a, 8; {op} T %0, 8; shl T %b, 8; {op} T %2, 8; mul T %1, %3{tail}"
        for op in ("lshr", "ashr")
        for tail in ("", "; add T %4, %c")
    ),
    *(f"call T @llvm.amdgcn.{sign}bfe.i32(T %a, T %b, T %c)" for sign in "us"),
    *(f"shl T %a, {by}; {op} T %0, %b" for by in (1, 2, 3, 4, 9) for op in ("add", "or")),
    *(
        f"shl T %a, {left}; {op} T %0, {right}"
        for op in ("lshr", "ashr")
        for left, right in ((24, 24), (16, 16), (5, 20))
    ),
    *(f"call T @llvm.amdgcn.s.{op}.i32(T %a)" for op in ("wqm", "quadmask")),
    *(
        f"call {{T, i1}} @llvm.{op}.with.overflow(T %a, T %b); extractvalue {{T, i1}} %0, "
        "1; zext i1 %1 to T; add T %2, %c"
        for op in ("uadd", "usub")
    ),
    "call T @llvm.amdgcn.perm(T %a, T %b, T %c)",
    "and T %c, 252645135; call T @llvm.amdgcn.perm(T %a, T %b, T %0)",
    "add T %a, %b; shl T %0, 3",
    "call T @llvm.smax(T %a, T -7); call T @llvm.smin(T %0, T 40)",
    "call T @llvm.umax(T %a, T 7); call T @llvm.umin(T %0, T 40)",
    "and T %a, 31; shl T 1, %0; add T %1, -1; and T %b, 31; shl T %2, %3",
    "lshr T %a, 16; and T %b, -65536; or T %0, %1",
    "lshr T %a, 8; and T %0, 255; lshr T %b, 16; add T %1, %2",
    "add T %a, 1234; mul T %0, -321",
    "and T %a, 8; icmp eq T %0, 0; select i1 %1, T %b, T %c",
    "icmp slt T %a, -300; select i1 %0, T %b, T %c",
    "icmp ugt T %a, 40000; select i1 %0, T %b, T %c",
    "udiv T %a, 7",
    "sdiv T %a, 9",
]
FLOATING = [
    *(f"{op} T %a, %b" for op in ("fadd", "fsub", "fmul")),
    *(f"call T @llvm.{op}(T %a, T %b)" for op in ("minnum", "maxnum", "copysign")),
    *(f"call T @llvm.{op}(T %a)" for op in ("floor", "ceil", "trunc", "rint")),
    *(
        f"fcmp {test} T %a, %b; select COND %0, T %b, T %c"
        for test in ("olt", "ole", "oeq", "one", "ugt", "uge", "une", "ord")
    ),
    "call T @llvm.fma(T %a, T %b, T %c)",
    "fneg T %a; call T @llvm.fabs(T %b); fmul T %0, %1",
]
CONVERSIONS = [
    *(f"bitcast T %a to float; {op} float %0 to T" for op in ("fptosi", "fptoui")),
    *(f"{op} T %a to float; bitcast float %0 to T" for op in ("sitofp", "uitofp")),
    "bitcast T %a to float; fptrunc float %0 to half; bitcast half %1 to i16; zext i16 %2 to T",
    "trunc T %a to i16; bitcast i16 %0 to half; fpext half %1 to float; bitcast float %2 to T",
]
WIDTHS = {"i16": 16, "i32": 32, "i64": 64, "<2 x i16>": 32}
FLOAT_WIDTHS = {"half": 16, "float": 32, "double": 64, "<2 x half>": 32, "<2 x float>": 64}
CASES = [
    *((kind, steps) for kind in WIDTHS for steps in INTEGER),
    *(("i32", steps) for steps in WORDS + CONVERSIONS),
    *((kind, steps) for kind in FLOAT_WIDTHS for steps in FLOATING),
]
EDGES = [
    0,
    1,
    2,
    15,
    16,
    31,
    32,
    0x7FFF,
    0x8000,
    0xFFFF,
    2**31 - 1,
    2**31,
    2**32 - 1,
    2**63,
    2**64 - 1,
]
SAMPLES = 8


def body(kind, steps):
    """From the i64 values %x, %y and %z to the i64 value %result."""
    bits, is_vector = {**WIDTHS, **FLOAT_WIDTHS}[kind], kind.startswith("<")
    element = kind.removeprefix("<2 x ").rstrip(">")

    def constant(value):
        return f"splat ({element} {value})" if is_vector else str(value)

    def resize(op, source, to):
        return f"{'bitcast' if bits == 64 else op} {source} to {to}"

    words = {"T": kind, "COND": "<2 x i1>" if is_vector else "i1"}
    words |= {"ONES": constant(-1), "LAST": constant(bits // (1 + is_vector) - 1)}
    text = re.sub(r"\b(T|COND|ONES|LAST)\b", lambda word: words[word[0]], steps)
    code = [
        f"%n{to} = {resize('trunc', f'i64 %{of}', f'i{bits}')}" for of, to in ("xa", "yb", "zc")
    ]
    code += [f"%{name} = bitcast i{bits} %n{name} to {kind}" for name in "abc"]
    code += [f"%{index} = {step}" for index, step in enumerate(text.split("; "))]
    code += [f"%bits = bitcast {kind} %{text.count('; ')} to i{bits}"]
    return "\n".join([*code, f"%result = {resize('zext', f'i{bits} %bits', 'i64')}"])


def samples(index):
    generator, (kind, steps) = random.Random(index), CASES[index]

    def value():
        if kind in FLOAT_WIDTHS or steps in CONVERSIONS[:2] + CONVERSIONS[4:]:
            halves = (
                generator.randrange(0x3C00, 0x4400) | generator.getrandbits(1) << 15
                for _ in range(4)
            )
            return sum(half << 16 * place for place, half in enumerate(halves))
        return generator.choice([generator.choice(EDGES), generator.getrandbits(64)])

    same = value()
    return [(same, same, value()), *((value(), value(), value()) for _ in range(SAMPLES - 1))]


def run(build, tool, text, *flags):
    done = run_tool([build.tool(tool), *flags, "-o", "-"], input=text, timeout=300)
    assert done.status == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folded(pinned):
    """The result by case and sample, where LLVM can fold it."""
    functions = []
    for index, case in enumerate(CASES):
        for number, values in enumerate(samples(index)):
            given = "\n".join(
                f"%{name} = add i64 {value}, 0" for name, value in zip("xyz", values, strict=True)
            )
            functions.append(
                f"define i64 @f{index}.{number}() {{\ne:\n"
                f"{given}\n{body(*case)}\nret i64 %result\n}}"
            )
    flags = ["-S", "-mtriple=amdgcn", "-passes=instcombine<no-verify-fixpoint>"]
    output = run(pinned(22), "opt", "\n".join(functions), *flags)
    found = re.findall(r"@f(\d+)\.(\d+)\(\).*\ne:\n  ret i64 (-?\d+)", output)
    return {(int(index), int(number)): int(value) % 2**64 for index, number, value in found}


def shader(index, bank):
    place, returned = ("inreg", "<2 x i32>") if bank == "s" else ("", "<2 x float>")
    arguments = ", ".join(f"i64 {place} %{name}" for name in "xyz")
    end = f"%out = bitcast i64 %result to {returned}\nret {returned} %out"
    header = f"define amdgpu_ps {returned} @{bank}{index}({arguments})"
    return f"{header} {{\ne:\n{body(*CASES[index])}\n{end}\n}}"


def is_scalar_only(index):
    return "amdgcn.s." in CASES[index][1]


def result_of(function, values, is_symbolic):
    """Registers start as constants, or else as variables that are given their values afterwards."""
    bank = function.name[0]
    inputs = {"exec": 2**64 - 1, "exec_lo": 2**32 - 1, "mode": 0}
    inputs |= {f"{bank}{i}": values[i // 2] >> 32 * (i % 2) & 0xFFFFFFFF for i in range(6)}
    codes = without_padding(function, function)
    machine: Machine = make_pair((function, function), codes, ()).entry_machine()
    if not is_symbolic:
        for index, value in enumerate(values):
            machine.registers.write(numbered(bank, 2 * index).first_unit, const(value, 64))
        machine.registers.write(EXEC.first_unit, const(-1, 64))
        machine.registers.write(MODE.first_unit, const(0xF0))
    for instruction in codes[1][function.blocks[0]]:
        execute(machine, instruction)
    valuation = Valuation(lambda wanted: inputs.get(wanted.name, 0xDEADBEEF))
    return valuation.value(machine.registers.read(numbered(bank, 0, 2)), lane=3)


@pytest.mark.parametrize(
    ("mcpu", "mattr", "least_opcodes"), [("gfx942", "", 150), ("gfx1250", "+real-true16", 150)]
)
def test_instructions_compute_what_llvm_folds(pinned, folded, mcpu, mattr, least_opcodes):
    module = "\n".join(
        shader(index, bank)
        for index in range(len(CASES))
        for bank in "sv"
        if bank == "s" or not is_scalar_only(index)
    )
    text = run(pinned(22), "llc", module, "-mtriple=amdgcn", f"-mcpu={mcpu}", f"-mattr={mattr}")
    opcodes, wrong, compared = set(), [], 0
    for function in read_assembly(text, "folding.s", parse_target(mcpu, mattr)).functions:
        index = int(function.name[1:])
        for number, values in enumerate(samples(index)):
            if (index, number) not in folded:
                continue
            try:
                with fresh_terms():
                    result = result_of(function, values, is_symbolic=number % 2)
            except UncertainError:
                continue
            compared += 1
            opcodes |= {instruction.opcode.base for instruction in function.instructions()}
            if result != folded[index, number]:
                wrong.append(
                    (
                        function.name,
                        *CASES[index],
                        [*map(hex, (*values, result, folded[index, number]))],
                    )
                )
    print(f"{mcpu}: {compared} results compared, {len(opcodes)} operations")
    assert wrong == []
    assert len(opcodes) >= least_opcodes
