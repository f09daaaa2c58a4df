"""What the IR module of a MIR file says of its functions and alias scopes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

_DEFINITION = re.compile(r'^[ \t]*define\b([^@\n]*)@("[^"]*"|[-\w.$]+)\s*(\(.*)', re.MULTILINE)
_GROUP = re.compile(r"^[ \t]*attributes (#\d+) = \{(.*)\}", re.MULTILINE)
_NODE = re.compile(r"^[ \t]*(!\d+) = (?:distinct )?!\{(.*)\}", re.MULTILINE)
_ATTRIBUTE = re.compile(r'"([^"]*)"(?:\s*=\s*"([^"]*)")?|(#\d+)|\b([a-z_]+)\b')
_CONVENTION = re.compile(r"\b(amdgpu_\w+|spir_kernel|fastcc|coldcc)\b")


@dataclass(frozen=True, slots=True)
class Signature:
    calling_convention: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict)


def read_signatures(module: str) -> dict[str, Signature]:
    groups = {name: _attributes(text, {}) for name, text in _GROUP.findall(module)}
    signatures = {}
    for before, name, rest in _DEFINITION.findall(module):
        convention = _CONVENTION.search(before)
        attributes = _attributes(_after_parameters(rest).partition("{")[0], groups)
        signatures[name.strip('"')] = Signature(convention[1] if convention else "", attributes)
    return signatures


def read_triple(module: str) -> str:
    triple = re.search(r'target triple = "([^"]*)"', module)
    return triple[1] if triple else ""


def _after_parameters(text: str) -> str:
    depth = 0
    for bracket in re.finditer(r"[()]", text):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return text[bracket.end() :]
    return ""


def _attributes(text: str, groups: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    attributes: dict[str, str] = {}
    for key, value, group, word in _ATTRIBUTE.findall(text):
        attributes.update(groups.get(group, {}) if group else {key or word: value})
    return attributes


class Metadata:
    """Metadata tuples by number: the module's, and a function's own."""

    def __init__(self, texts: Iterable[str], outer: Metadata | None = None) -> None:
        self._outer = outer
        self._nodes = {
            name: [item.strip() for item in items.split(",")]
            for text in texts
            for name, items in _NODE.findall(text)
        }

    def items(self, node: str) -> list[str]:
        return self._nodes.get(node) or (self._outer.items(node) if self._outer else [])

    def scopes(self, node: str) -> frozenset[tuple[str, str]]:
        """A scope list as (domain, scope). The second item of a scope is its domain."""
        scopes = ((scope, self.items(scope)) for scope in self.items(node))
        return frozenset((items[1], scope) for scope, items in scopes if len(items) > 1)

    def fenced(self, node: str) -> list[str]:
        """The address spaces that a fence's tag, or list of tags, limits it to."""
        tags = [self.items(node), *map(self.items, self.items(node))]
        keys = ('!"amdgpu-synchronize-as"', '!"amdgpu-as"')
        return [tag[1].strip('!"') for tag in tags if len(tag) == 2 and tag[0] in keys]
