"""The query API over a pass's output, with its input beside it."""

from collections.abc import Callable
from functools import cached_property

from pycheck.program.model import Function
from pycheck.program.query import Code, QueryError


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
