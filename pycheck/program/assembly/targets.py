"""The target of a file: the one that it names, the one that the user gave, or both."""

import re
from collections.abc import Sequence

from pycheck.base.errors import InputError, PycheckError
from pycheck.isa.targets import Target, parse_target

_TARGET_ID = re.compile(r"(.*?)-*(gfx\w+(?:(?:-\d+)*-generic|-strict)?)((?:[:+][\w+:-]*)?)")


def choose_target(named: Sequence[tuple[str, int]], given: Target | None, file: str) -> Target:
    """`named` holds the file's target ids, such as `amdgcn-amd-amdhsa--gfx90a:xnack-`, by line."""
    target = given
    for target_id, line in named:
        if own := _parse(target_id, file, line):
            target = _merged(own, target, file, line)
    if target is None:
        raise InputError("names no processor (.amdgcn_target): give one with --mcpu", file)
    return target


def named_target(text: str, file: str, given: Target | None) -> Target | None:
    """For a file that cannot be laid out yet. Its directives may stand under conditions."""
    found = re.findall(r'^[ \t]*\.amdgcn_target\s+"([^"\\]*)"', text, re.MULTILINE)
    return choose_target([(found[0], 1)], None, file) if len(found) == 1 and not given else given


def _parse(target_id: str, file: str, line: int) -> Target | None:
    match = _TARGET_ID.fullmatch(target_id.lower())
    if not match:
        return None
    triple, processor, settings = match.groups()
    if settings.startswith("+"):  # code object version 3
        settings = ":xnack+" if "+xnack" in settings else ""
    try:
        return parse_target(processor + settings, "", "-".join(triple.split("-")[:3]))
    except PycheckError as error:
        raise InputError(str(error), file, line) from error


def _merged(own: Target, other: Target | None, file: str, line: int) -> Target:
    if other is None:
        return own
    if own.processor != other.processor:
        raise InputError(f"this code is for {own}, not {other}", file, line)
    if {own.xnack, other.xnack} == {True, False}:
        ours, theirs = ("+-"[not target.xnack] for target in (own, other))
        raise InputError(f"this code is for {own}:xnack{ours}, not xnack{theirs}", file, line)
    return own.with_features(other.mattr) if other.mattr != own.mattr else own
