"""The tables of `pycheck compare`."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from pycheck.report.model import Conclusion, Report, Section
from pycheck.workflows.compare import Column, Comparison

_DIFFERS = "*"


def compare_report(
    comparison: Comparison, opcodes: Sequence[str] = (), *, only_differing: bool = False
) -> Report:
    """`opcodes` holds shell patterns: each becomes a row, the sum of all that it matches."""
    columns = comparison.columns
    counts: dict[str, Sequence[Mapping[str, int]]] = {
        "Totals": [column.totals for column in columns],
        "Waits by counter": [column.waits for column in columns],
        "Opcodes": [_summed(column.opcodes, opcodes) for column in columns],
    }
    sections = []
    for title, found in counts.items():
        names = list(dict.fromkeys(name for column in found for name in column))
        is_ordered = title == "Totals" or (title == "Opcodes" and opcodes)
        rows = _rows(names if is_ordered else sorted(names), found, only_differing)
        if rows:
            sections.append(Section(title, table=(_heading(columns), *rows)))
    sections += [Section("Not counted", code=error.reason) for error in comparison.errors]
    if len(columns) > 1:
        title = f"{len(columns)} columns; {_DIFFERS} marks the rows that differ."
    else:
        title = "One column." if columns else "Nothing was counted."
    conclusion = Conclusion(title, not comparison.errors, tuple(sections))
    return Report(comparison.errors, conclusion, {"columns": columns})


def _heading(columns: Sequence[Column]) -> tuple[str, ...]:
    return ("", *(column.label for column in columns), "")


def _summed(counts: Mapping[str, int], patterns: Sequence[str]) -> Mapping[str, int]:
    return {
        pattern: sum(count for name, count in counts.items() if fnmatchcase(name, pattern.lower()))
        for pattern in patterns
    } or counts


def _rows(
    names: Sequence[str], columns: Sequence[Mapping[str, int]], only_differing: bool
) -> list[tuple[str, ...]]:
    rows = []
    for name in names:
        cells = [str(column.get(name, 0)) for column in columns]
        differs = len(set(cells)) > 1
        if differs or not only_differing:
            rows.append((name, *cells, _DIFFERS * differs))
    return rows
