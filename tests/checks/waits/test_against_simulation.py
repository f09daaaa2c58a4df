"""The analysis against a plain simulation of every path, which shares no table with it."""

from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pycheck.checks.waits import WaitPolicy, check_waits
from pycheck.checks.waits.analysis import analyse, prepare
from pycheck.checks.waits.findings import all_violations
from tests.checks.waits.snippets import assembly, unmet

HIGHEST_COUNT = 3
QUICK = settings(max_examples=250, derandomize=True, deadline=None, database=None)


class Kind(NamedTuple):
    """`{d}` is the register written, and `{s}` the one read."""

    text: str
    queues: tuple[str, ...] = ()
    """Each is a counter and a name. Those that end in `!` finish in any order."""
    follows: str = ""
    """The counter whose results this one's cannot overtake."""
    file: str = "v"


ALU = [Kind("v_not_b32 v{d}, v{s}"), Kind("s_not_b32 s{d}, s{s}", file="s")]
KINDS = {
    "gfx90a": [
        Kind("global_load_dword v{d}, v{s}, s[8:9]", ("vmcnt all",), "vmcnt"),
        Kind("global_store_dword v{s}, v9, s[8:9]", ("vmcnt all",)),
        Kind("flat_load_dword v{d}, v[10:11]", ("vmcnt flat!", "lgkmcnt flat!")),
        Kind("ds_read_b32 v{d}, v{s}", ("lgkmcnt lds",), "lgkmcnt"),
        Kind("ds_write_b32 v{s}, v9", ("lgkmcnt lds",)),
        Kind("s_load_dword s{d}, s[8:9], s{s}", ("lgkmcnt scalar!",), file="s"),
    ],
    "gfx1200": [
        Kind("global_load_b32 v{d}, v{s}, s[8:9]", ("loadcnt all",)),
        Kind("global_store_b32 v{s}, v9, s[8:9]", ("storecnt all",)),
        Kind("flat_load_b32 v{d}, v[10:11]", ("loadcnt all", "dscnt all")),
        Kind("ds_load_b32 v{d}, v{s}", ("dscnt all",), "dscnt"),
        Kind("s_load_b32 s{d}, s[8:9], s{s}", ("kmcnt scalar!",), file="s"),
    ],
    "gfx1250": [
        Kind("global_load_b32 v9, v{s}, s[8:9]", ("loadcnt all", "xcnt all")),
        Kind("global_store_b32 v{s}, v8, s[8:9]", ("storecnt all", "xcnt all")),
        Kind("ds_load_b32 v{d}, v{s}", ("dscnt all",), "dscnt"),
    ],
}


class Line(NamedTuple):
    text: str
    kind: Kind | None = None
    writes: str = ""
    reads: str = ""
    wait: tuple[str, int] | None = None


def operation(kind, d, s):
    writes = f"{kind.file}{d}" if "{d}" in kind.text else "v9" if " v9, v" in kind.text else ""
    reads = f"{kind.file}{s}" if "{s}" in kind.text else ""
    return Line(kind.text.format(d=d, s=s), kind, writes, reads)


def wait(mcpu, counter, count):
    text = f"s_waitcnt {counter}({count})" if mcpu == "gfx90a" else f"s_wait_{counter} {count}"
    return Line(text, wait=(counter, count))


def random_blocks(mcpu, random):
    """Each block has lines, and may branch to a block by number. Few kinds meet more often."""
    kinds = random.sample(KINDS[mcpu], random.randint(1, 3))
    counters = [queue.split()[0] for kind in kinds for queue in kind.queues]

    def line():
        if random.random() < 0.35:
            return wait(mcpu, random.choice(counters), random.randint(0, HIGHEST_COUNT))
        return operation(random.choice(kinds * 3 + ALU), random.randrange(5), random.randrange(5))

    return [
        ([line() for _ in range(random.randint(1, 5))], random.choice([None, None, 0, 1, 2, 3]))
        for _ in range(random.randint(1, 4))
    ]


def lay_out(blocks):
    """One list of lines, and the index that each branch goes to."""
    lines, starts, branches = [], [], {}
    for number, (body, target) in enumerate(blocks):
        starts.append(len(lines))
        lines += [Line(f".L{number}: s_nop 0"), *body]
        if target is not None:
            branches[len(lines)] = target % len(blocks)
            lines.append(Line(f"s_cbranch_execz .L{target % len(blocks)}"))
    return lines, {index: starts[target] for index, target in branches.items()}


