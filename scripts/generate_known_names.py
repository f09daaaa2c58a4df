"""Lists the passes and options of the shipped pins. Run it after adding or updating one."""

import json
import re

from pycheck.base.config import Config
from pycheck.llvm.builds import Build, resolve_builds
from pycheck.llvm.pins.catalogue import pin_files
from pycheck.llvm.spelling.known import TABLE

# Tests name these, and no default pipeline runs them.
OUTSIDE_PIPELINES = (
    "amdgpu-asm-printer amdgpu-regbankselect amdgpu-regbanklegalize "
    "regbankselect reg-bank-select amdgpu-preload-kernel-arguments"
)


def options(build: Build) -> set[str]:
    return set(re.findall(r"^  --?([\w.-]+)", build.probe("--help-hidden").stdout, re.MULTILINE))


def main() -> None:
    config = Config(pin_folders=())
    builds = resolve_builds(list(pin_files(config)), config)
    names = [name for build in builds for name in build.passes] + OUTSIDE_PIPELINES.split()
    passes = dict.fromkeys(name for build in builds for name in names if name in build.passes)
    of_each = [options(build) for build in builds]
    varying = set.union(*of_each) - set.intersection(*of_each)
    table = {"passes": " ".join(passes), "options": " ".join(sorted(varying))}
    TABLE.write_text(json.dumps(table, indent=1) + "\n")


if __name__ == "__main__":
    main()
