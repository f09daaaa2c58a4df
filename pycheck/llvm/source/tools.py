"""Which of LLVM's tools some tests run, so that no other is built."""

import re
from collections.abc import Iterable
from pathlib import Path

from pycheck.base.errors import InputError
from pycheck.base.files import read_text
from pycheck.llvm.source.snapshot import Snapshot

_TOOL = re.compile(r"(?<![\w./-])(opt|llvm-[a-z][a-z-]*|obj2yaml|yaml2obj|split-file)(?![\w./-])")
_RUN_LINE = re.compile(r"\bRUN:.*|\.tool\(.*")
_ALIASES = {"llvm-readelf": "llvm-readobj"}


def tools_for(paths: Iterable[Path]) -> tuple[str, ...]:
    """The paths are tests, or folders of them."""
    tools = {"llc"}
    for test in (file for path in paths for file in (path, *path.rglob("*")) if file.is_file()):
        try:
            tools.update(_TOOL.findall("\n".join(_RUN_LINE.findall(read_text(test)))))
        except InputError:
            continue  # running the test reports it
    return tuple(sorted(tools))


def can_build(source: Snapshot, tool: str) -> bool:
    name = _ALIASES.get(tool, tool)
    return any(f"llvm/{kind}/{name}/CMakeLists.txt" in source.inputs for kind in ("tools", "utils"))
