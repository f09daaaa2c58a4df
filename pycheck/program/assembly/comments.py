"""The assembler's comments: `;`, `//`, `/* */`, and `#` at the start of a line."""

import re

from pycheck.base.errors import InputError

_IN_LINE = re.compile(r'("[^"]*")|/\*.*?\*/|(?:;|//|^\s*#).*')
_COMMENT_OR_STRING = re.compile(r'"[^"\n]*"|(?:;|//|^[ \t]*#)[^\n]*|/\*.*?(\*/|\Z)', re.S | re.M)
_OPEN_COMMENT = re.compile(r"/\*(?![^\n]{0,1000}?\*/)")


def without_comments(line: str) -> str:
    return _IN_LINE.sub(lambda found: found[1] or " ", line).strip()


def blank_long_comments(text: str, file: str) -> str:
    """Empties the `/* */` comments that span lines, so that each line can be read alone."""
    if "*" not in text or not _OPEN_COMMENT.search(text):
        return text

    def blank(match: re.Match[str]) -> str:
        if match[1] == "":
            line = text.count("\n", 0, match.start()) + 1
            raise InputError("this comment never ends; is the file cut off?", file, line)
        return "\n" * match[0].count("\n") or match[0]

    return _COMMENT_OR_STRING.sub(blank, text)
