"""Decides one claim, cheapest way first: by structure, by trying values, and then by z3."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from pycheck.checks.equivalence.proof.claim import Claim
from pycheck.checks.equivalence.proof.structural import is_evident
from pycheck.checks.equivalence.terms import FALSE, Term, equal, settle
from pycheck.checks.equivalence.terms.concrete import Input, UncertainError, Valuation
lazy from pycheck.checks.equivalence.terms.solver import GaveUpError, satisfy

BRIEF_SECONDS = 2.0
QUERY_SECONDS = 10.0
FUNCTION_SECONDS = 30.0

_TRIALS = 20
_Style = Callable[[Random, Input], int]


class Witness(NamedTuple):
    """Inputs on which `condition`, which denies a claim, is true in the lane."""

    condition: Term
    valuation: Valuation
    lane: int


class Undecided(NamedTuple):
    reason: str


def _any_bits(random: Random, wanted: Input) -> int:
    return random.getrandbits(wanted.leaf.width)


def _edge(random: Random, wanted: Input) -> int:
    top = 1 << wanted.leaf.width - 1
    return random.choice((0, 0, 1, -1, -1, top, top - 1, random.randrange(64)))


def _modest_floats(random: Random, wanted: Input) -> int:
    """Bits that are a normal number of modest size at every width, and in either half."""
    halves = [random.randrange(0x3C00, 0x4400) for _ in range(0, wanted.leaf.width, 16)]
    bits = sum(half << 16 * index for index, half in enumerate(halves))
    return bits >> 8 * (wanted.place % 2) if wanted.leaf.op == "lookup" else bits


def _powers_of_four(random: Random, wanted: Input) -> int:
    """The transcendental functions are known only at such values."""
    return random.choice((0x3E800000, 0x3F800000, 0x40800000, 0x41800000, 0x44003C00))


_STYLES: tuple[_Style, ...] = (_any_bits, _modest_floats, _edge, _edge, _powers_of_four)


def _chooser(trial: int, style: _Style) -> Callable[[Input], int]:
    random = Random(trial)

    def choose(wanted: Input) -> int:
        if wanted.name.startswith("exec") and trial % 3 == 0:
            return -1
        return style(random, wanted)

    return choose


@dataclass
class Decider:
    wave_size: int
    seconds_left: float = FUNCTION_SECONDS

    def decide(self, claim: Claim, facts: Term) -> Witness | Undecided | None:
        """None if the claim is proved."""
        denial = _denial(claim, facts)
        if denial is FALSE:
            return None
        if witness := self._try_values(denial):
            return witness
        is_hopeless = self._try_values(denial, may_guess=True)
        return self._solve(
            denial, facts & claim.where, BRIEF_SECONDS if is_hopeless else QUERY_SECONDS
        )

    def proves(self, claim: Claim, facts: Term, seconds: float = QUERY_SECONDS) -> bool:
        """For a claim whose counterexamples would mean nothing."""
        denial = _denial(claim, facts)
        return denial is FALSE or not (
            self._try_values(denial, may_guess=True) or self._solve(denial, FALSE, seconds)
        )

    def _try_values(self, denial: Term, may_guess: bool = False) -> Witness | None:
        for trial in range(_TRIALS):
            valuation = Valuation(_chooser(trial, _STYLES[trial % len(_STYLES)]), may_guess)
            for lane in (0, 1 + 7 * trial % (self.wave_size - 1)) if denial.is_varying else (0,):
                if replays(witness := Witness(denial, valuation, lane)):
                    return witness
        return None

    def _solve(self, denial: Term, where: Term, seconds: float) -> Witness | Undecided | None:
        start = time.monotonic()
        try:
            if self.seconds_left <= 0:
                raise GaveUpError
            model = satisfy(denial, self.wave_size, min(seconds, self.seconds_left))
        except GaveUpError:
            return Undecided("the solver reached its limit")
        finally:
            self.seconds_left -= time.monotonic() - start
        if not model:
            return None
        witness = Witness(denial, Valuation(model.choose), model.lane)
        candidates = [witness, *_on_the_same_path(witness, where)]
        return next(filter(replays, candidates), None) or Undecided(_obstacle(witness))


def _denial(claim: Claim, facts: Term) -> Term:
    """The condition under which the claim fails."""
    denial = facts & claim.where
    expected = [claim.before, *([claim.alternative] if claim.alternative else [])]
    if any(is_evident(denial, each, claim.after) for each in expected):
        return FALSE
    for each in expected:
        denial &= ~equal(settle(each, claim.after), claim.after)
    return denial


def replays(witness: Witness) -> bool:
    try:
        return bool(witness.valuation.value(witness.condition, witness.lane))
    except UncertainError:
        return False


def _on_the_same_path(witness: Witness, where: Term) -> Iterator[Witness]:
    """The solver knows nothing of floats: keep its way through the branches, and vary the rest."""
    path = Valuation(witness.valuation.choose)
    if replays(Witness(where, path, witness.lane)):
        for trial, style in enumerate((_modest_floats, _modest_floats, _powers_of_four, _any_bits)):
            valuation = Valuation(_chooser(trial, style))
            valuation.inputs |= path.inputs
            yield witness._replace(valuation=valuation)


def _obstacle(witness: Witness) -> str:
    try:
        witness.valuation.value(witness.condition, witness.lane)
    except UncertainError as error:
        return f"that depends on {error}"
    return "the solver's counterexample does not replay, as it rests on an uninterpreted operation"
