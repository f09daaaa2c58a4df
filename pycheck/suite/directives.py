"""The directives that lit and FileCheck ignore: ASSERT, VERIFY and KNOWN-BUG."""

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from pycheck.base.errors import InputError, did_you_mean
from pycheck.suite.outline import Outline, numbered
from pycheck.suite.ranges import VersionRange

KEYWORDS = ("ASSERT", "VERIFY", "KNOWN-BUG")
CHECKERS = ("hazards", "waits", "equivalence", "all")

_COMMENT = r"(?:;|#|//)[ \t]*"
_HEADING = re.compile(rf"{_COMMENT}([A-Za-z][\w-]*(?: (?:BUG|[Bb]ug))?)")
_REST = r"(?![\w-])[ \t]*(?:\((?P<prefixes>[\w, \t-]*)\))?[ \t]*(?P<colon>:?)(?P<body>.*)"
_MENTION = re.compile(rf"{_COMMENT}(?:{'|'.join(KEYWORDS)})[:(]")
_MARK = re.compile(
    r"(?P<range>[^:]*):\s*(?:\[(?P<id>[^\]\s]+)\])?\s*(?:rule=(?P<rules>\S+))?\s*(?P<reason>.*)"
)
# What follows each keyword, to tell a mistyped directive from prose that begins alike.
_TYPICAL_BODY = {
    "ASSERT": re.compile(r"(not )?[\w.]+\(.*\)|(True|False)$"),
    "VERIFY": re.compile(rf"(({'|'.join(CHECKERS)})[, ]*)+$", re.IGNORECASE),
    "KNOWN-BUG": re.compile(r"llvm\s*[<>=!~:]", re.IGNORECASE),
}


@dataclass(frozen=True)
class Directive:
    keyword: str
    body: str
    line: int
    function: str | None
    """None above the first function, where it speaks of them all."""
    prefixes: frozenset[str]
    """It applies only to RUN lines with one of these check prefixes; to all if empty."""

    def applies_to(self, prefixes: Collection[str]) -> bool:
        return not self.prefixes or not self.prefixes.isdisjoint(prefixes)

    def covers(self, function: str | None) -> bool:
        return self.function in (None, function)


@dataclass(frozen=True)
class Verify:
    directive: Directive
    checkers: tuple[str, ...]


@dataclass(frozen=True)
class KnownBug:
    directive: Directive
    range: VersionRange
    id: str | None
    rules: frozenset[str]
    """The only rules that it excuses; empty for any failed CHECK, ASSERT or VERIFY."""
    reason: str

    def __str__(self) -> str:
        return f"{self.range.text}: {f'[{self.id}] ' if self.id else ''}{self.reason}"


@dataclass
class Directives:
    asserts: list[Directive] = field(default_factory=list)
    verifies: list[Verify] = field(default_factory=list)
    known_bugs: list[KnownBug] = field(default_factory=list)

    @property
    def claims(self) -> list[Directive]:
        """The ASSERT and VERIFY lines."""
        return [*self.asserts, *(verify.directive for verify in self.verifies)]

    def for_run(self, prefixes: Collection[str]) -> Directives:
        return Directives(
            [check for check in self.asserts if check.applies_to(prefixes)],
            [verify for verify in self.verifies if verify.directive.applies_to(prefixes)],
            [bug for bug in self.known_bugs if bug.directive.applies_to(prefixes)],
        )


def mentions_directives(text: str) -> bool:
    return any(keyword in text for keyword in KEYWORDS) and bool(_MENTION.search(text))


def resembles_directives(text: str) -> bool:
    """Whether it may have directives, misspelt ones included."""
    return any(map(_nearest_keyword, set(_HEADING.findall(text))))


def read_directives(
    text: str, file: Path, outline: Outline, prefixes: Collection[str]
) -> Directives:
    """`prefixes` are the check prefixes of all RUN lines. Their lines belong to FileCheck."""
    found = Directives()
    for directive in _joined(_scan(text, file, outline, prefixes), file):
        try:
            _add(found, directive, prefixes)
        except ValueError as error:
            raise InputError(f"{directive.keyword}: {error}", file, directive.line) from None
    return found


