"""Conditions and choices.

A one-bit term is a reduced ordered decision diagram over all other kinds of one-bit term, its
*atoms*, with the newest on top. So conditions that are equal as formulas are identical.
"""

from pycheck.checks.equivalence import terms
from pycheck.checks.equivalence.terms.node import FALSE, TRUE, Term, make, table


def ite(condition: Term, then: Term, otherwise: Term) -> Term:
    if condition is TRUE or then is otherwise:
        return then
    if condition is FALSE:
        return otherwise
    if then.width == 1:
        return _decide(condition, then, otherwise)
    if then.op == "ite":
        then = assume(condition, then)
    if otherwise.op == "ite":
        otherwise = assume(_decide(condition, FALSE, TRUE), otherwise)
    return then if then is otherwise else make("ite", then.width, (condition, then, otherwise))


def assume(fact: Term, term: Term) -> Term:
    """A term that has the same value wherever the fact holds, less the choices that it settles."""
    while term.op == "ite":
        condition, then, otherwise = term.args
        both = _decide(fact, condition, FALSE)
        if both is fact:
            term = then
        elif both is FALSE:
            term = otherwise
        else:
            break
    return term


def settle(term: Term, wanted: Term) -> Term:
    """The term, with each bit that it leaves undefined taken from `wanted`."""
    if not term.is_vague:
        return term
    if term.op == "undefined":
        return wanted
    key = ("settle", term, wanted)
    if key not in table:
        table[key] = _settle_parts(term, wanted)
    return table[key]


def _settle_parts(term: Term, wanted: Term) -> Term:
    if term.op == "ite":
        condition, then, otherwise = term.args
        return ite(condition, settle(then, wanted), settle(otherwise, wanted))
    if term.op != "concat":
        return term
    parts, low = [], 0
    for part in term.args:
        parts.append(settle(part, wanted[low : low + part.width]))
        low += part.width
    return terms.concat(*parts)


def _decide(condition: Term, then: Term, otherwise: Term) -> Term:
    if condition is TRUE or then is otherwise:
        return then
    if condition is FALSE:
        return otherwise
    if then is TRUE and otherwise is FALSE:
        return condition
    key = (condition, then, otherwise)
    result = table.get(key)
    if result is None:
        atom = max(_top(condition), _top(then), _top(otherwise), key=lambda term: term.serial)
        (c1, c0), (t1, t0), (o1, o0) = (_cofactors(term, atom) for term in key)
        high, low = _decide(c1, t1, o1), _decide(c0, t0, o0)
        if high is low:
            result = high
        elif high is TRUE and low is FALSE:
            result = atom
        else:
            result = make("ite", 1, (atom, high, low))
        table[key] = result
    return result


def _top(term: Term) -> Term:
    return term.args[0] if term.op == "ite" else term


def _cofactors(term: Term, atom: Term) -> tuple[Term, Term]:
    if term is atom:
        return TRUE, FALSE
    if term.op == "ite" and term.args[0] is atom:
        return term.args[1], term.args[2]
    return term, term
