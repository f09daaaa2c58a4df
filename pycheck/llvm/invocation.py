"""What an `llc` command line asks for: its target, and which passes it runs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pycheck.isa.targets import (
    BOUNDARY_CULL,
    DEFAULT_TRIPLE,
    Target,
    parse_target,
    processor_of_triple,
)

_BOUNDS = ("start-before", "start-after", "stop-before", "stop-after")
_FLAGS_WITH_VALUES = {"mtriple", "march", "mcpu", "mattr", "run-pass", "passes", "O", *_BOUNDS}
_PIPELINE_SWITCHES = re.compile(r"global-isel|amdgpu-enable-\S+|disable-\S+|enable-(?!new-pm)\S+")
# Switches that change what a function may assume of others, which the checkers read as features.
_CONVENTIONS = (BOUNDARY_CULL,)
_ADAPTORS = re.compile(r"(module|cgscc|function|machine-function)\(|[()]")
_NOT_A_TRANSFORM = re.compile(r"(require|invalidate|print|verify)\b.*|none|machineverifier")


@dataclass(frozen=True)
class Invocation:
    triple: str = DEFAULT_TRIPLE
    mcpu: str | None = None
    mattr: str = ""
    named_passes: tuple[str, ...] | None = None
    """Those given by `-run-pass` or `-passes`; None if the standard pipeline runs."""
    pipeline_flags: tuple[str, ...] = ()
    """The flags that choose and cut the standard pipeline."""
    conventions: tuple[str, ...] = ()
    """Those of `_CONVENTIONS` that are on."""

    @property
    def target(self) -> Target | None:
        """None if it names no processor. Raises PycheckError for one that is not known."""
        features = ",".join((self.mattr, *self.conventions))
        return parse_target(self.mcpu, features, self.triple) if self.mcpu else None

    @property
    def target_flags(self) -> list[str]:
        values = {"mtriple": self.triple, "mcpu": self.mcpu, "mattr": self.mattr}
        return [f"-{flag}={value}" for flag, value in values.items() if value]


def parse_invocation(argv: Sequence[str]) -> Invocation:
    """Reads the words after `llc`, in any of the spellings that LLVM takes."""
    values: dict[str, list[str]] = {}
    pipeline_flags, conventions = [], {}
    words = iter(argv)
    for word in words:
        flag, equals, value = re.sub(r"^O(?=\d)", "O=", word.lstrip("-")).partition("=")
        if word.startswith("-") and flag in _FLAGS_WITH_VALUES:
            value = value if equals else next(words, "")
            values.setdefault(flag, []).append(value)
            if flag == "O" or flag in _BOUNDS:
                pipeline_flags.append(f"-{flag}={value}")
        elif word.startswith("-") and _PIPELINE_SWITCHES.fullmatch(flag):
            pipeline_flags.append(word)
        elif word.startswith("-") and flag in _CONVENTIONS:
            conventions[flag] = value.lower() not in ("0", "false")
    triple = values.get("mtriple", values.get("march", [DEFAULT_TRIPLE]))[-1]
    listed = ",".join(values.get("run-pass", []) + values.get("passes", []))
    return Invocation(
        triple=triple,
        mcpu=values["mcpu"][-1] if "mcpu" in values else processor_of_triple(triple),
        mattr=",".join(values.get("mattr", [])),
        named_passes=_pass_names(listed) if listed else None,
        pipeline_flags=tuple(pipeline_flags),
        conventions=tuple(flag for flag, is_on in conventions.items() if is_on),
    )


def _pass_names(pipeline: str) -> tuple[str, ...]:
    names = (name.strip() for name in _ADAPTORS.sub(",", pipeline).split(","))
    return tuple(
        name.partition("<")[0] for name in names if name and not _NOT_A_TRANSFORM.fullmatch(name)
    )
