"""Terms as text that does not depend on the order in which they were built."""

from pycheck.checks.equivalence.terms.bits import fields
from pycheck.checks.equivalence.terms.node import Term, TooLargeError

_MAX_LENGTH = 10_000
_IN_ANY_ORDER = ("and", "or", "xor", "multiply", "equal")


def show(term: Term) -> str:
    text = _show(term)
    if len(text) > _MAX_LENGTH:
        raise TooLargeError
    return text


def _show(term: Term) -> str:
    match term.op:
        case "const" | "variable" | "lanes":
            return str(term.detail)
        case "extract":
            return f"{_operand(term.args[0])}[{term.detail}:{term.detail + term.width}]"
        case "concat":
            return _sum([(part, 1 << low) for low, part in fields(term) if part.value != 0], 0)
        case "sum":
            return _sum(list(zip(term.args, term.detail[1], strict=True)), term.detail[0])
    name = term.detail.name if term.op == "apply" else term.detail or term.op
    args = [show(arg) for arg in term.args]
    return f"{name}({', '.join(sorted(args) if term.op in _IN_ANY_ORDER else args)})"


def _operand(term: Term) -> str:
    return f"({show(term)})" if term.op in ("sum", "concat") else show(term)


def _sum(parts: list[tuple[Term, int]], constant: int) -> str:
    texts = sorted(_operand(part) + (f" * {by}" if by != 1 else "") for part, by in parts)
    return " + ".join([*texts, *([str(constant)] if constant else [])])