def read(mcpu, lines):
    return assembly(mcpu, "|".join(line.text for line in lines))


def may_remain(queue, later, counter, count):
    """An operation can outlast a wait if it and all that must finish after it fit the count."""
    return not queue.startswith(counter) or count >= (1 if queue.endswith("!") else 1 + later)


def conflicts(line, flights):
    for older, queues in flights:
        for queue, _ in queues:
            if queue.startswith("xcnt"):
                yield line.writes == older.reads != ""
            elif older.writes:
                is_behind = line.kind.follows and queue.startswith(line.kind.follows)
                yield line.reads == older.writes or (line.writes == older.writes and not is_behind)


def step(line, flights):
    """`flights` pairs each operation with its queues and its number of followers in each."""
    counter, count = line.wait or ("xcnt" if "cbranch" in line.text else "none", 0)
    joined = line.kind.queues if line.kind else ()
    after = {(line, tuple((queue, 0) for queue in joined))} if joined else set()
    for older, queues in flights:
        kept = tuple(
            (queue, min(later + (queue in joined), HIGHEST_COUNT))
            for queue, later in queues
            if may_remain(queue, later, counter, count)
        )
        if any(not queue.startswith("xcnt") for queue, _ in kept):
            after.add((older, kept))
    return frozenset(after)


def simulate(lines, branches, stop_at_first):
    """The lines that come too early on some path."""
    early, seen, stack = set(), set(), [(0, frozenset())]
    while stack:
        index, flights = point = stack.pop()
        if index == len(lines) or point in seen:
            continue
        seen.add(point)
        if lines[index].kind and any(conflicts(lines[index], flights)):
            early.add(index + 1)
            if stop_at_first:
                continue
        flights = step(lines[index], flights)
        stack += ((to, flights) for to in {index + 1, branches.get(index, index + 1)})
    return early


def violating_lines(function):
    opcodes = {instruction.opcode for instruction in function.instructions()}
    code = {block: block.instructions for block in function.blocks}
    analysis = analyse(prepare(function, opcodes, WaitPolicy()), code)
    return {violation.consumer.line for _, violation in all_violations(analysis)}


@pytest.mark.parametrize("mcpu", KINDS)
@QUICK
@given(random=st.randoms(use_true_random=True))
def test_it_finds_what_some_path_shows_and_no_more(mcpu, random):
    lines, branches = lay_out(random_blocks(mcpu, random))
    function = read(mcpu, lines)
    assert simulate(lines, branches, stop_at_first=True) <= violating_lines(function)
    possible = simulate(lines, branches, stop_at_first=False)
    for finding in check_waits(function).findings:
        assert len(finding.marks) == 2
        # A source that two operations share is freed only when both are done.
        assert finding.line in possible or finding.rule == "wait-xcnt-source"


@pytest.mark.parametrize("mcpu", KINDS)
@QUICK
@given(random=st.randoms(use_true_random=True))
def test_stricter_waits_meet_every_obligation(mcpu, random):
    lines, _ = lay_out(random_blocks(mcpu, random))
    stricter = [
        wait(mcpu, line.wait[0], random.randint(0, line.wait[1])) if line.wait else line
        for line in lines
    ]
    assert not unmet(read(mcpu, lines), read(mcpu, stricter))


@pytest.mark.parametrize("mcpu", KINDS)
@QUICK
@given(random=st.randoms(use_true_random=True))
def test_a_wait_called_too_strict_can_be_weakened(mcpu, random):
    lines, branches = lay_out(random_blocks(mcpu, random))
    early = simulate(lines, branches, stop_at_first=False)
    findings = check_waits(read(mcpu, lines), WaitPolicy(report_strict=True)).findings
    for finding in findings if not early else ():
        if finding.rule == "wait-stricter":
            counter, count = lines[finding.line - 1].wait
            weakened = lines.copy()
            weakened[finding.line - 1] = wait(mcpu, counter, count + 1)
            assert not simulate(weakened, branches, stop_at_first=False)
