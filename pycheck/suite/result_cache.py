"""The results of a whole test, kept so that an unchanged one is not even parsed again."""

import hashlib
import json
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from msgspec.structs import replace

from pycheck.base.results import Result, Verdict
from pycheck.checks.run_rules import CRASH
from pycheck.llvm.fingerprints import digest
from pycheck.suite.adapter.config import Folder
from pycheck.suite.call import relevant_environment
from pycheck.suite.options import RunOptions
from pycheck.suite.packing import pack, unpack
from pycheck.suite.source import Source, shown
from pycheck.suite.store import Places, Store
from pycheck.suite.tools import Toolbox

_JUDGING_LIBRARIES = ("lit", "z3-solver")
# These settings choose tests and builds, or can only bring about errors, which are not stored.
_BESIDE_THE_POINT = dict.fromkeys(
    ["file", "llvm", "suites", "mirrors", "timeout", "cache_size_mib"]
)


class ResultCache:
    def __init__(self, store: Store, toolbox: Toolbox, options: RunOptions) -> None:
        self._store = store
        self._toolbox = toolbox
        self._options = options
        self._folder_keys: dict[Folder, str | None] = {}

    def get(self, source: Source, folder: Folder) -> list[Result] | None:
        key = self._key(source, folder)
        if not (stored := key and self._store.get(key)):
            return None
        tools, _, packed = stored.partition(b"\n")
        if any(self._toolbox.fingerprint(t) != known for t, known in json.loads(tools).items()):
            return None
        return unpack(self._places(source.path).show(packed), file=shown(source.path), cached=True)

    def put(
        self, source: Source, folder: Folder, tools: dict[str, str], results: list[Result]
    ) -> None:
        """`tools` are those that the test ran, with their fingerprints."""
        key = self._key(source, folder)
        if key and all(map(_is_repeatable, results)):
            packed = self._places(source.path).hide(pack(results).encode())
            self._store.put(key, json.dumps(tools).encode() + b"\n" + packed)

    def _key(self, source: Source, folder: Folder) -> str | None:
        """None if nothing can be cached in this folder on this build."""
        if folder not in self._folder_keys:
            self._folder_keys[folder] = self._folder_key(folder)
        shared = self._folder_keys[folder]
        return shared and digest(shared, source.path.name, hashlib.sha256(source.content).digest())

    def _places(self, path: Path) -> Places:
        return Places(json.dumps(str(place))[1:-1] for place in (path, self._toolbox.build.bin))

    def _folder_key(self, folder: Folder) -> str | None:
        build, config = self._toolbox.build, self._options.config
        environment = relevant_environment(folder.environment)
        llc = self._toolbox.fingerprint("llc")
        if environment is None or llc is None:
            return None
        tree = [folder.root.parent] if folder.root and len(folder.root.parts) > 2 else []
        places = Places([build.bin, build.bin.parent, sys.executable, *tree])
        setting = places.hide(ascii((folder.settings, environment)).encode())
        options = replace(self._options, config=replace(config, **_BESIDE_THE_POINT))
        identity = build.name, llc, str(build.version), sorted(build.fixed)
        return digest(_own_fingerprint(), identity, setting, options)


def _is_repeatable(result: Result) -> bool:
    """An error, a crash or a solver's time-out may be the machine's doing."""
    crashed = any(finding.rule == CRASH.name for finding in result.findings)
    return result.verdict not in (Verdict.ERROR, Verdict.INCONCLUSIVE) and not crashed


@cache
def _own_fingerprint() -> str:
    package = Path(__file__).parents[1]
    files = hashlib.sha256()
    for path in sorted(package.rglob("*.*")):
        if path.suffix != ".pyc" and path.is_file():
            files.update(f"{path.relative_to(package)}\0".encode() + path.read_bytes())
    return digest(files.hexdigest(), sys.version_info[:2], [*map(version, _JUDGING_LIBRARIES)])
