"""The generated tables. A row is decoded only when it is wanted, so that start-up stays short."""

from bisect import bisect_left
from functools import cache
from pathlib import Path

TABLES = Path(__file__).parent


@cache
def table_rows(table: str) -> list[str]:
    return (TABLES / f"{table}.txt").read_text().splitlines()


@cache
def table_keys(table: str) -> list[str]:
    return [row.partition(" ")[0] for row in table_rows(table)]


def table_row(table: str, key: str) -> str | None:
    """The row of a sorted table whose first word is the key."""
    rows = table_rows(table)
    place = bisect_left(rows, f"{key} ")
    return rows[place] if place < len(rows) and rows[place].startswith(f"{key} ") else None
