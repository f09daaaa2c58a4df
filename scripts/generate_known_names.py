"""Lists what the shipped pins have between them. Run it after adding or updating one."""

import json
import re
from collections.abc import Iterable

from pycheck.base.config import Config
from pycheck.llvm.builds import Build, resolve_builds
from pycheck.llvm.pins.catalogue import pin_files
from pycheck.llvm.process import run_tool
from pycheck.llvm.spelling.inline_asm import register_classes
from pycheck.llvm.spelling.known import TABLE
from pycheck.llvm.spelling.passes import has_new_pass

# Tests name these, and no default pipeline runs them.
OUTSIDE_PIPELINES = (
    "amdgpu-asm-printer amdgpu-regbankselect amdgpu-regbanklegalize "
    "regbankselect reg-bank-select amdgpu-preload-kernel-arguments"
)


def options(build: Build) -> set[str]:
    return set(re.findall(r"^  --?([\w.-]+)", build.probe("--help-hidden").stdout, re.MULTILINE))


def new_passes(build: Build, legacy_names: Iterable[str]) -> set[str]:
    """The names that `-passes` takes. `opt` does not list the target's, so those are guessed."""
    listing = run_tool([build.tool("opt"), "--print-passes"], timeout=60).stdout
    listed = set(re.findall(r"^  ([\w-]+)", listing, re.MULTILINE))
    return listed | {name for name in {*legacy_names} - listed if has_new_pass(build, name)}


def varying(of_each: list[set[str]]) -> str:
    """The classes that TableGen makes up from others are never written by hand."""
    names = set.union(*of_each) - set.intersection(*of_each)
    return " ".join(sorted(name for name in names if not re.search("_(with|and)_", name)))


def main() -> None:
    config = Config(pin_folders=())
    builds = resolve_builds(list(pin_files(config)), config)
    names = [name for build in builds for name in build.passes] + OUTSIDE_PIPELINES.split()
    passes = dict.fromkeys(name for build in builds for name in names if name in build.passes)
    table = {
        "passes": " ".join(passes),
        "new passes": varying([new_passes(build, passes) for build in builds]),
        "options": varying([options(build) for build in builds]),
        "classes": varying([set(map(str.lower, register_classes(build))) for build in builds]),
    }
    TABLE.write_text(json.dumps(table, indent=1) + "\n")


if __name__ == "__main__":
    main()
