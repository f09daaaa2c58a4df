"""The engine against a plain walk of every path, which shares nothing with it but the rules."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pycheck.checks.hazards.engine import Engine
from pycheck.checks.hazards.model import Table
from pycheck.checks.hazards.rules import HAZARDS

COMMON = ["v_mov_b32 v{a}, v{b}", "v_or_b32 v{a}, v{b}, v{c}", "v_exp_f32 v{a}, v{b}", "s_nop {a}"]
SCALAR = ["v_readfirstlane_b32 s{a}, v{b}", "v_mov_b32 v{a}, s{b}", "s_mov_b32 s{a}, s{b}"]
POOLS = {
    "gfx90a": [
        "v_mfma_f32_4x4x4f16 v[0:3], v[8:9], v[2:3], v[4:7]",
        "v_mfma_f32_16x16x16f16 v[2:5], v[8:9], v[8:9], v[0:3]",
        "v_mfma_f64_4x4x4f64 v[6:7], v[8:9], v[8:9], v[6:7]",
        "global_load_dword v{a}, v{b}, s[0:1]",
        "s_load_dword s{a}, s[2:3], 0",
    ],
    "gfx1100/64": [
        "s_mov_b64 exec, -1",
        "v_cndmask_b32_e64 v{a}, v{b}, v{c}, s[0:1]",
        "lds_param_load v{a}, attr0.x wait_vdst:{b}",
        "s_waitcnt_depctr depctr_va_vdst(0)",
    ],
    "gfx1200": ["s_wait_alu depctr_sa_sdst(0)", "v_add_co_u32 v{a}, s{b}, s{c}, v0", "ds_nop"],
    "gfx1250": [
        "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]",
        "v_swmmac_f32_16x16x64_f16 v[8:15], v[24:31], v[32:47], v1",
        "s_getreg_b32 s{a}, hwreg(2)",
        "s_wait_alu 0",
    ],
}


@st.composite
def programs(draw, mcpu):
    number = st.integers(0, 3)
    pool = draw(
        st.lists(st.sampled_from(COMMON + SCALAR + POOLS[mcpu] * 2), min_size=2, max_size=6)
    )
    line = st.builds(str.format, st.sampled_from(pool), a=number, b=number, c=number)
    count = draw(st.integers(1, 5))
    branch = st.builds(
        "{} .L{}".format, st.sampled_from(["s_cbranch_scc1", "s_branch"]), st.integers(0, count - 1)
    )
    lines = ["s_nop 0"]
    for block in range(count):
        lines += [f".L{block}:", *draw(st.lists(line, max_size=5))]
        lines += draw(st.lists(branch, max_size=2))
    return " | ".join([*lines, "s_endpgm"])


def after(block, index):
    """The places that can run next."""
    pending, seen = [(block, index + 1)], set()
    while pending:
        place = block, index = pending.pop()
        if index < len(block.instructions):
            yield place
        elif place not in seen:
            seen.add(place)
            pending += [(successor, 0) for successor in block.successors]


def units_of(step, instruction):
    return step.units(instruction) if step.opcodes(instruction.opcode) else 0


def walk_every_path(function, pattern):
    """The greatest shortfall at each consumer."""
    target, shortfalls = function.target, {}
    pending = [
        (place, 0, instruction, units, 0)
        for block in function.blocks
        for index, instruction in enumerate(block.instructions)
        if (units := units_of(pattern.steps[0], instruction))
        for place in after(block, index)
    ]
    if pattern.on_entry and (units := pattern.on_entry(function)):
        pending += [(place, 0, None, units, 0) for place in after(function.blocks[0], -1)]
    seen = set()
    while pending:
        state = (block, index), stage, opener, units, age = pending.pop()
        gap, step, instruction = (
            pattern.gaps[stage],
            pattern.steps[stage + 1],
            block.instructions[index],
        )
        if state in seen or not units or age >= gap.longest:
            continue
        seen.add(state)
        weight = gap.filler.weight(instruction.opcode, target) if gap.filler else 0
        older = age + (weight(instruction) if callable(weight) else weight)
        if shared := units & units_of(step, instruction):
            needed = gap.distance
            if isinstance(needed, Table):
                needed = needed.look_up(needed.kind(opener, target), instruction, shared, target)
            if age < needed and step is pattern.steps[-1]:
                shortfalls[instruction] = max(shortfalls.get(instruction, 0), needed - age)
            elif age < needed:
                shared |= step.adds(instruction) if step.adds else 0
                start = older if pattern.gaps[stage + 1].goes_on else 0
                pending += [(p, stage + 1, instruction, shared, start) for p in after(block, index)]
        for ender in gap.ended_by:
            units &= ~units_of(ender, instruction)
        pending += [(place, stage, opener, units, older) for place in after(block, index)]
    return shortfalls


@pytest.mark.parametrize("mcpu", POOLS)
@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_engine_finds_what_a_walk_of_every_path_finds(assemble, mcpu, data):
    function = assemble(mcpu, data.draw(programs(mcpu)))
    rules = [rule for rule in HAZARDS if function.target.processor in rule.targets]
    patterns = [pattern for rule in rules for pattern in rule.patterns]
    opcodes = {instruction.opcode for instruction in function.instructions()}

    violations = Engine(patterns, function.target).violations(function, opcodes)

    assert {(one.pattern, one.consumer): one.needed - one.found for one in violations} == {
        (pattern, consumer): shortfall
        for pattern in patterns
        if pattern.when(function)
        for consumer, shortfall in walk_every_path(function, pattern).items()
    }
    for violation in violations:
        path = list(violation.blocks_backwards())
        assert violation.window.opener in [None, *path[-1].instructions]
        assert all(block in before.successors for block, before in pairwise(path))
