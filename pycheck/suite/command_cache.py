"""Runs a command, or replays what it did before with the same tool, arguments and files."""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

import msgspec

from pycheck.llvm.fingerprints import digest
from pycheck.suite.adapter.shell import Exit, Shell
from pycheck.suite.commands import Command, Expect, Glob
from pycheck.suite.store import Places, Store
from pycheck.suite.tools import Toolbox

# Tools whose work is a function of their arguments and of the files that those name.
_PURE = frozenset(
    {"llc", "opt", "llvm-mc", "llvm-as", "llvm-dis", "llvm-link", "llvm-extract", "llvm-nm"}
    | {"llvm-objdump", "llvm-readobj", "llvm-readelf", "llvm-dwarfdump", "yaml2obj", "obj2yaml"}
    | {"FileCheck", "count", "split-file"}
)
_QUICKER_THAN_THE_CACHE = frozenset({"FileCheck", "count", "split-file"})
_IGNORES_COMMENTS = frozenset({"llc", "opt", "llvm-as", "llvm-mc"})
_READS_COMMENTS = re.compile(r"--?(g|as-lex|preserve-comments)(=.*)?")
# Plugins, response files, the sources that debug information names, and the host's processor.
_REACHES_FURTHER = re.compile(r"@.*|--?(load.*|source|mcpu=native|time-passes.*)")
_INCLUDES = re.compile(rb"\.inc(?:lude|bin)\b", re.IGNORECASE)
# The tools in `_PURE` are started by their full path, and their results depend on none of these.
_IRRELEVANT = frozenset({"PATH", "HOME", "TERM", "TMPDIR", "TMP", "TEMP", "SSH_AUTH_SOCK"})
_LOADER = ("LD_LIBRARY_PATH", "LD_PRELOAD")

_DIRECTIVE = rb"[ \t]*[\w-]+(?:[({][\w, -]*[)}])?:.*\n"
_DIRECTIVES = re.compile(
    rb"^([ \t]*(?:;|#|//))%b(?:\1%b)*" % (_DIRECTIVE, _DIRECTIVE), re.MULTILINE
)
_OPEN_STRING = re.compile(rb'^[^";\n]*+(?:"[^"\n]*+"[^";\n]*+)*+"[^"\n]*+$', re.MULTILINE)
_LINE_NUMBER = re.compile(rb"(?:<stdin>|\x7f|\.(?:mir|ll|s)):\d")


class _Entry(msgspec.Struct, array_like=True):
    status: int
    stdout: bytes
    stderr: bytes
    written: dict[str, bytes]


def relevant_environment(environment: Mapping[str, str]) -> list[tuple[str, str]] | None:
    """What of it belongs in a key. None if it loads libraries that fingerprints do not cover."""
    if environment.get("LD_PRELOAD") or any(
        environment.get(name, "") != os.getenv(name, "") for name in _LOADER
    ):
        return None
    return sorted(item for item in environment.items() if item[0] not in _IRRELEVANT)


