"""The names of passes. Those that were renamed differ only in their hyphens."""

from collections.abc import Iterable

from pycheck.llvm.builds import Build
from pycheck.llvm.spelling.draft import Draft
from pycheck.llvm.spelling.known import known

_OPTIONS = "run-pass|(?:start|stop)-(?:before|after)"


def canonical_pass(name: str) -> str:
    """One name for all the spellings of a pass: the oldest."""
    return next(iter(_spellings(name, known("passes"))), name)


def pass_name(build: Build, name: str) -> str:
    """The build's name for the pass, or the name as given if it has none."""
    if name not in known("passes") or name in build.passes:
        return name
    others = _spellings(name, [*build.pipeline("-O3"), *known("passes")])
    return next((other for other in others if other in build.passes), name)


def has_new_pass(build: Build, name: str) -> bool:
    """Whether `-passes` takes the name. Passes were ported to it one by one."""
    answer = build.probe("-mtriple=amdgcn", "-x=mir", f"-passes={name}", "-filetype=null")
    return "unknown pass name" not in answer.stderr


def to_build(draft: Draft) -> None:
    def respell(name: str) -> str:
        new = pass_name(draft.build, name)
        if new != name:
            draft.note(f"pass {name} to {new}")
        return new

    draft.rewrite_option(
        f"{_OPTIONS}|print-(?:before|after)", lambda names: ",".join(map(respell, names.split(",")))
    )


def require_passes(draft: Draft) -> None:
    def check(names: str) -> str:
        for name in names.split(","):
            if name in known("passes") and name not in draft.build.passes:
                raise draft.lacking(f"pass {name}")
        return names

    draft.rewrite_option(_OPTIONS, check)


def _spellings(name: str, among: Iterable[str]) -> list[str]:
    letters = name.replace("-", "")
    return [other for other in among if other.replace("-", "") == letters]
