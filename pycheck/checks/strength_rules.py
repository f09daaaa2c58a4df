"""The findings of `pycheck lint` and `pycheck mutate`, which judge a test and not its output."""

from functools import partial

from pycheck.checks.rule import Rule
from pycheck.isa.targets import SUPPORTED

_lint = partial(Rule, targets=SUPPORTED, source="`pycheck lint`.")

UNUSED_PREFIX = _lint(
    name="lint-unused-prefix",
    summary="No RUN line gives FileCheck this prefix, so its lines check nothing.",
    remedy="Add the prefix to a RUN line, or delete its lines.",
)
MISSPELT = _lint(
    name="lint-misspelt-directive",
    summary="A comment is nearly a directive of lit, FileCheck or pycheck.",
    remedy="Mend the spelling, and see whether the test still passes.",
)
ASSERTS_NOTHING = _lint(
    name="lint-asserts-nothing",
    summary="A test, RUN line or function would pass on any output.",
    remedy="Add a CHECK, ASSERT or VERIFY line, or run `pycheck update`.",
)
STALE = _lint(
    name="lint-stale-known-bug",
    summary="A KNOWN-BUG range holds no known build, or one on which the bug does not show.",
    remedy="Narrow the range, or delete the line.",
)
SURVIVOR = Rule(
    name="mutant-survived",
    summary="A test's CHECK and ASSERT lines pass a damaged output that a checker fails.",
    targets=SUPPORTED,
    remedy="Check the damaged line, or assert what it is there for.",
    source="`pycheck mutate`.",
)

STRENGTH_RULES = (UNUSED_PREFIX, MISSPELT, ASSERTS_NOTHING, STALE, SURVIVOR)
