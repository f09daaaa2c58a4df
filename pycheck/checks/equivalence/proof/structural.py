"""Proofs that need no solver: split on the choices, and compare what is left part by part."""

from pycheck.checks.equivalence.terms import FALSE, Term, assume, lane_bit
from pycheck.checks.equivalence.terms.bits import BITWISE, fields

_MAX_STEPS = 5000
_OVER_ALL_LANES = ("ballot", "wave", "at", "lane_bit")


def is_evident(where: Term, before: Term, after: Term) -> bool:
    """True only if `after` has a value that `before` may have, wherever the condition holds."""
    return before is after or _Comparison().holds(where, before, after)


class _Comparison:
    def __init__(self) -> None:
        self._known: dict[tuple[Term, Term, Term], bool] = {}
        self._steps = 0

    def holds(self, where: Term, before: Term, after: Term) -> bool:
        if before is after or where is FALSE:
            return True
        key = (where, before, after)
        if key not in self._known:
            self._steps += 1
            self._known[key] = self._steps < _MAX_STEPS and self._compare(*key)
        return self._known[key]

    def _compare(self, where: Term, before: Term, after: Term) -> bool:
        if before.width == 1 and where & (before ^ after) is FALSE:
            return True
        before, after = assume(where, before), assume(where, after)
        if before is after or before.op == "undefined":
            return True
        return (
            self._part_by_part(where, before, after)
            or self._case_by_case(where, before, after)
            or self._field_by_field(where, before, after)
            or self._as_masks(before, after)
        )

    def _part_by_part(self, where: Term, before: Term, after: Term) -> bool:
        is_choice = before.op == "ite" and (
            before.args[0] is after.args[0] if after.op == "ite" else True
        )
        if is_choice or not before.args or _shape(before) != _shape(after):
            return False
        if before.op in _OVER_ALL_LANES and where.is_varying:
            where = where.like(1)
        orders = [after.args]
        commutes = before.op in (*BITWISE, "multiply", "equal", "sum") or (
            before.op == "apply" and before.detail.commutes
        )
        if (
            commutes
            and len(after.args) > 1
            and (before.op != "sum" or len(set(before.detail[1][:2])) == 1)
        ):
            orders.append((after.args[1], after.args[0], *after.args[2:]))
        return any(
            all(
                old.width == new.width and self.holds(where, old, new)
                for old, new in zip(before.args, order, strict=True)
            )
            for order in orders
        )

    def _case_by_case(self, where: Term, before: Term, after: Term) -> bool:
        choice = next((term for term in (before, after) if term.op == "ite"), None)
        return bool(choice) and all(
            self.holds(where & case, assume(where & case, before), assume(where & case, after))
            for case in ((choice.args[0], ~choice.args[0]) if choice else ())
        )

    def _field_by_field(self, where: Term, before: Term, after: Term) -> bool:
        edges = sorted({low for term in (before, after) for low, _ in fields(term)})
        return len(edges) > 1 and all(
            self.holds(where, before[low:high], after[low:high])
            for low, high in zip(edges, [*edges[1:], before.width], strict=True)
        )

    def _as_masks(self, before: Term, after: Term) -> bool:
        if before.op == after.op == "extract" and before.detail == after.detail:
            before, after = before.args[0], after.args[0]
        is_mask = before.width == after.width and before.width in (32, 64)
        return (
            is_mask
            and not (before.is_varying or after.is_varying)
            and lane_bit(before) is lane_bit(after)
        )


def _shape(term: Term) -> tuple[object, ...]:
    return term.op, term.detail, len(term.args)
