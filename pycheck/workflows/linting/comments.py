"""Comments that look like directives, and that lit and FileCheck pass over in silence."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches

from pycheck.base.results import Finding, Mark, Severity, Side
from pycheck.checks.rule import Rule
from pycheck.checks.strength_rules import MISSPELT, UNUSED_PREFIX
from pycheck.suite.directives import KEYWORDS
from pycheck.suite.outline import numbered

_LIT = ("RUN", "REQUIRES", "UNSUPPORTED", "XFAIL", "DEFINE", "REDEFINE", "ALLOW_RETRIES")
_SUFFIXES = ("NEXT", "SAME", "NOT", "DAG", "LABEL", "EMPTY", "COUNT")
_SUFFIXED = re.compile(r"(.+)-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+)")
_COMMENT = re.compile(
    r"(?:^[ \t]*(?:[;#]+|//)|(?<=\s);)[ \t]*(?P<word>[A-Za-z][\w-]*)(?:\{\w+\})?"
    r"(?P<colon>[ \t]*:)?(?P<rest>.*)",
    re.MULTILINE,
)
_REMARK = re.compile(r"(?i)(FIXME|TODO|NOTE|COM|XXX)\b")
_LIKE_A_PREFIX = re.compile(r"CHECK|GCN|GFX\d")
_LIKE_A_COMMAND = re.compile(r".*%[st]\b")


def finding(
    rule: Rule, line: int | None, message: str, text: str, severity: Severity = Severity.ERROR
) -> Finding:
    """A finding on a line of the test, whose whole text is given."""
    marks = (
        (Mark(line, text.split("\n", line)[line - 1].strip(), "", side=Side.TEST),) if line else ()
    )
    return Finding(rule.name, severity, line, message, marks, side=Side.TEST)


def ignored_lines(text: str, prefixes: Collection[str]) -> Iterator[Finding]:
    """`prefixes` are those that RUN lines give FileCheck. An unused prefix is reported once."""
    comments = [(n, match) for n, match in numbered(_COMMENT, text) if not _REMARK.match(match[1])]
    words = {match["word"] for _, match in comments if match["colon"]}
    suffixed = {found[1] for word in words if (found := _SUFFIXED.fullmatch(word))}
    reported = set()
    for line, match in comments:
        word, prefix = match["word"], _prefix_of(match["word"])
        if match["colon"] == ":" and (prefix in prefixes or word in (*_LIT, *KEYWORDS)):
            continue
        if word not in suffixed - {*prefixes} and (meant := _meant(match, prefixes)):
            message = f"'{word}{match['colon'] or ''}' is ignored; did you mean '{meant}:'?"
            yield finding(MISSPELT, line, message, text)
        elif match["colon"] and prefix not in reported and _is_prefix(prefix, suffixed, prefixes):
            reported.add(prefix)
            message = f"no RUN line uses the prefix {prefix}, so its lines check nothing"
            near = get_close_matches(prefix, prefixes, n=1, cutoff=0.75)
            hint = f"; did you mean '{near[0]}'?" if near else ""
            yield finding(UNUSED_PREFIX, line, message + hint, text)


def _prefix_of(word: str) -> str:
    found = _SUFFIXED.fullmatch(word)
    return found[1] if found else word


def _is_prefix(word: str, suffixed: Collection[str], prefixes: Collection[str]) -> bool:
    """Whether a word before a colon is meant for FileCheck, and is not a heading of prose."""
    if word in suffixed:
        return True
    near = get_close_matches(word, prefixes, n=1, cutoff=0.75)
    return word.isupper() and bool(_LIKE_A_PREFIX.match(word) or near)


def _meant(comment: re.Match[str], prefixes: Collection[str]) -> str | None:
    word, colon = comment["word"], comment["colon"]
    if _LIKE_A_COMMAND.match(comment["rest"]) and _is_like_run(word, bool(colon)):
        return "RUN"
    if colon and word.isupper() and (keyword := _near(word, _LIT, 0.85)):
        return keyword
    if _prefix_of(word) in prefixes:  # only the colon is wrong, but `GFX9 has...` is prose
        return word if colon or word not in prefixes or word == "CHECK" else None
    return _check_meant(word, prefixes) if colon else None


def _is_like_run(word: str, has_colon: bool) -> bool:
    is_switched_off = "X" in word.upper()  # `XUN:`, by LLVM's custom
    is_near = has_colon and bool(_near(word, ["RUN"], 0.6))
    return word == "RUN" or (is_near and not is_switched_off)


def _check_meant(word: str, prefixes: Collection[str]) -> str | None:
    spelt = word.upper().replace("_", "-")
    for prefix in sorted(prefixes, key=len, reverse=True):
        stem = prefix.upper().replace("_", "-")
        if spelt == stem and not word.istitle():
            return prefix
        tail = re.fullmatch(rf"{re.escape(stem)}-?([A-Z]+)-?(\d*)", spelt)
        if tail and (suffix := _near(tail[1], _SUFFIXES, 0.75)):
            return f"{prefix}-{suffix}" + (f"-{tail[2] or 'N'}" if suffix == "COUNT" else "")
    return None


def _near(word: str, known: Collection[str], cutoff: float) -> str | None:
    return next(iter(get_close_matches(word.upper(), known, n=1, cutoff=cutoff)), None)
