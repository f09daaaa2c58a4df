"""A file cut into the texts of its functions, which can then be read apart."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePath

from pycheck.base.errors import InputError
from pycheck.isa.targets import Target
from pycheck.program.assembly.comments import blank_long_comments
from pycheck.program.assembly.expressions import Symbols
from pycheck.program.assembly.layout import Layout, Span
from pycheck.program.assembly.targets import choose_target


@dataclass(frozen=True, slots=True)
class Source:
    """What the functions of one file share."""

    file: str
    target: Target
    symbols: Symbols
    labels: frozenset[str]
    exported: frozenset[str]


@dataclass(slots=True)
class Piece:
    """The text of one function, or of several if no directive tells them apart. It pickles."""

    source: Source
    name: str
    line: int
    text: str
    spans: list[tuple[int, str]]
    """The parts that are code, each with its first line."""
    is_declared: bool
    is_closed: bool
    """Whether a `.size` marks its end."""
    is_entry: bool | None
    descriptor: dict[str, str]
    is_last: bool = False


def find_functions(
    text: str, file: str, target: Target | None, listed: Collection[str] = ()
) -> list[Piece]:
    """`listed` names the functions of a disassembly, which no directive declares."""
    text = blank_long_comments(text, file)
    layout = Layout(text, file)
    labels = frozenset(span.label for span in layout.spans if span.label)
    target = choose_target(layout.target_ids, target, file)
    if not listed and (missing := layout.descriptors.keys() - labels - {""}):
        problem = f"the kernel {min(missing)} has a descriptor but no code in a text section"
        raise InputError(f"{problem}; is the file cut off?", file)
    source = Source(file, target, Symbols(text), labels, frozenset(layout.exported))
    declared = layout.functions.union(layout.entries, listed)
    pieces = list(_pieces(layout, source, declared))
    if pieces:
        pieces[-1].is_last = True
    return pieces


def _groups(spans: Iterable[Span], declared: Collection[str]) -> list[list[Span]]:
    """A function runs from its label to its `.size`, or else to the next function."""
    groups: list[list[Span]] = []
    is_closed = True
    for span in spans:
        if is_closed or span.label in declared:
            groups.append([])
        groups[-1].append(span)
        first = groups[-1][0].label
        is_closed = bool(span.closes) and (first in span.closes or first not in declared)
    return groups


def _pieces(layout: Layout, source: Source, declared: Collection[str]) -> Iterator[Piece]:
    text, stem = layout.text, PurePath(source.file).stem
    line = position = 0
    for group in _groups(layout.spans, declared):
        spans = [span for span in group if span.end > span.start]
        if not spans:
            continue
        code = []
        for span in spans:
            line += text.count("\n", position, span.start + 1)
            position = span.start + 1
            code.append((line, text[position : span.end]))
        label = group[0].label
        name = label if label and label in declared else stem
        yield Piece(
            source,
            name,
            line=code[0][0],
            text=text[spans[0].start + 1 : group[-1].end],
            spans=code,
            is_declared=label in declared,
            is_closed=bool(group[-1].closes),
            is_entry=layout.entries.get(name),
            descriptor=layout.descriptors.get(name, {}),
        )