class CommandCache:
    """Serves one test on one build. Nothing is stored until `commit`."""

    def __init__(self, store: Store | None, toolbox: Toolbox, test: Path, scratch: Path) -> None:
        self._store = store
        self._toolbox = toolbox
        self._test = test
        self._scratch = scratch
        self._fresh: list[tuple[str, bytes]] = []
        self._stripped: dict[bytes, bytes] = {}
        self.tools: dict[str, str] = {}
        """The fingerprint of each tool that was used."""
        self.is_closed = store is not None
        """Whether all that happened followed from the test's text and those tools alone."""

    def run(self, shell: Shell, command: Command, tool: str | None, stdin: bytes) -> Exit:
        """`command` is resolved already, and `tool` is its name if it is one of the build's."""
        inputs = self._inputs(shell, command, tool, stdin) if self._store else None
        if tool is None or inputs is None:
            self.is_closed = False
            return shell.run(command, stdin)
        self.is_closed &= inputs.keys() <= {self._test}
        if tool in _QUICKER_THAN_THE_CACHE:
            return shell.run(command, stdin)
        return self._replay_or_run(shell, command, tool, stdin, inputs)

    def commit(self) -> None:
        if not (self._store and (self._fresh or self.is_closed)):
            return
        if all(map(self._toolbox.is_unchanged, self.tools)):
            for key, entry in self._fresh:
                self._store.put(key, entry)
        else:
            self.is_closed = False

    def _inputs(
        self, shell: Shell, command: Command, tool: str | None, stdin: bytes
    ) -> dict[Path, bytes] | None:
        """The files outside the scratch folder that it names; None if it may depend on more."""
        fingerprint = self._toolbox.fingerprint(tool) if tool in _PURE and tool else None
        if not (tool and fingerprint) or shell.is_restricted:
            return None
        if relevant_environment(shell.environment(command)) is None:
            return None
        if any(isinstance(w, Glob) or _REACHES_FURTHER.fullmatch(w) for w in command.words[1:]):
            return None
        if not shell.cwd.is_relative_to(self._scratch):
            return None
        self.tools[tool] = fingerprint
        named = [os.path.normpath(shell.cwd / word) for word in command.mentions()]
        outside = [Path(p) for p in named if not p.startswith(f"{self._scratch}/")]
        outside = [path for path in outside if str(path) != os.devnull]
        if not all(path.is_file() for path in outside):
            return None
        inputs = {path: path.read_bytes() for path in outside}
        reads_code = tool not in _QUICKER_THAN_THE_CACHE
        texts = [stdin, *inputs.values(), *self._scratch_files().values()] if reads_code else []
        return None if any(map(_INCLUDES.search, texts)) else inputs

    def _replay_or_run(
        self, shell: Shell, command: Command, tool: str, stdin: bytes, inputs: dict[Path, bytes]
    ) -> Exit:
        assert self._store
        places = Places([self._scratch, self._toolbox.build.bin, *inputs])
        before = self._scratch_files()
        exact, loose = self._keys(shell, command, tool, stdin, inputs, before, places)
        for key in dict.fromkeys([loose, exact]):
            if stored := self._store.get(key):
                return self._replay(msgspec.msgpack.decode(stored, type=_Entry), places)
        done = shell.run(command, stdin)
        after = self._scratch_files()
        written = {name: data for name, data in after.items() if before.get(name) != data}
        outputs = [done.stdout, done.stderr, *written.values()]
        hidden = [places.hide(output) for output in outputs]
        wrote_outside = any(path.read_bytes() != data for path, data in inputs.items())
        wrote_outside |= _names_an_output(command, inputs)
        # A path in a binary file cannot be exchanged for one of another length.
        pinned = any(b"\0" in old and old != new for old, new in zip(outputs, hidden, strict=True))
        expected = done.status == (0 if command.expect is Expect.SUCCESS else 1)
        self.is_closed &= not wrote_outside
        if expected and not (wrote_outside or pinned) and before.keys() <= after.keys():
            stdout, stderr, *files = hidden
            entry = _Entry(done.status, stdout, stderr, dict(zip(written, files, strict=True)))
            cites_lines = done.status or any(map(_LINE_NUMBER.search, hidden))
            self._fresh.append((exact if cites_lines else loose, msgspec.msgpack.encode(entry)))
        return done

    def _keys(
        self,
        shell: Shell,
        command: Command,
        tool: str,
        stdin: bytes,
        inputs: dict[Path, bytes],
        scratch_files: dict[str, bytes],
        places: Places,
    ) -> tuple[str, str]:
        """The exact key, and one that still holds when CHECK lines or directives are edited."""
        setting = command.words[1:], command.redirects, shell.cwd, [path.name for path in inputs]
        environment = relevant_environment(shell.environment(command))
        common = _without_build_paths(repr(environment), self._toolbox), self.tools[tool]
        head = digest(tool, common, places.hide(os.fsencode(repr(setting))), list(scratch_files))
        contents = [
            places.hide(data) for data in (stdin, *inputs.values(), *scratch_files.values())
        ]
        exact = _hash(head, contents)
        if tool not in _IGNORES_COMMENTS or any(map(_READS_COMMENTS.fullmatch, command.words)):
            return exact, exact
        return exact, _hash(f"loose {head}", [self._without_directives(data) for data in contents])

    def _without_directives(self, text: bytes) -> bytes:
        """Each run of such comments leaves its first marker, whose place can matter to YAML."""
        if text not in self._stripped:
            stripped = _DIRECTIVES.sub(rb"\1\n", text)
            is_sound = b"\0" not in text and not _OPEN_STRING.search(stripped)
            self._stripped[text] = stripped if is_sound else text
        return self._stripped[text]

    def _replay(self, entry: _Entry, places: Places) -> Exit:
        for name, data in entry.written.items():
            path = self._scratch / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(places.show(data))
        return Exit(entry.status, places.show(entry.stdout), places.show(entry.stderr))

    def _scratch_files(self) -> dict[str, bytes]:
        paths = [Path(top, name) for top, _, names in os.walk(self._scratch) for name in names]
        return {
            str(path.relative_to(self._scratch)): path.read_bytes()
            for path in sorted(paths)
            if path.is_file()
        }


def _names_an_output(command: Command, inputs: dict[Path, bytes]) -> bool:
    return any(Path(name) in inputs for name in [*command.values("o"), command.stdout_file or ""])


def _without_build_paths(text: str, toolbox: Toolbox) -> str:
    return text.replace(str(toolbox.build.bin.parent), "")


def _hash(head: str, contents: list[bytes]) -> str:
    return digest(head, [hashlib.sha256(data).digest() for data in contents])
