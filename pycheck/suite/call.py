"""All that one command's outcome depends on, and so its keys in the cache."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from pycheck.llvm.fingerprints import digest
from pycheck.suite.commands import Command, Glob
from pycheck.suite.store import Places

_IGNORES_COMMENTS = frozenset({"llc", "opt", "llvm-as", "llvm-mc"})
_READS_COMMENTS = re.compile(r"--?(g|as-lex|preserve-comments)(=.*)?")
# Response files, plugins, the sources that debug information names, the host and the clock.
_REACHES_FURTHER = re.compile(r"@.*|--?(load.*|source|mcpu=native|time-passes.*)")
_INCLUDES = re.compile(rb"\.(?i:include|incbin)\b")
# LLVM's tools are started by their full path, and their results depend on none of these.
_IRRELEVANT = frozenset({"PATH", "HOME", "TERM", "TMPDIR", "TMP", "TEMP", "SSH_AUTH_SOCK"})

_DIRECTIVE = rb"[ \t]*[\w-]+(?:[({][\w, -]*[)}])?:.*"
_DIRECTIVES = re.compile(rb"(\n[ \t]*+(?:;|#|//))%b(?:\1%b)*" % (_DIRECTIVE, _DIRECTIVE))
_OPEN_STRING = re.compile(rb'\n[^";\n]*+(?:"[^"\n]*+"[^";\n]*+)*+"[^"\n]*+\n')


def relevant_environment(environment: Mapping[str, str]) -> list[tuple[str, str]] | None:
    """What of it belongs in a key. None if it loads libraries that fingerprints do not cover."""
    library_path = environment.get("LD_LIBRARY_PATH", "")
    if environment.get("LD_PRELOAD") or library_path != os.getenv("LD_LIBRARY_PATH", ""):
        return None
    return sorted(item for item in environment.items() if item[0] not in _IRRELEVANT)


def named_files(command: Command, cwd: Path, scratch: Path) -> list[Path] | None:
    """The files outside `scratch` that a command names. None if it may reach others."""
    if any(isinstance(w, Glob) or _REACHES_FURTHER.fullmatch(w) for w in command.words[1:]):
        return None
    if not cwd.is_relative_to(scratch):
        return None

    def outside(words: list[str]) -> list[Path]:
        paths = (os.path.normpath(cwd / w) for w in words if w.startswith("/") or ".." in w)
        return [Path(p) for p in paths if p != os.devnull and not p.startswith(f"{scratch}/")]

    named = list(dict.fromkeys(outside([*command.mentions()])))
    written = outside([*command.values("o"), command.stdout_file or ""])
    return named if not written and all(map(Path.is_file, named)) else None


def files_in(scratch: Path) -> dict[str, bytes] | None:
    """By relative name. None if there is a link, which could lead anywhere."""
    walk = os.walk(scratch)
    paths = sorted(Path(top, name) for top, folders, names in walk for name in folders + names)
    if any(map(Path.is_symlink, paths)):
        return None
    return {str(path.relative_to(scratch)): path.read_bytes() for path in paths if path.is_file()}


@dataclass
class Call:
    command: Command
    tool: str
    fingerprint: str
    setting: str
    """The environment and the working folder."""
    stdin: bytes
    named: dict[Path, bytes]
    scratch_files: dict[str, bytes]
    places: Places

    @property
    def includes_files(self) -> bool:
        return any(map(_INCLUDES.search, self._contents))

    @cached_property
    def exact_key(self) -> str:
        return self._key("exact", self._contents)

    @cached_property
    def loose_key(self) -> str:
        """One that stays as it is when CHECK lines or directives are edited."""
        reads_comments = any(map(_READS_COMMENTS.fullmatch, self.command.words))
        if reads_comments or self.tool not in _IGNORES_COMMENTS:
            return self.exact_key
        return self._key("loose", [*map(_without_directives, self._contents)])

    @cached_property
    def _contents(self) -> list[bytes]:
        made = (self.stdin, *self.scratch_files.values())
        return [*map(self.places.hide, made), *self.named.values()]

    def _key(self, kind: str, contents: list[bytes]) -> str:
        redirects = (each.operator + each.target for each in self.command.redirects)
        line = "\0".join([self.setting, *self.command.words[1:], "", *redirects])
        names = [path.name for path in self.named], [*self.scratch_files]
        hashes = [hashlib.sha256(data).digest() for data in contents]
        return digest(kind, self.fingerprint, self.places.hide(os.fsencode(line)), names, hashes)


@lru_cache(maxsize=4)
def _without_directives(text: bytes) -> bytes:
    """Each run of such comments leaves its first marker, whose place can matter to YAML.

    Inside a string that spans lines they would be no comments, so such a text is left alone.
    """
    stripped = _DIRECTIVES.sub(rb"\1", b"\n" + text)
    return (
        text if b"\0" in text or (b'"' in stripped and _OPEN_STRING.search(stripped)) else stripped
    )
