"""One thing that must be proved."""

from dataclasses import dataclass

from pycheck.checks.equivalence.machine.memory import Space
from pycheck.checks.equivalence.terms import TRUE, Term
from pycheck.checks.rule import Rule
from pycheck.program.model import Instruction


@dataclass
class Claim:
    """In each lane in which `where` holds, `after` equals `before` or else `alternative`."""

    rule: Rule
    what: str
    before: Term
    after: Term
    where: Term = TRUE
    alternative: Term | None = None
    sites: tuple[Instruction | None, Instruction | None] = (None, None)
    """The instruction of each version that observes the value."""
    units: int = 0
    """The registers that the value is in or comes from."""
    address: tuple[Space, Term] | None = None
    before_is: str = "before"
    """What to call the value that is expected."""
    has_values: bool = True
    """False if `what` says it all."""
    can_refute: bool = True
    """False if a proof needs it, but the meaning may be kept without it."""

    @property
    def line(self) -> int | None:
        return self.sites[1].line if self.sites[1] else None

    @property
    def summary(self) -> str:
        return (
            f"{self.what} is the same" if self.has_values else f"it never happens that {self.what}"
        )
