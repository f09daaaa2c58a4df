"""The rule reference, for the terminal and for docs/rules.md."""

from collections.abc import Iterator, Sequence

from pycheck.checks.catalogue import CHECKERS, rules_of
from pycheck.checks.rule import Owner, Rule
from pycheck.checks.run_rules import RUN_RULES
from pycheck.checks.strength_rules import STRENGTH_RULES
from pycheck.isa.targets import SUPPORTED


def rule_rows(rule: Rule) -> list[tuple[str, str]]:
    targets = "all" if set(rule.targets) >= set(SUPPORTED) else ", ".join(rule.targets)
    return [
        ("targets", targets),
        *rule.facts(),
        ("remedy", rule.remedy),
        ("pass", ", ".join(map(_owner, rule.owners)) or "any"),
        ("source", rule.source),
    ]


def _owner(owner: Owner) -> str:
    since = f" from LLVM {owner.since}" if owner.since else ""
    until = f" up to LLVM {owner.until}" if owner.until != Owner.until else ""
    return f"{owner.name}{since}{until}"


def reference_page() -> str:
    lines = [
        "# Rules",
        "",
        "Each finding names one of these rules, and `pycheck explain RULE` prints its entry. This",
        "page is generated from the tables: `pycheck explain --markdown > docs/rules.md`.",
    ]
    for checker in CHECKERS:
        lines += _section(checker.capitalize(), rules_of(checker))
    lines += _section("Running a test", RUN_RULES)
    lines += _section("Weak tests", STRENGTH_RULES)
    return "\n".join(lines) + "\n"


def _section(title: str, rules: Sequence[Rule]) -> Iterator[str]:
    yield from ("", f"## {title}")
    for rule in rules:
        yield from ("", f"### {rule.name}", "", rule.summary, "")
        yield from (f"- **{heading}:** {text}" for heading, text in rule_rows(rule))
