"""Pipeline hazards and operand errata: what the hardware leaves to software."""

from pycheck.checks.hazards.checker import check_hazards
from pycheck.checks.hazards.rules import ERRATA, HAZARDS
from pycheck.checks.rule import Rule

RULES: tuple[Rule, ...] = (*HAZARDS, *ERRATA)

__all__ = ["RULES", "check_hazards"]