def parse_known_bug(directive: Directive) -> KnownBug:
    """Raises ValueError, with a message for the user."""
    match = _MARK.fullmatch(directive.body)
    if not match or not match["reason"]:
        raise ValueError("needs a range and a reason, as in 'llvm<24: [an-id] what goes wrong'")
    rules = frozenset(filter(None, (match["rules"] or "").split(",")))
    versions = VersionRange.parse(match["range"])
    return KnownBug(directive, versions, match["id"], rules, match["reason"])


def _add(found: Directives, directive: Directive, prefixes: Collection[str]) -> None:
    for prefix in sorted(directive.prefixes.difference(prefixes)):
        raise ValueError(
            f"no RUN line has the check prefix {prefix}{did_you_mean(prefix, prefixes)}"
        )
    if directive.keyword == "ASSERT":
        try:
            ast.parse(directive.body, mode="eval")
        except (SyntaxError, RecursionError, MemoryError) as error:
            raise ValueError(f"is not a Python expression: {error.args[0]}") from None
        found.asserts.append(directive)
    elif directive.keyword == "VERIFY":
        found.verifies.append(Verify(directive, parse_checkers(directive.body)))
    else:
        found.known_bugs.append(parse_known_bug(directive))


def parse_checkers(body: str) -> tuple[str, ...]:
    names = tuple(body.lower().replace(",", " ").split())
    for name in names or [""]:
        if name not in CHECKERS:
            raise ValueError(
                f"'{name}' is not one of {', '.join(CHECKERS)}{did_you_mean(name, CHECKERS)}"
            )
    return names


def _scan(
    text: str, file: Path, outline: Outline, prefixes: Collection[str]
) -> Iterator[Directive]:
    meant = {
        word: keyword
        for word in set(_HEADING.findall(text))
        if not _is_filecheck(word, prefixes) and (keyword := _nearest_keyword(word))
    }
    if not meant:
        return
    words = "|".join(sorted(meant, key=len, reverse=True))
    # The comment may follow an instruction, but not stand inside another comment.
    start = rf"^(?:[ \t]*[;#/]*|[ \t]*[^\s;#/][^;\n]*?){_COMMENT}"
    for line, match in numbered(re.compile(rf"{start}(?P<word>{words}){_REST}", re.M), text):
        word, body = match["word"], match["body"].strip()
        keyword = meant[word]
        if word == keyword and match["colon"]:
            named = frozenset((match["prefixes"] or "").replace(",", " ").split())
            yield Directive(keyword, body, line, outline.owner(line), named)
        elif (word.isupper() and match["colon"]) or _is_typical(keyword, match):
            raise InputError(f"'{word}' is not a directive; did you mean '{keyword}:'?", file, line)


def _is_typical(keyword: str, match: re.Match[str]) -> bool:
    body = match["body"].strip()
    if match["word"] == keyword and body.startswith("("):  # a malformed list of prefixes
        return True
    return bool(_TYPICAL_BODY[keyword].match(body))


def _is_filecheck(word: str, prefixes: Collection[str]) -> bool:
    return word in prefixes or word.rpartition("-")[0] in prefixes


@cache
def _nearest_keyword(word: str) -> str | None:
    return next(iter(get_close_matches(word.upper(), KEYWORDS, n=1, cutoff=0.8)), None)


def _joined(directives: Iterator[Directive], file: Path) -> Iterator[Directive]:
    """A directive that ends in a backslash goes on in the next of its kind, as RUN does."""
    for directive in directives:
        while directive.body.endswith("\\"):
            rest = next(directives, None)
            if rest is None or rest.keyword != directive.keyword:
                message = f"{directive.keyword}: ends in a backslash, but is not continued"
                raise InputError(message, file, directive.line)
            directive = replace(directive, body=f"{directive.body[:-1].rstrip()} {rest.body}")
        yield directive
