"""Cutting a line of a MIR body at the places that quotes and brackets do not hide."""

import re

_STRING = r'"[^"]*"'
_COMMENT = re.compile(rf"({_STRING})|;.*|/\*.*?(?:\*/|$)")
_TOKEN = re.compile(rf"{_STRING}|`[^`]*`|[(),\"]")


class MalformedError(Exception):
    """A line that is not MIR. The caller knows the file and line."""


def strip_comments(line: str) -> str:
    if ";" in line or "/*" in line:
        line = _COMMENT.sub(r"\1", line)
    return line.strip()


def split_at_commas(text: str) -> list[str]:
    if "(" not in text and ")" not in text and '"' not in text:
        return [part.strip() for part in text.split(",")] if text.strip() else []
    parts = []
    depth = start = 0
    for token in _TOKEN.finditer(text):
        match token[0]:
            case "(":
                depth += 1
            case ")":
                depth -= 1
            case "," if not depth:
                parts.append(text[start : token.start()].strip())
                start = token.end()
            case '"':
                raise MalformedError("a string is not closed")
    if depth:
        raise MalformedError("the brackets do not match")
    return [*parts, text[start:].strip()]
