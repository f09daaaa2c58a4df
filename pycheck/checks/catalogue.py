"""Every checker and rule in one place, and judging a function with several checkers at once."""

import importlib
from collections.abc import Collection, Iterable, Sequence
from functools import cache

from pycheck.base.errors import PycheckError, did_you_mean
from pycheck.checks.rule import Judgement, Rule
from pycheck.checks.run_rules import RUN_RULES
from pycheck.checks.strength_rules import STRENGTH_RULES
from pycheck.program.model import Doubt, Function
lazy from pycheck.checks.equivalence import check_equivalence
lazy from pycheck.checks.hazards import check_hazards
lazy from pycheck.checks.legality import check_errata, check_legality
lazy from pycheck.checks.waits import WaitPolicy, check_obligations, check_waits

CHECKERS = ("hazards", "waits", "legality", "equivalence")
"""Each is a package beside this module, imported when it is first used."""


@cache
def rules_of(checker: str) -> tuple[Rule, ...]:
    return tuple(importlib.import_module(f"pycheck.checks.{checker}").RULES)


def all_rules() -> list[Rule]:
    return [
        *(rule for checker in CHECKERS for rule in rules_of(checker)),
        *RUN_RULES,
        *STRENGTH_RULES,
    ]


def rules_named(name: str) -> list[Rule]:
    """The rule of that name, or else those of that family."""
    rules, name = all_rules(), name.lower()
    found = [rule for rule in rules if rule.name == name]
    if found := found or [rule for rule in rules if rule.name.startswith(f"{name}-")]:
        return found
    raise PycheckError(f"there is no rule '{name}'{did_you_mean(name, (r.name for r in rules))}")


def checkers_named(names: Iterable[str]) -> list[str]:
    """Refuses a misspelt name, under which nothing would be checked."""
    checkers = [name.lower() for name in names]
    for name in checkers:
        if name not in CHECKERS:
            raise PycheckError(f"there is no checker '{name}'{did_you_mean(name, CHECKERS)}")
    return checkers


def judge(
    function: Function,
    checkers: Collection[str],
    policy: WaitPolicy,
    before: Function | None = None,
    passes: Sequence[str] = (),
) -> Judgement:
    """All that the checkers find in a function, by itself and against its earlier version.

    `obligations` names the part of `waits` that compares the two versions, and `errata` the part
    of `legality` that no assembler enforces.
    """
    if not function.target.is_supported:
        return Judgement(doubts=[Doubt(None, f"the checkers do not know {function.target}")])
    judgement = Judgement(doubts=list(function.doubts))
    if "hazards" in checkers:
        judgement.extend(check_hazards(function))
    if "waits" in checkers:
        judgement.extend(check_waits(function, policy))
    if before and ("waits" in checkers or "obligations" in checkers):
        judgement.extend(check_obligations(before, function, policy))
    if "legality" in checkers:
        judgement.extend(check_legality(function))
    elif "errata" in checkers:
        judgement.extend(check_errata(function))
    if "equivalence" in checkers and before:
        judgement.extend(check_equivalence(before, function, passes))
    elif "equivalence" in checkers:
        judgement.doubts.append(Doubt(None, "there is no machine code before it to compare with"))
    if before:
        said = {doubt.message for doubt in function.doubts}
        unsaid = (doubt for doubt in before.doubts if doubt.message not in said)
        judgement.doubts += [Doubt(None, f"in the input, {doubt}") for doubt in unsaid]
    return judgement
