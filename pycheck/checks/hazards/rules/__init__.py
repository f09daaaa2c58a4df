"""The hazard rules, a module for each family."""

from pycheck.checks.hazards.rules import (
    clauses,
    endings,
    errata,
    forwarding,
    lanes,
    lds,
    mfma,
    sgpr,
    state,
    wmma,
)

HAZARDS = (
    *mfma.RULES,
    *wmma.RULES,
    *forwarding.RULES,
    *lanes.RULES,
    *sgpr.RULES,
    *state.RULES,
    *clauses.RULES,
    *lds.RULES,
    *endings.RULES,
)
ERRATA = errata.RULES
