"""The query API over a pass's output, with its input beside it."""

from collections.abc import Callable
from functools import cached_property

from pycheck.base.results import Verdict
from pycheck.checks.catalogue import judge
from pycheck.checks.waits import WaitPolicy
from pycheck.program.model import Function
from pycheck.program.query import Code, QueryError, Selector
lazy from pycheck.checks.equivalence import Address, effective_address, object_address


class UndecidedError(Exception):
    """A question that could not be answered either way."""


class Query(Code):
    """The queries over an output function, and those that compare it with the input."""

    def __init__(self, output: Function, get_input: Callable[[], Function | None]) -> None:
        super().__init__(output)
        self._get_input = get_input

    @cached_property
    def input(self) -> Code:
        if function := self._get_input():
            return Code(function)
        raise QueryError(f"the input has no machine code for {self.function.name}")

    def same_meaning(self) -> bool:
        """True if the output is proved to do what the input does. If not, raises the evidence."""
        judgement = judge(self.function, ["equivalence"], WaitPolicy(), self.input.function)
        if judgement.verdict is Verdict.FAIL:
            evidence = (f"{item.message}\n{item.detail}".strip() for item in judgement.findings)
            raise QueryError("\n".join(evidence))
        if judgement.doubts:
            raise UndecidedError("\n".join(map(str, judgement.doubts)))
        return True

    def address(self, access: Selector) -> Address:
        """The effective address of a memory access, however its operands split it."""
        return effective_address(self.function, self.one(access))

    def object_address(self, index: int) -> Address:
        """Where `%stack.N` stands in the output's layout."""
        return object_address(self.function, index)


class _Lazy:
    """Stands for `input` in an assertion, so that the input is read only if it is used."""

    def __init__(self, query: Query) -> None:
        self._query = query

    def __getattr__(self, name: str) -> object:
        return getattr(self._query.input, name)


def namespace(output: Function, get_input: Callable[[], Function | None]) -> dict[str, object]:
    """The names that an `ASSERT:` line can use."""
    query = Query(output, get_input)
    names = (name for name in dir(query) if not name.startswith("_") and name != "input")
    return {name: getattr(query, name) for name in names} | {"output": query, "input": _Lazy(query)}
