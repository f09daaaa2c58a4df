"""Runs a command, or replays what it did before with the same tool, arguments and files."""

import re
from pathlib import Path

import msgspec

from pycheck.suite.adapter.shell import Exit, Shell
from pycheck.suite.call import Call, files_in, named_files, relevant_environment
from pycheck.suite.commands import Command, Expect
from pycheck.suite.store import Places, Store
from pycheck.suite.tools import Toolbox

# Tools whose work is a function of their arguments and of the files that those name.
_QUICKER_THAN_THE_CACHE = frozenset({"FileCheck", "count", "split-file"})
_WORTH_KEEPING = frozenset(
    {"llc", "opt", "llvm-mc", "llvm-as", "llvm-dis", "llvm-link", "llvm-extract", "llvm-nm"}
    | {"llvm-objdump", "llvm-readobj", "llvm-readelf", "llvm-dwarfdump", "yaml2obj", "obj2yaml"}
)
_LINE_AND_COLUMN = re.compile(rb":\d+:\d+: ")


class _Entry(msgspec.Struct, array_like=True):
    status: int
    stdout: bytes
    stderr: bytes
    written: dict[str, bytes]


class CommandCache:
    """Serves one test on one build. Nothing is stored until `commit`."""

    def __init__(self, store: Store | None, toolbox: Toolbox, test: Path, scratch: Path) -> None:
        self._store = store
        self._toolbox = toolbox
        self._test = test
        self._scratch = scratch
        self._fresh: dict[str, bytes] = {}
        self.tools: dict[str, str] = {}
        """The fingerprint of each tool that was used."""
        self.is_closed = store is not None
        """Whether all that happened followed from the test's text and those tools alone."""

    def run(self, shell: Shell, command: Command, tool: str | None, stdin: bytes) -> Exit:
        """`command` is resolved already, and `tool` is its name if it is one of the build's."""
        named = self._named_files(shell, command, tool) if self._store and tool else None
        if named is None or tool is None:
            self.is_closed = False
            return shell.run(command, stdin)
        own = self._scratch.parent
        self.is_closed &= all(path == self._test or path.is_relative_to(own) for path in named)
        if tool in _QUICKER_THAN_THE_CACHE:
            return shell.run(command, stdin)
        call = self._call(shell, command, tool, stdin, named)
        if call is None or call.includes_files:
            self.is_closed = False
            return shell.run(command, stdin)
        return self._replay(call) or self._record(call, shell.run(command, stdin))

    def commit(self) -> None:
        if not (self._store and (self._fresh or self.is_closed)):
            return
        if all(map(self._toolbox.is_unchanged, self.tools)):
            for key, entry in self._fresh.items():
                self._store.put(key, entry)
        else:
            self.is_closed = False

    def _named_files(self, shell: Shell, command: Command, tool: str) -> list[Path] | None:
        """None if the command may depend on more than those files, its tool and its words."""
        is_pure = tool in _WORTH_KEEPING or tool in _QUICKER_THAN_THE_CACHE
        fingerprint = self._toolbox.fingerprint(tool) if is_pure else None
        environment = relevant_environment(shell.environment(command))
        if not fingerprint or environment is None or shell.is_restricted:
            return None
        self.tools[tool] = fingerprint
        return named_files(command, shell.cwd, self._scratch)

    def _call(
        self, shell: Shell, command: Command, tool: str, stdin: bytes, named: list[Path]
    ) -> Call | None:
        if (scratch_files := files_in(self._scratch)) is None:
            return None
        home = self._toolbox.build.bin
        environment = str(relevant_environment(shell.environment(command)))
        setting = f"{tool} {shell.cwd} {environment.replace(str(home.parent), '')}"
        contents = {path: path.read_bytes() for path in named}
        places = Places([self._scratch, home, *named])
        return Call(
            command, tool, self.tools[tool], setting, stdin, contents, scratch_files, places
        )

    def _replay(self, call: Call) -> Exit | None:
        stored = self._stored(call.loose_key) or self._stored(call.exact_key)
        if not stored:
            return None
        entry, show = msgspec.msgpack.decode(stored, type=_Entry), call.places.show
        for name, data in entry.written.items():
            path = self._scratch / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(show(data))
        return Exit(entry.status, show(entry.stdout), show(entry.stderr))

    def _stored(self, key: str) -> bytes | None:
        return self._fresh.get(key) or (self._store.get(key) if self._store else None)

    def _record(self, call: Call, done: Exit) -> Exit:
        before, after = call.scratch_files, files_in(self._scratch) or {}
        if any(path.read_bytes() != data for path, data in call.named.items()):
            self.is_closed = False
            return done
        written = {name: data for name, data in after.items() if before.get(name) != data}
        outputs = [done.stdout, done.stderr, *written.values()]
        stdout, stderr, *files = hidden = [call.places.hide(output) for output in outputs]
        # A path in a binary file cannot be exchanged for one of another length.
        is_fixed = any(
            b"\0" in old and old != new for old, new in zip(outputs, hidden, strict=True)
        )
        is_expected = done.status == (0 if call.command.expect is Expect.SUCCESS else 1)
        if is_expected and not is_fixed and before.keys() <= after.keys():
            entry = _Entry(done.status, stdout, stderr, dict(zip(written, files, strict=True)))
            cites_lines = done.status or any(map(_LINE_AND_COLUMN.search, hidden))
            key = call.exact_key if cites_lines else call.loose_key
            self._fresh[key] = msgspec.msgpack.encode(entry)
        return done
