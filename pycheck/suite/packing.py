"""Results as compact text, for the cache and for the way back from a worker."""

import json

import msgspec
from msgspec.structs import replace

from pycheck.base.results import Result

# Most of a RUN line's results differ only in the function and its line.
_Groups = list[tuple[Result, list[tuple[str | None, int | None]]]]


def pack(results: list[Result]) -> str:
    groups: _Groups = []
    for result in results:
        shared = replace(result, function=None, line=None)
        if not groups or groups[-1][0] != shared:
            groups.append((shared, []))
        groups[-1][1].append((result.function, result.line))
    return json.dumps(msgspec.to_builtins(groups))  # msgspec's own encoder refuses stray bytes


def unpack(text: str | bytes, **changes: object) -> list[Result]:
    return [
        replace(shared, function=function, line=line, **changes)
        for shared, functions in msgspec.convert(json.loads(text), _Groups)
        for function, line in functions
    ]
